// SPDX-License-Identifier: GPL-2.0
/* When messages expire, and which clocks start again when one moves. */
#include "../common/fixtures.h"

#define RETENTION (10 * SQSQ_SEC)

/* The queue still has @words just before @moment, and only @rest just after. */
#define ASSERT_EXPIRES_AT(moment, queue, words, rest) do {	\
	sleep_until_just_before(moment);			\
	ASSERT_STREQ(words, peek(queue, NULL));			\
	sleep_until_just_after(moment);				\
	ASSERT_STREQ(rest, peek(queue, NULL));			\
} while (0)

CLOCK_TEST(both, retention_counts_from_the_send_and_leaves_a_gap_in_a_fifo_group)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(self->queue, .retention_ns = RETENTION);
	put(self->queue, "a1");
	sleep_until(SQSQ_SEC);
	fail_delivery(self->queue, "a1", 1);
	put(self->queue, "a2");
	ASSERT_EXPIRES_AT(RETENTION, self->queue, "a1 a2", "a2");
	ASSERT_EQ(1, counters(self->queue).expired);
	ASSERT_EQ(0, depth(dlq));
	ASSERT_STREQ("a2", take_all(self->queue));
	ASSERT_EQ(variant->fifo ? SQSQ_MSG_AFTER_GAP : 0, got("a2")->flags);
}

CLOCK_TEST(both, a_new_retention_applies_to_existing_messages)
{
	configure(self->queue, .retention_ns = RETENTION / 2);
	put(self->queue, "a1");
	configure(self->queue, .retention_ns = SQSQ_FOREVER);
	sleep_until(RETENTION);
	put(self->queue, "a2");
	ASSERT_STREQ("a1 a2", peek(self->queue, NULL));
	configure(self->queue, .retention_ns = RETENTION / 2);
	ASSERT_EXPIRES_AT(RETENTION * 3 / 2, self->queue, "a2", "");
}

CLOCK_TEST(both, delayed_messages_expire_too)
{
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	put(self->queue, "delayed1");
	configure(self->queue, .delay_ns = RETENTION - 1, .retention_ns = RETENTION);
	ASSERT_EXPIRES_AT(RETENTION, self->queue, "delayed1", "");
	ASSERT_EQ(0, depth(self->queue));
}

CLOCK_TEST(both, a_paused_group_is_spared_and_its_period_starts_again)
{
	configure(self->queue, .retention_ns = RETENTION);
	put(self->queue, "a1 a2 b1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	ASSERT_EXPIRES_AT(RETENTION, self->queue, "a1 a2 b1", "a1 a2");
	sleep_until(2 * RETENTION);
	must(sqsq_control(self->queue, SQSQ_CONTROL_RESUME, by_group("a")));
	ASSERT_EXPIRES_AT(3 * RETENTION, self->queue, "a1 a2", "");
}

CLOCK_TEST(both, so_is_a_paused_queue)
{
	configure(self->queue, .retention_ns = RETENTION, .visibility_ns = 2 * RETENTION);
	put_and_take(self->queue, "a1");
	put(self->queue, "b1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, NULL));
	sleep_until(3 * RETENTION);
	must(sqsq_control(self->queue, SQSQ_CONTROL_RESUME, NULL));
	ASSERT_EXPIRES_AT(4 * RETENTION, self->queue, "a1 b1", "");
}

CLOCK_TEST(both, a_set_that_must_keep_messages_counts_those_that_it_would_remove)
{
	const struct sqsq_settings *shorter = SETTINGS(.retention_ns = RETENTION, .mode = 0666);

	put_and_reject(self->queue, "held1");
	put_many(self->queue, 1000, .groups = 7);
	ASSERT_EQ(0, sqsq_set_keeping(self->queue, SETTINGS(.retention_ns = SQSQ_HOUR)));
	sleep_until(2 * RETENTION);
	put(self->queue, "young1");
	ASSERT_EQ(1000, sqsq_set_keeping(self->queue, shorter));
	ASSERT_EQ(1002, depth(self->queue));
	ASSERT_EQ(0600, stat_of(self->queue).settings.mode);
	ASSERT_EQ(0, sqsq_set(self->queue, shorter));
	ASSERT_STREQ("held1 young1", peek(self->queue, NULL));
}

CLOCK_TEST(both, a_leased_message_goes_when_its_lease_ends)
{
	configure(self->queue, .retention_ns = RETENTION, .visibility_ns = 2 * RETENTION);
	put_and_take(self->queue, "ends1 released1 deleted1");
	put(self->queue, "ends2");
	ASSERT_EXPIRES_AT(RETENTION, self->queue, "ends1 released1 deleted1 ends2",
			  "ends1 released1 deleted1");
	finish(self->queue, "deleted1");
	release(self->queue, "released1");
	ASSERT_EXPIRES_AT(2 * RETENTION, self->queue, "ends1", "");
	ASSERT_EQ(SQSQ_GONE, sqsq_delete(self->queue, handle_of("ends1")));
	ASSERT_EQ(3, counters(self->queue).expired);
}

CLOCK_TEST(both, a_hold_spares_a_message_and_its_fifo_group_and_restarts_their_period)
{
	const char *spared = variant->fifo ? "a1 a2" : "a1";

	configure(self->queue, .retention_ns = RETENTION);
	put_and_reject(self->queue, "a1");
	put(self->queue, "a2 b1");
	ASSERT_EXPIRES_AT(RETENTION, self->queue, "a1 a2 b1", spared);
	sleep_until(RETENTION * 5 / 2);
	must(sqsq_control(self->queue, SQSQ_CONTROL_RETRY, NULL));
	ASSERT_EXPIRES_AT(RETENTION * 7 / 2, self->queue, spared, "");
}

CLOCK_TEST(fifo, a_short_hold_restarts_the_period_too)
{
	configure(self->queue, .retention_ns = RETENTION);
	put_and_reject(self->queue, "a1");
	put(self->queue, "a2");
	sleep_until(RETENTION / 2);
	must(sqsq_control(self->queue, SQSQ_CONTROL_DROP, NULL));
	ASSERT_EXPIRES_AT(RETENTION * 3 / 2, self->queue, "a2", "");
}

/* Sends "a1" at once, and makes it a dead letter after half of RETENTION. */
static struct sqsq *dead_letter_half_way(struct sqsq *queue)
{
	struct sqsq *dlq = add_dlq(queue, 3);

	put_and_take(queue, "a1");
	sleep_until(RETENTION / 2);
	reject(queue, "a1");
	return dlq;
}

CLOCK_TEST(standard, under_sqs_rules_a_dead_letter_keeps_its_age)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(dlq, .retention_ns = RETENTION, .rules = SQSQ_RULES_SQS);
	put_and_take(self->queue, "a1");
	sleep_until(RETENTION / 2);
	reject(self->queue, "a1");
	ASSERT_EXPIRES_AT(RETENTION, dlq, "a1", "");
}

CLOCK_TEST(both, even_so_a_skip_of_an_old_held_message_keeps_it)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(self->queue, .on_poison = SQSQ_POISON_HOLD);
	configure(dlq, .retention_ns = RETENTION, .rules = SQSQ_RULES_SQS);
	put_and_reject(self->queue, "a1");
	sleep_until(2 * RETENTION);
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, NULL));
	ASSERT_EXPIRES_AT(3 * RETENTION, dlq, "a1", "");
}

CLOCK_TEST(standard, a_dead_letter_expires_before_younger_messages_that_entered_first)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(dlq, .retention_ns = RETENTION, .rules = SQSQ_RULES_SQS);
	put_and_take(self->queue, "old1");
	sleep_until(RETENTION / 2);
	put(dlq, "young1");
	reject(self->queue, "old1");
	sleep_until_just_after(RETENTION);
	ASSERT_STREQ("young1", peek(dlq, NULL));
}

CLOCK_TEST(both, in_the_dlq_retention_counts_from_the_move)
{
	struct sqsq *dlq = dead_letter_half_way(self->queue);

	configure(dlq, .retention_ns = RETENTION);
	ASSERT_EXPIRES_AT(RETENTION * 3 / 2, dlq, "a1", "");
}

CLOCK_TEST(both, a_redrive_restarts_retention)
{
	struct sqsq *dlq = dead_letter_half_way(self->queue);

	configure(self->queue, .retention_ns = RETENTION);
	sleep_until(2 * RETENTION);
	must(try_redrive(dlq));
	ASSERT_EXPIRES_AT(3 * RETENTION, self->queue, "a1", "");
}

CLOCK_TEST(both, age_restarts_in_the_dlq)
{
	struct sqsq *dlq = dead_letter_half_way(self->queue);

	sleep_until(RETENTION * 3 / 2);
	ASSERT_ABOUT(RETENTION, gauges(dlq).oldest_age_ns);
	ASSERT_ABOUT(RETENTION, group_info(dlq, "a").age_ns);
}

CLOCK_TEST(both, age_follows_the_oldest_message_whether_or_not_it_is_leased)
{
	put_and_take(self->queue, "a1");
	sleep_until(SQSQ_SEC);
	put(self->queue, "b1");
	sleep_until(3 * SQSQ_SEC);
	ASSERT_ABOUT(3 * SQSQ_SEC, gauges(self->queue).oldest_age_ns);
	ASSERT_ABOUT(2 * SQSQ_SEC, group_info(self->queue, "b").age_ns);
	finish(self->queue, "a1");
	ASSERT_ABOUT(2 * SQSQ_SEC, gauges(self->queue).oldest_age_ns);
}

CLOCK_TEST(standard, a_backlog_that_expires_at_once_gives_its_bytes_back)
{
	unsigned int count = 1000 + scaled(20000);

	put_many(self->queue, count, .groups = count);
	configure(self->queue, .retention_ns = RETENTION);
	sleep_until(elapsed() + 2 * RETENTION);
	ASSERT_EQ(count, counters(self->queue).expired);
	ASSERT_LT(gauges(self->queue).bytes, IDLE_BYTES);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Time stands still for a queue that is in a file, and nothing falls due in one that is stopped. */
#include "../common/dumps.h"
#include "../common/fixtures.h"

#define DOWNTIME (20 * SQSQ_SEC)

/* Evacuates 4 s after the start, and restores after the downtime. */
static void go_down(struct sqsq **queue)
{
	const char *name = name_of(*queue);
	struct dump dump;

	sleep_until(4 * SQSQ_SEC);
	dump = evacuate(NULL);
	sleep_until(4 * SQSQ_SEC + DOWNTIME);
	restore(dump);
	free(dump.bytes);
	*queue = open_with(name, 0, NULL);
}

#define ASSERT_EXPIRES_AT(moment, queue) do {	\
	sleep_until_just_before(moment);	\
	ASSERT_EQ(1, depth(queue));		\
	sleep_until_just_after(moment);		\
	ASSERT_EQ(0, depth(queue));		\
} while (0)

CLOCK_TEST(both, retention_goes_on_where_it_stood)
{
	configure(self->queue, .retention_ns = 10 * SQSQ_SEC);
	put(self->queue, "a1");
	go_down(&self->queue);
	ASSERT_ABOUT(4 * SQSQ_SEC, gauges(self->queue).oldest_age_ns);
	ASSERT_EXPIRES_AT(DOWNTIME + 10 * SQSQ_SEC, self->queue);
}

CLOCK_TEST(both, so_does_a_delay)
{
	configure(self->queue, .delay_ns = 10 * SQSQ_SEC);
	put(self->queue, "a1");
	sleep_until(2 * SQSQ_SEC);
	put(self->queue, "b1");
	go_down(&self->queue);
	ASSERT_COMES_AT(DOWNTIME + 10 * SQSQ_SEC, self->queue, "a1");
	ASSERT_EQ(1, try_take(self->queue, .wait_ns = SQSQ_FOREVER));
	ASSERT_ABOUT(DOWNTIME + 12 * SQSQ_SEC, elapsed());
}

CLOCK_TEST(fifo, so_does_the_dedup_window)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_BODY, .dedup_window_ns = 10 * SQSQ_SEC);
	put(self->queue, "a1");
	go_down(&self->queue);
	sleep_until_just_before(DOWNTIME + 10 * SQSQ_SEC);
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a1"));
	sleep_until_just_after(DOWNTIME + 10 * SQSQ_SEC);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a1"));
}

CLOCK_TEST(standard, so_does_the_age_of_a_dead_letter)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(dlq, .retention_ns = 10 * SQSQ_SEC, .rules = SQSQ_RULES_SQS);
	put_and_take(self->queue, "a1");
	sleep_until(3 * SQSQ_SEC);
	reject(self->queue, "a1");
	go_down(&dlq);
	ASSERT_EXPIRES_AT(DOWNTIME + 10 * SQSQ_SEC, dlq);
}

CLOCK_TEST(fifo, so_does_the_reprieve_after_a_hold)
{
	configure(self->queue, .retention_ns = 2 * SQSQ_SEC);
	put_and_reject(self->queue, "a1");
	sleep_until(3 * SQSQ_SEC);
	must(sqsq_control(self->queue, SQSQ_CONTROL_RETRY, NULL));
	go_down(&self->queue);
	ASSERT_EXPIRES_AT(DOWNTIME + 5 * SQSQ_SEC, self->queue);
}

static void pause_for_three_seconds(struct sqsq *queue, const struct sqsq_selector *select)
{
	configure(queue, .retention_ns = 2 * SQSQ_SEC);
	put(queue, "a1");
	must(sqsq_control(queue, SQSQ_CONTROL_PAUSE, select));
	sleep_until(3 * SQSQ_SEC);
	must(sqsq_control(queue, SQSQ_CONTROL_RESUME, select));
}

CLOCK_TEST(both, so_does_the_reprieve_after_a_groups_pause)
{
	pause_for_three_seconds(self->queue, by_group("a"));
	go_down(&self->queue);
	ASSERT_EXPIRES_AT(DOWNTIME + 5 * SQSQ_SEC, self->queue);
}

CLOCK_TEST(both, so_does_the_reprieve_after_a_queues_pause)
{
	pause_for_three_seconds(self->queue, NULL);
	go_down(&self->queue);
	ASSERT_EXPIRES_AT(DOWNTIME + 5 * SQSQ_SEC, self->queue);
}

CLOCK_TEST(both, nothing_expires_while_it_is_stopped)
{
	struct sqsq_transfer *transfer;
	int file = new_witness();
	const char *name = name_of(self->queue);
	struct dump dump;

	configure(self->queue, .retention_ns = 10 * SQSQ_SEC, .visibility_ns = SQSQ_SEC);
	put_and_take(self->queue, "a1");
	transfer = begin_dump(NULL, file);
	sleep_until(DOWNTIME);
	dump = read_dump(transfer);
	name_witness(file);
	sqsq_transfer_close(transfer);
	restore(dump);
	ASSERT_STREQ("a1", take_all(open_with(name, 0, NULL)));
	ASSERT_EQ(SQSQ_MSG_HOLDER_CLOSED, got("a1")->flags);
}

/* The other queue is copied first, and takes longer than the lease lasts. */
CLOCK_TEST(both, the_pause_for_a_copy_ends_no_lease)
{
	/* On the debug kernel, the calls around the pause take longer too. */
	uint64_t lease_ns = (scaled(50) < 50 ? 10 : 1) * SQSQ_MSEC, started;
	struct sqsq *later = create_like(self->queue, "z");
	struct sqsq_transfer *transfer = new_transfer();

	put_many(create(PREFIX "-a"), .count = 19000);
	put(later, "a1");
	ASSERT_STREQ("a1", take_all(later));
	started = elapsed();
	extend(later, "a1", lease_ns);
	must(sqsq_dump_begin(transfer, NULL, 0, SQSQ_COPY));
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(later, handle_of("a1")));
	ASSERT_GT(elapsed() - started, lease_ns);
}

CLOCK_TEST(both, the_timer_runs_again_after_a_copy_and_after_a_stop)
{
	struct sqsq_transfer *transfer;

	configure(self->queue, .visibility_ns = 10 * SQSQ_SEC);
	put_and_take(self->queue, "a1");
	free(copy_of(NULL).bytes);
	ASSERT_EQ(1, try_take(self->queue, .wait_ns = SQSQ_FOREVER));
	ASSERT_ABOUT(10 * SQSQ_SEC, elapsed());
	transfer = begin_dump(NULL, new_witness());
	sleep_until(15 * SQSQ_SEC);
	sqsq_transfer_close(transfer);
	ASSERT_EQ(1, try_take(self->queue, .wait_ns = SQSQ_FOREVER));
	ASSERT_ABOUT(20 * SQSQ_SEC, elapsed());
}

TEST_HARNESS_MAIN

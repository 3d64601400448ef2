// SPDX-License-Identifier: GPL-2.0
/* Every change of state is a tracepoint. */
#include "../common/fixtures.h"

#define TRACEFS "/sys/kernel/tracing/"
#define MARK ": sqsq_"

FIXTURE(traced) { struct sqsq *queue; };

FIXTURE_SETUP(traced)
{
	destroy_test_queues();
	self->queue = create_test_queue(true);
	write_file(TRACEFS "events/sqsq/enable", "1");
	write_file(TRACEFS "trace", "");
	start_clock();
}

FIXTURE_TEARDOWN_PARENT(traced)
{
	write_file(TRACEFS "events/sqsq/enable", "0");
	destroy_test_queues();
}

/* The names of the events since the last call, without their prefix. */
static const char *events(void)
{
	const char *names = "", *next = read_file(TRACEFS "trace");

	while ((next = strstr(next, MARK))) {
		next += strlen(MARK);
		names = text("%s %.*s", names, (int)strcspn(next, ":"), next);
	}
	write_file(TRACEFS "trace", "");
	return names + !!*names;
}

/* What the first event of that name printed. */
static const char *fields_of(const char *event)
{
	const char *mark = text(MARK "%s: ", event);
	const char *line = strstr(read_file(TRACEFS "trace"), mark);

	if (!line)
		give_up("there is no %s event", event);
	line += strlen(mark);
	return text("%.*s", (int)strcspn(line, "\n"), line);
}

CLOCK_TEST(traced, the_life_of_a_queue)
{
	struct sqsq *queue = create(PREFIX);

	configure(queue, .wait_ns = 1);
	must(sqsq_purge(queue));
	must(sqsq_destroy(queue));
	ASSERT_STREQ("queue=" PREFIX, fields_of("destroy"));
	ASSERT_STREQ("create set purge destroy", events());
}

CLOCK_TEST(traced, the_life_of_a_message)
{
	char id[SQSQ_ID_TEXT_SIZE];

	put_and_take(self->queue, "a1");
	extend(self->queue, "a1", SQSQ_HOUR);
	release(self->queue, "a1");
	take_all(self->queue);
	finish(self->queue, "a1");
	ASSERT_STREQ(text("queue=%s group=a id=%s sequence=1 receive_count=1 flags=released",
			  name_of(self->queue), sqsq_format_id(id, &sent("a1")->id)),
		     fields_of("lease_end"));
	ASSERT_STREQ("send receive extend lease_end receive delete", events());
}

CLOCK_TEST(traced, a_receive_that_fails)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put(self->queue, "a1");
	request->receive.buffer.address = BAD_POINTER;
	ASSERT_FAILS(EFAULT, submit(self->queue, request));
	ASSERT_STREQ("send receive undo", events());
}

CLOCK_TEST(traced, what_timers_do_with_nobody_calling)
{
	configure(self->queue, .delay_ns = SQSQ_SEC, .visibility_ns = SQSQ_SEC,
		  .retention_ns = 10 * SQSQ_SEC);
	put(self->queue, "a1");
	sleep_until_just_after(SQSQ_SEC);
	ASSERT_ABOUT(0, strtoull(strrchr(fields_of("timer"), '=') + 1, NULL, 10));
	ASSERT_STREQ("set send timer delay_end", events());
	take_all(self->queue);
	sleep_until(5 * SQSQ_SEC);
	ASSERT_STREQ("receive timer lease_end", events());
	sleep_until(20 * SQSQ_SEC);
	ASSERT_STREQ("timer expire", events());
}

CLOCK_TEST(traced, a_hold_and_the_operators_actions)
{
	put_and_reject(self->queue, "a1");
	ASSERT_STREQ("send receive reject hold", events());
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	must(sqsq_control(self->queue, SQSQ_CONTROL_RETRY, NULL));
	must(sqsq_control(self->queue, SQSQ_CONTROL_DROP, by_id("a1")));
	must(sqsq_control(self->queue, SQSQ_CONTROL_RESUME, by_group("a")));
	ASSERT_STREQ("queue=" PREFIX ".fifo group=a paused=1", fields_of("pause"));
	ASSERT_STREQ("pause retry drop pause", events());
}

CLOCK_TEST(traced, a_move_shows_at_both_ends)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put(self->queue, "a1");
	events();
	must(sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_id("a1")));
	must(try_redrive(dlq));
	ASSERT_NE(NULL, strstr(fields_of("move_in"), name_of(dlq)));
	ASSERT_STREQ("dead_letter move_in redrive move_in", events());
}

CLOCK_TEST(traced, a_second_deposit_of_the_same_body_is_dropped_in_plain_sight)
{
	struct sqsq_attribute first = { "teller", NULL, "1", 1 };
	struct sqsq_attribute second = { "teller", NULL, "2", 1 };
	struct sqsq *queue = self->queue;

	configure(queue, .dedup = SQSQ_DEDUP_BODY);
	must(try_put(queue, "deposit:100", .attributes = &first, .attribute_count = 1));
	ASSERT_EQ(SQSQ_DUPLICATE,
		  try_put(queue, "deposit:100", .attributes = &second, .attribute_count = 1));
	ASSERT_EQ(1, counters(queue).duplicates);
	ASSERT_STREQ("deposit:100", take_all(queue));
	ASSERT_STREQ("1", sqsq_find_attribute(got("deposit:100"), "teller"));
	ASSERT_STREQ(text("queue=%s group=deposit dedup_id=%s sequence=1", name_of(queue),
			  got("deposit:100")->dedup_id),
		     fields_of("duplicate"));
}

TEST_HARNESS_MAIN

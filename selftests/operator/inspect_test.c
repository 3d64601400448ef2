// SPDX-License-Identifier: GPL-2.0
/* Peek and the group listing. */
#include <linux/sched.h>
#include <sched.h>
#include <sys/syscall.h>

#include "../common/fixtures.h"

#define WALKS_MAX 64

/* The next message of a walk, or "" at its end. */
static const char *peek_one(struct sqsq *queue, const struct sqsq_selector *select,
			    unsigned int flags)
{
	struct sqsq_message message;

	return must(sqsq_peek(queue, select, flags, &message, 1)) ? message.body : "";
}

TEST_F(both, a_peek_shows_every_state_oldest_first_and_changes_nothing)
{
	struct sqsq_stat before, after;

	put_and_reject(self->queue, "held1");
	put(self->queue, "ready1");
	fail_delivery(self->queue, "ready1", 1);
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("ready")));
	put_and_take(self->queue, "leased1");
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	put(self->queue, "delayed1");

	before = snapshot(self->queue);
	ASSERT_STREQ("held1 ready1 leased1 delayed1", peek(self->queue, NULL));
	ASSERT_STREQ("held ready leased delayed", list_groups(self->queue, 0));
	after = snapshot(self->queue);
	ASSERT_EQ(0, memcmp(&before, &after, sizeof(after)));
	ASSERT_EQ(SQSQ_HELD, peeked("held1")->state);
	ASSERT_EQ(SQSQ_READY, peeked("ready1")->state);
	ASSERT_EQ(SQSQ_LEASED, peeked("leased1")->state);
	ASSERT_EQ(SQSQ_DELAYED, peeked("delayed1")->state);
}

TEST_F(both, a_peek_shows_the_count_and_the_reason_but_no_handle)
{
	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	take_many(self->queue, 1);
	ASSERT_STREQ("a1", peek(self->queue, NULL));
	ASSERT_EQ(2, peeked("a1")->receive_count);
	ASSERT_EQ(SQSQ_MSG_RELEASED, peeked("a1")->flags);
	ASSERT_TRUE(is_zero(&peeked("a1")->handle, sizeof(struct sqsq_handle)));
}

TEST_F(both, a_peek_selects_by_group_by_id_or_by_both)
{
	struct sqsq_selector mismatch = *by_group("a");

	put(self->queue, "a1 b1 a2 b2");
	mismatch.id = sent("b1")->id;
	ASSERT_STREQ("b1 b2", peek(self->queue, by_group("b")));
	ASSERT_STREQ("a2", peek(self->queue, by_id("a2")));
	ASSERT_STREQ("", peek(self->queue, by_group("c")));
	ASSERT_STREQ("", peek(self->queue, &mismatch));
}

TEST_F(both, a_walk_survives_deletes_and_leaves_out_new_arrivals)
{
	const struct sqsq_selector *selectors[] = { NULL, by_group("a") };

	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++) {
		put_and_take(self->queue, "a1 a2 a3");
		ASSERT_STREQ("a1", peek_one(self->queue, selectors[i], 0));
		finish(self->queue, "a1 a2");
		put(self->queue, "a4");
		ASSERT_STREQ("a3", peek_one(self->queue, selectors[i], SQSQ_CONTINUE));
		ASSERT_STREQ("", peek_one(self->queue, selectors[i], SQSQ_CONTINUE));
		ASSERT_STREQ("", peek_one(self->queue, selectors[i], SQSQ_CONTINUE));
		must(sqsq_purge(self->queue));
	}
}

TEST_F(both, a_walk_ends_if_its_group_goes_or_the_queue_is_purged)
{
	put_and_take(self->queue, "a1 a2 a3");
	ASSERT_STREQ("a1", peek_one(self->queue, by_group("a"), 0));
	finish(self->queue, "a1 a2 a3");
	put(self->queue, "a4 a5");
	ASSERT_STREQ("", peek_one(self->queue, by_group("a"), SQSQ_CONTINUE));

	ASSERT_STREQ("a4", peek_one(self->queue, NULL, 0));
	must(sqsq_purge(self->queue));
	put(self->queue, "a6");
	ASSERT_STREQ("", peek_one(self->queue, NULL, SQSQ_CONTINUE));
}

TEST_F(standard, each_descriptor_has_a_position_that_it_can_restart)
{
	struct sqsq *other = reopen(self->queue, 0);

	put(self->queue, "1 2 3");
	ASSERT_STREQ("1", peek_one(self->queue, NULL, 0));
	ASSERT_STREQ("1", peek_one(other, NULL, 0));
	ASSERT_STREQ("2", peek_one(self->queue, NULL, SQSQ_CONTINUE));
	ASSERT_STREQ("2", peek_one(other, NULL, SQSQ_CONTINUE));
	ASSERT_STREQ("1", peek_one(other, NULL, 0));
	ASSERT_EQ(3, drain(self->queue, NULL));
}

TEST_F(standard, a_short_buffer_does_not_cost_a_walk_its_place)
{
	struct request *request = new_request(SQSQ_IOC_PEEK);

	put(self->queue, "1 2 3");
	ASSERT_STREQ("1", peek_one(self->queue, NULL, 0));
	request->call.flags = SQSQ_CONTINUE;
	request->peek.buffer.len = 8;
	ASSERT_FAILS(SQSQ_E_SHORT_BUFFER, submit(self->queue, request));
	request->peek.buffer.len = request->peek.buffer.out_needed;
	ASSERT_EQ(1, submit(self->queue, request));
	ASSERT_EQ(2, request->record.sequence);
}

TEST_F(standard, only_so_many_walks_can_be_under_way)
{
	struct sqsq *walkers[WALKS_MAX];
	struct sqsq_message message;

	put(self->queue, "1 2");
	for (int i = 0; i < WALKS_MAX; i++) {
		walkers[i] = reopen(self->queue, 0);
		peek_one(walkers[i], NULL, 0);
	}
	ASSERT_REFUSED(self->queue, SQSQ_E_WALKS, sqsq_peek(self->queue, NULL, 0, &message, 1));
	sqsq_close(walkers[0]);
	ASSERT_STREQ("1", peek_one(self->queue, NULL, 0));
	while (*peek_one(walkers[1], NULL, SQSQ_CONTINUE))
		;
	ASSERT_STREQ("1", peek_one(reopen(self->queue, 0), NULL, 0));
}

TEST_F(standard, a_selector_with_a_bad_group_is_refused)
{
	struct sqsq_selector endless = {};
	struct sqsq_message message;

	memset(endless.group, 'x', sizeof(endless.group));
	ASSERT_FAILS(SQSQ_E_GROUP, sqsq_peek(self->queue, &endless, 0, &message, 1));
	ASSERT_FAILS(SQSQ_E_GROUP, sqsq_peek(self->queue, by_group("a b"), 0, &message, 1));
}

TEST_F(both, groups_are_listed_once_each_with_the_oldest_head_first)
{
	put_and_take(self->queue, "a1");
	put(self->queue, "b1 a2 c1 b2");
	ASSERT_STREQ("a b c", list_groups(self->queue, 0));
	finish(self->queue, "a1");
	ASSERT_STREQ("b a c", list_groups(self->queue, 0));
}

TEST_F(both, a_group_describes_itself_and_its_head)
{
	struct sqsq_group_info group;

	put_and_take(self->queue, "a1 a2 a3");
	reject(self->queue, "a3");
	put(self->queue, "a4");
	group = group_info(self->queue, "a");
	ASSERT_EQ(4, group.depth);
	ASSERT_EQ(2, group.in_flight);
	ASSERT_EQ(1, group.held);
	ASSERT_TRUE(same_id(sent("a1")->id, group.head_id));
	ASSERT_EQ(SQSQ_LEASED, group.head_state);
	ASSERT_EQ(1, group.head_receive_count);
	ASSERT_EQ(getpid(), group.holder_pid);
}

TEST_F(fifo, the_holder_is_the_process_that_received_and_nobody_after_a_release)
{
	struct child worker;

	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	ASSERT_EQ(0, group_info(self->queue, "a").holder_pid);
	worker = spawn(try_take(self->queue) + pause());
	await(gauges(self->queue).in_flight == 1);
	ASSERT_EQ(worker.pid, group_info(self->queue, "a").holder_pid);
}

TEST_F(fifo, a_process_that_is_given_the_pid_of_a_holder_is_not_named)
{
	struct child holder, heir;

	put(self->queue, "a1");
	holder = spawn(try_take(self->queue));
	ASSERT_EQ(1, join(holder));
	heir = (struct child){ .pid = syscall(SYS_clone3, &(struct clone_args){
		.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&holder.pid, .set_tid_size = 1,
	}, sizeof(struct clone_args)) };
	if (!heir.pid)
		_exit(pause());
	ASSERT_EQ(holder.pid, heir.pid);
	ASSERT_EQ(0, group_info(self->queue, "a").holder_pid);
	kill_child(heir);
}

TEST_F(fifo, a_holder_outside_the_callers_pid_namespace_is_not_named)
{
	put_and_take(self->queue, "a1");
	must(unshare(CLONE_NEWPID));
	ASSERT_EQ(0, join(spawn(group_info(self->queue, "a").holder_pid)));
}

TEST_F(standard, the_tenant_without_a_group_is_listed_without_a_name)
{
	put(self->queue, "1 2");
	ASSERT_EQ(2, group_info(self->queue, "").depth);
}

TEST_F(both, an_empty_group_is_listed_only_if_it_is_paused)
{
	add_dlq(self->queue, 3);
	put_and_reject(self->queue, "gap1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("paused")));
	ASSERT_STREQ("paused", list_groups(self->queue, 0));
	ASSERT_EQ(SQSQ_GROUP_PAUSED | SQSQ_GROUP_STUCK, group_info(self->queue, "paused").flags);
	ASSERT_EQ(0, group_info(self->queue, "paused").head_id.queue);
}

TEST_F(both, a_group_is_stuck_if_it_is_held_paused_or_failing)
{
	put_and_reject(self->queue, "held1");
	put_and_take(self->queue, "working1 failing1");
	release(self->queue, "failing1");
	put(self->queue, "waiting1 paused1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("paused")));
	ASSERT_STREQ("held failing paused", list_groups(self->queue, SQSQ_ONLY_STUCK));
}

TEST_F(both, a_dead_letter_is_not_stuck_for_its_failures_elsewhere)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_reject(self->queue, "a1");
	ASSERT_EQ(0, group_info(dlq, "a").flags);
}

TEST_HARNESS_MAIN

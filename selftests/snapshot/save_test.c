// SPDX-License-Identifier: GPL-2.0
/* The module's side of the keeper, with the test in the keeper's place. */
#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"

static struct sqsq_transfer *keeper;
static uint64_t session;

static void attach(void)
{
	keeper = new_transfer();
	must(sqsq_keep(keeper, &session, 0));
}

static void cut(void)
{
	must(sqsq_save_begin(keeper, 0, 0));
}

static const char *describe_message(const struct sqsq_dump_message *message)
{
	const char *end = end_of_record(message);

	return end - SQSQ_FIELD_SIZE(le32toh(message->body_len));
}

/* The bodies in the rest of the save, "-N" for a removal, and "*" for a rewrite. */
static const char *read_save(unsigned int flags)
{
	struct dump dump = read_dump(keeper);
	const char *words = "";

	for_each_record_in(record, dump) {
		const struct sqsq_dump_changes *changes = record;
		const struct sqsq_dump_run *run = record;
		uint32_t type = type_of_record(record);

		if (type == SQSQ_DUMP_MESSAGE)
			words = text("%s %s", words, describe_message(record));
		else if (type == SQSQ_DUMP_CHANGES && le64toh(changes->flags) == SQSQ_DUMP_REWRITE)
			words = text("%s *", words);
		for (uint64_t i = 0; type == SQSQ_DUMP_REMOVED && i < le64toh(run->count); i++)
			words = text("%s -%u", words, (unsigned int)(le64toh(run->first) + i));
	}
	must(sqsq_save_end(keeper, flags, 0, 0));
	return words + !!*words;
}

static const char *save(void)
{
	cut();
	return read_save(0);
}

static void follow(void)
{
	attach();
	save();
}

TEST_F(both, a_save_has_only_what_has_stayed_and_has_changed)
{
	follow();
	put(self->queue, "a1 b1 c1");
	take(self->queue, 1);
	finish(self->queue, "a1");
	ASSERT_STREQ("b1 c1", save());
	cut();
	ASSERT_EQ(0, read_dump(keeper).len);
	must(sqsq_save_end(keeper, 0, 0, 0));
	take_all(self->queue);
	finish(self->queue, "b1");
	ASSERT_STREQ("-2 c1", save());
}

TEST_F(both, a_save_has_the_messages_of_its_cut_whatever_happens_before_it_is_read)
{
	struct sqsq *dlq = add_dlq(self->queue, 1);

	follow();
	put(self->queue, "a1 b1 c1");
	take(self->queue, 2);
	cut();
	finish(self->queue, "a1");
	reject(self->queue, "b1");
	put(self->queue, "d1");
	must(sqsq_purge(self->queue));
	ASSERT_EQ(1, depth(dlq));
	ASSERT_STREQ("a1 b1 c1", read_save(0));
}

TEST_F(both, a_save_has_the_posts_that_returned_before_its_cut)
{
	follow();
	for (int i = 1; i <= 5; i++)
		must(sqsq_post(self->queue, &(struct sqsq_outgoing){ text("a%d", i), 2, .group = "a" }, 0));
	ASSERT_STREQ("a1 a2 a3 a4 a5", save());
}

TEST_F(both, a_save_that_fails_or_loses_its_keeper_comes_again)
{
	uint64_t first;

	follow();
	first = session;
	put(self->queue, "a1");
	cut();
	ASSERT_STREQ("a1", read_save(SQSQ_SAVE_FAILED));
	put(self->queue, "b1");
	cut();
	sqsq_transfer_close(keeper);
	take(self->queue, 1);
	finish(self->queue, "a1");
	attach();
	ASSERT_EQ(first, session);
	ASSERT_STREQ("-1 b1", save());
}

TEST_F(standard, an_older_copy_of_the_store_gets_everything_anew)
{
	put(self->queue, "1");
	attach();
	cut();
	read_dump(keeper);
	must(sqsq_save_end(keeper, 0, 1, 0));
	sqsq_transfer_close(keeper);
	attach();
	ASSERT_STREQ("* 1", save());
}

/* Every other message, so that no two removals share a record. */
LARGE_TEST(standard, a_log_that_outgrows_its_limit_gives_way_to_a_rewrite)
{
	unsigned int count = 4000;
	struct sqsq_lease_op *ops;

	put_many(self->queue, .count = count);
	follow();
	ops = take_many(self->queue, count);
	for (unsigned int i = 0; i < 2 * count; i += 2)
		must(sqsq_delete(self->queue, &ops[i % count + i / count].handle));
	put(self->queue, "last");
	ASSERT_STREQ("* last", save());
}

TEST_F(standard, saves_that_keep_failing_give_way_to_a_rewrite)
{
	put_many(self->queue, .count = 19);
	put(self->queue, "20");
	follow();
	for (int i = 0; i < 19; i++) {
		must(sqsq_delete(self->queue, &take_many(self->queue, 1)->handle));
		cut();
		read_save(SQSQ_SAVE_FAILED);
	}
	ASSERT_STREQ("* 20", save());
}

/* The group records in the rest of the save, as "NAME", "NAME:gap" or "NAME:paused". */
static const char *read_groups(void)
{
	struct dump dump = read_dump(keeper);
	const char *words = "";

	for_each_record_in(record, dump) {
		const struct sqsq_dump_group *group = record;

		if (type_of_record(record) == SQSQ_DUMP_GROUP)
			words = text("%s %s%s%s", words, (const char *)(group + 1),
				     le32toh(group->flags) & SQSQ_DUMP_GAP ? ":gap" : "",
				     le32toh(group->flags) & SQSQ_DUMP_PAUSED ? ":paused" : "");
	}
	must(sqsq_save_end(keeper, 0, 0, 0));
	return words + !!*words;
}

static struct sqsq *add_memory_dlq(struct sqsq *queue, unsigned int max_receives)
{
	struct sqsq *dlq = add_dlq(queue, max_receives);

	configure(dlq, .durability = SQSQ_DURABILITY_MEMORY);
	return dlq;
}

TEST_F(fifo, a_rewrite_has_each_gap_of_its_cut_once_however_busy_the_groups_are)
{
	add_memory_dlq(self->queue, 1);
	put_and_reject(self->queue, "a1 b1");
	attach();
	cut();
	for (int i = 2; i < 20; i++) {
		put_and_take(self->queue, text("a%d", i));
		finish(self->queue, text("a%d", i));
		put_and_reject(self->queue, text("new%c1", 'a' + i));
	}
	ASSERT_STREQ("a:gap b:gap", read_groups());
}

TEST_F(fifo, a_rewrite_has_the_pauses_of_one_moment)
{
	put_and_take(self->queue, "a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	attach();
	cut();
	finish(self->queue, "a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_RESUME, by_group("a")));
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("b")));
	ASSERT_STREQ("a b:paused", read_groups());
}

/* What the rest of the save says of gaps: "GROUP:MISSING", and "BODY" for a flagged message. */
static const char *read_gaps(void)
{
	struct dump dump = read_dump(keeper);
	const char *words = "";

	for_each_record_in(record, dump) {
		const struct sqsq_dump_message *message = record;
		const struct sqsq_dump_group *group = record;
		uint32_t type = type_of_record(record);

		if (type == SQSQ_DUMP_MESSAGE && (le16toh(message->flags) & SQSQ_DUMP_AFTER_GAP))
			words = text("%s %s", words, describe_message(message));
		else if (type == SQSQ_DUMP_GROUP && group->missing)
			words = text("%s %s:%u", words, (const char *)(group + 1),
				     le32toh(group->missing));
	}
	must(sqsq_save_end(keeper, 0, 0, 0));
	return words + !!*words;
}

TEST_F(fifo, a_rewrite_has_a_gap_that_a_redrive_fills_after_its_cut)
{
	struct sqsq *dlq = add_memory_dlq(self->queue, 3);

	put_and_reject(self->queue, "a1");
	put(self->queue, "a2");
	attach();
	cut();
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a:1 a2 a:1", read_gaps());
	ASSERT_STREQ("a1 a2", take_all(self->queue));
	ASSERT_EQ(0, got("a2")->flags);
}

TEST_F(fifo, a_save_has_a_gap_that_a_redrive_fills_after_its_cut)
{
	struct sqsq *dlq = add_memory_dlq(self->queue, 3);

	follow();
	put_and_reject(self->queue, "a1");
	put(self->queue, "a2");
	cut();
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a:1 a2", read_gaps());
}

TEST_F(fifo, a_rewrite_has_a_paused_groups_gap_that_a_send_follows_after_its_cut)
{
	add_memory_dlq(self->queue, 3);
	put_and_reject(self->queue, "a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	attach();
	cut();
	put(self->queue, "a2");
	ASSERT_STREQ("a:gap a:gap:paused", read_groups());
}

TEST_F(fifo, a_rewrite_misses_no_message_that_is_lost_after_its_cut)
{
	add_memory_dlq(self->queue, 3);
	put_and_take(self->queue, "a1 paused1");
	put(self->queue, "a2");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("paused")));
	attach();
	cut();
	reject(self->queue, "a1 paused1");
	ASSERT_STREQ("", read_gaps());
	cut();
	ASSERT_STREQ("a:1 paused:1", read_gaps());
}

TEST_F(fifo, a_rewrite_has_only_the_older_of_two_gaps_around_its_cut)
{
	add_memory_dlq(self->queue, 3);
	put_and_reject(self->queue, "a1");
	put_and_take(self->queue, "a2");
	put(self->queue, "a3");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	attach();
	cut();
	reject(self->queue, "a2");
	ASSERT_STREQ("a:1 a2 a:1 a:1 a:1", read_gaps());
}

/* When retention started again, by the last group record in the rest of the save. */
static uint64_t read_restart_age(void)
{
	struct dump dump = read_dump(keeper);
	uint64_t age = SQSQ_DUMP_NO_AGE;

	for_each_record_in(record, dump)
		if (type_of_record(record) == SQSQ_DUMP_GROUP)
			age = le64toh(((const struct sqsq_dump_group *)record)->reprieve_age);
	return age;
}

/* With neither the pause nor the restart of its retention, its old messages would expire. */
TEST_F(fifo, a_rewrite_has_the_resume_of_a_group_whose_gap_it_has_taken_early)
{
	add_memory_dlq(self->queue, 3);
	configure(self->queue, .retention_ns = 3600 * SQSQ_SEC);
	put_and_reject(self->queue, "a1");
	put(self->queue, "a2");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	attach();
	cut();
	put(self->queue, "a3");
	must(sqsq_control(self->queue, SQSQ_CONTROL_RESUME, by_group("a")));
	ASSERT_NE(SQSQ_DUMP_NO_AGE, read_restart_age());
}

/* The delete makes the rewrite encode the group while it is still paused. */
TEST_F(both, a_rewrite_has_the_resume_of_a_group_whose_messages_it_has_passed)
{
	put_and_take(self->queue, "a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	attach();
	cut();
	finish(self->queue, "a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_RESUME, by_group("a")));
	ASSERT_NE(SQSQ_DUMP_NO_AGE, read_restart_age());
}

/* A restore forgets the record of a group that has neither a message nor a gap as yet. */
TEST_F(fifo, a_group_with_no_gap_at_the_cut_follows_its_message_in_a_rewrite)
{
	struct dump dump;

	add_memory_dlq(self->queue, 3);
	put_and_take(self->queue, "a1");
	attach();
	cut();
	reject(self->queue, "a1");
	dump = read_dump(keeper);
	ASSERT_LT(record_in(dump, SQSQ_DUMP_MESSAGE), record_in(dump, SQSQ_DUMP_GROUP));
}

/* The messages in the rest of the save, as "BODY:STATE". */
static const char *read_states(void)
{
	static const char *const names[] = {
		[SQSQ_DUMP_READY] = "ready", [SQSQ_DUMP_LEASED] = "leased",
		[SQSQ_DUMP_DELAYED] = "delayed", [SQSQ_DUMP_HELD] = "held",
		[SQSQ_DUMP_LEAVING] = "leaving",
	};
	struct dump dump = read_dump(keeper);
	const char *words = "";

	for_each_record_in(record, dump) {
		const struct sqsq_dump_message *message = record;

		if (type_of_record(record) == SQSQ_DUMP_MESSAGE)
			words = text("%s %s:%s", words, describe_message(message),
				     names[message->state]);
	}
	must(sqsq_save_end(keeper, 0, 0, 0));
	return words + !!*words;
}

/* Or a crash would bring back a1 and a3, with a2 gone from between them. */
TEST_F(both, a_save_has_no_reject_that_came_after_its_cut)
{
	add_memory_dlq(self->queue, 3);
	follow();
	put_and_take(self->queue, "a1 a2");
	put(self->queue, "a3");
	cut();
	finish(self->queue, "a1");
	reject(self->queue, "a2");
	ASSERT_STREQ("a1:leased a2:leased a3:ready", read_states());
}

TEST_F(both, a_message_that_is_held_after_a_cut_is_held_only_in_the_next_save)
{
	configure(self->queue, .on_poison = SQSQ_POISON_HOLD);
	put(self->queue, "a1");
	follow();
	take(self->queue, 1);
	cut();
	reject(self->queue, "a1");
	ASSERT_STREQ("a1:leased", read_states());
	cut();
	ASSERT_STREQ("a1:held", read_states());
}

/* The store has a1 as ready, and a1 is held at the cut that this makes. */
static void hold_and_cut(struct sqsq *queue)
{
	configure(queue, .on_poison = SQSQ_POISON_HOLD);
	put(queue, "a1");
	follow();
	take(queue, 1);
	reject(queue, "a1");
	cut();
}

TEST_F(both, a_save_has_the_poison_of_its_cut_though_it_is_dropped_afterwards)
{
	hold_and_cut(self->queue);
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_DROP, by_id("a1")));
	ASSERT_STREQ("a1:held", read_states());
}

/* Ready, but without the new start of its retention, it could expire in a recovery. */
TEST_F(both, a_message_that_is_retried_after_a_cut_is_ready_only_in_the_next_save)
{
	hold_and_cut(self->queue);
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_id("a1")));
	ASSERT_STREQ("a1:held", read_states());
	cut();
	ASSERT_STREQ("a1:ready", read_states());
}

TEST_F(both, a_message_that_is_retried_after_a_cut_keeps_its_history_in_that_save)
{
	const struct sqsq_dump_message *message;
	const struct sqsq_dump_history *history;

	hold_and_cut(self->queue);
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_id("a1")));
	message = record_in(read_dump(keeper), SQSQ_DUMP_MESSAGE);
	history = (const void *)(message + 1);
	ASSERT_EQ(1, le32toh(history->receive_count));
	ASSERT_EQ(1, le32toh(history->tries));
	ASSERT_NE(0, le64toh(history->first_received_ns));
}

/* Or a crash would bring it back held, and it would block its group. */
TEST_F(fifo, a_save_has_the_retry_of_a_message_that_is_deleted_after_its_cut)
{
	hold_and_cut(self->queue);
	ASSERT_STREQ("a1:held", read_states());
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_id("a1")));
	take(self->queue, 1);
	cut();
	finish(self->queue, "a1");
	ASSERT_STREQ("a1:leased", read_states());
}

TEST_F(fifo, a_retry_that_has_been_saved_adds_nothing_to_later_saves)
{
	configure(self->queue, .on_poison = SQSQ_POISON_HOLD);
	put(self->queue, "a1 b1");
	take(self->queue, 2);
	reject(self->queue, "b1");
	follow();
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_id("b1")));
	ASSERT_STREQ("b1", save());
	put(self->queue, "c1");
	cut();
	finish(self->queue, "a1");
	ASSERT_STREQ("c1", read_save(0));
}

TEST_F(fifo, a_rewrite_has_no_skip_that_came_after_its_cut)
{
	add_memory_dlq(self->queue, 3);
	put(self->queue, "a1 a2");
	attach();
	cut();
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_group("a")));
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_group("a")));
	ASSERT_STREQ("a1:ready a2:ready", read_states());
}

TEST_F(standard, a_message_that_is_skipped_after_a_cut_keeps_its_delay_in_that_save)
{
	const struct sqsq_dump_message *message;
	const struct sqsq_dump_history *history;

	add_memory_dlq(self->queue, 3);
	configure(self->queue, .delay_ns = 600 * SQSQ_SEC);
	follow();
	put(self->queue, "1");
	cut();
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_id("1")));
	message = record_in(read_dump(keeper), SQSQ_DUMP_MESSAGE);
	history = (const void *)(message + 1);
	ASSERT_EQ(SQSQ_DUMP_DELAYED, message->state);
	ASSERT_EQ(600 * SQSQ_SEC, le64toh(history->delay_ns));
	ASSERT_EQ(0, le32toh(history->flags));
}

TEST_F(fifo, a_message_is_saved_again_when_the_gap_before_it_is_filled)
{
	struct sqsq *dlq = add_memory_dlq(self->queue, 1);

	put(self->queue, "a1 a2");
	take(self->queue, 1);
	reject(self->queue, "a1");
	follow();
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a2 a1", save());
}

TEST_F(fifo, a_save_has_a_filled_gap_though_the_next_receive_is_undone)
{
	struct sqsq *dlq = add_memory_dlq(self->queue, 1);
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put(self->queue, "a1 a2");
	take(self->queue, 1);
	reject(self->queue, "a1");
	follow();
	ASSERT_EQ(1, try_redrive(dlq));
	take(self->queue, 1);
	finish(self->queue, "a1");
	request->receive.buffer.address = BAD_POINTER;
	ASSERT_FAILS(EFAULT, submit(self->queue, request));
	ASSERT_STREQ("a2", save());
}

/* Or a crash would bring a2 back with the flag of a gap that has been filled. */
TEST_F(fifo, a_save_has_the_filled_gap_before_a_message_that_is_deleted_after_its_cut)
{
	struct sqsq *dlq = add_memory_dlq(self->queue, 1);

	put(self->queue, "a1 a2");
	take(self->queue, 1);
	reject(self->queue, "a1");
	follow();
	ASSERT_EQ(1, try_redrive(dlq));
	cut();
	take(self->queue, 1);
	finish(self->queue, "a1");
	take(self->queue, 1);
	finish(self->queue, "a2");
	ASSERT_STREQ("a1 a2", read_save(0));
}

TEST_F(fifo, a_group_is_saved_when_a_delete_overtakes_a_replayed_message)
{
	struct sqsq *dlq = add_memory_dlq(self->queue, 1);
	const struct sqsq_dump_group *group;

	put_and_reject(self->queue, "a1");
	put_and_take(self->queue, "a2");
	ASSERT_EQ(1, try_redrive(dlq, .flags = SQSQ_INCLUDE_OVERTAKEN));
	follow();
	finish(self->queue, "a2");
	cut();
	group = record_in(read_dump(keeper), SQSQ_DUMP_GROUP);
	ASSERT_EQ(2, le64toh(group->overtaken_below));
}

TEST_F(standard, the_kept_record_follows_that_of_the_queue_under_chaos_too)
{
	struct dump dump;

	configure(self->queue, .chaos = SQSQ_CHAOS(SQSQ_FAULT_EMPTY, 1));
	attach();
	cut();
	dump = read_dump(keeper);
	ASSERT_EQ((struct sqsq_dump_queue *)record_in(dump, SQSQ_DUMP_QUEUE) + 1,
		  record_in(dump, SQSQ_DUMP_KEPT));
	record_in(dump, SQSQ_DUMP_CHAOS);
}

TEST_F(standard, an_exchange_is_not_saved_by_the_evacuation_of_one_of_its_queues)
{
	struct sqsq *other = create_like(self->queue, "other");
	const struct sqsq_outgoing message = { .body = "1", .body_len = 1 };
	const struct sqsq_output outputs[] = {
		{ self->queue, &message, 1, NULL }, { other, &message, 1, NULL },
	};
	const struct sqsq_exchange_options both = { .outputs = outputs, .output_count = 2 };
	struct child sender;

	configure(self->queue, .durability = SQSQ_DURABILITY_SYNC);
	configure(other, .durability = SQSQ_DURABILITY_SYNC);
	follow();
	sender = spawn(sqsq_exchange(self->queue, &both, NULL, 0));
	await(depth(other) == 1);
	evacuate(name_of(other));
	ASSERT_EQ(-SQSQ_E_UNSAVED, join(sender));
	/* This ends the keeper's being overdue, which would outlast the test. */
	save();
}

LARGE_TEST(standard, a_large_copy_in_the_middle_of_a_save_disturbs_neither)
{
	struct sqsq *large = create_like(self->queue, "large");
	struct dump dump;

	configure(large, .durability = SQSQ_DURABILITY_MEMORY);
	put_many(large, .count = 24000);
	follow();
	put(self->queue, "1");
	cut();
	put(self->queue, "2");
	dump = copy_of(NULL);
	ASSERT_EQ(24002, le64toh(((struct sqsq_dump_start *)dump.bytes)->messages));
	take(self->queue, 1);
	finish(self->queue, "1");
	ASSERT_STREQ("1", read_save(0));
	ASSERT_STREQ("-1 2", save());
}

TEST_F(standard, memory_and_temporary_queues_give_no_messages_but_to_the_last_save)
{
	struct sqsq *temporary = open_with(PREFIX "-temporary", SQSQ_CREATE | SQSQ_TEMPORARY, NULL);

	ASSERT_REFUSED(temporary, SQSQ_E_DURABILITY,
		       try_configure(temporary, .durability = SQSQ_DURABILITY_LAZY));
	configure(self->queue, .durability = SQSQ_DURABILITY_MEMORY);
	put(temporary, "never");
	put(self->queue, "1");
	attach();
	ASSERT_STREQ("", save());
	must(sqsq_save_begin(keeper, SQSQ_SAVE_LAST, 0));
	ASSERT_FAILS(SQSQ_E_STOPPED, try_put(self->queue, "2"));
	ASSERT_STREQ("* 1", read_save(SQSQ_SAVE_FAILED));
	put(self->queue, "2");
	must(sqsq_save_begin(keeper, SQSQ_SAVE_LAST, 0));
	ASSERT_STREQ("* 1 2", read_save(0));
	ASSERT_FAILS(SQSQ_E_STOPPED, try_open(PREFIX, SQSQ_CREATE, NULL));
	ASSERT_EQ(1, sqsq_unreserve(PREFIX));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(PREFIX, 0, NULL));
}

TEST_F(fifo, sync_senders_and_duplicates_wait_for_a_save_and_share_it)
{
	struct child first, second;

	configure(self->queue, .durability = SQSQ_DURABILITY_SYNC, .dedup = SQSQ_DEDUP_BODY);
	follow();
	cut();
	first = spawn(try_put(self->queue, "a1"));
	await(depth(self->queue) == 1);
	second = spawn(try_put(self->queue, "a1"));
	await(counters(self->queue).duplicates == 1);
	ASSERT_STREQ("", read_save(0));
	ASSERT_FALSE(has_ended(first) || has_ended(second));
	ASSERT_STREQ("a1", save());
	ASSERT_EQ(SQSQ_DONE, join(first));
	ASSERT_EQ(SQSQ_DUPLICATE, join(second));
}

TEST_F(standard, without_a_keeper_a_sync_send_that_may_not_wait_fails_at_once)
{
	configure(self->queue, .durability = SQSQ_DURABILITY_SYNC);
	must(fcntl(sqsq_fd(self->queue), F_SETFL, O_NONBLOCK));
	ASSERT_REFUSED(self->queue, SQSQ_E_NO_KEEPER, try_put(self->queue, "1"));
	ASSERT_FAILS(SQSQ_E_NO_KEEPER, sqsq_flush());
}

TEST_F(standard, the_keepers_calls_are_refused_out_of_turn_and_to_others)
{
	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_save_begin(new_transfer(), 0, 0));
	attach();
	ASSERT_FAILS(SQSQ_E_KEPT, sqsq_keep(new_transfer(), &session, 0));
	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_save_end(keeper, 0, 0, 0));
	cut();
	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_save_begin(keeper, 0, 0));
	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_save_end(keeper, 0, 0, 0));
	ASSERT_FAILS(SQSQ_E_NAME, sqsq_reserve("no name"));
	ASSERT_EQ(0, sqsq_reserve(PREFIX));
	become(ALICE);
	ASSERT_FAILS(SQSQ_E_NOT_ROOT, sqsq_dump_read(keeper, &(const void *){ NULL }));
	ASSERT_FAILS(SQSQ_E_NOT_ROOT, sqsq_reserve(PREFIX "-other"));
	ASSERT_FAILS(SQSQ_E_NOT_ROOT, sqsq_flush());
}

TEST_F(standard, a_queue_that_was_stopped_during_its_dlqs_restore_finds_it)
{
	struct sqsq *dlq = add_dlq(self->queue, 1);
	const char *name = name_of(dlq);
	struct dump dump = evacuate(name);
	struct sqsq_transfer *abandoned = begin_dump(PREFIX, new_witness());

	restore(dump);
	sqsq_transfer_close(abandoned);
	put_and_reject(self->queue, "1");
	ASSERT_EQ(1, depth(open_with(name, 0, NULL)));
}

TEST_F(standard, a_restore_leaves_the_device_of_another_users_queue_alone)
{
	struct stat before, after;
	struct sqsq *alices;
	struct dump dump;

	must(sqsq_publish(self->queue));
	dump = evacuate(PREFIX);
	become(ALICE);
	create(PREFIX);
	become(0);
	alices = open_with(PREFIX, 0, NULL);
	must(sqsq_publish(alices));
	must(stat(SQSQ_NODE_FOLDER PREFIX, &before));
	ASSERT_FAILS(SQSQ_E_NODE_TAKEN, try_restore_copy(dump));
	must(stat(SQSQ_NODE_FOLDER PREFIX, &after));
	ASSERT_EQ(before.st_rdev, after.st_rdev);
	put(alices, "1");
}

TEST_HARNESS_MAIN

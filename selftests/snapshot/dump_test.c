// SPDX-License-Identifier: GPL-2.0
/* What a dump keeps, and what a restore makes of it. */
#include <sys/stat.h>
#include <sched.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"

/* All that a peek tells of every message, in order. */
static const char *portrait(struct sqsq *queue)
{
	struct sqsq_message message;
	const char *all = "";

	for (unsigned int flags = 0; must(sqsq_peek(queue, NULL, flags, &message, 1));
	     flags = SQSQ_CONTINUE)
		all = text("%s%s/%s/%s/%s %llx-%llu #%llu %llu %llu %llx %u %u %x %u\n", all,
			   (const char *)message.body, message.group, message.dedup_id,
			   sqsq_find_attribute(&message, "colour") ?: "", message.id.queue,
			   message.id.sequence, (__u64)message.sequence, (__u64)message.sent_ns,
			   (__u64)message.first_received_ns, (__u64)message.source,
			   message.receive_count, message.sender_uid, message.flags, message.state);
	return all;
}

TEST_F(both, a_queue_and_its_dlq_come_back_as_they_were)
{
	struct sqsq *dlq = furnish(self->queue);
	const char *messages, *dead_letters, *groups;
	struct sqsq_stat before, after;

	release(self->queue, "leased1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, NULL));
	before = stat_of(self->queue);
	messages = portrait(self->queue);
	dead_letters = portrait(dlq);
	groups = list_groups(self->queue, 0);

	reboot(&self->queue, &dlq);
	after = stat_of(self->queue);
	after.gauges.oldest_age_ns = before.gauges.oldest_age_ns;
	after.counters.timer_runs = before.counters.timer_runs;
	ASSERT_EQ(0, memcmp(&before, &after, sizeof(after)));
	ASSERT_STREQ(messages, portrait(self->queue));
	ASSERT_STREQ(dead_letters, portrait(dlq));
	ASSERT_STREQ(groups, list_groups(self->queue, 0));
	ASSERT_STREQ("empty= team=billing", tags_of(self->queue));

	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_group("held")));
	ASSERT_EQ(2, try_redrive(dlq));
	ASSERT_EQ(0, depth(dlq));
}

TEST_F(both, a_leased_message_is_delivered_again_and_its_old_handle_is_void)
{
	struct sqsq_handle old;

	put_and_take(self->queue, "a1 a2");
	put(self->queue, "a3");
	old = *handle_of("a1");
	reboot(&self->queue, NULL);
	ASSERT_STREQ("a1 a2 a3", take_all(self->queue));
	ASSERT_EQ(2, got("a1")->receive_count);
	ASSERT_EQ(SQSQ_MSG_HOLDER_CLOSED, got("a1")->flags);
	ASSERT_EQ(1, got("a3")->receive_count);
	ASSERT_FAILS(SQSQ_E_HANDLE, sqsq_delete(self->queue, &old));
	finish(self->queue, "a1 a2 a3");
}

TEST_F(both, deliveries_still_count_towards_max_receives)
{
	struct sqsq *dlq = add_dlq(self->queue, 2);

	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	reboot(&self->queue, &dlq);
	fail_delivery(self->queue, "a1", 1);
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_STREQ("a1", take_all(dlq));
}

TEST_F(fifo, gaps_and_what_was_overtaken_are_remembered)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_reject(self->queue, "gap1 over1 back1");
	put_and_take(self->queue, "over2");
	finish(self->queue, "over2");
	put(self->queue, "back2");
	ASSERT_EQ(1, try_redrive(dlq, .select = by_group("back")));

	reboot(&self->queue, &dlq);
	ASSERT_STREQ("back2 back1", peek(self->queue, NULL));
	put(self->queue, "gap2");
	ASSERT_STREQ("back1 back2 gap2", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_REPLAYED, got("back1")->flags);
	ASSERT_EQ(0, got("back2")->flags);
	ASSERT_EQ(SQSQ_MSG_AFTER_GAP, got("gap2")->flags);
	release(self->queue, "gap2");
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_EQ(SQSQ_DONE, redriven("gap1")->status);
	ASSERT_EQ(-SQSQ_E_OVERTAKEN, redriven("over1")->status);
}

TEST_F(fifo, dedup_ids_keep_their_scope_and_their_originals)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	put_many(self->queue, 60, .groups = 3, .dedup_ids = true);
	configure(self->queue, .dedup_scope = SQSQ_SCOPE_GROUP);
	must(try_put(self->queue, "a1", .dedup_id = "x"));
	drain(self->queue, NULL);

	reboot(&self->queue, NULL);
	ASSERT_EQ(60, put_many(self->queue, 61, .groups = 7, .dedup_ids = true));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a2", .dedup_id = "x"));
	ASSERT_TRUE(same_id(sent("a1")->id, sent("a2")->id));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "b1", .dedup_id = "x"));
}

LARGE_TEST(standard, bodies_of_every_size_come_back_whole)
{
	static const size_t sizes[] = {
		0, 1, 8, SQSQ_PACKED_MAX, SQSQ_PACKED_MAX + 1, 16 * KIB, SQSQ_MAX_MESSAGE_MAX, 7,
	};
	char *bytes = zeroed(1, SQSQ_MAX_MESSAGE_MAX);
	struct sqsq_message message;

	for (size_t i = 0; i < SQSQ_MAX_MESSAGE_MAX; i += i < 64 * KIB ? 1 : 1021)
		bytes[i] = (char)(i % 251);
	configure(self->queue, .max_message = SQSQ_MAX_MESSAGE_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		must(sqsq_send(self->queue, &(struct sqsq_outgoing){ bytes, .body_len = sizes[i] },
			       NULL));
	reboot(&self->queue, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(1, sqsq_receive(self->queue, &message, 1, NULL));
		ASSERT_EQ(sizes[i], message.body_len);
		ASSERT_EQ(0, memcmp(bytes, message.body, sizes[i]));
	}
}

LARGE_TEST(both, many_interleaved_groups_keep_the_order_of_arrival)
{
	unsigned int count = 1000 + scaled(20000);
	struct sqsq_message page[64];
	unsigned int next = 0;
	long found;

	put_many(self->queue, count, .groups = 37);
	reboot(&self->queue, NULL);
	for (unsigned int flags = 0; (found = must(sqsq_peek(self->queue, NULL, flags, page, 64)));
	     flags = SQSQ_CONTINUE) {
		for (long i = 0; i < found; i++) {
			ASSERT_EQ(next++, number_of(&page[i]));
		}
	}
	ASSERT_EQ(count, next);
	ASSERT_EQ(count, drain(self->queue, NULL));
}

TEST_F(standard, sequence_numbers_go_on_and_never_back)
{
	struct dump dump;

	put(self->queue, "1 2");
	reboot(&self->queue, NULL);
	put(self->queue, "3");
	ASSERT_EQ(3, sent("3")->sequence);

	/* The original of a copy goes on after it. */
	dump = copy_of(NULL);
	put(self->queue, "4 5");
	must(sqsq_destroy(self->queue));
	must(try_restore_copy(dump));
	put(open_with(PREFIX, 0, NULL), "6");
	ASSERT_GT(sent("6")->sequence, sent("5")->sequence);
}

TEST_F(standard, an_empty_queue_of_that_name_is_replaced_and_hands_on_its_numbers)
{
	struct sqsq *source = create_like(self->queue, "source"), *early;
	struct child waiter;
	struct dump dump;

	put(self->queue, "old1");
	dump = evacuate(PREFIX);
	early = create(PREFIX);
	must(try_set_dlq(source, PREFIX));
	put(early, "1 2 3");
	drain(early, NULL);
	waiter = waiting_receiver(early);

	restore(dump);
	ASSERT_EQ(-SQSQ_E_STOPPED, join(waiter));
	ASSERT_FAILS(SQSQ_E_STOPPED, try_put(early, "4"));
	put_and_reject(source, "dead1");
	ASSERT_STREQ("old1 dead1", peek(open_with(PREFIX, 0, NULL), NULL));
	ASSERT_EQ(4, peeked("dead1")->sequence);
}

TEST_F(both, a_link_finds_its_dlq_again_whichever_was_evacuated)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	const char *name = name_of(self->queue), *dlq_name = name_of(dlq);
	struct dump of_dlq;

	restore(evacuate(dlq_name));
	put_and_reject(self->queue, "a1");
	of_dlq = evacuate(dlq_name);
	restore(evacuate(name));
	self->queue = open_with(name, 0, NULL);
	ASSERT_TRUE(stat_of(self->queue).info.flags & SQSQ_QUEUE_DLQ_GONE);
	restore(of_dlq);
	put_and_reject(self->queue, "b1");
	ASSERT_STREQ("a1 b1", peek(open_with(dlq_name, 0, NULL), NULL));
}

TEST_F(standard, a_link_passes_neither_from_a_destroyed_dlq_nor_to_another_user)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	struct dump linked = copy_of(PREFIX);

	must(sqsq_destroy(dlq));
	dlq = create_like(self->queue, "dlq");
	reboot(&self->queue, &dlq);
	ASSERT_TRUE(stat_of(self->queue).info.flags & SQSQ_QUEUE_DLQ_GONE);
	ASSERT_EQ(0, strcmp(PREFIX "-dlq", stat_of(self->queue).settings.dlq));

	must(sqsq_destroy(dlq));
	become(BOB);
	create(PREFIX "-dlq", .mode = 0666);
	become(0);
	must(try_restore_copy(linked));
	ASSERT_TRUE(stat_of(open_with(PREFIX, 0, NULL)).info.flags & SQSQ_QUEUE_DLQ_GONE);
}

TEST_F(fifo, a_dead_letter_does_not_join_a_restored_copy_of_itself)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	struct dump dump;

	put(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	put(self->queue, "b1");
	dump = copy_of(PREFIX ".fifo");
	ASSERT_STREQ("b1", take_all(self->queue));
	reject(self->queue, "a1 b1");
	must(try_restore_copy(dump));
	ASSERT_EQ(0, try_redrive(dlq));
	ASSERT_EQ(-SQSQ_E_PRESENT, redriven("a1")->status);
	ASSERT_EQ(-SQSQ_E_PRESENT, redriven("b1")->status);
}

TEST_F(standard, a_dead_letter_and_a_restored_copy_of_it_never_share_a_number)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	struct sqsq_message both[2];
	struct dump dump;

	put(self->queue, "1");
	dump = copy_of(PREFIX);
	ASSERT_STREQ("1", take_all(self->queue));
	reject(self->queue, "1");
	must(try_restore_copy(dump));
	self->queue = open_with(PREFIX, 0, NULL);
	reboot(&self->queue, &dlq);
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_EQ(2, sqsq_receive(self->queue, both, 2, NULL));
	ASSERT_TRUE(same_id(both[0].id, both[1].id));
	ASSERT_NE(both[0].sequence, both[1].sequence);
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, &both[0].handle));
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, &both[1].handle));
}

TEST_F(standard, a_link_does_not_pass_to_a_new_queue_that_its_owner_may_not_send_to)
{
	struct sqsq *unrelated = create_like(self->queue, "unrelated");

	become(BOB);
	create(PREFIX "-dlq", .mode = 0622);
	become(0);
	must(try_set_dlq(self->queue, PREFIX "-dlq"));
	evacuate(PREFIX "-dlq");
	become(BOB);
	create(PREFIX "-dlq");
	become(0);
	restore(evacuate(name_of(unrelated)));
	ASSERT_TRUE(stat_of(self->queue).info.flags & SQSQ_QUEUE_DLQ_GONE);
}

TEST_F(standard, a_restore_that_is_taken_back_leaves_a_device_as_it_was)
{
	struct sqsq_transfer *transfer = new_transfer();
	struct stat before, after;
	struct dump dump;
	int file;

	must(sqsq_publish(self->queue));
	dump = copy_of(PREFIX);
	must(chmod(SQSQ_NODE_FOLDER PREFIX, 0664));
	must(stat(SQSQ_NODE_FOLDER PREFIX, &before));
	file = new_witness();
	name_witness(file);
	must(try_commit(transfer, dump, file));
	sqsq_transfer_close(transfer);
	must(stat(SQSQ_NODE_FOLDER PREFIX, &after));
	ASSERT_EQ(before.st_rdev, after.st_rdev);
	ASSERT_EQ(before.st_mode, after.st_mode);
	put(open_with(SQSQ_NODE_FOLDER PREFIX, 0, NULL), "1");
	ASSERT_STREQ("1", take_all(self->queue));
}

TEST_F(standard, owners_and_senders_stay_who_they_were)
{
	struct sqsq *queue;

	become(ALICE);
	queue = create(PREFIX "-alice", .mode = 0620);
	become(BOB);
	put(queue, "1");
	become(0);
	reboot(&queue, NULL);
	ASSERT_EQ(ALICE, stat_of(queue).info.uid);
	ASSERT_EQ(ALICE, stat_of(queue).info.gid);
	ASSERT_STREQ("1", take_all(queue));
	ASSERT_EQ(BOB, got("1")->sender_uid);
	become(BOB);
	ASSERT_EQ(-SQSQ_E_DENIED, try_open(PREFIX "-alice", 0, NULL));
}

TEST_F(standard, only_root_dumps_or_restores)
{
	struct dump dump = copy_of(NULL);

	become(ALICE);
	ASSERT_FAILS(SQSQ_E_NOT_ROOT, sqsq_dump_begin(new_transfer(), NULL, 0, SQSQ_COPY));
	ASSERT_FAILS(SQSQ_E_NOT_ROOT, sqsq_restore_write(new_transfer(), dump.bytes, dump.len));
}

TEST_F(standard, temporary_queues_and_other_namespaces_are_left_out)
{
	const char *names[] = { PREFIX, PREFIX "-temporary" };
	struct sqsq *temporary = open_with(names[1], SQSQ_CREATE | SQSQ_TEMPORARY, NULL);
	struct sqsq_transfer *transfer = new_transfer();
	struct dump dump;

	ASSERT_FAILS(SQSQ_E_TEMPORARY, sqsq_dump_begin(transfer, names, 2, SQSQ_COPY));
	ASSERT_EQ(0, strcmp(names[1], progress_of(transfer).name));
	put(self->queue, "1");
	dump = evacuate(NULL);
	put(temporary, "2");

	must(unshare(CLONE_NEWNET));
	ASSERT_EQ(0, progress_of(begin_dump(NULL, SQSQ_COPY)).queues);
	restore(dump);
	self->queue = open_with(PREFIX, 0, NULL);
	ASSERT_STREQ("1", take_all(self->queue));
	ASSERT_EQ(-SQSQ_E_NO_QUEUE, try_open(names[1], 0, NULL));
	must(sqsq_destroy(self->queue));
}

/* The messages go round and round between two queues, until a call fails but for @excused. */
static int keep_moving(struct sqsq *queue, struct sqsq *dlq, int excused)
{
	struct sqsq_redrive_result moved;
	struct sqsq_message message;
	int result;

	do {
		result = sqsq_receive(queue, &message, 1, NULL);
		if (!result)
			result = sqsq_redrive(dlq, NULL, NULL, 0, &moved, 1);
		else if (result > 0)
			while ((result = sqsq_reject(queue, &message.handle)) == excused)
				;
	} while (result >= 0 || result == excused);
	return result;
}

static void count_bodies(struct dump dump, unsigned int *tally)
{
	for_each_record_in(record, dump) {
		const char *end = end_of_record(record);

		if (type_of_record(record) == SQSQ_DUMP_MESSAGE)
			tally[*(const unsigned int *)(end - SQSQ_FIELD_SIZE(sizeof(int)))]++;
	}
}

static void assert_consistent(struct __test_metadata *_metadata, struct sqsq *queue, int file)
{
	struct sqsq *dlq = add_dlq(queue, 3);
	unsigned int tally[300] = {};
	struct child mover;

	put_many(queue, .count = ARRAY_SIZE(tally));
	mover = spawn(keep_moving(queue, dlq, file == SQSQ_COPY ? 0 : -SQSQ_E_STOPPED));
	for (unsigned int dumps = 1; dumps <= 20 + scaled(100); dumps++) {
		uint64_t moves = counters(queue).rejected;
		struct sqsq_transfer *transfer;
		struct dump dump;

		await(counters(queue).rejected > moves);
		transfer = begin_dump(NULL, file);
		dump = read_dump(transfer);
		sqsq_transfer_close(transfer);
		count_bodies(dump, tally);
		free(dump.bytes);
		for (size_t i = 0; i < ARRAY_SIZE(tally); i++) {
			ASSERT_EQ(dumps, tally[i]);
		}
	}
	ASSERT_FALSE(has_ended(mover));
	kill_child(mover);
}

LARGE_TEST(standard, a_copy_of_busy_queues_has_each_message_once_and_fails_no_call)
{
	assert_consistent(_metadata, self->queue, SQSQ_COPY);
}

LARGE_TEST(standard, an_evacuation_of_busy_queues_has_each_message_once)
{
	assert_consistent(_metadata, self->queue, new_witness());
}

/* Too many to freeze the queues for. The last of a batch leaves first, as out of turn as can be. */
#define RUNNING_COUNT 24000

static int reject_and_redrive(struct sqsq *queue, struct sqsq *dlq)
{
	struct sqsq_redrive_result moved[8];
	struct sqsq_message messages[8];

	for (;;) {
		for (long left = must(sqsq_receive(queue, messages, 8, NULL)); left; left--)
			must(sqsq_reject(queue, &messages[left - 1].handle));
		must(sqsq_redrive(dlq, NULL, NULL, SQSQ_INCLUDE_OVERTAKEN, moved, 7));
	}
	return 0;
}

static void assert_groups_in_order(struct __test_metadata *_metadata, struct sqsq *queue)
{
	unsigned int next[100] = {};
	struct sqsq_message message;

	while (must(sqsq_receive(queue, &message, 1, NULL))) {
		unsigned int number = number_of(&message);

		ASSERT_LE(next[number % ARRAY_SIZE(next)], number);
		next[number % ARRAY_SIZE(next)] = number + 1;
		must(sqsq_delete(queue, &message.handle));
	}
}

LARGE_TEST(both, a_copy_of_running_queues_has_each_message_once_and_restores)
{
	struct sqsq *dlq = add_dlq(self->queue, 3), *queue;
	unsigned int *tally = zeroed(RUNNING_COUNT, sizeof(*tally));
	const char *name = name_of(self->queue), *dlq_name = name_of(dlq);
	struct child mover;
	struct dump dump;

	put_many(self->queue, .count = RUNNING_COUNT, .groups = 100);
	set_tag(self->queue, "team", "billing");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("absent")));
	mover = spawn(reject_and_redrive(self->queue, dlq));
	await(counters(dlq).redriven_out > 100);
	dump = copy_of(NULL);
	ASSERT_FALSE(has_ended(mover));
	kill_child(mover);
	record_in(dump, SQSQ_DUMP_KEPT);
	count_bodies(dump, tally);
	for (size_t i = 0; i < RUNNING_COUNT; i++) {
		ASSERT_EQ(1, tally[i]);
	}
	destroy_test_queues();
	must(try_restore_copy(dump));
	queue = open_with(name, 0, NULL);
	ASSERT_STREQ("team=billing", tags_of(queue));
	ASSERT_EQ(1, gauges(queue).paused_groups);
	/* Messages that were bound for the dlq go there now, and could be counted in both. */
	await(!gauges(queue).in_flight);
	ASSERT_EQ(RUNNING_COUNT, depth(queue) + depth(open_with(dlq_name, 0, NULL)));
	if (variant->fifo)
		assert_groups_in_order(_metadata, queue);
}

static int delete_and_reject_in_turn(struct sqsq *queue)
{
	struct sqsq_message pair[2];

	while (must(sqsq_receive(queue, pair, 2, NULL)) == 2) {
		must(sqsq_delete(queue, &pair[0].handle));
		must(sqsq_reject(queue, &pair[1].handle));
	}
	return 0;
}

LARGE_TEST(fifo, a_copy_of_a_running_queue_leaves_no_gap_in_a_group)
{
	const char *name = name_of(self->queue);
	struct sqsq *dlq = add_dlq(self->queue, 3), *queue;
	struct sqsq_message head;
	struct child consumer;
	struct dump dump;

	/* This one is encoded first, so the consumer has time to work after the cut. */
	put_many(create_like(self->queue, "earlier"), .count = RUNNING_COUNT, .groups = 1);
	put_many(self->queue, .count = RUNNING_COUNT, .groups = 1);
	consumer = spawn(delete_and_reject_in_turn(self->queue));
	await(depth(dlq));
	dump = copy_of(NULL);
	kill_child(consumer);
	destroy_test_queues();
	must(try_restore_copy(dump));
	queue = open_with(name, 0, NULL);
	await(!gauges(queue).in_flight);
	ASSERT_EQ(1, sqsq_peek(queue, NULL, 0, &head, 1));
	ASSERT_EQ(RUNNING_COUNT - number_of(&head), depth(queue));
}

TEST_F(standard, a_copy_that_nobody_reads_holds_up_nobody)
{
	const char *large = repeated('1', 5000);
	struct sqsq_transfer *transfer;
	struct child waiter;

	put_and_take(self->queue, large);
	waiter = waiting_receiver(self->queue);
	transfer = begin_dump(NULL, SQSQ_COPY);
	put(self->queue, "2");
	ASSERT_EQ(1, join(waiter));
	must(sqsq_destroy(self->queue));
	must(try_restore_copy(read_dump(transfer)));
	ASSERT_STREQ(large, take_all(open_with(PREFIX, 0, NULL)));
}

TEST_HARNESS_MAIN

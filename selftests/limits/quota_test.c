// SPDX-License-Identifier: GPL-2.0
/* The limits above a queue's own: its owner's and the module's. */
#include <sched.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"

#define PARAMETERS "/sys/module/sqsq/parameters/"
#define LIMIT (8 * MIB)
#define CHUNK (128 * KIB)

static const char *const parameters[] = {
	PARAMETERS "user_bytes", PARAMETERS "total_bytes", PARAMETERS "user_queues",
};

FIXTURE(quota)
{
	char saved[ARRAY_SIZE(parameters)][32];
};

FIXTURE_SETUP(quota)
{
	destroy_test_queues();
	start_clock();
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		snprintf(self->saved[i], sizeof(self->saved[i]), "%s", read_file(parameters[i]));
}

FIXTURE_TEARDOWN_PARENT(quota)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		write_file(parameters[i], self->saved[i]);
	destroy_test_queues();
}

static void set_parameter(const char *name, unsigned long value)
{
	write_file(text(PARAMETERS "%s", name), text("%lu", value));
}

static struct sqsq *create_as(uid_t uid, const char *suffix)
{
	become(uid);
	return create(text(PREFIX "-%s", suffix), .mode = 0666);
}

static int try_put_chunk(struct sqsq *queue)
{
	static const char chunk[CHUNK];

	return sqsq_send(queue, &(struct sqsq_outgoing){ .body = chunk, .body_len = CHUNK }, NULL);
}

/* The queue takes at most LIMIT, and at least a quarter of it, and then fails with @error. */
static void assert_fills_up(struct __test_metadata *_metadata, struct sqsq *queue, int error)
{
	size_t bytes = 0;

	while (bytes <= LIMIT && try_put_chunk(queue) == SQSQ_DONE)
		bytes += CHUNK;
	ASSERT_LE(bytes, LIMIT);
	ASSERT_GE(bytes, LIMIT / 4);
	ASSERT_REFUSED(queue, error, try_put_chunk(queue));
}

TEST_F(quota, an_owners_queues_share_user_bytes_whoever_sends)
{
	struct sqsq *first = create_as(ALICE, "first"), *second = create_as(ALICE, "second");
	struct sqsq *bobs = create_as(BOB, "bob");

	set_parameter("user_bytes", LIMIT);
	assert_fills_up(_metadata, first, SQSQ_E_USER_QUOTA);
	ASSERT_FAILS(SQSQ_E_USER_QUOTA, try_put_chunk(second));
	ASSERT_EQ(SQSQ_DONE, try_put_chunk(bobs));
}

static struct sqsq_transfer *become_keeper(void)
{
	struct sqsq_transfer *keeper = new_transfer();

	must(sqsq_keep(keeper, &(uint64_t){ 0 }, 0));
	return keeper;
}

static void end_save(struct sqsq_transfer *keeper, unsigned int flags)
{
	read_dump(keeper);
	must(sqsq_save_end(keeper, flags, 0, 0));
}

TEST_F(quota, purged_messages_count_while_a_save_still_needs_them)
{
	struct sqsq *queue = create_as(ALICE, "saved");
	struct sqsq_transfer *keeper;

	become(0);
	set_parameter("user_bytes", LIMIT);
	assert_fills_up(_metadata, queue, SQSQ_E_USER_QUOTA);
	keeper = become_keeper();
	must(sqsq_save_begin(keeper, 0, 0));
	must(sqsq_purge(queue));
	try_put_chunk(queue);
	ASSERT_FAILS(SQSQ_E_USER_QUOTA, try_put_chunk(queue));
	end_save(keeper, 0);
	assert_fills_up(_metadata, queue, SQSQ_E_USER_QUOTA);
}

TEST_F(quota, destroyed_queues_count_until_a_save_succeeds)
{
	struct sqsq_transfer *keeper = become_keeper();
	int status = 0;

	set_parameter("user_bytes", 256 * KIB);
	for (int i = 0; i < 100 && !(status = try_open(PREFIX, SQSQ_CREATE, NULL)); i++) {
		must(sqsq_save_begin(keeper, 0, 0));
		end_save(keeper, SQSQ_SAVE_FAILED);
		destroy_test_queues();
	}
	ASSERT_EQ(-SQSQ_E_USER_QUOTA, status);
	must(sqsq_save_begin(keeper, 0, 0));
	end_save(keeper, 0);
	must(try_open(PREFIX, SQSQ_CREATE, NULL));
}

TEST_F(quota, all_queues_share_total_bytes)
{
	struct sqsq *alices = create_as(ALICE, "alice"), *bobs = create_as(BOB, "bob");

	set_parameter("total_bytes", LIMIT);
	assert_fills_up(_metadata, alices, SQSQ_E_MODULE_QUOTA);
	ASSERT_FAILS(SQSQ_E_MODULE_QUOTA, try_put_chunk(bobs));
}

TEST_F(quota, a_drain_a_purge_and_a_destroy_each_give_the_quota_back)
{
	struct sqsq *first = create_as(ALICE, "first"), *second = create_as(ALICE, "second");

	set_parameter("user_bytes", LIMIT);
	assert_fills_up(_metadata, first, SQSQ_E_USER_QUOTA);
	drain(first, NULL);
	assert_fills_up(_metadata, second, SQSQ_E_USER_QUOTA);
	must(sqsq_purge(second));
	assert_fills_up(_metadata, first, SQSQ_E_USER_QUOTA);
	must(sqsq_destroy(first));
	assert_fills_up(_metadata, second, SQSQ_E_USER_QUOTA);
}

TEST_F(quota, a_queue_over_its_owners_quota_can_still_be_drained)
{
	struct sqsq *queue = create_as(ALICE, "alice");

	put_many(queue, .count = 2000);
	set_parameter("user_bytes", 1);
	ASSERT_EQ(2000, drain(queue, NULL));
}

TEST_F(quota, a_dead_letter_moves_whatever_the_quota_and_a_redrive_to_a_queue_does_not)
{
	struct sqsq *target = create_as(BOB, "target"), *queue = create_as(ALICE, "alice");
	struct sqsq *dlq = add_dlq(queue, 3);
	const char *large = repeated('1', MIB);

	put_and_take(queue, large);
	set_parameter("user_bytes", 1);
	reject(queue, large);
	ASSERT_EQ(0, try_redrive(dlq, .to = name_of(target)));
	ASSERT_EQ(-SQSQ_E_USER_QUOTA, redriven(large)->status);
	ASSERT_EQ(1, depth(dlq));
}

TEST_F(quota, tags_need_quota_but_can_be_removed_without)
{
	struct sqsq *queue = create_as(ALICE, "alice");
	struct sqsq_tag tags[SQSQ_TAGS_MAX];

	for (int i = 0; i < SQSQ_TAGS_MAX; i++)
		tags[i] = (struct sqsq_tag){ text("%d", i), repeated('v', SQSQ_TAG_VALUE_MAX) };
	set_parameter("user_bytes", 1);
	ASSERT_REFUSED(queue, SQSQ_E_USER_QUOTA, sqsq_change_tags(queue, tags, 1));
	set_parameter("user_bytes", LIMIT);
	must(sqsq_change_tags(queue, tags, SQSQ_TAGS_MAX));
	set_parameter("user_bytes", 1);
	set_tag(queue, "0", NULL);
}

/* A dead letter is never refused, and leaves its group behind in each queue that it passes. */
TEST_F(quota, a_chain_of_dlqs_does_not_multiply_what_a_user_holds)
{
	struct sqsq *chain[4];
	struct sqsq_message message;
	uint64_t bytes = 0;
	int count = 0;

	set_parameter("user_bytes", MIB);
	become(ALICE);
	for (int i = 0; i < 4; i++)
		chain[i] = create(text(PREFIX "-%d.fifo", i), .dedup = SQSQ_DEDUP_OFF);
	for (int i = 0; i < 3; i++)
		must(try_set_dlq(chain[i], name_of(chain[i + 1])));
	while (try_put(chain[0], "1", .group = text("%d", count)) > 0)
		count++;
	for (int i = 0; i < 3; i++)
		while (must(sqsq_receive(chain[i], &message, 1, NULL)))
			must(sqsq_reject(chain[i], &message.handle));
	ASSERT_EQ(count, depth(chain[3]));
	for (int i = 0; i < 4; i++)
		bytes += gauges(chain[i]).bytes;
	ASSERT_LT(bytes, MIB + MIB / 4);
}

TEST_F(quota, a_restore_charges_each_owner_but_only_total_bytes_refuses_it)
{
	struct sqsq *alices = create_as(ALICE, "alice"), *bobs = create_as(BOB, "bob");
	struct dump dump;

	become(0);
	set_parameter("user_bytes", LIMIT);
	assert_fills_up(_metadata, alices, SQSQ_E_USER_QUOTA);
	configure(alices, .max_bytes = MIB);
	set_parameter("user_bytes", LIMIT / 2);
	set_parameter("user_queues", 0);
	reboot(&alices, &bobs);
	configure(alices, .max_bytes = 2 * LIMIT);
	ASSERT_FAILS(SQSQ_E_USER_QUOTA, try_put_chunk(alices));
	ASSERT_EQ(SQSQ_DONE, try_put_chunk(bobs));

	dump = evacuate(NULL);
	set_parameter("total_bytes", LIMIT / 4);
	ASSERT_EQ(-SQSQ_E_MODULE_QUOTA, try_restore_copy(dump));
}

TEST_F(quota, a_dead_letter_is_still_paid_for_by_the_owner_of_its_source)
{
	struct sqsq *dlq = create_as(BOB, "dlq"), *queue = create_as(ALICE, "alice");
	const char *large = repeated('1', MIB);

	must(try_set_dlq(queue, name_of(dlq)));
	put_and_reject(queue, large);
	become(0);
	reboot(&queue, &dlq);
	set_parameter("user_bytes", MIB);
	ASSERT_FAILS(SQSQ_E_USER_QUOTA, try_put_chunk(queue));
	ASSERT_EQ(SQSQ_DONE, try_put_chunk(dlq));
}

TEST_F(quota, a_create_needs_memory_too)
{
	become(ALICE);
	set_parameter("user_bytes", 1);
	ASSERT_FAILS(SQSQ_E_USER_QUOTA, try_open(PREFIX, SQSQ_CREATE, NULL));
	set_parameter("user_bytes", LIMIT);
	set_parameter("total_bytes", 1);
	ASSERT_FAILS(SQSQ_E_MODULE_QUOTA, try_open(PREFIX, SQSQ_CREATE, NULL));
}

TEST_F(quota, user_queues_caps_each_user_apart)
{
	struct sqsq *first;

	set_parameter("user_queues", 2);
	first = create_as(ALICE, "first");
	create_as(ALICE, "second");
	ASSERT_FAILS(SQSQ_E_QUEUE_QUOTA, try_open(PREFIX, SQSQ_CREATE, NULL));
	ASSERT_EQ(0, try_open(name_of(first), SQSQ_CREATE, NULL));
	create_as(BOB, "bob");
	become(ALICE);
	must(sqsq_destroy(first));
	sqsq_close(first);
	ASSERT_EQ(0, try_open(PREFIX, SQSQ_CREATE, NULL));
}

TEST_F(quota, a_body_that_waits_for_room_counts_against_its_sender)
{
	struct sqsq *bobs = create_as(BOB, "bob"), *queue;
	const char *large = repeated('1', MIB);
	struct child sender;

	configure(bobs, .max_bytes = 3 * MIB / 2);
	put(bobs, large);
	become(ALICE);
	queue = reopen(bobs, SQSQ_WRITE);
	set_parameter("user_bytes", 3 * MIB / 2);
	sender = waiting_sender(queue, large);
	ASSERT_FAILS(SQSQ_E_USER_QUOTA, try_put_waiting(queue, large, SQSQ_FOREVER));
	kill_child(sender);
	ASSERT_FAILS(SQSQ_E_FULL, try_put(queue, large));
}

TEST_F(quota, dead_letters_and_their_groups_cost_the_dlqs_owner_nothing)
{
	struct sqsq *dlq = create_as(BOB, "bob"), *own = create_as(BOB, "own");
	struct sqsq *queue = create_as(ALICE, "alice");
	const unsigned int count = 3000;

	must(try_set_dlq(queue, name_of(dlq)));
	put_many(queue, .count = count, .groups = count);
	apply_to_many(sqsq_reject_batch, queue, take_many(queue, count), count);
	ASSERT_EQ(count, depth(dlq));
	/* Less than the groups alone take. */
	set_parameter("user_bytes", 512 * KIB);
	ASSERT_EQ(SQSQ_DONE, try_put(own, "1"));
}

static long create_under_a_subordinate_uid(int ready, int mapped)
{
	char byte = 0;

	become(ALICE);
	must(unshare(CLONE_NEWUSER));
	must(write(ready, &byte, 1));
	must(read(mapped, &byte, 1));
	must(setresuid(1, 1, 1));
	return try_open(PREFIX "-second", SQSQ_CREATE, NULL);
}

TEST_F(quota, the_uids_of_a_user_namespace_share_its_makers_quota)
{
	int ready[2], mapped[2];
	struct child child;
	char byte = 0;

	set_parameter("user_queues", 1);
	create_as(ALICE, "first");
	become(0);
	must(pipe(ready));
	must(pipe(mapped));
	child = spawn(create_under_a_subordinate_uid(ready[1], mapped[0]));
	must(read(ready[0], &byte, 1));
	/* Root is mapped so that the child's capabilities open the device. */
	write_file(text("/proc/%d/uid_map", child.pid), "1 100001 1\n2 0 1\n");
	write_file(text("/proc/%d/gid_map", child.pid), "0 0 2000\n");
	must(write(mapped[1], &byte, 1));
	ASSERT_EQ(-SQSQ_E_QUEUE_QUOTA, join(child));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Every kind of object is charged to the right cgroup and quota, and all is refunded. */
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../common/fixtures.h"
#include "../common/rings.h"

#define CGROUPS "/sys/fs/cgroup"
#define FIRST CGROUPS "/" PREFIX "-first"
#define SECOND CGROUPS "/" PREFIX "-second"
#define TOTAL_BYTES "/sys/module/sqsq/parameters/total_bytes"
#define USER_BYTES "/sys/module/sqsq/parameters/user_bytes"

FIXTURE(charge)
{
	char total_bytes[32], user_bytes[32];
	unsigned int post_ms;
};

FIXTURE_SETUP(charge)
{
	self->post_ms = set_post_ms(LONG_POST_MS);
	destroy_test_queues();
	start_clock();
	snprintf(self->total_bytes, sizeof(self->total_bytes), "%s", read_file(TOTAL_BYTES));
	snprintf(self->user_bytes, sizeof(self->user_bytes), "%s", read_file(USER_BYTES));
	write_file(CGROUPS "/cgroup.subtree_control", "+memory");
	must(mkdir(FIRST, 0755));
	must(mkdir(SECOND, 0755));
}

FIXTURE_TEARDOWN_PARENT(charge)
{
	write_file(TOTAL_BYTES, self->total_bytes);
	write_file(USER_BYTES, self->user_bytes);
	set_post_ms(self->post_ms);
	destroy_test_queues();
	must(rmdir(FIRST));
	must(rmdir(SECOND));
}

static void enter(const char *cgroup)
{
	write_file(text("%s/cgroup.procs", cgroup), "0");
}

static long current_bytes(const char *cgroup)
{
	return strtol(read_file(text("%s/memory.current", cgroup)), NULL, 10);
}

/* Finer than memory.current, which moves in steps of 64 pages for each CPU. */
static long kernel_bytes(const char *cgroup)
{
	const char *key = "\nkernel ";

	return strtol(strstr(read_file(text("%s/memory.stat", cgroup)), key) + strlen(key), NULL,
		      10);
}

static int try_put_bytes(struct sqsq *queue, size_t len)
{
	static const char body[MIB];

	return sqsq_send(queue, &(struct sqsq_outgoing){ .body = body, .body_len = len }, NULL);
}

LARGE_TEST(charge, memory_current_follows_large_bodies_up_and_down)
{
	struct sqsq *queue = create(PREFIX);

	enter(FIRST);
	for (int i = 0; i < 8; i++)
		must(try_put_bytes(queue, MIB));
	ASSERT_GE(current_bytes(FIRST), 8 * MIB);
	must(sqsq_purge(queue));
	await(current_bytes(FIRST) < (long)(4 * MIB));
}

/* Each await allows for the statistics, which the kernel brings up to date every 2 s. */
LARGE_TEST(charge, dedup_ids_stay_with_the_sender_and_leases_go_to_the_receiver)
{
	struct sqsq *queue = create(PREFIX ".fifo");
	struct sqsq_lease_op *leases;
	long count = 1500, senders_share;

	enter(FIRST);
	put_many(queue, count, .groups = count, .dedup_ids = true);
	senders_share = gauges(queue).bytes - gauges(queue).reserved_bytes;
	await(kernel_bytes(FIRST) > senders_share * 3 / 4);

	enter(SECOND);
	/* One at a time, since the leases of a batch share an object. */
	leases = zeroed(count, sizeof(*leases));
	for (long i = 0; i < count; i++)
		leases[i] = *take_many(queue, 1);
	await(kernel_bytes(SECOND) > count * 64);
	apply_to_many(sqsq_delete_batch, queue, leases, count);
	await(kernel_bytes(FIRST) < senders_share / 2);
	ASSERT_GT(kernel_bytes(FIRST), gauges(queue).dedup_bytes / 2);
}

/*
 * The first cgroup frees a message just before each that the second one sends.
 * If the second were given those objects, its messages would cost it nothing.
 */
static void hand_over_spares(size_t size, long count)
{
	struct sqsq *queue = create(PREFIX);
	struct sqsq_lease_op *leases;

	enter(FIRST);
	for (long i = 0; i < count; i++)
		must(try_put_bytes(queue, size));
	leases = take_many(queue, count);
	enter(SECOND);
	for (long i = 0; i < count; i++) {
		must(sqsq_delete(queue, &leases[i].handle));
		must(try_put_bytes(queue, size));
	}
}

LARGE_TEST(charge, a_spare_object_is_not_reused_by_another_cgroup)
{
	hand_over_spares(KIB, 500);
	await(kernel_bytes(SECOND) > 500 * (long)KIB * 3 / 4);
}

LARGE_TEST(charge, a_spare_body_is_not_reused_by_another_cgroup)
{
	hand_over_spares(40 * KIB, 50);
	await(kernel_bytes(SECOND) > 50 * 40 * (long)KIB * 3 / 4);
}

/* Small messages are allocated under the queue's lock, by another path than large ones. */
LARGE_TEST(charge, over_its_cgroups_limit_a_small_send_fails_and_nobody_is_killed)
{
	struct sqsq *queue = create(PREFIX, .max_bytes = 16 * MIB);
	int status;

	must(try_put_bytes(queue, KIB));
	must(sqsq_purge(queue));
	enter(FIRST);
	write_file(FIRST "/memory.max", "1M");
	do {
		status = try_put_bytes(queue, KIB);
	} while (status == SQSQ_DONE);
	/* First of all, or the next page fault would be the one to call the OOM killer. */
	sqsq_purge(queue);
	write_file(FIRST "/memory.max", "max");
	ASSERT_EQ(-ENOMEM, status);
	ASSERT_NE(NULL, strstr(read_file(FIRST "/memory.events"), "\noom_kill 0\n"));
}

/* The ring is mapped in the second cgroup, and a call from there takes each round of posts in. */
LARGE_TEST(charge, posts_are_charged_to_the_cgroup_that_their_producer_is_in)
{
	struct sqsq *queue = create(PREFIX);
	const char *body = repeated('x', 1000);
	volatile struct sqsq_ring *ring;
	long posted = 0;

	enter(SECOND);
	ring = open_ring(queue);
	for (int round = 0; round < 10; round++) {
		enter(FIRST);
		ask_for_ring(queue);
		for (int i = 0; i < 50; i++, posted += 1000)
			post_through(ring, queue, body, NULL);
		enter(SECOND);
		ASSERT_EQ((round + 1) * 52, depth(queue));
	}
	await(kernel_bytes(FIRST) > posted * 3 / 4);
	ASSERT_LT(kernel_bytes(SECOND), posted / 2);
}

/* A full queue keeps no spares, yet each of these posts needs two objects at once. */
LARGE_TEST(charge, posts_that_returned_are_queued_although_cgroup_and_queue_are_full_by_then)
{
	struct sqsq *queue = create(PREFIX, .max_bytes = MIB), *ballast = create(PREFIX "-ballast");
	volatile struct sqsq_ring *ring;
	struct sqsq_stat stat;
	uint64_t others;
	int status;

	must(try_put_bytes(ballast, KIB));
	must(sqsq_purge(ballast));
	enter(FIRST);
	ring = open_ring(queue);
	enter(SECOND);
	for (size_t len = 16 * KIB; len >= KIB / 4; len /= 8)
		while (gauges(queue).bytes + 2 * len < MIB)
			must(try_put_bytes(queue, len));
	others = depth(queue);
	enter(FIRST);
	for (int i = 0; i < 100; i++)
		post_through(ring, queue, "x", text("group-%d", i));

	write_file(FIRST "/memory.max", "1M");
	while ((status = try_put_bytes(ballast, KIB)) == SQSQ_DONE)
		;
	/* This takes the posts in, although it may then find no memory for its own answer. */
	sqsq_get_stat(queue, &stat);
	/* First of all, or the next page fault would be the one to call the OOM killer. */
	sqsq_purge(ballast);
	write_file(FIRST "/memory.max", "max");
	ASSERT_EQ(-ENOMEM, status);
	ASSERT_EQ(others + 100, depth(queue));
	ASSERT_NE(NULL, strstr(read_file(FIRST "/memory.events"), "\noom_kill 0\n"));
}

#define SMALL_QUOTA (160 * KIB)

static int put_empty_until_refused(struct sqsq *queue)
{
	int status = SQSQ_DONE;

	/* No message can be smaller than this. */
	for (size_t bytes = 0; status == SQSQ_DONE && bytes < SMALL_QUOTA; bytes += 32)
		status = try_put_bytes(queue, 0);
	return status;
}

LARGE_TEST(charge, empty_messages_use_up_a_quota_and_their_senders_exit_frees_none_of_it)
{
	struct sqsq *queue;

	write_file(USER_BYTES, text("%lu", SMALL_QUOTA));
	become(ALICE);
	queue = create(PREFIX);
	ASSERT_EQ(-SQSQ_E_USER_QUOTA, join(spawn(put_empty_until_refused(reopen(queue, 0)))));
	ASSERT_REFUSED(queue, SQSQ_E_USER_QUOTA, try_put_bytes(queue, 0));
}

LARGE_TEST(charge, a_ring_counts_against_its_openers_quota_until_it_is_closed)
{
	struct sqsq *queue = create(PREFIX, .mode = 0666), *first, *second;
	struct sqsq_ring *ring;

	write_file(USER_BYTES, text("%u", SQSQ_RING_SIZE * 3 / 2));
	become(ALICE);
	first = reopen(queue, SQSQ_WRITE);
	second = reopen(queue, SQSQ_WRITE);
	ring = map_ring(first);
	ASSERT_EQ(MAP_FAILED, try_map_ring(second));
	ASSERT_EQ(EDQUOT, errno);
	must(munmap(ring, SQSQ_RING_SIZE));
	sqsq_close(first);
	ASSERT_NE(MAP_FAILED, try_map_ring(second));
}

static void assert_posts_use_up(struct __test_metadata *_metadata, const char *limit, int error)
{
	const char *body = repeated('1', 100);
	unsigned long posted = 0;
	struct sqsq *queue;
	int status;

	write_file(limit, text("%lu", 3 * SMALL_QUOTA));
	become(ALICE);
	queue = create(PREFIX);
	open_ring(queue);
	while (!(status = try_post(queue, body)))
		posted++;
	ASSERT_EQ(-error, status);
	ASSERT_EQ(posted, depth(queue));
	ASSERT_LT(gauges(queue).bytes, 3 * SMALL_QUOTA - SQSQ_RING_SIZE);
	/* This closes the ring, whose unused room must not be what the post was refused for. */
	configure(queue, .wait_ns = 1);
	ASSERT_EQ(-error, try_post(queue, body));
}

LARGE_TEST(charge, posts_use_up_their_owners_quota_and_no_more)
{
	assert_posts_use_up(_metadata, USER_BYTES, SQSQ_E_USER_QUOTA);
}

LARGE_TEST(charge, posts_use_up_the_modules_quota_and_no_more)
{
	assert_posts_use_up(_metadata, TOTAL_BYTES, SQSQ_E_MODULE_QUOTA);
}

LARGE_TEST(charge, dedup_ids_use_up_a_quota_although_their_messages_are_deleted)
{
	struct sqsq *queue;
	int status = SQSQ_DONE;

	become(ALICE);
	queue = create(PREFIX ".fifo");
	become(0);
	/* The queue keeps only the credit that it has drawn for this message. */
	must(try_put(queue, "a1", .dedup_id = "first"));
	write_file(USER_BYTES, "1");
	for (unsigned int i = 0; status == SQSQ_DONE && i < 100000; i++) {
		drain(queue, NULL);
		status = try_put(queue, "a1", .dedup_id = text("%u", i));
	}
	ASSERT_EQ(-SQSQ_E_USER_QUOTA, status);
	ASSERT_EQ(0, depth(queue));
}

static bool can_create_within(unsigned long total_bytes)
{
	write_file(TOTAL_BYTES, text("%lu", total_bytes));
	return try_open(PREFIX "-probe", SQSQ_CREATE | SQSQ_TEMPORARY, NULL) == 0;
}

/* What the module has on its books, plus the price of an empty queue, to the byte. */
static unsigned long least_total_for_a_create(void)
{
	unsigned long too_little = 0, enough = MIB;

	await(can_create_within(enough));
	while (enough - too_little > 1) {
		unsigned long middle = (too_little + enough) / 2;

		*(can_create_within(middle) ? &enough : &too_little) = middle;
	}
	return enough;
}

/* Leaves messages in every state, timers running, and two owners' queues linked in a ring. */
static int make_a_mess(void)
{
	const char *large = text("a%s", repeated('1', 20000));
	struct sqsq *bobs, *alices;

	become(BOB);
	bobs = create(PREFIX "-bob.fifo", .mode = 0666, .dedup = SQSQ_DEDUP_BODY);
	become(ALICE);
	alices = create(PREFIX "-alice.fifo", .mode = 0666, .dedup = SQSQ_DEDUP_BODY,
			.dlq = PREFIX "-bob.fifo");
	must(try_set_dlq(bobs, name_of(alices)));
	put_and_reject(alices, text("%s b1 c1 d1", large));
	must(try_redrive(bobs, .select = by_group("b")));
	must(try_redrive(bobs, .select = by_group("c"), .to = name_of(alices)));
	take(bobs, 1);
	reject(bobs, large);
	take(alices, 1, .attempt_id = "try");
	must(sqsq_control(alices, SQSQ_CONTROL_PAUSE, by_group("paused")));
	configure(alices, .delay_ns = SQSQ_HOUR);
	put(alices, "e1");
	return 0;
}

static int make_a_mess_in_a_namespace(void)
{
	must(unshare(CLONE_NEWNET));
	return make_a_mess();
}

LARGE_TEST(charge, a_destroy_and_a_namespaces_end_refund_every_byte)
{
	unsigned long least = least_total_for_a_create();

	write_file(TOTAL_BYTES, self->total_bytes);
	join(spawn(make_a_mess()));
	ASSERT_FALSE(can_create_within(least));
	destroy_test_queues();
	ASSERT_TRUE(can_create_within(least));

	write_file(TOTAL_BYTES, self->total_bytes);
	join(spawn(make_a_mess_in_a_namespace()));
	await(can_create_within(least));
	ASSERT_FALSE(can_create_within(least - 1));
}

TEST_HARNESS_MAIN

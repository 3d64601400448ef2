// SPDX-License-Identifier: GPL-2.0
/* The module's slab caches as the kernel sees them, and what a reused object shows. */
#include <glob.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "../common/chance.h"
#include "../common/fixtures.h"

#define CACHES "/sys/kernel/slab/sqsq-"
#define USER_BYTES "/sys/module/sqsq/parameters/user_bytes"

#define TENANTS 16
#define FIRST_SIZE 1000
#define LAST_SIZE 728
/* Small queues pay no surcharge, and each cache in use has a slab that is still filling. */
#define PINNED_FREELY (512 * KIB)

static glob_t find_caches(const char *kind)
{
	glob_t caches;

	if (glob(text(CACHES "%s*", kind), 0, NULL, &caches))
		give_up("there is no slab cache named sqsq-%s*", kind);
	return caches;
}

static uint64_t attribute(const char *cache, const char *name)
{
	return strtoull(read_file(text("%s/%s", cache, name)), NULL, 10);
}

/* The pages of the caches of a @kind, less the share that slab debugging adds to each object. */
static uint64_t slab_bytes(const char *kind)
{
	glob_t caches = find_caches(kind);
	uint64_t bytes = 0;

	for (size_t i = 0; i < caches.gl_pathc; i++) {
		const char *cache = caches.gl_pathv[i];

		if (!attribute(cache, "slabs"))
			continue;
		/* No object pins the empty slabs that the allocator keeps at hand. */
		write_file(text("%s/shrink", cache), "1");
		bytes += (attribute(cache, "slabs") * getpagesize() << attribute(cache, "order")) *
			 attribute(cache, "object_size") / attribute(cache, "slab_size");
	}
	return bytes;
}

/* The least that the module has to count for what it pins now. */
static uint64_t least_to_count(void)
{
	return (MAX(slab_bytes(""), PINNED_FREELY) - PINNED_FREELY) * 2 / 5;
}

static unsigned long limit(void)
{
	return is_long_form() ? 60 * MIB : scaled(3 * MIB) + MIB;
}

#define for_each_size(size) \
	for (size_t size = FIRST_SIZE; (size) >= LAST_SIZE; (size) -= is_long_form() ? 16 : 136)

static struct sqsq *pause_first_tenant(struct sqsq *queue, uint64_t max_bytes)
{
	configure(queue, .max_bytes = max_bytes);
	must(sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	return queue;
}

/* Sends to each tenant of @one and then of @other, until that is refused, and returns why. */
static int send_burst(struct sqsq *one, struct sqsq *other, size_t size)
{
	static const char body[FIRST_SIZE], names[TENANTS][2] = {
		"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p",
	};
	struct sqsq_outgoing messages[TENANTS];
	struct sqsq_send_result results[TENANTS];

	for (int i = 0; i < TENANTS; i++)
		messages[i] = (struct sqsq_outgoing){
			.body = body, .body_len = size, .group = names[i],
		};
	for (unsigned int turn = 0;; turn++) {
		sqsq_send_batch(turn % 2 ? other : one, messages, TENANTS, results, 0);
		for (int i = 0; i < TENANTS; i++)
			if (results[i].status < 0)
				return results[i].status;
	}
}

static void assert_pins_what_it_counts(struct __test_metadata *_metadata, struct sqsq *queue)
{
	uint64_t counted = gauges(queue).bytes, pinned = slab_bytes("");

	TH_LOG("%.2f MiB pinned, %.2f MiB counted: %.2f times", (double)pinned / MIB,
	       (double)counted / MIB, (double)pinned / (double)counted);
	ASSERT_LE(pinned, counted * 5 / 2 + PINNED_FREELY);
}

CLOCK_TEST(standard, a_paused_tenant_pins_at_most_two_and_a_half_times_what_is_counted)
{
	pause_first_tenant(self->queue, limit());
	for_each_size(size) {
		ASSERT_EQ(-SQSQ_E_FULL, send_burst(self->queue, self->queue, size));
		drain(self->queue, NULL);
		assert_pins_what_it_counts(_metadata, self->queue);
	}
}

CLOCK_TEST(standard, so_does_one_lease_that_is_kept_from_each_batch)
{
	struct sqsq_lease_op *ops;
	unsigned int batches = limit() / (TENANTS * 300);

	configure(self->queue, .max_bytes = 2 * limit(), .visibility_ns = SQSQ_HOUR);
	put_many(self->queue, .count = batches * TENANTS);
	while (batches--) {
		ops = take_many(self->queue, TENANTS);
		apply_to_many(sqsq_delete_batch, self->queue, ops + 1, TENANTS - 1);
		free(ops);
	}
	/* By then its spare objects have gone, which count against its owner alone. */
	sleep_until(elapsed() + 3 * SQSQ_SEC);
	assert_pins_what_it_counts(_metadata, self->queue);
}

CLOCK_TEST(standard, an_idle_queue_gives_its_spares_back_and_then_needs_no_timer)
{
	uint64_t runs;

	/* Otherwise this queue's objects would fill the holes in the slabs of earlier tests. */
	ASSERT_LE(slab_bytes(""), IDLE_BYTES);
	put_many(self->queue, .count = 2000);
	drain(self->queue, NULL);
	sleep_until(elapsed() + 5 * SQSQ_SEC);
	runs = counters(self->queue).timer_runs;
	/* The timer may still be armed for the end of the first lease. */
	sleep_until(elapsed() + SQSQ_MINUTE);
	EXPECT_LE(counters(self->queue).timer_runs, runs + 1);
	ASSERT_LE(slab_bytes(""), 2 * IDLE_BYTES);
}

FIXTURE(owner) { char user_bytes[32]; };

FIXTURE_SETUP(owner)
{
	destroy_test_queues();
	snprintf(self->user_bytes, sizeof(self->user_bytes), "%s", read_file(USER_BYTES));
}

FIXTURE_TEARDOWN_PARENT(owner)
{
	write_file(USER_BYTES, self->user_bytes);
	destroy_test_queues();
}

/* No call reports what an owner has used, but a new queue is refused once that nears the limit. */
static bool owner_has_used(uint64_t bytes)
{
	write_file(USER_BYTES, text("%llu", (unsigned long long)bytes));
	return try_open(PREFIX "-new", SQSQ_CREATE | SQSQ_TEMPORARY, NULL) == -SQSQ_E_USER_QUOTA;
}

CLOCK_TEST(owner, pays_likewise_for_what_two_queues_pin_together)
{
	struct sqsq *one = pause_first_tenant(create(PREFIX "-one"), 2 * limit());
	struct sqsq *other = pause_first_tenant(create(PREFIX "-other"), 2 * limit());

	for_each_size(size) {
		write_file(USER_BYTES, text("%lu", limit()));
		ASSERT_EQ(-SQSQ_E_USER_QUOTA, send_burst(one, other, size));
		drain(one, NULL);
		drain(other, NULL);
		ASSERT_TRUE(owner_has_used(least_to_count()));
	}
	TH_LOG("%.2f MiB pinned under a quota of %lu MiB", (double)slab_bytes("") / MIB,
	       limit() / MIB);
	must(sqsq_purge(one));
	must(sqsq_purge(other));
	ASSERT_FALSE(owner_has_used(MIB));
}

/* The name of a cache that is merged, or open to merging, is a link to one that has none. */
TEST_F(fifo, every_kind_of_object_has_caches_that_are_not_merged)
{
	static const char *const kinds[] = { "data", "dedup", "lease", "table" };
	glob_t caches = find_caches("");
	struct stat entry;

	for (size_t i = 0; i < caches.gl_pathc; i++) {
		must(lstat(caches.gl_pathv[i], &entry));
		ASSERT_TRUE(S_ISDIR(entry.st_mode)) TH_LOG("%s is merged", caches.gl_pathv[i]);
	}
	/* Nothing else has an object in them, and the queue has. */
	ASSERT_EQ(0, slab_bytes(""));
	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	put_many(self->queue, 200, .groups = 200, .dedup_ids = true);
	take_many(self->queue, 200);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		ASSERT_LT(0, slab_bytes(kinds[i]));
}

/* Sends a message whose every part is made of @letter, and is @shorter than its full length. */
static void put_letters(struct sqsq *queue, char letter, size_t body_len, size_t shorter)
{
	char *letters = repeated(letter, body_len + 16), *label = letters + body_len + 1 + shorter;
	struct sqsq_outgoing message = {
		.body = letters, .body_len = body_len - shorter, .group = label, .dedup_id = label,
	};

	must(sqsq_send(queue, &message, NULL));
	free(letters);
}

/* Whether all that follows the header of the next record is @letter, or the padding. */
static bool next_record_has_only(struct sqsq *queue, unsigned long call, char letter)
{
	static uint64_t buffer[4 * KIB];
	const struct sqsq_record *record = (void *)buffer;
	const char *bytes = (char *)buffer;
	struct request *request = new_request(call);
	size_t letters = 0;

	*(call == SQSQ_IOC_PEEK ? &request->peek.buffer : &request->receive.buffer) =
		(struct sqsq_buffer){ .address = (uintptr_t)buffer, .len = sizeof(buffer) };
	memset(buffer, 0xff, sizeof(buffer));
	if (must(submit(queue, request)) != 1)
		give_up("no message came");
	for (size_t at = sizeof(*record); at < record->size; at++) {
		if (bytes[at] && bytes[at] != letter)
			return false;
		letters += bytes[at] == letter;
	}
	if (call == SQSQ_IOC_RECEIVE)
		must(sqsq_delete(queue, &record->handle));
	return letters == record->group_len + record->dedup_id_len + record->body_len &&
	       is_zero(record->reserved, sizeof(record->reserved));
}

/*
 * A message that is a few bytes shorter than the last takes its object, and its place
 * in the descriptor's buffer. The sizes cover small messages, and large ones with and
 * without whole pages.
 */
CLOCK_TEST(fifo, no_byte_of_a_message_reaches_the_reader_of_a_shorter_one)
{
	static const size_t sizes[] = { 15, 63, 199, 399, 807, 1023, 1039, 3007, 8207, 20007 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (size_t shorter = 1; shorter < 15; shorter += is_long_form() ? 1 : 6) {
			put_letters(self->queue, 'X', sizes[i], 0);
			ASSERT_TRUE(next_record_has_only(self->queue, SQSQ_IOC_PEEK, 'X'));
			ASSERT_TRUE(next_record_has_only(self->queue, SQSQ_IOC_RECEIVE, 'X'));
			put_letters(self->queue, 'y', sizes[i], shorter);
			ASSERT_TRUE(next_record_has_only(self->queue, SQSQ_IOC_PEEK, 'y'));
			ASSERT_TRUE(next_record_has_only(self->queue, SQSQ_IOC_RECEIVE, 'y'));
		}
	}
}

TEST_HARNESS_MAIN

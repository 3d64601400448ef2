// SPDX-License-Identifier: GPL-2.0
/*
 * A long call lets the queue's other callers in, and ends soundly whatever they do.
 * The other caller here has a real-time priority, so on this guest's one CPU it
 * runs exactly when the module gives way.
 */
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <time.h>

#include "../common/chance.h"
#include "../common/fixtures.h"

#define BATCH SQSQ_BATCH_MAX
#define NEVER_HALF_WAY (-1000000)
#define QUOTA(name) "/sys/module/sqsq/parameters/" name "_bytes"

#define ATTEMPT .attempt_id = "attempt"
#define NO_VISIBILITY .flags = SQSQ_VISIBILITY_GIVEN

typedef bool condition_t(struct sqsq *queue);
typedef long action_t(struct sqsq *queue);

static struct sqsq_message first[BATCH], again[BATCH];
static atomic_bool *call_is_over;

static struct child outrank_test(struct child child)
{
	must(sched_setscheduler(child.pid, SCHED_FIFO, &(struct sched_param){ 1 }));
	await(is_asleep(child));
	return child;
}

static long result_of(struct child other)
{
	*call_is_over = true;
	return join(other);
}

/* About as long as one step of a receive, which is longer on the debug kernel. */
static uint64_t step_ns(void)
{
	return 500 * SQSQ_USEC / scaled(50);
}

static long act_once(struct sqsq *queue, condition_t *is_half_way, action_t *act)
{
	struct timespec pause = { .tv_nsec = (long)step_ns() };

	while (!*call_is_over) {
		if (is_half_way(queue))
			return act(queue);
		nanosleep(&pause, NULL);
	}
	return NEVER_HALF_WAY;
}

/* Starts a process that will @act in the middle of the test's next call. */
static struct child interfere(struct sqsq *queue, condition_t *is_half_way, action_t *act)
{
	call_is_over = shared(sizeof(*call_is_over));
	return outrank_test(spawn(act_once(queue, is_half_way, act)));
}

static bool is_partly_leased(struct sqsq *queue)
{
	uint64_t leased = gauges(queue).in_flight;

	return leased && leased < BATCH;
}

static long receive_one(struct sqsq *queue)
{
	return try_take(queue);
}

/* The new message is in the group that the interrupted call was working on. */
static long purge_and_put(struct sqsq *queue)
{
	must(sqsq_purge(queue));
	put_many(queue, 1, .first = BATCH, .groups = 1);
	return 0;
}

/* How many of the first @count @messages are numbered 0, 1, 2 and so on. */
static int in_order(const struct sqsq_message *messages, int count)
{
	int i = 0;

	while (i < count && number_of(&messages[i]) == (unsigned int)i)
		i++;
	return i;
}

/* Returns how many came in order. The library's buffer has then grown to hold a batch. */
static int receive_batch(struct sqsq *queue, const struct sqsq_receive_options *options)
{
	return in_order(first, (int)must(sqsq_receive(queue, first, BATCH, options)));
}

static void put_batch(struct sqsq *queue)
{
	put_many(queue, BATCH, .groups = 1);
}

static void assert_only_the_new_message_is_left(struct __test_metadata *_metadata,
						struct sqsq *queue)
{
	ASSERT_EQ(1, depth(queue));
	ASSERT_EQ(1, sqsq_receive(queue, again, BATCH, NULL));
	ASSERT_EQ(BATCH, number_of(&again[0]));
	ASSERT_EQ(1, again[0].receive_count);
}

CLOCK_TEST(fifo, a_receive_gives_way_and_keeps_its_group)
{
	struct child other;

	put_batch(self->queue);
	other = interfere(self->queue, is_partly_leased, receive_one);
	ASSERT_EQ(BATCH, receive_batch(self->queue, NULL));
	ASSERT_EQ(0, result_of(other));
}

CLOCK_TEST(standard, a_receive_gives_way_and_shares_no_message)
{
	struct child other;

	put_batch(self->queue);
	other = interfere(self->queue, is_partly_leased, receive_one);
	ASSERT_EQ(BATCH - 1, sqsq_receive(self->queue, first, BATCH, NULL));
	ASSERT_EQ(1, result_of(other));
	ASSERT_EQ(BATCH, gauges(self->queue).in_flight);
	ASSERT_EQ(0, counters(self->queue).redelivered);
}

static long receive_whole_group(struct sqsq *queue)
{
	return sqsq_receive(queue, again, BATCH, OPTIONS(.wait_ns = SQSQ_FOREVER));
}

/* The other consumer takes them all as the last lease ends, while the release gives way. */
CLOCK_TEST(fifo, a_release_does_not_wait_for_the_next_consumers_leases)
{
	struct child other;
	uint64_t start;

	put_batch(self->queue);
	ASSERT_EQ(BATCH, receive_batch(self->queue, NULL));
	other = outrank_test(spawn(receive_whole_group(self->queue)));
	start = elapsed();
	must(sqsq_change_visibility(self->queue, &first[0].handle, 0));
	ASSERT_LT(elapsed() - start, 10 * SQSQ_SEC);
	ASSERT_EQ(BATCH, join(other));
	ASSERT_EQ(BATCH, gauges(self->queue).in_flight);
}

static long linger(struct sqsq *queue)
{
	uint64_t end = elapsed() + 10 * SQSQ_MSEC;

	while (elapsed() < end)
		;
	return (long)counters(queue).leases_expired;
}

CLOCK_TEST(both, a_receive_with_no_visibility_gives_each_message_once)
{
	struct child other;

	put_batch(self->queue);
	other = interfere(self->queue, is_partly_leased, linger);
	ASSERT_EQ(BATCH, receive_batch(self->queue, OPTIONS(NO_VISIBILITY)));
	ASSERT_EQ(0, result_of(other));
	ASSERT_EQ(BATCH, gauges(self->queue).visible);
	ASSERT_EQ(0, counters(self->queue).redelivered);
}

CLOCK_TEST(both, a_purge_ends_a_receive_with_what_it_had)
{
	struct child other;
	int count;

	put_batch(self->queue);
	other = interfere(self->queue, is_partly_leased, purge_and_put);
	count = sqsq_receive(self->queue, first, BATCH, OPTIONS(ATTEMPT));
	ASSERT_EQ(0, result_of(other));
	ASSERT_GT(count, 0);
	ASSERT_LT(count, BATCH);
	ASSERT_EQ(count, in_order(first, count));
	for (int i = 0; i < count; i++)
		ASSERT_EQ(SQSQ_GONE, sqsq_delete(self->queue, &first[i].handle));
	assert_only_the_new_message_is_left(_metadata, self->queue);
}

/*
 * A repeat changes nothing that others can see until its last step, in which its
 * caller becomes the holder. So it carries a delete, which its first step does.
 */
static struct sqsq_lease_op marker;
static uint32_t first_holder;

static void make_first_attempt(struct sqsq *queue)
{
	put_and_take(queue, "marker1");
	marker.handle = *handle_of("marker1");
	put_batch(queue);
	if (receive_batch(queue, OPTIONS(ATTEMPT)) != BATCH)
		give_up("the first attempt was short");
	first_holder = getpid();
}

static bool is_repeating(struct sqsq *queue)
{
	return counters(queue).deleted && group_info(queue, "g0").holder_pid == first_holder;
}

/* Returns how many messages came, negated unless they are the first attempt's. */
static long repeat(struct sqsq *queue, unsigned int flags)
{
	long count = must(sqsq_receive(queue, again, BATCH,
				       OPTIONS(ATTEMPT, .flags = flags, .deletes = &marker,
					       .delete_count = 1)));

	for (long i = 0; i < count; i++)
		if (number_of(&again[i]) != i || again[i].receive_count != 1 ||
		    memcmp(&again[i].handle, &first[i].handle, sizeof(first[i].handle)) != 0)
			return -count;
	return count;
}

CLOCK_TEST(fifo, a_repeat_gives_way_and_gives_the_same_handles)
{
	struct child other;

	make_first_attempt(self->queue);
	other = interfere(self->queue, is_repeating, receive_one);
	ASSERT_EQ(BATCH, join(spawn(repeat(self->queue, 0))));
	ASSERT_EQ(0, result_of(other));
	ASSERT_EQ(BATCH, gauges(self->queue).in_flight);
}

CLOCK_TEST(fifo, a_repeat_with_no_visibility_is_whole)
{
	struct child other;

	make_first_attempt(self->queue);
	other = interfere(self->queue, is_repeating, linger);
	ASSERT_EQ(BATCH, join(spawn(repeat(self->queue, SQSQ_VISIBILITY_GIVEN))));
	ASSERT_EQ(0, result_of(other));
	ASSERT_EQ(BATCH, gauges(self->queue).visible);
}

CLOCK_TEST(fifo, a_purge_turns_a_repeat_into_a_new_receive)
{
	struct child other;

	make_first_attempt(self->queue);
	other = interfere(self->queue, is_repeating, purge_and_put);
	ASSERT_EQ(-1, join(spawn(repeat(self->queue, 0))));
	ASSERT_EQ(0, result_of(other));
	ASSERT_EQ(1, sqsq_receive(self->queue, again, BATCH, OPTIONS(ATTEMPT)));
	ASSERT_EQ(BATCH, number_of(&again[0]));
}

/* Releases the head of a leased batch, which ends all of its leases, while another does @act. */
static long release_head_during(struct sqsq *queue, action_t *act)
{
	struct child other;

	put_batch(queue);
	if (receive_batch(queue, NULL) != BATCH)
		give_up("the receive was short");
	other = interfere(queue, is_partly_leased, act);
	must(sqsq_change_visibility(queue, &first[0].handle, 0));
	return result_of(other);
}

CLOCK_TEST(fifo, a_release_gives_way_and_keeps_its_group_until_it_is_done)
{
	ASSERT_EQ(0, release_head_during(self->queue, receive_one));
	ASSERT_EQ(BATCH, counters(self->queue).released);
	ASSERT_EQ(BATCH, receive_batch(self->queue, NULL));
}

CLOCK_TEST(fifo, a_purge_ends_a_release)
{
	ASSERT_EQ(0, release_head_during(self->queue, purge_and_put));
	assert_only_the_new_message_is_left(_metadata, self->queue);
}

static long delete_first_lease(struct sqsq *queue)
{
	return sqsq_delete(queue, &first[BATCH - gauges(queue).in_flight].handle);
}

CLOCK_TEST(fifo, a_release_goes_on_past_a_message_that_is_deleted_meanwhile)
{
	ASSERT_EQ(SQSQ_DONE, release_head_during(self->queue, delete_first_lease));
	ASSERT_EQ(0, gauges(self->queue).in_flight);
}

/* Returns the longest time from when it was due to wake until it had passed a message. */
static long keep_calling(struct sqsq *queue)
{
	uint64_t period = 10 * step_ns(), longest = 0;
	struct sqsq_message message;

	while (!*call_is_over) {
		uint64_t due = elapsed() + period;

		sleep_until(due);
		put_many(queue, 1, .groups = 1);
		if (must(sqsq_receive(queue, &message, 1, NULL)))
			must(sqsq_delete(queue, &message.handle));
		longest = MAX(longest, elapsed() - due);
	}
	return (long)longest;
}

CLOCK_TEST(fifo, a_purge_stalls_other_callers_for_under_ten_milliseconds)
{
	unsigned int many = is_long_form() ? scaled(10000000) : scaled(18000) + 2000;
	const char *user_bytes = read_file(QUOTA("user")), *total_bytes = read_file(QUOTA("total"));
	uint64_t start, purge_ns, stall_ns;
	struct child other;

	write_file(QUOTA("user"), "4000000000");
	write_file(QUOTA("total"), "4000000000");
	configure(self->queue, .max_bytes = 4000000000);
	put_many(self->queue, many, .groups = many / 100);
	take_many(self->queue, many / 100);

	call_is_over = shared(sizeof(*call_is_over));
	other = outrank_test(spawn(keep_calling(self->queue)));
	start = elapsed();
	must(sqsq_purge(self->queue));
	purge_ns = elapsed() - start;
	stall_ns = result_of(other);
	write_file(QUOTA("user"), user_bytes);
	write_file(QUOTA("total"), total_bytes);

	TH_LOG("purging %u took %.3f ms; the longest stall was %.3f ms", many,
	       (double)purge_ns / SQSQ_MSEC, (double)stall_ns / SQSQ_MSEC);
	ASSERT_EQ(0, depth(self->queue));
	ASSERT_LT(stall_ns, 10 * SQSQ_MSEC);
	/* A short purge would meet that limit even if it never gave way. */
	ASSERT_LT(stall_ns, purge_ns / 4);
}

TEST_HARNESS_MAIN

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixtures and assertions of the C selftests. Each fixture gives a test an
 * empty queue, self->queue: "standard" and "fifo" one of that kind, and "both"
 * one of each in turn. The FIFO queue does not deduplicate until a test asks.
 */
#ifndef SELFTESTS_FIXTURES_H
#define SELFTESTS_FIXTURES_H

#include <kselftest_harness.h>

#include "helpers.h"

/*
 * The parent tears down, so that it happens whoever the test has become and
 * however it ends. Only a timeout escapes that, so the set-up clears up too.
 */
#define QUEUE_FIXTURE(name, new_queue)		\
	FIXTURE_SETUP(name)			\
	{					\
		destroy_test_queues();		\
		self->queue = (new_queue);	\
		start_clock();			\
	}					\
	FIXTURE_TEARDOWN_PARENT(name)		\
	{					\
		destroy_test_queues();		\
	}

static inline struct sqsq *create_test_queue(bool fifo)
{
	return fifo ? create(PREFIX ".fifo", .dedup = SQSQ_DEDUP_OFF) : create(PREFIX);
}

FIXTURE(standard) { struct sqsq *queue; };
QUEUE_FIXTURE(standard, create_test_queue(false))

FIXTURE(fifo) { struct sqsq *queue; };
QUEUE_FIXTURE(fifo, create_test_queue(true))

FIXTURE(both) { struct sqsq *queue; };
FIXTURE_VARIANT(both) { bool fifo; };
FIXTURE_VARIANT_ADD(both, standard) { .fifo = false };
FIXTURE_VARIANT_ADD(both, fifo) { .fifo = true };
QUEUE_FIXTURE(both, create_test_queue(variant->fifo))

/* The harness's alarm counts skipped time too. */
#define CLOCK_TEST(fixture, name) TEST_F_TIMEOUT(fixture, name, 1800)
/* For a test of very many messages, on a busy host. */
#define LARGE_TEST(fixture, name) TEST_F_TIMEOUT(fixture, name, 180)

/* The module fails @call with @error, and with the errno that goes with it. */
#define ASSERT_FAILS(error, call) do {			\
	int result_of_call, errno_of_call;		\
							\
	errno = 0;					\
	result_of_call = (call);			\
	errno_of_call = errno;				\
	ASSERT_EQ(-(error), result_of_call);		\
	ASSERT_EQ(errno_of(error), errno_of_call);	\
} while (0)

/* Likewise, and @queue is as it was. */
#define ASSERT_REFUSED(queue, error, call) do {					\
	struct sqsq_stat stat_before = snapshot(queue), stat_after;		\
										\
	ASSERT_FAILS(error, call);						\
	stat_after = snapshot(queue);						\
	ASSERT_EQ(0, memcmp(&stat_before, &stat_after, sizeof(stat_after)));	\
} while (0)

/* @seen is the duration @expected, give or take SLACK. */
#define ASSERT_ABOUT(expected, seen) do {		\
	uint64_t duration = (seen);			\
							\
	ASSERT_GT(duration + SLACK, (expected));	\
	ASSERT_LT(duration, (expected) + SLACK);	\
} while (0)

/* A receive finds nothing just before @moment, and @words just after. */
#define ASSERT_COMES_AT(moment, queue, words) do {	\
	uint64_t due = (moment);			\
							\
	sleep_until_just_before(due);			\
	ASSERT_STREQ("", take_all(queue));		\
	sleep_until_just_after(due);			\
	ASSERT_STREQ(words, take_all(queue));		\
} while (0)

#endif

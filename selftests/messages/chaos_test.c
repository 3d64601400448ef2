// SPDX-License-Identifier: GPL-2.0
/* Faults on demand: each happens as often as asked, and none loses or misorders a message. */
#include <sys/epoll.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"

#define FAULT(name, percent) SQSQ_CHAOS(SQSQ_FAULT_##name, percent)
#define COUNT 1000
#define GROUPS 5

TEST_F(standard, a_duplicate_comes_once_as_if_it_were_new)
{
	struct sqsq_id id;

	configure(self->queue, .chaos = FAULT(DUPLICATE, 100));
	put(self->queue, "1");
	fail_delivery(self->queue, "1", 2);
	ASSERT_STREQ("1", take_all(self->queue));
	id = got("1")->id;
	finish(self->queue, "1");
	ASSERT_STREQ("1", take_all(self->queue));
	ASSERT_TRUE(same_id(id, got("1")->id));
	ASSERT_EQ(1, got("1")->receive_count);
	ASSERT_EQ(0, got("1")->flags);
	release(self->queue, "1");
	ASSERT_STREQ("1", take_all(self->queue));
	finish(self->queue, "1");
	ASSERT_EQ(0, depth(self->queue));
}

struct outcome {
	unsigned int deliveries, descents, misses, deleted[COUNT];
	uint64_t digest;	/* of all that the consumer saw */
};

/* A FIFO consumer stops at a refused delete, as it would for any lease that it has lost. */
static struct outcome consume(struct sqsq *queue, uint64_t chaos)
{
	unsigned int last[GROUPS] = {};
	struct sqsq_message batch[7];
	struct outcome outcome = {};

	configure(queue, .chaos = chaos);
	put_many(queue, COUNT, .groups = GROUPS);
	while (depth(queue)) {
		long count = must(sqsq_receive(queue, batch, ARRAY_SIZE(batch), NULL));

		outcome.misses += !count;
		outcome.deliveries += count;
		for (long i = 0; i < count; i++) {
			unsigned int number = number_of(&batch[i]);

			outcome.digest = outcome.digest * 31 + number;
			outcome.descents += number < last[number % GROUPS];
			last[number % GROUPS] = number;
			outcome.deleted[number] += sqsq_delete(queue, &batch[i].handle) > 0;
		}
	}
	return outcome;
}

LARGE_TEST(standard, each_fault_comes_about_as_often_as_asked_and_brings_no_other)
{
	struct outcome outcome = consume(self->queue, FAULT(DUPLICATE, 20));

	ASSERT_GT(outcome.deliveries, COUNT * 115 / 100);
	ASSERT_LT(outcome.deliveries, COUNT * 125 / 100);
	ASSERT_EQ(0, outcome.misses);

	outcome = consume(self->queue, FAULT(REORDER, 30));
	ASSERT_GT(outcome.descents, COUNT / 10);
	ASSERT_LT(outcome.descents, COUNT * 3 / 10);
	ASSERT_EQ(COUNT, outcome.deliveries);

	outcome = consume(self->queue, FAULT(EMPTY, 50));
	ASSERT_GT(outcome.misses, COUNT / 7 * 2 / 3);
	ASSERT_LT(outcome.misses, COUNT / 7 * 3 / 2);
	ASSERT_EQ(0, outcome.descents);
	ASSERT_EQ(COUNT, outcome.deliveries);
}

LARGE_TEST(standard, all_together_lose_nothing_and_repeat_for_a_seed)
{
	uint64_t faults = FAULT(DUPLICATE, 10) + FAULT(REORDER, 30) + FAULT(REDELIVER, 20) +
			  FAULT(EMPTY, 20);
	struct sqsq *dlq = add_dlq(self->queue, 2);
	struct outcome first = consume(self->queue, faults + SQSQ_CHAOS_SEED(1));

	for (unsigned int i = 0; i < COUNT; i++)
		ASSERT_GE(first.deleted[i], 1);
	ASSERT_EQ(0, depth(dlq));
	ASSERT_EQ(first.digest, consume(self->queue, faults + SQSQ_CHAOS_SEED(1)).digest);
	ASSERT_NE(first.digest, consume(self->queue, faults + SQSQ_CHAOS_SEED(2)).digest);
}

LARGE_TEST(fifo, redeliveries_keep_each_groups_order)
{
	struct outcome outcome = consume(self->queue, FAULT(REDELIVER, 30) + FAULT(EMPTY, 20));

	ASSERT_GT(outcome.deliveries, COUNT * 125 / 100);
	ASSERT_LT(outcome.deliveries, COUNT * 135 / 100);
	ASSERT_EQ(0, outcome.descents);
	for (unsigned int i = 0; i < COUNT; i++)
		ASSERT_EQ(1, outcome.deleted[i]);
}

TEST_F(both, a_lease_that_ends_early_does_not_count_and_the_next_one_lasts)
{
	struct sqsq *dlq = add_dlq(self->queue, 2);

	configure(self->queue, .chaos = FAULT(REDELIVER, 100));
	put_and_take(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(2, got("a1")->receive_count);
	ASSERT_EQ(SQSQ_MSG_LEASE_EXPIRED, got("a1")->flags);
	ASSERT_STREQ("", take_all(self->queue));
	release(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(0, depth(dlq));
}

TEST_F(both, only_a_short_poll_misses_and_a_poller_hears_of_the_message_again)
{
	int epoll = watch(self->queue, EPOLLIN | EPOLLET);

	configure(self->queue, .chaos = FAULT(EMPTY, 100));
	put(self->queue, "a1");
	ASSERT_EQ(EPOLLIN, epoll_events(epoll, 0));
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(EPOLLIN, epoll_events(epoll, 0));
	ASSERT_STREQ("a1", take_all(self->queue, .wait_ns = SQSQ_SEC));
}

TEST_F(standard, a_duplicate_does_not_outlive_the_retention)
{
	configure(self->queue, .chaos = SQSQ_CHAOS(SQSQ_FAULT_DUPLICATE, 100));
	put_and_take(self->queue, "1");
	configure(self->queue, .retention_ns = SQSQ_MSEC);
	sleep_until(elapsed() + 2 * SQSQ_MSEC);
	finish(self->queue, "1");
	ASSERT_EQ(0, depth(self->queue));
}

TEST_F(fifo, what_would_break_its_promises_is_refused)
{
	ASSERT_REFUSED(self->queue, SQSQ_E_CHAOS,
		       try_configure(self->queue, .chaos = FAULT(DUPLICATE, 1)));
	ASSERT_REFUSED(self->queue, SQSQ_E_CHAOS, try_configure(self->queue, .chaos = FAULT(REORDER, 1)));
	ASSERT_REFUSED(self->queue, SQSQ_E_CHAOS, try_configure(self->queue, .chaos = FAULT(EMPTY, 101)));
}

TEST_F(standard, it_shows_and_outlasts_a_reboot_until_it_is_turned_off)
{
	uint64_t chaos = FAULT(DUPLICATE, 100) + SQSQ_CHAOS_SEED(7);

	configure(self->queue, .chaos = chaos);
	put_and_take(self->queue, "1");
	finish(self->queue, "1");
	reboot(&self->queue, NULL);
	ASSERT_EQ(chaos, stat_of(self->queue).settings.chaos);
	ASSERT_EQ(SQSQ_QUEUE_CHAOS, stat_of(self->queue).info.flags);
	configure(self->queue, .given = SQSQ_SET_CHAOS);
	ASSERT_EQ(0, stat_of(self->queue).info.flags);
	ASSERT_STREQ("1", take_all(self->queue));
	finish(self->queue, "1");
	ASSERT_EQ(0, depth(self->queue));
}

TEST_HARNESS_MAIN

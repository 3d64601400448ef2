// SPDX-License-Identifier: GPL-2.0
/*
 * Each cause that makes a message receivable, against each way of waiting for
 * one. Causes that need time to pass are in wait_clock_test.c.
 */
#include <poll.h>
#include <sys/epoll.h>

#include "../common/fixtures.h"

FIXTURE(cause) { struct sqsq *queue; };

FIXTURE_VARIANT(cause)
{
	/* Leaves nothing to receive, in such a way that @unblock changes it. */
	void (*block)(struct sqsq *queue);
	void (*unblock)(struct sqsq *queue);
};

QUEUE_FIXTURE(cause, create_test_queue(true))

#define CAUSE(name, blocking, unblocking)					\
	static void block_##name(struct sqsq *queue) { blocking; }		\
	static void unblock_##name(struct sqsq *queue) { unblocking; }		\
	FIXTURE_VARIANT_ADD(cause, name) { block_##name, unblock_##name }

/* The other descriptor or queue of the causes that need one. */
static struct sqsq *other;
static struct child holder;

static void lease_the_head(struct sqsq *queue)
{
	put_and_take(queue, "a1");
	put(queue, "a2");
}

static void hold_the_head(struct sqsq *queue)
{
	lease_the_head(queue);
	reject(queue, "a1");
}

static void reach_the_limit(struct sqsq *queue)
{
	configure(queue, .max_in_flight = 1);
	put_and_take(queue, "a1");
	put(queue, "b1");
}

static void pause_and_put(struct sqsq *queue, const struct sqsq_selector *select)
{
	must(sqsq_control(queue, SQSQ_CONTROL_PAUSE, select));
	put(queue, "a1");
}

static void lease_in_a_child(struct sqsq *queue)
{
	put(queue, "a1");
	holder = spawn(try_take(reopen(queue, SQSQ_RELEASE_ON_CLOSE)) + pause());
	await(gauges(queue).in_flight == 1);
}

static void make_a_source(struct sqsq *queue)
{
	other = create_like(queue, "source");
	must(try_set_dlq(other, name_of(queue)));
}

CAUSE(send, must(sqsq_purge(queue)), put(queue, "a1"));
CAUSE(delete, lease_the_head(queue), finish(queue, "a1"));
CAUSE(release, lease_the_head(queue), release(queue, "a1"));
CAUSE(reject, add_dlq(queue, 3); lease_the_head(queue), reject(queue, "a1"));
CAUSE(close, lease_in_a_child(queue), (void)queue; kill_child(holder));
CAUSE(retry, hold_the_head(queue), must(sqsq_control(queue, SQSQ_CONTROL_RETRY, NULL)));
CAUSE(drop, hold_the_head(queue), must(sqsq_control(queue, SQSQ_CONTROL_DROP, NULL)));
CAUSE(resume, pause_and_put(queue, NULL), must(sqsq_control(queue, SQSQ_CONTROL_RESUME, NULL)));
CAUSE(resume_group, pause_and_put(queue, by_group("a")),
      must(sqsq_control(queue, SQSQ_CONTROL_RESUME, by_group("a"))));
CAUSE(delete_at_the_limit, reach_the_limit(queue), finish(queue, "a1"));
CAUSE(higher_limit, reach_the_limit(queue), configure(queue, .max_in_flight = 2));
CAUSE(shorter_delay, configure(queue, .delay_ns = SQSQ_HOUR); put(queue, "a1"),
      configure(queue, .given = SQSQ_SET_DELAY));
CAUSE(dead_letter, make_a_source(queue), (void)queue; put_and_reject(other, "a1"));
CAUSE(redrive, other = add_dlq(queue, 3); put_and_reject(queue, "a1"),
      (void)queue; must(try_redrive(other)));

TEST_F(cause, wakes_a_receiver)
{
	struct child receiver;

	variant->block(self->queue);
	receiver = waiting_receiver(self->queue);
	variant->unblock(self->queue);
	ASSERT_EQ(1, join(receiver));
}

/* An epoll set looks again only after a wake-up, so each of these shows that one came. */
TEST_F(cause, wakes_level_edge_and_exclusive_pollers)
{
	int level, edge, exclusive;

	variant->block(self->queue);
	level = watch(self->queue, EPOLLIN);
	edge = watch(self->queue, EPOLLIN | EPOLLET);
	exclusive = watch(self->queue, EPOLLIN | EPOLLEXCLUSIVE);
	ASSERT_FALSE(poll_events(self->queue) & POLLIN);
	ASSERT_EQ(0, epoll_events(level, 0));

	variant->unblock(self->queue);
	ASSERT_EQ(EPOLLIN, epoll_events(level, 10000));
	ASSERT_EQ(EPOLLIN, epoll_events(edge, 10000));
	ASSERT_EQ(EPOLLIN, epoll_events(exclusive, 10000));
	ASSERT_EQ(EPOLLIN, epoll_events(level, 0));
	ASSERT_EQ(1, try_take(self->queue));
}

TEST_HARNESS_MAIN

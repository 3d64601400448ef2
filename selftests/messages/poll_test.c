// SPDX-License-Identifier: GPL-2.0
/* What poll and epoll report. What wakes them for reading is in ready_test.c. */
#include <poll.h>
#include <sys/epoll.h>

#include "../common/fixtures.h"

TEST_F(both, a_queue_is_readable_only_while_a_receive_would_deliver)
{
	ASSERT_EQ(POLLOUT, poll_events(self->queue));
	put(self->queue, "a1");
	ASSERT_EQ(POLLIN | POLLOUT, poll_events(self->queue));
	take_many(self->queue, 1);
	ASSERT_EQ(POLLOUT, poll_events(self->queue));
}

TEST_F(both, a_queue_is_readable_while_it_has_poison_to_deal_with)
{
	add_dlq(self->queue, 1);
	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	ASSERT_TRUE(poll_events(self->queue) & POLLIN);
	ASSERT_EQ(0, try_take(self->queue));
	ASSERT_FALSE(poll_events(self->queue) & POLLIN);
}

TEST_F(standard, a_descriptor_reports_only_what_it_has_the_right_to_do)
{
	put(self->queue, "a1");
	ASSERT_EQ(POLLIN, poll_events(reopen(self->queue, SQSQ_READ)));
	ASSERT_EQ(POLLOUT, poll_events(reopen(self->queue, SQSQ_WRITE)));
	ASSERT_EQ(0, poll_events(reopen(self->queue, SQSQ_MANAGE)));
}

TEST_F(standard, an_unbound_descriptor_reports_an_error)
{
	struct sqsq *unbound;

	must(sqsq_adopt(&unbound, open_device()));
	ASSERT_EQ(POLLERR, poll_events(unbound));
}

TEST_F(both, an_edge_comes_once_and_again_after_the_queue_was_drained)
{
	int edge = watch(self->queue, EPOLLIN | EPOLLET);

	for (int i = 0; i < 3; i++) {
		put(self->queue, "a1");
		ASSERT_EQ(EPOLLIN, epoll_events(edge, 0));
		ASSERT_EQ(0, epoll_events(edge, 0));
		ASSERT_EQ(1, drain(self->queue, NULL));
	}
}

static struct child exclusive_poller(struct sqsq *queue)
{
	int epoll = watch(queue, EPOLLIN | EPOLLEXCLUSIVE);
	struct child poller = spawn(epoll_events(epoll, -1));

	await(is_asleep(poller));
	return poller;
}

TEST_F(standard, one_message_wakes_one_exclusive_poller)
{
	struct child first = exclusive_poller(self->queue), second = exclusive_poller(self->queue);

	put(self->queue, "a1");
	await(has_ended(first) || has_ended(second));
	ASSERT_TRUE(is_asleep(first) || is_asleep(second));
}

TEST_F(standard, a_poller_does_not_use_up_a_receivers_wake_up)
{
	struct child receiver;

	exclusive_poller(self->queue);
	receiver = waiting_receiver(self->queue);
	exclusive_poller(self->queue);
	put(self->queue, "a1");
	ASSERT_EQ(1, join(receiver));
}

TEST_F(standard, a_destroy_hangs_up_on_every_poller)
{
	struct child first = exclusive_poller(self->queue), second = exclusive_poller(self->queue);
	int edge = watch(self->queue, EPOLLET);

	must(sqsq_destroy(self->queue));
	ASSERT_TRUE(poll_events(self->queue) & POLLHUP);
	ASSERT_EQ(EPOLLHUP, epoll_events(edge, 0));
	ASSERT_TRUE(join(first) & EPOLLHUP);
	ASSERT_TRUE(join(second) & EPOLLHUP);
}

TEST_F(standard, an_epoll_set_outlives_the_queue_that_it_watched)
{
	int epoll = watch(self->queue, EPOLLIN);

	must(sqsq_destroy(self->queue));
	sqsq_close(self->queue);
	ASSERT_EQ(0, epoll_events(epoll, 0));
}

TEST_F(both, a_full_queue_becomes_writable_when_there_is_room)
{
	int level, edge, exclusive;

	fill(self->queue);
	level = watch(self->queue, EPOLLOUT);
	edge = watch(self->queue, EPOLLOUT | EPOLLET);
	exclusive = watch(self->queue, EPOLLOUT | EPOLLEXCLUSIVE);
	ASSERT_EQ(POLLIN, poll_events(self->queue));
	must(sqsq_delete_batch(self->queue, take_many(self->queue, 2), 2));
	ASSERT_EQ(EPOLLOUT, epoll_events(level, 0));
	ASSERT_EQ(EPOLLOUT, epoll_events(edge, 0));
	ASSERT_EQ(EPOLLOUT, epoll_events(exclusive, 0));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "full0"));
}

TEST_F(standard, writable_means_room_for_the_message_that_was_refused)
{
	const char *large = repeated('1', 40 * KIB);
	int edge;

	configure(self->queue, .max_bytes = 76 * KIB);
	put(self->queue, large);
	ASSERT_FAILS(SQSQ_E_FULL, try_put(self->queue, large));
	edge = watch(self->queue, EPOLLOUT | EPOLLET);
	ASSERT_FALSE(poll_events(self->queue) & POLLOUT);
	ASSERT_TRUE(poll_events(reopen(self->queue, 0)) & POLLOUT);
	drain(self->queue, NULL);
	ASSERT_EQ(EPOLLOUT, epoll_events(edge, 0));
}

TEST_HARNESS_MAIN

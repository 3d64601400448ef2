// SPDX-License-Identifier: GPL-2.0
/*
 * ReceiveMessage. The gateway never waits inside the module: a long poll joins
 * its queue's line, and when epoll finds the queue readable the first in line
 * tries again.
 */
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

#include "message.h"
#include "receive.h"
#include "settings.h"

/* libevent's clock is coarse, and a wait should not end early. */
#define CLOCK_SLACK_NS (10 * SQSQ_MSEC)

struct order {
	unsigned int max;
	int visibility;		/* seconds, or ABSENT */
	char attempt_id[SQSQ_LABEL_SIZE];
	struct selection selection;
};

struct long_poll {
	struct request *request;
	struct order order;
	struct event timer, hang_up;
	TAILQ_ENTRY(long_poll) in_queue;
	LIST_ENTRY(long_poll) in_all;
};

static LIST_HEAD(, long_poll) all_polls;

/* Returns true if the client has hung up, and then marks the request. */
static bool is_abandoned(struct request *request)
{
	struct pollfd socket = { request->socket, POLLRDHUP, 0 };

	request->abandoned = poll(&socket, 1, 0) > 0;
	return request->abandoned;
}

/* Returns false if there was no message to take, so that the caller may start a long poll. */
static bool try_to_receive(struct request *request, const struct order *order, bool may_wait)
{
	struct sqsq_receive_options options = {
		.flags = SQSQ_WAIT_GIVEN,
		.attempt_id = *order->attempt_id ? order->attempt_id : NULL,
	};
	bool fifo = is_fifo(request->queue);
	struct sqsq_message messages[BATCH_MAX];
	size_t array;
	int count;

	if (buffered_bytes > BUFFERED_MAX)
		return !out_of_memory(&request->fault);
	if (is_abandoned(request))
		return true;
	if (order->visibility != ABSENT) {
		options.flags |= SQSQ_VISIBILITY_GIVEN;
		options.visibility_ns = order->visibility * SQSQ_SEC;
	}
	count = sqsq_receive(request->queue->native, messages, order->max, &options);
	/* SQS reports its in-flight limit only to a short poll of a standard queue. */
	if (!count || (count == -SQSQ_E_IN_FLIGHT && (may_wait || fifo)))
		return false;
	if (succeeded(&request->fault, count))
		begin_delivery(&request->delivery, request->queue, messages, count,
			       options.attempt_id);
	array = begin_array(&request->reply, "Messages");
	for (int i = 0; i < count; i++)
		put_message(&request->reply, &messages[i], fifo, &order->selection);
	end_array_or_omit(&request->reply, array);
	return true;
}

void cancel_long_poll(struct request *request)
{
	struct long_poll *poll = request->poll;

	if (!poll)
		return;
	event_del(&poll->timer);
	event_del(&poll->hang_up);
	LIST_REMOVE(poll, in_all);
	TAILQ_REMOVE(&request->queue->polls, poll, in_queue);
	if (TAILQ_EMPTY(&request->queue->polls))
		event_del(&request->queue->readable);
	buffer_free(&poll->order.selection.patterns);
	free(poll);
	request->poll = NULL;
}

static void end_long_poll(struct request *request)
{
	cancel_long_poll(request);
	request->resume(request);
}

void end_long_polls(void)
{
	struct long_poll *poll, *next;

	for (poll = LIST_FIRST(&all_polls); poll; poll = next) {
		next = LIST_NEXT(poll, in_all);
		end_long_poll(poll->request);
	}
}

/*
 * This serves one poll. If there are more messages, the queue is still readable on the next
 * turn.
 */
static void on_readable(int fd, short events, void *argument)
{
	struct queue *queue = argument;
	struct long_poll *poll = TAILQ_FIRST(&queue->polls);

	if (try_to_receive(poll->request, &poll->order, true))
		end_long_poll(poll->request);
}

static void on_time_up(int fd, short events, void *request)
{
	end_long_poll(request);
}

static void on_socket(int fd, short events, void *request)
{
	if (is_abandoned(request))
		end_long_poll(request);
}

/* Takes over the order's selection. */
static void start_long_poll(struct request *request, struct order *order, uint64_t wait_ns)
{
	struct long_poll *poll = malloc(sizeof(*poll));
	struct queue *queue = request->queue;

	if (!poll) {
		out_of_memory(&request->fault);
		return;
	}
	*poll = (struct long_poll){ .request = request, .order = *order };
	order->selection = (struct selection){};
	request->poll = poll;
	if (TAILQ_EMPTY(&queue->polls))
		event_assign(&queue->readable, loop, sqsq_fd(queue->native), EV_READ | EV_PERSIST,
			     on_readable, queue);
	TAILQ_INSERT_TAIL(&queue->polls, poll, in_queue);
	LIST_INSERT_HEAD(&all_polls, poll, in_all);
	evtimer_assign(&poll->timer, loop, on_time_up, request);
	/* This is edge-triggered, since a pipelined request may keep the socket readable. */
	event_assign(&poll->hang_up, loop, request->socket, EV_READ | EV_ET | EV_PERSIST, on_socket,
		     request);
	fire_in(&poll->timer, wait_ns + CLOCK_SLACK_NS);
	if (event_add(&queue->readable, NULL) || event_add(&poll->hang_up, NULL)) {
		cancel_long_poll(request);
		out_of_memory(&request->fault);
	}
}

void receive_message(struct request *request)
{
	struct fault *fault = &request->fault;
	const struct json *input = request->input;
	int max = get_integer(fault, input, "MaxNumberOfMessages", 1, BATCH_MAX);
	int wait = get_integer(fault, input, "WaitTimeSeconds", 0, WAIT_MAX);
	const char *attempt_id = get_label(fault, input, "ReceiveRequestAttemptId");
	/* A native queue may wait for longer than an SDK would. */
	uint64_t wait_ns = MIN(wait == ABSENT ? request->queue->stat.settings.wait_ns :
						wait * SQSQ_SEC, WAIT_MAX * SQSQ_SEC);
	struct order order = {
		.max = max == ABSENT ? 1 : max,
		.visibility = get_integer(fault, input, "VisibilityTimeout", 0, VISIBILITY_MAX),
	};

	read_selection(fault, &order.selection, &request->endpoint, input);
	if (attempt_id)
		strncpy(order.attempt_id, attempt_id, SQSQ_LABEL_MAX);
	if (!fault->kind && !try_to_receive(request, &order, wait_ns) && wait_ns)
		start_long_poll(request, &order, wait_ns);
	buffer_free(&order.selection.patterns);
}

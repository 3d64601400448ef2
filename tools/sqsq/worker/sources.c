// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/param.h>

#include "sources.h"
#include "work_signals.h"

/* One message in so many is taken from a queue of lower priority, so that none starves. */
#define LOW_PRIORITY_PERIOD 5

void bind_sources(struct sources *sources, const struct known_queues *known)
{
	sources->count = known->count;
	for (unsigned int i = 0; i < known->count; i++) {
		struct source *source = &sources->list[i];
		uint64_t visibility_ns;

		source->queue = bind_queue(&known->queues[i],
					   SQSQ_READ | SQSQ_RELEASE_ON_CLOSE | SQSQ_NO_SPIN);
		visibility_ns = stat_bound_queue(&source->queue).settings.visibility_ns;
		source->lease_ns = MAX(visibility_ns, LEASE_MIN);
	}
}

static bool receive_from(const struct source *source, struct sqsq_message *message,
			 uint64_t wait_ns)
{
	struct sqsq_receive_options request = {
		.wait_ns = wait_ns,
		.visibility_ns = source->lease_ns,
		.flags = SQSQ_WAIT_GIVEN,
	};
	int count = 0;

	allow_work_signals(true);
	if (!told.draining)
		count = sqsq_receive(source->queue.handle, message, 1, &request);
	allow_work_signals(false);
	return count != -EINTR && count != -SQSQ_E_IN_FLIGHT &&
	       check_bound(count, source->queue.name) > 0;
}

/* This is usually the first queue. The others get the remaining turns in rotation. */
static unsigned int first_to_try(const struct sources *sources)
{
	if ((sources->received + 1) % LOW_PRIORITY_PERIOD)
		return 0;
	return 1 + sources->received / LOW_PRIORITY_PERIOD % (sources->count - 1);
}

static const struct source *receive_by_priority(struct sources *sources,
						struct sqsq_message *message)
{
	unsigned int first = first_to_try(sources);

	if (receive_from(&sources->list[first], message, 0))
		return &sources->list[first];
	for (unsigned int i = 0; i < sources->count; i++)
		if (i != first && receive_from(&sources->list[i], message, 0))
			return &sources->list[i];
	return NULL;
}

const struct source *receive_next(struct sources *sources, struct sqsq_message *message,
				  uint64_t wait_ns)
{
	struct pollfd files[QUEUE_LIST_MAX];
	const struct source *source;

	/* A message wakes only one consumer that waits in a receive, but all that wait in poll. */
	if (sources->count == 1)
		return receive_from(sources->list, message, wait_ns) ? sources->list : NULL;

	for (unsigned int i = 0; i < sources->count; i++)
		files[i] = (struct pollfd){
			.fd = sqsq_fd(sources->list[i].queue.handle), .events = POLLIN,
		};
	wait_for_any(files, sources->count, told.draining ? 0 : wait_ns);
	source = receive_by_priority(sources, message);
	sources->received += !!source;
	return source;
}

bool are_worked_off(const struct sources *sources)
{
	for (unsigned int i = 0; i < sources->count; i++) {
		struct sqsq_gauges now = stat_bound_queue(&sources->list[i].queue).gauges;

		/* Messages that are paused still count, because a pause is meant to end. */
		if (now.in_flight || now.delayed ||
		    (now.visible && (now.available_groups || now.paused_groups)))
			return false;
	}
	return true;
}

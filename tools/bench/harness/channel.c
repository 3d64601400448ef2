// SPDX-License-Identifier: GPL-2.0
/* Driving any transport in the same way. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel.h"
#include "disk.h"
#include "report.h"

#define WARM_UP_MESSAGES 1000

/* Returns a failed send's error, since that is how some peers make their limits known. */
static inline int send_all(struct channel *channel, unsigned int count)
{
	const struct transport *transport = channel->contender->transport;
	int error = 0;

	for (unsigned int step; count && !error; count -= step) {
		step = MIN(count, channel->load.batch);
		error = transport->send(channel, step);
	}
	return error;
}

inline int channel_must(const struct channel *channel, int result)
{
	if (result < 0)
		errx(1, "%s: %s", channel->contender->name, sqsq_strerror(result));
	return result;
}

inline void channel_send(struct channel *channel, unsigned int count)
{
	channel_must(channel, send_all(channel, count));
}

inline void channel_receive(struct channel *channel, unsigned int count)
{
	const struct contender *contender = channel->contender;

	while (count) {
		struct epoll_event event;
		int received;

		if (channel->epoll >= 0)
			epoll_wait(channel->epoll, &event, 1, -1);
		received = contender->transport->receive(channel, MIN(count, channel->load.batch));
		if (!channel_must(channel, received) && contender->waiting == WAIT_IN_RECEIVE)
			errx(1, "%s: %u messages did not arrive", contender->name, count);
		watchdog_feed(received);
		count -= received;
	}
}

void channel_send_and_receive(struct channel *out, struct channel *in)
{
	if (!in->contender->exchanges) {
		channel_send(out, 1);
		channel_receive(in, 1);
	} else if (channel_must(in, in->contender->transport->exchange(out, in))) {
		watchdog_feed(1);
	} else {
		errx(1, "%s: a message did not arrive", in->contender->name);
	}
}

/* Fills caches and pools, and is the time to compare every byte that arrives. */
static int warm_up(struct channel *channel)
{
	/* Nobody else receives yet, so a blocking channel must not be filled. */
	unsigned int burst = channel->blocking ? 1 : channel->capacity;
	unsigned int count = MIN(WARM_UP_MESSAGES, channel->load.messages);

	payloads_check_every_byte(&channel->payloads, true);
	for (unsigned int done = 0; done < count; done += burst) {
		int error = send_all(channel, burst);

		if (error)
			return error;
		watchdog_start(channel->contender->name);
		channel_receive(channel, burst);
		watchdog_stop();
	}
	channel_flush(channel);
	payloads_check_every_byte(&channel->payloads, false);
	expect_balanced(channel->payloads.balance);
	return 0;
}

struct channel *channel_create(const struct contender *contender, const struct workload *load,
			       unsigned int capacity, bool blocking)
{
	struct channel *channel = allocate(1, contender->transport->size);
	int error;

	*channel = (struct channel){
		.contender = contender,
		.load = *load,
		.capacity = capacity,
		.blocking = blocking && contender->waiting == WAIT_IN_RECEIVE,
		.epoll = -1,
	};
	payloads_init(&channel->payloads, load->size, load->batch, contender->min_size);

	if (contender->durability)
		channel->folder = disk_make_folder();

	/* The kernel may still be freeing the last queue, at this one's expense. */
	settle();
	error = contender->transport->create(channel);
	if (!error)
		error = warm_up(channel);
	if (!error)
		return channel;
	if (contender->transport == &sqsq_transport)
		channel_must(channel, error);
	if (error == -ENOENT)
		report_skipped(contender->name, "its server is not on PATH");
	else
		report_skipped(contender->name, "over its limits: %s", strerror(-error));
	channel_destroy(channel);
	return NULL;
}

void channel_attach(struct channel *channel)
{
	const struct transport *transport = channel->contender->transport;
	struct epoll_event event = { .events = EPOLLIN | EPOLLEXCLUSIVE };

	if (transport->attach)
		transport->attach(channel);
	if (channel->contender->waiting != WAIT_IN_EPOLL)
		return;
	channel->epoll = epoll_create1(0);
	if (epoll_ctl(channel->epoll, EPOLL_CTL_ADD, transport->fd(channel), &event))
		err(1, "epoll");
}

void channel_flush(struct channel *channel)
{
	if (channel->contender->transport->flush)
		channel->contender->transport->flush(channel);
}

void channel_destroy(struct channel *channel)
{
	if (!channel)
		return;
	channel->contender->transport->destroy(channel);
	disk_remove_folder(channel->folder);
	payloads_free(&channel->payloads);
	free(channel);
}

double channel_cycle(struct channel *channel, unsigned int burst, unsigned int count)
{
	uint64_t start = now_ns(), elapsed;
	unsigned int done = 0;

	do {
		channel_send(channel, burst);
		channel_receive(channel, burst);
		done += burst;
	} while (done < count);
	channel_flush(channel);
	elapsed = now_ns() - start;
	expect_balanced(channel->payloads.balance);
	return (double)elapsed / done;
}

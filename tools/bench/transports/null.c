// SPDX-License-Identifier: GPL-2.0
/* No queue at all: what making, counting and checking messages adds to every other row. */
#include <errno.h>

#include "bench/harness/channel.h"

static int create_nothing(struct channel *channel)
{
	return channel->capacity > channel->load.batch ? -ENOSPC : 0;
}

static int send_messages(struct channel *channel, unsigned int count)
{
	payloads_stamp(&channel->payloads, count);
	return 0;
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct payloads *payloads = &channel->payloads;

	for (unsigned int i = 0; i < max; i++)
		payload_check(payloads, outgoing_slot(payloads, i), payloads->lengths[i]);
	return max;
}

static void destroy_nothing(struct channel *channel __attribute__((unused)))
{
}

const struct transport null_transport = {
	.size = sizeof(struct channel),
	.create = create_nothing,
	.send = send_messages,
	.receive = receive_messages,
	.destroy = destroy_nothing,
};

// SPDX-License-Identifier: GPL-2.0
/* The event loop. */
#include <err.h>

#include "loop.h"

struct event_base *loop;

void loop_init(void)
{
	struct event_config *config = event_config_new();

	if (config && !event_config_require_features(config, EV_FEATURE_ET))
		loop = event_base_new_with_config(config);
	if (!loop)
		errx(1, "libevent cannot use epoll");
	event_config_free(config);
}

void fire_in(struct event *event, uint64_t ns)
{
	struct timeval delay = { ns / SQSQ_SEC, ns % SQSQ_SEC / SQSQ_USEC };

	if (event_add(event, &delay))
		errx(1, "cannot start a timer");
}

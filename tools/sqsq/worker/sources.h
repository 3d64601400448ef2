/* SPDX-License-Identifier: GPL-2.0 */
/* The queues that a consumer serves, and the choice of its next message among them. */
#ifndef SOURCES_H
#define SOURCES_H

#include "work_order.h"

/* A consumer's death ends its lease anyway, and a shorter one could run out under load. */
#define LEASE_MIN (10 * SQSQ_SEC)

struct source {
	struct queue queue;
	uint64_t lease_ns;
};

struct sources {
	unsigned int count;
	struct source list[QUEUE_LIST_MAX];	/* in order of priority */
	uint64_t received;
};

void bind_sources(struct sources *sources, const struct known_queues *known);
/* Returns the source of @message, or NULL if there is none yet or a signal has come. */
const struct source *receive_next(struct sources *sources, struct sqsq_message *message,
				  uint64_t wait_ns);
/* Whether all that is left is held, or waits behind a hold. */
bool are_worked_off(const struct sources *sources);

#endif

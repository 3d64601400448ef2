/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbered messages through the engine, a round at a time. Only the calls are timed:
 * records are packed before a round, and its results are checked after it. A function
 * that returns a double returns the nanoseconds for one message.
 */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine.h"

/* Messages. Every batch size divides it. */
#define ROUND		640
#define BODY_MAX	300
/* The engine's time that each new message stands for. */
#define TICK_NS		SQSQ_USEC

struct shape {
	bool fifo, tenants;
	bool mixed;		/* bodies of many sizes, and skewed groups */
};

/* Messages that are in flight. */
struct leases {
	struct sqsq_lease_op ops[ROUND];
	uint32_t serials[ROUND];
};

void *allocate(size_t count, size_t size);
unsigned int body_len(uint32_t serial, bool mixed);

/* A FIFO queue's dedup window holds so many @ids. */
void traffic_begin(struct shape shape, size_t groups, size_t ids);
/* Drains the queue, and fails the run unless each message has been deleted exactly once. */
void traffic_end(void);

/* With @ticking, the clock keeps pace with the messages. */
double send_new(unsigned int batch, bool ticking);
/* Repeats messages at random from among the @latest. */
double send_duplicates(unsigned int batch, size_t latest);
/* Each receive deletes the batch before it, as a consumer's loop does. */
double consume(unsigned int batch);
double receive_only(unsigned int batch, struct leases *leases);
double extend_leases(unsigned int batch, struct leases *leases, uint64_t visibility_ns);
double delete_leases(unsigned int batch, struct leases *leases);
/* Returns the whole time that the engine then takes to catch up. */
uint64_t pass_time(uint64_t ns);

void expect_equal(const char *what, uint64_t actual, uint64_t expected);

#endif /* TRAFFIC_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guest's part of the crash test. In each round, a producer numbers the messages of
 * each source queue from 1. Its consumer copies each to the queue "done" and deletes it,
 * or rejects it into the dlq. So in any state that the queues were in together, those
 * three hold the first so many messages of the round, and no others.
 */
#ifndef CRASH_H
#define CRASH_H

#include <stdbool.h>
#include <stdint.h>

#include "sqsq.h"

#define SOURCES		4
#define GROUPS		3
#define BODY_MAX	3000
#define LABEL_SIZE	32

struct source {
	const char *name, *dlq;
	enum sqsq_durability durability;
	bool fifo;
};

/* A body starts with this. Its length and the rest of it follow from the number. */
struct letter {
	uint32_t source, round, number;
};

struct draft {
	char body[BODY_MAX];
	char group[LABEL_SIZE], dedup_id[LABEL_SIZE];
};

extern const struct source sources[SOURCES];

/* Returns @result, or exits if it is an error. */
int must(int result, const char *what);
void create(const char *name, const struct sqsq_settings *settings);
struct sqsq *open_queue(const char *name);
struct sqsq_outgoing compose(struct draft *draft, struct letter letter);
/* Prints what has come back of the rounds before @round. */
void audit(uint32_t round);

/* tokens.c: the part of exchanges and posts, which has queues of its own. */
void create_tokens(void);
void audit_tokens(void);
void start_moving_tokens(void);

#endif

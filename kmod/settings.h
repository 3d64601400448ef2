/* SPDX-License-Identifier: GPL-2.0 */
/* A queue's settings: their ranges, their defaults, and what a change sets off. */
#ifndef SQSQ_SETTINGS_H
#define SQSQ_SETTINGS_H

#include "queue.h"

struct net;

/* A request that has been checked as far as it can be without the queue's lock. */
struct sqsq_change {
	struct sqsq_settings *values;	/* with every field that counts in ->given */
	kgid_t gid;
	struct sqsq_queue *dlq;		/* holds a reference */
};

void sqsq_settings_init(struct sqsq_queue *q);
int sqsq_change_prepare(struct sqsq_change *change, struct net *net, const char *name,
			struct sqsq_settings *values);
void sqsq_change_finish(struct sqsq_change *change);

/* These need the queue's lock. */
int sqsq_settings_apply(struct sqsq_queue *q, const struct sqsq_change *change);
bool sqsq_settings_restore(struct sqsq_queue *q, const struct sqsq_settings *values);
bool sqsq_settings_match(const struct sqsq_queue *q, const struct sqsq_change *change);
void sqsq_settings_read(const struct sqsq_queue *q, struct sqsq_settings *values);

static inline enum sqsq_poison_policy sqsq_poison_policy(const struct sqsq_queue *q)
{
	return q->settings.on_poison ?: q->dlq ? SQSQ_POISON_DEAD_LETTER : SQSQ_POISON_HOLD;
}

static inline bool sqsq_delay_is_valid(u64 delay_ns, u64 retention_ns)
{
	return delay_ns < retention_ns && delay_ns <= SQSQ_RETENTION_MAX;
}

#endif

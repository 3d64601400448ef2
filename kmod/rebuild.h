/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making a queue from the records of a dump. It is stopped and in no registry
 * meanwhile. Each function refuses with SQSQ_E_DAMAGED whatever the rest of the
 * module could not rely on, and leaves a queue that can be torn down.
 */
#ifndef SQSQ_REBUILD_H
#define SQSQ_REBUILD_H

#include "../uapi/sqsq_dump.h"
#include "types.h"

/* Under the lock of its transfer. */
struct sqsq_rebuild {
	struct sqsq_queue *q;		/* or NULL */
	ktime_t now;			/* what ages count back from */
	struct sqsq_group *group;	/* that messages go to; it may be empty and unfiled */
	bool gap;			/* for @group, once it has all its messages */
	u64 last_untouched;		/* the number of its last message without a history */
	u64 other_scope;
};

/* The most of a record that these read from kernel memory. 8 more bytes must be readable. */
#define SQSQ_REBUILD_MAX 2048

int sqsq_rebuild_queue(struct sqsq_rebuild *rebuild, const struct sqsq_dump_queue *record,
		       u32 version);
int sqsq_rebuild_tag(struct sqsq_rebuild *rebuild, const struct sqsq_dump_head *head, size_t size);
int sqsq_rebuild_group(struct sqsq_rebuild *rebuild, const struct sqsq_dump_group *record,
		       size_t size);
int sqsq_rebuild_message(struct sqsq_rebuild *rebuild, struct sqsq_dump_message *record,
			 size_t size, const u8 __user *user);
int sqsq_rebuild_dedup(struct sqsq_rebuild *rebuild, const struct sqsq_dump_head *head,
		       size_t size);
int sqsq_rebuild_finish(struct sqsq_rebuild *rebuild);
void sqsq_rebuild_end_group(struct sqsq_rebuild *rebuild);

/* Returns a reference, NULL for SQSQ_DUMP_NO_PAYER, or an error. */
static inline struct sqsq_account *sqsq_rebuild_payer(__le32 user)
{
	if (le32_to_cpu(user) == SQSQ_DUMP_NO_PAYER)
		return NULL;
	return sqsq_account_of(make_kuid(&init_user_ns, le32_to_cpu(user))) ?: ERR_PTR(-ENOMEM);
}

/*
 * Takes the lock with the queue's clock turned back by @age, so that the usual
 * functions date what they add as it was dated the first time.
 */
static inline void sqsq_rebuild_lock(struct sqsq_rebuild *rebuild, u64 age)
	__acquires(&rebuild->q->lock)
{
	spin_lock(&rebuild->q->lock);
	rebuild->q->now = rebuild->now - age;
}

#endif

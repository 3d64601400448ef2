/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Leases and handles
 *
 * A handle is the message's sequence number, the lease's number, and a check
 * word. A queue reuses neither number, and the check depends on a random key of
 * that one queue, so a handle cannot come to name anything else. The sequence
 * number finds the receipt; the lease's number tells whether it is current.
 *
 * The check word tells garbage from a message that has gone. It is no secret:
 * whoever may use a handle may receive and delete anyway.
 */
#ifndef SQSQ_LEASE_H
#define SQSQ_LEASE_H

#include <linux/hash.h>

#include "message.h"

#define SQSQ_END_REASONS (SQSQ_MSG_LEASE_EXPIRED | SQSQ_MSG_RELEASED | SQSQ_MSG_HOLDER_CLOSED | \
			  SQSQ_MSG_REJECTED | SQSQ_MSG_SKIPPED)

/* What the leases of one receive have in common. */
struct sqsq_terms {
	ktime_t end;
	u64 now_ns;			/* on the wall clock */
	struct hlist_head *holder;	/* or NULL */
};

void sqsq_receipt_drop_if_blank(struct sqsq_queue *q, struct sqsq_message *message);
bool sqsq_lease_advance(struct sqsq_queue *q);
void sqsq_lease_end(struct sqsq_queue *q, struct sqsq_message *message, u32 reason);
void sqsq_lease_move_end(struct sqsq_queue *q, struct sqsq_receipt *receipt, ktime_t end);
void sqsq_lease_renew(struct sqsq_queue *q, struct sqsq_receipt *receipt,
		      const struct sqsq_terms *terms);
void sqsq_lease_undo(struct sqsq_queue *q, const struct sqsq_record *record);
bool sqsq_lease_release_some(struct sqsq_queue *q, struct hlist_head *holder);

/* One to one, so equal hashes are equal numbers. The key keeps patterns from colliding. */
static inline u64 sqsq_sequence_hash(const struct sqsq_queue *q, u64 sequence)
{
	return rol64(sequence * (q->keys.handle[0] | 1), 32);
}

static inline u64 sqsq_handle_check(const struct sqsq_queue *q, u64 sequence_hash, u64 lease)
{
	return rol64((sequence_hash + lease) * GOLDEN_RATIO_64, 32) ^ q->keys.handle[1];
}

static inline struct sqsq_handle sqsq_handle_of(const struct sqsq_queue *q,
						const struct sqsq_receipt *receipt)
{
	return (struct sqsq_handle){ { receipt->message->sequence, receipt->lease,
				       sqsq_handle_check(q, receipt->node.hash, receipt->lease) } };
}

/* Returns the message's receipt, NULL if it has gone, or an error for a bad handle. */
static __always_inline struct sqsq_receipt *sqsq_handle_find(struct sqsq_queue *q,
							     const struct sqsq_handle *handle)
{
	u64 hash = sqsq_sequence_hash(q, handle->opaque[0]);
	struct sqsq_table_node *node;

	if (unlikely(handle->opaque[2] != sqsq_handle_check(q, hash, handle->opaque[1])))
		return ERR_PTR(-SQSQ_E_HANDLE);
	sqsq_table_for_each_possible(&q->receipts, node, hash)
		if (node->hash == hash)
			return container_of(node, struct sqsq_receipt, node);
	return NULL;
}

static inline bool sqsq_handle_is_current(const struct sqsq_receipt *receipt,
					  const struct sqsq_handle *handle)
{
	return receipt->lease == handle->opaque[1] && receipt->message->state == SQSQ_LEASED;
}

static __always_inline void sqsq_receipt_index(struct sqsq_queue *q, struct sqsq_message *message)
{
	sqsq_table_insert(&q->receipts, &q->pool, &message->receipt->node,
			  sqsq_sequence_hash(q, message->sequence));
}

/* Gives a message that has its sequence number a receipt, unless it has one. */
static __always_inline struct sqsq_receipt *sqsq_receipt_ensure(struct sqsq_queue *q,
								struct sqsq_message *message)
{
	struct sqsq_receipt *receipt = message->receipt;
	u32 cgroup;

	if (receipt)
		return receipt;
	cgroup = sqsq_current_cgroup();
	receipt = sqsq_pool_take(&q->pool, SQSQ_RECEIPT_CLASS, cgroup);
	if (unlikely(!receipt))
		return NULL;
	/* The other fields are written before they are read. */
	receipt->message = message;
	receipt->deadline.place = SQSQ_UNLINKED;
	receipt->lease = 0;
	receipt->first_received_ns = 0;
	receipt->in_holder.pprev = NULL;
	receipt->attempt = NULL;
	receipt->receive_count = 0;
	receipt->tries = 0;
	receipt->flags = 0;
	receipt->cgroup = cgroup;
	message->receipt = receipt;
	sqsq_receipt_index(q, message);
	return receipt;
}

static inline void sqsq_receipt_set_reason(struct sqsq_receipt *receipt, u32 reason)
{
	receipt->flags = (receipt->flags & ~SQSQ_END_REASONS) | reason;
}

static __always_inline void sqsq_lease_set_holder(struct sqsq_queue *q,
						  struct sqsq_receipt *receipt,
						  const struct sqsq_terms *terms)
{
	receipt->leased_at = q->now;
	receipt->holder = current->tgid;
	if (terms->holder)
		hlist_add_head(&receipt->in_holder, terms->holder);
}

/*
 * Leases the message that is next in its group, and has a receipt. The caller
 * updates the group and tells the timer, once for all that it leases.
 */
static __always_inline void sqsq_lease_start(struct sqsq_queue *q, struct sqsq_message *message,
					     const struct sqsq_terms *terms)
{
	struct sqsq_receipt *receipt = message->receipt;
	struct sqsq_group *group = message->group;

	sqsq_count_out(q, group, SQSQ_READY);
	sqsq_count_in(q, group, SQSQ_LEASED);
	message->state = SQSQ_LEASED;
	if (!q->fifo) {
		sqsq_group_step_over(group, message);
		if (unlikely(group->count[SQSQ_LEASED] == SQSQ_HEAVY_LEASES) &&
		    hlist_unhashed(&group->in_heavy))
			hlist_add_head(&group->in_heavy, &q->groups.heavy);
	}
	receipt->lease = ++q->last_lease;
	receipt->tries++;
	if (likely(!receipt->receive_count++))
		receipt->first_received_ns = terms->now_ns;
	else
		q->counters.redelivered++;
	sqsq_lease_set_holder(q, receipt, terms);
	sqsq_timeline_add(&q->deadlines, &receipt->deadline, terms->end);
}

#endif

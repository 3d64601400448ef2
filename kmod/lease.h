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

#include "message.h"

#define SQSQ_END_REASONS (SQSQ_MSG_LEASE_EXPIRED | SQSQ_MSG_RELEASED | SQSQ_MSG_HOLDER_CLOSED | \
			  SQSQ_MSG_REJECTED | SQSQ_MSG_SKIPPED)

/* What the leases of one receive have in common. */
struct sqsq_terms {
	ktime_t end;
	u64 now_ns;			/* on the wall clock */
	struct hlist_head *holder;	/* or NULL */
};

bool sqsq_lease_advance(struct sqsq_queue *q);
void sqsq_lease_end(struct sqsq_queue *q, struct sqsq_message *message, u32 reason);
void sqsq_lease_move_end(struct sqsq_queue *q, struct sqsq_receipt *receipt, ktime_t end);
void sqsq_lease_renew(struct sqsq_queue *q, struct sqsq_receipt *receipt,
		      const struct sqsq_terms *terms);
void sqsq_lease_undo(struct sqsq_queue *q, const struct sqsq_record *record);
void sqsq_lease_recall_later(struct sqsq_queue *q, struct sqsq_message *earlier);
void sqsq_lease_forgive(struct sqsq_queue *q, struct sqsq_receipt *receipt);
bool sqsq_lease_release_some(struct sqsq_queue *q, struct hlist_head *holder, bool forgive);

static __always_inline struct sqsq_terms sqsq_terms(const struct sqsq_queue *q, u64 visibility_ns,
						    struct hlist_head *holder)
{
	return (struct sqsq_terms){ q->now + visibility_ns, ktime_mono_to_real(q->now), holder };
}

/* Once, for all the leases that a receive has started. */
static __always_inline void sqsq_note_deliveries(struct sqsq_queue *q,
						 const struct sqsq_terms *terms, unsigned int count)
{
	q->counters.received += count;
	sqsq_timer_expect(q, terms->end, 0);
}

/* The key is odd, so equal hashes are equal numbers, and random, so patterns do not collide. */
static inline u64 sqsq_sequence_hash(const struct sqsq_queue *q, u64 sequence)
{
	return rol64(sequence * q->keys.sequence, 32);
}

static __always_inline u64 sqsq_handle_check(const struct sqsq_queue *q, u64 sequence, u64 lease)
{
	return (sequence * q->keys.handle[0] + lease) ^ q->keys.handle[1];
}

static __always_inline struct sqsq_handle sqsq_handle_make(const struct sqsq_queue *q, u64 sequence,
							   u64 lease)
{
	return (struct sqsq_handle){ { sequence, lease, sqsq_handle_check(q, sequence, lease) } };
}

static __always_inline bool sqsq_handle_is_valid(const struct sqsq_queue *q,
						 const struct sqsq_handle *handle)
{
	return handle->opaque[2] == sqsq_handle_check(q, handle->opaque[0], handle->opaque[1]);
}

/* Returns the receipt, or NULL if the message has gone, and in *@link what points to it. */
static __always_inline struct sqsq_receipt *sqsq_receipt_find(struct sqsq_queue *q,
							      const struct sqsq_handle *handle,
							      struct sqsq_table_node ***link)
{
	u64 hash = sqsq_sequence_hash(q, handle->opaque[0]);
	struct sqsq_table_node *node;

	for (*link = sqsq_table_bucket(&q->receipts, hash); (node = **link); *link = &node->next)
		if (likely(node->hash == hash))
			return container_of(node, struct sqsq_receipt, node);
	return NULL;
}

/* Returns the message's receipt, NULL if it has gone, or an error for a bad handle. */
static inline struct sqsq_receipt *sqsq_handle_find(struct sqsq_queue *q,
						    const struct sqsq_handle *handle)
{
	struct sqsq_table_node **link;

	if (!sqsq_handle_is_valid(q, handle))
		return ERR_PTR(-SQSQ_E_HANDLE);
	return sqsq_receipt_find(q, handle, &link);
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

/* Leaves out the fields that are always written before they are read. */
static __always_inline void sqsq_receipt_init(struct sqsq_receipt *receipt,
					      struct sqsq_message *message, u32 cgroup, u64 lease,
					      u64 first_received_ns, u32 deliveries)
{
	message->receipt = receipt;
	receipt->message = message;
	receipt->lease = lease;
	receipt->first_received_ns = first_received_ns;
	receipt->in_holder.pprev = NULL;
	receipt->attempt = NULL;
	receipt->receive_count = deliveries;
	receipt->tries = deliveries;
	receipt->flags = 0;
	receipt->came_back = false;
	receipt->recalled = false;
	receipt->cgroup = cgroup;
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
	sqsq_receipt_init(receipt, message, cgroup, 0, 0, 0);
	receipt->deadline.place = SQSQ_UNLINKED;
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

static __always_inline void sqsq_count_leases(struct sqsq_queue *q, struct sqsq_group *group,
					      unsigned long count)
{
	sqsq_count_out(q, group, SQSQ_READY, count);
	sqsq_count_in(q, group, SQSQ_LEASED, count);
	if (group->count[SQSQ_LEASED] >= SQSQ_HEAVY_LEASES && !q->fifo &&
	    hlist_unhashed(&group->in_heavy))
		hlist_add_head(&group->in_heavy, &q->groups.heavy);
}

static __always_inline void sqsq_count_ended_leases(struct sqsq_queue *q, struct sqsq_group *group,
						    unsigned long count)
{
	if (unlikely(sqsq_queue_at_lease_limit(q)))
		q->wait.news += count;
	sqsq_count_out(q, group, SQSQ_LEASED, count);
	if (unlikely(!hlist_unhashed(&group->in_heavy)) &&
	    group->count[SQSQ_LEASED] < SQSQ_HEAVY_LEASES)
		hlist_del_init(&group->in_heavy);
}

/*
 * Leases the message that is next in its group, and has a receipt. The caller
 * updates the group and calls sqsq_note_deliveries().
 */
static __always_inline void sqsq_lease_start(struct sqsq_queue *q, struct sqsq_message *message,
					     const struct sqsq_terms *terms)
{
	struct sqsq_receipt *receipt = message->receipt;
	struct sqsq_group *group = message->group;

	sqsq_count_leases(q, group, 1);
	message->state = SQSQ_LEASED;
	if (!q->fifo) {
		receipt->came_back = message != group->fresh;
		sqsq_group_step_over(group, message);
	}
	receipt->lease = ++q->last_lease;
	receipt->recalled = false;
	receipt->tries++;
	if (likely(!receipt->receive_count++))
		receipt->first_received_ns = terms->now_ns;
	else
		q->counters.redelivered++;
	sqsq_lease_set_holder(q, receipt, terms);
	sqsq_timeline_add(&q->deadlines, &receipt->deadline, terms->end);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Leases and handles
 *
 * The messages of one receive share a lease object, which has a slot for each of
 * them. The object is filed once, under the earliest end of its slots, and is freed
 * with its last message. Extending one message only writes its slot, so it needs no
 * memory. When the object falls due, it is filed again under whatever end is next.
 * A standard message that is delayed, or bound for the dlq, has a slot as well.
 *
 * A handle is the message's sequence number, the lease's number, and a check word.
 * A queue reuses neither number, and the check depends on a random key of that one
 * queue, so a handle cannot come to name anything else. The sequence number finds
 * the message, and the lease's number tells whether the handle is current. The check
 * word tells garbage from a message that has gone. It is no secret, since whoever
 * may use a handle may receive and delete anyway.
 *
 * A client that lost the answer to a FIFO receive can repeat it under the same
 * attempt id. That holds only while all of its leases are untouched, so an attempt
 * is freed with the first of them to change, and needs no timer.
 *
 * Every field here is under the lock of the queue.
 */
#ifndef SQSQ_LEASE_H
#define SQSQ_LEASE_H

#include "core/message.h"

#define SQSQ_LEASE_SLOTS 16

struct sqsq_slot {
	struct sqsq_message *message;	/* or NULL */
	ktime_t end;			/* KTIME_MAX for a message that is leaving */
};

struct sqsq_lease {
	struct sqsq_deadline deadline;	/* no later than any end of its slots */
	struct list_head in_holder;	/* or empty */
	struct list_head in_leaving;	/* it may have a message that is leaving; or empty */
	struct sqsq_lease *next;	/* of its receive; good while @receiving or @attempt */
	struct sqsq_attempt *attempt;
	u64 number;
	ktime_t started;
	pid_t pid;			/* of its holder, in the initial pid namespace */
	u32 cgroup;
	u16 detached;			/* a bit for each slot that has no holder */
	u8 class;
	u8 capacity;
	u8 ended;			/* slots that have been given back */
	bool receiving;			/* its receive has dropped the lock, and still needs it */
	bool repeated;			/* a later receive has been given it again */
	u32 used;			/* slots that have been given out */
	struct sqsq_slot slots[];
};

struct sqsq_attempt {
	struct sqsq_table_node node;	/* its key is the low half of the fingerprint */
	u64 fingerprint_high;
	ktime_t started;
	struct sqsq_lease *first;
	u32 count, size;		/* of the records that it gave */
	u32 cgroup;
};

/* The leases of a descriptor that releases them when it closes. */
struct sqsq_holder {
	struct list_head leases;	/* the newest first */
	u64 purges;			/* as the queue had it; if that differs, @leases is stale */
};

/* A queue's leases. lease.c and state.h write this. */
struct sqsq_leases {
	struct sqsq_deadlines deadlines;
	struct list_head leaving;
	struct list_head orphans;	/* their holder has closed, so they are due */
	bool orphans_were_stopped;	/* it closed while the queue was stopped */
	u64 last_number;
	u64 handle_key[2];		/* constant; the first is odd */
	struct sqsq_table index;	/* messages by sequence number */
	struct sqsq_table attempts;
};

/* One step of a delete, change-visibility or reject. */
#define SQSQ_ACKS_MAX 64

struct sqsq_acks {
	const struct sqsq_lease_op *ops;
	unsigned int count;		/* at least 1 */
	s32 statuses[SQSQ_ACKS_MAX];
};

/* lease.c */
void sqsq_leases_init(struct sqsq_queue *q);
struct sqsq_lease *sqsq_lease_create(struct sqsq_queue *q, unsigned int class, ktime_t end,
				     struct sqsq_holder *holder);
void sqsq_lease_free(struct sqsq_queue *q, struct sqsq_lease *lease);
void sqsq_lease_refile(struct sqsq_queue *q, struct sqsq_lease *lease);
void sqsq_lease_renew(struct sqsq_queue *q, struct sqsq_lease *lease, ktime_t end,
		      struct sqsq_holder *holder);
void sqsq_lease_end(struct sqsq_queue *q, struct sqsq_message *message, u32 reason);
void sqsq_lease_forgive(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_leases_orphan(struct sqsq_queue *q, struct sqsq_holder *holder);
void sqsq_leases_postpone(struct sqsq_queue *q, ktime_t by);
bool sqsq_leases_advance(struct sqsq_queue *q);
struct sqsq_message *sqsq_message_find(struct sqsq_queue *q, u64 sequence);
struct sqsq_attempt *sqsq_attempt_find(struct sqsq_queue *q, struct sqsq_fingerprint id,
				       unsigned int max);
void sqsq_attempt_add(struct sqsq_queue *q, struct sqsq_fingerprint id, struct sqsq_lease *first,
		      u32 count, u32 size);
void sqsq_attempt_forget(struct sqsq_queue *q, struct sqsq_attempt *attempt);

/* ack.c. These need the lock, and the last two may drop and retake it. */
typedef void sqsq_answer_t(struct sqsq_queue *q, struct sqsq_acks *acks);
int sqsq_check_deletes(struct sqsq_queue *q, struct sqsq_acks *acks);
sqsq_answer_t sqsq_delete, sqsq_change_visibility, sqsq_reject;

/* poison.c. The first two are followed by sqsq_poison_move(), which may drop the lock. */
int sqsq_poison_apply(struct sqsq_queue *q, struct sqsq_message *message);
int sqsq_poison_send_away(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_poison_move(struct sqsq_queue *q);
void sqsq_poison_move_or_hold(struct sqsq_queue *q);

#define SQSQ_ATTEMPT_CLASS sqsq_class_for(ALIGN(sizeof(struct sqsq_attempt), 8))

static inline struct sqsq_slot *sqsq_message_slot(const struct sqsq_message *message)
{
	return &message->lease->slots[message->slot];
}

static inline bool sqsq_handle_is_current(const struct sqsq_message *message,
					  const struct sqsq_handle *handle)
{
	return message->state == SQSQ_LEASED && message->lease->number == handle->opaque[1];
}

#endif

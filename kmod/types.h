/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: What a queue holds
 *
 *	queue --- group --- message --- receipt --- origin
 *	                       \
 *	                        blob
 *
 * A message that is only waiting is one small object. What it takes to lease it
 * is in a receipt, which it gets when it is first received, and what it takes
 * to send it home from a dlq is in an origin. A large message has a blob.
 *
 * Every field is under the lock of the queue that the object is in.
 */
#ifndef SQSQ_TYPES_H
#define SQSQ_TYPES_H

#include "copy.h"
#include "queue.h"

/*
 * A FIFO group keeps its messages in sequence, whatever their states. A tenant
 * keeps the ready ones together, so that a receive need not search:
 *
 *	leased, delayed, held ... | came back ... | never received ...
 *	                            ^next           ^fresh
 *
 * A FIFO group lends one of those pointers to replay.c.
 */
struct sqsq_group {
	struct sqsq_table_node node;
	struct list_head messages;
	struct list_head in_place;	/* on groups.lists[place] */
	struct sqsq_message *next;
	union {
		struct sqsq_message *fresh;
		struct sqsq_message *last_replayed;
	};
	unsigned long count[SQSQ_STATES];
	u64 visit;			/* marked by a receive (tenant) or a redrive (FIFO) */
	u64 overtaken_below;		/* FIFO: a lower sequence number is overtaken */
	u64 known_from;			/* FIFO: @missing counts no lower sequence number */
	struct sqsq_deadline reprieve;	/* when its last pause, or FIFO hold, ended */
	struct hlist_node in_heavy;
	struct sqsq_account *payer;	/* a reference, if another user's dead letter made it */
	u32 missing;			/* FIFO: left undeleted, and have not come back */
	u32 cgroup;
	u8 place;			/* enum sqsq_place */
	bool active;			/* it has a message */
	bool paused;
	bool gap;			/* FIFO: the next message to arrive follows a gap */
	u8 name_len;
	u8 name_words;
	char name[] __aligned(8);	/* as a record has it */
};

#define SQSQ_MARK_LARGE		BIT(0)
#define SQSQ_MARK_MOVED		BIT(1)	/* it has an origin */
#define SQSQ_MARK_AFTER_GAP	BIT(2)
#define SQSQ_MARK_OVERTAKEN	BIT(3)	/* in a queue that it has left */

struct sqsq_message {
	struct list_head in_group;
	struct list_head in_queue;
	struct sqsq_group *group;
	struct sqsq_receipt *receipt;
	u64 sequence;
	ktime_t arrived;		/* in this queue */
	u64 sent_ns;
	kuid_t sender;
	u32 cgroup;
	u16 attributes_len;		/* both zero for a large message */
	u16 body_len;
	u8 dedup_id_len;
	u8 words;			/* the size of @fields, in 8 bytes */
	u8 state;
	u8 marks;
	/*
	 * The dedup id, attributes and body just as a record has them, so that a
	 * receive is one copy. If large: the dedup id, and a pointer to the blob.
	 */
	u8 fields[] __aligned(8);
};

struct sqsq_receipt {
	struct sqsq_table_node node;
	struct sqsq_message *message;
	struct sqsq_deadline deadline;	/* on the queue's deadlines, or on its leaving */
	u64 lease;			/* the number of its latest lease in the queue */
	ktime_t leased_at;
	u64 first_received_ns;
	struct hlist_node in_holder;	/* if the holder releases on close */
	struct sqsq_attempt *attempt;
	struct sqsq_receipt *next_in_attempt;
	struct sqsq_origin *origin;
	u32 receive_count;
	u32 tries;			/* deliveries from this queue, towards max_receives */
	u16 flags;			/* SQSQ_MSG_* that are history */
	bool came_back;			/* standard: it was leased from before @fresh */
	bool recalled;			/* FIFO: its lease ended with that of an earlier one */
	pid_t holder;			/* in the initial pid namespace */
	u32 cgroup;
};

struct sqsq_origin {
	struct sqsq_message *message;
	struct sqsq_id id;
	struct sqsq_id source;		/* the queue to return to and its number there, or zero */
	struct sqsq_account *payer;	/* a reference; NULL if the queue's owner pays */
	struct sqsq_deadline sent;	/* standard: retention counts from here */
	u32 cgroup;
	bool after_gap;			/* in the source */
};

/* The leases that one receive with an attempt id took. */
struct sqsq_attempt {
	struct sqsq_table_node node;	/* its hash is the low half of the fingerprint */
	u64 fingerprint_high;
	ktime_t started;
	struct sqsq_receipt *first, *last;
	unsigned int count;
	u32 cgroup;
	bool repeated;
};

#define SQSQ_ORIGIN_CLASS	SQSQ_CLASS(sizeof(struct sqsq_origin))
#define SQSQ_RECEIPT_COST	(SQSQ_RECEIPT_SIZE + SQSQ_TABLE_SHARE)

static_assert(sizeof(struct sqsq_receipt) <= SQSQ_RECEIPT_SIZE);

/* The messages of a queue or group that users see as in flight. */
static inline unsigned long sqsq_in_flight(const unsigned long count[SQSQ_STATES])
{
	return count[SQSQ_LEASED] + count[SQSQ_LEAVING];
}

static inline struct sqsq_message *sqsq_queue_oldest(struct sqsq_queue *q)
{
	return list_first_entry_or_null(&q->messages, struct sqsq_message, in_queue);
}

static inline struct sqsq_message *sqsq_queue_after(struct sqsq_queue *q,
						    struct sqsq_message *message)
{
	if (list_is_last(&message->in_queue, &q->messages))
		return NULL;
	return list_next_entry(message, in_queue);
}

static inline struct sqsq_message *sqsq_group_head(struct sqsq_group *group)
{
	return list_first_entry_or_null(&group->messages, struct sqsq_message, in_group);
}

static inline struct sqsq_message *sqsq_group_after(struct sqsq_message *message)
{
	if (list_is_last(&message->in_group, &message->group->messages))
		return NULL;
	return list_next_entry(message, in_group);
}

#endif

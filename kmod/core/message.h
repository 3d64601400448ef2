/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Messages and groups
 *
 * A queue is a set of groups, and a group is a list of messages. A message is one
 * slab object, which is also on its queue's list in the order of arrival. A large
 * one points to its body, and one that came from another queue ends with its origin.
 *
 * A group that has something to deliver is on a ready list, so a receive takes the
 * first group there and never searches. A FIFO group is ready while its head is and
 * it has no lease. A tenant, the group of a standard queue, is ready while any of
 * its messages is. If it holds a lease it is on a second list, which is how a flood
 * or slow work yields to other tenants.
 *
 * A group that has been emptied stays in the table as idle, since its name is likely
 * to come again. It counts as a spare object, and no caller can tell that it exists.
 *
 * Every field here is under the lock of the queue that the object is in.
 */
#ifndef SQSQ_MESSAGE_H
#define SQSQ_MESSAGE_H

#include "util/body.h"
#include "util/deadline.h"
#include "util/table.h"

struct sqsq_queue;

/* A fifth state, which users never see: still in its place, but bound for the dlq. */
#define SQSQ_LEAVING	(SQSQ_HELD + 1)
#define SQSQ_STATES	(SQSQ_LEAVING + 1)

#define SQSQ_END_REASONS (SQSQ_MSG_LEASE_EXPIRED | SQSQ_MSG_RELEASED | SQSQ_MSG_HOLDER_CLOSED | \
			  SQSQ_MSG_REJECTED | SQSQ_MSG_SKIPPED)
#define SQSQ_HISTORY_FLAGS (SQSQ_END_REASONS | SQSQ_MSG_REPLAYED | SQSQ_MSG_DEAD_LETTER | \
			    SQSQ_MSG_RECOVERED)

/* A message's flags are those, SQSQ_MSG_AFTER_GAP, SQSQ_MSG_OVERTAKEN, and these. */
#define SQSQ_LARGE	BIT(11)
#define SQSQ_MOVED	BIT(12)	/* it has an origin */
#define SQSQ_INDEXED	BIT(13)	/* it has a history, and a handle can find it */
#define SQSQ_RECALLED	BIT(14)	/* FIFO: its lease ended with that of an earlier message */
#define SQSQ_DUPLICATED	SQSQ_RECALLED	/* standard: chaos has brought it back once */
#define SQSQ_CAME_BACK	BIT(15)	/* standard: it was leased from before its tenant's @fresh */
#define SQSQ_TO_RECALL	SQSQ_CAME_BACK	/* FIFO: its lease is about to be recalled */

struct sqsq_message {
	struct list_head in_group;
	struct list_head in_queue;
	struct sqsq_table_node node;	/* its key is the sequence number */
	struct sqsq_group *group;
	union {
		struct sqsq_lease *lease;	/* if sqsq_state_has_slot() */
		u64 last_lease;			/* or else the number of its last one */
	};
	ktime_t arrived;		/* in this queue */
	u64 sent_ns;
	u64 first_received_ns;
	kuid_t sender;
	u32 cgroup;
	union {
		struct {
			u32 receive_count;
			u16 tries;	/* deliveries that count towards max_receives */
			u16 flags;
		};
		u64 history;		/* zero for a small message that has only waited */
	};
	u16 attributes_len;		/* both zero for a large message */
	u16 body_len;
	u8 dedup_id_len;
	u8 words;			/* of @fields, without a pointer to a body */
	u8 state;
	u8 slot;			/* in @lease */
	/*
	 * The dedup id, attributes and body just as a record has them, so that a
	 * receive is one copy. If it is large: the dedup id, and a pointer to the body.
	 */
	u8 fields[] __aligned(8);
};

struct sqsq_origin {
	struct sqsq_message *message;
	struct sqsq_id id;
	struct sqsq_id source;		/* the queue to return to and its number there, or zero */
	struct sqsq_account *payer;	/* a reference; NULL if the queue's owner pays */
	struct sqsq_deadline sent;	/* a standard queue's retention counts from here */
	bool after_gap;			/* in the source */
} __aligned(8);

/* What a new message is made of. 8 bytes after each part must be readable. */
struct sqsq_contents {
	struct sqsq_label dedup_id;
	const u8 *attributes, *body;
	u32 attributes_len, body_len;	/* both zero with @large */
	struct sqsq_body *large;	/* the message takes this reference */
	u64 sent_ns;
	kuid_t sender;
};

static inline bool sqsq_is_after_gap(const struct sqsq_message *message)
{
	return message->flags & SQSQ_MSG_AFTER_GAP;
}

enum sqsq_place {
	SQSQ_READY_LIST,	/* a FIFO group, or a tenant without a lease */
	SQSQ_BUSY_LIST,		/* a tenant that is ready, but holds a lease */
	SQSQ_PAUSED_LIST,
	SQSQ_REMEMBERED_LIST,	/* empty, but kept for its gap and its dead letters */
	SQSQ_LISTS,
	SQSQ_BLOCKED = SQSQ_LISTS,	/* it has nothing to deliver */
	SQSQ_IDLE,
};

/*
 * A FIFO group keeps its messages in sequence, whatever their states. A tenant
 * keeps the ready ones together, so that a receive need not search:
 *
 *	leased, delayed, held ... | came back ... | never received ...
 *	                            ^next           ^fresh
 */
struct sqsq_group {
	struct sqsq_table_node node;	/* its key is the hash of the name */
	struct list_head messages;
	struct list_head in_place;	/* on groups.lists[place] */
	struct list_head in_idle;	/* it has been idle, and may still be; or empty */
	union {
		struct {
			struct sqsq_message *next, *fresh;	/* tenant */
		};
		unsigned long gap_cut[2];	/* FIFO: the follower's own; zero at first */
	};
	u32 count[SQSQ_STATES];
	u32 missing;			/* FIFO: left undeleted, and have not come back */
	u64 overtaken_below;		/* FIFO: a lower sequence number is overtaken */
	u64 known_from;			/* FIFO: @missing counts no lower sequence number */
	struct sqsq_message *last_replayed;	/* FIFO: where a redrive resumes its search */
	u64 visit;			/* marked by a receive (tenant) or a redrive (FIFO) */
	struct sqsq_deadline restart;	/* retention starts again: a pause or FIFO hold ended */
	struct hlist_node in_heavy;
	struct sqsq_account *payer;	/* a reference, if another user's dead letter made it */
	u32 cgroup;
	u16 cost;
	u8 place;			/* enum sqsq_place */
	bool paused;
	bool gap;			/* FIFO: the next message to arrive follows a gap */
	bool notable;			/* a save needs more than its messages: see follow.h */
	u8 name_len;
	u8 name_words;
	char name[] __aligned(8);	/* as a field */
};

/* A queue's groups. group.c and state.h write this. */
struct sqsq_groups {
	struct list_head lists[SQSQ_LISTS];
	unsigned long listed[SQSQ_LISTS];
	unsigned long with_lease, with_hold;
	unsigned long remembered_bytes, idle_bytes, idle_count;
	struct list_head idle;		/* the oldest first */
	struct hlist_head heavy;	/* tenants that may be noisy */
	unsigned int passed_over;	/* picks since the busy list had a turn */
	/* A purge clears all the fields above. */
	u64 last_visit;			/* see sqsq_group.visit */
	struct sqsq_group *shared;	/* constant: the tenant of messages without a group */
	hsiphash_key_t key;		/* constant */
	struct sqsq_table table;
};

/* A tenant is noisy with this many leases, if they are over a tenth of all. */
#define SQSQ_HEAVY_LEASES	30
/* A purge and the group listing go through the paused groups in one hold of the lock. */
#define SQSQ_PAUSED_GROUPS_MAX	1024

/* group.c */
int sqsq_groups_init(struct sqsq_queue *q);
void sqsq_groups_clear(struct sqsq_queue *q);
struct sqsq_group *sqsq_group_find(struct sqsq_queue *q, struct sqsq_label name);
struct sqsq_group *sqsq_group_create(struct sqsq_queue *q, struct sqsq_label name, u32 hash);
struct sqsq_group *sqsq_group_get(struct sqsq_queue *q, struct sqsq_label name);
void sqsq_group_sponsor(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_account *payer);
void sqsq_group_update(struct sqsq_queue *q, struct sqsq_group *group);
void sqsq_group_set_aside(struct sqsq_queue *q, struct sqsq_group *group);
void sqsq_group_free(struct sqsq_queue *q, struct sqsq_group *group);
void sqsq_group_reset(struct sqsq_queue *q, struct sqsq_group *group);
bool sqsq_group_make_room(struct sqsq_queue *q, unsigned long cost, struct sqsq_group *keep);
bool sqsq_group_evict_idle(struct sqsq_queue *q);
unsigned long sqsq_groups_with_messages(const struct sqsq_queue *q);
bool sqsq_group_is_noisy(const struct sqsq_queue *q, const struct sqsq_group *group);

/* Where a message that becomes ready goes among those of its tenant. */
enum sqsq_position {
	SQSQ_AT_FRONT,
	SQSQ_BEFORE_FRESH,
	SQSQ_AT_BACK,
};

/* message.c */
struct sqsq_message *sqsq_message_create(struct sqsq_queue *q, const struct sqsq_contents *contents,
					 const struct sqsq_origin *origin);
struct sqsq_message *sqsq_message_clone(struct sqsq_queue *q, const struct sqsq_message *message,
					const struct sqsq_origin *origin);
void sqsq_message_add(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *message,
		      struct list_head *before);
void sqsq_message_move_in(struct sqsq_queue *q, struct sqsq_group *group,
			  struct sqsq_message *message, struct list_head *before);
void sqsq_message_count_extras(struct sqsq_queue *q, struct sqsq_message *message, long sign);
void sqsq_message_make_ready(struct sqsq_queue *q, struct sqsq_message *message,
			     enum sqsq_position position);
void sqsq_message_park(struct sqsq_queue *q, struct sqsq_message *message, unsigned int state);
void sqsq_message_rejoin(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_remove(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_lose(struct sqsq_queue *q, struct sqsq_message *message);
unsigned long sqsq_message_cost(const struct sqsq_message *message);

static inline u64 sqsq_sequence(const struct sqsq_message *message)
{
	return message->node.key;
}

/* The size of the fields that belong in its record, which a pointer to a body does not. */
static inline size_t sqsq_message_inline_size(const struct sqsq_message *message)
{
	return 8UL * message->words;
}

/* NULL for a small message. */
static inline struct sqsq_body *sqsq_message_body(const struct sqsq_message *message)
{
	if (likely(!(message->flags & SQSQ_LARGE)))
		return NULL;
	return *(struct sqsq_body **)(message->fields + sqsq_message_inline_size(message));
}

/* NULL unless the message came from another queue. */
static inline struct sqsq_origin *sqsq_message_origin(const struct sqsq_message *message)
{
	if (likely(!(message->flags & SQSQ_MOVED)))
		return NULL;
	return (struct sqsq_origin *)(message->fields + sqsq_message_inline_size(message) +
				      (message->flags & SQSQ_LARGE ? 8 : 0));
}

static __always_inline unsigned long sqsq_class_for_message(size_t words, unsigned int flags)
{
	words += sizeof(struct sqsq_message) / 8;
	if (unlikely(flags & (SQSQ_LARGE | SQSQ_MOVED)))
		words += !!(flags & SQSQ_LARGE) +
			 (flags & SQSQ_MOVED ? sizeof(struct sqsq_origin) / 8 : 0);
	return sqsq_classes_by_words[words];
}

static inline unsigned long sqsq_message_class(const struct sqsq_message *message)
{
	return sqsq_class_for_message(message->words, message->flags);
}

/* A message pays for a lease from the start, so that a full queue can be drained. */
#define SQSQ_LEASE_COST (SQSQ_SMALL_LEASE_SIZE + SQSQ_TABLE_SHARE)

static inline unsigned long sqsq_class_cost(unsigned long class)
{
	return sqsq_class_size(class) + SQSQ_LEASE_COST;
}

static __always_inline size_t sqsq_contents_words(const struct sqsq_contents *contents)
{
	return sqsq_field_words(contents->dedup_id.len) +
	       sqsq_field_words(contents->attributes_len) + sqsq_field_words(contents->body_len);
}

static inline void sqsq_message_set_reason(struct sqsq_message *message, u32 reason)
{
	message->flags = (message->flags & ~SQSQ_END_REASONS) | reason;
}

/* Keeps the last delivery from counting towards max_receives. Chaos may have done so already. */
static inline void sqsq_message_uncount(struct sqsq_message *message)
{
	message->tries -= !!message->tries;
}

static inline enum sqsq_state sqsq_visible_state(const struct sqsq_message *message)
{
	return message->state == SQSQ_LEAVING ? SQSQ_LEASED : message->state;
}

static inline struct sqsq_label sqsq_group_name(const struct sqsq_group *group)
{
	return (struct sqsq_label){ group->name, group->name_len };
}

static inline unsigned long sqsq_group_class(size_t name_len)
{
	return sqsq_class_for(sizeof(struct sqsq_group) + SQSQ_FIELD_SIZE(name_len));
}

static inline unsigned long sqsq_group_cost(size_t name_len)
{
	return sqsq_class_size(sqsq_group_class(name_len)) + SQSQ_TABLE_SHARE;
}

/* The messages of a group that users see as in flight. */
static inline unsigned long sqsq_group_in_flight(const struct sqsq_group *group)
{
	return group->count[SQSQ_LEASED] + group->count[SQSQ_LEAVING];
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

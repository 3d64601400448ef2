/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model: queues as the documents describe them, in plain lists that are
 * searched from end to end. It makes no system call and shares no code with
 * the module.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <sqsq.h>
#include <stdbool.h>
#include <sys/queue.h>

/* Groups go by number. Group 0 is the tenant of messages that have none. */
#define GROUPS 40
#define ATTEMPT_IDS 3

struct client;

struct bytes {
	const char *start;
	size_t len;
};

struct message {
	TAILQ_ENTRY(message) link;
	long number;			/* names it in the trace */
	struct sqsq_id id;		/* zero until the module has shown it */
	uint64_t sequence;		/* likewise */
	int group;
	char dedup_id[SQSQ_LABEL_SIZE];
	struct bytes attributes, body;

	enum sqsq_state state;
	unsigned int flags;		/* SQSQ_MSG_* */
	unsigned int open_flags;	/* those that the module may show either way */
	unsigned int receive_count;
	unsigned int deliveries;	/* from this queue */
	bool follows_queue_delay;
	bool recalled;			/* its lease ended with an earlier one of its group */
	bool maybe_leased_since;	/* that recall, by a receive that faulted */
	uint64_t sent, first_received, leased, entered, retained_from;
	uint64_t spared_until;		/* the end of its last hold or pause in this queue */
	uint64_t until;			/* the end of its lease or delay */

	/* These are stamps. */
	uint64_t renewed;		/* when it last became the queue's newest */
	uint64_t lease;
	uint64_t lease_changed;
	uint64_t earliest_place, latest_place;	/* in its tenant's line */

	struct queue *queue;		/* NULL once it has gone */
	const struct client *holder;
	bool detached;
	struct queue *home;		/* where it was first sent */
	struct queue *source;		/* what it is a dead letter of */
	uint64_t source_sequence;
	bool after_gap_at_source;

	/* The checker's marks. */
	struct sqsq_handle handle;
	unsigned int seen_by;		/* a bit for each walk */
	bool poisoned;
};

struct group {
	bool paused;
	bool gap;			/* its next arrival follows a loss */
	bool gap_is_open;		/* or may be said to */
	unsigned int lost;		/* messages that have not been redriven back */
	uint64_t last_deleted;		/* the highest such sequence number */
};

struct dedup_entry {
	TAILQ_ENTRY(dedup_entry) link;
	const struct message *original;
	struct sqsq_id id;		/* as it was sent */
	int scope;			/* a group, or 0 for the queue */
	uint64_t sent;
};

struct attempt {
	uint64_t made, stamp;
	unsigned int count;
	struct message *messages[SQSQ_BATCH_MAX];
};

struct queue {
	int slot;			/* names it in the trace */
	const char *name;
	uint64_t id;
	bool fifo, paused, destroyed;
	bool was_small;			/* so it may have given up what it remembered */
	const struct client *creator;	/* of a temporary queue */
	uint64_t created, modified, resumed;
	struct sqsq_settings settings;	/* as given: see settings_in_force() */
	struct queue *dlq;

	/* The messages of any one group are in that group's order. */
	TAILQ_HEAD(, message) messages;
	unsigned int depth;
	struct group groups[GROUPS];
	TAILQ_HEAD(, dedup_entry) dedup_entries;
	struct attempt attempts[ATTEMPT_IDS];
	uint64_t last_sequence;
	bool may_have_higher;		/* a message has come and gone with its number unseen */
	uint64_t purged_sequence;	/* the last one at the latest purge */
	unsigned int yields;		/* picks in a row that passed over tenants with leases */
	struct sqsq_counters counters;

	/* The checker's own descriptor, and what it last expected of it. */
	struct client *observer;
	bool was_readable;
	/* The last to post, whose ring may still hold messages, and when that was. */
	const struct client *poster;
	uint64_t posted;
};

/* The body may remove or move @each. */
#define for_each_message(each, queue)						\
	for (struct message *(each) = TAILQ_FIRST(&(queue)->messages), *following;	\
	     (each) && (following = TAILQ_NEXT(each, link), true); (each) = following)

/* The model's clock, which stands still between ticks. */
extern uint64_t now;

/* ---- rules_message.c --------------------------------------------------- */

/* Orders events: each stamp is higher than the last. */
uint64_t stamp(void);
size_t payload(const struct message *message);
struct message *find_message(struct queue *queue, struct sqsq_id id);
struct message *head_of(struct queue *queue, int group);
struct message *next_in_group(const struct message *message);
#define ANY_GROUP (-1)
unsigned int count_in_state(struct queue *queue, int group, enum sqsq_state state);

void mark(struct message *message, unsigned int flag);
bool may_have_gap(const struct queue *queue, int group);
unsigned int open_flags(const struct message *message);
void enter(struct queue *queue, struct message *message, struct message *before);
void append(struct queue *queue, struct message *message);
void leave(struct queue *queue, struct message *message);
void lose(struct queue *queue, struct message *message);
void delete_message(struct queue *queue, struct message *deleted);
void restart_retention(struct queue *queue, struct message *unheld);
void reprieve(struct queue *queue, int group);
void purge(struct queue *queue);

/* ---- rules_lease.c ----------------------------------------------------- */

bool is_exhausted(const struct queue *queue, const struct message *message);
bool is_on_last_delivery(const struct queue *queue, const struct message *message);
bool is_paused(const struct queue *queue, int group);
bool at_in_flight_limit(struct queue *queue);
/* A bit for each group that a receive could take from. */
uint64_t available_groups(struct queue *queue);
void start_lease(struct queue *queue, struct message *message, const struct client *holder,
		 uint64_t visibility);
void set_reason(struct message *message, unsigned int reason);
void end_lease(struct queue *queue, struct message *message, unsigned int reason);
void recall_later_leases(struct queue *queue, struct message *earlier);
bool has_expired(struct queue *queue, const struct message *message, uint64_t retention);
/* Applies every deadline up to now. */
void catch_up(struct queue *queue);

/* ---- rules_poison.c ---------------------------------------------------- */

bool has_dlq(const struct queue *queue);
void dead_letter(struct queue *queue, struct message *message);
void apply_poison_policy(struct queue *queue, struct message *message);
void reject_message(struct queue *queue, struct message *message);
void retry_message(struct queue *queue, struct message *message);
bool is_overtaken_at_source(const struct message *message);
bool has_later_lease_at_source(const struct message *message);
void return_to_source(struct queue *dlq, struct message *message);
void resend(struct queue *dlq, struct message *message, struct queue *target);

/* ---- rules_settings.c -------------------------------------------------- */

/* The numeric settings go by the number of their SQSQ_SET_* bit. */
#define NUMERIC_SETTINGS 16
/* The dlq has a bit among them, but is a name. */
#define for_each_setting(i) \
	for (int (i) = 0; (i) < NUMERIC_SETTINGS; (i) += 2U << (i) == SQSQ_SET_DLQ ? 2 : 1)
__u64 *setting(struct sqsq_settings *settings, int index);
uint64_t given_in(struct sqsq_settings *change);
struct sqsq_settings default_settings(bool fifo, bool temporary);
struct sqsq_settings settings_in_force(const struct queue *queue);
unsigned int max_receives(const struct queue *queue);
void merge_settings(struct sqsq_settings *settings, struct sqsq_settings *change);
void apply_settings(struct queue *queue, struct sqsq_settings *change, struct queue *dlq);

#endif

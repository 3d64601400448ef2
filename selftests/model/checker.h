/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checker: each step makes a random call, holds the answer against the
 * model, and moves the model on. Where the documents allow several answers, it
 * checks that the module gave one of them and follows that one.
 */
#ifndef MODEL_CHECKER_H
#define MODEL_CHECKER_H

#include "../common/helpers.h"
#include "model.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define QUEUES 4
#define CLIENTS 8

struct selection {
	int group;			/* or ANY_GROUP */
	struct sqsq_selector selector;
};

/* A descriptor. */
struct client {
	struct sqsq *descriptor;
	struct queue *queue;
	int slot;			/* CLIENTS for an observer */
	unsigned int flags;		/* its rights, and the other flags of its bind */
	uint64_t peek_began;		/* a stamp, or 0 if no peek is under way */
	struct selection peeking;
};

/* What a round keeps to, so that rounds differ in more than their noise. */
struct profile {
	unsigned int queues, fifo_queues, groups;
	unsigned int depth;		/* sends thin out beyond it */
	unsigned int batch;
	unsigned int steps_per_tick;	/* at most */
	unsigned int audit_period;	/* in steps; a look may hide a lazy module's faults */
	bool small_queues;
	bool epoll;
};

extern struct profile profile;
/* One seed alone is run, and its whole trace is shown. */
extern bool replaying;
extern struct queue *queues[QUEUES];	/* NULL while the name is free */
extern struct client clients[CLIENTS];

/* ---- random.c ---------------------------------------------------------- */

void seed_random(uint64_t seed);
uint64_t below(uint64_t limit);
bool one_in(unsigned int odds);
#define one_of(...) \
	((const uint64_t[]){ __VA_ARGS__ }[below(ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))])
struct bytes random_bytes(size_t len);
unsigned int random_batch(void);
int random_group(const struct queue *queue);
const char *group_name(int group);
/* NULL if the queue is empty. */
struct message *random_message(struct queue *queue);
struct selection select_all(void);
struct selection random_selection(struct queue *queue);
bool is_selected(const struct selection *selection, const struct message *message);

/* ---- clock.c ----------------------------------------------------------- */

/* The exit status of a round whose calls ran into the time kept for deadlines. */
#define ROUND_OVERRAN 2

void start_ticking(void);
void pass_ticks(unsigned int ticks);
/* Waits for the next tick if this one has no room for another step. */
void make_time_for_a_step(void);
void leave_if_overrun(void);
uint64_t random_period(unsigned int max_ticks);
/* A wait that ends before any deadline does. */
#define BRIEF_WAIT (200 * SQSQ_USEC)
/* These turn the module's times into the model's. */
uint64_t moment_of(uint64_t timestamp);
uint64_t whole_ticks(uint64_t age);

/* ---- trace.c ----------------------------------------------------------- */

/* Every value is a long, and is formatted only if the round fails. */
#define TRACE_VALUES 8
void add_to_trace(const char *format, const long values[TRACE_VALUES]);
#define trace(format, ...) add_to_trace(format, (const long[TRACE_VALUES]){ __VA_ARGS__ })
/* A failure shows the model of this queue, and names this message or NULL. */
void focus_on(struct queue *queue, const struct message *message);
__attribute__((noreturn, format(printf, 3, 4)))
void disagree(const char *file, int line, const char *format, ...);

#define expect(condition) \
	((condition) ? (void)0 : disagree(__FILE__, __LINE__, "expected %s", #condition))
#define expect_equal(actual, expected) ({						\
	long long is = (actual), should_be = (expected);				\
											\
	if (is != should_be)								\
		disagree(__FILE__, __LINE__, "%s is %lld, not %lld", #actual, is, should_be); \
})

/* For a function that has a pointer "actual" and a structure "expected". */
#define expect_field(name) expect_equal(actual->name, expected.name)

/* ---- call.c ------------------------------------------------------------ */

#define CALL(args, call_flags) { .size = sizeof(args), .flags = (call_flags) }
/* Returns the ioctl's result, or the negated sqsq_call.error. */
int call(const struct client *client, unsigned long number, struct sqsq_call *args);

struct batch_outcome {
	int succeeded, first_error;
};

void tally(struct batch_outcome *outcome, int status);
void check_outcome(const struct batch_outcome *outcome, int result, const struct sqsq_call *args);

/* ---- record.c ---------------------------------------------------------- */

#define RECORDS_ROOM (8 * MIB)
size_t record_size(const struct message *message);
const struct sqsq_record *next_record(const struct sqsq_record *record);
void check_record(struct queue *queue, struct message *message, const struct sqsq_record *record);

/* ---- audit.c ----------------------------------------------------------- */

void check_stat(struct queue *queue);
bool is_refusal_for_room(int status);
/* These hold the module's word on room against a message of @size bytes. */
void check_refusal_for_room(struct queue *queue, int status, size_t size);
void check_room_for(struct queue *queue, size_t size);
void step_poll(struct client *client);
void watch_for_edges(struct queue *queue);
void check_edges(void);

/* ---- The steps, a file for each kind ----------------------------------- */

struct queue *queue_named(const char *name);
const char *queue_name(unsigned int slot);
bool is_fifo_name(const char *name);
/* The error for @name as the dlq or redrive target of the queue @from, or 0. */
int target_error(const char *from, const char *name);
void check_queue_info(const struct queue *queue, const struct sqsq_queue_info *info);
void step_bind(struct client *client);
void step_close(struct client *client);
void step_purge(struct client *client);
void step_destroy(struct client *client);
void step_list(struct client *client);

/* For @queue, or if that is NULL for a new one. Returns the error that it deserves, or 0. */
int random_change(struct sqsq_settings *change, const char *name, const struct queue *queue);
void step_set(struct client *client);

#define PACKED_RECORD_MAX \
	(sizeof(struct sqsq_send_record) + 2 * (size_t)SQSQ_LABEL_SIZE + SQSQ_PACKED_MAX)

/* A message to send, and the error that it deserves. */
struct entry {
	struct message *message;
	struct sqsq_send_record header;
	int error;
};

struct entry random_entry(struct queue *queue);
/* Returns the end of the record. */
char *pack(char *out, struct entry *entry);
/* NULL unless @message is a duplicate. It gives the message its body's id, if it needs that. */
const struct dedup_entry *find_original(struct queue *queue, struct message *message);
void check_entry(struct queue *queue, const struct entry *entry,
		 const struct sqsq_send_result *result);
void step_send(struct client *client);

void step_post(struct client *client);
/* Has the module take in those posts that the next step could otherwise get ahead of. */
void settle_posts(const struct client *client, bool may_change_a_dlq);

/* Between these two, the caller makes the call and checks its deletes. */
void plan_receive(struct client *client, struct sqsq_receive_args *args);
void follow_receive(const struct sqsq_receive_args *args, int result);
void step_receive(struct client *client);

struct lease_batch {
	unsigned int count;
	struct sqsq_lease_op ops[SQSQ_BATCH_MAX];
	const struct issued_handle *issued[SQSQ_BATCH_MAX];
};

void remember_handle(struct queue *queue, struct message *message);
void pick_handles(struct queue *queue, struct lease_batch *batch);
/* 0 if the entry's lease is running, or else why it is not. */
int lease_error(struct queue *queue, const struct lease_batch *batch, unsigned int index);
struct batch_outcome check_ops(struct queue *queue, unsigned long number,
			       const struct lease_batch *batch);
void step_delete(struct client *client);
void step_change_visibility(struct client *client);
void step_reject(struct client *client);

void step_exchange(struct client *client);

void step_control(struct client *client);
void step_redrive(struct client *client);

/* A walk must visit once each selected message that was there when it began. */
void start_walk(const struct client *client);
struct message *visit(const struct client *client, const struct selection *selection,
		      struct sqsq_id id);
void check_walk_is_complete(const struct client *client, const struct selection *selection,
			    uint64_t began);
/* Peeks at the whole queue. The records last until the next call. */
const struct sqsq_record *peek_at_all(struct queue *queue, int *count);
/* Takes from the module the ids and sequence numbers of messages that moved here. */
void learn_arrivals(struct queue *queue);
/* NULL unless a group is selected and has one. */
struct message *selected_head(struct queue *queue, const struct selection *selection);
void check_contents(struct queue *queue);
void step_peek(struct client *client);

/* Fills in what the listing should say of @group, and returns its head. */
struct message *describe_group(struct queue *queue, int group, struct sqsq_group_info *info);
void step_groups(struct client *client);

/* ---- round.c ----------------------------------------------------------- */

#define ROUND_STEPS 1000
/* Needs a process of its own: it frees nothing, and exits if it fails. */
void run_round(uint64_t seed);
void catch_up_everywhere(void);

#endif

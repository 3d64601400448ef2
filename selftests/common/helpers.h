/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the C selftests share. A helper ends the test if its own step fails,
 * unless its name starts with try_: those return the library's result. Macros
 * that end in "..." take the fields of an options structure.
 */
#ifndef SELFTESTS_HELPERS_H
#define SELFTESTS_HELPERS_H

#include <sqsq.h>
#include <stdbool.h>
#include <sys/types.h>

#define KIB 1024UL
#define MIB (1024 * KIB)

/* ---- helper_system.c --------------------------------------------------- */

__attribute__((noreturn, format(printf, 1, 2))) void give_up(const char *format, ...);
long check_step(long result, const char *file, int line, const char *step);
/* For a step that returns a negated error, or -1 and errno. */
#define must(step) check_step((step), __FILE__, __LINE__, #step)

/* These two allocate for the rest of the test, which is a process of its own. */
void *zeroed(size_t count, size_t size);
__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);
char *repeated(char letter, size_t count);
/* Zeroed memory that children share. */
void *shared(size_t size);
/* The last @size bytes before a page that faults. */
void *before_a_hole(size_t size);
bool is_zero(const void *bytes, size_t size);

char *read_file(const char *path);
void write_file(const char *path, const char *content);
/* @count, or a fiftieth of it on the debug kernel, which is that much slower. */
unsigned int scaled(unsigned int count);

#define ALICE 1001
#define BOB 1002
/* Takes @uid as uid and gid, with no privilege but to open the device. 0 undoes it. */
void become(uid_t uid);

/* ---- helper_clock.c ---------------------------------------------------- */

/* More than the steps of a test take when time is counted in instructions. */
#define SLACK (100 * SQSQ_MSEC)

uint64_t clock_ns(clockid_t clock);
/* The others count from here; the fixtures call it. */
void start_clock(void);
uint64_t elapsed(void);
void sleep_until(uint64_t moment);
void sleep_until_just_before(uint64_t moment);
void sleep_until_just_after(uint64_t moment);

/* Gives way to other tasks, or gives up on @condition after @deadline. */
void keep_waiting(uint64_t deadline, const char *condition);
#define await(condition)							\
	for (uint64_t deadline = elapsed() + 20 * SQSQ_SEC; !(condition);)	\
		keep_waiting(deadline, #condition)

/* ---- helper_child.c ---------------------------------------------------- */

struct child {
	pid_t pid;
	long *result;			/* or NULL, for one from fork_tied() */
};

/* Like fork(), but the child dies with its parent. */
pid_t fork_tied(void);
struct child fork_child(void);
__attribute__((noreturn)) void end_child(struct child child, long result);
/* Evaluates @expression in a new process; join() returns its value. */
#define spawn(expression) ({				\
	struct child spawned = fork_child();		\
							\
	if (!spawned.pid)				\
		end_child(spawned, (expression));	\
	spawned;					\
})
long join(struct child child);
void kill_child(struct child child);
bool is_asleep(struct child child);
bool has_ended(struct child child);

/* Call before spawn(), with SA_RESTART or 0. */
void catch_interrupts(int flags);
/* Returns once the child's handler has run. */
void interrupt(struct child child);

/* These return once the child is waiting. It yields how many it received or sent. */
struct child waiting_receiver(struct sqsq *queue);
struct child waiting_sender(struct sqsq *queue, const char *word);

/* ---- helper_queue.c ---------------------------------------------------- */

/* Starts the name of every queue that the fixtures destroy. */
#define PREFIX "selftest"
/* What an empty queue may keep in spare objects and minimal tables. */
#define IDLE_BYTES (64 * KIB)

#define SETTINGS(...) (&(const struct sqsq_settings){ __VA_ARGS__ })

struct sqsq *open_with(const char *name, unsigned int flags, const struct sqsq_settings *settings);
#define create(name, ...) open_with(name, SQSQ_CREATE | SQSQ_EXCLUSIVE, SETTINGS(__VA_ARGS__))
/* Opens and closes. */
int try_open(const char *name, unsigned int flags, const struct sqsq_settings *settings);
struct sqsq *reopen(struct sqsq *queue, unsigned int flags);
/* A new queue of the same kind as @queue. */
struct sqsq *create_like(struct sqsq *queue, const char *suffix);
int try_set_dlq(struct sqsq *queue, const char *name);
struct sqsq *add_dlq(struct sqsq *queue, unsigned int max_receives);
void give_up_reservations(void);
void destroy_test_queues(void);

#define try_configure(queue, ...) sqsq_set(queue, SETTINGS(__VA_ARGS__))
#define configure(queue, ...) must(try_configure(queue, __VA_ARGS__))

struct sqsq_stat stat_of(struct sqsq *queue);
#define gauges(queue) (stat_of(queue).gauges)
#define counters(queue) (stat_of(queue).counters)
const char *name_of(struct sqsq *queue);
bool is_fifo(struct sqsq *queue);
/* Messages in any state. */
uint64_t depth(struct sqsq *queue);
/* The stat without what time or a refusal may rightly change. */
struct sqsq_stat snapshot(struct sqsq *queue);
#define set_tag(queue, key, value) \
	must(sqsq_change_tags(queue, &(struct sqsq_tag){ key, value }, 1))
/* As "key=value key=value". */
const char *tags_of(struct sqsq *queue);
/* What poll() reports now. */
int poll_events(struct sqsq *queue);
/* An epoll descriptor that watches @queue for @events. */
int watch(struct sqsq *queue, unsigned int events);
/* The events that epoll reports within @timeout_ms, or 0. */
int epoll_events(int epoll, int timeout_ms);

/* ---- helper_message.c -------------------------------------------------- */

/*
 * A word stands for a message. It is the body, and what comes before its first
 * digit or colon is the group: "a1" and "a2" share a group, as "user:grant"
 * and "user:revoke" do, and "1" has none. Lists of words have spaces between.
 */
int try_put_with(struct sqsq *queue, const char *word, struct sqsq_outgoing message,
		 uint64_t wait_ns);
#define try_put(queue, word, ...) \
	try_put_with(queue, word, (struct sqsq_outgoing){ __VA_ARGS__ }, 0)
int try_put_waiting(struct sqsq *queue, const char *word, uint64_t wait_ns);
void put(struct sqsq *queue, const char *words);
/* Makes the queue small, and puts "full0" until it is refused. Returns how many. */
int fill(struct sqsq *queue);

#define OPTIONS(...) (&(const struct sqsq_receive_options){ __VA_ARGS__ })

/* One receive of up to @max. Returns the words, or the error's text. */
const char *take_with(struct sqsq *queue, unsigned int max,
		      const struct sqsq_receive_options *options);
#define take(queue, max, ...) take_with(queue, max, OPTIONS(__VA_ARGS__))
#define take_all(queue, ...) take(queue, 64, __VA_ARGS__)
/* One receive of one message. */
#define try_take(queue, ...) \
	sqsq_receive(queue, &(struct sqsq_message){}, 1, OPTIONS(__VA_ARGS__))
/* Puts @words and receives exactly those. */
void put_and_take(struct sqsq *queue, const char *words);
const char *peek(struct sqsq *queue, const struct sqsq_selector *select);

/* The latest of each for a word, from whichever queue. */
const struct sqsq_send_result *sent(const char *word);
const struct sqsq_message *got(const char *word);
const struct sqsq_message *peeked(const char *word);
const struct sqsq_redrive_result *redriven(const char *word);
const struct sqsq_handle *handle_of(const char *word);
bool same_id(struct sqsq_id one, struct sqsq_id other);

/* These use the latest handles, whose leases must be running. */
void finish(struct sqsq *queue, const char *words);
void release(struct sqsq *queue, const char *words);
void reject(struct sqsq *queue, const char *words);
void extend(struct sqsq *queue, const char *word, uint64_t visibility_ns);
/* Receives @word, which must be next, and releases it, @times over. */
void fail_delivery(struct sqsq *queue, const char *word, int times);
/* Puts, receives and rejects each word in turn. */
void put_and_reject(struct sqsq *queue, const char *words);

const struct sqsq_selector *by_group(const char *group);
const struct sqsq_selector *by_id(const char *word);
/* The names on every page of the listing. */
const char *list_groups(struct sqsq *queue, unsigned int flags);
struct sqsq_group_info group_info(struct sqsq *queue, const char *name);

struct redrive_options {
	const struct sqsq_selector *select;
	const char *to;
	unsigned int flags;
	unsigned int page;
};

/* Goes through every page. Returns how many got SQSQ_DONE, or the call's error. */
int try_redrive_with(struct sqsq *dlq, struct redrive_options options);
#define try_redrive(dlq, ...) try_redrive_with(dlq, (struct redrive_options){ __VA_ARGS__ })

/* ---- helper_bulk.c ----------------------------------------------------- */

/* Messages whose bodies are the numbers from @first on. */
struct bulk {
	unsigned int count;
	unsigned int first;
	unsigned int groups;	/* number N goes to the group "g<N % groups>" */
	bool dedup_ids;		/* number N has the id "d<N>" */
};

/* Returns how many were duplicates. */
unsigned int put_bulk(struct sqsq *queue, struct bulk bulk);
#define put_many(queue, ...) put_bulk(queue, (struct bulk){ __VA_ARGS__ })
unsigned int number_of(const struct sqsq_message *message);
/* Receives @count messages, and returns an entry for each. */
struct sqsq_lease_op *take_many(struct sqsq *queue, unsigned int count);
/* Runs a batch call such as sqsq_delete_batch() over any number of running leases. */
void apply_to_many(int (*call)(struct sqsq *, struct sqsq_lease_op *, unsigned int),
		   struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count);
/*
 * Receives and deletes until nothing comes, and returns how many did. Unless it
 * is NULL, @tally counts the deliveries of each number.
 */
unsigned int drain(struct sqsq *queue, unsigned int *tally);

/* ---- helper_request.c -------------------------------------------------- */

#define BAD_POINTER 8

/* An ioctl, its argument, and the memory that the argument points to. */
struct request {
	unsigned long number;
	union {
		struct sqsq_call call;
		struct sqsq_bind_args bind;
		struct sqsq_list_args list;
		struct sqsq_set_args set;
		struct sqsq_stat_args stat;
		struct sqsq_send_args send;
		struct sqsq_receive_args receive;
		struct sqsq_lease_args lease;
		struct sqsq_exchange_args exchange;
		struct sqsq_peek_args peek;
		struct sqsq_groups_args groups;
		struct sqsq_redrive_args redrive;
		struct sqsq_control_args control;
		struct sqsq_tag_args tag;
		struct sqsq_read_args read;
		struct sqsq_dump_args dump;
		struct sqsq_restore_args restore;
		struct sqsq_commit_args commit;
		struct sqsq_progress_args progress;
		char bytes[512];
	};
	struct packed_word {
		struct sqsq_send_record header;
		char bytes[8];
	} records[3];			/* "a1", "a2" and "a3"; a send takes the first */
	struct sqsq_lease_op op;	/* needs a handle */
	struct sqsq_target targets[SQSQ_TARGETS_MAX];	/* an exchange starts with none */
	union {
		struct sqsq_send_result results[3];
		struct sqsq_record record;
		unsigned char output[4096];
	};
};

/* A valid request, for a test to spoil. Its output starts as 0xff bytes. */
struct request *new_request(unsigned long number);
/* Returns the ioctl's result or, if that is -1, the negated sqsq_call.error or errno. */
int submit_to(int fd, struct request *request);
int submit(struct sqsq *queue, struct request *request);
int open_device(void);
/* A descriptor that is not bound, and has made the calls that must come before @number. */
int open_device_for(unsigned long number);
/* The errno that <linux/sqsq.h> documents for @error. */
int errno_of(int error);

#endif

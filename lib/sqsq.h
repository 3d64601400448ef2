/* SPDX-License-Identifier: MIT */
/*
 * libsqsq: message queues with leases, ordered groups and deduplication, kept
 * by the sqsq kernel module. The module applies all the rules, and <linux/sqsq.h>
 * states them. The library only turns these functions into ioctls.
 *
 * A function that fails returns a negated errno or enum sqsq_error, which
 * sqsq_strerror() puts into words. Zeroed options, and NULL in their place,
 * mean the defaults.
 *
 * Threads may share a struct sqsq, until one closes it. A receive or a send that
 * may wait is a cancellation point: see "Ending a wait" below.
 */
#ifndef SQSQ_H
#define SQSQ_H

#include <linux/sqsq.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes an error with either sign. The text is static. */
const char *sqsq_strerror(int error);
/* Takes an error with either sign, and returns the positive errno that goes with it. */
int sqsq_errno(int error);

/* ---- Queues ------------------------------------------------------------ */

/* A descriptor that is bound to one queue. */
struct sqsq;

/*
 * Survive a restart of the service. While the queue is stopped, the open and every
 * later call wait for it to come back, whatever wait they asked for. A signal ends
 * that wait with -EINTR, and sqsq_cancel_waits() with -SQSQ_E_CANCELED. With
 * O_NONBLOCK a call fails at once with -SQSQ_E_STOPPED. Handles from before the
 * restart get -SQSQ_E_STALE, and their messages are delivered again.
 */
#define SQSQ_REBIND 0x80000000U

/*
 * @flags are SQSQ_REBIND and those of SQSQ_IOC_BIND; @settings are for a
 * create. Returns 0. Without the module it fails with -ENODEV.
 *
 * A @name that starts with '/' is the path of a published queue. A queue cannot
 * be created or managed that way, and the default rights are read and write.
 */
int sqsq_open(struct sqsq **queue, const char *name, unsigned int flags,
	      const struct sqsq_settings *settings);
/* Wraps a bound descriptor, such as one from another process. sqsq_close() closes it. */
int sqsq_adopt(struct sqsq **queue, int fd);
/* NULL is harmless. */
void sqsq_close(struct sqsq *queue);
/* Returns the descriptor, for poll and epoll. sqsq_open() makes it close-on-exec. */
int sqsq_fd(const struct sqsq *queue);
/*
 * Returns a count that rises whenever SQSQ_REBIND replaces the descriptor. The
 * descriptor keeps its number, but has to be added to an epoll set again.
 */
unsigned int sqsq_rebinds(const struct sqsq *queue);

int sqsq_set(struct sqsq *queue, const struct sqsq_settings *settings);
/*
 * Like sqsq_set(), unless the change would remove messages at once, as a shorter
 * retention can. Then it changes nothing, and returns how many.
 */
int sqsq_set_keeping(struct sqsq *queue, const struct sqsq_settings *settings);
int sqsq_get_stat(struct sqsq *queue, struct sqsq_stat *stat);
int sqsq_purge(struct sqsq *queue);
/* Call sqsq_close() afterwards all the same. */
int sqsq_destroy(struct sqsq *queue);
/* For root: these add and remove the device /dev/sqs/NAME. */
int sqsq_publish(struct sqsq *queue);
int sqsq_unpublish(struct sqsq *queue);
/*
 * Fills in the queues whose names follow @after (NULL: from the first), and
 * returns how many: 0 at the end.
 */
int sqsq_list(const char *after, struct sqsq_queue_info *queues, unsigned int max);

/* ---- Tags -------------------------------------------------------------- */

struct sqsq_tag {
	const char *key;
	const char *value;
};

/* Makes all the @changes or none. A NULL value removes its key; removals come first. */
int sqsq_change_tags(struct sqsq *queue, const struct sqsq_tag *changes, unsigned int count);
/* Sets *@tags to the tags, sorted by key, and returns how many. One free(*@tags) frees all. */
int sqsq_get_tags(struct sqsq *queue, struct sqsq_tag **tags);

/* ---- Sending ----------------------------------------------------------- */

struct sqsq_attribute {
	const char *name;
	const char *type;	/* "String", "Number", "Binary", ...; NULL is "String" */
	const void *value;	/* when received, a NUL follows it */
	size_t value_len;
};

/*
 * @attributes points to encoded attributes, as in a received message, and
 * @attribute_count is their size in bytes.
 */
#define SQSQ_ENCODED_ATTRIBUTES 0x80000000U

struct sqsq_outgoing {
	const void *body;
	size_t body_len;
	const char *group;	/* or NULL; "" is refused */
	const char *dedup_id;	/* likewise */
	const struct sqsq_attribute *attributes;
	unsigned int attribute_count;
	unsigned int flags;	/* SQSQ_DELAY_GIVEN, SQSQ_ENCODED_ATTRIBUTES */
	uint64_t delay_ns;
};

/*
 * Sends one message, and does not wait for room. Returns SQSQ_DONE or
 * SQSQ_DUPLICATE. @result may be NULL.
 */
int sqsq_send(struct sqsq *queue, const struct sqsq_outgoing *message,
	      struct sqsq_send_result *result);
/*
 * Sends 1 to SQSQ_BATCH_MAX messages in one system call, waiting up to @wait_ns
 * for room. Returns how many were queued or were duplicates, or the first
 * error if none was. Every entry of @results, which may be NULL, gets a status.
 */
int sqsq_send_batch(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		    struct sqsq_send_result *results, uint64_t wait_ns);

/*
 * Sends one message, and mostly needs no system call for that. Returns 0 once the
 * message is certain to be queued or dropped as a duplicate, even if the process
 * is killed at once. It waits up to @wait_ns for room, and fails as a send does.
 */
int sqsq_post(struct sqsq *queue, const struct sqsq_outgoing *message, uint64_t wait_ns);

/* ---- Receiving --------------------------------------------------------- */

/*
 * The fields are those of struct sqsq_record. The pointers are never NULL, are
 * aligned to 8 bytes, and point to bytes with a NUL after them. They are valid until
 * the struct sqsq is closed or the same thread receives or peeks through it again.
 * If that thread has ended, they are valid until any thread receives or peeks.
 */
struct sqsq_message {
	const void *body;
	size_t body_len;
	const char *group;	/* "" if none */
	const char *dedup_id;	/* likewise */
	const void *attributes;	/* for sqsq_next_attribute() */
	size_t attributes_len;
	struct sqsq_handle handle;
	struct sqsq_id id;
	uint64_t sequence;
	uint64_t sent_ns;
	uint64_t first_received_ns;
	uint64_t source;
	uint32_t receive_count;
	uint32_t sender_uid;
	uint32_t flags;		/* SQSQ_MSG_* */
	uint32_t state;		/* enum sqsq_state */
};

struct sqsq_receive_options {
	uint64_t wait_ns;
	uint64_t visibility_ns;
	unsigned int flags;	/* SQSQ_WAIT_GIVEN, SQSQ_VISIBILITY_GIVEN, SQSQ_ONE_PER_GROUP */
	/* Deleted first, in the same system call. Each gets its own status. */
	unsigned int delete_count;
	struct sqsq_lease_op *deletes;
	const char *attempt_id;
};

/*
 * Leases up to @max messages, and returns how many: 0 if the wait ended first.
 * The buffer has room for @max small messages and grows with large ones, so a
 * batch of those may come in several calls.
 */
int sqsq_receive(struct sqsq *queue, struct sqsq_message *messages, unsigned int max,
		 const struct sqsq_receive_options *options);

/*
 * Reads the attribute at *@position, which starts as 0, and moves on. Returns
 * 1, or 0 after the last, or -EBADMSG if the sender used another encoding.
 */
int sqsq_next_attribute(const struct sqsq_message *message, size_t *position,
			struct sqsq_attribute *attribute);
/* Returns the value of the first attribute of that name, or NULL. */
const char *sqsq_find_attribute(const struct sqsq_message *message, const char *name);

/* ---- The exchange ------------------------------------------------------ */

/* What an exchange sends to one queue. One without messages is passed over. */
struct sqsq_output {
	struct sqsq *queue;
	const struct sqsq_outgoing *messages;
	unsigned int count;
	struct sqsq_send_result *results;	/* or NULL */
};

struct sqsq_exchange_options {
	const struct sqsq_output *outputs;
	unsigned int output_count;	/* up to SQSQ_TARGETS_MAX */
	uint64_t room_wait_ns;
	/* Its deletes are those of the exchange. The rest is for the receive that follows. */
	struct sqsq_receive_options receive;
};

/*
 * Makes up to SQSQ_EXCHANGE_MAX deletes and sends up to as many messages, all or
 * nothing. Then, unless @max is 0, it receives from @queue, and returns how many
 * messages came. The outputs may point into the messages of the previous receive.
 *
 * After a failure nothing has changed, unless the error is -SQSQ_E_UNSAVED. The call
 * fails if any of the leases is over. If only the receive fails, the result is 0, and
 * the next call gets that error. An exchange with no entries is just a receive.
 */
int sqsq_exchange(struct sqsq *queue, const struct sqsq_exchange_options *options,
		  struct sqsq_message *messages, unsigned int max);

/* An outgoing message with the body, group and attributes of @message, and no dedup id. */
static inline struct sqsq_outgoing sqsq_forward(const struct sqsq_message *message)
{
	struct sqsq_outgoing outgoing = {
		message->body, message->body_len, *message->group ? message->group : NULL, NULL,
		(const struct sqsq_attribute *)message->attributes,
		(unsigned int)message->attributes_len,
		message->attributes_len ? SQSQ_ENCODED_ATTRIBUTES : 0, 0,
	};

	return outgoing;
}

/* ---- Ending a wait ----------------------------------------------------- */

/*
 * pthread_cancel() ends a wait too. A canceled receive keeps no message, and the
 * statuses of its deletes tell which were made. The results of a canceled send
 * tell what was queued: nothing, if the first status is SQSQ_PENDING.
 */

/*
 * Every wait on this descriptor, now or later, fails with -SQSQ_E_CANCELED until
 * sqsq_allow_waits(). Calls that need not wait still work. A signal handler may
 * call these two, if it saves errno.
 */
int sqsq_cancel_waits(struct sqsq *queue);
int sqsq_allow_waits(struct sqsq *queue);

/* ---- Leases ------------------------------------------------------------ */

/* These return the status of their one entry: see struct sqsq_lease_op. */
int sqsq_delete(struct sqsq *queue, const struct sqsq_handle *handle);
/* The lease ends @visibility_ns from now; 0 releases the message. */
int sqsq_change_visibility(struct sqsq *queue, const struct sqsq_handle *handle,
			   uint64_t visibility_ns);
int sqsq_reject(struct sqsq *queue, const struct sqsq_handle *handle);
/* Releases a message that never reached your work. The delivery does not count. */
int sqsq_hand_back(struct sqsq *queue, const struct sqsq_handle *handle);
/* The message returns @delay_ns from now, even if the lease's descriptor closes first. */
int sqsq_back_off(struct sqsq *queue, const struct sqsq_handle *handle, uint64_t delay_ns);

/*
 * These return how many entries succeeded, or the first error if none did.
 * Every entry gets a status.
 */
int sqsq_delete_batch(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count);
int sqsq_change_visibility_batch(struct sqsq *queue, struct sqsq_lease_op *ops,
				 unsigned int count);
int sqsq_reject_batch(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count);

/* ---- Looking into a queue, and mending it ------------------------------ */

/*
 * Each fills one page and returns its length: 0 at the end. Add SQSQ_CONTINUE
 * to @flags for every page but the first. @select and @to may be NULL.
 *
 * The three share one position. If another thread has asked for a first page
 * since this one's last page, SQSQ_CONTINUE fails with -EBUSY.
 */
int sqsq_peek(struct sqsq *queue, const struct sqsq_selector *select, unsigned int flags,
	      struct sqsq_message *messages, unsigned int max);
int sqsq_groups(struct sqsq *queue, unsigned int flags, struct sqsq_group_info *groups,
		unsigned int max);
int sqsq_redrive(struct sqsq *dlq, const struct sqsq_selector *select, const char *to,
		 unsigned int flags, struct sqsq_redrive_result *results, unsigned int max);

/* Pauses, resumes, retries, skips or drops, and returns how many it acted on. */
int sqsq_control(struct sqsq *queue, enum sqsq_action action, const struct sqsq_selector *select);

/* ---- Dump and restore, for root ---------------------------------------- */

/*
 * A transfer is one dump or one restore. SQSQ_MOVE in <linux/sqsq.h> explains what
 * becomes of the queues when it is closed. Closing NULL is harmless.
 */
struct sqsq_transfer;

int sqsq_transfer_open(struct sqsq_transfer **transfer);
void sqsq_transfer_close(struct sqsq_transfer *transfer);
int sqsq_get_progress(struct sqsq_transfer *transfer, struct sqsq_progress *progress);

/* Pass this as a @file below to copy the queues, and not move them. */
#define SQSQ_COPY (-1)

/* With a @count of 0, dumps all queues but the temporary ones. */
int sqsq_dump_begin(struct sqsq_transfer *transfer, const char *const *names, unsigned int count,
		    int file);
/*
 * Points *@records at the next records, and returns their size: 0 at the end. They
 * are valid until this thread's next read, or until the transfer is closed.
 */
int sqsq_dump_read(struct sqsq_transfer *transfer, const void **records);

/* @records is what one or more calls of sqsq_dump_read() returned. */
int sqsq_restore_write(struct sqsq_transfer *transfer, const void *records, uint32_t len);
int sqsq_restore_commit(struct sqsq_transfer *transfer, int file);

/* ---- The keeper -------------------------------------------------------- */

int sqsq_get_keeper_stat(struct sqsq_keeper_stat *stat);
/* Like sqsq_list(), for the names that are reserved for saved queues. */
int sqsq_list_reserved(const char *after, struct sqsq_queue_info *names, unsigned int max);

/* The rest is for root. <linux/sqsq.h> describes each ioctl. */

/* These return 1 if they changed anything. See SQSQ_IOC_RESERVE for a NULL @name. */
int sqsq_reserve(const char *name);
int sqsq_unreserve(const char *name);
/* Returns once all that has happened so far is saved. */
int sqsq_flush(void);

/*
 * Makes the caller the keeper, through a new @transfer. *@session changes if the
 * module cannot go on from what the store has.
 */
int sqsq_keep(struct sqsq_transfer *transfer, uint64_t *session, uint64_t mark);
/* Between these two, read the save with sqsq_dump_read(). */
int sqsq_save_begin(struct sqsq_transfer *transfer, unsigned int flags, uint64_t wait_ns);
int sqsq_save_end(struct sqsq_transfer *transfer, unsigned int flags, uint64_t mark,
		  uint64_t unrestored);
/* In place of sqsq_restore_commit(), for one queue from the keeper's store. */
int sqsq_restore_commit_kept(struct sqsq_transfer *transfer);

/* ---- Ids and handles as text ------------------------------------------- */

/* An id is 16 hex digits, a hyphen and a decimal number; a handle 48 hex digits. */
#define SQSQ_ID_TEXT_SIZE	38
#define SQSQ_HANDLE_TEXT_SIZE	49

/* These return @text. */
char *sqsq_format_id(char text[SQSQ_ID_TEXT_SIZE], const struct sqsq_id *id);
char *sqsq_format_handle(char text[SQSQ_HANDLE_TEXT_SIZE], const struct sqsq_handle *handle);
/* These return 0, or else -EINVAL for an id and -SQSQ_E_HANDLE for a handle. */
int sqsq_parse_id(struct sqsq_id *id, const char *text);
int sqsq_parse_handle(struct sqsq_handle *handle, const char *text);

#ifdef __cplusplus
}
#endif

#endif /* SQSQ_H */

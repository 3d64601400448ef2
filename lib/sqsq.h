/* SPDX-License-Identifier: MIT */
/*
 * libsqsq: message queues with leases, ordered groups and deduplication, kept
 * by the sqsq kernel module. The rules are the module's, and <linux/sqsq.h>
 * states them; the library packs and unpacks.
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
 * Outlive a restart of the service: while the queue is stopped, the open and
 * every later call wait for it, whatever their own waits. A signal ends that with
 * -EINTR, and so do sqsq_cancel_waits() and O_NONBLOCK with their errors. Handles
 * from before the restart are -SQSQ_E_STALE, and their messages come again.
 */
#define SQSQ_REBIND 0x80000000U

/*
 * @flags are SQSQ_REBIND and those of SQSQ_IOC_BIND; @settings are for a
 * create. Returns 0. Without the module it fails with -ENODEV.
 *
 * A @name that starts with '/' is the path of a published queue. That cannot
 * be created or managed, and asking for no right asks for read and write.
 */
int sqsq_open(struct sqsq **queue, const char *name, unsigned int flags,
	      const struct sqsq_settings *settings);
/* Wraps a bound descriptor, such as one that was passed here, and owns it. */
int sqsq_adopt(struct sqsq **queue, int fd);
/* NULL is harmless. */
void sqsq_close(struct sqsq *queue);
/* For poll and epoll. One from sqsq_open() is close-on-exec. */
int sqsq_fd(const struct sqsq *queue);
/* Rises when SQSQ_REBIND replaces the descriptor. It keeps its number, but epoll forgets it. */
unsigned int sqsq_rebinds(const struct sqsq *queue);

int sqsq_set(struct sqsq *queue, const struct sqsq_settings *settings);
/*
 * Like sqsq_set(), unless the change would remove messages at once, as a shorter
 * retention can. Then it changes nothing, and returns how many.
 */
int sqsq_set_keeping(struct sqsq *queue, const struct sqsq_settings *settings);
int sqsq_get_stat(struct sqsq *queue, struct sqsq_stat *stat);
int sqsq_purge(struct sqsq *queue);
/* @queue must still be closed. */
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
/* Returns how many, in the order of their keys. One free(*@tags) releases them all. */
int sqsq_get_tags(struct sqsq *queue, struct sqsq_tag **tags);

/* ---- Sending ----------------------------------------------------------- */

struct sqsq_attribute {
	const char *name;
	const char *type;	/* "String", "Number", "Binary", ...; NULL is "String" */
	const void *value;	/* when received, a NUL follows it */
	size_t value_len;
};

/* @attributes points to attributes as a message has them, and @attribute_count is their size. */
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
 * aligned to 8 bytes, point to bytes with a NUL after them, and are good until
 * the struct sqsq is closed or the same thread receives or peeks through it again.
 * Once that thread has ended, any thread's receive or peek counts.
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
 * Makes the deletes and sends the outputs, all or nothing: up to SQSQ_EXCHANGE_MAX
 * of each. Then, unless @max is 0, it receives from @queue, and returns how many came.
 * The outputs may point into the messages of the receive before.
 *
 * After a failure nothing has changed, unless that is -SQSQ_E_UNSAVED. A lease that
 * is over is a failure. If only the receive fails, the result is 0, and the next
 * call meets that error. An exchange with no entries is just a receive.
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
 * sqsq_allow_waits(). Calls that need not wait work as ever. A signal handler may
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
 * One dump or one restore. Closing it ends that as SQSQ_MOVE in
 * <linux/sqsq.h> says. NULL is harmless.
 */
struct sqsq_transfer;

int sqsq_transfer_open(struct sqsq_transfer **transfer);
void sqsq_transfer_close(struct sqsq_transfer *transfer);
int sqsq_get_progress(struct sqsq_transfer *transfer, struct sqsq_progress *progress);

/* For a @file below: the queues are copied, not moved. */
#define SQSQ_COPY (-1)

/* With a @count of 0, dumps all queues but the temporary ones. */
int sqsq_dump_begin(struct sqsq_transfer *transfer, const char *const *names, unsigned int count,
		    int file);
/* Returns the size of the next *@records: 0 at the end. They last as a message's bytes do. */
int sqsq_dump_read(struct sqsq_transfer *transfer, const void **records);

/* Takes what one or more reads returned. */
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

/* Makes a new @transfer the keeper's, and replaces *@session unless the module can go on. */
int sqsq_keep(struct sqsq_transfer *transfer, uint64_t *session, uint64_t mark);
/* sqsq_dump_read() goes between these two. */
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

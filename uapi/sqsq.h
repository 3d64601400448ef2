/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ABI of /dev/sqsq, installed as <linux/sqsq.h>.
 *
 * Opening the device gives a descriptor that can list queues and can bind,
 * once, to one of them. Every other call acts on the bound queue, with the
 * rights that were granted at the bind.
 *
 * These rules hold for every call:
 *
 * - Its argument starts with a struct sqsq_call. Fields named out_* are
 *   written by the kernel and ignored on input.
 * - Zero means the default. To ask for a value of zero, such as a wait of no
 *   time, also set the field's *_GIVEN flag.
 * - Unknown flags and non-zero reserved fields are refused.
 * - Arguments grow at their end, and every size that a release has had stays
 *   valid: the missing fields count as zero. struct sqsq_stat grows at its end
 *   too, and a received record after its body. Other array elements change
 *   their layout only under a new flag.
 * - The layout is the same for 32-bit and 64-bit callers. Pointers travel as
 *   64-bit integers.
 * - Durations are nanoseconds of CLOCK_MONOTONIC, which stops in suspend.
 *   Timestamps are nanoseconds of CLOCK_REALTIME.
 * - Strings in fixed arrays end with a NUL.
 * - A failure is -1 with errno set, and sqsq_call.error names the cause.
 *   Besides the errors listed with it, any call can fail with EFAULT, ENOMEM,
 *   SQSQ_E_SIZE, SQSQ_E_NEWER, SQSQ_E_FLAGS or SQSQ_E_RESERVED, and a call on
 *   a queue with SQSQ_E_NOT_BOUND, SQSQ_E_DENIED, SQSQ_E_DESTROYED or
 *   SQSQ_E_STOPPED. An unknown ioctl number is ENOTTY.
 * - SQSQ_E_STOPPED means that the queue is being evacuated to a file, or has
 *   been, or that a restore has replaced it. Close the descriptor, so that the
 *   module can be unloaded, and bind a new one later. A bind gets this error
 *   too while the name is reserved for a queue that is still to be restored.
 *
 * poll() reports:
 *
 * - POLLIN, if the descriptor may read, while a receive would find a message.
 * - POLLOUT, if it may write, while there is room for the last message that it
 *   could not send, or for a small message if there was none.
 * - POLLHUP once the queue is destroyed.
 * - POLLERR before the bind, and while the queue is stopped.
 *
 * With O_NONBLOCK no call waits for a message or for room.
 */
#ifndef _UAPI_LINUX_SQSQ_H
#define _UAPI_LINUX_SQSQ_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SQSQ_DEVICE		"/dev/sqsq"
#define SQSQ_NODE_FOLDER	"/dev/sqs/"

/* A queue name is 1 to 80 of A-Z a-z 0-9 - _, counting a final ".fifo". */
#define SQSQ_NAME_MAX		80
#define SQSQ_NAME_SIZE		88
/* A group, dedup id or attempt id is 1 to 128 bytes from 0x21 to 0x7e. */
#define SQSQ_LABEL_MAX		128
#define SQSQ_LABEL_SIZE		136
/* The most entries that one call takes. */
#define SQSQ_BATCH_MAX		1024
/* The most bytes of attributes plus body that a send record may carry in line. */
#define SQSQ_PACKED_MAX		1024

/* A tag's key and value, in bytes. Any 128 and 256 characters of UTF-8 fit. */
#define SQSQ_TAG_KEY_MAX	512
#define SQSQ_TAG_VALUE_MAX	1024
#define SQSQ_TAGS_MAX		80
/* A buffer of this size holds SQSQ_TAGS_MAX of the largest tags. */
#define SQSQ_TAGS_SIZE_MAX	(128 << 10)

#define SQSQ_USEC		1000ULL
#define SQSQ_MSEC		(1000 * SQSQ_USEC)
#define SQSQ_SEC		(1000 * SQSQ_MSEC)
#define SQSQ_MINUTE		(60 * SQSQ_SEC)
#define SQSQ_HOUR		(60 * SQSQ_MINUTE)
#define SQSQ_DAY		(24 * SQSQ_HOUR)
#define SQSQ_FOREVER		(~0ULL)

#define SQSQ_VISIBILITY_MAX	(12 * SQSQ_HOUR)
#define SQSQ_RETENTION_MAX	(14 * SQSQ_DAY)
#define SQSQ_DEDUP_WINDOW_MAX	SQSQ_DAY
#define SQSQ_MAX_RECEIVES_MAX	1000
#define SQSQ_MAX_MESSAGE_MAX	(16 << 20)
#define SQSQ_MAX_BYTES_MIN	4096

/*
 * Causes of failure, each with the errno that goes with it. They start above
 * every errno, so that one number can hold either.
 */
enum sqsq_error {
	/* The request itself */
	SQSQ_E_SIZE = 1000,	/* EINVAL: sqsq_call.size is too small */
	SQSQ_E_NEWER,		/* E2BIG: fields unknown to this module are set */
	SQSQ_E_FLAGS,		/* EINVAL: unknown or contradictory flags */
	SQSQ_E_RESERVED,	/* EINVAL: a reserved field is not zero */
	SQSQ_E_COUNT,		/* EINVAL: not 1 to SQSQ_BATCH_MAX entries */
	SQSQ_E_RECORD,		/* EINVAL: a send record's lengths do not add up */
	SQSQ_E_SHORT_BUFFER,	/* ENOBUFS: the next message needs out_needed */
	SQSQ_E_EXCHANGE,	/* EINVAL: an exchange has no entry, or too many */

	/* Finding a queue */
	SQSQ_E_NAME = 1020,	/* EINVAL: not a queue name */
	SQSQ_E_NO_QUEUE,	/* ENOENT */
	SQSQ_E_EXISTS,		/* EEXIST: an exclusive create found the name taken */
	SQSQ_E_OTHER_OWNER,	/* EEXIST: a create found another user's queue */
	SQSQ_E_DIFFERENT,	/* EEXIST: a create found other settings */
	SQSQ_E_DENIED,		/* EACCES: the caller or descriptor lacks the right */
	SQSQ_E_NOT_BOUND,	/* ENOTCONN */
	SQSQ_E_BOUND,		/* EISCONN: a descriptor binds once */
	SQSQ_E_DESTROYED,	/* EIDRM */
	SQSQ_E_NOT_ROOT,	/* EPERM: the call needs CAP_SYS_ADMIN */
	SQSQ_E_NODE_TAKEN,	/* EEXIST: another queue has published that name */
	SQSQ_E_NODES,		/* ENOSPC: every device number has been used */
	SQSQ_E_STOPPED,		/* ESHUTDOWN: see above */
	SQSQ_E_CANCELED,	/* ECANCELED: see SQSQ_IOC_CANCEL_WAITS */
	SQSQ_E_NAMESPACE,	/* EINVAL: no keeper saves this network namespace */

	/* A value out of range: all EINVAL */
	SQSQ_E_VISIBILITY = 1040,
	SQSQ_E_DELAY,
	SQSQ_E_RETENTION,
	SQSQ_E_DEDUP,
	SQSQ_E_DEDUP_WINDOW,
	SQSQ_E_DEDUP_SCOPE,
	SQSQ_E_MAX_RECEIVES,
	SQSQ_E_ON_POISON,
	SQSQ_E_MAX_MESSAGE,
	SQSQ_E_MAX_IN_FLIGHT,
	SQSQ_E_MAX_BYTES,
	SQSQ_E_MODE,
	SQSQ_E_GID,
	SQSQ_E_GROUP,
	SQSQ_E_DEDUP_ID,
	SQSQ_E_ATTEMPT_ID,
	SQSQ_E_TAG,
	SQSQ_E_RULES,
	SQSQ_E_DURABILITY,
	SQSQ_E_CHAOS,

	/* Not for this kind of queue: all EINVAL */
	SQSQ_E_FIFO_ONLY = 1070,/* deduplication on a standard queue */
	SQSQ_E_FIFO_DELAY,	/* a delay of its own on a FIFO message */
	SQSQ_E_NEED_GROUP,	/* a FIFO message without a group */
	SQSQ_E_NEED_DEDUP_ID,	/* none given under SQSQ_DEDUP_ID */

	/* Limits */
	SQSQ_E_TOO_BIG = 1080,	/* EMSGSIZE: over max_message */
	SQSQ_E_NEVER_FITS,	/* EMSGSIZE: too big even for the empty queue */
	SQSQ_E_FULL,		/* EAGAIN: the queue is at max_bytes */
	SQSQ_E_IN_FLIGHT,	/* EBUSY: the queue is at max_in_flight */
	SQSQ_E_USER_QUOTA,	/* EDQUOT: the owner's queues are at user_bytes */
	SQSQ_E_MODULE_QUOTA,	/* EDQUOT: all queues together are at total_bytes */
	SQSQ_E_QUEUE_QUOTA,	/* EDQUOT: the caller has too many queues */
	SQSQ_E_WALKS,		/* EBUSY: 64 listings of the queue are under way */
	SQSQ_E_PAUSES,		/* ENOSPC: 1024 groups are paused */
	SQSQ_E_NOT_TRIED,	/* ECANCELED: an earlier entry stopped the batch */
	SQSQ_E_TAGS,		/* ENOSPC: over SQSQ_TAGS_MAX */

	/* Handles */
	SQSQ_E_HANDLE = 1100,	/* EINVAL: garbage, or another queue's */
	SQSQ_E_STALE,		/* ESTALE: the lease is over or superseded */
	SQSQ_E_GONE,		/* ENOMSG: the message is not in the queue */
	SQSQ_E_LEASE_CAP,	/* ERANGE: over 12 hours after the receive */

	/* The dlq of a queue, or the target of a redrive */
	SQSQ_E_TARGET_MISSING = 1120,	/* ENOENT */
	SQSQ_E_TARGET_KIND,	/* EINVAL: one is FIFO and the other is not */
	SQSQ_E_TARGET_DENIED,	/* EACCES: the caller may not send to it */
	SQSQ_E_TARGET_SELF,	/* EINVAL: it is the queue itself */
	SQSQ_E_NO_DLQ,		/* EINVAL: the queue has none */

	/* Why a redrive left a message where it was */
	SQSQ_E_NO_SOURCE = 1140,/* EINVAL: it is not a dead letter */
	SQSQ_E_OVERTAKEN,	/* EBUSY: a later one of its group was deleted */
	SQSQ_E_LATER_LEASED,	/* EBUSY: a later one of its group is leased */
	SQSQ_E_IN_USE,		/* EBUSY: it, or its FIFO group, is leased or held */
	SQSQ_E_BEHIND,		/* EBUSY: an earlier one of its group could not move */
	SQSQ_E_PRESENT,		/* EEXIST: a restored copy of it is in its source */

	/* Dump and restore */
	SQSQ_E_TRANSFER = 1160,	/* EINVAL: the descriptor is not at that step */
	SQSQ_E_TEMPORARY,	/* EINVAL: a temporary queue cannot be dumped */
	SQSQ_E_FILE,		/* EINVAL: not a regular file, or wrong link count */
	SQSQ_E_DAMAGED,		/* EINVAL: no module wrote these records */
	SQSQ_E_VERSION,		/* EINVAL: a newer module wrote these records */
	SQSQ_E_NOT_EMPTY,	/* ENOTEMPTY: a queue of that name has messages */
	SQSQ_E_NEWER_IDS,	/* ENOTEMPTY: it has dedup ids that the dump lacks */
	SQSQ_E_RECOVERED,	/* EEXIST: the keeper has brought this very queue back */

	/* The keeper */
	SQSQ_E_NO_KEEPER = 1180,/* ENOLINK: no keeper is saving; nothing was queued */
	SQSQ_E_UNSAVED,		/* ETIMEDOUT: it was queued, but may not be on disk */
	SQSQ_E_KEPT,		/* EBUSY: there is a keeper already */
};

/*
 * The status of one entry of a batch: one of these, or a negated errno or
 * enum sqsq_error.
 */
enum sqsq_status {
	SQSQ_PENDING,		/* not acted on yet */
	SQSQ_DONE,
	SQSQ_DUPLICATE,		/* send: dropped; the result is the original's */
	SQSQ_LATE,		/* delete: done, though the lease was over */
	SQSQ_GONE,		/* delete: the message had gone already */
};

/**
 * struct sqsq_call - the start of every argument
 * @size: the size of the whole argument. It may be larger than the module
 *        expects, if the extra bytes are zero.
 * @error: set to an errno or an enum sqsq_error when the call fails. If only
 *         some entries of a batch fail, it is set to the first failure. It is
 *         left alone after a full success, and when a signal ends a wait.
 * @flags: as listed with each call
 */
struct sqsq_call {
	__u16 size;
	__u16 error;
	__u32 flags;
};

/**
 * struct sqsq_id - names a message for life, wherever it moves
 * @queue: the random, non-zero id of the queue that it was sent to
 * @sequence: the sequence number that it had there
 */
struct sqsq_id {
	__aligned_u64 queue;
	__aligned_u64 sequence;
};

/*
 * Names one lease on one message, and never another. Any descriptor with the
 * right to read the queue can use it.
 */
struct sqsq_handle {
	__aligned_u64 opaque[3];
};

/* ---- Queues ------------------------------------------------------------ */

enum sqsq_dedup_mode {
	SQSQ_DEDUP_ID = 1,	/* a send must bring a dedup id */
	SQSQ_DEDUP_BODY,	/* without one, the body's SHA-256 in hex is used */
	SQSQ_DEDUP_OFF,
};

enum sqsq_dedup_scope {
	SQSQ_SCOPE_QUEUE = 1,
	SQSQ_SCOPE_GROUP,
};

enum sqsq_poison_policy {
	SQSQ_POISON_DEAD_LETTER = 1,	/* holds instead while there is no dlq */
	SQSQ_POISON_HOLD,
};

/*
 * Two of SQS's rules can lose or reorder work, so a queue follows them only on
 * request. Under SQSQ_RULES_SQS:
 *
 * - A FIFO message whose lease has ended can be received again while later ones
 *   of its group are still leased, and a release does not end those leases.
 * - A dead letter that enters a standard queue keeps its age, so it may expire
 *   on arrival. One that an operator has skipped does not.
 */
enum sqsq_rules {
	SQSQ_RULES_NATIVE = 1,
	SQSQ_RULES_SQS,
};

/* What survives a crash of the machine, if a keeper was saving the queue. */
enum sqsq_durability {
	SQSQ_DURABILITY_MEMORY = 1,	/* its settings */
	SQSQ_DURABILITY_LAZY,		/* all but about the last second */
	SQSQ_DURABILITY_SYNC,		/* every send that returned */
};

/* The faults that a queue can make on request, to test consumers. None loses a message. */
enum sqsq_fault {
	SQSQ_FAULT_DUPLICATE,	/* standard: a deleted message comes once more, as if new */
	SQSQ_FAULT_REORDER,	/* standard: a receive takes any of a tenant's next 8 */
	SQSQ_FAULT_REDELIVER,	/* a first lease ends at once, and that delivery does not count */
	SQSQ_FAULT_EMPTY,	/* a receive that may not wait finds nothing */
	SQSQ_FAULTS,
};

/* The setting chaos is the sum of these: a percentage for each fault, and a 32-bit seed. */
#define SQSQ_CHAOS(fault, percent)	((__u64)(percent) << 8 * (fault))
#define SQSQ_CHAOS_SEED(seed)		((__u64)(seed) << 32)
#define SQSQ_CHAOS_PERCENT(chaos, fault) ((__u8)((chaos) >> 8 * (fault)))
#define SQSQ_CHAOS_SEED_OF(chaos)	((__u32)((chaos) >> 32))

#define SQSQ_SET_VISIBILITY	0x0001U
#define SQSQ_SET_WAIT		0x0002U
#define SQSQ_SET_DELAY		0x0004U
#define SQSQ_SET_RETENTION	0x0008U
#define SQSQ_SET_DEDUP		0x0010U
#define SQSQ_SET_DEDUP_WINDOW	0x0020U
#define SQSQ_SET_DEDUP_SCOPE	0x0040U
#define SQSQ_SET_MAX_RECEIVES	0x0080U
#define SQSQ_SET_ON_POISON	0x0100U
#define SQSQ_SET_MAX_MESSAGE	0x0200U
#define SQSQ_SET_MAX_IN_FLIGHT	0x0400U
#define SQSQ_SET_MAX_BYTES	0x0800U
#define SQSQ_SET_MODE		0x1000U
#define SQSQ_SET_GID		0x2000U
#define SQSQ_SET_DLQ		0x4000U
#define SQSQ_SET_RULES		0x8000U
#define SQSQ_SET_DURABILITY	0x10000U
#define SQSQ_SET_CHAOS		0x20000U

/**
 * struct sqsq_settings - a queue's settings, or a change to them
 * @given: SQSQ_SET_* of the fields that are to be set although they are zero.
 *         In a stat, it tells which settings are not left to their defaults.
 * @visibility_ns: the length of a lease: 0 to 12 hours, by default 30 s
 * @wait_ns: how long a receive waits: up to SQSQ_FOREVER, by default 0
 * @delay_ns: the time before a new message can be received: less than the
 *            retention and at most 14 days, by default 0. On a FIFO queue a
 *            change also applies to queued messages that were never received.
 * @retention_ns: 1 ms to 14 days, or SQSQ_FOREVER, which is the default. A change
 *                applies to the messages in the queue. No message expires while
 *                it is paused or held, and its retention starts again afterwards.
 * @dedup: FIFO only: enum sqsq_dedup_mode, by default SQSQ_DEDUP_ID
 * @dedup_window_ns: FIFO only: 1 ms to 24 hours from the first send, by default
 *                   5 minutes
 * @dedup_scope: FIFO only: enum sqsq_dedup_scope, by default SQSQ_SCOPE_QUEUE.
 *               An id keeps the scope that it was sent under.
 * @max_receives: deliveries before @on_poison applies: 1 to 1000, or 0 for the
 *                default, which is 10 with a dlq and no limit without
 * @on_poison: enum sqsq_poison_policy, or 0 for the default, which is to
 *             dead-letter with a dlq and to hold without
 * @max_message: bytes of attributes plus body: 1 to 16 MiB, by default 1 MiB
 * @max_in_flight: leases at a time: at least 1, by default 120,000
 * @max_bytes: all the memory that the queue holds: at least 4 KiB, by default
 *             1/16 of RAM, or 4 MiB for a temporary queue
 * @mode: as for a file, within 0666, by default 0600. The read bits grant
 *        SQSQ_READ, and the write bits SQSQ_WRITE.
 * @gid: the group that @mode refers to: one of the caller's groups, by default
 *       the caller's fsgid
 * @dlq: the name of the dead-letter queue, or empty for none. It must be of
 *       the same kind, and the caller must have the right to send to it. The
 *       link is to that queue, not to a later one of the same name.
 * @rules: enum sqsq_rules, by default SQSQ_RULES_NATIVE. It cannot change while
 *         a message is leased.
 * @durability: enum sqsq_durability, by default SQSQ_DURABILITY_LAZY. A temporary
 *              queue always has SQSQ_DURABILITY_MEMORY. Outside the first network
 *              namespace, the create of any other queue must ask for that too.
 * @chaos: a sum of SQSQ_CHAOS(), each with a percentage up to 100, by default 0.
 *         Setting it starts the series of faults over from the seed.
 * @reserved: zero
 */
struct sqsq_settings {
	__aligned_u64 given;
	__aligned_u64 visibility_ns;
	__aligned_u64 wait_ns;
	__aligned_u64 delay_ns;
	__aligned_u64 retention_ns;
	__aligned_u64 dedup;
	__aligned_u64 dedup_window_ns;
	__aligned_u64 dedup_scope;
	__aligned_u64 max_receives;
	__aligned_u64 on_poison;
	__aligned_u64 max_message;
	__aligned_u64 max_in_flight;
	__aligned_u64 max_bytes;
	__aligned_u64 mode;
	__aligned_u64 gid;
	char dlq[SQSQ_NAME_SIZE];
	__aligned_u64 rules;
	__aligned_u64 durability;
	__aligned_u64 chaos;
	__aligned_u64 reserved[5];
};

/* Rights. Asking for none of them grants all that the caller has. */
#define SQSQ_READ		0x0001U  /* receive, delete, peek, redrive */
#define SQSQ_WRITE		0x0002U  /* send */
#define SQSQ_MANAGE		0x0004U  /* the owner's: set, tag, purge, destroy, control */
/* Create the queue, unless the caller has one of that name with these settings. */
#define SQSQ_CREATE		0x0100U
/* With SQSQ_CREATE: fail if the name is taken. */
#define SQSQ_EXCLUSIVE		0x0200U
/* With SQSQ_CREATE: like SQSQ_EXCLUSIVE, and closing this descriptor destroys the queue. */
#define SQSQ_TEMPORARY		0x0400U
/* The leases taken through this descriptor end when it closes. */
#define SQSQ_RELEASE_ON_CLOSE	0x0800U
/* Receives sleep at once, without first spinning. */
#define SQSQ_NO_SPIN		0x1000U

/**
 * struct sqsq_bind_args - SQSQ_IOC_BIND: tie the descriptor to a queue
 * @call: takes the flags above
 * @name: looked up in the network namespace that the device was opened in.
 *        The queue is FIFO if it ends in ".fifo".
 * @settings: for SQSQ_CREATE, else zero. If the queue exists, those given must
 *            equal its own.
 *
 * Returns the rights granted. A caller with CAP_IPC_OWNER has all of them. A
 * descriptor closes when its last copy does, so a forked child keeps it open.
 *
 * Errors: SQSQ_E_BOUND, _NAME, _NO_QUEUE, _EXISTS, _OTHER_OWNER, _DIFFERENT,
 * _DENIED, _STOPPED, the three quotas, and those of SQSQ_IOC_SET.
 */
struct sqsq_bind_args {
	struct sqsq_call call;
	char name[SQSQ_NAME_SIZE];
	struct sqsq_settings settings;
};

/* If the change would remove messages at once, return how many and change nothing. */
#define SQSQ_KEEP_MESSAGES	0x0001U

/**
 * struct sqsq_set_args - SQSQ_IOC_SET: change all the settings given, or none
 * @call: takes SQSQ_KEEP_MESSAGES
 * @settings: the change
 *
 * Needs SQSQ_MANAGE. Returns 0 if it made the change.
 *
 * Errors: the one named after the setting that is out of range,
 * SQSQ_E_FIFO_ONLY, _NAMESPACE, and for the dlq SQSQ_E_NAME and _TARGET_*.
 */
struct sqsq_set_args {
	struct sqsq_call call;
	struct sqsq_settings settings;
};

#define SQSQ_QUEUE_FIFO		0x0001U
#define SQSQ_QUEUE_TEMPORARY	0x0002U
#define SQSQ_QUEUE_PAUSED	0x0004U
#define SQSQ_QUEUE_DLQ_GONE	0x0008U  /* its dlq has been destroyed */
#define SQSQ_QUEUE_PUBLISHED	0x0010U
#define SQSQ_QUEUE_STOPPED	0x0020U
#define SQSQ_QUEUE_CHAOS	0x0040U

/**
 * struct sqsq_queue_info - what anyone may know of a queue
 * @name: its name
 * @id: as in sqsq_id.queue and sqsq_record.source
 * @flags: SQSQ_QUEUE_*
 * @uid: its owner
 * @gid: its group
 * @mode: its mode
 */
struct sqsq_queue_info {
	char name[SQSQ_NAME_SIZE];
	__aligned_u64 id;
	__u32 flags;
	__u32 uid;
	__u32 gid;
	__u32 mode;
};

/* List the reserved names instead. Only their @name is filled in. */
#define SQSQ_LIST_RESERVED	0x0001U

/**
 * struct sqsq_list_args - SQSQ_IOC_LIST: one page of the queues, by name
 * @call: takes SQSQ_LIST_RESERVED
 * @after: the last name of the page before; empty for the first page
 * @queues: points to room for @max of struct sqsq_queue_info
 * @max: 1 to SQSQ_BATCH_MAX
 * @reserved: zero
 *
 * Needs no bind. Returns how many it wrote: 0 at the end. Errors: SQSQ_E_NAME,
 * SQSQ_E_COUNT.
 */
struct sqsq_list_args {
	struct sqsq_call call;
	char after[SQSQ_NAME_SIZE];
	__aligned_u64 queues;
	__u32 max;
	__u32 reserved;
};

/* The queue's present state. Each message is counted in one of the first four. */
struct sqsq_gauges {
	__aligned_u64 visible;		/* ready, even if their group is blocked */
	__aligned_u64 in_flight;
	__aligned_u64 delayed;
	__aligned_u64 held;
	__aligned_u64 oldest_age_ns;	/* since the oldest message entered the queue */
	__aligned_u64 active_groups;	/* that have a message */
	__aligned_u64 in_flight_groups;	/* that have a lease */
	__aligned_u64 available_groups;	/* that a receive could take from */
	__aligned_u64 held_groups;	/* that have a held message */
	__aligned_u64 paused_groups;
	__aligned_u64 noisy_groups;	/* tenants with 30 leases and over 10% of all */
	__aligned_u64 quiet_visible;	/* the first three without noisy tenants */
	__aligned_u64 quiet_in_flight;
	__aligned_u64 quiet_delayed;
	__aligned_u64 dedup_ids;
	__aligned_u64 bytes;		/* what counts against max_bytes */
	__aligned_u64 dedup_bytes;	/* the part of it that dedup ids take */
	__aligned_u64 reserved_bytes;	/* the part set aside for future leases */
	__aligned_u64 waiting_receivers;/* inside a receive; pollers do not count */
	__aligned_u64 waiting_senders;
	__aligned_u64 save_age_ns;	/* since its last save; zero if never saved */
	__aligned_u64 reserved[7];
};

/* Totals since the queue was created. */
struct sqsq_counters {
	__aligned_u64 sent;		/* messages queued, without duplicates */
	__aligned_u64 sent_bytes;	/* their attributes and bodies */
	__aligned_u64 duplicates;
	__aligned_u64 refused_full;	/* entries that failed with SQSQ_E_FULL */
	__aligned_u64 received;		/* deliveries */
	__aligned_u64 redelivered;	/* those that were not a message's first */
	__aligned_u64 empty_receives;
	__aligned_u64 limited_receives;	/* calls that met max_in_flight */
	__aligned_u64 deleted;
	__aligned_u64 late_deletes;	/* those that reported SQSQ_LATE */
	__aligned_u64 stale_handles;	/* entries that failed with SQSQ_E_STALE */
	__aligned_u64 extended;
	__aligned_u64 released;		/* by request, by a close or behind a reject */
	__aligned_u64 leases_expired;
	__aligned_u64 rejected;
	__aligned_u64 expired;		/* removed by retention */
	__aligned_u64 purged;
	__aligned_u64 dropped;		/* by SQSQ_CONTROL_DROP */
	__aligned_u64 retried;
	__aligned_u64 dead_lettered;	/* moved from here to the dlq */
	__aligned_u64 dead_letters_in;	/* moved here because this is a dlq */
	__aligned_u64 redriven_out;
	__aligned_u64 redriven_in;
	__aligned_u64 wakeups;		/* of receivers that were waiting */
	__aligned_u64 timer_runs;
	__aligned_u64 reserved[8];
};

/**
 * struct sqsq_stat - one consistent view of a queue
 * @info: its name, owner and kind
 * @created_ns: when it was created
 * @modified_ns: when it was last set
 * @settings: the values in force; zero for those that do not apply
 * @gauges: its present state
 * @counters: what has happened
 */
struct sqsq_stat {
	struct sqsq_queue_info info;
	__aligned_u64 created_ns;
	__aligned_u64 modified_ns;
	struct sqsq_settings settings;
	struct sqsq_gauges gauges;
	struct sqsq_counters counters;
};

/* The size that struct sqsq_stat had in the first release. */
#define SQSQ_STAT_SIZE_FIRST	888

/**
 * struct sqsq_stat_args - SQSQ_IOC_STAT: read settings and counters
 * @call: no flags
 * @stat: points to a struct sqsq_stat to fill
 * @stat_size: its size, or zero for SQSQ_STAT_SIZE_FIRST. The module writes
 *             exactly that many bytes, with zeros in fields unknown to it.
 * @reserved: zero
 *
 * Needs any right.
 */
struct sqsq_stat_args {
	struct sqsq_call call;
	__aligned_u64 stat;
	__u32 stat_size;
	__u32 reserved;
};

/*
 * SQSQ_IOC_PURGE and SQSQ_IOC_DESTROY take a bare struct sqsq_call with no
 * flags, and need SQSQ_MANAGE. Purge removes every message and forgets every
 * dedup id, in one step as far as any other caller can tell. Destroy also
 * frees the name and fails all waits and later calls with SQSQ_E_DESTROYED.
 */

/*
 * SQSQ_IOC_PUBLISH and SQSQ_IOC_UNPUBLISH take a bare struct sqsq_call with no
 * flags, and need SQSQ_MANAGE and CAP_SYS_ADMIN. They add and remove the device
 * /dev/sqs/NAME. It belongs to root with mode 0600 at first, and is removed when
 * the queue is destroyed. Repeating either call changes nothing.
 *
 * Opening that device gives a descriptor that is bound already. The open mode
 * decides whether it has SQSQ_READ and SQSQ_WRITE, whatever the queue's own mode.
 * Such a descriptor reaches no other queue, so list and redrive fail with
 * SQSQ_E_DENIED. It goes on working after an unpublish. To turn on
 * SQSQ_RELEASE_ON_CLOSE or SQSQ_NO_SPIN for it, make a bind with an empty name.
 *
 * Errors: SQSQ_E_NOT_ROOT, SQSQ_E_NODE_TAKEN, SQSQ_E_NODES.
 */

/*
 * SQSQ_IOC_CANCEL_WAITS takes a bare struct sqsq_call, and needs any right. It
 * ends every wait for a message or for room on this descriptor and its copies.
 * That includes later waits, so a thread that was about to wait is stopped too.
 * A call that would wait fails with SQSQ_E_CANCELED instead, and a call that
 * need not wait works as usual. The ioctl also works on a stopped or destroyed
 * queue. With SQSQ_ALLOW_WAITS it lets later calls wait again.
 */
#define SQSQ_ALLOW_WAITS	0x0001U

/* ---- Sending ----------------------------------------------------------- */

/* Use @delay_ns in place of the queue's delay, even though it is zero. */
#define SQSQ_DELAY_GIVEN	0x0001U
/* A struct sqsq_indirect follows in place of the attributes and body. */
#define SQSQ_INDIRECT		0x0002U

/**
 * struct sqsq_send_record - one message to send
 * @body_len: may be zero
 * @attributes_len: may be zero
 * @group_len: zero for none
 * @dedup_id_len: zero for none
 * @flags: SQSQ_DELAY_GIVEN, SQSQ_INDIRECT
 * @reserved: zero
 * @delay_ns: replaces the queue's delay; on a FIFO queue it must be zero, and
 *            the queue's delay applies
 *
 * The group, dedup id, attributes and body follow with nothing between them,
 * and then padding up to a multiple of 8 bytes. Attributes and body that
 * exceed SQSQ_PACKED_MAX together must be indirect: then the header is followed
 * by a struct sqsq_indirect, the group, the dedup id and the padding.
 *
 * The kernel does not look into attributes. libsqsq and the tools encode each
 * attribute as the lengths of its name (16 bits), type (16 bits) and value (32
 * bits), little-endian and unaligned, and then the name, type and value. Each of
 * those three is followed by a NUL, which its length does not count.
 */
struct sqsq_send_record {
	__u32 body_len;
	__u32 attributes_len;
	__u8 group_len;
	__u8 dedup_id_len;
	__u16 flags;
	__u32 reserved;
	__aligned_u64 delay_ns;
};

struct sqsq_indirect {
	__aligned_u64 attributes;
	__aligned_u64 body;
};

/**
 * struct sqsq_send_result - what became of one record
 * @id: the message's id, or the original's for a duplicate; zero if it was refused
 * @sequence: that message's sequence number, which rises with each message that
 *            enters the queue
 * @status: SQSQ_DONE, SQSQ_DUPLICATE or an error
 * @reserved: zero
 */
struct sqsq_send_result {
	struct sqsq_id id;
	__aligned_u64 sequence;
	__s32 status;
	__u32 reserved;
};

/**
 * struct sqsq_send_args - SQSQ_IOC_SEND: queue a batch, in order
 * @call: takes SQSQ_OPEN_RING
 * @records: points to @count records, back to back
 * @records_len: their length in all; bytes beyond the last are ignored
 * @count: 1 to SQSQ_BATCH_MAX
 * @results: points to room for @count of struct sqsq_send_result, or is zero
 * @wait_ns: how long the call may wait for room in a full queue
 * @resume: zero. When a signal interrupts the wait, the kernel notes its end
 *          here, so that repeating the call does not prolong it. The kernel
 *          zeroes it again when the repeated call ends.
 *
 * Needs SQSQ_WRITE. Returns how many entries were queued or were duplicates;
 * if none was, the call fails with the first entry's error. An entry with an
 * error was not queued. On a FIFO queue any error stops the batch, and the later
 * entries get SQSQ_E_NOT_TRIED. On a standard queue a signal, an unreadable
 * record or SQSQ_E_RECORD does that. If the call fails with EFAULT because it
 * cannot write @results, the caller cannot tell what was queued.
 *
 * On a sync queue the call returns once its entries are on disk, even with
 * O_NONBLOCK. If no keeper is saving, it fails with SQSQ_E_NO_KEEPER and queues
 * nothing. If the save fails or is late, the call and each entry that was
 * accepted get SQSQ_E_UNSAVED. That is the only error after which an entry has
 * been queued.
 *
 * Errors: SQSQ_E_COUNT, and for an entry SQSQ_E_RECORD, _FLAGS, _RESERVED,
 * _GROUP, _DEDUP_ID, _NEED_GROUP, _NEED_DEDUP_ID, _FIFO_ONLY, _FIFO_DELAY,
 * _DELAY, _TOO_BIG, _NEVER_FITS, _FULL, _USER_QUOTA, _MODULE_QUOTA, _DESTROYED,
 * _CANCELED, which stops the batch, EFAULT, ENOMEM and EINTR.
 */
struct sqsq_send_args {
	struct sqsq_call call;
	__aligned_u64 records;
	__u32 records_len;
	__u32 count;
	__aligned_u64 results;
	__aligned_u64 wait_ns;
	__aligned_u64 resume;
};

/* ---- Posting ----------------------------------------------------------- */

/* The length of the mapping, at offset 0. */
#define SQSQ_RING_SIZE		65536
#define SQSQ_RING_CLOSED	0xffffffffU

/* A flag of a send: afterwards, empty the descriptor's ring and open it if possible. */
#define SQSQ_OPEN_RING		0x0001U

/* Each record needs a group, and may have a dedup id. */
#define SQSQ_RING_FIFO		0x0001U
#define SQSQ_RING_NEEDS_DEDUP_ID 0x0002U

/**
 * struct sqsq_ring - memory through which a producer sends without a call
 * @tail: the bytes of @records in use, or SQSQ_RING_CLOSED
 * @end: the most that @tail may become
 * @records_left: how many more records may be posted; the producer counts it down
 * @max_message: the most bytes of attributes and body in a record
 * @flags: SQSQ_RING_*
 * @reserved: unused
 * @records: send records, back to back
 *
 * A descriptor with SQSQ_WRITE has one ring, which a shared mmap() makes. That
 * fails with EACCES, EINVAL, EDQUOT, ENOMEM, or EBUSY if it has been done before.
 * The mapping keeps the descriptor open. The ring starts closed, and the module
 * writes the other fields only during a send with SQSQ_OPEN_RING.
 *
 * To post, write a record at @tail, and compare-and-exchange @tail past it. If
 * that succeeds the message will be queued, before any call on the queue that
 * starts later, and within about 10 ms. If the ring is closed or has no room,
 * send the message instead, with SQSQ_OPEN_RING.
 *
 * A record must be one that a send would accept, and not be indirect. After a
 * bad record, the module may drop the rest, and the ring never opens again.
 */
struct sqsq_ring {
	__u32 tail;
	__u32 end;
	__u32 records_left;
	__u32 max_message;
	__u32 flags;
	__u32 reserved[11];
	__u8 records[];
};

/* ---- Receiving --------------------------------------------------------- */

enum sqsq_state {
	SQSQ_READY,
	SQSQ_LEASED,
	SQSQ_DELAYED,
	SQSQ_HELD,
};

/* How the message's last lease ended: at most one of these. */
#define SQSQ_MSG_LEASE_EXPIRED	0x0001U
#define SQSQ_MSG_RELEASED	0x0002U
#define SQSQ_MSG_HOLDER_CLOSED	0x0004U
#define SQSQ_MSG_REJECTED	0x0008U
#define SQSQ_MSG_SKIPPED	0x0010U
/* FIFO: the message before it in its group was dead-lettered, dropped or expired. */
#define SQSQ_MSG_AFTER_GAP	0x0020U
/* FIFO: a later message of its group has been deleted. */
#define SQSQ_MSG_OVERTAKEN	0x0040U
/* It came back from a dlq. */
#define SQSQ_MSG_REPLAYED	0x0080U
/* It is here as a dead letter of the queue that @source names. */
#define SQSQ_MSG_DEAD_LETTER	0x0100U
/* This is its last delivery before on_poison applies, unless it is handed back. */
#define SQSQ_MSG_LAST_DELIVERY	0x0200U
/* It came back after a crash, and may have been delivered or deleted before. */
#define SQSQ_MSG_RECOVERED	0x0400U

/* The room that a field of a received record takes, padded with NULs to a multiple of 8. */
#define SQSQ_FIELD_SIZE(len)	((len) ? ((len) + 8U) & ~7U : 0U)

/**
 * struct sqsq_record - one message, as a receive or a peek returns it
 * @size: from here to the next record; a multiple of 8
 * @flags: SQSQ_MSG_*. Ignore those that you do not know.
 * @handle: of this lease; zero from a peek
 * @id: as the send returned it
 * @sequence: its number in this queue
 * @sent_ns: when it was sent
 * @first_received_ns: when it was first received; zero if never
 * @source: the id of the queue that it is a dead letter of, or zero
 * @receive_count: deliveries, this one included; it carries on in a dlq
 * @sender_uid: the sender's effective uid, in the reader's user namespace
 * @body_len: bytes of body
 * @attributes_len: bytes of attributes
 * @group_len: bytes of group
 * @dedup_id_len: bytes of dedup id
 * @state: enum sqsq_state
 * @reserved: zero
 *
 * The group, dedup id, attributes and body follow, each in SQSQ_FIELD_SIZE()
 * bytes, so that each is aligned and, unless it is empty, ends with a NUL. A
 * later module may put more after them, so find the next record by @size.
 */
struct sqsq_record {
	__u32 size;
	__u32 flags;
	struct sqsq_handle handle;
	struct sqsq_id id;
	__aligned_u64 sequence;
	__aligned_u64 sent_ns;
	__aligned_u64 first_received_ns;
	__aligned_u64 source;
	__u32 receive_count;
	__u32 sender_uid;
	__u32 body_len;
	__u32 attributes_len;
	__u8 group_len;
	__u8 dedup_id_len;
	__u8 state;
	__u8 reserved[5];
};

/**
 * struct sqsq_buffer - where a call puts its records
 * @address: points to the buffer
 * @len: its size
 * @out_needed: after SQSQ_E_SHORT_BUFFER, the size that is needed
 */
struct sqsq_buffer {
	__aligned_u64 address;
	__u32 len;
	__u32 out_needed;
};

/*
 * With a visibility of zero: hand the message back, because it never reached
 * the consumer's work. The delivery counts neither towards max_receives nor in
 * the receive count.
 */
#define SQSQ_LEASE_UNCOUNTED	0x0001U
/* Back off: from now on the lease has no holder, and goes on if its descriptor closes. */
#define SQSQ_LEASE_DETACH	0x0002U

/**
 * struct sqsq_lease_op - one entry of a delete, change-visibility or reject
 * @handle: from a receive
 * @visibility_ns: change-visibility: the lease ends this long from now, so 0
 *                 releases the message. Else zero.
 * @status: SQSQ_PENDING on input; the kernel writes the outcome. It skips an
 *          entry with any other status, so a repeated call does nothing twice.
 * @flags: change-visibility: SQSQ_LEASE_*. Else zero.
 * @reserved: zero
 *
 * ==========================  ============  ===========================
 * The handle's                Delete        Change visibility, reject
 * ==========================  ============  ===========================
 * lease is running            SQSQ_DONE     SQSQ_DONE
 * lease is over, standard     SQSQ_LATE     SQSQ_E_STALE
 * lease is over, FIFO         SQSQ_E_STALE  SQSQ_E_STALE
 * message has gone            SQSQ_GONE     SQSQ_E_GONE
 * not from this queue         SQSQ_E_HANDLE SQSQ_E_HANDLE
 * ==========================  ============  ===========================
 */
struct sqsq_lease_op {
	struct sqsq_handle handle;
	__aligned_u64 visibility_ns;
	__s32 status;
	__u16 flags;
	__u16 reserved;
};

/**
 * struct sqsq_lease_args - SQSQ_IOC_DELETE, _CHANGE_VISIBILITY and _REJECT
 * @call: no flags
 * @ops: points to @count of struct sqsq_lease_op
 * @count: 1 to SQSQ_BATCH_MAX
 * @reserved: zero
 *
 * A reject applies on_poison at once. A reject or a release also ends the later
 * leases of the message's FIFO group, and their deliveries do not count towards
 * max_receives. Releasing or handing back one of those later messages still gives
 * SQSQ_DONE, until it is received again.
 *
 * Needs SQSQ_READ. Returns how many entries succeeded. If none did, the call
 * fails with the first entry's error. These calls never fail because the queue
 * is full or memory is short.
 *
 * Errors: SQSQ_E_COUNT, and for an entry those above, SQSQ_E_RESERVED,
 * SQSQ_E_FLAGS, SQSQ_E_VISIBILITY and SQSQ_E_LEASE_CAP.
 */
struct sqsq_lease_args {
	struct sqsq_call call;
	__aligned_u64 ops;
	__u32 count;
	__u32 reserved;
};

#define SQSQ_WAIT_GIVEN		0x0001U
#define SQSQ_VISIBILITY_GIVEN	0x0002U
/* Take at most one message from each group. */
#define SQSQ_ONE_PER_GROUP	0x0004U

/**
 * struct sqsq_receive_args - SQSQ_IOC_RECEIVE: delete some, then lease more
 * @call: takes the flags above
 * @buffer: for the records
 * @max: messages to take at most: up to SQSQ_BATCH_MAX; 0 is 1
 * @delete_count: 0 to SQSQ_BATCH_MAX
 * @deletes: points to @delete_count of struct sqsq_lease_op
 * @visibility_ns: replaces the queue's visibility for this call
 * @wait_ns: replaces the queue's wait for this call
 * @resume: as in struct sqsq_send_args
 * @attempt_id: points to @attempt_id_len bytes. On a FIFO queue, a receive that
 *              repeats an id from the last 5 minutes returns the same messages
 *              and handles, and restarts their leases. That needs all of those
 *              leases to be running and unchanged, and @max to be large enough.
 *              A standard queue ignores the id.
 * @attempt_id_len: zero for none
 * @reserved: zero
 *
 * Needs SQSQ_READ. Returns how many records it wrote, as soon as there is one
 * message, and 0 once the wait is over. A receive that fails has taken nothing.
 * The deletes are made before any wait, and are not undone if the receive fails.
 * Their outcome is reported only in their statuses.
 *
 * Errors: SQSQ_E_COUNT, _VISIBILITY and _ATTEMPT_ID, before any delete;
 * SQSQ_E_SHORT_BUFFER; SQSQ_E_IN_FLIGHT if it may not wait; SQSQ_E_CANCELED;
 * EINTR.
 */
struct sqsq_receive_args {
	struct sqsq_call call;
	struct sqsq_buffer buffer;
	__u32 max;
	__u32 delete_count;
	__aligned_u64 deletes;
	__aligned_u64 visibility_ns;
	__aligned_u64 wait_ns;
	__aligned_u64 resume;
	__aligned_u64 attempt_id;
	__u32 attempt_id_len;
	__u32 reserved;
};

/* ---- The exchange ------------------------------------------------------ */

#define SQSQ_TARGETS_MAX	8
/* The most deletes in one exchange, and also the most messages for all its targets. */
#define SQSQ_EXCHANGE_MAX	64

/**
 * struct sqsq_target - what an exchange sends to one queue
 * @fd: a descriptor with SQSQ_WRITE. It may be the one that the ioctl is made on,
 *      and several targets may have the same.
 * @count: at least 1
 * @records: as in struct sqsq_send_args
 * @records_len: as in struct sqsq_send_args
 * @reserved: zero
 * @results: as in struct sqsq_send_args
 */
struct sqsq_target {
	__s32 fd;
	__u32 count;
	__aligned_u64 records;
	__u32 records_len;
	__u32 reserved;
	__aligned_u64 results;
};

/**
 * struct sqsq_exchange_args - SQSQ_IOC_EXCHANGE: delete and send, all or nothing
 * @receive: its deletes are those of the exchange, and their statuses are ignored
 *           on input. Unless its max is zero, the receive follows the exchange.
 * @targets: points to @target_count of struct sqsq_target
 * @target_count: 0 to SQSQ_TARGETS_MAX
 * @reserved: zero
 * @room_wait_ns: how long the call may wait for room in full targets. Room that
 *                its own deletes would make does not count. To cancel that
 *                wait, use SQSQ_IOC_CANCEL_WAITS on the target's descriptor.
 * @resume: as in struct sqsq_send_args, for that wait
 *
 * Deleting and receiving need SQSQ_READ. Every delete must name a running lease,
 * on a standard queue too; one that is named twice is SQSQ_GONE the second time.
 * A duplicate counts as sent. No other caller, and no save of the keeper, sees a
 * part of an exchange without the rest.
 *
 * If the call fails, nothing has changed, unless the error is SQSQ_E_UNSAVED. The
 * entry that caused it, if any, has that error, and the others SQSQ_E_NOT_TRIED.
 * Otherwise it returns how many records it received. If the receive failed or a
 * signal ended it, that is 0, with the cause in sqsq_call.error.
 *
 * Errors: SQSQ_E_EXCHANGE, EBADF, SQSQ_E_TARGET_DENIED, SQSQ_E_HANDLE, _STALE,
 * _GONE, and those of SQSQ_IOC_SEND.
 */
struct sqsq_exchange_args {
	struct sqsq_receive_args receive;
	__aligned_u64 targets;
	__u32 target_count;
	__u32 reserved;
	__aligned_u64 room_wait_ns;
	__aligned_u64 resume;
};

/* ---- Looking into a queue, and mending it ------------------------------ */

/**
 * struct sqsq_selector - which messages a call is about; zero selects all
 * @id: only the message with this id
 * @group: only the messages of this group
 */
struct sqsq_selector {
	struct sqsq_id id;
	char group[SQSQ_LABEL_SIZE];
};

/*
 * Peek, the group listing and redrive walk through the queue a page at a time.
 * They start with the oldest message, or follow a selected group's order, and
 * leave out messages that arrive meanwhile. The three share one position for
 * each descriptor. A call without SQSQ_CONTINUE starts from the beginning. A call
 * with it goes on from that position, and must repeat the first call's selector.
 * Each returns how many entries it wrote, and 0 at the end.
 *
 * Errors: SQSQ_E_COUNT, SQSQ_E_GROUP, SQSQ_E_WALKS, EINTR.
 */
#define SQSQ_CONTINUE		0x0001U
/* Group listing: only those with SQSQ_GROUP_STUCK. */
#define SQSQ_ONLY_STUCK		0x0002U
/* Redrive: also move messages that would stay with SQSQ_E_OVERTAKEN or _LATER_LEASED. */
#define SQSQ_INCLUDE_OVERTAKEN	0x0004U
/* Redrive: report what would happen to each message now, and move none. */
#define SQSQ_DRY_RUN		0x0008U

/**
 * struct sqsq_peek_args - SQSQ_IOC_PEEK: read messages and change nothing
 * @call: takes SQSQ_CONTINUE
 * @select: which messages
 * @buffer: for the records
 * @max: 1 to SQSQ_BATCH_MAX
 * @reserved: zero
 *
 * Needs SQSQ_READ.
 */
struct sqsq_peek_args {
	struct sqsq_call call;
	struct sqsq_selector select;
	struct sqsq_buffer buffer;
	__u32 max;
	__u32 reserved;
};

#define SQSQ_GROUP_PAUSED	0x0001U
#define SQSQ_GROUP_NOISY	0x0002U
/*
 * It is paused or has a held message, or its head has failed a delivery here or
 * has been leased for longer than the queue's visibility.
 */
#define SQSQ_GROUP_STUCK	0x0004U

/**
 * struct sqsq_group_info - one group; its head is its first message
 * @name: empty for the tenant of messages without a group
 * @depth: its messages
 * @in_flight: those that are leased
 * @held: those that are held
 * @age_ns: since the head entered the queue
 * @head_id: zero if the group is empty, as a paused one may be
 * @head_state: enum sqsq_state
 * @head_receive_count: as in struct sqsq_record
 * @holder_pid: who leases the head, in the caller's pid namespace; zero if
 *              that process has gone, or the lease is detached
 * @flags: SQSQ_GROUP_*
 */
struct sqsq_group_info {
	char name[SQSQ_LABEL_SIZE];
	__aligned_u64 depth;
	__aligned_u64 in_flight;
	__aligned_u64 held;
	__aligned_u64 age_ns;
	struct sqsq_id head_id;
	__u32 head_state;
	__u32 head_receive_count;
	__u32 holder_pid;
	__u32 flags;
};

/**
 * struct sqsq_groups_args - SQSQ_IOC_GROUPS: list groups, the oldest head first
 * @call: takes SQSQ_CONTINUE and SQSQ_ONLY_STUCK
 * @groups: points to room for @max of struct sqsq_group_info
 * @max: 1 to SQSQ_BATCH_MAX
 * @reserved: zero
 *
 * Needs SQSQ_READ. A group whose head changes during the listing may appear
 * twice or not at all.
 */
struct sqsq_groups_args {
	struct sqsq_call call;
	__aligned_u64 groups;
	__u32 max;
	__u32 reserved;
};

/**
 * struct sqsq_redrive_result - what became of one message
 * @id: the id that it had in the dlq
 * @target: the id of the queue that it went to or was meant for, or zero
 * @status: SQSQ_DONE, or why it stayed: SQSQ_E_NO_SOURCE, _OVERTAKEN,
 *          _LATER_LEASED, _IN_USE, _BEHIND, _TARGET_MISSING, _TARGET_DENIED,
 *          _PRESENT, _STOPPED, _TOO_BIG, _NEVER_FITS, _FULL, a quota, or
 *          ENOMEM
 * @reserved: zero
 * @group: its group
 */
struct sqsq_redrive_result {
	struct sqsq_id id;
	__aligned_u64 target;
	__s32 status;
	__u32 reserved;
	char group[SQSQ_LABEL_SIZE];
};

/**
 * struct sqsq_redrive_args - SQSQ_IOC_REDRIVE: move dead letters out
 * @call: takes SQSQ_CONTINUE, SQSQ_INCLUDE_OVERTAKEN and SQSQ_DRY_RUN
 * @select: which messages
 * @to: the name of the queue to move them to. Each then becomes a new message
 *      from the caller, at the tail of that queue. If @to is empty, each returns
 *      to its source with its id and sequence number, ahead of its group's waiting
 *      messages. (A standard source that was restored from a copy may give it a
 *      new number.) Either way its receive count is reset, it is flagged as
 *      replayed, and dedup and delay do not apply.
 * @results: points to room for @max of struct sqsq_redrive_result
 * @max: messages to deal with at most: 1 to SQSQ_BATCH_MAX
 * @reserved: zero
 *
 * Needs SQSQ_READ, and the caller must have the right to send to the target.
 * Each move is one step, so the message is always in exactly one queue.
 * Errors: for @to, SQSQ_E_NAME and SQSQ_E_TARGET_*.
 */
struct sqsq_redrive_args {
	struct sqsq_call call;
	struct sqsq_selector select;
	char to[SQSQ_NAME_SIZE];
	__aligned_u64 results;
	__u32 max;
	__u32 reserved;
};

enum sqsq_action {
	/* Stop or restart delivery from the selected group, or else the queue. */
	SQSQ_CONTROL_PAUSE = 1,
	SQSQ_CONTROL_RESUME,
	/* Make the selected held messages ready, with their counts reset. */
	SQSQ_CONTROL_RETRY,
	/*
	 * Move the selected held messages to the dlq, or drop them. If a selected
	 * group has no held message, these act on its head. A message that is
	 * selected by id may be in any state.
	 */
	SQSQ_CONTROL_SKIP,
	SQSQ_CONTROL_DROP,
};

/**
 * struct sqsq_control_args - SQSQ_IOC_CONTROL: an operator's action
 * @call: no flags
 * @select: what to act on; pause and resume take no id
 * @action: enum sqsq_action
 * @reserved: zero
 *
 * Needs SQSQ_MANAGE. Returns how many messages it acted on, or for pause and
 * resume 1 if that changed anything. Errors: SQSQ_E_FLAGS for an unknown
 * action, SQSQ_E_GROUP; SQSQ_E_NO_DLQ for a skip; SQSQ_E_PAUSES, SQSQ_E_FULL
 * and the quotas for a pause.
 */
struct sqsq_control_args {
	struct sqsq_call call;
	struct sqsq_selector select;
	__u32 action;
	__u32 reserved;
};

/* ---- Tags -------------------------------------------------------------- */

/**
 * struct sqsq_tag_args - SQSQ_IOC_TAG: remove and then set tags, all or none
 * @call: no flags
 * @remove: points to keys, back to back, each with a NUL after it. A key is 1
 *          to SQSQ_TAG_KEY_MAX bytes. One that the queue lacks is passed over.
 * @set: like @remove, but each key is followed by its value, which may be empty
 * @remove_len: bytes at @remove
 * @set_len: bytes at @set; both together at most SQSQ_TAGS_SIZE_MAX
 *
 * Needs SQSQ_MANAGE. Tags count towards max_bytes, but even a full queue accepts them.
 * Errors: SQSQ_E_TAG, _TAGS, _USER_QUOTA, _MODULE_QUOTA.
 */
struct sqsq_tag_args {
	struct sqsq_call call;
	__aligned_u64 remove;
	__aligned_u64 set;
	__u32 remove_len;
	__u32 set_len;
};

/**
 * struct sqsq_read_args - SQSQ_IOC_TAGS: read all the tags
 * @call: no flags
 * @buffer: for the tags, as in sqsq_tag_args.set and in the order of their keys
 *
 * Needs any right. Returns how many there are. Errors: SQSQ_E_SHORT_BUFFER.
 */
struct sqsq_read_args {
	struct sqsq_call call;
	struct sqsq_buffer buffer;
};

/* ---- Dump and restore -------------------------------------------------- */

/*
 * A descriptor can make one dump or one restore, of queues in the network
 * namespace that it was opened in. It needs no bind, and the caller needs
 * CAP_SYS_ADMIN. <linux/sqsq_dump.h> describes the records.
 *
 * Once a call's argument is accepted, any error but SQSQ_E_SHORT_BUFFER undoes
 * the whole dump or restore, as closing the descriptor too early does. Every
 * call can fail with SQSQ_E_NOT_ROOT, SQSQ_E_TRANSFER and EINTR.
 *
 * With SQSQ_MOVE, the queues are in a file or in the module, never both. They
 * stay stopped until the descriptor closes. If the file has a name at that time,
 * the module destroys its copy of the queues, and otherwise it lets them run. So
 * the caller decides with a single linkat() or unlink(), and it is safe to kill
 * the caller at any point.
 */
#define SQSQ_MOVE		0x0001U

/**
 * struct sqsq_dump_args - SQSQ_IOC_DUMP: take a dump of queues at one moment
 * @call: takes SQSQ_MOVE
 * @names: points to @count names of SQSQ_NAME_SIZE bytes each
 * @count: up to SQSQ_BATCH_MAX; 0 for all queues but the temporary ones
 * @file: with SQSQ_MOVE, a file that has no name yet (O_TMPFILE), else zero
 *
 * Without SQSQ_MOVE the call copies the queues to kernel memory, and calls on them
 * wait meanwhile. Large queues in the first network namespace are the exception:
 * they run while they are copied. With SQSQ_MOVE, no queue is destroyed unless
 * every record has been read.
 *
 * Then SQSQ_IOC_DUMP_READ, with a struct sqsq_read_args, writes the next whole
 * records and returns their size: 0 at the end.
 *
 * Errors: SQSQ_E_COUNT, _NAME, _NO_QUEUE, _TEMPORARY, _STOPPED, _FILE; for a
 * read, SQSQ_E_SHORT_BUFFER.
 */
struct sqsq_dump_args {
	struct sqsq_call call;
	__aligned_u64 names;
	__u32 count;
	__s32 file;
};

/**
 * struct sqsq_restore_args - SQSQ_IOC_RESTORE: take the next records of a dump
 * @call: no flags
 * @records: points to whole records
 * @len: their size
 * @reserved: zero
 *
 * No queue appears before the commit. The only limit is 1.5 times total_bytes,
 * because dead letters may have taken the queues past their usual limits.
 * Errors: SQSQ_E_DAMAGED, _VERSION, _MODULE_QUOTA, and those of the commit.
 */
struct sqsq_restore_args {
	struct sqsq_call call;
	__aligned_u64 records;
	__u32 len;
	__u32 reserved;
};

/*
 * For the keeper, between saves: the queue comes from the keeper's store, which
 * goes on holding it under the key that is in the records.
 */
#define SQSQ_FROM_STORE		0x0002U

/**
 * struct sqsq_commit_args - SQSQ_IOC_COMMIT: let all the restored queues appear
 * @call: takes SQSQ_MOVE or SQSQ_FROM_STORE
 * @file: with SQSQ_MOVE, a file that has one name, else zero
 * @reserved: zero
 *
 * A restored queue replaces any empty queue of its name, and its sequence numbers
 * go on from the higher of the two. Settings that the owner has given the empty
 * queue since the dump stay in force. If the empty queue has had a delete since,
 * the restored FIFO messages are flagged as overtaken. Without a flag the dump is
 * a copy, so the queue also skips the numbers that its original could have used.
 *
 * Errors: SQSQ_E_DAMAGED if the end is missing, _FILE, _NOT_EMPTY, _STOPPED,
 * _NEWER_IDS, _DIFFERENT if the settings of the two cannot be combined, _EXISTS
 * for a temporary queue of that name, _NODE_TAKEN, _NODES, and with a flag
 * _RECOVERED.
 */
struct sqsq_commit_args {
	struct sqsq_call call;
	__s32 file;
	__u32 reserved;
};

/**
 * struct sqsq_progress - how far a dump or restore has got; zero before one
 * @queues: in all
 * @messages: in all
 * @messages_done: those that have been read, or restored
 * @name: after an error, the queue that it is about, or empty
 */
struct sqsq_progress {
	__aligned_u64 queues;
	__aligned_u64 messages;
	__aligned_u64 messages_done;
	char name[SQSQ_NAME_SIZE];
};

/**
 * struct sqsq_progress_args - SQSQ_IOC_PROGRESS
 * @call: no flags
 * @progress: points to a struct sqsq_progress to fill
 */
struct sqsq_progress_args {
	struct sqsq_call call;
	__aligned_u64 progress;
};

/* ---- The keeper -------------------------------------------------------- */

/*
 * One descriptor at a time can be the keeper's. It saves all queues of the first
 * network namespace but the temporary ones. Each save is SQSQ_IOC_SAVE, then
 * SQSQ_IOC_DUMP_READ until that returns 0, and then SQSQ_IOC_SAVED. A save has all
 * that has changed since the last one that was stored, so nothing is lost if a
 * save fails or the descriptor is closed. None of these calls needs a
 * bind, and all but SQSQ_IOC_KEEPER_STAT need CAP_SYS_ADMIN.
 */

/* How long a send to a sync queue waits for a keeper, and then for the disk. */
#define SQSQ_SYNC_WAIT		(5 * SQSQ_SEC)

/**
 * struct sqsq_keep_args - SQSQ_IOC_KEEP: become the keeper
 * @call: no flags
 * @session: the @out_session of an earlier call, as the store has it, or zero
 * @mark: the mark of the store's last commit; see struct sqsq_saved_args
 * @out_session: equal to @session if the module can go on from what the store
 *               has. Otherwise it is new, and the first save has every queue whole.
 *
 * Errors: SQSQ_E_KEPT, _NAMESPACE, _TRANSFER.
 */
struct sqsq_keep_args {
	struct sqsq_call call;
	__aligned_u64 session;
	__aligned_u64 mark;
	__aligned_u64 out_session;
};

/*
 * The last save: it stops the queues, and has the messages of memory queues too.
 * Once it is stored the queues are evacuated, and the session is over. If it
 * fails they go on.
 */
#define SQSQ_SAVE_LAST		0x0001U

/**
 * struct sqsq_save_args - SQSQ_IOC_SAVE: fix the moment of the next save
 * @call: takes SQSQ_SAVE_LAST
 * @wait_ns: how long to wait first. The wait ends as soon as a caller needs a save.
 *
 * Errors: SQSQ_E_TRANSFER, _STOPPED, EINTR.
 */
struct sqsq_save_args {
	struct sqsq_call call;
	__aligned_u64 wait_ns;
};

/* The save is not on disk, or may not be. */
#define SQSQ_SAVE_FAILED	0x0001U

/**
 * struct sqsq_saved_args - SQSQ_IOC_SAVED: end a save
 * @call: takes SQSQ_SAVE_FAILED
 * @mark: a number that rises with each commit of the store. It lets the module
 *        notice if a later keeper brings an older copy of the store.
 * @unrestored: the figure that struct sqsq_keeper_stat is to report
 *
 * Errors: SQSQ_E_TRANSFER, also if not every record has been read.
 */
struct sqsq_saved_args {
	struct sqsq_call call;
	__aligned_u64 mark;
	__aligned_u64 unrestored;
};

/*
 * SQSQ_IOC_FLUSH takes a bare struct sqsq_call with no flags, and returns once
 * all that has happened so far is saved. It has no time limit while the keeper is
 * at work. Errors: SQSQ_E_NO_KEEPER if there is no keeper, SQSQ_E_UNSAVED if the
 * keeper fails or exits, EINTR.
 */

enum sqsq_keeper_state {
	SQSQ_KEEPER_NONE,
	SQSQ_KEEPER_RUNNING,
	SQSQ_KEEPER_FAILING,	/* its last save failed */
	SQSQ_KEEPER_ELSEWHERE,	/* this is not the first network namespace */
};

/**
 * struct sqsq_keeper_stat - how the keeper is doing
 * @state: enum sqsq_keeper_state
 * @save_age_ns: since the moment of the last save that is on disk, or zero
 * @unrestored: saved queues and files that the keeper has set aside
 * @reserved_names: how many names are reserved
 * @all_reserved: 1 while every unused name is reserved, until a keeper has started
 * @reserved: zero
 */
struct sqsq_keeper_stat {
	__aligned_u64 state;
	__aligned_u64 save_age_ns;
	__aligned_u64 unrestored;
	__aligned_u64 reserved_names;
	__aligned_u64 all_reserved;
	__aligned_u64 reserved[3];
};

/**
 * struct sqsq_keeper_stat_args - SQSQ_IOC_KEEPER_STAT
 * @call: no flags
 * @stat: points to a struct sqsq_keeper_stat to fill
 */
struct sqsq_keeper_stat_args {
	struct sqsq_call call;
	__aligned_u64 stat;
};

#define SQSQ_UNRESERVE		0x0001U

/**
 * struct sqsq_reserve_args - SQSQ_IOC_RESERVE: reserve a name, or give it up
 * @call: takes SQSQ_UNRESERVE
 * @name: with SQSQ_UNRESERVE it may be empty, which ends the reservation of all
 *        unused names that the module's parameter await_keeper has made
 *
 * An evacuation reserves the names of its queues, and a restore gives them up.
 * The name of an existing queue is left alone. Returns 1 if it changed anything.
 * Errors: SQSQ_E_NAME.
 */
struct sqsq_reserve_args {
	struct sqsq_call call;
	char name[SQSQ_NAME_SIZE];
};

/* The numbers hold no size, since arguments carry their own. */
#define SQSQ_IOC_TYPE			0xb9
#define SQSQ_IOC_BIND			_IO(SQSQ_IOC_TYPE, 0x40)
#define SQSQ_IOC_LIST			_IO(SQSQ_IOC_TYPE, 0x41)
#define SQSQ_IOC_SET			_IO(SQSQ_IOC_TYPE, 0x42)
#define SQSQ_IOC_STAT			_IO(SQSQ_IOC_TYPE, 0x43)
#define SQSQ_IOC_PURGE			_IO(SQSQ_IOC_TYPE, 0x44)
#define SQSQ_IOC_DESTROY		_IO(SQSQ_IOC_TYPE, 0x45)
#define SQSQ_IOC_SEND			_IO(SQSQ_IOC_TYPE, 0x46)
#define SQSQ_IOC_RECEIVE		_IO(SQSQ_IOC_TYPE, 0x47)
#define SQSQ_IOC_DELETE			_IO(SQSQ_IOC_TYPE, 0x48)
#define SQSQ_IOC_CHANGE_VISIBILITY	_IO(SQSQ_IOC_TYPE, 0x49)
#define SQSQ_IOC_REJECT			_IO(SQSQ_IOC_TYPE, 0x4a)
#define SQSQ_IOC_PEEK			_IO(SQSQ_IOC_TYPE, 0x4b)
#define SQSQ_IOC_GROUPS			_IO(SQSQ_IOC_TYPE, 0x4c)
#define SQSQ_IOC_REDRIVE		_IO(SQSQ_IOC_TYPE, 0x4d)
#define SQSQ_IOC_CONTROL		_IO(SQSQ_IOC_TYPE, 0x4e)
#define SQSQ_IOC_PUBLISH		_IO(SQSQ_IOC_TYPE, 0x4f)
#define SQSQ_IOC_UNPUBLISH		_IO(SQSQ_IOC_TYPE, 0x50)
#define SQSQ_IOC_TAG			_IO(SQSQ_IOC_TYPE, 0x51)
#define SQSQ_IOC_TAGS			_IO(SQSQ_IOC_TYPE, 0x52)
#define SQSQ_IOC_DUMP			_IO(SQSQ_IOC_TYPE, 0x53)
#define SQSQ_IOC_DUMP_READ		_IO(SQSQ_IOC_TYPE, 0x54)
#define SQSQ_IOC_RESTORE		_IO(SQSQ_IOC_TYPE, 0x55)
#define SQSQ_IOC_COMMIT			_IO(SQSQ_IOC_TYPE, 0x56)
#define SQSQ_IOC_PROGRESS		_IO(SQSQ_IOC_TYPE, 0x57)
#define SQSQ_IOC_CANCEL_WAITS		_IO(SQSQ_IOC_TYPE, 0x58)
#define SQSQ_IOC_KEEP			_IO(SQSQ_IOC_TYPE, 0x59)
#define SQSQ_IOC_SAVE			_IO(SQSQ_IOC_TYPE, 0x5a)
#define SQSQ_IOC_SAVED			_IO(SQSQ_IOC_TYPE, 0x5b)
#define SQSQ_IOC_FLUSH			_IO(SQSQ_IOC_TYPE, 0x5c)
#define SQSQ_IOC_KEEPER_STAT		_IO(SQSQ_IOC_TYPE, 0x5d)
#define SQSQ_IOC_RESERVE		_IO(SQSQ_IOC_TYPE, 0x5e)
#define SQSQ_IOC_EXCHANGE		_IO(SQSQ_IOC_TYPE, 0x5f)

#endif /* _UAPI_LINUX_SQSQ_H */

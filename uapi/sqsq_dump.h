/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records that SQSQ_IOC_DUMP_READ writes and SQSQ_IOC_RESTORE reads,
 * installed as <linux/sqsq_dump.h>. They are kept in files, so a version's
 * layout never changes and every later module reads it.
 *
 *	start
 *	for each queue, in the order of their names:
 *		queue
 *		tag ...
 *		for each group: group, and its messages in the group's order
 *		dedup ... (oldest first)
 *	end
 *
 * A queue that comes from the keeper's store, or was copied while it ran, is called
 * a kept queue. Its records have another order:
 *
 *		queue, kept, tag ...
 *		message ... (each with its group's name), and among them
 *		group ... (only where the messages do not tell all; the last record counts)
 *		dedup ...
 *
 * A save has no start and no end. It has the following records for each queue that
 * has changed. A later record replaces an earlier one about the same thing.
 *
 *		changes
 *		removed, gap and group ...
 *		message and group ... (in any order)
 *		dedup ...
 *		queue, kept, tag ...
 *
 * Numbers are little-endian. Users and groups are those of the initial user
 * namespace. An age is a time in nanoseconds before the dump. A restore counts it
 * back from the restore instead, so downtime ages nothing. Names are padded with
 * NULs. The data after a record's structure is in fields of SQSQ_FIELD_SIZE()
 * bytes each, whose padding is ignored.
 */
#ifndef _UAPI_LINUX_SQSQ_DUMP_H
#define _UAPI_LINUX_SQSQ_DUMP_H

#include <linux/types.h>

/*
 * Version 1 has the same layout. In it, a queue's rules are zero, a tenant has no
 * reprieve_age, and a max_receives of zero means 3 if there is a dlq.
 */
#define SQSQ_DUMP_VERSION	2

#define SQSQ_DUMP_NAME_SIZE	88
/* No sequence number or age is higher. */
#define SQSQ_DUMP_NUMBER_MAX	0x1000000000000000ULL
/* These stand for the queue's own payer, and for an age that does not apply. */
#define SQSQ_DUMP_NO_PAYER	(~0U)
#define SQSQ_DUMP_NO_AGE	(~0ULL)

enum sqsq_dump_type {
	SQSQ_DUMP_START = 1,
	SQSQ_DUMP_QUEUE,
	SQSQ_DUMP_TAG,		/* a head, and a key and a value with a NUL after each */
	SQSQ_DUMP_GROUP,
	SQSQ_DUMP_MESSAGE,
	SQSQ_DUMP_DEDUP,	/* a head, and 1 to 32 of struct sqsq_dump_dedup_id */
	SQSQ_DUMP_END,		/* a head alone */
	SQSQ_DUMP_KEPT,
	SQSQ_DUMP_CHANGES,
	SQSQ_DUMP_REMOVED,	/* a run of messages that have left */
	SQSQ_DUMP_GAPS,		/* a run of messages that gain SQSQ_DUMP_AFTER_GAP */
	SQSQ_DUMP_CHAOS,
};

struct sqsq_dump_head {
	__le32 size;		/* from here to the next record; a multiple of 8 */
	__le32 type;
};

struct sqsq_dump_start {
	struct sqsq_dump_head head;
	__le32 version;
	__le32 queues;
	__le64 messages;
	__le64 taken_ns;	/* on the wall clock */
};

#define SQSQ_DUMP_PAUSED	0x0001U	/* a queue or a group */
#define SQSQ_DUMP_PUBLISHED	0x0002U
#define SQSQ_DUMP_DLQ_GONE	0x0004U
#define SQSQ_DUMP_GAP		0x0008U	/* the group's next message follows a gap */
#define SQSQ_DUMP_FROM_COPY	0x0010U	/* the queue was once restored from a copy */
#define SQSQ_DUMP_MEMORY	0x0020U	/* the queue's durability, unless it is lazy */
#define SQSQ_DUMP_SYNC		0x0040U
#define SQSQ_DUMP_PLAIN		0x0080U	/* in a save: the group needs no record any more */

/* A dump has this many leading members of struct sqsq_settings and struct sqsq_counters. */
#define SQSQ_DUMP_SETTINGS	14
#define SQSQ_DUMP_COUNTERS	25

struct sqsq_dump_queue {
	struct sqsq_dump_head head;
	char name[SQSQ_DUMP_NAME_SIZE];
	char dlq[SQSQ_DUMP_NAME_SIZE];	/* or empty */
	__le64 id;
	__le64 dlq_id;
	__le32 flags;
	__le32 uid;
	__le32 gid;
	__le32 payer;		/* the user whose quota it counts against */
	__le32 dlq_uid;
	__le32 rules;		/* the setting */
	__le64 created_ns;
	__le64 modified_ns;
	__le64 last_sequence;
	__le64 dedup_key[2];
	__le64 other_scope;	/* how many of the oldest dedup ids predate a change of scope */
	__le64 settings[SQSQ_DUMP_SETTINGS];
	__le64 counters[SQSQ_DUMP_COUNTERS];
};

/* Only a queue with this setting has one. It comes just before the tags. */
struct sqsq_dump_chaos {
	struct sqsq_dump_head head;
	__le64 chaos;
};

/* The name follows. @overtaken_below, @known_from and @missing are for a FIFO group. */
struct sqsq_dump_group {
	struct sqsq_dump_head head;
	__le64 overtaken_below;	/* a lower sequence number is overtaken */
	__le64 known_from;	/* @missing counts no lower sequence number */
	__le64 reprieve_age;	/* since its last hold or pause ended, or its queue's pause */
	__le32 missing;		/* messages that left undeleted and have not come back */
	__le32 payer;
	__le32 flags;
	__le32 name_len;	/* zero for the tenant of messages without a group */
};

enum sqsq_dump_state {
	SQSQ_DUMP_READY,
	SQSQ_DUMP_LEASED,	/* comes back ready, as if its holder had closed */
	SQSQ_DUMP_DELAYED,
	SQSQ_DUMP_HELD,
	SQSQ_DUMP_LEAVING,	/* on its way to the dlq */
};

#define SQSQ_DUMP_HAS_HISTORY	0x0001U
#define SQSQ_DUMP_HAS_ORIGIN	0x0002U	/* only with a history */
#define SQSQ_DUMP_AFTER_GAP	0x0004U	/* a message, or an origin */
#define SQSQ_DUMP_OVERTAKEN	0x0008U	/* in a queue that it has left */
#define SQSQ_DUMP_RECOVERED	0x0010U

/*
 * Its history and origin follow if it has them. In a kept queue the length of its
 * group's name (64 bits) and that name come next. Then the dedup id, attributes and body.
 */
struct sqsq_dump_message {
	struct sqsq_dump_head head;
	__le64 sequence;
	__le64 age;		/* since it entered this queue */
	__le64 sent_ns;
	__le32 sender_uid;
	__le32 body_len;
	__le32 attributes_len;
	__u8 dedup_id_len;
	__u8 state;
	__le16 flags;
};

/* Only a ready message, or a delayed one of a FIFO queue, may have no history. */
struct sqsq_dump_history {
	__le64 first_received_ns;
	__le64 delay_ns;	/* standard: the delay that is left; in a kept queue, all of it */
	__le32 receive_count;
	__le32 tries;		/* deliveries from this queue */
	__le32 flags;		/* SQSQ_MSG_*, without _AFTER_GAP and _OVERTAKEN */
	__le32 reserved;
};

/* Where a moved message came from. An id is a queue's id and a sequence number. */
struct sqsq_dump_origin {
	__le64 id[2];
	__le64 source[2];	/* where a redrive returns it to, or zero */
	__le64 age;		/* the age that a standard queue compares with its retention */
	__le32 payer;
	__le32 flags;
};

#define SQSQ_DUMP_DEDUP_IDS_MAX	32

/*
 * A fingerprint is the 128-bit SipHash-1-3 of the id under the queue's
 * dedup_key. With SQSQ_SCOPE_GROUP, that result is used as the key for a second
 * hash, of the group's name.
 */
struct sqsq_dump_dedup_id {
	__le64 fingerprint[2];
	__le64 sequence;
	__le64 age;
};

/*
 * A store has records from many saves, so the ages of a kept queue all count back from
 * one moment in the far future. @clock is the age of the latest save.
 */
struct sqsq_dump_kept {
	struct sqsq_dump_head head;
	__le64 key;		/* names the queue in the store */
	__le64 clock;
	__le64 resumed_age;	/* since the queue's last pause ended */
	__le64 messages;
	__le64 recovered;	/* messages up to this sequence number have been through a crash */
	__le64 dedup_from;	/* ids with a lower sequence number have expired */
};

#define SQSQ_DUMP_REWRITE	0x0001U	/* forget its messages and groups first */
#define SQSQ_DUMP_GONE		0x0002U	/* forget the queue; no records follow */

struct sqsq_dump_changes {
	struct sqsq_dump_head head;
	__le64 key;
	__le64 dedup_after;	/* forget the ids with a higher sequence number first */
	__le64 flags;
};

/* Consecutive sequence numbers. */
struct sqsq_dump_run {
	struct sqsq_dump_head head;
	__le64 first;
	__le64 count;
};

#endif /* _UAPI_LINUX_SQSQ_DUMP_H */

/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Sending
 *
 * Every message takes the same steps, whether it comes alone or in a batch:
 *
 *	prepare (no lock)	check (may refuse)		commit (cannot fail)
 *	validate and hash	stopped? a duplicate? room?	link, count and trace
 *				reserve its objects
 *
 * A batch goes in rounds of up to SQSQ_STEP messages, each under one hold of the lock.
 */
#ifndef SQSQ_SEND_H
#define SQSQ_SEND_H

#include "core/queue.h"

/* A record that has been prepared, and is yet to be checked and committed. */
struct sqsq_draft {
	const struct sqsq_send_record *record;	/* 8 bytes after its end are readable */
	struct sqsq_body *large;	/* of an indirect record, until a message takes it */
	struct sqsq_fingerprint fingerprint;	/* of its dedup id */
	u64 sequence;			/* with SQSQ_DONE or SQSQ_DUPLICATE */
	u32 group_hash;
	int status;
	bool has_body_id;
	char body_id[SQSQ_BODY_ID_LEN] __aligned(8);
};

/* What the check has found out and reserved, for the commit. */
struct sqsq_plan {
	struct sqsq_label group_name;
	struct sqsq_contents contents;
	struct sqsq_group *group;
	struct sqsq_dedup_place dedup;	/* without a bucket, the id is not remembered */
	unsigned long words, class;
	unsigned long extra_cost;	/* the room that it needs beside that of the message */
	u64 len, delay_ns;
	u32 cgroup;
};

/* Belongs to one call. */
struct sqsq_send {
	struct sqsq_client *client;
	struct sqsq_timeout timeout;
	kuid_t sender;
	bool granted;			/* posts: neither room nor memory may refuse them */
	/* This round */
	struct sqsq_draft *drafts;	/* 8 bytes after the last are readable */
	unsigned int count;
	bool simple;			/* each is only labels and a small body, and is valid */
	bool has_indirect;		/* the caller has to give those drafts their bodies */
	unsigned long cost;		/* of the last that was refused for want of room */
	/* All rounds so far */
	bool stopped;			/* a failure has ended the batch */
	unsigned int accepted;
	int first_error;
};

size_t sqsq_send_prepare(struct sqsq_send *send, const u8 *records, size_t len, unsigned int max);
unsigned int sqsq_send_commit(struct sqsq_send *send);
int sqsq_send_overcome(struct sqsq_send *send, struct sqsq_draft *draft, int err,
		       unsigned int *refills);

/* Its attributes and body together, which is what max_message limits. */
static inline u64 sqsq_send_record_len(const struct sqsq_send_record *record)
{
	return (u64)record->attributes_len + record->body_len;
}

#endif

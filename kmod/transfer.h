/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Transfers
 *
 * A transfer is one dump or one restore. It belongs to a descriptor, so it ends
 * however its process does.
 *
 * When queues move to or from a file, two things must change together: whether
 * the file exists, and whether the queues do. A process can be killed between
 * any two calls, so it makes only one of the changes, a link or an unlink, while
 * the queues are stopped. The close then looks at the file, the witness, and
 * makes the other: if the file has a name the queues go, and if not they go on.
 */
#ifndef SQSQ_TRANSFER_H
#define SQSQ_TRANSFER_H

#include "describe.h"
#include "file.h"
#include "rebuild.h"

/* A queue that is in a transfer. Under the transfer's lock. */
struct sqsq_member {
	struct list_head link;
	struct sqsq_queue *q;		/* a reference */
	ktime_t halted;			/* dump */
	bool published;			/* restore: it is to be */
	bool registered;		/* restore */
	struct sqsq_queue *replaced;	/* restore: stopped, out of the registry; a reference */
	bool took_device;		/* from @replaced */
	bool replaced_was_published;	/* and lost its device */
};

enum sqsq_transfer_stage {
	SQSQ_UNUSED,
	SQSQ_DUMPING,
	SQSQ_DUMPED,		/* every record has been read */
	SQSQ_RESTORING,
	SQSQ_RESTORED,		/* every record has been written */
	SQSQ_COMMITTED,
	SQSQ_FAILED,		/* it has no members left */
};

/* Under sqsq_file.transfer_lock. */
struct sqsq_transfer {
	struct net *net;		/* the descriptor's */
	enum sqsq_transfer_stage stage;
	struct list_head members;	/* in the order of their names */
	struct file *witness;		/* a reference; NULL if the queues are only copied */
	struct sqsq_progress progress;

	struct {
		struct sqsq_spool spool;
		struct sqsq_member *member;	/* being described, or NULL */
		struct sqsq_description description;
		bool described;			/* the end is in the spool */
	} dump;

	struct {
		u32 version;		/* zero before the first record */
		u64 taken_ns;
		u64 queues_done;
		struct sqsq_rebuild rebuild;
	} restore;
};

struct sqsq_member *sqsq_transfer_add(struct sqsq_transfer *transfer, struct sqsq_queue *q);
void sqsq_transfer_drop(struct sqsq_member *member);
int sqsq_transfer_set_witness(struct sqsq_transfer *transfer, int fd, unsigned int links);
bool sqsq_transfer_is_in_file(const struct sqsq_transfer *transfer);

int sqsq_dump_begin(struct sqsq_transfer *transfer, const struct sqsq_dump_args *args);
int sqsq_dump_read(struct sqsq_transfer *transfer, const struct sqsq_buffer *buffer,
		   u32 __user *needed);
void sqsq_dump_end(struct sqsq_transfer *transfer);

int sqsq_restore_write(struct sqsq_transfer *transfer, const u8 __user *records, u32 len);
int sqsq_commit(struct sqsq_transfer *transfer, const struct sqsq_commit_args *args);
int sqsq_commit_foresee(struct net *net, const char *name);
void sqsq_commit_end(struct sqsq_transfer *transfer);

/* Notes which queue an error from here on is about: none, if @name is empty. */
static inline void sqsq_transfer_at(struct sqsq_transfer *transfer, const char *name)
{
	strscpy_pad(transfer->progress.name, name, sizeof(transfer->progress.name));
}

static inline bool sqsq_transfer_has(struct sqsq_transfer *transfer, const struct sqsq_queue *q)
{
	struct sqsq_member *member;

	list_for_each_entry(member, &transfer->members, link)
		if (member->q == q)
			return true;
	return false;
}

#endif

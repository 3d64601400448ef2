// SPDX-License-Identifier: MIT
/* Errors in words, and as errnos. */
#include <limits.h>
#include <linux/sqsq_errno.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* The switch has no default, so that the compiler reports an error that has no text. */
static const char *text_of(enum sqsq_error error)
{
	switch (error) {
	case SQSQ_E_SIZE:
		return "the request is shorter than this call's argument";
	case SQSQ_E_NEWER:
		return "the request needs a newer sqsq module";
	case SQSQ_E_FLAGS:
		return "the request has unknown or contradictory flags";
	case SQSQ_E_RESERVED:
		return "the request sets a field that must be zero";
	case SQSQ_E_COUNT:
		return "a batch has 1 to 1024 entries";
	case SQSQ_E_RECORD:
		return "the lengths in a send record do not add up";
	case SQSQ_E_SHORT_BUFFER:
		return "the buffer is too small for the next message";
	case SQSQ_E_EXCHANGE:
		return "an exchange has up to 64 deletes, and up to 64 messages for up to 8 queues";
	case SQSQ_E_NAME:
		return "a queue name is 1 to 80 letters, digits, - and _, and may end in .fifo";
	case SQSQ_E_NO_QUEUE:
		return "there is no such queue";
	case SQSQ_E_EXISTS:
		return "a queue of that name exists";
	case SQSQ_E_OTHER_OWNER:
		return "a queue of that name exists and belongs to another user";
	case SQSQ_E_DIFFERENT:
		return "a queue of that name exists with other settings";
	case SQSQ_E_DENIED:
		return "the queue's owner and mode, or the rights of this descriptor, forbid that";
	case SQSQ_E_NOT_BOUND:
		return "the descriptor is not bound to a queue";
	case SQSQ_E_BOUND:
		return "the descriptor is bound already";
	case SQSQ_E_DESTROYED:
		return "the queue has been destroyed";
	case SQSQ_E_NOT_ROOT:
		return "only root may do that";
	case SQSQ_E_NODE_TAKEN:
		return "another queue of that name is published, perhaps in another namespace";
	case SQSQ_E_NODES:
		return "every device number has been used; reload the module";
	case SQSQ_E_CANCELED:
		return "waits on this descriptor have been canceled";
	case SQSQ_E_STOPPED:
		return "the queue has been stopped, to be saved or restored";
	case SQSQ_E_VISIBILITY:
		return "a visibility is 0 to 12 hours";
	case SQSQ_E_DELAY:
		return "a delay is shorter than the retention, and at most 14 days";
	case SQSQ_E_RETENTION:
		return "a retention is 1 ms to 14 days, or forever";
	case SQSQ_E_DEDUP:
		return "dedup is id, body or off";
	case SQSQ_E_DEDUP_WINDOW:
		return "a dedup window is 1 ms to 24 hours";
	case SQSQ_E_DEDUP_SCOPE:
		return "a dedup scope is queue or group";
	case SQSQ_E_MAX_RECEIVES:
		return "max-receives is 1 to 1000";
	case SQSQ_E_ON_POISON:
		return "on-poison is dead-letter or hold";
	case SQSQ_E_MAX_MESSAGE:
		return "max-message is 1 byte to 16 MiB";
	case SQSQ_E_MAX_IN_FLIGHT:
		return "max-in-flight is at least 1";
	case SQSQ_E_MAX_BYTES:
		return "max-bytes is at least 4 KiB";
	case SQSQ_E_MODE:
		return "a mode has only read and write bits, as in 0660";
	case SQSQ_E_GID:
		return "a queue's gid is one of its owner's groups";
	case SQSQ_E_GROUP:
		return "a group is 1 to 128 printable ASCII characters, without spaces";
	case SQSQ_E_DEDUP_ID:
		return "a dedup id is 1 to 128 printable ASCII characters, without spaces";
	case SQSQ_E_ATTEMPT_ID:
		return "an attempt id is 1 to 128 printable ASCII characters, without spaces";
	case SQSQ_E_RULES:
		return "rules must be native or sqs, and cannot change while a message is leased";
	case SQSQ_E_CHAOS:
		return "a fault has a chance of up to 100%, and a FIFO queue never duplicates or reorders";
	case SQSQ_E_TAG:
		return "a tag has a key of 1 to 512 bytes and a value of at most 1024";
	case SQSQ_E_FIFO_ONLY:
		return "only a FIFO queue, whose name ends in .fifo, deduplicates";
	case SQSQ_E_FIFO_DELAY:
		return "on a FIFO queue the delay is set for the queue, not for a message";
	case SQSQ_E_NEED_GROUP:
		return "a message for a FIFO queue needs a group";
	case SQSQ_E_NEED_DEDUP_ID:
		return "the message needs a dedup id, or the queue needs dedup set to body or off";
	case SQSQ_E_TOO_BIG:
		return "the message is larger than the queue's max-message";
	case SQSQ_E_NEVER_FITS:
		return "the message needs more of max-bytes than even the empty queue has";
	case SQSQ_E_FULL:
		return "the queue is full: it has reached its max-bytes";
	case SQSQ_E_IN_FLIGHT:
		return "the queue has reached its max-in-flight";
	case SQSQ_E_USER_QUOTA:
		return "the owner's queues hold all the memory that user_bytes allows";
	case SQSQ_E_MODULE_QUOTA:
		return "all queues together hold all the memory that total_bytes allows";
	case SQSQ_E_QUEUE_QUOTA:
		return "this user has as many queues as user_queues allows";
	case SQSQ_E_WALKS:
		return "64 listings of the queue are under way already";
	case SQSQ_E_PAUSES:
		return "1024 groups of the queue are paused already";
	case SQSQ_E_NOT_TRIED:
		return "not tried, because an earlier entry stopped the batch";
	case SQSQ_E_TAGS:
		return "a queue has at most 80 tags";
	case SQSQ_E_HANDLE:
		return "the handle is invalid, or belongs to another queue";
	case SQSQ_E_STALE:
		return "the handle is stale: its lease is over";
	case SQSQ_E_GONE:
		return "the message is gone from the queue";
	case SQSQ_E_LEASE_CAP:
		return "a lease cannot last beyond 12 hours after its receive";
	case SQSQ_E_TARGET_MISSING:
		return "the target queue does not exist";
	case SQSQ_E_TARGET_KIND:
		return "messages move only from FIFO to FIFO, or from standard to standard";
	case SQSQ_E_TARGET_DENIED:
		return "this user may not send to the target queue";
	case SQSQ_E_TARGET_SELF:
		return "the target is the queue itself";
	case SQSQ_E_NO_DLQ:
		return "the queue has no dead-letter queue";
	case SQSQ_E_NO_SOURCE:
		return "it was sent straight to this queue, so it has no source to return to";
	case SQSQ_E_OVERTAKEN:
		return "it is overtaken: a later message of its group has been deleted";
	case SQSQ_E_LATER_LEASED:
		return "a later message of its group is leased";
	case SQSQ_E_IN_USE:
		return "it, or another message of its FIFO group, is leased or held here";
	case SQSQ_E_BEHIND:
		return "an earlier message of its group had to stay";
	case SQSQ_E_PRESENT:
		return "a restored copy of it is in its source already";
	case SQSQ_E_TRANSFER:
		return "the descriptor is not at that step of a dump or restore";
	case SQSQ_E_TEMPORARY:
		return "a temporary queue ends with its descriptor, and cannot be dumped";
	case SQSQ_E_FILE:
		return "queues move only to a new regular file, and from one with a single name";
	case SQSQ_E_DAMAGED:
		return "the dump is damaged: its records are not those of any queue";
	case SQSQ_E_VERSION:
		return "the dump needs a newer sqsq";
	case SQSQ_E_NOT_EMPTY:
		return "a queue of that name exists and has messages";
	case SQSQ_E_NEWER_IDS:
		return "a queue of that name exists and remembers newer dedup ids";
	case SQSQ_E_RECOVERED:
		return "the keeper has recovered this same queue after a crash, so the dump's "
		       "messages could be delivered twice";
	case SQSQ_E_NAMESPACE:
		return "queues in this network namespace vanish with it, so one needs durability "
		       "memory here; to reach a lasting queue, use its published device";
	case SQSQ_E_DURABILITY:
		return "durability is memory, lazy or sync, and memory for a temporary queue";
	case SQSQ_E_NO_KEEPER:
		return "no keeper is saving this sync queue, so the message was not queued";
	case SQSQ_E_UNSAVED:
		return "it was queued, but the keeper has not confirmed that it is on disk";
	case SQSQ_E_KEPT:
		return "a keeper is running already";
	}
	return NULL;
}

const char *sqsq_strerror(int error)
{
	long number = labs(error);
	const char *text;

	switch (number) {
	case ENODEV:
		return "there is no " SQSQ_DEVICE ": the sqsq module is not loaded";
	case EACCES:
		return "this user may not open " SQSQ_DEVICE;
	case ENOTTY:
		return "the descriptor is not sqsq's, or the module is too old for this call";
	case EBUSY:
		return "another thread has started a peek, listing or redrive on this descriptor";
	case EBADMSG:
		return "the message's attributes are not in libsqsq's encoding";
	default:
		text = number < SQSQ_E_SIZE ? strerrordesc_np((int)number) : text_of(number);
		return text ? text : "unknown error";
	}
}

int sqsq_errno(int error)
{
	return error == INT_MIN ? EINVAL : sqsq_cause_to_errno(abs(error));
}

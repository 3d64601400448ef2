// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a dump's records, a window at a time, and seeing that they come in
 * order. decode.c makes queues of them, which nobody sees before commit.c.
 */
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "snapshot/transfer.h"

#define WINDOW_SIZE (SZ_16K - 8)

static int start(struct sqsq_transfer *transfer, const struct sqsq_dump_start *record, size_t size)
{
	if (le32_to_cpu(record->head.type) != SQSQ_DUMP_START ||
	    size < offsetofend(struct sqsq_dump_start, version) || !record->version)
		return -SQSQ_E_DAMAGED;
	if (le32_to_cpu(record->version) > SQSQ_DUMP_VERSION)
		return -SQSQ_E_VERSION;
	if (size != sizeof(*record))
		return -SQSQ_E_DAMAGED;
	transfer->progress.queues = le32_to_cpu(record->queues);
	transfer->progress.messages = le64_to_cpu(record->messages);
	transfer->restore.taken_ns = le64_to_cpu(record->taken_ns);
	transfer->restore.version = le32_to_cpu(record->version);
	return 0;
}

static int finish_queue(struct sqsq_transfer *transfer)
{
	return transfer->restore.decoder.q ? sqsq_decode_finish(&transfer->restore.decoder) : 0;
}

static int add_queue(struct sqsq_transfer *transfer, const struct sqsq_dump_queue *record)
{
	struct sqsq_decoder *decoder = &transfer->restore.decoder;
	int err = finish_queue(transfer) ?:
		  sqsq_decode_queue(decoder, record, transfer->restore.version);
	struct sqsq_member *member;

	if (err)
		return err;
	member = sqsq_transfer_add(transfer, decoder->q);
	if (!member) {
		sqsq_queue_end(decoder->q, SQSQ_EVACUATED);
		return -ENOMEM;
	}
	member->published = le32_to_cpu(record->flags) & SQSQ_DUMP_PUBLISHED;
	transfer->restore.queues_done++;
	if (strcmp(record->name, transfer->progress.name) <= 0)
		return -SQSQ_E_DAMAGED;
	sqsq_transfer_at(transfer, record->name);
	return sqsq_commit_foresee(transfer->net, decoder->q);
}

static int add_kept(struct sqsq_transfer *transfer, const struct sqsq_dump_kept *record)
{
	struct sqsq_member *member = list_last_entry(&transfer->members, struct sqsq_member, link);

	member->kept = *record;
	member->decoded = transfer->restore.decoder.now;
	return sqsq_decode_kept(&transfer->restore.decoder, record);
}

static int end(struct sqsq_transfer *transfer)
{
	const struct sqsq_progress *progress = &transfer->progress;

	if (transfer->restore.queues_done != progress->queues ||
	    progress->messages_done != progress->messages)
		return -SQSQ_E_DAMAGED;
	transfer->stage = SQSQ_RESTORED;
	return finish_queue(transfer);
}

/* Up to SQSQ_DECODE_MAX of the record's @size bytes are at @head, and all of them at @user. */
static int apply(struct sqsq_transfer *transfer, struct sqsq_dump_head *head, size_t size,
		 const u8 __user *user)
{
	struct sqsq_decoder *decoder = &transfer->restore.decoder;
	u32 type = le32_to_cpu(head->type);
	void *record = head;

	if (type == SQSQ_DUMP_MESSAGE && size >= sizeof(struct sqsq_dump_message)) {
		transfer->progress.messages_done++;
		return sqsq_decode_message(decoder, record, size, user);
	}
	if (!transfer->restore.version)
		return start(transfer, record, size);
	if (transfer->stage != SQSQ_RESTORING || size > SQSQ_DECODE_MAX)
		return -SQSQ_E_DAMAGED;
	if (type == SQSQ_DUMP_QUEUE && size == sizeof(struct sqsq_dump_queue))
		return add_queue(transfer, record);
	if (type == SQSQ_DUMP_END && size == sizeof(*head))
		return end(transfer);
	if (!decoder->q)
		return -SQSQ_E_DAMAGED;
	if (type == SQSQ_DUMP_KEPT && size == sizeof(struct sqsq_dump_kept))
		return add_kept(transfer, record);
	if (type == SQSQ_DUMP_CHAOS && size == sizeof(struct sqsq_dump_chaos))
		return sqsq_decode_chaos(decoder, record);
	decoder->has_records = true;
	if (type == SQSQ_DUMP_GROUP && size >= sizeof(struct sqsq_dump_group))
		return sqsq_decode_group(decoder, record, size);
	if (type == SQSQ_DUMP_TAG)
		return sqsq_decode_tag(decoder, head, size);
	return type == SQSQ_DUMP_DEDUP ? sqsq_decode_dedup(decoder, head, size) : -SQSQ_E_DAMAGED;
}

/* Deals with at least one of the records in the next @len bytes, and returns their size. */
static ssize_t apply_window(struct sqsq_transfer *transfer, u8 *window, const u8 __user *user,
			    size_t len)
{
	size_t filled = min_t(size_t, len, WINDOW_SIZE), done = 0;

	if (copy_from_user(window, user, filled))
		return -EFAULT;
	do {
		struct sqsq_dump_head *head = (void *)window + done;
		size_t size = le32_to_cpu(head->size);
		int err;

		if (size < sizeof(*head) || size % 8 || size > len - done)
			return -SQSQ_E_DAMAGED;
		err = apply(transfer, head, size, user + done);
		if (err)
			return err;
		done += size;
	} while (done < filled && (filled == len || done + SQSQ_DECODE_MAX <= filled));
	return done;
}

static int check_progress(void)
{
	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;
	return sqsq_quota_is_far_exceeded() ? -SQSQ_E_MODULE_QUOTA : 0;
}

int sqsq_restore_write(struct sqsq_transfer *transfer, const u8 __user *records, u32 len)
{
	u8 *window;
	int err = 0;

	if (len % 8)
		return -SQSQ_E_DAMAGED;
	window = kzalloc(WINDOW_SIZE + 8, SQSQ_GFP);
	if (!window)
		return -ENOMEM;
	while (len && !err) {
		ssize_t done = apply_window(transfer, window, records, len);

		err = done < 0 ? done : check_progress();
		records += done;
		len -= done;
	}
	kfree(window);
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A dump. All of its queues are frozen or stopped before any is read, so a message that
 * moves between two of them is in exactly one.
 *
 * A copy encodes them at once, into kernel memory, and thaws each as it goes:
 * callers wait for the kernel alone, never for a disk or a stalled process. An
 * evacuation encodes stopped queues a piece at a time, and needs no memory to
 * speak of. A copy that is too large to freeze its queues for is left to copy.c.
 */
#include <linux/list_sort.h>
#include <linux/sched/signal.h>

#include "snapshot/journal.h"

/* The messages and dedup ids that a copy can encode in a few milliseconds. */
#define FREEZE_MAX 20000

/* A queue has room for one copier's journal. */
static DEFINE_MUTEX(copy_lock);

static struct sqsq_member *member_after(struct sqsq_transfer *transfer, struct list_head *link)
{
	return link->next == &transfer->members ? NULL :
	       list_entry(link->next, struct sqsq_member, link);
}

static int choose(struct sqsq_transfer *transfer, struct sqsq_queue *q)
{
	sqsq_transfer_at(transfer, q->info.name);
	if (sqsq_queue_refusal(q))
		return -SQSQ_E_STOPPED;
	transfer->progress.queues++;
	return sqsq_transfer_add(transfer, q) ? 0 : -ENOMEM;
}

/* A temporary queue belongs to a descriptor, which no restore could bring back. */
static int choose_all(struct sqsq_transfer *transfer, struct sqsq_registry *registry)
{
	struct sqsq_queue *q = sqsq_registry_find_after(registry, "");
	int err = 0;

	for (; q && !err; q = sqsq_registry_find_after(registry, q->info.name))
		if (!(q->info.flags & SQSQ_QUEUE_TEMPORARY))
			err = choose(transfer, q);
	return err;
}

/* Every name is checked first, so that a misspelt one disturbs no queue. */
static int choose_named(struct sqsq_transfer *transfer, struct sqsq_registry *registry,
			const char (*names)[SQSQ_NAME_SIZE], unsigned int count)
{
	struct sqsq_queue *q;
	unsigned int i;
	int err = 0;

	for (i = 0; i < count; i++) {
		sqsq_transfer_at(transfer, names[i]);
		if (!sqsq_name_is_valid(names[i]))
			return -SQSQ_E_NAME;
		q = sqsq_registry_find(registry, names[i]);
		if (!q || (q->info.flags & SQSQ_QUEUE_TEMPORARY))
			return q ? -SQSQ_E_TEMPORARY : -SQSQ_E_NO_QUEUE;
	}
	for (i = 0; i < count && !err; i++) {
		q = sqsq_registry_find(registry, names[i]);
		if (!sqsq_transfer_has(transfer, q))
			err = choose(transfer, q);
	}
	return err;
}

static int compare_names(void *unused, const struct list_head *a, const struct list_head *b)
{
	return strcmp(list_entry(a, struct sqsq_member, link)->q->info.name,
		      list_entry(b, struct sqsq_member, link)->q->info.name);
}

static bool is_large(struct sqsq_transfer *transfer)
{
	struct sqsq_member *member;
	u64 size = 0;

	list_for_each_entry(member, &transfer->members, link) {
		sqsq_queue_lock(member->q);
		size += sqsq_queue_depth(member->q) + sqsq_table_count(&member->q->dedup.table) +
			member->q->groups.listed[SQSQ_REMEMBERED_LIST];
		sqsq_queue_unlock(member->q);
	}
	return size > FREEZE_MAX;
}

/* With the registry's lock, which keeps the queues from being stopped or destroyed meanwhile. */
static int quiesce(struct sqsq_transfer *transfer)
{
	struct sqsq_member *member;

	if (!transfer->file && sqsq_namespace_is_kept(transfer->net) && is_large(transfer))
		return sqsq_copy_cut(transfer);
	list_for_each_entry(member, &transfer->members, link) {
		struct sqsq_queue *q = member->q;

		sqsq_queue_lock(q);
		sqsq_rings_close(q);
		member->quiesced = q->now;
		transfer->progress.messages += sqsq_queue_depth(q);
		sqsq_queue_set_life(q, transfer->file ? SQSQ_STOPPED : SQSQ_FROZEN);
		sqsq_queue_unlock(q);
	}
	return 0;
}

static int quiesce_queues(struct sqsq_transfer *transfer, const void *names, unsigned int count)
{
	struct sqsq_registry *registry = sqsq_registry_of(transfer->net);
	int err;

	mutex_lock(&registry->lock);
	err = count ? choose_named(transfer, registry, names, count) :
		      choose_all(transfer, registry);
	err = err ?: quiesce(transfer);
	mutex_unlock(&registry->lock);
	list_sort(NULL, &transfer->members, compare_names);
	return err;
}

static void thaw(struct sqsq_member *member)
{
	if (member->journal)
		sqsq_copy_end(member);
	if (!member->quiesced)
		return;
	/* No holder could delete or extend meanwhile, so that time does not count. */
	sqsq_leases_postpone(member->q, ktime_get() - member->quiesced);
	sqsq_queue_resume(member->q);
}

static int encode_start(struct sqsq_transfer *transfer)
{
	struct sqsq_dump_start *start = sqsq_stream_add(&transfer->dump.stream, sizeof(*start));

	if (!start)
		return -ENOMEM;
	*start = (struct sqsq_dump_start){
		.head = sqsq_dump_head(SQSQ_DUMP_START, sizeof(*start)),
		.version = cpu_to_le32(SQSQ_DUMP_VERSION),
		.queues = cpu_to_le32(transfer->progress.queues),
		.messages = cpu_to_le64(transfer->progress.messages),
		.taken_ns = cpu_to_le64(ktime_get_real_ns()),
	};
	return 0;
}

static int encode_end(struct sqsq_transfer *transfer)
{
	struct sqsq_dump_head *end = sqsq_stream_add(&transfer->dump.stream, sizeof(*end));

	if (!end)
		return -ENOMEM;
	*end = sqsq_dump_head(SQSQ_DUMP_END, sizeof(*end));
	transfer->dump.encoded = true;
	sqsq_stream_close_piece(&transfer->dump.stream);
	return 0;
}

static int encode_some(struct sqsq_transfer *transfer)
{
	struct sqsq_encoder *encoder = &transfer->dump.encoder;
	struct sqsq_member *done = transfer->dump.member, *next;
	int result;

	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;
	if (done && done->journal)
		result = sqsq_copy_queue(done, &transfer->dump.stream);
	else
		result = done ? sqsq_encode_next(encoder, &transfer->dump.stream) : 0;
	if (result)
		return min(result, 0);

	next = member_after(transfer, done ? &done->link : &transfer->members);
	if (done && !transfer->file) {
		thaw(done);
		sqsq_transfer_drop(done);
	}
	transfer->dump.member = next;
	if (!next)
		return encode_end(transfer);
	if (next->journal)
		return 0;
	return sqsq_encode_queue(encoder, &transfer->dump.stream, next->q, next->quiesced);
}

static int begin(struct sqsq_transfer *transfer, const void *names, unsigned int count)
{
	int err = quiesce_queues(transfer, names, count);

	if (err)
		return err;
	sqsq_transfer_at(transfer, "");
	return encode_start(transfer);
}

static int copy(struct sqsq_transfer *transfer, const void *names, unsigned int count)
{
	struct sqsq_member *member;
	int err;

	if (mutex_lock_killable(&copy_lock))
		return -EINTR;
	err = begin(transfer, names, count);
	while (!err && !transfer->dump.encoded)
		err = encode_some(transfer);
	list_for_each_entry(member, &transfer->members, link)
		if (member->journal)
			sqsq_copy_end(member);
	mutex_unlock(&copy_lock);
	return err;
}

int sqsq_dump_begin(struct sqsq_transfer *transfer, const struct sqsq_dump_args *args)
{
	/* A page fault can last for ever, so these are read before any lock is taken. */
	void *names = vmemdup_user(u64_to_user_ptr(args->names), args->count * SQSQ_NAME_SIZE);
	int err;

	transfer->stage = SQSQ_DUMPING;
	if (IS_ERR(names))
		return PTR_ERR(names);
	if (args->call.flags & SQSQ_MOVE)
		err = sqsq_transfer_set_file(transfer, args->file, 0) ?:
		      begin(transfer, names, args->count);
	else
		err = copy(transfer, names, args->count);
	kvfree(names);
	return err;
}

/* Returns how many bytes it wrote. */
int sqsq_dump_read(struct sqsq_transfer *transfer, const struct sqsq_buffer *buffer,
		   u32 __user *needed)
{
	size_t room = min_t(u32, buffer->len, INT_MAX), done = 0;
	struct sqsq_stream *stream = &transfer->dump.stream;
	int result = 0;

	while (result >= 0) {
		size_t size = sqsq_stream_next_size(stream);

		if (!size && transfer->dump.encoded) {
			transfer->stage = SQSQ_DUMPED;
			return done;
		}
		if (size > room - done)
			return done ?: put_user(size, needed) ?: -SQSQ_E_SHORT_BUFFER;
		if (!size) {
			result = encode_some(transfer);
			continue;
		}
		result = sqsq_stream_take(stream, u64_to_user_ptr(buffer->address + done));
		transfer->progress.messages_done += max(result, 0);
		done += size;
	}
	return result;
}

void sqsq_dump_end(struct sqsq_transfer *transfer)
{
	bool saved = transfer->stage == SQSQ_DUMPED && sqsq_transfer_is_in_file(transfer);
	struct sqsq_member *member, *next;

	list_for_each_entry_safe(member, next, &transfer->members, link) {
		if (saved)
			sqsq_registry_evacuate(transfer->net, member->q);
		else if (transfer->file && member->quiesced)
			sqsq_queue_restart(transfer->net, member->q);
		else
			thaw(member);
		sqsq_transfer_drop(member);
	}
	sqsq_stream_clear(&transfer->dump.stream);
}

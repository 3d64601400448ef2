// SPDX-License-Identifier: GPL-2.0
/*
 * A dump. All of its queues are halted before any is read, so a message that
 * moves between two of them is in exactly one.
 *
 * A copy describes them at once, into kernel memory, and thaws each as it goes:
 * callers wait for the kernel alone, never for a disk or a stalled process. An
 * evacuation describes stopped queues a piece at a time, and needs no memory to
 * speak of.
 */
#include <linux/list_sort.h>
#include <linux/sched/signal.h>

#include "halt.h"
#include "publish.h"
#include "registry.h"
#include "transfer.h"

static struct sqsq_member *member_after(struct sqsq_transfer *transfer, struct list_head *link)
{
	return link->next == &transfer->members ? NULL :
	       list_entry(link->next, struct sqsq_member, link);
}

/* With the registry's lock, which keeps the queue from being stopped or destroyed meanwhile. */
static int enlist(struct sqsq_transfer *transfer, struct sqsq_queue *q)
{
	struct sqsq_member *member;
	unsigned int state;

	sqsq_transfer_at(transfer, q->info.name);
	if (READ_ONCE(q->refusal))
		return -SQSQ_E_STOPPED;
	member = sqsq_transfer_add(transfer, q);
	if (!member)
		return -ENOMEM;

	sqsq_queue_lock(q);
	member->halted = q->now;
	for (state = 0; state < SQSQ_STATES; state++)
		transfer->progress.messages += q->count[state];
	if (transfer->witness)
		sqsq_halt_stop(q);
	else
		sqsq_halt_freeze(q);
	sqsq_queue_unlock(q);
	transfer->progress.queues++;
	return 0;
}

/* A temporary queue belongs to a descriptor, which no restore could bring back. */
static int enlist_all(struct sqsq_transfer *transfer, struct sqsq_registry *registry)
{
	struct sqsq_queue *q = sqsq_registry_find_after(registry, "");
	int err = 0;

	for (; q && !err; q = sqsq_registry_find_after(registry, q->info.name))
		if (!(q->info.flags & SQSQ_QUEUE_TEMPORARY))
			err = enlist(transfer, q);
	return err;
}

/* Every name is checked first, so that a misspelt one disturbs no queue. */
static int enlist_named(struct sqsq_transfer *transfer, struct sqsq_registry *registry,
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
			err = enlist(transfer, q);
	}
	return err;
}

static int compare_names(void *unused, const struct list_head *a, const struct list_head *b)
{
	return strcmp(list_entry(a, struct sqsq_member, link)->q->info.name,
		      list_entry(b, struct sqsq_member, link)->q->info.name);
}

static int halt_queues(struct sqsq_transfer *transfer, const struct sqsq_dump_args *args)
{
	struct sqsq_registry *registry = sqsq_registry_of(transfer->net);
	void *names = vmemdup_user(u64_to_user_ptr(args->names), args->count * SQSQ_NAME_SIZE);
	int err;

	if (IS_ERR(names))
		return PTR_ERR(names);
	mutex_lock(&registry->lock);
	err = args->count ? enlist_named(transfer, registry, names, args->count) :
			    enlist_all(transfer, registry);
	mutex_unlock(&registry->lock);
	kvfree(names);
	list_sort(NULL, &transfer->members, compare_names);
	return err;
}

static int describe_start(struct sqsq_transfer *transfer)
{
	struct sqsq_dump_start *start = sqsq_spool_add(&transfer->dump.spool, sizeof(*start));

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

static int describe_end(struct sqsq_transfer *transfer)
{
	struct sqsq_dump_head *end = sqsq_spool_add(&transfer->dump.spool, sizeof(*end));

	if (!end)
		return -ENOMEM;
	*end = sqsq_dump_head(SQSQ_DUMP_END, sizeof(*end));
	transfer->dump.described = true;
	return sqsq_spool_seal(&transfer->dump.spool, NULL);
}

static int describe_some(struct sqsq_transfer *transfer)
{
	struct sqsq_description *description = &transfer->dump.description;
	struct sqsq_member *done = transfer->dump.member, *next;
	int result;

	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;
	result = done ? sqsq_describe_next(description, &transfer->dump.spool) : 0;
	if (result)
		return min(result, 0);

	next = member_after(transfer, done ? &done->link : &transfer->members);
	if (done && !transfer->witness) {
		sqsq_halt_thaw(done->q);
		sqsq_transfer_drop(done);
	}
	transfer->dump.member = next;
	if (!next)
		return describe_end(transfer);
	return sqsq_describe_queue(description, &transfer->dump.spool, next->q, next->halted);
}

int sqsq_dump_begin(struct sqsq_transfer *transfer, const struct sqsq_dump_args *args)
{
	int err = 0;

	transfer->stage = SQSQ_DUMPING;
	if (args->call.flags & SQSQ_MOVE)
		err = sqsq_transfer_set_witness(transfer, args->file, 0);
	err = err ?: halt_queues(transfer, args);
	if (err)
		return err;
	sqsq_transfer_at(transfer, "");
	err = describe_start(transfer);
	while (!err && !transfer->witness && !transfer->dump.described)
		err = describe_some(transfer);
	return err;
}

/* Returns how many bytes it wrote. */
int sqsq_dump_read(struct sqsq_transfer *transfer, const struct sqsq_buffer *buffer,
		   u32 __user *needed)
{
	size_t room = min_t(u32, buffer->len, INT_MAX), done = 0;
	struct sqsq_spool *spool = &transfer->dump.spool;
	int result = 0;

	while (result >= 0) {
		size_t size = sqsq_spool_next_size(spool);

		if (!size && transfer->dump.described) {
			transfer->stage = SQSQ_DUMPED;
			return done;
		}
		if (size > room - done)
			return done ?: put_user(size, needed) ?: -SQSQ_E_SHORT_BUFFER;
		if (!size) {
			result = describe_some(transfer);
			continue;
		}
		result = sqsq_spool_take(spool, u64_to_user_ptr(buffer->address + done));
		transfer->progress.messages_done += max(result, 0);
		done += size;
	}
	return result;
}

static void destroy(struct net *net, struct sqsq_queue *q)
{
	struct sqsq_registry *registry = sqsq_registry_of(net);

	/* The device first, as a restore of the file may want its name next. */
	sqsq_unpublish(q);
	mutex_lock(&registry->lock);
	sqsq_registry_remove(registry, q);
	mutex_unlock(&registry->lock);
	sqsq_halt_destroy(q);
}

void sqsq_dump_end(struct sqsq_transfer *transfer)
{
	bool saved = transfer->stage == SQSQ_DUMPED && sqsq_transfer_is_in_file(transfer);
	struct sqsq_member *member, *next;

	list_for_each_entry_safe(member, next, &transfer->members, link) {
		if (saved)
			destroy(transfer->net, member->q);
		else if (transfer->witness)
			sqsq_halt_resume(member->q);
		else
			sqsq_halt_thaw(member->q);
		sqsq_transfer_drop(member);
	}
	sqsq_spool_clear(&transfer->dump.spool);
}

// SPDX-License-Identifier: GPL-2.0
/* The exchange ioctl: finding its targets, copying its entries in and its statuses out. */
#include <linux/cred.h>
#include <linux/file.h>

#include "compat.h"
#include "core/exchange.h"
#include "dev/sync.h"

/* An exchange of a message or two needs no more memory than this, and uses its stack. */
#define STACK_MEMORY	1024
/* No record is longer, even one whose labels are too long. */
#define RECORD_MAX	(sizeof(struct sqsq_send_record) + 2 * (U8_MAX + 1) + SQSQ_PACKED_MAX)

static_assert(SQSQ_EXCHANGE_MAX <= SQSQ_ACKS_MAX && SQSQ_EXCHANGE_MAX <= SQSQ_STEP);

struct call {
	struct sqsq_exchange exchange;
	struct sqsq_file *file;
	const struct sqsq_exchange_args *args;
	struct sqsq_target targets[SQSQ_TARGETS_MAX];
	struct file *files[SQSQ_TARGETS_MAX];	/* references */
	unsigned int file_count;
	unsigned int messages;
	size_t records_size;
	unsigned long bodies_cost, charged;	/* the caller pays for large bodies meanwhile */
	struct sqsq_queue *sync_queues[SQSQ_TARGETS_MAX + 1];	/* those that it changes */
	unsigned int sync_count;
};

static int open_target(struct call *call, struct sqsq_target *target)
{
	struct sqsq_file *file;
	struct file *filp;

	if (target->reserved)
		return -SQSQ_E_RESERVED;
	if (!target->count || target->count > SQSQ_EXCHANGE_MAX - call->messages)
		return -SQSQ_E_EXCHANGE;
	filp = fget(target->fd);
	if (!filp)
		return -EBADF;
	call->files[call->file_count++] = filp;
	if (filp->f_op != call->file->filp->f_op)
		return -EBADF;
	file = filp->private_data;
	if (!sqsq_file_queue(file))
		return -SQSQ_E_NOT_BOUND;
	if (!(file->rights & SQSQ_WRITE))
		return -SQSQ_E_TARGET_DENIED;
	if (unlikely(sqsq_queue_is_sync(file->client.queue)))
		call->sync_queues[call->sync_count++] = file->client.queue;
	sqsq_queue_take_posts(file->client.queue);
	target->records_len = min_t(size_t, target->records_len, target->count * RECORD_MAX);
	call->messages += target->count;
	/* Fields are read in whole words, so each target's records have a spare one. */
	call->records_size += ALIGN(target->records_len, 8) + 8;
	return 0;
}

static int open_targets(struct call *call)
{
	const struct sqsq_exchange_args *args = call->args;
	unsigned int i, deletes = args->receive.delete_count;
	int err = 0;

	if (args->reserved || args->receive.reserved)
		return -SQSQ_E_RESERVED;
	if (args->target_count > SQSQ_TARGETS_MAX || deletes > SQSQ_EXCHANGE_MAX ||
	    !(args->target_count | deletes))
		return -SQSQ_E_EXCHANGE;
	if ((deletes || args->receive.max) && !(call->file->rights & SQSQ_READ))
		return -SQSQ_E_DENIED;
	if (copy_from_user(call->targets, u64_to_user_ptr(args->targets),
			   args->target_count * sizeof(*call->targets)))
		return -EFAULT;
	if (deletes && unlikely(sqsq_queue_is_sync(call->exchange.source)))
		call->sync_queues[call->sync_count++] = call->exchange.source;
	for (i = 0; i < args->target_count && !err; i++)
		err = open_target(call, &call->targets[i]);
	return err;
}

static int read_body(struct call *call, struct sqsq_client *target, struct sqsq_draft *draft)
{
	int err = sqsq_read_body(target, draft);
	unsigned long more;

	if (err)
		return err;
	call->bodies_cost += draft->large->cost;
	more = sqsq_transit_cost(call->bodies_cost) - call->charged;
	err = more ? sqsq_account_charge(call->file->client.account, more) : 0;
	call->charged += err ? 0 : more;
	return err;
}

/* Makes all of a target's drafts, up to the first that is bad. Returns that one's error. */
static int prepare(struct call *call, struct sqsq_send *send, const struct sqsq_target *target,
		   u8 *records)
{
	struct sqsq_draft *first = send->drafts, *end = first + target->count, *draft = first;
	size_t len = target->records_len;
	int err = copy_from_user(records, u64_to_user_ptr(target->records), len) ? -EFAULT : 0;

	while (draft < end && !err) {
		size_t used;

		send->drafts = draft;
		used = sqsq_send_prepare(send, records, len, end - draft);
		if (!used) {
			*draft++ = (struct sqsq_draft){ .status = -SQSQ_E_RECORD };
			err = -SQSQ_E_RECORD;
		}
		for (; draft < send->drafts + send->count && !err; draft++) {
			if (!draft->status && (draft->record->flags & SQSQ_INDIRECT))
				draft->status = read_body(call, send->client, draft);
			err = draft->status;
		}
		records += used;
		len -= used;
	}
	send->drafts = first;
	send->count = draft - first;
	return err;
}

static size_t memory_needed(const struct call *call)
{
	return call->args->target_count * sizeof(struct sqsq_send) +
	       call->args->receive.delete_count * sizeof(struct sqsq_lease_op) +
	       call->messages * (sizeof(struct sqsq_promise) + sizeof(struct sqsq_draft)) +
	       call->records_size;
}

static void *carve(void **memory, size_t size)
{
	*memory += size;
	return *memory - size;
}

static int read_entries(struct call *call, void *memory)
{
	const struct sqsq_receive_args *receive = &call->args->receive;
	struct sqsq_exchange *exchange = &call->exchange;
	unsigned int i, count = receive->delete_count;
	struct sqsq_lease_op *ops = carve(&memory, count * sizeof(*ops));
	int err = 0;

	if (copy_from_user(ops, u64_to_user_ptr(receive->deletes), count * sizeof(*ops)))
		return -EFAULT;
	exchange->deletes.ops = ops;
	exchange->deletes.count = count;
	/*
	 * An exchange never skips an entry, so old statuses are ignored and an array can
	 * be reused.
	 */
	for (i = 0; i < count; i++) {
		ops[i].status = SQSQ_PENDING;
		exchange->deletes.statuses[i] = SQSQ_PENDING;
	}
	exchange->sends = carve(&memory, call->file_count * sizeof(*exchange->sends));
	exchange->promises = carve(&memory, call->messages * sizeof(*exchange->promises));
	for (i = 0; i < call->file_count && !err; i++) {
		struct sqsq_send *send = &exchange->sends[exchange->send_count++];
		struct sqsq_file *file = call->files[i]->private_data;
		const struct sqsq_target *target = &call->targets[i];

		send->client = &file->client;
		send->sender = current_euid();
		send->granted = false;
		send->drafts = carve(&memory, target->count * sizeof(*send->drafts));
		err = prepare(call, send, target,
			      carve(&memory, ALIGN(target->records_len, 8) + 8));
	}
	return err;
}

/* After a failure, every entry but the one that caused it gets SQSQ_E_NOT_TRIED. */
static noinline void mark_not_tried(struct sqsq_exchange *exchange)
{
	unsigned int i, j;

	for (i = 0; i < exchange->deletes.count; i++)
		exchange->deletes.statuses[i] = exchange->deletes.statuses[i] ?: -SQSQ_E_NOT_TRIED;
	for (i = 0; i < exchange->send_count; i++)
		for (j = 0; j < exchange->sends[i].count; j++)
			if (!exchange->sends[i].drafts[j].status)
				exchange->sends[i].drafts[j].status = -SQSQ_E_NOT_TRIED;
}

static int write_statuses(struct call *call)
{
	struct sqsq_exchange *exchange = &call->exchange;
	int err = sqsq_write_statuses(&exchange->deletes,
				      u64_to_user_ptr(call->args->receive.deletes));
	unsigned int i;

	for (i = 0; i < call->file_count && !err; i++) {
		const struct sqsq_target *target = &call->targets[i];

		if (target->results)
			err = sqsq_write_results(u64_to_user_ptr(target->results), target->count,
						 i < exchange->send_count ? &exchange->sends[i] :
									    NULL);
	}
	return err;
}

static int run_in(struct call *call, void *memory, union sqsq_args __user *user)
{
	int err = read_entries(call, memory) ?: sqsq_exchange(&call->exchange);
	unsigned int i;

	if (unlikely(err))
		mark_not_tried(&call->exchange);
	/* Once it is committed, the call must not look as if it had failed. */
	if (err != -ERESTARTSYS && write_statuses(call) && !err)
		sqsq_report_error(user, -EFAULT);
	for (i = 0; i < call->exchange.send_count && call->bodies_cost; i++)
		sqsq_free_unsent_bodies(&call->exchange.sends[i]);
	if (unlikely(call->charged))
		sqsq_account_adjust(call->file->client.account, -call->charged);
	return err;
}

static int run(struct call *call, union sqsq_args __user *user)
{
	u8 stack[STACK_MEMORY] __aligned(8) __uninitialized;
	size_t size = memory_needed(call);
	void *memory = size <= sizeof(stack) ? stack :
		       size <= SQSQ_SCRATCH_SIZE ? sqsq_scratch_get(call->file) :
						   kvmalloc(size, SQSQ_GFP);
	int err = memory ? run_in(call, memory, user) : -ENOMEM;

	if (size > SQSQ_SCRATCH_SIZE)
		kvfree(memory);
	else if (memory != stack)
		sqsq_scratch_put(call->file, memory);
	return err;
}

/* Out of line, so that its stack is free again for the receive. */
static noinline int delete_and_send(struct sqsq_file *file, const struct sqsq_exchange_args *args,
				    union sqsq_args __user *user)
{
	struct call call __uninitialized;
	int err;

	call.file = file;
	call.args = args;
	call.file_count = 0;
	call.sync_count = 0;
	call.messages = 0;
	call.records_size = 0;
	call.bodies_cost = 0;
	call.charged = 0;
	call.exchange.source = file->client.queue;
	call.exchange.deletes.count = 0;
	call.exchange.send_count = 0;
	call.exchange.timeout = (struct sqsq_timeout){
		sqsq_file_may_wait(file) ? args->room_wait_ns : 0, args->resume
	};

	err = open_targets(&call);
	if (!err && unlikely(call.sync_count))
		err = sqsq_sync_await_keeper(file, call.sync_queues[0]);
	err = err ?: run(&call, user);
	if (!err && unlikely(call.sync_count) &&
	    !sqsq_sync_await_disk(call.sync_queues, call.sync_count))
		err = -SQSQ_E_UNSAVED;
	while (call.file_count)
		fput(call.files[--call.file_count]);
	return sqsq_update_resume(&user->exchange.resume, args->resume, &call.exchange.timeout,
				  err);
}

int sqsq_ioctl_exchange(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	int result = delete_and_send(file, &args->exchange, user);

	if (result || !args->receive.max)
		return result;
	/* A peer that was woken on this CPU may answer at once, which saves this task a sleep. */
	cond_resched();
	args->receive.delete_count = 0;
	result = sqsq_ioctl_receive(file, args, user);
	if (likely(result >= 0))
		return result;
	/* A restart would repeat the exchange, so a signal only ends the receive. */
	if (result == -ERESTARTSYS)
		put_user(0, &user->receive.resume);
	sqsq_report_error(user, result);
	return 0;
}

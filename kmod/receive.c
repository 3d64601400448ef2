// SPDX-License-Identifier: GPL-2.0
/* The receive ioctl: delete, lease or wait, copy out, and undo if the copy fails. */
#include "ack.h"
#include "batch.h"
#include "deliver.h"
#include "express.h"
#include "lock.h"
#include "poison.h"

static noinline int read_attempt_id(struct sqsq_queue *q, const struct sqsq_receive_args *args,
				    struct sqsq_delivery *delivery)
{
	char text[SQSQ_LABEL_SIZE] = {};
	struct sqsq_label id = { text, args->attempt_id_len };

	if (id.len > SQSQ_LABEL_MAX)
		return -SQSQ_E_ATTEMPT_ID;
	if (copy_from_user(text, u64_to_user_ptr(args->attempt_id), id.len))
		return -EFAULT;
	if (!sqsq_label_is_valid(id))
		return -SQSQ_E_ATTEMPT_ID;
	delivery->has_attempt_id = q->fifo;
	delivery->attempt_id = sqsq_fingerprint(id, &q->keys.label);
	return 0;
}

static __always_inline void init_delivery(struct sqsq_delivery *delivery, struct sqsq_file *file,
					  const struct sqsq_receive_args *args)
{
	delivery->max = args->max ?: 1;
	delivery->holder = sqsq_file_holder(file);
	delivery->one_per_group = args->call.flags & SQSQ_ONE_PER_GROUP;
	delivery->has_attempt_id = false;
	delivery->repeated = false;
	delivery->poisoned = 0;
}

static __always_inline int prepare(struct sqsq_file *file, const struct sqsq_receive_args *args,
				   struct sqsq_delivery *delivery)
{
	if (args->reserved)
		return -SQSQ_E_RESERVED;
	if (args->max > SQSQ_BATCH_MAX || args->delete_count > SQSQ_BATCH_MAX)
		return -SQSQ_E_COUNT;
	if (args->visibility_ns > SQSQ_VISIBILITY_MAX)
		return -SQSQ_E_VISIBILITY;
	init_delivery(delivery, file, args);
	return unlikely(args->attempt_id_len) ? read_attempt_id(file->queue, args, delivery) : 0;
}

/* All but the last step of the deletes run here. The last shares the receive's lock. */
static __always_inline int start_deletes(struct sqsq_queue *q, struct sqsq_acks *acks,
					 unsigned int count)
{
	if (unlikely(count > SQSQ_ACKS_STEP)) {
		int err = sqsq_acks_run(q, acks, SQSQ_IOC_DELETE, count - SQSQ_ACKS_STEP);

		if (err)
			return err;
		count = SQSQ_ACKS_STEP;
	}
	return count ? sqsq_acks_read(acks, count) : 0;
}

static __always_inline int try_to_deliver(struct sqsq_queue *q,
					  const struct sqsq_receive_args *args,
					  struct sqsq_delivery *delivery)
{
	if (unlikely(q->refusal))
		return q->refusal;
	delivery->visibility_ns = args->visibility_ns;
	if (!args->visibility_ns && !(args->call.flags & SQSQ_VISIBILITY_GIVEN))
		delivery->visibility_ns = q->settings.visibility_ns;
	return sqsq_deliver(q, delivery);
}

/* The rest of a receive whose first try gave @err, or gave nothing, or met poison. */
static noinline int persist(struct sqsq_file *file, struct sqsq_receive_args *args,
			    struct sqsq_delivery *delivery, int err)
{
	struct sqsq_queue *q = file->queue;
	struct sqsq_patience patience = sqsq_receive_patience(q, args);
	unsigned int refills = 0;
	bool limited = false;

	for (;; err = try_to_deliver(q, args, delivery)) {
		bool met_poison = delivery->poisoned;

		if (met_poison) {
			delivery->poisoned = 0;
			sqsq_poison_move_now(q);
		}
		if (delivery->reply.count)
			return err;
		if (err == -ENOMEM && sqsq_queue_refill(q, &refills))
			continue;
		if (err && err != -EAGAIN)
			return err;
		/* With the poison out of the way, its group may have more. */
		if (met_poison) {
			sqsq_queue_relock(q);
			if (fatal_signal_pending(current))
				return -EINTR;
			continue;
		}

		if (sqsq_queue_at_lease_limit(q) && !limited) {
			limited = true;
			q->counters.limited_receives++;
		}
		if (!sqsq_may_wait(file, &patience))
			break;
		args->resume = patience.deadline;
		err = sqsq_wait_for_message(file, delivery->max, patience.deadline);
		if (err)
			return err;
	}
	if (sqsq_queue_at_lease_limit(q) && !patience.wait_ns)
		return -SQSQ_E_IN_FLIGHT;
	q->counters.empty_receives++;
	return 0;
}

static noinline void undo(struct sqsq_queue *q, struct sqsq_delivery *delivery)
{
	struct sqsq_record *record = sqsq_reply_reverse(&delivery->reply);

	/* Those of a repeated attempt were delivered the first time. */
	if (delivery->repeated)
		return;
	sqsq_queue_lock(q);
	for (; record; record = sqsq_record_previous(record))
		sqsq_lease_undo(q, record);
	sqsq_queue_unlock(q);
}

static noinline int explain(struct sqsq_receive_args __user *user,
			    const struct sqsq_receive_args *args,
			    const struct sqsq_delivery *delivery, int err)
{
	if (err == -SQSQ_E_SHORT_BUFFER && put_user(delivery->needed, &user->buffer.out_needed))
		return -EFAULT;
	if (err == -ERESTARTSYS && put_user(args->resume, &user->resume))
		return -EFAULT;
	return err;
}

/* With the lock held and the deletes done. */
static __always_inline int finish(struct sqsq_file *file, struct sqsq_receive_args __user *user,
				  struct sqsq_receive_args *args, struct sqsq_delivery *delivery,
				  const struct sqsq_acks *acks)
{
	struct sqsq_queue *q = file->queue;
	int err = try_to_deliver(q, args, delivery);

	if (!delivery->reply.count || unlikely(delivery->poisoned))
		err = persist(file, args, delivery, err);
	sqsq_queue_unlock_inline(q);

	if (acks->count && unlikely(sqsq_acks_write(acks)))
		err = -EFAULT;
	if (delivery->reply.count) {
		err = err ?: sqsq_reply_copy(&delivery->reply, args->buffer.address, file->account);
		if (unlikely(err))
			undo(q, delivery);
		sqsq_reply_free(&delivery->reply);
	}
	return unlikely(err) ? explain(user, args, delivery, err) : delivery->reply.count;
}

int sqsq_receive_batch(struct sqsq_file *file, struct sqsq_receive_args __user *user,
		       struct sqsq_receive_args *args)
{
	struct sqsq_delivery delivery __uninitialized;
	struct sqsq_acks acks __uninitialized;
	struct sqsq_queue *q = file->queue;
	void *scratch;
	int err;

	err = prepare(file, args, &delivery);
	if (unlikely(err))
		return err;
	sqsq_acks_init(&acks, args->deletes);
	scratch = sqsq_scratch_get(file);
	if (unlikely(!scratch))
		return sqsq_acks_run(q, &acks, SQSQ_IOC_DELETE, args->delete_count) ?: -ENOMEM;
	sqsq_reply_init(&delivery.reply, scratch, SQSQ_SCRATCH_SIZE, args->buffer.len);
	err = start_deletes(q, &acks, args->delete_count);
	if (unlikely(err))
		goto put_scratch;

	sqsq_queue_lock_inline(q);
	/* The general function passes over what the express lane has done. */
	if (acks.count && sqsq_delete_run(q, acks.ops, acks.count) < acks.count)
		sqsq_acks_apply(q, &acks, SQSQ_IOC_DELETE);
	err = finish(file, user, args, &delivery, &acks);
put_scratch:
	sqsq_scratch_put(file, scratch);
	return err;
}

/*
 * Goes on with a receive of one message that receive_one.c has begun, and whose
 * @delete it has read. The lock is not dropped in between, or a wake-up that was
 * meant for this receiver would be passed to another.
 */
int sqsq_receive_take_over(struct sqsq_file *file, struct sqsq_receive_args __user *user,
			   struct sqsq_receive_args *args, const struct sqsq_lease_op *delete,
			   void *memory, size_t size)
	__releases(&file->queue->lock)
{
	struct sqsq_delivery delivery __uninitialized;
	struct sqsq_acks acks __uninitialized;

	init_delivery(&delivery, file, args);
	sqsq_reply_init(&delivery.reply, memory, size, args->buffer.len);
	sqsq_acks_init(&acks, args->deletes);
	if (args->delete_count) {
		acks.ops[acks.count++] = *delete;
		sqsq_acks_apply(file->queue, &acks, SQSQ_IOC_DELETE);
	}
	return finish(file, user, args, &delivery, &acks);
}

// SPDX-License-Identifier: GPL-2.0
/* A consumer's answers to its leases: delete, change visibility and reject. */
#include "core/state.h"
#include "core/trace.h"

/* The work allowed in one hold of the lock. The unit is stepping over one message. */
#define WORK_TO_END_LEASE	16
#define WORK_MAX		(SQSQ_STEP * WORK_TO_END_LEASE)

static __always_inline bool is_from_queue(const struct sqsq_queue *q,
					  const struct sqsq_handle *handle)
{
	return handle->opaque[2] ==
	       sqsq_handle_make(q, handle->opaque[0], handle->opaque[1]).opaque[2];
}

static int refuse_stale(struct sqsq_queue *q)
{
	q->counters.stale_handles++;
	return -SQSQ_E_STALE;
}

static __always_inline void delete_in_state(struct sqsq_queue *q, struct sqsq_table_node **link,
					    struct sqsq_message *message, unsigned int state,
					    bool fifo)
{
	struct sqsq_group *group = message->group;

	q->counters.deleted++;
	trace_sqsq_delete(q, message);
	if (!fifo && unlikely(q->settings.chaos) && sqsq_chaos_duplicate(q, message))
		return;
	if (fifo)
		group->overtaken_below = max(group->overtaken_below, sqsq_sequence(message));
	if (fifo && unlikely(!list_is_first(&message->in_group, &group->messages)))
		group->notable = true;
	sqsq_table_unlink(&q->leases.index, link);
	sqsq_message_exit(q, group, message, state, fifo);
	/* A tenant's place depends on whether it has a lease, and not on how many. */
	if (state != SQSQ_LEASED || fifo || !group->count[SQSQ_LEASED])
		sqsq_group_refile(q, group, fifo);
}

static noinline int delete_late(struct sqsq_queue *q, struct sqsq_table_node **link,
				struct sqsq_message *message)
{
	/* Another consumer may be at work on it, and would lose its place in the order. */
	if (q->fifo)
		return refuse_stale(q);
	q->counters.late_deletes++;
	delete_in_state(q, link, message, message->state, false);
	return SQSQ_LATE;
}

static __always_inline int delete(struct sqsq_queue *q, const struct sqsq_lease_op *op, bool fifo)
{
	struct sqsq_table_node **link;
	struct sqsq_message *message;

	/* The status, the flags and the reserved field are one word. */
	if (unlikely(op->visibility_ns |
		     sqsq_load_word((void *)op + offsetof(typeof(*op), status))))
		return op->status ?: -SQSQ_E_RESERVED;
	if (unlikely(!is_from_queue(q, &op->handle)))
		return -SQSQ_E_HANDLE;
	link = sqsq_table_find(&q->leases.index, op->handle.opaque[0]);
	if (unlikely(!*link))
		return SQSQ_GONE;
	message = container_of(*link, struct sqsq_message, node);
	if (unlikely(!sqsq_handle_is_current(message, &op->handle)))
		return delete_late(q, link, message);
	delete_in_state(q, link, message, SQSQ_LEASED, fifo);
	return SQSQ_DONE;
}

/* Returns the message that the handle names, whether or not its lease is over, or an error. */
static struct sqsq_message *find(struct sqsq_queue *q, const struct sqsq_handle *handle)
{
	if (!is_from_queue(q, handle))
		return ERR_PTR(-SQSQ_E_HANDLE);
	return sqsq_message_find(q, handle->opaque[0]) ?: ERR_PTR(-SQSQ_E_GONE);
}

/* A FIFO group with leases to recall. It is named, as a pointer would not outlast an unlock. */
struct recall {
	char group[SQSQ_LABEL_SIZE + 8];
	size_t group_len;	/* zero if there is none */
	unsigned int work;	/* under this hold of the lock */
};

/*
 * Marks the leases that follow @last_kept in its group. They all lie among the group's
 * first SQSQ_BATCH_MAX messages, though a redrive may have put them out of sequence.
 */
static void mark_later_leases(struct sqsq_message *last_kept, struct recall *recall)
{
	struct sqsq_group *group = last_kept->group;
	struct sqsq_message *message = sqsq_group_head(group);
	unsigned int left = group->count[SQSQ_LEASED];
	bool later = false;

	for (; left; message = sqsq_group_after(message), recall->work++) {
		if (message->state != SQSQ_LEASED)
			continue;
		left--;
		if (later) {
			message->flags |= SQSQ_TO_RECALL;
			recall->group_len = group->name_len;
		}
		later |= message == last_kept;
	}
	memcpy(recall->group, group->name, recall->group_len);
}

/*
 * Ends the marked leases. Their messages were never worked on, so these deliveries do not
 * count. Returns false if the lock has to be dropped before it goes on.
 */
static bool recall_some(struct sqsq_queue *q, struct recall *recall)
{
	struct sqsq_label name = { recall->group, recall->group_len };
	struct sqsq_group *group = name.len ? sqsq_group_find(q, name) : NULL;
	struct sqsq_message *message, *next = group ? sqsq_group_head(group) : NULL;
	unsigned int left = group ? group->count[SQSQ_LEASED] : 0;

	for (; left; recall->work++) {
		message = next;
		next = sqsq_group_after(message);
		if (message->state != SQSQ_LEASED)
			continue;
		left--;
		if (!(message->flags & SQSQ_TO_RECALL))
			continue;
		sqsq_message_uncount(message);
		message->flags |= SQSQ_RECALLED;
		sqsq_lease_end(q, message, SQSQ_MSG_RELEASED);
		recall->work += WORK_TO_END_LEASE;
		if (recall->work >= WORK_MAX)
			return false;
	}
	return true;
}

static int release(struct sqsq_queue *q, struct sqsq_message *message,
		   const struct sqsq_lease_op *op, struct recall *recall)
{
	bool uncounted = op->flags & SQSQ_LEASE_UNCOUNTED;
	bool recalled = q->fifo && (message->flags & SQSQ_RECALLED);

	if (recalled ? message->last_lease != op->handle.opaque[1] :
		       !sqsq_handle_is_current(message, &op->handle))
		return refuse_stale(q);
	if (uncounted && message->receive_count && !--message->receive_count)
		message->first_received_ns = 0;
	if (recalled) {
		message->flags &= ~SQSQ_RECALLED;
		sqsq_follow_change(q, message);
		return SQSQ_DONE;
	}

	if (uncounted)
		sqsq_message_uncount(message);
	if (q->fifo && q->settings.rules != SQSQ_RULES_SQS)
		mark_later_leases(message, recall);
	sqsq_lease_end(q, message, SQSQ_MSG_RELEASED);
	return SQSQ_DONE;
}

static int extend(struct sqsq_queue *q, struct sqsq_message *message,
		  const struct sqsq_lease_op *op)
{
	ktime_t end = q->now + op->visibility_ns;
	struct sqsq_lease *lease;

	if (!sqsq_handle_is_current(message, &op->handle))
		return refuse_stale(q);
	lease = message->lease;
	if (end > lease->started + SQSQ_VISIBILITY_MAX)
		return -SQSQ_E_LEASE_CAP;
	if (lease->attempt)
		sqsq_attempt_forget(q, lease->attempt);
	if (op->flags & SQSQ_LEASE_DETACH)
		lease->detached |= BIT(message->slot);
	sqsq_message_slot(message)->end = end;
	if (end < lease->deadline.at)
		sqsq_lease_refile(q, lease);
	q->counters.extended++;
	trace_sqsq_extend(q, message);
	return SQSQ_DONE;
}

static int change_visibility(struct sqsq_queue *q, const struct sqsq_lease_op *op,
			     struct recall *recall)
{
	struct sqsq_message *message = find(q, &op->handle);

	if (op->reserved)
		return -SQSQ_E_RESERVED;
	if (op->flags & ~(SQSQ_LEASE_DETACH | (op->visibility_ns ? 0 : SQSQ_LEASE_UNCOUNTED)))
		return -SQSQ_E_FLAGS;
	if (op->visibility_ns > SQSQ_VISIBILITY_MAX)
		return -SQSQ_E_VISIBILITY;
	if (IS_ERR(message))
		return PTR_ERR(message);
	return op->visibility_ns ? extend(q, message, op) : release(q, message, op, recall);
}

/* For an entry that has only a handle, and needs its lease to be running. */
static struct sqsq_message *find_leased(struct sqsq_queue *q, const struct sqsq_lease_op *op)
{
	struct sqsq_message *message = find(q, &op->handle);

	if (op->visibility_ns | op->flags | op->reserved)
		return ERR_PTR(-SQSQ_E_RESERVED);
	if (IS_ERR(message) || sqsq_handle_is_current(message, &op->handle))
		return message;
	return ERR_PTR(refuse_stale(q));
}

static int reject(struct sqsq_queue *q, const struct sqsq_lease_op *op, struct recall *recall)
{
	struct sqsq_message *message = find_leased(q, op);

	if (IS_ERR(message))
		return PTR_ERR(message);
	if (q->fifo)
		mark_later_leases(message, recall);
	q->counters.rejected++;
	sqsq_message_set_reason(message, SQSQ_MSG_REJECTED);
	trace_sqsq_reject(q, message);
	/* It has a slot already, so this cannot fail. */
	sqsq_poison_apply(q, message);
	return SQSQ_DONE;
}

/* An entry that comes with a status is passed over, so a repeated call does nothing twice. */
static int status_beforehand(const struct sqsq_queue *q, const struct sqsq_lease_op *op)
{
	return op->status ?: sqsq_queue_refusal(q);
}

/* Nobody can receive from the group while it has leases, so the lock may be dropped on the way. */
static void recall_all(struct sqsq_queue *q, struct recall *recall)
{
	bool done;

	do {
		done = sqsq_queue_refusal(q) || recall_some(q, recall);
		if (recall->work >= WORK_MAX) {
			sqsq_queue_relock(q);
			recall->work = 0;
		}
	} while (!done);
	recall->group_len = 0;
}

static __always_inline void delete_each(struct sqsq_queue *q, struct sqsq_acks *acks, bool fifo)
{
	const struct sqsq_lease_op *op = acks->ops;
	s32 *status = acks->statuses, *end = status + acks->count;

	do {
		*status = delete(q, op++, fifo);
	} while (++status < end);
}

/*
 * Checks that all the deletes of an exchange name running leases. The first that does not
 * gets the error as its status, and that error is returned.
 */
int sqsq_check_deletes(struct sqsq_queue *q, struct sqsq_acks *acks)
{
	unsigned int i;

	for (i = 0; i < acks->count; i++) {
		acks->statuses[i] = sqsq_queue_refusal(q) ?:
				    PTR_ERR_OR_ZERO(find_leased(q, &acks->ops[i]));
		if (acks->statuses[i])
			return acks->statuses[i];
	}
	return 0;
}

/* A delete never drops the lock, so one look at the queue's life serves all entries. */
void sqsq_delete(struct sqsq_queue *q, struct sqsq_acks *acks)
{
	unsigned int i;

	lockdep_assert_held(&q->lock);
	if (unlikely(sqsq_queue_refusal(q)))
		for (i = 0; i < acks->count; i++)
			acks->statuses[i] = status_beforehand(q, &acks->ops[i]);
	else if (q->fifo)
		delete_each(q, acks, true);
	else
		delete_each(q, acks, false);
}

void sqsq_change_visibility(struct sqsq_queue *q, struct sqsq_acks *acks)
{
	struct recall recall = {};
	unsigned int i;

	for (i = 0; i < acks->count; i++) {
		acks->statuses[i] = status_beforehand(q, &acks->ops[i]) ?:
				    change_visibility(q, &acks->ops[i], &recall);
		recall_all(q, &recall);
	}
}

void sqsq_reject(struct sqsq_queue *q, struct sqsq_acks *acks)
{
	struct recall recall = {};
	unsigned int i;

	for (i = 0; i < acks->count; i++) {
		acks->statuses[i] = status_beforehand(q, &acks->ops[i]) ?:
				    reject(q, &acks->ops[i], &recall);
		recall_all(q, &recall);
		if (acks->statuses[i] == SQSQ_DONE)
			sqsq_poison_move(q);
	}
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The send ioctl. Records are copied in a window at a time, and each round of up
 * to SQSQ_STEP of them is queued under one hold of the lock. The lock is dropped
 * for whatever is slow: a large body, a SHA-256, memory, or a wait for room.
 */
#include "batch.h"
#include "enqueue.h"
#include "express.h"
#include "lock.h"

struct send_scratch {
	struct sqsq_send_result results[SQSQ_STEP];
	char body_id[SQSQ_BODY_ID_LEN];
	u8 window[] __aligned(8);
};

/* Fields are read in whole words, so the last word is spare. */
#define WINDOW_SIZE (SQSQ_SCRATCH_SIZE - sizeof(struct send_scratch) - 8)

struct send {
	struct sqsq_file *file;
	struct send_scratch *scratch;
	struct sqsq_window window;	/* what is left of it */
	const u8 __user *records;	/* from where the window starts */
	u32 records_len;
	bool wants_results;
	bool window_faulted;
	bool stopped;
	unsigned int accepted;
	int first_error;
	struct sqsq_patience patience;
};

static __always_inline void fill_window(struct send *send)
{
	size_t len = min_t(size_t, send->records_len, WINDOW_SIZE);
	u8 *start = send->scratch->window;
	size_t missed = sqsq_copy_in(start, WINDOW_SIZE, send->records, len);

	send->window.next = start;
	send->window.end = start + len - missed;
	send->window_faulted = missed;
}

/* Between rounds: starts the window at the next record, unless it holds all of that. */
static noinline void slide_window(struct send *send)
{
	size_t used = send->window.next - send->scratch->window;

	if (sqsq_send_record_size(send->window.next, send->window.end))
		return;
	send->records += used;
	send->records_len -= used;
	fill_window(send);
}

static int derive_body_id(struct sqsq_draft *draft, char id[SQSQ_BODY_ID_LEN])
{
	const struct sqsq_send_record *record = draft->record;

	draft->body_id = id;
	if (draft->blob)
		return sqsq_digest_blob(draft->blob, id);
	return sqsq_digest_bytes(sqsq_send_record_labels(record) + record->group_len +
				 record->attributes_len, record->body_len, id);
}

/* Reads an indirect body and derives a dedup id, as needed, with the lock dropped. */
static int complete_draft(struct send *send, struct sqsq_draft *draft)
	__must_hold(&send->file->queue->lock)
{
	const struct sqsq_send_record *record = draft->record;
	unsigned long transit = sqsq_transit_cost(sqsq_send_record_len(record));
	struct sqsq_queue *q = send->file->queue;
	bool by_body = sqsq_needs_body_id(q, record);
	int err = 0;

	/* A batch of large bodies can take minutes. */
	if (fatal_signal_pending(current))
		return -ERESTARTSYS;
	if (transit) {
		err = sqsq_account_charge(send->file->account, transit);
		if (err)
			return err;
	}
	sqsq_queue_unlock(q);
	if ((record->flags & SQSQ_INDIRECT) && !draft->blob)
		err = sqsq_blob_from_user(record, &draft->blob);
	if (by_body && !err)
		err = derive_body_id(draft, send->scratch->body_id);
	cond_resched();
	sqsq_queue_lock(q);
	if (transit)
		sqsq_account_adjust(send->file->account, -transit);
	return err;
}

static int wait_for_room(struct send *send, const struct sqsq_draft *draft)
{
	unsigned long transit = draft->blob ? sqsq_transit_cost(draft->blob->cost) : 0;
	int err;

	if (transit)
		sqsq_account_adjust(send->file->account, transit);
	err = sqsq_wait_for_room(send->file, draft->cost, send->patience.deadline);
	if (transit)
		sqsq_account_adjust(send->file->account, -transit);
	return err;
}

/* After a draft has met @err: returns 0 if it is worth trying again. */
static int overcome(struct send *send, int err, const struct sqsq_draft *draft,
		    unsigned int *refills)
{
	struct sqsq_queue *q = send->file->queue;
	unsigned long cost = draft->cost;

	if (err == -ENOMEM)
		return sqsq_queue_refill(q, refills) ? 0 : err;
	if (err != -SQSQ_E_FULL)
		return err;
	if (sqsq_queue_has_room(q, cost)) {
		sqsq_group_forget_oldest(q);
		sqsq_queue_relock(q);
		return 0;
	}
	if (sqsq_may_wait(send->file, &send->patience))
		return wait_for_room(send, draft);
	q->counters.refused_full++;
	WRITE_ONCE(send->file->refused_cost, cost);
	sqsq_want_room(q, cost);
	return err;
}

/* For a draft whose first try gave @status, which is not SQSQ_DONE. May drop the lock. */
static noinline int persist(struct send *send, struct sqsq_draft *draft, int status)
{
	struct sqsq_queue *q = send->file->queue;
	unsigned int refills = 0;

	while (status <= SQSQ_PENDING) {
		status = status ? overcome(send, status, draft, &refills) :
				  complete_draft(send, draft);
		draft->sent_ns = ktime_mono_to_real(q->now);
		if (status)
			break;
		status = sqsq_enqueue(q, draft);
	}
	if (draft->blob)
		sqsq_queue_discard_blob(q, draft->blob);
	draft->blob = NULL;
	draft->body_id = NULL;
	return status;
}

static void note_failure(struct send *send, struct sqsq_send_result *result, int err, bool stop)
{
	*result = (struct sqsq_send_result){ .status = err == -ERESTARTSYS ? -EINTR : err };
	/* With nothing queued, a signal restarts the whole call. */
	if (!send->first_error || (err == -ERESTARTSYS && !send->accepted))
		send->first_error = err;
	send->stopped = stop;
}

/* Returns @done with what the express lane takes of the entries from there up to @max. */
static __always_inline unsigned int send_express(struct send *send, struct sqsq_queue *q,
						 unsigned int done, unsigned int max, u64 sent_ns)
{
	unsigned int count = sqsq_send_run(q, &send->window, max - done, sent_ns), i;

	send->accepted += count;
	if (send->wants_results)
		for (i = 1; i <= count; i++)
			send->scratch->results[done + count - i] =
				sqsq_send_result(q, q->last_sequence + 1 - i, SQSQ_DONE);
	return done + count;
}

/* Likewise for any entries, as far as the window goes. A round deals with at least one. */
static noinline unsigned int send_any(struct send *send, struct sqsq_queue *q, unsigned int done,
				      unsigned int max, u64 sent_ns)
{
	struct sqsq_send_result *results = send->scratch->results;
	struct sqsq_draft draft = { .sent_ns = sent_ns };
	struct sqsq_window *window = &send->window;
	size_t size;

	while (done < max && (size = sqsq_send_record_size(window->next, window->end))) {
		int status;

		draft.record = (const void *)window->next;
		window->next += size;
		status = sqsq_enqueue(q, &draft);
		if (unlikely(status != SQSQ_DONE)) {
			status = persist(send, &draft, status);
			if (status < 0) {
				note_failure(send, &results[done++], status,
					     q->fifo || q->refusal || status == -ERESTARTSYS ||
					     status == -SQSQ_E_CANCELED);
				if (send->stopped)
					break;
				continue;
			}
		}
		results[done++] = sqsq_send_result(q, draft.sequence, status);
		send->accepted++;
		if (unlikely(sqsq_is_bare(draft.record)) && done < max)
			done = send_express(send, q, done, max, draft.sent_ns);
	}
	if (!done)
		note_failure(send, &results[done++],
			     send->window_faulted ? -EFAULT : -SQSQ_E_RECORD, true);
	return done;
}

static __always_inline unsigned int send_round(struct send *send, struct sqsq_queue *q,
					       unsigned int max)
{
	unsigned int done = 0;
	u64 sent_ns;

	sqsq_queue_lock_inline(q);
	sent_ns = ktime_mono_to_real(q->now);
	if (!q->fifo)
		done = send_express(send, q, 0, max, sent_ns);
	if (done < max)
		done = send_any(send, q, done, max, sent_ns);
	if (!send->first_error)
		WRITE_ONCE(send->file->refused_cost, 0);
	sqsq_queue_unlock_inline(q);
	return done;
}

static int write_results(struct sqsq_send_result __user *to, const struct send *send,
			 unsigned int count)
{
	return sqsq_copy_out(to, send->scratch->results, sizeof(send->scratch->results),
			     count * sizeof(*to)) ? -EFAULT : 0;
}

/* Ends a call in which an entry has failed, and @left were never reached. */
static noinline int report_failure(const struct send *send, struct sqsq_send_args __user *user,
				   struct sqsq_send_result __user *results, unsigned int left)
{
	const struct sqsq_send_result not_tried = { .status = -SQSQ_E_NOT_TRIED };

	while (send->wants_results && left--)
		if (copy_to_user(results++, &not_tried, sizeof(not_tried)))
			return -EFAULT;
	if (send->accepted) {
		sqsq_call_report(&user->call, send->first_error);
		return send->accepted;
	}
	if (send->first_error == -ERESTARTSYS && put_user(send->patience.deadline, &user->resume))
		return -EFAULT;
	return send->first_error;
}

int sqsq_send_batch(struct sqsq_file *file, struct sqsq_send_args __user *user,
		    const struct sqsq_send_args *args)
{
	struct sqsq_send_result __user *results;
	struct send send __uninitialized;
	unsigned int left, count;
	int err;

	err = sqsq_check_batch(args->count, 0);
	if (unlikely(err))
		return err;
	results = u64_to_user_ptr(args->results);
	send.file = file;
	send.records = u64_to_user_ptr(args->records);
	send.records_len = args->records_len;
	send.wants_results = args->results;
	send.stopped = false;
	send.accepted = 0;
	send.first_error = 0;
	send.patience = (struct sqsq_patience){ args->wait_ns, args->resume };
	send.scratch = sqsq_scratch_get(file);
	if (unlikely(!send.scratch))
		return -ENOMEM;

	fill_window(&send);
	for (left = args->count;; slide_window(&send)) {
		count = send_round(&send, file->queue, min_t(u32, left, SQSQ_STEP));
		left -= count;
		if (send.wants_results) {
			err = write_results(results, &send, count);
			results += count;
		}
		if (!left || err || send.stopped)
			break;
	}
	sqsq_scratch_put(file, send.scratch);

	if (unlikely(send.first_error) && !err)
		return report_failure(&send, user, results, left);
	return err ?: send.accepted;
}

// SPDX-License-Identifier: GPL-2.0
/* Opening and closing rings, and taking in their records. */
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>

#include "core/send.h"

/* Every call looks at each open ring. Further producers make ordinary sends. */
#define OPEN_MAX	16
#define RECORDS_MAX	512
#define RECORDS_MIN	8
/* The ring's room for each record that it may hold, on average. */
#define RECORD_SIZE	((SQSQ_RING_SIZE - sizeof(struct sqsq_ring)) / RECORDS_MAX)
/* More than a record can cost beyond its own bytes: a message, lease, group and dedup id. */
#define RECORD_COST	768
/* A ring is granted at most this fraction of the room that the queue has left. */
#define ROOM_SHARE	8

#define DRAFTS_SIZE	(SQSQ_STEP * sizeof(struct sqsq_draft))
/* Fields are read in whole words, so the window has a spare one. */
#define WINDOW_SIZE	(SQSQ_RING_SCRATCH_SIZE - DRAFTS_SIZE - 8)

static unsigned int post_ms = 4;
module_param(post_ms, uint, 0644);
MODULE_PARM_DESC(post_ms, "How long a ring for posting stays open; 0 for never (default: 4)");

/* Queues the whole records among @len bytes, and returns their length: 0 for a bad one. */
static size_t queue_records(struct sqsq_poster *poster, const u8 *records, size_t len)
{
	struct sqsq_send send = {
		.client = poster->client,
		.sender = poster->sender,
		.drafts = poster->scratch,
		.granted = true,
	};
	size_t done = 0, used;

	while (done < len &&
	       (used = sqsq_send_prepare(&send, records + done, len - done,
					 min(poster->records_left, SQSQ_STEP + 0U)))) {
		/*
		 * An indirect record points into the producer's memory, but any task may
		 * run this.
		 */
		if (send.has_indirect)
			return 0;
		sqsq_send_commit(&send);
		if (send.first_error)
			return 0;
		poster->records_left -= send.count;
		done += used;
		cond_resched();
	}
	return done;
}

static void take_in(struct sqsq_poster *poster, u32 tail)
{
	u8 *window = poster->scratch + DRAFTS_SIZE;
	struct mem_cgroup *own_memcg;

	if (tail == poster->head)
		return;
	poster->broken |= tail < poster->head || tail > poster->end;
	own_memcg = set_active_memcg(poster->memcg);
	while (poster->head < tail && !poster->broken) {
		size_t len = min_t(size_t, tail - poster->head, WINDOW_SIZE);

		memcpy(window, poster->ring->records + poster->head, len);
		len = queue_records(poster, window, len);
		poster->head += len;
		poster->broken = !len;
	}
	set_active_memcg(own_memcg);
}

/* Takes in all that has been posted so far. */
void sqsq_rings_take_in(struct sqsq_queue *q)
{
	struct sqsq_poster *poster;

	mutex_lock(&q->rings.lock);
	list_for_each_entry(poster, &q->rings.open, link)
		/* Pairs with the producer's cmpxchg, which follows the writes of its record. */
		take_in(poster, smp_load_acquire(&poster->ring->tail));
	mutex_unlock(&q->rings.lock);
}

/* It counts as open until its last record is queued, so no later call can get ahead of that. */
static void close_ring(struct sqsq_queue *q, struct sqsq_poster *poster)
{
	if (list_empty(&poster->link))
		return;
	take_in(poster, xchg(&poster->ring->tail, SQSQ_RING_CLOSED));
	sqsq_queue_lock(q);
	list_del_init(&poster->link);
	WRITE_ONCE(q->rings.count, q->rings.count - 1);
	q->rings.granted -= poster->granted;
	q->budget.used -= poster->granted;
	sqsq_queue_unlock(q);
}

static void close_all(struct sqsq_queue *q)
{
	struct sqsq_poster *poster, *next;

	mutex_lock(&q->rings.lock);
	list_for_each_entry_safe(poster, next, &q->rings.open, link)
		close_ring(q, poster);
	mutex_unlock(&q->rings.lock);
}

/* Returns with no ring open, and tells whether it had to drop the lock for that. */
bool sqsq_rings_close(struct sqsq_queue *q)
	__must_hold(&q->lock)
{
	if (likely(!q->rings.count))
		return false;
	q->rings.closers++;
	sqsq_queue_unlock(q);
	close_all(q);
	sqsq_queue_lock(q);
	q->rings.closers--;
	return true;
}

/*
 * A cut that includes a call must include every post that returned before that call. So
 * the rings stay closed until the next cut, which the caller has to make at once.
 */
void sqsq_rings_close_for_cut(struct sqsq_queue *q)
{
	unsigned int count;

	spin_lock(&q->lock);
	q->rings.awaited_cut = sqsq_last_cut() + 1;
	count = q->rings.count;
	spin_unlock(&q->lock);
	if (count)
		close_all(q);
}

void sqsq_ring_close(struct sqsq_poster *poster)
{
	struct sqsq_queue *q = poster->client->queue;

	mutex_lock(&q->rings.lock);
	close_ring(q, poster);
	mutex_unlock(&q->rings.lock);
}

static bool may_open(struct sqsq_queue *q)
{
	/* Two rings would not keep the order of a FIFO group that both producers post to. */
	return q->rings.count < (q->fifo ? 1 : OPEN_MAX) && !q->rings.closers &&
	       q->life == SQSQ_RUNNING && q->settings.durability != SQSQ_DURABILITY_SYNC &&
	       q->rings.awaited_cut != sqsq_last_cut() + 1 && !sqsq_receiver_may_be_asleep(q);
}

/* Size classes round a message and its group up by a quarter at most. */
static unsigned long cost_of(unsigned int records)
{
	return records * (RECORD_COST + RECORD_SIZE * 5 / 4) + SQSQ_DEDUP_BLOCK_COST;
}

/* Returns how many records the queue can promise room for, or 0. */
static unsigned int find_room(struct sqsq_queue *q)
{
	unsigned int records;

	for (records = RECORDS_MAX; records >= RECORDS_MIN; records /= 2)
		if (sqsq_queue_has_room(q, ROOM_SHARE * cost_of(records)) &&
		    !sqsq_queue_admit(q, cost_of(records)))
			return records;
	return 0;
}

static void open_ring(struct sqsq_queue *q, struct sqsq_poster *poster, unsigned int records)
{
	struct sqsq_ring *ring = poster->ring;

	poster->head = 0;
	poster->end = records * RECORD_SIZE;
	poster->records_left = records;
	poster->granted = cost_of(records);
	q->budget.used += poster->granted;
	q->rings.granted += poster->granted;
	list_add_tail(&poster->link, &q->rings.open);
	WRITE_ONCE(q->rings.count, q->rings.count + 1);

	ring->end = poster->end;
	ring->records_left = records;
	ring->max_message = min_t(u64, q->settings.max_message, SQSQ_PACKED_MAX);
	ring->flags = (q->fifo ? SQSQ_RING_FIFO : 0) |
		      (q->settings.dedup == SQSQ_DEDUP_ID ? SQSQ_RING_NEEDS_DEDUP_ID : 0);
	/* The producer reads those after the tail. */
	smp_store_release(&ring->tail, 0);
}

/* Starts the ring over if its producer is busy and the queue allows it, or else closes it. */
void sqsq_ring_open(struct sqsq_poster *poster, kuid_t sender)
{
	struct sqsq_queue *q = poster->client->queue;
	unsigned long period = msecs_to_jiffies(READ_ONCE(post_ms));
	unsigned int records;

	mutex_lock(&q->rings.lock);
	close_ring(q, poster);
	/* For a slower producer, the ring would close again before its next message. */
	if (!poster->broken && period && jiffies - poster->last_request <= period) {
		poster->sender = sender;
		mem_cgroup_put(poster->memcg);
		poster->memcg = get_mem_cgroup_from_mm(current->mm);
		sqsq_queue_lock(q);
		records = may_open(q) ? find_room(q) : 0;
		if (records) {
			open_ring(q, poster, records);
			sqsq_timer_queue_work(&q->rings.close_all, period);
		}
		sqsq_queue_unlock(q);
	}
	poster->last_request = jiffies;
	mutex_unlock(&q->rings.lock);
}

static void run_close_all(struct work_struct *work)
{
	close_all(container_of(work, struct sqsq_queue, rings.close_all.work));
}

void sqsq_rings_init(struct sqsq_queue *q)
{
	mutex_init(&q->rings.lock);
	INIT_LIST_HEAD(&q->rings.open);
	INIT_DELAYED_WORK(&q->rings.close_all, run_close_all);
}

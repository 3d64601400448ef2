// SPDX-License-Identifier: GPL-2.0
/* What a receive may take, and how leases and the other periods end. */
#include <sys/param.h>

#include "model.h"

#define REASONS (SQSQ_MSG_LEASE_EXPIRED | SQSQ_MSG_RELEASED | SQSQ_MSG_HOLDER_CLOSED | \
		 SQSQ_MSG_REJECTED | SQSQ_MSG_SKIPPED)
#define FAILURES_BEFORE_THE_BACK 3

bool is_exhausted(const struct queue *queue, const struct message *message)
{
	return max_receives(queue) && message->deliveries >= max_receives(queue);
}

bool is_on_last_delivery(const struct queue *queue, const struct message *message)
{
	return message->deliveries + 1 == max_receives(queue);
}

bool is_paused(const struct queue *queue, int group)
{
	return queue->paused || queue->groups[group].paused;
}

bool at_in_flight_limit(struct queue *queue)
{
	return queue->depth >= queue->settings.max_in_flight &&
	       count_in_state(queue, ANY_GROUP, SQSQ_LEASED) >= queue->settings.max_in_flight;
}

uint64_t available_groups(struct queue *queue)
{
	uint64_t available = 0, past_head = 0, leased = 0;

	for_each_message(message, queue) {
		uint64_t bit = 1ULL << message->group;

		if (message->state == SQSQ_READY && !queue->groups[message->group].paused)
			available |= bit & ~past_head;
		if (queue->fifo)
			past_head |= bit;
		if (message->state == SQSQ_LEASED)
			leased |= bit;
	}
	if (queue->fifo && queue->settings.rules == SQSQ_RULES_NATIVE)
		available &= ~leased;
	return available;
}

void start_lease(struct queue *queue, struct message *message, const struct client *holder,
		 uint64_t visibility)
{
	queue->counters.received++;
	queue->counters.redelivered += message->receive_count > 0;
	if (!message->first_received)
		message->first_received = now;
	message->receive_count++;
	message->deliveries++;
	message->follows_queue_delay = false;
	message->state = SQSQ_LEASED;
	message->holder = holder;
	message->detached = false;
	message->recalled = false;
	message->leased = now;
	message->until = now + visibility;
	message->lease = stamp();
	message->lease_changed = message->lease;
}

void set_reason(struct message *message, unsigned int reason)
{
	message->flags = (message->flags & ~REASONS) | reason;
}

static void end_lease_at(struct queue *queue, struct message *message, unsigned int reason,
			 uint64_t place)
{
	if (reason == SQSQ_MSG_LEASE_EXPIRED)
		queue->counters.leases_expired++;
	else
		queue->counters.released++;
	set_reason(message, reason);
	message->state = SQSQ_READY;
	message->earliest_place = 0;
	if (message->deliveries >= FAILURES_BEFORE_THE_BACK && !is_exhausted(queue, message)) {
		message->earliest_place = place;
		message->latest_place = UINT64_MAX;
	}
}

void end_lease(struct queue *queue, struct message *message, unsigned int reason)
{
	end_lease_at(queue, message, reason, stamp());
}

void recall_later_leases(struct queue *queue, struct message *earlier)
{
	for (struct message *later = earlier; (later = next_in_group(later));) {
		if (later->state != SQSQ_LEASED)
			continue;
		later->deliveries--;
		later->recalled = true;
		later->maybe_leased_since = false;
		end_lease(queue, later, SQSQ_MSG_RELEASED);
	}
}

bool has_expired(struct queue *queue, const struct message *message, uint64_t retention)
{
	uint64_t start = MAX(message->retained_from, MAX(message->spared_until, queue->resumed));

	if (now - start < retention || is_paused(queue, message->group))
		return false;
	if (message->state == SQSQ_LEASED || message->state == SQSQ_HELD)
		return false;
	return !queue->fifo || !count_in_state(queue, message->group, SQSQ_HELD);
}

void catch_up(struct queue *queue)
{
	/* The order of deadlines within a tick is not known, so they share a place. */
	uint64_t place = stamp();
	struct dedup_entry *oldest;

	for_each_message(message, queue) {
		if (message->state == SQSQ_LEASED && message->until <= now)
			end_lease_at(queue, message, SQSQ_MSG_LEASE_EXPIRED, place);
		if (message->state == SQSQ_DELAYED && message->until <= now) {
			message->state = SQSQ_READY;
			message->latest_place = place;
		}
		if (has_expired(queue, message, queue->settings.retention_ns)) {
			queue->counters.expired++;
			lose(queue, message);
		}
	}
	while ((oldest = TAILQ_FIRST(&queue->dedup_entries)) &&
	       now - oldest->sent >= queue->settings.dedup_window_ns)
		TAILQ_REMOVE(&queue->dedup_entries, oldest, link);
}

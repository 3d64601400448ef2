// SPDX-License-Identifier: GPL-2.0
/* What the queue's owner does to it while the workers are busy. */
#include <stdio.h>

#include "stress.h"

#define PAGE 256
/* More than a dedup id takes, with its share of the table. */
#define DEDUP_ID_BYTES 128

static struct sqsq *queue, *dlq;
/* The group that is paused; an empty name stands for the whole queue. */
static struct sqsq_selector pause_target;
static bool paused;

struct sqsq *current_queue(void)
{
	return queue;
}

/*
 * The order check must know which messages have left a FIFO group, so there only
 * a reject makes a dead letter. No dedup id lapses, however long the run takes.
 */
static struct sqsq_settings base_settings(void)
{
	struct sqsq_settings settings = {
		.visibility_ns = LONG_LEASE,
		.max_receives = 3,
		.max_bytes = MIB,
	};

	if (ledger->fifo) {
		settings.max_receives = SQSQ_MAX_RECEIVES_MAX;
		settings.dedup = SQSQ_DEDUP_ID;
		settings.dedup_window_ns = SQSQ_DEDUP_WINDOW_MAX;
	}
	snprintf(settings.dlq, sizeof(settings.dlq), "%s", name_of(dlq));
	return settings;
}

void start_operating(struct sqsq *first_queue)
{
	struct sqsq_settings settings;

	queue = first_queue;
	dlq = create_like(queue, "dlq");
	settings = base_settings();
	must(sqsq_set(queue, &settings));
}

/* Little enough room that producers have to wait for it. */
static void limit_bytes(unsigned int coming)
{
	uint64_t dedup_bytes = gauges(queue).dedup_bytes;

	if (ledger->fifo)
		dedup_bytes += (uint64_t)coming * DEDUP_ID_BYTES;
	configure(queue, .max_bytes = dedup_bytes + 32 * KIB + any_magnitude(8) * 2 * KIB);
}

void change_a_setting(void)
{
	switch (any_below(5)) {
	case 0:
		configure(queue, .max_in_flight = 8 * any_magnitude(10));
		break;
	case 1:
		configure(queue, .given = SQSQ_SET_DELAY,
			  .delay_ns = once_in(4) ? any_magnitude(21) : 0);
		break;
	case 2:
		configure(queue, .on_poison = once_in(4) ? SQSQ_POISON_HOLD :
							   SQSQ_POISON_DEAD_LETTER);
		break;
	default:
		limit_bytes(0);
	}
}

static void resume(void)
{
	must(sqsq_control(queue, SQSQ_CONTROL_RESUME, &pause_target));
	paused = false;
}

void pause_or_resume(void)
{
	int result;

	if (paused) {
		resume();
		return;
	}
	pause_target.group[0] = once_in(8) ? '\0' : (char)('a' + any_below(GROUPS));
	result = sqsq_control(queue, SQSQ_CONTROL_PAUSE, &pause_target);
	/* An empty group needs room. */
	paused = result != -SQSQ_E_FULL && must(result);
}

void mend_held_messages(void)
{
	must(sqsq_control(queue, once_in(2) ? SQSQ_CONTROL_RETRY : SQSQ_CONTROL_SKIP, NULL));
}

void redrive_some(void)
{
	struct sqsq_redrive_result results[PAGE];

	must(sqsq_redrive(dlq, NULL, NULL, once_in(2) ? SQSQ_INCLUDE_OVERTAKEN : 0, results,
			  any_magnitude(8)));
}

bool return_dead_letters(void)
{
	if (!depth(dlq))
		return false;
	must(try_redrive(dlq, .flags = SQSQ_INCLUDE_OVERTAKEN));
	return true;
}

void clear_the_way(unsigned int coming)
{
	resume();
	configure(queue, .on_poison = SQSQ_POISON_DEAD_LETTER);
	must(sqsq_control(queue, SQSQ_CONTROL_RETRY, NULL));
	limit_bytes(coming);
}

static void sight_messages(struct sqsq *place)
{
	struct sqsq_message page[PAGE];
	long count;

	for (unsigned int flags = 0; (count = must(sqsq_peek(place, NULL, flags, page, PAGE)));
	     flags = SQSQ_CONTINUE)
		for (long i = 0; i < count; i++)
			note_sighting(read_letter(&page[i]));
}

void sight_dead_letters(void)
{
	sight_messages(dlq);
}

/* Only the operator moves messages back, so none can slip between the two walks. */
void audit(void)
{
	struct ticket ticket;

	start_census();
	sight_messages(queue);
	sight_messages(dlq);
	if (find_missing(&ticket))
		violation(ticket, "is lost");
}

/* The audit comes first, so that a wipe does not excuse what was lost before it. */
static void wipe_with(int (*call)(struct sqsq *))
{
	audit();
	start_wipe();
	must(call(queue));
	must(call(dlq));
	end_wipe();
}

void purge_queues(void)
{
	wipe_with(sqsq_purge);
}

void replace_queues(void)
{
	struct sqsq_settings settings = base_settings();

	wipe_with(sqsq_destroy);
	sqsq_close(queue);
	sqsq_close(dlq);
	dlq = create(settings.dlq);
	queue = open_with(ledger->name, SQSQ_CREATE | SQSQ_EXCLUSIVE, &settings);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Producers and consumers at full speed, checked against a ledger that is kept
 * outside the module (ledger.c). A run is a series of rounds:
 *
 * - In the storm, workers are signalled, stopped and killed, while the queue is
 *   reconfigured, paused, redriven into, purged, destroyed and created again.
 * - In the calm, the round's last messages must get through with no call on the
 *   queue but the workers' own, since any other could make up for a lost wake-up.
 *
 * A seed repeats each process's choices, but not how the processes interleave.
 */
#include "../common/fixtures.h"
#include "stress.h"

/* How long a part of a round may take, on a busy host. */
#define PATIENCE (40 * SQSQ_SEC)

struct plan {
	unsigned int rounds;
	unsigned int messages_each;	/* for each producer in each round */
};

/* With two kinds of queue and two kills a round, the long form has 1,000 kills. */
static struct plan make_plan(void)
{
	if (is_long_form())
		return (struct plan){ scaled(250), 10020 };
	return (struct plan){ scaled(3) + 3, scaled(1500) + 200 };
}

static unsigned int unanswered(void)
{
	unsigned int count = 0;

	for (int i = 0; i < PRODUCERS; i++)
		count += ledger->quota - ledger->books[i].answered;
	return count;
}

static void tick(uint64_t deadline, const char *complaint)
{
	struct sqsq_gauges now;

	check_crew();
	usleep(any_below(2000));
	if (elapsed() < deadline)
		return;
	now = gauges(current_queue());
	audit();
	give_up("%s: %u to send, %llu visible, %llu leased; %llu receivers and %llu senders wait",
		complaint, unanswered(), now.visible, now.in_flight, now.waiting_receivers,
		now.waiting_senders);
}

static void storm_until(unsigned int still_unanswered)
{
	static void (*const acts[])(void) = {
		stop_a_worker, continue_workers, change_a_setting, change_a_setting,
		pause_or_resume, mend_held_messages, redrive_some,
	};
	uint64_t deadline = elapsed() + PATIENCE;

	do {
		signal_a_worker();
		any_of(acts)();
		tick(deadline, "the storm does not end");
	} while (unanswered() > still_unanswered);
}

static void storm(unsigned int round, unsigned int messages)
{
	static void (*const upheavals[])(void) = { purge_queues, replace_queues, audit };

	storm_until(messages - any_below(messages / 3));
	kill_worker(any_below(WORKERS));
	complete_crew();
	storm_until(messages / 2 - any_below(messages / 4));
	upheavals[round % ARRAY_SIZE(upheavals)]();
	storm_until(messages / 8);
	continue_workers();
}

static void await_delivery(void)
{
	uint64_t deadline = elapsed() + PATIENCE;
	struct ticket ticket;

	while (unanswered())
		tick(deadline, "a producer is stuck");
	start_census();
	while (find_missing(&ticket)) {
		tick(deadline, "consumers sleep while there is work");
		sight_dead_letters();
	}
}

static void run_round(unsigned int round, unsigned int messages_each)
{
	complete_crew();
	ledger->quota += messages_each;
	storm(round, PRODUCERS * messages_each);
	clear_the_way(unanswered());
	/* It is not replaced yet, so the others must be woken for whatever it leaves. */
	kill_worker(PRODUCERS + any_below(CONSUMERS));
	await_delivery();
}

/* The ledger takes a delete that was cut off for done, so the queue has the last word. */
static void await_empty_queues(void)
{
	uint64_t deadline = elapsed() + PATIENCE;

	while (depth(current_queue()) || return_dead_letters())
		tick(deadline, "the queues do not drain");
	audit();
}

TEST_F_TIMEOUT(both, no_message_is_lost_doubled_or_out_of_order_and_no_waiter_oversleeps, 3600)
{
	struct plan plan = make_plan();
	unsigned long accepted, deleted;

	seed_chance();
	open_ledger(self->queue, plan.rounds * plan.messages_each);
	start_operating(self->queue);
	for (unsigned int round = 0; round < plan.rounds; round++) {
		run_round(round, plan.messages_each);
		if (is_long_form() && round % 10 == 0)
			fprintf(stderr, "# round %u of %u at %llu s\n", round + 1, plan.rounds,
				elapsed() / SQSQ_SEC);
	}
	await_empty_queues();
	check_crew();

	count_messages(&accepted, &deleted);
	ksft_print_msg("%lu accepted, %lu deleted, %u kills, %u wipes, %llu ms\n", accepted,
		       deleted, count_kills(), ledger->wipes / 2, elapsed() / SQSQ_MSEC);
}

TEST_F_TIMEOUT(both, posts_pass_a_pipeline_exactly_once_and_in_order_whoever_is_killed, 3600)
{
	unsigned int kills = is_long_form() ? scaled(10000) : 30 + scaled(70);
	unsigned long booked;

	seed_chance();
	booked = run_pipeline(self->queue, kills);
	ksft_print_msg("%lu booked, at least %u kills, %llu ms\n", booked, kills,
		       elapsed() / SQSQ_MSEC);
}

TEST_HARNESS_MAIN

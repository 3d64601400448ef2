// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Spinning
 *
 * A receiver that spins gets a message far sooner than one that sleeps, but it
 * burns its CPU for the whole wait. So spinning is paid for from a budget. A
 * descriptor measures how much CPU its task uses for one turn of sleeping, waking
 * and working, and each wait earns a share of that. Short waits earn more than
 * they spend, and keep spinning. At any steady rate, the total stays within 1.5
 * times the CPU that sleeping would take.
 *
 * Two peers that answer each other have short waits only while both spin, so they
 * have to start together. A descriptor that has run out of budget therefore starts
 * again only with the next epoch of the clock, which is the same for everyone.
 */
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>

#include "core/wait.h"

/*
 * An epoch is 4 ms: long enough to earn a few spins, and short enough that an interruption
 * costs few round trips.
 */
#define EPOCH_SHIFT		22
/* The cost of sleeping is measured afresh this often, which takes two sleeps in a row. */
#define EPOCHS_A_MEASUREMENT	16
#define SLEEPS_TO_MEASURE	2
/* The budget can be saved up for this many of the longest spins, to outlast an interruption. */
#define SPINS_SAVED_MAX		10

/* Longer than a wake-up takes, or two peers that sleep would never both start to spin. */
static unsigned int spin_us = 100;
module_param(spin_us, uint, 0644);
MODULE_PARM_DESC(spin_us, "How long a receiver may spin before it sleeps (default: 100)");

/* Returns how long the wait that starts @now may spin. */
s64 sqsq_spin_allowance(struct sqsq_spin *spin, ktime_t now)
{
	s64 longest = (s64)READ_ONCE(spin_us) * NSEC_PER_USEC;
	u32 epoch = now >> EPOCH_SHIFT;

	spin->budget = min(spin->budget, SPINS_SAVED_MAX * longest);
	if (epoch != spin->epoch) {
		bool measure = epoch / EPOCHS_A_MEASUREMENT != spin->epoch / EPOCHS_A_MEASUREMENT;

		spin->sleeps_due = measure ? SLEEPS_TO_MEASURE : 0;
		spin->epoch = epoch;
	}
	if (!spin->sleeps_due && spin->budget < longest)
		spin->sleeps_due = UINT_MAX;
	return spin->sleeps_due ? 0 : longest;
}

/* Gives up at the @deadline, and as soon as anything else wants the CPU or the task. */
bool sqsq_spin_until(const bool *done, ktime_t deadline)
{
	while (!READ_ONCE(*done)) {
		if (need_resched() || !single_task_running() || signal_pending(current) ||
		    ktime_get() >= deadline)
			return false;
		cpu_relax();
	}
	return true;
}

/* A spin that has paid off earns more, because it has saved a sleep. */
void sqsq_spin_note_spin(struct sqsq_spin *spin, s64 spun, bool paid_off)
{
	spin->budget += (paid_off ? spin->sleep_cost / 2 : 0) - spun;
	spin->slept = false;
}

/*
 * The scheduler adds up a task's CPU time when the task goes to sleep. So the
 * @runtime that it gained across a sleep is all that it used since the one before.
 */
void sqsq_spin_note_sleep(struct sqsq_spin *spin, s64 runtime)
{
	/* At a high rate one sleep serves several receives, each of which would spin. */
	s64 sample = div_u64(runtime, spin->receives ?: 1);

	/* One slow turn must not buy much spinning. */
	sample = min_t(s64, sample, 2 * spin->sleep_cost + NSEC_PER_USEC);
	spin->receives = 0;
	if (spin->slept)
		spin->sleep_cost += (sample - spin->sleep_cost) / 4;
	spin->budget += spin->sleep_cost / 4;
	spin->slept = true;
	if (spin->sleeps_due)
		spin->sleeps_due--;
}

/* SPDX-License-Identifier: GPL-2.0 */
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
#ifndef SQSQ_SPIN_H
#define SQSQ_SPIN_H

#include <linux/ktime.h>

/* Under the lock of the descriptor's queue. Times are in nanoseconds. */
struct sqsq_spin {
	s64 budget;
	s64 sleep_cost;			/* the CPU time of one turn that sleeps: an average */
	u32 epoch;
	unsigned int sleeps_due;	/* before it may spin again in this epoch */
	bool slept;			/* the last wait did, without spinning */
};

s64 sqsq_spin_allowance(struct sqsq_spin *spin, ktime_t now);
bool sqsq_spin_until(const bool *done, ktime_t deadline);
void sqsq_spin_note_spin(struct sqsq_spin *spin, s64 spun, bool paid_off);
void sqsq_spin_note_sleep(struct sqsq_spin *spin, s64 runtime);

#endif

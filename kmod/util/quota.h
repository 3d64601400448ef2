/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Quotas
 *
 * Queues outlive the processes that fill them, so a cgroup alone does not bound
 * them. All that a queue holds also counts against its owner's account and the
 * module's total. Those counters are shared, so a queue draws on them in
 * advance, SQSQ_CREDIT_STEP at a time, and a message touches only the queue's
 * own budget.
 *
 * A large body that a call is copying is in no queue, yet the call can be stalled
 * for ever. Meanwhile it counts against whoever opened the descriptor.
 */
#ifndef SQSQ_QUOTA_H
#define SQSQ_QUOTA_H

#include <linux/uidgid.h>

#include "util/slab.h"

#define SQSQ_CREDIT_STEP (64 * 1024UL)

/* A call may hold this much uncounted, which is about what its thread's stack costs. */
#define SQSQ_FREE_TRANSIT (32 * 1024UL)

struct sqsq_account;

/* Under the lock of its queue. */
struct sqsq_budget {
	unsigned long used;		/* counts against max_bytes */
	unsigned long covered;		/* what some account has been charged for */
	struct sqsq_account *account;	/* constant: the owner's */
};

unsigned long sqsq_usable_ram(void);
void sqsq_quota_init(void);
void sqsq_quota_exit(void);
bool sqsq_quota_is_far_exceeded(void);

int sqsq_budget_open(struct sqsq_budget *budget, unsigned long overhead, kuid_t payer,
		     bool within_limits);
void sqsq_budget_close(struct sqsq_budget *budget, unsigned long overhead);
int sqsq_budget_cover(struct sqsq_budget *budget, unsigned long cost);
bool sqsq_budget_is_over_quota(const struct sqsq_budget *budget);
void sqsq_budget_rebalance(struct sqsq_budget *budget);
void sqsq_budget_add_sponsored(struct sqsq_budget *budget, struct sqsq_account *payer, long cost);

kuid_t sqsq_paying_user(void);
struct sqsq_account *sqsq_account_of(kuid_t owner);
kuid_t sqsq_account_owner(const struct sqsq_account *account);
int sqsq_account_charge(struct sqsq_account *account, unsigned long bytes);
void sqsq_account_adjust(struct sqsq_account *account, long bytes);
void sqsq_account_count(struct sqsq_account *account, unsigned int class, long objects);
bool sqsq_account_has_plenty(const struct sqsq_account *account);
struct sqsq_account *sqsq_account_get(struct sqsq_account *account);
void sqsq_account_put(struct sqsq_account *account);

static inline unsigned long sqsq_transit_cost(unsigned long bytes)
{
	return bytes > SQSQ_FREE_TRANSIT ? bytes : 0;
}

/* Whether the budget has too much credit, or a debt, for which the difference wraps. */
static inline bool sqsq_budget_is_unbalanced(const struct sqsq_budget *budget)
{
	return budget->covered - budget->used > 2 * SQSQ_CREDIT_STEP;
}

#endif

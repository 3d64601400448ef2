// SPDX-License-Identifier: GPL-2.0
/* The ledger of memory and queues, by owner and in all. */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/user_namespace.h>

#include "../uapi/sqsq.h"
#include "util/quota.h"

struct sqsq_account {
	struct hlist_node in_ledger;	/* ledger_lock */
	kuid_t owner;			/* constant */
	refcount_t references;		/* descriptors, queues, and what it sponsors */
	atomic_t queues;
	atomic_long_t bytes;
	spinlock_t footprint_lock;	/* guards the footprint of all the owner's queues */
	struct sqsq_footprint footprint;
};

static unsigned long user_bytes;
module_param(user_bytes, ulong, 0644);
MODULE_PARM_DESC(user_bytes, "Memory that one user's queues may hold (default: 1/4 of RAM)");

static unsigned long total_bytes;
module_param(total_bytes, ulong, 0644);
MODULE_PARM_DESC(total_bytes, "Memory that all queues may hold (default: 1/2 of RAM)");

static unsigned int user_queues = 1024;
module_param(user_queues, uint, 0644);
MODULE_PARM_DESC(user_queues, "Queues that one user may own (default: 1024)");

static DEFINE_SPINLOCK(ledger_lock);
static DEFINE_HASHTABLE(ledger, 8);
static atomic_long_t module_bytes;

/* Slab objects cannot be in high memory. */
unsigned long sqsq_usable_ram(void)
{
	struct sysinfo memory;

	si_meminfo(&memory);
	return (memory.totalram - memory.totalhigh) * PAGE_SIZE;
}

void __init sqsq_quota_init(void)
{
	user_bytes = user_bytes ?: sqsq_usable_ram() / 4;
	total_bytes = total_bytes ?: sqsq_usable_ram() / 2;
}

void __exit sqsq_quota_exit(void)
{
	WARN_ON_ONCE(atomic_long_read(&module_bytes) || !hash_empty(ledger));
}

/*
 * The user who made a user namespace pays for everyone in it. Otherwise anyone could
 * multiply their quota by mapping more uids.
 */
kuid_t sqsq_paying_user(void)
{
	struct user_namespace *ns = current_user_ns();
	kuid_t user = current_fsuid();

	for (; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			user = ns->owner;
	return user;
}

/* Returns a reference, or NULL. */
struct sqsq_account *sqsq_account_of(kuid_t owner)
{
	struct sqsq_account *account, *fresh = kzalloc(sizeof(*fresh), SQSQ_GFP);

	if (!fresh)
		return NULL;
	fresh->owner = owner;
	spin_lock_init(&fresh->footprint_lock);
	refcount_set(&fresh->references, 1);

	spin_lock(&ledger_lock);
	hash_for_each_possible(ledger, account, in_ledger, __kuid_val(owner)) {
		if (uid_eq(account->owner, owner)) {
			sqsq_account_get(account);
			spin_unlock(&ledger_lock);
			kfree(fresh);
			return account;
		}
	}
	hash_add(ledger, &fresh->in_ledger, __kuid_val(owner));
	spin_unlock(&ledger_lock);
	return fresh;
}

kuid_t sqsq_account_owner(const struct sqsq_account *account)
{
	return account->owner;
}

struct sqsq_account *sqsq_account_get(struct sqsq_account *account)
{
	refcount_inc(&account->references);
	return account;
}

void sqsq_account_put(struct sqsq_account *account)
{
	bool last;

	if (refcount_dec_not_one(&account->references))
		return;
	spin_lock(&ledger_lock);
	last = refcount_dec_and_test(&account->references);
	if (last)
		hash_del(&account->in_ledger);
	spin_unlock(&ledger_lock);
	if (!last)
		return;
	WARN_ON_ONCE(atomic_long_read(&account->bytes) || atomic_read(&account->queues));
	kfree(account);
}

/* Ignores the limits; a negative amount is a refund. */
void sqsq_account_adjust(struct sqsq_account *account, long bytes)
{
	atomic_long_add(bytes, &account->bytes);
	atomic_long_add(bytes, &module_bytes);
}

/*
 * Queues share slabs, so one queue's objects can pin what another has freed. The
 * owner pays the surcharge for all of them together.
 */
void sqsq_account_count(struct sqsq_account *account, unsigned int class, long objects)
{
	long change;

	spin_lock(&account->footprint_lock);
	change = sqsq_footprint_add(&account->footprint, class, objects);
	if (change)
		sqsq_account_adjust(account, change);
	spin_unlock(&account->footprint_lock);
}

/* Whether there is quota to spare for larger pools, which must never make a send fail. */
bool sqsq_account_has_plenty(const struct sqsq_account *account)
{
	return atomic_long_read(&account->bytes) < READ_ONCE(user_bytes) / 4 &&
	       atomic_long_read(&module_bytes) < READ_ONCE(total_bytes) / 4;
}

/* Never overshoots, so that one caller's failed attempt cannot fail another's. */
static bool add_within(atomic_long_t *counter, unsigned long amount, unsigned long limit)
{
	long old = atomic_long_read(counter);

	do {
		if (old + amount > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(counter, &old, old + amount));
	return true;
}

int sqsq_account_charge(struct sqsq_account *account, unsigned long bytes)
{
	if (!add_within(&account->bytes, bytes, READ_ONCE(user_bytes)))
		return -SQSQ_E_USER_QUOTA;
	if (!add_within(&module_bytes, bytes, READ_ONCE(total_bytes))) {
		atomic_long_sub(bytes, &account->bytes);
		return -SQSQ_E_MODULE_QUOTA;
	}
	return 0;
}

/*
 * Whether the owner or the module is past its limit. Only charges that are never refused,
 * such as a dead letter's, can cause that.
 */
bool sqsq_budget_is_over_quota(const struct sqsq_budget *budget)
{
	return atomic_long_read(&budget->account->bytes) > READ_ONCE(user_bytes) ||
	       atomic_long_read(&module_bytes) > READ_ONCE(total_bytes);
}

/* Whether the module is so far past its limit that dead letters cannot explain it. */
bool sqsq_quota_is_far_exceeded(void)
{
	return atomic_long_read(&module_bytes) / 3 * 2 > READ_ONCE(total_bytes);
}

/* Counts a new queue, and the @overhead that it has even when empty. */
int sqsq_budget_open(struct sqsq_budget *budget, unsigned long overhead, kuid_t payer,
		     bool within_limits)
{
	struct sqsq_account *account = sqsq_account_of(payer);
	bool too_many;
	int err = 0;

	if (!account)
		return -ENOMEM;
	too_many = atomic_inc_return(&account->queues) > READ_ONCE(user_queues);
	if (within_limits)
		err = too_many ? -SQSQ_E_QUEUE_QUOTA : sqsq_account_charge(account, overhead);
	else
		sqsq_account_adjust(account, overhead);
	if (err) {
		atomic_dec(&account->queues);
		sqsq_account_put(account);
		return err;
	}
	*budget = (struct sqsq_budget){ .account = account };
	return 0;
}

/* Keeps the reference to the account, which is dropped when the queue is freed. */
void sqsq_budget_close(struct sqsq_budget *budget, unsigned long overhead)
{
	WARN_ON_ONCE(budget->used);
	sqsq_account_adjust(budget->account, -(budget->covered + overhead));
	budget->covered = 0;
	atomic_dec(&budget->account->queues);
}

/* Draws enough credit for @cost more bytes, and one step more if the quotas allow. */
int sqsq_budget_cover(struct sqsq_budget *budget, unsigned long cost)
{
	unsigned long needed = budget->used + cost - budget->covered;
	int err;

	if (!sqsq_account_charge(budget->account, needed + SQSQ_CREDIT_STEP)) {
		budget->covered += needed + SQSQ_CREDIT_STEP;
		return 0;
	}
	err = sqsq_account_charge(budget->account, needed);
	if (!err)
		budget->covered += needed;
	return err;
}

void sqsq_budget_rebalance(struct sqsq_budget *budget)
{
	unsigned long target = budget->used;

	if (budget->covered > target)
		target += SQSQ_CREDIT_STEP;
	sqsq_account_adjust(budget->account, target - budget->covered);
	budget->covered = target;
}

/* Lets @payer, and not the owner, cover @cost more (or fewer) of the bytes used. */
void sqsq_budget_add_sponsored(struct sqsq_budget *budget, struct sqsq_account *payer, long cost)
{
	sqsq_account_adjust(payer, cost);
	budget->covered += cost;
}

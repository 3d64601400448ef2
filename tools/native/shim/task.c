// SPDX-License-Identifier: GPL-2.0
/* The task, its locks, its clock and its random numbers. */
#include <time.h>

#include "../engine.h"

struct user_namespace init_user_ns;

static typeof(*current->cgroup) cgroup;
static struct task_struct task = { .tgid = 1, .cgroup = &cgroup, .user_ns = &init_user_ns };
struct task_struct *current = &task;

static ktime_t now = NSEC_PER_SEC;

/* As the kernel's without contention: a call and a locked exchange, then a call and a store. */
void spin_lock(spinlock_t *lock)
{
	if (cmpxchg(&lock->locked, 0, 1))
		errx(1, "a spinlock was taken twice");
}

void spin_unlock(spinlock_t *lock)
{
	smp_store_release(&lock->locked, 0);
}

/*
 * This pays for reading the real clock, but tells the time that the case has set. So
 * the same leases and ids expire in every run, however fast the machine is.
 */
ktime_t ktime_get(void)
{
	struct timespec real;

	clock_gettime(CLOCK_MONOTONIC, &real);
	return now;
}

ktime_t ktime_mono_to_real(ktime_t time)
{
	return time;
}

void engine_pass_time(__u64 ns)
{
	now += ns;
}

/* They follow from the run's seed, so that two builds meet the same collisions. */
void get_random_bytes(void *bytes, size_t len)
{
	for (u8 *byte = bytes; len--; byte++)
		*byte = random();
}

u64 get_random_u64(void)
{
	u64 number;

	get_random_bytes(&number, sizeof(number));
	return number;
}

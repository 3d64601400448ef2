/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernels that sqsq builds on: 6.1 and later. */
#ifndef SQSQ_COMPAT_H
#define SQSQ_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <linux/version.h>

/* bin2hex() */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0)
#include <linux/hex.h>
#else
#include <linux/kernel.h>
#endif

/* It came with Linux 6.9, and only some of the older series were given it later. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized	__attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

static inline void sqsq_hrtimer_setup(struct hrtimer *timer,
				      enum hrtimer_restart (*function)(struct hrtimer *))
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	timer->function = function;
#endif
}

/*
 * A cache that is never merged with another, so that a stray write elsewhere cannot
 * reach a message. The bytes from @user_from on may be copied to and from users. Before
 * Linux 6.5 only such a region prevents a merge, so there each cache has one byte of it.
 */
static inline struct kmem_cache *sqsq_cache_create_unmerged(const char *name, unsigned int size,
							    unsigned int user_from)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 5, 0)
	slab_flags_t flags = SLAB_ACCOUNT | SLAB_NO_MERGE;
#else
	slab_flags_t flags = SLAB_ACCOUNT;

	user_from = min(user_from, size - 1);
#endif
	return kmem_cache_create_usercopy(name, size, 8, flags, user_from < size ? user_from : 0,
					  size - user_from, NULL);
}

#endif

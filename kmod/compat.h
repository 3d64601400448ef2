/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernels that sqsq builds on: 6.1 and later. */
#ifndef SQSQ_COMPAT_H
#define SQSQ_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/uaccess.h>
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

/* Where an architecture inlines its user copies, the names of these vary. */
#if defined(INLINE_COPY_FROM_USER) || defined(INLINE_COPY_USER)
#define sqsq_copy_from_user_unsized	copy_from_user
#define sqsq_copy_to_user_unsized	copy_to_user
#else
#define sqsq_copy_from_user_unsized	_copy_from_user
#define sqsq_copy_to_user_unsized	_copy_to_user
#endif

#endif

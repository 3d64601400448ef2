/* SPDX-License-Identifier: GPL-2.0 */
/* The debug kernel's fault injection, aimed at the calling process. */
#ifndef SELFTESTS_INJECTION_H
#define SELFTESTS_INJECTION_H

#include <stdbool.h>

struct fault {
	unsigned int nth;	/* the allocation or user copy that fails, from 1; or none */
	bool lasting;		/* every slab allocation after that one fails too */
};

bool can_inject_faults(void);
void set_up_injection(void);
void tear_down_injection(void);

/*
 * Nothing but the call under test may come between these two, and its memory
 * must be present: a page fault that cannot allocate is retried for ever.
 */
void start_fault(struct fault fault);
/* Returns whether the nth step was reached. */
bool end_fault(void);

/* Fails every allocation from the module's own caches, the kernel's workers' too. */
void starve_the_module(void);

#endif

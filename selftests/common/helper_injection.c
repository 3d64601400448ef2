// SPDX-License-Identifier: GPL-2.0
/* See Documentation/fault-injection/fault-injection.rst in the kernel's source. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "helpers.h"
#include "injection.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"

/* Kept open, since an open needs memory. */
static int fail_nth, make_it_fail;

bool can_inject_faults(void)
{
	return access(FAILSLAB, F_OK) == 0;
}

void set_up_injection(void)
{
	fail_nth = must(open("/proc/self/fail-nth", O_RDWR | O_CLOEXEC));
	make_it_fail = must(open("/proc/self/make-it-fail", O_WRONLY | O_CLOEXEC));
	write_file(FAILSLAB "task-filter", "Y");
	write_file(FAILSLAB "ignore-gfp-wait", "N");
	write_file(FAILSLAB "times", "-1");
	write_file(FAILSLAB "probability", "100");
}

static void mark_module_caches(const char *mark)
{
	glob_t caches;

	if (glob("/sys/kernel/slab/sqsq*/failslab", 0, NULL, &caches))
		give_up("the module has no slab caches");
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_file(caches.gl_pathv[i], mark);
	globfree(&caches);
}

void starve_the_module(void)
{
	mark_module_caches("1");
	write_file(FAILSLAB "cache-filter", "Y");
	write_file(FAILSLAB "task-filter", "N");
}

/* The caches' marks mean nothing without the filter. */
void tear_down_injection(void)
{
	write_file(FAILSLAB "probability", "0");
	write_file(FAILSLAB "cache-filter", "N");
	write_file(FAILSLAB "task-filter", "N");
	write_file(FAILSLAB "ignore-gfp-wait", "Y");
}

/* While fail-nth counts down it overrides the probability, which then takes over. */
void start_fault(struct fault fault)
{
	char nth[16];

	snprintf(nth, sizeof(nth), "%u", fault.nth);
	if (fault.lasting)
		must(write(make_it_fail, "1", 1));
	must(write(fail_nth, nth, strlen(nth)));
}

bool end_fault(void)
{
	char left[16];
	/* A fault that is still pending may strike the copy in either call. */
	bool reached = pread(fail_nth, left, sizeof(left), 0) > 0 && left[0] == '0';

	while (write(fail_nth, "0", 1) < 0)
		;
	must(write(make_it_fail, "0", 1));
	return reached;
}

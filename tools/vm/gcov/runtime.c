// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own gcov support, from kernel/gcov/, as a module for a test guest.
 * It saves us from building a kernel for coverage. It works on any kernel that has
 * CONFIG_CONSTRUCTORS, which KASAN selects.
 */
#include <linux/module.h>

/* A module has a single entry point and no boot parameters. */
#undef device_initcall
#define device_initcall(function)
#undef __setup
#define __setup(name, function) static void *unused_##function __maybe_unused __initdata = function

#undef pr_fmt
#include "base.c"
#undef pr_fmt
#include "fs.c"
#include "gcc_4_7.c"
#include "gcc_base.c"

static int __init runtime_init(void)
{
	return gcov_fs_init() ?: gcov_init();
}

module_init(runtime_init);

MODULE_DESCRIPTION("Collects the gcov counters of other modules");
MODULE_LICENSE("GPL");

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the engine takes from the kernel, for one thread in user space. The compiler
 * reads this before each source, and the kernel headers that it replaces are empty.
 * Lists, trees and hashes are not replaced: they are the kernel's own.
 */
#ifndef SHIM_KERNEL_H
#define SHIM_KERNEL_H

#include "base.h"
#include "memory.h"
#include "task.h"

#endif

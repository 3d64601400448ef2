/* SPDX-License-Identifier: GPL-2.0 */
/* Takes from Debian's 6.1 what only late releases of that series have. */
#undef __uninitialized

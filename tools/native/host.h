/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine's own kernel takes, to set beside the engine. */
#ifndef HOST_H
#define HOST_H

/* Measures and prints it all, and returns the nanoseconds of an empty ioctl. */
double host_report(void);

#endif /* HOST_H */

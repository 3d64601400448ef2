/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine's own kernel and memory take, to set beside the engine. */
#ifndef HOST_H
#define HOST_H

/* Measures and prints it all. */
void host_report(void);

/* An empty ioctl, as the report has measured it. */
extern double host_ioctl_ns;

#endif /* HOST_H */

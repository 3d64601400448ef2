/* SPDX-License-Identifier: GPL-2.0 */
/* A receiver would wait for ever for a lost message, so the run ends when arrivals stop. */
#ifndef WATCHDOG_H
#define WATCHDOG_H

#include <stdint.h>

/* This process's count of arrivals, in memory that the first process can see. */
extern volatile uint64_t *watchdog_arrivals;

void watchdog_init(unsigned int patience_s);
/* For the first process, which watches itself and its workers. */
void watchdog_start(const char *name);
void watchdog_stop(void);
void watchdog_join(unsigned int worker);

static inline void watchdog_feed(unsigned int arrivals)
{
	*watchdog_arrivals += arrivals;
}

#endif /* WATCHDOG_H */

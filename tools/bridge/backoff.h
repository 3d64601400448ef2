/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How hard the remote side is driven. The window of batches under way starts at one and
 * grows with each success. A failure halves it and pauses the bridge, for twice as long
 * with each further failure in a row.
 */
#ifndef BACKOFF_H
#define BACKOFF_H

#include <stdbool.h>

void start_backoff(void);
/* Whether no pause is running and the credentials are ready. */
bool may_retry(void);
bool may_start_batch(void);

/*
 * Each failure begins a new round. A request notes the round in which it starts, so that
 * many requests that meet the same outage count as one failure.
 */
unsigned int current_round(void);
void note_success(unsigned int round);
/* @text is logged, unless a failure of that @kind was logged last and within a minute. */
void note_failure(unsigned int round, const char *kind, const char *text);

#endif /* BACKOFF_H */

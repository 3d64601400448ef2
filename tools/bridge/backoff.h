/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This limits the load on the remote side. The number of batches that may be under way
 * starts at one, and grows with each success. A failure halves that number and pauses the
 * bridge. The pause doubles with each further failure in a row.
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
/* Logs @text, unless the last failure logged was of the same @kind and under a minute ago. */
void note_failure(unsigned int round, const char *kind, const char *text);

#endif /* BACKOFF_H */

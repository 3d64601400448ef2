/* SPDX-License-Identifier: GPL-2.0 */
/* The rings that posts go through. See helpers.h for words, and for try_. */
#ifndef SELFTESTS_RINGS_H
#define SELFTESTS_RINGS_H

#include "helpers.h"

/* With this period, only a test's own steps close a ring. */
#define LONG_POST_MS 600000

/* Sets how long rings stay open, and returns the old value, which the test must put back. */
unsigned int set_post_ms(unsigned int ms);

/* These go through the library. Here the group is "a", whatever the word. */
int try_post(struct sqsq *queue, const char *word);
/* The ring of the one descriptor of this process that has posted. */
volatile struct sqsq_ring *find_ring(void);
/* Leaves the queue empty. */
volatile struct sqsq_ring *open_ring(struct sqsq *queue);
/* Ends the test unless the message goes into the ring. */
void post_through(volatile struct sqsq_ring *ring, struct sqsq *queue, const char *body,
		  const char *group);

/* These go past the library. The first returns MAP_FAILED, with errno, if it fails. */
struct sqsq_ring *try_map_ring(struct sqsq *queue);
struct sqsq_ring *map_ring(struct sqsq *queue);
/* Sends "a1" twice, with SQSQ_OPEN_RING. */
void ask_for_ring(struct sqsq *queue);

#endif

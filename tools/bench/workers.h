/* SPDX-License-Identifier: GPL-2.0 */
/* Running one function in several processes at once, each pinned to a CPU. */
#ifndef WORKERS_H
#define WORKERS_H

#include "channel.h"

struct job {
	unsigned int workers;
	struct channel *channels[2];	/* the second may be NULL */
	void (*work)(const struct job *job, unsigned int index);
	void *context;
};

struct job_cost {
	uint64_t wall_ns;	/* from the first start to the last finish */
	uint64_t cpu_ns;	/* of all the workers */
};

/* Ends the program unless the workers succeed and receive, between them, what they sent. */
struct job_cost run_job(const struct job *job);

/* Zeroed memory that workers can write results to. Free it with munmap(). */
void *allocate_shared(size_t size);

#endif /* WORKERS_H */

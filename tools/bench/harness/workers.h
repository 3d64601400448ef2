/* SPDX-License-Identifier: GPL-2.0 */
/* Running one function in several processes at once, each pinned to a CPU. */
#ifndef WORKERS_H
#define WORKERS_H

#include "channel.h"

struct job {
	unsigned int workers;
	unsigned int channel_count;
	struct channel *channels[WORKERS_MAX];
	/* Optional: runs in each worker before the clock starts. */
	void (*prepare)(const struct job *job, unsigned int index);
	void (*work)(const struct job *job, unsigned int index);
	void *context;
};

struct job_cost {
	uint64_t wall_ns;	/* from the first start to the last finish */
	uint64_t cpu_ns;	/* of all the workers */
};

/* Makes job->channel_count of them, or else returns false, as channel_create() does NULL. */
bool job_create_channels(struct job *job, const struct contender *contender,
			 const struct workload *load, unsigned int capacity, bool blocking);
/* Ends the program unless the workers succeed and receive, between them, what they sent. */
struct job_cost run_job(const struct job *job);
void job_destroy_channels(struct job *job);

#endif /* WORKERS_H */

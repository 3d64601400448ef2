/* SPDX-License-Identifier: GPL-2.0 */
/* A look at queues and their groups. It keeps nothing open, so it never pins the module. */
#ifndef SURVEY_H
#define SURVEY_H

#include "cell.h"
#include "command.h"
#include "sqsq.h"

struct sample {
	struct sqsq_stat stat;	/* after an error, only its info is filled in */
	int error;
	uint64_t taken_at;	/* monotonic */
};

struct survey {
	struct sample *samples;
	size_t count, room;
};

/* @name may be the path of a published queue. */
void take_sample(struct sample *sample, const char *name);
struct sample *add_sample(struct survey *survey, const char *name);
/* Replaces the samples with one of each queue, in order of name. Returns 0 or an error. */
int survey_all(struct survey *survey);
/* The queue that the operand names, or without one all queues. Exits on failure. */
struct survey survey_operand(const struct invocation *call);

/* Visits the groups, the oldest first, until @visit returns false. Returns 0 or an error. */
int visit_groups(const char *name, unsigned int flags,
		 bool (*visit)(const struct sqsq_group_info *group, void *context), void *context);
/* For a table, or for --json. */
void fill_group_row(struct cell row[CELLS_MAX], const struct sqsq_group_info *group);

#endif

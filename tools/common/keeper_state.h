/* SPDX-License-Identifier: GPL-2.0 */
/* How the keeper is doing, as stat, top, metrics and doctor tell it. */
#ifndef KEEPER_STATE_H
#define KEEPER_STATE_H

#include "survey.h"

#define KEEPER_ALARMS_MAX 3

/* The caller frees both. */
struct finding {
	char *evidence;
	char *next;	/* a command line */
};

struct alarm {
	const char *condition, *meaning;
	struct finding finding;
};

bool keeper_is_lagging(const struct sqsq_keeper_stat *keeper);
/* "running", "lagging", "failing" or "none". */
const char *keeper_state_name(const struct sqsq_keeper_stat *keeper);
const char *durability_name(const struct sqsq_stat *stat);
/* Returns how many alarms it has filled in. */
size_t examine_keeper(const struct survey *survey, struct alarm alarms[KEEPER_ALARMS_MAX]);

#endif

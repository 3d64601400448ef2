/* SPDX-License-Identifier: GPL-2.0 */
/* SQS's queue attributes as a change to a queue's settings and tags. */
#ifndef CHANGE_H
#define CHANGE_H

#include "kept.h"
#include "settings.h"

/* What a request asks for. */
struct change {
	bool given[QA_COUNT];
	struct description wanted;	/* except RedrivePolicy, which is only in @settings */
	struct sqsq_settings settings;
	struct kept_tags kept;
};

/* One attribute of a request, on its way into the change. */
struct given {
	struct fault *fault;
	const struct endpoint *endpoint;
	struct change *change;
	enum queue_attribute which;
	const char *name, *value;
};

/* @map may be NULL, and so may @current, for a queue that is to be created. */
bool read_change(struct fault *fault, const struct endpoint *endpoint, struct change *change,
		 const struct json *map, bool fifo, struct description *current);
/* Takes the result of the call that gave the module the change's settings. */
bool settings_taken(struct fault *fault, int result);
void apply_change(struct fault *fault, struct queue *queue, const struct change *change);

/* Returns ABSENT for anything but digits. */
int parse_number(const char *text);
/* "" removes the attribute. */
void keep_attribute(struct change *change, enum queue_attribute which, const char *value);
/* Makes @json, without its blanks, the attribute's value. NULL removes the attribute. */
void keep_json(struct fault *fault, struct change *change, enum queue_attribute which,
	       const struct json *json);

/* redrive.c */
void read_redrive_policy(const struct given *given);
void read_allow_policy(const struct given *given);
/* If the change names a dlq, this checks that the queue @source may use it. */
bool check_dlq(struct fault *fault, const struct endpoint *endpoint, const struct change *change,
	       const char *source);

#endif /* CHANGE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The file that apply reads: queues with their settings and tags. */
#ifndef DECLARATION_H
#define DECLARATION_H

#include <jansson.h>
#include <stdbool.h>

#include "sqsq.h"

struct declaration {
	const char *name;
	struct sqsq_settings settings;
	json_t *tags;		/* an object of strings, and of nulls for those to remove */
	/* plan_changes() fills in the rest. Both objects map a name to {"from", "to"}. */
	bool exists;
	json_t *changed_settings, *changed_tags;
};

struct queue_file {
	const char *path;	/* as a complaint names it */
	json_t *by_name;	/* the file's "queues" */
	struct declaration *queues;
	size_t count;
	unsigned int mistakes;
};

/* Reports each mistake of form or spelling. It exits if the file is no JSON at all. */
void read_queue_file(struct queue_file *file, const char *path);
/* Reports and counts a mistake at queues[@queue][@key]. @key may be NULL. */
void complain(struct queue_file *file, const char *queue, const char *key, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* plan.c: compares @queue with the one that exists, and reports what the module would refuse. */
void plan_changes(struct queue_file *file, struct declaration *queue);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The file that apply reads: queues with their settings and tags. */
#ifndef DECLARATION_H
#define DECLARATION_H

#include <stdbool.h>

#include "common/cell.h"
#include "common/json/tree.h"
#include "sqsq.h"

struct change {
	const char *name;
	const struct value_type *type;	/* NULL for a tag */
	struct cell from, to;
};

struct declaration {
	const char *name;
	struct sqsq_settings settings;
	struct sqsq_tag *tags;		/* one without a value is to be removed */
	unsigned int tag_count;
	/* plan_changes() fills in the rest. The changes of settings come before those of tags. */
	bool exists;
	struct change *changes;
	unsigned int change_count;
	uint64_t changed_settings;	/* their SQSQ_SET_* bits */
	bool tags_differ;
};

struct queue_file {
	const char *path;	/* as a complaint names it */
	const struct json *by_name;	/* the file's "queues" */
	struct declaration *queues;
	size_t count;
	unsigned int mistakes;
};

/* Reports each mistake of form or spelling. It exits if the file is no JSON at all. */
void read_queue_file(struct queue_file *file, const char *path);
/* Returns NULL unless the queue declares that tag. */
struct sqsq_tag *find_tag(const struct declaration *queue, const char *key);
/* Adds the tag, or replaces the one of its key. */
void declare_tag(struct declaration *queue, struct sqsq_tag tag);
/* Reports and counts a mistake at queues[@queue][@key]. @key may be NULL. */
void complain(struct queue_file *file, const char *queue, const char *key, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* plan.c: compares @queue with the one that exists, and reports what the module would refuse. */
void plan_changes(struct queue_file *file, struct declaration *queue);

#endif

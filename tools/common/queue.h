/* SPDX-License-Identifier: GPL-2.0 */
/* Reaching queues. Each of these reports a failure and exits. */
#ifndef QUEUE_H
#define QUEUE_H

#include "command.h"
#include "sqsq.h"

struct queue {
	const char *name;
	struct sqsq *handle;
};

extern const struct value_type group_type, id_type, queue_name_type;
extern const struct named_number queue_flags[];

const char *kind_name(const struct sqsq_queue_info *info);
const char *state_name(enum sqsq_state state);
bool parse_queue_name(const struct value_type *type, const char *text, uint64_t *length);

/* The queue stays open until the program ends. */
struct queue open_named_queue(const char *name, unsigned int flags);
/* The same, for the queue that the first operand names. */
struct queue open_queue(const struct invocation *call, unsigned int flags);
/* Says so, and returns true, if SQSQ_REBIND has to wait for the queue. */
bool report_if_stopped(const char *name);
struct sqsq_stat stat_queue(const struct queue *queue);
/* Returns 0 or an error, says nothing, and keeps nothing open. */
int stat_by_name(const char *name, unsigned int rights, struct sqsq_stat *stat);
/* For a queue that the caller may have no right to: returns false, and says nothing. */
bool try_stat(const char *name, struct sqsq_stat *stat);
void warn_of_short_dlq_retention(const struct queue *queue);
uint64_t depth_of(const struct sqsq_stat *stat);
void for_each_queue(void (*visit)(const struct sqsq_queue_info *info, void *context),
		    void *context);
/* The same, but it returns 0 or an error, and says nothing. */
int try_each_queue(void (*visit)(const struct sqsq_queue_info *info, void *context),
		   void *context);

/* For the names that are reserved for saved queues. */
void for_each_reserved(void (*visit)(const struct sqsq_queue_info *info, void *context),
		       void *context);
/* From the values of options of group_type and id_type, either of which may be NULL. */
struct sqsq_selector make_selector(const char *group, const char *id);

#endif

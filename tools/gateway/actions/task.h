/* SPDX-License-Identifier: GPL-2.0 */
/* The records of message move tasks, which are tags of the queue that they empty. */
#ifndef TASK_H
#define TASK_H

#include "queue.h"

#define TASKS_KEPT 10

enum task_status {
	TASK_RUNNING,
	TASK_COMPLETED,
	TASK_CANCELLED,
	TASK_FAILED,
};

extern const char *const task_status_names[TASK_FAILED + 1];

struct task {
	uint64_t started_ms;	/* also tells a queue's tasks apart */
	uint64_t moved, to_move;
	enum task_status status;
	unsigned int rate;			/* messages a second; 0 for no limit */
	char destination[SQSQ_NAME_SIZE];	/* "" for each message's own source */
	char failure[120];
};

/* Fills @tasks, newest first, and returns how many. Only the newest can be running. */
int load_tasks(struct fault *fault, struct queue *queue, struct task tasks[TASKS_KEPT]);
/* Removes @dropped in the same step, unless that is NULL. */
bool save_task(struct fault *fault, struct queue *queue, const struct task *task,
	       const struct task *dropped);

#endif /* TASK_H */

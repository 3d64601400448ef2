// SPDX-License-Identifier: GPL-2.0
/* A task's record is JSON, so that an operator can read it among the queue's tags. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "address.h"
#include "common/sqs/text.h"
#include "gateway/base/reply.h"
#include "tags.h"
#include "task.h"

#define KEY_PREFIX	OWN_TAG_PREFIX "move:"
#define KEY_SIZE	(sizeof(KEY_PREFIX) + 20)

const char *const task_status_names[TASK_FAILED + 1] = {
	[TASK_RUNNING] = "RUNNING",
	[TASK_COMPLETED] = "COMPLETED",
	[TASK_CANCELLED] = "CANCELLED",
	[TASK_FAILED] = "FAILED",
};

static uint64_t get_count(struct fault *fault, const struct json *record, const char *key)
{
	const struct json *count = get_member(fault, record, key, JSON_NUMBER);
	double number = count ? strtod(count->text, NULL) : 0;

	return number > 0 ? (uint64_t)MIN(number, 0x1p53) : 0;
}

/* The queue's owner can write anything into a tag, so a tag that is not a record is skipped. */
static bool parse_task(struct task *task, const char *started, const char *value)
{
	struct fault fault = {};
	struct json *record = parse_object(&fault, value, strlen(value));
	const char *status = get_string(&fault, record, "status") ?: "";
	const char *destination = get_string(&fault, record, "destination") ?: "";
	bool is_record = is_made_of(started, DIGITS, 1, 19) &&
			 (!*destination || is_queue_name(destination));

	*task = (struct task){
		.started_ms = strtoull(started, NULL, 10),
		.moved = get_count(&fault, record, "moved"),
		.to_move = get_count(&fault, record, "to_move"),
		.rate = get_count(&fault, record, "rate"),
	};
	while (task->status <= TASK_FAILED && !equal(status, task_status_names[task->status]))
		task->status++;
	snprintf(task->destination, sizeof(task->destination), "%s", destination);
	snprintf(task->failure, sizeof(task->failure), "%s",
		 get_string(&fault, record, "failure") ?: "");
	free_json(record);
	return is_record && !fault.kind && task->status <= TASK_FAILED;
}

int load_tasks(struct fault *fault, struct queue *queue, struct task tasks[TASKS_KEPT])
{
	struct tags tags;
	int count = 0;

	load_tags(fault, queue, &tags);
	for (int i = tags.count - 1; i >= 0 && count < TASKS_KEPT; i--) {
		const char *started = after(tags.list[i].key, KEY_PREFIX);

		count += started && parse_task(&tasks[count], started, tags.list[i].value);
	}
	free(tags.list);
	return count;
}

/* The time has a fixed width, so that the keys sort by time. */
static char *format_key(char key[KEY_SIZE], const struct task *task)
{
	snprintf(key, KEY_SIZE, KEY_PREFIX "%013" PRIu64, task->started_ms);
	return key;
}

bool save_task(struct fault *fault, struct queue *queue, const struct task *task,
	       const struct task *dropped)
{
	char key[KEY_SIZE], dropped_key[KEY_SIZE];
	struct sqsq_tag changes[2] = { { .key = format_key(key, task) } };
	struct buffer record = {};
	int result = -ENOMEM;

	begin_reply(&record);
	put_plain(&record, "status", task_status_names[task->status]);
	put_number(&record, "moved", task->moved);
	put_number(&record, "to_move", task->to_move);
	put_number(&record, "rate", task->rate);
	put_text(&record, "destination", task->destination);
	put_string(&record, "failure", task->failure);
	end_json(&record);
	changes[0].value = buffer_string(&record);
	if (dropped)
		changes[1].key = format_key(dropped_key, dropped);
	if (changes[0].value)
		result = sqsq_change_tags(queue->native, changes, dropped ? 2 : 1);
	buffer_free(&record);
	return succeeded(fault, result);
}

// SPDX-License-Identifier: GPL-2.0
/* The actions on message move tasks. A task's handle is SOURCE-NAME:START-TIME. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "common/sqs/text.h"
#include "address.h"
#include "mover.h"
#include "request.h"
#include "task.h"

#define RATE_MAX 500

/* Makes the source the request's queue, and returns how many tasks it has had. */
static int open_source(struct request *request, const char *name, struct task tasks[TASKS_KEPT])
{
	struct fault *fault = &request->fault;
	int count;

	if (fault->kind)
		return 0;
	request->queue = open_queue(fault, name);
	if (fault->kind == NO_SUCH_QUEUE)
		fault->kind = NO_SUCH_RESOURCE;
	count = request->queue ? load_tasks(fault, request->queue, tasks) : 0;
	/* The queue may have been restored from a dump, or another gateway may have ended. */
	if (count && tasks[0].status == TASK_RUNNING)
		start_mover(&(struct fault){}, name);
	return count;
}

static const char *source_name(struct request *request)
{
	const char *arn = need_string(&request->fault, request->input, "SourceArn");

	return name_in_arn(&request->fault, &request->endpoint, arn, NO_SUCH_RESOURCE);
}

static void put_handle(struct request *request, const struct task *task)
{
	char handle[SQSQ_NAME_SIZE + 21];

	snprintf(handle, sizeof(handle), "%s:%" PRIu64, request->queue->stat.info.name,
		 task->started_ms);
	put_plain(&request->reply, "TaskHandle", handle);
}

static void check_source(struct fault *fault, const char *name)
{
	struct listing listing = {};

	if (!next_usable(fault, &listing, name))
		fail(fault, INVALID_PARAMETER, "%s is not the dead-letter queue of any queue.",
		     name);
}

static void check_destination(struct fault *fault, struct queue *source, const char *name)
{
	struct sqsq_redrive_result unused;
	int result = check_served(name);

	if (!result)
		result = sqsq_redrive(source->native, NULL, name, SQSQ_DRY_RUN, &unused, 1);
	if (result == -SQSQ_E_TARGET_MISSING)
		fail(fault, NO_SUCH_RESOURCE, "The queue %s does not exist.", name);
	succeeded(fault, result);
}

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / SQSQ_MSEC;
}

/* Leased messages count only on a FIFO queue, because only there does a task wait for them. */
static uint64_t count_movable(const struct queue *queue)
{
	const struct sqsq_gauges *gauges = &queue->stat.gauges;

	return gauges->visible + gauges->delayed + (is_fifo(queue) ? gauges->in_flight : 0);
}

void start_message_move_task(struct request *request)
{
	struct fault *fault = &request->fault;
	const char *source = source_name(request);
	const char *arn = get_string(fault, request->input, "DestinationArn");
	const char *destination =
		name_in_arn(fault, &request->endpoint, arn && *arn ? arn : NULL, NO_SUCH_RESOURCE);
	int rate = get_integer(fault, request->input, "MaxNumberOfMessagesPerSecond", 1, RATE_MAX);
	struct task task = { .rate = rate == ABSENT ? 0 : rate, .started_ms = now_ms() };
	struct task earlier[TASKS_KEPT];
	int count = open_source(request, source, earlier);

	if (fault->kind)
		return;
	check_source(fault, source);
	if (destination) {
		check_destination(fault, request->queue, destination);
		snprintf(task.destination, sizeof(task.destination), "%s", destination);
	}
	if (count && earlier[0].status == TASK_RUNNING)
		fail(fault, INVALID_PARAMETER, "%s has a move task running already.", source);
	if (count)
		task.started_ms = MAX(task.started_ms, earlier[0].started_ms + 1);
	task.to_move = count_movable(request->queue);
	if (!fault->kind && start_mover(fault, source))
		save_task(fault, request->queue, &task,
			  count == TASKS_KEPT ? &earlier[count - 1] : NULL);
	put_handle(request, &task);
}

void cancel_message_move_task(struct request *request)
{
	struct fault *fault = &request->fault;
	const char *handle = need_string(fault, request->input, "TaskHandle") ?: "";
	const char *colon = strchrnul(handle, ':'), *started = *colon ? colon + 1 : colon;
	struct task tasks[TASKS_KEPT], *task = tasks;
	char name[SQSQ_NAME_SIZE];
	int count;

	snprintf(name, sizeof(name), "%.*s", (int)(colon - handle), handle);
	if (!is_queue_name(name) || !is_made_of(started, DIGITS, 1, 19))
		fail(fault, INVALID_PARAMETER, "'%.100s' is not a task handle.", handle);
	count = open_source(request, name, tasks);
	while (task < tasks + count && task->started_ms != strtoull(started, NULL, 10))
		task++;
	if (task == tasks + count) {
		fail(fault, NO_SUCH_RESOURCE, "There is no such task.");
	} else if (task->status != TASK_RUNNING) {
		fail(fault, INVALID_PARAMETER, "Only a running task can be cancelled.");
	} else {
		task->status = TASK_CANCELLED;
		save_task(fault, request->queue, task, NULL);
		put_number(&request->reply, "ApproximateNumberOfMessagesMoved", task->moved);
	}
}

static void put_task(struct request *request, const struct task *task)
{
	struct buffer *out = &request->reply;

	begin_object(out, NULL);
	if (task->status == TASK_RUNNING)
		put_handle(request, task);
	put_plain(out, "Status", task_status_names[task->status]);
	put_arn(out, "SourceArn", &request->endpoint, request->queue->stat.info.name);
	if (*task->destination)
		put_arn(out, "DestinationArn", &request->endpoint, task->destination);
	if (task->rate)
		put_number(out, "MaxNumberOfMessagesPerSecond", task->rate);
	put_number(out, "ApproximateNumberOfMessagesMoved", task->moved);
	put_number(out, "ApproximateNumberOfMessagesToMove", task->to_move);
	if (*task->failure)
		put_string(out, "FailureReason", task->failure);
	put_number(out, "StartedTimestamp", task->started_ms);
	end_object(out);
}

void list_message_move_tasks(struct request *request)
{
	int max = get_integer(&request->fault, request->input, "MaxResults", 1, TASKS_KEPT);
	size_t array = begin_array(&request->reply, "Results");
	struct task tasks[TASKS_KEPT];
	int count = open_source(request, source_name(request), tasks);

	for (int i = 0; i < MIN(count, max == ABSENT ? 1 : max); i++)
		put_task(request, &tasks[i]);
	end_array_or_omit(&request->reply, array);
}

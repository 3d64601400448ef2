// SPDX-License-Identifier: GPL-2.0
/*
 * A mover makes passes through a dead-letter queue, one page at each turn of the event loop.
 * It reads the task's record before each page and writes it afterwards. So a cancel only has
 * to change that record, and a restarted gateway can go on from it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "common/sqs/text.h"
#include "mover.h"
#include "task.h"

#define MOVERS_MAX	100
#define PAGE_MAX	256
#define TASK_LIMIT_MS	(36 * SQSQ_HOUR / SQSQ_MSEC)
#define RETRY_NS	SQSQ_SEC
/*
 * Each pass and each move by id has to step over all the messages that could not be moved.
 * So a pass ends after this many of them.
 */
#define STAYED_MAX	1000

struct pass {
	bool over;
	bool progressed;
	bool blocked;		/* by something that may clear by itself */
	unsigned int stayed;
	int error;		/* why one message can never move */
};

struct mover {
	char name[SQSQ_NAME_SIZE];
	uint64_t started_ms;	/* of the task that @pass is for */
	struct sqsq *walker;	/* a descriptor has one position, so a pass needs its own */
	struct pass pass;
	struct event timer;
	LIST_ENTRY(mover) link;
};

static LIST_HEAD(, mover) movers;

static void end_pass(struct mover *mover)
{
	sqsq_close(mover->walker);
	mover->walker = NULL;
	mover->pass = (struct pass){};
}

/*
 * Returns a dead letter to its source. The module's own redrive would keep the message's id
 * and place, so we name the source as a target, which makes a new message as SQS does.
 */
static int move_home(struct queue *queue, const struct sqsq_redrive_result *found)
{
	struct sqsq_selector select = { .id = found->id };
	const char *home = name_of_queue(found->target);
	struct sqsq_redrive_result result;
	int count;

	if (!home)
		return -SQSQ_E_TARGET_MISSING;
	count = sqsq_redrive(queue->native, &select, home, 0, &result, 1);
	if (count < 0)
		return count;
	return count ? result.status : SQSQ_GONE;
}

static void note(struct pass *pass, struct task *task, int status, bool fifo)
{
	if (status == SQSQ_DONE) {
		task->moved++;
		pass->progressed = true;
	}
	if (status >= 0)
		return;
	pass->stayed++;
	switch (-status) {
	case SQSQ_E_IN_USE:
		pass->blocked |= fifo || pass->stayed >= STAYED_MAX;
		break;
	case SQSQ_E_BEHIND:
		break;
	case SQSQ_E_NO_SOURCE:
	case SQSQ_E_TOO_BIG:
	case SQSQ_E_NEVER_FITS:
	case SQSQ_E_TARGET_MISSING:
	case SQSQ_E_TARGET_KIND:
	case SQSQ_E_TARGET_DENIED:
	case SQSQ_E_TARGET_SELF:
		pass->error = pass->error ?: status;
		break;
	default:
		pass->blocked = pass->over = true;
	}
}

static void move_page(struct mover *mover, struct queue *queue, struct task *task, unsigned int max)
{
	bool home = !*task->destination;
	unsigned int flags = home ? SQSQ_DRY_RUN | SQSQ_INCLUDE_OVERTAKEN : 0;
	struct sqsq_redrive_result results[PAGE_MAX];
	struct pass *pass = &mover->pass;
	int count = home ? 0 : check_served(task->destination);

	if (mover->walker)
		flags |= SQSQ_CONTINUE;
	else if (!count)
		count = sqsq_open(&mover->walker, mover->name, SQSQ_READ, NULL);
	if (count >= 0)
		count = sqsq_redrive(mover->walker, NULL, task->destination, flags, results, max);
	pass->over = count <= 0;
	if (count < 0)
		note(pass, task, count, is_fifo(queue));
	for (int i = 0; i < count && !(home && pass->over); i++) {
		int status = results[i].status;

		if (home && status == SQSQ_DONE)
			status = check_served(name_of_queue(results[i].target) ?: "") ?: SQSQ_DONE;
		if (home && status == SQSQ_DONE) {
			status = move_home(queue, &results[i]);
			/* The dry run approved the rest of its group as if this one had moved. */
			pass->over = status < 0;
			pass->blocked |= pass->over;
		}
		note(pass, task, status, is_fifo(queue));
	}
	pass->over |= pass->stayed >= STAYED_MAX;
}

static void give_up(struct task *task, const char *reason)
{
	task->status = TASK_FAILED;
	snprintf(task->failure, sizeof(task->failure), "%s", reason);
}

static const char *reason_for(int error)
{
	if (error == -SQSQ_E_TARGET_MISSING)
		return codes_of(NO_SUCH_QUEUE)->code;
	return error == -SQSQ_E_NO_SOURCE ? "CouldNotDetermineMessageSource" : sqsq_strerror(error);
}

/* Returns how long to rest before the next page. */
static uint64_t advance(struct mover *mover, struct queue *queue, struct task *task)
{
	uint64_t page = task->rate ? MIN(howmany(task->rate, 10ULL), PAGE_MAX) : PAGE_MAX;
	uint64_t before = task->moved, rest_ns;
	const struct pass *pass = &mover->pass;

	if (task->moved < task->to_move)
		move_page(mover, queue, task, MIN(page, task->to_move - task->moved));
	rest_ns = task->rate ? (task->moved - before) * SQSQ_SEC / task->rate : 0;

	if (task->moved >= task->to_move ||
	    (pass->over && !pass->progressed && !pass->blocked && !pass->error))
		task->status = TASK_COMPLETED;
	else if (time(NULL) * 1000ULL > task->started_ms + TASK_LIMIT_MS)
		give_up(task, "the task ran for 36 hours");
	else if (!pass->over)
		return rest_ns;
	else if (pass->blocked)
		rest_ns = MAX(rest_ns, pass->progressed ? RETRY_NS / 10 : RETRY_NS);
	else if (!pass->progressed)
		give_up(task, reason_for(pass->error));
	end_pass(mover);
	return rest_ns;
}

static bool load_running_task(struct fault *fault, struct queue *queue, struct task *task)
{
	struct task tasks[TASKS_KEPT];

	if (!queue || !load_tasks(fault, queue, tasks) || tasks[0].status != TASK_RUNNING)
		return false;
	*task = tasks[0];
	return true;
}

static void on_turn(int fd, short events, void *argument)
{
	struct mover *mover = argument;
	struct fault fault = {};
	struct queue *queue = open_queue(&fault, mover->name);
	uint64_t rest_ns = RETRY_NS;
	bool running = false;
	struct task task;

	/* Save first, so that we move nothing if the progress cannot be recorded. */
	if (load_running_task(&fault, queue, &task) && save_task(&fault, queue, &task, NULL)) {
		if (task.started_ms != mover->started_ms)
			end_pass(mover);
		mover->started_ms = task.started_ms;
		rest_ns = advance(mover, queue, &task);
		running = save_task(&fault, queue, &task, NULL) && task.status == TASK_RUNNING;
	}
	close_queue(queue);
	if (!running)
		end_pass(mover);
	if (running || (fault.kind && !is_senders_fault(fault.kind))) {
		fire_in(&mover->timer, running ? rest_ns : RETRY_NS);
		return;
	}
	LIST_REMOVE(mover, link);
	free(mover);
}

bool start_mover(struct fault *fault, const char *name)
{
	unsigned int count = 0;
	struct mover *mover;

	LIST_FOREACH(mover, &movers, link) {
		if (equal(mover->name, name))
			return true;
		count++;
	}
	if (count >= MOVERS_MAX)
		return fail(fault, OVER_LIMIT, "%d move tasks are running already.", MOVERS_MAX);
	mover = calloc(1, sizeof(*mover));
	if (!mover)
		return out_of_memory(fault);
	snprintf(mover->name, sizeof(mover->name), "%s", name);
	LIST_INSERT_HEAD(&movers, mover, link);
	evtimer_assign(&mover->timer, loop, on_turn, mover);
	fire_in(&mover->timer, 0);
	return true;
}

bool resume_tasks(struct fault *fault)
{
	const struct sqsq_queue_info *info;
	struct listing listing = {};

	while ((info = next_queue(fault, &listing))) {
		struct fault ignored = {};
		struct queue *queue = open_queue(&ignored, info->name);
		struct task task;

		if (load_running_task(&ignored, queue, &task))
			start_mover(&ignored, info->name);
		close_queue(queue);
	}
	return !fault->kind;
}

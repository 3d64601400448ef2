// SPDX-License-Identifier: MIT
/*
 * Calling libsqsq without the GIL, while other threads may close the queue or fork.
 *
 * Every call that is under way is on a list. close() marks its queue as closed, cancels the waits
 * of each call that uses the queue, and frees it only when those calls have left the list.
 *
 * A cancellation reaches further than that: to the other queues of an exchange, and to every
 * process that shares a descriptor through a fork. A call that is canceled although its own queues
 * are open therefore allows waits again, and carries on. That may undo a cancellation before the
 * intended call has met it, so close() repeats it until that call has returned.
 */
#include "binding.h"

#include <time.h>

#define CANCEL_INTERVAL_NS SQSQ_MSEC

/* It is on the heap, because Python may end a daemon thread while its call is still listed. */
struct call {
	struct call *next, **link;
	unsigned int count;
	struct queue *queues[];
};

/* The GIL guards the list. */
static struct call *calls;

static struct call *add_call(struct queue *const *queues, unsigned int count)
{
	struct call *call = PyMem_Malloc(offsetof(struct call, queues[count]));

	if (!call)
		return NULL;
	*call = (struct call){ .next = calls, .link = &calls, .count = count };
	for (unsigned int i = 0; i < count; i++)
		call->queues[i] = queues[i];
	if (calls)
		calls->link = &call->next;
	calls = call;
	return call;
}

static void remove_call(struct call *call)
{
	*call->link = call->next;
	if (call->next)
		call->next->link = call->link;
	PyMem_Free(call);
}

void forget_calls(void)
{
	calls = NULL;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SQSQ_SEC + now.tv_nsec;
}

uint64_t time_left(uint64_t wait_ns, uint64_t waited_ns)
{
	if (!wait_ns || wait_ns == SQSQ_FOREVER)
		return wait_ns;
	return wait_ns > waited_ns ? wait_ns - waited_ns : 1;
}

static int call_once(struct queue *const *queues, unsigned int count, library_call *function,
		     void *argument, uint64_t waited_ns)
{
	struct call *call = add_call(queues, count);
	PyThreadState *thread;
	int result;

	if (!call)
		return -ENOMEM;
	thread = PyEval_SaveThread();
	result = function(queues[0]->sqsq, argument, waited_ns);
	PyEval_RestoreThread(thread);
	remove_call(call);
	return result;
}

int call_library(struct queue *const *queues, unsigned int count, library_call *function,
		 void *argument)
{
	uint64_t start = now_ns(), waited_ns = 0;
	int result = 0;

	for (;;) {
		for (unsigned int i = 0; i < count; i++) {
			if (queues[i]->closed)
				return -EBADF;
			if (result == -SQSQ_E_CANCELED)
				sqsq_allow_waits(queues[i]->sqsq);
		}
		result = call_once(queues, count, function, argument, waited_ns);
		if (result != -EINTR && result != -SQSQ_E_CANCELED)
			return result;
		/* The call is off the list by now, so a signal's handler may close the queue. */
		if (PyErr_CheckSignals() < 0)
			return RAISED;
		waited_ns = now_ns() - start ?: 1;
	}
}

static bool uses(const struct call *call, const struct queue *queue)
{
	for (unsigned int i = 0; i < call->count; i++)
		if (call->queues[i] == queue)
			return true;
	return false;
}

/* Returns whether any call uses the queue. An exchange may be waiting on any of its queues. */
static bool cancel_calls(const struct queue *queue)
{
	bool found = false;

	for (const struct call *call = calls; call; call = call->next) {
		if (!uses(call, queue))
			continue;
		for (unsigned int i = 0; i < call->count; i++)
			sqsq_cancel_waits(call->queues[i]->sqsq);
		found = true;
	}
	return found;
}

bool end_calls(const struct queue *queue)
{
	while (cancel_calls(queue)) {
		PyThreadState *thread;

		/* Python is shutting down, and will never let those threads run again. */
		if (!Py_IsInitialized())
			return false;
		thread = PyEval_SaveThread();
		nanosleep(&(struct timespec){ .tv_nsec = CANCEL_INTERVAL_NS }, NULL);
		PyEval_RestoreThread(thread);
	}
	return true;
}

// SPDX-License-Identifier: MIT
/* The calls that return messages: the receive and the exchange. */
#include "binding.h"

/* A receive of up to so many messages needs no room on the heap. */
#define SMALL_BATCH 16

/* A plain receive uses only options.receive. */
struct receive {
	int max;
	struct duration wait, visibility, room_wait;
	int one_per_group;
	struct sqsq_exchange_options options;
	struct sqsq_message *messages;	/* only during the call */
};

/* The source of an exchange, and then its targets. */
struct exchange_queues {
	struct queue *queues[1 + SQSQ_TARGETS_MAX];
	struct sqsq_output outputs[SQSQ_TARGETS_MAX];
	unsigned int count;
};

static int call_receive(struct sqsq *queue, void *argument, uint64_t waited_ns)
{
	struct receive *receive = argument;
	struct sqsq_receive_options *options = &receive->options.receive;

	/* Otherwise each signal would start the queue's own wait over. */
	if (waited_ns && !receive->wait.given) {
		struct sqsq_stat stat;
		int error = sqsq_get_stat(queue, &stat);

		if (error)
			return error;
		receive->wait = (struct duration){ stat.settings.wait_ns, true };
		options->flags |= SQSQ_WAIT_GIVEN;
	}
	options->wait_ns = time_left(receive->wait.ns, waited_ns);
	return sqsq_receive(queue, receive->messages, receive->max, options);
}

/* An exchange that has failed has changed nothing, so it can be repeated. */
static int call_exchange(struct sqsq *queue, void *argument, uint64_t waited_ns)
{
	struct receive *receive = argument;

	receive->options.room_wait_ns = time_left(receive->room_wait.ns, waited_ns);
	receive->options.receive.wait_ns = time_left(receive->wait.ns, waited_ns);
	return sqsq_exchange(queue, &receive->options, receive->messages, receive->max);
}

static PyObject *fetch(struct queue *const *queues, unsigned int count, library_call *function,
		       struct receive *receive, PyObject **keep)
{
	struct sqsq_receive_options *options = &receive->options.receive;
	struct sqsq_message few[SMALL_BATCH], *messages = few;
	OWNED PyObject *list = NULL;
	int result;

	if (receive->max < 0 || receive->max > SQSQ_BATCH_MAX)
		return raise_error(-SQSQ_E_COUNT, queues[0]->name, NULL);
	if (receive->max > SMALL_BATCH)
		messages = allocate(receive->max * sizeof(*messages), keep);
	/* Making a list can run Python code, so that has to come before the call. */
	list = messages ? PyList_New(0) : NULL;
	if (!list)
		return NULL;
	options->visibility_ns = receive->visibility.ns;
	options->flags = (receive->wait.given ? SQSQ_WAIT_GIVEN : 0) |
			 (receive->visibility.given ? SQSQ_VISIBILITY_GIVEN : 0) |
			 (receive->one_per_group ? SQSQ_ONE_PER_GROUP : 0);
	receive->messages = messages;
	result = call_library(queues, count, function, receive);
	receive->messages = NULL;
	if (result < 0)
		return raise_error(result, queues[0]->name, NULL);
	return append_messages(list, messages, result) ? Py_NewRef(list) : NULL;
}

PyObject *queue_receive(struct queue *queue, PyObject *args, PyObject *kwargs)
{
	struct receive receive = { .max = 1 };
	OWNED PyObject *keep = NULL;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|i$O&O&pz:receive",
					 KEYWORDS("max", "wait", "visibility", "one_per_group",
						  "attempt_id"),
					 &receive.max, to_duration, &receive.wait, to_duration,
					 &receive.visibility, &receive.one_per_group,
					 &receive.options.receive.attempt_id))
		return NULL;
	return fetch(&queue, 1, call_receive, &receive, &keep);
}

/* Takes a list of pairs of a Queue and its messages, which must outlast the call. */
static bool add_targets(struct exchange_queues *all, PyObject *pairs, PyObject **keep)
{
	if (PyList_Size(pairs) > SQSQ_TARGETS_MAX)
		return raise_error(-SQSQ_E_EXCHANGE, all->queues[0]->name, NULL);
	for (Py_ssize_t i = 0; i < PyList_Size(pairs); i++) {
		PyObject *pair = PyList_GetItem(pairs, i), *messages;
		struct queue *target;
		struct batch batch;

		if (!PyArg_ParseTuple(pair, "O!O;send must map each Queue to a list of messages",
				      queue_type, &target, &messages) ||
		    !to_batch(messages, &batch, keep))
			return false;
		all->outputs[i] = (struct sqsq_output){
			.queue = target->sqsq, .messages = batch.messages, .count = batch.count,
		};
		all->queues[all->count++] = target;
	}
	return true;
}

PyObject *queue_exchange(struct queue *queue, PyObject *args, PyObject *kwargs)
{
	struct exchange_queues all = { .queues = { queue }, .count = 1 };
	PyObject *deletes = Py_None, *sends = Py_None;
	OWNED PyObject *keep = NULL;
	OWNED PyObject *pairs = NULL;
	struct receive receive = {};
	struct leases leases = {};

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$OOO&iO&O&p:exchange",
					 KEYWORDS("delete", "send", "room_wait", "receive", "wait",
						  "visibility", "one_per_group"),
					 &deletes, &sends, to_duration, &receive.room_wait,
					 &receive.max, to_duration, &receive.wait, to_duration,
					 &receive.visibility, &receive.one_per_group) ||
	    (deletes != Py_None && !to_leases(deletes, &leases, &keep)))
		return NULL;
	if (sends != Py_None) {
		pairs = to_items(sends, "send");
		if (!pairs || !add_targets(&all, pairs, &keep))
			return NULL;
	}
	receive.options = (struct sqsq_exchange_options){
		.outputs = all.outputs,
		.output_count = all.count - 1,
		.receive = { .deletes = leases.ops, .delete_count = leases.count },
	};
	return fetch(all.queues, all.count, call_exchange, &receive, &keep);
}

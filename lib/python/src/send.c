// SPDX-License-Identifier: MIT
/* Sending and posting, and the type Sent. */
#include "binding.h"

#include <structmember.h>

struct sent {
	PyObject ob_base;
	struct sqsq_send_result result;
};

struct send {
	struct batch batch;
	struct duration wait;
	unsigned int settled;	/* how many entries have their final status */
};

static PyObject *new_sent(const struct sqsq_send_result *result)
{
	struct sent *sent = PyObject_New(struct sent, (PyTypeObject *)sent_type);

	if (sent)
		sent->result = *result;
	return (PyObject *)sent;
}

static PyObject *get_id(struct sent *sent, void *Py_UNUSED(closure))
{
	return from_id(&sent->result.id);
}

static PyObject *get_duplicate(struct sent *sent, void *Py_UNUSED(closure))
{
	return PyBool_FromLong(sent->result.status == SQSQ_DUPLICATE);
}

static PyObject *describe(struct sent *sent)
{
	char id[SQSQ_ID_TEXT_SIZE];

	return PyUnicode_FromFormat("<sqsq.Sent %s%s>", sqsq_format_id(id, &sent->result.id),
				    sent->result.status == SQSQ_DUPLICATE ? ", duplicate" : "");
}

PyType_Spec sent_spec = {
	.name = "sqsq.Sent",
	.basicsize = sizeof(struct sent),
	.flags = Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = (PyType_Slot[]){
		{ Py_tp_doc, "The result of a send. For a duplicate it describes the original." },
		{ Py_tp_dealloc, free_object },
		{ Py_tp_repr, describe },
		{ Py_tp_members, (PyMemberDef[]){
			{ "sequence", T_ULONGLONG, offsetof(struct sent, result.sequence), READONLY,
			  "The message's number in the queue." },
			{},
		} },
		{ Py_tp_getset, (PyGetSetDef[]){
			{ "id", (getter)get_id, NULL, "The message's id.", NULL },
			{ "duplicate", (getter)get_duplicate, NULL,
			  "Whether the message was dropped as a duplicate.", NULL },
			{},
		} },
		{},
	},
};

/* A repeated call starts at the entry whose wait was interrupted, so none is sent twice. */
static int send_rest(struct sqsq *queue, void *argument, uint64_t waited_ns)
{
	struct send *send = argument;
	const struct batch *batch = &send->batch;

	sqsq_send_batch(queue, batch->messages + send->settled, batch->count - send->settled,
			batch->results + send->settled, time_left(send->wait.ns, waited_ns));
	for (; send->settled < batch->count; send->settled++) {
		int status = batch->results[send->settled].status;

		if (status == -EINTR || status == -SQSQ_E_CANCELED)
			return status;
	}
	return 0;
}

static int post(struct sqsq *queue, void *argument, uint64_t waited_ns)
{
	const struct send *send = argument;

	return sqsq_post(queue, send->batch.messages, time_left(send->wait.ns, waited_ns));
}

/* Parses the arguments of send() or post(), whose @format has its name, and makes the call. */
static int send_one(struct queue *queue, PyObject *args, PyObject *kwargs, const char *format,
		    library_call *function, struct sqsq_send_result *result)
{
	struct sqsq_outgoing message;
	struct send send = { .batch = { &message, result, 1 } };
	struct outgoing_fields fields = {};
	OWNED PyObject *keep = NULL;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, format,
					 KEYWORDS("body", "group", "dedup_id", "attributes",
						  "delay", "wait"),
					 &fields.body, &fields.group, &fields.dedup_id,
					 &fields.attributes, &fields.delay, to_duration,
					 &send.wait) ||
	    !to_outgoing(&fields, &message, &keep))
		return RAISED;
	return call_library(&queue, 1, function, &send);
}

PyObject *queue_send(struct queue *queue, PyObject *args, PyObject *kwargs)
{
	struct sqsq_send_result result = {};
	int status = send_one(queue, args, kwargs, "O|$OOOOO&:send", send_rest, &result) ?:
		     result.status;

	return status < 0 ? raise_error(status, queue->name, NULL) : new_sent(&result);
}

PyObject *queue_post(struct queue *queue, PyObject *args, PyObject *kwargs)
{
	int error = send_one(queue, args, kwargs, "O|$OOOOO&:post", post, NULL);

	return error ? raise_error(error, queue->name, NULL) : Py_NewRef(Py_None);
}

/* Returns a list of Sent, or raises the first failure with a Sent or an Error for each entry. */
static PyObject *report_batch(struct queue *queue, const struct batch *batch)
{
	OWNED PyObject *results = PyList_New(0);
	int first_error = 0;

	if (!results)
		return NULL;
	for (unsigned int i = 0; i < batch->count; i++) {
		int status = batch->results[i].status;

		if (status < 0 && !first_error)
			first_error = status;
		if (!append_item(results, status < 0 ? new_error(status, queue->name) :
						       new_sent(&batch->results[i])))
			return NULL;
	}
	return first_error ? raise_error(first_error, queue->name, results) : Py_NewRef(results);
}

PyObject *queue_send_batch(struct queue *queue, PyObject *args, PyObject *kwargs)
{
	OWNED PyObject *keep = NULL;
	struct send send = {};
	PyObject *messages;
	int error;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|$O&:send_batch",
					 KEYWORDS("messages", "wait"), &messages, to_duration,
					 &send.wait) ||
	    !to_batch(messages, &send.batch, &keep))
		return NULL;
	error = send.batch.count ? call_library(&queue, 1, send_rest, &send) : 0;
	if (error == RAISED)
		return NULL;
	for (; send.settled < send.batch.count; send.settled++)
		send.batch.results[send.settled].status = error;
	return report_batch(queue, &send.batch);
}

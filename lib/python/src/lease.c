// SPDX-License-Identifier: MIT
/* The calls that end or extend leases. Each takes one message or a batch. */
#include "binding.h"

struct lease_call {
	int (*function)(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count);
	uint64_t visibility_ns;
	uint16_t flags;
	struct leases leases;
};

static bool is_message(PyObject *object)
{
	return Py_IS_TYPE(object, (PyTypeObject *)message_type);
}

/* Text that is no handle becomes one of zeros, which the module refuses as it does any other. */
static bool to_op(PyObject *object, struct sqsq_lease_op *op)
{
	const char *text;

	*op = (struct sqsq_lease_op){};
	if (is_message(object)) {
		op->handle = ((struct message *)object)->fields.handle;
		return true;
	}
	text = to_text(object, "a lease that is not a Message");
	if (text && sqsq_parse_handle(&op->handle, text))
		op->handle = (struct sqsq_handle){};
	return text;
}

bool to_leases(PyObject *object, struct leases *leases, PyObject **keep)
{
	OWNED PyObject *items = NULL;

	leases->is_batch = !is_message(object) && !PyUnicode_Check(object);
	if (!leases->is_batch) {
		leases->ops = &leases->single;
		leases->count = 1;
		return to_op(object, leases->ops);
	}
	items = PySequence_Tuple(object);
	if (!items)
		return false;
	leases->count = PyTuple_Size(items);
	leases->ops = allocate(leases->count * sizeof(*leases->ops), keep);
	for (unsigned int i = 0; leases->ops && i < leases->count; i++)
		if (!to_op(PyTuple_GetItem(items, i), &leases->ops[i]))
			return false;
	return leases->ops;
}

static int call_leases(struct sqsq *queue, void *argument, uint64_t Py_UNUSED(waited_ns))
{
	const struct lease_call *call = argument;

	return call->function(queue, call->leases.ops, call->leases.count);
}

/* Raises the first failure, with None or an Error for each entry. */
static PyObject *raise_for_batch(struct queue *queue, const struct leases *leases, int result)
{
	OWNED PyObject *results = PyList_New(0);
	int first_error = 0;

	if (!results)
		return NULL;
	for (unsigned int i = 0; i < leases->count; i++) {
		int status = result == -EBADF ? result : leases->ops[i].status ?: result;

		if (status < 0 && !first_error)
			first_error = status;
		if (!append_item(results, status < 0 ? new_error(status, queue->name) :
						       Py_NewRef(Py_None)))
			return NULL;
	}
	return raise_error(first_error, queue->name, results);
}

static PyObject *act_on_leases(struct queue *queue, PyObject *messages, struct lease_call *call)
{
	struct leases *leases = &call->leases;
	OWNED PyObject *keep = NULL;
	int result;

	if (!to_leases(messages, leases, &keep))
		return NULL;
	for (unsigned int i = 0; i < leases->count; i++) {
		leases->ops[i].visibility_ns = call->visibility_ns;
		leases->ops[i].flags = call->flags;
	}
	result = leases->count ? call_library(&queue, 1, call_leases, call) : 0;
	if (result == (int)leases->count)
		return Py_NewRef(Py_None);
	if (result == RAISED || !leases->is_batch)
		return raise_error(result, queue->name, NULL);
	return raise_for_batch(queue, leases, result);
}

PyObject *queue_delete(struct queue *queue, PyObject *messages)
{
	struct lease_call call = { .function = sqsq_delete_batch };

	return act_on_leases(queue, messages, &call);
}

PyObject *queue_reject(struct queue *queue, PyObject *messages)
{
	struct lease_call call = { .function = sqsq_reject_batch };

	return act_on_leases(queue, messages, &call);
}

PyObject *queue_hand_back(struct queue *queue, PyObject *messages)
{
	struct lease_call call = { sqsq_change_visibility_batch, .flags = SQSQ_LEASE_UNCOUNTED };

	return act_on_leases(queue, messages, &call);
}

static PyObject *change_visibility(struct queue *queue, PyObject *args, const char *format,
				   uint16_t flags)
{
	struct lease_call call = { sqsq_change_visibility_batch, .flags = flags };
	struct duration visibility;
	PyObject *messages;

	if (!PyArg_ParseTuple(args, format, &messages, to_duration, &visibility))
		return NULL;
	if (!visibility.given)
		return PyErr_Format(PyExc_TypeError, "seconds must be a number, not None");
	call.visibility_ns = visibility.ns;
	return act_on_leases(queue, messages, &call);
}

PyObject *queue_change_visibility(struct queue *queue, PyObject *args)
{
	return change_visibility(queue, args, "OO&:change_visibility", 0);
}

PyObject *queue_back_off(struct queue *queue, PyObject *args)
{
	return change_visibility(queue, args, "OO&:back_off", SQSQ_LEASE_DETACH);
}

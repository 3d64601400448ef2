// SPDX-License-Identifier: MIT
/* The type Queue: opening, closing and managing, and the table of its methods. */
#include "binding.h"

#include <structmember.h>

static const struct {
	const char *name;
	unsigned int flags;
} open_options[] = {
	{ "create", SQSQ_CREATE },
	{ "exclusive", SQSQ_CREATE | SQSQ_EXCLUSIVE },
	{ "temporary", SQSQ_CREATE | SQSQ_TEMPORARY },
	{ "read", SQSQ_READ },
	{ "write", SQSQ_WRITE },
	{ "manage", SQSQ_MANAGE },
	{ "release_on_close", SQSQ_RELEASE_ON_CLOSE },
	{ "no_spin", SQSQ_NO_SPIN },
	{ "rebind", SQSQ_REBIND },
};

struct opening {
	const char *name;
	unsigned int flags;
	struct sqsq_settings settings;
	struct sqsq *opened;
};

/* The keywords that are not options of the open are settings. */
static bool parse_options(PyObject *kwargs, struct opening *opening)
{
	OWNED PyObject *rest = PyDict_Copy(kwargs);

	if (!rest)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(open_options); i++) {
		PyObject *value = PyDict_GetItemString(kwargs, open_options[i].name);
		int is_on = value ? PyObject_IsTrue(value) : 0;

		if (is_on < 0 || (value && PyDict_DelItemString(rest, open_options[i].name) < 0))
			return false;
		opening->flags |= is_on ? open_options[i].flags : 0;
	}
	if (!to_settings(rest, &opening->settings))
		return false;
	if (opening->settings.given && !(opening->flags & SQSQ_CREATE))
		return PyErr_Format(PyExc_ValueError,
				    "settings need create=True; set() changes a queue that exists");
	return true;
}

static int call_open(struct sqsq *Py_UNUSED(queue), void *argument, uint64_t Py_UNUSED(waited_ns))
{
	struct opening *opening = argument;

	return sqsq_open(&opening->opened, opening->name, opening->flags, &opening->settings);
}

static PyObject *new_queue(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
	struct opening opening = {};
	OWNED PyObject *object = NULL;
	struct queue *queue;
	int error;

	if (!PyArg_ParseTuple(args, "s:Queue", &opening.name) ||
	    (kwargs && !parse_options(kwargs, &opening)))
		return NULL;
	object = PyType_GenericAlloc(type, 0);
	if (!object)
		return NULL;
	queue = (struct queue *)object;
	queue->name = PyUnicode_FromString(opening.name);
	error = queue->name ? call_library(&queue, 1, call_open, &opening) : RAISED;
	queue->sqsq = opening.opened;
	return error ? raise_error(error, queue->name, NULL) : Py_NewRef(object);
}

/* A call holds a reference to its queues, so none is under way. */
static void free_queue(struct queue *queue)
{
	sqsq_close(queue->sqsq);
	Py_XDECREF(queue->name);
	free_object(&queue->ob_base);
}

static PyObject *queue_close(struct queue *queue, PyObject *Py_UNUSED(args))
{
	queue->closed = true;
	if (end_calls(queue)) {
		sqsq_close(queue->sqsq);
		queue->sqsq = NULL;
	}
	return Py_NewRef(Py_None);
}

static PyObject *queue_enter(struct queue *queue, PyObject *Py_UNUSED(args))
{
	return queue->closed ? raise_error(-EBADF, queue->name, NULL) : Py_NewRef(&queue->ob_base);
}

static PyObject *queue_fileno(struct queue *queue, PyObject *Py_UNUSED(args))
{
	return queue->closed ? raise_error(-EBADF, queue->name, NULL) :
			       PyLong_FromLong(sqsq_fd(queue->sqsq));
}

static bool call_or_raise(struct queue *queue, library_call *function, void *argument)
{
	int result = call_library(&queue, 1, function, argument);

	return result >= 0 || raise_error(result, queue->name, NULL);
}

static int call_stat(struct sqsq *queue, void *stat, uint64_t Py_UNUSED(waited_ns))
{
	return sqsq_get_stat(queue, stat);
}

static PyObject *queue_stat(struct queue *queue, PyObject *Py_UNUSED(args))
{
	struct sqsq_stat stat;

	return call_or_raise(queue, call_stat, &stat) ? from_stat(&stat) : NULL;
}

static PyObject *queue_settings(struct queue *queue, PyObject *Py_UNUSED(args))
{
	struct sqsq_stat stat;

	return call_or_raise(queue, call_stat, &stat) ? from_settings(&stat.settings) : NULL;
}

static int call_set(struct sqsq *queue, void *settings, uint64_t Py_UNUSED(waited_ns))
{
	return sqsq_set(queue, settings);
}

static PyObject *queue_set(struct queue *queue, PyObject *args, PyObject *kwargs)
{
	struct sqsq_settings settings;

	if (!PyArg_ParseTuple(args, ":set") || !to_settings(kwargs, &settings))
		return NULL;
	return call_or_raise(queue, call_set, &settings) ? Py_NewRef(Py_None) : NULL;
}

static int call_purge(struct sqsq *queue, void *Py_UNUSED(argument), uint64_t Py_UNUSED(waited_ns))
{
	return sqsq_purge(queue);
}

static PyObject *queue_purge(struct queue *queue, PyObject *Py_UNUSED(args))
{
	return call_or_raise(queue, call_purge, NULL) ? Py_NewRef(Py_None) : NULL;
}

static int call_destroy(struct sqsq *queue, void *Py_UNUSED(argument),
			uint64_t Py_UNUSED(waited_ns))
{
	return sqsq_destroy(queue);
}

static PyObject *queue_destroy(struct queue *queue, PyObject *Py_UNUSED(args))
{
	return call_or_raise(queue, call_destroy, NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *describe(struct queue *queue)
{
	return PyUnicode_FromFormat("<sqsq.Queue %R%s>", queue->name,
				    queue->closed ? ", closed" : "");
}

#define WITH_KEYWORDS (METH_VARARGS | METH_KEYWORDS)
/* Python reads a method's signature from the start of its text, and stubtest checks the stub. */
#define NAMED_METHOD(name, function, flags, parameters, doc) \
	{ name, (PyCFunction)(void (*)(void))(function), flags, \
	  name "($self, " parameters ")\n--\n\n" doc }
#define METHOD(name, flags, parameters, doc) \
	NAMED_METHOD(#name, queue_##name, flags, parameters, doc)
#define SEND_PARAMETERS "/, body, *, group=None, dedup_id=None, attributes=None, delay=None, wait=0"

static PyMethodDef methods[] = {
	METHOD(send, WITH_KEYWORDS, SEND_PARAMETERS,
	       "Send one message, waiting up to `wait` seconds for room."),
	METHOD(post, WITH_KEYWORDS, SEND_PARAMETERS,
	       "Send one message, mostly without a system call, and return nothing."),
	METHOD(send_batch, WITH_KEYWORDS, "/, messages, *, wait=0",
	       "Send up to 1024 messages. If any fails, the exception has each one's result."),
	METHOD(receive, WITH_KEYWORDS,
	       "/, max=1, *, wait=None, visibility=None, one_per_group=False, attempt_id=None",
	       "Lease up to `max` messages. The list is empty if the wait ended first."),
	METHOD(exchange, WITH_KEYWORDS,
	       "/, *, delete=None, send=None, room_wait=0, receive=0, wait=None, visibility=None, "
	       "one_per_group=False",
	       "Delete and send, all or nothing, and then lease up to `receive` messages."),
	METHOD(delete, METH_O, "messages, /", "Delete a message, or up to 1024."),
	METHOD(reject, METH_O, "messages, /", "Dead-letter or hold messages that cannot succeed."),
	METHOD(hand_back, METH_O, "messages, /", "Release messages without counting the delivery."),
	METHOD(change_visibility, METH_VARARGS, "messages, seconds, /",
	       "End the leases `seconds` from now. Zero releases the messages."),
	METHOD(back_off, METH_VARARGS, "messages, seconds, /",
	       "Deliver the messages again after `seconds`, even if this queue is closed first."),
	METHOD(stat, METH_NOARGS, "/", "Return the queue's gauges and counters."),
	METHOD(settings, METH_NOARGS, "/", "Return the settings in force."),
	METHOD(set, WITH_KEYWORDS, "/, **settings", "Change all these settings, or none."),
	METHOD(purge, METH_NOARGS, "/", "Remove every message, and forget every dedup id."),
	METHOD(destroy, METH_NOARGS, "/", "Remove the queue and its messages."),
	METHOD(fileno, METH_NOARGS, "/", "Return the descriptor, for poll or epoll."),
	METHOD(close, METH_NOARGS, "/", "End other threads' waits, and close the descriptor."),
	NAMED_METHOD("__enter__", queue_enter, METH_NOARGS, "/", "Return the queue."),
	NAMED_METHOD("__exit__", queue_close, METH_VARARGS, "/, *args", "Close the queue."),
	{},
};

_Static_assert(sizeof(bool) == sizeof(char), "Python reads T_BOOL as a char");

static PyMemberDef members[] = {
	{ "name", T_OBJECT_EX, offsetof(struct queue, name), READONLY, "The queue's name." },
	{ "closed", T_BOOL, offsetof(struct queue, closed), READONLY, "Whether it is closed." },
	{},
};

PyType_Spec queue_spec = {
	.name = "sqsq.Queue",
	.basicsize = sizeof(struct queue),
	.flags = Py_TPFLAGS_IMMUTABLETYPE,
	.slots = (PyType_Slot[]){
		{ Py_tp_doc, "Queue(name, /, *, create=False, exclusive=False, temporary=False, "
			     "read=False, write=False, manage=False, release_on_close=False, "
			     "no_spin=False, rebind=False, **settings)\n--\n\n"
			     "An open queue. Threads may share it." },
		{ Py_tp_new, new_queue },
		{ Py_tp_dealloc, free_queue },
		{ Py_tp_repr, describe },
		{ Py_tp_methods, methods },
		{ Py_tp_members, members },
		{},
	},
};

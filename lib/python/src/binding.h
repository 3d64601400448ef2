/* SPDX-License-Identifier: MIT */
/*
 * What the files of the extension sqsq._sqsq share. Unless a comment says otherwise, a function
 * needs the GIL, and reports a failure as NULL or false with a Python exception set.
 */
#ifndef SQSQ_PYTHON_BINDING_H
#define SQSQ_PYTHON_BINDING_H

/* With the stable ABI, one build serves Python 3.11 and every later version. */
#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <sqsq.h>
#include <stdbool.h>
#include <string.h>

#if PY_VERSION_HEX < Py_LIMITED_API
#error "sqsq's binding needs Python 3.11 or later"
#endif

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
/* The names of a function's parameters, for PyArg_ParseTupleAndKeywords(). */
#define KEYWORDS(...) ((char *[]){ __VA_ARGS__, NULL })

static inline void release(PyObject **object)
{
	Py_XDECREF(*object);
}

/* Marks a variable that holds a reference, or NULL, until its block ends. */
#define OWNED __attribute__((cleanup(release)))

struct queue {
	PyObject ob_base;
	struct sqsq *sqsq;	/* NULL once close() has finished */
	bool closed;		/* set as soon as close() starts */
	PyObject *name;
};

/* The library's buffer is reused by the next receive, so a message has copies of its fields. */
struct message {
	PyObject ob_base;
	PyObject *body;
	struct sqsq_message fields;
	char copies[];		/* of the group, the dedup id and the attributes */
};

/* module.c */

extern PyObject *queue_type, *message_type, *sent_type, *outgoing_type;

void free_object(PyObject *object);
/* Makes the exception for an error of libsqsq, but does not raise it. @queue_name may be NULL. */
PyObject *new_error(int error, PyObject *queue_name);
/* Raises that exception, unless @error is RAISED. A batch gives its @results. Returns NULL. */
PyObject *raise_error(int error, PyObject *queue_name, PyObject *results);

/* convert.c */

/* A number of seconds, or None. */
struct duration {
	uint64_t ns;
	bool given;
};

/* A converter for the format "O&", to a struct duration. Infinity is SQSQ_FOREVER. */
int to_duration(PyObject *seconds, void *result);
PyObject *from_duration(uint64_t ns);
/* Returns the UTF-8 of a str without a NUL in it, which lasts as long as the str. */
const char *to_text(PyObject *object, const char *what);
/* Returns a new list of its keys and values, in pairs. */
PyObject *to_items(PyObject *mapping, const char *what);
PyObject *from_id(const struct sqsq_id *id);
/* These two take over the reference to @value, which may be NULL after a failure. */
bool set_item(PyObject *dict, const char *key, PyObject *value);
bool append_item(PyObject *list, PyObject *value);

/* call.c */

/* A result of call_library() that means that a Python exception is set already. */
#define RAISED INT_MIN

/* Calls libsqsq, without the GIL. @waited_ns is zero unless the call is being repeated. */
typedef int library_call(struct sqsq *queue, void *argument, uint64_t waited_ns);

/*
 * Runs @function on the first of the @queues, and keeps all of them open meanwhile. It repeats
 * a call that a signal has interrupted, unless the signal's handler raises an exception. Returns
 * the call's result, RAISED, or -EBADF if one of the queues is closed.
 *
 * Received messages point into the queue, so copy them before any Python code can run.
 */
int call_library(struct queue *const *queues, unsigned int count, library_call *function,
		 void *argument);
/* What is left of a wait. One that has run out is 1 ns, so it ends as a wait that timed out. */
uint64_t time_left(uint64_t wait_ns, uint64_t waited_ns);
/* Ends other threads' calls on a closed queue. Returns whether the queue can now be freed. */
bool end_calls(const struct queue *queue);
/* For the child of a fork, which has none of the other threads. */
void forget_calls(void);

/* message.c */

extern PyType_Spec message_spec;

/* Appends a Message to @list for each of @count. It runs no Python code. */
bool append_messages(PyObject *list, const struct sqsq_message *messages, int count);

/* outgoing.c */

/* The fields of an Outgoing, in their order. NULL and None both mean that one is not given. */
struct outgoing_fields {
	PyObject *body, *group, *dedup_id, *attributes, *delay;
};

/* Messages in libsqsq's form. They point into objects that @keep holds. */
struct batch {
	struct sqsq_outgoing *messages;
	struct sqsq_send_result *results;
	unsigned int count;
};

/*
 * *@keep starts as NULL, and becomes a list of all that the results point into. Another thread
 * may change the caller's own containers while a call has released the GIL.
 */
bool to_outgoing(const struct outgoing_fields *fields, struct sqsq_outgoing *message,
		 PyObject **keep);
bool to_batch(PyObject *iterable, struct batch *batch, PyObject **keep);
/* Returns zeroed memory that lasts as long as *@keep. */
void *allocate(size_t size, PyObject **keep);

/* send.c */

extern PyType_Spec sent_spec;

PyObject *queue_send(struct queue *queue, PyObject *args, PyObject *kwargs);
PyObject *queue_post(struct queue *queue, PyObject *args, PyObject *kwargs);
PyObject *queue_send_batch(struct queue *queue, PyObject *args, PyObject *kwargs);

/* receive.c */

PyObject *queue_receive(struct queue *queue, PyObject *args, PyObject *kwargs);
PyObject *queue_exchange(struct queue *queue, PyObject *args, PyObject *kwargs);

/* lease.c */

struct leases {
	struct sqsq_lease_op *ops;
	unsigned int count;
	bool is_batch;
	struct sqsq_lease_op single;
};

/* Takes a Message, a handle, or an iterable of those. @keep is as for allocate(). */
bool to_leases(PyObject *object, struct leases *leases, PyObject **keep);
PyObject *queue_delete(struct queue *queue, PyObject *messages);
PyObject *queue_reject(struct queue *queue, PyObject *messages);
PyObject *queue_hand_back(struct queue *queue, PyObject *messages);
PyObject *queue_change_visibility(struct queue *queue, PyObject *args);
PyObject *queue_back_off(struct queue *queue, PyObject *args);

/* settings.c */

/* @dict may be NULL. */
bool to_settings(PyObject *dict, struct sqsq_settings *settings);
PyObject *from_settings(const struct sqsq_settings *settings);

/* stat.c */

PyObject *from_stat(const struct sqsq_stat *stat);

/* queue.c */

extern PyType_Spec queue_spec;

#endif

// SPDX-License-Identifier: MIT
/* Turning what a program wants to send into struct sqsq_outgoing. */
#include "binding.h"

#define OUTGOING_FIELDS (sizeof(struct outgoing_fields) / sizeof(PyObject *))

/* Moves the reference to @object, which may be NULL after a failure, to *@keep. Returns it. */
static PyObject *hold(PyObject *object, PyObject **keep)
{
	if (object && !*keep)
		*keep = PyList_New(0);
	if (!*keep) {
		Py_XDECREF(object);
		return NULL;
	}
	return append_item(*keep, object) ? object : NULL;
}

void *allocate(size_t size, PyObject **keep)
{
	PyObject *array = hold(PyByteArray_FromStringAndSize(NULL, size), keep);

	return array ? memset(PyByteArray_AsString(array), 0, size) : NULL;
}

static bool is_given(PyObject *field)
{
	return field && field != Py_None;
}

static bool to_bytes(PyObject *object, const char *what, const void **bytes, size_t *len,
		     PyObject **keep)
{
	Py_ssize_t size = 0;
	char *start = NULL;

	if (PyBytes_CheckExact(object)) {
		PyBytes_AsStringAndSize(object, &start, &size);
	} else if (PyUnicode_Check(object)) {
		start = (char *)PyUnicode_AsUTF8AndSize(object, &size);
	} else if (PyObject_CheckBuffer(object)) {
		/* It is copied, because another thread could resize it during the call. */
		object = hold(PyBytes_FromObject(object), keep);
		if (object)
			PyBytes_AsStringAndSize(object, &start, &size);
	} else {
		PyErr_Format(PyExc_TypeError, "%s must be bytes or a str, not %R", what,
			     Py_TYPE(object));
	}
	*bytes = start;
	*len = size;
	return start;
}

static bool to_attribute(PyObject *item, struct sqsq_attribute *attribute, PyObject **keep)
{
	PyObject *name, *value;

	if (!PyArg_UnpackTuple(item, "an attribute", 2, 2, &name, &value))
		return false;
	attribute->type = PyUnicode_Check(value) ? "String" : "Binary";
	if (PyTuple_Check(value) && PyTuple_Size(value) == 2) {
		attribute->type = to_text(PyTuple_GetItem(value, 0), "an attribute's type");
		if (!attribute->type)
			return false;
		value = PyTuple_GetItem(value, 1);
	}
	attribute->name = to_text(name, "an attribute's name");
	return attribute->name && to_bytes(value, "an attribute's value", &attribute->value,
					   &attribute->value_len, keep);
}

static bool to_attributes(PyObject *mapping, struct sqsq_outgoing *message, PyObject **keep)
{
	struct sqsq_attribute *attributes;
	Py_ssize_t count;
	PyObject *items;

	items = hold(to_items(mapping, "attributes"), keep);
	if (!items)
		return false;
	count = PyList_Size(items);
	attributes = allocate(count * sizeof(*attributes), keep);
	for (Py_ssize_t i = 0; attributes && i < count; i++)
		if (!to_attribute(PyList_GetItem(items, i), &attributes[i], keep))
			return false;
	message->attributes = attributes;
	message->attribute_count = count;
	message->flags &= ~SQSQ_ENCODED_ATTRIBUTES;
	return attributes;
}

static bool to_label(PyObject *field, const char *what, const char **label)
{
	if (!is_given(field))
		return true;
	*label = to_text(field, what);
	return *label;
}

bool to_outgoing(const struct outgoing_fields *fields, struct sqsq_outgoing *message,
		 PyObject **keep)
{
	struct duration delay;

	*message = (struct sqsq_outgoing){};
	if (Py_IS_TYPE(fields->body, (PyTypeObject *)message_type))
		*message = sqsq_forward(&((struct message *)fields->body)->fields);
	else if (!to_bytes(fields->body, "a body", &message->body, &message->body_len, keep))
		return false;
	if (is_given(fields->delay)) {
		if (!to_duration(fields->delay, &delay))
			return false;
		message->delay_ns = delay.ns;
		message->flags |= SQSQ_DELAY_GIVEN;
	}
	return to_label(fields->group, "a group", &message->group) &&
	       to_label(fields->dedup_id, "a dedup id", &message->dedup_id) &&
	       (!is_given(fields->attributes) || to_attributes(fields->attributes, message, keep));
}

static bool to_entry(PyObject *item, struct sqsq_outgoing *message, PyObject **keep)
{
	struct outgoing_fields fields = { .body = item };

	if (!PyBytes_CheckExact(item) && PyObject_TypeCheck(item, (PyTypeObject *)outgoing_type) &&
	    !PyArg_UnpackTuple(item, "Outgoing", 1, OUTGOING_FIELDS, &fields.body, &fields.group,
			       &fields.dedup_id, &fields.attributes, &fields.delay))
		return false;
	return to_outgoing(&fields, message, keep);
}

bool to_batch(PyObject *iterable, struct batch *batch, PyObject **keep)
{
	Py_ssize_t count;
	PyObject *items;

	/* These are iterable too, and each character or field would become a message. */
	if (PyUnicode_Check(iterable) || PyObject_CheckBuffer(iterable) ||
	    PyObject_TypeCheck(iterable, (PyTypeObject *)outgoing_type)) {
		PyErr_SetString(PyExc_TypeError, "a batch is a list of messages, not one message");
		return false;
	}
	items = hold(PySequence_Tuple(iterable), keep);
	if (!items)
		return false;
	count = PyTuple_Size(items);
	batch->count = count;
	batch->messages = allocate(count * sizeof(*batch->messages), keep);
	batch->results = batch->messages ? allocate(count * sizeof(*batch->results), keep) : NULL;
	for (Py_ssize_t i = 0; batch->results && i < count; i++)
		if (!to_entry(PyTuple_GetItem(items, i), &batch->messages[i], keep))
			return false;
	return batch->results;
}

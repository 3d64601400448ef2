// SPDX-License-Identifier: MIT
/* Conversions of simple values between Python and C. */
#include "binding.h"

int to_duration(PyObject *seconds, void *result)
{
	struct duration *duration = result;
	double ns;

	*duration = (struct duration){ .given = seconds != Py_None };
	if (!duration->given)
		return true;
	ns = PyFloat_AsDouble(seconds) * SQSQ_SEC;
	if (!(ns >= 0)) {
		if (!PyErr_Occurred())
			PyErr_Format(PyExc_ValueError, "a duration is 0 or more seconds, not %R",
				     seconds);
		return false;
	}
	duration->ns = ns < (double)SQSQ_FOREVER ? (uint64_t)round(ns) : SQSQ_FOREVER;
	return true;
}

PyObject *from_duration(uint64_t ns)
{
	return PyFloat_FromDouble(ns == SQSQ_FOREVER ? INFINITY : (double)ns / SQSQ_SEC);
}

const char *to_text(PyObject *object, const char *what)
{
	const char *text;
	Py_ssize_t len;

	if (!PyUnicode_Check(object)) {
		PyErr_Format(PyExc_TypeError, "%s must be a str, not %R", what, Py_TYPE(object));
		return NULL;
	}
	text = PyUnicode_AsUTF8AndSize(object, &len);
	if (text && strlen(text) != (size_t)len) {
		PyErr_Format(PyExc_ValueError, "%s must not have a NUL in it", what);
		return NULL;
	}
	return text;
}

PyObject *to_items(PyObject *mapping, const char *what)
{
	if (!PyDict_Check(mapping) && !PyObject_HasAttrString(mapping, "items"))
		return PyErr_Format(PyExc_TypeError, "%s must be a mapping, not %R", what,
				    Py_TYPE(mapping));
	return PyMapping_Items(mapping);
}

PyObject *from_id(const struct sqsq_id *id)
{
	char text[SQSQ_ID_TEXT_SIZE];

	return PyUnicode_FromString(sqsq_format_id(text, id));
}

bool set_item(PyObject *dict, const char *key, PyObject *value)
{
	bool done = value && PyDict_SetItemString(dict, key, value) == 0;

	Py_XDECREF(value);
	return done;
}

bool append_item(PyObject *list, PyObject *value)
{
	bool done = value && PyList_Append(list, value) == 0;

	Py_XDECREF(value);
	return done;
}

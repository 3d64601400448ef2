// SPDX-License-Identifier: MIT
/* The module's start, its functions, and the way from an error to an exception. */
#include "binding.h"

#include <linux/sqsq_errno.h>
#include <pthread.h>

#define NAMES_PER_PAGE 64

PyObject *queue_type, *message_type, *sent_type, *outgoing_type;
static PyObject *make_error;

void free_object(PyObject *object)
{
	PyObject *type = (PyObject *)Py_TYPE(object);

	PyObject_Free(object);
	Py_DECREF(type);
}

/* Returns NULL for a plain errno. */
static const char *name_of_cause(int error)
{
	switch (-error) {
#define NAME_CASE(name, number) case SQSQ_E_##name: return #name;
	SQSQ_FOR_EACH_CAUSE(NAME_CASE)
	default:
		return NULL;
	}
}

PyObject *new_error(int error, PyObject *queue_name)
{
	return PyObject_CallFunction(make_error, "iszO", sqsq_errno(error), sqsq_strerror(error),
				     name_of_cause(error), queue_name ?: Py_None);
}

PyObject *raise_error(int error, PyObject *queue_name, PyObject *results)
{
	OWNED PyObject *exception = error == RAISED ? NULL : new_error(error, queue_name);

	if (exception && (!results || PyObject_SetAttrString(exception, "results", results) == 0))
		PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
	return NULL;
}

static PyObject *list_queues(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
	struct sqsq_queue_info page[NAMES_PER_PAGE], last = {};
	OWNED PyObject *names = PyList_New(0);
	int count;

	if (!names)
		return NULL;
	while ((count = sqsq_list(last.name, page, ARRAY_SIZE(page))) > 0) {
		for (int i = 0; i < count; i++)
			if (!append_item(names, PyUnicode_FromString(page[i].name)))
				return NULL;
		last = page[count - 1];
	}
	return count < 0 ? raise_error(count, NULL, NULL) : Py_NewRef(names);
}

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "sqsq._sqsq",
	.m_size = -1,
	.m_methods = (PyMethodDef[]){
		{ "list_queues", list_queues, METH_NOARGS,
		  "list_queues($module, /)\n--\n\nReturn the names of all queues, in order." },
		{},
	},
};

static bool import(PyObject **object, const char *module_name, const char *name)
{
	OWNED PyObject *module = PyImport_ImportModule(module_name);

	*object = module ? PyObject_GetAttrString(module, name) : NULL;
	return *object;
}

static bool add_type(PyObject **type, PyObject *module, PyType_Spec *spec)
{
	*type = PyType_FromSpec(spec);
	return *type && PyModule_AddType(module, (PyTypeObject *)*type) == 0;
}

PyMODINIT_FUNC PyInit__sqsq(void)
{
	OWNED PyObject *module = PyModule_Create(&definition);

	if (!module || !import(&make_error, "sqsq._errors", "make_error") ||
	    !import(&outgoing_type, "sqsq._outgoing", "Outgoing") ||
	    !add_type(&queue_type, module, &queue_spec) ||
	    !add_type(&message_type, module, &message_spec) ||
	    !add_type(&sent_type, module, &sent_spec) ||
	    PyModule_AddStringConstant(module, "__version__", SQSQ_VERSION) < 0)
		return NULL;
	return pthread_atfork(NULL, NULL, forget_calls) ? PyErr_NoMemory() : Py_NewRef(module);
}

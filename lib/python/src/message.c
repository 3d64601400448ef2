// SPDX-License-Identifier: MIT
/* The type Message. Only its body is made at once; the other fields are made when they are read. */
#include "binding.h"

#include <structmember.h>

static const struct {
	const char *name;
	uint32_t flag;
} flag_names[] = {
	{ "lease-expired", SQSQ_MSG_LEASE_EXPIRED },
	{ "released", SQSQ_MSG_RELEASED },
	{ "holder-closed", SQSQ_MSG_HOLDER_CLOSED },
	{ "rejected", SQSQ_MSG_REJECTED },
	{ "skipped", SQSQ_MSG_SKIPPED },
	{ "after-gap", SQSQ_MSG_AFTER_GAP },
	{ "overtaken", SQSQ_MSG_OVERTAKEN },
	{ "replayed", SQSQ_MSG_REPLAYED },
	{ "dead-letter", SQSQ_MSG_DEAD_LETTER },
	{ "last-delivery", SQSQ_MSG_LAST_DELIVERY },
	{ "recovered", SQSQ_MSG_RECOVERED },
};

/* None of these allocations can start the garbage collector, which could run Python code. */
static PyObject *new_message(const struct sqsq_message *received)
{
	size_t group_size = strlen(received->group) + 1, id_size = strlen(received->dedup_id) + 1;
	OWNED PyObject *body = PyBytes_FromStringAndSize(received->body, received->body_len);
	struct message *message;
	char *dedup_id;

	if (!body)
		return NULL;
	message = PyObject_Malloc(sizeof(*message) + group_size + id_size +
				  received->attributes_len);
	if (!message)
		return PyErr_NoMemory();
	message->body = Py_NewRef(body);
	message->fields = *received;
	message->fields.body = PyBytes_AsString(body);
	message->fields.group = memcpy(message->copies, received->group, group_size);
	dedup_id = message->copies + group_size;
	message->fields.dedup_id = memcpy(dedup_id, received->dedup_id, id_size);
	message->fields.attributes = memcpy(dedup_id + id_size, received->attributes,
					    received->attributes_len);
	return PyObject_Init(&message->ob_base, (PyTypeObject *)message_type);
}

bool append_messages(PyObject *list, const struct sqsq_message *messages, int count)
{
	for (int i = 0; i < count; i++)
		if (!append_item(list, new_message(&messages[i])))
			return false;
	return true;
}

static void free_message(struct message *message)
{
	Py_DECREF(message->body);
	free_object(&message->ob_base);
}

static PyObject *get_text(struct message *message, void *Py_UNUSED(closure))
{
	return PyUnicode_DecodeUTF8(message->fields.body, message->fields.body_len, NULL);
}

static PyObject *from_label(const char *label)
{
	return *label ? PyUnicode_FromString(label) : Py_NewRef(Py_None);
}

static PyObject *get_group(struct message *message, void *Py_UNUSED(closure))
{
	return from_label(message->fields.group);
}

static PyObject *get_dedup_id(struct message *message, void *Py_UNUSED(closure))
{
	return from_label(message->fields.dedup_id);
}

static PyObject *get_id(struct message *message, void *Py_UNUSED(closure))
{
	return from_id(&message->fields.id);
}

static PyObject *get_handle(struct message *message, void *Py_UNUSED(closure))
{
	char text[SQSQ_HANDLE_TEXT_SIZE];

	return PyUnicode_FromString(sqsq_format_handle(text, &message->fields.handle));
}

static PyObject *get_flags(struct message *message, void *Py_UNUSED(closure))
{
	OWNED PyObject *names = PyList_New(0);

	for (size_t i = 0; names && i < ARRAY_SIZE(flag_names); i++)
		if ((message->fields.flags & flag_names[i].flag) &&
		    !append_item(names, PyUnicode_FromString(flag_names[i].name)))
			return NULL;
	return names ? PyFrozenSet_New(names) : NULL;
}

/* A sender in another language may use any bytes, and one such must not hide the rest. */
static PyObject *decode(const char *text, size_t len)
{
	return PyUnicode_DecodeUTF8(text, len, "surrogateescape");
}

static PyObject *value_of(const struct sqsq_attribute *attribute)
{
	if (strncmp(attribute->type, "Binary", strlen("Binary")) == 0)
		return PyBytes_FromStringAndSize(attribute->value, attribute->value_len);
	return decode(attribute->value, attribute->value_len);
}

static PyObject *type_of(const struct sqsq_attribute *attribute)
{
	return decode(attribute->type, strlen(attribute->type));
}

/* As in sqsq_find_attribute(), the first of two attributes with one name counts. */
static PyObject *collect_attributes(struct message *message,
				    PyObject *(*convert)(const struct sqsq_attribute *))
{
	OWNED PyObject *dict = PyDict_New();
	struct sqsq_attribute attribute;
	size_t position = 0;
	int result;

	if (!dict)
		return NULL;
	while ((result = sqsq_next_attribute(&message->fields, &position, &attribute)) > 0) {
		OWNED PyObject *name = decode(attribute.name, strlen(attribute.name));
		OWNED PyObject *value = name ? convert(&attribute) : NULL;

		if (!value || (!PyDict_Contains(dict, name) && PyDict_SetItem(dict, name, value)))
			return NULL;
	}
	return result < 0 ? raise_error(result, NULL, NULL) : Py_NewRef(dict);
}

static PyObject *get_attributes(struct message *message, void *Py_UNUSED(closure))
{
	return collect_attributes(message, value_of);
}

static PyObject *get_attribute_types(struct message *message, void *Py_UNUSED(closure))
{
	return collect_attributes(message, type_of);
}

static PyObject *describe(struct message *message)
{
	char id[SQSQ_ID_TEXT_SIZE];

	return PyUnicode_FromFormat("<sqsq.Message %s, %zu bytes>",
				    sqsq_format_id(id, &message->fields.id),
				    message->fields.body_len);
}

#define FIELD(name, type, doc) { #name, type, offsetof(struct message, fields.name), READONLY, doc }
#define GETTER(name, doc) { #name, (getter)get_##name, NULL, doc, NULL }

static PyMemberDef members[] = {
	{ "body", T_OBJECT_EX, offsetof(struct message, body), READONLY, "The body, as bytes." },
	FIELD(sequence, T_ULONGLONG, "Its number in this queue."),
	FIELD(sent_ns, T_ULONGLONG, "When it was sent, as time.time_ns() counts."),
	FIELD(first_received_ns, T_ULONGLONG, "When it was first received."),
	FIELD(receive_count, T_UINT, "Its deliveries, this one included."),
	FIELD(sender_uid, T_UINT, "The sender's effective user id."),
	{},
};

static PyGetSetDef getters[] = {
	GETTER(text, "The body, decoded as UTF-8."),
	GETTER(group, "Its group, or None."),
	GETTER(dedup_id, "Its dedup id, or None."),
	GETTER(id, "Names the message for life, wherever it moves."),
	GETTER(handle, "Names this lease, in any process that may read the queue."),
	GETTER(flags, "A set of words such as 'lease-expired' and 'last-delivery'."),
	GETTER(attributes, "A new dict of its attributes: bytes for a Binary one, or else str."),
	GETTER(attribute_types, "A new dict of each attribute's type."),
	{},
};

PyType_Spec message_spec = {
	.name = "sqsq.Message",
	.basicsize = sizeof(struct message),
	.flags = Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = (PyType_Slot[]){
		{ Py_tp_doc, "A message that has been received, and its lease." },
		{ Py_tp_dealloc, free_message },
		{ Py_tp_repr, describe },
		{ Py_tp_members, members },
		{ Py_tp_getset, getters },
		{},
	},
};

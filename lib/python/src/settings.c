// SPDX-License-Identifier: MIT
/* A queue's settings as a dict. The module checks their ranges. */
#include "binding.h"

enum kind { SECONDS, NUMBER, CHOICE, QUEUE_NAME, CHAOS };

struct setting {
	const char *name;
	size_t offset;
	uint64_t bit;
	enum kind kind;
	const char *choices[4];	/* by their value in the ABI, which starts at 1 */
};

#define AT(field) offsetof(struct sqsq_settings, field)

static const struct setting all_settings[] = {
	{ "visibility", AT(visibility_ns), SQSQ_SET_VISIBILITY, SECONDS, {} },
	{ "wait", AT(wait_ns), SQSQ_SET_WAIT, SECONDS, {} },
	{ "delay", AT(delay_ns), SQSQ_SET_DELAY, SECONDS, {} },
	{ "retention", AT(retention_ns), SQSQ_SET_RETENTION, SECONDS, {} },
	{ "dedup", AT(dedup), SQSQ_SET_DEDUP, CHOICE,
	  { [SQSQ_DEDUP_ID] = "id", [SQSQ_DEDUP_BODY] = "body", [SQSQ_DEDUP_OFF] = "off" } },
	{ "dedup_window", AT(dedup_window_ns), SQSQ_SET_DEDUP_WINDOW, SECONDS, {} },
	{ "dedup_scope", AT(dedup_scope), SQSQ_SET_DEDUP_SCOPE, CHOICE,
	  { [SQSQ_SCOPE_QUEUE] = "queue", [SQSQ_SCOPE_GROUP] = "group" } },
	{ "dlq", AT(dlq), SQSQ_SET_DLQ, QUEUE_NAME, {} },
	{ "max_receives", AT(max_receives), SQSQ_SET_MAX_RECEIVES, NUMBER, {} },
	{ "on_poison", AT(on_poison), SQSQ_SET_ON_POISON, CHOICE,
	  { [SQSQ_POISON_DEAD_LETTER] = "dead-letter", [SQSQ_POISON_HOLD] = "hold" } },
	{ "max_message", AT(max_message), SQSQ_SET_MAX_MESSAGE, NUMBER, {} },
	{ "max_in_flight", AT(max_in_flight), SQSQ_SET_MAX_IN_FLIGHT, NUMBER, {} },
	{ "max_bytes", AT(max_bytes), SQSQ_SET_MAX_BYTES, NUMBER, {} },
	{ "mode", AT(mode), SQSQ_SET_MODE, NUMBER, {} },
	{ "gid", AT(gid), SQSQ_SET_GID, NUMBER, {} },
	{ "durability", AT(durability), SQSQ_SET_DURABILITY, CHOICE,
	  { [SQSQ_DURABILITY_MEMORY] = "memory", [SQSQ_DURABILITY_LAZY] = "lazy",
	    [SQSQ_DURABILITY_SYNC] = "sync" } },
	{ "chaos", AT(chaos), SQSQ_SET_CHAOS, CHAOS, {} },
	{ "rules", AT(rules), SQSQ_SET_RULES, CHOICE,
	  { [SQSQ_RULES_NATIVE] = "native", [SQSQ_RULES_SQS] = "sqs" } },
};

/* The parts of the setting chaos: each fault's percentage, and the seed. */
static const struct {
	const char *name;
	uint64_t unit, max;
} chaos_parts[] = {
	{ "duplicate", SQSQ_CHAOS(SQSQ_FAULT_DUPLICATE, 1), UINT8_MAX },
	{ "reorder", SQSQ_CHAOS(SQSQ_FAULT_REORDER, 1), UINT8_MAX },
	{ "redeliver", SQSQ_CHAOS(SQSQ_FAULT_REDELIVER, 1), UINT8_MAX },
	{ "empty", SQSQ_CHAOS(SQSQ_FAULT_EMPTY, 1), UINT8_MAX },
	{ "seed", SQSQ_CHAOS_SEED(1), UINT32_MAX },
};

static bool is_word(PyObject *object, const char *word)
{
	return word && PyUnicode_Check(object) && !PyUnicode_CompareWithASCIIString(object, word);
}

static bool refuse(const char *name, PyObject *value)
{
	PyErr_Format(PyExc_ValueError, "%s cannot be %R", name, value);
	return false;
}

static bool to_number(const char *name, PyObject *value, uint64_t max, __u64 *number)
{
	*number = PyLong_AsUnsignedLongLong(value);
	return (!PyErr_Occurred() && *number <= max) || refuse(name, value);
}

static bool to_choice(const struct setting *setting, PyObject *value, __u64 *number)
{
	for (*number = 1; *number < ARRAY_SIZE(setting->choices); ++*number)
		if (is_word(value, setting->choices[*number]))
			return true;
	return refuse(setting->name, value);
}

static bool to_queue_name(PyObject *value, char field[SQSQ_NAME_SIZE])
{
	const char *name = to_text(value, "dlq");

	return name && (memccpy(field, name, '\0', SQSQ_NAME_SIZE) ||
			raise_error(-SQSQ_E_NAME, value, NULL));
}

static bool to_chaos(PyObject *dict, __u64 *chaos)
{
	Py_ssize_t found = 0;

	if (!PyDict_Check(dict))
		return refuse("chaos", dict);
	for (size_t i = 0; i < ARRAY_SIZE(chaos_parts); i++) {
		PyObject *value = PyDict_GetItemString(dict, chaos_parts[i].name);
		__u64 number;

		if (!value)
			continue;
		if (!to_number(chaos_parts[i].name, value, chaos_parts[i].max, &number))
			return false;
		*chaos += number * chaos_parts[i].unit;
		found++;
	}
	return found == PyDict_Size(dict) || refuse("chaos", dict);
}

/* None stands for the zero with which the ABI turns these off, or chooses their default. */
static bool may_be_none(const struct setting *setting)
{
	return setting->bit &
	       (SQSQ_SET_DLQ | SQSQ_SET_MAX_RECEIVES | SQSQ_SET_ON_POISON | SQSQ_SET_CHAOS);
}

static bool to_setting(const struct setting *setting, PyObject *value,
		       struct sqsq_settings *settings)
{
	void *field = (char *)settings + setting->offset;
	struct duration duration;

	settings->given |= setting->bit;
	if (value == Py_None)
		return may_be_none(setting) || refuse(setting->name, value);
	switch (setting->kind) {
	case SECONDS:
		if (!to_duration(value, &duration))
			return false;
		*(__u64 *)field = duration.ns;
		return true;
	case NUMBER:
		return to_number(setting->name, value, UINT64_MAX, field);
	case CHOICE:
		return to_choice(setting, value, field);
	case QUEUE_NAME:
		return to_queue_name(value, field);
	default:
		return to_chaos(value, field);
	}
}

static const struct setting *find_setting(PyObject *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_settings); i++)
		if (is_word(name, all_settings[i].name))
			return &all_settings[i];
	PyErr_Format(PyExc_TypeError, "there is no option or setting named %R", name);
	return NULL;
}

bool to_settings(PyObject *dict, struct sqsq_settings *settings)
{
	Py_ssize_t position = 0;
	PyObject *name, *value;

	*settings = (struct sqsq_settings){};
	while (dict && PyDict_Next(dict, &position, &name, &value)) {
		const struct setting *setting = find_setting(name);

		if (!setting || !to_setting(setting, value, settings))
			return false;
	}
	return true;
}

static PyObject *from_chaos(uint64_t chaos)
{
	OWNED PyObject *dict = PyDict_New();

	for (size_t i = 0; dict && i < ARRAY_SIZE(chaos_parts); i++) {
		uint64_t number = chaos / chaos_parts[i].unit & chaos_parts[i].max;

		if (number && !set_item(dict, chaos_parts[i].name, PyLong_FromUnsignedLong(number)))
			return NULL;
	}
	return Py_XNewRef(dict);
}

static PyObject *from_setting(const struct setting *setting, const struct sqsq_settings *settings)
{
	const char *field = (const char *)settings + setting->offset;
	uint64_t number = setting->kind == QUEUE_NAME ? *field != '\0' : *(const __u64 *)field;

	if (!number && may_be_none(setting))
		return Py_NewRef(Py_None);
	switch (setting->kind) {
	case SECONDS:
		return from_duration(number);
	case NUMBER:
		return PyLong_FromUnsignedLongLong(number);
	case CHOICE:
		/* This is None if the setting does not apply, or has a newer module's value. */
		return Py_BuildValue("z", setting->choices[number < ARRAY_SIZE(setting->choices) ?
								   number : 0]);
	case QUEUE_NAME:
		return PyUnicode_FromString(field);
	default:
		return from_chaos(number);
	}
}

PyObject *from_settings(const struct sqsq_settings *settings)
{
	OWNED PyObject *dict = PyDict_New();

	for (size_t i = 0; dict && i < ARRAY_SIZE(all_settings); i++)
		if (!set_item(dict, all_settings[i].name, from_setting(&all_settings[i], settings)))
			return NULL;
	return Py_XNewRef(dict);
}

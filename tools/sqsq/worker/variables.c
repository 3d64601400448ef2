// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/report.h"
#include "common/text.h"
#include "sqsq/messages/message.h"
#include "variables.h"

#define PREFIX "SQSQ_"
/* Linux may allow an exec only 128 KiB of variables, and no message may make an exec fail. */
#define ATTRIBUTE_BYTES_MAX (64 * 1024)
#define ATTRIBUTES_MAX 256
#define OTHER_VARIABLES_MAX 16

/* The inherited variables come first, and stay the same from job to job. */
static char **variables;
static size_t inherited, count;

static void add(char *variable)
{
	variables[count++] = variable;
}

/* If this worker is itself a job, it must not pass on the variables of that job's message. */
static void inherit(void)
{
	size_t total = 0;

	while (environ[total])
		total++;
	variables = must(calloc(total + OTHER_VARIABLES_MAX + ATTRIBUTES_MAX, sizeof(*variables)));
	for (size_t i = 0; i < total; i++)
		if (strncmp(environ[i], PREFIX, strlen(PREFIX)) != 0)
			add(environ[i]);
	inherited = count;
}

static char *flags_variable(uint32_t flags)
{
	char *text = format_text(PREFIX "FLAGS=");
	const char *separator = "";

	for (const struct named_number *flag = message_flags; flag->name; flag++) {
		char *before = text;

		if (!(flags & flag->number))
			continue;
		text = format_text("%s%s%s", before, separator, flag->name);
		separator = ",";
		free(before);
	}
	return text;
}

/* A name is cut down to what a shell accepts. A value can hold any byte but a NUL. */
static char *attribute_variable(const struct sqsq_attribute *attribute)
{
	char *name = must(strdup(attribute->name)), *variable;

	for (char *next = name; *next; next++)
		if (!isalnum((unsigned char)*next))
			*next = '_';
	if (memchr(attribute->value, '\0', attribute->value_len)) {
		char *encoded = to_base64(attribute->value, attribute->value_len);

		variable = format_text(PREFIX "ATTR64_%s=%s", name, encoded);
		free(encoded);
	} else {
		variable = format_text(PREFIX "ATTR_%s=%s", name, (const char *)attribute->value);
	}
	free(name);
	return variable;
}

static bool is_set(const char *variable)
{
	size_t len = strcspn(variable, "=") + 1;

	for (size_t i = inherited; i < count; i++)
		if (strncmp(variables[i], variable, len) == 0)
			return true;
	return false;
}

/* Returns whether every attribute has its variable. */
static bool add_attributes(const struct sqsq_message *message)
{
	size_t position = 0, room = ATTRIBUTE_BYTES_MAX;
	struct sqsq_attribute attribute;
	bool complete = true;

	for (int seen = 0;; seen++) {
		int found = sqsq_next_attribute(message, &position, &attribute);
		char *variable;

		if (found <= 0 || seen == ATTRIBUTES_MAX)
			return complete && !found;
		variable = attribute_variable(&attribute);
		if (strlen(variable) <= room && !is_set(variable)) {
			room -= strlen(variable);
			add(variable);
		} else {
			complete = false;
			free(variable);
		}
	}
}

char *const *job_environment(const char *queue, const struct sqsq_message *message)
{
	char id[SQSQ_ID_TEXT_SIZE];

	if (!variables)
		inherit();
	while (count > inherited)
		free(variables[--count]);

	add(format_text(PREFIX "QUEUE=%s", queue));
	add(format_text(PREFIX "ID=%s", sqsq_format_id(id, &message->id)));
	add(format_text(PREFIX "GROUP=%s", message->group));
	add(format_text(PREFIX "DEDUP_ID=%s", message->dedup_id));
	add(format_text(PREFIX "SEQUENCE=%" PRIu64, message->sequence));
	add(format_text(PREFIX "RECEIVE_COUNT=%" PRIu32, message->receive_count));
	add(format_text(PREFIX "SENT_NS=%" PRIu64, message->sent_ns));
	add(format_text(PREFIX "FIRST_RECEIVED_NS=%" PRIu64, message->first_received_ns));
	add(format_text(PREFIX "SENDER_UID=%" PRIu32, message->sender_uid));
	add(flags_variable(message->flags));
	if (message->source)
		add(format_text(PREFIX "SOURCE=%016" PRIx64, message->source));
	if (!add_attributes(message))
		add(format_text(PREFIX "ATTRS_OMITTED=1"));
	variables[count] = NULL;
	return variables;
}

// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/input.h"
#include "common/report.h"
#include "declaration.h"
#include "settings.h"

#define FILE_MIB_MAX 16

void complain(struct queue_file *file, const char *queue, const char *key, const char *format, ...)
{
	va_list arguments;
	char *mistake;

	va_start(arguments, format);
	mistake = vformat_text(format, arguments);
	va_end(arguments);
	report("%s: queue \"%s\"%s%s: %s", file->path, queue, key ? ", " : "", key ?: "", mistake);
	free(mistake);
	file->mistakes++;
}

static json_t *load_json(const char *path)
{
	const char *fault, *text;
	json_error_t error;
	struct input input;
	json_t *document;
	int err = 0;

	start_input(&input, FILE_MIB_MAX << 20);
	while (!err && !input.ended)
		err = read_more(&input);
	if (err == -SQSQ_E_TOO_BIG)
		fail("%s: the file is larger than %d MiB; split it", path, FILE_MIB_MAX);
	if (err)
		fail("%s: %s", path, strerror(-err));

	text = input.buffer;
	if (input.end >= MARK_LEN && memcmp(text, BYTE_ORDER_MARK, MARK_LEN) == 0)
		text += MARK_LEN;
	document = json_loadb(text, input.buffer + input.end - text, JSON_REJECT_DUPLICATES, &error);
	if (!document) {
		fault = utf16_fault(input.buffer, input.end);
		fail("%s:%d:%d: %s", path, error.line, error.column, fault ?: error.text);
	}
	free(input.buffer);
	return document;
}

/* A value as it would be typed after its option. The caller frees it. */
static char *spell(const struct option_spec *setting, const json_t *value)
{
	if (json_is_string(value))
		return must(strdup(json_string_value(value)));
	/* That is how 'stat --json' shows none and default. */
	if (json_is_null(value) && word_for(setting->type, 0))
		return must(strdup(word_for(setting->type, 0)));
	/* So that 5.0 is a whole number. */
	if (json_is_real(value))
		return format_text("%.15g", json_real_value(value));
	return must(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT));
}

static void read_setting(struct queue_file *file, struct declaration *queue, const char *key,
			 const json_t *value)
{
	const struct option_spec *setting = setting_options;
	uint64_t number;
	char *text;

	while (setting->name && strcmp(setting->name, key) != 0)
		setting++;
	if (!setting->name) {
		complain(file, queue->name, key,
			 "there is no such setting; 'sqsq create --help' lists them");
		return;
	}
	text = spell(setting, value);
	/* JSON has no octal, so 420 could mean 0420 or 0644. */
	if (setting->type == &mode_type && !json_is_string(value))
		complain(file, queue->name, key, "write it in octal and in quotes, as in \"0660\"");
	else if (json_is_array(value) || json_is_object(value) ||
		 !parse_value(setting->type, text, &number))
		complain(file, queue->name, key, "it takes %s, not '%s'", setting->type->expected,
			 text);
	else
		put_setting(&queue->settings, setting, text, number);
	free(text);
}

static void read_tags(struct queue_file *file, struct declaration *queue, json_t *tags)
{
	const char *key;
	json_t *value;

	if (!json_is_object(tags))
		complain(file, queue->name, "tags", "it takes an object, as in {\"team\": \"web\"}");
	json_object_foreach(tags, key, value) {
		if (json_is_string(value) || json_is_null(value))
			json_object_set(queue->tags, key, value);
		else
			complain(file, queue->name, "tags",
				 "\"%s\" takes a string in quotes, or null to remove it", key);
	}
}

static void read_queue(struct queue_file *file, const char *name, json_t *members)
{
	struct declaration *queue = &file->queues[file->count++];
	const char *key;
	json_t *value;

	*queue = (struct declaration){ .name = name, .tags = json_object() };
	if (!json_is_object(members))
		complain(file, name, NULL, "it takes an object of settings, or {} for none");
	json_object_foreach(members, key, value) {
		if (strcmp(key, "tags") == 0)
			read_tags(file, queue, value);
		else
			read_setting(file, queue, key, value);
	}
}

static void take_as_standard_input(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOCTTY);

	if (fd < 0 || dup2(fd, STDIN_FILENO) < 0)
		fail("%s: %s", path, strerror(errno));
	close(fd);
}

void read_queue_file(struct queue_file *file, const char *path)
{
	json_t *document, *value;
	const char *key;

	if (strcmp(path, "-") == 0)
		path = "standard input";
	else
		take_as_standard_input(path);
	document = load_json(path);
	*file = (struct queue_file){ .path = path, .by_name = json_object_get(document, "queues") };

	if (!json_is_object(file->by_name))
		fail("%s: it needs an object \"queues\", as in {\"queues\": {\"jobs\": {}}}", path);
	json_object_foreach(document, key, value) {
		if (value == file->by_name)
			continue;
		report("%s: \"%s\": only \"queues\" may stand at the top", path, key);
		file->mistakes++;
	}
	file->queues = must(calloc(json_object_size(file->by_name) + 1, sizeof(*file->queues)));
	json_object_foreach(file->by_name, key, value)
		read_queue(file, key, value);
}

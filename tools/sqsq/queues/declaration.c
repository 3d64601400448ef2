// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/bytes/utf8.h"
#include "common/input.h"
#include "common/json/read.h"
#include "common/report.h"
#include "declaration.h"
#include "settings.h"
#include "sqsq/messages/name_set.h"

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

struct source {
	const char *path, *text;
};

/* The place is that of the last character before @offset. */
static _Noreturn void refuse_text(const struct source *source, size_t offset, const char *mistake)
{
	unsigned int line = 1, column = 0;

	for (size_t i = 0; i < offset; i++) {
		line += source->text[i] == '\n';
		column = source->text[i] == '\n' ? 0 : column + ((source->text[i] & 0xc0) != 0x80);
	}
	fail("%s:%u:%u: %s", source->path, line, column, mistake);
}

static void check_children(const struct source *source, const struct json *parent)
{
	struct name_set keys = {};

	for_each_child(value, parent) {
		if (!is_utf8(value->key ?: "") || !is_utf8(value->text ?: ""))
			refuse_text(source, value->key_end,
				    "a string is not UTF-8, or has U+0000 or a lone surrogate");
		if (value->key && !add_name(&keys, value->key))
			refuse_text(source, value->key_end, "duplicate object key");
		check_children(source, value);
	}
	free_names(&keys);
}

static struct json *load_json(const char *path)
{
	struct source source = { .path = path };
	struct json_error error;
	struct json *document;
	struct input input;
	int err = 0;

	start_input(&input, FILE_MIB_MAX << 20);
	while (!err && !input.ended)
		err = read_more(&input);
	if (err == -SQSQ_E_TOO_BIG)
		fail("%s: the file is larger than %d MiB; split it", path, FILE_MIB_MAX);
	if (err)
		fail("%s: %s", path, strerror(-err));

	source.text = input.buffer;
	if (input.end >= MARK_LEN && memcmp(source.text, BYTE_ORDER_MARK, MARK_LEN) == 0)
		source.text += MARK_LEN;
	document = read_json(source.text, input.buffer + input.end - source.text, SIZE_MAX, false,
			     &error);
	if (error.failure == JSON_MALFORMED)
		refuse_text(&source, error.offset,
			    utf16_fault(input.buffer, input.end) ?: error.text);
	check_children(&source, must(document));
	free(input.buffer);
	return document;
}

/* A value as it would be typed after its option. The caller frees it. */
static char *spell(const struct option_spec *setting, const struct json *value)
{
	/* That is how 'stat --json' shows none and default. */
	if (value->type == JSON_NULL && word_for(setting->type, 0))
		return must(strdup(word_for(setting->type, 0)));
	/* So that 5.0 is a whole number. */
	if (value->type == JSON_NUMBER && strpbrk(value->text, ".eE"))
		return format_text("%.15g", strtod(value->text, NULL));
	return must(strdup(value->text ?: (value->type == JSON_ARRAY ? "[...]" : "{...}")));
}

static void read_setting(struct queue_file *file, struct declaration *queue, const char *key,
			 const struct json *value)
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
	if (setting->type == &mode_type && value->type != JSON_STRING)
		complain(file, queue->name, key, "write it in octal and in quotes, as in \"0660\"");
	else if (!value->text || !parse_value(setting->type, text, &number))
		complain(file, queue->name, key, "it takes %s, not '%s'", setting->type->expected,
			 text);
	else
		put_setting(&queue->settings, setting, text, number);
	free(text);
}

struct sqsq_tag *find_tag(const struct declaration *queue, const char *key)
{
	for (unsigned int i = 0; i < queue->tag_count; i++)
		if (strcmp(queue->tags[i].key, key) == 0)
			return &queue->tags[i];
	return NULL;
}

static void append_tag(struct declaration *queue, struct sqsq_tag tag)
{
	queue->tags = must(reallocarray(queue->tags, queue->tag_count + 1, sizeof(tag)));
	queue->tags[queue->tag_count++] = tag;
}

void declare_tag(struct declaration *queue, struct sqsq_tag tag)
{
	struct sqsq_tag *old = find_tag(queue, tag.key);

	if (old)
		*old = tag;
	else
		append_tag(queue, tag);
}

static void read_tags(struct queue_file *file, struct declaration *queue, const struct json *tags)
{
	if (tags->type != JSON_OBJECT) {
		complain(file, queue->name, "tags", "it takes an object, as in {\"team\": \"web\"}");
		return;
	}
	for_each_child(tag, tags) {
		if (tag->type == JSON_STRING || tag->type == JSON_NULL)
			append_tag(queue, (struct sqsq_tag){
				tag->key, tag->type == JSON_STRING ? tag->text : NULL });
		else
			complain(file, queue->name, "tags",
				 "\"%s\" takes a string in quotes, or null to remove it", tag->key);
	}
}

static void read_queue(struct queue_file *file, const struct json *members)
{
	struct declaration *queue = &file->queues[file->count++];

	*queue = (struct declaration){ .name = members->key };
	if (members->type != JSON_OBJECT) {
		complain(file, queue->name, NULL, "it takes an object of settings, or {} for none");
		return;
	}
	for_each_child(member, members) {
		if (strcmp(member->key, "tags") == 0)
			read_tags(file, queue, member);
		else
			read_setting(file, queue, member->key, member);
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
	const struct json *document;

	if (strcmp(path, "-") == 0)
		path = "standard input";
	else
		take_as_standard_input(path);
	document = load_json(path);
	*file = (struct queue_file){ .path = path, .by_name = find_member(document, "queues") };

	if (!has_json_type(file->by_name, JSON_OBJECT))
		fail("%s: it needs an object \"queues\", as in {\"queues\": {\"jobs\": {}}}", path);
	for_each_child(value, document) {
		if (value == file->by_name)
			continue;
		report("%s: \"%s\": only \"queues\" may stand at the top", path, value->key);
		file->mistakes++;
	}
	file->queues = must(calloc(length_of(file->by_name) + 1, sizeof(*file->queues)));
	for_each_child(queue, file->by_name)
		read_queue(file, queue);
}

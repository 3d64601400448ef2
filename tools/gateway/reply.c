// SPDX-License-Identifier: GPL-2.0
/* Every value is written with a comma after it, which a closing bracket replaces. */
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "common/sqs/text.h"
#include "reply.h"

/* All that needs an escape in text by SQS's rules, and the letter for each. */
static const char specials[] = "\"\\\n\r\t", escapes[] = "\"\\nrt";

static void add_escaped(struct buffer *out, const char *text, size_t len)
{
	for (const char *end = text + len; text < end; text++) {
		size_t plain = strcspn(text, specials);

		if (plain >= (size_t)(end - text)) {
			buffer_add(out, text, end - text);
			return;
		}
		buffer_add(out, text, plain);
		text += plain;
		buffer_add(out, (char[]){ '\\', escapes[strchr(specials, *text) - specials] }, 2);
	}
}

static void put_key(struct buffer *out, const char *key)
{
	if (!key)
		return;
	buffer_add_string(out, "\"");
	add_escaped(out, key, strlen(key));
	buffer_add_string(out, "\":");
}

static void begin_string(struct buffer *out, const char *key)
{
	put_key(out, key);
	buffer_add_string(out, "\"");
}

static void end_string(struct buffer *out)
{
	buffer_add_string(out, "\",");
}

void put_string(struct buffer *out, const char *key, const char *string)
{
	const char *end = string + strlen(string);

	begin_string(out, key);
	while (string < end) {
		size_t good = text_span(string, end - string);

		add_escaped(out, string, good);
		string += good;
		if (string < end) {
			buffer_add_string(out, "\\ufffd");
			string++;
		}
	}
	end_string(out);
}

void put_text(struct buffer *out, const char *key, const char *text)
{
	begin_string(out, key);
	add_escaped(out, text, strlen(text));
	end_string(out);
}

void put_base64(struct buffer *out, const char *key, const void *bytes, size_t len)
{
	char *room;

	begin_string(out, key);
	room = buffer_room(out, BASE64_SIZE(len));
	if (room)
		out->len += EVP_EncodeBlock((unsigned char *)room, bytes, len);
	end_string(out);
}

static void put_formatted(struct buffer *out, const char *key, const char *format, uint64_t number)
{
	char text[sizeof("\"18446744073709551615\",")];

	put_key(out, key);
	buffer_add(out, text, snprintf(text, sizeof(text), format, number));
}

void put_number(struct buffer *out, const char *key, uint64_t number)
{
	put_formatted(out, key, "%" PRIu64 ",", number);
}

void put_decimal(struct buffer *out, const char *key, uint64_t number)
{
	put_formatted(out, key, "\"%" PRIu64 "\",", number);
}

void put_boolean(struct buffer *out, const char *key, bool value)
{
	put_key(out, key);
	buffer_add_string(out, value ? "true," : "false,");
}

static size_t begin(struct buffer *out, const char *key, char bracket)
{
	size_t mark = out->len;

	put_key(out, key);
	buffer_add(out, &bracket, 1);
	return mark;
}

/* Returns whether there was a comma, which means that something has been put. */
static bool drop_comma(struct buffer *out)
{
	if (!out->len || out->bytes[out->len - 1] != ',')
		return false;
	out->len--;
	return true;
}

static void end(struct buffer *out, size_t mark, char bracket)
{
	if (drop_comma(out))
		buffer_add(out, (char[]){ bracket, ',' }, 2);
	else
		out->len = mark;
}

size_t begin_object(struct buffer *out, const char *key)
{
	return begin(out, key, '{');
}

size_t begin_array(struct buffer *out, const char *key)
{
	return begin(out, key, '[');
}

void end_object(struct buffer *out, size_t mark)
{
	end(out, mark, '}');
}

void end_array(struct buffer *out, size_t mark)
{
	end(out, mark, ']');
}

void begin_reply(struct buffer *out)
{
	out->len = 0;
	out->failed = false;
	buffer_add_string(out, "{");
}

void end_reply(struct buffer *out)
{
	drop_comma(out);
	buffer_add_string(out, "}");
}

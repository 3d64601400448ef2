// SPDX-License-Identifier: GPL-2.0
/* Every value is written with a comma after it, which a closing bracket replaces. */
#include <stdio.h>
#include <sys/param.h>

#include "common/bytes/base64.h"
#include "common/bytes/utf8.h"
#include "write.h"

/* \uXXXX, which is the most that one byte can become. */
#define ESCAPE_LEN	6
/* Room is made for this much of a string at a time, so a long one needs little to spare. */
#define PIECE_LEN	256

static bool is_plain(uint8_t byte)
{
	return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

/* Each term sets the top bit of a byte of one kind. A carry may set others, but only then. */
static bool are_plain(uint64_t word)
{
	return !(((word - EACH_BYTE(0x20)) | (word + EACH_BYTE(1)) |
		  ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
		  ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1))) & EACH_BYTE(0x80));
}

static char *write_escape(char *at, uint32_t code)
{
	static const char letters['\\' + 1] = {
		['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't',
		['\b'] = 'b', ['\f'] = 'f',
	};

	if (code >= sizeof(letters) || !letters[code])
		return at + snprintf(at, ESCAPE_LEN + 1, "\\u%04X", (uint16_t)code);
	*at++ = '\\';
	*at++ = letters[code];
	return at;
}

/* Copies the plain bytes at *@next, and moves that past them. Returns the end of the copy. */
static char *copy_plain(char *at, const uint8_t **next, const uint8_t *end)
{
	const uint8_t *text = *next;

	for (; end - text >= 8 && are_plain(load_word(text)); text += 8)
		at = mempcpy(at, text, 8);
	while (text < end && is_plain(*text))
		*at++ = (char)*text++;
	*next = text;
	return at;
}

bool append_json_string(struct buffer *out, const void *bytes, size_t len)
{
	const uint8_t *text = bytes, *end = text + len;
	bool sound = true;

	buffer_add_string(out, "\"");
	while (text < end) {
		const uint8_t *stop = text + MIN(end - text, PIECE_LEN);
		char *at = buffer_room(out, ESCAPE_LEN * (stop - text));

		if (!at)
			return sound;
		for (;;) {
			uint32_t code;

			at = copy_plain(at, &text, stop);
			if (text >= stop)
				break;
			len = decode_utf8(text, end - text, &code);
			sound &= len > 0;
			/* JSON would allow U+007F to U+009F, but a terminal obeys them. */
			if (len && code >= 0xa0)
				at = mempcpy(at, text, len);
			else
				at = write_escape(at, len ? code : 0xfffd);
			text += len ?: 1;
		}
		out->len = at - out->bytes;
	}
	buffer_add_string(out, "\",");
	return sound;
}

/* snprintf() would take three times as long. */
void append_json_number(struct buffer *out, uint64_t number)
{
	char text[sizeof("18446744073709551615")], *end = text + sizeof(text), *start = end;

	*--start = ',';
	do
		*--start = (char)('0' + number % 10);
	while (number /= 10);
	buffer_add(out, start, end - start);
}

bool put_key(struct buffer *out, const char *key)
{
	bool sound = put_text(out, NULL, key);

	if (!out->failed)
		out->bytes[out->len - 1] = ':';
	return sound;
}

void put_base64(struct buffer *out, const char *key, const void *bytes, size_t len)
{
	char *room;

	put_own_key(out, key);
	buffer_add_string(out, "\"");
	room = buffer_room(out, BASE64_SIZE(len));
	if (room) {
		encode_base64(room, bytes, len);
		out->len += BASE64_SIZE(len) - 1;
	}
	buffer_add_string(out, "\",");
}

static void drop_comma(struct buffer *out)
{
	out->len -= out->len && out->bytes[out->len - 1] == ',';
}

void end_object(struct buffer *out)
{
	drop_comma(out);
	buffer_add_string(out, "},");
}

void end_array(struct buffer *out)
{
	drop_comma(out);
	buffer_add_string(out, "],");
}

/* No value ends with an opening bracket, so that can only be the container's own. */
void omit_if_empty(struct buffer *out, size_t mark)
{
	if (!out->failed && (out->bytes[out->len - 3] == '{' || out->bytes[out->len - 3] == '['))
		out->len = mark;
}

void begin_json(struct buffer *out)
{
	begin_object(out, NULL);
}

void end_json(struct buffer *out)
{
	drop_comma(out);
	buffer_add_string(out, "}");
}

bool put_children(struct buffer *out, const struct json *parent)
{
	bool sound = true;

	for_each_child(value, parent) {
		if (value->key)
			sound &= put_key(out, value->key);
		if (value->type == JSON_STRING) {
			sound &= put_text(out, NULL, value->text);
		} else if (value->type == JSON_OBJECT) {
			begin_object(out, NULL);
			sound &= put_children(out, value);
			end_object(out);
		} else if (value->type == JSON_ARRAY) {
			begin_array(out, NULL);
			sound &= put_children(out, value);
			end_array(out);
		} else {
			put_literal(out, NULL, value->text);
		}
	}
	return sound;
}

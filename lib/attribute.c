// SPDX-License-Identifier: MIT
/* The encoding of message attributes, which <linux/sqsq.h> describes. */
#include <endian.h>
#include <string.h>

#include "internal.h"

struct lengths {
	uint16_t name;
	uint16_t type;
	uint32_t value;
};

/* The lengths, and the NUL after each of the three strings. */
#define OVERHEAD (sizeof(struct lengths) + 3)

static const char *type_of(const struct sqsq_attribute *attribute)
{
	return attribute->type ? attribute->type : "String";
}

int64_t sqsq_attributes_size(const struct sqsq_outgoing *message)
{
	int64_t size = 0;

	if (message->flags & SQSQ_ENCODED_ATTRIBUTES)
		return message->attribute_count;
	for (unsigned int i = 0; i < message->attribute_count; i++) {
		const struct sqsq_attribute *attribute = &message->attributes[i];
		size_t name_len, type_len;

		if (!attribute->name || (!attribute->value && attribute->value_len))
			return -EINVAL;
		name_len = strlen(attribute->name);
		type_len = strlen(type_of(attribute));
		if (name_len > UINT16_MAX || type_len > UINT16_MAX ||
		    attribute->value_len > SQSQ_MAX_MESSAGE_MAX)
			return -SQSQ_E_TOO_BIG;
		size += (int64_t)(OVERHEAD + name_len + type_len + attribute->value_len);
		if (size > SQSQ_MAX_MESSAGE_MAX)
			return -SQSQ_E_TOO_BIG;
	}
	return size;
}

static char *put_string(char *out, const void *bytes, size_t len)
{
	if (len)
		out = mempcpy(out, bytes, len);
	*out = '\0';
	return out + 1;
}

char *sqsq_encode_attributes(char *out, const struct sqsq_outgoing *message)
{
	if (message->attribute_count && (message->flags & SQSQ_ENCODED_ATTRIBUTES))
		return mempcpy(out, message->attributes, message->attribute_count);
	for (unsigned int i = 0; i < message->attribute_count; i++) {
		const struct sqsq_attribute *attribute = &message->attributes[i];
		const char *type = type_of(attribute);
		size_t name_len = strlen(attribute->name), type_len = strlen(type);
		struct lengths lengths = {
			.name = htole16(name_len),
			.type = htole16(type_len),
			.value = htole32(attribute->value_len),
		};

		out = mempcpy(out, &lengths, sizeof(lengths));
		out = put_string(out, attribute->name, name_len);
		out = put_string(out, type, type_len);
		out = put_string(out, attribute->value, attribute->value_len);
	}
	return out;
}

int sqsq_next_attribute(const struct sqsq_message *message, size_t *position,
			struct sqsq_attribute *attribute)
{
	const char *name, *type, *value;
	struct lengths lengths;
	uint64_t size;

	if (*position >= message->attributes_len)
		return 0;
	if (message->attributes_len - *position < OVERHEAD)
		return -EBADMSG;
	name = (const char *)message->attributes + *position + sizeof(lengths);
	memcpy(&lengths, name - sizeof(lengths), sizeof(lengths));
	lengths.name = le16toh(lengths.name);
	lengths.type = le16toh(lengths.type);
	lengths.value = le32toh(lengths.value);

	size = (uint64_t)OVERHEAD + lengths.name + lengths.type + lengths.value;
	if (size > message->attributes_len - *position)
		return -EBADMSG;
	type = name + lengths.name + 1;
	value = type + lengths.type + 1;
	if (name[lengths.name] || type[lengths.type] || value[lengths.value])
		return -EBADMSG;

	*attribute = (struct sqsq_attribute){ name, type, value, lengths.value };
	*position += size;
	return 1;
}

const char *sqsq_find_attribute(const struct sqsq_message *message, const char *name)
{
	struct sqsq_attribute attribute;
	size_t position = 0;

	while (sqsq_next_attribute(message, &position, &attribute) > 0)
		if (strcmp(attribute.name, name) == 0)
			return attribute.value;
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0
/* SQS's rules for message attributes. */
#include <stdlib.h>
#include <strings.h>

#include "attribute.h"
#include "text.h"

#define NAME_LEN_MAX	256
#define TYPE_LEN_MAX	256
#define PRECISION_MAX	38
#define POWER_MIN	(-128)
#define POWER_MAX	126

static bool has_base_type(const char *type, const char *base)
{
	const char *label = after(type, base);

	return label && (!*label || (*label == '.' && label[1]));
}

bool is_binary_type(const char *type)
{
	return has_base_type(type, "Binary");
}

/* SQS takes letters beyond ASCII, and does not say which. */
static bool is_attribute_name(const char *name)
{
	size_t len = strlen(name);

	if (!len || len > NAME_LEN_MAX || !is_text(name, len) || name[0] == '.' ||
	    strncasecmp(name, "AWS.", 4) == 0 || strncasecmp(name, "Amazon.", 7) == 0)
		return false;
	for (const char *c = name + word_span(name); *c; c += 1 + word_span(c + 1))
		if (*c == '.' ? c[1] == '.' || !c[1] : !(*c & 0x80))
			return false;
	return true;
}

/* Returns whether @text is empty or an exponent, and adds that to *@power. */
static bool add_exponent(const char *text, double *power)
{
	if (!*text)
		return true;
	if ((*text | 0x20) != 'e' ||
	    !is_made_of(text + 1 + (text[1] == '+' || text[1] == '-'), DIGITS, 1, SIZE_MAX))
		return false;
	*power += strtod(text + 1, NULL);
	return true;
}

static bool is_number(const char *text)
{
	const char *start = text + (*text == '+' || *text == '-');
	const char *point = start + strspn(start, DIGITS);
	const char *end = *point == '.' ? point + 1 + strspn(point + 1, DIGITS) : point;
	const char *first = start + strspn(start, "0."), *last = end - 1;
	double power = point - first - (first < point);

	if (end - start == (*point == '.') || !add_exponent(end, &power))
		return false;
	if (first >= end)
		return true;
	while (*last == '0' || *last == '.')
		last--;
	if (last - first + 1 - (first < point && point < last) > PRECISION_MAX)
		return false;
	return power >= POWER_MIN &&
	       (power < POWER_MAX || (power == POWER_MAX && first == last && *first == '1'));
}

const char *attribute_flaw(const struct sqsq_attribute *attribute)
{
	const char *type = attribute->type;
	bool binary = is_binary_type(type), number = has_base_type(type, "Number");

	if (!is_attribute_name(attribute->name))
		return "a name is 1 to 256 bytes of letters, digits, _, - and single inner dots, "
		       "and does not start with AWS. or Amazon.";
	if (!(binary || number || has_base_type(type, "String")) || strlen(type) > TYPE_LEN_MAX ||
	    !is_text(type, strlen(type)))
		return "DataType is String, Number or Binary, and any .label, in 256 bytes.";
	if (!attribute->value_len)
		return binary ? "it needs a BinaryValue that is not empty." :
				"it needs a StringValue that is not empty.";
	if (!binary && !is_text(attribute->value, attribute->value_len))
		return "its value has a character that SQS does not allow.";
	if (number && !is_number(attribute->value))
		return "a Number has at most 38 digits, and is 0 or 1e-128 to 1e126 in size.";
	return NULL;
}

bool is_trace_header(const void *value, size_t len)
{
	return len && len <= TRACE_MAX && is_text(value, len);
}

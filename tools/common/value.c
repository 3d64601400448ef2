// SPDX-License-Identifier: GPL-2.0
/* Only the spelling of a value is checked here. Its range is the module's to judge. */
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sqsq.h"
#include "value.h"

#define DIGITS "0123456789"

static const struct named_number time_units[] = {
	{ "d", SQSQ_DAY }, { "h", SQSQ_HOUR }, { "m", SQSQ_MINUTE }, { "s", SQSQ_SEC },
	{ "", SQSQ_SEC }, { "ms", SQSQ_MSEC }, { "us", SQSQ_USEC }, { "ns", 1 }, {}
};

static const struct named_number size_units[] = {
	{ "TiB", 1ULL << 40 }, { "T", 1ULL << 40 }, { "GiB", 1 << 30 }, { "G", 1 << 30 },
	{ "MiB", 1 << 20 }, { "M", 1 << 20 }, { "KiB", 1 << 10 }, { "K", 1 << 10 },
	{ "k", 1 << 10 }, { "", 1 }, { "B", 1 }, {}
};

static const struct named_number no_units[] = { { "", 1 }, {} };

static bool look_up(const struct named_number *list, const char *name, uint64_t *number)
{
	for (; list && list->name; list++) {
		if (strcmp(list->name, name) == 0) {
			*number = list->number;
			return true;
		}
	}
	return false;
}

/* In integers, because a double cannot hold every count of nanoseconds. */
static bool parse_scaled(const struct value_type *type, const char *text, uint64_t *number)
{
	const char *point = text + strspn(text, DIGITS);
	size_t decimals = *point == '.' ? strspn(point + 1, DIGITS) : 0;
	uint64_t unit, fraction = 0;

	if (point == text || !look_up(type->units, decimals ? point + 1 + decimals : point, &unit))
		return false;
	if (decimals && unit == 1)
		return false;
	for (; decimals; decimals--)
		fraction = (fraction + (point[decimals] - '0') * unit) / 10;
	/* Where strtoull() overflows it returns its maximum, which the last test refuses. */
	return !__builtin_mul_overflow(strtoull(text, NULL, 10), unit, number) &&
	       !__builtin_add_overflow(*number, fraction, number) && *number <= INT64_MAX;
}

static bool parse_count(const struct value_type *type, const char *text, uint64_t *number)
{
	return parse_scaled(type, text, number) && *number > 0;
}

static bool parse_mode(const struct value_type *type, const char *text, uint64_t *number)
{
	size_t digits = strspn(text, "01234567");

	(void)type;
	*number = strtoull(text, NULL, 8);
	return digits > 0 && digits <= 4 && !text[digits];
}

static bool parse_gid(const struct value_type *type, const char *text, uint64_t *number)
{
	const struct group *group = getgrnam(text);

	if (!group)
		return parse_scaled(type, text, number);
	*number = group->gr_gid;
	return true;
}

/* Exact, so that what stat shows can be given to create. */
static void format_scaled(const struct value_type *type, uint64_t number, char *text)
{
	const struct named_number *unit = type->units;

	while (number % unit->number)
		unit++;
	snprintf(text, VALUE_TEXT_SIZE, "%" PRIu64 "%s", number / unit->number,
		 number ? unit->name : "");
}

static void format_rounded(const struct value_type *type, uint64_t number, char *text)
{
	const struct named_number *unit = type->units;

	while (number < unit->number && unit->number > 1)
		unit++;
	if (unit->number == 1)
		format_scaled(type, number, text);
	else
		snprintf(text, VALUE_TEXT_SIZE, "%.1f%s", (double)number / (double)unit->number,
			 unit->name);
}

static void format_time(const struct value_type *type, uint64_t number, char *text)
{
	time_t seconds = (time_t)(number / SQSQ_SEC);
	struct tm local;

	(void)type;
	strftime(text, VALUE_TEXT_SIZE, "%F %T %z", localtime_r(&seconds, &local));
}

static void format_mode(const struct value_type *type, uint64_t number, char *text)
{
	(void)type;
	snprintf(text, VALUE_TEXT_SIZE, "%04" PRIo64, number);
}

static void format_gid(const struct value_type *type, uint64_t number, char *text)
{
	const struct group *group = getgrgid(number);

	if (group)
		snprintf(text, VALUE_TEXT_SIZE, "%s", group->gr_name);
	else
		format_scaled(type, number, text);
}

static void format_uid(const struct value_type *type, uint64_t number, char *text)
{
	const struct passwd *user = getpwuid(number);

	if (user)
		snprintf(text, VALUE_TEXT_SIZE, "%s", user->pw_name);
	else
		format_scaled(type, number, text);
}

const struct value_type duration_type = {
	.placeholder = "T",
	.expected = "a duration such as 250us, 1.5s, 5m or 4d",
	.units = time_units,
	.parse = parse_scaled,
	.format = format_scaled,
};

const struct value_type endless_duration_type = {
	.placeholder = "T|forever",
	.expected = "a duration such as 250us, 1.5s, 5m or 4d, or forever",
	.words = (const struct named_number[]){ { "forever", SQSQ_FOREVER }, {} },
	.units = time_units,
	.parse = parse_scaled,
	.format = format_scaled,
};

const struct value_type size_type = {
	.placeholder = "SIZE",
	.expected = "a size such as 512, 64K or 1GiB",
	.units = size_units,
	.parse = parse_scaled,
	.format = format_scaled,
};

const struct value_type count_type = {
	.placeholder = "N",
	.expected = "a whole number from 1 up",
	.units = no_units,
	.parse = parse_count,
	.format = format_scaled,
};

const struct value_type optional_count_type = {
	.placeholder = "N|none",
	.expected = "a whole number from 1 up, or none",
	.words = (const struct named_number[]){ { "none", 0 }, {} },
	.units = no_units,
	.parse = parse_count,
	.format = format_scaled,
};

const struct value_type mode_type = {
	.placeholder = "MODE",
	.expected = "an octal mode such as 0660",
	.parse = parse_mode,
	.format = format_mode,
};

const struct value_type gid_type = {
	.placeholder = "GROUP",
	.expected = "the name or number of a group of users",
	.units = no_units,
	.parse = parse_gid,
	.format = format_gid,
};

const struct value_type uid_type = { .units = no_units, .format = format_uid };
const struct value_type age_type = { .units = time_units, .format = format_rounded };
const struct value_type time_type = { .format = format_time };

bool parse_value(const struct value_type *type, const char *text, uint64_t *number)
{
	if (look_up(type->words, text, number))
		return true;
	if (type->parse)
		return type->parse(type, text, number);
	/* An unset shell variable must not turn "this group" into "every group". */
	return !type->words && *text;
}

const char *word_for(const struct value_type *type, uint64_t number)
{
	for (const struct named_number *word = type->words; word && word->name; word++)
		if (word->number == number)
			return word->name;
	return NULL;
}

const char *format_value(const struct value_type *type, uint64_t number, char text[VALUE_TEXT_SIZE])
{
	const char *word = word_for(type, number);

	if (word)
		return word;
	/* A newer module may know more words. */
	if (!type->format)
		type = &count_type;
	type->format(type, number, text);
	return text;
}

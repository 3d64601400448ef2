// SPDX-License-Identifier: GPL-2.0
/* The setting chaos as text: duplicate=10%,reorder=30%,seed=1. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "settings.h"

#define SEED SQSQ_FAULTS

static char *const names[] = {
	[SQSQ_FAULT_DUPLICATE] = "duplicate", [SQSQ_FAULT_REORDER] = "reorder",
	[SQSQ_FAULT_REDELIVER] = "redeliver", [SQSQ_FAULT_EMPTY] = "empty", [SEED] = "seed", NULL,
};

/* The percent sign is required, since 0.1 and 1 would otherwise each have two readings. */
static bool parse_part(int part, const char *text, uint64_t *chaos)
{
	unsigned long long number;
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	number = strtoull(text, &end, 10);
	*chaos |= part == SEED ? SQSQ_CHAOS_SEED(number) : SQSQ_CHAOS(part, number);
	return part == SEED ? !*end && number <= UINT32_MAX : strcmp(end, "%") == 0 && number <= 100;
}

static bool parse_chaos(const struct value_type *type, const char *text, uint64_t *chaos)
{
	char copy[VALUE_TEXT_SIZE], *rest = copy, *value;
	unsigned int seen = 0;

	(void)type;
	*chaos = 0;
	if (!memccpy(copy, text, '\0', sizeof(copy)))
		return false;
	do {
		int part = getsubopt(&rest, names, &value);

		if (part < 0 || (seen & 1U << part) || !parse_part(part, value, chaos))
			return false;
		seen |= 1U << part;
	} while (*rest);
	return true;
}

static void format_chaos(const struct value_type *type, uint64_t chaos, char *text)
{
	const char *end = text + VALUE_TEXT_SIZE;

	(void)type;
	for (int fault = 0; fault < SQSQ_FAULTS; fault++)
		if (SQSQ_CHAOS_PERCENT(chaos, fault))
			text += snprintf(text, end - text, "%s=%u%%,", names[fault],
					 SQSQ_CHAOS_PERCENT(chaos, fault));
	snprintf(text, end - text, "seed=%u", SQSQ_CHAOS_SEED_OF(chaos));
}

const struct value_type chaos_type = {
	.placeholder = "FAULT=N%,...|none",
	.expected = "none, or some of duplicate, reorder, redeliver and empty, each with a whole "
		    "percentage, and a seed, as in duplicate=10%,reorder=30%,seed=1",
	.words = (const struct named_number[]){ { "none", 0 }, {} },
	.parse = parse_chaos,
	.format = format_chaos,
};

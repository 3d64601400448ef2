// SPDX-License-Identifier: GPL-2.0
/* SplitMix64, since any number makes a good seed for it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "chance.h"
#include "helpers.h"

static uint64_t seed, state;

void seed_chance(void)
{
	const char *given = getenv("SQSQ_SEED");

	seed = given ? strtoull(given, NULL, 0) : (uint32_t)scramble(clock_ns(CLOCK_REALTIME));
	fprintf(stderr, "# SQSQ_SEED=%" PRIu64 "\n", seed);
	branch_chance(0);
}

void branch_chance(uint64_t stream)
{
	state = scramble(scramble(seed) + stream);
}

uint64_t scramble(uint64_t value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

uint64_t any_bits(void)
{
	return scramble(state += 0x9e3779b97f4a7c15);
}

uint64_t any_below(uint64_t limit)
{
	return any_bits() % limit;
}

uint64_t any_magnitude(unsigned int bits)
{
	return 1 + any_below(1ULL << any_below(bits + 1));
}

bool once_in(unsigned int times)
{
	return !any_below(times);
}

bool is_long_form(void)
{
	const char *given = getenv("SQSQ_LONG");

	return given && strcmp(given, "1") == 0;
}

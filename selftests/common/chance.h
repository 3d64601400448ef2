/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices, and the size of a run: SQSQ_SEED and SQSQ_LONG in the environment. */
#ifndef SELFTESTS_CHANCE_H
#define SELFTESTS_CHANCE_H

#include <stdbool.h>
#include <stdint.h>

/* Takes the seed from SQSQ_SEED or else makes one up, and prints it. */
void seed_chance(void);
/* For a new process: choices that depend on the seed and @stream alone. */
void branch_chance(uint64_t stream);

/* The same bits for the same @value, in any process. */
uint64_t scramble(uint64_t value);
uint64_t any_bits(void);
/* From 0 to @limit - 1. */
uint64_t any_below(uint64_t limit);
/* From 1 to 2 to the power of @bits, with each order of magnitude as likely. */
uint64_t any_magnitude(unsigned int bits);
bool once_in(unsigned int times);
#define any_of(array) ((array)[any_below(sizeof(array) / sizeof(*(array)))])

bool is_long_form(void);

#endif

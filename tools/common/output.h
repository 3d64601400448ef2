/* SPDX-License-Identifier: GPL-2.0 */
/* Standard output. Writes are not checked one by one: a flush reports any that failed. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "value.h"

/* Must come first in a program. It also sets up the other streams and the locale. */
void start_output(void);
/* Returns 0, or the errno of the first write that failed. */
int flush_output(void);
/* The same, but a failure is reported and ends the program. */
void finish_output(void);
/* The same, but a failure is only a warning, and is then forgotten. */
void excuse_output(void);
_Noreturn void fail_to_write(int error);

/* @stream is bound for standard output. Escaped on a terminal, and exact anywhere else. */
void print_bytes(FILE *stream, const void *bytes, size_t len);
/* Both free their argument. The second ends the line. */
void print_json_value(FILE *stream, json_t *value);
void print_json(json_t *object);

json_t *json_u64(uint64_t number);
/* The names of the bits that are set in @flags. */
json_t *json_flags(const struct named_number *names, uint64_t flags);

#endif

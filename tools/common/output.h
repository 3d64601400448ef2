/* SPDX-License-Identifier: GPL-2.0 */
/* Standard output. Writes are not checked one by one: a flush reports any that failed. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <stdint.h>
#include <stdio.h>

#include "common/bytes/buffer.h"

/* Must come first in a program. It also sets up the other streams and the locale. */
void start_output(void);
/* Returns 0, or the errno of the first write that failed. */
int flush_output(void);
/* The same, but a failure is reported and ends the program. */
void finish_output(void);
/* The same, but a failure is only a warning, and is then forgotten. */
void excuse_output(void);
_Noreturn void fail_to_write(int error);

/* @out is bound for standard output. Escaped on a terminal, and exact anywhere else. */
void add_for_output(struct buffer *out, const void *bytes, size_t len);
/* The members of one object go between these two. */
struct buffer *begin_json_line(void);
void print_json_line(struct buffer *line);

#endif

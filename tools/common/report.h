/* SPDX-License-Identifier: GPL-2.0 */
/* What the command says on standard error, and how it ends. */
#ifndef REPORT_H
#define REPORT_H

#include <inttypes.h>
#include <stdarg.h>

#define EXIT_USAGE	2
#define EXIT_NOTHING	3
#define EXIT_ALARM	4

/* "1 message", "2 messages": a format and its arguments. */
#define COUNT_FORMAT "%" PRIu64 " %s%s"
#define COUNT_OF(count, noun) (uint64_t)(count), (noun), (count) == 1 ? "" : "s"

/* What messages and help call this program. */
extern const char *program_name;

/* One line, with control characters escaped. */
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The cause of a libsqsq @error on @queue, and its remedy. The caller frees the text. */
char *explain(int error, const char *queue);
/* Returns @result, or if it is an error explains it and exits. */
int check(int result, const char *queue);

/* Returns the result of an allocation, or exits if it failed. */
void *must(void *allocated) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *vformat_text(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

#endif

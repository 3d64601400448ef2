/* SPDX-License-Identifier: GPL-2.0 */
/* Command lines that are safe to paste into a shell. */
#ifndef ADVICE_H
#define ADVICE_H

/* "sqsq VERB NAME OPTION VALUE", which the caller frees. The last two may be NULL. */
char *command_line(const char *verb, const char *name, const char *option, const char *value);

#endif

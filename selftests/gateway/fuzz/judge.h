/* SPDX-License-Identifier: GPL-2.0 */
/* A second opinion on JSON, from jansson. Its names clash with ours, so it has its own file. */
#ifndef JUDGE_H
#define JUDGE_H

#include <stdbool.h>
#include <stddef.h>

bool is_json(const char *text, size_t len);

#endif

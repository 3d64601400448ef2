/* SPDX-License-Identifier: GPL-2.0 */
/* Requests in the Query protocol. */
#ifndef QUERY_H
#define QUERY_H

#include "gateway/base/input.h"

/*
 * Reads the parameters in a query string and in a body, which has @len bytes and a NUL.
 * Returns what parse_object() would for the same request in JSON, with the member Action.
 */
struct json *parse_query(struct fault *fault, const char *query, const char *body, size_t len);

#endif /* QUERY_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Signed POST requests, many at a time, with libcurl in the event loop. */
#ifndef HTTP_H
#define HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/bytes/buffer.h"

struct http_reply {
	const char *failure;	/* why there is no reply, or NULL */
	const char *kind;	/* @failure without its details, for comparing */
	bool canceled;
	long status;
	const char *body;
	size_t len;
};

struct http_request {
	const char *action;
	struct buffer body;	/* it ends with a NUL, and is freed when the request ends */
	uint64_t timeout_ns;
	bool is_poll;
	/* This is called exactly once, and never from within http_post(). */
	void (*done)(void *context, const struct http_reply *reply);
	void *context;
};

void http_start(const char *endpoint, const char *region);
void http_post(const struct http_request *request);
bool http_is_busy(void);
void http_cancel_polls(void);
void http_cancel_all(void);

#endif /* HTTP_H */

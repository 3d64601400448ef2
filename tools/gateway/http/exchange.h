/* SPDX-License-Identifier: GPL-2.0 */
/* One HTTP request and its response, apart from the connection and the library that serves it. */
#ifndef EXCHANGE_H
#define EXCHANGE_H

#include "gateway/actions/request.h"
#include "signature.h"

struct exchange {
	struct request request;
	const char *target;		/* or NULL, which means the Query protocol */
	const struct action *action;
	struct claim claim;
	struct buffer body;
	size_t announced_len;
	struct head head;
};

struct response {
	unsigned int status;
	const char *content_type;
	char query_error[80];	/* for x-amzn-query-error, or "" */
	const char *body;	/* good until free_exchange() */
	size_t len;
};

/*
 * Takes an exchange whose head is filled in, with request.socket and
 * request.resume, and the rest zero. Returns false if the body is not worth reading.
 */
bool begin_exchange(struct exchange *exchange, time_t now);
void add_to_body(struct exchange *exchange, const char *bytes, size_t len);
/* Acts on the request. It can then be answered, unless request.poll is set. */
void end_body(struct exchange *exchange);
/* The part of end_body() that comes after the signature. Takes @body as parse_object() does. */
void act_on_body(struct exchange *exchange, char *body, size_t len);
void make_response(struct exchange *exchange, const char *request_id, struct response *response);
void free_exchange(struct exchange *exchange);

#endif /* EXCHANGE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Calls on the remote queue in SQS's JSON protocol, and what their errors mean. */
#ifndef REMOTE_H
#define REMOTE_H

#include <stdbool.h>

#include "common/json/write.h"
#include "address.h"

/* What became of a call, or of one entry of a batch. */
enum verdict {
	ACCEPTED,
	REFUSED,	/* the message or its handle is bad, so a repeat would fail too */
	FAILED,		/* a repeat may succeed, or the outcome is unknown */
};

struct answer {
	enum verdict verdict;
	struct json **output;		/* if accepted; a handler that keeps it sets it to NULL */
	const char *code, *text;	/* if not; a canceled call has no code */
	const char *action;
	unsigned int round;		/* see backoff.h */
};

typedef void answer_handler(void *context, const struct answer *answer);

void start_remote(const struct address *address);
/*
 * @input holds what has been written since begin_json(), and @entries what has been written
 * since begin_entries(). These functions take over the buffer. The answer is valid until
 * @handler returns.
 */
void call_remote(const char *action, struct buffer *input, unsigned int wait_seconds,
		 answer_handler *handler, void *context);
void call_remote_batch(const char *action, struct buffer *entries, answer_handler *handler,
		       void *context);

struct buffer begin_entries(void);
/* end_object() ends the entry. @number, below BATCH_MAX, is its id. */
void begin_entry(struct buffer *entries, unsigned int number);
/* Returns the answer for that entry. If the whole call failed, that is the call's answer. */
struct answer answer_for_entry(const struct answer *call, unsigned int number);
/* Logs a failure and backs off. If the credentials were refused, they will be read again. */
void back_off_after(const struct answer *answer);

#endif /* REMOTE_H */

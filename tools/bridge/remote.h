/* SPDX-License-Identifier: GPL-2.0 */
/* Calls on the remote queue in SQS's JSON protocol, and what their errors mean. */
#ifndef REMOTE_H
#define REMOTE_H

#include <cjson/cJSON.h>
#include <stdbool.h>

#include "address.h"

/* What became of a call, or of one entry of a batch. */
enum verdict {
	ACCEPTED,
	REFUSED,	/* for what the message or its handle is, so a repeat would be too */
	FAILED,		/* for now; or it is not known whether it took effect */
};

struct answer {
	enum verdict verdict;
	const cJSON *output;		/* if it was accepted */
	const char *code, *text;	/* if not; a canceled call has no code */
	const char *action;
	unsigned int round;		/* see backoff.h */
};

typedef void answer_handler(void *context, const struct answer *answer);

void start_remote(const struct address *address);
/* These take over @input and @entries. The answer lasts until @handler returns. */
void call_remote(const char *action, cJSON *input, unsigned int wait_seconds,
		 answer_handler *handler, void *context);
void call_remote_batch(const char *action, cJSON *entries, answer_handler *handler, void *context);

/* Adds an entry to the array @entries. @number, below BATCH_MAX, is its id. */
cJSON *add_entry(cJSON *entries, unsigned int number);
/* The answer for the entry with that number. It is the whole call's, unless that was accepted. */
struct answer answer_for_entry(const struct answer *call, unsigned int number);
/* Logs an answer that is no success and backs off. It may have the credentials read again. */
void back_off_after(const struct answer *answer);

/* NULL unless @object has a string of that name. */
const char *string_in(const cJSON *object, const char *name);

#endif /* REMOTE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* SQS's errors, of a whole request or of one entry of a batch. */
#ifndef FAULT_H
#define FAULT_H

#include <stdbool.h>

enum fault_kind {
	NO_FAULT,
	ACCESS_DENIED,
	BATCH_EMPTY,
	BATCH_ID_INVALID,
	BATCH_ID_REPEATED,
	BATCH_TOO_LONG,
	BATCH_TOO_MANY,
	INTERNAL_FAILURE,
	INVALID_ATTRIBUTE_NAME,
	INVALID_ATTRIBUTE_VALUE,
	INVALID_CONTENTS,
	INVALID_HANDLE,
	INVALID_PARAMETER,
	MALFORMED_INPUT,
	MISSING_PARAMETER,
	NO_OPERATION,
	NO_SUCH_ACTION,
	NO_SUCH_QUEUE,
	NO_SUCH_RESOURCE,
	OVER_LIMIT,
	QUEUE_EXISTS,
	REQUEST_TOO_LARGE,
	SIGNATURE_INCOMPLETE,
	SIGNATURE_MISSING,
	SIGNATURE_WRONG,
	THROTTLED,
	UNAVAILABLE,
	UNKNOWN_KEY,
	UNSUPPORTED,
};

struct fault {
	enum fault_kind kind;
	char message[400];	/* may quote any bytes of a request */
};

struct fault_codes {
	unsigned int status;
	const char *type;	/* for __type, by which SDKs choose an exception */
	const char *code;	/* of the Query protocol, which SDKs still report */
};

const struct fault_codes *codes_of(enum fault_kind kind);
/* "Sender" or "Receiver", as a reply says it. */
const char *culprit_of(enum fault_kind kind);
/* False if the same request may succeed later. */
bool is_senders_fault(enum fault_kind kind);

/*
 * These return false. Only the first fault is kept, so a caller may make several checks and
 * then test for a fault once.
 */
__attribute__((format(printf, 3, 4)))
bool fail(struct fault *fault, enum fault_kind kind, const char *format, ...);
bool out_of_memory(struct fault *fault);
/* Takes a @result of libsqsq. Returns true if it is a success, and otherwise sets the fault. */
bool succeeded(struct fault *fault, int result);

#endif /* FAULT_H */

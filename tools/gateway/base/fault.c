// SPDX-License-Identifier: GPL-2.0
/* SQS's errors, and how the module's errors map to them. */
#include <errno.h>
#include <sqsq.h>
#include <stdarg.h>
#include <stdio.h>

#include "fault.h"

#define SQS	"com.amazonaws.sqs#"
#define CORAL	"com.amazon.coral.service#"
#define LEGACY	"AWS.SimpleQueueService."

#define PLAIN(status, name)	{ status, SQS name, name }
#define PREFIXED(name)		{ 400, SQS name, LEGACY name }

static const struct fault_codes codes[] = {
	[ACCESS_DENIED] = { 403, CORAL "AccessDeniedException", "AccessDenied" },
	[BATCH_EMPTY] = PREFIXED("EmptyBatchRequest"),
	[BATCH_ID_INVALID] = PREFIXED("InvalidBatchEntryId"),
	[BATCH_ID_REPEATED] = PREFIXED("BatchEntryIdsNotDistinct"),
	[BATCH_TOO_LONG] = PREFIXED("BatchRequestTooLong"),
	[BATCH_TOO_MANY] = PREFIXED("TooManyEntriesInBatchRequest"),
	[INTERNAL_FAILURE] = { 500, CORAL "InternalFailure", "InternalFailure" },
	[INVALID_ATTRIBUTE_NAME] = PLAIN(400, "InvalidAttributeName"),
	[INVALID_ATTRIBUTE_VALUE] = PLAIN(400, "InvalidAttributeValue"),
	[INVALID_CONTENTS] = PLAIN(400, "InvalidMessageContents"),
	[INVALID_HANDLE] = PLAIN(404, "ReceiptHandleIsInvalid"),
	[INVALID_PARAMETER] = { 400, CORAL "InvalidParameterValueException",
				"InvalidParameterValue" },
	[MALFORMED_INPUT] = { 400, CORAL "SerializationException", "MalformedInput" },
	[MISSING_PARAMETER] = { 400, CORAL "MissingRequiredParameterException",
				"MissingParameter" },
	[NO_OPERATION] = { 404, CORAL "UnknownOperationException", "InvalidAction" },
	[NO_SUCH_ACTION] = { 400, CORAL "UnknownOperationException", "InvalidAction" },
	[NO_SUCH_QUEUE] = { 400, SQS "QueueDoesNotExist", LEGACY "NonExistentQueue" },
	[NO_SUCH_RESOURCE] = PLAIN(404, "ResourceNotFoundException"),
	[OVER_LIMIT] = PLAIN(403, "OverLimit"),
	[QUEUE_EXISTS] = { 400, SQS "QueueNameExists", "QueueAlreadyExists" },
	[REQUEST_TOO_LARGE] = { 413, CORAL "RequestEntityTooLargeException",
				"RequestEntityTooLarge" },
	[SIGNATURE_INCOMPLETE] = { 400, CORAL "IncompleteSignatureException",
				   "IncompleteSignature" },
	[SIGNATURE_MISSING] = { 403, CORAL "MissingAuthenticationTokenException",
				"MissingAuthenticationToken" },
	[SIGNATURE_WRONG] = { 403, CORAL "InvalidSignatureException", "SignatureDoesNotMatch" },
	[THROTTLED] = PLAIN(403, "RequestThrottled"),
	[UNAVAILABLE] = { 503, CORAL "ServiceUnavailableException", "ServiceUnavailable" },
	[UNKNOWN_KEY] = { 403, CORAL "UnrecognizedClientException", "InvalidClientTokenId" },
	[UNSUPPORTED] = PREFIXED("UnsupportedOperation"),
};

const struct fault_codes *codes_of(enum fault_kind kind)
{
	return &codes[kind];
}

const char *culprit_of(enum fault_kind kind)
{
	return codes[kind].status < 500 ? "Sender" : "Receiver";
}

bool is_senders_fault(enum fault_kind kind)
{
	return codes[kind].status < 500 && kind != THROTTLED;
}

bool fail(struct fault *fault, enum fault_kind kind, const char *format, ...)
{
	va_list arguments;

	if (fault->kind)
		return false;
	fault->kind = kind;
	va_start(arguments, format);
	vsnprintf(fault->message, sizeof(fault->message), format, arguments);
	va_end(arguments);
	return false;
}

bool out_of_memory(struct fault *fault)
{
	return fail(fault, UNAVAILABLE, "The gateway has no memory to spare just now.");
}

static enum fault_kind kind_of(int error)
{
	switch (error) {
	case SQSQ_E_NO_QUEUE:
	case SQSQ_E_DESTROYED:
		return NO_SUCH_QUEUE;
	case SQSQ_E_EXISTS:
	case SQSQ_E_OTHER_OWNER:
		return QUEUE_EXISTS;
	case SQSQ_E_DENIED:
	case SQSQ_E_TARGET_DENIED:
		return ACCESS_DENIED;
	case SQSQ_E_HANDLE:
		return INVALID_HANDLE;
	case SQSQ_E_IN_FLIGHT:
	case SQSQ_E_QUEUE_QUOTA:
	case SQSQ_E_TAGS:
		return OVER_LIMIT;
	/* SQS has no error for a full queue. SDKs back off and retry on this one. */
	case SQSQ_E_FULL:
	case SQSQ_E_USER_QUOTA:
	case SQSQ_E_MODULE_QUOTA:
	case SQSQ_E_NOT_TRIED:
		return THROTTLED;
	case SQSQ_E_STOPPED:
	case ENODEV:
	case ENOMEM:
	case EMFILE:
	case ENFILE:
		return UNAVAILABLE;
	default:
		return error >= SQSQ_E_NAME ? INVALID_PARAMETER : INTERNAL_FAILURE;
	}
}

bool succeeded(struct fault *fault, int result)
{
	return result >= 0 || fail(fault, kind_of(-result), "sqsq: %s.", sqsq_strerror(result));
}

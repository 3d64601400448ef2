/* SPDX-License-Identifier: GPL-2.0 */
/* SQS's rules for message attributes. */
#ifndef ATTRIBUTE_H
#define ATTRIBUTE_H

#include <sqsq.h>
#include <stdbool.h>

#define ATTRIBUTES_MAX 10

/* The trace header is kept as an attribute, under a name that no SQS sender may use. */
#define TRACE_NAME		"AWSTraceHeader"
#define STORED_TRACE_NAME	"AWS.TraceHeader"
#define TRACE_MAX		360

/*
 * The most that the module counts for a message beyond what SQS does: 11 bytes
 * for each attribute, and all of the trace header.
 */
#define SIZE_ALLOWANCE 512
_Static_assert(11 * (ATTRIBUTES_MAX + 1) + sizeof(STORED_TRACE_NAME "String") + TRACE_MAX <=
	       SIZE_ALLOWANCE, "");

bool is_binary_type(const char *type);
/* Returns why SQS would refuse it, or NULL. */
const char *attribute_flaw(const struct sqsq_attribute *attribute);
bool is_trace_header(const void *value, size_t len);

#endif /* ATTRIBUTE_H */

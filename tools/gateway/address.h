/* SPDX-License-Identifier: GPL-2.0 */
/* Queue names, and the URLs and ARNs that stand for them. */
#ifndef ADDRESS_H
#define ADDRESS_H

#include <sqsq.h>

#include "buffer.h"
#include "fault.h"
#include "options.h"

#define HOST_MAX 255
#define ARN_SIZE (sizeof("arn:aws:sqs::000000000000:") + REGION_MAX + SQSQ_NAME_MAX)

bool is_queue_name(const char *name);
bool is_fifo_name(const char *name);
bool check_queue_name(struct fault *fault, const char *name);
bool check_account(struct fault *fault, const char *account, size_t len);

/* These return a proper name that lies within their argument, or NULL. NULL gives NULL. */
const char *name_in_url(struct fault *fault, const char *url);
/* @unknown is the fault for an ARN of another region or account. */
const char *name_in_arn(struct fault *fault, const char *arn, enum fault_kind unknown);

/* Returns @arn. */
char *format_arn(char arn[ARN_SIZE], const char *name);
void put_arn(struct buffer *out, const char *key, const char *name);
/* @host is the one that the client asked for, so the URL works through a forwarded port. */
void put_url(struct buffer *out, const char *key, const char *host, const char *name);

#endif /* ADDRESS_H */

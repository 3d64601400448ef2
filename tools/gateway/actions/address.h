/* SPDX-License-Identifier: GPL-2.0 */
/* Queue names, and the URLs and ARNs that stand for them. */
#ifndef ADDRESS_H
#define ADDRESS_H

#include <sqsq.h>

#include "common/bytes/buffer.h"
#include "gateway/base/fault.h"
#include "gateway/base/options.h"

#define HOST_MAX	255
#define PARTITION_MAX	15
#define ARN_SIZE (sizeof("arn::sqs:::") + PARTITION_MAX + REGION_MAX + ACCOUNT_LEN + SQSQ_NAME_MAX)

/* The gateway as one request sees it. The URLs and ARNs in the reply are made from this. */
struct endpoint {
	const char *host;	/* as the client gave it, so a URL works through a forwarded port */
	bool https;
	const char *signed_region;	/* or "" */
	char account[ACCOUNT_LEN + 1];
};

bool is_queue_name(const char *name);
bool is_fifo_name(const char *name);
bool check_queue_name(struct fault *fault, const char *name);
/* Checks an account's id. An emulator accepts any, and uses it for the rest of the request. */
bool take_account(struct fault *fault, struct endpoint *endpoint, const char *account, size_t len);

/* Whether it has the form /ACCOUNT/NAME or /queue/NAME. */
bool is_queue_path(const char *path);
/* Takes a URL, its path, or a bare name, and fills in a valid name. It fails if @url is NULL. */
bool read_url(struct fault *fault, struct endpoint *endpoint, const char *url,
	      char name[SQSQ_NAME_SIZE]);
/* Whether it has the form of a queue's ARN, in any region and account. */
bool is_queue_arn(const char *text);
/*
 * Returns the queue's name, which points into @text. Returns NULL if @text is NULL or is not
 * a valid ARN. @unknown is the fault for an ARN of another region or account.
 */
const char *name_in_arn(struct fault *fault, const struct endpoint *endpoint, const char *text,
			enum fault_kind unknown);

/* Returns @arn. */
char *format_arn(char arn[ARN_SIZE], const struct endpoint *endpoint, const char *name);
void put_arn(struct buffer *out, const char *key, const struct endpoint *endpoint,
	     const char *name);
void put_url(struct buffer *out, const char *key, const struct endpoint *endpoint,
	     const char *name);

#endif /* ADDRESS_H */

// SPDX-License-Identifier: GPL-2.0
/* Queue names, URLs and ARNs. */
#include <stdio.h>

#include "address.h"
#include "reply.h"
#include "text.h"

/* The module checks names too, but libsqsq would open one that starts with '/' as a path. */
bool is_queue_name(const char *name)
{
	size_t len = word_span(name);

	return len && (!name[len] || equal(name + len, ".fifo")) && strlen(name) <= SQSQ_NAME_MAX;
}

bool is_fifo_name(const char *name)
{
	return equal(name + word_span(name), ".fifo");
}

bool check_queue_name(struct fault *fault, const char *name)
{
	return is_queue_name(name) || succeeded(fault, -SQSQ_E_NAME);
}

bool check_account(struct fault *fault, const char *account, size_t len)
{
	return after(account, options.account) == account + len ||
	       fail(fault, NO_SUCH_QUEUE, "The gateway has only the account %s: see its --account.",
		    options.account);
}

/* As in SQS, a bare name will do. */
const char *name_in_url(struct fault *fault, const char *url)
{
	const char *slash = url ? strrchr(url, '/') : NULL, *name = slash ? slash + 1 : url;

	if (!url)
		return NULL;
	if (slash) {
		const char *before = memrchr(url, '/', slash - url);
		const char *account = before ? before + 1 : url;

		if (!check_account(fault, account, slash - account))
			return NULL;
	}
	if (is_queue_name(name))
		return name;
	fail(fault, NO_SUCH_QUEUE, "QueueUrl does not end in a queue's name.");
	return NULL;
}

const char *name_in_arn(struct fault *fault, const char *arn, enum fault_kind unknown)
{
	const char *colon = arn ? strrchr(arn, ':') : NULL;
	char ours[ARN_SIZE];

	if (!arn)
		return NULL;
	if (!after(arn, "arn:") || !colon || !is_queue_name(colon + 1))
		fail(fault, INVALID_PARAMETER, "'%.200s' is not the ARN of a queue.", arn);
	else if (!equal(arn, format_arn(ours, colon + 1)))
		fail(fault, unknown,
		     "That queue would be %s: see the gateway's --region and --account.", ours);
	else
		return colon + 1;
	return NULL;
}

char *format_arn(char arn[ARN_SIZE], const char *name)
{
	snprintf(arn, ARN_SIZE, "arn:aws:sqs:%s:%s:%.*s", options.region, options.account,
		 SQSQ_NAME_MAX, name);
	return arn;
}

void put_arn(struct buffer *out, const char *key, const char *name)
{
	char arn[ARN_SIZE];

	put_text(out, key, format_arn(arn, name));
}

void put_url(struct buffer *out, const char *key, const char *host, const char *name)
{
	char url[sizeof("http:///000000000000/") + HOST_MAX + SQSQ_NAME_MAX];

	snprintf(url, sizeof(url), "http://%.*s/%s/%s", HOST_MAX, host, options.account, name);
	put_string(out, key, url);
}

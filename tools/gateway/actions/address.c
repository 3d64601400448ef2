// SPDX-License-Identifier: GPL-2.0
/* Queue names, URLs and ARNs. */
#include <stdio.h>
#include <sys/param.h>

#include "address.h"
#include "common/sqs/text.h"
#include "gateway/base/reply.h"

/* ElasticMQ's URLs have this in place of an account, and programs often hard-code those URLs. */
#define QUEUE_FOLDER "queue/"

struct arn {
	char partition[PARTITION_MAX + 1], region[REGION_MAX + 1], account[ACCOUNT_LEN + 1];
	const char *name;
};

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

bool take_account(struct fault *fault, struct endpoint *endpoint, const char *account, size_t len)
{
	if (options.emulator && len == ACCOUNT_LEN && strspn(account, DIGITS) == len)
		memcpy(endpoint->account, account, len);
	return options.emulator || after(account, options.account) == account + len ||
	       fail(fault, NO_SUCH_QUEUE, "The gateway has only the account %s: see its --account.",
		    options.account);
}

bool is_queue_path(const char *path)
{
	const char *folder = after(path, "/") ?: "", *name = after(folder, QUEUE_FOLDER);

	if (strspn(folder, DIGITS) == ACCOUNT_LEN)
		name = after(folder + ACCOUNT_LEN, "/");
	return name && *name;
}

/* Returns the start of the part of @url that reaches from a slash up to @end. */
static const char *segment_before(const char *url, const char *end)
{
	const char *slash = memrchr(url, '/', end - url);

	return slash ? slash + 1 : url;
}

bool read_url(struct fault *fault, struct endpoint *endpoint, const char *url,
	      char name[SQSQ_NAME_SIZE])
{
	const char *start, *end;

	if (!url)
		return false;
	end = url + strlen(url);
	end -= end > url && end[-1] == '/';
	start = segment_before(url, end);
	if (start > url) {
		const char *folder = segment_before(url, start - 1);

		if (!after(folder, QUEUE_FOLDER) &&
		    !take_account(fault, endpoint, folder, start - 1 - folder))
			return false;
	}
	*(char *)mempcpy(name, start, MIN(end - start, SQSQ_NAME_MAX + 1)) = '\0';
	return is_queue_name(name) ||
	       fail(fault, NO_SUCH_QUEUE, "QueueUrl does not end in a queue's name.");
}

static bool parse_arn(struct arn *arn, const char *text)
{
	int len = 0;

	sscanf(text, "arn:%15[a-z-]:sqs:%32[A-Za-z0-9_-]:%12[0-9]:%n", arn->partition, arn->region,
	       arn->account, &len);
	arn->name = text + len;
	return len && is_queue_name(arn->name);
}

bool is_queue_arn(const char *text)
{
	struct arn arn;

	return parse_arn(&arn, text);
}

static bool is_ours(const struct arn *arn, const struct endpoint *endpoint)
{
	return equal(arn->account, options.account) &&
	       (equal(arn->region, endpoint->signed_region) ||
		equal(arn->region, options.region ?: DEFAULT_REGION));
}

const char *name_in_arn(struct fault *fault, const struct endpoint *endpoint, const char *text,
			enum fault_kind unknown)
{
	char ours[ARN_SIZE];
	struct arn arn;

	if (!text)
		return NULL;
	if (!parse_arn(&arn, text))
		fail(fault, INVALID_PARAMETER, "'%.200s' is not the ARN of a queue.", text);
	else if (!options.emulator && !is_ours(&arn, endpoint))
		fail(fault, unknown,
		     "That queue would be %s: see the gateway's --region and --account.",
		     format_arn(ours, endpoint, arn.name));
	else
		return arn.name;
	return NULL;
}

char *format_arn(char arn[ARN_SIZE], const struct endpoint *endpoint, const char *name)
{
	const char *region = *endpoint->signed_region ? endpoint->signed_region : DEFAULT_REGION;

	snprintf(arn, ARN_SIZE, "arn:aws:sqs:%s:%s:%.*s", options.region ?: region,
		 endpoint->account, SQSQ_NAME_MAX, name);
	return arn;
}

void put_arn(struct buffer *out, const char *key, const struct endpoint *endpoint, const char *name)
{
	char arn[ARN_SIZE];

	put_text(out, key, format_arn(arn, endpoint, name));
}

void put_url(struct buffer *out, const char *key, const struct endpoint *endpoint, const char *name)
{
	char url[sizeof("https:////") + HOST_MAX + ACCOUNT_LEN + SQSQ_NAME_MAX];

	snprintf(url, sizeof(url), "%s://%.*s/%s/%s", endpoint->https ? "https" : "http", HOST_MAX,
		 endpoint->host, endpoint->account, name);
	put_string(out, key, url);
}

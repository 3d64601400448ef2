// SPDX-License-Identifier: GPL-2.0
/*
 * The calls of libsqsq that would reach the module. They keep no queue: they read
 * all that they are given, so that ASan checks it, and answer from the fuzzer's bytes.
 */
#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <sqsq.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "common/sqs/text.h"
#include "gateway/base/loop.h"
#include "module.h"

struct sqsq {
	char name[SQSQ_NAME_SIZE];
};

static const char *const names[] = { "dlq", "q", "q.fifo" };
static const int errors[] = { SQSQ_E_DESTROYED, SQSQ_E_FULL, SQSQ_E_TOO_BIG, SQSQ_E_STALE,
			      SQSQ_E_IN_USE, SQSQ_E_IN_FLIGHT, SQSQ_E_NO_SOURCE, ENOMEM };

static const char *native;
static size_t native_len;
static unsigned int calls_to_failure;
static int error;

void module_reset(const char *bytes, size_t len, unsigned char failing_call)
{
	native = bytes;
	native_len = len;
	calls_to_failure = failing_call % 32;
	error = errors[failing_call / 32];
}

static int outcome(int success)
{
	return calls_to_failure && !--calls_to_failure ? -error : success;
}

static void read_bytes(const void *bytes, size_t len)
{
	if (__asan_region_is_poisoned((void *)bytes, len))
		abort();
}

static void read_string(const char *text)
{
	if (text)
		read_bytes(text, strlen(text) + 1);
}

int sqsq_open(struct sqsq **queue, const char *name, unsigned int flags,
	      const struct sqsq_settings *settings)
{
	int result = outcome(flags & SQSQ_CREATE ? 0 : -SQSQ_E_NO_QUEUE);

	/* libsqsq would take it as a path. */
	if (strchr(name, '/') || strlen(name) > SQSQ_NAME_MAX)
		abort();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (result == -SQSQ_E_NO_QUEUE && equal(name, names[i]))
			result = 0;
	*queue = result ? NULL : calloc(1, sizeof(**queue));
	if (*queue)
		snprintf((*queue)->name, SQSQ_NAME_SIZE, "%s", name);
	return result;
}

void sqsq_close(struct sqsq *queue)
{
	free(queue);
}

/* It is always readable. */
int sqsq_fd(const struct sqsq *queue)
{
	static int fd;

	return fd = fd ?: eventfd(1, 0);
}

int sqsq_get_stat(struct sqsq *queue, struct sqsq_stat *stat)
{
	int result = outcome(0);

	if (result)
		return result;
	*stat = (struct sqsq_stat){
		.info.flags = strchr(queue->name, '.') ? SQSQ_QUEUE_FIFO : 0,
		.settings = { .max_message = 1536, .dedup = SQSQ_DEDUP_ID, .dlq = "dlq",
			      .on_poison = SQSQ_POISON_DEAD_LETTER, .retention_ns = SQSQ_FOREVER },
		.gauges.visible = 3,
	};
	memcpy(stat->info.name, queue->name, SQSQ_NAME_SIZE);
	return 0;
}

int sqsq_list(const char *after, struct sqsq_queue_info *queues, unsigned int max)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strcmp(names[i], after ?: "") <= 0)
			continue;
		queues[count] = (struct sqsq_queue_info){ .id = i + 1 };
		snprintf(queues[count++].name, SQSQ_NAME_SIZE, "%s", names[i]);
	}
	return outcome(count);
}

int sqsq_set(struct sqsq *queue, const struct sqsq_settings *settings)
{
	return outcome(0);
}

int sqsq_purge(struct sqsq *queue)
{
	return outcome(0);
}

int sqsq_destroy(struct sqsq *queue)
{
	return outcome(0);
}

int sqsq_change_tags(struct sqsq *queue, const struct sqsq_tag *changes, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		read_string(changes[i].key);
		read_string(changes[i].value);
	}
	/* A running task, which never changes here, must end somehow. */
	return outcome(calls_to_failure ? 0 : -SQSQ_E_DENIED);
}

int sqsq_get_tags(struct sqsq *queue, struct sqsq_tag **tags)
{
	const char *value = strlen(native) <= SQSQ_TAG_VALUE_MAX ? native : "";
	const struct sqsq_tag all[] = {
		{ "aws:sqsq:MaximumMessageSize", "1024" },
		{ "aws:sqsq:Policy", value },
		{ "aws:sqsq:RedriveAllowPolicy", value },
		{ "aws:sqsq:deadLetterTargetArn", value },
		{ "aws:sqsq:emulator", "true" },
		{ "aws:sqsq:move:1", value },
		{ *value ? value : "key", value },
	};
	int result = outcome(ARRAY_SIZE(all));

	if (result > 0)
		*tags = memcpy(malloc(sizeof(all)), all, sizeof(all));
	return result;
}

int sqsq_send_batch(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		    struct sqsq_send_result *results, uint64_t wait_ns)
{
	int status = SQSQ_DONE;

	for (unsigned int i = 0; i < count; i++) {
		read_bytes(messages[i].body, messages[i].body_len);
		read_string(messages[i].group);
		read_string(messages[i].dedup_id);
		for (unsigned int j = 0; j < messages[i].attribute_count; j++)
			read_bytes(messages[i].attributes[j].value,
				   messages[i].attributes[j].value_len);
		status = status < 0 ? -SQSQ_E_NOT_TRIED : outcome(SQSQ_DONE);
		results[i] = (struct sqsq_send_result){ .status = status };
	}
	return count;
}

int sqsq_receive(struct sqsq *queue, struct sqsq_message *messages, unsigned int max,
		 const struct sqsq_receive_options *options)
{
	read_string(options->attempt_id);
	for (unsigned int i = 0; i < max; i++)
		messages[i] = (struct sqsq_message){
			.body = native,
			.body_len = native_len,
			.attributes = native,
			.attributes_len = native_len,
			.group = i % 2 ? "\"\\" : "",
			.dedup_id = i % 3 ? "\"\\" : "",
			.source = i,
			.flags = i % 4 ? 0 : SQSQ_MSG_DEAD_LETTER,
		};
	return outcome(native_len ? (int)max : 0);
}

int sqsq_delete_batch(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		ops[i].status = outcome(SQSQ_DONE);
	return count;
}

int sqsq_change_visibility_batch(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count)
{
	return sqsq_delete_batch(queue, ops, count);
}

int sqsq_hand_back(struct sqsq *queue, const struct sqsq_handle *handle)
{
	return outcome(SQSQ_DONE);
}

int sqsq_redrive(struct sqsq *dlq, const struct sqsq_selector *select, const char *to,
		 unsigned int flags, struct sqsq_redrive_result *results, unsigned int max)
{
	read_string(to);
	for (unsigned int i = 0; i < max; i++)
		results[i] = (struct sqsq_redrive_result){ .target = i % 5,
							   .status = outcome(SQSQ_DONE) };
	return flags & SQSQ_CONTINUE ? 0 : (int)max;
}

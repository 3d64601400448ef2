// SPDX-License-Identifier: GPL-2.0
/* Sends. Each entry has at most one fault, so that the error to expect is certain. */
/* The plain SHA-256 calls, which cost a fraction of those that replace them. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>
#include <string.h>

#include "checker.h"

static size_t random_size(void)
{
	if (one_in(4000))
		return below(MIB);
	if (one_in(100))
		return below(20 * KIB);
	if (one_in(20))
		return SQSQ_PACKED_MAX - 2 + below(4);
	return below(one_in(4) ? 600 : 24);
}

static void give_dedup_id(struct message *message)
{
	size_t len = one_of(2, 8, 40, SQSQ_LABEL_MAX);

	memset(message->dedup_id, 'a' + below(4), len);
	message->dedup_id[len - 1] = '0' + below(profile.depth < 64 ? 4 : 64);
}

/* Returns the error, or 0 if the fault that it picked does not suit the queue. */
static int add_fault(const struct queue *queue, struct entry *entry)
{
	struct message *message = entry->message;

	switch (below(4)) {
	case 0:
		entry->header.delay_ns = queue->fifo ? 1 : SQSQ_RETENTION_MAX + 1;
		return queue->fifo ? -SQSQ_E_FIFO_DELAY : -SQSQ_E_DELAY;
	case 1:
		message->group = 0;
		return queue->fifo ? -SQSQ_E_NEED_GROUP : 0;
	case 2:
		memset(message->dedup_id, 0, sizeof(message->dedup_id));
		return queue->settings.dedup == SQSQ_DEDUP_ID ? -SQSQ_E_NEED_DEDUP_ID : 0;
	default:
		give_dedup_id(message);
		return queue->fifo ? 0 : -SQSQ_E_FIFO_ONLY;
	}
}

struct entry random_entry(struct queue *queue)
{
	static long count;
	struct message *message = zeroed(1, sizeof(*message));
	struct entry entry = { .message = message };

	message->number = ++count;
	message->group = random_group(queue);
	message->body = random_bytes(random_size());
	message->attributes = random_bytes(one_in(4) ? random_size() : 0);
	if (queue->settings.dedup == SQSQ_DEDUP_ID || (queue->fifo && one_in(2)))
		give_dedup_id(message);
	if (one_in(10))
		entry.header.flags |= SQSQ_DELAY_GIVEN;
	if (payload(message) > SQSQ_PACKED_MAX || one_in(10))
		entry.header.flags |= SQSQ_INDIRECT;

	if (payload(message) > queue->settings.max_message) {
		entry.error = -SQSQ_E_TOO_BIG;
	} else if (one_in(20 * profile.batch)) {
		entry.error = add_fault(queue, &entry);
	} else if (!queue->fifo && one_in(8)) {
		entry.header.delay_ns = random_period(3);
		if (entry.header.delay_ns >= queue->settings.retention_ns)
			entry.error = -SQSQ_E_DELAY;
	}
	return entry;
}

char *pack(char *out, struct entry *entry)
{
	const struct message *message = entry->message;
	struct sqsq_send_record *header = &entry->header;
	struct sqsq_indirect indirect = {
		.attributes = (uintptr_t)message->attributes.start,
		.body = (uintptr_t)message->body.start,
	};

	header->body_len = message->body.len;
	header->attributes_len = message->attributes.len;
	header->group_len = strlen(group_name(message->group));
	header->dedup_id_len = strlen(message->dedup_id);
	out = mempcpy(out, header, sizeof(*header));
	if (header->flags & SQSQ_INDIRECT)
		out = mempcpy(out, &indirect, sizeof(indirect));
	out = mempcpy(out, group_name(message->group), header->group_len);
	out = mempcpy(out, message->dedup_id, header->dedup_id_len);
	if (!(header->flags & SQSQ_INDIRECT)) {
		out = mempcpy(out, message->attributes.start, message->attributes.len);
		out = mempcpy(out, message->body.start, message->body.len);
	}
	return out + (-(uintptr_t)out & 7);
}

static void name_by_body(struct message *message)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	SHA256_CTX context;

	SHA256_Init(&context);
	SHA256_Update(&context, message->body.start, message->body.len);
	SHA256_Final(digest, &context);
	for (size_t i = 0; i < 2 * sizeof(digest); i++)
		message->dedup_id[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
}

static bool deduplicates(const struct queue *queue)
{
	return queue->fifo && queue->settings.dedup != SQSQ_DEDUP_OFF;
}

const struct dedup_entry *find_original(struct queue *queue, struct message *message)
{
	const struct dedup_entry *entry;

	if (queue->settings.dedup == SQSQ_DEDUP_BODY && !*message->dedup_id)
		name_by_body(message);
	if (!deduplicates(queue))
		return NULL;
	TAILQ_FOREACH(entry, &queue->dedup_entries, link)
		if ((!entry->scope || entry->scope == message->group) &&
		    strcmp(entry->original->dedup_id, message->dedup_id) == 0)
			return entry;
	return NULL;
}

static void remember_dedup_id(struct queue *queue, const struct message *message)
{
	struct dedup_entry *entry = zeroed(1, sizeof(*entry));

	entry->original = message;
	entry->id = message->id;
	entry->scope = queue->settings.dedup_scope == SQSQ_SCOPE_GROUP ? message->group : 0;
	entry->sent = now;
	TAILQ_INSERT_TAIL(&queue->dedup_entries, entry, link);
}

static void accept_message(struct queue *queue, const struct entry *entry,
			   const struct sqsq_send_result *result)
{
	struct message *message = entry->message;
	bool has_own_delay = entry->header.delay_ns || entry->header.flags & SQSQ_DELAY_GIVEN;
	uint64_t delay = has_own_delay && !queue->fifo ? entry->header.delay_ns :
							 queue->settings.delay_ns;

	check_room_for(queue, payload(message));
	expect(result->sequence > queue->last_sequence);
	expect(same_id(result->id, (struct sqsq_id){ queue->id, result->sequence }));
	queue->last_sequence = result->sequence;
	queue->may_have_higher = false;
	queue->counters.sent++;
	queue->counters.sent_bytes += payload(message);
	message->id = result->id;
	message->sequence = result->sequence;
	message->home = queue;
	message->sent = now;
	append(queue, message);
	message->follows_queue_delay = queue->fifo;
	message->until = now + delay;
	if (delay)
		message->state = SQSQ_DELAYED;
	if (deduplicates(queue))
		remember_dedup_id(queue, message);
}

void check_entry(struct queue *queue, const struct entry *entry,
		 const struct sqsq_send_result *result)
{
	struct message *message = entry->message;
	const struct dedup_entry *original;

	if (result->status < 0)
		expect(is_zero(result, offsetof(struct sqsq_send_result, status)));
	if (entry->error) {
		expect_equal(result->status, entry->error);
		return;
	}
	original = find_original(queue, message);
	if (original) {
		expect_equal(result->status, SQSQ_DUPLICATE);
		expect(same_id(result->id, original->id));
		expect_equal(result->sequence, original->id.sequence);
		queue->counters.duplicates++;
	} else if (is_refusal_for_room(result->status)) {
		check_refusal_for_room(queue, result->status, payload(message));
		queue->counters.refused_full += result->status == -SQSQ_E_FULL;
	} else {
		expect_equal(result->status, SQSQ_DONE);
		accept_message(queue, entry, result);
	}
}

void step_send(struct client *client)
{
	static _Alignas(8) char records[SQSQ_BATCH_MAX * PACKED_RECORD_MAX];
	static struct sqsq_send_result results[SQSQ_BATCH_MAX];
	static struct entry entries[SQSQ_BATCH_MAX];
	struct queue *queue = client->queue;
	struct sqsq_send_args args = {
		.call = CALL(args, 0),
		.records = (uintptr_t)records,
		.count = queue->depth < profile.depth ? random_batch() : 1,
		.results = (uintptr_t)results,
		.wait_ns = one_in(16) ? BRIEF_WAIT : 0,
	};
	struct batch_outcome outcome = {};
	char *end = records;
	int result;

	for (unsigned int i = 0; i < args.count; i++) {
		entries[i] = random_entry(queue);
		end = pack(end, &entries[i]);
	}
	args.records_len = end - records;
	result = call(client, SQSQ_IOC_SEND, &args.call);
	trace("send q%ld: %ld of %ld", queue->slot, result, args.count);
	for (unsigned int i = 0; i < args.count; i++) {
		const struct message *message = entries[i].message;

		trace("  m%ld, group %ld, %ld bytes, delay %ld: %ld", message->number,
		      message->group, payload(message), entries[i].header.delay_ns,
		      results[i].status);
		if (queue->fifo && outcome.first_error)
			entries[i].error = -SQSQ_E_NOT_TRIED;
		check_entry(queue, &entries[i], &results[i]);
		tally(&outcome, results[i].status);
	}
	check_outcome(&outcome, result, &args.call);
}

// SPDX-License-Identifier: GPL-2.0
/* Numbered messages by the thousand. */
#include <stdio.h>
#include <sys/param.h>

#include "helpers.h"

static struct sqsq_message received[SQSQ_BATCH_MAX];

static unsigned int put_batch(struct sqsq *queue, struct bulk bulk)
{
	static struct sqsq_send_result results[SQSQ_BATCH_MAX];
	static struct sqsq_outgoing messages[SQSQ_BATCH_MAX];
	static struct {
		unsigned int number;
		char group[12], dedup_id[12];
	} parts[SQSQ_BATCH_MAX];
	unsigned int duplicates = 0;

	for (unsigned int i = 0; i < bulk.count; i++) {
		unsigned int number = bulk.first + i;

		parts[i].number = number;
		messages[i] = (struct sqsq_outgoing){
			.body = &parts[i].number,
			.body_len = sizeof(number),
			.group = bulk.groups ? parts[i].group : NULL,
			.dedup_id = bulk.dedup_ids ? parts[i].dedup_id : NULL,
		};
		if (bulk.groups)
			snprintf(parts[i].group, sizeof(parts[i].group), "g%u",
				 number % bulk.groups);
		if (bulk.dedup_ids)
			snprintf(parts[i].dedup_id, sizeof(parts[i].dedup_id), "d%u", number);
	}
	sqsq_send_batch(queue, messages, bulk.count, results, 0);
	for (unsigned int i = 0; i < bulk.count; i++)
		duplicates += must(results[i].status) == SQSQ_DUPLICATE;
	return duplicates;
}

unsigned int put_bulk(struct sqsq *queue, struct bulk bulk)
{
	unsigned int end = bulk.first + bulk.count, duplicates = 0;

	for (; bulk.first < end; bulk.first += bulk.count) {
		bulk.count = MIN(end - bulk.first, SQSQ_BATCH_MAX);
		duplicates += put_batch(queue, bulk);
	}
	return duplicates;
}

unsigned int number_of(const struct sqsq_message *message)
{
	if (message->body_len != sizeof(unsigned int))
		give_up("a body of %zu bytes is no number", message->body_len);
	return *(const unsigned int *)message->body;
}

struct sqsq_lease_op *take_many(struct sqsq *queue, unsigned int count)
{
	struct sqsq_lease_op *ops = zeroed(count, sizeof(*ops));

	for (unsigned int taken = 0; taken < count;) {
		unsigned int max = MIN(count - taken, SQSQ_BATCH_MAX);
		long batch = must(sqsq_receive(queue, received, max, NULL));

		if (!batch)
			give_up("only %u of %u messages came", taken, count);
		for (long i = 0; i < batch; i++)
			ops[taken++].handle = received[i].handle;
	}
	return ops;
}

static void require_done(const struct sqsq_lease_op *ops, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (ops[i].status != SQSQ_DONE)
			give_up("entry %u of %u has the status %d", i, count, ops[i].status);
}

void apply_to_many(int (*call)(struct sqsq *, struct sqsq_lease_op *, unsigned int),
		   struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count)
{
	for (unsigned int done = 0; done < count; done += SQSQ_BATCH_MAX)
		call(queue, ops + done, MIN(count - done, SQSQ_BATCH_MAX));
	require_done(ops, count);
}

unsigned int drain(struct sqsq *queue, unsigned int *tally)
{
	static struct sqsq_lease_op ops[SQSQ_BATCH_MAX];
	struct sqsq_receive_options options = { .deletes = ops };
	unsigned int total = 0, count;

	do {
		count = must(sqsq_receive(queue, received, SQSQ_BATCH_MAX, &options));
		require_done(ops, options.delete_count);
		for (unsigned int i = 0; i < count; i++) {
			ops[i].handle = received[i].handle;
			if (tally)
				tally[number_of(&received[i])]++;
		}
		options.delete_count = count;
		total += count;
	} while (count);
	return total;
}

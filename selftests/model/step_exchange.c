// SPDX-License-Identifier: GPL-2.0
/*
 * Exchanges. One that succeeds is its sends, its deletes and its receive, none of which
 * deserved an error. One that fails blames an entry that did, and changes nothing.
 */
#include <string.h>

#include "checker.h"

/* As the size of a payload, more than a message costs beside its own. */
#define OVERHEAD_MAX KIB

static struct sqsq_exchange_args args;
static struct sqsq_target targets[SQSQ_TARGETS_MAX];
static struct lease_batch deletes;
/* These go by the number of a message in the whole exchange. */
static struct entry entries[SQSQ_EXCHANGE_MAX];
static struct queue *destinations[SQSQ_EXCHANGE_MAX];
static struct sqsq_send_result results[SQSQ_EXCHANGE_MAX];
static unsigned int message_count;

/* One bad handle fails it all, so they have to be rarer than in other steps. */
static void pick_deletes(struct queue *queue)
{
	bool only_running = !one_in(6);
	unsigned int kept = 0;

	pick_handles(queue, &deletes);
	for (unsigned int i = 0; i < deletes.count && kept < SQSQ_EXCHANGE_MAX; i++) {
		if (only_running && lease_error(queue, &deletes, i))
			continue;
		deletes.ops[kept] = deletes.ops[i];
		deletes.issued[kept++] = deletes.issued[i];
	}
	deletes.count = kept;
}

static char *add_target(char *out, const struct client *client)
{
	struct sqsq_target *target = &targets[args.target_count++];
	struct queue *queue = client->queue;
	unsigned int wanted = queue->depth < profile.depth ? random_batch() : 1;

	*target = (struct sqsq_target){
		.fd = sqsq_fd(client->descriptor),
		.records = (uintptr_t)out,
		.results = (uintptr_t)&results[message_count],
	};
	for (; target->count < wanted && message_count < SQSQ_EXCHANGE_MAX; target->count++) {
		destinations[message_count] = queue;
		entries[message_count] = random_entry(queue);
		out = pack(out, &entries[message_count++]);
	}
	target->records_len = (uintptr_t)out - target->records;
	return out;
}

/* Returns whether the descriptors of all the targets may write. */
static bool pick_targets(void)
{
	static _Alignas(8) char records[SQSQ_EXCHANGE_MAX * PACKED_RECORD_MAX];
	bool may_write = true;
	char *end = records;

	message_count = 0;
	for (int left = one_of(0, 1, 1, 1, 2, 3, SQSQ_TARGETS_MAX);
	     left-- && message_count < SQSQ_EXCHANGE_MAX;) {
		const struct client *client = &clients[below(CLIENTS)];

		if (!client->queue || client->queue->depth > 2 * profile.depth)
			continue;
		may_write &= !!(client->flags & SQSQ_WRITE);
		end = add_target(end, client);
	}
	return may_write;
}

static void check_blamed_message(unsigned int index, int error)
{
	struct queue *queue = destinations[index];
	size_t size = 0;

	if (queue->destroyed && error == -SQSQ_E_DESTROYED)
		return;
	if (!is_refusal_for_room(error)) {
		expect_equal(error, entries[index].error);
		return;
	}
	for (unsigned int i = 0; i <= index; i++)
		if (destinations[i] == queue)
			size += payload(entries[i].message) + OVERHEAD_MAX;
	check_refusal_for_room(queue, error, size);
	queue->counters.refused_full += error == -SQSQ_E_FULL;
}

static void check_failure(struct queue *source, int error)
{
	unsigned int blamed = 0;

	for (unsigned int i = 0; i < deletes.count; i++) {
		if (deletes.ops[i].status == -SQSQ_E_NOT_TRIED)
			continue;
		expect_equal(deletes.ops[i].status, error);
		expect_equal(lease_error(source, &deletes, i), error);
		source->counters.stale_handles += error == -SQSQ_E_STALE;
		blamed++;
	}
	for (unsigned int i = 0; i < message_count; i++) {
		expect(is_zero(&results[i], offsetof(struct sqsq_send_result, status)));
		if (results[i].status == -SQSQ_E_NOT_TRIED)
			continue;
		expect_equal(results[i].status, error);
		check_blamed_message(i, error);
		blamed++;
	}
	expect_equal(blamed, 1);
}

static void follow_success(struct queue *source, int result)
{
	for (unsigned int i = 0; i < deletes.count; i++)
		expect_equal(lease_error(source, &deletes, i), 0);
	for (unsigned int i = 0; i < message_count; i++) {
		expect(results[i].status > 0 && !destinations[i]->destroyed);
		check_entry(destinations[i], &entries[i], &results[i]);
	}
	check_ops(source, SQSQ_IOC_DELETE, &deletes);
	if (args.receive.max)
		follow_receive(&args.receive, result ?: -args.receive.call.error);
	else
		expect(!result && !args.receive.call.error);
}

void step_exchange(struct client *client)
{
	bool may_write;
	int result;

	args = (struct sqsq_exchange_args){
		.targets = (uintptr_t)targets, .room_wait_ns = one_in(16) ? BRIEF_WAIT : 0,
	};
	if (one_in(2))
		plan_receive(client, &args.receive);
	pick_deletes(client->queue);
	may_write = pick_targets();
	args.receive.call.size = sizeof(args);
	args.receive.deletes = (uintptr_t)deletes.ops;
	args.receive.delete_count = deletes.count;
	memset(results, 0, sizeof(results));

	result = call(client, SQSQ_IOC_EXCHANGE, &args.receive.call);
	trace("exchange c%ld q%ld, %ld deletes, %ld targets: %ld", client->slot,
	      client->queue->slot, deletes.count, args.target_count, result);
	for (unsigned int i = 0; i < message_count; i++)
		trace("  m%ld to q%ld, group %ld, %ld bytes: %ld", entries[i].message->number,
		      destinations[i]->slot, entries[i].message->group, payload(entries[i].message),
		      results[i].status);
	if (!may_write)
		expect_equal(result, -SQSQ_E_TARGET_DENIED);
	else if (!deletes.count && !message_count)
		expect_equal(result, -SQSQ_E_EXCHANGE);
	else if (result < 0)
		check_failure(client->queue, result);
	else
		follow_success(client->queue, result);
}

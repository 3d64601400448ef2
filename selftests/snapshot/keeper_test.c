// SPDX-License-Identifier: GPL-2.0
/*
 * Random calls, while the real keeper saves as often as it can and is killed now and then.
 * What it has put together from all those saves must be what the queues held at the end.
 */
#include <signal.h>

#include "../common/chance.h"
#include "../common/fixtures.h"

#define STORE		"/tmp/keeper-test"
#define ROUNDS		4
#define CALLS		1500
#define MESSAGES_MAX	(2 * ROUNDS * CALLS)

struct summary {
	uint64_t sequence, first_received_ns, source;
	uint32_t receive_count, flags, state, body_len;
	char group[8], body[8];
};

struct picture {
	unsigned int count;
	uint64_t dedup_ids, paused_groups, deleted;
	struct summary messages[MESSAGES_MAX];
};

static struct child start_keeper(void)
{
	struct child keeper = spawn(execlp("sqsq", "sqsq", "keep", STORE, NULL));

	await(sqsq_flush() == 0);
	return keeper;
}

static long keep_flushing(void)
{
	for (;;)
		if (sqsq_flush())
			usleep(1000);
	return 0;
}

static const char *any_group(void)
{
	static const char *const groups[] = { "a", "b", "c", "d", "e", "f" };

	return any_of(groups);
}

static void send_one(struct sqsq *queue)
{
	static unsigned int number;
	char body[3000] = {};
	struct sqsq_outgoing message = {
		.body = body, .body_len = once_in(20) ? sizeof(body) : 16, .group = any_group(),
		.dedup_id = is_fifo(queue) ? body : NULL,
		.delay_ns = !is_fifo(queue) && once_in(20) ? SQSQ_HOUR : 0,
	};

	snprintf(body, sizeof(body), "%u", ++number);
	must(sqsq_send(queue, &message, NULL));
}

/* In any order, and some not at all. A reject or release may end the later leases. */
static void receive_some(struct sqsq *queue)
{
	struct sqsq_message messages[4];
	long left = must(sqsq_receive(queue, messages, 1 + any_below(4), NULL));

	for (; left; left--) {
		long chosen = once_in(4) ? (long)any_below(left) : 0;
		struct sqsq_handle handle = messages[chosen].handle;

		memmove(&messages[chosen], &messages[chosen + 1],
			(left - chosen - 1) * sizeof(*messages));
		if (once_in(6))
			sqsq_reject(queue, &handle);
		else if (once_in(6))
			sqsq_change_visibility(queue, &handle, 0);
		else if (!once_in(100))
			sqsq_delete(queue, &handle);
	}
}

static void make_one_call(struct sqsq *queue, struct sqsq *dlq)
{
	struct sqsq_redrive_result results[4];

	if (once_in(1000))
		must(sqsq_purge(once_in(2) ? queue : dlq));
	else if (once_in(300))
		configure(queue, .durability = SQSQ_DURABILITY_MEMORY + !once_in(3));
	else if (once_in(100))
		configure(queue, .on_poison = SQSQ_POISON_DEAD_LETTER + any_below(2));
	else if (once_in(15))
		must(sqsq_control(queue, SQSQ_CONTROL_PAUSE + any_below(5), by_group(any_group())));
	else if (once_in(20))
		must(sqsq_redrive(dlq, by_group(any_group()), NULL,
				  once_in(2) ? SQSQ_INCLUDE_OVERTAKEN : 0, results, 4));
	else if (once_in(3))
		receive_some(once_in(8) ? dlq : queue);
	else
		send_one(queue);
}

static int compare_sequences(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

static struct picture *picture_of(const char *name)
{
	struct picture *picture = zeroed(1, sizeof(*picture));
	struct sqsq *queue = open_with(name, 0, NULL);
	struct sqsq_message message;

	while (must(sqsq_peek(queue, NULL, picture->count ? SQSQ_CONTINUE : 0, &message, 1))) {
		struct summary *summary = &picture->messages[picture->count++];

		*summary = (struct summary){
			message.sequence, message.first_received_ns, message.source,
			message.receive_count, message.flags, message.state, message.body_len,
			"", "",
		};
		snprintf(summary->group, sizeof(summary->group), "%s", message.group);
		snprintf(summary->body, sizeof(summary->body), "%s", (const char *)message.body);
	}
	qsort(picture->messages, picture->count, sizeof(*picture->messages), compare_sequences);
	picture->dedup_ids = gauges(queue).dedup_ids;
	picture->paused_groups = gauges(queue).paused_groups;
	picture->deleted = counters(queue).deleted;
	sqsq_close(queue);
	return picture;
}

static void expect_the_same(const char *name, const struct picture *before)
{
	const struct picture *after = picture_of(name);

	if (before->count != after->count || before->dedup_ids != after->dedup_ids ||
	    before->paused_groups != after->paused_groups || before->deleted != after->deleted)
		give_up("%s had %u messages and has %u, or its figures differ", name, before->count,
			after->count);
	for (unsigned int i = 0; i < before->count; i++) {
		const struct summary *old = &before->messages[i], *new = &after->messages[i];

		if (memcmp(old, new, sizeof(*old)) != 0)
			give_up("%s: %s had flags %x, state %u, %u receives; %s has %x, %u, %u",
				name, old->body, old->flags, old->state, old->receive_count,
				new->body, new->flags, new->state, new->receive_count);
	}
}

static struct child work(const char *const names[2], struct child keeper)
{
	struct child flusher = spawn(keep_flushing());
	unsigned int kill_at = any_below(CALLS);
	struct sqsq *queue = open_with(names[0], SQSQ_RELEASE_ON_CLOSE, NULL);
	struct sqsq *dlq = open_with(names[1], SQSQ_RELEASE_ON_CLOSE, NULL);

	for (unsigned int i = 0; i < CALLS; i++) {
		make_one_call(queue, dlq);
		if (i == kill_at)
			kill_child(keeper);
		if (i < kill_at && once_in(30))
			must(sqsq_flush());
	}
	sqsq_close(queue);
	sqsq_close(dlq);
	kill_child(flusher);
	return start_keeper();
}

LARGE_TEST(both, the_store_has_what_the_queues_had)
{
	const char *names[] = { name_of(self->queue), name_of(add_dlq(self->queue, 3)) };
	struct child keeper;

	seed_chance();
	configure(self->queue, .visibility_ns = SQSQ_HOUR);
	if (variant->fifo)
		configure(self->queue, .dedup = SQSQ_DEDUP_BODY, .dedup_window_ns = SQSQ_DAY);
	unlink(STORE "/queues.db");
	unlink(STORE "/queues.db-wal");
	keeper = start_keeper();
	for (unsigned int round = 0; round < ROUNDS; round++) {
		const struct picture *pictures[2];
		int status;

		keeper = work(names, keeper);
		for (int i = 0; i < 2; i++)
			pictures[i] = picture_of(names[i]);
		must(kill(keeper.pid, SIGTERM));
		must(waitpid(keeper.pid, &status, 0));
		ASSERT_EQ(0, status);
		keeper = start_keeper();
		for (int i = 0; i < 2; i++)
			expect_the_same(names[i], pictures[i]);
	}
	kill_child(keeper);
}

TEST_HARNESS_MAIN

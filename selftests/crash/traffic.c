// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: traffic ROUND all|lazy
 * Audits the queues, and then works on them until the power is cut. Its output is the ledger.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "crash.h"

#define BATCH_MAX	8
#define POISON_EVERY	17
#define LARGE_EVERY	50

const struct source sources[SOURCES] = {
	{ "sync.fifo", "sync-dead.fifo", SQSQ_DURABILITY_SYNC, true },
	{ "sync", "sync-dead", SQSQ_DURABILITY_SYNC, false },
	{ "lazy.fifo", "lazy-dead.fifo", SQSQ_DURABILITY_LAZY, true },
	{ "lazy", "lazy-dead", SQSQ_DURABILITY_LAZY, false },
};

int must(int result, const char *what)
{
	if (result >= 0)
		return result;
	printf("fault %s: %s\n", what, sqsq_strerror(result));
	exit(EXIT_FAILURE);
}

struct sqsq *open_queue(const char *name)
{
	struct sqsq *queue;

	must(sqsq_open(&queue, name, 0, NULL), name);
	return queue;
}

struct sqsq_outgoing compose(struct draft *draft, struct letter letter)
{
	size_t len = letter.number % LARGE_EVERY ? sizeof(letter) + letter.number % 90 : BODY_MAX;

	memset(draft->body, (char)letter.number, len);
	memcpy(draft->body, &letter, sizeof(letter));
	snprintf(draft->group, LABEL_SIZE, "g%u", letter.number % GROUPS);
	snprintf(draft->dedup_id, LABEL_SIZE, "%u.%u", letter.round, letter.number);
	return (struct sqsq_outgoing){
		.body = draft->body, .body_len = len, .group = draft->group,
		.dedup_id = sources[letter.source].fifo ? draft->dedup_id : NULL,
	};
}

void create(const char *name, const struct sqsq_settings *settings)
{
	struct sqsq *queue;

	must(sqsq_open(&queue, name, SQSQ_CREATE | SQSQ_EXCLUSIVE, settings), name);
	sqsq_close(queue);
}

static void create_queues(void)
{
	create("done", NULL);
	for (const struct source *source = sources; source < sources + SOURCES; source++) {
		struct sqsq_settings settings = {
			.durability = source->durability,
			.dedup_window_ns = source->fifo ? SQSQ_DAY : 0,
		};

		create(source->dlq, NULL);
		snprintf(settings.dlq, sizeof(settings.dlq), "%s", source->dlq);
		create(source->name, &settings);
	}
	create_tokens();
	must(sqsq_flush(), "flush");
}

static void produce(struct letter next)
{
	struct sqsq *queue = open_queue(sources[next.source].name);
	static struct draft drafts[BATCH_MAX];

	for (;;) {
		unsigned int count = 1 + random() % BATCH_MAX;
		struct sqsq_send_result results[BATCH_MAX];
		struct sqsq_outgoing batch[BATCH_MAX];
		struct letter letter = next;
		struct timespec now;
		int sent;

		for (unsigned int i = 0; i < count; i++, letter.number++)
			batch[i] = compose(&drafts[i], letter);
		sent = sqsq_send_batch(queue, batch, count, results, 0);
		if (sent == -SQSQ_E_NO_KEEPER)
			continue;
		next = letter;
		if (sent == -SQSQ_E_UNSAVED)
			continue;
		must(must(sent, "send") == (int)count ? 0 : results[sent].status, "send");
		clock_gettime(CLOCK_MONOTONIC, &now);
		printf("sent %s %u %u %" PRIu64 " %" PRIu64 " %ld\n", sources[next.source].name,
		       next.round, next.number - 1, (uint64_t)results[0].sequence,
		       (uint64_t)results[count - 1].sequence,
		       (long)now.tv_sec * 1000 + now.tv_nsec / 1000000);
		usleep(random() % 20000);
	}
}

/* Returns false once the rest of a FIFO batch has been taken back. */
static bool handle(struct sqsq *queue, struct sqsq *done, const struct sqsq_message *message)
{
	struct sqsq_outgoing copy = { .body = message->body, .body_len = message->body_len };
	const struct letter *letter = message->body;

	if (letter->number % POISON_EVERY == 0) {
		must(sqsq_reject(queue, &message->handle), "reject");
		return !sources[letter->source].fifo;
	}
	must(sqsq_send(done, &copy, NULL), "send to done");
	must(sqsq_delete(queue, &message->handle), "delete");
	return true;
}

/* It rests at times, so that some messages are saved before their delete and others are not. */
static void consume(const struct source *source)
{
	struct sqsq *queue = open_queue(source->name), *done = open_queue("done");
	struct sqsq_receive_options options = { .wait_ns = SQSQ_FOREVER };
	struct sqsq_message messages[BATCH_MAX];
	struct sqsq *dlq = open_queue(source->dlq);

	for (;;) {
		int count = must(sqsq_receive(queue, messages, 1 + random() % BATCH_MAX, &options),
				 "receive");
		struct sqsq_redrive_result results[BATCH_MAX];
		const char *taken_back = "";

		for (int i = 0; i < count; i++)
			if (strcmp(messages[i].group, taken_back) != 0 &&
			    !handle(queue, done, &messages[i]))
				taken_back = messages[i].group;
		if (random() % 40 == 0)
			usleep(random() % 700000);
		if (!source->fifo && random() % 10 == 0)
			must(sqsq_redrive(dlq, NULL, NULL, 0, results, BATCH_MAX), "redrive");
	}
}

int main(int argc, char **argv)
{
	uint32_t round = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;

	if (!round)
		return EXIT_FAILURE;
	setlinebuf(stdout);
	if (round == 1)
		create_queues();
	audit(round);
	audit_tokens();
	puts("working");
	start_moving_tokens();
	for (uint32_t i = 0; i < 2 * SOURCES; i++) {
		const struct source *source = &sources[i / 2];

		/* Sync sends cause saves all the time, which would hide how late lazy ones are. */
		if (source->durability == SQSQ_DURABILITY_SYNC && strcmp(argv[2], "lazy") == 0)
			continue;
		if (fork())
			continue;
		srandom(2 * SOURCES * round + i);
		if (i % 2)
			consume(source);
		else
			produce((struct letter){ i / 2, round, 1 });
	}
	wait(NULL);
	puts("fault a worker has ended");
	return EXIT_FAILURE;
}

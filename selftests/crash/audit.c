// SPDX-License-Identifier: GPL-2.0
/* Whether what has come back is a state that the queues were in. The ledger judges how recent. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crash.h"

#define ROUNDS_MAX	32
#define NUMBERS_MAX	100000
#define PAGE		256

enum place { IN_SOURCE = 1, IN_DLQ = 2, IN_DONE = 4 };

static uint8_t places[SOURCES][ROUNDS_MAX][NUMBERS_MAX];
static uint32_t highest[SOURCES][ROUNDS_MAX];

static void fault(const char *what, struct letter letter)
{
	printf("fault %s: %s, round %u, message %u\n", what, sources[letter.source].name,
	       letter.round, letter.number);
	exit(EXIT_FAILURE);
}

static struct letter read_letter(const struct sqsq_message *message)
{
	const struct letter *letter = message->body;
	static struct draft draft;

	if (message->body_len < sizeof(*letter) || letter->source >= SOURCES ||
	    letter->round >= ROUNDS_MAX || letter->number >= NUMBERS_MAX)
		must(-EBADMSG, "a body that nobody sent");
	if (compose(&draft, *letter).body_len != message->body_len ||
	    memcmp(draft.body, message->body, message->body_len) != 0)
		fault("a damaged body", *letter);
	if (!(message->flags & SQSQ_MSG_RECOVERED))
		fault("not flagged as recovered", *letter);
	return *letter;
}

static void note(const struct sqsq_message *message, enum place place)
{
	struct letter letter = read_letter(message);
	uint8_t *seen = &places[letter.source][letter.round][letter.number];

	/* A consumer may have copied it to "done" and then been cut off, even more than once. */
	if (place != IN_DONE && (*seen & (IN_SOURCE | IN_DLQ)))
		fault("in its queue or dlq twice", letter);
	*seen |= place;
	if (letter.number > highest[letter.source][letter.round])
		highest[letter.source][letter.round] = letter.number;
}

/* With a @group, also checks that its messages follow each other with none left out. */
static void read_queue(const char *name, enum place place, const char *group)
{
	struct sqsq *queue = open_queue(name);
	struct sqsq_selector select = {};
	struct sqsq_message page[PAGE];
	struct letter last = {};
	int count;

	snprintf(select.group, sizeof(select.group), "%s", group ?: "");
	for (unsigned int flags = 0;
	     (count = must(sqsq_peek(queue, &select, flags, page, PAGE), "peek"));
	     flags = SQSQ_CONTINUE) {
		for (int i = 0; i < count; i++) {
			struct letter letter = read_letter(&page[i]);

			note(&page[i], place);
			if (group && last.round &&
			    (letter.round == last.round ? letter.number != last.number + GROUPS :
			     letter.round < last.round || letter.number > GROUPS))
				fault("a gap in a group, or a wrong order", letter);
			last = letter;
		}
	}
	sqsq_close(queue);
}

static void send_again(struct letter letter, uint32_t last)
{
	struct sqsq *queue = open_queue(sources[letter.source].name);
	static struct draft drafts[PAGE];

	while (letter.number <= last) {
		struct sqsq_send_result results[PAGE];
		struct sqsq_outgoing batch[PAGE];
		unsigned int count = 0;

		for (; count < PAGE && letter.number <= last; count++, letter.number++)
			batch[count] = compose(&drafts[count], letter);
		must(sqsq_send_batch(queue, batch, count, results, 0), "send again");
		for (unsigned int i = 0; i < count; i++)
			if (results[i].status != SQSQ_DUPLICATE)
				fault("a duplicate got in", *(const struct letter *)batch[i].body);
	}
	sqsq_close(queue);
}

static void audit_round(struct letter letter)
{
	uint32_t last = highest[letter.source][letter.round];

	for (letter.number = 1; letter.number <= last; letter.number++)
		if (!places[letter.source][letter.round][letter.number])
			fault("in no queue, though a later one is", letter);
	letter.number = 1;
	if (sources[letter.source].fifo)
		send_again(letter, last);
	printf("has %s %u %u\n", sources[letter.source].name, letter.round, last);
}

void audit(uint32_t round)
{
	read_queue("done", IN_DONE, NULL);
	for (uint32_t i = 0; i < SOURCES; i++) {
		const struct source *source = &sources[i];

		read_queue(source->dlq, IN_DLQ, NULL);
		if (!source->fifo)
			read_queue(source->name, IN_SOURCE, NULL);
		for (char group[] = "g0"; source->fifo && group[1] < '0' + GROUPS; group[1]++)
			read_queue(source->name, IN_SOURCE, group);
		for (uint32_t earlier = 1; earlier < round; earlier++)
			audit_round((struct letter){ i, earlier, 0 });
	}
}

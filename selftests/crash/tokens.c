// SPDX-License-Identifier: GPL-2.0
/*
 * A few tokens go to and fro between two queues. One set moves by exchanges, so each of its
 * tokens must come back once. The other moves by posts and then deletes, so its tokens may come
 * back twice, but a save that had the deletes without the posts would lose them.
 */
#include <errno.h>
#include <unistd.h>

#include "crash.h"

#define TOKENS		8
#define ALL_TOKENS	((1U << TOKENS) - 1)
/* Each cut can leave one more copy of the posted tokens. */
#define COPIES_MAX	128

static const char *const exchanged[] = { "exchanged-left", "exchanged-right" };
static const char *const posted[] = { "posted-left", "posted-right" };

static void create_set(const char *const names[2])
{
	struct sqsq *left;

	create(names[0], NULL);
	create(names[1], NULL);
	left = open_queue(names[0]);
	for (uint8_t token = 0; token < TOKENS; token++)
		must(sqsq_send(left, &(struct sqsq_outgoing){ &token, .body_len = 1 }, NULL),
		     "send");
	sqsq_close(left);
}

void create_tokens(void)
{
	create_set(exchanged);
	create_set(posted);
}

static unsigned int bit_of(const struct sqsq_message *message)
{
	return 1U << *(const uint8_t *)message->body;
}

/* Returns how many messages the two queues have, or 0 if a token is missing. */
static unsigned int count_set(const char *const names[2])
{
	unsigned int total = 0, seen = 0;

	for (int side = 0; side < 2; side++) {
		struct sqsq *queue = open_queue(names[side]);
		struct sqsq_message page[COPIES_MAX];
		int count = must(sqsq_peek(queue, NULL, 0, page, COPIES_MAX), "peek");

		for (int i = 0; i < count; i++)
			seen |= bit_of(&page[i]);
		total += count;
		sqsq_close(queue);
	}
	return seen == ALL_TOKENS ? total : 0;
}

void audit_tokens(void)
{
	if (count_set(exchanged) != TOKENS)
		must(-EBADMSG, "half an exchange has come back");
	if (!count_set(posted))
		must(-EBADMSG, "a delete has come back without the post before it");
}

static void move_by_exchanges(struct sqsq *from, struct sqsq *to)
{
	struct sqsq_message message;
	struct sqsq_outgoing copy;
	struct sqsq_lease_op lease = {};
	struct sqsq_output output = { to, &copy, .count = 1 };
	struct sqsq_exchange_options options = {
		&output, 1, .receive = { .deletes = &lease, .delete_count = 1 },
	};
	int count = must(sqsq_receive(from, &message, 1, NULL), "receive");

	while (count) {
		copy = sqsq_forward(&message);
		lease.handle = message.handle;
		count = must(sqsq_exchange(from, &options, &message, 1), "exchange");
	}
}

static void move_by_posts(struct sqsq *from, struct sqsq *to)
{
	struct sqsq_message messages[COPIES_MAX];
	int count = must(sqsq_receive(from, messages, COPIES_MAX, NULL), "receive");
	unsigned int seen = 0;

	for (int i = 0; i < count; i++) {
		struct sqsq_outgoing copy = sqsq_forward(&messages[i]);

		if (!(seen & bit_of(&messages[i])))
			must(sqsq_post(to, &copy, 0), "post");
		seen |= bit_of(&messages[i]);
	}
	for (int i = 0; i < count; i++)
		must(sqsq_delete(from, &messages[i].handle), "delete");
	/* This leaves the posts in their ring for most of the time. */
	usleep(1000);
}

static void start_mover(const char *const names[2], void (*move)(struct sqsq *, struct sqsq *))
{
	struct sqsq *queues[2];

	if (fork())
		return;
	queues[0] = open_queue(names[0]);
	queues[1] = open_queue(names[1]);
	/* It must not hold up the keeper, whose delays the ledger judges. */
	must(nice(19), "nice");
	for (int from = 0;; from = !from)
		move(queues[from], queues[!from]);
}

void start_moving_tokens(void)
{
	start_mover(exchanged, move_by_exchanges);
	start_mover(posted, move_by_posts);
}

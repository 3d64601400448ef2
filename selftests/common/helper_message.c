// SPDX-License-Identifier: GPL-2.0
/* Messages as words, so that a test reads like a row of the specification. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "helpers.h"

#define PAGE 64

/* All that this process has learnt of one word. */
static struct history {
	const char *word;
	struct sqsq_send_result sent;
	struct sqsq_message got, peeked;
	struct sqsq_redrive_result redriven;
	struct history *next;
} *histories;

static struct history *history_of(const char *word)
{
	struct history *history;

	for (history = histories; history; history = history->next)
		if (strcmp(history->word, word) == 0)
			return history;
	history = zeroed(1, sizeof(*history));
	history->word = text("%s", word);
	history->next = histories;
	histories = history;
	return history;
}

/* A check of a field that was never filled in would pass by accident. */
static void require(bool happened, const char *word, const char *event)
{
	if (!happened)
		give_up("%s was never %s", word, event);
}

const struct sqsq_send_result *sent(const char *word)
{
	require(history_of(word)->sent.status, word, "sent");
	return &history_of(word)->sent;
}

const struct sqsq_message *got(const char *word)
{
	require(history_of(word)->got.body, word, "received");
	return &history_of(word)->got;
}

const struct sqsq_message *peeked(const char *word)
{
	require(history_of(word)->peeked.body, word, "peeked at");
	return &history_of(word)->peeked;
}

const struct sqsq_redrive_result *redriven(const char *word)
{
	require(history_of(word)->redriven.status, word, "reported by a redrive");
	return &history_of(word)->redriven;
}

const struct sqsq_handle *handle_of(const char *word)
{
	return &got(word)->handle;
}

bool same_id(struct sqsq_id one, struct sqsq_id other)
{
	return one.queue == other.queue && one.sequence == other.sequence;
}

static void for_each_word(int (*step)(struct sqsq *, const char *), const char *verb,
			  struct sqsq *queue, const char *words)
{
	char *rest = text("%s", words);

	while (rest) {
		const char *word = strsep(&rest, " ");
		int status = step(queue, word);

		if (status != SQSQ_DONE)
			give_up("%s %s: %s", verb, word,
				status < 0 ? sqsq_strerror(status) : text("status %d", status));
	}
}

int try_put_with(struct sqsq *queue, const char *word, struct sqsq_outgoing message,
		 uint64_t wait_ns)
{
	struct sqsq_send_result *result = &history_of(word)->sent;
	int group_len = (int)strcspn(word, "0123456789:");

	message.body = word;
	message.body_len = strlen(word);
	if (!message.group && group_len)
		message.group = text("%.*s", group_len, word);
	sqsq_send_batch(queue, &message, 1, result, wait_ns);
	return result->status;
}

int try_put_waiting(struct sqsq *queue, const char *word, uint64_t wait_ns)
{
	return try_put_with(queue, word, (struct sqsq_outgoing){}, wait_ns);
}

static int put_word(struct sqsq *queue, const char *word)
{
	return try_put(queue, word);
}

void put(struct sqsq *queue, const char *words)
{
	for_each_word(put_word, "put", queue, words);
}

int fill(struct sqsq *queue)
{
	int count = 0, status;

	configure(queue, .max_bytes = gauges(queue).bytes + 8 * KIB);
	while ((status = put_word(queue, "full0")) == SQSQ_DONE)
		count++;
	if (status != -SQSQ_E_FULL || !count)
		give_up("the queue took %d messages and then: %s", count, sqsq_strerror(status));
	return count;
}

static const char *append(const char *words, const char *word)
{
	return text("%s%s%s", words, *words ? " " : "", word);
}

static const char *remember(const struct sqsq_message *messages, int count, bool leased)
{
	const char *words = "";

	for (int i = 0; i < count; i++) {
		struct history *history = history_of(messages[i].body);
		struct sqsq_message *copy = leased ? &history->got : &history->peeked;

		*copy = messages[i];
		copy->body = history->word;
		copy->group = text("%s", messages[i].group);
		copy->dedup_id = text("%s", messages[i].dedup_id);
		copy->attributes = memcpy(zeroed(copy->attributes_len + 1, 1),
					  messages[i].attributes, copy->attributes_len);
		words = append(words, history->word);
	}
	return count < 0 ? sqsq_strerror(count) : words;
}

const char *take_with(struct sqsq *queue, unsigned int max,
		      const struct sqsq_receive_options *options)
{
	struct sqsq_message *messages = zeroed(max, sizeof(*messages));

	return remember(messages, sqsq_receive(queue, messages, max, options), true);
}

static void take_exactly(struct sqsq *queue, const char *words)
{
	unsigned int count = 1;
	const char *taken;

	for (const char *letter = words; *letter; letter++)
		count += *letter == ' ';
	taken = take(queue, count);
	if (strcmp(taken, words) != 0)
		give_up("expected to receive \"%s\", not \"%s\"", words, taken);
}

void put_and_take(struct sqsq *queue, const char *words)
{
	put(queue, words);
	take_exactly(queue, words);
}

const char *peek(struct sqsq *queue, const struct sqsq_selector *select)
{
	struct sqsq_message messages[PAGE];

	return remember(messages, sqsq_peek(queue, select, 0, messages, PAGE), false);
}

static int delete_word(struct sqsq *queue, const char *word)
{
	return sqsq_delete(queue, handle_of(word));
}

void finish(struct sqsq *queue, const char *words)
{
	for_each_word(delete_word, "delete", queue, words);
}

static int release_word(struct sqsq *queue, const char *word)
{
	return sqsq_change_visibility(queue, handle_of(word), 0);
}

void release(struct sqsq *queue, const char *words)
{
	for_each_word(release_word, "release", queue, words);
}

static int reject_word(struct sqsq *queue, const char *word)
{
	return sqsq_reject(queue, handle_of(word));
}

void reject(struct sqsq *queue, const char *words)
{
	for_each_word(reject_word, "reject", queue, words);
}

void extend(struct sqsq *queue, const char *word, uint64_t visibility_ns)
{
	must(sqsq_change_visibility(queue, handle_of(word), visibility_ns));
}

void fail_delivery(struct sqsq *queue, const char *word, int times)
{
	for (int i = 0; i < times; i++) {
		take_exactly(queue, word);
		release(queue, word);
	}
}

static int put_and_reject_word(struct sqsq *queue, const char *word)
{
	put_and_take(queue, word);
	return reject_word(queue, word);
}

void put_and_reject(struct sqsq *queue, const char *words)
{
	for_each_word(put_and_reject_word, "reject", queue, words);
}

const struct sqsq_selector *by_group(const char *group)
{
	struct sqsq_selector *select = zeroed(1, sizeof(*select));

	snprintf(select->group, sizeof(select->group), "%s", group);
	return select;
}

const struct sqsq_selector *by_id(const char *word)
{
	struct sqsq_selector *select = zeroed(1, sizeof(*select));

	select->id = sent(word)->id;
	return select;
}

const char *list_groups(struct sqsq *queue, unsigned int flags)
{
	struct sqsq_group_info groups[PAGE];
	const char *names = "";
	long count;

	for (; (count = must(sqsq_groups(queue, flags, groups, PAGE))); flags |= SQSQ_CONTINUE)
		for (long i = 0; i < count; i++)
			names = append(names, groups[i].name);
	return names;
}

struct sqsq_group_info group_info(struct sqsq *queue, const char *name)
{
	struct sqsq_group_info group;

	for (unsigned int flags = 0; must(sqsq_groups(queue, flags, &group, 1));
	     flags = SQSQ_CONTINUE)
		if (strcmp(group.name, name) == 0)
			return group;
	give_up("the group \"%s\" is not listed", name);
}

int try_redrive_with(struct sqsq *dlq, struct redrive_options options)
{
	struct sqsq_redrive_result results[PAGE];
	int count, moved = 0;

	while ((count = sqsq_redrive(dlq, options.select, options.to, options.flags, results,
				     options.page ?: PAGE)) > 0) {
		for (int i = 0; i < count; i++) {
			moved += results[i].status == SQSQ_DONE;
			for (struct history *known = histories; known; known = known->next)
				if (same_id(known->sent.id, results[i].id))
					known->redriven = results[i];
		}
		options.flags |= SQSQ_CONTINUE;
	}
	return count ?: moved;
}

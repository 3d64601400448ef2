// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Tags
 *
 * A queue's tags are one block, laid out as SQSQ_IOC_TAGS returns them, that never
 * changes. A change builds a new block without the lock and swaps it in, so a reader
 * needs only a reference to see all of a change or none.
 */
#include <linux/sched/signal.h>

#include "core/admin.h"

/* The keys of a set of tags, in order. Each has its value after it. */
struct index {
	const char *keys[SQSQ_TAGS_MAX];
	unsigned int count;
};

/* Returns NULL if the next string is missing or longer than @max. */
static const char *take_string(struct sqsq_strings *strings, size_t max)
{
	const char *start = strings->next;
	const char *nul = memchr(start, 0, min_t(size_t, strings->end - start, max + 1));

	if (!nul)
		return NULL;
	strings->next = nul + 1;
	return start;
}

/* The size of a key, its value and their NULs. */
size_t sqsq_tag_size(const char *key)
{
	size_t key_size = strlen(key) + 1;

	return key_size + strlen(key + key_size) + 1;
}

/* Takes @key out if it is there, and returns the place where it belongs. */
static unsigned int take_out(struct index *index, const char *key)
{
	unsigned int at = 0;

	while (at < index->count && strcmp(index->keys[at], key) < 0)
		at++;
	if (at < index->count && !strcmp(index->keys[at], key))
		memmove(&index->keys[at], &index->keys[at + 1],
			(--index->count - at) * sizeof(key));
	return at;
}

static int edit(struct index *index, struct sqsq_strings list, bool set)
{
	while (list.next < list.end) {
		const char *key = take_string(&list, SQSQ_TAG_KEY_MAX);
		unsigned int at;

		if (!key || !*key || (set && !take_string(&list, SQSQ_TAG_VALUE_MAX)))
			return -SQSQ_E_TAG;
		at = take_out(index, key);
		cond_resched();
		if (!set)
			continue;
		if (index->count == SQSQ_TAGS_MAX)
			return -SQSQ_E_TAGS;
		memmove(&index->keys[at + 1], &index->keys[at],
			(index->count++ - at) * sizeof(key));
		index->keys[at] = key;
	}
	return 0;
}

/* Returns new tags, NULL if none is left, or an error. @old may be NULL. */
struct sqsq_tags *sqsq_tags_merge(const struct sqsq_tags *old, struct sqsq_strings remove,
				  struct sqsq_strings set)
{
	struct index index = { .count = old ? old->count : 0 };
	struct sqsq_tags *tags;
	size_t len = 0;
	unsigned int i;
	int err;

	for (i = 0; i < index.count; i++, len += sqsq_tag_size(old->pairs + len))
		index.keys[i] = old->pairs + len;
	err = edit(&index, remove, false) ?: edit(&index, set, true);
	if (err || !index.count)
		return ERR_PTR(err);

	for (i = 0, len = 0; i < index.count; i++)
		len += sqsq_tag_size(index.keys[i]);
	tags = kzalloc(struct_size(tags, pairs, len), SQSQ_GFP);
	if (!tags)
		return ERR_PTR(-ENOMEM);
	refcount_set(&tags->references, 1);
	for (; tags->count < index.count; tags->count++, tags->len += len) {
		len = sqsq_tag_size(index.keys[tags->count]);
		memcpy(tags->pairs + tags->len, index.keys[tags->count], len);
	}
	return tags;
}

static unsigned long cost_of(const struct sqsq_tags *tags)
{
	return tags ? kmalloc_size_roundup(struct_size(tags, pairs, tags->len)) : 0;
}

void sqsq_tags_put(struct sqsq_tags *tags)
{
	if (tags && refcount_dec_and_test(&tags->references))
		kfree(tags);
}

/* Takes over the reference to @tags, and counts them without asking for room. */
void sqsq_tags_replace(struct sqsq_queue *q, struct sqsq_tags *tags)
{
	lockdep_assert_held(&q->lock);
	q->budget.used += cost_of(tags) - q->tag_bytes;
	q->tag_bytes = cost_of(tags);
	sqsq_tags_put(q->tags);
	q->tags = tags;
}

/* Leaves a reference, or NULL, in *@tags. */
int sqsq_tags_get(struct sqsq_queue *q, struct sqsq_tags **tags)
{
	int err;

	sqsq_queue_lock(q);
	err = sqsq_queue_refusal(q);
	*tags = err ? NULL : q->tags;
	if (*tags)
		refcount_inc(&(*tags)->references);
	sqsq_queue_unlock(q);
	return err;
}

/* The quotas apply but max_bytes does not, as a full queue is one that people want to mark. */
static int swap_in(struct sqsq_queue *q, const struct sqsq_tags *old, struct sqsq_tags *tags)
{
	long growth = cost_of(tags) - cost_of(old);
	int err;

	sqsq_queue_lock(q);
	err = sqsq_queue_refusal(q) ?: q->tags == old ? 0 : -EAGAIN;
	if (!err && growth > 0 && q->budget.used + growth > q->budget.covered)
		err = sqsq_budget_cover(&q->budget, growth);
	if (err)
		sqsq_tags_put(tags);
	else
		sqsq_tags_replace(q, tags);
	/* A message that a sender waits with may no longer fit at all. */
	sqsq_wake_all_senders(q);
	sqsq_queue_unlock(q);
	return err;
}

int sqsq_tags_change(struct sqsq_queue *q, struct sqsq_strings remove, struct sqsq_strings set)
{
	struct sqsq_tags *old, *tags;
	int err;

	do {
		err = fatal_signal_pending(current) ? -EINTR : sqsq_tags_get(q, &old);
		if (err)
			break;
		tags = sqsq_tags_merge(old, remove, set);
		err = IS_ERR(tags) ? PTR_ERR(tags) : swap_in(q, old, tags);
		sqsq_tags_put(old);
	} while (err == -EAGAIN);
	return err;
}

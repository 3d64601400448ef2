// SPDX-License-Identifier: GPL-2.0
/*
 * A radix sort. For a million messages it takes two passes where list_sort()
 * takes twenty, each of which follows a pointer to every message.
 */
#include "arrivals.h"

#define DIGIT_BITS	10
#define BUCKETS		BIT(DIGIT_BITS)

enum sort_key { SEQUENCE, TIME };

static __always_inline s64 key_of(const struct sqsq_message *message, enum sort_key key)
{
	return key == TIME ? message->arrived : message->sequence;
}

static __always_inline void give_way(unsigned int *steps)
{
	if (++*steps % SQSQ_BATCH_MAX == 0)
		cond_resched();
}

static __always_inline void sort_by_digit(struct list_head *messages, struct list_head *buckets,
					  enum sort_key key, s64 least, unsigned int shift)
{
	struct sqsq_message *message, *next;
	unsigned int i, steps = 0;

	for (i = 0; i < BUCKETS; i++)
		INIT_LIST_HEAD(&buckets[i]);
	list_for_each_entry_safe(message, next, messages, in_queue) {
		u64 digits = key_of(message, key) - least;

		sqsq_link_before(&message->in_queue, &buckets[(digits >> shift) % BUCKETS]);
		give_way(&steps);
	}
	INIT_LIST_HEAD(messages);
	for (i = 0; i < BUCKETS; i++)
		list_splice_tail(&buckets[i], messages);
}

/* Messages with equal keys keep their order. */
static __always_inline void sort_by(struct list_head *messages, struct list_head *buckets,
				    enum sort_key key)
{
	s64 least = S64_MAX, most = S64_MIN;
	unsigned int shift, steps = 0;
	struct sqsq_message *message;
	bool sorted = true;

	list_for_each_entry(message, messages, in_queue) {
		sorted &= key_of(message, key) >= most;
		least = min(least, key_of(message, key));
		most = max(most, key_of(message, key));
		give_way(&steps);
	}
	for (shift = 0; !sorted && shift < fls64(most - least); shift += DIGIT_BITS)
		sort_by_digit(messages, buckets, key, least, shift);
}

static bool has_equal_neighbours(struct list_head *messages)
{
	struct sqsq_message *message;
	unsigned int steps = 0;
	u64 previous = 0;

	list_for_each_entry(message, messages, in_queue) {
		if (message->sequence == previous)
			return true;
		previous = message->sequence;
		give_way(&steps);
	}
	return false;
}

/* A batch arrives at one time. Unless a message has come back, the second sort finds no work. */
int sqsq_sort_arrivals(struct list_head *messages)
{
	struct list_head *buckets = kmalloc_array(BUCKETS, sizeof(*buckets), SQSQ_GFP);
	bool repeats;

	if (!buckets)
		return -ENOMEM;
	sort_by(messages, buckets, SEQUENCE);
	repeats = has_equal_neighbours(messages);
	sort_by(messages, buckets, TIME);
	kfree(buckets);
	return repeats ? -SQSQ_E_DAMAGED : 0;
}

// SPDX-License-Identifier: GPL-2.0
/* Allocating large bodies, going through them, and taking the SHA-256 of any body. */
#include <crypto/hash.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "compat.h"
#include "util/body.h"
#include "util/slab.h"

/* The most that the first segment can hold. */
#define FIRST_MAX (SQSQ_OBJECT_MAX - sizeof(struct sqsq_body))

/* Before Linux 6.16 only the crypto API uses the CPU's SHA instructions. */
MODULE_SOFTDEP("pre: sha256");

static struct crypto_shash *sha256_algorithm;

static unsigned int order_of(const struct sqsq_segment *segment)
{
	return get_order(sizeof(*segment) + segment->len);
}

/* Frees a segment, and returns the next one of its chain. */
static struct sqsq_segment *free_segment(struct sqsq_segment *segment)
{
	struct sqsq_segment *next = segment->next;

	free_pages((unsigned long)segment, order_of(segment));
	return next;
}

static void free_segments(struct sqsq_segment *segment)
{
	while (segment)
		segment = free_segment(segment);
}

/* Takes a segment of that @order from a chain, in which the largest come first. */
static struct sqsq_segment *reuse_segment(struct sqsq_segment **chain, unsigned int order)
{
	struct sqsq_segment *segment;

	while (*chain && order_of(*chain) > order)
		*chain = free_segment(*chain);
	segment = *chain;
	if (!segment || order_of(segment) < order)
		return NULL;
	*chain = segment->next;
	return segment;
}

/* Gets the largest block of pages that @len bytes can fill, or else a single page. */
static struct sqsq_segment *get_segment(size_t len, struct sqsq_body *spare)
{
	unsigned int order = min(ilog2(len / PAGE_SIZE ?: 1), PAGE_ALLOC_COSTLY_ORDER);
	struct sqsq_segment *segment = spare ? reuse_segment(&spare->first.next, order) : NULL;

	/* Several pages at once are cheaper, but are not worth reclaiming memory for. */
	if (!segment && order)
		segment = (void *)__get_free_pages(SQSQ_GFP_NOWAIT | __GFP_COMP, order);
	if (!segment) {
		order = 0;
		segment = (void *)__get_free_page(SQSQ_GFP);
	}
	if (segment)
		*segment = (struct sqsq_segment){
			.len = min(len, (PAGE_SIZE << order) - sizeof(*segment)),
		};
	return segment;
}

/*
 * May sleep. The lengths are within SQSQ_MAX_MESSAGE_MAX. It reuses what it can of
 * @spare, unless that is NULL, and frees the rest. The caller writes every byte.
 * Returns NULL without memory.
 */
struct sqsq_body *sqsq_body_alloc(u32 attributes_len, u32 body_len, struct sqsq_body *spare)
{
	struct sqsq_body head = { REFCOUNT_INIT(1), attributes_len, body_len }, *body = NULL;
	struct sqsq_segment *last = &head.first;
	size_t left = attributes_len + body_len;
	struct sqsq_body *usable;

	rcu_read_lock();
	head.cgroup = sqsq_current_cgroup();
	rcu_read_unlock();
	usable = spare && spare->cgroup == head.cgroup ? spare : NULL;
	for (; left > FIRST_MAX; left -= last->len) {
		last->next = get_segment(left, usable);
		last = last->next;
		if (!last)
			goto out;
		head.cost += PAGE_SIZE << order_of(last);
	}
	head.first.len = left;
	head.class = sqsq_class_for(ALIGN(sizeof(head) + left, 8));
	head.cost += sqsq_class_size(head.class);
	if (usable && usable->class == head.class) {
		free_segments(spare->first.next);
		swap(body, spare);
	} else {
		body = kmem_cache_alloc(sqsq_slab_cache(head.class), SQSQ_GFP);
	}
out:
	if (spare)
		sqsq_body_free(spare);
	if (body)
		*body = head;
	else
		free_segments(head.first.next);
	return body;
}

void sqsq_body_free(struct sqsq_body *body)
{
	free_segments(body->first.next);
	kmem_cache_free(sqsq_slab_cache(body->class), body);
}

/* Returns the next contiguous bytes, at most *@len of them, and moves past them. */
u8 *sqsq_body_next_span(struct sqsq_body_reader *reader, size_t *len)
{
	if (reader->offset == reader->segment->len)
		*reader = (struct sqsq_body_reader){ reader->segment->next };
	*len = min(*len, reader->segment->len - reader->offset);
	reader->offset += *len;
	return (u8 *)(reader->segment + 1) + reader->offset - *len;
}

int __init sqsq_digest_init(void)
{
	sha256_algorithm = crypto_alloc_shash("sha256", 0, 0);
	return PTR_ERR_OR_ZERO(sha256_algorithm);
}

void sqsq_digest_exit(void)
{
	crypto_free_shash(sha256_algorithm);
}

int sqsq_digest_bytes(const void *bytes, size_t len, char id[SQSQ_BODY_ID_LEN])
{
	u8 digest[SHA256_DIGEST_SIZE];
	int err = crypto_shash_tfm_digest(sha256_algorithm, bytes, len, digest);

	bin2hex(id, digest, err ? 0 : sizeof(digest));
	return err;
}

/* Hashes the body without its attributes. May sleep. */
int sqsq_digest_body(const struct sqsq_body *body, char id[SQSQ_BODY_ID_LEN])
{
	SHASH_DESC_ON_STACK(state, sha256_algorithm);
	size_t attributes = body->attributes_len;
	const struct sqsq_segment *segment;
	u8 digest[SHA256_DIGEST_SIZE];
	int err;

	state->tfm = sha256_algorithm;
	err = crypto_shash_init(state);
	for (segment = &body->first; segment && !err; segment = segment->next) {
		size_t skipped = min(attributes, segment->len);

		attributes -= skipped;
		err = crypto_shash_update(state, (const u8 *)(segment + 1) + skipped,
					  segment->len - skipped);
		cond_resched();
	}
	err = err ?: crypto_shash_final(state, digest);
	bin2hex(id, digest, err ? 0 : sizeof(digest));
	return err;
}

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

static void free_pages_of(struct sqsq_segment *segment)
{
	while (segment) {
		struct sqsq_segment *next = segment->next;

		free_pages((unsigned long)segment, order_of(segment));
		segment = next;
	}
}

/* Allocates the most pages that @len bytes fill, or else one page. */
static struct sqsq_segment *alloc_pages_for(size_t len)
{
	unsigned int order = min(ilog2(len / PAGE_SIZE ?: 1), PAGE_ALLOC_COSTLY_ORDER);
	struct sqsq_segment *segment = NULL;

	/* Several pages at once are cheaper, but not worth a struggle. */
	if (order)
		segment = (void *)__get_free_pages(SQSQ_GFP_NOWAIT | __GFP_COMP, order);
	if (!segment) {
		order = 0;
		segment = (void *)__get_free_page(SQSQ_GFP);
	}
	if (segment)
		segment->len = min(len, (PAGE_SIZE << order) - sizeof(*segment));
	return segment;
}

/* May sleep. The lengths are within SQSQ_MAX_MESSAGE_MAX. Returns NULL without memory. */
struct sqsq_body *sqsq_body_alloc(u32 attributes_len, u32 body_len)
{
	size_t left = attributes_len + body_len, cost = 0;
	struct sqsq_segment *pages = NULL, *segment;
	struct sqsq_body *body;
	unsigned int class;

	for (; left > FIRST_MAX; left -= segment->len) {
		segment = alloc_pages_for(left);
		if (!segment)
			goto fail;
		segment->next = pages;
		pages = segment;
		cost += PAGE_SIZE << order_of(segment);
	}
	class = sqsq_class_for(ALIGN(sizeof(*body) + left, 8));
	body = kmem_cache_alloc(sqsq_slab_cache(class), SQSQ_GFP);
	if (!body)
		goto fail;
	*body = (struct sqsq_body){
		.references = REFCOUNT_INIT(1),
		.attributes_len = attributes_len,
		.body_len = body_len,
		.cost = cost + sqsq_class_size(class),
		.class = class,
		.first = { pages, left },
	};
	return body;
fail:
	free_pages_of(pages);
	return NULL;
}

void sqsq_body_free(struct sqsq_body *body)
{
	free_pages_of(body->first.next);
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

/* Leaves the attributes out. May sleep. */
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

// SPDX-License-Identifier: MIT
/*
 * Posting: appending a record to the descriptor's ring, which <linux/sqsq.h> describes.
 * The module cannot refuse a post afterwards. So only a message that is certainly valid
 * goes into the ring. Any other is sent with an ioctl, for the module to check.
 */
#include <endian.h>
#include <sys/mman.h>

#include "pack.h"

#define RING_ROOM (SQSQ_RING_SIZE - sizeof(struct sqsq_ring))
#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* This has a page of its own that fork() zeroes, so that a child never uses its parent's ring. */
struct sqsq_poster {
	atomic_flag in_use;	/* guards the rest; a thread that finds it set just sends */
	bool tried;		/* we have tried to map the ring */
	unsigned int rebinds;	/* the queue's @rebinds at that time */
	struct sqsq_ring *ring;
};

static struct sqsq_poster *add_poster(struct sqsq *queue)
{
	struct sqsq_poster *other = NULL, *poster;

	poster = mmap(NULL, sizeof(*poster), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (poster == MAP_FAILED)
		return NULL;
	if (!madvise(poster, sizeof(*poster), MADV_WIPEONFORK) &&
	    atomic_compare_exchange_strong(&queue->poster, &other, poster))
		return poster;
	munmap(poster, sizeof(*poster));
	return other;
}

static void unmap_ring(struct sqsq_poster *poster)
{
	if (poster->ring)
		munmap(poster->ring, SQSQ_RING_SIZE);
	poster->ring = NULL;
	poster->tried = false;
}

static void map_ring(struct sqsq *queue, struct sqsq_poster *poster)
{
	void *ring;

	unmap_ring(poster);
	poster->rebinds = queue->rebinds;
	poster->tried = true;
	ring = mmap(NULL, SQSQ_RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, queue->fd, 0);
	if (ring == MAP_FAILED)
		return;
	/* A child's copy would keep the descriptor open. */
	madvise(ring, SQSQ_RING_SIZE, MADV_DONTFORK);
	poster->ring = ring;
}

void sqsq_unmap_ring(struct sqsq *queue)
{
	struct sqsq_poster *poster = queue->poster;

	if (!poster || atomic_flag_test_and_set(&poster->in_use))
		return;
	unmap_ring(poster);
	atomic_flag_clear(&poster->in_use);
}

void sqsq_free_poster(struct sqsq *queue)
{
	sqsq_unmap_ring(queue);
	if (queue->poster)
		munmap(queue->poster, sizeof(struct sqsq_poster));
}

/* Whether each of @len bytes is from 0x21 to 0x7e. It reads whole words. */
static inline bool is_printable(const char *text, size_t len)
{
	uint64_t found = 0, word;

	for (; len >= sizeof(word); len -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		found |= (word + EACH_BYTE(1)) | (word - EACH_BYTE(0x21));
	}
	memcpy(&word, text, sizeof(word));
	word = le64toh(word);
	found |= ((word + EACH_BYTE(1)) | (word - EACH_BYTE(0x21))) & ((1ULL << 8 * len) - 1);
	return !(found & EACH_BYTE(0x80));
}

static inline bool has_fine_labels(const struct sqsq_ring *ring,
				   const struct sqsq_send_record *record)
{
	unsigned int group_len = record->group_len, id_len = record->dedup_id_len;

	if (!group_len)
		return !id_len && !(ring->flags & SQSQ_RING_FIFO);
	if (id_len ? !(ring->flags & SQSQ_RING_FIFO) : ring->flags & SQSQ_RING_NEEDS_DEDUP_ID)
		return false;
	return group_len <= SQSQ_LABEL_MAX && id_len <= SQSQ_LABEL_MAX &&
	       is_printable((const char *)(record + 1), group_len + id_len);
}

static inline bool is_small(const struct sqsq_ring *ring, const struct sqsq_outgoing *message)
{
	int64_t attributes_len = message->attribute_count ? sqsq_attributes_size(message) : 0;

	return message->body_len <= ring->max_message && attributes_len >= 0 &&
	       message->body_len + attributes_len <= ring->max_message;
}

static inline bool append_to_ring(struct sqsq_ring *ring, const struct sqsq_outgoing *message)
{
	_Atomic uint32_t *shared_tail = (_Atomic uint32_t *)&ring->tail;
	uint32_t tail = atomic_load_explicit(shared_tail, memory_order_acquire), new_tail;
	struct sqsq_packer packer;
	const char *end;
	char *record;

	/* With twice the largest record free, packing never turns to the heap. */
	if (tail > RING_ROOM - 2 * SQSQ_RECORD_MAX || !ring->records_left || message->delay_ns ||
	    !is_small(ring, message))
		return false;
	record = (char *)ring->records + tail;
	if (unlikely(!sqsq_is_plain(message)))
		sqsq_start_packing(&packer, record, 2 * SQSQ_RECORD_MAX, message, 1);
	end = sqsq_pack_one(&packer, record, message);
	if (!end || !has_fine_labels(ring, (const void *)record))
		return false;
	new_tail = end - (char *)ring->records;
	if (new_tail > ring->end || !atomic_compare_exchange_strong(shared_tail, &tail, new_tail))
		return false;
	ring->records_left--;
	return true;
}

__attribute__((noinline))
static int send_instead(struct sqsq *queue, struct sqsq_poster *poster,
			const struct sqsq_outgoing *message, uint64_t wait_ns)
{
	int result = 0;

	if (poster) {
		if (!poster->tried || poster->rebinds != queue->rebinds)
			map_ring(queue, poster);
		/* A child has no mapping, and must not reopen a ring that its parent writes to. */
		if (poster->ring)
			result = sqsq_send_and_open_ring(queue, message);
		atomic_flag_clear(&poster->in_use);
	}
	if (!result || (result == -SQSQ_E_FULL && wait_ns) || sqsq_should_rebind(queue, result))
		result = sqsq_send_batch(queue, message, 1, NULL, wait_ns);
	return result < 0 ? result : 0;
}

int sqsq_post(struct sqsq *queue, const struct sqsq_outgoing *message, uint64_t wait_ns)
{
	struct sqsq_poster *poster = queue->poster ?: add_poster(queue);

	if (unlikely(!poster ||
		     atomic_flag_test_and_set_explicit(&poster->in_use, memory_order_acquire)))
		return send_instead(queue, NULL, message, wait_ns);
	if (unlikely(!poster->ring || !append_to_ring(poster->ring, message)))
		return send_instead(queue, poster, message, wait_ns);
	atomic_flag_clear_explicit(&poster->in_use, memory_order_release);
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Segments
 *
 * Blobs are made of segments, which come from slab caches of their own. kmalloc()
 * would round a 4 KiB body and its header up to 8 KiB, and on most distributions
 * would zero memory that is about to be overwritten. A segment is not zeroed, so
 * only the bytes that were written to it may be read.
 */
#ifndef SQSQ_SEGMENT_H
#define SQSQ_SEGMENT_H

#include <linux/types.h>

struct sqsq_segment {
	struct sqsq_segment *next;
	u8 *data;
	u32 len;
	u32 class;
};

int sqsq_segment_init_caches(void);
void sqsq_segment_destroy_caches(void);
void *sqsq_segment_alloc(size_t header, size_t wanted, u32 *cost);
void sqsq_segment_free(struct sqsq_segment *segment);

#endif

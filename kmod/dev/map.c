// SPDX-License-Identifier: GPL-2.0
/* The memory of a descriptor's ring, which mmap() makes and the last close frees. */
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "dev/file.h"

#define RING_COST (SQSQ_RING_SIZE + SQSQ_RING_SCRATCH_SIZE + sizeof(struct sqsq_poster))

static void free_poster(struct sqsq_poster *poster)
{
	mem_cgroup_put(poster->memcg);
	vfree(poster->ring);
	kfree(poster->scratch);
	kfree(poster);
}

/* Returns NULL without memory. */
static struct sqsq_poster *make_poster(struct sqsq_client *client)
{
	struct sqsq_poster *poster = kzalloc(sizeof(*poster), SQSQ_GFP);

	if (!poster)
		return NULL;
	poster->client = client;
	poster->ring = __vmalloc(SQSQ_RING_SIZE, SQSQ_GFP | __GFP_ZERO);
	poster->scratch = kmalloc(SQSQ_RING_SCRATCH_SIZE, SQSQ_GFP);
	INIT_LIST_HEAD(&poster->link);
	if (!poster->ring || !poster->scratch) {
		free_poster(poster);
		return NULL;
	}
	poster->ring->tail = SQSQ_RING_CLOSED;
	return poster;
}

/* The mapping has its own references to the pages, and one to the file. */
static int map_ring(struct vm_area_struct *vma, struct sqsq_poster *poster)
{
	unsigned long at;
	int err = 0;

	for (at = 0; at < SQSQ_RING_SIZE && !err; at += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + at,
				     vmalloc_to_page((void *)poster->ring + at));
	return err;
}

int sqsq_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct sqsq_file *file = filp->private_data;
	struct sqsq_poster *poster;
	int err;

	if (!sqsq_file_queue(file) || !(file->rights & SQSQ_WRITE))
		return -EACCES;
	if (vma->vm_pgoff || vma->vm_end - vma->vm_start != SQSQ_RING_SIZE ||
	    !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (READ_ONCE(file->poster))
		return -EBUSY;
	if (sqsq_account_charge(file->client.account, RING_COST))
		return -EDQUOT;
	poster = make_poster(&file->client);
	err = poster ? map_ring(vma, poster) : -ENOMEM;
	if (!err && !cmpxchg(&file->poster, NULL, poster))
		return 0;
	if (poster)
		free_poster(poster);
	sqsq_account_adjust(file->client.account, -(long)RING_COST);
	return err ?: -EBUSY;
}

/* However a producer has died, its posts are queued here at the latest. */
void sqsq_file_free_ring(struct sqsq_file *file)
{
	if (!file->poster)
		return;
	sqsq_ring_close(file->poster);
	free_poster(file->poster);
	sqsq_account_adjust(file->client.account, -(long)RING_COST);
}

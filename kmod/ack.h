/* SPDX-License-Identifier: GPL-2.0 */
/* A consumer's answers to its leases: delete, change visibility and reject. */
#ifndef SQSQ_ACK_H
#define SQSQ_ACK_H

#include "file.h"

#define SQSQ_ACKS_STEP 32

/* A batch of answers, a step at a time. It is on the stack, so a delete needs no memory. */
struct sqsq_acks {
	struct sqsq_lease_op __user *user;	/* the first of those in @ops */
	unsigned int count;			/* in @ops */
	unsigned int failed;
	int first_error;			/* if any failed */
	struct sqsq_lease_op ops[SQSQ_ACKS_STEP];
};

int sqsq_acks_run(struct sqsq_queue *q, struct sqsq_acks *acks, unsigned int command,
		  unsigned int count);
void sqsq_acks_apply(struct sqsq_queue *q, struct sqsq_acks *acks, unsigned int command);

static inline void sqsq_acks_init(struct sqsq_acks *acks, u64 address)
{
	acks->user = u64_to_user_ptr(address);
	acks->count = 0;
	acks->failed = 0;
}

static __always_inline int sqsq_acks_read(struct sqsq_acks *acks, unsigned int count)
{
	acks->count = count;
	if (count == 1)
		return sqsq_read_words(acks->ops, acks->user, sizeof(*acks->ops));
	return sqsq_copy_in(acks->ops, sizeof(acks->ops), acks->user, count * sizeof(*acks->ops)) ?
	       -EFAULT : 0;
}

static __always_inline int sqsq_acks_write(const struct sqsq_acks *acks)
{
	const struct sqsq_lease_op *op = acks->ops, *end = op + acks->count;
	struct sqsq_lease_op __user *user = acks->user;

	if (!user_write_access_begin(user, acks->count * sizeof(*user)))
		return -EFAULT;
	for (; op < end; op++, user++)
		unsafe_put_user(op->status, &user->status, fault);
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The state function behind a receive: which messages it takes. */
#ifndef SQSQ_DELIVER_H
#define SQSQ_DELIVER_H

#include "lease.h"
#include "reply.h"

/* What one receive asks for, and has got so far. */
struct sqsq_delivery {
	struct sqsq_reply reply;
	unsigned int max;
	u32 needed;			/* set with SQSQ_E_SHORT_BUFFER */
	u64 visibility_ns;
	struct hlist_head *holder;	/* or NULL */
	bool one_per_group;
	bool has_attempt_id;
	bool repeated;			/* the reply repeats an earlier attempt's */
	unsigned int poisoned;		/* messages that it applied on_poison to */
	struct sqsq_fingerprint attempt_id;
};

int sqsq_deliver(struct sqsq_queue *q, struct sqsq_delivery *delivery);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The state function behind a redrive: moving one message out of a dlq. */
#ifndef SQSQ_REPLAY_H
#define SQSQ_REPLAY_H

#include "types.h"

struct sqsq_replay {
	struct sqsq_queue *dlq, *target;	/* both locked */
	bool as_new;		/* to a named queue, rather than back to its source */
	bool include_overtaken;
	bool dry_run;
	bool heads_only;	/* the target will keep the order in which they come */
	u64 visit;		/* marks the FIFO groups in which a message has had to stay */
};

int sqsq_replay(const struct sqsq_replay *replay, struct sqsq_message *message);

#endif

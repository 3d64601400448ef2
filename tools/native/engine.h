/* SPDX-License-Identifier: GPL-2.0 */
/* The module's engine inside this process: one descriptor, on one queue at a time. */
#ifndef ENGINE_H
#define ENGINE_H

#include "../../uapi/sqsq.h"

void engine_open(const char *name, struct sqsq_settings settings);
/* Fails the run if the queue leaves any memory or quota behind. */
void engine_close(void);

/* The handlers of the ioctls. Each returns a count, or a negated enum sqsq_error. */
int engine_send(struct sqsq_send_args *args);
int engine_receive(struct sqsq_receive_args *args);
int engine_delete(struct sqsq_lease_args *args);
int engine_change_visibility(struct sqsq_lease_args *args);

struct sqsq_stat engine_stat(void);

/* The engine's clock moves only by this. */
void engine_pass_time(__u64 ns);

#endif /* ENGINE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The environment of a job: our own, with the SQSQ_* variables of one message. */
#ifndef VARIABLES_H
#define VARIABLES_H

#include "sqsq.h"

/* The result is good until the next call. */
char *const *job_environment(const char *queue, const struct sqsq_message *message);

#endif

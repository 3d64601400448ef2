/* SPDX-License-Identifier: GPL-2.0 */
/* What dump and restore say of their transfer while it runs, when it fails, and at its end. */
#ifndef DUMP_PROGRESS_H
#define DUMP_PROGRESS_H

#include "command.h"
#include "sqsq.h"

struct transfer {
	struct sqsq_transfer *handle;
	const char *path;
	uint64_t next_report_ns;
};

struct transfer start_transfer(const char *path);
struct sqsq_progress progress_of(const struct transfer *transfer);
/* Returns @result, or if it is an error explains it and exits. */
int check_transfer(const struct transfer *transfer, int result);
/* Says nothing during a short run. */
void report_progress(struct transfer *transfer);
/* Waits until any keeper has saved what the transfer of @path has done. False means it failed. */
bool wait_for_keeper(const char *path);
/* Closes the transfer, and prints what was @done, such as "restored". */
void finish_transfer(struct transfer *transfer, const struct invocation *call, const char *done);

#endif

// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "cell.h"
#include "clock.h"
#include "dump_progress.h"
#include "keeper_state.h"
#include "output.h"
#include "report.h"
#include "text.h"

#define REPORT_INTERVAL SQSQ_SEC

struct transfer start_transfer(const char *path)
{
	struct transfer transfer = {
		.path = path,
		.next_report_ns = now_ns(CLOCK_MONOTONIC) + REPORT_INTERVAL,
	};

	check(sqsq_transfer_open(&transfer.handle), "");
	/* Whoever is not root hears that first, and not of the file. */
	progress_of(&transfer);
	return transfer;
}

struct sqsq_progress progress_of(const struct transfer *transfer)
{
	struct sqsq_progress progress;

	check(sqsq_get_progress(transfer->handle, &progress), "");
	return progress;
}

int check_transfer(const struct transfer *transfer, int result)
{
	struct sqsq_progress progress;

	if (result >= 0)
		return result;
	progress = progress_of(transfer);
	fail("%s: %s%s%s", transfer->path, progress.name, *progress.name ? ": " : "",
	     explain(result, progress.name));
}

void report_progress(struct transfer *transfer)
{
	uint64_t now = now_ns(CLOCK_MONOTONIC);
	struct sqsq_progress progress;

	if (now < transfer->next_report_ns)
		return;
	transfer->next_report_ns = now + REPORT_INTERVAL;
	progress = progress_of(transfer);
	report("%s: %" PRIu64 " of " COUNT_FORMAT, transfer->path,
	       (uint64_t)progress.messages_done, COUNT_OF(progress.messages, "message"));
}

bool wait_for_keeper(const char *path)
{
	struct sqsq_keeper_stat keeper;

	if (!sqsq_get_keeper_stat(&keeper) && keeper_is_lagging(&keeper))
		report("%s: waiting for the keeper, which is behind; see 'sqsq doctor'", path);
	if (sqsq_flush() != -SQSQ_E_UNSAVED)
		return true;
	report("%s: the keeper could not save this change; see 'sqsq doctor'", path);
	return false;
}

void finish_transfer(struct transfer *transfer, const struct invocation *call, const char *done)
{
	struct sqsq_progress progress = progress_of(transfer);
	char *path = escape(transfer->path, strlen(transfer->path));

	sqsq_transfer_close(transfer->handle);
	if (call->json)
		print_json(ROW(text_cell("file", path), number_cell("queues", progress.queues),
			       number_cell("messages", progress.messages)));
	else
		printf("%s: %s " COUNT_FORMAT " with " COUNT_FORMAT "\n", path, done,
		       COUNT_OF(progress.queues, "queue"), COUNT_OF(progress.messages, "message"));
	free(path);
	/* The exit status has to tell where the queues are, and they have moved by now. */
	excuse_output();
}

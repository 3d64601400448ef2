// SPDX-License-Identifier: GPL-2.0
/* delete, release, extend and reject: the commands that take handles. */
#include <stdlib.h>

#include "common/bytes/utf8.h"
#include "common/cell.h"
#include "common/queue.h"
#include "common/report.h"

enum { OPT_UNCOUNTED };

static const struct option_spec release_options[] = {
	[OPT_UNCOUNTED] = { "uncounted", .help = "the work never began, so this was no delivery" },
	{}
};

typedef int (*lease_action)(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count);

static const char *status_name(int status)
{
	switch (status) {
	case SQSQ_DONE:
		return "done";
	case SQSQ_LATE:
		return "late";
	case SQSQ_GONE:
	case -SQSQ_E_GONE:
		return "gone";
	case -SQSQ_E_STALE:
		return "stale";
	case -SQSQ_E_HANDLE:
		return "invalid";
	default:
		return "failed";
	}
}

static void print_outcome(const char *handle, int status)
{
	print_json(ROW(text_cell("handle", is_utf8(handle) ? handle : NULL),
		       text_cell("status", status_name(status))));
}

static void report_outcome(const struct queue *queue, const char *handle, int status)
{
	if (status == SQSQ_LATE) {
		report("%s: %s: deleted late, so another consumer may have had the message too",
		       queue->name, handle);
	} else if (status == SQSQ_GONE) {
		report("%s: %s: the message was gone already", queue->name, handle);
	} else if (status == -SQSQ_E_VISIBILITY) {
		report("%s: %s: %s; ask for less", queue->name, handle, sqsq_strerror(status));
	} else if (status < 0) {
		char *why = explain(status, queue->name);

		report("%s: %s: %s", queue->name, handle, why);
		free(why);
	}
}

/* One handle that is bad stops none of the others. */
static int act_on_handles(const struct invocation *call, const char *const *handles,
			  lease_action action, struct sqsq_lease_op request)
{
	struct queue queue = open_queue(call, SQSQ_READ);
	int exit_status = EXIT_SUCCESS;

	while (*handles) {
		struct sqsq_lease_op ops[SQSQ_BATCH_MAX];
		unsigned int count = 0;

		/* Text that is no handle leaves a zero one, which the module refuses as invalid. */
		for (; count < SQSQ_BATCH_MAX && handles[count]; count++) {
			ops[count] = request;
			sqsq_parse_handle(&ops[count].handle, handles[count]);
		}
		action(queue.handle, ops, count);
		for (unsigned int i = 0; i < count; i++, handles++) {
			if (call->json)
				print_outcome(*handles, ops[i].status);
			report_outcome(&queue, *handles, ops[i].status);
			if (ops[i].status < 0)
				exit_status = EXIT_FAILURE;
		}
	}
	return exit_status;
}

static int run_delete(const struct invocation *call)
{
	return act_on_handles(call, call->operands + 1, sqsq_delete_batch,
			      (struct sqsq_lease_op){});
}

static int run_release(const struct invocation *call)
{
	uint16_t flags = call->options[OPT_UNCOUNTED].given ? SQSQ_LEASE_UNCOUNTED : 0;

	return act_on_handles(call, call->operands + 1, sqsq_change_visibility_batch,
			      (struct sqsq_lease_op){ .flags = flags });
}

static int run_reject(const struct invocation *call)
{
	return act_on_handles(call, call->operands + 1, sqsq_reject_batch,
			      (struct sqsq_lease_op){});
}

static int run_extend(const struct invocation *call)
{
	uint64_t visibility_ns;

	if (!parse_value(&duration_type, call->operands[1], &visibility_ns))
		usage_error(call, "T is %s, not '%s'", duration_type.expected, call->operands[1]);
	return act_on_handles(call, call->operands + 2, sqsq_change_visibility_batch,
			      (struct sqsq_lease_op){ .visibility_ns = visibility_ns });
}

const struct command delete_command = {
	.name = "delete", .operands = "NAME HANDLE...", .min_operands = 2,
	.max_operands = ANY_NUMBER,
	.summary = "Delete messages that have been dealt with",
	.details = "The handles come from 'sqsq receive'. Once a lease is over, a standard queue\n"
		   "still deletes, and says it was late; a FIFO queue refuses the handle.\n",
	.run = run_delete,
};

const struct command release_command = {
	.name = "release", .operands = "NAME HANDLE...", .min_operands = 2,
	.max_operands = ANY_NUMBER,
	.summary = "End leases, so that the messages can be received again",
	.details = "The delivery counts towards the queue's max-receives, unless --uncounted is\n"
		   "given. The messages behind it in a FIFO group are released too.\n",
	.options = release_options, .run = run_release,
};

const struct command extend_command = {
	.name = "extend", .operands = "NAME T HANDLE...", .min_operands = 3,
	.max_operands = ANY_NUMBER,
	.summary = "Make leases end T from now",
	.details = "T is a duration, such as 90s or 5m. It may also shorten a lease. None\n"
		   "lasts beyond 12 hours after its receive.\n",
	.run = run_extend,
};

const struct command reject_command = {
	.name = "reject", .operands = "NAME HANDLE...", .min_operands = 2,
	.max_operands = ANY_NUMBER,
	.summary = "Give up on messages that can never succeed",
	.details = "The queue's on-poison applies at once: each moves to the dlq or is held.\n"
		   "The messages behind it in a FIFO group are released.\n",
	.run = run_reject,
};

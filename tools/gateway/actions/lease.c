// SPDX-License-Identifier: GPL-2.0
/* The actions that take receipt handles. A receipt handle is the module's handle as text. */
#include "batch.h"
#include "settings.h"

enum verb {
	DELETE,
	CHANGE_VISIBILITY,
};

static void read_op(const struct queue *queue, struct entry *entry, struct sqsq_lease_op *op,
		    enum verb verb, bool in_batch)
{
	struct fault *fault = &entry->fault;
	const char *handle = need_string(fault, entry->input, "ReceiptHandle");
	int seconds;

	*op = (struct sqsq_lease_op){};
	if (handle && sqsq_parse_handle(&op->handle, handle))
		fail(fault, INVALID_HANDLE, "'%.100s' is not a receipt handle.", handle);
	if (verb == DELETE)
		return;
	seconds = get_integer(fault, entry->input, "VisibilityTimeout", 0, VISIBILITY_MAX);
	if (seconds == ABSENT && !in_batch)
		fail(fault, MISSING_PARAMETER, "VisibilityTimeout is needed.");
	op->visibility_ns = seconds == ABSENT ? queue->stat.settings.visibility_ns :
						seconds * SQSQ_SEC;
}

static void judge(struct fault *fault, int status, bool in_batch)
{
	enum fault_kind kind = in_batch ? INVALID_HANDLE : INVALID_PARAMETER;

	if (status == -SQSQ_E_STALE)
		fail(fault, kind,
		     "The receipt handle has expired: its visibility timeout is over.");
	else if (status == -SQSQ_E_GONE)
		fail(fault, kind, "The message of that receipt handle does not exist any more.");
	else
		succeeded(fault, status);
}

static void act(struct request *request, struct entry *entries, unsigned int count, enum verb verb,
		bool in_batch)
{
	struct sqsq_lease_op ops[BATCH_MAX];
	struct entry *owners[BATCH_MAX];
	unsigned int good = 0;

	for (unsigned int i = 0; i < count; i++) {
		read_op(request->queue, &entries[i], &ops[good], verb, in_batch);
		if (!entries[i].fault.kind)
			owners[good++] = &entries[i];
	}
	if (!are_well_formed(request, entries, count) || !good)
		return;
	if (verb == DELETE)
		sqsq_delete_batch(request->queue->native, ops, good);
	else
		sqsq_change_visibility_batch(request->queue->native, ops, good);
	for (unsigned int i = 0; i < good; i++) {
		/*
		 * On a standard queue SQS takes a handle whose lease is over. Nothing changes
		 * here, since the message may be another consumer's by now.
		 */
		if (ops[i].status != -SQSQ_E_STALE || is_fifo(request->queue))
			judge(&owners[i]->fault, ops[i].status, in_batch);
	}
}

static void act_on_one(struct request *request, enum verb verb)
{
	struct entry entry;

	single_entry(request, &entry);
	act(request, &entry, 1, verb, false);
	stands_or_falls_with(request, &entry);
}

static void act_on_batch(struct request *request, enum verb verb)
{
	struct entry entries[BATCH_MAX];
	unsigned int count = read_entries(request, entries);

	act(request, entries, count, verb, true);
	put_entries(request, entries, count, NULL, NULL);
}

void delete_message(struct request *request)
{
	act_on_one(request, DELETE);
}

void delete_message_batch(struct request *request)
{
	act_on_batch(request, DELETE);
}

void change_message_visibility(struct request *request)
{
	act_on_one(request, CHANGE_VISIBILITY);
}

void change_message_visibility_batch(struct request *request)
{
	act_on_batch(request, CHANGE_VISIBILITY);
}

// SPDX-License-Identifier: GPL-2.0
/* Reading the entries of a batch, and writing their results. */
#include "common/sqs/text.h"
#include "batch.h"

#define ID_MAX 80

static void read_id(struct fault *fault, struct entry *entries, unsigned int index)
{
	const char *id = get_string(fault, entries[index].input, "Id") ?: "";
	size_t len = word_span(id);

	entries[index].id = id;
	if (!len || id[len] || len > ID_MAX)
		fail(fault, BATCH_ID_INVALID, "An entry's Id is 1 to %d letters, digits, - and _.",
		     ID_MAX);
	for (unsigned int i = 0; i < index; i++)
		if (equal(id, entries[i].id))
			fail(fault, BATCH_ID_REPEATED, "Two entries have the Id %s.", id);
}

unsigned int read_entries(struct request *request, struct entry entries[BATCH_MAX])
{
	struct fault *fault = &request->fault;
	const struct json *array = get_member(fault, request->input, "Entries", JSON_ARRAY);
	size_t count = length_of(array);
	unsigned int index = 0;

	if (!count)
		fail(fault, BATCH_EMPTY, "A batch needs at least one entry.");
	if (count > BATCH_MAX)
		fail(fault, BATCH_TOO_MANY, "A batch has at most %d entries, not %zu.", BATCH_MAX,
		     count);
	if (fault->kind)
		return 0;
	for_each_child(element, array) {
		entries[index].input = of_type(fault, element, JSON_OBJECT, "An entry");
		entries[index].fault.kind = NO_FAULT;
		read_id(fault, entries, index++);
	}
	return fault->kind ? 0 : index;
}

void single_entry(struct request *request, struct entry *entry)
{
	entry->input = request->input;
	entry->fault.kind = NO_FAULT;
}

bool stands_or_falls_with(struct request *request, const struct entry *entry)
{
	return !entry->fault.kind ||
	       fail(&request->fault, entry->fault.kind, "%s", entry->fault.message);
}

bool are_well_formed(struct request *request, const struct entry *entries, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (entries[i].fault.kind == MALFORMED_INPUT)
			stands_or_falls_with(request, &entries[i]);
	return !request->fault.kind;
}

static void put_failure(struct buffer *out, const struct entry *entry)
{
	begin_object(out, NULL);
	put_plain(out, "Id", entry->id);
	put_boolean(out, "SenderFault", is_senders_fault(entry->fault.kind));
	put_plain(out, "Code", codes_of(entry->fault.kind)->code);
	put_string(out, "Message", entry->fault.message);
	end_object(out);
}

/* SDKs retry a whole call by themselves, but leave failed entries to the program. */
static void fail_if_the_queue_refused_all(struct request *request, const struct entry *entries,
					  unsigned int count)
{
	const struct entry *refused = NULL;

	for (unsigned int i = 0; i < count; i++) {
		enum fault_kind kind = entries[i].fault.kind;

		if (!kind)
			return;
		if (!refused &&
		    (kind == ACCESS_DENIED || kind == NO_SUCH_QUEUE || !is_senders_fault(kind)))
			refused = &entries[i];
	}
	if (refused)
		stands_or_falls_with(request, refused);
}

void put_entries(struct request *request, const struct entry *entries, unsigned int count,
		 void (*put_result)(struct request *request, void *results, unsigned int index),
		 void *results)
{
	struct buffer *out = &request->reply;
	size_t array = begin_array(out, "Successful");

	fail_if_the_queue_refused_all(request, entries, count);
	for (unsigned int i = 0; i < count; i++) {
		if (entries[i].fault.kind)
			continue;
		begin_object(out, NULL);
		put_plain(out, "Id", entries[i].id);
		if (put_result)
			put_result(request, results, i);
		end_object(out);
	}
	end_array_or_omit(out, array);

	array = begin_array(out, "Failed");
	for (unsigned int i = 0; i < count; i++)
		if (entries[i].fault.kind)
			put_failure(out, &entries[i]);
	end_array_or_omit(out, array);
}

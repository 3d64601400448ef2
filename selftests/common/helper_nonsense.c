// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "chance.h"
#include "nonsense.h"

/* Wider than any record, since the module may write the end of one first. */
#define HOLE_SIZE (2UL * SQSQ_MAX_MESSAGE_MAX)

static struct request pristine[SHAPES];
static const char *filler;

static char *new_area(void)
{
	char *area = mmap(NULL, AREA_SIZE + HOLE_SIZE, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);

	must(mprotect(area, AREA_SIZE, PROT_READ | PROT_WRITE));
	return area;
}

struct workbench *new_workbench(void)
{
	struct workbench *bench = shared(sizeof(*bench));
	char *read_only = new_area();

	for (int i = 0; i < SHAPES; i++) {
		bench->requests[i] = new_request(shapes[i].number);
		pristine[i] = *bench->requests[i];
	}
	bench->input = new_area();
	bench->output = new_area();
	bench->shape = shapes;
	filler = memset(read_only, 'f', AREA_SIZE);
	must(mprotect(read_only, AREA_SIZE, PROT_READ));
	return bench;
}

/* ---- Plausible requests ------------------------------------------------ */

static uint64_t maybe(uint64_t value)
{
	return once_in(3) ? value : 0;
}

/* Few enough different ones to meet each other again. Returns the length. */
static size_t write_label(char *label, unsigned int variety)
{
	size_t len = once_in(16) ? SQSQ_LABEL_MAX : any_magnitude(3);

	memset(label, '0' + any_below(variety), len);
	return len;
}

static uint64_t place_input(struct workbench *bench, const void *bytes, size_t len)
{
	bench->input_len += len;
	return (uintptr_t)memcpy(bench->input + AREA_SIZE - bench->input_len, bytes, len);
}

static char *write_record(char *out, bool fifo, bool indirect)
{
	struct sqsq_send_record *record = (struct sqsq_send_record *)out;

	*record = (struct sqsq_send_record){
		.body_len = any_magnitude(indirect ? 13 : 7) - 1,
		.attributes_len = maybe(any_magnitude(indirect ? 12 : 5)),
		.flags = indirect ? SQSQ_INDIRECT : 0,
		.delay_ns = !fifo && once_in(8) ? any_magnitude(30) : 0,
	};
	out += sizeof(*record);
	if (indirect) {
		uintptr_t end = (uintptr_t)filler + AREA_SIZE;

		*(struct sqsq_indirect *)out = (struct sqsq_indirect){
			end - record->attributes_len, end - record->body_len,
		};
		out += sizeof(struct sqsq_indirect);
	}
	out += record->group_len = fifo || once_in(2) ? write_label(out, 2) : 0;
	out += record->dedup_id_len = fifo ? write_label(out, 40) : 0;
	if (!indirect)
		out = mempcpy(out, filler, record->attributes_len + record->body_len);
	return mempcpy(out, filler, -(uintptr_t)out % 8);
}

/* They take less than @room bytes. */
static struct sqsq_target place_records(struct workbench *bench, size_t room)
{
	static _Alignas(8) char records[AREA_SIZE];
	unsigned int wanted = any_magnitude(once_in(16) ? 7 : 2);
	bool fifo = strchr(bench->names[0], '.');
	struct sqsq_target placed = {};
	char *end = records;

	for (; placed.count < wanted && end < records + room - KIB / 2; placed.count++)
		end = write_record(end, fifo, once_in(6));
	placed.records_len = end - records;
	placed.records = place_input(bench, records, placed.records_len);
	return placed;
}

static void plan_send(struct workbench *bench, struct sqsq_send_args *args)
{
	struct sqsq_target placed = place_records(bench, AREA_SIZE);

	args->call.flags = maybe(SQSQ_OPEN_RING);
	args->records = placed.records;
	args->records_len = placed.records_len;
	args->count = placed.count;
}

static uint64_t place_ops(struct workbench *bench, unsigned int count, bool with_visibility)
{
	uint64_t first = (uintptr_t)bench->input;

	while (count--) {
		struct sqsq_lease_op op = {
			.handle = any_of(bench->seen).handle,
			.visibility_ns = with_visibility ? maybe(any_magnitude(46)) : 0,
		};

		first = place_input(bench, &op, sizeof(op));
	}
	return first;
}

static void plan_receive(struct workbench *bench, struct sqsq_receive_args *args)
{
	args->call.flags = maybe(any_below(2 * SQSQ_ONE_PER_GROUP));
	args->visibility_ns = maybe(any_magnitude(40));
	args->delete_count = maybe(any_magnitude(6));
	args->deletes = place_ops(bench, args->delete_count, false);
	args->attempt_id_len = maybe(any_magnitude(3));
	args->attempt_id = place_input(bench, "attempts", 8);
}

static void plan_exchange(struct workbench *bench, struct request *request)
{
	struct sqsq_exchange_args *args = &request->exchange;
	unsigned int count = once_in(4) ? any_below(SQSQ_TARGETS_MAX + 1) : 1;

	memset(request->targets, 0, sizeof(request->targets));
	for (unsigned int i = 0; i < count; i++) {
		request->targets[i] = place_records(bench, AREA_SIZE * 3 / 4 / count);
		request->targets[i].fd = any_of(bench->fds);
		request->targets[i].results = once_in(4) ? 0 : (uintptr_t)bench->results[i];
	}
	args->target_count = count;
	args->room_wait_ns = maybe(any_magnitude(40));
	plan_receive(bench, &args->receive);
	if (once_in(3))
		args->receive.max = 0;
}

static void plan_settings(struct workbench *bench, struct sqsq_settings *settings)
{
	settings->given = maybe(1U << any_below(15));
	settings->visibility_ns = maybe(any_magnitude(40));
	settings->max_receives = maybe(any_magnitude(2));
	settings->on_poison = any_below(SQSQ_POISON_HOLD + 1);
	settings->chaos = once_in(4) ? SQSQ_CHAOS(any_below(SQSQ_FAULTS), any_below(101)) : 0;
	if (once_in(2))
		snprintf(settings->dlq, sizeof(settings->dlq), "%s", any_of(bench->names));
}

static void plan_selector(struct workbench *bench, struct sqsq_selector *select)
{
	if (once_in(4))
		select->id = any_of(bench->seen).id;
	if (once_in(4))
		write_label(select->group, 2);
}

static void plan_tags(struct workbench *bench, struct sqsq_tag_args *args)
{
	char strings[3 * SQSQ_LABEL_SIZE] = {};
	size_t remove_len = write_label(strings, 4) + 1, len = remove_len;

	len += write_label(strings + len, 4) + 1;
	len += write_label(strings + len, 4) + 1;
	args->remove = place_input(bench, strings, roundup(len, 8));
	args->remove_len = remove_len;
	args->set = args->remove + remove_len;
	args->set_len = len - remove_len;
}

static void plan_dump(struct workbench *bench, struct sqsq_dump_args *args)
{
	unsigned int count = any_below(3);

	args->count = count;
	args->names = (uintptr_t)bench->input;
	while (count--) {
		char name[SQSQ_NAME_SIZE] = {};

		snprintf(name, sizeof(name), "%s", any_of(bench->names));
		args->names = place_input(bench, name, sizeof(name));
	}
}

static void plan_argument(struct workbench *bench, struct request *request)
{
	switch (request->number) {
	case SQSQ_IOC_BIND:
		request->call.flags = any_below(8) | maybe(any_below(32) * SQSQ_CREATE);
		snprintf(request->bind.name, SQSQ_NAME_SIZE, "%s", any_of(bench->names));
		if (request->call.flags & SQSQ_CREATE)
			plan_settings(bench, &request->bind.settings);
		break;
	case SQSQ_IOC_SET:
		plan_settings(bench, &request->set.settings);
		break;
	case SQSQ_IOC_SEND:
		plan_send(bench, &request->send);
		break;
	case SQSQ_IOC_RECEIVE:
		plan_receive(bench, &request->receive);
		break;
	case SQSQ_IOC_DELETE:
	case SQSQ_IOC_CHANGE_VISIBILITY:
	case SQSQ_IOC_REJECT:
		request->lease.count = any_magnitude(6);
		request->lease.ops = place_ops(bench, request->lease.count,
					       request->number == SQSQ_IOC_CHANGE_VISIBILITY);
		break;
	case SQSQ_IOC_EXCHANGE:
		plan_exchange(bench, request);
		break;
	case SQSQ_IOC_PEEK:
		request->call.flags = maybe(SQSQ_CONTINUE);
		plan_selector(bench, &request->peek.select);
		break;
	case SQSQ_IOC_GROUPS:
		request->call.flags = maybe(SQSQ_CONTINUE) | maybe(SQSQ_ONLY_STUCK);
		break;
	case SQSQ_IOC_REDRIVE:
		request->call.flags = maybe(SQSQ_CONTINUE) | maybe(SQSQ_INCLUDE_OVERTAKEN) |
				      maybe(SQSQ_DRY_RUN);
		plan_selector(bench, &request->redrive.select);
		if (once_in(3))
			snprintf(request->redrive.to, SQSQ_NAME_SIZE, "%s", any_of(bench->names));
		break;
	case SQSQ_IOC_CONTROL:
		request->control.action = 1 + any_below(SQSQ_CONTROL_DROP);
		plan_selector(bench, &request->control.select);
		break;
	case SQSQ_IOC_TAG:
		plan_tags(bench, &request->tag);
		break;
	case SQSQ_IOC_DUMP:
		plan_dump(bench, &request->dump);
		break;
	}
}

struct request *make_plausible(struct workbench *bench, const struct shape *shape)
{
	struct request *request = bench->requests[shape - shapes];

	memcpy(request->bytes, pristine[shape - shapes].bytes, sizeof(request->bytes));
	bench->shape = shape;
	bench->input_len = 0;
	if (shape->max)
		FIELD(__u32, request, shape->max) = any_magnitude(5);
	if (shape->output)
		FIELD(__u64, request, shape->output) = (uintptr_t)bench->output;
	if (shape->output && !shape->entry_size)
		FIELD(struct sqsq_buffer, request, shape->output).len =
			once_in(4) ? any_magnitude(12) : AREA_SIZE;
	plan_argument(bench, request);
	return request;
}

/* ---- Spoiling them ----------------------------------------------------- */

static uint64_t wild_pointer(const char *area)
{
	const uint64_t nowhere[] = {
		0, BAD_POINTER, UINT64_MAX, 1ULL << 63, (1ULL << 47) - 8,
		0xffffffff81000000, 0xffff888000001000, (uintptr_t)filler,
	};

	/* Near the hole, and mostly not aligned. */
	return once_in(2) ? (uintptr_t)area + AREA_SIZE + 1 - any_magnitude(12) : any_of(nowhere);
}

void spoil_a_pointer(struct workbench *bench)
{
	const struct shape *shape = bench->shape;
	struct request *request = bench->requests[shape - shapes];
	size_t input = any_of(shape->inputs);

	if (shape->number == SQSQ_IOC_EXCHANGE && once_in(4))
		request->targets[0].results = BAD_POINTER;
	else if (input)
		FIELD(__u64, request, input) = wild_pointer(bench->input);
	else if (shape->output)
		FIELD(__u64, request, shape->output) = wild_pointer(bench->output);
}

/* Mostly within one of a limit, or of a power of two. */
static uint64_t wild_value(void)
{
	static const uint64_t limits[] = {
		0, SQSQ_NAME_MAX, SQSQ_LABEL_MAX, SQSQ_BATCH_MAX, SQSQ_MAX_RECEIVES_MAX,
		SQSQ_MAX_BYTES_MIN, SQSQ_MAX_MESSAGE_MAX, SQSQ_MSEC, SQSQ_VISIBILITY_MAX,
		SQSQ_RETENTION_MAX, SQSQ_DEDUP_WINDOW_MAX, INT32_MAX, INT64_MAX,
	};

	if (once_in(4))
		return once_in(2) ? any_bits() : any_magnitude(12);
	return (once_in(2) ? any_of(limits) : 1ULL << any_below(64)) + any_below(3) - 1;
}

/*
 * A random pointer could aim the module at the test's own memory, and a queue
 * whose name lost its prefix would be left behind.
 */
static bool is_off_limits(const struct shape *shape, size_t offset)
{
	size_t word = offset - offset % 8;

	return word == shape->inputs[0] || word == shape->inputs[1] || word == shape->output ||
	       (shape->number == SQSQ_IOC_BIND && word == offsetof(struct request, bind.name));
}

void spoil_a_value(struct workbench *bench)
{
	const struct shape *shape = bench->shape;
	size_t width = 1 << any_below(4), input_len = bench->input_len, offset;
	uint64_t value = wild_value();

	if (shape->number == SQSQ_IOC_EXCHANGE && once_in(3)) {
		struct sqsq_target *targets = bench->requests[shape - shapes]->targets;

		offset = any_below(offsetof(struct sqsq_target, results));
		offset -= offset % width;
		memcpy((char *)&targets[any_magnitude(3) - 1] + offset, &value, width);
		return;
	}
	if (input_len && once_in(2)) {
		/* The first header is sure to be read. */
		offset = any_below(once_in(2) ? MIN(input_len, 40) : input_len);
		offset += AREA_SIZE - input_len;
		memcpy(bench->input + offset - offset % width, &value, width);
		return;
	}
	offset = offsetof(struct request, call) + any_below(pristine[shape - shapes].call.size + 8);
	offset -= offset % width;
	if (!is_off_limits(shape, offset))
		memcpy((char *)bench->requests[shape - shapes] + offset, &value, width);
}

void scribble(struct sqsq_ring *ring, uint32_t *cursor, bool fifo)
{
	char *record = (char *)ring->records + *cursor;
	size_t len = write_record(record, fifo, once_in(200)) - record;
	size_t width = 1 << any_below(4);
	uint64_t value = wild_value();

	*cursor += len;
	__atomic_store_n(&ring->tail, *cursor, __ATOMIC_RELEASE);
	/* The module may be reading the record by now. */
	if (once_in(20))
		memcpy(record + any_below(len / width) * width, &value, width);
	if (once_in(100))
		memcpy((char *)ring + any_below(24 / width) * width, &value, width);
}

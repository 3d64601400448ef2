// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dumps.h"

#define WITNESS "/dev/shm/" PREFIX ".dump"

struct sqsq_transfer *new_transfer(void)
{
	struct sqsq_transfer *transfer;

	must(sqsq_transfer_open(&transfer));
	return transfer;
}

struct sqsq_progress progress_of(struct sqsq_transfer *transfer)
{
	struct sqsq_progress progress;

	must(sqsq_get_progress(transfer, &progress));
	return progress;
}

int new_witness(void)
{
	return (int)must(open("/dev/shm", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
}

void name_witness(int file)
{
	unlink(WITNESS);
	must(linkat(file, "", AT_FDCWD, WITNESS, AT_EMPTY_PATH));
}

void unname_witness(void)
{
	must(unlink(WITNESS));
}

struct sqsq_transfer *begin_dump(const char *name, int file)
{
	struct sqsq_transfer *transfer = new_transfer();

	must(sqsq_dump_begin(transfer, &name, !!name, file));
	return transfer;
}

struct dump read_dump(struct sqsq_transfer *transfer)
{
	struct dump dump = {};
	const void *records;

	for (long len; (len = must(sqsq_dump_read(transfer, &records))); dump.len += len) {
		char *longer = realloc(dump.bytes, dump.len + len);

		if (!longer)
			give_up("no memory for a dump");
		dump.bytes = longer;
		memcpy(dump.bytes + dump.len, records, len);
	}
	return dump;
}

struct dump copy_of(const char *name)
{
	struct sqsq_transfer *transfer = begin_dump(name, SQSQ_COPY);
	struct dump dump = read_dump(transfer);

	sqsq_transfer_close(transfer);
	return dump;
}

struct dump evacuate(const char *name)
{
	int file = new_witness();
	struct sqsq_transfer *transfer = begin_dump(name, file);
	struct dump dump = read_dump(transfer);

	name_witness(file);
	sqsq_transfer_close(transfer);
	unname_witness();
	close(file);
	give_up_reservations();
	return dump;
}

int try_commit(struct sqsq_transfer *transfer, struct dump dump, int file)
{
	return sqsq_restore_write(transfer, dump.bytes, dump.len) ?:
	       sqsq_restore_commit(transfer, file);
}

int try_restore_copy(struct dump dump)
{
	struct sqsq_transfer *transfer = new_transfer();
	int result = try_commit(transfer, dump, SQSQ_COPY);

	sqsq_transfer_close(transfer);
	return result;
}

void restore(struct dump dump)
{
	struct sqsq_transfer *transfer = new_transfer();
	int file = new_witness();

	name_witness(file);
	must(try_commit(transfer, dump, file));
	unname_witness();
	sqsq_transfer_close(transfer);
	close(file);
}

void reboot(struct sqsq **first, struct sqsq **second)
{
	const char *names[] = { name_of(*first), second ? name_of(*second) : NULL };
	struct sqsq **queues[] = { first, second };
	struct dump dump = evacuate(NULL);

	restore(dump);
	free(dump.bytes);
	for (int i = 0; i < 2 && queues[i]; i++) {
		sqsq_close(*queues[i]);
		*queues[i] = open_with(names[i], 0, NULL);
	}
}

void *record_in(struct dump dump, enum sqsq_dump_type type)
{
	for_each_record_in(record, dump)
		if (type_of_record(record) == type)
			return record;
	give_up("the dump has no record of type %d", type);
}

struct sqsq *furnish(struct sqsq *queue)
{
	struct sqsq_attribute attribute = { "colour", NULL, "green", 5 };
	struct sqsq *dlq = add_dlq(queue, 3);
	bool fifo = is_fifo(queue);

	configure(queue, .visibility_ns = SQSQ_HOUR, .mode = 0640);
	set_tag(queue, "team", "billing");
	set_tag(queue, "empty", "");
	put_and_reject(queue, "dead1");
	configure(queue, .on_poison = SQSQ_POISON_HOLD);
	put_and_reject(queue, "held1");
	put_and_take(queue, "leased1");
	if (fifo)
		configure(queue, .dedup = SQSQ_DEDUP_BODY);
	put(queue, "a1 b1 a2");
	must(try_put(queue, "b2", .attributes = &attribute, .attribute_count = 1));
	must(try_put(queue, text("large%0*d", 1500, 1), .attributes = &attribute,
		     .attribute_count = 1));
	if (!fifo)
		must(try_put(queue, "1", .delay_ns = SQSQ_HOUR));
	must(sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group("b")));
	must(sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group("absent")));
	return dlq;
}

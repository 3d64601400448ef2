/* SPDX-License-Identifier: GPL-2.0 */
/* Dumps in memory, and the steps of moving queues to a file and back. See helpers.h for try_. */
#ifndef SELFTESTS_DUMPS_H
#define SELFTESTS_DUMPS_H

#include <endian.h>
#include <linux/sqsq_dump.h>

#include "helpers.h"

struct dump {
	char *bytes;
	size_t len;
};

struct sqsq_transfer *new_transfer(void);
struct sqsq_progress progress_of(struct sqsq_transfer *transfer);

/* A file without a name. At most one at a time can be given the name, or lose it again. */
int new_witness(void);
void name_witness(int file);
void unname_witness(void);

/* Begins to dump the queue @name, or all if that is NULL. */
struct sqsq_transfer *begin_dump(const char *name, int file);
struct dump read_dump(struct sqsq_transfer *transfer);
struct dump copy_of(const char *name);
/* Leaves no name reserved, as if the module had been loaded anew. */
struct dump evacuate(const char *name);

/* Writes and commits, and leaves the close to the caller. */
int try_commit(struct sqsq_transfer *transfer, struct dump dump, int file);
int try_restore_copy(struct dump dump);
/* As from an evacuation's file. */
void restore(struct dump dump);

/* Evacuates and restores all, and then closes and replaces *@first, and *@second if given. */
void reboot(struct sqsq **first, struct sqsq **second);

/* Declares @record, and points it at each record in turn. */
#define for_each_record_in(record, dump)							\
	for (void *(record) = (dump).bytes; (char *)(record) < (dump).bytes + (dump).len;	\
	     (record) = end_of_record(record))

static inline void *end_of_record(const void *record)
{
	return (char *)record + le32toh(((const struct sqsq_dump_head *)record)->size);
}

static inline enum sqsq_dump_type type_of_record(const void *record)
{
	return le32toh(((const struct sqsq_dump_head *)record)->type);
}

/* The first record of that type. */
void *record_in(struct dump dump, enum sqsq_dump_type type);

/* Gives @queue, and the dlq that it returns, something of all that a dump holds. */
struct sqsq *furnish(struct sqsq *queue);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The module's records, back to back in memory. */
#ifndef RECORDS_H
#define RECORDS_H

#include <endian.h>
#include <linux/sqsq_dump.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A buffer that grows at its end. One that is all zero is empty. */
struct bytes {
	char *start;
	size_t len, room;
};

void append(struct bytes *bytes, const void *more, size_t len);
/* Returns whether the bytes are whole records, which the functions below assume. */
bool are_records(const void *records, size_t len);

static inline size_t size_of(const void *record)
{
	return le32toh(((const struct sqsq_dump_head *)record)->size);
}

static inline uint32_t type_of(const void *record)
{
	return le32toh(((const struct sqsq_dump_head *)record)->type);
}

static inline uint64_t sequence_of(const void *message)
{
	return le64toh(((const struct sqsq_dump_message *)message)->sequence);
}

static inline struct sqsq_dump_head make_head(enum sqsq_dump_type type, size_t size)
{
	return (struct sqsq_dump_head){ htole32(size), htole32(type) };
}

#define for_each_record(record, start, len) \
	for (const char *(record) = (start), *end_ = (record) + (len); (record) < end_; \
	     (record) += size_of(record))

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The module's records, back to back in memory. */
#ifndef RECORDS_H
#define RECORDS_H

#include <endian.h>
#include <linux/sqsq_dump.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that grow at their end. It starts as zero. */
struct bytes {
	char *start;
	size_t len, room;
};

void append(struct bytes *bytes, const void *more, size_t len);
/* Whether the bytes are whole records. Only then may the others be used on them. */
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

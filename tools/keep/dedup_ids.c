// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "dedup_ids.h"

#define HEAD_SIZE		sizeof(struct sqsq_dump_head)
#define FINGERPRINT_SIZE	16
#define NUMBER_SIZE_MAX		10
#define MORE			0x80

static uint8_t *put_number(uint8_t *to, uint64_t number)
{
	for (; number >= MORE; number >>= 7)
		*to++ = number | MORE;
	*to = number;
	return to + 1;
}

void pack_ids(struct packed_ids *packed, const char *record)
{
	const struct sqsq_dump_dedup_id *id = (const void *)(record + HEAD_SIZE);
	const struct sqsq_dump_dedup_id *end = (const void *)(record + size_of(record));
	uint8_t buffer[SQSQ_DUMP_DEDUP_IDS_MAX * (FINGERPRINT_SIZE + 2 * NUMBER_SIZE_MAX)];
	/* The first id of a block counts from zero. */
	uint64_t sequence = packed->bytes.len ? packed->sequence : 0;
	uint64_t age = packed->bytes.len ? packed->age : 0;
	uint8_t *to = buffer;

	for (; id < end; id++) {
		uint64_t next_sequence = le64toh(id->sequence), next_age = le64toh(id->age);

		memcpy(to, id->fingerprint, FINGERPRINT_SIZE);
		to = put_number(to + FINGERPRINT_SIZE, next_sequence - sequence);
		to = put_number(to, age - next_age);
		sequence = next_sequence;
		age = next_age;
	}
	append(&packed->bytes, buffer, to - buffer);
	packed->sequence = sequence;
	packed->age = age;
}

/* Reads the number at the offset *@at, and moves past it. */
static bool take_number(const struct bytes *block, size_t *at, uint64_t *number)
{
	*number = 0;
	for (unsigned int shift = 0; *at < block->len && shift < 64; shift += 7) {
		uint8_t byte = block->start[(*at)++];

		*number |= (uint64_t)(byte & ~MORE) << shift;
		if (byte < MORE)
			return true;
	}
	return false;
}

bool unpack_ids(struct bytes *block)
{
	struct {
		struct sqsq_dump_head head;
		struct sqsq_dump_dedup_id ids[SQSQ_DUMP_DEDUP_IDS_MAX];
	} record;
	uint64_t sequence = 0, age = 0, rise, fall;
	struct bytes records = {};

	for (size_t at = 0, count = 0; at < block->len;) {
		struct sqsq_dump_dedup_id *id = &record.ids[count++];
		const char *fingerprint = block->start + at;

		at += FINGERPRINT_SIZE;
		if (!take_number(block, &at, &rise) || !take_number(block, &at, &fall)) {
			free(records.start);
			return false;
		}
		sequence += rise;
		age -= fall;
		memcpy(id->fingerprint, fingerprint, FINGERPRINT_SIZE);
		id->sequence = htole64(sequence);
		id->age = htole64(age);
		if (count == SQSQ_DUMP_DEDUP_IDS_MAX || at == block->len) {
			record.head = make_head(SQSQ_DUMP_DEDUP, HEAD_SIZE + count * sizeof(*id));
			append(&records, &record, size_of(&record));
			count = 0;
		}
	}
	free(block->start);
	*block = records;
	return true;
}

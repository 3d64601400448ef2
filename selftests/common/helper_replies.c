// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <linux/sqsq_dump.h>
#include <string.h>
#include <time.h>

#include "replies.h"

/* What slub_debug fills fresh and freed objects with. */
#define POISON_IN_USE 0x5a
#define POISON_FREE 0x6b
/* No run comes near this many of anything, and stray bytes would mostly go beyond it. */
#define PLAUSIBLE_COUNT (1ULL << 32)

#define require(condition) \
	((condition) ? (void)0 : give_up("%s: a reply fails %s", __func__, #condition))
#define require_zero(field) require(is_zero(&(field), sizeof(field)))

bool is_unwritten(const void *bytes, size_t size)
{
	const unsigned char *first = bytes;

	return !size || (*first == UNWRITTEN && memcmp(first, first + 1, size - 1) == 0);
}

static bool is_visible(const char *label, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (label[i] < '!' || label[i] > '~')
			return false;
	return true;
}

static bool is_padded_string(const char *string, size_t size)
{
	size_t len = strnlen(string, size);

	return len < size && is_visible(string, len) && is_zero(string + len, size - len);
}

static bool are_counts(const void *numbers, size_t size)
{
	for (size_t i = 0; i < size / sizeof(__u64); i++)
		if (((const __u64 *)numbers)[i] >= PLAUSIBLE_COUNT)
			return false;
	return true;
}

static bool has_stray_run(const char *bytes, size_t len)
{
	static const char fills[] = { (char)UNWRITTEN, (char)SECRET, POISON_IN_USE, POISON_FREE };

	for (size_t i = 0; i < sizeof(fills); i++) {
		char run[4];

		if (memmem(bytes, len, memset(run, fills[i], sizeof(run)), sizeof(run)))
			return true;
	}
	return false;
}

static void check_queue_info(const struct sqsq_queue_info *info)
{
	require(is_padded_string(info->name, sizeof(info->name)));
	require(info->flags < 2 * SQSQ_QUEUE_CHAOS && !(info->flags & SQSQ_QUEUE_STOPPED));
	require(!(info->mode & ~0666) && !info->uid);
}

static void check_stat(const struct sqsq_stat *stat)
{
	struct sqsq_gauges gauges = stat->gauges;

	check_queue_info(&stat->info);
	require(!(stat->info.flags & SQSQ_QUEUE_CHAOS) == !stat->settings.chaos);
	require(is_padded_string(stat->settings.dlq, sizeof(stat->settings.dlq)));
	require_zero(stat->settings.reserved);
	require_zero(stat->gauges.reserved);
	require_zero(stat->counters.reserved);
	gauges.oldest_age_ns /= SQSQ_SEC;
	require(are_counts(&gauges, sizeof(gauges)));
	require(are_counts(&stat->counters, sizeof(stat->counters)));
}

static void check_send_result(const struct sqsq_send_result *result)
{
	require_zero(result->reserved);
	if (result->status < 0) {
		require_zero(result->id);
		require_zero(result->sequence);
		return;
	}
	require(result->status == SQSQ_DONE || result->status == SQSQ_DUPLICATE);
	require(result->sequence == result->id.sequence && result->sequence < PLAUSIBLE_COUNT);
}

static void check_group_info(const struct sqsq_group_info *group)
{
	require(is_padded_string(group->name, sizeof(group->name)));
	require(group->in_flight + group->held <= group->depth && group->depth < PLAUSIBLE_COUNT);
	require(group->head_state <= SQSQ_HELD && group->flags < 2 * SQSQ_GROUP_STUCK);
	require(group->head_state == SQSQ_LEASED || !group->holder_pid);
	if (!group->depth)
		require_zero(group->head_id);
}

static void check_redrive_result(const struct sqsq_redrive_result *result)
{
	require(is_padded_string(result->group, sizeof(result->group)));
	require(result->status == SQSQ_DONE || result->status < 0);
	require(result->id.sequence < PLAUSIBLE_COUNT);
	require_zero(result->reserved);
}

/* Returns the next field. */
static const char *check_field(const char *field, size_t len, bool is_label)
{
	require(is_label ? is_visible(field, len) : !has_stray_run(field, len));
	require(is_zero(field + len, SQSQ_FIELD_SIZE(len) - len));
	return field + SQSQ_FIELD_SIZE(len);
}

static size_t check_record(const struct sqsq_record *record, bool leased)
{
	const char *next = (const char *)(record + 1);

	require_zero(record->reserved);
	require(record->flags < 2 * SQSQ_MSG_LAST_DELIVERY && record->state <= SQSQ_HELD);
	require(is_zero(&record->handle, sizeof(record->handle)) != leased);
	require(!record->source == !(record->flags & SQSQ_MSG_DEAD_LETTER));
	require(record->first_received_ns <= clock_ns(CLOCK_REALTIME));
	require(record->sequence < PLAUSIBLE_COUNT && !record->sender_uid);
	next = check_field(next, record->group_len, true);
	next = check_field(next, record->dedup_id_len, true);
	next = check_field(next, record->attributes_len, false);
	next = check_field(next, record->body_len, false);
	require(next == (const char *)record + record->size);
	return record->size;
}

static size_t check_tag(const char *key)
{
	size_t key_len = strlen(key), value_len = strlen(key + key_len + 1);

	require(key_len && key_len <= SQSQ_TAG_KEY_MAX && value_len <= SQSQ_TAG_VALUE_MAX);
	return key_len + value_len + 2;
}

static size_t check_dump_record(const struct sqsq_dump_head *head)
{
	size_t size = le32toh(head->size);

	require(size && size % 8 == 0);
	require(le32toh(head->type) - 1 < SQSQ_DUMP_END || le32toh(head->type) == SQSQ_DUMP_CHAOS);
	if (le32toh(head->type) == SQSQ_DUMP_MESSAGE)
		require(!memmem(head, size, (char[]){ [0 ... 3] = POISON_IN_USE }, 4));
	return size;
}

static size_t check_entry(const struct shape *shape, const void *entry)
{
	switch (shape->number) {
	case SQSQ_IOC_LIST:
		check_queue_info(entry);
		break;
	case SQSQ_IOC_STAT:
		check_stat(entry);
		break;
	case SQSQ_IOC_SEND:
		check_send_result(entry);
		break;
	case SQSQ_IOC_GROUPS:
		check_group_info(entry);
		break;
	case SQSQ_IOC_REDRIVE:
		check_redrive_result(entry);
		break;
	case SQSQ_IOC_PROGRESS:
		require(is_zero(entry, shape->entry_size));
		break;
	case SQSQ_IOC_DUMP_READ:
		return check_dump_record(entry);
	case SQSQ_IOC_TAGS:
		return check_tag(entry);
	default:
		return check_record(entry, receives(shape));
	}
	return shape->entry_size;
}

size_t check_reply(const struct shape *shape, const void *reply, unsigned int count)
{
	size_t size = 0;

	while (count--)
		size += check_entry(shape, (const char *)reply + size);
	return size;
}

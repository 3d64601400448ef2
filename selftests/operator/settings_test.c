// SPDX-License-Identifier: GPL-2.0
/* Each setting's default and range. */
#include <sys/sysinfo.h>

#include "../common/fixtures.h"

#define NEW PREFIX "-new.fifo"
#define FIELD(name, bit) #name, offsetof(struct sqsq_settings, name), SQSQ_SET_##bit

static const struct range {
	const char *name;
	size_t offset;
	uint64_t bit, lowest, highest;
	int error;
} ranges[] = {
	{ FIELD(visibility_ns, VISIBILITY), 0, SQSQ_VISIBILITY_MAX, SQSQ_E_VISIBILITY },
	{ FIELD(wait_ns, WAIT), 0, SQSQ_FOREVER, 0 },
	{ FIELD(retention_ns, RETENTION), SQSQ_MSEC, SQSQ_RETENTION_MAX, SQSQ_E_RETENTION },
	{ FIELD(delay_ns, DELAY), 0, SQSQ_RETENTION_MAX, SQSQ_E_DELAY },
	{ FIELD(dedup, DEDUP), SQSQ_DEDUP_ID, SQSQ_DEDUP_OFF, SQSQ_E_DEDUP },
	{ FIELD(dedup_window_ns, DEDUP_WINDOW), SQSQ_MSEC, SQSQ_DAY, SQSQ_E_DEDUP_WINDOW },
	{ FIELD(dedup_scope, DEDUP_SCOPE), SQSQ_SCOPE_QUEUE, SQSQ_SCOPE_GROUP, SQSQ_E_DEDUP_SCOPE },
	{ FIELD(max_receives, MAX_RECEIVES), 0, SQSQ_MAX_RECEIVES_MAX, SQSQ_E_MAX_RECEIVES },
	{ FIELD(max_message, MAX_MESSAGE), 1, SQSQ_MAX_MESSAGE_MAX, SQSQ_E_MAX_MESSAGE },
	{ FIELD(max_in_flight, MAX_IN_FLIGHT), 1, UINT64_MAX, SQSQ_E_MAX_IN_FLIGHT },
	{ FIELD(max_bytes, MAX_BYTES), SQSQ_MAX_BYTES_MIN, UINT64_MAX, SQSQ_E_MAX_BYTES },
	{ FIELD(mode, MODE), 0, 0666, SQSQ_E_MODE },
	{ FIELD(rules, RULES), SQSQ_RULES_NATIVE, SQSQ_RULES_SQS, SQSQ_E_RULES },
};

static __u64 *field(struct sqsq_settings *settings, const struct range *range)
{
	return (__u64 *)((char *)settings + range->offset);
}

static struct sqsq_settings *only(const struct range *range, uint64_t value)
{
	struct sqsq_settings *settings = zeroed(1, sizeof(*settings));

	settings->given = range->bit;
	*field(settings, range) = value;
	return settings;
}

static void assert_accepted(struct __test_metadata *_metadata, const struct range *range,
			    uint64_t value)
{
	struct sqsq *queue = create(NEW);
	struct sqsq_stat expected = stat_of(queue), seen;

	*field(&expected.settings, range) = value;
	ASSERT_EQ(0, sqsq_set(queue, only(range, value)))
		TH_LOG("for %s", range->name);
	seen = stat_of(queue);
	expected.settings.given = seen.settings.given;
	ASSERT_EQ(0, memcmp(&expected.settings, &seen.settings, sizeof(seen.settings)))
		TH_LOG("for %s", range->name);
	must(sqsq_destroy(queue));
}

static void assert_out_of_range(struct __test_metadata *_metadata, struct sqsq *queue,
				const struct sqsq_settings *settings, int error)
{
	ASSERT_REFUSED(queue, error, sqsq_set(queue, settings));
	ASSERT_FAILS(error, try_open(NEW, SQSQ_CREATE, settings));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(NEW, 0, NULL));
}

TEST_F(standard, the_defaults_are_as_documented)
{
	struct sqsq_settings seen = stat_of(self->queue).settings, expected = {
		.visibility_ns = 30 * SQSQ_SEC,
		.retention_ns = SQSQ_FOREVER,
		.on_poison = SQSQ_POISON_HOLD,
		.max_message = MIB,
		.max_in_flight = 120000,
		.max_bytes = seen.max_bytes,
		.mode = 0600,
		.rules = SQSQ_RULES_NATIVE,
		.durability = SQSQ_DURABILITY_LAZY,
	};
	struct sysinfo machine;
	uint64_t ram;

	ASSERT_EQ(0, memcmp(&expected, &seen, sizeof(seen)));
	must(sysinfo(&machine));
	ram = (uint64_t)machine.totalram * machine.mem_unit;
	ASSERT_GT(seen.max_bytes, ram / 16 - MIB);
	ASSERT_LT(seen.max_bytes, ram / 16 + MIB);
}

TEST_F(fifo, deduplication_defaults_to_ids_for_five_minutes_across_the_queue)
{
	struct sqsq_settings settings = stat_of(create(NEW)).settings;

	ASSERT_EQ(SQSQ_DEDUP_ID, settings.dedup);
	ASSERT_EQ(5 * SQSQ_MINUTE, settings.dedup_window_ns);
	ASSERT_EQ(SQSQ_SCOPE_QUEUE, settings.dedup_scope);
}

TEST_F(fifo, each_setting_takes_both_ends_of_its_range_and_changes_no_other)
{
	for (const struct range *range = ranges; range < ranges + ARRAY_SIZE(ranges); range++) {
		assert_accepted(_metadata, range, range->lowest);
		assert_accepted(_metadata, range, range->highest);
	}
}

TEST_F(fifo, each_setting_refuses_what_lies_outside_its_range)
{
	for (const struct range *range = ranges; range < ranges + ARRAY_SIZE(ranges); range++) {
		if (range->lowest)
			assert_out_of_range(_metadata, self->queue, only(range, range->lowest - 1),
					    range->error);
		if (range->highest == UINT64_MAX)
			continue;
		assert_out_of_range(_metadata, self->queue, only(range, range->highest + 1),
				    range->error);
		/* This would be in range if it were cut to 32 bits, and is negative if signed. */
		assert_out_of_range(_metadata, self->queue,
				    only(range, range->highest | 1ULL << 63), range->error);
	}
}

TEST_F(fifo, unknown_policies_mode_bits_gids_and_settings_are_refused)
{
	struct sqsq *queue = self->queue;

	assert_out_of_range(_metadata, queue, SETTINGS(.on_poison = 3), SQSQ_E_ON_POISON);
	assert_out_of_range(_metadata, queue, SETTINGS(.mode = 0100), SQSQ_E_MODE);
	assert_out_of_range(_metadata, queue, SETTINGS(.gid = 1ULL << 32), SQSQ_E_GID);
	assert_out_of_range(_metadata, queue, SETTINGS(.given = SQSQ_SET_CHAOS << 1),
			    SQSQ_E_FLAGS);
	assert_out_of_range(_metadata, queue, SETTINGS(.reserved[4] = 1), SQSQ_E_RESERVED);
}

TEST_F(fifo, a_dlq_must_be_another_queue_of_the_same_kind)
{
	struct sqsq *queue = self->queue;

	create(PREFIX);
	assert_out_of_range(_metadata, queue, SETTINGS(.dlq = "a b"), SQSQ_E_NAME);
	assert_out_of_range(_metadata, queue, SETTINGS(.dlq = PREFIX), SQSQ_E_TARGET_KIND);
	assert_out_of_range(_metadata, queue, SETTINGS(.dlq = PREFIX "-none.fifo"),
			    SQSQ_E_TARGET_MISSING);
	ASSERT_REFUSED(queue, SQSQ_E_TARGET_SELF, try_set_dlq(queue, name_of(queue)));
}

TEST_F(standard, a_dlq_may_not_be_fifo)
{
	create(NEW);
	ASSERT_REFUSED(self->queue, SQSQ_E_TARGET_KIND, try_set_dlq(self->queue, NEW));
}

TEST_F(standard, deduplication_is_for_fifo_queues)
{
	struct sqsq *queue = self->queue;

	ASSERT_REFUSED(queue, SQSQ_E_FIFO_ONLY, try_configure(queue, .dedup = SQSQ_DEDUP_BODY));
	ASSERT_REFUSED(queue, SQSQ_E_FIFO_ONLY, try_configure(queue, .dedup_window_ns = SQSQ_SEC));
	ASSERT_REFUSED(queue, SQSQ_E_FIFO_ONLY,
		       try_configure(queue, .dedup_scope = SQSQ_SCOPE_GROUP));
}

TEST_F(standard, one_bad_setting_stops_the_good_ones)
{
	ASSERT_REFUSED(self->queue, SQSQ_E_MAX_BYTES,
		       try_configure(self->queue, .visibility_ns = 1, .max_bytes = 1));
	ASSERT_REFUSED(self->queue, SQSQ_E_TARGET_MISSING,
		       try_configure(self->queue, .visibility_ns = 1, .dlq = PREFIX "-none"));
}

TEST_F(standard, zero_changes_nothing_unless_it_is_marked_as_given)
{
	configure(self->queue, .wait_ns = SQSQ_SEC);
	configure(self->queue, .wait_ns = 0);
	ASSERT_EQ(SQSQ_SEC, stat_of(self->queue).settings.wait_ns);
	ASSERT_EQ(SQSQ_SET_WAIT, stat_of(self->queue).settings.given);
	configure(self->queue, .given = SQSQ_SET_WAIT);
	ASSERT_EQ(0, stat_of(self->queue).settings.wait_ns);
}

TEST_F(standard, the_retention_cannot_drop_to_the_delay)
{
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	ASSERT_REFUSED(self->queue, SQSQ_E_DELAY,
		       try_configure(self->queue, .retention_ns = SQSQ_HOUR));
	ASSERT_EQ(0, try_configure(self->queue, .retention_ns = SQSQ_HOUR, .delay_ns = SQSQ_SEC));
}

TEST_F(standard, a_delay_is_at_most_fourteen_days_even_if_messages_stay_forever)
{
	configure(self->queue, .retention_ns = SQSQ_FOREVER, .delay_ns = 14 * SQSQ_DAY);
	ASSERT_REFUSED(self->queue, SQSQ_E_DELAY,
		       try_configure(self->queue, .delay_ns = 14 * SQSQ_DAY + 1));
}

TEST_F(both, a_dlq_brings_its_own_defaults_and_takes_them_away)
{
	const char *dlq = name_of(create_like(self->queue, "dlq"));
	struct sqsq_settings settings;

	must(try_set_dlq(self->queue, dlq));
	settings = stat_of(self->queue).settings;
	ASSERT_STREQ(dlq, settings.dlq);
	ASSERT_EQ(10, settings.max_receives);
	ASSERT_EQ(SQSQ_POISON_DEAD_LETTER, settings.on_poison);

	must(try_set_dlq(self->queue, ""));
	settings = stat_of(self->queue).settings;
	ASSERT_STREQ("", settings.dlq);
	ASSERT_EQ(0, settings.max_receives);
	ASSERT_EQ(SQSQ_POISON_HOLD, settings.on_poison);
}

TEST_HARNESS_MAIN

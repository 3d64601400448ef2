// SPDX-License-Identifier: GPL-2.0
/* What a send returns, what it refuses, and where a batch stops. */
#include "../common/fixtures.h"

static struct request *send_of_three(void)
{
	struct request *request = new_request(SQSQ_IOC_SEND);

	request->send.count = 3;
	request->send.records_len = sizeof(request->records);
	return request;
}

/* The first of three was queued, the second failed with @error, and the batch ended there. */
static void assert_stops_at_second(struct __test_metadata *_metadata, struct sqsq *queue,
				   struct request *request, int error)
{
	ASSERT_EQ(1, submit(queue, request));
	ASSERT_EQ(error, request->call.error);
	ASSERT_EQ(SQSQ_DONE, request->results[0].status);
	ASSERT_EQ(-error, request->results[1].status);
	ASSERT_EQ(-SQSQ_E_NOT_TRIED, request->results[2].status);
	ASSERT_STREQ("a1", take_all(queue));
}

TEST_F(both, sequence_numbers_start_at_one_and_rise_across_groups)
{
	put(self->queue, "a1 b1 a2");
	ASSERT_EQ(1, sent("a1")->sequence);
	ASSERT_EQ(2, sent("b1")->sequence);
	ASSERT_EQ(3, sent("a2")->sequence);
	ASSERT_EQ(3, sent("a2")->id.sequence);
	ASSERT_EQ(stat_of(self->queue).info.id, sent("a2")->id.queue);
}

TEST_F(both, a_full_batch_is_queued_and_received_in_order)
{
	static struct sqsq_message messages[SQSQ_BATCH_MAX];

	put_many(self->queue, .count = SQSQ_BATCH_MAX, .groups = 1);
	ASSERT_EQ(SQSQ_BATCH_MAX, sqsq_receive(self->queue, messages, SQSQ_BATCH_MAX, NULL));
	for (unsigned int i = 0; i < SQSQ_BATCH_MAX; i++) {
		ASSERT_EQ(i, number_of(&messages[i]));
		ASSERT_EQ(i + 1, messages[i].sequence);
	}
}

TEST_F(both, results_are_optional)
{
	struct request *request = send_of_three();

	request->send.results = 0;
	ASSERT_EQ(3, submit(self->queue, request));
	ASSERT_STREQ("a1 a2 a3", take_all(self->queue));
}

TEST_F(standard, results_that_cannot_be_written_are_a_fault)
{
	struct request *request = new_request(SQSQ_IOC_SEND);

	request->send.results = BAD_POINTER;
	ASSERT_FAILS(EFAULT, submit(self->queue, request));
}

TEST_F(standard, a_batch_goes_on_past_a_failed_entry)
{
	struct request *request = send_of_three();

	request->records[1].bytes[0] = ' ';
	ASSERT_EQ(2, submit(self->queue, request));
	ASSERT_EQ(SQSQ_E_GROUP, request->call.error);
	ASSERT_EQ(0, memcmp(&(struct sqsq_send_result){ .status = -SQSQ_E_GROUP },
			    &request->results[1], sizeof(request->results[1])));
	ASSERT_EQ(SQSQ_DONE, request->results[2].status);
	ASSERT_STREQ("a1 a3", take_all(self->queue));
}

TEST_F(fifo, a_batch_stops_at_its_first_failed_entry)
{
	struct request *request = send_of_three();

	request->records[1].bytes[0] = ' ';
	assert_stops_at_second(_metadata, self->queue, request, SQSQ_E_GROUP);
}

TEST_F(standard, a_batch_that_wholly_fails_reports_its_first_error)
{
	struct request *request = send_of_three();

	request->records[0].header.reserved = 1;
	request->records[1].bytes[0] = ' ';
	request->records[2].header.delay_ns = SQSQ_FOREVER;
	ASSERT_REFUSED(self->queue, SQSQ_E_RESERVED, submit(self->queue, request));
	ASSERT_EQ(-SQSQ_E_GROUP, request->results[1].status);
	ASSERT_EQ(-SQSQ_E_DELAY, request->results[2].status);
}

TEST_F(both, a_record_that_does_not_add_up_stops_the_batch)
{
	struct request *request = send_of_three();

	request->records[1].header.body_len = 100;
	assert_stops_at_second(_metadata, self->queue, request, SQSQ_E_RECORD);
}

TEST_F(both, records_that_end_in_a_hole_queue_only_what_they_report)
{
	struct request *request = send_of_three();
	size_t readable = sizeof(request->records[0]) + 8;
	int queued;

	request->send.records = (uintptr_t)memcpy(before_a_hole(readable), request->records,
						  readable);
	queued = submit(self->queue, request) == 1;
	ASSERT_EQ(EFAULT, request->call.error);
	ASSERT_EQ(-EFAULT, request->results[queued].status);
	ASSERT_EQ(-SQSQ_E_NOT_TRIED, request->results[2].status);
	ASSERT_EQ(queued, depth(self->queue));
}

TEST_F(standard, a_record_must_lie_within_the_length_given)
{
	static const uint32_t lengths[] = { 0, 8, sizeof(struct sqsq_send_record),
					    sizeof(struct packed_word) - 1 };
	struct request *request = new_request(SQSQ_IOC_SEND);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		request->send.records_len = lengths[i];
		ASSERT_REFUSED(self->queue, SQSQ_E_RECORD, submit(self->queue, request));
	}
}

TEST_F(standard, lengths_do_not_wrap_around)
{
	struct request *request = new_request(SQSQ_IOC_SEND);

	request->records[0].header.attributes_len = UINT32_MAX;
	ASSERT_REFUSED(self->queue, SQSQ_E_RECORD, submit(self->queue, request));
}

TEST_F(standard, a_packed_record_has_a_limit)
{
	struct sqsq_send_record *record = zeroed(2, SQSQ_PACKED_MAX);
	struct request *request = new_request(SQSQ_IOC_SEND);

	record->body_len = SQSQ_PACKED_MAX;
	record->attributes_len = 1;
	request->send.records = (uintptr_t)record;
	request->send.records_len = sizeof(*record) + SQSQ_PACKED_MAX + 8;
	ASSERT_REFUSED(self->queue, SQSQ_E_RECORD, submit(self->queue, request));
}

TEST_F(standard, a_record_takes_no_unknown_flag)
{
	struct request *request = new_request(SQSQ_IOC_SEND);

	request->records[0].header.flags = SQSQ_INDIRECT << 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_FLAGS, submit(self->queue, request));
}

TEST_F(standard, a_small_message_may_be_indirect_too)
{
	struct request *request = new_request(SQSQ_IOC_SEND);
	struct {
		struct sqsq_send_record header;
		struct sqsq_indirect indirect;
	} record = {
		.header = { .body_len = 1, .attributes_len = 3, .flags = SQSQ_INDIRECT },
		.indirect = { .body = (uintptr_t)"1", .attributes = BAD_POINTER },
	};

	request->send.records = (uintptr_t)&record;
	request->send.records_len = sizeof(record);
	ASSERT_REFUSED(self->queue, EFAULT, submit(self->queue, request));
	record.indirect.attributes = (uintptr_t)"any";
	ASSERT_EQ(1, submit(self->queue, request));
	ASSERT_STREQ("1", take_all(self->queue));
	ASSERT_STREQ("any", got("1")->attributes);
}

TEST_F(both, a_body_that_ends_in_a_hole_is_not_queued)
{
	struct sqsq_outgoing message = {
		.body = before_a_hole(64 * KIB),
		.body_len = 64 * KIB + 1,
		.group = "a",
	};

	ASSERT_REFUSED(self->queue, EFAULT, sqsq_send(self->queue, &message, NULL));
}

TEST_F(fifo, labels_take_every_visible_character_and_128_of_them)
{
	char *label = repeated('x', SQSQ_LABEL_MAX);

	for (int letter = '!'; letter <= '~'; letter++)
		label[letter - '!'] = letter;
	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	must(try_put(self->queue, "1", .group = label, .dedup_id = label));
	ASSERT_STREQ("1", take_all(self->queue, .attempt_id = label));
	ASSERT_STREQ(label, got("1")->group);
	ASSERT_STREQ(label, got("1")->dedup_id);
}

TEST_F(fifo, other_labels_are_refused)
{
	struct sqsq *queue = self->queue;
	const char *labels[] = {
		"", " ", "a\tb", "\x7f", "abcdefgh\x80", "abcdefg\xff", "abcdefghijklmno ",
		repeated('x', SQSQ_LABEL_MAX + 1), repeated('x', 257),
	};

	configure(queue, .dedup = SQSQ_DEDUP_BODY);
	put(queue, "a1");
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		const char *label = labels[i];

		ASSERT_REFUSED(queue, SQSQ_E_GROUP, try_put(queue, "a2", .group = label));
		ASSERT_REFUSED(queue, SQSQ_E_DEDUP_ID, try_put(queue, "a2", .dedup_id = label));
		if (*label)
			ASSERT_REFUSED(queue, SQSQ_E_ATTEMPT_ID,
				       try_take(queue, .attempt_id = label));
	}
}

/* Labels are checked eight bytes at a time, and a carry between them must hide nothing. */
TEST_F(fifo, a_bad_byte_is_found_at_any_place_beside_any_good_one)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	for (const char *bad = "\x01 \x7f\x80\xa0\xa1\xfe\xff"; *bad; bad++) {
		for (size_t place = 0; place < 11; place++) {
			char *label = repeated(place % 2 ? '!' : '~', 11);

			label[place] = *bad;
			ASSERT_FAILS(SQSQ_E_GROUP,
				     try_put(self->queue, "1", .group = label, .dedup_id = "x"));
			ASSERT_FAILS(SQSQ_E_DEDUP_ID, try_put(self->queue, "a1", .dedup_id = label));
		}
	}
}

TEST_F(fifo, a_message_needs_a_group)
{
	ASSERT_REFUSED(self->queue, SQSQ_E_NEED_GROUP, try_put(self->queue, "1"));
}

TEST_F(fifo, a_message_has_no_delay_of_its_own)
{
	ASSERT_REFUSED(self->queue, SQSQ_E_FIFO_DELAY, try_put(self->queue, "a1", .delay_ns = 1));
}

TEST_F(standard, a_message_takes_no_dedup_id)
{
	ASSERT_REFUSED(self->queue, SQSQ_E_FIFO_ONLY, try_put(self->queue, "a1", .dedup_id = "x"));
}

TEST_F(standard, a_delay_is_shorter_than_the_retention_and_at_most_fourteen_days)
{
	struct sqsq *queue = self->queue;

	configure(queue, .retention_ns = 4 * SQSQ_DAY);
	ASSERT_REFUSED(queue, SQSQ_E_DELAY, try_put(queue, "1", .delay_ns = 4 * SQSQ_DAY));
	ASSERT_EQ(SQSQ_DONE, try_put(queue, "1", .delay_ns = 4 * SQSQ_DAY - 1));
	configure(queue, .retention_ns = SQSQ_FOREVER);
	ASSERT_REFUSED(queue, SQSQ_E_DELAY, try_put(queue, "2", .delay_ns = 14 * SQSQ_DAY + 1));
	ASSERT_EQ(SQSQ_DONE, try_put(queue, "2", .delay_ns = 14 * SQSQ_DAY));
}

TEST_F(both, max_message_counts_the_body_and_attributes_but_no_label)
{
	struct request *request = new_request(SQSQ_IOC_SEND);

	configure(self->queue, .max_message = 2);
	ASSERT_REFUSED(self->queue, SQSQ_E_TOO_BIG, try_put(self->queue, "a12"));
	ASSERT_EQ(1, submit(self->queue, request));
	request->records[0].header.attributes_len = 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_TOO_BIG, submit(self->queue, request));
}

TEST_F(standard, a_huge_length_is_refused_before_the_body_is_read)
{
	struct sqsq_outgoing message = { .body = before_a_hole(1), .body_len = MIB + 1 };

	ASSERT_REFUSED(self->queue, SQSQ_E_TOO_BIG, sqsq_send(self->queue, &message, NULL));
	message.body_len = SIZE_MAX;
	ASSERT_REFUSED(self->queue, SQSQ_E_TOO_BIG, sqsq_send(self->queue, &message, NULL));
}

TEST_HARNESS_MAIN

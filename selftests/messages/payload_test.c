// SPDX-License-Identifier: GPL-2.0
/* Bodies and attributes arrive byte for byte, and nothing else arrives with them. */
#include "../common/fixtures.h"

static const size_t sizes[] = {
	0, 1, 7, 8, 9, 63, 64, 65, 255, 256, 257, SQSQ_PACKED_MAX - 1, SQSQ_PACKED_MAX,
	SQSQ_PACKED_MAX + 1, 2 * KIB, 4 * KIB - 1, 4 * KIB, 4 * KIB + 1, 8 * KIB, 12 * KIB,
	64 * KIB, 64 * KIB + 1, MIB - 1, MIB,
};

/* Bytes of every value, which differ from page to page and from size to size. */
static unsigned char *pattern(size_t size)
{
	unsigned char *bytes = before_a_hole(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = i + i / 251 + size;
	return bytes;
}

static struct sqsq_outgoing message_of(size_t size)
{
	return (struct sqsq_outgoing){ .body = pattern(size), .body_len = size, .group = "a" };
}

static void assert_arrives(struct __test_metadata *_metadata, struct sqsq *queue,
			   const struct sqsq_outgoing *outgoing, struct sqsq_message *message)
{
	ASSERT_EQ(1, sqsq_receive(queue, message, 1, NULL));
	ASSERT_EQ(outgoing->body_len, message->body_len);
	ASSERT_EQ(0, memcmp(outgoing->body, message->body, message->body_len))
		TH_LOG("for %zu bytes", message->body_len);
	ASSERT_EQ(0, ((const char *)message->body)[message->body_len]);
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(queue, &message->handle));
}

TEST_F(both, a_batch_of_bodies_of_every_size_arrives_whole)
{
	struct sqsq_outgoing batch[ARRAY_SIZE(sizes)];
	struct sqsq_message message;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		batch[i] = message_of(sizes[i]);
	must(sqsq_send_batch(self->queue, batch, ARRAY_SIZE(batch), NULL, 0));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		assert_arrives(_metadata, self->queue, &batch[i], &message);
}

/* Each size class of a message or segment ends near one of these sizes. */
LARGE_TEST(both, single_bodies_around_the_end_of_every_size_class_arrive_whole)
{
	struct sqsq_outgoing outgoing = message_of(33 * KIB);
	struct sqsq_message message;

	for (size_t objects = 1; objects <= 32; objects++) {
		for (size_t less = 0; less < 80; less += 7) {
			outgoing.body_len = 32 * KIB / objects - less;
			must(sqsq_send(self->queue, &outgoing, NULL));
			assert_arrives(_metadata, self->queue, &outgoing, &message);
		}
	}
	ASSERT_LE(gauges(self->queue).bytes, IDLE_BYTES);
}

/* Each is built from the parts of the one before, whose bytes all differ. */
LARGE_TEST(standard, a_large_body_arrives_whole_after_one_of_any_other_size)
{
	static const size_t large[] = { 2 * KIB, 8 * KIB, 21 * KIB, 61 * KIB, 64 * KIB, 150 * KIB };
	struct sqsq_message message;

	for (size_t i = 0; i < ARRAY_SIZE(large); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(large); j++) {
			struct sqsq_outgoing pair[] = { message_of(large[i]), message_of(large[j] + 1) };

			for (size_t k = 0; k < ARRAY_SIZE(pair); k++) {
				must(sqsq_send(self->queue, &pair[k], NULL));
				assert_arrives(_metadata, self->queue, &pair[k], &message);
			}
		}
	}
}

TEST_F(both, a_large_body_that_cannot_be_copied_out_stays_in_the_queue)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);
	struct sqsq_outgoing outgoing = message_of(8 * KIB);
	struct sqsq_message message;

	/* The first leaves spare objects, without which a receive goes the slow way. */
	for (int i = 0; i < 2; i++) {
		must(sqsq_send(self->queue, &outgoing, NULL));
		request->receive.buffer.address = (uintptr_t)before_a_hole(4 * KIB);
		request->receive.buffer.len = MIB;
		ASSERT_REFUSED(self->queue, EFAULT, submit(self->queue, request));
		assert_arrives(_metadata, self->queue, &outgoing, &message);
		ASSERT_EQ(1, message.receive_count);
	}
}

TEST_F(standard, max_message_can_be_raised_to_sixteen_mib)
{
	struct sqsq_outgoing outgoing = message_of(SQSQ_MAX_MESSAGE_MAX);
	struct sqsq_message message;

	configure(self->queue, .max_message = SQSQ_MAX_MESSAGE_MAX);
	must(sqsq_send(self->queue, &outgoing, NULL));
	assert_arrives(_metadata, self->queue, &outgoing, &message);
}

TEST_F(both, a_full_batch_of_the_largest_packed_bodies_arrives_in_one_receive)
{
	static struct sqsq_message messages[SQSQ_BATCH_MAX];
	static struct sqsq_outgoing batch[SQSQ_BATCH_MAX];
	const unsigned char *bytes = pattern(SQSQ_PACKED_MAX + SQSQ_BATCH_MAX);

	for (int i = 0; i < SQSQ_BATCH_MAX; i++)
		batch[i] = (struct sqsq_outgoing){
			.body = bytes + i, .body_len = SQSQ_PACKED_MAX, .group = "a"
		};
	ASSERT_EQ(SQSQ_BATCH_MAX, sqsq_send_batch(self->queue, batch, SQSQ_BATCH_MAX, NULL, 0));
	ASSERT_EQ(SQSQ_BATCH_MAX, sqsq_receive(self->queue, messages, SQSQ_BATCH_MAX, NULL));
	for (int i = 0; i < SQSQ_BATCH_MAX; i++) {
		ASSERT_EQ(0, memcmp(bytes + i, messages[i].body, SQSQ_PACKED_MAX));
	}
}

TEST_F(standard, attributes_of_every_size_arrive_beside_a_body)
{
	configure(self->queue, .max_message = 2 * MIB);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sqsq_attribute seen, attribute = {
			.name = "blob", .type = "Binary",
			.value = pattern(sizes[i]), .value_len = sizes[i],
		};
		struct sqsq_outgoing outgoing = message_of(i % 2 ? 5 : 5000);
		struct sqsq_message message;
		size_t position = 0;

		outgoing.attributes = &attribute;
		outgoing.attribute_count = 1;
		must(sqsq_send(self->queue, &outgoing, NULL));
		assert_arrives(_metadata, self->queue, &outgoing, &message);
		ASSERT_EQ(1, sqsq_next_attribute(&message, &position, &seen));
		ASSERT_EQ(sizes[i], seen.value_len);
		ASSERT_EQ(0, memcmp(attribute.value, seen.value, sizes[i]));
	}
}

TEST_F(both, a_large_body_survives_a_dead_letter_move_and_a_redrive)
{
	struct sqsq *dlq = add_dlq(self->queue, 3), *other = create_like(dlq, "other");
	struct sqsq_outgoing outgoing = message_of(100 * KIB);
	struct sqsq_message message;

	must(sqsq_send(self->queue, &outgoing, NULL));
	must(sqsq_reject_batch(self->queue, take_many(self->queue, 1), 1));
	ASSERT_EQ(1, try_redrive(dlq, .to = name_of(other)));
	assert_arrives(_metadata, other, &outgoing, &message);
}

/* Checks one field of a record, and returns where the next begins. */
static const char *assert_padded(struct __test_metadata *_metadata, const char *field, size_t len)
{
	ASSERT_TRUE(is_zero(field + len, SQSQ_FIELD_SIZE(len) - len));
	return field + SQSQ_FIELD_SIZE(len);
}

static void assert_clean_record(struct __test_metadata *_metadata, struct sqsq *queue,
				struct request *request)
{
	const struct sqsq_record *record = &request->record;
	const char *next = (const char *)(record + 1);

	ASSERT_EQ(1, submit(queue, request));
	ASSERT_TRUE(is_zero(record->reserved, sizeof(record->reserved)));
	next = assert_padded(_metadata, next, record->group_len);
	next = assert_padded(_metadata, next, record->dedup_id_len);
	next = assert_padded(_metadata, next, record->attributes_len);
	next = assert_padded(_metadata, next, record->body_len);
	ASSERT_EQ(next - (const char *)record, record->size);
	ASSERT_EQ(0xff, request->output[record->size]);
}

/* Each message is shorter than the last, whose memory it may be given. */
TEST_F(fifo, padding_is_zero_and_nothing_is_written_past_a_record)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	for (size_t len = 34; len > 0; len--) {
		const char *label = repeated('x', len);
		struct sqsq_attribute attribute = { "name", NULL, label, len };
		struct request *receive = new_request(SQSQ_IOC_RECEIVE);

		must(try_put(self->queue, repeated('y', len > 17 ? 2000 + len : len),
			     .group = label, .dedup_id = label, .attributes = &attribute,
			     .attribute_count = len % 3 != 0));
		assert_clean_record(_metadata, self->queue, new_request(SQSQ_IOC_PEEK));
		assert_clean_record(_metadata, self->queue, receive);
		must(sqsq_delete(self->queue, &receive->record.handle));
	}
}

static bool is_padded(const char *string, size_t size)
{
	return is_zero(string + strlen(string), size - strlen(string));
}

TEST_F(standard, a_stat_and_a_send_result_have_no_stray_bytes)
{
	struct request *request = new_request(SQSQ_IOC_SEND);
	struct sqsq_stat stat;

	add_dlq(self->queue, 3);
	must(submit(self->queue, request));
	ASSERT_EQ(0, request->results[0].reserved);
	must(sqsq_get_stat(self->queue, memset(&stat, 0xff, sizeof(stat))));
	ASSERT_TRUE(is_padded(stat.info.name, SQSQ_NAME_SIZE));
	ASSERT_TRUE(is_padded(stat.settings.dlq, SQSQ_NAME_SIZE));
	ASSERT_TRUE(is_zero(stat.settings.reserved, sizeof(stat.settings.reserved)));
	ASSERT_TRUE(is_zero(stat.gauges.reserved, sizeof(stat.gauges.reserved)));
	ASSERT_TRUE(is_zero(stat.counters.reserved, sizeof(stat.counters.reserved)));
}

TEST_F(standard, listings_have_no_stray_bytes)
{
	struct sqsq_redrive_result result;
	struct sqsq_queue_info info;
	struct sqsq_group_info group;

	put(self->queue, "a1");
	ASSERT_EQ(1, sqsq_list(NULL, memset(&info, 0xff, sizeof(info)), 1));
	ASSERT_TRUE(is_padded(info.name, SQSQ_NAME_SIZE));
	ASSERT_EQ(1, sqsq_groups(self->queue, 0, memset(&group, 0xff, sizeof(group)), 1));
	ASSERT_TRUE(is_padded(group.name, SQSQ_LABEL_SIZE));
	memset(&result, 0xff, sizeof(result));
	ASSERT_EQ(1, sqsq_redrive(self->queue, NULL, NULL, 0, &result, 1));
	ASSERT_TRUE(is_padded(result.group, SQSQ_LABEL_SIZE));
	ASSERT_EQ(0, result.reserved);
}

TEST_HARNESS_MAIN

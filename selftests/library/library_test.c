// SPDX-License-Identifier: GPL-2.0
/* What libsqsq adds to the ABI: texts, attributes and buffers. */
#include <fcntl.h>
#include <limits.h>

#include "../common/fixtures.h"

TEST(an_id_survives_its_text_form)
{
	struct sqsq_id id = { 0xab, 12 }, largest = { UINT64_MAX, UINT64_MAX }, parsed;
	char buffer[SQSQ_ID_TEXT_SIZE];

	ASSERT_STREQ("00000000000000ab-12", sqsq_format_id(buffer, &id));
	ASSERT_EQ(0, sqsq_parse_id(&parsed, buffer));
	ASSERT_TRUE(same_id(id, parsed));
	ASSERT_EQ(0, sqsq_parse_id(&parsed, sqsq_format_id(buffer, &largest)));
	ASSERT_TRUE(same_id(largest, parsed));
}

TEST(other_text_is_no_id)
{
	static const char *const texts[] = {
		"", "ab-12", "00000000000000ab", "00000000000000ab-", "00000000000000ab--1",
		"00000000000000ab+12", "00000000000000ab-12 ", " 0000000000000ab-12",
		"00000000000000ag-12", "00000000000000ab-18446744073709551616",
		"0000000000000000-0",
	};
	struct sqsq_id id;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		ASSERT_EQ(-EINVAL, sqsq_parse_id(&id, texts[i]))
			TH_LOG("for \"%s\"", texts[i]);
	}
}

TEST_F(standard, a_handle_works_after_its_text_form)
{
	char buffer[SQSQ_HANDLE_TEXT_SIZE];
	struct sqsq_handle parsed;

	put_and_take(self->queue, "1");
	ASSERT_EQ(48, strspn(sqsq_format_handle(buffer, handle_of("1")), "0123456789abcdef"));
	ASSERT_EQ(0, sqsq_parse_handle(&parsed, buffer));
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, &parsed));
}

TEST(other_text_is_no_handle)
{
	const char *texts[] = {
		"", repeated('1', 47), repeated('1', 49), repeated('g', 48),
		text("0x%s", repeated('1', 46)), text("-%s", repeated('1', 47)),
	};
	struct sqsq_handle handle;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		ASSERT_EQ(-SQSQ_E_HANDLE, sqsq_parse_handle(&handle, texts[i]));
	}
}

TEST(every_error_has_a_text_of_its_own_with_either_sign)
{
	static const int runs[][2] = {
		{ SQSQ_E_SIZE, SQSQ_E_SHORT_BUFFER },
		{ SQSQ_E_NAME, SQSQ_E_STOPPED },
		{ SQSQ_E_VISIBILITY, SQSQ_E_TAG },
		{ SQSQ_E_FIFO_ONLY, SQSQ_E_NEED_DEDUP_ID },
		{ SQSQ_E_TOO_BIG, SQSQ_E_TAGS },
		{ SQSQ_E_HANDLE, SQSQ_E_LEASE_CAP },
		{ SQSQ_E_TARGET_MISSING, SQSQ_E_NO_DLQ },
		{ SQSQ_E_NO_SOURCE, SQSQ_E_PRESENT },
		{ SQSQ_E_TRANSFER, SQSQ_E_NOT_EMPTY },
	};

	for (size_t run = 0; run < ARRAY_SIZE(runs); run++) {
		for (int error = runs[run][0]; error <= runs[run][1]; error++) {
			ASSERT_STREQ(sqsq_strerror(error), sqsq_strerror(-error));
			/* The first of these is no error, and so has the text for unknown ones. */
			for (int other = SQSQ_E_SIZE - 1; other < error; other++) {
				ASSERT_STRNE(sqsq_strerror(other), sqsq_strerror(error));
			}
		}
	}
}

TEST(every_error_has_its_errno_with_either_sign)
{
	for (int error = 1; error < 2 * SQSQ_E_SIZE; error++) {
		ASSERT_EQ(errno_of(error), sqsq_errno(error));
		ASSERT_EQ(errno_of(error), sqsq_errno(-error));
	}
	ASSERT_EQ(EINVAL, sqsq_errno(INT_MIN));
}

TEST(errnos_and_nonsense_have_texts_too)
{
	ASSERT_STREQ(strerror(ENOMEM), sqsq_strerror(-ENOMEM));
	ASSERT_NE(NULL, strstr(sqsq_strerror(-ENODEV), "module is not loaded"));
	ASSERT_STREQ("unknown error", sqsq_strerror(INT_MIN));
}

TEST_F(standard, without_the_device_an_open_fails_with_enodev)
{
	struct sqsq *queue;

	/* No device lies under this root. */
	must(chroot("/proc"));
	ASSERT_EQ(-ENODEV, sqsq_open(&queue, PREFIX, 0, NULL));
	ASSERT_EQ(NULL, queue);
}

TEST_F(standard, a_descriptor_is_close_on_exec_and_can_be_adopted)
{
	struct sqsq *adopted;

	ASSERT_EQ(FD_CLOEXEC, fcntl(sqsq_fd(self->queue), F_GETFD));
	ASSERT_EQ(0, sqsq_adopt(&adopted, dup(sqsq_fd(self->queue))));
	put(adopted, "1");
	sqsq_close(adopted);
	ASSERT_STREQ("1", take_all(self->queue));
}

TEST_F(standard, attributes_keep_their_order_types_and_bytes)
{
	static const struct sqsq_attribute attributes[] = {
		{ "colour", NULL, "red", 3 },
		{ "blob", "Binary", "a\0b", 3 },
		{ "empty", "String", "", 0 },
		{ "colour", "String.custom", "blue", 4 },
	};
	struct sqsq_attribute seen;
	size_t position = 0;

	must(try_put(self->queue, "1", .attributes = attributes, .attribute_count = 4));
	ASSERT_STREQ("1", take_all(self->queue));
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		ASSERT_EQ(1, sqsq_next_attribute(got("1"), &position, &seen));
		ASSERT_STREQ(attributes[i].name, seen.name);
		ASSERT_STREQ(attributes[i].type ?: "String", seen.type);
		ASSERT_EQ(attributes[i].value_len, seen.value_len);
		ASSERT_EQ(0, memcmp(attributes[i].value, seen.value, seen.value_len + 1));
	}
	ASSERT_EQ(0, sqsq_next_attribute(got("1"), &position, &seen));
	ASSERT_STREQ("red", sqsq_find_attribute(got("1"), "colour"));
	ASSERT_EQ(NULL, sqsq_find_attribute(got("1"), "colou"));
}

TEST(attributes_that_are_cut_short_are_a_bad_message)
{
	static const char encoded[] = "\1\0\1\0\2\0\0\0" "n\0" "t\0" "vv";

	for (size_t len = 1; len <= sizeof(encoded); len++) {
		struct sqsq_message message = {
			.attributes = memcpy(before_a_hole(len), encoded, len),
			.attributes_len = len,
		};
		struct sqsq_attribute seen;
		size_t position = 0;

		ASSERT_EQ(len == sizeof(encoded) ? 1 : -EBADMSG,
			  sqsq_next_attribute(&message, &position, &seen));
	}
}

TEST_F(standard, each_large_message_of_a_batch_keeps_its_own_attributes)
{
	struct sqsq_attribute attributes[3];
	struct sqsq_outgoing batch[3];

	for (int i = 0; i < 3; i++) {
		attributes[i] = (struct sqsq_attribute){ "x", NULL, repeated('a' + i, 2000), 2000 };
		batch[i] = (struct sqsq_outgoing){
			.body = text("%d", i), .body_len = 1,
			.attributes = &attributes[i], .attribute_count = 1,
		};
	}
	ASSERT_EQ(3, sqsq_send_batch(self->queue, batch, 3, NULL, 0));
	ASSERT_STREQ("0 1 2", take_all(self->queue));
	for (int i = 0; i < 3; i++) {
		ASSERT_STREQ(attributes[i].value, sqsq_find_attribute(got(batch[i].body), "x"));
	}
}

/* The batch leaves the stack at a different point, and for a different reason, each time. */
TEST_F(standard, a_batch_of_any_shape_arrives_whole)
{
	static const size_t sizes[] = { 0, 1, 700, 1024, 1025, 5000, 14000, 20000 };
	enum { SIZES = ARRAY_SIZE(sizes), COUNT = 40 };
	const char *bytes = repeated('x', 20000);

	for (int shape = 0; shape < SIZES * SIZES; shape++) {
		struct sqsq_attribute attribute = { "a", NULL, bytes, sizes[shape / SIZES] };
		struct sqsq_outgoing batch[COUNT];
		struct sqsq_message message;

		for (int i = 0; i < COUNT; i++)
			batch[i] = (struct sqsq_outgoing){
				.body = bytes, .body_len = sizes[(shape + i / 16) % SIZES],
				.group = "g",
				.attributes = &attribute, .attribute_count = i % 3 == 2,
			};
		ASSERT_EQ(COUNT, sqsq_send_batch(self->queue, batch, COUNT, NULL, 0));
		for (int i = 0; i < COUNT; i++) {
			ASSERT_EQ(1, sqsq_receive(self->queue, &message, 1, NULL));
			ASSERT_STREQ("g", message.group);
			ASSERT_EQ(batch[i].body_len, strspn(message.body, "x"));
			ASSERT_EQ(batch[i].attribute_count * attribute.value_len,
				  strspn(sqsq_find_attribute(&message, "a") ?: "", "x"));
			must(sqsq_delete(self->queue, &message.handle));
		}
	}
}

TEST_F(standard, the_buffer_grows_for_a_large_message_and_deletes_keep_their_outcome)
{
	const char *large = repeated('2', 200 * KIB);
	struct sqsq_lease_op *ops;

	put(self->queue, text("1 %s", large));
	ops = take_many(self->queue, 1);
	ASSERT_TRUE(strcmp(large, take(self->queue, 1, .deletes = ops, .delete_count = 1)) == 0);
	ASSERT_EQ(1, got(large)->receive_count);
	ASSERT_EQ(SQSQ_DONE, ops->status);
}

TEST_F(standard, a_call_that_fails_as_a_whole_gives_every_entry_its_status)
{
	struct sqsq_outgoing batch[2] = {};
	struct sqsq_send_result results[2] = {};
	struct sqsq_lease_op ops[2] = {};

	must(sqsq_destroy(self->queue));
	ASSERT_EQ(-SQSQ_E_DESTROYED, sqsq_send_batch(self->queue, batch, 2, results, 0));
	ASSERT_GT(0, results[1].status);
	ASSERT_EQ(-SQSQ_E_DESTROYED, sqsq_delete_batch(self->queue, ops, 2));
	ASSERT_GT(0, ops[1].status);
}

TEST_F(standard, what_the_abi_cannot_express_is_refused)
{
	struct sqsq_attribute nameless = {};
	struct sqsq_message message;

	ASSERT_EQ(-SQSQ_E_NAME, try_open(repeated('x', 1000), SQSQ_CREATE, NULL));
	ASSERT_EQ(-SQSQ_E_COUNT, sqsq_receive(self->queue, &message, 0, NULL));
	ASSERT_EQ(-SQSQ_E_ATTEMPT_ID, try_take(self->queue, .attempt_id = ""));
	ASSERT_EQ(-SQSQ_E_FLAGS, try_put(self->queue, "1", .flags = SQSQ_INDIRECT));
	ASSERT_EQ(-EINVAL,
		  try_put(self->queue, "1", .attributes = &nameless, .attribute_count = 1));
}

TEST_F(standard, the_buffer_grows_until_a_batch_of_large_messages_comes_whole)
{
	struct sqsq_message messages[10];

	for (int i = 0; i < 20; i++)
		must(try_put(self->queue, repeated('1', 4 * KIB)));
	ASSERT_LT(must(sqsq_receive(self->queue, messages, 10, NULL)), 10);
	ASSERT_EQ(10, sqsq_receive(self->queue, messages, 10, NULL));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Attempt ids: repeating a FIFO receive whose answer was lost. */
#include "../common/fixtures.h"

static void make_attempt(struct __test_metadata *_metadata, struct sqsq *queue)
{
	put(queue, "a1 a2 b1");
	ASSERT_STREQ("a1 a2 b1", take_all(queue, .attempt_id = "try"));
	put(queue, "c1");
}

TEST_F(fifo, a_repeat_returns_the_same_messages_handles_and_counts)
{
	struct sqsq_handle first;

	make_attempt(_metadata, self->queue);
	first = *handle_of("a2");
	for (int i = 0; i < 2; i++) {
		ASSERT_STREQ("a1 a2 b1", take_all(self->queue, .attempt_id = "try"));
		ASSERT_EQ(0, memcmp(&first, handle_of("a2"), sizeof(first)));
		ASSERT_EQ(1, got("a2")->receive_count);
	}
	finish(self->queue, "a1 a2 b1");
}

TEST_F(fifo, another_descriptor_can_repeat_it)
{
	make_attempt(_metadata, self->queue);
	ASSERT_STREQ("a1 a2 b1", take_all(reopen(self->queue, 0), .attempt_id = "try"));
}

TEST_F(fifo, each_id_has_its_own_messages)
{
	make_attempt(_metadata, self->queue);
	ASSERT_STREQ("c1", take_all(self->queue, .attempt_id = "other"));
	ASSERT_STREQ("a1 a2 b1", take_all(self->queue, .attempt_id = "try"));
	ASSERT_STREQ("c1", take_all(self->queue, .attempt_id = "other"));
}

TEST_F(fifo, after_a_delete_it_is_an_ordinary_receive_that_can_be_repeated)
{
	make_attempt(_metadata, self->queue);
	finish(self->queue, "b1");
	ASSERT_STREQ("c1", take_all(self->queue, .attempt_id = "try"));
	ASSERT_STREQ("c1", take_all(self->queue, .attempt_id = "try"));
}

TEST_F(fifo, after_an_extension_it_is_an_ordinary_receive)
{
	make_attempt(_metadata, self->queue);
	extend(self->queue, "a2", SQSQ_HOUR);
	ASSERT_STREQ("c1", take_all(self->queue, .attempt_id = "try"));
}

TEST_F(fifo, it_never_returns_a_lease_that_another_receive_has_taken_since)
{
	make_attempt(_metadata, self->queue);
	release(self->queue, "b1");
	ASSERT_STREQ("c1 b1", take_all(self->queue));
	ASSERT_STREQ("", take_all(self->queue, .attempt_id = "try"));
}

TEST_F(fifo, with_a_smaller_max_it_is_an_ordinary_receive)
{
	make_attempt(_metadata, self->queue);
	ASSERT_STREQ("c1", take(self->queue, 2, .attempt_id = "try"));
}

TEST_F(fifo, after_a_purge_it_is_an_ordinary_receive)
{
	make_attempt(_metadata, self->queue);
	must(sqsq_purge(self->queue));
	put(self->queue, "d1");
	ASSERT_STREQ("d1", take_all(self->queue, .attempt_id = "try"));
}

TEST_F(fifo, a_repeat_succeeds_at_the_in_flight_limit)
{
	configure(self->queue, .max_in_flight = 3);
	make_attempt(_metadata, self->queue);
	ASSERT_STREQ("a1 a2 b1", take_all(self->queue, .attempt_id = "try"));
}

TEST_F(fifo, a_repeat_that_fails_leaves_the_leases_running)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	make_attempt(_metadata, self->queue);
	request->receive.max = 3;
	request->receive.attempt_id = (uintptr_t)"try";
	request->receive.attempt_id_len = 3;
	request->receive.buffer.address = BAD_POINTER;
	ASSERT_REFUSED(self->queue, EFAULT, submit(self->queue, request));
	request->receive.buffer.len = 8;
	ASSERT_REFUSED(self->queue, SQSQ_E_SHORT_BUFFER, submit(self->queue, request));
	finish(self->queue, "a1 a2 b1");
}

TEST_F(fifo, an_empty_receive_is_not_repeated)
{
	ASSERT_STREQ("", take_all(self->queue, .attempt_id = "try"));
	put(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue, .attempt_id = "try"));
}

TEST_F(standard, the_id_is_ignored)
{
	put(self->queue, "1 2");
	ASSERT_STREQ("1", take(self->queue, 1, .attempt_id = "try"));
	ASSERT_STREQ("2", take(self->queue, 1, .attempt_id = "try"));
}

TEST_HARNESS_MAIN

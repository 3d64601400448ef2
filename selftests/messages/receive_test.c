// SPDX-License-Identifier: GPL-2.0
/* What a receive returns, the deletes that ride on it, and that a failed one takes nothing. */
#include <time.h>

#include "../common/fixtures.h"

/* The record of a word such as "a1": the header, the group and the body. */
#define RECORD_SIZE (sizeof(struct sqsq_record) + 8 + 8)

TEST_F(both, a_record_describes_its_message)
{
	uint64_t before = clock_ns(CLOCK_REALTIME), between;

	put(self->queue, "a1");
	between = clock_ns(CLOCK_REALTIME);
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_TRUE(same_id(sent("a1")->id, got("a1")->id));
	ASSERT_EQ(sent("a1")->sequence, got("a1")->sequence);
	ASSERT_STREQ("a", got("a1")->group);
	ASSERT_EQ(1, got("a1")->receive_count);
	ASSERT_EQ(SQSQ_LEASED, got("a1")->state);
	ASSERT_EQ(0, got("a1")->flags);
	ASSERT_EQ(0, got("a1")->source);
	ASSERT_LE(before, got("a1")->sent_ns);
	ASSERT_GE(between, got("a1")->sent_ns);
	ASSERT_LE(between, got("a1")->first_received_ns);
	ASSERT_GE(clock_ns(CLOCK_REALTIME), got("a1")->first_received_ns);
}

TEST_F(both, a_redelivery_has_a_new_handle_and_the_old_times)
{
	struct sqsq_message first;

	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	first = *got("a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_NE(0, memcmp(&first.handle, handle_of("a1"), sizeof(first.handle)));
	ASSERT_EQ(first.sent_ns, got("a1")->sent_ns);
	ASSERT_EQ(first.first_received_ns, got("a1")->first_received_ns);
}

TEST_F(both, a_zeroed_request_takes_one_message_and_does_not_wait)
{
	ASSERT_EQ(0, submit(self->queue, new_request(SQSQ_IOC_RECEIVE)));
	put(self->queue, "a1 b1");
	ASSERT_EQ(1, submit(self->queue, new_request(SQSQ_IOC_RECEIVE)));
	ASSERT_STREQ("b1", take_all(self->queue));
}

TEST_F(both, a_visibility_of_zero_counts_and_leaves_the_message_available)
{
	put(self->queue, "a1 a2");
	ASSERT_STREQ("a1 a2", take_all(self->queue, .flags = SQSQ_VISIBILITY_GIVEN));
	ASSERT_EQ(2, gauges(self->queue).visible);
	ASSERT_STREQ("a1 a2", take_all(self->queue));
	ASSERT_EQ(2, got("a2")->receive_count);
}

TEST_F(both, a_visibility_of_zero_makes_a_delete_late_or_stale)
{
	configure(self->queue, .given = SQSQ_SET_VISIBILITY);
	put_and_take(self->queue, "a1");
	ASSERT_EQ(variant->fifo ? -SQSQ_E_STALE : SQSQ_LATE,
		  sqsq_delete(self->queue, handle_of("a1")));
}

TEST_F(both, one_per_group_takes_each_groups_head)
{
	put(self->queue, "a1 a2 b1 b2 c1");
	ASSERT_STREQ("a1 b1 c1", take_all(self->queue, .flags = SQSQ_ONE_PER_GROUP));
}

TEST_F(both, the_in_flight_limit_cuts_a_batch_and_then_fails_a_receive)
{
	configure(self->queue, .max_in_flight = 2);
	put(self->queue, "a1 b1 c1");
	ASSERT_STREQ("a1 b1", take_all(self->queue));
	ASSERT_FAILS(SQSQ_E_IN_FLIGHT, try_take(self->queue));
	finish(self->queue, "a1");
	ASSERT_STREQ("c1", take_all(self->queue));
	ASSERT_EQ(1, got("c1")->receive_count);
}

/* The queue delivers "a1 a2" as if for the first time. */
static void assert_untouched(struct __test_metadata *_metadata, struct sqsq *queue)
{
	ASSERT_STREQ("a1 a2", peek(queue, NULL));
	ASSERT_EQ(0, peeked("a1")->first_received_ns);
	ASSERT_STREQ("a1 a2", take_all(queue));
	ASSERT_EQ(1, got("a1")->receive_count);
	ASSERT_EQ(0, got("a1")->flags);
}

TEST_F(both, a_bad_pointer_takes_nothing)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put(self->queue, "a1 a2");
	request->receive.max = 2;
	request->receive.buffer.address = BAD_POINTER;
	/* Often enough to send a standard message to the back, if it counted. */
	for (int i = 0; i < 4; i++)
		ASSERT_REFUSED(self->queue, EFAULT, submit(self->queue, request));
	assert_untouched(_metadata, self->queue);
}

TEST_F(both, a_bad_pointer_costs_a_group_neither_its_turn_nor_its_flags)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	put(self->queue, "b1 c1");
	request->receive.max = 2;
	request->receive.buffer.address = BAD_POINTER;
	ASSERT_REFUSED(self->queue, EFAULT, submit(self->queue, request));
	ASSERT_STREQ("a1 b1 c1", take_all(self->queue));
	ASSERT_EQ(2, got("a1")->receive_count);
	ASSERT_EQ(SQSQ_MSG_RELEASED, got("a1")->flags);
}

TEST_F(standard, a_bad_pointer_does_not_put_a_message_ahead_of_one_that_returns)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put_and_take(self->queue, "a1");
	put(self->queue, "a2");
	request->receive.buffer.address = BAD_POINTER;
	ASSERT_FAILS(EFAULT, submit(self->queue, request));
	release(self->queue, "a1");
	ASSERT_STREQ("a1 a2", take_all(self->queue));
}

TEST_F(both, a_buffer_that_ends_in_a_hole_leases_only_what_it_reports)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);
	int result;

	put(self->queue, "a1 a2");
	request->receive.max = 2;
	request->receive.buffer.address = (uintptr_t)before_a_hole(RECORD_SIZE + 8);
	result = submit(self->queue, request);
	ASSERT_TRUE(result == 1 || result == -EFAULT);
	ASSERT_EQ(result == 1, gauges(self->queue).in_flight);
}

TEST_F(both, a_short_buffer_takes_nothing_and_reports_the_size_needed)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put(self->queue, "a1 a2");
	request->receive.buffer.len = RECORD_SIZE - 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_SHORT_BUFFER, submit(self->queue, request));
	ASSERT_EQ(RECORD_SIZE, request->receive.buffer.out_needed);
	assert_untouched(_metadata, self->queue);
}

TEST_F(both, a_buffer_takes_the_records_that_fit)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put(self->queue, "a1 b1 c1");
	request->receive.max = 3;
	request->receive.buffer.len = 2 * RECORD_SIZE;
	ASSERT_EQ(2, submit(self->queue, request));
	ASSERT_STREQ("c1", take_all(self->queue));
	ASSERT_EQ(1, got("c1")->receive_count);
}

TEST_F(both, a_signal_takes_nothing)
{
	struct child receiver;

	catch_interrupts(0);
	receiver = waiting_receiver(self->queue);
	interrupt(receiver);
	put(self->queue, "a1 a2");
	ASSERT_EQ(-EINTR, join(receiver));
	assert_untouched(_metadata, self->queue);
}

/* A receive that deletes "a1", which is leased, with "a2" waiting behind it. */
static struct request *receive_with_delete(struct sqsq *queue)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put_and_take(queue, "a1");
	put(queue, "a2");
	request->op.handle = *handle_of("a1");
	request->receive.delete_count = 1;
	return request;
}

TEST_F(both, a_delete_makes_way_for_the_receive_that_carries_it)
{
	struct request *request = receive_with_delete(self->queue);

	configure(self->queue, .max_in_flight = 1);
	ASSERT_EQ(1, submit(self->queue, request));
	ASSERT_EQ(SQSQ_DONE, request->op.status);
	ASSERT_EQ(sent("a2")->sequence, request->record.sequence);
}

TEST_F(both, a_failed_delete_does_not_fail_the_receive)
{
	struct sqsq_lease_op garbage = {};

	put(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue, .deletes = &garbage, .delete_count = 1));
	ASSERT_EQ(-SQSQ_E_HANDLE, garbage.status);
}

static void assert_delete_stands(struct __test_metadata *_metadata, struct sqsq *queue,
				 struct request *request, int error)
{
	ASSERT_FAILS(error, submit(queue, request));
	ASSERT_EQ(SQSQ_DONE, request->op.status);
	ASSERT_STREQ("a2", peek(queue, NULL));
	ASSERT_EQ(0, peeked("a2")->receive_count);
}

TEST_F(both, deletes_stand_after_a_short_buffer)
{
	struct request *request = receive_with_delete(self->queue);

	request->receive.buffer.len = 0;
	assert_delete_stands(_metadata, self->queue, request, SQSQ_E_SHORT_BUFFER);
}

TEST_F(both, deletes_stand_after_a_bad_buffer)
{
	struct request *request = receive_with_delete(self->queue);

	request->receive.buffer.address = BAD_POINTER;
	assert_delete_stands(_metadata, self->queue, request, EFAULT);
}

TEST_F(fifo, a_bad_request_is_refused_before_any_delete)
{
	struct request *request = receive_with_delete(self->queue);
	struct sqsq_receive_args *args = &request->receive, valid = *args;

	args->max = SQSQ_BATCH_MAX + 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_COUNT, submit(self->queue, request));
	*args = valid;
	args->delete_count = SQSQ_BATCH_MAX + 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_COUNT, submit(self->queue, request));
	*args = valid;
	args->visibility_ns = SQSQ_VISIBILITY_MAX + 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_VISIBILITY, submit(self->queue, request));
	*args = valid;
	args->deletes = BAD_POINTER;
	ASSERT_REFUSED(self->queue, EFAULT, submit(self->queue, request));
	*args = valid;
	args->attempt_id_len = 1;
	ASSERT_REFUSED(self->queue, EFAULT, submit(self->queue, request));
	args->attempt_id = (uintptr_t)" ";
	ASSERT_REFUSED(self->queue, SQSQ_E_ATTEMPT_ID, submit(self->queue, request));
}

/* Returns a child that has deleted "a1" and is waiting in the same call. */
static struct child wait_after_delete(struct sqsq *queue, struct request *request)
{
	struct child receiver;

	put_and_take(queue, "a1");
	request->op.handle = *handle_of("a1");
	request->receive.delete_count = 1;
	request->receive.wait_ns = SQSQ_HOUR;
	receiver = spawn(submit(queue, request));
	await(gauges(queue).waiting_receivers == 1);
	return receiver;
}

TEST_F(both, deletes_come_before_the_wait_and_stand_after_a_signal)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);
	struct child receiver;

	catch_interrupts(0);
	receiver = wait_after_delete(self->queue, request);
	ASSERT_EQ(0, depth(self->queue));
	interrupt(receiver);
	ASSERT_EQ(-EINTR, join(receiver));
	ASSERT_EQ(SQSQ_DONE, request->op.status);
}

TEST_F(both, a_restarted_receive_does_not_delete_twice)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);
	struct child receiver;

	catch_interrupts(SA_RESTART);
	receiver = wait_after_delete(self->queue, request);
	interrupt(receiver);
	put(self->queue, "a2");
	ASSERT_EQ(1, join(receiver));
	ASSERT_EQ(SQSQ_DONE, request->op.status);
	ASSERT_EQ(0, request->call.error);
	ASSERT_EQ(1, counters(self->queue).deleted);
}

TEST_HARNESS_MAIN

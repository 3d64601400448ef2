// SPDX-License-Identifier: GPL-2.0
/* What a handle can do in each state of its lease. */
#include "../common/fixtures.h"

/* A handle of "a1" whose lease is over, and which is superseded if @superseded. */
static struct sqsq_handle old_handle(struct sqsq *queue, bool superseded)
{
	struct sqsq_handle handle;

	put(queue, "a1");
	fail_delivery(queue, "a1", 1);
	handle = *handle_of("a1");
	if (superseded)
		take_many(queue, 1);
	return handle;
}

/* Delete, change-visibility and reject all refuse @handle with @error. */
static void assert_useless(struct __test_metadata *_metadata, struct sqsq *queue,
			   const struct sqsq_handle *handle, int error)
{
	ASSERT_REFUSED(queue, error, sqsq_delete(queue, handle));
	ASSERT_REFUSED(queue, error, sqsq_change_visibility(queue, handle, SQSQ_HOUR));
	ASSERT_REFUSED(queue, error, sqsq_reject(queue, handle));
}

TEST_F(both, a_running_lease_deletes)
{
	put_and_take(self->queue, "a1");
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, handle_of("a1")));
	ASSERT_EQ(0, depth(self->queue));
}

TEST_F(both, a_visibility_of_zero_releases)
{
	put_and_take(self->queue, "a1");
	ASSERT_EQ(SQSQ_DONE, sqsq_change_visibility(self->queue, handle_of("a1"), 0));
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(2, got("a1")->receive_count);
	ASSERT_EQ(SQSQ_MSG_RELEASED, got("a1")->flags);
}

TEST_F(both, an_extended_lease_keeps_its_handle)
{
	put_and_take(self->queue, "a1");
	extend(self->queue, "a1", SQSQ_HOUR);
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, handle_of("a1")));
}

TEST_F(standard, a_lease_that_is_over_deletes_late)
{
	struct sqsq_handle handle = old_handle(self->queue, false);

	ASSERT_EQ(SQSQ_LATE, sqsq_delete(self->queue, &handle));
	ASSERT_EQ(0, depth(self->queue));
}

TEST_F(standard, a_superseded_lease_deletes_late)
{
	struct sqsq_handle handle = old_handle(self->queue, false);

	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(SQSQ_LATE, sqsq_delete(self->queue, &handle));
	ASSERT_EQ(0, depth(self->queue));
	ASSERT_EQ(SQSQ_GONE, sqsq_delete(self->queue, handle_of("a1")));
}

TEST_F(standard, an_old_lease_cannot_be_changed_or_rejected)
{
	struct sqsq *queue = self->queue;

	for (int superseded = 0; superseded < 2; superseded++) {
		struct sqsq_handle handle = old_handle(queue, superseded);

		ASSERT_REFUSED(queue, SQSQ_E_STALE, sqsq_change_visibility(queue, &handle, 0));
		ASSERT_REFUSED(queue, SQSQ_E_STALE, sqsq_reject(queue, &handle));
		must(sqsq_purge(queue));
	}
}

TEST_F(fifo, a_lease_that_is_over_is_stale)
{
	struct sqsq_handle handle = old_handle(self->queue, false);

	assert_useless(_metadata, self->queue, &handle, SQSQ_E_STALE);
}

TEST_F(fifo, a_superseded_lease_is_stale)
{
	struct sqsq_handle handle = old_handle(self->queue, true);

	assert_useless(_metadata, self->queue, &handle, SQSQ_E_STALE);
}

TEST_F(fifo, a_handle_stays_stale_after_the_count_is_reset)
{
	struct sqsq_handle handle;

	put_and_reject(self->queue, "a1");
	handle = *handle_of("a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_RETRY, NULL));
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(1, got("a1")->receive_count);
	assert_useless(_metadata, self->queue, &handle, SQSQ_E_STALE);
}

TEST_F(both, a_handle_from_before_a_redrive_does_not_name_the_new_lease)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	struct sqsq_handle handle;

	put_and_reject(self->queue, "a1");
	handle = *handle_of("a1");
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_GT(0, sqsq_change_visibility(self->queue, &handle, 0));
	ASSERT_EQ(1, gauges(self->queue).in_flight);
}

TEST_F(both, a_deleted_message_is_gone_however_often_it_is_asked_for)
{
	struct sqsq *queue = self->queue;

	put_and_take(queue, "a1");
	finish(queue, "a1");
	ASSERT_EQ(SQSQ_GONE, sqsq_delete(queue, handle_of("a1")));
	ASSERT_EQ(SQSQ_GONE, sqsq_delete(queue, handle_of("a1")));
	ASSERT_REFUSED(queue, SQSQ_E_GONE, sqsq_change_visibility(queue, handle_of("a1"), 0));
	ASSERT_REFUSED(queue, SQSQ_E_GONE, sqsq_reject(queue, handle_of("a1")));
}

TEST_F(both, a_handle_never_names_a_later_message)
{
	put_and_take(self->queue, "a1");
	finish(self->queue, "a1");
	for (int i = 0; i < 20; i++) {
		put_and_take(self->queue, "a2");
		ASSERT_EQ(SQSQ_GONE, sqsq_delete(self->queue, handle_of("a1")));
		finish(self->queue, "a2");
	}
}

TEST_F(both, a_handle_from_before_a_purge_is_gone)
{
	put_and_take(self->queue, "a1");
	must(sqsq_purge(self->queue));
	put_and_take(self->queue, "a2");
	ASSERT_EQ(SQSQ_GONE, sqsq_delete(self->queue, handle_of("a1")));
	ASSERT_EQ(1, depth(self->queue));
}

TEST_F(both, garbage_is_invalid)
{
	struct sqsq_handle handle = {};

	put_and_take(self->queue, "a1");
	assert_useless(_metadata, self->queue, &handle, SQSQ_E_HANDLE);
	memset(&handle, 0xff, sizeof(handle));
	assert_useless(_metadata, self->queue, &handle, SQSQ_E_HANDLE);
}

TEST_F(both, a_handle_with_any_bit_changed_names_no_running_lease)
{
	put_and_take(self->queue, "a1 a2 a3");
	for (size_t bit = 0; bit < 8 * sizeof(struct sqsq_handle); bit++) {
		struct sqsq_handle handle = *handle_of("a2");

		handle.opaque[bit / 64] ^= 1ULL << (bit % 64);
		ASSERT_GT(0, sqsq_change_visibility(self->queue, &handle, 0));
	}
	ASSERT_EQ(3, gauges(self->queue).in_flight);
}

TEST_F(both, a_handle_of_another_queue_is_invalid)
{
	put_and_take(self->queue, "a1");
	put_and_take(create_like(self->queue, "other"), "a1");
	assert_useless(_metadata, self->queue, handle_of("a1"), SQSQ_E_HANDLE);
}

TEST_F(both, a_handle_of_an_earlier_queue_of_the_same_name_is_invalid)
{
	struct sqsq *successor;

	put_and_take(self->queue, "a1");
	must(sqsq_destroy(self->queue));
	successor = create_test_queue(variant->fifo);
	put_and_take(successor, "a2");
	assert_useless(_metadata, successor, handle_of("a1"), SQSQ_E_HANDLE);
}

TEST_F(both, an_extension_past_twelve_hours_is_refused_and_not_clamped)
{
	struct sqsq *queue = self->queue;

	put_and_take(queue, "a1");
	ASSERT_REFUSED(queue, SQSQ_E_LEASE_CAP,
		       sqsq_change_visibility(queue, handle_of("a1"), SQSQ_VISIBILITY_MAX));
	ASSERT_REFUSED(queue, SQSQ_E_VISIBILITY,
		       sqsq_change_visibility(queue, handle_of("a1"), SQSQ_VISIBILITY_MAX + 1));
	ASSERT_REFUSED(queue, SQSQ_E_VISIBILITY,
		       sqsq_change_visibility(queue, handle_of("a1"), SQSQ_FOREVER));
}

TEST_F(both, each_entry_of_a_batch_has_its_own_outcome)
{
	struct sqsq_lease_op ops[4] = {};

	put_and_take(self->queue, "a1 a2");
	ops[0].handle = *handle_of("a1");
	ops[2].handle = *handle_of("a1");
	ops[3].handle = *handle_of("a2");
	ASSERT_EQ(3, sqsq_delete_batch(self->queue, ops, 4));
	ASSERT_EQ(SQSQ_DONE, ops[0].status);
	ASSERT_EQ(-SQSQ_E_HANDLE, ops[1].status);
	ASSERT_EQ(SQSQ_GONE, ops[2].status);
	ASSERT_EQ(SQSQ_DONE, ops[3].status);
}

TEST_F(both, a_batch_gives_each_entry_its_own_visibility)
{
	struct sqsq_lease_op *ops;

	put(self->queue, "a1 b1");
	ops = take_many(self->queue, 2);
	ops[0].visibility_ns = SQSQ_HOUR;
	ASSERT_EQ(2, sqsq_change_visibility_batch(self->queue, ops, 2));
	ASSERT_STREQ("b1", take_all(self->queue));
}

static struct request *request_on_a_lease(struct sqsq *queue, unsigned long number)
{
	struct request *request = new_request(number);

	put_and_take(queue, "a1");
	request->op.handle = *handle_of("a1");
	return request;
}

TEST_F(standard, an_entry_that_has_a_status_is_passed_over)
{
	struct request *request = request_on_a_lease(self->queue, SQSQ_IOC_DELETE);

	request->op.status = SQSQ_DONE;
	ASSERT_EQ(1, submit(self->queue, request));
	ASSERT_EQ(1, gauges(self->queue).in_flight);
}

TEST_F(standard, a_call_that_partly_fails_names_the_first_failure)
{
	struct request *request = request_on_a_lease(self->queue, SQSQ_IOC_DELETE);
	struct sqsq_lease_op ops[3] = { request->op, {}, request->op };

	ops[2].reserved = 1;
	request->lease.ops = (uintptr_t)ops;
	request->lease.count = 3;
	ASSERT_EQ(1, submit(self->queue, request));
	ASSERT_EQ(SQSQ_E_HANDLE, request->call.error);
	ASSERT_EQ(-SQSQ_E_RESERVED, ops[2].status);
}

TEST_F(standard, a_delete_takes_no_visibility)
{
	struct request *request = request_on_a_lease(self->queue, SQSQ_IOC_DELETE);

	request->op.visibility_ns = 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_RESERVED, submit(self->queue, request));
}

TEST_F(both, an_entrys_flags_must_fit_its_call)
{
	struct sqsq *queue = self->queue;
	struct sqsq_lease_op op;

	put_and_take(queue, "a1");
	op = (struct sqsq_lease_op){ .handle = *handle_of("a1"), .flags = SQSQ_LEASE_UNCOUNTED };
	ASSERT_REFUSED(queue, SQSQ_E_RESERVED, sqsq_delete_batch(queue, &op, 1));
	ASSERT_REFUSED(queue, SQSQ_E_RESERVED, sqsq_reject_batch(queue, &op, 1));
	op.visibility_ns = SQSQ_SEC;
	ASSERT_REFUSED(queue, SQSQ_E_FLAGS, sqsq_change_visibility_batch(queue, &op, 1));
	op.flags = SQSQ_LEASE_DETACH << 1;
	ASSERT_REFUSED(queue, SQSQ_E_FLAGS, sqsq_change_visibility_batch(queue, &op, 1));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Who is woken, and by what. How long a wait lasts is in wait_clock_test.c. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "../common/fixtures.h"

TEST_F(both, a_wait_ends_with_the_first_message_and_does_not_fill_the_batch)
{
	struct sqsq_message messages[10];
	struct child receiver = spawn(sqsq_receive(self->queue, messages, 10,
						   OPTIONS(.wait_ns = SQSQ_FOREVER)));

	await(gauges(self->queue).waiting_receivers == 1);
	put(self->queue, "a1");
	ASSERT_EQ(1, join(receiver));
	ASSERT_EQ(0, gauges(self->queue).waiting_receivers);
}

TEST_F(standard, a_descriptor_that_does_not_spin_is_woken_too)
{
	struct child receiver = waiting_receiver(reopen(self->queue, SQSQ_NO_SPIN));

	put(self->queue, "a1");
	ASSERT_EQ(1, join(receiver));
}

static void start_receivers(struct sqsq *queue, struct child *receivers, int count)
{
	for (int i = 0; i < count; i++)
		receivers[i] = waiting_receiver(queue);
}

static void assert_all_end_with(struct __test_metadata *_metadata, const struct child *children,
				int count, int result)
{
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(result, join(children[i]));
	}
}

TEST_F(both, one_message_wakes_one_receiver)
{
	struct child receivers[3];

	start_receivers(self->queue, receivers, 3);
	for (int i = 1; i <= 3; i++) {
		put(self->queue, text("%c1", 'a' + i));
		await(gauges(self->queue).in_flight == (uint64_t)i);
		ASSERT_EQ(i, counters(self->queue).wakeups);
	}
	assert_all_end_with(_metadata, receivers, 3, 1);
}

TEST_F(both, a_batch_wakes_a_receiver_for_each_message)
{
	struct child receivers[3];

	start_receivers(self->queue, receivers, 3);
	put_many(self->queue, .count = 3, .groups = variant->fifo ? 3 : 0);
	assert_all_end_with(_metadata, receivers, 3, 1);
}

TEST_F(fifo, a_message_behind_a_lease_wakes_nobody_until_the_group_is_free)
{
	struct child receiver;

	put_and_take(self->queue, "a1");
	receiver = waiting_receiver(self->queue);
	put(self->queue, "a2");
	ASSERT_EQ(0, counters(self->queue).wakeups);
	finish(self->queue, "a1");
	ASSERT_EQ(1, join(receiver));
}

TEST_F(both, a_receiver_that_is_killed_passes_its_wake_up_on)
{
	for (int victim = 0; victim < 2; victim++) {
		struct child receivers[2];

		start_receivers(self->queue, receivers, 2);
		/* The send follows at once, so that it often finds the victim still listed. */
		must(kill(receivers[victim].pid, SIGKILL));
		put(self->queue, "a1");
		ASSERT_EQ(1, join(receivers[!victim]));
		kill_child(receivers[victim]);
		must(sqsq_purge(self->queue));
	}
}

TEST_F(both, a_receiver_that_fails_passes_its_wake_up_on)
{
	struct request *short_buffer = new_request(SQSQ_IOC_RECEIVE);
	struct request *bad_buffer = new_request(SQSQ_IOC_RECEIVE);
	struct child receiver;

	short_buffer->receive.buffer.len = 8;
	bad_buffer->receive.buffer.address = BAD_POINTER;
	configure(self->queue, .wait_ns = SQSQ_FOREVER);
	/* One on each side, whichever end of the line is woken first. */
	spawn(submit(self->queue, short_buffer));
	spawn(submit(self->queue, bad_buffer));
	await(gauges(self->queue).waiting_receivers == 2);
	receiver = waiting_receiver(self->queue);
	spawn(submit(self->queue, bad_buffer));
	await(gauges(self->queue).waiting_receivers == 4);
	put(self->queue, "a1");
	ASSERT_EQ(1, join(receiver));
}

TEST_F(both, a_destroy_fails_every_wait)
{
	struct child waiters[4];

	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, NULL));
	fill(self->queue);
	start_receivers(self->queue, waiters, 2);
	waiters[2] = waiting_sender(self->queue, "full0");
	waiters[3] = waiting_sender(self->queue, "full0");
	must(sqsq_destroy(self->queue));
	assert_all_end_with(_metadata, waiters, 4, -SQSQ_E_DESTROYED);
}

TEST_F(both, a_purge_leaves_a_receiver_waiting)
{
	struct child receiver = waiting_receiver(self->queue);

	must(sqsq_purge(self->queue));
	put(self->queue, "a1");
	ASSERT_EQ(1, join(receiver));
}

TEST_F(standard, a_non_blocking_descriptor_never_waits)
{
	must(fcntl(sqsq_fd(self->queue), F_SETFL, O_NONBLOCK));
	ASSERT_EQ(0, try_take(self->queue, .wait_ns = SQSQ_FOREVER));
	fill(self->queue);
	ASSERT_FAILS(SQSQ_E_FULL, try_put_waiting(self->queue, "full0", SQSQ_FOREVER));
	configure(self->queue, .max_in_flight = 1);
	take_many(self->queue, 1);
	ASSERT_FAILS(SQSQ_E_IN_FLIGHT, try_take(self->queue, .wait_ns = SQSQ_FOREVER));
}

TEST_F(standard, a_very_long_wait_does_not_wrap_around)
{
	struct child receiver = spawn(try_take(self->queue, .wait_ns = SQSQ_FOREVER - 1));

	await(gauges(self->queue).waiting_receivers == 1 && is_asleep(receiver));
	put(self->queue, "a1");
	ASSERT_EQ(1, join(receiver));
}

/* Receives from @from and sends to @to, @rounds times. */
static int relay(struct sqsq *from, struct sqsq *to, int rounds)
{
	int done;

	for (done = 0; done < rounds && *take(from, 1, .wait_ns = 20 * SQSQ_SEC); done++) {
		finish(from, "ball1");
		put(to, "ball1");
	}
	return done;
}

LARGE_TEST(both, no_wake_up_is_lost_in_a_long_rally)
{
	struct sqsq *back = create_like(self->queue, "back");
	int rounds = scaled(3000);
	struct child partner = spawn(relay(self->queue, back, rounds));

	put(self->queue, "ball1");
	ASSERT_EQ(rounds, relay(back, self->queue, rounds));
	ASSERT_EQ(rounds, join(partner));
}

static int cancel_waits(struct sqsq *queue, unsigned int flags)
{
	struct sqsq_call call = { .size = sizeof(call), .flags = flags };

	return ioctl(sqsq_fd(queue), SQSQ_IOC_CANCEL_WAITS, &call);
}

TEST_F(both, a_cancel_ends_the_waits_of_one_descriptor_until_they_are_allowed_again)
{
	struct sqsq *canceled = reopen(self->queue, 0);
	struct child first = waiting_receiver(canceled), other = waiting_receiver(self->queue);

	must(cancel_waits(canceled, 0));
	ASSERT_EQ(-SQSQ_E_CANCELED, join(first));
	ASSERT_FAILS(SQSQ_E_CANCELED, try_take(canceled, .wait_ns = SQSQ_FOREVER));
	put(canceled, "a1 b1");
	ASSERT_EQ(1, join(other));
	ASSERT_EQ(1, try_take(canceled, .wait_ns = SQSQ_FOREVER));
	must(cancel_waits(canceled, SQSQ_ALLOW_WAITS));
	ASSERT_EQ(0, try_take(canceled, .wait_ns = SQSQ_MSEC));
}

TEST_F(both, a_cancel_ends_a_wait_for_room)
{
	struct child sender;

	fill(self->queue);
	sender = waiting_sender(self->queue, "full0");
	must(cancel_waits(self->queue, 0));
	ASSERT_EQ(-SQSQ_E_CANCELED, join(sender));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* How long waits last, the timers that end them, and what an idle queue costs. */
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>

#include "../common/fixtures.h"

#define WAIT (10 * SQSQ_SEC)

CLOCK_TEST(both, a_wait_that_runs_out_is_an_empty_success)
{
	configure(self->queue, .wait_ns = WAIT);
	ASSERT_EQ(0, try_take(self->queue));
	ASSERT_ABOUT(WAIT, elapsed());
	ASSERT_EQ(1, counters(self->queue).empty_receives);
}

CLOCK_TEST(standard, a_receives_wait_replaces_the_queues_even_if_it_is_zero)
{
	configure(self->queue, .wait_ns = SQSQ_MINUTE);
	ASSERT_EQ(0, try_take(self->queue, .flags = SQSQ_WAIT_GIVEN));
	ASSERT_EQ(0, try_take(self->queue, .wait_ns = WAIT));
	ASSERT_ABOUT(WAIT, elapsed());
}

CLOCK_TEST(standard, a_short_wait_is_not_rounded_to_a_tick_and_never_ends_early)
{
	uint64_t shortest = SQSQ_FOREVER;

	for (int i = 0; i < 5; i++) {
		start_clock();
		ASSERT_EQ(0, try_take(self->queue, .wait_ns = 250 * SQSQ_USEC));
		shortest = elapsed() < shortest ? elapsed() : shortest;
	}
	ASSERT_GE(shortest, 250 * SQSQ_USEC);
	ASSERT_LT(shortest, SQSQ_MSEC);
}

CLOCK_TEST(standard, a_sender_gives_up_on_a_full_queue_when_its_wait_is_over)
{
	fill(self->queue);
	start_clock();
	ASSERT_FAILS(SQSQ_E_FULL, try_put_waiting(self->queue, "full0", WAIT));
	ASSERT_ABOUT(WAIT, elapsed());
	ASSERT_EQ(2, counters(self->queue).refused_full);
}

/* Restarts the child's call by a handler and by a stop, and returns its result. */
static long disturb(struct child child)
{
	sleep_until(WAIT / 4);
	interrupt(child);
	sleep_until(WAIT / 2);
	must(kill(child.pid, SIGSTOP));
	must(waitpid(child.pid, NULL, WUNTRACED));
	must(kill(child.pid, SIGCONT));
	return join(child);
}

CLOCK_TEST(standard, restarts_do_not_prolong_a_receive)
{
	configure(self->queue, .wait_ns = WAIT);
	catch_interrupts(SA_RESTART);
	ASSERT_EQ(0, disturb(spawn(try_take(self->queue))));
	ASSERT_ABOUT(WAIT, elapsed());
}

CLOCK_TEST(standard, restarts_do_not_prolong_a_send)
{
	fill(self->queue);
	catch_interrupts(SA_RESTART);
	start_clock();
	ASSERT_EQ(-SQSQ_E_FULL, disturb(spawn(try_put_waiting(self->queue, "full0", WAIT))));
	ASSERT_ABOUT(WAIT, elapsed());
}

CLOCK_TEST(standard, a_call_that_is_repeated_after_eintr_ends_when_the_first_would_have)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);
	struct child receiver;

	request->receive.wait_ns = WAIT;
	catch_interrupts(0);
	receiver = spawn(submit(self->queue, request));
	sleep_until(WAIT / 2);
	interrupt(receiver);
	ASSERT_EQ(-EINTR, join(receiver));
	ASSERT_EQ(0, submit(self->queue, request));
	ASSERT_ABOUT(WAIT, elapsed());
	/* Once it has ended, the same argument is good for a whole wait again. */
	ASSERT_EQ(0, submit(self->queue, request));
	ASSERT_ABOUT(2 * WAIT, elapsed());
}

CLOCK_TEST(fifo, a_sender_that_waited_for_room_gets_the_delay_of_the_moment)
{
	struct child sender;

	configure(self->queue, .delay_ns = SQSQ_HOUR);
	fill(self->queue);
	sender = waiting_sender(self->queue, "a1");
	configure(self->queue, .given = SQSQ_SET_DELAY, .max_bytes = MIB);
	ASSERT_EQ(1, join(sender));
	ASSERT_EQ(0, gauges(self->queue).delayed);
}

CLOCK_TEST(standard, the_timer_rearms_for_the_next_deadline)
{
	must(try_put(self->queue, "1", .delay_ns = WAIT));
	must(try_put(self->queue, "2", .delay_ns = 2 * WAIT));
	ASSERT_STREQ("1", take_all(self->queue, .wait_ns = SQSQ_MINUTE));
	ASSERT_STREQ("2", take_all(self->queue, .wait_ns = SQSQ_MINUTE));
	ASSERT_ABOUT(2 * WAIT, elapsed());
}

/* The first receiver to sleep is the one that the timer wakes. */
CLOCK_TEST(standard, the_timer_reaches_other_receivers_after_the_first_has_gone)
{
	struct child first = waiting_receiver(self->queue);
	struct child second = waiting_receiver(self->queue);

	start_clock();
	must(try_put(self->queue, "1", .delay_ns = SQSQ_SEC));
	kill_child(first);
	ASSERT_EQ(1, join(second));
	ASSERT_ABOUT(SQSQ_SEC, elapsed());
}

CLOCK_TEST(standard, the_receiver_that_the_timer_wakes_passes_on_the_rest_and_rearms_it)
{
	struct child receivers[3];

	for (size_t i = 0; i < ARRAY_SIZE(receivers); i++)
		receivers[i] = waiting_receiver(self->queue);
	start_clock();
	must(try_put(self->queue, "1", .delay_ns = SQSQ_SEC));
	must(try_put(self->queue, "2", .delay_ns = SQSQ_SEC));
	must(try_put(self->queue, "3", .delay_ns = 2 * SQSQ_SEC));
	for (size_t i = 0; i < ARRAY_SIZE(receivers); i++)
		ASSERT_EQ(1, join(receivers[i]));
	ASSERT_ABOUT(2 * SQSQ_SEC, elapsed());
}

CLOCK_TEST(standard, close_deadlines_share_runs_of_the_timer)
{
	for (uint64_t i = 0; i < 1000; i++)
		must(try_put(self->queue, "1", .delay_ns = SQSQ_SEC + i * 20 * SQSQ_USEC));
	sleep_until(2 * SQSQ_SEC);
	ASSERT_LT(counters(self->queue).timer_runs, 500);
	ASSERT_EQ(1000, gauges(self->queue).visible);
}

static void delay_a_message(struct sqsq *queue)
{
	configure(queue, .delay_ns = WAIT);
	put(queue, "a1");
}

static void lease_a_message(struct sqsq *queue)
{
	configure(queue, .visibility_ns = WAIT);
	put_and_take(queue, "a1");
}

static void shorten_a_lease(struct sqsq *queue)
{
	put_and_take(queue, "a1");
	extend(queue, "a1", WAIT);
}

static void reach_the_in_flight_limit(struct sqsq *queue)
{
	configure(queue, .max_in_flight = 1);
	lease_a_message(queue);
	put(queue, "b1");
}

/* Each makes a message receivable after WAIT, with no call to prompt it. */
static void (*const timed_causes[])(struct sqsq *) = {
	delay_a_message, lease_a_message, shorten_a_lease, reach_the_in_flight_limit,
};

CLOCK_TEST(both, each_deadline_wakes_a_receiver)
{
	for (size_t i = 0; i < ARRAY_SIZE(timed_causes); i++) {
		struct sqsq *queue = create_like(self->queue, text("%zu", i));

		start_clock();
		timed_causes[i](queue);
		ASSERT_EQ(1, try_take(queue, .wait_ns = 2 * WAIT));
		ASSERT_ABOUT(WAIT, elapsed());
	}
}

CLOCK_TEST(both, each_deadline_wakes_level_edge_and_exclusive_pollers)
{
	static const unsigned int modes[] = { 0, EPOLLET, EPOLLEXCLUSIVE };

	for (size_t i = 0; i < ARRAY_SIZE(timed_causes) * ARRAY_SIZE(modes); i++) {
		struct sqsq *queue = create_like(self->queue, text("%zu", i));
		int epoll = watch(queue, EPOLLIN | modes[i % ARRAY_SIZE(modes)]);

		start_clock();
		timed_causes[i / ARRAY_SIZE(modes)](queue);
		ASSERT_EQ(EPOLLIN, epoll_events(epoll, 20000));
		ASSERT_ABOUT(WAIT, elapsed());
	}
}

CLOCK_TEST(standard, a_deadline_that_is_set_during_a_wait_ends_it)
{
	struct child receiver = waiting_receiver(self->queue);

	must(try_put(self->queue, "1", .delay_ns = SQSQ_HOUR));
	start_clock();
	must(try_put(self->queue, "2", .delay_ns = WAIT));
	ASSERT_EQ(1, join(receiver));
	ASSERT_ABOUT(WAIT, elapsed());
}

CLOCK_TEST(standard, an_expiry_lets_a_waiting_sender_in)
{
	configure(self->queue, .retention_ns = WAIT);
	fill(self->queue);
	ASSERT_EQ(SQSQ_DONE, try_put_waiting(self->queue, "full1", 2 * WAIT));
	ASSERT_ABOUT(WAIT, elapsed());
}

CLOCK_TEST(fifo, the_end_of_a_dedup_window_lets_a_waiting_sender_in)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_BODY, .dedup_window_ns = WAIT,
		  .max_bytes = 8 * KIB);
	for (int i = 0; try_put(self->queue, text("a%d", i)) == SQSQ_DONE; i++)
		drain(self->queue, NULL);
	ASSERT_EQ(SQSQ_DONE, try_put_waiting(self->queue, "a:late", 2 * WAIT));
	ASSERT_GT(elapsed(), WAIT);
	ASSERT_LT(elapsed(), WAIT + 2 * SQSQ_SEC);
}

CLOCK_TEST(both, no_timer_runs_on_an_idle_queue)
{
	uint64_t runs;

	if (variant->fifo)
		configure(self->queue, .dedup = SQSQ_DEDUP_BODY, .dedup_window_ns = WAIT);
	put_and_take(self->queue, "a1");
	finish(self->queue, "a1");
	put(self->queue, "a2");
	/* The timer may still be set for the lease that was deleted. */
	sleep_until(SQSQ_MINUTE);
	runs = counters(self->queue).timer_runs;
	ASSERT_LE(runs, 3);
	sleep_until(11 * SQSQ_MINUTE);
	ASSERT_EQ(runs, counters(self->queue).timer_runs);
}

CLOCK_TEST(both, steady_traffic_runs_the_timer_about_once_a_visibility)
{
	for (int second = 1; second <= 120; second++) {
		put_and_take(self->queue, "a1");
		sleep_until(second * SQSQ_SEC);
		finish(self->queue, "a1");
	}
	ASSERT_LE(counters(self->queue).timer_runs, 6);
}

CLOCK_TEST(standard, an_idle_consumer_sleeps_through_its_wait)
{
	uint64_t cpu_before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct rusage before, after;

	must(getrusage(RUSAGE_SELF, &before));
	ASSERT_EQ(0, try_take(self->queue, .wait_ns = SQSQ_MINUTE));
	must(getrusage(RUSAGE_SELF, &after));
	ASSERT_LE(after.ru_nvcsw - before.ru_nvcsw, 2);
	ASSERT_LT(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before, 10 * SQSQ_MSEC);
}

TEST_HARNESS_MAIN

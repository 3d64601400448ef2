// SPDX-License-Identifier: GPL-2.0
/* Calls that run into each other. On the debug kernel KASAN and lockdep watch too. */
#include <stdatomic.h>
#include <sys/time.h>

#include "../common/fixtures.h"

#define CHURNED PREFIX "-churned.fifo"

static unsigned int rounds(void)
{
	return 100 + scaled(1500);
}

static int keep_doing(void (*step)(struct sqsq *), struct sqsq *queue, const atomic_bool *stop)
{
	while (!*stop)
		step(queue);
	return 0;
}

/* Leases so short that their ends race with what is done to them. */
static void work_hastily(struct sqsq *queue)
{
	static unsigned int turn;
	struct sqsq_message batch[3];
	long count = must(sqsq_receive(queue, batch, 3, OPTIONS(.wait_ns = 50 * SQSQ_USEC,
				       .visibility_ns = (1 + turn % 20) * 100 * SQSQ_USEC)));

	for (long i = 0; i < count; i++, turn++) {
		if (turn % 4 == 0)
			sqsq_reject(queue, &batch[i].handle);
		else if (turn % 4 == 1)
			sqsq_change_visibility(queue, &batch[i].handle, turn % 3 * SQSQ_USEC);
		else
			sqsq_delete(queue, &batch[i].handle);
	}
}

static void operate(struct sqsq *queue)
{
	static unsigned int turn;
	struct sqsq_stat stat = stat_of(queue);
	struct sqsq *dlq = open_with(stat.settings.dlq, SQSQ_RELEASE_ON_CLOSE, NULL);

	peek(queue, by_group("g1"));
	list_groups(queue, 0);
	must(sqsq_control(queue, SQSQ_CONTROL_PAUSE + turn % 5, by_group("g2")));
	must(try_take(dlq));
	must(try_redrive(dlq, .flags = turn % 2 ? SQSQ_INCLUDE_OVERTAKEN : 0));
	if (++turn % 8 == 0)
		must(sqsq_purge(queue));
	sqsq_close(dlq);
}

LARGE_TEST(both, every_message_is_accounted_for_when_everything_happens_at_once)
{
	struct sqsq *queue = self->queue, *dlq = add_dlq(queue, 2);
	atomic_bool *stop = shared(sizeof(*stop));
	struct sqsq_counters source, dead;
	struct child children[3];

	configure(queue, .retention_ns = 50 * SQSQ_MSEC);
	children[0] = spawn(keep_doing(work_hastily, queue, stop));
	children[1] = spawn(keep_doing(work_hastily, queue, stop));
	children[2] = spawn(keep_doing(operate, queue, stop));
	for (unsigned int i = 0; i < rounds(); i++) {
		put_many(queue, .count = 4, .first = i, .groups = 5);
		usleep(200);
	}
	*stop = true;
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		join(children[i]);

	must(sqsq_purge(queue));
	source = counters(queue);
	dead = counters(dlq);
	ASSERT_EQ(source.sent + source.redriven_in, source.deleted + source.expired +
		  source.purged + source.dropped + source.dead_lettered);
	ASSERT_EQ(source.dead_lettered, source.redriven_in + depth(dlq));
	ASSERT_EQ(source.dead_lettered, dead.dead_letters_in);
	ASSERT_EQ(0, gauges(queue).active_groups);
}

static bool is_fine_or_destroyed(int result)
{
	return result >= 0 || result == -SQSQ_E_DESTROYED;
}

/* Returns how many calls failed for another reason than a rival's destroy. */
static int churn(void)
{
	int surprises = 0;

	for (unsigned int i = 0; i < rounds() / 4; i++) {
		struct sqsq *queue = open_with(CHURNED, SQSQ_CREATE | SQSQ_RELEASE_ON_CLOSE,
					       SETTINGS(.dedup = SQSQ_DEDUP_BODY));

		surprises += !is_fine_or_destroyed(try_put(queue, "a1", .dedup_id = text("%u", i)));
		surprises += !is_fine_or_destroyed(try_take(queue, .wait_ns = SQSQ_USEC,
							    .visibility_ns = 100 * SQSQ_USEC));
		surprises += !is_fine_or_destroyed(sqsq_destroy(queue));
		sqsq_close(queue);
	}
	return surprises;
}

LARGE_TEST(standard, one_name_can_be_created_used_and_destroyed_by_many_at_once)
{
	struct child first = spawn(churn()), second = spawn(churn());

	ASSERT_EQ(0, churn());
	ASSERT_EQ(0, join(first) + join(second));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(CHURNED, 0, NULL));
}

static void ignore_signal(int signal __attribute__((unused)))
{
}

/* Every few milliseconds, a signal that restarts nothing. */
static void start_signals(void)
{
	struct itimerval period = { .it_interval.tv_usec = 3000, .it_value.tv_usec = 3000 };

	must(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL));
	must(setitimer(ITIMER_REAL, &period, NULL));
}

static int send_under_signals(struct sqsq *queue, unsigned int count)
{
	start_signals();
	for (unsigned int number = 0; number < count;) {
		struct sqsq_outgoing message = { &number, sizeof(number), .group = "a" };
		int result = sqsq_send_batch(queue, &message, 1, NULL, SQSQ_FOREVER);

		if (result != -EINTR)
			number += must(result);
	}
	return 0;
}

LARGE_TEST(both, a_stream_of_signals_neither_loses_nor_doubles_a_message)
{
	unsigned int count = 2 * rounds();
	struct sqsq_message message;

	configure(self->queue, .max_bytes = SQSQ_MAX_BYTES_MIN, .wait_ns = SQSQ_FOREVER);
	spawn(send_under_signals(self->queue, count));
	start_signals();
	for (unsigned int number = 0; number < count;) {
		int result = sqsq_receive(self->queue, &message, 1, NULL);

		if (result == -EINTR)
			continue;
		ASSERT_EQ(1, result);
		ASSERT_EQ(number++, number_of(&message));
		ASSERT_EQ(1, message.receive_count);
		ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, &message.handle));
	}
}

TEST_HARNESS_MAIN

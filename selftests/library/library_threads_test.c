// SPDX-License-Identifier: GPL-2.0
/* Threads that share a struct sqsq, and the two ways to end another thread's wait. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unwind.h>

#include "../common/fixtures.h"

#define THREADS 4

/* pthread_cancel() loads libgcc_s, and a guest has only the libraries that a program links. */
__attribute__((used)) static void *const needs_libgcc_s = _Unwind_Backtrace;

static __thread bool cancel_after_receive;

/* Replaces libc's, so that a cancellation can strike at the worst moment. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	int result;

	va_start(arguments, request);
	result = syscall(SYS_ioctl, fd, request, va_arg(arguments, void *));
	va_end(arguments);
	if (cancel_after_receive && request == SQSQ_IOC_RECEIVE)
		pthread_cancel(pthread_self());
	return result;
}

/* One thread's work on a queue. */
struct task {
	struct sqsq *queue;
	struct sqsq_receive_options options;
	struct sqsq_message messages[8];
	unsigned int flags;	/* of a peek */
	int result;
	pthread_t thread;
};

static void start(struct task *task, void *(*work)(void *))
{
	must(-pthread_create(&task->thread, NULL, work, task));
}

/* Returns whether the thread was canceled. */
static bool end(struct task *task)
{
	void *outcome;

	must(-pthread_join(task->thread, &outcome));
	return outcome == PTHREAD_CANCELED;
}

static int run(struct task *task, void *(*work)(void *))
{
	start(task, work);
	end(task);
	return task->result;
}

static bool cancel(struct task *task)
{
	must(-pthread_cancel(task->thread));
	return end(task);
}

static size_t heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void *receive_one(void *argument)
{
	struct task *task = argument;

	task->result = sqsq_receive(task->queue, task->messages, 1, &task->options);
	return NULL;
}

static void *peek_one(void *argument)
{
	struct task *task = argument;

	task->result = sqsq_peek(task->queue, NULL, task->flags, task->messages, 1);
	return NULL;
}

/* Its records outgrow the stack, so the library holds memory while it waits. */
static void *send_large_batch(void *argument)
{
	static const char body[1000];
	struct sqsq_outgoing batch[64];
	struct task *task = argument;

	for (size_t i = 0; i < ARRAY_SIZE(batch); i++)
		batch[i] = (struct sqsq_outgoing){ body, sizeof(body), .group = "g" };
	task->result = sqsq_send_batch(task->queue, batch, ARRAY_SIZE(batch), NULL, SQSQ_FOREVER);
	return NULL;
}

TEST_F(standard, another_threads_receive_or_peek_leaves_my_message_alone)
{
	struct task other = { .queue = self->queue };
	struct sqsq_message mine;

	put(self->queue, text("1 2 %s", repeated('3', 100 * KIB)));
	ASSERT_EQ(1, sqsq_receive(self->queue, &mine, 1, NULL));
	ASSERT_EQ(1, run(&other, receive_one));
	ASSERT_STREQ("2", other.messages->body);
	ASSERT_EQ(1, run(&other, peek_one));
	ASSERT_EQ(1, run(&other, receive_one));
	ASSERT_STREQ("1", mine.body);
}

TEST_F(standard, a_message_outlives_the_thread_that_received_it)
{
	struct task task = { .queue = self->queue };
	char *body = repeated('1', 200 * KIB);

	put(self->queue, body);
	ASSERT_EQ(1, run(&task, receive_one));
	ASSERT_TRUE(strcmp(body, task.messages->body) == 0);
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, &task.messages->handle));
}

/* Counts the messages whose body, read after a pause, is that of their sequence number. */
static void *check_bodies(void *argument)
{
	struct task *task = argument;
	int count;

	while ((count = must(sqsq_receive(task->queue, task->messages, 8, NULL)))) {
		sched_yield();
		for (int i = 0; i < count; i++)
			task->result += number_of(&task->messages[i]) == task->messages[i].sequence;
	}
	return NULL;
}

TEST_F(standard, threads_that_receive_at_once_each_read_their_own_messages)
{
	unsigned int count = scaled(20000), intact = 0;
	struct task tasks[THREADS];

	put_and_take(self->queue, "0");
	put_many(self->queue, .count = count, .first = got("0")->sequence + 1);
	for (int i = 0; i < THREADS; i++) {
		tasks[i] = (struct task){ .queue = self->queue };
		start(&tasks[i], check_bodies);
	}
	for (int i = 0; i < THREADS; i++) {
		end(&tasks[i]);
		intact += tasks[i].result;
	}
	ASSERT_EQ(count, intact);
}

TEST_F(standard, threads_that_come_and_go_share_a_buffer_and_a_close_frees_it)
{
	struct task task = { .queue = reopen(self->queue, 0) };
	size_t before;

	put(self->queue, repeated('1', 200 * KIB));
	ASSERT_EQ(1, run(&task, peek_one));
	before = heap_in_use();
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(1, run(&task, peek_one));
	}
	ASSERT_LT(heap_in_use(), before + 200 * KIB);
	sqsq_close(task.queue);
	ASSERT_LT(heap_in_use(), before - 100 * KIB);
}

TEST_F(standard, a_walk_that_another_thread_has_replaced_fails)
{
	struct task mine = { .queue = self->queue }, other = { .queue = self->queue };
	struct sqsq_redrive_result result;
	struct sqsq_group_info group;

	put(self->queue, "1 2 3");
	peek_one(&mine);
	ASSERT_EQ(1, run(&other, peek_one));
	ASSERT_EQ(-EBUSY, sqsq_peek(self->queue, NULL, SQSQ_CONTINUE, mine.messages, 1));
	ASSERT_EQ(-EBUSY, sqsq_groups(self->queue, SQSQ_CONTINUE, &group, 1));
	ASSERT_EQ(-EBUSY, sqsq_redrive(self->queue, NULL, NULL, SQSQ_CONTINUE, &result, 1));
	ASSERT_STREQ("1 2 3", peek(self->queue, NULL));
}

TEST_F(standard, a_walk_can_be_handed_from_thread_to_thread)
{
	struct task mine = { .queue = self->queue }, other = { .queue = self->queue };

	put(self->queue, "1 2 3");
	/* The next thread inherits this one's buffer, but not its unfinished walk. */
	ASSERT_EQ(1, run(&other, peek_one));
	peek_one(&mine);
	mine.flags = other.flags = SQSQ_CONTINUE;
	ASSERT_EQ(1, run(&other, peek_one));
	ASSERT_STREQ("2", other.messages->body);
	peek_one(&mine);
	ASSERT_EQ(1, mine.result);
	ASSERT_STREQ("3", mine.messages->body);
}

TEST_F(both, pthread_cancel_ends_a_receive_after_its_deletes)
{
	struct sqsq_lease_op done;
	struct task task = {
		.queue = self->queue,
		.options = { .wait_ns = SQSQ_FOREVER, .deletes = &done, .delete_count = 1 },
	};

	put_and_take(self->queue, "a1");
	done = (struct sqsq_lease_op){ .handle = *handle_of("a1") };
	start(&task, receive_one);
	await(gauges(self->queue).waiting_receivers == 1);
	ASSERT_TRUE(cancel(&task));
	ASSERT_EQ(SQSQ_DONE, done.status);
	put_and_take(self->queue, "a2");
}

TEST_F(standard, pthread_cancel_ends_a_wait_that_the_queue_has_set)
{
	struct task task = { .queue = self->queue };

	configure(self->queue, .wait_ns = SQSQ_FOREVER);
	start(&task, receive_one);
	await(gauges(self->queue).waiting_receivers == 1);
	ASSERT_TRUE(cancel(&task));
}

TEST_F(standard, pthread_cancel_ends_a_wait_for_room_and_leaks_nothing)
{
	struct task task = { .queue = self->queue };
	size_t before = 0;

	fill(self->queue);
	for (int i = 0; i < 5; i++) {
		start(&task, send_large_batch);
		await(gauges(self->queue).waiting_senders == 1);
		ASSERT_TRUE(cancel(&task));
		/* The first time, libc loads its unwinder. */
		before = before ?: heap_in_use();
	}
	ASSERT_LT(heap_in_use(), before + 64 * KIB);
}

/* Keeps four messages, and is canceled as it takes the rest. */
static void *receive_twice(void *argument)
{
	struct task *task = argument;

	task->result = sqsq_receive(task->queue, task->messages, 4, NULL);
	cancel_after_receive = true;
	sqsq_receive(task->queue, task->messages, 4, NULL);
	return NULL;
}

TEST_F(both, a_canceled_receive_hands_back_what_it_took_and_no_more)
{
	struct task task = { .queue = self->queue };

	put(self->queue, "a1 b1 c1 d1 e1 f1");
	start(&task, receive_twice);
	ASSERT_TRUE(end(&task));
	ASSERT_EQ(4, task.result);
	ASSERT_EQ(6, counters(self->queue).received);
	ASSERT_STREQ("e1 f1", take_all(self->queue));
	ASSERT_EQ(1, got("e1")->receive_count);
	ASSERT_EQ(1, got("f1")->receive_count);
}

TEST_F(standard, a_message_that_races_with_a_cancellation_is_returned_or_stays)
{
	for (unsigned int i = 0; i < scaled(500); i++) {
		struct task task = { self->queue, .options.wait_ns = SQSQ_FOREVER };

		start(&task, receive_one);
		await(gauges(self->queue).waiting_receivers == 1);
		put(self->queue, "1");
		for (volatile unsigned int pause = i * 20; pause; pause--)
			continue;
		cancel(&task);
		if (!task.result)
			receive_one(&task);
		ASSERT_EQ(1, task.result);
		ASSERT_EQ(1, task.messages->receive_count);
		must(sqsq_delete(self->queue, &task.messages->handle));
	}
}

static void *work_with_cancellation_pending(void *argument)
{
	struct sqsq_outgoing message = { .body = "1", .body_len = 1 };
	struct task *task = argument;

	pthread_cancel(pthread_self());
	sqsq_send(task->queue, &message, NULL);
	receive_one(task);
	sqsq_close(task->queue);
	return NULL;
}

TEST_F(standard, calls_that_cannot_wait_are_no_cancellation_points)
{
	struct task task = { reopen(self->queue, 0), .options.flags = SQSQ_WAIT_GIVEN };
	int fd = sqsq_fd(task.queue);

	start(&task, work_with_cancellation_pending);
	ASSERT_FALSE(end(&task));
	ASSERT_EQ(1, task.result);
	ASSERT_EQ(-1, fcntl(fd, F_GETFD));
}

TEST_F(standard, cancel_waits_ends_waits_now_and_later_until_they_are_allowed)
{
	struct task task = { self->queue, .options.wait_ns = SQSQ_FOREVER };

	start(&task, receive_one);
	await(gauges(self->queue).waiting_receivers == 1);
	ASSERT_EQ(0, sqsq_cancel_waits(self->queue));
	end(&task);
	ASSERT_EQ(-SQSQ_E_CANCELED, task.result);
	ASSERT_EQ(-SQSQ_E_CANCELED, run(&task, receive_one));

	ASSERT_EQ(0, sqsq_allow_waits(self->queue));
	start(&task, receive_one);
	await(gauges(self->queue).waiting_receivers == 1);
	put(self->queue, "1");
	end(&task);
	ASSERT_EQ(1, task.result);
}

TEST_F(fifo, cancel_waits_ends_a_wait_for_room)
{
	struct task task = { .queue = self->queue };

	fill(self->queue);
	start(&task, send_large_batch);
	await(gauges(self->queue).waiting_senders == 1);
	ASSERT_EQ(0, sqsq_cancel_waits(self->queue));
	end(&task);
	ASSERT_EQ(-SQSQ_E_CANCELED, task.result);
}

TEST_HARNESS_MAIN

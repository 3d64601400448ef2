// SPDX-License-Identifier: GPL-2.0
/* SQSQ_REBIND: the library's calls wait while their queue is away, and then go on. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"

#define THREADS 4

/* Restores once the test waits for its queue, which is the only sleep that it has. */
static long restore_behind(struct dump dump)
{
	await(is_asleep((struct child){ .pid = getppid() }));
	restore(dump);
	return 0;
}

static struct child restart(void)
{
	struct dump dump = evacuate(NULL);

	return spawn(restore_behind(dump));
}

TEST_F(both, a_send_waits_for_its_queue_and_goes_behind_what_was_saved)
{
	struct sqsq *queue = reopen(self->queue, SQSQ_REBIND);
	int fd = sqsq_fd(queue);
	struct child operator;

	put(queue, "a1");
	ASSERT_EQ(0, sqsq_rebinds(queue));
	operator = restart();
	put(queue, "a2");
	join(operator);
	ASSERT_STREQ("a1 a2", take_all(queue));
	ASSERT_GT(sqsq_rebinds(queue), 0);
	ASSERT_EQ(fd, sqsq_fd(queue));
	ASSERT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
}

TEST_F(both, handles_from_before_are_stale_and_their_messages_come_again)
{
	struct sqsq *queue = reopen(self->queue, SQSQ_REBIND);
	struct sqsq_lease_op op = {};
	struct child operator;

	put_and_take(queue, "a1 a2");
	op.handle = *handle_of("a2");
	operator = restart();
	ASSERT_EQ(-SQSQ_E_STALE, sqsq_delete(queue, handle_of("a1")));
	join(operator);
	operator = restart();
	ASSERT_STREQ("a1 a2", take_all(queue, .deletes = &op, .delete_count = 1));
	join(operator);
	ASSERT_EQ(-SQSQ_E_STALE, op.status);
	finish(queue, "a1 a2");
}

static long send_batch(struct sqsq *queue, unsigned int count)
{
	struct sqsq_outgoing *batch = zeroed(count, sizeof(*batch));

	for (unsigned int i = 0; i < count; i++) {
		batch[i] = (struct sqsq_outgoing){ text("%u", i), .group = "a" };
		batch[i].body_len = strlen(batch[i].body);
	}
	return sqsq_send_batch(queue, batch, count, NULL, SQSQ_FOREVER);
}

TEST_F(both, the_rest_of_a_batch_that_was_cut_short_is_sent_once)
{
	struct sqsq *queue = reopen(self->queue, SQSQ_REBIND);
	unsigned int count = 100;
	struct sqsq_message message;
	struct child sender;

	configure(queue, .max_bytes = 8 * KIB);
	sender = spawn(send_batch(queue, count));
	await(gauges(queue).waiting_senders == 1);
	ASSERT_GT(depth(queue), 0);
	restore(evacuate(NULL));
	configure(queue, .max_bytes = MIB);
	ASSERT_EQ(count, join(sender));
	ASSERT_EQ(count, depth(queue));
	for (unsigned int i = 0; i < count; i++) {
		ASSERT_EQ(1, sqsq_receive(queue, &message, 1, NULL));
		ASSERT_STREQ(text("%u", i), message.body);
		must(sqsq_delete(queue, &message.handle));
	}
}

static void *receive_one(void *queue)
{
	return (void *)(long)try_take(queue, .wait_ns = SQSQ_FOREVER);
}

TEST_F(standard, threads_that_share_the_descriptor_all_go_on)
{
	struct sqsq *queue = reopen(self->queue, SQSQ_REBIND);
	pthread_t threads[THREADS];
	void *count;

	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, receive_one, queue));
	for (int restarts = 0; restarts < 3; restarts++) {
		await(gauges(queue).waiting_receivers == THREADS);
		restore(evacuate(NULL));
	}
	put_many(queue, .count = THREADS);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &count);
		ASSERT_EQ(1, (long)count);
	}
}

TEST_F(standard, the_wait_can_be_refused_canceled_and_interrupted)
{
	struct sqsq *queue = reopen(self->queue, SQSQ_REBIND);
	struct dump dump = evacuate(NULL);
	struct child receiver;

	must(fcntl(sqsq_fd(queue), F_SETFL, O_NONBLOCK));
	ASSERT_EQ(-SQSQ_E_STOPPED, try_put(queue, "1"));
	ASSERT_TRUE(poll_events(queue) & POLLIN);
	must(fcntl(sqsq_fd(queue), F_SETFL, 0));

	catch_interrupts(SA_RESTART);
	receiver = spawn(try_take(queue));
	await(is_asleep(receiver));
	interrupt(receiver);
	ASSERT_EQ(-EINTR, join(receiver));

	must(sqsq_cancel_waits(queue));
	ASSERT_EQ(-SQSQ_E_CANCELED, try_take(queue));
	restore(dump);
	ASSERT_EQ(-SQSQ_E_CANCELED, try_take(queue, .wait_ns = SQSQ_FOREVER));
	ASSERT_EQ(0, depth(queue));
}

TEST_F(standard, a_listing_does_not_go_on_from_a_position_that_is_lost)
{
	struct sqsq *queue = reopen(self->queue, SQSQ_REBIND);
	struct sqsq_message message;

	put(queue, "1 2");
	ASSERT_EQ(1, sqsq_peek(queue, NULL, 0, &message, 1));
	restore(evacuate(NULL));
	ASSERT_EQ(2, depth(queue));
	ASSERT_EQ(-SQSQ_E_STOPPED, sqsq_peek(queue, NULL, SQSQ_CONTINUE, &message, 1));
	ASSERT_STREQ("1 2", peek(queue, NULL));
}

TEST_F(standard, another_users_queue_of_that_name_gets_nothing)
{
	struct sqsq *queue = reopen(self->queue, SQSQ_REBIND), *other;
	struct dump dump = evacuate(NULL);

	restore(dump);
	must(sqsq_destroy(open_with(PREFIX, 0, NULL)));
	become(ALICE);
	other = create(PREFIX, .mode = 0666);
	become(0);
	ASSERT_EQ(-SQSQ_E_OTHER_OWNER, try_put(queue, "1"));
	ASSERT_EQ(0, depth(other));
}

TEST_F(standard, an_open_waits_for_a_stopped_queue_but_not_for_a_wrong_name)
{
	struct sqsq_transfer *transfer;
	struct child opener;

	ASSERT_EQ(-SQSQ_E_NO_QUEUE, try_open(PREFIX "-mistyped", SQSQ_REBIND, NULL));
	ASSERT_EQ(-SQSQ_E_FLAGS,
		  try_open(PREFIX "-new", SQSQ_REBIND | SQSQ_CREATE | SQSQ_TEMPORARY, NULL));
	transfer = begin_dump(NULL, new_witness());
	/* The child's copy of the transfer would keep the queue stopped. */
	opener = spawn((sqsq_transfer_close(transfer), try_open(PREFIX, SQSQ_REBIND, NULL)));
	await(is_asleep(opener));
	sqsq_transfer_close(transfer);
	ASSERT_EQ(0, join(opener));
}

TEST_HARNESS_MAIN

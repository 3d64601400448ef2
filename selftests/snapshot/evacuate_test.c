// SPDX-License-Identifier: GPL-2.0
/* Stopped queues, and how an evacuation or a restore ends, however it is cut short. */
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"
#include "../common/shapes.h"

static uint32_t listed_flags(void)
{
	struct sqsq_queue_info info;

	return must(sqsq_list(NULL, &info, 1)) ? info.flags : 0;
}

/* One message, and several: each takes its own way through the module. */
static void assert_hot_paths_refuse(struct __test_metadata *_metadata, struct sqsq *queue,
				    const char *group)
{
	struct sqsq_outgoing batch[2] = { { .group = group }, { .group = group } };
	struct sqsq_message messages[2];

	for (unsigned int count = 1; count <= 2; count++) {
		struct sqsq_lease_op ops[2] = {
			{ .handle = *handle_of("1") }, { .handle = *handle_of("2") },
		};

		ASSERT_FAILS(SQSQ_E_STOPPED, sqsq_send_batch(queue, batch, count, NULL, 0));
		ASSERT_FAILS(SQSQ_E_STOPPED, sqsq_receive(queue, messages, count, NULL));
		ASSERT_FAILS(SQSQ_E_STOPPED,
			     sqsq_receive(queue, messages, count,
					  OPTIONS(.deletes = ops, .delete_count = count)));
		ASSERT_EQ(-SQSQ_E_STOPPED, ops[0].status);
	}
}

TEST_F(both, a_stopped_queue_refuses_every_call_and_then_goes_on_unchanged)
{
	const char *name = name_of(self->queue), *group = variant->fifo ? "a" : NULL;
	struct sqsq_transfer *transfer;
	struct sqsq_stat before, after;

	/* It has leased, deleted and ready messages, in two groups. */
	for (int i = 1; i <= 6; i++)
		must(sqsq_send(self->queue, &(struct sqsq_outgoing){ text("%d", i), 1,
					.group = group && i > 4 ? "b" : group }, NULL));
	ASSERT_STREQ("1 2 3 4", take(self->queue, 4));
	finish(self->queue, "3 4");
	before = snapshot(self->queue);

	transfer = begin_dump(NULL, new_witness());
	assert_hot_paths_refuse(_metadata, self->queue, group);
	for (const struct shape *shape = shapes; shape < shapes + SHAPES; shape++) {
		struct request *request = new_request(shape->number);

		request->op.handle = *handle_of("1");
		if ((shape->number > SQSQ_IOC_LIST && shape->number < SQSQ_IOC_DUMP) ||
		    shape->number == SQSQ_IOC_EXCHANGE)
			ASSERT_FAILS(SQSQ_E_STOPPED, submit(self->queue, request));
	}
	ASSERT_EQ(-SQSQ_E_STOPPED, try_open(name, SQSQ_CREATE, NULL));
	ASSERT_FAILS(SQSQ_E_STOPPED, sqsq_dump_begin(new_transfer(), NULL, 0, SQSQ_COPY));
	ASSERT_TRUE(listed_flags() & SQSQ_QUEUE_STOPPED);
	free(read_dump(transfer).bytes);
	sqsq_transfer_close(transfer);

	after = snapshot(self->queue);
	ASSERT_EQ(0, memcmp(&before, &after, sizeof(after)));
	finish(self->queue, "1 2");
	ASSERT_STREQ("5 6", take_all(self->queue));
}

TEST_F(standard, waiters_and_pollers_hear_of_the_stop_and_of_its_end)
{
	struct sqsq *full = create_like(self->queue, "full");
	struct child receiver = waiting_receiver(self->queue), sender;
	struct sqsq_transfer *transfer;
	int epoll;

	fill(full);
	sender = waiting_sender(full, "full1");
	epoll = watch(full, EPOLLIN | EPOLLET);
	ASSERT_EQ(EPOLLIN, epoll_events(epoll, 0));
	transfer = begin_dump(NULL, new_witness());
	ASSERT_EQ(-SQSQ_E_STOPPED, join(receiver));
	ASSERT_EQ(-SQSQ_E_STOPPED, join(sender));
	ASSERT_EQ(EPOLLERR, epoll_events(epoll, 20000));
	sqsq_transfer_close(transfer);
	ASSERT_EQ(EPOLLIN, epoll_events(epoll, 20000));

	free(evacuate(NULL).bytes);
	ASSERT_EQ(POLLERR, poll_events(full));
	ASSERT_FAILS(SQSQ_E_STOPPED, try_take(full));
	ASSERT_EQ(-SQSQ_E_NO_QUEUE, try_open(PREFIX, 0, NULL));
}

TEST_F(both, a_holder_that_closes_during_a_stop_lets_go_at_its_end)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);
	struct sqsq *other = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);
	int file = new_witness();
	struct sqsq_transfer *transfer;

	put_and_take(worker, "a1 a2");
	transfer = begin_dump(NULL, file);
	sqsq_close(worker);
	sqsq_transfer_close(transfer);
	ASSERT_STREQ("a1 a2", take_all(other));

	/* The rig finds it if this one is never freed. */
	transfer = begin_dump(NULL, file);
	sqsq_close(other);
	free(read_dump(transfer).bytes);
	name_witness(file);
	sqsq_transfer_close(transfer);
	unname_witness();
	ASSERT_FAILS(SQSQ_E_STOPPED, try_take(self->queue));
}

TEST_F(both, nothing_moves_into_a_stopped_queue)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	struct sqsq_transfer *transfer = begin_dump(name_of(dlq), new_witness());
	const char *name = name_of(self->queue);

	put_and_reject(self->queue, "a1");
	ASSERT_EQ(1, gauges(self->queue).in_flight);
	restore(evacuate(name));
	sqsq_transfer_close(transfer);
	await(depth(dlq) == 1);

	transfer = begin_dump(name, new_witness());
	ASSERT_EQ(0, try_redrive(dlq));
	ASSERT_EQ(-SQSQ_E_STOPPED, redriven("a1")->status);
	sqsq_transfer_close(transfer);
	ASSERT_EQ(1, try_redrive(dlq));
}

enum step { BEGUN, READ, NAMED, NAMED_UNREAD, WRITTEN, COMMITTED, UNNAMED };

static int evacuate_as_far_as(enum step step)
{
	int file = new_witness();
	struct sqsq_transfer *transfer = begin_dump(NULL, file);

	if (step == READ || step == NAMED)
		free(read_dump(transfer).bytes);
	if (step >= NAMED)
		name_witness(file);
	return 0;
}

TEST_F(standard, an_evacuation_that_dies_takes_effect_only_if_it_was_read_and_named)
{
	put(self->queue, "1");
	join(spawn(evacuate_as_far_as(BEGUN)));
	join(spawn(evacuate_as_far_as(READ)));
	join(spawn(evacuate_as_far_as(NAMED_UNREAD)));
	ASSERT_STREQ("1", peek(self->queue, NULL));
	join(spawn(evacuate_as_far_as(NAMED)));
	unname_witness();
	ASSERT_EQ(-SQSQ_E_STOPPED, try_open(PREFIX, 0, NULL));
}

/* Returns what opening the second queue gives at that point. */
static int restore_as_far_as(struct dump dump, enum step step)
{
	struct sqsq_transfer *transfer = new_transfer();
	int file = new_witness();

	name_witness(file);
	must(sqsq_restore_write(transfer, dump.bytes, dump.len));
	if (step >= COMMITTED)
		must(sqsq_restore_commit(transfer, file));
	if (step == UNNAMED)
		unname_witness();
	return try_open(PREFIX "-second", 0, NULL);
}

TEST_F(standard, a_restore_that_dies_takes_effect_only_if_its_file_has_gone)
{
	struct sqsq *early;
	struct dump dump;

	put(self->queue, "1");
	must(sqsq_publish(self->queue));
	put(create_like(self->queue, "second"), "2");
	dump = evacuate(NULL);
	early = create(PREFIX);
	must(sqsq_publish(early));

	ASSERT_EQ(-SQSQ_E_NO_QUEUE, join(spawn(restore_as_far_as(dump, WRITTEN))));
	ASSERT_EQ(-SQSQ_E_STOPPED, join(spawn(restore_as_far_as(dump, COMMITTED))));
	ASSERT_EQ(-SQSQ_E_NO_QUEUE, try_open(PREFIX "-second", 0, NULL));
	ASSERT_EQ(stat_of(early).info.id,
		  stat_of(open_with(SQSQ_NODE_FOLDER PREFIX, 0, NULL)).info.id);

	ASSERT_EQ(-SQSQ_E_STOPPED, join(spawn(restore_as_far_as(dump, UNNAMED))));
	ASSERT_STREQ("1", take_all(open_with(SQSQ_NODE_FOLDER PREFIX, 0, NULL)));
	ASSERT_STREQ("2", take_all(open_with(PREFIX "-second", 0, NULL)));
}

TEST_F(standard, a_message_that_comes_before_the_commit_stops_the_whole_restore)
{
	struct sqsq_transfer *transfer = new_transfer();
	struct sqsq *first, *second;
	struct dump dump;

	put(self->queue, "1");
	create_like(self->queue, "second");
	dump = evacuate(NULL);
	first = create(PREFIX);
	second = create(PREFIX "-second");
	must(sqsq_restore_write(transfer, dump.bytes, dump.len));
	put(second, "2");
	ASSERT_FAILS(SQSQ_E_NOT_EMPTY, sqsq_restore_commit(transfer, SQSQ_COPY));
	ASSERT_EQ(0, strcmp(PREFIX "-second", progress_of(transfer).name));
	ASSERT_STREQ("", take_all(first));
	ASSERT_EQ(stat_of(first).info.id, stat_of(reopen(first, 0)).info.id);
	ASSERT_STREQ("2", take_all(second));

	must(sqsq_destroy(second));
	open_with(PREFIX "-second", SQSQ_CREATE | SQSQ_TEMPORARY, NULL);
	ASSERT_EQ(-SQSQ_E_EXISTS, try_restore_copy(dump));
}

TEST_F(standard, calls_out_of_turn_and_unfit_files_are_refused)
{
	struct sqsq_transfer *transfer = begin_dump(NULL, SQSQ_COPY);
	struct dump dump = copy_of(NULL);
	int file = new_witness();
	const void *records;

	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_dump_begin(transfer, NULL, 0, SQSQ_COPY));
	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_restore_write(transfer, dump.bytes, dump.len));
	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_dump_read(new_transfer(), &records));
	ASSERT_FAILS(SQSQ_E_TRANSFER, sqsq_restore_commit(new_transfer(), SQSQ_COPY));

	ASSERT_FAILS(SQSQ_E_FILE, try_commit(new_transfer(), dump, file));
	name_witness(file);
	ASSERT_FAILS(SQSQ_E_FILE, sqsq_dump_begin(new_transfer(), NULL, 0, file));
	unname_witness();
	ASSERT_FAILS(SQSQ_E_FILE, try_commit(new_transfer(), dump, open_device()));
	ASSERT_FAILS(SQSQ_E_FILE, sqsq_dump_begin(new_transfer(), NULL, 0, 12345));
	put(self->queue, "1");
}

TEST_F(both, an_evacuation_uses_up_no_delivery)
{
	struct sqsq *dlq = add_dlq(self->queue, 2);

	put(self->queue, "a1");
	for (int i = 1; i <= 4; i++) {
		ASSERT_STREQ("a1", take_all(self->queue));
		ASSERT_EQ(i, got("a1")->receive_count);
		reboot(&self->queue, &dlq);
	}
	ASSERT_EQ(0, depth(dlq));
}

TEST_F(both, nor_does_one_that_is_taken_back)
{
	add_dlq(self->queue, 2);
	put(self->queue, "a1");
	for (int i = 0; i < 4; i++) {
		struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);
		struct sqsq_transfer *transfer;

		ASSERT_STREQ("a1", take_all(worker));
		transfer = begin_dump(NULL, new_witness());
		sqsq_close(worker);
		sqsq_transfer_close(transfer);
	}
}

TEST_F(both, but_work_that_must_not_run_twice_is_held_after_it)
{
	configure(self->queue, .max_receives = 1);
	put_and_take(self->queue, "a1");
	reboot(&self->queue, NULL);
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(1, gauges(self->queue).held);
}

TEST_HARNESS_MAIN

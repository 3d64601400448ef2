// SPDX-License-Identifier: GPL-2.0
/* The exchange and posting under a keeper, with the test in the keeper's place. */
#include <fcntl.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"
#include "../common/rings.h"

#define TOKENS 8

/* Makes and ends a save, and returns how many messages it had. */
static unsigned int save(struct sqsq_transfer *keeper)
{
	unsigned int messages = 0;
	struct dump dump;

	must(sqsq_save_begin(keeper, 0, 0));
	dump = read_dump(keeper);
	for_each_record_in(record, dump)
		messages += type_of_record(record) == SQSQ_DUMP_MESSAGE;
	free(dump.bytes);
	must(sqsq_save_end(keeper, 0, 0, 0));
	return messages;
}

/* It has no session, so its first save has every queue whole. */
static struct sqsq_transfer *new_keeper(void)
{
	struct sqsq_transfer *keeper = new_transfer();

	must(sqsq_keep(keeper, &(uint64_t){ 0 }, 0));
	return keeper;
}

static int try_move(struct sqsq *from, struct sqsq *to, const struct sqsq_message *message)
{
	struct sqsq_outgoing copy = sqsq_forward(message);
	struct sqsq_exchange_options options = {
		.outputs = &(struct sqsq_output){ .queue = to, .messages = &copy, .count = 1 },
		.output_count = 1,
		.receive.deletes = &(struct sqsq_lease_op){ .handle = message->handle },
		.receive.delete_count = 1,
	};

	return sqsq_exchange(from, &options, NULL, 0);
}

static long keep_moving(struct sqsq *const queues[2])
{
	struct sqsq_message message;

	for (int from = 0;; from = !from)
		while (must(sqsq_receive(queues[from], &message, 1, NULL)))
			must(try_move(queues[from], queues[!from], &message));
	return 0;
}

LARGE_TEST(both, no_save_has_half_an_exchange)
{
	struct sqsq *queues[] = { self->queue, create_like(self->queue, "other") };
	struct child mover;

	put_many(self->queue, TOKENS, .groups = TOKENS);
	mover = spawn(keep_moving(queues));
	for (unsigned int i = 0; i < 20 + scaled(200); i++) {
		uint64_t moves = counters(queues[1]).sent;
		struct sqsq_transfer *keeper;

		await(counters(queues[1]).sent > moves);
		keeper = new_keeper();
		ASSERT_EQ(TOKENS, save(keeper));
		sqsq_transfer_close(keeper);
	}
	kill_child(mover);
}

static void assert_waits_for_a_save(struct __test_metadata *_metadata, struct sqsq *from,
				    struct sqsq *to, struct sqsq *sync)
{
	struct sqsq_transfer *keeper;
	struct child stage;

	put_and_take(from, "a1");
	configure(sync, .durability = SQSQ_DURABILITY_SYNC);
	must(fcntl(sqsq_fd(sync), F_SETFL, O_NONBLOCK));
	ASSERT_REFUSED(from, SQSQ_E_NO_KEEPER, try_move(from, to, got("a1")));
	ASSERT_EQ(0, depth(to));

	keeper = new_keeper();
	save(keeper);
	stage = spawn(try_move(from, to, got("a1")));
	/* The keeper's wait ends as soon as a caller asks for a save. */
	must(sqsq_save_begin(keeper, 0, SQSQ_HOUR));
	ASSERT_EQ(1, depth(to));
	read_dump(keeper);
	ASSERT_FALSE(has_ended(stage));
	must(sqsq_save_end(keeper, 0, 0, 0));
	ASSERT_EQ(0, join(stage));
}

TEST_F(both, an_exchange_from_a_sync_queue_needs_a_keeper_and_waits_for_its_save)
{
	struct sqsq *to = create_like(self->queue, "to");

	assert_waits_for_a_save(_metadata, self->queue, to, self->queue);
}

TEST_F(both, an_exchange_to_a_sync_queue_needs_a_keeper_and_waits_for_its_save)
{
	struct sqsq *from = create_like(self->queue, "from");

	assert_waits_for_a_save(_metadata, from, self->queue, self->queue);
}

FIXTURE(ring) { unsigned int post_ms; };

FIXTURE_SETUP(ring)
{
	self->post_ms = set_post_ms(LONG_POST_MS);
	destroy_test_queues();
	start_clock();
}

FIXTURE_TEARDOWN_PARENT(ring)
{
	set_post_ms(self->post_ms);
	destroy_test_queues();
}

static long keep_saving(void)
{
	struct sqsq_transfer *keeper = new_keeper();

	for (;;) {
		save(keeper);
		usleep(1000);
	}
	return 0;
}

TEST_F(ring, a_queue_that_becomes_sync_closes_its_ring_and_opens_none)
{
	struct sqsq *queue = create(PREFIX);
	volatile struct sqsq_ring *ring = open_ring(queue);
	struct child keeper;

	post_through(ring, queue, "a1", "a");
	configure(queue, .durability = SQSQ_DURABILITY_SYNC);
	ASSERT_EQ(SQSQ_RING_CLOSED, ring->tail);
	keeper = spawn(keep_saving());
	for (int i = 2; i <= 4; i++) {
		must(try_post(queue, text("a%d", i)));
		ASSERT_EQ(SQSQ_RING_CLOSED, ring->tail);
	}
	ASSERT_STREQ("a1 a2 a3 a4", take_all(queue));
	kill_child(keeper);
}

TEST_HARNESS_MAIN

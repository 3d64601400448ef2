// SPDX-License-Identifier: GPL-2.0
/* The exchange: its deletes and its sends to several queues happen together, or not at all. */
#include <fcntl.h>
#include <poll.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"

#define OUTPUTS(...) .outputs = (struct sqsq_output[]){ __VA_ARGS__ }, \
	.output_count = sizeof((struct sqsq_output[]){ __VA_ARGS__ }) / sizeof(struct sqsq_output)
#define DELETES(ops, count) .receive.deletes = (ops), .receive.delete_count = (count)
#define try_exchange(queue, ...) \
	sqsq_exchange(queue, &(struct sqsq_exchange_options){ __VA_ARGS__ }, NULL, 0)

/* @count copies of @word, in the group "a", with room for their results. */
static struct sqsq_output copies(struct sqsq *queue, const char *word, unsigned int count)
{
	struct sqsq_outgoing *messages = zeroed(count, sizeof(*messages));

	for (unsigned int i = 0; i < count; i++)
		messages[i] = (struct sqsq_outgoing){ word, strlen(word), .group = "a" };
	return (struct sqsq_output){
		queue, messages, count, zeroed(count, sizeof(struct sqsq_send_result))
	};
}

static struct sqsq_outgoing *entry(struct sqsq_output output, unsigned int index)
{
	return (struct sqsq_outgoing *)&output.messages[index];
}

static struct sqsq_lease_op *lease_of(const char *word)
{
	struct sqsq_lease_op *op = zeroed(1, sizeof(*op));

	op->handle = *handle_of(word);
	return op;
}

static void assert_unchanged(struct __test_metadata *_metadata, struct sqsq *queue,
			     struct sqsq_stat before)
{
	struct sqsq_stat after = snapshot(queue);

	ASSERT_EQ(0, memcmp(&before, &after, sizeof(after)));
}

TEST_F(both, it_deletes_and_sends_to_eight_queues)
{
	struct sqsq_output outputs[SQSQ_TARGETS_MAX];
	struct sqsq_lease_op *op;

	put_and_take(self->queue, "a1");
	op = lease_of("a1");
	for (int i = 0; i < SQSQ_TARGETS_MAX; i++)
		outputs[i] = copies(create_like(self->queue, text("-%d", i)), "a2", 8);
	ASSERT_EQ(0, try_exchange(self->queue, outputs, SQSQ_TARGETS_MAX, DELETES(op, 1)));
	ASSERT_EQ(SQSQ_DONE, op->status);
	ASSERT_EQ(0, depth(self->queue));
	for (int i = 0; i < SQSQ_TARGETS_MAX; i++) {
		ASSERT_EQ(SQSQ_DONE, outputs[i].results[7].status);
		ASSERT_STREQ("a2 a2 a2 a2 a2 a2 a2 a2", take_all(outputs[i].queue));
		ASSERT_TRUE(same_id(outputs[i].results[7].id, got("a2")->id));
	}
}

TEST_F(both, a_stage_forwards_attributes_and_large_bodies_and_receives_the_next)
{
	struct sqsq_attribute unit = { "unit", .value = "kg", .value_len = 2 };
	struct sqsq *out = create_like(self->queue, "-out");
	struct sqsq_lease_op op = {};
	struct sqsq_outgoing next;
	struct sqsq_output output = { .queue = out, .messages = &next };
	struct sqsq_exchange_options options = { &output, 1, .receive.deletes = &op };
	static const size_t sizes[] = { 1, 900, 5 * KIB, 300 * KIB, 7 };
	struct sqsq_message message;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		must(sqsq_send(self->queue, &(struct sqsq_outgoing){
			repeated((char)('a' + i), sizes[i]), sizes[i], .group = "g",
			.attributes = &unit, .attribute_count = 1 }, NULL));
	while (must(sqsq_exchange(self->queue, &options, &message, 1))) {
		next = sqsq_forward(&message);
		op.handle = message.handle;
		output.count = options.receive.delete_count = 1;
	}
	ASSERT_EQ(0, depth(self->queue));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(1, sqsq_receive(out, &message, 1, NULL));
		ASSERT_STREQ(repeated((char)('a' + i), sizes[i]), message.body);
		ASSERT_STREQ("g", message.group);
		ASSERT_STREQ("kg", sqsq_find_attribute(&message, "unit"));
		must(sqsq_delete(out, &message.handle));
	}
}

TEST_F(both, a_lease_that_is_over_changes_nothing)
{
	struct sqsq *out = create_like(self->queue, "-out");
	struct sqsq_output output = copies(out, "a3", 1);
	struct sqsq_stat before = snapshot(out);
	struct sqsq_lease_op ops[2] = {};

	put_and_take(self->queue, "a1 a2");
	ops[0].handle = *handle_of("a1");
	ops[1].handle = *handle_of("a2");
	release(self->queue, "a2");
	ASSERT_FAILS(SQSQ_E_STALE, try_exchange(self->queue, OUTPUTS(output), DELETES(ops, 2)));
	ASSERT_EQ(-SQSQ_E_NOT_TRIED, ops[0].status);
	ASSERT_EQ(-SQSQ_E_STALE, ops[1].status);
	ASSERT_EQ(-SQSQ_E_NOT_TRIED, output.results->status);
	ASSERT_EQ(2, depth(self->queue));

	ASSERT_EQ(0, try_exchange(self->queue, DELETES(ops, 1)));
	ASSERT_FAILS(SQSQ_E_GONE, try_exchange(self->queue, OUTPUTS(output), DELETES(ops, 1)));
	assert_unchanged(_metadata, out, before);
}

TEST_F(both, a_lease_that_is_named_twice_is_gone_the_second_time)
{
	struct sqsq_lease_op ops[2] = {};

	put_and_take(self->queue, "a1");
	ops[0].handle = ops[1].handle = *handle_of("a1");
	ASSERT_EQ(0, try_exchange(self->queue, DELETES(ops, 2)));
	ASSERT_EQ(SQSQ_DONE, ops[0].status);
	ASSERT_EQ(SQSQ_GONE, ops[1].status);
	ASSERT_EQ(0, depth(self->queue));
}

TEST_F(both, a_bad_last_record_changes_nothing)
{
	struct sqsq *one = create(PREFIX "-one.fifo"), *other = create_like(self->queue, "-other");
	struct sqsq_output good = copies(one, "a2", 30), bad = copies(other, "a3", 3);
	struct sqsq_stat one_before = snapshot(one), other_before = snapshot(other);

	for (unsigned int i = 0; i < good.count; i++)
		entry(good, i)->dedup_id = text("id%u", i);
	entry(bad, 2)->group = "no spaces";
	put_and_take(self->queue, "a1");
	ASSERT_REFUSED(self->queue, SQSQ_E_GROUP,
		       try_exchange(self->queue, OUTPUTS(good, bad), DELETES(lease_of("a1"), 1)));
	ASSERT_EQ(-SQSQ_E_NOT_TRIED, good.results[0].status);
	ASSERT_EQ(-SQSQ_E_GROUP, bad.results[2].status);
	assert_unchanged(_metadata, one, one_before);
	assert_unchanged(_metadata, other, other_before);

	ASSERT_EQ(0, try_exchange(self->queue, OUTPUTS(good)));
	ASSERT_EQ(30, depth(one));
	ASSERT_EQ(30, gauges(one).dedup_ids);
}

TEST_F(fifo, a_duplicate_counts_as_sent_even_of_an_earlier_entry)
{
	struct sqsq_output first = copies(self->queue, "a2", 3);
	struct sqsq_output second = copies(self->queue, "a2", 1);

	configure(self->queue, .dedup = SQSQ_DEDUP_BODY);
	put_and_take(self->queue, "a1");
	entry(first, 1)->body = "a1";
	entry(first, 2)->group = "b";
	ASSERT_EQ(0, try_exchange(self->queue, OUTPUTS(first, second), DELETES(lease_of("a1"), 1)));
	ASSERT_EQ(SQSQ_DONE, first.results[0].status);
	ASSERT_EQ(SQSQ_DUPLICATE, first.results[1].status);
	ASSERT_TRUE(same_id(sent("a1")->id, first.results[1].id));
	ASSERT_EQ(SQSQ_DUPLICATE, first.results[2].status);
	ASSERT_TRUE(same_id(first.results[0].id, second.results[0].id));
	ASSERT_EQ(3, counters(self->queue).duplicates);
	ASSERT_EQ(1, gauges(self->queue).active_groups);
	ASSERT_STREQ("a2", take_all(self->queue));
}

TEST_F(standard, each_message_keeps_its_own_delay)
{
	struct sqsq_output output = copies(self->queue, "a1", 40);

	for (unsigned int i = 1; i < output.count; i++)
		entry(output, i)->delay_ns = SQSQ_HOUR;
	ASSERT_EQ(0, try_exchange(self->queue, OUTPUTS(output)));
	ASSERT_EQ(1, gauges(self->queue).visible);
	ASSERT_EQ(39, gauges(self->queue).delayed);
}

TEST_F(both, it_needs_room_for_all_and_can_wait_for_that)
{
	struct sqsq *roomy = create_like(self->queue, "-roomy");
	struct sqsq_output two = copies(self->queue, "full0", 2);
	struct sqsq_output many = copies(self->queue, "a1", 64);
	int count = fill(self->queue);
	struct child waiter;

	entry(two, 0)->group = entry(two, 1)->group = "full";
	ASSERT_STREQ("full0", take(self->queue, 1));
	finish(self->queue, "full0");
	ASSERT_REFUSED(self->queue, SQSQ_E_FULL,
		       try_exchange(roomy, OUTPUTS(copies(roomy, "a1", 1), two)));
	ASSERT_EQ(-SQSQ_E_FULL, two.results[1].status);
	ASSERT_EQ(0, depth(roomy));

	waiter = spawn(try_exchange(roomy, OUTPUTS(copies(roomy, "a1", 1), two),
				    .room_wait_ns = SQSQ_FOREVER));
	await(gauges(self->queue).waiting_senders == 1);
	ASSERT_EQ(0, depth(roomy));
	ASSERT_STREQ("full0", take(self->queue, 1));
	finish(self->queue, "full0");
	ASSERT_EQ(0, join(waiter));
	ASSERT_EQ(1, depth(roomy));
	ASSERT_EQ(count, depth(self->queue));

	must(sqsq_purge(self->queue));
	ASSERT_FAILS(SQSQ_E_NEVER_FITS,
		     try_exchange(roomy, OUTPUTS(many), .room_wait_ns = SQSQ_FOREVER));
}

TEST_F(both, once_it_has_succeeded_pollout_forgets_what_was_refused)
{
	struct sqsq_output large = copies(self->queue, repeated('1', 40 * KIB), 1);

	configure(self->queue, .max_bytes = 64 * KIB);
	ASSERT_EQ(0, try_exchange(self->queue, OUTPUTS(large)));
	ASSERT_FAILS(SQSQ_E_FULL, try_exchange(self->queue, OUTPUTS(large)));
	ASSERT_EQ(0, poll_events(self->queue) & POLLOUT);
	ASSERT_EQ(0, try_exchange(self->queue, OUTPUTS(copies(self->queue, "a1", 1))));
	ASSERT_EQ(POLLOUT, poll_events(self->queue) & POLLOUT);
}

TEST_F(standard, a_reserved_field_of_its_receive_or_of_a_target_is_refused)
{
	struct request *request = new_request(SQSQ_IOC_EXCHANGE);

	put_and_take(self->queue, "a1");
	request->op.handle = *handle_of("a1");
	request->receive.reserved = 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_RESERVED, submit(self->queue, request));
	request->receive.reserved = 0;
	request->exchange.target_count = 1;
	request->targets[0] = (struct sqsq_target){
		sqsq_fd(self->queue), 1, (uintptr_t)request->records, sizeof(*request->records),
		.reserved = 1,
	};
	ASSERT_REFUSED(self->queue, SQSQ_E_RESERVED, submit(self->queue, request));
	request->targets[0].reserved = 0;
	ASSERT_EQ(0, submit(self->queue, request));
}

static long exchange_and_wait(struct sqsq *queue, struct sqsq *out)
{
	struct sqsq_exchange_options options = {
		OUTPUTS(copies(out, "a1", 1)), .receive.wait_ns = SQSQ_FOREVER,
	};
	struct sqsq_message message;

	/* With an inbox, the receive is a part of the same call. */
	must(try_take(queue));
	return sqsq_exchange(queue, &options, &message, 1);
}

TEST_F(standard, a_signal_during_its_receive_does_not_repeat_it)
{
	struct sqsq *out = create_like(self->queue, "-out");
	struct child stage;

	catch_interrupts(SA_RESTART);
	stage = spawn(exchange_and_wait(self->queue, out));
	await(gauges(self->queue).waiting_receivers == 1 && is_asleep(stage));
	interrupt(stage);
	ASSERT_EQ(0, join(stage));
	ASSERT_EQ(1, depth(out));
}

TEST_F(standard, it_refuses_too_much_and_what_the_descriptors_may_not_do)
{
	struct sqsq *reader = reopen(self->queue, SQSQ_READ);
	struct sqsq *writer = reopen(self->queue, SQSQ_WRITE);
	struct sqsq_output one = copies(self->queue, "a2", 1);
	struct sqsq *stranger, *gone = create_like(self->queue, "-gone");

	put_and_take(self->queue, "a1");
	must(sqsq_adopt(&stranger, open("/dev/null", O_RDWR)));
	must(sqsq_destroy(gone));
	ASSERT_REFUSED(self->queue, SQSQ_E_EXCHANGE,
		       try_exchange(reader, OUTPUTS(one, copies(writer, "a2", SQSQ_EXCHANGE_MAX))));
	ASSERT_REFUSED(self->queue, SQSQ_E_TARGET_DENIED,
		       try_exchange(writer, OUTPUTS(one, copies(reader, "a2", 1))));
	ASSERT_REFUSED(self->queue, SQSQ_E_DENIED,
		       try_exchange(writer, OUTPUTS(one), DELETES(lease_of("a1"), 1)));
	ASSERT_REFUSED(self->queue, EBADF,
		       try_exchange(reader, OUTPUTS(one, copies(stranger, "a2", 1))));
	ASSERT_REFUSED(self->queue, SQSQ_E_DESTROYED,
		       try_exchange(reader, OUTPUTS(one, copies(gone, "a2", 1))));
}

TEST_F(both, after_a_restart_its_input_comes_again_and_nothing_was_sent)
{
	struct sqsq *in = reopen(self->queue, SQSQ_REBIND);
	struct sqsq *out = reopen(create_like(self->queue, "-out"), SQSQ_REBIND);

	put_and_take(in, "a1");
	restore(evacuate(NULL));
	ASSERT_EQ(-SQSQ_E_STALE,
		  try_exchange(in, OUTPUTS(copies(out, "a2", 1)), DELETES(lease_of("a1"), 1)));
	ASSERT_STREQ("a1", take_all(in));
	ASSERT_EQ(0, try_exchange(in, OUTPUTS(copies(out, "a2", 1)), DELETES(lease_of("a1"), 1)));
	ASSERT_STREQ("a2", take_all(out));
}

TEST_HARNESS_MAIN

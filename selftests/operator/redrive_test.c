// SPDX-License-Identifier: GPL-2.0
/* Moving dead letters back, and each reason why one stays. */
#include "../common/fixtures.h"

/* A redrive moves nothing, and gives @error as the reason for @word. */
static void assert_stays(struct __test_metadata *_metadata, struct sqsq *dlq, const char *word,
			 int error)
{
	uint64_t before = depth(dlq);

	ASSERT_EQ(0, try_redrive(dlq, .flags = SQSQ_DRY_RUN));
	ASSERT_EQ(-error, redriven(word)->status);
	ASSERT_EQ(0, try_redrive(dlq));
	ASSERT_EQ(-error, redriven(word)->status);
	ASSERT_EQ(before, depth(dlq));
}

static struct sqsq *dead_letters(struct sqsq *queue, const char *words)
{
	struct sqsq *dlq = add_dlq(queue, 3);

	put_and_reject(queue, words);
	return dlq;
}

static void put_and_finish(struct sqsq *queue, const char *words)
{
	put_and_take(queue, words);
	finish(queue, words);
}

TEST_F(both, a_dead_letter_returns_with_its_id_and_number_and_a_fresh_count)
{
	struct sqsq *dlq;

	put_and_finish(self->queue, "z1");
	dlq = dead_letters(self->queue, "a1");
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_EQ(stat_of(self->queue).info.id, redriven("a1")->target);
	ASSERT_STREQ("a", redriven("a1")->group);
	ASSERT_EQ(0, depth(dlq));

	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_TRUE(same_id(sent("a1")->id, got("a1")->id));
	ASSERT_EQ(sent("a1")->sequence, got("a1")->sequence);
	ASSERT_EQ(1, got("a1")->receive_count);
	ASSERT_EQ(0, got("a1")->source);
	ASSERT_EQ(SQSQ_MSG_REPLAYED, got("a1")->flags);
	finish(self->queue, "a1");
}

TEST_F(fifo, dead_letters_return_in_order_ahead_of_the_waiting_messages)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1 a2 a3");

	put(self->queue, "a4");
	ASSERT_EQ(3, try_redrive(dlq, .page = 2));
	ASSERT_STREQ("a1 a2 a3 a4", take_all(self->queue));
	finish(self->queue, "a1 a2 a3 a4");
}

TEST_F(fifo, dedup_and_delay_do_not_apply)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(self->queue, .dedup = SQSQ_DEDUP_BODY);
	put_and_reject(self->queue, "a1 b1");
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	ASSERT_EQ(1, try_redrive(dlq, .select = by_id("a1")));
	ASSERT_EQ(1, try_redrive(dlq, .to = name_of(self->queue)));
	ASSERT_STREQ("a1 b1", take_all(self->queue));
}

TEST_F(both, a_redrive_selects_by_group_or_by_id)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1 b1 b2 c1");

	ASSERT_EQ(2, try_redrive(dlq, .select = by_group("b"), .page = 1));
	ASSERT_EQ(1, try_redrive(dlq, .select = by_id("c1")));
	ASSERT_STREQ("a1", peek(dlq, NULL));
}

TEST_F(both, a_dry_run_moves_nothing)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1 a2 b1");

	ASSERT_EQ(3, try_redrive(dlq, .flags = SQSQ_DRY_RUN, .page = 2));
	ASSERT_EQ(3, depth(dlq));
	ASSERT_EQ(0, depth(self->queue));
}

TEST_F(both, to_a_named_queue_it_is_a_new_message_from_the_caller_at_the_tail)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1"), *other = create_like(dlq, "other");
	uint64_t first_sent_ns = got("a1")->sent_ns;

	configure(other, .mode = 0602);
	put(other, "a2");
	become(BOB);
	ASSERT_EQ(1, try_redrive(dlq, .to = name_of(other)));
	ASSERT_STREQ("a2 a1", peek(other, NULL));
	ASSERT_EQ(stat_of(other).info.id, peeked("a1")->id.queue);
	ASSERT_EQ(2, peeked("a1")->sequence);
	ASSERT_LT(first_sent_ns, peeked("a1")->sent_ns);
	ASSERT_EQ(0, peeked("a1")->first_received_ns);
	ASSERT_EQ(0, peeked("a1")->receive_count);
	ASSERT_EQ(0, peeked("a1")->source);
	ASSERT_EQ(BOB, peeked("a1")->sender_uid);
	ASSERT_EQ(SQSQ_MSG_REPLAYED, peeked("a1")->flags);
}

TEST_F(fifo, to_a_named_queue_a_group_keeps_its_order_and_not_that_of_arrival)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1"), *other = create_like(dlq, "other");

	put(self->queue, "a2");
	must(try_redrive(dlq));
	/* The walk meets a2 first, and must leave it for a second run. */
	ASSERT_EQ(1, try_redrive(self->queue, .to = name_of(other)));
	ASSERT_EQ(-SQSQ_E_BEHIND, redriven("a2")->status);
	ASSERT_EQ(1, try_redrive(self->queue, .to = name_of(other)));
	ASSERT_STREQ("a1 a2", take_all(other));
}

TEST_F(fifo, a_dead_letter_from_before_a_purge_fills_no_later_gap)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	must(sqsq_purge(self->queue));
	put(self->queue, "a2 a3");
	must(sqsq_control(self->queue, SQSQ_CONTROL_DROP, by_id("a2")));
	ASSERT_EQ(1, try_redrive(dlq, .flags = SQSQ_INCLUDE_OVERTAKEN));
	ASSERT_STREQ("a1 a3", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_AFTER_GAP, got("a3")->flags);
}

TEST_F(fifo, the_named_queue_must_be_another_of_the_same_kind)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	create(PREFIX);
	ASSERT_REFUSED(dlq, SQSQ_E_NAME, try_redrive(dlq, .to = "a b"));
	ASSERT_REFUSED(dlq, SQSQ_E_TARGET_MISSING, try_redrive(dlq, .to = PREFIX "-none.fifo"));
	ASSERT_REFUSED(dlq, SQSQ_E_TARGET_KIND, try_redrive(dlq, .to = PREFIX));
	ASSERT_REFUSED(dlq, SQSQ_E_TARGET_SELF, try_redrive(dlq, .to = name_of(dlq)));
	ASSERT_REFUSED(dlq, SQSQ_E_GROUP, try_redrive(dlq, .select = by_group("a b")));
}

TEST_F(both, a_message_that_was_sent_to_the_dlq_moves_only_to_a_named_queue)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put(dlq, "a1");
	assert_stays(_metadata, dlq, "a1", SQSQ_E_NO_SOURCE);
	ASSERT_EQ(1, try_redrive(dlq, .to = name_of(self->queue)));
}

TEST_F(fifo, an_overtaken_message_stays)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	put_and_finish(self->queue, "a2");
	assert_stays(_metadata, dlq, "a1", SQSQ_E_OVERTAKEN);
}

TEST_F(fifo, a_message_that_was_overtaken_before_its_move_stays)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_take(self->queue, "a1 a2");
	finish(self->queue, "a2");
	reject(self->queue, "a1");
	assert_stays(_metadata, dlq, "a1", SQSQ_E_OVERTAKEN);
}

TEST_F(fifo, earlier_messages_and_other_groups_overtake_nothing)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_take(self->queue, "a1 a2");
	reject(self->queue, "a2");
	finish(self->queue, "a1");
	put_and_finish(self->queue, "b1");
	ASSERT_EQ(1, try_redrive(dlq));
}

TEST_F(fifo, what_the_source_has_forgotten_counts_as_overtaken)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	must(sqsq_purge(self->queue));
	assert_stays(_metadata, dlq, "a1", SQSQ_E_OVERTAKEN);
	/* A new group of that name knows no more. */
	put(self->queue, "a2");
	assert_stays(_metadata, dlq, "a1", SQSQ_E_OVERTAKEN);
}

TEST_F(fifo, a_release_ends_the_leases_behind_it_whatever_their_sequence_numbers)
{
	struct sqsq *dlq = add_dlq(self->queue, 10);

	put(self->queue, "a1 a2");
	ASSERT_STREQ("a1", take(self->queue, 1));
	reject(self->queue, "a1");
	ASSERT_STREQ("a2", take(self->queue, 1));
	ASSERT_EQ(1, try_redrive(dlq, .flags = SQSQ_INCLUDE_OVERTAKEN));
	release(self->queue, "a2");

	ASSERT_STREQ("a2 a1", take_all(self->queue));
	release(self->queue, "a2");
	ASSERT_STREQ("a2 a1", take_all(self->queue));
	release(self->queue, "a1");
	finish(self->queue, "a2");
}

/* Leaves the gaps of four groups in the queue, and no room beside them. */
static struct sqsq *fill_with_gaps(struct sqsq *queue)
{
	struct sqsq_outgoing filler = { zeroed(8, KIB), 8 * KIB, .group = "filler" };
	struct sqsq *dlq = add_dlq(queue, 1);

	put_and_reject(queue, "a1 b1 c1 d1");
	must(sqsq_send(queue, &filler, NULL));
	configure(queue, .max_bytes = gauges(queue).bytes);
	return dlq;
}

TEST_F(fifo, the_gaps_of_other_groups_give_way_to_a_redrive)
{
	struct sqsq *dlq = fill_with_gaps(self->queue);

	ASSERT_EQ(1, try_redrive(dlq, .select = by_group("a"), .flags = SQSQ_DRY_RUN));
	ASSERT_EQ(1, try_redrive(dlq, .select = by_group("a")));
	ASSERT_STREQ("a1", peek(self->queue, by_group("a")));
	ASSERT_EQ(SQSQ_MSG_REPLAYED, peeked("a1")->flags);
}

TEST_F(fifo, gaps_give_way_to_a_pause)
{
	fill_with_gaps(self->queue);
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("z")));
}

TEST_F(standard, a_dead_letter_is_never_overtaken)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	put_and_finish(self->queue, "a2");
	put_and_take(self->queue, "a3");
	ASSERT_EQ(1, try_redrive(dlq));
}

TEST_F(fifo, a_message_stays_while_a_later_one_is_leased)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	put_and_take(self->queue, "a2");
	assert_stays(_metadata, dlq, "a1", SQSQ_E_LATER_LEASED);
	release(self->queue, "a2");
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a1 a2", take_all(self->queue));
}

TEST_F(fifo, included_past_a_later_lease_it_is_overtaken_when_that_is_deleted)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	put_and_take(self->queue, "a2");
	ASSERT_EQ(1, try_redrive(dlq, .flags = SQSQ_INCLUDE_OVERTAKEN));
	finish(self->queue, "a2");
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_REPLAYED | SQSQ_MSG_OVERTAKEN, got("a1")->flags);
}

TEST_F(fifo, a_message_stays_behind_an_earlier_one_that_it_would_overtake)
{
	struct sqsq *dlq = dead_letters(self->queue, "a:long a2 b1");

	configure(self->queue, .max_message = 2);
	ASSERT_EQ(1, try_redrive(dlq, .page = 1));
	ASSERT_EQ(-SQSQ_E_BEHIND, redriven("a2")->status);
	ASSERT_STREQ("b1", take_all(self->queue));
}

TEST_F(fifo, a_message_that_is_overtaken_already_holds_back_no_later_one)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	put_and_finish(self->queue, "a2");
	put_and_reject(self->queue, "a3");
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a3", take_all(self->queue));
}

TEST_F(fifo, the_source_gives_up_its_oldest_memories_and_never_fills_with_them)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	configure(self->queue, .max_bytes = 16 * KIB);
	for (int i = 0; i < 120; i++)
		put_and_reject(self->queue, text("%s1", repeated('b', 1 + i)));
	put_and_reject(self->queue, "c1");
	ASSERT_EQ(0, try_redrive(dlq, .select = by_id("a1")));
	ASSERT_EQ(-SQSQ_E_OVERTAKEN, redriven("a1")->status);
	ASSERT_EQ(1, try_redrive(dlq, .select = by_id("c1")));
}

TEST_F(both, a_message_that_is_leased_or_held_in_the_dlq_stays)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	ASSERT_STREQ("a1", take_all(dlq));
	assert_stays(_metadata, dlq, "a1", SQSQ_E_IN_USE);
	reject(dlq, "a1");
	assert_stays(_metadata, dlq, "a1", SQSQ_E_IN_USE);
}

TEST_F(both, a_lease_in_the_dlq_keeps_back_a_fifo_group_but_not_a_tenant)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1 a2");

	ASSERT_STREQ("a1", take(dlq, 1));
	must(try_redrive(dlq, .select = by_id("a2")));
	ASSERT_EQ(variant->fifo ? -SQSQ_E_IN_USE : SQSQ_DONE, redriven("a2")->status);
}

TEST_F(both, a_message_stays_if_its_source_is_gone_although_the_name_is_back)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1");

	must(sqsq_destroy(self->queue));
	create_test_queue(variant->fifo);
	assert_stays(_metadata, dlq, "a1", SQSQ_E_TARGET_MISSING);
}

TEST_F(both, a_message_stays_if_the_source_would_refuse_its_size)
{
	const char *large = text("a%s", repeated('1', 8 * KIB));
	struct sqsq *dlq = dead_letters(self->queue, large);

	configure(self->queue, .max_message = KIB);
	assert_stays(_metadata, dlq, large, SQSQ_E_TOO_BIG);
	configure(self->queue, .max_message = MIB, .max_bytes = 8 * KIB);
	assert_stays(_metadata, dlq, large, SQSQ_E_NEVER_FITS);
}

TEST_F(both, a_message_stays_until_its_source_has_room)
{
	const char *large = text("a%s", repeated('1', KIB));
	struct sqsq *dlq = dead_letters(self->queue, large);

	/* A full queue would forget an empty group, and call its dead letter overtaken. */
	put(self->queue, "a2");
	fill(self->queue);
	assert_stays(_metadata, dlq, large, SQSQ_E_FULL);
	configure(self->queue, .max_bytes = MIB);
	ASSERT_EQ(1, try_redrive(dlq));
}

TEST_F(both, a_redrive_does_not_chase_a_message_that_fails_again)
{
	struct sqsq *dlq = dead_letters(self->queue, "a1 b1");
	struct sqsq_redrive_result result;

	ASSERT_EQ(1, sqsq_redrive(dlq, NULL, NULL, 0, &result, 1));
	ASSERT_STREQ("a1", take_all(self->queue));
	reject(self->queue, "a1");
	ASSERT_EQ(1, try_redrive(dlq, .flags = SQSQ_CONTINUE));
	ASSERT_STREQ("a1", peek(dlq, NULL));
}

TEST_F(fifo, a_message_from_deep_in_a_long_group_returns_to_its_place)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_many(self->queue, .count = 3000, .groups = 1);
	must(try_put(self->queue, "deep", .group = "g0"));
	must(try_put(self->queue, "last", .group = "g0"));
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_id("deep")));
	ASSERT_EQ(1, try_redrive(dlq));
	for (int i = 0; i < 3; i++)
		apply_to_many(sqsq_delete_batch, self->queue, take_many(self->queue, 1000), 1000);
	ASSERT_STREQ("deep last", take_all(self->queue));
}

TEST_HARNESS_MAIN

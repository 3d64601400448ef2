// SPDX-License-Identifier: GPL-2.0
/* What counts as a duplicate. The window is in dedup_clock_test.c. */
#include "../common/fixtures.h"

/* From FIPS 180-2: of "abc", of no bytes, and of a million times "a". */
#define SHA256_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define SHA256_EMPTY "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define SHA256_MILLION "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"

FIXTURE(by_ids) { struct sqsq *queue; };
QUEUE_FIXTURE(by_ids, create(PREFIX ".fifo"))

FIXTURE(by_body) { struct sqsq *queue; };
QUEUE_FIXTURE(by_body, create(PREFIX ".fifo", .dedup = SQSQ_DEDUP_BODY))

TEST_F(by_ids, a_send_needs_an_id)
{
	ASSERT_REFUSED(self->queue, SQSQ_E_NEED_DEDUP_ID, try_put(self->queue, "a1"));
}

TEST_F(by_ids, a_duplicate_is_dropped_and_gets_the_originals_id_and_number)
{
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a1", .dedup_id = "x"));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a2", .dedup_id = "y"));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a3", .dedup_id = "x"));
	ASSERT_TRUE(same_id(sent("a1")->id, sent("a3")->id));
	ASSERT_EQ(sent("a1")->sequence, sent("a3")->sequence);
	ASSERT_STREQ("a1 a2", take_all(self->queue));
	ASSERT_STREQ("x", got("a1")->dedup_id);
}

TEST_F(by_ids, an_id_outlives_the_receive_and_the_delete)
{
	must(try_put(self->queue, "a1", .dedup_id = "x"));
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a2", .dedup_id = "x"));
	finish(self->queue, "a1");
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a3", .dedup_id = "x"));
	ASSERT_TRUE(same_id(sent("a1")->id, sent("a3")->id));
	ASSERT_EQ(0, depth(self->queue));
	ASSERT_EQ(0, gauges(self->queue).active_groups);
}

TEST_F(by_ids, a_purge_forgets_the_ids)
{
	must(try_put(self->queue, "a1", .dedup_id = "x"));
	must(sqsq_purge(self->queue));
	ASSERT_EQ(0, gauges(self->queue).dedup_ids);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a2", .dedup_id = "x"));
}

TEST_F(by_ids, a_later_entry_of_a_batch_duplicates_an_earlier_one)
{
	struct sqsq_outgoing batch[] = {
		{ .group = "a", .dedup_id = "x" },
		{ .group = "a", .dedup_id = "x" },
		{ .group = "a", .dedup_id = "y" },
	};
	struct sqsq_send_result results[3];

	ASSERT_EQ(3, sqsq_send_batch(self->queue, batch, 3, results, 0));
	ASSERT_EQ(SQSQ_DUPLICATE, results[1].status);
	ASSERT_TRUE(same_id(results[0].id, results[1].id));
	ASSERT_EQ(SQSQ_DONE, results[2].status);
	ASSERT_EQ(2, depth(self->queue));
}

TEST_F(by_ids, the_default_scope_spans_groups_but_not_queues)
{
	must(try_put(self->queue, "a1", .dedup_id = "x"));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "b1", .dedup_id = "x"));
	ASSERT_EQ(SQSQ_DONE, try_put(create(PREFIX "-other.fifo"), "a1", .dedup_id = "x"));
}

TEST_F(by_ids, group_scope_keys_on_the_group_and_the_id)
{
	configure(self->queue, .dedup_scope = SQSQ_SCOPE_GROUP);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a1", .dedup_id = "bc"));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "b1", .dedup_id = "bc"));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "ab1", .dedup_id = "c"));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a2", .dedup_id = "bc"));
}

TEST_F(by_ids, an_id_keeps_the_scope_that_it_was_sent_under)
{
	must(try_put(self->queue, "a1", .dedup_id = "wide"));
	configure(self->queue, .dedup_scope = SQSQ_SCOPE_GROUP);
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "b1", .dedup_id = "wide"));

	must(try_put(self->queue, "a2", .dedup_id = "narrow"));
	configure(self->queue, .dedup_scope = SQSQ_SCOPE_QUEUE);
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a3", .dedup_id = "narrow"));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "b2", .dedup_id = "narrow"));
}

TEST_F(by_ids, a_refused_send_does_not_use_up_its_id)
{
	configure(self->queue, .max_message = 2);
	ASSERT_FAILS(SQSQ_E_TOO_BIG, try_put(self->queue, "a10", .dedup_id = "x"));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a1", .dedup_id = "x"));
}

TEST_F(by_ids, of_racing_senders_one_queues_each_id)
{
	unsigned int count = scaled(5000);
	struct child rival = spawn(put_many(self->queue, count, .groups = 3, .dedup_ids = true));
	unsigned int duplicates = put_many(self->queue, count, .groups = 3, .dedup_ids = true);

	ASSERT_EQ(count, duplicates + join(rival));
	ASSERT_EQ(count, depth(self->queue));
}

TEST_F(by_ids, a_full_queue_takes_a_duplicate_and_forgets_no_id)
{
	int count = 0;

	configure(self->queue, .max_bytes = 8 * KIB);
	/* With each message deleted, it is the ids that fill the queue. */
	while (try_put(self->queue, "a1", .dedup_id = text("%d", count)) == SQSQ_DONE)
		count += drain(self->queue, NULL);
	ASSERT_EQ(-SQSQ_E_FULL, sent("a1")->status);
	ASSERT_LT(0, count);
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a1", .dedup_id = text("%d", i)));
	}
}

TEST_F(by_body, the_same_body_is_a_duplicate_in_any_group)
{
	put(self->queue, "a1 a2");
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a1"));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a2", .group = "b"));
}

TEST_F(by_body, an_explicit_id_takes_the_place_of_the_body)
{
	put(self->queue, "a1");
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a1", .dedup_id = "x"));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a2", .dedup_id = "x"));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a2"));
}

TEST_F(by_body, the_id_is_the_sha256_of_the_body_in_hex)
{
	struct sqsq_attribute attribute = { "name", NULL, "value", 5 };
	const char *million = repeated('a', 1000000);

	put(self->queue, "abc");
	must(try_put(self->queue, "", .group = "empty"));
	must(try_put(self->queue, million, .group = "large", .attributes = &attribute,
		     .attribute_count = 1));
	for (int i = 0; i < 3; i++)
		take(self->queue, 1);
	ASSERT_STREQ(SHA256_ABC, got("abc")->dedup_id);
	ASSERT_STREQ(SHA256_EMPTY, got("")->dedup_id);
	ASSERT_STREQ(SHA256_MILLION, got(million)->dedup_id);
}

TEST_F(by_body, attributes_of_any_size_are_left_out_of_the_id)
{
	struct sqsq_attribute attribute = { "name", NULL, repeated('v', 100 * KIB), 100 * KIB };

	must(try_put(self->queue, "abc", .attributes = &attribute, .attribute_count = 1));
	ASSERT_STREQ("abc", take(self->queue, 1));
	ASSERT_STREQ(SHA256_ABC, got("abc")->dedup_id);
}

TEST_F(by_body, hashes_and_explicit_ids_share_one_namespace)
{
	put(self->queue, "abc");
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a1", .dedup_id = SHA256_ABC));
}

TEST_F(fifo, with_dedup_off_nothing_is_a_duplicate)
{
	put(self->queue, "a1 a1");
	must(try_put(self->queue, "a2", .dedup_id = "x"));
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a3", .dedup_id = "x"));
	ASSERT_EQ(0, gauges(self->queue).dedup_ids);
}

TEST_HARNESS_MAIN

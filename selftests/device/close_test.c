// SPDX-License-Identifier: GPL-2.0
/* What ends with a descriptor: temporary queues, and leases under release-on-close. */
#include "../common/fixtures.h"

#define REPLY PREFIX "-reply"

static struct sqsq *create_temporary(void)
{
	return open_with(REPLY, SQSQ_CREATE | SQSQ_TEMPORARY, NULL);
}

TEST_F(standard, a_temporary_queue_is_marked_and_small)
{
	struct sqsq_stat stat = stat_of(create_temporary());

	ASSERT_EQ(SQSQ_QUEUE_TEMPORARY, stat.info.flags);
	ASSERT_EQ(4 * MIB, stat.settings.max_bytes);
}

TEST_F(standard, a_temporary_queue_goes_with_its_creators_descriptor_alone)
{
	struct sqsq *creator = create_temporary(), *visitor = reopen(creator, 0);

	sqsq_close(reopen(creator, 0));
	put(visitor, "1");
	sqsq_close(creator);
	ASSERT_FAILS(SQSQ_E_DESTROYED, try_put(visitor, "2"));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(REPLY, 0, NULL));
}

TEST_F(standard, a_temporary_queue_lasts_until_the_last_copy_closes)
{
	struct sqsq *creator = create_temporary();
	struct child heir = spawn(pause());

	sqsq_close(creator);
	ASSERT_EQ(0, try_open(REPLY, 0, NULL));
	kill_child(heir);
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(REPLY, 0, NULL));
}

TEST_F(standard, closing_a_destroyed_temporary_queue_spares_its_successor)
{
	struct sqsq *creator = create_temporary();

	must(sqsq_destroy(creator));
	create(REPLY);
	sqsq_close(creator);
	ASSERT_EQ(0, try_open(REPLY, 0, NULL));
}

TEST_F(both, by_default_a_lease_outlives_its_descriptor)
{
	struct sqsq *worker = reopen(self->queue, 0);

	put_and_take(worker, "a1");
	sqsq_close(worker);
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, handle_of("a1")));
}

TEST_F(both, release_on_close_returns_the_messages_in_order_and_says_why)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);

	put_and_take(worker, "a1 a2 a3");
	put(worker, "a4");
	extend(worker, "a2", SQSQ_HOUR);
	sqsq_close(worker);
	ASSERT_EQ(3, counters(self->queue).released);
	ASSERT_STREQ("a1 a2 a3 a4", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_HOLDER_CLOSED, got("a2")->flags);
	ASSERT_EQ(2, got("a2")->receive_count);
}

TEST_F(both, release_on_close_ends_only_the_leases_that_the_descriptor_still_has)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);

	put_and_take(worker, "mine1 lost1 deleted1");
	finish(self->queue, "deleted1");
	release(worker, "lost1");
	ASSERT_STREQ("lost1", take_all(reopen(self->queue, SQSQ_RELEASE_ON_CLOSE)));
	put_and_take(self->queue, "theirs1");
	sqsq_close(worker);
	ASSERT_STREQ("mine1", take_all(self->queue));
}

TEST_F(both, release_on_close_waits_for_the_last_copy)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);
	struct child heir = spawn(pause());

	put_and_take(worker, "a1");
	sqsq_close(worker);
	ASSERT_STREQ("", take_all(self->queue));
	kill_child(heir);
	ASSERT_STREQ("a1", take_all(self->queue));
}

TEST_F(both, release_on_close_after_a_purge_releases_nothing)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);

	put_and_take(worker, "a1");
	must(sqsq_purge(self->queue));
	put_and_take(self->queue, "a2");
	sqsq_close(worker);
	ASSERT_EQ(1, gauges(self->queue).in_flight);
}

LARGE_TEST(both, release_on_close_ends_thousands_of_leases)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);
	unsigned int count = 1000 + scaled(10000);

	put_many(worker, count, .groups = count);
	take_many(worker, count);
	sqsq_close(worker);
	ASSERT_EQ(count, drain(self->queue, NULL));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Queues that are published as devices of their own. */
#include <sched.h>
#include <sys/stat.h>

#include "../common/fixtures.h"

#define NODE SQSQ_NODE_FOLDER PREFIX

static struct stat stat_node(void)
{
	struct stat node;

	must(stat(NODE, &node));
	return node;
}

static struct sqsq *publish_and_open(struct sqsq *queue, unsigned int flags)
{
	must(sqsq_publish(queue));
	return open_with(NODE, flags, NULL);
}

TEST_F(standard, a_node_starts_as_roots_alone)
{
	ASSERT_EQ(0, sqsq_publish(self->queue));
	ASSERT_EQ(S_IFCHR | 0600, stat_node().st_mode);
	ASSERT_EQ(0, stat_node().st_uid);
	ASSERT_EQ(SQSQ_QUEUE_PUBLISHED, stat_of(self->queue).info.flags);
	/* Not become(), which keeps the right to open any device. */
	must(setuid(ALICE));
	ASSERT_EQ(-SQSQ_E_DENIED, try_open(NODE, SQSQ_WRITE, NULL));
}

TEST_F(standard, the_nodes_mode_grants_what_the_queues_does_not)
{
	must(sqsq_publish(self->queue));
	must(chmod(NODE, 0622));
	must(setuid(ALICE));
	put(open_with(NODE, SQSQ_WRITE, NULL), "1");
	ASSERT_EQ(-SQSQ_E_DENIED, try_open(NODE, SQSQ_READ, NULL));
	ASSERT_STREQ("1", take_all(self->queue));
	ASSERT_EQ(ALICE, got("1")->sender_uid);
}

TEST_F(standard, the_open_mode_gives_the_rights)
{
	struct sqsq *reader = publish_and_open(self->queue, SQSQ_READ);
	struct sqsq *writer = open_with(NODE, SQSQ_WRITE, NULL);

	ASSERT_FAILS(SQSQ_E_DENIED, try_put(reader, "1"));
	put(writer, "2");
	ASSERT_FAILS(SQSQ_E_DENIED, try_take(writer));
	ASSERT_STREQ("2", take_all(reader));
}

TEST_F(standard, a_node_manages_nothing_and_reaches_no_other_queue)
{
	struct sqsq *node = publish_and_open(self->queue, 0), *other = create_like(node, "-other");

	put(node, "1");
	ASSERT_FAILS(SQSQ_E_DENIED, sqsq_purge(node));
	ASSERT_FAILS(SQSQ_E_DENIED, sqsq_unpublish(node));
	ASSERT_FAILS(SQSQ_E_DENIED, try_redrive(node, .to = name_of(other)));
	ASSERT_FAILS(SQSQ_E_DENIED, submit(node, new_request(SQSQ_IOC_LIST)));
	ASSERT_FAILS(SQSQ_E_BOUND, submit(node, new_request(SQSQ_IOC_BIND)));
	ASSERT_EQ(1, depth(node));
}

TEST_F(standard, a_node_can_release_on_close)
{
	struct sqsq *node = publish_and_open(self->queue, SQSQ_RELEASE_ON_CLOSE);

	put_and_take(node, "1");
	sqsq_close(node);
	ASSERT_STREQ("1", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_HOLDER_CLOSED, got("1")->flags);
}

TEST_F(standard, an_owner_who_is_not_root_cannot_publish)
{
	struct sqsq *own;

	become(ALICE);
	own = create(PREFIX "-own");
	ASSERT_FAILS(SQSQ_E_NOT_ROOT, sqsq_publish(own));
	ASSERT_FAILS(SQSQ_E_NOT_ROOT, sqsq_unpublish(own));
}

TEST_F(standard, publishing_twice_changes_nothing)
{
	dev_t first;

	must(sqsq_publish(self->queue));
	first = stat_node().st_rdev;
	ASSERT_EQ(0, sqsq_publish(self->queue));
	ASSERT_EQ(first, stat_node().st_rdev);
}

TEST_F(standard, an_open_node_outlasts_an_unpublish)
{
	struct sqsq *node = publish_and_open(self->queue, 0);

	ASSERT_EQ(0, sqsq_unpublish(self->queue));
	ASSERT_EQ(-SQSQ_E_NO_QUEUE, try_open(NODE, 0, NULL));
	put(node, "1");
	ASSERT_STREQ("1", take_all(self->queue));
}

TEST_F(standard, a_node_goes_with_its_queue)
{
	struct sqsq *node = publish_and_open(self->queue, 0);

	must(sqsq_destroy(self->queue));
	ASSERT_EQ(-1, access(NODE, F_OK));
	ASSERT_FAILS(SQSQ_E_DESTROYED, try_put(node, "1"));
	ASSERT_FAILS(SQSQ_E_DESTROYED, sqsq_publish(self->queue));
}

TEST_F(standard, a_copy_of_an_old_node_opens_no_later_queue)
{
	const char *copy = "/dev/" PREFIX "-copy";

	must(sqsq_publish(self->queue));
	must(mknod(copy, S_IFCHR | 0600, stat_node().st_rdev));
	EXPECT_EQ(0, try_open(copy, 0, NULL));
	must(sqsq_destroy(self->queue));
	must(sqsq_publish(create(PREFIX)));
	EXPECT_EQ(-SQSQ_E_NO_QUEUE, try_open(copy, 0, NULL));
	must(unlink(copy));
}

TEST_F(standard, a_node_works_from_another_namespace_and_keeps_its_name)
{
	must(sqsq_publish(self->queue));
	must(unshare(CLONE_NEWNET));
	ASSERT_FAILS(SQSQ_E_NODE_TAKEN, sqsq_publish(create(PREFIX)));
	put(open_with(NODE, SQSQ_WRITE, NULL), "1");
	ASSERT_STREQ("1", take_all(self->queue));
}

static long publish_in_own_namespace(void)
{
	must(unshare(CLONE_NEWNET));
	must(sqsq_publish(create(PREFIX)));
	return access(NODE, F_OK);
}

TEST_F(standard, a_node_goes_with_its_namespace)
{
	ASSERT_EQ(0, join(spawn(publish_in_own_namespace())));
	await(access(NODE, F_OK) != 0);
	ASSERT_EQ(0, sqsq_publish(self->queue));
}

TEST_HARNESS_MAIN

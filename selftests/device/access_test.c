// SPDX-License-Identifier: GPL-2.0
/* Owners, modes and rights. */
#include <sched.h>
#include <sys/prctl.h>

#include "../common/fixtures.h"

#define ALICES PREFIX "-alice"
#define ALL_RIGHTS (SQSQ_READ | SQSQ_WRITE | SQSQ_MANAGE)

static int rights_of(uid_t uid, const char *name, unsigned int flags)
{
	struct request *request = new_request(SQSQ_IOC_BIND);

	become(uid);
	request->call.flags = flags;
	snprintf(request->bind.name, SQSQ_NAME_SIZE, "%s", name);
	return submit_to(open_device(), request);
}

static struct sqsq *create_as_alice(unsigned int mode)
{
	become(ALICE);
	return create(ALICES, .given = SQSQ_SET_MODE, .mode = mode);
}

TEST_F(standard, a_queue_belongs_to_its_creator)
{
	struct sqsq_stat stat = stat_of(create_as_alice(0640));

	ASSERT_EQ(ALICE, stat.info.uid);
	ASSERT_EQ(ALICE, stat.info.gid);
	ASSERT_EQ(0640, stat.info.mode);
}

TEST_F(standard, by_default_only_the_owner_and_root_may_bind)
{
	create_as_alice(0600);
	ASSERT_EQ(ALL_RIGHTS, rights_of(ALICE, ALICES, 0));
	ASSERT_EQ(ALL_RIGHTS, rights_of(0, ALICES, 0));
	ASSERT_FAILS(SQSQ_E_DENIED, rights_of(BOB, ALICES, 0));
}

TEST_F(standard, the_mode_is_read_as_a_files_is)
{
	configure(self->queue, .mode = 0642, .gid = ALICE);
	ASSERT_EQ(SQSQ_READ, rights_of(ALICE, PREFIX, 0));
	ASSERT_EQ(SQSQ_WRITE, rights_of(BOB, PREFIX, 0));
	configure(self->queue, .mode = 0606);
	ASSERT_FAILS(SQSQ_E_DENIED, rights_of(ALICE, PREFIX, 0));
}

TEST_F(standard, the_owner_alone_manages_whatever_the_mode)
{
	create_as_alice(0066);
	ASSERT_EQ(SQSQ_MANAGE, rights_of(ALICE, ALICES, 0));
	ASSERT_FAILS(SQSQ_E_DENIED, rights_of(BOB, ALICES, SQSQ_MANAGE));
}

TEST_F(standard, a_bind_gets_exactly_the_rights_that_it_asks_for_or_fails)
{
	configure(self->queue, .mode = 0604);
	ASSERT_EQ(SQSQ_READ, rights_of(0, PREFIX, SQSQ_READ));
	ASSERT_FAILS(SQSQ_E_DENIED, rights_of(BOB, PREFIX, SQSQ_READ | SQSQ_WRITE));
}

TEST_F(standard, rights_stay_with_the_descriptor)
{
	struct sqsq *bobs;

	configure(self->queue, .mode = 0602);
	become(BOB);
	bobs = open_with(PREFIX, 0, NULL);
	configure(self->queue, .mode = 0600);
	ASSERT_EQ(SQSQ_DONE, try_put(bobs, "a1"));
	become(0);
	ASSERT_REFUSED(self->queue, SQSQ_E_DENIED, try_take(bobs));
}

TEST_F(standard, a_create_never_hands_back_the_queue_of_another_owner)
{
	create_as_alice(0666);
	ASSERT_FAILS(SQSQ_E_OTHER_OWNER, rights_of(BOB, ALICES, SQSQ_CREATE));
	ASSERT_FAILS(SQSQ_E_OTHER_OWNER, rights_of(0, ALICES, SQSQ_CREATE));
}

TEST_F(standard, the_gid_must_be_one_of_the_callers)
{
	struct sqsq *queue = create_as_alice(0660);

	ASSERT_REFUSED(queue, SQSQ_E_GID, try_configure(queue, .gid = BOB));
	ASSERT_REFUSED(queue, SQSQ_E_GID, try_configure(queue, .given = SQSQ_SET_GID));
	ASSERT_EQ(0, try_configure(queue, .gid = ALICE));
}

TEST_F(standard, anyone_may_list)
{
	struct sqsq_queue_info info;

	create_as_alice(0600);
	become(BOB);
	ASSERT_EQ(1, sqsq_list(PREFIX, &info, 1));
	ASSERT_STREQ(ALICES, info.name);
}

TEST_F(standard, a_dlq_needs_the_right_to_send_to_it)
{
	struct sqsq *queue = create_as_alice(0600);

	configure(self->queue, .mode = 0604);
	ASSERT_REFUSED(queue, SQSQ_E_TARGET_DENIED, try_set_dlq(queue, PREFIX));
	configure(self->queue, .mode = 0602);
	ASSERT_EQ(0, try_set_dlq(queue, PREFIX));
}

TEST_F(standard, a_dlq_link_outlasts_the_right_that_made_it)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(dlq, .given = SQSQ_SET_MODE);
	become(BOB);
	put_and_reject(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(dlq));
}

TEST_F(both, a_redrive_needs_the_right_to_send_to_the_target)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_reject(self->queue, "a1");
	become(BOB);
	ASSERT_REFUSED(dlq, SQSQ_E_TARGET_DENIED, try_redrive(dlq, .to = name_of(self->queue)));
	ASSERT_EQ(0, try_redrive(dlq));
	ASSERT_EQ(-SQSQ_E_TARGET_DENIED, redriven("a1")->status);
	configure(self->queue, .mode = 0602);
	ASSERT_EQ(1, try_redrive(dlq));
}

TEST_F(standard, a_message_names_who_sent_it_and_not_who_bound)
{
	become(ALICE);
	put(self->queue, "1");
	become(BOB);
	put(self->queue, "2");
	ASSERT_STREQ("1 2", take_all(self->queue));
	ASSERT_EQ(ALICE, got("1")->sender_uid);
	ASSERT_EQ(BOB, got("2")->sender_uid);
}

TEST_F(standard, the_sender_is_named_in_the_readers_user_namespace)
{
	put(self->queue, "1");
	become(ALICE);
	put(self->queue, "2");
	become(0);
	must(unshare(CLONE_NEWUSER));
	/* A process that has changed its uid may not write its own map until it says so. */
	must(prctl(PR_SET_DUMPABLE, 1));
	write_file("/proc/self/uid_map", "7 0 1");
	ASSERT_STREQ("1 2", take_all(self->queue));
	ASSERT_EQ(7, got("1")->sender_uid);
	ASSERT_EQ(65534, got("2")->sender_uid);
}

TEST_F(standard, a_user_namespace_gives_no_rights_outside_it)
{
	create_as_alice(0600);
	become(0);
	must(unshare(CLONE_NEWUSER));
	ASSERT_FAILS(SQSQ_E_DENIED, try_open(ALICES, 0, NULL));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* The life of a queue: create, bind, list, purge and destroy. */
#include <fcntl.h>
#include <sched.h>
#include <time.h>

#include "../common/fixtures.h"

#define NEW PREFIX "-new"

TEST_F(both, the_name_decides_the_kind)
{
	struct sqsq_stat stat = stat_of(self->queue);

	ASSERT_STREQ(variant->fifo ? PREFIX ".fifo" : PREFIX, stat.info.name);
	ASSERT_EQ(variant->fifo ? SQSQ_QUEUE_FIFO : 0, stat.info.flags);
	ASSERT_NE(0, stat.info.id);
}

TEST_F(both, a_queue_and_its_messages_outlive_every_descriptor)
{
	const char *name = name_of(self->queue);

	put(self->queue, "a1");
	sqsq_close(self->queue);
	ASSERT_STREQ("a1", take_all(open_with(name, 0, NULL)));
}

TEST_F(standard, a_missing_queue_is_not_created_by_a_bind)
{
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(NEW, 0, NULL));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(PREFIX ".fifo", 0, NULL));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open("SELFTEST", 0, NULL));
}

TEST_F(standard, a_create_finds_the_queue_if_the_settings_given_are_its_current_ones)
{
	configure(self->queue, .visibility_ns = SQSQ_HOUR, .max_in_flight = 7);
	put(self->queue, "a1 a2");
	ASSERT_STREQ("a1", take(open_with(PREFIX, SQSQ_CREATE, NULL), 1));
	ASSERT_STREQ("a2", take(open_with(PREFIX, SQSQ_CREATE, SETTINGS(.max_in_flight = 7)), 1));
}

TEST_F(standard, a_create_with_other_settings_is_refused)
{
	add_dlq(self->queue, 3);
	create(NEW);
	ASSERT_REFUSED(self->queue, SQSQ_E_DIFFERENT,
		       try_open(PREFIX, SQSQ_CREATE, SETTINGS(.max_in_flight = 7)));
	ASSERT_REFUSED(self->queue, SQSQ_E_DIFFERENT,
		       try_open(PREFIX, SQSQ_CREATE, SETTINGS(.given = SQSQ_SET_VISIBILITY)));
	ASSERT_REFUSED(self->queue, SQSQ_E_DIFFERENT,
		       try_open(PREFIX, SQSQ_CREATE, SETTINGS(.dlq = NEW)));
}

TEST_F(standard, an_exclusive_or_temporary_create_needs_a_free_name)
{
	ASSERT_REFUSED(self->queue, SQSQ_E_EXISTS,
		       try_open(PREFIX, SQSQ_CREATE | SQSQ_EXCLUSIVE, NULL));
	ASSERT_REFUSED(self->queue, SQSQ_E_EXISTS,
		       try_open(PREFIX, SQSQ_CREATE | SQSQ_TEMPORARY, NULL));
}

TEST_F(standard, one_of_many_racing_exclusive_creates_wins)
{
	struct child racers[4];
	int winners = 0;

	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		racers[i] = spawn(try_open(NEW, SQSQ_CREATE | SQSQ_EXCLUSIVE, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		winners += join(racers[i]) != -SQSQ_E_EXISTS;
	ASSERT_EQ(1, winners);
	ASSERT_EQ(0, try_open(NEW, 0, NULL));
}

TEST_F(standard, what_belongs_to_a_create_is_refused_without_one)
{
	ASSERT_FAILS(SQSQ_E_FLAGS, try_open(PREFIX, SQSQ_EXCLUSIVE, NULL));
	ASSERT_FAILS(SQSQ_E_FLAGS, try_open(PREFIX, SQSQ_TEMPORARY, NULL));
	ASSERT_FAILS(SQSQ_E_RESERVED, try_open(PREFIX, 0, SETTINGS(.max_in_flight = 7)));
}

TEST_F(standard, a_name_has_up_to_eighty_characters_with_its_suffix)
{
	char *stem = text(PREFIX "-_Az09%s", repeated('x', 75 - strlen(PREFIX "-_Az09")));

	ASSERT_EQ(0, try_open(text("%s12345", stem), SQSQ_CREATE, NULL));
	ASSERT_EQ(0, try_open(text("%s.fifo", stem), SQSQ_CREATE, NULL));
	ASSERT_FAILS(SQSQ_E_NAME, try_open(text("%s123456", stem), SQSQ_CREATE, NULL));
	ASSERT_FAILS(SQSQ_E_NAME, try_open(text("%s1.fifo", stem), SQSQ_CREATE, NULL));
}

TEST_F(standard, other_names_are_refused)
{
	static const char *const names[] = {
		"", ".fifo", NEW ".", NEW ".FIFO", NEW ".fifo.fifo", NEW ".fifox", NEW " x",
		NEW "/x", NEW "\n", NEW "\xe9",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		ASSERT_FAILS(SQSQ_E_NAME, try_open(names[i], SQSQ_CREATE, NULL));
}

TEST_F(standard, a_name_without_its_nul_is_refused)
{
	struct request *bind = new_request(SQSQ_IOC_BIND), *list = new_request(SQSQ_IOC_LIST);

	memset(bind->bind.name, 'x', SQSQ_NAME_SIZE);
	memset(list->list.after, 'x', SQSQ_NAME_SIZE);
	ASSERT_FAILS(SQSQ_E_NAME, submit_to(open_device(), bind));
	ASSERT_FAILS(SQSQ_E_NAME, submit_to(open_device(), list));
}

TEST_F(standard, a_descriptor_binds_once_and_a_refused_create_makes_nothing)
{
	struct request *request = new_request(SQSQ_IOC_BIND);

	request->call.flags = SQSQ_CREATE;
	snprintf(request->bind.name, SQSQ_NAME_SIZE, NEW);
	ASSERT_REFUSED(self->queue, SQSQ_E_BOUND, submit(self->queue, request));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(NEW, 0, NULL));
}

TEST_F(standard, a_failed_bind_can_be_tried_again)
{
	struct request *request = new_request(SQSQ_IOC_BIND);
	int fd = open_device();

	request->call.flags = SQSQ_CREATE | SQSQ_EXCLUSIVE;
	ASSERT_FAILS(SQSQ_E_EXISTS, submit_to(fd, request));
	request->call.flags = SQSQ_WRITE;
	ASSERT_EQ(SQSQ_WRITE, submit_to(fd, request));
}

TEST_F(standard, stat_says_when_the_queue_was_created_and_last_set)
{
	uint64_t before = clock_ns(CLOCK_REALTIME);
	struct sqsq *queue = create(NEW);
	uint64_t between = clock_ns(CLOCK_REALTIME);

	configure(queue, .max_in_flight = 7);
	ASSERT_LE(before, stat_of(queue).created_ns);
	ASSERT_GE(between, stat_of(queue).created_ns);
	ASSERT_LE(between, stat_of(queue).modified_ns);
	ASSERT_GE(clock_ns(CLOCK_REALTIME), stat_of(queue).modified_ns);
}

TEST_F(standard, the_list_pages_through_the_queues_by_name)
{
	struct sqsq_queue_info page[2], fifo;

	must(unshare(CLONE_NEWNET));
	create("c");
	fifo = stat_of(create("a.fifo", .mode = 0640)).info;
	create("b");
	ASSERT_EQ(2, sqsq_list(NULL, page, 2));
	ASSERT_EQ(0, memcmp(&fifo, &page[0], sizeof(fifo)));
	ASSERT_STREQ("b", page[1].name);
	ASSERT_EQ(1, sqsq_list("b", page, 2));
	ASSERT_STREQ("c", page[0].name);
	ASSERT_EQ(0, sqsq_list("c", page, 2));
}

TEST_F(standard, the_list_goes_on_after_a_queue_that_has_gone)
{
	struct sqsq_queue_info info;

	must(sqsq_destroy(create(PREFIX "-a")));
	create(PREFIX "-b");
	ASSERT_EQ(1, sqsq_list(PREFIX "-a", &info, 1));
	ASSERT_STREQ(PREFIX "-b", info.name);
}

TEST_F(both, a_purge_removes_messages_in_every_state)
{
	put_and_reject(self->queue, "held1");
	put_and_take(self->queue, "leased1");
	put(self->queue, "ready1");
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	put(self->queue, "delayed1");
	ASSERT_EQ(0, sqsq_purge(self->queue));
	ASSERT_EQ(0, depth(self->queue));
	ASSERT_EQ(0, gauges(self->queue).active_groups);
	ASSERT_EQ(4, counters(self->queue).purged);
}

TEST_F(both, a_purged_queue_works_and_can_be_purged_again_at_once)
{
	for (int i = 0; i < 2; i++) {
		put_and_take(self->queue, "a1");
		ASSERT_EQ(i + 1, got("a1")->sequence);
		ASSERT_EQ(0, sqsq_purge(self->queue));
	}
}

TEST_F(both, a_destroy_frees_the_name_at_once_for_a_new_queue)
{
	struct sqsq_stat old = stat_of(self->queue);
	struct sqsq *successor;

	put(self->queue, "a1");
	ASSERT_EQ(0, sqsq_destroy(self->queue));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(old.info.name, 0, NULL));
	successor = create_test_queue(variant->fifo);
	ASSERT_NE(old.info.id, stat_of(successor).info.id);
	ASSERT_FAILS(SQSQ_E_DESTROYED, try_put(self->queue, "a2"));
	ASSERT_EQ(0, depth(successor));
}

static long module_references(void)
{
	return strtol(read_file("/sys/module/sqsq/refcnt"), NULL, 10);
}

TEST_F(standard, a_queue_without_descriptors_keeps_the_module_loaded)
{
	sqsq_close(self->queue);
	ASSERT_LT(0, module_references());
}

TEST_F(standard, each_network_namespace_has_its_own_names)
{
	must(unshare(CLONE_NEWNET));
	ASSERT_FAILS(SQSQ_E_NO_QUEUE, try_open(PREFIX, 0, NULL));
	put(create(PREFIX), "a1");
	ASSERT_EQ(0, depth(self->queue));
}

TEST_F(standard, a_name_is_looked_up_where_the_device_was_opened)
{
	int fd = open_device();

	must(unshare(CLONE_NEWNET));
	ASSERT_LT(0, submit_to(fd, new_request(SQSQ_IOC_BIND)));
}

TEST_F(standard, queues_go_with_their_namespace)
{
	int home = must(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC));
	struct sqsq *queue;

	must(sqsq_destroy(self->queue));
	sqsq_close(self->queue);
	must(unshare(CLONE_NEWNET));
	queue = create(NEW);
	put(queue, "a1");
	sqsq_close(queue);
	ASSERT_LT(0, module_references());
	must(setns(home, CLONE_NEWNET));
	await(module_references() == 0);
}

TEST_HARNESS_MAIN

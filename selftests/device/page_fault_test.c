// SPDX-License-Identifier: GPL-2.0
/*
 * No queue is locked across any user copy: every pointer of every call is aimed in
 * turn at a page that never arrives. stall_test.c has the calls that then go on.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../common/fixtures.h"
#include "../common/shapes.h"

#define MISSING_SIZE 4096

/* Mapped before the fork, so that the parent knows its address. */
static void *missing_page;

static void map_missing_page(void)
{
	missing_page = mmap(NULL, MISSING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
}

static int stall_in(int fd, unsigned long number, void *argument)
{
	struct uffdio_register area = {
		.range = { (uintptr_t)missing_page, MISSING_SIZE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	int faults = must(syscall(SYS_userfaultfd, O_CLOEXEC));

	must(ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	must(ioctl(faults, UFFDIO_REGISTER, &area));
	return ioctl(fd, number, argument);
}

/* The child shares the descriptor, and with it whatever that keeps for its calls. */
static struct child stalled(int fd, unsigned long number, void *argument)
{
	struct child child = spawn(stall_in(fd, number, argument));
	const char *wchan = text("/proc/%d/wchan", child.pid);

	await(strcmp(read_file(wchan), "handle_userfault") == 0);
	return child;
}

static struct child stalled_at(struct sqsq *queue, const struct shape *shape, size_t pointer)
{
	struct request *request = new_request(shape->number);

	if (shape->number == SQSQ_IOC_RECEIVE) {
		request->receive.delete_count = 1;
		request->receive.attempt_id = (uintptr_t)"try";
		request->receive.attempt_id_len = 3;
	}
	if (shape->number == SQSQ_IOC_TAG) {
		request->tag.remove = request->tag.set;
		request->tag.remove_len = sizeof("key");
	}
	FIELD(__u64, request, pointer) = (uintptr_t)missing_page;
	/* A descriptor makes only one dump or restore. */
	return stalled(shape->number < SQSQ_IOC_DUMP ? sqsq_fd(queue) :
						       open_device_for(shape->number),
		       shape->number, &request->call);
}

static struct child stalled_in_a_body(struct sqsq *queue)
{
	struct request *request = new_request(SQSQ_IOC_SEND);
	struct {
		struct sqsq_send_record header;
		struct sqsq_indirect indirect;
		char group[8];
	} record = {
		.header = { .body_len = MISSING_SIZE, .group_len = 1, .flags = SQSQ_INDIRECT },
		.indirect.body = (uintptr_t)missing_page,
		.group = "a",
	};

	request->send.records = (uintptr_t)&record;
	request->send.records_len = sizeof(record);
	return stalled(sqsq_fd(queue), SQSQ_IOC_SEND, &request->call);
}

/* It sends a message to its own queue, and receives one. */
static struct child stalled_in_an_exchange(struct sqsq *queue, size_t pointer)
{
	struct request *request = new_request(SQSQ_IOC_EXCHANGE);

	request->receive.delete_count = pointer == offsetof(struct request, receive.deletes);
	request->receive.max = 1;
	request->exchange.target_count = 1;
	request->targets[0] = (struct sqsq_target){
		sqsq_fd(queue), 1, (uintptr_t)request->records,
		.records_len = sizeof(*request->records),
	};
	FIELD(__u64, request, pointer) = (uintptr_t)missing_page;
	return stalled(sqsq_fd(queue), SQSQ_IOC_EXCHANGE, &request->call);
}

static size_t stall_everywhere(struct sqsq *queue, struct child *children)
{
	size_t count = 0;

	/* All calls read their argument in the same way. */
	children[count++] = stalled(sqsq_fd(queue), SQSQ_IOC_BIND, missing_page);
	children[count++] = stalled_in_a_body(queue);
	for (const struct shape *shape = shapes; shape < shapes + SHAPES; shape++) {
		size_t pointers[] = { shape->inputs[0], shape->inputs[1], shape->output };

		/* The exchange has more pointers than its shape, and a test of its own. */
		for (size_t i = 0; i < ARRAY_SIZE(pointers); i++)
			if (pointers[i] && shape->number != SQSQ_IOC_EXCHANGE)
				children[count++] = stalled_at(queue, shape, pointers[i]);
	}
	return count;
}

LARGE_TEST(fifo, callers_stalled_at_every_pointer_of_every_call_hold_up_nobody)
{
	struct sqsq *queue = self->queue, *dlq = add_dlq(queue, 3);
	struct child children[3 * SHAPES];
	size_t count;

	map_missing_page();
	configure(queue, .visibility_ns = SQSQ_HOUR);
	set_tag(queue, "team", "billing");
	count = stall_everywhere(queue, children);

	/* The send that is stuck at its results has queued a1, and a receive has leased it. */
	put_and_reject(queue, "b1");
	set_tag(queue, "team", NULL);
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a1 b1", peek(queue, NULL));
	ASSERT_STREQ("a b", list_groups(queue, 0));
	must(sqsq_purge(create_like(queue, "new")));
	destroy_test_queues();
	ASSERT_FAILS(SQSQ_E_DESTROYED, try_take(queue));

	/* Each now unwinds from the middle of its call, on a queue that is gone. */
	while (count--)
		kill_child(children[count]);
}

LARGE_TEST(fifo, exchanges_stalled_at_every_pointer_hold_up_nobody)
{
	static const size_t pointers[] = {
		offsetof(struct request, exchange.targets),
		offsetof(struct request, receive.deletes),
		offsetof(struct request, targets[0].records),
		offsetof(struct request, targets[0].results),
		offsetof(struct request, receive.buffer.address),
	};
	struct child children[ARRAY_SIZE(pointers)];

	map_missing_page();
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++)
		children[i] = stalled_in_an_exchange(self->queue, pointers[i]);

	/* Only the last two have got as far as their sends. */
	put(self->queue, "b1");
	ASSERT_STREQ("a1 a1 b1", peek(self->queue, NULL));
	destroy_test_queues();
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++)
		kill_child(children[i]);
}

TEST_HARNESS_MAIN

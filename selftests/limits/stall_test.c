// SPDX-License-Identifier: GPL-2.0
/*
 * A process that is stalled in a page fault, in the middle of a call, stalls
 * nobody else, and its call ends soundly whatever happened in the meantime.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../common/fixtures.h"

struct stalled_call {
	struct sqsq *queue;
	struct request *request;
	void *page;
	struct uffdio_range range;
	int faults, result;
	pthread_t thread;
};

static void *make_call(void *argument)
{
	struct stalled_call *call = argument;

	call->result = submit(call->queue, call->request);
	return NULL;
}

/* Aims @pointer, a field of @request, at a missing page. Returns once the call is stuck there. */
static struct stalled_call *stall(struct sqsq *queue, struct request *request, __u64 *pointer)
{
	struct stalled_call *call = zeroed(1, sizeof(*call));
	struct uffdio_register area = { .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	struct uffd_msg fault;

	call->queue = queue;
	call->request = request;
	call->page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	*pointer = (uintptr_t)call->page;
	call->range = (struct uffdio_range){ .start = *pointer, .len = getpagesize() };
	area.range = call->range;
	call->faults = must(syscall(SYS_userfaultfd, O_CLOEXEC));
	must(ioctl(call->faults, UFFDIO_API, &api));
	must(ioctl(call->faults, UFFDIO_REGISTER, &area));
	must(-pthread_create(&call->thread, NULL, make_call, call));
	must(read(call->faults, &fault, sizeof(fault)));
	return call;
}

/* Lets the call go on with a page of zeros, and returns its result. */
static int let_succeed(struct stalled_call *call)
{
	must(ioctl(call->faults, UFFDIO_UNREGISTER, &call->range));
	must(-pthread_join(call->thread, NULL));
	return call->result;
}

static int let_fault(struct stalled_call *call)
{
	must(mprotect(call->page, getpagesize(), PROT_NONE));
	return let_succeed(call);
}

static struct stalled_call *stall_receive(struct sqsq *queue, const char *words)
{
	struct request *request = new_request(SQSQ_IOC_RECEIVE);

	put(queue, words);
	return stall(queue, request, &request->receive.buffer.address);
}

static const char *body_in(const struct stalled_call *call)
{
	const struct sqsq_record *record = call->page;

	return (const char *)(record + 1) + SQSQ_FIELD_SIZE(record->group_len);
}

TEST_F(both, a_stalled_receiver_holds_up_nobody)
{
	struct stalled_call *call = stall_receive(self->queue, "a1");

	put_and_take(self->queue, "b1");
	finish(self->queue, "b1");
	ASSERT_EQ(1, let_succeed(call));
	ASSERT_STREQ("a1", body_in(call));
}

TEST_F(both, a_stalled_sender_holds_up_nobody)
{
	struct request *request = new_request(SQSQ_IOC_SEND);
	struct stalled_call *call = stall(self->queue, request, &request->send.records);

	put_and_take(self->queue, "b1");
	ASSERT_EQ(-EFAULT, let_fault(call));
	ASSERT_EQ(1, depth(self->queue));
}

TEST_F(both, a_receive_that_faults_late_returns_its_message_to_a_waiter)
{
	struct stalled_call *call = stall_receive(self->queue, "a1");
	struct child receiver = waiting_receiver(self->queue);

	ASSERT_EQ(-EFAULT, let_fault(call));
	ASSERT_EQ(1, join(receiver));
	ASSERT_EQ(1, group_info(self->queue, "a").head_receive_count);
}

TEST_F(both, a_receive_that_faults_late_does_not_undo_a_newer_lease)
{
	struct stalled_call *call;

	configure(self->queue, .visibility_ns = SQSQ_MSEC);
	call = stall_receive(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue, .wait_ns = SQSQ_HOUR, .visibility_ns = SQSQ_HOUR));
	ASSERT_EQ(-EFAULT, let_fault(call));
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, handle_of("a1")));
}

TEST_F(both, a_receive_that_faults_late_does_not_undo_a_purge)
{
	struct stalled_call *call = stall_receive(self->queue, "a1");

	must(sqsq_purge(self->queue));
	put_and_take(self->queue, "a2");
	ASSERT_EQ(-EFAULT, let_fault(call));
	ASSERT_STREQ("", take_all(self->queue));
	finish(self->queue, "a2");
	ASSERT_EQ(0, depth(self->queue));
}

TEST_F(both, a_message_that_moves_during_its_copy_arrives_whole_in_both_places)
{
	const char *large = text("a%s", repeated('1', 3000));
	struct sqsq *dlq = add_dlq(self->queue, 3);
	struct stalled_call *call = stall_receive(self->queue, large);

	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_id(large)));
	ASSERT_STREQ(large, take_all(dlq));
	finish(dlq, large);
	put(self->queue, text("a%s", repeated('2', 3000)));
	ASSERT_EQ(1, let_succeed(call));
	ASSERT_STREQ(large, body_in(call));
}

TEST_F(both, a_queue_can_be_destroyed_under_a_stalled_peek)
{
	const char *large = text("a%s", repeated('1', 3000));
	struct request *request = new_request(SQSQ_IOC_PEEK);
	struct stalled_call *call;

	put(self->queue, large);
	call = stall(self->queue, request, &request->peek.buffer.address);
	ASSERT_EQ(0, sqsq_destroy(self->queue));
	ASSERT_EQ(1, let_succeed(call));
	ASSERT_STREQ(large, body_in(call));
}

TEST_HARNESS_MAIN

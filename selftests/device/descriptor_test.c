// SPDX-License-Identifier: GPL-2.0
/* Descriptors that are duplicated, watched, and passed over sockets to other users. */
#include <sys/epoll.h>
#include <sys/socket.h>

#include "../common/fixtures.h"

struct parcel {
	struct msghdr header;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *wrap(struct parcel *parcel)
{
	parcel->header = (struct msghdr){
		.msg_control = parcel->control,
		.msg_controllen = sizeof(parcel->control),
	};
	return &parcel->header;
}

/* Closes @fd, and returns a socket on which it waits to be collected. */
static int post(int fd)
{
	struct parcel parcel = {};
	struct cmsghdr *rights = CMSG_FIRSTHDR(wrap(&parcel));
	int ends[2];

	rights->cmsg_len = CMSG_LEN(sizeof(fd));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	must(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends));
	must(sendmsg(ends[0], &parcel.header, 0));
	close(ends[0]);
	close(fd);
	return ends[1];
}

static int collect(int socket)
{
	struct parcel parcel = {};
	int fd;

	must(recvmsg(socket, wrap(&parcel), MSG_CMSG_CLOEXEC));
	memcpy(&fd, CMSG_DATA((struct cmsghdr *)parcel.control), sizeof(fd));
	close(socket);
	return fd;
}

static struct sqsq *collect_queue(int socket)
{
	struct sqsq *queue;

	must(sqsq_adopt(&queue, collect(socket)));
	return queue;
}

TEST_F(standard, a_passed_descriptor_gives_another_user_its_rights_and_no_more)
{
	int socket = post(sqsq_fd(reopen(self->queue, SQSQ_WRITE)));
	struct sqsq *passed;

	become(BOB);
	passed = collect_queue(socket);
	ASSERT_FAILS(SQSQ_E_DENIED, try_open(PREFIX, SQSQ_WRITE, NULL));
	ASSERT_EQ(SQSQ_DONE, try_put(passed, "a1"));
	ASSERT_REFUSED(self->queue, SQSQ_E_DENIED, try_take(passed));
	ASSERT_REFUSED(self->queue, SQSQ_E_DENIED, sqsq_purge(passed));
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(BOB, got("a1")->sender_uid);
}

TEST_F(standard, an_unbound_descriptor_carries_none_of_its_openers_privilege)
{
	int socket = post(open_device());

	become(BOB);
	ASSERT_FAILS(SQSQ_E_DENIED, submit_to(collect(socket), new_request(SQSQ_IOC_BIND)));
}

TEST_F(standard, a_passed_descriptor_is_no_way_into_a_third_queue)
{
	const char *private = name_of(create_like(self->queue, "private"));
	int socket = post(sqsq_fd(reopen(self->queue, 0)));
	struct sqsq *passed;

	put(self->queue, "a1");
	become(BOB);
	passed = collect_queue(socket);
	ASSERT_REFUSED(passed, SQSQ_E_TARGET_DENIED, try_set_dlq(passed, private));
	ASSERT_REFUSED(passed, SQSQ_E_TARGET_DENIED, try_redrive(passed, .to = private));
}

TEST_F(standard, leases_end_with_the_last_copy_whichever_kind_that_is)
{
	enum { ORIGINAL, DUPLICATE, IN_A_SOCKET, COPIES };

	put(self->queue, "a1");
	for (int last = 0; last < COPIES; last++) {
		struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);
		int fd = sqsq_fd(worker), copies[COPIES] = { fd, dup(fd), post(dup(fd)) };

		ASSERT_STREQ("a1", take_all(worker, .visibility_ns = SQSQ_HOUR));
		must(close(copies[(last + 1) % COPIES]));
		must(close(copies[(last + 2) % COPIES]));
		ASSERT_EQ(1, gauges(self->queue).in_flight);
		must(close(copies[last]));
		await(gauges(self->queue).visible == 1);
	}
}

TEST_F(standard, a_temporary_queue_goes_with_a_descriptor_that_is_never_collected)
{
	const char *name = PREFIX "-temporary";
	int socket = post(sqsq_fd(open_with(name, SQSQ_CREATE | SQSQ_TEMPORARY, NULL)));

	ASSERT_EQ(0, try_open(name, 0, NULL));
	close(socket);
	await(try_open(name, 0, NULL) == -SQSQ_E_NO_QUEUE);
}

/* The set unhooks itself from the wait queues of a queue that is destroyed by then. */
TEST_F(standard, an_epoll_set_can_close_between_the_destroy_and_the_descriptor)
{
	int first = watch(self->queue, EPOLLIN | EPOLLOUT), second = watch(self->queue, EPOLLIN);

	must(sqsq_destroy(self->queue));
	must(close(first));
	ASSERT_EQ(EPOLLHUP, epoll_events(second, 0));
	must(close(second));
	sqsq_close(self->queue);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: steady-consumer QUEUE blocking|epoll|napping
 * A correct consumer for the shell tests, which spends 100 ms on a message. The
 * second word is how it waits: in the receive, in epoll, or for 3 s between tries.
 */
#include <err.h>
#include <sqsq.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define WORK_US 100000
#define NAP_S 3

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", sqsq_strerror(result));
	return result;
}

int main(int argc, char **argv)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct sqsq_receive_options options = {};
	int epoll = epoll_create1(0);
	struct sqsq_message message;
	struct sqsq *queue;

	if (argc != 3)
		errx(2, "usage: steady-consumer QUEUE blocking|epoll|napping");
	check(sqsq_open(&queue, argv[1], SQSQ_READ, NULL));
	if (strcmp(argv[2], "blocking") == 0)
		options.wait_ns = SQSQ_FOREVER;
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, sqsq_fd(queue), &event))
		err(1, "epoll_ctl");

	for (;;) {
		if (check(sqsq_receive(queue, &message, 1, &options))) {
			usleep(WORK_US);
			check(sqsq_delete(queue, &message.handle));
		} else if (strcmp(argv[2], "epoll") == 0) {
			epoll_wait(epoll, &event, 1, -1);
		} else {
			sleep(NAP_S);
		}
	}
}

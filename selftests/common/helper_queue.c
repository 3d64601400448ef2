// SPDX-License-Identifier: GPL-2.0
/* Making queues, and looking at them from outside. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "helpers.h"

struct sqsq *open_with(const char *name, unsigned int flags, const struct sqsq_settings *settings)
{
	struct sqsq *queue;
	int err = sqsq_open(&queue, name, flags, settings);

	if (err == -SQSQ_E_NAMESPACE) {
		struct sqsq_settings in_memory = *(settings ?: SETTINGS());

		in_memory.durability = SQSQ_DURABILITY_MEMORY;
		err = sqsq_open(&queue, name, flags, &in_memory);
	}
	if (err)
		give_up("cannot open %s: %s", name, sqsq_strerror(err));
	return queue;
}

int try_open(const char *name, unsigned int flags, const struct sqsq_settings *settings)
{
	struct sqsq *queue;
	int err = sqsq_open(&queue, name, flags, settings);

	sqsq_close(queue);
	return err;
}

struct sqsq *reopen(struct sqsq *queue, unsigned int flags)
{
	return open_with(name_of(queue), flags, NULL);
}

struct sqsq *create_like(struct sqsq *queue, const char *suffix)
{
	if (is_fifo(queue))
		return create(text(PREFIX "-%s.fifo", suffix), .dedup = SQSQ_DEDUP_OFF);
	return create(text(PREFIX "-%s", suffix));
}

int try_set_dlq(struct sqsq *queue, const char *name)
{
	struct sqsq_settings settings = { .given = SQSQ_SET_DLQ };

	snprintf(settings.dlq, sizeof(settings.dlq), "%s", name);
	return sqsq_set(queue, &settings);
}

struct sqsq *add_dlq(struct sqsq *queue, unsigned int max_receives)
{
	struct sqsq *dlq = create_like(queue, "dlq");

	must(try_set_dlq(queue, name_of(dlq)));
	configure(queue, .max_receives = max_receives);
	return dlq;
}

void give_up_reservations(void)
{
	struct sqsq_queue_info info;

	while (must(sqsq_list_reserved(NULL, &info, 1)))
		must(sqsq_unreserve(info.name));
}

void destroy_test_queues(void)
{
	struct sqsq_queue_info info = {};

	while (must(sqsq_list(info.name, &info, 1))) {
		struct sqsq *queue;

		/* A temporary queue may go by itself at any moment. */
		if (strncmp(info.name, PREFIX, strlen(PREFIX)) != 0 ||
		    sqsq_open(&queue, info.name, 0, NULL))
			continue;
		sqsq_destroy(queue);
		sqsq_close(queue);
	}
	give_up_reservations();
}

struct sqsq_stat stat_of(struct sqsq *queue)
{
	struct sqsq_stat stat;

	must(sqsq_get_stat(queue, &stat));
	return stat;
}

const char *name_of(struct sqsq *queue)
{
	struct sqsq_stat stat = stat_of(queue);

	return text("%s", stat.info.name);
}

bool is_fifo(struct sqsq *queue)
{
	return stat_of(queue).info.flags & SQSQ_QUEUE_FIFO;
}

uint64_t depth(struct sqsq *queue)
{
	struct sqsq_gauges now = gauges(queue);

	return now.visible + now.in_flight + now.delayed + now.held;
}

struct sqsq_stat snapshot(struct sqsq *queue)
{
	struct sqsq_stat stat = stat_of(queue);

	stat.gauges.oldest_age_ns = 0;
	stat.gauges.save_age_ns = 0;
	/* A refused call may leave a spare object or a larger table behind. */
	stat.gauges.bytes = 0;
	stat.gauges.dedup_bytes = 0;
	stat.gauges.reserved_bytes = 0;
	stat.counters.refused_full = 0;
	stat.counters.stale_handles = 0;
	stat.counters.limited_receives = 0;
	stat.counters.timer_runs = 0;
	return stat;
}

const char *tags_of(struct sqsq *queue)
{
	struct sqsq_tag *tags;
	long count = must(sqsq_get_tags(queue, &tags));
	const char *all = "";

	for (long i = 0; i < count; i++)
		all = text("%s%s%s=%s", all, i ? " " : "", tags[i].key, tags[i].value);
	free(tags);
	return all;
}

int poll_events(struct sqsq *queue)
{
	struct pollfd entry = { .fd = sqsq_fd(queue), .events = POLLIN | POLLOUT };

	must(poll(&entry, 1, 0));
	return entry.revents;
}

int watch(struct sqsq *queue, unsigned int events)
{
	struct epoll_event event = { .events = events };
	int epoll = (int)must(epoll_create1(EPOLL_CLOEXEC));

	must(epoll_ctl(epoll, EPOLL_CTL_ADD, sqsq_fd(queue), &event));
	return epoll;
}

int epoll_events(int epoll, int timeout_ms)
{
	struct epoll_event event = {};

	must(epoll_wait(epoll, &event, 1, timeout_ms));
	return (int)event.events;
}

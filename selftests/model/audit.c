// SPDX-License-Identifier: GPL-2.0
/* What a queue says of itself: its stat, its room and its readiness. */
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>

#include "checker.h"

/* Byte costs are the module's own, so the model knows only generous bounds. */
#define OBJECT_BYTES_MAX KIB
#define TABLE_GROWTH_MAX (8 * KIB)
#define RING_GRANT_MAX (512 * KIB)

static size_t payload_in(struct queue *queue)
{
	size_t total = 0;

	for_each_message(message, queue)
		total += payload(message);
	return total;
}

static void add_group(struct sqsq_gauges *gauges, struct queue *queue, int group)
{
	struct sqsq_group_info info;

	describe_group(queue, group, &info);
	gauges->in_flight_groups += info.in_flight > 0;
	gauges->held_groups += info.held > 0;
	if (info.flags & SQSQ_GROUP_NOISY) {
		gauges->noisy_groups++;
		gauges->quiet_visible -= count_in_state(queue, group, SQSQ_READY);
		gauges->quiet_in_flight -= info.in_flight;
		gauges->quiet_delayed -= count_in_state(queue, group, SQSQ_DELAYED);
	}
}

static struct sqsq_gauges expected_gauges(struct queue *queue)
{
	struct sqsq_gauges gauges = {
		.visible = count_in_state(queue, ANY_GROUP, SQSQ_READY),
		.in_flight = count_in_state(queue, ANY_GROUP, SQSQ_LEASED),
		.delayed = count_in_state(queue, ANY_GROUP, SQSQ_DELAYED),
		.held = count_in_state(queue, ANY_GROUP, SQSQ_HELD),
		.available_groups = __builtin_popcountll(available_groups(queue)),
	};
	struct dedup_entry *entry;
	uint64_t active = 0;

	gauges.quiet_visible = gauges.visible;
	gauges.quiet_in_flight = gauges.in_flight;
	gauges.quiet_delayed = gauges.delayed;
	for_each_message(message, queue) {
		if (now - message->entered > gauges.oldest_age_ns)
			gauges.oldest_age_ns = now - message->entered;
		if (!(active & 1ULL << message->group))
			add_group(&gauges, queue, message->group);
		active |= 1ULL << message->group;
	}
	gauges.active_groups = __builtin_popcountll(active);
	for (int group = 0; group < GROUPS; group++)
		gauges.paused_groups += queue->groups[group].paused;
	TAILQ_FOREACH(entry, &queue->dedup_entries, link)
		gauges.dedup_ids++;
	return gauges;
}

static void check_gauges(struct queue *queue, const struct sqsq_gauges *actual)
{
	struct sqsq_gauges expected = expected_gauges(queue);
	size_t objects = queue->depth + expected.dedup_ids + GROUPS;
	/* No ring stays open from one tick to the next. */
	size_t grants = queue->posted == now ? CLIENTS * RING_GRANT_MAX : 0;

	expect_field(visible);
	expect_field(in_flight);
	expect_field(delayed);
	expect_field(held);
	expect_field(active_groups);
	expect_field(in_flight_groups);
	expect_field(available_groups);
	expect_field(held_groups);
	expect_field(paused_groups);
	expect_field(noisy_groups);
	expect_field(quiet_visible);
	expect_field(quiet_in_flight);
	expect_field(quiet_delayed);
	expect_field(dedup_ids);
	expect_field(waiting_receivers);
	expect_field(waiting_senders);
	expect_equal(whole_ticks(actual->oldest_age_ns), expected.oldest_age_ns);
	expect(actual->bytes >= payload_in(queue) + actual->dedup_bytes + actual->reserved_bytes);
	expect(actual->bytes <= 2 * payload_in(queue) + objects * OBJECT_BYTES_MAX + IDLE_BYTES +
				grants);
}

static void check_counters(struct queue *queue, const struct sqsq_counters *actual)
{
	struct sqsq_counters expected = queue->counters;

	expect_field(sent);
	expect_field(sent_bytes);
	expect_field(duplicates);
	expect_field(refused_full);
	expect_field(received);
	expect_field(redelivered);
	expect_field(empty_receives);
	expect_field(limited_receives);
	expect_field(deleted);
	expect_field(late_deletes);
	expect_field(stale_handles);
	expect_field(extended);
	expect_field(released);
	expect_field(leases_expired);
	expect_field(rejected);
	expect_field(expired);
	expect_field(purged);
	expect_field(dropped);
	expect_field(retried);
	expect_field(dead_lettered);
	expect_field(dead_letters_in);
	expect_field(redriven_out);
	expect_field(redriven_in);
}

static void check_settings(struct queue *queue, struct sqsq_settings *actual)
{
	/* Giving these as zero asks for the default, which may count as never given. */
	const uint64_t revocable = SQSQ_SET_MAX_RECEIVES | SQSQ_SET_ON_POISON | SQSQ_SET_DLQ;
	struct sqsq_settings expected = settings_in_force(queue);

	expect_equal(actual->given & ~revocable, expected.given & ~revocable);
	for_each_setting(i)
		expect_equal(*setting(actual, i), *setting(&expected, i));
	expect(strcmp(actual->dlq, expected.dlq) == 0);
}

void check_stat(struct queue *queue)
{
	struct sqsq_stat stat = stat_of(queue->observer->descriptor);

	focus_on(queue, NULL);
	check_queue_info(queue, &stat.info);
	expect_equal(moment_of(stat.created_ns), queue->created);
	expect_equal(moment_of(stat.modified_ns), queue->modified);
	check_settings(queue, &stat.settings);
	check_gauges(queue, &stat.gauges);
	check_counters(queue, &stat.counters);
}

bool is_refusal_for_room(int status)
{
	return status == -SQSQ_E_FULL || status == -SQSQ_E_NEVER_FITS;
}

void check_refusal_for_room(struct queue *queue, int status, size_t size)
{
	size_t cost_max = 2 * size + TABLE_GROWTH_MAX, in_use = 0;

	if (status == -SQSQ_E_FULL)
		in_use = gauges(queue->observer->descriptor).bytes;
	expect(in_use + cost_max > queue->settings.max_bytes);
}

void check_room_for(struct queue *queue, size_t size)
{
	expect(!queue->was_small || payload_in(queue) + size <= queue->settings.max_bytes);
}

static bool is_readable(struct queue *queue)
{
	return !queue->paused && available_groups(queue) && !at_in_flight_limit(queue);
}

void step_poll(struct client *client)
{
	struct queue *queue = client->queue;
	int events = poll_events(client->descriptor);

	trace("poll c%ld q%ld: %#lx", client->slot, queue->slot, events);
	expect_equal(!!(events & POLLHUP), queue->destroyed);
	if (queue->destroyed)
		return;
	expect_equal(!!(events & POLLIN), client->flags & SQSQ_READ && is_readable(queue));
	if (!(client->flags & SQSQ_WRITE))
		expect(!(events & POLLOUT));
	else if (!queue->was_small)
		expect(events & POLLOUT);
}

static int epoll;

void watch_for_edges(struct queue *queue)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.u32 = queue->slot };

	if (!epoll)
		epoll = must(epoll_create1(0));
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, sqsq_fd(queue->observer->descriptor), &event));
}

/* Returns a bit for each queue that epoll reports. */
static unsigned int collect_edges(int timeout_ms)
{
	struct epoll_event events[QUEUES];
	unsigned int woken = 0;

	for (int count = must(epoll_wait(epoll, events, QUEUES, timeout_ms)); count--;)
		woken |= 1U << events[count].data.u32;
	return woken;
}

/* Whatever makes a queue readable, a timer included, must wake those who wait. */
void check_edges(void)
{
	unsigned int woken = epoll ? collect_edges(0) : 0;

	for (int slot = 0; slot < QUEUES; slot++) {
		struct queue *queue = queues[slot];
		bool readable = queue && is_readable(queue);

		if (!queue)
			continue;
		focus_on(queue, NULL);
		/* A lease of no length ends by a timer, just after the call. */
		if (readable && !queue->was_readable && !(woken & 1U << slot))
			woken |= collect_edges(10);
		if (woken & 1U << slot || !queue->was_readable)
			expect_equal(woken >> slot & 1, readable);
		queue->was_readable = readable;
	}
}

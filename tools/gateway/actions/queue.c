// SPDX-License-Identifier: GPL-2.0
/*
 * Descriptors are cached, and nothing else is: every use starts with a stat,
 * which brings the settings and shows whether the descriptor is still good.
 */
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "common/sqs/text.h"
#include "gateway/base/options.h"
#include "queue.h"
#include "tags.h"

#define CACHED_MAX 256
/*
 * An idle descriptor is closed after this long, because it keeps the module loaded and holds
 * a buffer as large as its largest receive.
 */
#define IDLE_NS (2 * SQSQ_SEC)

/* A tree of the names inside each struct queue. */
static void *cache;
static unsigned int cached_count;

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct queue *find_cached(const char *name)
{
	char **node = tfind(name, &cache, compare_names);

	return node ? (struct queue *)(*node - offsetof(struct queue, stat.info.name)) : NULL;
}

static void free_if_unused(struct queue *queue)
{
	if (queue->users || queue->cached)
		return;
	event_del(&queue->idle);
	sqsq_close(queue->native);
	free(queue);
}

static void forget(struct queue *queue)
{
	if (queue->cached) {
		tdelete(queue->stat.info.name, &cache, compare_names);
		cached_count--;
	}
	queue->cached = false;
	free_if_unused(queue);
}

static void on_idle(int fd, short events, void *argument)
{
	struct queue *queue = argument;

	if (!queue->users)
		forget(queue);
}

static struct queue *open_afresh(struct fault *fault, const char *name)
{
	struct queue *queue = calloc(1, sizeof(*queue));
	int result;

	if (!queue) {
		out_of_memory(fault);
		return NULL;
	}
	evtimer_assign(&queue->idle, loop, on_idle, queue);
	TAILQ_INIT(&queue->polls);
	result = sqsq_open(&queue->native, name, 0, NULL);
	if (!result)
		result = sqsq_get_stat(queue->native, &queue->stat);
	if (result == -SQSQ_E_NO_QUEUE)
		fail(fault, NO_SUCH_QUEUE, "The queue %s does not exist.", name);
	if (!succeeded(fault, result)) {
		free_if_unused(queue);
		return NULL;
	}
	queue->users = 1;
	queue->cached = cached_count < CACHED_MAX &&
			tsearch(queue->stat.info.name, &cache, compare_names);
	cached_count += queue->cached;
	return queue;
}

/* Rights are granted at the open, so after a change of mode or group we must open it again. */
static bool refresh(struct queue *queue)
{
	uint32_t mode = queue->stat.info.mode, gid = queue->stat.info.gid;

	return sqsq_get_stat(queue->native, &queue->stat) >= 0 && queue->stat.info.mode == mode &&
	       queue->stat.info.gid == gid && !(queue->stat.info.flags & SQSQ_QUEUE_STOPPED);
}

static struct queue *open_any(struct fault *fault, const char *name)
{
	struct queue *queue = find_cached(name);

	if (queue && refresh(queue)) {
		queue->users++;
		return queue;
	}
	if (queue)
		forget(queue);
	return open_afresh(fault, name);
}

static bool check_made_by_emulator(struct fault *fault, struct queue *queue)
{
	struct tags tags;
	bool marked = load_tags(fault, queue, &tags) &&
		      find_tag(&tags, OWN_TAG_PREFIX EMULATOR_TAG);

	free(tags.list);
	return marked || fail(fault, NO_SUCH_QUEUE,
			      "No emulator made the queue %s, so an emulator does not serve it.",
			      queue->stat.info.name);
}

struct queue *open_queue(struct fault *fault, const char *name)
{
	struct queue *queue = open_any(fault, name);

	if (!queue || !options.emulator || check_made_by_emulator(fault, queue))
		return queue;
	close_queue(queue);
	return NULL;
}

int check_served(const char *name)
{
	struct fault why = {};

	if (options.emulator)
		close_queue(open_queue(&why, name));
	if (!why.kind)
		return 0;
	return is_senders_fault(why.kind) ? -SQSQ_E_TARGET_MISSING : -ENOMEM;
}

void close_queue(struct queue *queue)
{
	if (!queue)
		return;
	if (!--queue->users && queue->cached)
		fire_in(&queue->idle, IDLE_NS);
	free_if_unused(queue);
}

const char *dlq_of(const struct queue *queue)
{
	return queue->stat.info.flags & SQSQ_QUEUE_DLQ_GONE ? "" : queue->stat.settings.dlq;
}

const struct sqsq_queue_info *next_queue(struct fault *fault, struct listing *listing)
{
	if (listing->next >= listing->count) {
		const char *last = listing->count > 0 ? listing->page[listing->count - 1].name :
							listing->after;

		listing->count = sqsq_list(last, listing->page, ARRAY_SIZE(listing->page));
		listing->next = 0;
	}
	if (!succeeded(fault, listing->count) || !listing->count)
		return NULL;
	return &listing->page[listing->next++];
}

const struct sqsq_queue_info *next_usable(struct fault *fault, struct listing *listing,
					  const char *dlq)
{
	const struct sqsq_queue_info *info;

	while ((info = next_queue(fault, listing))) {
		struct fault why = {};
		struct queue *queue = open_queue(&why, info->name);
		bool wanted = queue && (!dlq || equal(dlq_of(queue), dlq));

		close_queue(queue);
		if (wanted)
			break;
		if (why.kind && !is_senders_fault(why.kind)) {
			fail(fault, why.kind, "%s", why.message);
			return NULL;
		}
	}
	return info;
}

/* A queue's id never gets another name, so this cache is never wrong. */
const char *name_of_queue(uint64_t id)
{
	static struct sqsq_queue_info remembered[64];
	struct sqsq_queue_info *slot = &remembered[id % ARRAY_SIZE(remembered)];

	if (slot->id != id) {
		const struct sqsq_queue_info *info;
		struct listing listing = {};
		struct fault ignored = {};

		do
			info = next_queue(&ignored, &listing);
		while (info && info->id != id);
		if (!info)
			return NULL;
		*slot = *info;
	}
	return slot->name;
}

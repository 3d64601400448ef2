// SPDX-License-Identifier: GPL-2.0
/* redrive: moving dead letters out of a dlq, a page at a time. */
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/table.h"

/* Under --rate: enough for an even flow, and for a progress line that moves. */
#define PAGES_PER_SECOND 10

enum { OPT_TO, OPT_GROUP, OPT_ID, OPT_INCLUDE_OVERTAKEN, OPT_RATE, OPT_DRY_RUN };

static const struct option_spec options[] = {
	[OPT_TO] = { "to", &queue_name_type, .help = "send them to this queue, as new messages" },
	[OPT_GROUP] = { "group", &group_type, .help = "only the messages of this group" },
	[OPT_ID] = { "id", &id_type, .help = "only this message" },
	[OPT_INCLUDE_OVERTAKEN] = { "include-overtaken",
				    .help = "also those that a later message has overtaken" },
	[OPT_RATE] = { "rate", &count_type, .help = "move at most N messages a second" },
	[OPT_DRY_RUN] = { "dry-run", .help = "say what would happen to each, and move none" },
	{}
};

/* Why a message stayed. The first entry stands for every error that has none of its own. */
static const struct reason {
	int error;
	const char *name;
	const char *remedy;
} reasons[] = {
	{ 0, "failed", "free some memory, and redrive again" },
	{ SQSQ_E_OVERTAKEN, "overtaken", "--include-overtaken replays it anyway" },
	{ SQSQ_E_LATER_LEASED, "later-leased", "--include-overtaken replays it anyway" },
	{ SQSQ_E_BEHIND, "behind", "deal with that one first" },
	{ SQSQ_E_IN_USE, "in-use", "redrive again after the lease, or after 'sqsq retry'" },
	{ SQSQ_E_NO_SOURCE, "no-source", "name a queue with --to" },
	{ SQSQ_E_TARGET_MISSING, "target-missing", "name another with --to" },
	{ SQSQ_E_TARGET_DENIED, "target-denied", "its owner can allow that with --mode and --gid" },
	{ SQSQ_E_TOO_BIG, "too-big", "raise the target's --max-message" },
	{ SQSQ_E_NEVER_FITS, "never-fits", "raise the target's --max-bytes" },
	{ SQSQ_E_FULL, "target-full", "redrive again when the target has room" },
};

struct known_queue {
	uint64_t id;
	char name[SQSQ_NAME_SIZE];
};

struct redrive {
	struct queue dlq;
	bool dry_run, show_progress;
	uint64_t depth, moved, stayed;
	struct {
		uint64_t count;
		int error;
	} stayed_for[ARRAY_SIZE(reasons)];
	void *queues;		/* a tree of struct known_queue, for tsearch() */
	struct table table;
};

static int compare_ids(const void *left, const void *right)
{
	const struct known_queue *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static void note_queue(const struct sqsq_queue_info *info, void *queues)
{
	struct known_queue *queue = must(malloc(sizeof(*queue)));

	queue->id = info->id;
	memcpy(queue->name, info->name, sizeof(queue->name));
	must(tsearch(queue, queues, compare_ids));
}

static const char *name_of_queue(const struct redrive *redrive, uint64_t id)
{
	const struct known_queue wanted = { .id = id };
	struct known_queue *const *found = tfind(&wanted, &redrive->queues, compare_ids);

	return found ? (*found)->name : NULL;
}

static size_t reason_for(int status)
{
	size_t i = ARRAY_SIZE(reasons) - 1;

	while (i && reasons[i].error != -status)
		i--;
	return i;
}

static void note_result(struct redrive *redrive, const struct sqsq_redrive_result *result)
{
	bool moved = result->status == SQSQ_DONE;
	size_t reason = reason_for(result->status);
	char id[SQSQ_ID_TEXT_SIZE];

	if (moved) {
		redrive->moved++;
	} else {
		redrive->stayed++;
		redrive->stayed_for[reason].count++;
		redrive->stayed_for[reason].error = result->status;
	}
	if (moved && !redrive->dry_run && !redrive->table.json)
		return;
	add_row(&redrive->table,
		ROW(text_cell("id", sqsq_format_id(id, &result->id)),
		    text_cell("group", *result->group ? result->group : NULL),
		    text_cell("target", name_of_queue(redrive, result->target)),
		    boolean_cell("moved", moved),
		    text_cell("reason", moved ? NULL : reasons[reason].name)));
}

static void draw_progress(const struct redrive *redrive)
{
	if (redrive->show_progress)
		fprintf(stderr, "%" PRIu64 " of %" PRIu64 " moved, %" PRIu64 " stayed",
			redrive->moved, redrive->depth, redrive->stayed);
}

static void erase_progress(const struct redrive *redrive)
{
	if (redrive->show_progress)
		fputs("\r\033[K", stderr);
}

/* Each page is timed by itself, so that a pause is not made up for in a burst. */
static void move_messages(struct redrive *redrive, const struct option_value *given)
{
	static struct sqsq_redrive_result page[SQSQ_BATCH_MAX];
	struct sqsq_selector select = make_selector(given[OPT_GROUP].text, given[OPT_ID].text);
	uint64_t rate = redrive->dry_run ? 0 : given[OPT_RATE].number;
	unsigned int max = MIN(rate ? howmany(rate, PAGES_PER_SECOND) : UINT_MAX, SQSQ_BATCH_MAX);
	unsigned int flags = (redrive->dry_run ? SQSQ_DRY_RUN : 0) |
			     (given[OPT_INCLUDE_OVERTAKEN].given ? SQSQ_INCLUDE_OVERTAKEN : 0);
	const char *to = given[OPT_TO].text, *name = redrive->dlq.name;

	for (;; flags |= SQSQ_CONTINUE) {
		uint64_t started = now_ns(CLOCK_MONOTONIC), moved_before = redrive->moved;
		int count = sqsq_redrive(redrive->dlq.handle, &select, to, flags, page, max);
		struct timespec next;

		erase_progress(redrive);
		if (count < 0)
			fail("%s%s%s: %s (" COUNT_FORMAT " moved)", name, to ? " --to " : "",
			     to ? to : "", explain(count, name),
			     COUNT_OF(redrive->moved, "message"));
		if (!count)
			return;
		for (int i = 0; i < count; i++)
			note_result(redrive, &page[i]);
		print_page(&redrive->table);
		draw_progress(redrive);
		if (!rate)
			continue;
		next = to_timespec(started + (redrive->moved - moved_before) * SQSQ_SEC / rate);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

static void summarize(const struct redrive *redrive)
{
	if (!redrive->table.json)
		printf("%s " COUNT_FORMAT "\n", redrive->dry_run ? "would move" : "moved",
		       COUNT_OF(redrive->moved, "message"));
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (redrive->stayed_for[i].count)
			report("%s: " COUNT_FORMAT " %s (%s): %s; %s", redrive->dlq.name,
			       COUNT_OF(redrive->stayed_for[i].count, "message"),
			       redrive->dry_run ? "would stay" : "stayed", reasons[i].name,
			       sqsq_strerror(redrive->stayed_for[i].error), reasons[i].remedy);
}

static int run_redrive(const struct invocation *call)
{
	static const struct column columns[] = {
		{ "ID", "id", NULL }, { "GROUP", "group", NULL }, { "TARGET", "target", NULL },
		{ "STAYS", "reason", NULL }, {}
	};
	const struct option_value *given = call->options;
	struct redrive redrive = {
		.dlq = open_queue(call, SQSQ_READ),
		.dry_run = given[OPT_DRY_RUN].given,
		.show_progress = !given[OPT_DRY_RUN].given && isatty(STDERR_FILENO),
		.table = { .columns = columns, .json = call->json },
	};
	struct sqsq_stat stat = stat_queue(&redrive.dlq);

	redrive.depth = depth_of(&stat);
	for_each_queue(note_queue, &redrive.queues);
	move_messages(&redrive, given);
	tdestroy(redrive.queues, free);
	if (!redrive.moved && !redrive.stayed && (given[OPT_GROUP].given || given[OPT_ID].given))
		fail("%s has no such message; see 'sqsq peek %s'", stat.info.name, stat.info.name);
	summarize(&redrive);
	return redrive.stayed && !redrive.dry_run ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command redrive_command = {
	.name = "redrive", .operands = "DLQ", .min_operands = 1, .max_operands = 1,
	.summary = "Return dead letters to the queues that they came from",
	.details = "Each comes back flagged replayed, with its receive count reset, and ahead\n"
		   "of its FIFO group's waiting messages. It stays if a later message of its\n"
		   "group has been deleted or is leased. Those that stay are listed with the\n"
		   "reason, and make the exit status 1. An interrupted redrive loses nothing.\n",
	.options = options, .run = run_redrive,
};

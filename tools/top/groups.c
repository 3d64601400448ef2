// SPDX-License-Identifier: GPL-2.0
/* One queue's groups: the stuck ones, and then the rest, each the oldest first. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/report.h"
#include "common/survey.h"
#include "common/text.h"
#include "views.h"

#define GROUPS_MAX 1000
/* More than a line can show. */
#define BODY_SHOWN_MAX 1024

static struct sqsq_group_info groups[GROUPS_MAX];
static uint64_t stuck_count;
static char *queue_name;

static bool fill_row(struct cell row[CELLS_MAX], size_t index)
{
	fill_group_row(row, &groups[index]);
	return groups[index].flags & SQSQ_GROUP_STUCK;
}

static char *describe_head(void)
{
	const struct sqsq_group_info *group = &groups[group_listing.selected];
	struct sqsq_selector head = { .id = group->head_id };
	char id[SQSQ_ID_TEXT_SIZE], *text = NULL;
	struct sqsq_message message;
	struct sqsq *queue;

	if (!group->depth || sqsq_open(&queue, queue_name, SQSQ_READ, NULL))
		return NULL;
	/* With the group, the search is short. */
	memcpy(head.group, group->name, sizeof(head.group));
	if (sqsq_peek(queue, &head, 0, &message, 1) == 1) {
		char *body = escape(message.body, MIN(message.body_len, BODY_SHOWN_MAX));

		text = format_text("%s: %s", sqsq_format_id(id, &message.id), body);
		free(body);
	}
	sqsq_close(queue);
	return text;
}

struct listing group_listing = {
	.columns = (const struct column[]){
		{ "GROUP", "group", NULL }, { "DEPTH", "depth", &count_type },
		{ "AGE", "age_ns", &age_type }, { "STATE", "state", NULL },
		{ "FLAGS", "flags", NULL }, { "RECEIVES", "receive_count", &count_type },
		{ "PID", "holder_pid", &count_type }, { "IN-FLIGHT", "in_flight", &count_type },
		{ "HELD", "held", &count_type }, {}
	},
	.fill_row = fill_row,
	.detail = describe_head,
	.keys = "q quit   Esc queues   arrows move",
};

void open_groups(const char *queue)
{
	replace_text(&queue_name, must(strdup(queue)));
	group_listing.count = 0;
	group_listing.selected = 0;
	memset(group_listing.widths, 0, sizeof(group_listing.widths));
}

/* @selected is the name of the group that should stay selected, or NULL. */
static void add_group(const struct sqsq_group_info *group, const char *selected)
{
	if (selected && strcmp(group->name, selected) == 0)
		group_listing.selected = group_listing.count;
	groups[group_listing.count++] = *group;
}

static bool add_stuck(const struct sqsq_group_info *group, void *selected)
{
	stuck_count++;
	if (group_listing.count < GROUPS_MAX)
		add_group(group, selected);
	return true;
}

static bool add_other(const struct sqsq_group_info *group, void *selected)
{
	if (!(group->flags & SQSQ_GROUP_STUCK))
		add_group(group, selected);
	return group_listing.count < GROUPS_MAX;
}

static char *make_title(const struct sample *sample)
{
	/* An empty group is listed if it is paused. */
	uint64_t total = MAX(sample->stat.gauges.active_groups, group_listing.count);

	return format_text("%s: " COUNT_FORMAT ", %" PRIu64 " stuck%s%s", sample->stat.info.name,
			   COUNT_OF(total, "group"), stuck_count,
			   sample->stat.info.flags & SQSQ_QUEUE_PAUSED ? "; all are paused" : "",
			   total > GROUPS_MAX ? "; 'sqsq groups' lists them all" : "");
}

void look_at_groups(void)
{
	struct sqsq_group_info before = groups[group_listing.selected];
	/* At the top, the selection stays with whichever group is worst. */
	char *selected = group_listing.selected ? before.name : NULL;
	struct sample sample;
	int error;

	group_listing.count = 0;
	stuck_count = 0;
	take_sample(&sample, queue_name);
	error = sample.error ?: visit_groups(queue_name, SQSQ_ONLY_STUCK, add_stuck, selected);
	if (!error && group_listing.count < GROUPS_MAX)
		error = visit_groups(queue_name, 0, add_other, selected);
	move_selection(&group_listing, 0);
	replace_text(&group_listing.title, error ?
		     format_text("%s: %s", queue_name, sqsq_strerror(error)) : make_title(&sample));
}

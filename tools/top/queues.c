// SPDX-License-Identifier: GPL-2.0
/* The list of queues. Rates are those between the last two looks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/figures.h"
#include "common/keeper_state.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/survey.h"
#include "views.h"

struct queue_row {
	const struct sample *sample;
	bool has_rates;
	uint64_t sent, received, deleted;	/* in tenths of a message a second */
};

enum order { BY_NAME, BY_DEPTH, BY_AGE, BY_TRAFFIC, ORDERS };

static struct survey survey;
static int survey_error;
static struct sqsq_keeper_stat keeper;
static struct queue_row *rows;
static enum order order;

static void format_rate(const struct value_type *type, uint64_t tenths, char *text)
{
	(void)type;
	snprintf(text, VALUE_TEXT_SIZE, "%.*f", tenths && tenths < 100, (double)tenths / 10);
}

static const struct value_type rate_type = { .format = format_rate };

static bool fill_row(struct cell cells[CELLS_MAX], size_t index)
{
	const struct queue_row *row = &rows[index];
	const struct sqsq_stat *stat = &row->sample->stat;
	const struct sqsq_gauges *now = &stat->gauges;
	uint32_t bad_flags = SQSQ_QUEUE_PAUSED | SQSQ_QUEUE_DLQ_GONE | SQSQ_QUEUE_STOPPED;

	*cells++ = text_cell("name", stat->info.name);
	*cells++ = flags_cell("flags", queue_flags, stat->info.flags);
	*cells++ = text_cell("durability", durability_name(stat));
	if (!row->sample->error && now->save_age_ns)
		*cells++ = number_cell("saved", now->save_age_ns);
	if (!row->sample->error)
		cells = add_figures(cells, gauge_figures, stat);
	if (row->has_rates) {
		*cells++ = number_cell("sent", row->sent);
		*cells++ = number_cell("received", row->received);
		*cells++ = number_cell("deleted", row->deleted);
	}
	*cells = (struct cell){};
	return now->held || stat->info.flags & bad_flags;
}

/* What a narrow window has no columns for. */
static char *describe_selected(void)
{
	const struct sample *sample = rows[queue_listing.selected].sample;
	const struct sqsq_stat *stat = &sample->stat;
	struct cell names = flags_cell("flags", queue_flags, stat->info.flags);
	char *flags, *text;
	bool flagged;

	if (sample->error)
		return format_text("%s: %s", stat->info.name, sqsq_strerror(sample->error));
	flags = cell_text(&names, NULL);
	flagged = strcmp(flags, "-") != 0;
	text = format_text("%s%s%s; " COUNT_FORMAT ", %llu delayed, " COUNT_FORMAT
			   ", %llu%% full: %s", kind_name(&stat->info), flagged ? "," : "",
			   flagged ? flags : "", COUNT_OF(stat->gauges.active_groups, "group"),
			   stat->gauges.delayed,
			   COUNT_OF(stat->gauges.waiting_receivers, "waiting receiver"),
			   100 * stat->gauges.bytes / stat->settings.max_bytes, stat->info.name);
	free(flags);
	return text;
}

struct listing queue_listing = {
	.columns = (const struct column[]){
		{ "NAME", "name", NULL }, { "VISIBLE", "visible", &count_type },
		{ "IN-FLIGHT", "in_flight", &count_type }, { "OLDEST", "oldest_age_ns", &age_type },
		{ "SENT/S", "sent", &rate_type }, { "RECV/S", "received", &rate_type },
		{ "DEL/S", "deleted", &rate_type }, { "HELD", "held", &count_type },
		{ "DELAYED", "delayed", &count_type }, { "GROUPS", "active_groups", &count_type },
		{ "WAITING", "waiting_receivers", &count_type }, { "FLAGS", "flags", NULL },
		{ "DURABILITY", "durability", NULL }, { "SAVED", "saved", &age_type }, {}
	},
	.fill_row = fill_row,
	.detail = describe_selected,
	.keys = "q quit   Enter groups   s sort   arrows move",
};

const char *selected_queue(void)
{
	return queue_listing.count ? rows[queue_listing.selected].sample->stat.info.name : NULL;
}

static uint64_t weight(const struct queue_row *row)
{
	switch (order) {
	case BY_DEPTH:
		return depth_of(&row->sample->stat);
	case BY_AGE:
		return row->sample->stat.gauges.oldest_age_ns;
	case BY_TRAFFIC:
		return row->sent + row->received;
	default:
		return 0;
	}
}

/* The heaviest first. The samples themselves lie in order of name. */
static int compare_rows(const void *left, const void *right)
{
	const struct queue_row *a = left, *b = right;

	if (weight(a) != weight(b))
		return weight(a) > weight(b) ? -1 : 1;
	return (a->sample > b->sample) - (a->sample < b->sample);
}

static void arrange(const char *selected)
{
	static const char *const names[] = {
		[BY_NAME] = "name", [BY_DEPTH] = "depth", [BY_AGE] = "age",
		[BY_TRAFFIC] = "traffic",
	};
	uint64_t messages = 0;

	qsort(rows, survey.count, sizeof(*rows), compare_rows);
	for (size_t i = 0; i < survey.count; i++) {
		messages += depth_of(&rows[i].sample->stat);
		if (selected && strcmp(rows[i].sample->stat.info.name, selected) == 0)
			queue_listing.selected = i;
	}
	queue_listing.count = survey.count;
	move_selection(&queue_listing, 0);
	replace_text(&queue_listing.title, survey_error ? explain(survey_error, "") :
		     format_text(COUNT_FORMAT " by %s, " COUNT_FORMAT "; keeper: %s%s",
				 COUNT_OF(survey.count, "queue"), names[order],
				 COUNT_OF(messages, "message"), keeper_state_name(&keeper),
				 keeper.unrestored ? ", not all restored" : ""));
}

void change_queue_order(void)
{
	order = (order + 1) % ORDERS;
	queue_listing.selected = 0;
	arrange(NULL);
}

static int compare_name(const void *name, const void *sample)
{
	return strcmp(name, ((const struct sample *)sample)->stat.info.name);
}

static uint64_t rate(uint64_t before, uint64_t now, uint64_t ns)
{
	/* A receive that fails takes its count back. */
	uint64_t events = now > before ? now - before : 0, us = ns / SQSQ_USEC;

	return (10 * events * (SQSQ_SEC / SQSQ_USEC) + us / 2) / us;
}

static struct queue_row make_row(const struct sample *now, const struct survey *earlier)
{
	const struct sample *then = bsearch(now->stat.info.name, earlier->samples, earlier->count,
					    sizeof(*then), compare_name);
	struct queue_row row = { .sample = now };
	uint64_t ns;

	if (!then || then->error || now->error || then->stat.info.id != now->stat.info.id)
		return row;
	ns = now->taken_at - then->taken_at;
	row.has_rates = true;
	row.sent = rate(then->stat.counters.sent, now->stat.counters.sent, ns);
	row.received = rate(then->stat.counters.received, now->stat.counters.received, ns);
	row.deleted = rate(then->stat.counters.deleted, now->stat.counters.deleted, ns);
	return row;
}

void look_at_queues(void)
{
	/* The two surveys take turns, so the last one stays as it is. */
	static struct survey spare;
	const char *selected = selected_queue();
	struct survey earlier = survey;

	survey = spare;
	spare = earlier;
	survey_error = survey_all(&survey) ?: sqsq_get_keeper_stat(&keeper);
	rows = must(reallocarray(rows, survey.count + 1, sizeof(*rows)));
	for (size_t i = 0; i < survey.count; i++)
		rows[i] = make_row(&survey.samples[i], &earlier);
	/* At the top of a ranking, the selection stays with the leader. */
	arrange(order == BY_NAME || queue_listing.selected ? selected : NULL);
}

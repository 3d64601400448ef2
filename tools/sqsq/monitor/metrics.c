// SPDX-License-Identifier: GPL-2.0
/* metrics: Prometheus's text format, in which all the series of one metric stand together. */
#include <stdlib.h>
#include <string.h>

#include "common/figures.h"
#include "common/keeper_state.h"
#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/survey.h"

/* Senders choose the groups, so the series that name one must be few. */
#define NAMED_GROUPS_MAX 10

struct stuck_groups {
	uint64_t count;
	unsigned int named;
	struct {
		char *label;
		uint64_t age_ns;
	} oldest[NAMED_GROUPS_MAX];
};

static const struct figure limit_figures[] = {
	FIGURE(settings, visibility_ns, "visibility_seconds", "The length of a lease"),
	FIGURE(settings, retention_ns, "retention_seconds", "How long a message is kept"),
	FIGURE(settings, max_in_flight, "max_in_flight_messages", "The limit on leases"),
	FIGURE(settings, max_bytes, "max_bytes", "The limit on memory"),
	{}
};

static void start_metric(const char *metric, const char *type, const char *help)
{
	printf("# HELP sqsq_%s %s.\n# TYPE sqsq_%s %s\n", metric, help, metric, type);
}

/* A queue's name has nothing to escape. There are many series, and printf() is slow. */
static void start_series(const char *metric, const struct sample *sample)
{
	char text[2 * SQSQ_NAME_SIZE], *end = stpcpy(stpcpy(text, "sqsq_"), metric);

	end = stpcpy(stpcpy(end, "{queue=\""), sample->stat.info.name);
	*end++ = '"';
	fwrite(text, 1, end - text, stdout);
}

static void end_with_count(uint64_t count)
{
	if (count)
		printf("} %" PRIu64 "\n", count);
	else
		fputs("} 0\n", stdout);
}

static void end_with_seconds(uint64_t ns)
{
	if (ns == SQSQ_FOREVER)
		fputs("} +Inf\n", stdout);
	else if (ns % SQSQ_SEC)
		printf("} %llu.%09llu\n", ns / SQSQ_SEC, ns % SQSQ_SEC);
	else
		end_with_count(ns / SQSQ_SEC);
}

static void print_figures(const struct survey *survey, const struct figure *figure,
			  const char *type)
{
	for (; figure->name; figure++) {
		bool is_time = strstr(figure->metric, "_seconds");
		void (*end)(uint64_t value) = is_time ? end_with_seconds : end_with_count;

		start_metric(figure->metric, type, figure->help);
		for (size_t i = 0; i < survey->count; i++) {
			if (survey->samples[i].error)
				continue;
			start_series(figure->metric, &survey->samples[i]);
			end(figure_value(figure, &survey->samples[i].stat));
		}
	}
}

static void print_queues(const struct survey *survey)
{
	start_metric("queue_up", "gauge", "1, or 0 if the queue is stopped or closed to this user");
	for (size_t i = 0; i < survey->count; i++) {
		start_series("queue_up", &survey->samples[i]);
		end_with_count(!survey->samples[i].error);
	}
	start_metric("queue_paused", "gauge", "1 while delivery from the whole queue is paused");
	for (size_t i = 0; i < survey->count; i++) {
		start_series("queue_paused", &survey->samples[i]);
		end_with_count(!!(survey->samples[i].stat.info.flags & SQSQ_QUEUE_PAUSED));
	}
	start_metric("queue_info", "gauge", "The queue's kind, dead-letter queue and durability");
	for (size_t i = 0; i < survey->count; i++) {
		const struct sqsq_stat *stat = &survey->samples[i].stat;

		start_series("queue_info", &survey->samples[i]);
		printf(",kind=\"%s\",dlq=\"%s\",durability=\"%s\"} 1\n", kind_name(&stat->info),
		       stat->settings.dlq, durability_name(stat));
	}
}

static void print_keeper(void)
{
	struct sqsq_keeper_stat keeper;

	/* Whoever has only a published device cannot ask. */
	if (sqsq_get_keeper_stat(&keeper))
		return;
	start_metric("keeper_up", "gauge", "1 while a keeper runs and its saves succeed");
	printf("sqsq_keeper_up %d\n", keeper.state == SQSQ_KEEPER_RUNNING);
	start_metric("keeper_unrestored", "gauge", "Saved queues and files that were set aside");
	printf("sqsq_keeper_unrestored %llu\n", keeper.unrestored);
	start_metric("reserved_names", "gauge", "Names that wait for their queues to be restored");
	printf("sqsq_reserved_names %llu\n", keeper.reserved_names);
}

/* A group is printable ASCII, of which the format reserves these two. */
static char *escape_label(const char *group)
{
	char label[2 * SQSQ_LABEL_SIZE], *out = label;

	for (; *group; group++) {
		if (*group == '"' || *group == '\\')
			*out++ = '\\';
		*out++ = *group;
	}
	return must(strndup(label, out - label));
}

static bool note_stuck_group(const struct sqsq_group_info *group, void *context)
{
	struct stuck_groups *stuck = context;
	char *label;

	if (stuck->named < NAMED_GROUPS_MAX) {
		label = escape_label(group->name);
		/* A listing may meet a group twice, and a series must be unique. */
		for (unsigned int i = 0; i < stuck->named; i++) {
			if (strcmp(stuck->oldest[i].label, label) == 0) {
				free(label);
				return true;
			}
		}
		stuck->oldest[stuck->named].label = label;
		stuck->oldest[stuck->named++].age_ns = group->age_ns;
	}
	stuck->count++;
	return true;
}

static void print_stuck_groups(const struct survey *survey, const char *operand)
{
	struct stuck_groups *all = must(calloc(survey->count + 1, sizeof(*all)));

	start_metric("stuck_groups", "gauge", "Groups that 'sqsq groups --stuck' lists");
	for (size_t i = 0; i < survey->count; i++) {
		const struct sample *sample = &survey->samples[i];
		const char *name = operand ?: sample->stat.info.name;

		if (sample->error || visit_groups(name, SQSQ_ONLY_STUCK, note_stuck_group, &all[i]))
			continue;
		start_series("stuck_groups", sample);
		end_with_count(all[i].count);
	}
	start_metric("stuck_group_age_seconds", "gauge",
		     "The age of the first message of each of the ten oldest stuck groups");
	for (size_t i = 0; i < survey->count; i++) {
		for (unsigned int j = 0; j < all[i].named; j++) {
			start_series("stuck_group_age_seconds", &survey->samples[i]);
			printf(",group=\"%s\"", all[i].oldest[j].label);
			end_with_seconds(all[i].oldest[j].age_ns);
			free(all[i].oldest[j].label);
		}
	}
	free(all);
}

static int run_metrics(const struct invocation *call)
{
	struct survey survey = survey_operand(call);

	print_keeper();
	print_queues(&survey);
	print_figures(&survey, gauge_figures, "gauge");
	print_figures(&survey, limit_figures, "gauge");
	print_figures(&survey, counter_figures, "counter");
	print_stuck_groups(&survey, call->operands[0]);
	free(survey.samples);
	return EXIT_SUCCESS;
}

const struct command metrics_command = {
	.name = "metrics", .operands = "[NAME]", .max_operands = 1,
	.summary = "Print gauges and counters for Prometheus",
	.details = "Every figure of 'sqsq stat', for one queue or for all, with the label queue.\n"
		   "The ten oldest stuck groups of each are named in the label group.\n",
	.run = run_metrics, .no_json = true,
};

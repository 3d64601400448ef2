// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "clock.h"
#include "queue.h"
#include "report.h"
#include "survey.h"

void take_sample(struct sample *sample, const char *name)
{
	sample->error = stat_by_name(name, 0, &sample->stat);
	sample->taken_at = now_ns(CLOCK_MONOTONIC);
}

struct sample *add_sample(struct survey *survey, const char *name)
{
	struct sample *sample;

	if (survey->count == survey->room) {
		survey->room = 2 * survey->room + 2;
		survey->samples = must(reallocarray(survey->samples, survey->room,
						    sizeof(*sample)));
	}
	sample = &survey->samples[survey->count++];
	*sample = (struct sample){};
	take_sample(sample, name);
	return sample;
}

static void add_listed(const struct sqsq_queue_info *info, void *context)
{
	struct survey *survey = context;
	struct sample *sample = add_sample(survey, info->name);

	/* It has gone since it was listed. */
	if (sample->error == -SQSQ_E_NO_QUEUE || sample->error == -SQSQ_E_DESTROYED)
		survey->count--;
	else if (sample->error)
		sample->stat.info = *info;
}

int survey_all(struct survey *survey)
{
	survey->count = 0;
	return try_each_queue(add_listed, survey);
}

struct survey survey_operand(const struct invocation *call)
{
	const char *name = call->operands[0];
	struct survey survey = {};

	check(name ? add_sample(&survey, name)->error : survey_all(&survey), name ?: "");
	return survey;
}

int visit_groups(const char *name, unsigned int flags,
		 bool (*visit)(const struct sqsq_group_info *group, void *context), void *context)
{
	static struct sqsq_group_info page[SQSQ_BATCH_MAX];
	struct sqsq *queue;
	int count = sqsq_open(&queue, name, SQSQ_READ, NULL);

	for (bool wanted = !count; wanted; flags |= SQSQ_CONTINUE) {
		count = sqsq_groups(queue, flags, page, SQSQ_BATCH_MAX);
		wanted = count > 0;
		for (int i = 0; i < count && wanted; i++)
			wanted = visit(&page[i], context);
	}
	sqsq_close(queue);
	return count < 0 ? count : 0;
}

void fill_group_row(struct cell row[CELLS_MAX], const struct sqsq_group_info *group)
{
	static const struct named_number flags[] = {
		{ "stuck", SQSQ_GROUP_STUCK }, { "paused", SQSQ_GROUP_PAUSED },
		{ "noisy", SQSQ_GROUP_NOISY }, {}
	};
	char id[SQSQ_ID_TEXT_SIZE];

	*row++ = text_cell("group", *group->name ? group->name : NULL);
	*row++ = number_cell("depth", group->depth);
	*row++ = number_cell("in_flight", group->in_flight);
	*row++ = number_cell("held", group->held);
	*row++ = number_cell("age_ns", group->age_ns);
	*row++ = text_cell("state", group->depth ? state_name(group->head_state) : NULL);
	*row++ = number_cell("receive_count", group->head_receive_count);
	*row++ = group->holder_pid ? number_cell("holder_pid", group->holder_pid) :
				     null_cell("holder_pid");
	*row++ = flags_cell("flags", flags, group->flags);
	*row++ = group->depth ? word_cell("head_id", sqsq_format_id(id, &group->head_id)) :
				null_cell("head_id");
	*row = (struct cell){};
}

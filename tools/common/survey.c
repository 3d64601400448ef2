// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "clock.h"
#include "output.h"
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

json_t *group_row(const struct sqsq_group_info *group)
{
	static const struct named_number flags[] = {
		{ "stuck", SQSQ_GROUP_STUCK }, { "paused", SQSQ_GROUP_PAUSED },
		{ "noisy", SQSQ_GROUP_NOISY }, {}
	};
	char id[SQSQ_ID_TEXT_SIZE];

	return json_pack("{ss? so so so so ss? so so? so ss?}",
			 "group", *group->name ? group->name : NULL,
			 "depth", json_u64(group->depth), "in_flight", json_u64(group->in_flight),
			 "held", json_u64(group->held), "age_ns", json_u64(group->age_ns),
			 "state", group->depth ? state_name(group->head_state) : NULL,
			 "receive_count", json_u64(group->head_receive_count),
			 "holder_pid", group->holder_pid ? json_u64(group->holder_pid) : NULL,
			 "flags", json_flags(flags, group->flags),
			 "head_id", group->depth ? sqsq_format_id(id, &group->head_id) : NULL);
}

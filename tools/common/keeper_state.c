// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "keeper_state.h"
#include "report.h"

#define JOURNAL "journalctl -u sqsq"

bool keeper_is_lagging(const struct sqsq_keeper_stat *keeper)
{
	return keeper->state == SQSQ_KEEPER_RUNNING && keeper->save_age_ns > SQSQ_SYNC_WAIT;
}

const char *keeper_state_name(const struct sqsq_keeper_stat *keeper)
{
	if (keeper->state == SQSQ_KEEPER_RUNNING)
		return keeper_is_lagging(keeper) ? "lagging" : "running";
	return keeper->state == SQSQ_KEEPER_FAILING ? "failing" : "none";
}

const char *durability_name(const struct sqsq_stat *stat)
{
	static const char *const names[] = {
		[SQSQ_DURABILITY_MEMORY] = "memory", [SQSQ_DURABILITY_LAZY] = "lazy",
		[SQSQ_DURABILITY_SYNC] = "sync",
	};
	uint64_t durability = stat->settings.durability;

	return durability && durability < ARRAY_SIZE(names) ? names[durability] : "";
}

static struct alarm make_alarm(const char *condition, const char *meaning, char *evidence,
			       const char *next)
{
	return (struct alarm){ condition, meaning, { evidence, must(strdup(next)) } };
}

static char *describe_last_save(const struct sqsq_keeper_stat *keeper)
{
	char age[VALUE_TEXT_SIZE];

	if (!keeper->save_age_ns)
		return must(strdup("nothing has been saved"));
	return format_text("the last save is %s old",
			   format_value(&age_type, keeper->save_age_ns, age));
}

/* Where a keeper has never been wanted, lazy queues are only as they always were. */
static bool needs_keeper(const struct survey *survey)
{
	for (size_t i = 0; i < survey->count; i++) {
		const struct sqsq_stat *stat = &survey->samples[i].stat;

		if (stat->gauges.save_age_ns || stat->settings.durability == SQSQ_DURABILITY_SYNC)
			return true;
	}
	return false;
}

static char *describe_reserved(const struct sqsq_keeper_stat *keeper)
{
	struct sqsq_queue_info first = {};

	if (keeper->all_reserved)
		return must(strdup("every unused name is reserved until a keeper has started"));
	sqsq_list_reserved(NULL, &first, 1);
	return format_text(COUNT_FORMAT " reserved, the first of them %s",
			   COUNT_OF(keeper->reserved_names, "name"), first.name);
}

size_t examine_keeper(const struct survey *survey, struct alarm alarms[KEEPER_ALARMS_MAX])
{
	struct sqsq_keeper_stat keeper;
	struct alarm *alarm = alarms;

	/* Whoever has only a published device cannot ask. */
	if (sqsq_get_keeper_stat(&keeper))
		return 0;
	if (keeper.state == SQSQ_KEEPER_NONE && needs_keeper(survey))
		*alarm++ = make_alarm("no-keeper", "nothing is being saved, and sync sends fail",
				      describe_last_save(&keeper), "systemctl start sqsq");
	else if (keeper.state == SQSQ_KEEPER_NONE && survey->count)
		report("no keeper runs, so a crash would lose every queue; start sqsq.service");
	else if (keeper.state == SQSQ_KEEPER_FAILING)
		*alarm++ = make_alarm("keeper-failing", "saves fail; the disk may be full",
				      describe_last_save(&keeper), JOURNAL);
	else if (keeper_is_lagging(&keeper))
		*alarm++ = make_alarm("keeper-lagging", "the keeper is behind, or is stopped",
				      describe_last_save(&keeper), "systemctl status sqsq");
	if (keeper.unrestored)
		*alarm++ = make_alarm("not-restored", "something that was saved has not come back",
				      format_text("the keeper has set aside " COUNT_FORMAT,
						  COUNT_OF(keeper.unrestored, "item")), JOURNAL);
	if (keeper.reserved_names || keeper.all_reserved)
		*alarm++ = make_alarm("reserved", "names wait for their queues to be restored",
				      describe_reserved(&keeper), "sqsq unreserve --help");
	return alarm - alarms;
}

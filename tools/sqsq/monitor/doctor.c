// SPDX-License-Identifier: GPL-2.0
/* doctor: watches queues until each condition is decided or time is up, and reports. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/cell.h"
#include "common/clock.h"
#include "common/keeper_state.h"
#include "common/queue.h"
#include "common/report.h"
#include "conditions.h"

#define LOOK_PERIOD SQSQ_SEC
#define DEFAULT_WATCH (5 * SQSQ_SEC)

enum { OPT_WATCH };

static const struct option_spec options[] = {
	[OPT_WATCH] = { "watch", &duration_type,
			.help = "how long a doubtful queue is watched (5s)" },
	{}
};

struct diagnosis {
	struct observation seen;
	bool undecided;
	/* A condition is judged until it is ABSENT or PRESENT. */
	enum verdict verdicts[CONDITION_COUNT];
	struct finding findings[CONDITION_COUNT];
};

static bool is_open(enum verdict verdict)
{
	return verdict == UNCLEAR || verdict == LIKELY;
}

static void forget(struct finding *finding)
{
	free(finding->evidence);
	free(finding->next);
	*finding = (struct finding){};
}

static void examine(struct diagnosis *diagnosis)
{
	struct observation *seen = &diagnosis->seen;

	look_again(seen);
	/* The name has passed to another queue, whose counters cannot be compared. */
	if (!seen->last.error && seen->last.stat.info.id != seen->first.stat.info.id)
		seen->last.error = -SQSQ_E_DESTROYED;
	diagnosis->undecided = false;
	for (size_t i = 0; i < CONDITION_COUNT && !seen->last.error; i++) {
		if (seen->looks > 1 && !is_open(diagnosis->verdicts[i]))
			continue;
		forget(&diagnosis->findings[i]);
		diagnosis->verdicts[i] = conditions[i].judge(seen, &diagnosis->findings[i]);
		diagnosis->undecided |= is_open(diagnosis->verdicts[i]);
	}
}

static void watch(struct diagnosis *diagnoses, size_t count, uint64_t watch_ns)
{
	uint64_t next = now_ns(CLOCK_MONOTONIC), end = next + watch_ns;
	bool undecided = count;

	while (undecided && next < end) {
		struct timespec until;

		next = MIN(now_ns(CLOCK_MONOTONIC) + LOOK_PERIOD, end);
		until = to_timespec(next);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
		undecided = false;
		for (size_t i = 0; i < count; i++) {
			if (diagnoses[i].undecided)
				examine(&diagnoses[i]);
			undecided |= diagnoses[i].undecided;
		}
	}
}

/* @queue is NULL for an alarm that is about all of them. */
static void print_alarm(const char *queue, const struct alarm *alarm, bool json)
{
	const struct finding *finding = &alarm->finding;

	if (json)
		print_json(ROW(text_cell("queue", queue), text_cell("condition", alarm->condition),
			       text_cell("meaning", alarm->meaning),
			       text_cell("evidence", finding->evidence),
			       text_cell("next", finding->next)));
	else
		printf("%s%s%s: %s\n  evidence: %s\n  next:     %s\n\n", queue ?: "",
		       queue ? ": " : "", alarm->condition, alarm->meaning, finding->evidence,
		       finding->next);
}

/* Returns how many alarms it printed. */
static size_t print_keeper_alarms(const struct survey *survey, bool json)
{
	struct alarm alarms[KEEPER_ALARMS_MAX];
	size_t count = examine_keeper(survey, alarms);

	for (size_t i = 0; i < count; i++) {
		print_alarm(NULL, &alarms[i], json);
		forget(&alarms[i].finding);
	}
	return count;
}

/* Likewise. */
static unsigned int print_alarms(struct diagnosis *diagnosis, bool json)
{
	const char *name = diagnosis->seen.first.stat.info.name;
	unsigned int alarms = 0;

	for (size_t i = 0; i < CONDITION_COUNT; i++) {
		const struct finding *finding = &diagnosis->findings[i];

		if (!finding->evidence)
			continue;
		alarms++;
		print_alarm(name, &(struct alarm){ conditions[i].name, conditions[i].meaning,
						   *finding }, json);
	}
	return alarms;
}

static int conclude(struct diagnosis *diagnoses, const struct survey *survey,
		    const struct invocation *call)
{
	size_t count = survey->count, examined = 0, denied = 0;
	size_t alarms = print_keeper_alarms(survey, call->json);
	bool failed = false;

	for (size_t i = 0; i < count; i++) {
		const struct observation *seen = &diagnoses[i].seen;
		int error = seen->last.error ?: seen->groups_error;
		bool asked_for = call->operands[0] && i == 0;
		bool gone = error == -SQSQ_E_NO_QUEUE || error == -SQSQ_E_DESTROYED;

		if (!seen->last.error) {
			examined++;
			alarms += print_alarms(&diagnoses[i], call->json);
		}
		if (error == -SQSQ_E_DENIED) {
			denied++;
		} else if (error && (asked_for || !gone)) {
			report("%s: not examined in full: %s", seen->name, sqsq_strerror(error));
			failed = true;
		}
		for (size_t j = 0; j < CONDITION_COUNT; j++)
			forget(&diagnoses[i].findings[j]);
	}
	if (denied)
		report(COUNT_FORMAT " not examined in full, for lack of the right to receive",
		       COUNT_OF(denied, "queue"));
	if (!call->json)
		printf(COUNT_FORMAT " in " COUNT_FORMAT "\n", COUNT_OF(alarms, "alarm"),
		       COUNT_OF(examined, "queue"));
	if (alarms)
		return EXIT_ALARM;
	return failed || (count && !examined) ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A queue's dead letters are its trouble too. */
static void add_dlq(struct survey *survey)
{
	const struct sqsq_stat source = survey->samples[0].stat;

	if (*source.settings.dlq && !(source.info.flags & SQSQ_QUEUE_DLQ_GONE) &&
	    add_sample(survey, source.settings.dlq)->error)
		survey->count--;
}

static int run_doctor(const struct invocation *call)
{
	const struct option_value *given = &call->options[OPT_WATCH];
	const char *operand = call->operands[0];
	struct survey survey;
	struct diagnosis *diagnoses;
	int status;

	if (given->given && !given->number)
		usage_error(call, "--watch must be more than 0");
	survey = survey_operand(call);
	if (operand)
		add_dlq(&survey);
	diagnoses = must(calloc(survey.count + 1, sizeof(*diagnoses)));
	for (size_t i = 0; i < survey.count; i++) {
		struct observation *seen = &diagnoses[i].seen;

		seen->first = seen->last = survey.samples[i];
		seen->name = operand && i == 0 ? operand : seen->first.stat.info.name;
		diagnoses[i].undecided = !seen->first.error;
	}
	watch(diagnoses, survey.count, given->number ?: DEFAULT_WATCH);
	status = conclude(diagnoses, &survey, call);
	free(diagnoses);
	free(survey.samples);
	return status;
}

const struct command doctor_command = {
	.name = "doctor", .operands = "[NAME]", .max_operands = 1,
	.summary = "Look for trouble, and say what to do about it",
	.details = "Examines all queues, or one and its dlq, and changes nothing. Each alarm has\n"
		   "its condition, the evidence and the command to run next. It takes a second,\n"
		   "or up to --watch where time could clear a suspicion. The exit status is 4 if\n"
		   "there is an alarm.\n",
	.options = options, .run = run_doctor,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * A condition compares a queue's first sample with its last. A moment's look cannot
 * tell a consumer between two polls from none, so such conditions only become
 * LIKELY, and one look that finds them absent clears them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "advice.h"
#include "common/queue.h"
#include "common/report.h"
#include "conditions.h"
#include "sqsq/queues/settings.h"

/* Fewer events than this say nothing about a ratio. */
#define EVENTS_MIN		5
/* Fewer leases than this may well be one consumer's batch. */
#define LEAKED_LEASES_MIN	10
#define DEAD_LETTER_SEARCH_MAX	64

#define GAUGE(field) ((uint64_t)seen->last.stat.gauges.field)
#define SETTING(field) ((uint64_t)seen->last.stat.settings.field)
#define TOTAL(field) ((uint64_t)seen->last.stat.counters.field)
/* Since the watch began. */
#define RECENT(field) (TOTAL(field) - (uint64_t)seen->first.stat.counters.field)
#define HAS_FLAG(flag) (seen->last.stat.info.flags & (flag))

#define AS_TEXT(type, number) format_value(&(type), (number), (char[VALUE_TEXT_SIZE]){ 0 })
#define AGE(ns) AS_TEXT(age_type, ns)
#define WATCHED AGE(seen->last.taken_at - seen->first.taken_at)

static char *command_for_group(const struct observation *seen, const char *verb,
			       const struct sqsq_group_info *group)
{
	if (*group->name)
		return command_line(verb, seen->name, "--group", group->name);
	return command_line(verb, seen->name, "--id",
			    sqsq_format_id((char[SQSQ_ID_TEXT_SIZE]){ 0 }, &group->head_id));
}

static const char *group_name(const struct sqsq_group_info *group)
{
	return *group->name ? group->name : "(no group)";
}

static bool is_delivering(const struct observation *seen)
{
	return !HAS_FLAG(SQSQ_QUEUE_PAUSED) && GAUGE(in_flight) < SETTING(max_in_flight);
}

/* Whether messages come here in other ways than as dead letters. */
static bool is_mixed(const struct observation *seen)
{
	return TOTAL(sent) || TOTAL(redriven_in);
}

/* In a mixed queue the counters cannot tell which messages are left, so the oldest are read. */
static bool has_dead_letters(const struct observation *seen)
{
	struct sqsq_message page[DEAD_LETTER_SEARCH_MAX];
	bool found = false;
	struct sqsq *queue;
	int count;

	if (!TOTAL(dead_letters_in) || !depth_of(&seen->last.stat))
		return false;
	if (!is_mixed(seen))
		return true;
	if (sqsq_open(&queue, seen->name, SQSQ_READ, NULL))
		return false;
	count = sqsq_peek(queue, NULL, 0, page, ARRAY_SIZE(page));
	for (int i = 0; i < count; i++)
		found |= page[i].flags & SQSQ_MSG_DEAD_LETTER;
	sqsq_close(queue);
	return found;
}

/* ---- Groups ------------------------------------------------------------ */

static enum verdict judge_held(const struct observation *seen, struct finding *finding)
{
	const struct sqsq_group_info *oldest = &seen->held.oldest;

	if (!GAUGE(held))
		return ABSENT;
	if (!seen->held.count) {
		finding->evidence = format_text(COUNT_FORMAT " held",
						COUNT_OF(GAUGE(held), "message"));
		finding->next = command_line("groups", seen->name, "--stuck", NULL);
		return PRESENT;
	}
	finding->evidence = format_text(
		COUNT_FORMAT " held in " COUNT_FORMAT "; the oldest is %s, with " COUNT_FORMAT
		" and an age of %s",
		COUNT_OF(GAUGE(held), "message"), COUNT_OF(GAUGE(held_groups), "group"),
		group_name(oldest), COUNT_OF(oldest->depth, "message"), AGE(oldest->age_ns));
	finding->next = command_for_group(seen, "peek", oldest);
	return PRESENT;
}

/* Without a limit on its deliveries, only an operator gets a poison message out of the way. */
static char *describe_outlook(const struct observation *seen, const struct sqsq_group_info *group)
{
	char *remedy, *outlook;

	if (SETTING(max_receives) || *seen->last.stat.settings.dlq || !has_failed(group))
		return format_text("%s", "");
	remedy = command_line("skip", seen->name, "--drop --id",
			      sqsq_format_id((char[SQSQ_ID_TEXT_SIZE]){ 0 }, &group->head_id));
	outlook = format_text("; with no dlq and no max-receives it is retried %s%s, so mend the "
			      "consumer, set a --dlq, or discard it with: %s",
			      SETTING(retention_ns) == SQSQ_FOREVER ? "for ever" :
								      "until it expires",
			      HAS_FLAG(SQSQ_QUEUE_FIFO) ? " and blocks its group" : "", remedy);
	free(remedy);
	return outlook;
}

static enum verdict judge_stalled(const struct observation *seen, struct finding *finding)
{
	const struct sqsq_group_info *oldest = &seen->stalled.oldest;
	char holder[VALUE_TEXT_SIZE] = "", *outlook;

	if (!seen->stalled.count)
		return seen->failing.count ? UNCLEAR : ABSENT;
	if (oldest->holder_pid)
		snprintf(holder, sizeof(holder), ", leased by pid %u", oldest->holder_pid);
	outlook = describe_outlook(seen, oldest);
	finding->evidence = format_text(
		COUNT_FORMAT " stalled; the oldest is %s, with " COUNT_FORMAT ", the first %s "
		"old, received " COUNT_FORMAT "%s%s",
		COUNT_OF(seen->stalled.count, "group"), group_name(oldest),
		COUNT_OF(oldest->depth, "message"), AGE(oldest->age_ns),
		COUNT_OF(oldest->head_receive_count, "time"), holder, outlook);
	free(outlook);
	finding->next = command_for_group(seen, "peek", oldest);
	return LIKELY;
}

static enum verdict judge_paused(const struct observation *seen, struct finding *finding)
{
	const struct sqsq_group_info *oldest = &seen->paused.oldest;

	if (HAS_FLAG(SQSQ_QUEUE_PAUSED) && GAUGE(visible)) {
		finding->evidence = format_text(
			"the queue is paused with " COUNT_FORMAT " visible",
			COUNT_OF(GAUGE(visible), "message"));
		finding->next = command_line("resume", seen->name, NULL, NULL);
		return PRESENT;
	}
	if (!seen->paused.count)
		return ABSENT;
	finding->evidence = format_text(
		COUNT_FORMAT " paused with messages; the oldest is %s, with " COUNT_FORMAT,
		COUNT_OF(seen->paused.count, "group"), oldest->name,
		COUNT_OF(oldest->depth, "message"));
	finding->next = command_for_group(seen, "resume", oldest);
	return PRESENT;
}

/* An idle queue has more consumers than groups too, and nothing is wrong with it. */
static enum verdict judge_few_groups(const struct observation *seen, struct finding *finding)
{
	if (!HAS_FLAG(SQSQ_QUEUE_FIFO) || !is_delivering(seen) || !GAUGE(visible) ||
	    !GAUGE(in_flight_groups) || GAUGE(waiting_receivers) <= GAUGE(active_groups))
		return ABSENT;
	finding->evidence = format_text(
		COUNT_FORMAT " idle beside " COUNT_FORMAT " waiting in " COUNT_FORMAT,
		COUNT_OF(GAUGE(waiting_receivers), "consumer"), COUNT_OF(GAUGE(visible), "message"),
		COUNT_OF(GAUGE(active_groups), "group"));
	finding->next = command_line("groups", seen->name, NULL, NULL);
	return LIKELY;
}

/* ---- Consumers --------------------------------------------------------- */

/* A poller is not among the waiting receivers, but it receives when there is something. */
static enum verdict judge_no_consumers(const struct observation *seen, struct finding *finding)
{
	bool calls = RECENT(received) || RECENT(empty_receives) || RECENT(deleted);

	if (!GAUGE(available_groups) || HAS_FLAG(SQSQ_QUEUE_PAUSED) || calls || GAUGE(in_flight) ||
	    GAUGE(waiting_receivers) || has_dead_letters(seen))
		return ABSENT;
	/* They have only just come. */
	if (!seen->first.stat.gauges.available_groups)
		return UNCLEAR;
	finding->evidence = format_text(
		COUNT_FORMAT " visible, the oldest %s old; no lease, nobody waiting, and no "
		"receive in %s",
		COUNT_OF(GAUGE(visible), "message"), AGE(GAUGE(oldest_age_ns)), WATCHED);
	finding->next = format_text(*seen->name == '-' ? "sqsq work -- %s COMMAND" :
				    "sqsq work %s -- COMMAND", seen->name);
	return TOTAL(received) || TOTAL(empty_receives) ? LIKELY : PRESENT;
}

static uint64_t leases_tended(const struct sample *sample)
{
	const struct sqsq_counters *total = &sample->stat.counters;

	return total->deleted + total->extended + total->released + total->rejected +
	       total->leases_expired;
}

/* A pool that takes on a burst turns waiters into leases, and their sum stays. */
static uint64_t leases_and_waiters(const struct sample *sample)
{
	return sample->stat.gauges.in_flight + sample->stat.gauges.waiting_receivers;
}

static enum verdict judge_leak(const struct observation *seen, struct finding *finding)
{
	const struct sample *first = &seen->first, *last = &seen->last;
	bool rising = RECENT(received) && leases_and_waiters(last) > leases_and_waiters(first);

	if (!GAUGE(in_flight) || leases_tended(last) != leases_tended(first))
		return ABSENT;
	if (GAUGE(in_flight) < LEAKED_LEASES_MIN)
		return rising ? UNCLEAR : ABSENT;
	if (!rising && leases_tended(last))
		return UNCLEAR;
	finding->evidence = format_text(
		COUNT_FORMAT ", of which %" PRIu64 " began in the last %s; none has ended or "
		"been extended %s",
		COUNT_OF(GAUGE(in_flight), "lease"), RECENT(received), WATCHED,
		leases_tended(last) ? "in that time" : "ever");
	finding->next = command_line("groups", seen->name, NULL, NULL);
	return LIKELY;
}

static enum verdict judge_in_flight_limit(const struct observation *seen, struct finding *finding)
{
	uint64_t limit = SETTING(max_in_flight);

	if (!RECENT(limited_receives) &&
	    MIN(GAUGE(in_flight), seen->first.stat.gauges.in_flight) < limit)
		return ABSENT;
	finding->evidence = format_text(
		COUNT_FORMAT " of the %" PRIu64 " allowed; " COUNT_FORMAT " met the limit in %s",
		COUNT_OF(GAUGE(in_flight), "lease"), limit,
		COUNT_OF(RECENT(limited_receives), "receive"), WATCHED);
	finding->next = command_line("set", seen->name, "--max-in-flight",
				     AS_TEXT(count_type, 2 * limit));
	return PRESENT;
}

/* Events that went wrong, beside those that went well: in the watch, and in all. */
struct ratio {
	uint64_t recent_bad, recent_good, bad, good;
	unsigned int good_per_bad;	/* at most, for an alarm */
};

/* The totals speak where the watch is too quiet, unless it shows that things have mended. */
static enum verdict judge_ratio(struct ratio ratio)
{
	bool bad_lately = ratio.recent_bad * ratio.good_per_bad >= ratio.recent_good;
	bool bad_in_all = ratio.bad >= EVENTS_MIN && ratio.bad * ratio.good_per_bad >= ratio.good;

	if (!bad_lately)
		return bad_in_all ? UNCLEAR : ABSENT;
	if (bad_in_all || ratio.recent_bad >= EVENTS_MIN)
		return LIKELY;
	return ratio.recent_bad ? UNCLEAR : ABSENT;
}

static enum verdict judge_redelivery(const struct observation *seen, struct finding *finding)
{
	uint64_t longer = MIN(MAX(4 * SETTING(visibility_ns), SQSQ_SEC), SQSQ_VISIBILITY_MAX);
	enum verdict verdict = judge_ratio((struct ratio){
		.recent_bad = MAX(RECENT(redelivered), RECENT(late_deletes)),
		.recent_good = RECENT(deleted),
		.bad = MAX(TOTAL(redelivered), TOTAL(late_deletes)),
		.good = TOTAL(deleted),
		.good_per_bad = 2,
	});

	/* A dead letter counts as redelivered, and a queue at rest has only a past. */
	if (!TOTAL(leases_expired) && !TOTAL(released))
		return ABSENT;
	if (!GAUGE(visible) && !GAUGE(in_flight) && !RECENT(received))
		return ABSENT;
	if (verdict != LIKELY)
		return verdict;
	finding->evidence = format_text(
		COUNT_FORMAT " for " COUNT_FORMAT " (%" PRIu64 " for %" PRIu64 " in the last "
		"%s); " COUNT_FORMAT " ran out, with a visibility of %s, and %" PRIu64
		" were released",
		COUNT_OF(TOTAL(received), "receive"), COUNT_OF(TOTAL(deleted), "delete"),
		RECENT(received), RECENT(deleted), WATCHED,
		COUNT_OF(TOTAL(leases_expired), "lease"),
		AS_TEXT(duration_type, SETTING(visibility_ns)), TOTAL(released));
	/* Consumers that set the ends of their leases, as a back-off does, are not surprised. */
	if (TOTAL(leases_expired) > TOTAL(released) + TOTAL(extended))
		finding->next = command_line("set", seen->name, "--visibility",
					     AS_TEXT(duration_type, longer));
	else
		finding->next = command_line("groups", seen->name, "--stuck", NULL);
	return LIKELY;
}

/* ---- Messages ---------------------------------------------------------- */

static enum verdict judge_dead_letters(const struct observation *seen, struct finding *finding)
{
	uint64_t depth = depth_of(&seen->last.stat);
	bool mixed = is_mixed(seen);

	if (!has_dead_letters(seen))
		return ABSENT;
	finding->evidence = format_text(
		"%s" COUNT_FORMAT ", the oldest here for %s",
		mixed ? "dead letters among " : "",
		COUNT_OF(depth, mixed ? "message" : "dead letter"), AGE(GAUGE(oldest_age_ns)));
	finding->next = command_line("peek", seen->name, "--max", "10");
	return PRESENT;
}

static enum verdict judge_dlq_gone(const struct observation *seen, struct finding *finding)
{
	if (!HAS_FLAG(SQSQ_QUEUE_DLQ_GONE))
		return ABSENT;
	finding->evidence = format_text(
		"%s has been destroyed; create it again, and then link it",
		seen->last.stat.settings.dlq);
	finding->next = command_line("set", seen->name, "--dlq",
				     seen->last.stat.settings.dlq);
	return PRESENT;
}

/* Retention spares what is held or paused, so then the oldest message says nothing. */
static enum verdict judge_expiry(const struct observation *seen, struct finding *finding)
{
	uint64_t retention = SETTING(retention_ns), age = GAUGE(oldest_age_ns);
	bool spared = GAUGE(held) || HAS_FLAG(SQSQ_QUEUE_PAUSED) ||
		      (seen->paused.count && seen->paused.oldest.age_ns >= age);
	bool near = GAUGE(visible) && !spared && age > retention - retention / 5;

	if (!near && !RECENT(expired))
		return ABSENT;
	finding->evidence = format_text(
		"the oldest message is %s old, and the retention is %s; %" PRIu64
		" expired in the last %s",
		AGE(age), AS_TEXT(endless_duration_type, retention), RECENT(expired), WATCHED);
	finding->next = command_line("set", seen->name, "--retention",
				     retention > SQSQ_RETENTION_MAX / 2 ? "forever" :
				     AS_TEXT(duration_type, 2 * retention));
	return PRESENT;
}

static enum verdict judge_duplicates(const struct observation *seen, struct finding *finding)
{
	enum verdict verdict = judge_ratio((struct ratio){
		.recent_bad = RECENT(duplicates), .recent_good = RECENT(sent),
		.bad = TOTAL(duplicates), .good = TOTAL(sent),
		.good_per_bad = 3,
	});

	/* Nothing has been sent within the dedup window. */
	if (!GAUGE(dedup_ids))
		return ABSENT;
	if (verdict != LIKELY)
		return verdict;
	finding->evidence = format_text(
		"%" PRIu64 " of " COUNT_FORMAT " dropped as duplicates (%" PRIu64 " of %" PRIu64
		" in the last %s); check the dedup_id of those that got in",
		TOTAL(duplicates), COUNT_OF(TOTAL(duplicates) + TOTAL(sent), "send"),
		RECENT(duplicates), RECENT(duplicates) + RECENT(sent), WATCHED);
	finding->next = command_line("peek", seen->name, "--json --max", "10");
	return LIKELY;
}

/* ---- Memory ------------------------------------------------------------ */

static char *command_to_grow(const struct observation *seen)
{
	return command_line("set", seen->name, "--max-bytes",
			    AS_TEXT(size_type, 2 * MAX(SETTING(max_bytes), GAUGE(bytes))));
}

static enum verdict judge_dedup_memory(const struct observation *seen, struct finding *finding)
{
	if (GAUGE(dedup_bytes) <= SETTING(max_bytes) / 2)
		return ABSENT;
	finding->evidence = format_text(
		COUNT_FORMAT " take %" PRIu64 "%% of %s, and each stays for the dedup window, %s",
		COUNT_OF(GAUGE(dedup_ids), "dedup id"),
		100 * GAUGE(dedup_bytes) / SETTING(max_bytes),
		AS_TEXT(size_type, SETTING(max_bytes)),
		AS_TEXT(duration_type, SETTING(dedup_window_ns)));
	finding->next = command_to_grow(seen);
	return PRESENT;
}

/* Senders that wait now and then are back-pressure at work. */
static enum verdict judge_full(const struct observation *seen, struct finding *finding)
{
	if (RECENT(sent) || (!GAUGE(waiting_senders) && !RECENT(refused_full)))
		return ABSENT;
	finding->evidence = format_text(
		"no message got in for %s, with %" PRIu64 " bytes of %s in use; " COUNT_FORMAT
		" waiting and " COUNT_FORMAT " refused",
		WATCHED, GAUGE(bytes), AS_TEXT(size_type, SETTING(max_bytes)),
		COUNT_OF(GAUGE(waiting_senders), "sender"), COUNT_OF(RECENT(refused_full), "send"));
	finding->next = command_to_grow(seen);
	return LIKELY;
}

static enum verdict judge_chaos(const struct observation *seen, struct finding *finding)
{
	if (!HAS_FLAG(SQSQ_QUEUE_CHAOS))
		return ABSENT;
	finding->evidence = format_text("chaos is %s", AS_TEXT(chaos_type, SETTING(chaos)));
	finding->next = command_line("set", seen->name, "--chaos", "none");
	return PRESENT;
}

const struct condition conditions[CONDITION_COUNT] = {
	{ "no-consumers", "there is a backlog, and nobody receives", judge_no_consumers },
	{ "lease-leak", "leases pile up and never end; a consumer does not delete", judge_leak },
	{ "in-flight-limit", "receives are held back by max-in-flight", judge_in_flight_limit },
	{ "redeliveries", "messages are received again and again; the visibility is too short, "
	  "or the work fails", judge_redelivery },
	{ "held-group", "messages are held until an operator retries or skips them", judge_held },
	{ "stalled-group", "a group's first message keeps failing, or its consumer hangs",
	  judge_stalled },
	{ "paused", "messages wait behind a pause", judge_paused },
	{ "few-groups", "there are more waiting consumers than active groups; the group key is "
	  "too wide", judge_few_groups },
	{ "dead-letters", "dead letters wait to be looked at and redriven", judge_dead_letters },
	{ "dlq-gone", "failing messages are held, since the dlq is gone", judge_dlq_gone },
	{ "expiring", "messages are about to expire", judge_expiry },
	{ "duplicates", "many sends are duplicates; the dedup id may name an entity, not an event",
	  judge_duplicates },
	{ "dedup-memory", "dedup ids are filling max-bytes", judge_dedup_memory },
	{ "full", "the queue is full, and senders are stuck", judge_full },
	{ "chaos", "the queue misbehaves on purpose, to test its consumers", judge_chaos },
};

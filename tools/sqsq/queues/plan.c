// SPDX-License-Identifier: GPL-2.0
/*
 * What apply would change, and whether it may. Only the module knows the range of a
 * setting, so each change is first made on a temporary queue of the same kind.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "common/queue.h"
#include "common/report.h"
#include "common/text.h"
#include "declaration.h"
#include "settings.h"

/* The queue as it is. All is zero if it does not exist. */
struct present {
	struct sqsq_stat stat;
	struct sqsq_tag *tags;
	int tag_count;
};

static bool names_fifo(const char *name)
{
	return strcmp(strchrnul(name, '.'), ".fifo") == 0;
}

static void note_change(struct declaration *queue, struct change change)
{
	queue->changes = must(reallocarray(queue->changes, queue->change_count + 1,
					   sizeof(change)));
	change.from.key = "from";
	change.to.key = "to";
	queue->changes[queue->change_count++] = change;
}

static void compare_settings(struct declaration *queue, const struct sqsq_stat *stat)
{
	for (const struct option_spec *setting = setting_options; setting->name; setting++) {
		struct cell from, to;

		if (!(queue->settings.given & setting->bit))
			continue;
		/* A link to a queue that was destroyed does not lead to a new one of its name. */
		if (!queue->exists ||
		    (setting->bit == SQSQ_SET_DLQ && stat->info.flags & SQSQ_QUEUE_DLQ_GONE &&
		     *queue->settings.dlq))
			from = null_cell(NULL);
		else
			from = setting_cell(setting, &stat->settings);
		to = setting_cell(setting, &queue->settings);
		/* A zero that stands for no default is left for the module to refuse. */
		if (to.kind == CELL_NULL && !word_for(setting->type, 0))
			to = number_cell(NULL, 0);
		/* Null asks for the default, in place of which stat shows the value in force. */
		if (same_value(&from, &to) ||
		    (to.kind == CELL_NULL && !(stat->settings.given & setting->bit)))
			continue;
		note_change(queue, (struct change){ setting->name, setting->type, from, to });
		queue->changed_settings |= setting->bit;
	}
}

static void compare_tags(struct declaration *queue, const struct present *present)
{
	for (unsigned int i = 0; i < queue->tag_count; i++) {
		const char *key = queue->tags[i].key, *from = NULL, *to = queue->tags[i].value;

		for (int j = 0; j < present->tag_count; j++)
			if (strcmp(present->tags[j].key, key) == 0)
				from = present->tags[j].value;
		if (from && to ? strcmp(from, to) == 0 : from == to)
			continue;
		note_change(queue, (struct change){
			.name = key,
			.from = text_cell(NULL, from ? as_utf8(from) : NULL),
			.to = text_cell(NULL, to),
		});
		queue->tags_differ = true;
	}
}

/* A dlq that the file declares need not exist yet, so the module cannot judge the link. */
static int try_dlq(const struct queue_file *file, const struct declaration *queue,
		   struct sqsq *trial)
{
	struct sqsq_settings link = pick_settings(&queue->settings, SQSQ_SET_DLQ);

	if (strcmp(link.dlq, queue->name) == 0)
		return -SQSQ_E_TARGET_SELF;
	if (*link.dlq && find_member(file->by_name, link.dlq))
		return names_fifo(link.dlq) == names_fifo(queue->name) ? 0 : -SQSQ_E_TARGET_KIND;
	return sqsq_set(trial, &link);
}

static void try_settings(struct queue_file *file, const struct declaration *queue,
			 const struct present *present, struct sqsq *trial)
{
	/* The range of each of these depends on the other. */
	const uint64_t coupled = SQSQ_SET_DELAY | SQSQ_SET_RETENTION;
	struct sqsq_settings change = pick_settings(&present->stat.settings,
						    coupled & ~queue->settings.given);

	if (queue->exists)
		check(sqsq_set(trial, &change), queue->name);
	for (const struct option_spec *setting = setting_options; setting->name; setting++) {
		int err;

		if (!(queue->settings.given & setting->bit))
			continue;
		change = pick_settings(&queue->settings, setting->bit);
		err = setting->bit == SQSQ_SET_DLQ ? try_dlq(file, queue, trial) :
						     sqsq_set(trial, &change);
		if (err == -SQSQ_E_TARGET_MISSING)
			complain(file, queue->name, setting->name,
				 "there is no queue \"%s\", in the file or on this machine", change.dlq);
		/* That it does not suit a temporary queue says nothing about the real one. */
		else if (err < 0 && err != -SQSQ_E_TEMPORARY)
			complain(file, queue->name, setting->name, "%s", sqsq_strerror(err));
	}
}

static void try_tags(struct queue_file *file, const struct declaration *queue,
		     const struct present *present, struct sqsq *trial)
{
	for (int i = 0; i < present->tag_count; i++)
		if (!find_tag(queue, present->tags[i].key))
			check(sqsq_change_tags(trial, &present->tags[i], 1), queue->name);
	for (unsigned int i = 0; i < queue->tag_count; i++) {
		const char *key = queue->tags[i].key;
		int err = sqsq_change_tags(trial, &queue->tags[i], 1);

		if (err < 0)
			complain(file, queue->name, "tags", "\"%s\": %s", key, sqsq_strerror(err));
		if (err == -SQSQ_E_TAGS)
			break;
	}
}

/* An empty trial queue cannot show what depends on the real one's messages. */
static void check_messages(struct queue_file *file, const struct declaration *queue,
			   const struct sqsq_stat *stat)
{
	const struct sqsq_settings *wanted = &queue->settings;
	char age[VALUE_TEXT_SIZE];

	if (wanted->given & SQSQ_SET_RETENTION && depth_of(stat) &&
	    wanted->retention_ns < stat->settings.retention_ns &&
	    wanted->retention_ns <= stat->gauges.oldest_age_ns)
		complain(file, queue->name, "retention",
			 "it would remove messages, of which the oldest has waited %s; "
			 "only 'sqsq set --force' does that",
			 format_value(&age_type, stat->gauges.oldest_age_ns, age));
	if (queue->changed_settings & SQSQ_SET_RULES && stat->gauges.in_flight)
		complain(file, queue->name, "rules", "they cannot change while a message is leased");
}

static void try_changes(struct queue_file *file, const struct declaration *queue,
			const struct present *present)
{
	struct sqsq *trial;
	uint64_t unique;
	char *name;

	if (getentropy(&unique, sizeof(unique)))
		fail("cannot get random bytes: %s", strerror(errno));
	name = format_text("sqsq-apply-%016" PRIx64 "%s", unique,
			   names_fifo(queue->name) ? ".fifo" : "");
	check(sqsq_open(&trial, name, SQSQ_CREATE | SQSQ_TEMPORARY, NULL),
	      "the temporary queue on which apply tries its changes");
	try_settings(file, queue, present, trial);
	try_tags(file, queue, present, trial);
	sqsq_close(trial);
	free(name);
}

static int look_at(const char *name, struct present *present)
{
	struct sqsq *handle;
	/* The library would take it for the path of a published queue. */
	int err = *name == '/' ? -SQSQ_E_NAME : sqsq_open(&handle, name, SQSQ_MANAGE, NULL);

	if (err)
		return err;
	check(sqsq_get_stat(handle, &present->stat), name);
	present->tag_count = check(sqsq_get_tags(handle, &present->tags), name);
	sqsq_close(handle);
	return 0;
}

void plan_changes(struct queue_file *file, struct declaration *queue)
{
	struct present present = {};
	int err = look_at(queue->name, &present);

	if (err == -SQSQ_E_NAME || err == -SQSQ_E_DENIED) {
		complain(file, queue->name, NULL, "%s",
			 sqsq_strerror(err == -SQSQ_E_NAME ? err : SQSQ_E_OTHER_OWNER));
		return;
	}
	if (err != -SQSQ_E_NO_QUEUE)
		check(err, queue->name);

	queue->exists = !err;
	compare_settings(queue, &present.stat);
	compare_tags(queue, &present);
	if (queue->change_count)
		try_changes(file, queue, &present);
	check_messages(file, queue, &present.stat);
	free(present.tags);
}

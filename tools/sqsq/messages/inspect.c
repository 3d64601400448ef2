// SPDX-License-Identifier: GPL-2.0
/* peek and groups: listings that change nothing, printed a page at a time. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/survey.h"
#include "common/table.h"
#include "message.h"

enum { OPT_GROUP, OPT_ID, OPT_MAX };
enum { OPT_STUCK };

static const struct option_spec peek_options[] = {
	[OPT_GROUP] = { "group", &group_type, .help = "only the messages of this group" },
	[OPT_ID] = { "id", &id_type, .help = "only this message" },
	[OPT_MAX] = { "max", &count_type, .help = "only the first N" },
	{}
};

static const struct option_spec groups_options[] = {
	[OPT_STUCK] = { "stuck", .help = "only the groups that are stuck" },
	{}
};

static void show_message(struct table *table, const struct sqsq_message *message, uint64_t now)
{
	char id[SQSQ_ID_TEXT_SIZE];

	if (table->json) {
		struct buffer *line = begin_json_line();

		put_message(line, message, false);
		print_json_line(line);
		return;
	}
	add_row(table, ROW(text_cell("id", sqsq_format_id(id, &message->id)),
			   text_cell("group", message->group),
			   text_cell("state", state_name(message->state)),
			   number_cell("receives", message->receive_count),
			   number_cell("age", now - MIN(now, message->sent_ns)),
			   flags_cell("flags", message_flags, message->flags),
			   bytes_cell("body", message->body, message->body_len)));
}

static int run_peek(const struct invocation *call)
{
	static const struct column columns[] = {
		{ "ID", "id", NULL }, { "GROUP", "group", NULL }, { "STATE", "state", NULL },
		{ "RECEIVES", "receives", &count_type }, { "AGE", "age", &age_type },
		{ "FLAGS", "flags", NULL }, { "BODY", "body", NULL }, {}
	};
	static struct sqsq_message page[SQSQ_BATCH_MAX];
	const struct option_value *given = call->options;
	struct sqsq_selector select = make_selector(given[OPT_GROUP].text, given[OPT_ID].text);
	uint64_t wanted = given[OPT_MAX].given ? given[OPT_MAX].number : UINT64_MAX;
	struct queue queue = open_queue(call, SQSQ_READ);
	struct table table = { .columns = columns, .json = call->json };

	for (unsigned int flags = 0; wanted; flags = SQSQ_CONTINUE) {
		int count = check(sqsq_peek(queue.handle, &select, flags, page,
					    MIN(wanted, SQSQ_BATCH_MAX)), queue.name);
		uint64_t now = now_ns(CLOCK_REALTIME);

		if (!count)
			break;
		for (int i = 0; i < count; i++)
			show_message(&table, &page[i], now);
		print_page(&table);
		wanted -= count;
	}
	return EXIT_SUCCESS;
}

static int run_groups(const struct invocation *call)
{
	static const struct column columns[] = {
		{ "GROUP", "group", NULL }, { "DEPTH", "depth", &count_type },
		{ "IN-FLIGHT", "in_flight", &count_type }, { "HELD", "held", &count_type },
		{ "AGE", "age_ns", &age_type }, { "STATE", "state", NULL },
		{ "RECEIVES", "receive_count", &count_type }, { "PID", "holder_pid", &count_type },
		{ "FLAGS", "flags", NULL }, {}
	};
	static struct sqsq_group_info page[SQSQ_BATCH_MAX];
	unsigned int flags = call->options[OPT_STUCK].given ? SQSQ_ONLY_STUCK : 0;
	struct table table = { .columns = columns, .json = call->json };
	struct queue queue = open_queue(call, SQSQ_READ);

	for (;; flags |= SQSQ_CONTINUE) {
		int count = sqsq_groups(queue.handle, flags, page, SQSQ_BATCH_MAX);

		if (check(count, queue.name) == 0)
			return EXIT_SUCCESS;
		for (int i = 0; i < count; i++) {
			struct cell row[CELLS_MAX];

			fill_group_row(row, &page[i]);
			add_row(&table, row);
		}
		print_page(&table);
	}
}

const struct command peek_command = {
	.name = "peek", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Show messages without receiving them",
	.details = "The oldest comes first, whatever its state. The table escapes control\n"
		   "characters; --json has the exact bodies and the attributes.\n",
	.options = peek_options, .run = run_peek,
};

const struct command groups_command = {
	.name = "groups", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "List a queue's groups, the oldest first",
	.details = "AGE, STATE, RECEIVES and PID (who leases it) are those of the group's first\n"
		   "message. A group is stuck if it is paused or has a held message, or if that\n"
		   "first one has failed a delivery or is leased for longer than the visibility.\n",
	.options = groups_options, .run = run_groups,
};

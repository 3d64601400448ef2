// SPDX-License-Identifier: GPL-2.0
/* send: one message, or one for each line of standard input, to one queue or to several. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/input.h"
#include "common/json/write.h"
#include "common/output.h"
#include "common/report.h"
#include "common/stop.h"
#include "common/text.h"
#include "bad_lines.h"
#include "fan_out.h"
#include "fields.h"

#define SILENT_WAIT_SECONDS 2
#define INTERRUPTED "interrupted by a signal"
/* The status of a message that is in the file of bad lines. No send gives this one. */
#define SET_ASIDE 0

enum {
	OPT_GROUP, OPT_DEDUP_ID, OPT_DELAY, OPT_ATTR, OPT_ATTR_BASE64, OPT_WAIT,
	OPT_LINES, OPT_GROUP_FIELD, OPT_DEDUP_FIELD, OPT_BAD_LINES,
};

static const struct value_type dedup_id_type = { .placeholder = "D", .expected = "a dedup id" };
static const struct value_type attribute_type = { .placeholder = "K=V", .expected = "NAME=VALUE" };
static const struct value_type file_type = { .placeholder = "FILE", .expected = "a file" };
static const struct value_type fields_type = {
	.placeholder = "F[,F]...", .expected = "the names of fields, with commas between them"
};

static const struct option_spec options[] = {
	[OPT_GROUP] = { "group", &group_type,
			.help = "FIFO: the ordered lane; standard: the tenant" },
	[OPT_DEDUP_ID] = { "dedup-id", &dedup_id_type,
			   .help = "FIFO: a second send with this id is dropped" },
	[OPT_DELAY] = { "delay", &duration_type,
			.help = "standard: in place of the queue's delay" },
	[OPT_ATTR] = { "attr", &attribute_type, "an attribute; may be repeated", .repeats = true },
	[OPT_ATTR_BASE64] = { "attr-base64", &attribute_type, "a binary attribute, given in base64",
			      .repeats = true },
	[OPT_WAIT] = { "wait", &endless_duration_type,
		       .help = "wait this long for room in a full queue (forever)" },
	[OPT_LINES] = { "lines", .help = "send each line of standard input that is not blank" },
	[OPT_GROUP_FIELD] = { "group-field", &fields_type,
			      .help = "JSON lines: the group is these fields, joined by #" },
	[OPT_DEDUP_FIELD] = { "dedup-field", &fields_type,
			      .help = "JSON lines: the dedup id, likewise" },
	[OPT_BAD_LINES] = { "bad-lines", &file_type,
			    .help = "add bad lines to this file, and go on with the next" },
	{}
};

struct sender {
	struct fan_out to;
	bool json;
	uint64_t wait_ns;
	char **group_fields, **dedup_fields;
	struct sqsq_outgoing common;	/* what the options say of every message */
	struct input input;
	struct bad_lines bad;
	const char *strictest;		/* the target with the smallest max-message */

	uint64_t sent, accepted;	/* lines; the second counts duplicates too */
	struct { uint64_t count, first_line; } duplicates[QUEUE_LIST_MAX];

	unsigned int count;
	struct sqsq_outgoing messages[SQSQ_BATCH_MAX];
	uint64_t line_numbers[SQSQ_BATCH_MAX];
	char groups[SQSQ_BATCH_MAX][SQSQ_LABEL_SIZE];
	char dedup_ids[SQSQ_BATCH_MAX][SQSQ_LABEL_SIZE];
};

static struct sqsq_attribute parse_attribute(const struct invocation *call, int option,
					     const char *text)
{
	const char *equals = strchr(text, '=');
	struct sqsq_attribute attribute = {};

	if (!equals || equals == text)
		usage_error(call, "--%s takes NAME=VALUE, not '%s'", options[option].name, text);
	if (option == OPT_ATTR) {
		attribute.value = equals + 1;
		attribute.value_len = strlen(equals + 1);
	} else {
		attribute.type = "Binary";
		attribute.value = parse_base64(equals + 1, &attribute.value_len);
		if (!attribute.value)
			usage_error(call, "--attr-base64 takes base64, not '%s'", equals + 1);
	}
	attribute.name = must(strndup(text, equals - text));
	return attribute;
}

static void take_attributes(const struct invocation *call, struct sqsq_outgoing *message)
{
	size_t total = call->options[OPT_ATTR].given + call->options[OPT_ATTR_BASE64].given;
	struct sqsq_attribute *attributes = must(calloc(total + 1, sizeof(*attributes)));
	size_t count = 0;

	for (int option = OPT_ATTR; option <= OPT_ATTR_BASE64; option++) {
		for (unsigned int i = 0; i < call->options[option].given; i++) {
			const char *text = call->options[option].texts[i];

			attributes[count++] = parse_attribute(call, option, text);
		}
	}
	message->attributes = attributes;
	message->attribute_count = count;
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < i; j++)
			if (strcmp(attributes[i].name, attributes[j].name) == 0)
				usage_error(call, "the attribute %s is given twice",
					    attributes[i].name);
}

/* Negative if the message was refused. The first target's result tells that for all. */
static int status_of(const struct sender *sender, unsigned int index)
{
	return sender->to.results[0][index].status;
}

static void report_line(const struct sender *sender, uint64_t line_number, char *problem)
{
	report("%s: line %" PRIu64 ": %s", sender->to.refuser, line_number, problem);
	free(problem);
}

/* Returns true if the message was refused for its size, and is now in the file of bad lines. */
static bool set_aside_if_too_big(struct sender *sender, unsigned int index)
{
	const struct sqsq_outgoing *message = &sender->messages[index];
	int status = status_of(sender, index);

	if (!sender->bad.path || (status != -SQSQ_E_TOO_BIG && status != -SQSQ_E_NEVER_FITS) ||
	    !set_aside(&sender->bad, message->body, message->body_len))
		return false;
	report_line(sender, sender->line_numbers[index], explain(status, sender->to.refuser));
	sender->to.results[0][index].status = SET_ASIDE;
	return true;
}

/* Returns the first message from @index on that is to be sent again, or else their count. */
static unsigned int find_next_to_send(struct sender *sender, unsigned int index)
{
	for (; index < sender->count && status_of(sender, index) != -EINTR; index++)
		if (set_aside_if_too_big(sender, index) && index + 1 < sender->count &&
		    status_of(sender, index + 1) == -SQSQ_E_NOT_TRIED)
			return index + 1;
	return index;
}

static volatile sig_atomic_t waited_long;

static void note_long_wait(int signal_number)
{
	(void)signal_number;
	waited_long = true;
}

static void explain_long_wait(const struct fan_out *to)
{
	for (unsigned int i = 0; i < to->targets.count; i++)
		if (report_if_stopped(to->targets.queues[i].name))
			return;
	report("%s is full; waiting for deletes, or a larger --max-bytes", to->refuser);
}

/*
 * An endless wait for room looks like a hang, so an alarm interrupts the first
 * long one to explain it. Being stopped and continued also cuts a batch short.
 */
static void send_batch(struct sender *sender)
{
	bool watch = sender->wait_ns == SQSQ_FOREVER && !waited_long;
	unsigned int done = 0;

	if (watch)
		alarm(SILENT_WAIT_SECONDS);
	do {
		if (watch && waited_long) {
			explain_long_wait(&sender->to);
			watch = false;
		}
		send_to_targets(&sender->to, sender->messages, done, sender->count, sender->wait_ns);
		done = find_next_to_send(sender, done);
	} while (done < sender->count && !stop_signal);
	if (watch)
		alarm(0);
}

static void print_result(const struct sqsq_send_result *result)
{
	struct buffer *line = begin_json_line();
	char id[SQSQ_ID_TEXT_SIZE];

	put_plain(line, "id", sqsq_format_id(id, &result->id));
	put_number(line, "sequence", result->sequence);
	put_boolean(line, "duplicate", result->status == SQSQ_DUPLICATE);
	print_json_line(line);
}

static char *explain_refusal(const struct sender *sender, unsigned int index)
{
	const struct sqsq_outgoing *message = &sender->messages[index];
	int error = status_of(sender, index);
	char *why, *quoted;

	/* A stop signal makes the queue non-blocking, so these are its doing too. */
	if (stop_signal && (error == -SQSQ_E_FULL || error == -SQSQ_E_STOPPED))
		error = -EINTR;
	why = error == -EINTR ? format_text(INTERRUPTED) : explain(error, sender->to.refuser);
	if (error != -SQSQ_E_GROUP && error != -SQSQ_E_DEDUP_ID)
		return why;
	quoted = format_text("'%s': %s",
			     error == -SQSQ_E_GROUP ? message->group : message->dedup_id, why);
	free(why);
	return quoted;
}

static char *explain_input_error(const struct sender *sender, int error)
{
	if (error == -SQSQ_E_TOO_BIG)
		return explain(error, sender->strictest);
	if (error == -EINTR)
		return format_text(INTERRUPTED);
	return format_text("cannot read standard input: %s; redirect it from a file or a pipe",
			   strerror(-error));
}

static void announce(const struct sender *sender, unsigned int target)
{
	const struct sqsq_send_result *result = sender->to.results[target];
	const char *name = sender->to.targets.queues[target].name;
	char id[SQSQ_ID_TEXT_SIZE];

	sqsq_format_id(id, &result->id);
	if (sender->json)
		print_result(result);
	else
		puts(id);
	if (result->status == SQSQ_DUPLICATE)
		report("%s: dropped the message as a duplicate of %s", name, id);
	else if (flush_output())
		report("%s: the message was sent, as %s", name, id);
}

static int send_one(struct sender *sender, const char *body)
{
	while (!body && !sender->input.ended) {
		int error = read_more(&sender->input);

		if (error)
			fail("%s: %s", sender->to.targets.text, explain_input_error(sender, error));
	}
	sender->messages[0] = sender->common;
	sender->messages[0].body = body ? body : sender->input.buffer;
	sender->messages[0].body_len = body ? strlen(body) : sender->input.end;
	sender->count = 1;
	send_batch(sender);
	if (status_of(sender, 0) < 0)
		fail("%s: %s", sender->to.refuser, explain_refusal(sender, 0));
	for (unsigned int i = 0; i < sender->to.targets.count; i++)
		announce(sender, i);
	return EXIT_SUCCESS;
}

static void report_dropped_lines(const struct sender *sender)
{
	for (unsigned int i = 0; i < sender->to.targets.count; i++) {
		uint64_t count = sender->duplicates[i].count;

		if (count)
			report("%s: dropped " COUNT_FORMAT ", %sat line %" PRIu64,
			       sender->to.targets.queues[i].name, COUNT_OF(count, "duplicate"),
			       count > 1 ? "the first " : "", sender->duplicates[i].first_line);
	}
	if (sender->bad.count)
		report("%s: put " COUNT_FORMAT " in %s", sender->to.targets.text,
		       COUNT_OF(sender->bad.count, "bad line"), sender->bad.path);
}

/* Says where a second attempt has to start. */
static _Noreturn void stop_at_line(const struct sender *sender, uint64_t line_number)
{
	report_dropped_lines(sender);
	report("%s: sent " COUNT_FORMAT ", and nothing from line %" PRIu64 " on",
	       sender->to.targets.text, COUNT_OF(sender->sent, "message"), line_number);
	obey_stop_signal();
	finish_output();
	exit(EXIT_FAILURE);
}

/* A standard queue goes on after a refusal, so each line that it passed over is named. */
static _Noreturn void stop_after_refusal(const struct sender *sender)
{
	unsigned int unsent = sender->count;

	while (unsent && status_of(sender, unsent - 1) < 0)
		unsent--;
	for (unsigned int i = 0; i <= unsent && i < sender->count; i++)
		if (status_of(sender, i) < 0)
			report_line(sender, sender->line_numbers[i], explain_refusal(sender, i));
	stop_at_line(sender, unsent < sender->count ? sender->line_numbers[unsent] :
						      sender->line_numbers[unsent - 1] + 1);
}

/* A line counts as sent unless every target dropped it as a duplicate. */
static void note_accepted_line(struct sender *sender, unsigned int index)
{
	bool sent = false;

	for (unsigned int i = 0; i < sender->to.targets.count; i++) {
		const struct sqsq_send_result *result = &sender->to.results[i][index];

		sent |= result->status == SQSQ_DONE;
		if (result->status == SQSQ_DUPLICATE && !sender->duplicates[i].count++)
			sender->duplicates[i].first_line = sender->line_numbers[index];
		if (sender->json)
			print_result(result);
	}
	sender->sent += sent;
	sender->accepted++;
}

static void send_gathered_lines(struct sender *sender)
{
	bool refused = false;

	if (!sender->count)
		return;
	if (stop_signal) {
		report_line(sender, sender->line_numbers[0], format_text(INTERRUPTED));
		stop_at_line(sender, sender->line_numbers[0]);
	}
	send_batch(sender);
	for (unsigned int i = 0; i < sender->count; i++) {
		if (status_of(sender, i) < 0)
			refused = true;
		else if (status_of(sender, i) != SET_ASIDE)
			note_accepted_line(sender, i);
	}
	if (refused)
		stop_after_refusal(sender);
	if (flush_output())
		stop_at_line(sender, sender->line_numbers[sender->count - 1] + 1);
	sender->count = 0;
}

/* Returns NULL, or what is wrong with the line. */
static char *take_fields(struct sender *sender, struct sqsq_outgoing *message)
{
	char *group = sender->groups[sender->count], *dedup_id = sender->dedup_ids[sender->count];
	struct json *record;
	char *problem = parse_record(&record, message->body, message->body_len);

	if (!problem && sender->group_fields) {
		problem = make_label(record, sender->group_fields, group);
		message->group = group;
	}
	if (!problem && sender->dedup_fields) {
		problem = make_label(record, sender->dedup_fields, dedup_id);
		message->dedup_id = dedup_id;
	}
	free_json(record);
	return problem;
}

/* Returns NULL, or what is wrong with the line. */
static char *check_line(struct sender *sender, struct sqsq_outgoing *message)
{
	char *problem = NULL;
	const char *fault;

	if (sender->group_fields || sender->dedup_fields) {
		problem = take_fields(sender, message);
		if (!problem)
			return NULL;
	}
	/* A line that is no text is no JSON either, and this names the cause better. */
	fault = line_fault(&sender->input, message->body, message->body_len);
	if (!fault)
		return problem;
	free(problem);
	return must(strdup(fault));
}

static void gather_line(struct sender *sender, const void *line, size_t len)
{
	struct sqsq_outgoing *message = &sender->messages[sender->count];
	uint64_t line_number = sender->input.line_number;
	char *problem;

	*message = sender->common;
	message->body = line;
	message->body_len = len;
	problem = check_line(sender, message);
	if (problem) {
		send_gathered_lines(sender);
		report_line(sender, line_number, problem);
		/* In UTF-16 every line is bad, and splitting it into lines would damage it. */
		if (!sender->bad.path || (line_number == 1 && utf16_fault(line, len)) ||
		    !set_aside(&sender->bad, line, len))
			stop_at_line(sender, line_number);
		return;
	}
	sender->line_numbers[sender->count++] = line_number;
	if (sender->count == SQSQ_BATCH_MAX)
		send_gathered_lines(sender);
}

static void read_more_lines(struct sender *sender)
{
	uint64_t line_number = sender->input.line_number + 1;
	int error = read_more(&sender->input);

	if (!error)
		return;
	report_line(sender, line_number, explain_input_error(sender, error));
	if (error != -SQSQ_E_TOO_BIG || !sender->bad.path ||
	    !set_aside_long_line(&sender->bad, &sender->input))
		stop_at_line(sender, line_number);
}

/* All that one read brought is sent before the next, which may block for any time. */
static int send_lines(struct sender *sender)
{
	struct input *input = &sender->input;

	catch_stop_signals(sqsq_fd(sender->to.targets.queues[0].handle));
	while (!input->ended) {
		const void *line;
		size_t len;

		read_more_lines(sender);
		while (next_line(input, &line, &len))
			gather_line(sender, line, len);
		send_gathered_lines(sender);
	}
	if (!sender->json)
		printf("sent " COUNT_FORMAT "\n", COUNT_OF(sender->sent, "message"));
	report_dropped_lines(sender);
	if (sender->bad.count && !sender->accepted)
		fail("%s: every line was bad; check the options", sender->to.targets.text);
	return EXIT_SUCCESS;
}

static void check_field_option(const struct invocation *call, int field_option, int fixed_option)
{
	if (!call->options[field_option].given)
		return;
	if (!call->options[OPT_LINES].given)
		usage_error(call, "--%s needs --lines", options[field_option].name);
	if (call->options[fixed_option].given)
		usage_error(call, "give --%s or --%s, not both", options[fixed_option].name,
			    options[field_option].name);
}

static void start_reading(struct sender *sender)
{
	uint64_t limit = UINT64_MAX;

	for (unsigned int i = 0; i < sender->to.targets.count; i++) {
		const struct queue *target = &sender->to.targets.queues[i];
		uint64_t max_message = stat_queue(target).settings.max_message;

		if (max_message < limit) {
			limit = max_message;
			sender->strictest = target->name;
		}
	}
	start_input(&sender->input, limit);
}

static int run_send(const struct invocation *call)
{
	const struct option_value *given = call->options;
	const char *body = call->operands[1];
	static struct sender sender;

	if (body && given[OPT_LINES].given)
		usage_error(call, "--lines reads standard input, and takes no BODY");
	if (given[OPT_BAD_LINES].given && !given[OPT_LINES].given)
		usage_error(call, "--bad-lines needs --lines");
	check_field_option(call, OPT_GROUP_FIELD, OPT_GROUP);
	check_field_option(call, OPT_DEDUP_FIELD, OPT_DEDUP_ID);
	if (given[OPT_LINES].given && given[OPT_DEDUP_ID].given)
		usage_error(call, "with one --dedup-id, every line but the first would be dropped "
			    "as a duplicate; use --dedup-field, or a queue with --dedup off");

	sender.json = call->json;
	sender.wait_ns = given[OPT_WAIT].given ? given[OPT_WAIT].number : SQSQ_FOREVER;
	sender.group_fields = split_field_names(given[OPT_GROUP_FIELD].text);
	sender.dedup_fields = split_field_names(given[OPT_DEDUP_FIELD].text);
	sender.common = (struct sqsq_outgoing){
		.group = given[OPT_GROUP].text,
		.dedup_id = given[OPT_DEDUP_ID].text,
		.delay_ns = given[OPT_DELAY].number,
		.flags = given[OPT_DELAY].given ? SQSQ_DELAY_GIVEN : 0,
	};
	take_attributes(call, &sender.common);
	sender.to.targets = parse_queue_list(call, call->operands[0]);
	open_targets(&sender.to, sender.wait_ns == SQSQ_FOREVER ? SQSQ_REBIND : 0);
	if (given[OPT_BAD_LINES].given)
		open_bad_lines(&sender.bad, given[OPT_BAD_LINES].text);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = note_long_wait }, NULL);
	if (!body)
		start_reading(&sender);
	return given[OPT_LINES].given ? send_lines(&sender) : send_one(&sender, body);
}

const struct command send_command = {
	.name = "send", .operands = "NAME[,NAME]... [BODY]", .min_operands = 1,
	.max_operands = 2,
	.summary = "Send a message, or one for each line of input",
	.details = "Without BODY the message is all of standard input, byte for byte. Its id is\n"
		   "printed. A FIFO queue needs a group, and by default a dedup id too.\n"
		   "A duplicate is dropped and reported, and is no failure. If --lines stops\n"
		   "early, it names the line to resume from. Without --wait it also waits out\n"
		   "a restart of the service.\n\n"
		   "With several names, up to 8, each message reaches all the queues or none.\n"
		   "One id is printed for each queue, in the order of the names.\n\n"
		   "A dot in the name of a field leads into a nested object.\n\n"
		   "  sqsq send orders.fifo --lines --group-field customer.id,order \\\n"
		   "      --dedup-field event --bad-lines bad.jsonl <orders.jsonl\n",
	.options = options, .run = run_send,
};

// SPDX-License-Identifier: GPL-2.0
/* send: one message, or one for each line of standard input. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/input.h"
#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/stop.h"
#include "common/text.h"
#include "fields.h"

#define SILENT_WAIT_SECONDS 2
#define INTERRUPTED "interrupted by a signal"

enum {
	OPT_GROUP, OPT_DEDUP_ID, OPT_DELAY, OPT_ATTR, OPT_ATTR_BASE64, OPT_WAIT,
	OPT_LINES, OPT_GROUP_FIELD, OPT_DEDUP_FIELD,
};

static const struct value_type dedup_id_type = { .placeholder = "D", .expected = "a dedup id" };
static const struct value_type attribute_type = { .placeholder = "K=V", .expected = "NAME=VALUE" };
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
	{}
};

struct sender {
	struct queue queue;
	bool json;
	uint64_t wait_ns;
	const char *group_fields, *dedup_fields;
	struct sqsq_outgoing common;	/* what the options say of every message */
	struct input input;

	uint64_t sent, duplicates, first_duplicate_line;

	unsigned int count;
	struct sqsq_outgoing messages[SQSQ_BATCH_MAX];
	struct sqsq_send_result results[SQSQ_BATCH_MAX];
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

static volatile sig_atomic_t waited_long;

static void note_long_wait(int signal_number)
{
	(void)signal_number;
	waited_long = true;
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
			if (!report_if_stopped(sender->queue.name))
				report("%s is full; waiting for deletes, or a larger --max-bytes",
				       sender->queue.name);
			watch = false;
		}
		sqsq_send_batch(sender->queue.handle, &sender->messages[done], sender->count - done,
				&sender->results[done], sender->wait_ns);
		while (done < sender->count && sender->results[done].status != -EINTR)
			done++;
	} while (done < sender->count && !stop_signal);
	if (watch)
		alarm(0);
}

static void print_result(const struct sqsq_send_result *result)
{
	char id[SQSQ_ID_TEXT_SIZE];

	printf("{\"id\":\"%s\",\"sequence\":%" PRIu64 ",\"duplicate\":%s}\n",
	       sqsq_format_id(id, &result->id), (uint64_t)result->sequence,
	       result->status == SQSQ_DUPLICATE ? "true" : "false");
}

static char *explain_refusal(const struct sender *sender, unsigned int index)
{
	const struct sqsq_outgoing *message = &sender->messages[index];
	int error = sender->results[index].status;
	char *why, *quoted;

	/* A stop signal makes the queue non-blocking, so these are its doing too. */
	if (stop_signal && (error == -SQSQ_E_FULL || error == -SQSQ_E_STOPPED))
		error = -EINTR;
	why = error == -EINTR ? format_text(INTERRUPTED) : explain(error, sender->queue.name);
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
		return explain(error, sender->queue.name);
	if (error == -EINTR)
		return format_text(INTERRUPTED);
	return format_text("cannot read standard input: %s; redirect it from a file or a pipe",
			   strerror(-error));
}

static int send_one(struct sender *sender, const char *body)
{
	const struct sqsq_send_result *result = sender->results;
	char id[SQSQ_ID_TEXT_SIZE];

	while (!body && !sender->input.ended) {
		int error = read_more(&sender->input);

		if (error)
			fail("%s: %s", sender->queue.name, explain_input_error(sender, error));
	}
	sender->messages[0] = sender->common;
	sender->messages[0].body = body ? body : sender->input.buffer;
	sender->messages[0].body_len = body ? strlen(body) : sender->input.end;
	sender->count = 1;
	send_batch(sender);
	if (result->status < 0)
		fail("%s: %s", sender->queue.name, explain_refusal(sender, 0));

	sqsq_format_id(id, &result->id);
	if (sender->json)
		print_result(result);
	else
		puts(id);
	if (result->status == SQSQ_DUPLICATE)
		report("%s: dropped the message as a duplicate of %s", sender->queue.name, id);
	else if (flush_output())
		report("%s: the message was sent, as %s", sender->queue.name, id);
	return EXIT_SUCCESS;
}

static void report_duplicates(const struct sender *sender)
{
	if (sender->duplicates)
		report("%s: dropped " COUNT_FORMAT ", %sat line %" PRIu64, sender->queue.name,
		       COUNT_OF(sender->duplicates, "duplicate"),
		       sender->duplicates > 1 ? "the first " : "", sender->first_duplicate_line);
}

static void report_line(const struct sender *sender, uint64_t line_number, char *problem)
{
	report("%s: line %" PRIu64 ": %s", sender->queue.name, line_number, problem);
	free(problem);
}

/* Says where a second attempt has to start. */
static _Noreturn void stop_at_line(const struct sender *sender, uint64_t line_number)
{
	report_duplicates(sender);
	report("%s: sent " COUNT_FORMAT ", and nothing from line %" PRIu64 " on",
	       sender->queue.name, COUNT_OF(sender->sent, "message"), line_number);
	obey_stop_signal();
	finish_output();
	exit(EXIT_FAILURE);
}

/* A standard queue goes on after a refusal, so each line that it passed over is named. */
static _Noreturn void stop_after_refusal(const struct sender *sender)
{
	unsigned int unsent = sender->count;

	while (unsent && sender->results[unsent - 1].status < 0)
		unsent--;
	for (unsigned int i = 0; i <= unsent && i < sender->count; i++)
		if (sender->results[i].status < 0)
			report_line(sender, sender->line_numbers[i], explain_refusal(sender, i));
	stop_at_line(sender, unsent < sender->count ? sender->line_numbers[unsent] :
						      sender->line_numbers[unsent - 1] + 1);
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
		int status = sender->results[i].status;

		refused |= status < 0;
		sender->sent += status == SQSQ_DONE;
		if (status == SQSQ_DUPLICATE && !sender->duplicates++)
			sender->first_duplicate_line = sender->line_numbers[i];
		if (sender->json && status > 0)
			print_result(&sender->results[i]);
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
	struct record record;
	char *problem = parse_record(&record, message->body, message->body_len);

	if (!problem && sender->group_fields) {
		problem = make_label(&record, sender->group_fields, group);
		message->group = group;
	}
	if (!problem && sender->dedup_fields) {
		problem = make_label(&record, sender->dedup_fields, dedup_id);
		message->dedup_id = dedup_id;
	}
	free_record(&record);
	return problem;
}

static void gather_line(struct sender *sender, const void *line, size_t len)
{
	struct sqsq_outgoing *message = &sender->messages[sender->count];
	uint64_t line_number = sender->input.line_number;
	const char *fault = line_fault(&sender->input, line, len);
	char *problem = fault ? must(strdup(fault)) : NULL;

	*message = sender->common;
	message->body = line;
	message->body_len = len;
	if (!problem && (sender->group_fields || sender->dedup_fields))
		problem = take_fields(sender, message);
	if (problem) {
		send_gathered_lines(sender);
		report_line(sender, line_number, problem);
		stop_at_line(sender, line_number);
	}
	sender->line_numbers[sender->count++] = line_number;
	if (sender->count == SQSQ_BATCH_MAX)
		send_gathered_lines(sender);
}

/* All that one read brought is sent before the next, which may block for any time. */
static int send_lines(struct sender *sender)
{
	struct input *input = &sender->input;

	catch_stop_signals(sqsq_fd(sender->queue.handle));
	while (!input->ended) {
		int error = read_more(input);
		const void *line;
		size_t len;

		if (error) {
			report_line(sender, input->line_number + 1,
				    explain_input_error(sender, error));
			stop_at_line(sender, input->line_number + 1);
		}
		while (next_line(input, &line, &len))
			gather_line(sender, line, len);
		send_gathered_lines(sender);
	}
	if (!sender->json)
		printf("sent " COUNT_FORMAT "\n", COUNT_OF(sender->sent, "message"));
	report_duplicates(sender);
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

static int run_send(const struct invocation *call)
{
	const struct option_value *given = call->options;
	const char *body = call->operands[1];
	static struct sender sender;

	if (body && given[OPT_LINES].given)
		usage_error(call, "--lines reads standard input, and takes no BODY");
	check_field_option(call, OPT_GROUP_FIELD, OPT_GROUP);
	check_field_option(call, OPT_DEDUP_FIELD, OPT_DEDUP_ID);
	if (given[OPT_LINES].given && given[OPT_DEDUP_ID].given)
		usage_error(call, "with one --dedup-id, every line but the first would be dropped "
			    "as a duplicate; use --dedup-field, or a queue with --dedup off");

	sender.json = call->json;
	sender.wait_ns = given[OPT_WAIT].given ? given[OPT_WAIT].number : SQSQ_FOREVER;
	sender.group_fields = given[OPT_GROUP_FIELD].text;
	sender.dedup_fields = given[OPT_DEDUP_FIELD].text;
	sender.common = (struct sqsq_outgoing){
		.group = given[OPT_GROUP].text,
		.dedup_id = given[OPT_DEDUP_ID].text,
		.delay_ns = given[OPT_DELAY].number,
		.flags = given[OPT_DELAY].given ? SQSQ_DELAY_GIVEN : 0,
	};
	take_attributes(call, &sender.common);
	sender.queue = open_queue(call, SQSQ_WRITE |
					(sender.wait_ns == SQSQ_FOREVER ? SQSQ_REBIND : 0));
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = note_long_wait }, NULL);
	if (!body)
		start_input(&sender.input, stat_queue(&sender.queue).settings.max_message);
	return given[OPT_LINES].given ? send_lines(&sender) : send_one(&sender, body);
}

const struct command send_command = {
	.name = "send", .operands = "NAME [BODY]", .min_operands = 1, .max_operands = 2,
	.summary = "Send a message, or one for each line of input",
	.details = "Without BODY the message is all of standard input, byte for byte. Its id is\n"
		   "printed. A FIFO queue needs a group, and by default a dedup id too.\n"
		   "A duplicate is dropped and reported, and is no failure. If --lines stops\n"
		   "early, it names the line to resume from. Without --wait it also waits out\n"
		   "a restart of the service.\n\n"
		   "  sqsq send orders.fifo --lines --group-field customer,order \\\n"
		   "      --dedup-field event <orders.jsonl\n",
	.options = options, .run = run_send,
};

// SPDX-License-Identifier: GPL-2.0
/* The parts of IAM that an emulator has: editing a queue's Policy, and GetCallerIdentity. */
#include <stdio.h>
#include <stdlib.h>

#include "common/sqs/text.h"
#include "change.h"
#include "request.h"

#define LABEL_MAX	80
#define ACTIONS_MAX	7
#define ACCOUNTS_MAX	50
#define ROOT_ARN	"arn:aws:iam::%s:root"
#define POLICY_ID	"%s/SQSDefaultPolicy"

/* Changes the @statements of @policy, or fails. */
typedef void edit_fn(struct request *request, struct json *policy, struct json *statements,
		     const char *label);

static const struct json *find_statement(const struct json *statements, const char *label)
{
	for_each_child(statement, statements)
		if (equal(string_in(statement, "Sid") ?: "", label))
			return statement;
	return NULL;
}

/* As in IAM, a list of one string is written as that string. */
__attribute__((format(printf, 3, 0)))
static struct json *format_each(struct json *policy, const struct json *strings, const char *format)
{
	struct json *list = new_json_value(policy, JSON_ARRAY);
	char text[64];

	for_each_child(string, strings) {
		snprintf(text, sizeof(text), format, string->text);
		add_json(policy, list, NULL, JSON_STRING, text);
	}
	return length_of(list) == 1 ? detach_json(list->first) : list;
}

static void check_grant(struct fault *fault, const struct json *accounts,
			const struct json *actions)
{
	if (!length_of(accounts) || !length_of(actions))
		fail(fault, MISSING_PARAMETER, "AWSAccountIds and Actions are needed.");
	if (length_of(accounts) > ACCOUNTS_MAX || length_of(actions) > ACTIONS_MAX)
		fail(fault, OVER_LIMIT, "A permission has at most %d accounts and %d actions.",
		     ACCOUNTS_MAX, ACTIONS_MAX);
	for_each_child(account, accounts)
		if (!is_made_of(account->text, DIGITS, ACCOUNT_LEN, ACCOUNT_LEN))
			fail(fault, INVALID_PARAMETER, "'%.100s' is not an account's 12 digits.",
			     account->text);
	for_each_child(action, actions)
		if (!equal(action->text, "*") &&
		    !find_action(&(struct fault){}, action->text, false))
			fail(fault, INVALID_PARAMETER, "SQS has no action '%.100s'.",
			     action->text);
}

static void add_statement(struct request *request, struct json *policy, struct json *statements,
			  const char *label)
{
	struct fault *fault = &request->fault;
	const struct json *accounts = get_strings(fault, request->input, "AWSAccountIds");
	const struct json *actions = get_strings(fault, request->input, "Actions");
	struct json *statement;
	char arn[ARN_SIZE];

	check_grant(fault, accounts, actions);
	if (find_statement(statements, label))
		fail(fault, INVALID_PARAMETER, "The label %s is in use.", label);
	if (fault->kind)
		return;
	statement = add_json(policy, statements, NULL, JSON_OBJECT, NULL);
	add_json(policy, statement, "Sid", JSON_STRING, label);
	add_json(policy, statement, "Effect", JSON_STRING, "Allow");
	append_json(add_json(policy, statement, "Principal", JSON_OBJECT, NULL), "AWS",
		    format_each(policy, accounts, ROOT_ARN));
	append_json(statement, "Action", format_each(policy, actions, "SQS:%s"));
	format_arn(arn, &request->endpoint, request->queue->stat.info.name);
	add_json(policy, statement, "Resource", JSON_STRING, arn);
}

static void remove_statement(struct request *request, struct json *policy, struct json *statements,
			     const char *label)
{
	(void)policy;
	if (!detach_json(find_statement(statements, label)))
		fail(&request->fault, INVALID_PARAMETER, "No permission has the label %s.", label);
}

/* A policy may have no statement, or a lone one that is not in a list. */
static struct json *list_statements(struct json *policy)
{
	const struct json *found = find_member(policy, "Statement");
	struct json *list;

	if (has_json_type(found, JSON_ARRAY))
		return (struct json *)found;
	list = add_json(policy, policy, "Statement", JSON_ARRAY, NULL);
	append_json(list, NULL, detach_json(found));
	return list;
}

static struct json *new_policy(struct fault *fault, const char *arn)
{
	char id[SHORT_VALUE_MAX + sizeof(POLICY_ID)];
	struct json *policy = begin_tree(fault);

	if (!policy)
		return NULL;
	snprintf(id, sizeof(id), POLICY_ID, arn);
	add_json(policy, policy, "Version", JSON_STRING, "2008-10-17");
	add_json(policy, policy, "Id", JSON_STRING, id);
	return policy;
}

static void edit_policy(struct request *request, struct json *policy, edit_fn *edit,
			const char *label)
{
	struct json *statements = list_statements(policy);
	struct fault *fault = &request->fault;
	struct change change = {};

	edit(request, policy, statements, label);
	if (check_tree(fault, policy) && !fault->kind)
		keep_json(fault, &change, QA_POLICY, length_of(statements) ? policy : NULL);
	if (!fault->kind)
		apply_change(fault, request->queue, &change);
}

static void change_permission(struct request *request, edit_fn *edit)
{
	struct fault *fault = &request->fault;
	struct description current;
	const char *label;
	struct json *policy;

	if (!options.emulator)
		fail(fault, UNSUPPORTED,
		     "sqsq has no policies: a queue's mode says who may use it. "
		     "With --emulator they are stored.");
	label = need_string(fault, request->input, "Label") ?: "";
	if (label[word_span(label)] || strlen(label) > LABEL_MAX)
		fail(fault, INVALID_PARAMETER, "A Label is 1 to %d letters, digits, - and _.",
		     LABEL_MAX);
	if (fault->kind || !describe_queue(fault, &request->endpoint, request->queue, &current))
		return;
	if (*current.policy)
		policy = parse_policy(fault, INVALID_ATTRIBUTE_VALUE, "Policy", current.policy);
	else
		policy = new_policy(fault, current.short_values[QA_ARN]);
	if (policy)
		edit_policy(request, policy, edit, label);
	free_json(policy);
}

void add_permission(struct request *request)
{
	change_permission(request, add_statement);
}

void remove_permission(struct request *request)
{
	change_permission(request, remove_statement);
}

/* Terraform asks this before anything else. */
void get_caller_identity(struct request *request)
{
	const char *account = request->endpoint.account;
	char arn[sizeof(ROOT_ARN) + ACCOUNT_LEN];

	snprintf(arn, sizeof(arn), ROOT_ARN, account);
	put_plain(&request->reply, "Arn", arn);
	put_plain(&request->reply, "UserId", account);
	put_plain(&request->reply, "Account", account);
}

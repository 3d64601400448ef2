// SPDX-License-Identifier: GPL-2.0
/* What an emulator has of IAM: actions that edit a queue's Policy, and a caller's identity. */
#include <stdio.h>
#include <stdlib.h>

#include "common/sqs/text.h"
#include "change.h"
#include "request.h"

#define LABEL_MAX	80
#define ACTIONS_MAX	7
#define ACCOUNTS_MAX	50
#define ROOT_ARN	"arn:aws:iam::%s:root"
#define NEW_POLICY	"{\"Version\":\"2008-10-17\",\"Id\":\"%s/SQSDefaultPolicy\"}"

/* Changes a policy's @statements, or fails. What it allocates with cJSON is freed for it. */
typedef void edit_fn(struct request *request, cJSON *statements, const char *label);

static cJSON *find_statement(const cJSON *statements, const char *label)
{
	for_each_child(statement, statements)
		if (cJSON_IsObject(statement) &&
		    equal(cJSON_GetStringValue(find_member(statement, "Sid")) ?: "", label))
			return (cJSON *)statement;
	return NULL;
}

/* As in IAM, a list of one string is written as that string. */
__attribute__((format(printf, 2, 0)))
static cJSON *format_each(const cJSON *strings, const char *format)
{
	cJSON *list = cJSON_CreateArray();
	char text[64];

	for_each_child(string, strings) {
		snprintf(text, sizeof(text), format, string->valuestring);
		cJSON_AddItemToArray(list, cJSON_CreateString(text));
	}
	return length_of(list) == 1 ? cJSON_DetachItemFromArray(list, 0) : list;
}

static void check_grant(struct fault *fault, const cJSON *accounts, const cJSON *actions)
{
	if (!length_of(accounts) || !length_of(actions))
		fail(fault, MISSING_PARAMETER, "AWSAccountIds and Actions are needed.");
	if (length_of(accounts) > ACCOUNTS_MAX || length_of(actions) > ACTIONS_MAX)
		fail(fault, OVER_LIMIT, "A permission has at most %d accounts and %d actions.",
		     ACCOUNTS_MAX, ACTIONS_MAX);
	for_each_child(account, accounts)
		if (!is_made_of(account->valuestring, DIGITS, ACCOUNT_LEN, ACCOUNT_LEN))
			fail(fault, INVALID_PARAMETER, "'%.100s' is not an account's 12 digits.",
			     account->valuestring);
	for_each_child(action, actions)
		if (!equal(action->valuestring, "*") &&
		    !find_action(&(struct fault){}, action->valuestring, false))
			fail(fault, INVALID_PARAMETER, "SQS has no action '%.100s'.",
			     action->valuestring);
}

static void add_statement(struct request *request, cJSON *statements, const char *label)
{
	struct fault *fault = &request->fault;
	const cJSON *accounts = get_strings(fault, request->input, "AWSAccountIds");
	const cJSON *actions = get_strings(fault, request->input, "Actions");
	cJSON *statement = cJSON_CreateObject();
	char arn[ARN_SIZE];

	check_grant(fault, accounts, actions);
	if (find_statement(statements, label))
		fail(fault, INVALID_PARAMETER, "The label %s is in use.", label);
	if (fault->kind)
		return;
	cJSON_AddStringToObject(statement, "Sid", label);
	cJSON_AddStringToObject(statement, "Effect", "Allow");
	cJSON_AddItemToObject(cJSON_AddObjectToObject(statement, "Principal"), "AWS",
			      format_each(accounts, ROOT_ARN));
	cJSON_AddItemToObject(statement, "Action", format_each(actions, "SQS:%s"));
	format_arn(arn, &request->endpoint, request->queue->stat.info.name);
	cJSON_AddStringToObject(statement, "Resource", arn);
	cJSON_AddItemToArray(statements, statement);
}

static void remove_statement(struct request *request, cJSON *statements, const char *label)
{
	if (!cJSON_DetachItemViaPointer(statements, find_statement(statements, label)))
		fail(&request->fault, INVALID_PARAMETER, "No permission has the label %s.", label);
}

/* A policy may have no statement, or a lone one that is not in a list. */
static cJSON *list_statements(cJSON *policy)
{
	cJSON *found = cJSON_GetObjectItemCaseSensitive(policy, "Statement"), *list;

	if (cJSON_IsArray(found))
		return found;
	cJSON_DetachItemViaPointer(policy, found);
	list = cJSON_AddArrayToObject(policy, "Statement");
	cJSON_AddItemToArray(list, found);
	return list;
}

static void edit_policy(struct request *request, cJSON *policy, edit_fn *edit, const char *label)
{
	struct fault *fault = &request->fault;
	cJSON *block = begin_tree(fault, POLICY_MAX), *statements;
	struct change change = {};

	if (!block)
		return;
	statements = list_statements(policy);
	edit(request, statements, label);
	policy = end_tree(fault, block, policy);
	if (!fault->kind)
		keep_json(fault, &change, QA_POLICY, length_of(statements) ? policy : NULL);
	if (!fault->kind)
		apply_change(fault, request->queue, &change);
	free(policy);
}

static void change_permission(struct request *request, edit_fn *edit)
{
	struct fault *fault = &request->fault;
	struct description current;
	const char *label;
	cJSON *policy;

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
	if (!*current.policy)
		snprintf(current.policy, sizeof(current.policy), NEW_POLICY,
			 current.short_values[QA_ARN]);
	policy = parse_policy(fault, INVALID_ATTRIBUTE_VALUE, "Policy", current.policy);
	if (policy)
		edit_policy(request, policy, edit, label);
	free(policy);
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

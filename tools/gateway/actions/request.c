// SPDX-License-Identifier: GPL-2.0
/* From an action's name and parameters to its reply. */
#include "common/sqs/text.h"
#include "receive.h"
#include "request.h"

/* The busiest come first. */
static const struct action actions[] = {
	{ "ReceiveMessage", receive_message, ON_QUEUE },
	{ "SendMessageBatch", send_message_batch, ON_QUEUE },
	{ "DeleteMessageBatch", delete_message_batch, ON_QUEUE },
	{ "SendMessage", send_message, ON_QUEUE },
	{ "DeleteMessage", delete_message, ON_QUEUE | NO_OUTPUT },
	{ "ChangeMessageVisibility", change_message_visibility, ON_QUEUE | NO_OUTPUT },
	{ "ChangeMessageVisibilityBatch", change_message_visibility_batch, ON_QUEUE },
	{ "CreateQueue", create_queue, OF_ACCOUNT },
	{ "GetQueueUrl", get_queue_url, 0 },
	{ "ListQueues", list_queues, OF_ACCOUNT },
	{ "ListDeadLetterSourceQueues", list_dead_letter_source_queues, ON_QUEUE },
	{ "DeleteQueue", delete_queue, ON_QUEUE | NO_OUTPUT },
	{ "PurgeQueue", purge_queue, ON_QUEUE | NO_OUTPUT },
	{ "GetQueueAttributes", get_queue_attributes, ON_QUEUE },
	{ "SetQueueAttributes", set_queue_attributes, ON_QUEUE | NO_OUTPUT },
	{ "TagQueue", tag_queue, ON_QUEUE | NO_OUTPUT },
	{ "UntagQueue", untag_queue, ON_QUEUE | NO_OUTPUT },
	{ "ListQueueTags", list_queue_tags, ON_QUEUE },
	{ "StartMessageMoveTask", start_message_move_task, 0 },
	{ "CancelMessageMoveTask", cancel_message_move_task, 0 },
	{ "ListMessageMoveTasks", list_message_move_tasks, 0 },
	{ "AddPermission", add_permission, ON_QUEUE | NO_OUTPUT },
	{ "RemovePermission", remove_permission, ON_QUEUE | NO_OUTPUT },
	{ "GetCallerIdentity", get_caller_identity, OF_STS },
};

const struct action *find_action(struct fault *fault, const char *name, bool in_query)
{
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (equal(name, actions[i].name) &&
		    (!(actions[i].flags & OF_STS) || (in_query && options.emulator)))
			return &actions[i];
	fail(fault, NO_SUCH_ACTION,
	     "SQS has no action '%.100s', and sqsq-gateway serves no other service.", name);
	return NULL;
}

static void open_named_queue(struct request *request)
{
	struct fault *fault = &request->fault;
	const char *url = get_string(fault, request->input, "QueueUrl");
	char name[SQSQ_NAME_SIZE];

	if (!url || !*url)
		url = is_queue_path(request->path) ? request->path :
						     need_string(fault, request->input, "QueueUrl");
	if (read_url(fault, &request->endpoint, url, name))
		request->queue = open_queue(fault, name);
}

void run_action(struct request *request, const struct action *action, const struct json *input)
{
	request->input = input;
	if (action->flags & ON_QUEUE)
		open_named_queue(request);
	if (!request->fault.kind) {
		begin_reply(&request->reply);
		action->run(request);
	}
	request->input = NULL;
}

void finish_reply(struct request *request, const struct action *action)
{
	struct buffer *out = &request->reply;

	end_json(out);
	if (out->failed)
		out_of_memory(&request->fault);
	if (request->fault.kind) {
		begin_reply(out);
		put_plain(out, "__type", codes_of(request->fault.kind)->type);
		put_string(out, "message", request->fault.message);
		end_json(out);
	} else if (action->flags & NO_OUTPUT) {
		out->len = 0;
	}
}

void free_request(struct request *request)
{
	cancel_long_poll(request);
	end_delivery(&request->delivery, request->answered && !request->fault.kind);
	close_queue(request->queue);
	buffer_free(&request->reply);
}

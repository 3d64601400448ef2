// SPDX-License-Identifier: GPL-2.0
/* From a request's target and body to its reply. */
#include <stdlib.h>

#include "address.h"
#include "receive.h"
#include "request.h"
#include "text.h"

#define ON_QUEUE	1U
#define NO_OUTPUT	2U

/* The busiest come first. */
static const struct action actions[] = {
	{ "ReceiveMessage", receive_message, ON_QUEUE },
	{ "SendMessageBatch", send_message_batch, ON_QUEUE },
	{ "DeleteMessageBatch", delete_message_batch, ON_QUEUE },
	{ "SendMessage", send_message, ON_QUEUE },
	{ "DeleteMessage", delete_message, ON_QUEUE | NO_OUTPUT },
	{ "ChangeMessageVisibility", change_message_visibility, ON_QUEUE | NO_OUTPUT },
	{ "ChangeMessageVisibilityBatch", change_message_visibility_batch, ON_QUEUE },
	{ "CreateQueue", create_queue, 0 },
	{ "GetQueueUrl", get_queue_url, 0 },
	{ "ListQueues", list_queues, 0 },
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
};

const struct action *find_action(struct fault *fault, const char *target)
{
	const char *name = after(target, "AmazonSQS.") ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (equal(name, actions[i].name))
			return &actions[i];
	if (equal(name, "AddPermission") || equal(name, "RemovePermission"))
		fail(fault, UNSUPPORTED,
		     "sqsq has no policies: a queue's mode says who may use it.");
	else
		fail(fault, NO_SUCH_ACTION, "SQS has no action '%.100s'.", target);
	return NULL;
}

void run_action(struct request *request, const struct action *action, char *body, size_t len)
{
	struct fault *fault = &request->fault;
	cJSON *input = parse_object(fault, body, len);

	request->input = input;
	if (input && (action->flags & ON_QUEUE)) {
		const char *name = name_in_url(fault, need_string(fault, input, "QueueUrl"));

		request->queue = name ? open_queue(fault, name) : NULL;
	}
	if (!fault->kind) {
		begin_reply(&request->reply);
		action->run(request);
	}
	free(input);
	request->input = NULL;
}

void finish_reply(struct request *request, const struct action *action)
{
	struct buffer *out = &request->reply;

	end_reply(out);
	if (out->failed)
		out_of_memory(&request->fault);
	if (request->fault.kind) {
		begin_reply(out);
		put_plain(out, "__type", codes_of(request->fault.kind)->type);
		put_string(out, "message", request->fault.message);
		end_reply(out);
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

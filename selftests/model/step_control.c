// SPDX-License-Identifier: GPL-2.0
/* The operator's actions: pause, resume, retry, skip and drop. */
#include "checker.h"

static void check_pause(struct queue *queue, int group, bool pause, int result)
{
	bool *paused = group == ANY_GROUP ? &queue->paused : &queue->groups[group].paused;

	if (result == -SQSQ_E_FULL && pause && group != ANY_GROUP && !head_of(queue, group)) {
		check_refusal_for_room(queue, result, 0);
		return;
	}
	expect_equal(result, *paused != pause);
	if (*paused && !pause && group == ANY_GROUP)
		queue->resumed = now;
	else if (*paused && !pause)
		reprieve(queue, group);
	*paused = pause;
}

static void act_on(struct queue *queue, enum sqsq_action action, struct message *message)
{
	trace("  m%ld", message->number);
	if (action == SQSQ_CONTROL_RETRY) {
		retry_message(queue, message);
	} else if (action == SQSQ_CONTROL_SKIP) {
		set_reason(message, SQSQ_MSG_SKIPPED);
		dead_letter(queue, message);
	} else {
		queue->counters.dropped++;
		lose(queue, message);
	}
}

/* Returns what the call should. */
static int act(struct queue *queue, enum sqsq_action action, const struct selection *selection,
	       struct message *head)
{
	bool removes = action != SQSQ_CONTROL_RETRY, by_id = selection->selector.id.queue;
	int count = 0;

	if (action == SQSQ_CONTROL_SKIP && !has_dlq(queue))
		return -SQSQ_E_NO_DLQ;
	for_each_message(message, queue) {
		if (is_selected(selection, message) &&
		    (message->state == SQSQ_HELD || (removes && by_id))) {
			act_on(queue, action, message);
			count++;
		}
	}
	if (count || !removes || by_id || !head)
		return count;
	act_on(queue, action, head);
	return 1;
}

void step_control(struct client *client)
{
	struct queue *queue = client->queue;
	struct selection selection = random_selection(queue);
	enum sqsq_action action = one_of(SQSQ_CONTROL_PAUSE, SQSQ_CONTROL_RESUME,
					 SQSQ_CONTROL_RESUME, SQSQ_CONTROL_RESUME,
					 SQSQ_CONTROL_RETRY, SQSQ_CONTROL_RETRY, SQSQ_CONTROL_RETRY,
					 SQSQ_CONTROL_SKIP, SQSQ_CONTROL_SKIP, SQSQ_CONTROL_DROP);
	bool is_switch = action == SQSQ_CONTROL_PAUSE || action == SQSQ_CONTROL_RESUME;
	struct message *head = selected_head(queue, &selection);
	int result;

	if (is_switch)
		selection.selector.id = (struct sqsq_id){};
	result = sqsq_control(client->descriptor, action, &selection.selector);
	trace("control q%ld, action %ld: %ld", queue->slot, action, result);
	if (is_switch)
		check_pause(queue, selection.group, action == SQSQ_CONTROL_PAUSE, result);
	else
		expect_equal(result, act(queue, action, &selection, head));
}

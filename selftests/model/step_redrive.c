// SPDX-License-Identifier: GPL-2.0
/* Redrives. A message that has several reasons to stay may give any of them. */
#include <string.h>

#include "checker.h"

struct redrive {
	struct queue *dlq, *to;
	unsigned int flags;
	struct selection selection;
	bool one_stayed[GROUPS];
	/* For each group, where a message was bound that must not be passed. */
	const struct queue *blocked[GROUPS];
};

/* Whether a reason to stay applies, and whether the module gave one that does. */
struct verdict {
	int status;
	bool must_stay, explained;
};

static void may_stay(struct verdict *verdict, int error, bool condition)
{
	verdict->explained |= condition && verdict->status == -error;
}

static void must_stay(struct verdict *verdict, int error, bool condition)
{
	may_stay(verdict, error, condition);
	verdict->must_stay |= condition;
}

static bool is_in_use(struct queue *dlq, const struct message *message)
{
	if (!dlq->fifo)
		return message->state == SQSQ_LEASED || message->state == SQSQ_HELD;
	return count_in_state(dlq, message->group, SQSQ_LEASED) ||
	       count_in_state(dlq, message->group, SQSQ_HELD);
}

static void judge_order(const struct redrive *redrive, const struct message *message,
			const struct queue *target, struct verdict *verdict)
{
	bool by_id = redrive->selection.selector.id.queue;

	may_stay(verdict, SQSQ_E_BEHIND, redrive->one_stayed[message->group]);
	must_stay(verdict, SQSQ_E_BEHIND, redrive->blocked[message->group] == target);
	/* New messages are in the order in which they come, so only a head may go. */
	if (redrive->to && !by_id && !(redrive->flags & SQSQ_DRY_RUN))
		must_stay(verdict, SQSQ_E_BEHIND, message != head_of(redrive->dlq, message->group));
	if (redrive->to || redrive->flags & SQSQ_INCLUDE_OVERTAKEN)
		return;
	may_stay(verdict, SQSQ_E_OVERTAKEN, target->was_small);
	must_stay(verdict, SQSQ_E_OVERTAKEN, is_overtaken_at_source(message));
	must_stay(verdict, SQSQ_E_LATER_LEASED, has_later_lease_at_source(message));
}

static void check_result(struct redrive *redrive, struct message *message,
			 const struct sqsq_redrive_result *result)
{
	struct queue *dlq = redrive->dlq, *target = redrive->to ?: message->source;
	struct verdict verdict = { .status = result->status };

	expect(strcmp(result->group, group_name(message->group)) == 0);
	expect_equal(result->target, target ? target->id : 0);
	must_stay(&verdict, SQSQ_E_IN_USE, is_in_use(dlq, message));
	must_stay(&verdict, SQSQ_E_NO_SOURCE, !target);
	must_stay(&verdict, SQSQ_E_TARGET_MISSING, target && target->destroyed);
	if (target && !target->destroyed) {
		must_stay(&verdict, SQSQ_E_TOO_BIG,
			  payload(message) > target->settings.max_message);
		if (dlq->fifo)
			judge_order(redrive, message, target, &verdict);
		if (is_refusal_for_room(result->status)) {
			check_refusal_for_room(target, result->status, payload(message));
			verdict.explained = true;
		}
	}
	expect(result->status == SQSQ_DONE ? !verdict.must_stay : verdict.explained);

	redrive->one_stayed[message->group] |= result->status != SQSQ_DONE;
	if (redrive->flags & SQSQ_DRY_RUN || !target)
		return;
	if (result->status == SQSQ_DONE) {
		check_room_for(target, payload(message));
		if (redrive->to)
			resend(dlq, message, target);
		else
			return_to_source(dlq, message);
	} else if (is_refusal_for_room(result->status) || result->status == -SQSQ_E_TOO_BIG) {
		redrive->blocked[message->group] = target;
	}
}

void step_redrive(struct client *client)
{
	static struct sqsq_redrive_result results[SQSQ_BATCH_MAX];
	struct queue *dlq = client->queue;
	int to_slot = one_in(4) ? (int)below(profile.queues) : -1, count;
	const char *to = to_slot < 0 ? NULL : queue_name(to_slot);
	int error = to ? target_error(dlq->name, to) : 0;
	struct redrive redrive = { .dlq = dlq, .to = to ? queue_named(to) : NULL };

	redrive.selection = random_selection(dlq);
	redrive.flags |= one_in(3) ? SQSQ_INCLUDE_OVERTAKEN : 0;
	redrive.flags |= one_in(8) ? SQSQ_DRY_RUN : 0;
	start_walk(client);
	client->peek_began = 0;
	do {
		count = sqsq_redrive(client->descriptor, &redrive.selection.selector, to,
				     redrive.flags, results, random_batch());
		trace("redrive q%ld to q%ld, flags %#lx: %ld", dlq->slot, to_slot, redrive.flags,
		      count);
		expect_equal(count < 0 ? count : 0, error);
		for (int i = 0; i < count; i++) {
			struct message *message = visit(client, &redrive.selection, results[i].id);

			trace("  m%ld: %ld", message->number, results[i].status);
			check_result(&redrive, message, &results[i]);
		}
		redrive.flags |= SQSQ_CONTINUE;
	} while (count > 0);
	if (!error)
		check_walk_is_complete(client, &redrive.selection, stamp());
}

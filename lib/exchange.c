// SPDX-License-Identifier: MIT
/* Deleting and sending in one step, and then receiving. */
#include <stdlib.h>

#include "pack.h"

struct exchange {
	struct sqsq *queue;
	const struct sqsq_exchange_options *options;
	unsigned int rebinds;	/* the sum over all its queues, at the last try */
	struct sqsq_exchange_args args;
	struct sqsq_target targets[SQSQ_TARGETS_MAX];
	struct sqsq_packer packers[SQSQ_TARGETS_MAX];
};

static void free_records(struct exchange *exchange)
{
	for (unsigned int i = 0; i < exchange->args.target_count; i++)
		if (unlikely(exchange->packers[i].heap))
			free(exchange->packers[i].heap);
}

static void clean_up(void *argument)
{
	struct exchange *exchange = argument;

	free_records(exchange);
	if (exchange->args.receive.max)
		sqsq_hand_back_unseen(exchange->queue);
}

static int pack_outputs(struct exchange *exchange, char *stack)
{
	const struct sqsq_exchange_options *options = exchange->options;
	size_t share = SQSQ_STACK_BUFFER / (options->output_count > 1 ? SQSQ_TARGETS_MAX : 1);

	if (unlikely(options->output_count > SQSQ_TARGETS_MAX))
		return -SQSQ_E_EXCHANGE;
	for (unsigned int i = 0; i < options->output_count; i++) {
		const struct sqsq_output *output = &options->outputs[i];
		struct sqsq_packer *packer = &exchange->packers[exchange->args.target_count];
		struct sqsq_target *target = &exchange->targets[exchange->args.target_count];
		const char *end;

		if (!output->count)
			continue;
		if (unlikely(output->count > SQSQ_EXCHANGE_MAX))
			return -SQSQ_E_EXCHANGE;
		exchange->args.target_count++;
		end = sqsq_pack(packer, stack + i * share, share, output->messages, output->count);
		if (unlikely(!end))
			return packer->error;
		*target = (struct sqsq_target){
			.fd = output->queue->fd,
			.count = output->count,
			.records = (uintptr_t)packer->start,
			.records_len = end - packer->start,
			.results = (uintptr_t)output->results,
		};
	}
	return 0;
}

static void set_statuses(const struct sqsq_exchange_options *options, int status)
{
	for (unsigned int i = 0; i < options->receive.delete_count; i++)
		options->receive.deletes[i].status = status;
	for (unsigned int i = 0; i < options->output_count; i++)
		if (options->outputs[i].results)
			sqsq_fail_all(options->outputs[i].results, options->outputs[i].count, status);
}

/* Returns 0 if it has waited for the queues, and so the exchange is worth repeating. */
static int rebind_all(struct exchange *exchange, int result)
{
	const struct sqsq_exchange_options *options = exchange->options;
	bool may_go_on = result == -SQSQ_E_STOPPED;
	unsigned int rebinds = 0;

	/* The eventfd that replaces a stopped queue's descriptor gives ENOTTY or EBADF. */
	if (result != -SQSQ_E_STOPPED && result != -ENOTTY && result != -EBADF)
		return result;
	/* The old module cannot be unloaded until all are closed, so only the second pass waits. */
	for (int waiting = 0; waiting < 2; waiting++) {
		for (unsigned int i = 0; i <= options->output_count; i++) {
			struct sqsq *queue = i ? options->outputs[i - 1].queue : exchange->queue;
			int err;

			may_go_on &= !queue || queue->binding;
			if (!queue || !queue->binding)
				continue;
			err = waiting ? sqsq_rebind(queue) : sqsq_try_to_rebind(queue);
			if (waiting && err)
				return err;
			rebinds += queue->rebinds;
		}
	}
	/* If no queue was bound again, the cause is a queue without SQSQ_REBIND. */
	if (!may_go_on && rebinds == exchange->rebinds)
		return result;
	exchange->rebinds = rebinds;
	return 0;
}

static int call_module(struct exchange *exchange)
{
	const struct sqsq_receive_args *receive = &exchange->args.receive;
	struct sqsq_call *call = &exchange->args.receive.call;
	int fd = exchange->queue->fd;

	call->error = 0;
	if (sqsq_can_be_canceled() &&
	    (exchange->args.room_wait_ns ||
	     (receive->max && (receive->wait_ns || !(call->flags & SQSQ_WAIT_GIVEN)))))
		return sqsq_cancelable_ioctl(fd, SQSQ_IOC_EXCHANGE, call, clean_up, exchange);
	return sqsq_ioctl(fd, SQSQ_IOC_EXCHANGE, call);
}

static int receive_alone(struct sqsq *queue, struct sqsq_receive_options options,
			 struct sqsq_message *messages, unsigned int max)
{
	options.delete_count = 0;
	return max ? sqsq_receive(queue, messages, max, &options) : 0;
}

int sqsq_exchange(struct sqsq *queue, const struct sqsq_exchange_options *options,
		  struct sqsq_message *messages, unsigned int max)
{
	_Alignas(8) char stack[SQSQ_STACK_BUFFER];
	/* The inbox must not be reallocated yet, because the outputs may point into it. */
	struct sqsq_inbox *inbox = max ? sqsq_ready_inbox(queue, max) : NULL;
	struct exchange exchange;
	struct sqsq_exchange_args *args = &exchange.args;
	int result;

	exchange.queue = queue;
	exchange.options = options;
	exchange.rebinds = 0;
	args->targets = (uintptr_t)exchange.targets;
	args->target_count = 0;
	args->reserved = 0;
	args->room_wait_ns = options->room_wait_ns;
	args->resume = 0;
	result = sqsq_fill_receive_args(&args->receive, max, &options->receive) ?:
		 pack_outputs(&exchange, stack);
	if (!result && !args->target_count && !options->receive.delete_count)
		return receive_alone(queue, options->receive, messages, max);
	args->receive.call.size = sizeof(*args);
	args->receive.max = inbox ? max : 0;
	if (inbox)
		args->receive.buffer = (struct sqsq_buffer){
			.address = (uintptr_t)inbox->buffer, .len = inbox->size,
		};

	/* The entries keep this status if the call fails before it gets to them, or is canceled. */
	set_statuses(options, -SQSQ_E_NOT_TRIED);
	if (!result)
		do
			result = call_module(&exchange);
		while (unlikely(result < 0) && !(result = rebind_all(&exchange, result)));
	free_records(&exchange);
	if (unlikely(result < 0)) {
		if (!queue->rebinds || result != -SQSQ_E_HANDLE)
			return result;
		sqsq_mark_stale_ops(options->receive.deletes, options->receive.delete_count);
		return -SQSQ_E_STALE;
	}
	if (result)
		sqsq_unpack(inbox, messages, result, max);
	else if (!inbox || args->receive.call.error == SQSQ_E_SHORT_BUFFER)
		result = receive_alone(queue, options->receive, messages, max);
	return result < 0 ? 0 : result;
}

// SPDX-License-Identifier: MIT
/* Sending a message or a batch. */
#include <stdlib.h>
#include <sys/param.h>

#include "pack.h"

int sqsq_fail_all(struct sqsq_send_result *results, unsigned int count, int error)
{
	for (unsigned int i = 0; results && i < count; i++)
		results[i] = (struct sqsq_send_result){ .status = error };
	return error;
}

/* Goes on with a batch whose first failure, after @done messages, was a stopped queue. */
static int send_rest(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		     struct sqsq_send_result *results, uint64_t wait_ns, int done)
{
	int result = sqsq_rebind(queue);

	results = results ? results + done : NULL;
	result = result ? sqsq_fail_all(results, count - done, result) :
			  sqsq_send_batch(queue, messages + done, count - done, results, wait_ns);
	return result < 0 ? done ?: result : done + result;
}

static inline __attribute__((always_inline))
int send(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
	 struct sqsq_send_result *results, uint64_t wait_ns, unsigned int flags)
{
	_Alignas(8) char stack[SQSQ_STACK_BUFFER];
	struct sqsq_send_args args = {
		.call = SQSQ_CALL(args, flags),
		.count = count,
		.results = (uintptr_t)results,
		.wait_ns = wait_ns,
	};
	struct sqsq_packer packer;
	const char *end;
	int result;

	if (unlikely(!count || count > SQSQ_BATCH_MAX))
		return sqsq_fail_all(results, count, -SQSQ_E_COUNT);
	if (results)
		results->status = SQSQ_PENDING;
	end = sqsq_pack(&packer, stack, sizeof(stack), messages, count);
	if (unlikely(!end)) {
		result = packer.error;
	} else {
		args.records = (uintptr_t)packer.start;
		args.records_len = end - packer.start;
		if (unlikely(args.wait_ns) && sqsq_can_be_canceled())
			result = sqsq_cancelable_ioctl(queue->fd, SQSQ_IOC_SEND, &args.call, free,
						       packer.heap);
		else
			result = sqsq_ioctl(queue->fd, SQSQ_IOC_SEND, &args.call);
	}
	if (unlikely(packer.heap))
		free(packer.heap);
	if (!flags && sqsq_should_rebind(queue, result < 0 ? result : -args.call.error))
		return send_rest(queue, messages, count, results, wait_ns, MAX(result, 0));
	if (unlikely(result < 0) && results && results->status == SQSQ_PENDING)
		return sqsq_fail_all(results, count, result);
	return result;
}

int sqsq_send_batch(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		    struct sqsq_send_result *results, uint64_t wait_ns)
{
	return send(queue, messages, count, results, wait_ns, 0);
}

int sqsq_send_and_open_ring(struct sqsq *queue, const struct sqsq_outgoing *message)
{
	return send(queue, message, 1, NULL, 0, SQSQ_OPEN_RING);
}

_Static_assert(SQSQ_DONE == 1, "one message sent reads as its status");

int sqsq_send(struct sqsq *queue, const struct sqsq_outgoing *message,
	      struct sqsq_send_result *result)
{
	struct sqsq_send_result own;

	/* A result is needed to spot a duplicate, but a message without a group is never one. */
	if (!result && !message->group)
		return sqsq_send_batch(queue, message, 1, NULL, 0);
	result = result ?: &own;
	sqsq_send_batch(queue, message, 1, result, 0);
	return result->status;
}

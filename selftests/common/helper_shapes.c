// SPDX-License-Identifier: GPL-2.0
#include "shapes.h"

#define AT(member) offsetof(struct request, member)
#define SHAPE(call, ...) { #call, SQSQ_IOC_##call, __VA_ARGS__ }
#define REPLY(pointer, count, entry) \
	.output = AT(pointer), .max = AT(count), .entry_size = sizeof(struct entry)

const struct shape shapes[SHAPES] = {
	SHAPE(BIND, .output = 0),
	SHAPE(LIST, REPLY(list.queues, list.max, sqsq_queue_info)),
	SHAPE(SET, .output = 0),
	SHAPE(STAT, .output = AT(stat.stat), .entry_size = sizeof(struct sqsq_stat)),
	SHAPE(PURGE, .output = 0),
	SHAPE(DESTROY, .output = 0),
	SHAPE(SEND, { AT(send.records) }, REPLY(send.results, send.count, sqsq_send_result)),
	SHAPE(RECEIVE, { AT(receive.deletes), AT(receive.attempt_id) },
	      .output = AT(receive.buffer.address), .max = AT(receive.max)),
	SHAPE(DELETE, .inputs = { AT(lease.ops) }),
	SHAPE(CHANGE_VISIBILITY, .inputs = { AT(lease.ops) }),
	SHAPE(REJECT, .inputs = { AT(lease.ops) }),
	SHAPE(EXCHANGE, { AT(receive.deletes), AT(exchange.targets) },
	      .output = AT(receive.buffer.address), .max = AT(receive.max)),
	SHAPE(PEEK, .output = AT(peek.buffer.address), .max = AT(peek.max)),
	SHAPE(GROUPS, REPLY(groups.groups, groups.max, sqsq_group_info)),
	SHAPE(REDRIVE, REPLY(redrive.results, redrive.max, sqsq_redrive_result)),
	SHAPE(CONTROL, .output = 0),
	SHAPE(PUBLISH, .output = 0),
	SHAPE(UNPUBLISH, .output = 0),
	SHAPE(TAG, .inputs = { AT(tag.set), AT(tag.remove) }),
	SHAPE(TAGS, .output = AT(read.buffer.address)),
	SHAPE(DUMP, .inputs = { AT(dump.names) }),
	SHAPE(DUMP_READ, .output = AT(read.buffer.address)),
	SHAPE(RESTORE, .inputs = { AT(restore.records) }),
	SHAPE(COMMIT, .output = 0),
	SHAPE(PROGRESS, .output = AT(progress.progress),
	      .entry_size = sizeof(struct sqsq_progress)),
};

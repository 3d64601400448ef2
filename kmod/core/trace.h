/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints: one for each change of state, under events/sqsq/ in tracefs. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sqsq

#if !defined(SQSQ_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SQSQ_TRACE_H

#include <linux/tracepoint.h>

#include "core/queue.h"

/* The macros that assign a __string() differ between kernels; these work on all. */
#define sqsq_text_field(name, len) __dynamic_array(char, name, (len) + 1)
#define sqsq_assign_text(name, text, len) \
	(((char *)memcpy(__get_dynamic_array(name), text, len))[len] = '\0')
#define sqsq_queue_field(q)	sqsq_text_field(queue, strlen((q)->info.name))
#define sqsq_assign_queue(q)	sqsq_assign_text(queue, (q)->info.name, strlen((q)->info.name))

DECLARE_EVENT_CLASS(sqsq_message_event,
	TP_PROTO(const struct sqsq_queue *q, const struct sqsq_message *message),
	TP_ARGS(q, message),
	TP_STRUCT__entry(
		sqsq_queue_field(q)
		sqsq_text_field(group, message->group->name_len)
		__field(u64, id_queue)
		__field(u64, id_sequence)
		__field(u64, sequence)
		__field(u32, receive_count)
		__field(u32, flags)
	),
	TP_fast_assign(
		sqsq_assign_queue(q);
		sqsq_assign_text(group, message->group->name, message->group->name_len);
		__entry->id_queue = sqsq_message_id(q, message).queue;
		__entry->id_sequence = sqsq_message_id(q, message).sequence;
		__entry->sequence = sqsq_sequence(message);
		__entry->receive_count = message->receive_count;
		__entry->flags = message->flags & SQSQ_HISTORY_FLAGS;
	),
	TP_printk("queue=%s group=%s id=%016llx-%llu sequence=%llu receive_count=%u flags=%s",
		  __get_str(queue), __get_str(group), __entry->id_queue, __entry->id_sequence,
		  __entry->sequence, __entry->receive_count,
		  __print_flags(__entry->flags, ",",
				{ SQSQ_MSG_LEASE_EXPIRED, "lease-expired" },
				{ SQSQ_MSG_RELEASED, "released" },
				{ SQSQ_MSG_HOLDER_CLOSED, "holder-closed" },
				{ SQSQ_MSG_REJECTED, "rejected" },
				{ SQSQ_MSG_SKIPPED, "skipped" },
				{ SQSQ_MSG_REPLAYED, "replayed" },
				{ SQSQ_MSG_DEAD_LETTER, "dead-letter" }))
);

#define SQSQ_MESSAGE_EVENT(name) \
	DEFINE_EVENT(sqsq_message_event, name, \
		     TP_PROTO(const struct sqsq_queue *q, const struct sqsq_message *message), \
		     TP_ARGS(q, message))

SQSQ_MESSAGE_EVENT(sqsq_send);		/* was queued */
SQSQ_MESSAGE_EVENT(sqsq_delay_end);	/* came out of its delay */
SQSQ_MESSAGE_EVENT(sqsq_receive);	/* was leased */
SQSQ_MESSAGE_EVENT(sqsq_undo);		/* was put back, as its receive failed */
SQSQ_MESSAGE_EVENT(sqsq_extend);	/* had the end of its lease moved */
SQSQ_MESSAGE_EVENT(sqsq_lease_end);	/* came back; its flags say why */
SQSQ_MESSAGE_EVENT(sqsq_delete);	/* was deleted */
SQSQ_MESSAGE_EVENT(sqsq_expire);	/* outlived the retention */
SQSQ_MESSAGE_EVENT(sqsq_reject);	/* was rejected by its consumer */
SQSQ_MESSAGE_EVENT(sqsq_hold);		/* was held */
SQSQ_MESSAGE_EVENT(sqsq_retry);		/* was freed from a hold */
SQSQ_MESSAGE_EVENT(sqsq_drop);		/* was dropped by an operator */
SQSQ_MESSAGE_EVENT(sqsq_dead_letter);	/* left for the dlq */
SQSQ_MESSAGE_EVENT(sqsq_redrive);	/* left a dlq */
SQSQ_MESSAGE_EVENT(sqsq_move_in);	/* arrived by either of those two moves */

DECLARE_EVENT_CLASS(sqsq_queue_event,
	TP_PROTO(const struct sqsq_queue *q),
	TP_ARGS(q),
	TP_STRUCT__entry(sqsq_queue_field(q)),
	TP_fast_assign(sqsq_assign_queue(q);),
	TP_printk("queue=%s", __get_str(queue))
);

#define SQSQ_QUEUE_EVENT(name) \
	DEFINE_EVENT(sqsq_queue_event, name, TP_PROTO(const struct sqsq_queue *q), TP_ARGS(q))

SQSQ_QUEUE_EVENT(sqsq_create);
SQSQ_QUEUE_EVENT(sqsq_set);
SQSQ_QUEUE_EVENT(sqsq_purge);
SQSQ_QUEUE_EVENT(sqsq_destroy);

/* A send was dropped. The sequence number is the original's. */
TRACE_EVENT(sqsq_duplicate,
	TP_PROTO(const struct sqsq_queue *q, u64 sequence, const char *group,
		 unsigned int group_len, const char *dedup_id, unsigned int dedup_id_len),
	TP_ARGS(q, sequence, group, group_len, dedup_id, dedup_id_len),
	TP_STRUCT__entry(
		sqsq_queue_field(q)
		sqsq_text_field(group, group_len)
		sqsq_text_field(dedup_id, dedup_id_len)
		__field(u64, sequence)
	),
	TP_fast_assign(
		sqsq_assign_queue(q);
		sqsq_assign_text(group, group, group_len);
		sqsq_assign_text(dedup_id, dedup_id, dedup_id_len);
		__entry->sequence = sequence;
	),
	TP_printk("queue=%s group=%s dedup_id=%s sequence=%llu", __get_str(queue),
		  __get_str(group), __get_str(dedup_id), __entry->sequence)
);

/* A pause or a resume: of the whole queue, if the group is empty. */
TRACE_EVENT(sqsq_pause,
	TP_PROTO(const struct sqsq_queue *q, const char *group, bool paused),
	TP_ARGS(q, group, paused),
	TP_STRUCT__entry(
		sqsq_queue_field(q)
		sqsq_text_field(group, strlen(group))
		__field(bool, paused)
	),
	TP_fast_assign(
		sqsq_assign_queue(q);
		sqsq_assign_text(group, group, strlen(group));
		__entry->paused = paused;
	),
	TP_printk("queue=%s group=%s paused=%d", __get_str(queue), __get_str(group),
		  __entry->paused)
);

/* The timer's work has started. */
TRACE_EVENT(sqsq_timer,
	TP_PROTO(const struct sqsq_queue *q, u64 late_ns),
	TP_ARGS(q, late_ns),
	TP_STRUCT__entry(
		sqsq_queue_field(q)
		__field(u64, late_ns)
	),
	TP_fast_assign(
		sqsq_assign_queue(q);
		__entry->late_ns = late_ns;
	),
	TP_printk("queue=%s late_ns=%llu", __get_str(queue), __entry->late_ns)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Transfers
 *
 * A transfer is one dump or one restore. It belongs to a descriptor, so it ends
 * however its process does.
 *
 * When queues move to or from a file, two things must change together: whether the
 * file exists, and whether the queues do. A process can be killed between any two
 * calls, so it makes only one of the changes, a link or an unlink, while the queues
 * are stopped. The close then looks at the file and makes the other change: if the
 * file has a name the queues go, and if it has none they go on.
 *
 * Every field here is under sqsq_file.extension_lock.
 */
#ifndef SQSQ_TRANSFER_H
#define SQSQ_TRANSFER_H

#include <linux/sizes.h>

#include "../uapi/sqsq_dump.h"
#include "dev/names.h"

/* Without sleeping, only single pages are easy to come by. */
#define SQSQ_ATOMIC_PIECE_SIZE SZ_4K

/* Whole records of a dump. A large body is not copied: its record ends a piece, which pins it. */
struct sqsq_piece {
	struct list_head link;
	struct sqsq_body *body;		/* a reference, or NULL */
	struct sqsq_account *payer;	/* a reference, or NULL */
	u32 cost;			/* what that has been charged */
	u32 len;			/* without the body */
	u32 messages;
	u8 records[] __aligned(8);
};

/* A dump's records on their way to user space. */
struct sqsq_stream {
	struct list_head sealed;
	struct sqsq_piece *open;	/* or NULL */
	bool atomic;			/* it is written under a spinlock */
	struct sqsq_account *payer;	/* for each piece that is sealed, or NULL */
	struct sqsq_piece *spare;	/* for the next piece of such a stream, or NULL */
};

/* The part of a message's record that a save may have to take from an earlier moment. */
struct sqsq_message_status {
	ktime_t delay_end;		/* of a delayed standard message, or else zero */
	u64 first_received_ns;
	u32 receive_count;
	u16 tries;
	u16 reason;			/* one of SQSQ_END_REASONS, or zero */
	u8 state;
	bool after_gap;
};

/* How far the records of a frozen or stopped queue have been written. */
struct sqsq_encoder {
	struct sqsq_queue *q;
	ktime_t now;			/* what ages count back from */
	bool kept;			/* for the keeper, which needs none of the rest */
	u32 tags_done;			/* in bytes */
	unsigned long heads_left;	/* groups with messages that are still to come */
	struct sqsq_message *search;	/* for their heads, in the order of arrival */
	enum sqsq_place list;		/* then the empty groups: of this list, */
	struct list_head *listed;	/* after this entry */
	struct sqsq_message *message;	/* the next of the present group */
	struct sqsq_dedup_block *block;
};

/* A queue that is being made from records. It is stopped and in no registry meanwhile. */
struct sqsq_decoder {
	struct sqsq_queue *q;		/* or NULL */
	ktime_t now;			/* when it was made */
	struct sqsq_dump_kept kept;	/* zero unless it comes from the keeper's store */
	bool has_records;		/* besides its own */
	struct sqsq_group *group;	/* that messages go to; it may still be idle */
	bool gap;			/* for @group, once it has all its messages */
	u64 last_untouched;		/* the number of its last message without a history */
	u64 last_sequence;		/* of the last message */
	bool out_of_sequence;		/* a lower one has followed a higher */
	u64 last_dedup_id;		/* the sequence number of that */
	u64 other_scope;
};

/* A queue that is in a transfer. */
struct sqsq_member {
	struct list_head link;
	struct sqsq_queue *q;		/* a reference */
	ktime_t quiesced;		/* dump: when it was frozen or stopped, or zero */
	struct sqsq_journal *journal;	/* dump: if it is copied while it runs */
	bool published;			/* restore: it is to be */
	struct sqsq_dump_kept kept;	/* restore: as in the decoder */
	ktime_t decoded;		/* restore: the decoder's @now */
	bool registered;		/* restore */
	struct sqsq_queue *replaced;	/* restore: stopped, out of the registry; a reference */
	bool took_device;		/* from @replaced */
};

enum sqsq_transfer_stage {
	SQSQ_UNUSED,
	SQSQ_DUMPING,
	SQSQ_DUMPED,		/* every record has been read */
	SQSQ_RESTORING,
	SQSQ_RESTORED,		/* every record has been written */
	SQSQ_COMMITTED,
	SQSQ_KEEPING,		/* no dump or restore: this is the keeper's descriptor */
	SQSQ_FAILED,		/* it has no members left */
};

struct sqsq_transfer {
	struct net *net;		/* the descriptor's */
	enum sqsq_transfer_stage stage;
	struct list_head members;	/* in the order of their names */
	struct file *file;		/* a reference; NULL if the queues are only copied */
	struct sqsq_progress progress;

	struct {
		struct sqsq_stream stream;
		struct sqsq_member *member;	/* being encoded, or NULL */
		struct sqsq_encoder encoder;
		bool encoded;			/* the end is in the stream */
	} dump;

	struct {
		u32 version;			/* zero before the first record */
		u64 taken_ns;
		u64 queues_done;
		struct sqsq_decoder decoder;
	} restore;
};

/* transfer.c */
extern const struct sqsq_extension sqsq_snapshot_extension;
struct sqsq_member *sqsq_transfer_add(struct sqsq_transfer *transfer, struct sqsq_queue *q);
void sqsq_transfer_drop(struct sqsq_member *member);
bool sqsq_transfer_has(struct sqsq_transfer *transfer, const struct sqsq_queue *q);
int sqsq_transfer_set_file(struct sqsq_transfer *transfer, int fd, unsigned int links);
bool sqsq_transfer_is_in_file(const struct sqsq_transfer *transfer);
void sqsq_queue_resume(struct sqsq_queue *q);

/* dump.c, encode.c and stream.c */
int sqsq_dump_begin(struct sqsq_transfer *transfer, const struct sqsq_dump_args *args);
int sqsq_dump_read(struct sqsq_transfer *transfer, const struct sqsq_buffer *buffer,
		   u32 __user *needed);
void sqsq_dump_end(struct sqsq_transfer *transfer);
int sqsq_encode_queue(struct sqsq_encoder *encoder, struct sqsq_stream *stream,
		      struct sqsq_queue *q, ktime_t now);
int sqsq_encode_next(struct sqsq_encoder *encoder, struct sqsq_stream *stream);
int sqsq_encode_queue_record(struct sqsq_stream *stream, const struct sqsq_queue *q,
			     const struct sqsq_counters *counters);
int sqsq_encode_chaos(struct sqsq_stream *stream, const struct sqsq_queue *q);
int sqsq_encode_tag(struct sqsq_stream *stream, const struct sqsq_tags *tags, u32 *done);
void sqsq_encode_group(const struct sqsq_encoder *encoder, struct sqsq_dump_group *record,
		       const struct sqsq_group *group);
struct sqsq_message_status sqsq_present_status(const struct sqsq_queue *q,
					       const struct sqsq_message *message);
int sqsq_encode_message(const struct sqsq_encoder *encoder, struct sqsq_stream *stream,
			const struct sqsq_message *message, struct sqsq_message_status status);
int sqsq_encode_dedup_ids(const struct sqsq_encoder *encoder, struct sqsq_stream *stream,
			  const struct sqsq_dedup_id *ids, unsigned int count);
u32 sqsq_encode_queue_flags(const struct sqsq_queue *q);
void sqsq_stream_init(struct sqsq_stream *stream, bool atomic);
struct sqsq_piece *sqsq_stream_make_spare(void);
void sqsq_stream_close_piece(struct sqsq_stream *stream);
void sqsq_stream_move(struct sqsq_stream *stream, struct list_head *pieces);
int sqsq_piece_to_user(const struct sqsq_piece *piece, u8 __user *to);
void sqsq_pieces_free(struct list_head *pieces);
void *sqsq_stream_add(struct sqsq_stream *stream, size_t size);
void sqsq_stream_seal(struct sqsq_stream *stream, struct sqsq_body *body);
size_t sqsq_stream_next_size(struct sqsq_stream *stream);
int sqsq_stream_take(struct sqsq_stream *stream, u8 __user *to);
void sqsq_stream_clear(struct sqsq_stream *stream);

/* restore.c and commit.c */
int sqsq_restore_write(struct sqsq_transfer *transfer, const u8 __user *records, u32 len);
int sqsq_commit(struct sqsq_transfer *transfer, const struct sqsq_commit_args *args);
int sqsq_commit_foresee(struct net *net, const struct sqsq_queue *q);
void sqsq_queue_restart(struct net *net, struct sqsq_queue *q);
void sqsq_commit_end(struct sqsq_transfer *transfer);

/*
 * decode.c and decode_message.c. Each refuses with SQSQ_E_DAMAGED whatever the rest of
 * the module could not rely on, and leaves a queue that can be torn down. They read up
 * to SQSQ_DECODE_MAX of a record from kernel memory, and 8 more bytes must be readable.
 */
#define SQSQ_DECODE_MAX 2048

int sqsq_decode_queue(struct sqsq_decoder *decoder, const struct sqsq_dump_queue *record,
		      u32 version);
int sqsq_decode_chaos(struct sqsq_decoder *decoder, const struct sqsq_dump_chaos *record);
int sqsq_decode_kept(struct sqsq_decoder *decoder, const struct sqsq_dump_kept *record);
int sqsq_decode_tag(struct sqsq_decoder *decoder, const struct sqsq_dump_head *head, size_t size);
int sqsq_decode_group(struct sqsq_decoder *decoder, const struct sqsq_dump_group *record,
		      size_t size);
int sqsq_decode_message(struct sqsq_decoder *decoder, const struct sqsq_dump_message *record,
			size_t size, const u8 __user *user);
int sqsq_decode_dedup(struct sqsq_decoder *decoder, const struct sqsq_dump_head *head, size_t size);
int sqsq_decode_finish(struct sqsq_decoder *decoder);
void sqsq_decode_end_group(struct sqsq_decoder *decoder);
struct sqsq_account *sqsq_decode_payer(__le32 user);

/* Notes which queue an error from here on is about: none, if @name is empty. */
static inline void sqsq_transfer_at(struct sqsq_transfer *transfer, const char *name)
{
	strscpy_pad(transfer->progress.name, name, sizeof(transfer->progress.name));
}

static inline struct sqsq_dump_head sqsq_dump_head(enum sqsq_dump_type type, size_t size)
{
	return (struct sqsq_dump_head){ cpu_to_le32(size), cpu_to_le32(type) };
}

/* Its messages, in any state. */
static inline u64 sqsq_queue_depth(const struct sqsq_queue *q)
{
	unsigned int state;
	u64 depth = 0;

	for (state = 0; state < SQSQ_STATES; state++)
		depth += q->count[state];
	return depth;
}

/* The index after the block's last id. */
static inline unsigned int sqsq_dedup_block_end(const struct sqsq_dedup *dedup,
						const struct sqsq_dedup_block *block)
{
	return SQSQ_DEDUP_BLOCK_IDS - (block == dedup->newest ? dedup->unused : 0);
}

/* The sequence number that the newest dedup id was sent with, or zero. */
static inline u64 sqsq_dedup_newest(const struct sqsq_dedup *dedup)
{
	if (!dedup->newest)
		return 0;
	return dedup->newest->ids[sqsq_dedup_block_end(dedup, dedup->newest) - 1].sequence;
}

static inline size_t sqsq_piece_size(const struct sqsq_piece *piece)
{
	return piece->len + (piece->body ? sqsq_body_fields_size(piece->body) : 0);
}

static inline size_t sqsq_dump_group_size(const struct sqsq_group *group)
{
	return sizeof(struct sqsq_dump_group) + SQSQ_FIELD_SIZE(group->name_len);
}

static inline __le64 sqsq_encode_age(const struct sqsq_encoder *encoder, ktime_t time)
{
	return cpu_to_le64(clamp_t(s64, encoder->now - time, 0, SQSQ_DUMP_NUMBER_MAX));
}

/* The way back, for an @age that is at most SQSQ_DUMP_NUMBER_MAX. It is never in the future. */
static inline ktime_t sqsq_decode_age(const struct sqsq_decoder *decoder, u64 age)
{
	return decoder->now - (age - min(age, le64_to_cpu(decoder->kept.clock)));
}

/* The bytes between a message's record, which has these @flags, and its fields. */
static inline size_t sqsq_dump_past_size(u16 flags)
{
	return (flags & SQSQ_DUMP_HAS_HISTORY ? sizeof(struct sqsq_dump_history) : 0) +
	       (flags & SQSQ_DUMP_HAS_ORIGIN ? sizeof(struct sqsq_dump_origin) : 0);
}

#endif

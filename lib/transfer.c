// SPDX-License-Identifier: MIT
/* Dump, restore, and the keeper's saves. */
#include <stdlib.h>

#include "internal.h"

/* This is large enough to need few calls, and small enough for the processor's cache. */
#define READ_SIZE (256 << 10)

struct sqsq_transfer {
	int fd;
	struct sqsq_inboxes inboxes;
};

int sqsq_transfer_open(struct sqsq_transfer **transfer)
{
	int fd = sqsq_open_device();

	*transfer = NULL;
	if (fd < 0)
		return fd;
	*transfer = calloc(1, sizeof(**transfer));
	if (!*transfer) {
		sqsq_close_fd(fd);
		return -ENOMEM;
	}
	(*transfer)->fd = fd;
	return 0;
}

void sqsq_transfer_close(struct sqsq_transfer *transfer)
{
	if (!transfer)
		return;
	sqsq_close_fd(transfer->fd);
	sqsq_free_inboxes(&transfer->inboxes);
	free(transfer);
}

int sqsq_get_progress(struct sqsq_transfer *transfer, struct sqsq_progress *progress)
{
	struct sqsq_progress_args args = {
		.call = SQSQ_CALL(args, 0),
		.progress = (uintptr_t)progress,
	};

	return sqsq_ioctl(transfer->fd, SQSQ_IOC_PROGRESS, &args.call);
}

int sqsq_dump_begin(struct sqsq_transfer *transfer, const char *const *names, unsigned int count,
		    int file)
{
	struct sqsq_dump_args args = {
		.call = SQSQ_CALL(args, file == SQSQ_COPY ? 0 : SQSQ_MOVE),
		.count = count,
		.file = file == SQSQ_COPY ? 0 : file,
	};
	char (*fields)[SQSQ_NAME_SIZE];
	int err = 0;

	if (count > SQSQ_BATCH_MAX)
		return -SQSQ_E_COUNT;
	fields = calloc(count + 1, sizeof(*fields));
	if (!fields)
		return -ENOMEM;
	for (unsigned int i = 0; i < count && !err; i++)
		err = sqsq_put_name(fields[i], names[i]);
	args.names = (uintptr_t)fields;
	if (!err)
		err = sqsq_ioctl(transfer->fd, SQSQ_IOC_DUMP, &args.call);
	free(fields);
	return err;
}

int sqsq_dump_read(struct sqsq_transfer *transfer, const void **records)
{
	struct sqsq_read_args args = { .buffer.out_needed = READ_SIZE };
	struct sqsq_inbox *inbox = sqsq_get_inbox(&transfer->inboxes);
	int result;

	if (!inbox)
		return -ENOMEM;
	do {
		if (args.buffer.out_needed > inbox->size &&
		    sqsq_resize_inbox(inbox, args.buffer.out_needed))
			return -ENOMEM;
		args = (struct sqsq_read_args){
			.call = SQSQ_CALL(args, 0),
			.buffer.address = (uintptr_t)inbox->buffer,
			.buffer.len = inbox->size,
		};
		result = sqsq_ioctl(transfer->fd, SQSQ_IOC_DUMP_READ, &args.call);
	} while (result == -SQSQ_E_SHORT_BUFFER);
	*records = inbox->buffer;
	return result;
}

int sqsq_restore_write(struct sqsq_transfer *transfer, const void *records, uint32_t len)
{
	struct sqsq_restore_args args = {
		.call = SQSQ_CALL(args, 0),
		.records = (uintptr_t)records,
		.len = len,
	};

	return sqsq_ioctl(transfer->fd, SQSQ_IOC_RESTORE, &args.call);
}

int sqsq_restore_commit(struct sqsq_transfer *transfer, int file)
{
	struct sqsq_commit_args args = {
		.call = SQSQ_CALL(args, file == SQSQ_COPY ? 0 : SQSQ_MOVE),
		.file = file == SQSQ_COPY ? 0 : file,
	};

	return sqsq_ioctl(transfer->fd, SQSQ_IOC_COMMIT, &args.call);
}

int sqsq_restore_commit_kept(struct sqsq_transfer *transfer)
{
	struct sqsq_commit_args args = { .call = SQSQ_CALL(args, SQSQ_FROM_STORE) };

	return sqsq_ioctl(transfer->fd, SQSQ_IOC_COMMIT, &args.call);
}

int sqsq_keep(struct sqsq_transfer *transfer, uint64_t *session, uint64_t mark)
{
	struct sqsq_keep_args args = {
		.call = SQSQ_CALL(args, 0),
		.session = *session,
		.mark = mark,
	};
	int err = sqsq_ioctl(transfer->fd, SQSQ_IOC_KEEP, &args.call);

	if (!err)
		*session = args.out_session;
	return err;
}

int sqsq_save_begin(struct sqsq_transfer *transfer, unsigned int flags, uint64_t wait_ns)
{
	struct sqsq_save_args args = { .call = SQSQ_CALL(args, flags), .wait_ns = wait_ns };

	return sqsq_ioctl(transfer->fd, SQSQ_IOC_SAVE, &args.call);
}

int sqsq_save_end(struct sqsq_transfer *transfer, unsigned int flags, uint64_t mark,
		  uint64_t unrestored)
{
	struct sqsq_saved_args args = {
		.call = SQSQ_CALL(args, flags),
		.mark = mark,
		.unrestored = unrestored,
	};

	return sqsq_ioctl(transfer->fd, SQSQ_IOC_SAVED, &args.call);
}

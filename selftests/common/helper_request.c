// SPDX-License-Identifier: GPL-2.0
/* Raw ioctls, for what the library never sends. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sqsq_dump.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "helpers.h"

/* Makes @member of the union the argument, with the fields given. */
#define ARGUMENT(member, ...) \
	(request->member = (typeof(request->member)){ \
		.call.size = sizeof(request->member), __VA_ARGS__ })

static void restore_no_queues(struct request *request)
{
	static struct {
		struct sqsq_dump_start start;
		struct sqsq_dump_head end;
	} dump;

	dump.start.head.size = htole32(sizeof(dump.start));
	dump.start.head.type = htole32(SQSQ_DUMP_START);
	dump.start.version = htole32(SQSQ_DUMP_VERSION);
	dump.end = (struct sqsq_dump_head){ htole32(sizeof(dump.end)), htole32(SQSQ_DUMP_END) };
	ARGUMENT(restore, .records = (uintptr_t)&dump, .len = sizeof(dump));
}

static void fill_in_argument(struct request *request)
{
	static const char name[SQSQ_NAME_SIZE] = PREFIX;
	uintptr_t output = (uintptr_t)request->output;
	struct sqsq_buffer buffer = { .address = output, .len = sizeof(request->output) };

	switch (request->number) {
	case SQSQ_IOC_BIND:
		ARGUMENT(bind, .name = PREFIX);
		break;
	case SQSQ_IOC_LIST:
		ARGUMENT(list, .queues = output, .max = 1);
		break;
	case SQSQ_IOC_SET:
		ARGUMENT(set, .settings.visibility_ns = SQSQ_HOUR);
		break;
	case SQSQ_IOC_STAT:
		ARGUMENT(stat, .stat = output);
		break;
	case SQSQ_IOC_SEND:
		ARGUMENT(send, .records = (uintptr_t)request->records, .count = 1,
			 .records_len = sizeof(request->records[0]), .results = output);
		break;
	case SQSQ_IOC_RECEIVE:
		ARGUMENT(receive, .buffer = buffer, .deletes = (uintptr_t)&request->op);
		break;
	case SQSQ_IOC_DELETE:
	case SQSQ_IOC_CHANGE_VISIBILITY:
	case SQSQ_IOC_REJECT:
		ARGUMENT(lease, .ops = (uintptr_t)&request->op, .count = 1);
		break;
	case SQSQ_IOC_EXCHANGE:
		request->exchange = (struct sqsq_exchange_args){
			.receive = {
				.call.size = sizeof(request->exchange), .buffer = buffer,
				.deletes = (uintptr_t)&request->op, .delete_count = 1,
			},
			.targets = (uintptr_t)request->targets,
		};
		break;
	case SQSQ_IOC_PEEK:
		ARGUMENT(peek, .buffer = buffer, .max = 1);
		break;
	case SQSQ_IOC_GROUPS:
		ARGUMENT(groups, .groups = output, .max = 1);
		break;
	case SQSQ_IOC_REDRIVE:
		ARGUMENT(redrive, .results = output, .max = 1);
		break;
	case SQSQ_IOC_CONTROL:
		ARGUMENT(control, .action = SQSQ_CONTROL_PAUSE);
		break;
	case SQSQ_IOC_TAG:
		ARGUMENT(tag, .set = (uintptr_t)"key\0value", .set_len = sizeof("key\0value"));
		break;
	case SQSQ_IOC_TAGS:
	case SQSQ_IOC_DUMP_READ:
		ARGUMENT(read, .buffer = buffer);
		break;
	case SQSQ_IOC_DUMP:
		ARGUMENT(dump, .names = (uintptr_t)name, .count = 1);
		break;
	case SQSQ_IOC_RESTORE:
		restore_no_queues(request);
		break;
	case SQSQ_IOC_COMMIT:
		ARGUMENT(commit, .file = 0);
		break;
	case SQSQ_IOC_PROGRESS:
		ARGUMENT(progress, .progress = output);
		break;
	default:
		request->call.size = sizeof(request->call);
	}
}

struct request *new_request(unsigned long number)
{
	/* Shared, so that a parent can read what the module told its child. */
	struct request *request = shared(sizeof(*request));

	request->number = number;
	fill_in_argument(request);
	for (int i = 0; i < 3; i++) {
		struct packed_word *word = &request->records[i];

		word->header = (struct sqsq_send_record){ .group_len = 1, .body_len = 2 };
		snprintf(word->bytes, sizeof(word->bytes), "aa%d", i + 1);
	}
	memset(request->output, 0xff, sizeof(request->output));
	return request;
}

int submit_to(int fd, struct request *request)
{
	int result;

	request->call.error = 0;
	result = ioctl(fd, request->number, &request->call);
	if (result >= 0)
		return result;
	if (!request->call.error && errno != EINTR)
		give_up("a call failed with \"%s\" and left sqsq_call.error zero", strerror(errno));
	return -(request->call.error ?: errno);
}

int submit(struct sqsq *queue, struct request *request)
{
	return submit_to(sqsq_fd(queue), request);
}

int open_device(void)
{
	return (int)must(open(SQSQ_DEVICE, O_RDWR | O_CLOEXEC));
}

int open_device_for(unsigned long number)
{
	int fd = open_device();
	struct request *first;

	if (number != SQSQ_IOC_DUMP_READ && number != SQSQ_IOC_COMMIT)
		return fd;
	first = new_request(number == SQSQ_IOC_COMMIT ? SQSQ_IOC_RESTORE : SQSQ_IOC_DUMP);
	if (first->number == SQSQ_IOC_DUMP)
		first->dump.count = 0;
	must(submit_to(fd, first));
	munmap(first, sizeof(*first));
	return fd;
}

int errno_of(int error)
{
	static const int other_than_einval[][2] = {
		{ SQSQ_E_NEWER, E2BIG },		{ SQSQ_E_SHORT_BUFFER, ENOBUFS },
		{ SQSQ_E_NO_QUEUE, ENOENT },		{ SQSQ_E_EXISTS, EEXIST },
		{ SQSQ_E_OTHER_OWNER, EEXIST },		{ SQSQ_E_DIFFERENT, EEXIST },
		{ SQSQ_E_DENIED, EACCES },		{ SQSQ_E_NOT_BOUND, ENOTCONN },
		{ SQSQ_E_BOUND, EISCONN },		{ SQSQ_E_DESTROYED, EIDRM },
		{ SQSQ_E_NOT_ROOT, EPERM },		{ SQSQ_E_NODE_TAKEN, EEXIST },
		{ SQSQ_E_TOO_BIG, EMSGSIZE },		{ SQSQ_E_NEVER_FITS, EMSGSIZE },
		{ SQSQ_E_FULL, EAGAIN },		{ SQSQ_E_IN_FLIGHT, EBUSY },
		{ SQSQ_E_USER_QUOTA, EDQUOT },		{ SQSQ_E_MODULE_QUOTA, EDQUOT },
		{ SQSQ_E_QUEUE_QUOTA, EDQUOT },		{ SQSQ_E_WALKS, EBUSY },
		{ SQSQ_E_PAUSES, ENOSPC },		{ SQSQ_E_STALE, ESTALE },
		{ SQSQ_E_GONE, ENOMSG },		{ SQSQ_E_LEASE_CAP, ERANGE },
		{ SQSQ_E_TARGET_MISSING, ENOENT },	{ SQSQ_E_TARGET_DENIED, EACCES },
		{ SQSQ_E_CANCELED, ECANCELED },
		{ SQSQ_E_STOPPED, ESHUTDOWN },		{ SQSQ_E_TAGS, ENOSPC },
		{ SQSQ_E_NOT_EMPTY, ENOTEMPTY },	{ SQSQ_E_NEWER_IDS, ENOTEMPTY },
		{ SQSQ_E_NO_KEEPER, ENOLINK },		{ SQSQ_E_UNSAVED, ETIMEDOUT },
		{ SQSQ_E_KEPT, EBUSY },			{ SQSQ_E_NODES, ENOSPC },
		{ SQSQ_E_NOT_TRIED, ECANCELED },	{ SQSQ_E_PRESENT, EEXIST },
		{ SQSQ_E_OVERTAKEN, EBUSY },		{ SQSQ_E_LATER_LEASED, EBUSY },
		{ SQSQ_E_IN_USE, EBUSY },		{ SQSQ_E_BEHIND, EBUSY },
		{ SQSQ_E_RECOVERED, EEXIST },
	};

	for (size_t i = 0; i < sizeof(other_than_einval) / sizeof(*other_than_einval); i++)
		if (other_than_einval[i][0] == error)
			return other_than_einval[i][1];
	return error < SQSQ_E_SIZE ? error : EINVAL;
}

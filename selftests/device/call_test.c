// SPDX-License-Identifier: GPL-2.0
/* The rules that hold for every ioctl. Each case spoils one field of a valid request. */
#include <sys/ioctl.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"

#define AT(member) offsetof(struct request, member)
#define ANY_RIGHT (SQSQ_READ | SQSQ_WRITE | SQSQ_MANAGE)

FIXTURE(call)
{
	struct sqsq *queue;
	struct request *request;
	int fd;
};

FIXTURE_VARIANT(call)
{
	unsigned long number;
	unsigned int right;	/* zero if it needs no bind */
	/* Offsets of the fields that it has */
	size_t count, reserved, pointer;
	size_t oldest_size;	/* if its argument has grown */
};

#define CALL(name, ...) FIXTURE_VARIANT_ADD(call, name) { .number = SQSQ_IOC_##name, __VA_ARGS__ }
#define LEASE_CALL(name) CALL(name, SQSQ_READ, AT(lease.count), AT(lease.reserved), AT(lease.ops))

CALL(BIND, .reserved = AT(bind.settings.reserved));
CALL(LIST, 0, AT(list.max), AT(list.reserved), AT(list.queues));
CALL(SET, SQSQ_MANAGE, .reserved = AT(set.settings.reserved));
CALL(STAT, ANY_RIGHT, .reserved = AT(stat.reserved), AT(stat.stat), .oldest_size = 16);
CALL(PURGE, .right = SQSQ_MANAGE);
CALL(DESTROY, .right = SQSQ_MANAGE);
CALL(SEND, SQSQ_WRITE, AT(send.count), AT(records[0].header.reserved), AT(send.records));
CALL(RECEIVE, SQSQ_READ, .reserved = AT(receive.reserved), AT(receive.buffer.address));
LEASE_CALL(DELETE);
LEASE_CALL(CHANGE_VISIBILITY);
LEASE_CALL(REJECT);
CALL(EXCHANGE, SQSQ_READ, .reserved = AT(exchange.reserved), AT(receive.deletes));
CALL(PEEK, SQSQ_READ, AT(peek.max), AT(peek.reserved), AT(peek.buffer.address));
CALL(GROUPS, SQSQ_READ, AT(groups.max), AT(groups.reserved), AT(groups.groups));
CALL(REDRIVE, SQSQ_READ, AT(redrive.max), AT(redrive.reserved), AT(redrive.results));
CALL(CONTROL, SQSQ_MANAGE, .reserved = AT(control.reserved));
CALL(TAG, SQSQ_MANAGE, .pointer = AT(tag.set));
CALL(TAGS, ANY_RIGHT, .pointer = AT(read.buffer.address));
CALL(DUMP, .reserved = AT(dump.file), AT(dump.names));
CALL(DUMP_READ, .pointer = AT(read.buffer.address));
CALL(RESTORE, .reserved = AT(restore.reserved), AT(restore.records));
CALL(COMMIT, .reserved = AT(commit.reserved));
CALL(PROGRESS, .pointer = AT(progress.progress));

/* The queue has a leased and a ready message, so that every call has something to do. */
FIXTURE_SETUP(call)
{
	destroy_test_queues();
	self->queue = create(PREFIX);
	put_and_take(self->queue, "leased1");
	put(self->queue, "ready1");
	set_tag(self->queue, "team", "billing");
	self->request = new_request(variant->number);
	self->request->op.handle = *handle_of("leased1");
	self->fd = variant->right ? sqsq_fd(self->queue) : open_device_for(variant->number);
}

FIXTURE_TEARDOWN_PARENT(call)
{
	destroy_test_queues();
}

/* With @value in the 32 bits at @offset the call is refused. Offset 0 is no field. */
static void assert_spoils(struct __test_metadata *_metadata, FIXTURE_DATA(call) *self,
			  size_t offset, uint32_t value, int error)
{
	struct request valid = *self->request;

	if (!offset)
		return;
	memcpy((char *)self->request + offset, &value, sizeof(value));
	ASSERT_REFUSED(self->queue, error, submit_to(self->fd, self->request));
	*self->request = valid;
}

TEST_F(call, refuses_a_bad_field_and_changes_nothing)
{
	assert_spoils(_metadata, self, AT(call.flags), 1U << 31, SQSQ_E_FLAGS);
	assert_spoils(_metadata, self, AT(call.flags), 1U << 4, SQSQ_E_FLAGS);
	assert_spoils(_metadata, self, variant->reserved, 1, SQSQ_E_RESERVED);
	assert_spoils(_metadata, self, variant->count, 0, SQSQ_E_COUNT);
	assert_spoils(_metadata, self, variant->count, SQSQ_BATCH_MAX + 1, SQSQ_E_COUNT);
	assert_spoils(_metadata, self, variant->count, UINT32_MAX, SQSQ_E_COUNT);
	if (variant->pointer) {
		__u64 *pointer = (__u64 *)((char *)self->request + variant->pointer);
		__u64 valid = *pointer;

		*pointer = BAD_POINTER;
		ASSERT_REFUSED(self->queue, EFAULT, submit_to(self->fd, self->request));
		*pointer = valid;
		/* A fault ends a dump or a restore. */
		if (!variant->right)
			self->fd = open_device_for(variant->number);
	}
	ASSERT_LE(0, submit_to(self->fd, self->request));
}

TEST_F(call, takes_a_longer_argument_only_if_the_excess_is_zero)
{
	struct request *request = self->request;
	size_t size = request->call.size;

	ASSERT_REFUSED(self->queue, EFAULT,
		       ioctl(self->fd, variant->number, BAD_POINTER) < 0 ? -errno : 0);
	request->call.size = (variant->oldest_size ?: size) - 1;
	ASSERT_REFUSED(self->queue, SQSQ_E_SIZE, submit_to(self->fd, request));
	request->call.size = 0;
	ASSERT_REFUSED(self->queue, SQSQ_E_SIZE, submit_to(self->fd, request));
	request->call.size = sizeof(request->bytes);
	assert_spoils(_metadata, self, AT(bytes) + size, 1, SQSQ_E_NEWER);
	assert_spoils(_metadata, self, AT(bytes[508]), 1U << 31, SQSQ_E_NEWER);
	ASSERT_LE(0, submit_to(self->fd, request));
}

TEST_F(call, needs_its_right_and_a_queue_that_exists_or_else_no_bind)
{
	struct request *request = self->request;
	unsigned int others = ANY_RIGHT & ~variant->right;
	struct sqsq *entitled;

	if (!variant->right) {
		ASSERT_LE(0, submit_to(self->fd, request));
		return;
	}
	ASSERT_REFUSED(self->queue, SQSQ_E_NOT_BOUND, submit_to(open_device(), request));
	if (others)
		ASSERT_REFUSED(self->queue, SQSQ_E_DENIED,
			       submit(reopen(self->queue, others), request));

	entitled = reopen(self->queue, others ? variant->right : SQSQ_WRITE);
	ASSERT_LE(0, submit(entitled, request));
	sqsq_destroy(self->queue);
	request->op.status = SQSQ_PENDING;
	ASSERT_FAILS(SQSQ_E_DESTROYED, submit(entitled, request));
}

TEST_F(standard, an_argument_of_the_first_releases_size_is_neither_read_nor_written_beyond)
{
	struct first_stat_args {
		struct sqsq_call call;
		__u64 stat;
	} *args = before_a_hole(sizeof(*args));
	struct sqsq_stat *stat = before_a_hole(SQSQ_STAT_SIZE_FIRST);

	*args = (struct first_stat_args){ { .size = sizeof(*args) }, (uintptr_t)stat };
	ASSERT_EQ(0, ioctl(sqsq_fd(self->queue), SQSQ_IOC_STAT, args));
	ASSERT_STREQ(PREFIX, stat->info.name);
}

TEST_F(standard, a_stat_that_is_longer_than_the_module_knows_ends_with_zeros)
{
	struct request *request = new_request(SQSQ_IOC_STAT);
	size_t known = sizeof(struct sqsq_stat);

	request->stat.stat_size = SQSQ_STAT_SIZE_FIRST - 1;
	ASSERT_FAILS(SQSQ_E_SIZE, submit(self->queue, request));
	request->stat.stat_size = known + 64;
	ASSERT_EQ(0, submit(self->queue, request));
	ASSERT_TRUE(is_zero(request->output + known, 64));
	ASSERT_EQ(0xff, request->output[known + 64]);
}

TEST_F(standard, an_unknown_ioctl_is_enotty)
{
	static const unsigned long numbers[] = {
		SQSQ_IOC_BIND - 1, SQSQ_IOC_EXCHANGE + 1, _IO(SQSQ_IOC_TYPE + 1, 0x44),
		_IOW(SQSQ_IOC_TYPE, 0x44, struct sqsq_call),
	};
	struct sqsq_call call = { .size = sizeof(call) };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		ASSERT_EQ(-1, ioctl(sqsq_fd(self->queue), numbers[i], &call));
		ASSERT_EQ(ENOTTY, errno);
	}
}

TEST_F(standard, a_call_that_succeeds_leaves_the_error_field_alone)
{
	struct request *request = new_request(SQSQ_IOC_SEND);

	request->call.error = 0xabcd;
	ASSERT_EQ(1, ioctl(sqsq_fd(self->queue), SQSQ_IOC_SEND, &request->call));
	ASSERT_EQ(0xabcd, request->call.error);
}

TEST_F(standard, an_argument_that_is_cut_short_by_a_hole_is_a_fault)
{
	struct sqsq_call *call = before_a_hole(sizeof(*call));

	call->size = sizeof(struct sqsq_set_args);
	ASSERT_EQ(-1, ioctl(sqsq_fd(self->queue), SQSQ_IOC_SET, call));
	ASSERT_EQ(EFAULT, errno);
}

/* A binding in another language depends on these. */
TEST(the_structures_keep_their_sizes)
{
	ASSERT_EQ(8, sizeof(struct sqsq_call));
	ASSERT_EQ(272, sizeof(struct sqsq_settings));
	ASSERT_EQ(112, sizeof(struct sqsq_queue_info));
	ASSERT_EQ(888, sizeof(struct sqsq_stat));
	ASSERT_EQ(24, sizeof(struct sqsq_send_record));
	ASSERT_EQ(32, sizeof(struct sqsq_send_result));
	ASSERT_EQ(104, sizeof(struct sqsq_record));
	ASSERT_EQ(40, sizeof(struct sqsq_lease_op));
	ASSERT_EQ(32, sizeof(struct sqsq_target));
	ASSERT_EQ(64, sizeof(struct sqsq_ring));
	ASSERT_EQ(152, sizeof(struct sqsq_selector));
	ASSERT_EQ(200, sizeof(struct sqsq_group_info));
	ASSERT_EQ(168, sizeof(struct sqsq_redrive_result));
	ASSERT_EQ(112, sizeof(struct sqsq_progress));
	ASSERT_EQ(32, sizeof(struct sqsq_dump_start));
	ASSERT_EQ(584, sizeof(struct sqsq_dump_queue));
	ASSERT_EQ(48, sizeof(struct sqsq_dump_group));
	ASSERT_EQ(48, sizeof(struct sqsq_dump_message));
	ASSERT_EQ(32, sizeof(struct sqsq_dump_history));
	ASSERT_EQ(48, sizeof(struct sqsq_dump_origin));
	ASSERT_EQ(32, sizeof(struct sqsq_dump_dedup_id));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/*
 * Fails each allocation and user copy of every call in turn: first that one
 * alone, and then with no memory from there on, since the module retries. A run
 * without a fault shows what the call does. With one, it must do that or report
 * an error, and what it leaves undone must be exactly as it was.
 *
 * The kernel injects no fault into put_user() and its kin. Those meet their bad
 * pointers in fuzz_test.c.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "../common/chance.h"
#include "../common/dumps.h"
#include "../common/fixtures.h"
#include "../common/injection.h"
#include "../common/rings.h"

#define NEW_QUEUE PREFIX "-new"
/* Several allocations and several copies each way. */
#define LARGE_BODY 13000
#define NEW_MAX 70

/* The scene's messages. A body is one letter, repeated, which is also its group. */
enum { DEAD, HELD, LEASED, LEASED_TOO, READY, READY_LARGE, NEW_LARGE, NEW };
#define MESSAGES (NEW + NEW_MAX)

/* What a call can change: the fate of each message, and then these. */
enum { QUEUE_EXISTS = MESSAGES, NEW_QUEUE_EXISTS, VISIBILITY, PAUSED_GROUPS, TAGS, FACTS };

struct picture {
	uint64_t facts[FACTS];
};

static struct {
	bool fifo;
	struct sqsq *queue, *dlq;
	struct sqsq_lease_op leases[2];
	struct request *request;
	int fd;
} scene;

static _Alignas(8) char records[NEW_MAX * 40 + 48], output[2 * LARGE_BODY];

/* The long form sends enough to make the tables grow. */
static unsigned int new_messages(void)
{
	return is_long_form() ? NEW_MAX : 1;
}

static size_t body_len(unsigned int message)
{
	return message == READY_LARGE || message == NEW_LARGE ? LARGE_BODY : 7;
}

static const char *body_of(unsigned int message)
{
	static const char *bodies[MESSAGES];

	return bodies[message] = bodies[message] ?: repeated('!' + message, body_len(message));
}

static void send_message(unsigned int message)
{
	char group[] = { '!' + message, '\0' };

	must(sqsq_send(scene.queue, &(struct sqsq_outgoing){ body_of(message), body_len(message),
							     .group = group }, NULL));
}

static struct sqsq_handle lease_message(unsigned int number)
{
	struct sqsq_message message;

	send_message(number);
	if (sqsq_receive(scene.queue, &message, 1, NULL) != 1)
		give_up("message %u did not come", number);
	return message.handle;
}

static void reject_message(unsigned int number, enum sqsq_poison_policy policy)
{
	struct sqsq_handle handle = lease_message(number);

	configure(scene.queue, .on_poison = policy);
	must(sqsq_reject(scene.queue, &handle));
}

static void set_scene(void)
{
	scene.queue = create_test_queue(scene.fifo);
	scene.dlq = add_dlq(scene.queue, 3);
	configure(scene.queue, .visibility_ns = 2 * SQSQ_HOUR,
		  .dedup = scene.fifo ? SQSQ_DEDUP_BODY : 0);
	reject_message(HELD, SQSQ_POISON_HOLD);
	reject_message(DEAD, SQSQ_POISON_DEAD_LETTER);
	scene.leases[0] = (struct sqsq_lease_op){ .handle = lease_message(LEASED) };
	scene.leases[1] = (struct sqsq_lease_op){ .handle = lease_message(LEASED_TOO) };
	send_message(READY);
	send_message(READY_LARGE);
	set_tag(scene.queue, "team", "billing");
}

static void clear_scene(void)
{
	destroy_test_queues();
	sqsq_close(scene.queue);
	sqsq_close(scene.dlq);
	close(scene.fd);
}

/* Each sighting shifts in one more byte, so a message in two places matches nothing. */
static void picture_messages(struct picture *picture, struct sqsq *queue, unsigned int place)
{
	static struct sqsq_message page[MESSAGES];
	long count;

	for (unsigned int flags = 0; (count = must(sqsq_peek(queue, NULL, flags, page, MESSAGES)));
	     flags = SQSQ_CONTINUE) {
		for (struct sqsq_message *message = page; message < page + count; message++) {
			unsigned int number = *(const char *)message->body - '!';

			if (number >= MESSAGES || strcmp(message->body, body_of(number)) != 0)
				give_up("message %u is damaged", number);
			picture->facts[number] <<= 8;
			picture->facts[number] |= place << 6 | message->state << 4 |
						  message->receive_count;
		}
	}
}

static struct picture take_picture(void)
{
	struct picture picture = {};
	struct sqsq_stat stat;

	if (sqsq_get_stat(scene.queue, &stat) == 0) {
		picture.facts[QUEUE_EXISTS] = true;
		picture.facts[VISIBILITY] = stat.settings.visibility_ns;
		picture.facts[PAUSED_GROUPS] = stat.gauges.paused_groups;
		picture.facts[TAGS] = strlen(tags_of(scene.queue));
		picture_messages(&picture, scene.queue, 1);
	}
	picture_messages(&picture, scene.dlq, 2);
	picture.facts[NEW_QUEUE_EXISTS] = !try_open(scene.fifo ? NEW_QUEUE ".fifo" : NEW_QUEUE, 0,
						    NULL);
	return picture;
}

/* ---- The calls --------------------------------------------------------- */

static void aim_create(struct request *request)
{
	request->call.flags = SQSQ_CREATE;
	snprintf(request->bind.name, SQSQ_NAME_SIZE, NEW_QUEUE "%s", scene.fifo ? ".fifo" : "");
	snprintf(request->bind.settings.dlq, SQSQ_NAME_SIZE, "%s", name_of(scene.dlq));
}

static void aim_list(struct request *request)
{
	request->list.max = 2;
}

static void aim_set(struct request *request)
{
	snprintf(request->set.settings.dlq, SQSQ_NAME_SIZE, "%s", name_of(scene.dlq));
}

static char *pack(char *out, unsigned int message)
{
	struct sqsq_send_record header = { .body_len = body_len(message), .group_len = 1 };
	struct sqsq_indirect indirect = { .body = (uintptr_t)body_of(message) };
	bool large = message == NEW_LARGE;

	header.flags = large ? SQSQ_INDIRECT : 0;
	/* A delay of its own costs a message one more allocation. */
	header.delay_ns = large && !scene.fifo ? SQSQ_HOUR : 0;
	out = mempcpy(out, &header, sizeof(header));
	out = mempcpy(out, &indirect, large ? sizeof(indirect) : 0);
	/* The group's letter, and then the body or else padding. */
	return (char *)memset(out, '!' + message, 8) + 8;
}

static void aim_send(struct request *request)
{
	char *end = records;

	request->send.count = 1 + new_messages();
	for (unsigned int i = 0; i < request->send.count; i++)
		end = pack(end, NEW_LARGE + i);
	request->send.records = (uintptr_t)records;
	request->send.records_len = end - records;
}

/* A call for one plain message needs no memory but its stack. */
static void aim_send_one(struct request *request)
{
	struct packed_word *word = &request->records[0];

	word->header = (struct sqsq_send_record){ body_len(NEW), .group_len = scene.fifo };
	memset(word->bytes, '!' + NEW, sizeof(word->bytes));
}

static void aim_receive(struct request *request)
{
	request->receive.buffer = (struct sqsq_buffer){ (uintptr_t)output, sizeof(output), 0 };
	request->receive.max = 2;
	request->receive.attempt_id = (uintptr_t)PREFIX;
	request->receive.attempt_id_len = strlen(PREFIX);
}

static void aim_delete_and_receive(struct request *request)
{
	request->receive.deletes = (uintptr_t)scene.leases;
	request->receive.delete_count = ARRAY_SIZE(scene.leases);
}

static void aim_at_leases(struct request *request)
{
	request->lease.ops = (uintptr_t)scene.leases;
	request->lease.count = ARRAY_SIZE(scene.leases);
}

/* The large message goes to the dlq, and the others to the queue whose leases it deletes. */
static void aim_exchange(struct request *request)
{
	char *small = pack(records, NEW_LARGE), *end = small;

	for (unsigned int i = 0; i < MIN(new_messages(), SQSQ_EXCHANGE_MAX - 1); i++)
		end = pack(end, NEW + i);
	request->targets[0] = (struct sqsq_target){
		sqsq_fd(scene.dlq), 1, (uintptr_t)records, small - records,
		.results = (uintptr_t)request->results,
	};
	request->targets[1] = (struct sqsq_target){
		scene.fd, (end - small) / sizeof(struct packed_word), (uintptr_t)small,
		.records_len = end - small,
	};
	request->exchange.target_count = 2;
	aim_delete_and_receive(request);
}

static void aim_peek(struct request *request)
{
	request->peek.buffer = (struct sqsq_buffer){ (uintptr_t)output, sizeof(output), 0 };
	request->peek.max = MESSAGES;
}

static void aim_redrive_to_queue(struct request *request)
{
	snprintf(request->redrive.to, SQSQ_NAME_SIZE, "%s", name_of(scene.queue));
}

static void aim_pause(struct request *request)
{
	request->control.select = *by_group("empty");
}

static void aim_retry(struct request *request)
{
	request->control.action = SQSQ_CONTROL_RETRY;
}

/* One that was never received has less to go with than one that is held. */
static void aim_skip(struct request *request)
{
	request->control.action = SQSQ_CONTROL_SKIP;
	request->control.select.group[0] = '!' + READY;
}

static void aim_drop(struct request *request)
{
	request->control.action = SQSQ_CONTROL_DROP;
}

/* It acts before it writes back, so after EFAULT any part of it may have been done. */
#define ACTS_THEN_WRITES 1
/* It returns how many messages it has changed, which may be fewer than were asked for. */
#define COUNTS_MESSAGES 2
#define NEEDS_NO_MEMORY 4
#define DELETES_FIRST 8
#define LEASE_CALL (ACTS_THEN_WRITES | COUNTS_MESSAGES | NEEDS_NO_MEMORY)

FIXTURE(call) { unsigned int post_ms; };

FIXTURE_VARIANT(call)
{
	unsigned long number;
	void (*aim)(struct request *request);
	unsigned int traits;
};

#define CALL(name, ioctl, aim, traits) \
	FIXTURE_VARIANT_ADD(call, name) { SQSQ_IOC_##ioctl, aim, traits }

/* Not publish: the driver core logs its failed allocations as errors, which fails the guest. */
CALL(create, BIND, aim_create, 0);
CALL(list, LIST, aim_list, 0);
CALL(set, SET, aim_set, 0);
CALL(stat, STAT, NULL, 0);
CALL(purge, PURGE, NULL, NEEDS_NO_MEMORY);
CALL(destroy, DESTROY, NULL, NEEDS_NO_MEMORY);
CALL(send, SEND, aim_send, ACTS_THEN_WRITES | COUNTS_MESSAGES);
CALL(send_one, SEND, aim_send_one, ACTS_THEN_WRITES | COUNTS_MESSAGES);
CALL(receive_one, RECEIVE, NULL, COUNTS_MESSAGES);
CALL(receive, RECEIVE, aim_receive, COUNTS_MESSAGES);
CALL(delete_and_receive, RECEIVE, aim_delete_and_receive, ACTS_THEN_WRITES | DELETES_FIRST);
CALL(delete, DELETE, aim_at_leases, LEASE_CALL);
CALL(release, CHANGE_VISIBILITY, aim_at_leases, LEASE_CALL);
CALL(reject, REJECT, aim_at_leases, LEASE_CALL);
CALL(exchange, EXCHANGE, aim_exchange, 0);
CALL(peek, PEEK, aim_peek, 0);
CALL(groups, GROUPS, NULL, 0);
CALL(redrive, REDRIVE, NULL, ACTS_THEN_WRITES);
CALL(redrive_to_queue, REDRIVE, aim_redrive_to_queue, ACTS_THEN_WRITES);
CALL(pause, CONTROL, aim_pause, 0);
CALL(retry, CONTROL, aim_retry, COUNTS_MESSAGES);
CALL(skip, CONTROL, aim_skip, COUNTS_MESSAGES);
CALL(drop, CONTROL, aim_drop, COUNTS_MESSAGES);
CALL(tag, TAG, NULL, 0);
CALL(tags, TAGS, NULL, 0);

/* ---- The sweep --------------------------------------------------------- */

#define INJECTING_FIXTURE(name)					\
	FIXTURE_SETUP(name)					\
	{							\
		self->post_ms = set_post_ms(LONG_POST_MS);	\
		destroy_test_queues();				\
		start_clock();					\
		set_up_injection();				\
	}							\
	FIXTURE_TEARDOWN_PARENT(name)				\
	{							\
		tear_down_injection();				\
		set_post_ms(self->post_ms);			\
		destroy_test_queues();				\
	}

INJECTING_FIXTURE(call)

typedef FIXTURE_VARIANT(call) call_t;

/* The call gets a descriptor of its own, which has not allocated anything yet. */
static void prepare(const call_t *call)
{
	bool on_dlq = call->number == SQSQ_IOC_REDRIVE;

	set_scene();
	if (call->number == SQSQ_IOC_BIND)
		scene.fd = open_device();
	else
		scene.fd = sqsq_fd(reopen(on_dlq ? scene.dlq : scene.queue, 0));
	scene.request = new_request(call->number);
	memset(output, 0, sizeof(output));
	if (call->aim)
		call->aim(scene.request);
}

static int make_call(const call_t *call)
{
	int result = submit_to(scene.fd, scene.request);
	const struct sqsq_redrive_result *moved = (const void *)scene.request->output;

	/* A redrive counts a message that had to stay, and gives the reason in its entry. */
	if (call->number == SQSQ_IOC_REDRIVE && result == 1 && moved->status < 0)
		return moved->status;
	return result;
}

struct reference {
	struct picture before, after;
	int result;
};

/* How many facts are now as after the whole call, or -1 if one is neither as before nor after. */
static int count_changes(const struct reference *reference, const struct picture *now)
{
	int changes = 0;

	for (int i = 0; i < FACTS; i++) {
		if (now->facts[i] == reference->before.facts[i])
			continue;
		if (now->facts[i] != reference->after.facts[i])
			return -1;
		changes++;
	}
	return changes;
}

static bool agrees_with(const call_t *call, const struct reference *reference, int result)
{
	struct picture now = take_picture();
	int changes = count_changes(reference, &now);

	if (result == -EFAULT && (call->traits & ACTS_THEN_WRITES))
		return changes >= 0;
	if (result < 0 && (call->traits & DELETES_FIRST))
		return changes == 2 && !now.facts[LEASED] && !now.facts[LEASED_TOO];
	if (result < 0)
		return changes == 0;
	if (call->traits & COUNTS_MESSAGES)
		return changes == result;
	return changes == count_changes(reference, &reference->after);
}

/* A move that found no memory is left to the module's worker, so this may have to wait. */
static void require_agreement(const call_t *call, const struct reference *reference, int result,
			      struct fault fault)
{
	for (uint64_t deadline = elapsed() + 20 * SQSQ_SEC; !agrees_with(call, reference, result);)
		keep_waiting(deadline, text("queues that agree with the result %d of %sfault %u",
					    result, fault.lasting ? "lasting " : "", fault.nth));
}

static bool is_clean_result(const call_t *call, int result, struct fault fault)
{
	if (result == -ENOMEM)
		return !(call->traits & NEEDS_NO_MEMORY);
	return result >= 0 || (result == -EFAULT && fault.nth);
}

/* Returns whether the call got as far as the fault. */
static bool try_fault(const call_t *call, const struct reference *reference, struct fault fault)
{
	bool reached;
	int result;

	prepare(call);
	start_fault(fault);
	result = make_call(call);
	reached = end_fault();
	if (reached ? !is_clean_result(call, result, fault) : result != reference->result)
		give_up("with fault %u, the call returned %d", fault.nth, result);
	require_agreement(call, reference, result, fault);

	/* What the failure left behind unseen, such as a dedup id, would spoil a second try. */
	if (result == -ENOMEM)
		require_agreement(call, reference, must(make_call(call)), fault);
	clear_scene();
	return reached;
}

static void sweep(const call_t *call, bool fifo)
{
	struct reference reference;
	unsigned int nth;

	scene.fifo = fifo;
	prepare(call);
	reference.before = take_picture();
	reference.result = must(make_call(call));
	reference.after = take_picture();
	clear_scene();

	for (nth = 1; try_fault(call, &reference, (struct fault){ nth, false }); nth++)
		;
	while (nth--)
		try_fault(call, &reference, (struct fault){ nth, true });
}

/* The short form leaves the kind of queue to the seed. */
TEST_F_TIMEOUT(call, fails_cleanly_at_every_step_and_loses_nothing, 3600)
{
	bool fifo;

	seed_chance();
	branch_chance(variant->number);
	fifo = once_in(2);
	sweep(variant, fifo);
	if (is_long_form())
		sweep(variant, !fifo);
}

/* ---- What is not an ioctl, or not the caller's work -------------------- */

FIXTURE(no_memory) { unsigned int post_ms; };
INJECTING_FIXTURE(no_memory)

LARGE_TEST(no_memory, an_open_fails_cleanly_at_every_step)
{
	unsigned int failures = 0;
	bool reached = true;

	close(open_device());
	for (unsigned int nth = 1; reached; nth++) {
		int fd, error;

		start_fault((struct fault){ .nth = nth });
		fd = open(SQSQ_DEVICE, O_RDWR | O_CLOEXEC);
		error = errno;
		reached = end_fault();
		ASSERT_TRUE(fd >= 0 || (reached && (error == ENOMEM || error == EFAULT)));
		failures += fd < 0;
		close(fd);
	}
	ASSERT_LT(0, failures);
}

LARGE_TEST(no_memory, mapping_a_ring_fails_cleanly_at_every_step)
{
	unsigned int failures = 0;
	bool reached = true;

	create(PREFIX);
	for (unsigned int nth = 1; reached; nth++) {
		struct sqsq *queue = open_with(PREFIX, 0, NULL);
		struct sqsq_ring *ring;
		int error;

		start_fault((struct fault){ .nth = nth });
		ring = try_map_ring(queue);
		error = errno;
		reached = end_fault();
		ask_for_ring(queue);
		if (ring == MAP_FAILED) {
			ASSERT_TRUE(reached && error == ENOMEM);
			failures++;
		} else {
			ASSERT_EQ(0, ring->tail);
			must(munmap(ring, SQSQ_RING_SIZE));
		}
		sqsq_close(queue);
	}
	ASSERT_LT(0, failures);
}

/* Each post needs a group, a message and the digest of its body, and the first a dedup block. */
LARGE_TEST(no_memory, posts_that_returned_are_queued_whatever_fails)
{
	struct request *stat = new_request(SQSQ_IOC_STAT);
	struct sqsq *queue = create(PREFIX ".fifo", .dedup = SQSQ_DEDUP_BODY);
	bool reached = true;

	for (unsigned int step = 2; reached; step++) {
		volatile struct sqsq_ring *ring = open_ring(queue);

		post_through(ring, queue, "a1", "a");
		post_through(ring, queue, "b1", "b");
		start_fault((struct fault){ .nth = step / 2, .lasting = step % 2 });
		submit(queue, stat);
		reached = end_fault();
		ASSERT_STREQ("a1 b1", take_all(queue));
	}
}

LARGE_TEST(no_memory, a_close_still_releases_its_leases)
{
	struct sqsq *queue = create(PREFIX), *worker = reopen(queue, SQSQ_RELEASE_ON_CLOSE);
	int fd = sqsq_fd(worker);

	put_and_take(worker, "a1 b1");
	start_fault((struct fault){ .lasting = true });
	close(fd);
	end_fault();
	ASSERT_EQ(2, gauges(queue).visible);
}

LARGE_TEST(no_memory, a_reject_that_nobody_has_memory_to_move_is_held)
{
	struct sqsq *queue = create(PREFIX), *dlq = add_dlq(queue, 3);

	put_and_take(queue, "a1");
	starve_the_module();
	reject(queue, "a1");
	await(gauges(queue).held == 1);
	tear_down_injection();
	ASSERT_EQ(1, sqsq_control(queue, SQSQ_CONTROL_SKIP, NULL));
	ASSERT_STREQ("a1", take_all(dlq));
}

/* Returns whether the fault was reached. Both calls are made, or the first fails. */
static bool try_transfer(struct request *first, struct request *second, struct fault fault,
			 int *result)
{
	int fd = open_device();
	bool reached;

	start_fault(fault);
	*result = submit_to(fd, first) ?: submit_to(fd, second);
	reached = end_fault();
	close(fd);
	if (*result < 0 && !(reached && (*result == -ENOMEM || *result == -EFAULT)))
		give_up("with fault %u, a transfer returned %d", fault.nth, *result);
	return reached;
}

TEST_F_TIMEOUT(no_memory, a_dump_fails_cleanly_at_every_step, 3600)
{
	struct request *begin = new_request(SQSQ_IOC_DUMP), *read = new_request(SQSQ_IOC_DUMP_READ);
	struct sqsq *queue = create_test_queue(true);
	struct sqsq_stat before, after;
	int result;

	furnish(queue);
	before = snapshot(queue);
	begin->dump.count = 0;
	read->read.buffer = (struct sqsq_buffer){ (uintptr_t)output, sizeof(output), 0 };
	memset(output, 0, sizeof(output));
	for (int move = 0; move < 2; move++) {
		begin->call.flags = move ? SQSQ_MOVE : 0;
		begin->dump.file = move ? new_witness() : 0;
		for (unsigned int nth = 1; try_transfer(begin, read, (struct fault){ .nth = nth },
							&result); nth++) {
			after = snapshot(queue);
			ASSERT_EQ(0, memcmp(&before, &after, sizeof(after)));
		}
	}
}

TEST_F_TIMEOUT(no_memory, a_restore_is_all_or_nothing_at_every_step, 3600)
{
	struct request *write = new_request(SQSQ_IOC_RESTORE);
	struct request *commit = new_request(SQSQ_IOC_COMMIT);
	struct sqsq *queue = create_test_queue(true);
	struct sqsq_queue_info infos[2];
	bool reached = true;
	struct dump dump;
	uint64_t messages;
	int result;

	furnish(queue);
	messages = depth(queue);
	dump = evacuate(NULL);
	write->restore.records = (uintptr_t)dump.bytes;
	write->restore.len = dump.len;
	for (unsigned int step = 2; reached; step++) {
		struct fault fault = { .nth = step / 2, .lasting = step % 2 };

		reached = try_transfer(write, commit, fault, &result);
		ASSERT_EQ(result ? 0 : 2, sqsq_list(NULL, infos, 2));
		if (!result) {
			ASSERT_EQ(messages, depth(open_with(PREFIX ".fifo", 0, NULL)));
		}
		destroy_test_queues();
	}
}

int main(int argc, char **argv)
{
	if (!can_inject_faults())
		ksft_exit_skip("this kernel cannot inject faults\n");
	return test_harness_run(argc, argv);
}

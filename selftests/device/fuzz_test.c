// SPDX-License-Identifier: GPL-2.0
/*
 * Random and malformed requests on every ioctl. Whatever is asked, the answer is
 * a documented error or a well-formed reply, and nothing else is written.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../common/chance.h"
#include "../common/dumps.h"
#include "../common/fixtures.h"
#include "../common/nonsense.h"
#include "../common/replies.h"
#include "../common/rings.h"

/* Random settings soon clog a queue. */
#define CALLS_PER_SCENE 150
#define DESCRIPTORS 3

static struct workbench *bench;
static struct sqsq *queues[DESCRIPTORS];
static struct sqsq_ring *first_ring;	/* of queues[0], for SQSQ_OPEN_RING to open */
static bool fifo, racing;
static bool had_duplicates;		/* as a fault of the setting chaos, in this scene */
static struct { unsigned int successes, failures; } outcomes[SHAPES];

/* ---- Scenes ------------------------------------------------------------ */

/* So that the queue's spare objects and the descriptor's buffers have something to leak. */
static void pass_secrets_through(struct sqsq *queue)
{
	for (int i = 0; i < 3; i++) {
		size_t len = any_magnitude(12);
		char *secret = repeated((char)SECRET, len);

		must(sqsq_send(queue, &(struct sqsq_outgoing){ secret, len, .group = "a" }, NULL));
		free(secret);
	}
	drain(queue, NULL);
}

static void set_scene(void)
{
	had_duplicates = false;
	queues[0] = create_test_queue(fifo);
	queues[1] = add_dlq(queues[0], 2);
	queues[2] = reopen(queues[0], any_below(8) | SQSQ_RELEASE_ON_CLOSE);
	for (int i = 0; i < DESCRIPTORS; i++) {
		bench->fds[i] = sqsq_fd(queues[i]);
		must(fcntl(bench->fds[i], F_SETFL, O_NONBLOCK));
	}
	first_ring = map_ring(queues[0]);
	bench->names[0] = name_of(queues[0]);
	bench->names[1] = name_of(queues[1]);
	pass_secrets_through(queues[0]);
	if (fifo)
		configure(queues[0], .dedup = 1 + any_below(SQSQ_DEDUP_OFF));
}

static void note_chaos(struct sqsq *queue)
{
	struct sqsq_stat stat;

	if (!sqsq_get_stat(queue, &stat))
		had_duplicates |= SQSQ_CHAOS_PERCENT(stat.settings.chaos, SQSQ_FAULT_DUPLICATE);
}

static void check_books(struct sqsq *queue)
{
	struct sqsq_stat stat;
	const struct sqsq_counters *total = &stat.counters;
	const struct sqsq_gauges *now = &stat.gauges;
	uint64_t came, known;

	if (sqsq_get_stat(queue, &stat) == -SQSQ_E_DESTROYED)
		return;
	came = total->sent + total->dead_letters_in + total->redriven_in;
	known = total->deleted + total->expired + total->purged + total->dropped +
		total->dead_lettered + total->redriven_out +
		now->visible + now->in_flight + now->delayed + now->held;
	/* A delete counts even if chaos brings its message back. */
	if (known - came > (had_duplicates ? total->deleted : 0))
		give_up("the messages of %s do not add up", stat.info.name);
}

static void clear_scene(void)
{
	struct dump dump = copy_of(NULL);

	check_books(queues[0]);
	check_books(queues[1]);
	destroy_test_queues();
	/* Whatever state calls can bring a queue to, its dump must be accepted. */
	must(try_restore_copy(dump));
	free(dump.bytes);
	destroy_test_queues();
	must(munmap(first_ring, SQSQ_RING_SIZE));
	for (int i = 0; i < DESCRIPTORS; i++)
		sqsq_close(queues[i]);
}

/* ---- Checks ------------------------------------------------------------ */

static __attribute__((noreturn)) void complain(int result, const char *what)
{
	give_up("%s returned %d, and %s", bench->shape->name, result, what);
}

/* Returns the ioctl's result, or the negated errno. */
static int make_call(int fd, struct request *request)
{
	int result, cause;

	request->call.error = 0;
	result = ioctl(fd, request->number, &request->call);
	if (result >= 0)
		return result;
	result = -errno;
	cause = request->call.error;
	if (!racing && (errno_of(cause) != -result || (cause < SQSQ_E_SIZE && cause != EFAULT &&
						       cause != EINVAL && cause != EBADF)))
		complain(result, text("gave %d as the cause", cause));
	return result;
}

/* A send also writes the results of entries that failed, and some calls return no count. */
static unsigned int entries_in(const char *reply, size_t room, int result)
{
	size_t size = bench->shape->entry_size;
	unsigned int count = 0;

	if (bench->shape->number == SQSQ_IOC_STAT || bench->shape->number == SQSQ_IOC_PROGRESS)
		return result == 0;
	if (bench->shape->number == SQSQ_IOC_DUMP_READ) {
		for (long at = 0; at < result; count++)
			at += le32toh(((const struct sqsq_dump_head *)(reply + at))->size) ?: 8;
		return count;
	}
	if (bench->shape->number != SQSQ_IOC_SEND)
		return result > 0 ? result : 0;
	while ((count + 1) * size <= room && !is_unwritten(reply + count * size, size))
		count++;
	return count;
}

static void check_bounds(const struct request *asked, int result, unsigned int count, size_t size)
{
	const struct shape *shape = bench->shape;

	if (shape->max && count > (FIELD(__u32, asked, shape->max) ?: 1))
		complain(result, "wrote more entries than were asked for");
	if (!shape->entry_size && size > FIELD(struct sqsq_buffer, asked, shape->output).len)
		complain(result, "overran its buffer");
}

static void check_output(const struct request *asked, int result)
{
	static _Alignas(8) char reply[AREA_SIZE];
	const struct shape *shape = bench->shape;
	uint64_t start = FIELD(__u64, asked, shape->output) - (uintptr_t)bench->output;
	unsigned int count;
	size_t size;

	if (!shape->output || start > AREA_SIZE)
		start = AREA_SIZE;
	if (!is_unwritten(bench->output, start))
		complain(result, "wrote where it was not asked to");
	if (!shape->output || result == -EFAULT)
		return;

	memcpy(reply, bench->output + start, AREA_SIZE - start);
	count = entries_in(reply, AREA_SIZE - start, result);
	if (count && start == AREA_SIZE)
		complain(result, "had nowhere to write");
	size = check_reply(shape, reply, count);
	/* A caller may give a stat more room, which then is zeros. A race can change how much. */
	if (count && shape->number == SQSQ_IOC_STAT)
		while (size < (racing ? AREA_SIZE - start : asked->stat.stat_size) && !reply[size])
			size++;
	if (size > AREA_SIZE - start || !is_unwritten(reply + size, AREA_SIZE - start - size))
		complain(result, "wrote past its reply");
	if (!racing)
		check_bounds(asked, result, count, size);
	if (count && receives(shape))
		memcpy(&any_of(bench->seen), reply, sizeof(struct sqsq_record));
}

static void check_argument(struct request *asked, const struct request *now, int result)
{
	const struct shape *shape = bench->shape;

	asked->call.error = now->call.error;
	if (shape->number == SQSQ_IOC_SEND && !now->send.resume)
		asked->send.resume = 0;
	if (receives(shape) && !now->receive.resume)
		asked->receive.resume = 0;
	if (shape->number == SQSQ_IOC_EXCHANGE && !now->exchange.resume)
		asked->exchange.resume = 0;
	if (result == -ENOBUFS)
		FIELD(struct sqsq_buffer, asked, shape->output).out_needed =
			FIELD(struct sqsq_buffer, now, shape->output).out_needed;
	if (memcmp(asked->bytes, now->bytes, sizeof(now->bytes)) != 0)
		complain(result, "changed its argument");
}

/* Of all input, only the statuses of lease entries are the module's to write. */
static void check_input(char *before, const struct request *asked, int result)
{
	size_t ops = bench->shape->number == SQSQ_IOC_SEND ? 0 : bench->shape->inputs[0];
	uint64_t at = ops ? FIELD(__u64, asked, ops) - (uintptr_t)bench->input : AREA_SIZE;

	for (; at < AREA_SIZE && at + sizeof(struct sqsq_lease_op) <= AREA_SIZE;
	     at += sizeof(struct sqsq_lease_op))
		memcpy(before + at + offsetof(struct sqsq_lease_op, status),
		       bench->input + at + offsetof(struct sqsq_lease_op, status), sizeof(__s32));
	if (memcmp(before, bench->input, AREA_SIZE) != 0)
		complain(result, "changed its input");
}

static const struct shape *shape_of(unsigned long number)
{
	const struct shape *shape = shapes;

	while (shape->number != number)
		shape++;
	return shape;
}

/* Checks the targets' results. Returns the result that a receive would have given. */
static int check_exchange(const struct request *request, int result)
{
	for (int i = 0; i < SQSQ_TARGETS_MAX; i++) {
		const struct sqsq_send_result *results = bench->results[i];

		for (unsigned int j = 0; j < SQSQ_EXCHANGE_MAX; j++) {
			if (is_unwritten(&results[j], sizeof(*results)))
				continue;
			check_reply(shape_of(SQSQ_IOC_SEND), &results[j], 1);
			if ((results[j].status > 0) != (result >= 0))
				complain(result, text("gave the status %d", results[j].status));
			if (!racing && j >= request->targets[i].count)
				complain(result, "wrote past a target's results");
		}
	}
	/* A race may have spoiled the word that tells of a failed receive. */
	return result ?: -errno_of(racing ? EFAULT : request->call.error);
}

/* ---- The run ----------------------------------------------------------- */

/* Messages must come faster than they go, and the calls that end everything must be rare. */
static unsigned int rarity_of(unsigned long number)
{
	switch (number) {
	case SQSQ_IOC_SEND:
	case SQSQ_IOC_RECEIVE:
	case SQSQ_IOC_EXCHANGE:
		return 1;
	case SQSQ_IOC_PURGE:
	case SQSQ_IOC_DUMP ... SQSQ_IOC_PROGRESS:
		return 20;
	case SQSQ_IOC_DESTROY:
		return 40;
	default:
		return 3;
	}
}

static const struct shape *any_shape(void)
{
	for (;;) {
		const struct shape *shape = &any_of(shapes);

		if (once_in(rarity_of(shape->number)))
			return shape;
	}
}

static void fuzz_one_call(void)
{
	static char input_before[AREA_SIZE];
	const struct shape *shape = any_shape();
	struct request *request = make_plausible(bench, shape), asked;
	bool unbound = (shape->number >= SQSQ_IOC_DUMP && shape->number <= SQSQ_IOC_PROGRESS) ||
		       (shape->number == SQSQ_IOC_BIND ? !once_in(8) : once_in(100));
	struct sqsq *queue = queues[once_in(2) ? 0 : any_below(DESCRIPTORS)];
	int fd = unbound ? open_device_for(shape->number) : sqsq_fd(queue);
	int result;

	if (once_in(8))
		spoil_a_pointer(bench);
	while (!racing && once_in(2))
		spoil_a_value(bench);
	asked = *request;
	memcpy(input_before, bench->input, AREA_SIZE);
	memset(bench->output, UNWRITTEN, AREA_SIZE);
	if (shape->number == SQSQ_IOC_EXCHANGE)
		memset(bench->results, UNWRITTEN, sizeof(bench->results));

	result = make_call(fd, request);
	outcomes[shape - shapes].successes += result >= 0;
	outcomes[shape - shapes].failures += result < 0;
	if (shape->number == SQSQ_IOC_SET)
		note_chaos(queue);
	if (shape->number == SQSQ_IOC_EXCHANGE)
		result = check_exchange(request, result);
	check_output(&asked, result);
	if (!racing) {
		check_argument(&asked, request, result);
		check_input(input_before, &asked, result);
	}
	if (unbound)
		close(fd);
}

static bool has_seen_every_call_succeed_and_fail(void)
{
	for (int i = 0; i < SHAPES; i++)
		if (!outcomes[i].successes || !outcomes[i].failures)
			return false;
	return true;
}

static void fuzz(void)
{
	unsigned int scenes = is_long_form() ? scaled(2000) : 3 + scaled(10);

	for (unsigned int i = 0; i < scenes || !has_seen_every_call_succeed_and_fail(); i++) {
		fifo = i % 2;
		set_scene();
		for (int call = 0; call < CALLS_PER_SCENE; call++)
			fuzz_one_call();
		clear_scene();
	}
}

FIXTURE(fuzz) {};

FIXTURE_SETUP(fuzz)
{
	destroy_test_queues();
	start_clock();
	seed_chance();
	bench = new_workbench();
}

FIXTURE_TEARDOWN_PARENT(fuzz)
{
	destroy_test_queues();
}

TEST_F_TIMEOUT(fuzz, a_malformed_request_gets_an_error_or_a_clean_reply, 3600)
{
	fuzz();
}

/* It wakes from a timer, so that it strikes within calls even if it has no CPU of its own. */
static int keep_spoiling(void)
{
	branch_chance(1);
	must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	while (usleep(any_magnitude(10)) == 0)
		spoil_a_value(bench);
	return 0;
}

TEST_F_TIMEOUT(fuzz, so_does_a_request_that_changes_during_the_call, 3600)
{
	racing = true;
	spawn(keep_spoiling());
	fuzz();
}

/* ---- A ring that is scribbled on --------------------------------------- */

#define BYSTANDER "bystander"

static _Atomic unsigned int rings_left;

/* A spoiled ring never opens again, so each turn takes a new descriptor. */
static void *keep_scribbling(void *name)
{
	for (; rings_left; rings_left--) {
		struct sqsq *queue = open_with(name, SQSQ_WRITE, NULL);
		struct sqsq_ring *ring = map_ring(queue);
		uint32_t cursor = 0;

		ask_for_ring(queue);
		for (unsigned int left = any_magnitude(7); left--;) {
			scribble(ring, &cursor, fifo);
			if (once_in(16))
				usleep(1);
		}
		must(munmap(ring, SQSQ_RING_SIZE));
		sqsq_close(queue);
	}
	return NULL;
}

static char *bystanders_body(unsigned int number)
{
	return text("%0*u", (int)(number % 100), number);
}

/* Empties the queue. Returns how many of the messages had come through a scribbled ring. */
static unsigned int take_and_check(struct sqsq *queue, struct request *request, unsigned int *next)
{
	unsigned int scribbled = 0;
	long count;

	while ((count = must(submit(queue, request)))) {
		const struct sqsq_record *record = &request->record;

		check_reply(shape_of(SQSQ_IOC_RECEIVE), record, count);
		for (; count--; record = (const void *)((const char *)record + record->size)) {
			const char *group = record->group_len ? (const char *)(record + 1) : "";
			const char *body = (const char *)record + record->size -
					   SQSQ_FIELD_SIZE(record->body_len);

			if (strcmp(group, BYSTANDER) != 0)
				scribbled += strcmp(group, "a") != 0;
			else if (strcmp(body, bystanders_body((*next)++)) != 0)
				give_up("message %u came as %s", *next - 1, body);
			must(sqsq_delete(queue, &record->handle));
		}
	}
	return scribbled;
}

static unsigned int post_beside_a_scribbler(struct sqsq *queue)
{
	struct request *receive = new_request(SQSQ_IOC_RECEIVE);
	unsigned int posted = 0, next = 0, scribbled = 0;
	pthread_t scribbler;

	receive->receive.max = 16;
	rings_left = is_long_form() ? scaled(20000) : 10 + scaled(100);
	must(-pthread_create(&scribbler, NULL, keep_scribbling, (void *)name_of(queue)));
	while (rings_left) {
		for (int i = 0; i < 4; i++) {
			const char *body = bystanders_body(posted++);

			must(sqsq_post(queue, &(struct sqsq_outgoing){ body, strlen(body),
								       .group = BYSTANDER }, 0));
		}
		scribbled += take_and_check(queue, receive, &next);
		if (next != posted)
			give_up("%u of %u messages came", next, posted);
	}
	must(-pthread_join(scribbler, NULL));
	check_books(queue);
	return scribbled;
}

/* A FIFO queue has one ring at a time, so the scribbler may have to try again for its turn. */
TEST_F_TIMEOUT(fuzz, a_ring_that_is_scribbled_on_harms_no_other_descriptor, 3600)
{
	for (int kind = 0; kind < 2; kind++) {
		struct sqsq *queue;

		fifo = kind;
		queue = create_test_queue(fifo);
		await(post_beside_a_scribbler(queue));
	}
}

TEST_HARNESS_MAIN

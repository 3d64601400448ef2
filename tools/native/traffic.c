// SPDX-License-Identifier: GPL-2.0
/* Making the engine's calls, and keeping a ledger of what comes back. */
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "figures.h"
#include "traffic.h"

#define BODY_LEN	64
#define BODY_MIN	30
#define GROUP_LEN	12
#define DEDUP_ID_LEN	16
#define RECORD_MAX	512
#define BATCH_MAX	64

static struct shape shape;
static size_t group_count;
/* A message's serial number is in its body, and decides its length, group and dedup id. */
static uint32_t sent, deleted;
static bool *is_deleted;
static size_t ledger_size;
static uint32_t *next_in_group;		/* FIFO: no lower serial number may come */

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "cannot allocate %zu times %zu bytes", count, size);
	return memory;
}

void expect_equal(const char *what, uint64_t actual, uint64_t expected)
{
	if (actual != expected)
		errx(1, "%s: %" PRId64 ", but should be %" PRId64, what, actual, expected);
}

/* A number from 0 up to 1 that looks random. The constants are SplitMix64's. */
static double fraction(uint64_t key)
{
	key = (key + 1) * 0x9e3779b97f4a7c15;
	key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
	key = (key ^ key >> 27) * 0x94d049bb133111eb;
	return (double)(key >> 11) * 0x1p-53;
}

unsigned int body_len(uint32_t serial, bool mixed)
{
	return mixed ? BODY_MIN + fraction(2ULL * serial) * (BODY_MAX - BODY_MIN + 1) : BODY_LEN;
}

/* If they are skewed, the nth group gets about 1/n of what the first does. */
static size_t group_of(uint32_t serial)
{
	double at = fraction(2ULL * serial + 1);

	return shape.mixed ? pow(group_count, at) - 1 : at * group_count;
}

static char *put_label(char *to, size_t len, uint64_t number)
{
	for (size_t i = len; i--; number /= 16)
		to[i] = 'a' + number % 16;
	return to + len;
}

/* Returns the size of the record. */
static size_t pack(struct sqsq_send_record *record, uint32_t serial)
{
	char *next = (char *)(record + 1);

	*record = (struct sqsq_send_record){
		.body_len = body_len(serial, shape.mixed),
		.group_len = shape.fifo || shape.tenants ? GROUP_LEN : 0,
		.dedup_id_len = shape.fifo ? DEDUP_ID_LEN : 0,
	};
	next = put_label(next, record->group_len, group_of(serial));
	next = put_label(next, record->dedup_id_len, serial);
	memcpy(next, &serial, sizeof(serial));
	return roundup(next + record->body_len - (char *)record, 8);
}

static double send_round(const uint32_t *serials, unsigned int batch, uint64_t tick_ns, int status)
{
	static _Alignas(8) char records[ROUND * RECORD_MAX];
	static struct sqsq_send_result results[ROUND];
	uint32_t offsets[ROUND + 1] = {};
	uint64_t start, elapsed;

	for (int i = 0; i < ROUND; i++)
		offsets[i + 1] = offsets[i] + pack((void *)(records + offsets[i]), serials[i]);
	start = now_ns();
	for (unsigned int i = 0; i < ROUND; i += batch) {
		struct sqsq_send_args args = {
			.records = (uintptr_t)(records + offsets[i]),
			.records_len = offsets[i + batch] - offsets[i],
			.count = batch,
			.results = (uintptr_t)&results[i],
		};

		engine_pass_time(batch * tick_ns);
		expect_equal("the result of a send", engine_send(&args), batch);
	}
	elapsed = now_ns() - start;
	for (int i = 0; i < ROUND; i++) {
		expect_equal("the status of a message sent", results[i].status, status);
		expect_equal("its sequence number", results[i].sequence, serials[i] + 1);
	}
	return (double)elapsed / ROUND;
}

double send_new(unsigned int batch, bool ticking)
{
	uint32_t serials[ROUND];

	if (sent + ROUND > ledger_size) {
		ledger_size = 2 * ledger_size + ROUND;
		is_deleted = realloc(is_deleted, ledger_size);
		if (!is_deleted)
			err(1, "cannot extend the ledger");
	}
	for (int i = 0; i < ROUND; i++) {
		is_deleted[sent] = false;
		serials[i] = sent++;
	}
	return send_round(serials, batch, ticking ? TICK_NS : 0, SQSQ_DONE);
}

double send_duplicates(unsigned int batch, size_t latest)
{
	uint32_t serials[ROUND];

	for (int i = 0; i < ROUND; i++)
		serials[i] = sent - 1 - random() % latest;
	return send_round(serials, batch, 0, SQSQ_DUPLICATE);
}

/* Fills @leases from entry @at on, after deleting the @deletes entries before that. */
static void receive(struct leases *leases, unsigned int at, unsigned int batch, unsigned int deletes)
{
	static _Alignas(8) char buffer[BATCH_MAX * RECORD_MAX];
	const char *next = buffer;
	struct sqsq_receive_args args = {
		.buffer = { .address = (uintptr_t)buffer, .len = sizeof(buffer) },
		.max = batch,
		.delete_count = deletes,
		.deletes = (uintptr_t)&leases->ops[at - deletes],
	};

	expect_equal("the result of a receive", engine_receive(&args), batch);
	for (unsigned int i = at; i < at + batch; i++) {
		const struct sqsq_record *record = (const void *)next;

		next += record->size;
		leases->ops[i] = (struct sqsq_lease_op){ .handle = record->handle };
		memcpy(&leases->serials[i], next - SQSQ_FIELD_SIZE(record->body_len),
		       sizeof(leases->serials[i]));
	}
}

static void answer(int (*call)(struct sqsq_lease_args *args), struct sqsq_lease_op *ops,
		   unsigned int count)
{
	struct sqsq_lease_args args = { .ops = (uintptr_t)ops, .count = count };

	expect_equal("the result of a call on leases", call(&args), count);
}

static void note_deleted(const struct leases *leases)
{
	for (int i = 0; i < ROUND; i++) {
		uint32_t serial = leases->serials[i];

		expect_equal("the status of a delete", leases->ops[i].status, SQSQ_DONE);
		if (serial >= sent || is_deleted[serial])
			errx(1, "message %u came twice, or was never sent", serial);
		is_deleted[serial] = true;
		deleted++;
		if (!shape.fifo)
			continue;
		if (serial < next_in_group[group_of(serial)])
			errx(1, "message %u came after a later one of its group", serial);
		next_in_group[group_of(serial)] = serial + 1;
	}
}

double consume(unsigned int batch)
{
	static struct leases leases;
	uint64_t start = now_ns(), elapsed;

	for (unsigned int i = 0; i < ROUND; i += batch)
		receive(&leases, i, batch, i ? batch : 0);
	answer(engine_delete, &leases.ops[ROUND - batch], batch);
	elapsed = now_ns() - start;
	note_deleted(&leases);
	return (double)elapsed / ROUND;
}

double receive_only(unsigned int batch, struct leases *leases)
{
	uint64_t start = now_ns();

	for (unsigned int i = 0; i < ROUND; i += batch)
		receive(leases, i, batch, 0);
	return (double)(now_ns() - start) / ROUND;
}

static double answer_round(int (*call)(struct sqsq_lease_args *args), unsigned int batch,
			   struct leases *leases, uint64_t visibility_ns)
{
	uint64_t start;

	for (int i = 0; i < ROUND; i++) {
		leases->ops[i].visibility_ns = visibility_ns;
		leases->ops[i].status = SQSQ_PENDING;
	}
	start = now_ns();
	for (unsigned int i = 0; i < ROUND; i += batch)
		answer(call, &leases->ops[i], batch);
	return (double)(now_ns() - start) / ROUND;
}

double extend_leases(unsigned int batch, struct leases *leases, uint64_t visibility_ns)
{
	return answer_round(engine_change_visibility, batch, leases, visibility_ns);
}

double delete_leases(unsigned int batch, struct leases *leases)
{
	double time = answer_round(engine_delete, batch, leases, 0);

	note_deleted(leases);
	return time;
}

uint64_t pass_time(uint64_t ns)
{
	uint64_t start = now_ns();

	engine_pass_time(ns);
	engine_stat();
	return now_ns() - start;
}

void traffic_begin(struct shape new_shape, size_t groups, size_t ids)
{
	shape = new_shape;
	group_count = groups;
	sent = 0;
	deleted = 0;
	next_in_group = shape.fifo ? allocate(group_count, sizeof(*next_in_group)) : NULL;
	engine_open(shape.fifo ? "native.fifo" : "native",
		    (struct sqsq_settings){
			    .max_in_flight = UINT64_MAX,
			    .dedup_window_ns = shape.fifo ? ids * TICK_NS : 0,
		    });
}

void traffic_end(void)
{
	struct sqsq_stat stat;

	while (deleted < sent)
		consume(BATCH_MAX);
	stat = engine_stat();
	expect_equal("messages left over", stat.gauges.visible + stat.gauges.in_flight, 0);
	expect_equal("messages that the queue counts as sent", stat.counters.sent, sent);
	expect_equal("messages that it counts as deleted", stat.counters.deleted, sent);
	engine_close();
	free(next_in_group);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Posting and the exchange under kills. No queue deduplicates.
 *
 *	2 posters ---> first ---> 2 stages ---> middle ---> 2 stages ---> both ends ---> the books
 *
 * Each worker sets a timer that kills it in the midst of its work. Every post that returned
 * must reach each end once, and one that was cut off must reach both or neither.
 */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../common/rings.h"
#include "stress.h"

#define POSTERS		2
#define STAGES		4
#define ENDS		2
#define BATCH_BITS	4
#define BATCH		(1 << BATCH_BITS)
/* A poster stops here in each life, if its timer is slow. */
#define POSTS_A_LIFE	1024
#define PATIENCE	(40 * SQSQ_SEC)

struct order {
	uint32_t poster, number;
	char filling[SQSQ_PACKED_MAX];
};

struct line {
	uint32_t sequence;		/* in the first queue */
	bool returned;
	uint8_t booked[ENDS];
};

static struct account {
	_Atomic uint32_t begun;		/* posts, so the number of the next */
	_Atomic bool has_used_ring;
	uint32_t next_at[ENDS];		/* one more than the highest that was booked */
	struct line *lines;
} *accounts;

static struct sqsq *first, *middle, *ends[ENDS];
static pid_t pids[POSTERS + STAGES];
static unsigned int lives, kills;
static bool fifo;

/* Some are too large for a ring, and have to keep their place among those that are not. */
static size_t write_order(struct order *order, uint32_t poster, uint32_t number)
{
	size_t len = number % 64 == 63 ? sizeof(order->filling) : number % 50;

	order->poster = poster;
	order->number = number;
	memset(order->filling, (char)number, len);
	return offsetof(struct order, filling) + len;
}

static struct line *line_of(const struct sqsq_message *message)
{
	const struct order *order = message->body;
	struct order expected;

	if (message->body_len < offsetof(struct order, filling) || order->poster >= POSTERS ||
	    order->number >= accounts[order->poster].begun ||
	    message->body_len != write_order(&expected, order->poster, order->number) ||
	    memcmp(order, &expected, message->body_len) != 0)
		give_up("a message is damaged");
	return &accounts[order->poster].lines[order->number];
}

/* ---- The workers ------------------------------------------------------- */

static void die_soon(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec delay = { .it_value.tv_nsec = (long)(1 + any_below(500 * SQSQ_USEC)) };
	timer_t timer;

	must(timer_create(CLOCK_MONOTONIC, &event, &timer));
	must(timer_settime(timer, 0, &delay, NULL));
}

static void post_orders(uint32_t poster)
{
	struct sqsq *queue = reopen(first, SQSQ_WRITE);
	struct account *account = &accounts[poster];
	unsigned int safe = 3 + any_magnitude(7);
	struct order order;

	for (unsigned int i = 0; i < POSTS_A_LIFE; i++) {
		uint32_t number = account->begun++;
		/* On a standard queue, a group is only a tenant. */
		struct sqsq_outgoing message = {
			&order, write_order(&order, poster, number), .group = poster ? "b" : "a",
		};

		must(sqsq_post(queue, &message, 0));
		account->lines[number].returned = true;
		if (i != safe)
			continue;
		account->has_used_ring |= find_ring()->tail != SQSQ_RING_CLOSED;
		die_soon();
	}
	pause();
}

/* The middle queue is small, so that stages wait for room, and some leases end too early. */
static void forward_orders(struct sqsq *from, struct sqsq *const *to, unsigned int output_count)
{
	struct sqsq *queue = reopen(from, SQSQ_READ | SQSQ_RELEASE_ON_CLOSE);
	struct sqsq_outgoing copies[BATCH];
	struct sqsq_message messages[BATCH];
	struct sqsq_lease_op deletes[BATCH];
	struct sqsq_output outputs[ENDS];
	struct sqsq_exchange_options options = {
		outputs, output_count, SQSQ_FOREVER,
		.receive = { .wait_ns = SQSQ_FOREVER, .deletes = deletes },
	};
	int count = 0;

	for (unsigned int safe = any_magnitude(5);; safe--) {
		if (!safe)
			die_soon();
		for (int i = 0; i < count; i++) {
			if (from == first)
				line_of(&messages[i])->sequence = messages[i].sequence;
			copies[i] = sqsq_forward(&messages[i]);
			deletes[i] = (struct sqsq_lease_op){ .handle = messages[i].handle };
		}
		for (unsigned int i = 0; i < output_count; i++)
			outputs[i] = (struct sqsq_output){ to[i], copies, .count = count };
		options.receive.delete_count = count;
		options.receive.visibility_ns = once_in(8) ? any_magnitude(20) : LONG_LEASE;
		count = sqsq_exchange(queue, &options, messages, any_magnitude(BATCH_BITS));
		count = count == -SQSQ_E_STALE || count == -SQSQ_E_GONE ? 0 : (int)must(count);
	}
}

static void start_worker(unsigned int worker)
{
	lives++;
	pids[worker] = fork_tied();
	if (pids[worker])
		return;
	branch_chance(lives);
	if (worker < POSTERS)
		post_orders(worker);
	else if (worker % 2)
		forward_orders(first, &middle, 1);
	else
		forward_orders(middle, ends, ENDS);
}

static void bury_workers(void)
{
	for (int worker = 0; worker < POSTERS + STAGES; worker++) {
		int status;

		if (!pids[worker] || !must(waitpid(pids[worker], &status, WNOHANG)))
			continue;
		if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
			give_up("a worker has failed");
		pids[worker] = 0;
		kills++;
	}
}

/* ---- The books --------------------------------------------------------- */

static void book(const struct sqsq_message *message, int end)
{
	struct line *line = line_of(message);
	const struct order *order = message->body;
	uint32_t *next = &accounts[order->poster].next_at[end];

	if (line->booked[end]++)
		give_up("order %u of poster %u came twice", order->number, order->poster);
	if (order->number >= *next)
		*next = order->number + 1;
	else if (fifo)
		give_up("order %u of poster %u was overtaken", order->number, order->poster);
}

/* Returns how many came. */
static unsigned int book_arrivals(int end)
{
	struct sqsq_message messages[SQSQ_EXCHANGE_MAX];
	struct sqsq_lease_op deletes[SQSQ_EXCHANGE_MAX];
	int count = (int)must(sqsq_receive(ends[end], messages, SQSQ_EXCHANGE_MAX, NULL));

	for (int i = 0; i < count; i++) {
		book(&messages[i], end);
		deletes[i] = (struct sqsq_lease_op){ .handle = messages[i].handle };
	}
	apply_to_many(sqsq_delete_batch, ends[end], deletes, count);
	return count;
}

/* Returns how many of the poster's orders were booked. */
static unsigned long close_account(uint32_t poster)
{
	const struct account *account = &accounts[poster];
	uint32_t last_sequence = 0;
	unsigned long booked = 0;

	for (uint32_t number = 0; number < account->begun; number++) {
		const struct line *line = &account->lines[number];

		if (line->booked[0] != line->booked[1])
			give_up("order %u of poster %u reached one end only", number, poster);
		if (line->returned && !line->booked[0])
			give_up("order %u of poster %u is lost", number, poster);
		if (!line->booked[0])
			continue;
		if (line->sequence <= last_sequence)
			give_up("order %u of poster %u was queued out of turn", number, poster);
		last_sequence = line->sequence;
		booked++;
	}
	return booked;
}

/* ---- The run ----------------------------------------------------------- */

static void tick(uint64_t *deadline)
{
	bury_workers();
	for (int stage = POSTERS; stage < POSTERS + STAGES; stage++)
		if (!pids[stage])
			start_worker(stage);
	if (book_arrivals(0) + book_arrivals(1))
		*deadline = elapsed() + PATIENCE;
	else
		keep_waiting(*deadline, "the pipeline to move");
}

/* Messages only move on, so the queues are asked in the order of the pipeline. */
static bool is_drained(void)
{
	return !pids[0] && !pids[1] && !depth(first) && !depth(middle) && !depth(ends[0]) &&
	       !depth(ends[1]);
}

unsigned long run_pipeline(struct sqsq *queue, unsigned int least_kills)
{
	uint32_t lines = 2 * least_kills * POSTS_A_LIFE;
	uint64_t deadline = elapsed() + PATIENCE;

	first = queue;
	fifo = is_fifo(queue);
	middle = create_like(queue, "middle");
	configure(middle, .max_bytes = 32 * KIB);
	for (int end = 0; end < ENDS; end++)
		ends[end] = create_like(queue, text("end%d", end));
	accounts = shared(POSTERS * sizeof(*accounts));
	for (int poster = 0; poster < POSTERS; poster++)
		accounts[poster].lines = shared(lines * sizeof(struct line));

	while (kills < least_kills || !accounts[0].has_used_ring || !accounts[1].has_used_ring) {
		for (int poster = 0; poster < POSTERS; poster++) {
			const struct account *account = &accounts[poster];

			if (pids[poster] || account->begun - account->next_at[0] > POSTS_A_LIFE / 4)
				continue;
			if (account->begun + POSTS_A_LIFE > lines)
				give_up("no ring has opened");
			start_worker(poster);
		}
		tick(&deadline);
	}
	while (!is_drained())
		tick(&deadline);
	for (int stage = POSTERS; stage < POSTERS + STAGES; stage++)
		kill_child((struct child){ .pid = pids[stage] });
	return close_account(0) + close_account(1);
}

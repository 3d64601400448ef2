// SPDX-License-Identifier: GPL-2.0
/*
 * Sends orders through the three stages of lib/examples/pipeline.c, and keeps killing those
 * while they work. At the end it counts how often each order has arrived.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "demo.h"

#define STAGES 3
#define KILLS 300
#define ORDERS_PER_KILL 100
#define ORDERS (KILLS * ORDERS_PER_KILL)
#define GROUP_PREFIX "order-"
#define POLL_US 100

static struct stage {
	const char *step, *in, *out;
	struct sqsq *queue;	/* its input, to watch its progress */
	pid_t pid;
} stages[STAGES] = { { .step = "price" }, { .step = "tax" }, { .step = "ship" } };

static unsigned int bookings[ORDERS], wrong_bills;

static unsigned int quantity_of(unsigned int order)
{
	return 1 + order % 9;
}

static void compose_order(unsigned int index __attribute__((unused)), struct text_message *message)
{
	static unsigned int order;

	snprintf(message->group, sizeof(message->group), GROUP_PREFIX "%u", order);
	snprintf(message->body, sizeof(message->body), "%u", quantity_of(order++));
}

static bool book(const struct sqsq_message *message)
{
	unsigned long order = strtoul(message->group + strlen(GROUP_PREFIX), NULL, 10);

	if (order >= (unsigned long)ORDERS)
		errx(1, "there is no %s", message->group);
	bookings[order]++;
	/* An item costs 250 cents and 20% tax, and shipping costs 495. */
	wrong_bills += strtoul(message->body, NULL, 10) != quantity_of(order) * 300 + 495;
	return true;
}

static void start_stage(struct stage *stage)
{
	stage->pid = fork();
	if (stage->pid < 0)
		err(1, "fork");
	if (stage->pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	execlp("example-pipeline", "example-pipeline", stage->step, stage->in, stage->out, NULL);
	err(1, "example-pipeline");
}

static void kill_stage(const struct stage *stage)
{
	kill(stage->pid, SIGKILL);
	waitpid(stage->pid, NULL, 0);
}

static struct sqsq_counters counters_of(const struct stage *stage)
{
	struct sqsq_stat stat;

	must(sqsq_get_stat(stage->queue, &stat));
	return stat.counters;
}

static void await_deletes(const struct stage *stage, uint64_t count)
{
	while (counters_of(stage).deleted < count) {
		if (waitpid(-1, NULL, WNOHANG))
			errx(1, "a stage has ended by itself");
		usleep(POLL_US);
	}
}

static void start_stages(char *names)
{
	const char *in = strsep(&names, ",");

	for (struct stage *stage = stages; stage < stages + STAGES; in = stage++->out) {
		stage->in = in;
		stage->out = strsep(&names, ",");
		if (!stage->out)
			errx(2, "name four queues, with commas between them");
		must(sqsq_open(&stage->queue, in, SQSQ_READ, NULL));
		start_stage(stage);
	}
}

void run_pipeline(const char *queue_names, struct buffer *findings)
{
	unsigned int interrupted = 0, booked_once = 0;

	start_stages(strdupa(queue_names));
	for (int round = 0; round < KILLS; round++) {
		struct stage *victim = &stages[round % STAGES];
		uint64_t deleted = counters_of(victim).deleted;

		produce(stages[0].in, ORDERS_PER_KILL, compose_order);
		/* A stage that has just passed an order on is probably at work on the next. */
		await_deletes(victim, deleted + 1);
		kill_stage(victim);
		start_stage(victim);
	}
	for (const struct stage *stage = stages; stage < stages + STAGES; stage++) {
		struct sqsq_counters counters;

		await_deletes(stage, counters_of(stage).sent);
		kill_stage(stage);
		counters = counters_of(stage);
		interrupted += counters.received - counters.deleted;
	}
	consume(stages[STAGES - 1].out, 0, NULL, book);
	for (int order = 0; order < ORDERS; order++)
		booked_once += bookings[order] == 1;

	put_number(findings, "orders", ORDERS);
	put_number(findings, "kills", KILLS);
	put_number(findings, "interrupted", interrupted);
	put_number(findings, "booked_once", booked_once);
	put_number(findings, "wrong_bills", wrong_bills);
}

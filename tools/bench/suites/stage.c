// SPDX-License-Identifier: GPL-2.0
/* A stage of a pipeline, which takes a message from one queue and gives one to the next. */
#include "bench/harness/channel.h"
#include "bench/harness/report.h"

/* The stage's neighbours work in between, off the clock. */
#define BURST 64

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "sqsq standard, 2 calls", &sqsq_transport },
	{ .name = "sqsq standard", &sqsq_transport, .exchanges = true },
	{ .name = "sqsq FIFO", &sqsq_transport, .exchanges = true, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

static double time_stage(struct channel *in, struct channel *out)
{
	unsigned int done = 0;
	uint64_t spent = 0;

	channel_send(in, 1);
	channel_receive(in, 1);
	for (; done < in->load.messages; done += BURST) {
		uint64_t start;

		channel_send(in, BURST);
		start = now_ns();
		for (int i = 0; i < BURST; i++)
			channel_send_and_receive(out, in);
		spent += now_ns() - start;
		channel_receive(out, BURST);
	}
	channel_flush(in);
	channel_flush(out);
	expect_balanced(in->payloads.balance + out->payloads.balance);
	return (double)spent / done;
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct channel *in = channel_create(contender, load, BURST, false);
	struct channel *out = in ? channel_create(contender, load, BURST, false) : NULL;

	if (out)
		report_row(contender->name, FIGURES({ "time", time_stage(in, out) }));
	channel_destroy(in);
	channel_destroy(out);
}

const struct suite stage_suite = {
	.name = "stage",
	.summary = "a pipeline's stage, one message at a time",
	.title = "time for a stage to send one message and receive the next. sqsq also deletes\n"
		 "its input, in one exchange except in \"2 calls\". Over 1x is faster.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "time", .heading = "time" },
		PEER_COLUMNS("time"),
		{},
	},
	.groups = "1000",
	.measure = measure,
};

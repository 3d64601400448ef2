// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/report.h"
#include "backoff.h"
#include "bridge.h"
#include "credentials.h"

#define FIRST_PAUSE_NS		(100 * SQSQ_MSEC)
#define LONGEST_PAUSE_NS	(20 * SQSQ_SEC)

static struct event *pause_timer;
static unsigned int window = 1, round_now;
static uint64_t pause_ns;	/* the length of the last pause; zero after a success */

static struct {
	char *kind;
	uint64_t at;
	bool is_last_word;
} logged;

void start_backoff(void)
{
	pause_timer = new_timer(NULL);
}

bool may_retry(void)
{
	return !evtimer_pending(pause_timer, NULL) && credentials_are_ready();
}

bool may_start_batch(void)
{
	return !bridge.stopping && bridge.batches < window && may_retry();
}

unsigned int current_round(void)
{
	return round_now;
}

void note_success(unsigned int round)
{
	if (round != round_now)
		return;
	pause_ns = 0;
	window = MIN(window + 1, bridge.concurrency);
	if (logged.is_last_word)
		report("the remote queue works again");
	logged.is_last_word = false;
}

static void log_failure(const char *kind, const char *text)
{
	uint64_t now = now_ns(CLOCK_MONOTONIC);

	if (logged.kind && strcmp(logged.kind, kind) == 0 && now - logged.at < SQSQ_MINUTE)
		return;
	report("%s; backing off", text);
	free(logged.kind);
	logged.kind = must(strdup(kind));
	logged.at = now;
	logged.is_last_word = true;
}

void note_failure(unsigned int round, const char *kind, const char *text)
{
	uint32_t chance;

	log_failure(kind, text);
	if (round != round_now)
		return;
	round_now++;
	window = pause_ns ? 1 : (window + 1) / 2;
	pause_ns = pause_ns ? MIN(2 * pause_ns, LONGEST_PAUSE_NS) : FIRST_PAUSE_NS;
	/* Shorten the pause by up to half, so that many bridges do not all retry at once. */
	evutil_secure_rng_get_bytes(&chance, sizeof(chance));
	set_timer(pause_timer, pause_ns - pause_ns / 2000 * (chance % 1000));
}

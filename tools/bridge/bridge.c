// SPDX-License-Identifier: GPL-2.0
/* The event loop, and how it ends. */
#include <signal.h>
#include <stdlib.h>

#include "common/report.h"
#include "bridge.h"
#include "http.h"
#include "process.h"

/* After a stop signal, we wait this long for the reply to a long poll, and to any other request. */
#define POLL_GRACE_NS	SQSQ_SEC
#define STOP_GRACE_NS	(10 * SQSQ_SEC)

struct bridge bridge;

static struct event *renewal, *poll_deadline, *stop_deadline;
static bool awake;

void wake_bridge(void)
{
	awake = true;
}

static void on_timer(evutil_socket_t fd, short what, void *expired)
{
	(void)fd;
	(void)what;
	if (expired)
		((void (*)(void))expired)();
	wake_bridge();
}

struct event *new_timer(void (*expired)(void))
{
	return must(evtimer_new(bridge.events, on_timer, (void *)expired));
}

void set_timer(struct event *timer, uint64_t ns)
{
	evtimer_add(timer, (&(struct timeval){ ns / SQSQ_SEC, ns % SQSQ_SEC / SQSQ_USEC }));
}

static void renew(void)
{
	bridge.direction->renew_leases();
	set_timer(renewal, bridge.visibility_ns / 4);
}

static void begin_stop(void)
{
	bridge.stopping = true;
	set_timer(poll_deadline, POLL_GRACE_NS);
	set_timer(stop_deadline, STOP_GRACE_NS);
	wake_bridge();
}

void lose_queue(int error)
{
	char *cause;

	if (bridge.exit_status)
		return;
	cause = explain(error, bridge.name);
	report("%s: %s", bridge.name, cause);
	free(cause);
	bridge.exit_status = EXIT_FAILURE;
	begin_stop();
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
	(void)number;
	(void)what;
	(void)context;
	if (bridge.stopping)
		set_timer(stop_deadline, 0);
	else
		begin_stop();
}

/* A signal that was ignored at the start, as under nohup, stays ignored. */
static void catch_signal(int number)
{
	struct sigaction inherited;

	sigaction(number, NULL, &inherited);
	if (inherited.sa_handler != SIG_IGN)
		evsignal_add(must(evsignal_new(bridge.events, number, on_signal, NULL)), NULL);
}

static bool has_ended(void)
{
	return bridge.stopping &&
	       (!(bridge.batches || http_is_busy()) || !evtimer_pending(stop_deadline, NULL));
}

void run_bridge(void)
{
	renewal = new_timer(renew);
	poll_deadline = new_timer(http_cancel_polls);
	stop_deadline = new_timer(NULL);
	catch_signal(SIGINT);
	catch_signal(SIGTERM);
	catch_signal(SIGHUP);
	renew();

	for (awake = true; !has_ended();) {
		if (awake) {
			awake = false;
			bridge.direction->advance();
		} else if (event_base_loop(bridge.events, EVLOOP_ONCE) < 0) {
			fail("the event loop has failed: %m");
		}
	}
	http_cancel_all();
	kill_process();
}

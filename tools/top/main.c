// SPDX-License-Identifier: GPL-2.0
/* sqsq-top: looks, draws, and waits for a key or the next look. */
#include <curses.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/output.h"
#include "common/programs.h"
#include "common/report.h"
#include "common/survey.h"
#include "views.h"

#define INTERVAL_MIN (100 * SQSQ_MSEC)
#define ESCAPE '\033'

static struct listing *shown = &queue_listing;
static uint64_t look_at;

static void show(struct listing *listing)
{
	shown = listing;
	look_at = 0;
}

static void show_groups(const char *queue)
{
	open_groups(queue);
	show(&group_listing);
}

static void obey(int key)
{
	bool opens = key == '\n' || key == KEY_ENTER || key == KEY_RIGHT || key == 'g';
	bool closes = key == ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE;

	if (key == 'q')
		exit(EXIT_SUCCESS);
	else if (shown == &queue_listing && opens && selected_queue())
		show_groups(selected_queue());
	else if (shown == &queue_listing && key == 's')
		change_queue_order();
	else if (shown == &group_listing && closes)
		show(&queue_listing);
	else
		move_selection(shown, key);
}

static _Noreturn void watch(uint64_t interval_ns)
{
	for (;;) {
		uint64_t now = now_ns(CLOCK_MONOTONIC);
		int key;

		if (now >= look_at) {
			if (shown == &queue_listing)
				look_at_queues();
			else
				look_at_groups();
			/* From the end of the look, so that a slow one cannot take a whole CPU. */
			now = now_ns(CLOCK_MONOTONIC);
			look_at = now + interval_ns;
		}
		draw(shown);
		/* Keys that were typed ahead share one drawing. */
		for (key = wait_for_key(look_at - now); key != ERR; key = wait_for_key(0)) {
			obey(key);
			if (!look_at)
				break;
		}
	}
}

int main(int argc, char **argv)
{
	static struct invocation call;
	const struct option_value *interval = &call.options[0];

	start_output();
	parse_command_line(&call, &top_command, argc, argv);
	if (interval->given && interval->number < INTERVAL_MIN)
		usage_error(&call, "--interval is 100ms at least");
	/* What is wrong from the start is said on the plain terminal. */
	free(survey_operand(&call).samples);
	open_screen();
	if (call.operands[0])
		show_groups(call.operands[0]);
	watch(interval->number ?: SQSQ_SEC);
}

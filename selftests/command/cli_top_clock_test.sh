#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq top, as tmux shows it.
# Kernels: one
# Needs: tmux build/selftests/programs/non-blocking

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

terminal() {
	tmux -S socket "$@"
}

# start_top COLUMNS LINES [ARGUMENT]...
start_top() {
	trap 'terminal kill-server; destroy-queues' EXIT
	terminal new-session -d -x "$1" -y "$2" "sqsq top $3 ${4-}; echo ended with \$?; sleep 999"
}

# shows PATTERN: waits for it. Lines end in |, and runs of blanks count as one.
shows() {
	local screen

	for _ in $(seq 60); do
		screen=$(terminal capture-pane -p | tr -s ' \n' ' |')
		# shellcheck disable=SC2254 # it is a pattern
		case $screen in
		*$1*) return ;;
		esac
		sleep 1
	done
	matches "$screen" "$1"
}

test_it_needs_a_terminal_and_a_queue_that_exists() {
	says 1 "top needs a terminal" sqsq top
	says 1 "no such queue" sqsq top absent
	says 2 "100ms at least" sqsq top --interval 0
}

test_queues_have_depths_ages_and_rates() {
	sqsq create busy
	sqsq create waiting
	seq 5 | sqsq send waiting --lines
	sqsq receive waiting --max 2 --visibility 1h
	start_top 100 10 --interval 10s
	shows "2 queues by name, 5 messages; keeper: none|NAME VISIBLE IN-FLIGHT OLDEST SENT/S RECV/S DEL/S *"
	shows "|busy 0 0 0 - - - *|waiting 3 2 "
	seq 50 | sqsq send busy --lines
	sqsq receive busy --max 20 --delete
	shows "|busy 30 0 *s 5.0 2.0 2.0 *|waiting 3 2 1?.?s 0 0 0 "
	terminal send-keys s s
	shows "by age*|waiting *|busy "
	terminal send-keys q
	shows "ended with 0"
}

test_stuck_groups_come_first_and_bodies_are_escaped() {
	sqsq create a
	sqsq create b.fifo --dedup off
	seq 1500 | sed 's/.*/{"n":"g&"}/' | sqsq send b.fifo --lines --group-field n
	printf 'caf\303\251\033[2J\n%%s' | sqsq send b.fifo --group bad
	sqsq pause b.fifo --group bad
	start_top 100 10 ""
	shows "|b.fifo 1501 "
	terminal send-keys Down Enter
	shows "b.fifo: 1501 groups, 1 stuck*|bad 1 * ready stuck,paused *|g1 *|g2 "
	shows '-1501: café\\x1b\[2J\\n%s|'
	terminal send-keys End
	shows '|g999 *: {"n":"g999"}|'
	sqsq destroy b.fifo
	shows "b.fifo: *no such queue"
	terminal send-keys Escape
	shows "1 queue by name"
}

test_it_needs_neither_a_locale_nor_a_blocking_terminal() {
	sqsq create a
	sqsq send a Zoë
	trap 'terminal kill-server; destroy-queues' EXIT
	terminal new-session -d -x 80 -y 10 \
		"LC_ALL=C non-blocking sqsq top a; echo ended with \$?; sleep 999"
	shows ": Zoë|"
	terminal send-keys q
	shows "ended with 0"
}

test_it_scrolls_and_fits_any_window() {
	local name

	for name in a b c d e f the-queue-with-a-very-long-name-7; do
		sqsq create $name
	done
	start_top 80 7 ""
	shows "|a *|b *|c *|standard; 0 groups, *% full: a|q quit"
	terminal send-keys End
	shows "|e *|f *|the-queue-wi*~*name-7 0 0 0 "
	terminal resize-window -x 20 -y 2
	shows "NAME VISIBLE|the-q~ame-7 0|"
	terminal resize-window -x 1 -y 1
	sleep 2
	terminal resize-window -x 140 -y 20
	shows "WAITING FLAGS DURABILITY|a *|the-queue-with-a-very-long-name-7 0 *|q quit"
}

test_it_outlasts_the_module() {
	sqsq create old
	start_top 80 10 old
	shows "old: 0 groups"
	sqsq destroy old
	eventually rmmod sqsq 2>/dev/null
	terminal send-keys Left
	# The module is put back first, since the other tests need it whatever this one finds.
	(shows "module is not loaded") || touch failed
	insmod /rig/sqsq.ko
	chgrp sqsq /dev/sqsq
	[ ! -e failed ]
	sqsq create new
	shows "|new 0 "
}

run_tests

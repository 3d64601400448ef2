#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq metrics.
# Kernels: one
# Needs: fetch:promtool

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# series NAME: its lines in ./scraped
series() {
	grep "^sqsq_$1{" scraped
}

test_promtool_accepts_it() {
	sqsq create "$q-dead.fifo" --retention forever
	sqsq create "$q.fifo" --dedup off --dlq "$q-dead.fifo" --on-poison hold \
		--visibility 1500ms --retention 4d
	sqsq send "$q.fifo" x --group 'a"b\n}'
	sqsq reject "$q.fifo" "$(handles "$q.fifo" --visibility 1h)"
	sqsq metrics >scraped
	promtool check metrics <scraped
	same "$(grep -v '^#' scraped | cut -d ' ' -f 1 | sort | uniq -d)" ""
	same "$(series stuck_group_age_seconds | cut -d ' ' -f 1)" \
		'sqsq_stuck_group_age_seconds{queue="q1.fifo",group="a\"b\\n}"}'
	matches "$(series visibility_seconds)" '"q1-dead.fifo"} 30*"q1.fifo"} 1.500000000'
	matches "$(series retention_seconds)" '"q1-dead.fifo"} +Inf*"q1.fifo"} 345600'
	matches "$(series queue_info)" '{queue="q1.fifo",kind="fifo",dlq="q1-dead.fifo",durability="lazy"} 1'
}

test_the_figures_are_those_of_stat() {
	sqsq create "$q"
	seq 7 | sqsq send "$q" --lines
	sqsq receive "$q" --delete
	sqsq receive "$q" --max 2 --visibility 1h
	sqsq pause "$q"
	sqsq metrics "$q" >scraped
	same "$(grep -E '^sqsq_(visible_m|in_flight_m|sent_t|deleted_t|used_b|queue_p)' scraped)" \
		"sqsq_queue_paused{queue=\"$q\"} 1" "sqsq_visible_messages{queue=\"$q\"} 4" \
		"sqsq_in_flight_messages{queue=\"$q\"} 2" \
		"sqsq_used_bytes{queue=\"$q\"} $(figure "$q" bytes)" \
		"sqsq_sent_total{queue=\"$q\"} 7" "sqsq_deleted_total{queue=\"$q\"} 1"
}

test_all_stuck_groups_are_counted_and_ten_are_named() {
	sqsq create "$q.fifo" --dedup off
	seq 30 | sed 's/.*/{"n":&}/' | sqsq send "$q.fifo" --lines --group-field n
	handles "$q.fifo" --max 25 --visibility 1h | xargs sqsq release "$q.fifo"
	sqsq metrics "$q.fifo" >scraped
	same "$(series stuck_groups)" "sqsq_stuck_groups{queue=\"$q.fifo\"} 25"
	same "$(series stuck_group_age_seconds | cut -d '"' -f 4)" "$(seq 10)"
}

test_a_closed_queue_is_down_and_has_no_figures() {
	sqsq create "$q"
	su alice -c "sqsq metrics" >scraped
	same "$(grep "\"$q\"" scraped | cut -d '{' -f 1 | xargs)" \
		"sqsq_queue_up sqsq_queue_paused sqsq_queue_info"
	matches "$(series queue_up)" "\"$q\"} 0"
	says 1 "forbid that" su alice -c "sqsq metrics $q"
	says 1 "no such queue" sqsq metrics absent
}

run_tests

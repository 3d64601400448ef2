#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The command and time. The guest skips idle time, so the sleeps cost nothing.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

seconds() {
	cut -d . -f 1 /proc/uptime
}

# lasts SECONDS COMMAND...: whole seconds, of which it may straddle one more
lasts() {
	local expected="$1" started elapsed

	shift
	started=$(seconds)
	"$@"
	elapsed=$(($(seconds) - started))
	[ "$elapsed" = "$expected" ] || [ "$elapsed" = $((expected + 1)) ] ||
		fail "$*: took $elapsed s, not $expected s"
}

test_receive_waits_as_the_queue_or_the_option_says() {
	sqsq create "$q" --wait 20s
	lasts 20 exits 3 sqsq receive "$q"
	lasts 0 exits 3 sqsq receive "$q" --wait 0
}

test_max_waits_for_the_first_message_alone() {
	sqsq create "$q"
	sqsq send "$q" x --delay 10s
	sleep 0.5
	lasts 9 exits 0 sqsq receive "$q" --max 5 --wait 1m --delete
	same "$out" x
}

test_extend_moves_the_end_of_a_lease() {
	sqsq create "$q"
	sqsq send "$q" x
	sqsq extend "$q" 1.01m "$(handles "$q")"
	lasts 60 exits 0 sqsq receive "$q" --wait forever --json
	matches "$out" '"receive_count":2*"lease-expired"'
}

test_a_slow_reader_gets_each_message_once() {
	sqsq create "$q.fifo" --dedup off --visibility 5s
	seq 200 | xargs printf '%0999d\n' >lines
	sqsq send "$q.fifo" --lines --group g <lines
	sqsq receive "$q.fifo" --follow --delete --wait 0 | { sleep 60; cmp - lines; }
	same "$(figure "$q.fifo" deleted) $(figure "$q.fifo" redelivered)" "200 0"
}

test_send_explains_a_long_wait_for_room_once() {
	sqsq create "$q" --max-bytes 16K
	seq 200 >lines
	{ sleep 10; sqsq set "$q" --max-bytes 24K; sleep 10; sqsq set "$q" --max-bytes 1M; } &
	lasts 20 exits 0 sqsq send "$q" --lines <lines
	same "$err" "sqsq: $q is full; waiting for deletes, or a larger --max-bytes"
	same "$(sqsq receive "$q" --max 999 --delete)" "$(cat lines)"
}

test_redrive_keeps_to_its_rate() {
	sqsq create "$q-from"
	sqsq create "$q"
	seq 250 | sqsq send "$q-from" --lines
	lasts 10 sqsq redrive "$q-from" --to "$q" --rate 25
	same "$(figure "$q" visible)" 250
}

run_tests

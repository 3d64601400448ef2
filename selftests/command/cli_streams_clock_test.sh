#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The command among other programs: readers that are slow or leave, and streams that
# are closed or non-blocking. The guest skips idle time, so a sleep outlasts any work.
# Kernels: one
# Needs: build/selftests/programs/non-blocking build/selftests/programs/socket-pipe

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# fill COUNT [WIDTH]: $q.fifo has the numbered lines of the file "lines".
fill() {
	sqsq create "$q.fifo" --dedup off
	seq "$1" | xargs printf "%0${2-1}d\n" >lines
	sqsq send "$q.fifo" --lines --group g <lines
}

drain() {
	! sqsq peek "$q.fifo" --json | grep -q '"receive_count":[1-9]' || fail "a delivery counted"
	sqsq receive "$q.fifo" --follow --delete --wait 0
}

test_a_reader_that_reads_nothing_loses_nothing() {
	fill 5000
	sqsq receive "$q.fifo" --follow --delete 2>said | sh -c 'sleep 1; exit 1' || true
	matches "$(cat said)" "1024 messages that nobody had read went back*closed the pipe"
	drain | cmp - lines
}

# The shell's read takes no more than a line.
test_only_what_the_reader_took_is_deleted() {
	fill 2000 100
	drain 2>/dev/null | { read -r _; sleep 100; read -r _; dd bs=1 count=50 2>/dev/null; }
	same "$(figure "$q.fifo" deleted)" 2
	same "$(drain)" "$(tail -n +3 lines)"
}

test_a_reader_that_leaves_with_all_is_no_failure() {
	fill 3
	{ sqsq receive "$q.fifo" --max 2 --delete; echo $? >status; } | { sleep 1; head -n 2; } >got
	same "$(cat status got; drain)" 0 1 2 3
}

test_what_has_been_read_is_deleted_while_the_rest_waits() {
	fill 3
	drain 2>said | { read -r _; sleep 100; figure "$q.fifo" deleted; cat; } >got
	same "$(cat said got)" 1 2 3
	same "$(figure "$q.fifo" deleted)" 3
}

test_a_reader_that_never_starts_is_reported_once() {
	fill 1
	drain 2>said | { sleep 100; cat; } >got
	same "$(cat got) $(grep -c 'waiting for the reader' said)" "1 1"
}

test_a_socket_is_treated_as_a_pipe() {
	local drain="sqsq receive $q.fifo --follow --delete --wait 0"

	fill 2000 500
	says 1 "went back" socket-pipe "$drain" "sleep 1"
	says 1 "1 message*went back" socket-pipe "$drain --max 1" "sleep 1"
	socket-pipe "$drain" "sleep 1; cat" | cmp - lines
}

test_receivers_can_share_a_pipe() {
	sqsq create "$q"
	seq 5000 | xargs printf '%0100d\n' >lines
	sqsq send "$q" --lines <lines
	{
		for _ in 1 2 3; do
			sqsq receive "$q" --follow --delete --wait 0 &
		done
		wait
	} | { sleep 1; sort; } | cmp - lines
}

test_handles_that_nobody_read_go_back() {
	fill 1
	sqsq receive "$q.fifo" 2>/dev/null | sh -c 'sleep 1'
	same "$(drain)" 1
}

test_handles_can_be_read_after_the_command_has_ended() {
	local handle

	fill 1
	mkfifo pipe
	exec 3<>pipe
	sqsq receive "$q.fifo" >&3
	read -r handle _ <&3
	sqsq delete "$q.fifo" "$handle"
}

test_a_signal_hands_back_what_a_stalled_reader_has_not_taken() {
	fill 1000 100
	mkfifo pipe
	exec 3<>pipe
	sqsq receive "$q.fifo" --follow --delete >pipe 2>said &
	read -r _ <&3
	sleep 1
	kill $!
	wait $!
	matches "$(cat said)" "999 messages*went back*may yet see"
	same "$(drain)" "$(tail -n +2 lines)"
	# The pipe was full, and no line in it is cut.
	exec 4<pipe 3>&-
	same "$(awk '{ print length }' <&4 | uniq)" 100
}

test_a_signal_lets_a_slow_reader_finish_and_a_second_one_does_not() {
	local receiver

	fill 100
	mkfifo pipe
	sqsq receive "$q.fifo" --follow --delete >pipe 2>/dev/null &
	receiver=$!
	exec 3<pipe
	read -r _ <&3
	kill $receiver
	for _ in $(seq 9); do
		sleep 1
		read -r _ <&3
	done
	figure_is "$q.fifo" visible 0
	kill $receiver
	sleep 0.5
	same "$(figure "$q.fifo" deleted) $(figure "$q.fifo" visible)" "10 90"
}

test_closed_streams_do_not_spoil_an_evacuation() {
	fill 3
	sqsq dump --evacuate saved "$q.fifo" <&- >&- 2>&-
	says 0 "warning: cannot write" sh -c 'sqsq restore saved >/dev/full'
	drain | cmp - lines
}

test_a_closed_stream_is_neither_empty_input_nor_a_reader() {
	fill 1
	says 1 "cannot read standard input" sh -c "sqsq send $q.fifo --group g <&-"
	says 1 "not open for writing" sh -c "sqsq peek $q.fifo >&-"
	exits 1 sh -c "sqsq receive $q.fifo --delete <&- >&- 2>&-"
	same "$(drain)" 1
}

test_non_blocking_input_is_waited_for() {
	sqsq create "$q"
	{ sleep 1; echo a; sleep 1; echo b; } | non-blocking sqsq send "$q" --lines
	{ sleep 1; printf c; sleep 1; printf d; } | non-blocking sqsq send "$q"
	same "$(sqsq receive "$q" --max 9 --delete)" a b cd
}

test_non_blocking_output_is_waited_for() {
	fill 2000 100
	same "$(non-blocking sqsq peek "$q.fifo" | { sleep 1; wc -l; })" 2001
	# shellcheck disable=SC2046 # a complaint for each word
	same "$(non-blocking sqsq delete "$q.fifo" $(seq 2000) 2>&1 | { sleep 1; wc -l; })" 2000
	non-blocking sqsq receive "$q.fifo" --follow --delete --wait 0 2>/dev/null |
		{ sleep 100; cmp - lines; }
}

# last_cells COMMAND...
last_cells() {
	timeout 10 "$@" | awk 'NR > 1 { print $NF }'
}

test_tables_take_any_text_in_any_locale() {
	local locale

	sqsq create "$q"
	printf 'Zoë\n日本\n\355\240\200\364\220\200\200\303\n' | sqsq send "$q" --lines
	for locale in '' C C.UTF-8 xx_XX.latin1; do
		same "$(last_cells env LC_ALL="$locale" sqsq peek "$q")" Zoë 日本 \
			'\xed\xa0\x80\xf4\x90\x80\x80\xc3'
	done
	same "$(last_cells unshare -m sh -c \
		"mount -t tmpfs none /usr/lib/locale && exec sqsq peek $q --max 1")" Zoë
}

run_tests

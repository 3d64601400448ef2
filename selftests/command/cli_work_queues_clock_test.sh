#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # a job expands its own variables
# sqsq work with several queues: sources by priority, and --forward.
# Kernels: one

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"
# shellcheck source=selftests/common/cli_work.sh
. "$(dirname "$0")/cli_work.sh"

drain() {
	sqsq receive "$1" --follow --delete --wait 0
}

# Makes $q with one message, and $q-out, which is full.
fill_target() {
	sqsq create "$q"
	sqsq send "$q" x
	sqsq create "$q-out" --max-bytes 4K
	seq 999 | sqsq send "$q-out" --lines --wait 0 2>/dev/null && fail "it is not full"
	return 0
}

test_earlier_queues_go_first_and_none_starves() {
	for name in a b c; do
		sqsq create "$q$name"
		seq 10 | sqsq send "$q$name" --lines
	done
	same "$(sqsq work "${q}a,${q}b,${q}c" --until-empty -- \
		sh -c 'printf %s "${SQSQ_QUEUE##*[0-9]}"')" aaaabaaaacaabbbbbbbcbbcccccccc
}

test_an_idle_worker_wakes_for_any_of_its_queues() {
	sqsq create "$q"
	sqsq create "$q.fifo" --dedup off
	start_worker "$q,$q.fifo" --concurrency 2 -- sh -c '[ "$SQSQ_RECEIVE_COUNT" = 2 ]'
	sleep 5
	sqsq send "$q.fifo" x --group g
	eventually figure_is "$q.fifo" deleted 1
	sqsq destroy "$q"
	eventually grep -q "$q: there is no such queue.*waiting" log
	sqsq create "$q"
	sqsq send "$q" x
	eventually figure_is "$q" deleted 1
	stop_worker
	matches "$(cat log)" "$q.fifo: message *retry in 1s*$q is back*$q: message *retry in 1s"
}

test_until_empty_covers_every_queue() {
	sqsq create "$q"
	sqsq create "$q-low"
	sqsq send "$q-low" x --delay 1m
	says 0 "$q-low is left with 1 message held" \
		sqsq work "$q,$q-low" --until-empty -- sh -c 'exit 65'
}

test_mistakes_are_named() {
	sqsq create "$q" --mode 0666
	sqsq create "$q-private"
	sqsq send "$q" x
	says 1 "typo: there is no such queue" sqsq work "$q,typo" -- true
	says 1 "typo: there is no such queue" sqsq work "$q" --forward typo -- true
	says 1 "$q-private: *forbid that" su alice -c "sqsq work $q --forward $q-private -- true"
	says 2 "--forward names $q, which the worker reads" sqsq work "$q" --forward "a,$q" -- true
	figure_is "$q" received 0
}

test_output_goes_to_every_target_with_the_group_and_attributes() {
	local id

	sqsq create "$q"
	sqsq create "$q-out"
	sqsq create "$q.fifo"
	id=$(sqsq send "$q" größe --group g --attr a=1 --attr-base64 b=AP8=)
	exits 0 sqsq work "$q" --forward "$q-out,$q.fifo" --until-empty -- \
		sh -c 'cat; echo ! >/dev/stdout; echo note >&2'
	same "$out/$err" /note
	same "$({ sqsq peek "$q-out" --json; sqsq peek "$q.fifo" --json; } |
		jq -c '[.body, .group, .dedup_id, .attributes.a, .attributes_base64.b]')" \
		'["größe!\n","g",null,"1","AP8="]' "[\"größe!\\n\",\"g\",\"$id\",\"1\",\"AP8=\"]"
	figure_is "$q" deleted 1
}

test_only_the_output_of_a_job_that_succeeds_is_forwarded() {
	sqsq create "$q" --max-receives 2
	sqsq create "$q-out"
	printf '%s\n' true 'printf bad; exit 65' 'printf slow; sleep 99' \
		'printf "try $SQSQ_RECEIVE_COUNT"; [ "$SQSQ_RECEIVE_COUNT" = 2 ]' |
		sqsq send "$q" --lines
	exits 0 sqsq work "$q" --forward "$q-out" --timeout 5s --until-empty -- sh
	same "$(drain "$q-out")" "try 2"
	same "$(figure "$q" deleted) $(figure "$q" held)" "2 2"
}

test_a_fifo_target_drops_an_output_only_if_it_deduplicates_bodies() {
	sqsq create "$q"
	sqsq create "$q.fifo" --dedup-scope group
	sqsq create "$q-id.fifo"
	sqsq create "$q-body.fifo" --dedup body
	sqsq send "$q" x
	sqsq send "$q.fifo" x --group a --dedup-id same
	sqsq send "$q.fifo" x --group b --dedup-id same
	says 0 "$q-body.fifo: dropped the output of message * as a duplicate" \
		sqsq work "$q,$q.fifo" --forward "$q-id.fifo,$q-body.fifo" --until-empty -- cat
	same "$(figure "$q-id.fifo" active_groups) $(figure "$q-body.fifo" visible)" "3 1"
}

test_output_that_is_too_large_rejects_its_input() {
	sqsq create "$q"
	sqsq create "$q-out"
	sqsq create "$q-small" --max-message 200K
	sqsq send "$q" 'head -c 204800 /dev/zero'
	sqsq send "$q" 'head -c 204801 /dev/zero'
	sqsq send "$q" 'head -c 204800 /dev/zero' --attr counts=too
	sqsq send "$q" 'yes; sleep 9999'
	exits 0 sqsq work "$q" --forward "$q-out,$q-small" --until-empty -- sh
	same "$(echo "$err" | grep -c "rejected, .*too large for $q-small; .*--max-message")" 3
	same "$(figure "$q" held) $(figure "$q-out" sent) $(drain "$q-small" | wc -c)" "3 1 204801"

	sqsq set "$q-small" --max-bytes 16K
	sqsq send "$q" 'head -c 20000 /dev/zero'
	says 0 "too large for $q-small; *--max-bytes" \
		sqsq work "$q" --forward "$q-small" --until-empty -- sh
}

test_output_waits_for_room_and_its_job_runs_once() {
	fill_target
	start_worker "$q" --forward "$q-out" --until-empty -- tee -a runs
	sleep 100
	matches "$(cat log)" "$q-out: *full*the output of a job is waiting"
	sqsq purge "$q-out"
	wait "$worker"
	same "$(cat runs) $(drain "$q-out") $(wc -l <log)" "x x 1"
}

test_output_for_a_sync_target_waits_for_a_keeper() {
	sqsq create "$q" --visibility 0
	sqsq send "$q" x
	sqsq create "$q-out" --durability sync
	start_worker "$q" --forward "$q-out" --until-empty -- cat
	sleep 60
	matches "$(cat log)" "keeper*the output of a job is waiting"
	sqsq set "$q-out" --durability lazy
	wait "$worker"
	same "$(figure "$q" received) $(drain "$q-out")" "1 x"
}

test_a_drain_ends_the_wait_for_room() {
	fill_target
	start_worker "$q" --forward "$q-out" -- cat
	eventually test -s log
	stop_worker
	same "$(figure "$q" visible) $(receive_counts "$q")" "1 0"
}

test_a_target_that_goes_away_costs_no_delivery() {
	sqsq create "$q"
	sqsq create "$q-out"
	sqsq send "$q" x
	start_worker "$q" --forward "$q-out" -- sh -c 'sleep 10; printf "$SQSQ_RECEIVE_COUNT"'
	eventually figure_is "$q" in_flight 1
	sleep 1
	sqsq destroy "$q-out"
	eventually grep -q "$q-out: there is no such queue.*waiting" log
	su alice -c "sqsq create $q-out --mode 0666"
	eventually grep -q "another user" log
	sqsq destroy "$q-out"
	sqsq create "$q-out"
	same "$(sqsq receive "$q-out" --delete --wait 1m)" 1
	stop_worker
}

test_each_output_is_forwarded_once_across_kills_and_a_restart() {
	destroy-queues
	sqsq create "$q.fifo" --dedup off
	sqsq create "$q-out.fifo" --dedup off
	seq 12 | sqsq send "$q.fifo" --lines --group g
	set -- "$q.fifo" --forward "$q-out.fifo" --until-empty -- sh -c 'cat; sleep 1'
	for _ in 1 2 3; do
		start_worker "$@"
		sleep 2.5
		kill -KILL "$worker"
	done
	start_worker "$@"
	sleep 1.5
	sqsq dump --evacuate saved
	eventually rmmod sqsq 2>/dev/null
	insmod /rig/sqsq.ko
	chgrp sqsq /dev/sqsq
	sqsq restore saved
	wait "$worker"
	same "$(drain "$q-out.fifo")" "$(seq 12)"
}

run_tests

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq-bench runs and reports. No test here depends on how fast anything is.

# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/tap.sh"

# rows_with KEY: how many lines of $out give KEY a positive number.
rows_with() {
	echo "$out" | grep -cE "\"$1\":([1-9]|0\.0*[1-9])"
}

test_the_default_is_a_table_beside_the_peers() {
	exits 0 sqsq-bench --messages 100 --batch 1,10
	matches "$out" "emulated"
	matches "$out" "case*batch*time*vs POSIX mq*vs SysV msg"
	same "$(echo "$out" | grep -c '^sqsq .*[0-9]x .*[0-9]x$')" 6
}

test_a_ratio_is_the_peers_time_over_the_rows() {
	exits 0 sqsq-bench --json --messages 100 --batch 10 --depth 50 --groups 3
	echo "$out" | jq -es 'INDEX(.case) | .["sqsq FIFO"] as $fifo |
		.["SysV msg"].time / $fifo.time / $fifo.vs_sysv_msg | . > 0.999 and . < 1.001'
}

test_a_peer_that_cannot_carry_the_size_is_skipped() {
	exits 0 sqsq-bench --json --messages 10 --batch 1 --size 9000
	matches "$(echo "$out" | grep '"case":"SysV msg"')" '"skipped":"over its limits'
	same "$(rows_with time)" 5
}

test_round_trip_gives_percentiles_and_cpu_time() {
	exits 0 sqsq-bench --json --messages 100 round-trip
	same "$(rows_with median) $(rows_with p99) $(rows_with cpu_time)" "6 6 6"
}

test_throughput_runs_several_producers_and_consumers() {
	exits 0 sqsq-bench --json --messages 200 --pairs 2 throughput
	same "$(rows_with per_second)" 5
}

test_lease_times_each_step() {
	exits 0 sqsq-bench --json --messages 200 --depth 100 lease
	for step in receive extend extend_mixed release receive_again delete; do
		same "$step $(rows_with $step)" "$step 2"
	done
}

test_dedup_times_new_messages_and_duplicates() {
	exits 0 sqsq-bench --json --messages 100 --depth 100 dedup
	same "$(rows_with time) $(rows_with duplicate) $(rows_with bytes_per_id)" "3 2 2"
}

test_bad_options_are_refused_before_anything_runs() {
	says 2 "--batch takes numbers from 1 to 1024, not '0'" sqsq-bench --batch 1,0
	same "$out" ""
	says 2 "--size takes numbers" sqsq-bench --size 64K
	says 2 "no suite named 'disk'" sqsq-bench ipc disk
	same "$out" ""
}

run_tests

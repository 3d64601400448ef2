#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq-bench runs and reports. No test here depends on how fast anything is.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# rows_with KEY: how many lines of $out give KEY a positive number.
rows_with() {
	echo "$out" | grep -cE "\"$1\":([1-9]|0\.0*[1-9])"
}

test_the_default_is_a_table_beside_the_peers() {
	exits 0 sqsq-bench --messages 20 --batch 1,10
	matches "$out" "emulated"
	matches "$out" "case*batch*time*vs POSIX mq*vs SysV msg"
	same "$(echo "$out" | grep -c '^sqsq .*[0-9]x .*[0-9]x *$')" 6
}

test_a_ratio_is_the_peers_time_over_the_rows() {
	exits 0 sqsq-bench --json --messages 100 --batch 10 --depth 50 --groups 3
	echo "$out" | jq -es 'INDEX(.case) | .["sqsq FIFO"] as $fifo |
		.["SysV msg"].time / $fifo.time / $fifo.vs_sysv_msg | . > 0.999 and . < 1.001'
}

test_a_peer_that_cannot_take_the_workload_is_skipped() {
	exits 0 sqsq-bench --json --messages 10 --batch 1 --depth 65537 --case POSIX
	matches "$out" '"skipped":"over its limits'
	exits 0 sqsq-bench --json --messages 10 --batch 1 --case beanstalkd
	matches "$out" '"skipped":"its server is not on PATH'
}

test_sysv_gets_room_for_large_bodies_but_the_machine_keeps_its_limit() {
	exits 0 sqsq-bench --json --messages 10 --batch 1 --size 9000 --case SysV
	same "$(rows_with time) $(cat /proc/sys/kernel/msgmax)" "1 8192"
}

test_mix_runs_each_kind_of_input() {
	exits 0 sqsq-bench --json --messages 50 --depth 50 mix
	same "$(rows_with time)" 16
}

test_mixed_compares_each_kind_of_queue_with_the_peers() {
	exits 0 sqsq-bench --json --messages 50 --depth 50 mixed
	same "$(rows_with time) $(rows_with vs_sysv_msg)" "5 3"
}

test_posts_and_stages_are_compared_with_the_peers() {
	exits 0 sqsq-bench --json --messages 640 post
	same "$(rows_with producer) $(rows_with vs_sysv_msg)" "5 3"
	exits 0 sqsq-bench --json --messages 64 stage
	same "$(rows_with time) $(rows_with vs_sysv_msg)" "5 3"
}

test_the_example_server_is_compared_with_a_socket() {
	exits 0 sqsq-bench --json --messages 30 --queues 3 clients
	same "$(rows_with time) $(rows_with vs_socket)" "2 1"
}

test_steady_keeps_to_its_rate_and_needs_a_second_cpu() {
	exits 0 taskset 1 sqsq-bench --json --rate 100 --case 'sqsq$' steady
	matches "$out" '"skipped":"the sender needs a CPU'
	[ "$(nproc)" -gt 1 ] || return 0

	exits 0 sqsq-bench --json --messages 20 --rate 100 steady
	same "$(rows_with cpu_time) $(rows_with p90) $(rows_with vs_no_spin)" "3 3 1"
	# Twenty messages have 19 gaps between them.
	echo "$out" | jq -es 'all(.per_second <= 100 * 20 / 19)'
}

test_steady_leaves_no_cgroup_behind() {
	[ "$(nproc)" -gt 1 ] || return 0
	# The debug kernel has no cpu controller.
	if grep -qw cpu /sys/fs/cgroup/cgroup.controllers; then
		echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
		exits 0 sqsq-bench --json --messages 20 --rate 1000 --cpu-max 50 steady
		echo -cpu >/sys/fs/cgroup/cgroup.subtree_control
		same "$(rows_with p90)" 3
	fi
	exits 0 sqsq-bench --json --rate 1000 --cpu-max 50 --case 'sqsq$' steady
	matches "$out" '"skipped":"cannot make a cgroup'
	same "$(find /sys/fs/cgroup -name 'sqsq-bench-*')" ""
}

test_round_trip_gives_percentiles_and_cpu_time() {
	# Busy-polling needs a second CPU.
	local rows=$(($(nproc) > 1 ? 9 : 8))

	exits 0 sqsq-bench --json --messages 20 round-trip
	same "$(rows_with median) $(rows_with p99) $(rows_with cpu_time)" "$rows $rows $rows"
}

test_throughput_runs_several_producers_and_consumers() {
	exits 0 sqsq-bench --json --messages 50 --pairs 2 --pause 1 --case 'epoll|FIFO' throughput
	same "$(rows_with per_second)" 2
}

# Once the reply queue exists, the warm-up of the request queue is over.
steal_a_request() {
	sqsq stat "sqsq-bench-$1-1" >/dev/null 2>&1 &&
		sqsq receive "sqsq-bench-$1-0" --delete --wait 1s >/dev/null
}

test_a_lost_message_fails_the_run() {
	local bench status=0

	sqsq-bench --messages 2000000 --patience 2 --case 'no spin' round-trip >/dev/null 2>stderr &
	bench=$!
	eventually steal_a_request $bench
	wait $bench || status=$?
	same "$status $(head -n 1 stderr)" \
		"1 sqsq-bench: sqsq, no spin: a message is lost: none has come for 2 s"
}

test_parallel_gives_each_process_a_queue() {
	exits 0 sqsq-bench --json --messages 100 --queues 2 --case sqsq parallel
	same "$(rows_with per_second)" 2
}

test_lease_times_each_step() {
	exits 0 sqsq-bench --json --messages 100 --depth 50 lease
	for step in receive extend release receive_again delete slowest; do
		same "$step $(rows_with $step)" "$step 3"
	done
}

test_dedup_times_new_messages_and_duplicates() {
	exits 0 sqsq-bench --json --messages 100 --depth 100 dedup
	same "$(rows_with time) $(rows_with duplicate)" "3 2"
}

test_scale_gives_the_slowest_call() {
	exits 0 sqsq-bench --json --messages 100 --depth 50 scale
	same "$(rows_with send) $(rows_with receive) $(rows_with slowest)" "5 5 5"
}

test_lateness_compares_with_a_timerfd() {
	exits 0 sqsq-bench --json --messages 100 lateness
	same "$(rows_with median) $(rows_with vs_timerfd)" "3 2"
}

test_memory_is_measured_only_in_a_cgroup() {
	local cgroup="/sys/fs/cgroup/$q"

	exits 0 sqsq-bench --json --depth 10 --case standard memory
	matches "$out" '"skipped":"not in a memory cgroup"'

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$cgroup"
	# The kernel's accounts may lag by up to a megabyte, so the messages hold more.
	exits 0 sh -c "echo 0 >$cgroup/cgroup.procs &&
		sqsq-bench --json --messages 1 --batch 1 --size 65536 --depth 64 memory"
	rmdir "$cgroup"
	echo "$out" | jq -es 'length == 2 and all(.full > 2000000 and .left < .full / 2)'
}

test_idle_counts_the_waiters_that_wake() {
	exits 0 sqsq-bench --json --messages 10 --depth 3 --case 'sqsq$' idle
	matches "$out" '"cpu_time":0,"timer_runs":*,"woken":1,'
}

test_the_command_and_the_operators_tasks_leave_no_queue() {
	exits 0 sqsq-bench --json --messages 10 command operator
	same "$(rows_with send) $(rows_with receive) $(rows_with time)" "3 3 7"
	same "$(sqsq list --json | grep -c sqsq-bench)" 0
}

test_bad_options_are_refused_before_anything_runs() {
	says 2 "--batch takes numbers from 1 to 1024, not '0'" sqsq-bench --batch 1,0
	same "$out" ""
	says 2 "--size takes numbers" sqsq-bench --size 64K
	says 2 "--case takes a regular expression" sqsq-bench --case '('
	says 2 "no suite named 'disk'" sqsq-bench ipc disk
	same "$out" ""
}

run_tests

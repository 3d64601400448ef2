#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # a job expands its own variables
# sqsq work does not charge its own trouble to messages.
# Kernels: one
# Needs: build/selftests/programs/non-blocking build/selftests/programs/socket-pipe

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"
# shellcheck source=selftests/common/cli_work.sh
. "$(dirname "$0")/cli_work.sh"

# fill_queue [OPTION]...: a queue with a dlq and three messages.
fill_queue() {
	sqsq create "$q-dead"
	sqsq create "$q" --dlq "$q-dead" "$@"
	seq 3 | sqsq send "$q" --lines
}

nothing_was_charged() {
	same "$(receive_counts "$q")" "0 0 0"
	figure_is "$q" visible 3
}

all_were_worked() {
	same "$(figure "$q" deleted) $(figure "$q-dead" visible)" "3 0"
}

# work_into FILE ARGUMENT...: runs a worker that appends to the file.
work_into() {
	local file="$1"

	shift
	sqsq work "$q" --until-empty "$@" >>"$file"
}

# without_proc SCRIPT: /proc is an empty folder for it, as in a bare chroot.
without_proc() {
	unshare -m sh -c "mount -t tmpfs none /proc && $1"
}

test_an_outage_of_15_seconds_dead_letters_nothing() {
	fill_queue
	{ sleep 15; touch up; } &
	says 0 "retry in 8s" sqsq work "$q" --until-empty -- test -e up
	all_were_worked
}

test_no_job_starts_once_the_reader_has_gone() {
	fill_queue --max-receives 1
	{
		sleep 1
		sqsq work "$q" --until-empty -- touch ran 2>log || echo $? >status
	} | true
	same "$(cat status)" 1
	matches "$(cat log)" "cannot write to standard output: its reader has gone"
	[ ! -e ran ]
	nothing_was_charged
}

test_a_reader_that_goes_during_a_job() {
	local job

	fill_queue
	for job in 'cat; echo' 'cat || exit 65' 'cat >&2'; do
		{
			sqsq work "$q" --until-empty --concurrency 2 -- sh -c "sleep 2; $job" 2>&1 ||
				echo $? >>status
		} | { eventually figure_is "$q" in_flight 2; }
		nothing_was_charged
	done
	same "$(cat status)" 1 1 1
}

test_a_socket_whose_reader_goes() {
	fill_queue
	says 1 "its reader has gone" \
		socket-pipe "sqsq work $q --until-empty -- sh -c 'sleep 2; cat'" 'sleep 1'
	nothing_was_charged
}

test_output_that_was_left_non_blocking_fails_no_job() {
	fill_queue
	non-blocking sqsq work "$q" --until-empty -- seq 20000 2>log | { sleep 5; wc -l >lines; }
	same "$(cat log lines)" 60000
}

test_output_to_a_full_device_or_file_system() {
	fill_queue
	says 1 "does not count*standard output: No space left" work_into /dev/full -- cat
	exits 1 sh -c "sqsq work $q --until-empty -- sh -c 'cat >&2' 2>/dev/full"
	mkdir small
	mount -t tmpfs -o size=8k none small
	says 1 "standard output: No space left" work_into small/file -- seq 9999
	umount small
	nothing_was_charged
}

test_a_limit_on_the_size_of_files() {
	fill_queue
	(ulimit -f 8 && says 1 "standard output: File too large" work_into file -- seq 9999)
	nothing_was_charged
	sqsq purge "$q"
	seq 9999 | sqsq send "$q"
	(ulimit -f 8 && says 1 "too large for 'ulimit -f'" work_into /dev/null -- true)
	same "$(receive_counts "$q")" 0
}

test_a_sound_file_excuses_nothing_and_stays_as_written() {
	fill_queue --max-receives 2
	work_into file -- sh -c 'cat; false' 2>log
	same "$(cat file) $(figure "$q-dead" visible)" "123123 3"
}

test_a_timeout_behind_a_reader_that_has_stopped() {
	fill_queue --max-receives 2
	sqsq work "$q" --until-empty --timeout 5s -- seq 20000 2>log | {
		sleep 60
		receive_counts "$q" >counts
		cat >/dev/null
	}
	same "$(cat counts)" "0 0 0"
	matches "$(cat log)" "timed out; released*its reader takes nothing; waiting"
	all_were_worked
}

test_a_job_that_floods_a_slow_reader_is_to_blame() {
	sqsq create "$q" --max-receives 2
	sqsq send "$q" x
	sqsq work "$q" --until-empty --timeout 2s -- yes 2>log |
		while [ "$(dd bs=16k count=1 status=none | wc -c)" != 0 ]; do sleep 0.2; done
	same "$(figure "$q" received) $(figure "$q" held)" "2 1"
}

test_a_cgroup_at_its_limit_of_processes() {
	local cgroup="/sys/fs/cgroup/$q"

	grep -qw pids /sys/fs/cgroup/cgroup.controllers || skip "needs CONFIG_CGROUP_PIDS"
	sqsq create "$q-dead"
	sqsq create "$q" --dlq "$q-dead" --max-receives 1
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$cgroup"
	sh -c "echo 0 >$cgroup/cgroup.procs && exec sqsq work $q -- cat" >bodies 2>log &
	worker=$!
	eventually figure_is "$q" waiting_receivers 1
	cat "$cgroup/pids.current" >"$cgroup/pids.max"
	seq 3 | sqsq send "$q" --lines
	sleep 20.5
	nothing_was_charged
	echo max >"$cgroup/pids.max"
	eventually figure_is "$q" deleted 3
	stop_worker
	rmdir "$cgroup"
	same "$(cat log)" "sqsq: cannot start 'cat' for now: too many processes; messages wait in $q" \
		"sqsq: 'cat' starts again"
}

test_a_command_that_is_being_rewritten() {
	sqsq create "$q" --max-receives 1
	printf '#!/bin/sh\n' >job
	chmod +x job
	start_worker "$q" -- ./job
	eventually figure_is "$q" waiting_receivers 1
	{
		sqsq send "$q" x
		sleep 4.5
	} 3>>job
	eventually figure_is "$q" deleted 1
	stop_worker
	matches "$(cat log)" "for now: Text file busy"
	# One try a second, and then the one that worked.
	figure_is "$q" received 6
}

test_a_back_off_outlasts_the_worker() {
	local signal job='cat /proc/uptime >>times; false'

	sqsq create "$q"
	sqsq send "$q" x
	for signal in TERM KILL TERM KILL TERM; do
		start_worker "$q" -- sh -c "$job"
		sleep 4
		kill -$signal "$worker"
		wait "$worker" || true
	done
	same "$(gaps times) / $(receive_counts "$q")" "1 2 4 8 / 5"
}

test_a_shutdown_that_signals_every_process() {
	local job consumer

	fill_queue
	for job in 'exec sleep 99' 'trap "exit 1" TERM; sleep 99 & wait'; do
		rm -f leader
		start_worker "$q" -- sh -c "echo \$\$ >leader; $job"
		sleep 1
		consumer=$(consumer_of "$q")
		kill -TERM "$worker" "$(parent_of "$consumer")" "$consumer" "-$(cat leader)"
		wait "$worker"
		nothing_was_charged
	done
}

test_a_shutdown_that_reaches_the_job_first() {
	fill_queue
	start_worker "$q" -- sh -c 'echo $$ >leader; exec sleep 99'
	eventually test -s leader
	kill "$(cat leader)"
	sleep 0.2
	stop_worker
	nothing_was_charged
}

test_a_job_that_fails_by_itself_during_a_drain_is_to_blame() {
	fill_queue
	start_worker "$q" -- sh -c 'touch started; sleep 5; false'
	eventually test -e started
	stop_worker
	same "$(receive_counts "$q")" "1 0 0"
}

test_with_max_receives_1_a_stopped_job_does_not_run_again() {
	sqsq create "$q" --max-receives 1
	sqsq send "$q" x
	start_worker "$q" -- sh -c 'echo run >>runs; sleep 99'
	eventually test -s runs
	kill -KILL "$worker"
	sqsq work "$q" --until-empty -- sh -c 'echo run >>runs' 2>log
	same "$(cat runs) $(figure "$q" held)" "run 1"
}

test_the_last_delivery_is_the_one_that_the_queue_says() {
	sqsq create "$q-dead" --max-receives 2
	sqsq create "$q" --dlq "$q-dead"
	sqsq send "$q" x
	sqsq reject "$q" "$(handles "$q")"
	says 0 "delivery 2: *retry in*delivery 3: *that was its last delivery" \
		sqsq work "$q-dead" --until-empty -- false
}

test_a_timeout_needs_no_proc() {
	sqsq create "$q" --max-receives 1
	sqsq send "$q" x
	write_sprawling_job
	without_proc "sqsq work $q --timeout 20s --until-empty -- ./job" 2>log &
	sleep 23
	have_ended leader child escaped
	kill -0 "$(cat deaf)"
	sleep 3
	have_ended deaf
	wait $!
}

test_without_proc_a_process_is_found_far_from_its_job() {
	local limit=/proc/sys/kernel/pid_max before

	[ -e /proc/sys/kernel/ns_last_pid ] || skip "needs CONFIG_CHECKPOINT_RESTORE"
	sqsq create "$q"
	sqsq send "$q" x
	before=$(cat $limit)
	echo 300000 >$limit
	without_proc "sqsq work $q --until-empty -- \
		sh -c 'touch started; sleep 1; setsid sleep 9999 & echo \$! >escaped'" &
	eventually test -e started
	echo 200000 >/proc/sys/kernel/ns_last_pid
	sleep 10
	echo "$before" >$limit
	[ "$(cat escaped)" -gt 200000 ]
	have_ended escaped
	wait $!
}

run_tests

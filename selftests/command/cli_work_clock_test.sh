#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # a job expands its own variables
# sqsq work. The guest skips idle time, so the sleeps cost nothing.
# Kernels: one

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"
# shellcheck source=selftests/common/cli_work.sh
. "$(dirname "$0")/cli_work.sh"

test_the_exit_status_deletes_rejects_or_retries() {
	sqsq create "$q-dead" --retention forever
	sqsq create "$q" --dlq "$q-dead" --max-receives 2
	printf '%s\n' 'exit 0' 'exit 65' 'exit 1' 'kill -9 $$' | sqsq send "$q" --lines
	exits 0 sqsq work "$q" --until-empty -- sh
	matches "$err" "delivery 1: the job exited with 65; rejected*exited with 1; retry in 1s"
	matches "$err" "delivery 2: the job died of signal 9 (Killed); that was its last delivery"
	same "$(sqsq peek "$q-dead" | awk 'NR > 1 { print $4, $7, $8 }')" \
		'1 exit 65' '2 exit 1' '2 kill -9'
	same "$(figure "$q" deleted) $(figure "$q" received)" "1 6"
}

test_the_back_off_doubles_up_to_5_minutes() {
	sqsq create "$q"
	sqsq send "$q" x
	exits 0 sqsq work "$q" --until-empty -- \
		sh -c 'cat /proc/uptime >>times; [ "$SQSQ_RECEIVE_COUNT" = 12 ]'
	same "$(gaps times)" "1 2 4 8 16 32 64 128 256 300 300"
}

test_the_back_off_can_be_set() {
	sqsq create "$q"
	sqsq send "$q" x
	exits 0 sqsq work "$q" --until-empty --back-off 3s --max-back-off 20s -- \
		sh -c 'cat /proc/uptime >>times; [ "$SQSQ_RECEIVE_COUNT" = 6 ]'
	same "$(gaps times)" "3 6 12 20 20"
	sqsq send "$q" x
	says 0 "retry in 10m*retry in 10m" sqsq work "$q" --until-empty --back-off 10m -- \
		sh -c '[ "$SQSQ_RECEIVE_COUNT" = 3 ]'
	says 2 "longer than --max-back-off" sqsq work "$q" --back-off 2 --max-back-off 1 -- true
	says 2 "more than 0" sqsq work "$q" --back-off 0 -- true
	says 2 "12h at most" sqsq work "$q" --max-back-off 13h -- true
}

test_jitter_shortens_each_wait_by_up_to_half() {
	sqsq create "$q"
	sqsq send "$q" x
	exits 0 sqsq work "$q" --until-empty --back-off 20s --max-back-off 20s --jitter -- \
		sh -c 'cat /proc/uptime >>times; [ "$SQSQ_RECEIVE_COUNT" = 13 ]'
	gaps times | xargs -n 1 | sort -nu >waits
	[ "$(head -n 1 waits)" -ge 10 ]
	[ "$(tail -n 1 waits)" -le 20 ]
	[ "$(wc -l <waits)" -gt 1 ]
}

test_a_failure_holds_up_its_own_group_alone() {
	sqsq create "$q.fifo" --dedup off
	seq 3 | sqsq send "$q.fifo" --lines --group a
	seq 3 | sqsq send "$q.fifo" --lines --group b
	exits 0 sqsq work "$q.fifo" --until-empty --concurrency 4 -- sh -c '
		run=$SQSQ_GROUP$(cat).$SQSQ_RECEIVE_COUNT
		echo "$run" >>runs
		case $run in a2.[12]) exit 1 ;; esac'
	same "$(grep a runs | xargs)" "a1.1 a2.1 a2.2 a2.3 a3.1"
	same "$(grep b runs | xargs)" "b1.1 b2.1 b3.1"
	same "$(tail -n 2 runs | xargs)" "a2.3 a3.1"
}

test_concurrency_is_used_and_not_exceeded() {
	sqsq create "$q"
	seq 7 | sqsq send "$q" --lines
	sqsq work "$q" --until-empty --concurrency 3 -- sh -c 'cat /proc/uptime >>times; sleep 10'
	same "$(gaps times | sed 's/\b9\b/10/g')" "0 0 10 0 0 10"
}

test_a_large_body_arrives_whole_and_need_not_be_read() {
	sqsq create "$q" --max-message 4M
	seq 9999 | gzip >piece
	for _ in $(seq 100); do echo piece; done | xargs cat >body
	sqsq send "$q" <body
	sqsq work "$q" --until-empty -- dd of=copy bs=1M status=none
	cmp body copy
	sqsq send "$q" <body
	sqsq send "$q" ''
	sqsq work "$q" --until-empty -- true
	same "$(figure "$q" deleted) $(figure "$q" received)" "3 3"
}

test_metadata_is_in_variables_and_inherited_ones_are_not() {
	local id

	sqsq create "$q.fifo"
	id=$(sqsq send "$q.fifo" x --group '$(id)' --dedup-id 'd;1')
	sqsq release "$q.fifo" "$(handles "$q.fifo")"
	SQSQ_SOURCE=outer SQSQ_ATTR_a=outer SQSQ_ID=outer KEPT=yes \
		sqsq work "$q.fifo" --until-empty -- env >all
	same "$(grep -E '^(SQSQ_|KEPT)' all | sed -E 's/_NS=[0-9]{19}$/_NS=time/')" KEPT=yes \
		"SQSQ_QUEUE=$q.fifo" "SQSQ_ID=$id" 'SQSQ_GROUP=$(id)' 'SQSQ_DEDUP_ID=d;1' \
		SQSQ_SEQUENCE=1 SQSQ_RECEIVE_COUNT=2 SQSQ_SENT_NS=time SQSQ_FIRST_RECEIVED_NS=time \
		SQSQ_SENDER_UID=0 SQSQ_FLAGS=released
}

test_attributes_with_odd_bytes() {
	sqsq create "$q"
	sqsq send "$q" x --attr 'content-type=a=b $(id)' --attr-base64 nul=YQBi \
		--attr-base64 odd=/xsKeA==
	sqsq send "$q" x --attr a.b=first --attr a-b=second
	sqsq send "$q" x --attr "big=$(printf %0100000d 0)" --attr small=1
	sqsq work "$q" --until-empty -- env >all
	same "$(grep -a -E '^(SQSQ_ATTR|x$)' all)" 'SQSQ_ATTR_content_type=a=b $(id)' \
		SQSQ_ATTR64_nul=YQBi "$(printf 'SQSQ_ATTR_odd=\377\033\nx')" \
		SQSQ_ATTR_a_b=first SQSQ_ATTRS_OMITTED=1 SQSQ_ATTR_small=1 SQSQ_ATTRS_OMITTED=1
}

test_a_job_gets_its_words_and_none_of_our_descriptors_or_signal_settings() {
	sqsq create "$q"
	sqsq send "$q" x
	same "$(sqsq work "$q" --until-empty -- printf '<%s>' '$HOME; a' --help '')" \
		'<$HOME; a><--help><>'
	sqsq send "$q" x
	same "$(sqsq work "$q" --until-empty -- ls /proc/self/fd <&-)" "$(ls /proc/self/fd)"
	sqsq send "$q" x
	same "$(sqsq work "$q" --until-empty -- grep -E 'Sig(Blk|Ign)' /proc/self/status)" \
		"$(grep -E 'Sig(Blk|Ign)' /proc/self/status)"
}

test_a_command_that_cannot_run_costs_no_delivery() {
	sqsq create "$q"
	sqsq send "$q" x
	printf '#!/bin/sh\r\ntrue\r\n' >crlf
	echo true | tee plain >no-mode
	chmod +x crlf plain
	says 1 "cannot run 'echo hello': PATH has no such program" sqsq work "$q" -- 'echo hello'
	says 1 "cannot run './absent': No such file" sqsq work "$q" -- ./absent
	says 1 "cannot run './no-mode': Permission denied" sqsq work "$q" -- ./no-mode
	says 1 "cannot run '/tmp': Is a directory" sqsq work "$q" -- /tmp
	says 1 "cannot run './crlf': its interpreter is missing" sqsq work "$q" -- ./crlf
	says 1 "cannot run './plain': *needs a #! line" sqsq work "$q" -- ./plain
	same "$(figure "$q" received)" 0
}

test_the_command_runs_for_messages_only() {
	sqsq create "$q"
	sqsq work "$q" --until-empty -- touch ran
	[ ! -e ran ]
}

test_a_command_that_vanishes_ends_the_worker() {
	sqsq create "$q"
	seq 5 | sqsq send "$q" --lines
	printf '#!/bin/sh\nrm "$0"\n' >job
	chmod +x job
	says 1 "cannot run './job' any more" sqsq work "$q" -- ./job
	same "$(figure "$q" received) $(figure "$q" visible)" "2 4"
	same "$(receive_counts "$q")" "0 0 0 0"
}

test_mistakes_are_named() {
	says 1 "no such queue" sqsq work "$q" -- true
	says 2 "work needs NAME*-- COMMAND" sqsq work "$q" --
	says 2 "put -- between" sqsq work "$q" true
	says 2 "1024 at most" sqsq work "$q" --concurrency 4294967297 -- true
	says 2 "--timeout must be more than 0" sqsq work "$q" --timeout 0 -- true
	says 2 "work has no option --json" sqsq work "$q" --json -- true
	sqsq create "$q" --mode 0622
	says 1 "forbid that" su alice -c "sqsq work $q -- true"
}

test_a_lease_is_renewed_whatever_the_visibility() {
	sqsq create "$q.fifo" --dedup off --visibility 0
	sqsq send "$q.fifo" x --group g
	exits 0 sqsq work "$q.fifo" --until-empty --concurrency 2 -- sleep 100
	same "$err$(figure "$q.fifo" received) $(figure "$q.fifo" deleted)" "1 1"
}

test_a_timeout_stops_the_whole_job_before_the_retry() {
	sqsq create "$q" --max-receives 1
	sqsq send "$q" x
	write_sprawling_job
	start_worker "$q" --timeout 20s --until-empty -- ./job
	sleep 19
	kill -0 "$(cat leader)"
	sleep 4
	have_ended leader child escaped
	kill -0 "$(cat deaf)"
	figure_is "$q" in_flight 1
	wait "$worker"
	have_ended deaf
	matches "$(cat log)" "the job timed out; *$q is left with 1 message held"
}

test_a_job_that_exits_0_on_its_timeout_is_not_deleted() {
	sqsq create "$q" --max-receives 2
	sqsq send "$q" x
	says 0 "timed out; retry in 1s" sqsq work "$q" --timeout 1s --until-empty -- \
		sh -c 'trap "exit 0" TERM; sleep 9 & wait'
	same "$(figure "$q" deleted) $(figure "$q" held)" "0 1"
}

test_what_a_job_leaves_behind_has_a_second() {
	sqsq create "$q"
	sqsq send "$q" x
	sqsq work "$q" --until-empty -- \
		sh -c '{ sleep 0.5; touch finished; } & setsid sleep 9999 & echo $! >daemon'
	[ -e finished ]
	have_ended daemon
	figure_is "$q" deleted 1
}

test_a_lost_lease_stops_the_job() {
	sqsq create "$q.fifo" --dedup off --visibility 1h
	sqsq send "$q.fifo" x --group g
	write_sprawling_job
	start_worker "$q.fifo" -- ./job
	eventually test -s leader
	sqsq skip "$q.fifo" --group g --drop
	sleep 3
	have_ended leader child escaped deaf
	matches "$(cat log)" "the job was stopped; its lease is lost"
	stop_worker
}

test_sigterm_drains() {
	sqsq create "$q"
	seq 5 | sqsq send "$q" --lines
	start_worker "$q" --concurrency 2 -- sleep 60
	eventually figure_is "$q" in_flight 2
	kill "$worker"
	sleep 1
	stop_worker
	same "$(cat log)$(figure "$q" deleted) $(figure "$q" received)" "2 2"
}

test_a_drain_stops_the_jobs_that_outlast_its_timeout() {
	sqsq create "$q"
	printf '%s\n' 'sleep 10' 'exec ./job' true | sqsq send "$q" --lines
	write_sprawling_job
	start_worker "$q" --concurrency 2 --drain-timeout 20s -- sh
	eventually test -s leader
	kill "$worker"
	sleep 19
	kill -0 "$(cat leader)"
	kill "$worker"
	sleep 2
	have_ended leader
	wait "$worker"
	have_ended child escaped deaf
	matches "$(cat log)" "the job was stopped; released, and the delivery does not count"
	same "$(figure "$q" deleted) / $(receive_counts "$q")" "1 / 0 0"
}

test_a_second_interrupt_stops_the_jobs() {
	sqsq create "$q"
	sqsq send "$q" x
	write_sprawling_job
	{
		eventually test -s leader
		kill -INT "$(cat worker)"
		sleep 10
		have_ended leader || kill -INT "$(cat worker)"
	} &
	# In the foreground, since a shell starts the others with SIGINT ignored.
	says 0 "interrupt again*the job was stopped; released" \
		sh -c "echo \$\$ >worker; exec sqsq work $q -- ./job"
	have_ended leader child escaped deaf
	figure_is "$q" visible 1
	same "$(receive_counts "$q")" 0
}

test_sigkill_kills_the_whole_job_and_then_the_message_returns() {
	start_sprawling_job
	kill -KILL "$worker"
	matches "$(sqsq receive "$q" --wait 500ms --json)" '"receive_count":1,'
	have_ended leader child escaped deaf
}

test_sigkill_of_the_consumer_kills_the_whole_job_and_then_the_message_returns() {
	start_sprawling_job
	kill -KILL "$(consumer_of "$q")"
	matches "$(sqsq receive "$q" --wait 500ms --json)" '"holder-closed"'
	have_ended leader child escaped deaf
	wait "$worker" && fail "the worker reported success"
	matches "$(cat log)" "consumer * died of signal 9"
}

test_sigkill_of_the_guard_kills_the_whole_job_and_then_the_message_returns() {
	start_sprawling_job
	kill -KILL "$(parent_of "$(consumer_of "$q")")"
	matches "$(sqsq receive "$q" --wait 500ms --json)" '"receive_count":1,'
	have_ended leader child escaped deaf
	wait "$worker" && fail "the worker reported success"
	matches "$(cat log)" "guard * died of signal 9"
}

test_sigkill_of_both_still_kills_the_process_group() {
	local consumer

	start_sprawling_job
	consumer=$(consumer_of "$q")
	kill -STOP "$consumer"
	kill -KILL "$(parent_of "$consumer")" "$consumer"
	eventually have_ended leader child deaf
	eventually figure_is "$q" visible 1
	kill "$(cat escaped)"
}

test_until_empty_waits_for_delays_pauses_and_other_consumers() {
	local handle

	sqsq create "$q"
	sqsq send "$q" theirs
	handle=$(handles "$q" --visibility 1h)
	sqsq send "$q" delayed --delay 5s
	start_worker "$q" --until-empty --concurrency 3 -- tee -a bodies
	sleep 10
	sqsq pause "$q"
	sqsq send "$q" +paused
	sqsq delete "$q" "$handle"
	sleep 10
	sqsq send "$q" +theirs --delay 1h
	sqsq resume "$q"
	sleep 10
	kill -0 "$worker"
	sqsq purge "$q"
	wait "$worker"
	same "$(cat bodies)" delayed+paused
}

test_until_empty_fails_if_messages_are_left_behind_a_hold() {
	sqsq create "$q.fifo" --dedup off
	seq 2 | sqsq send "$q.fifo" --lines --group g
	says 1 "1 message held, and others waiting behind" \
		sqsq work "$q.fifo" --until-empty -- sh -c 'exit 65'
}

test_an_idle_worker_never_wakes() {
	local files before pid

	sqsq create "$q"
	start_worker "$q" --concurrency 3 -- true
	eventually figure_is "$q" waiting_receivers 3
	files=$(for pid in $(pidof sqsq); do echo "/proc/$pid/status"; done)
	same "$(echo "$files" | wc -l)" 7
	before=$(echo "$files" | xargs grep ctxt_switches)
	sleep 60
	same "$(echo "$files" | xargs grep ctxt_switches)" "$before"
	stop_worker
}

test_it_lets_the_module_go_and_binds_again() {
	destroy-queues
	sqsq create "$q"
	sqsq send "$q" 'sleep 9999'
	start_worker "$q" --concurrency 2 -- sh
	eventually figure_is "$q" in_flight 1
	sqsq destroy "$q"
	eventually rmmod sqsq 2>/dev/null
	sleep 5
	insmod /rig/sqsq.ko
	chgrp sqsq /dev/sqsq
	sqsq create "$q"
	sqsq send "$q" 'touch again'
	eventually test -e again
	eventually figure_is "$q" waiting_receivers 2
	stop_worker
	matches "$(cat log)" "the job was stopped*module is not loaded; waiting*$q is back"
}

test_it_works_through_a_dump_and_takes_up_again_after_an_evacuation() {
	destroy-queues
	sqsq create "$q.fifo" --dedup off
	seq 2 | sqsq send "$q.fifo" --lines --group g
	start_worker "$q.fifo" --concurrency 2 --until-empty -- \
		sh -c 'echo "$(cat).$SQSQ_RECEIVE_COUNT" >>runs; sleep 20'
	eventually test -s runs
	sqsq dump copy
	sleep 5
	same "$(cat log)" ""
	sqsq dump --evacuate saved
	sleep 0.1
	rmmod sqsq
	insmod /rig/sqsq.ko
	chgrp sqsq /dev/sqsq
	sqsq restore saved
	wait "$worker"
	same "$(cat runs)" 1.1 1.2 2.1
}

test_a_published_queue_is_worked_by_its_path() {
	sqsq create "$q"
	sqsq publish "$q"
	chmod 444 "/dev/sqs/$q"
	sqsq send "$q" hello
	same "$(su carol -c "sqsq work /dev/sqs/$q --until-empty -- cat")" hello
}

test_it_does_not_bind_to_another_users_queue_of_the_same_name() {
	sqsq create "$q"
	start_worker "$q" -- true
	eventually figure_is "$q" waiting_receivers 1
	sqsq destroy "$q"
	su alice -c "sqsq create $q --mode 0666 && sqsq send $q x"
	eventually grep -q "another user" log
	stop_worker
	figure_is "$q" received 0
}

run_tests

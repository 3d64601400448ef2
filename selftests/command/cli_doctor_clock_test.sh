#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq doctor. The guest skips idle time, so its watching costs nothing.
# Kernels: one
# Needs: build/selftests/programs/steady-consumer

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# alarms QUEUE CONDITION...: exactly these are raised. Leaves the report in $out.
alarms() {
	exits 4 sqsq doctor "$1"
	shift
	same "$(echo "$out" | sed -n 's/^[^ :]*: \([a-z-]*\): .*/\1/p')" "$@"
}

is_healthy() {
	out=$(sqsq doctor "$@") || fail "$out"
}

# Runs the command that the last report's last alarm gives, as an operator would paste it.
take_advice() {
	sh -c "$(echo "$out" | sed -n 's/^  next: *//p' | tail -n 1)"
}

# in_background COMMAND...: until the test ends
in_background() {
	"$@" &
	background="${background-} $!"
	trap 'kill $background 2>/dev/null || true' EXIT
}

# events COUNT GROUPS: JSON lines with the fields id and group
events() {
	awk -v count="$1" -v groups="$2" \
		'BEGIN { while (n++ < count) printf "{\"id\":%d,\"group\":%d}\n", n, n % groups }'
}

send_events() {
	sqsq send "$1" --lines --group-field group --dedup-field id
}

test_no_queues_and_a_missing_one() {
	same "$(sqsq doctor)" "0 alarms in 0 queues"
	says 1 "no such queue" sqsq doctor "$q"
	says 2 "--watch must be more than 0" sqsq doctor --watch 0
}

test_healthy_busy_queues_raise_nothing() {
	local style name fields

	for style in blocking epoll napping work; do
		for name in "$q-$style" "$q-$style.fifo"; do
			sqsq create "$name"
			for _ in 1 2 3; do
				case $style in
				work) in_background sqsq work "$name" --concurrency 2 -- sleep 0.2 ;;
				*) in_background steady-consumer "$name" $style ;;
				esac
			done
		done
	done
	is_healthy
	# A burst that takes 7 s to work off, and then a trickle in which some sends are repeats.
	events 200 20 >burst
	for name in $(sqsq list --json | cut -d '"' -f 4); do
		fields='--group-field group'
		[ "$name" = "${name%.fifo}" ] || fields="$fields --dedup-field id"
		# shellcheck disable=SC2086 # several words
		{
			cat burst
			for id in $(seq 201 230); do
				sleep 0.5
				echo "{\"id\":$((id - (id % 10 == 0))),\"group\":$id}"
			done
		} | sqsq send "$name" --lines $fields 2>/dev/null &
	done
	for _ in 1 2 3 4 5; do
		is_healthy
		same "$out" "0 alarms in 8 queues"
		sleep 2
	done
	eventually figure_is "$q-work.fifo" deleted 227
}

test_a_burst_of_long_jobs_raises_nothing() {
	sqsq create "$q.fifo"
	in_background sqsq work "$q.fifo" --concurrency 12 -- sleep 20
	eventually figure_is "$q.fifo" waiting_receivers 12
	sqsq pause "$q.fifo"
	events 24 12 | send_events "$q.fifo"
	sqsq resume "$q.fifo"
	is_healthy "$q.fifo"
}

test_one_retry_raises_nothing() {
	sqsq create "$q.fifo"
	events 2 1 | send_events "$q.fifo"
	sqsq release "$q.fifo" "$(handles "$q.fifo")"
	sqsq receive "$q.fifo"
	is_healthy "$q.fifo"
}

test_no_consumers() {
	sqsq create "$q"
	seq 3 | sqsq send "$q" --lines
	alarms "$q" no-consumers
	matches "$out" "3 messages visible, the oldest 1.?s old*next: *sqsq work $q -- "
	sqsq receive "$q" --delete
	alarms "$q" no-consumers
	matches "$out" "no receive in 5.0s"
	exits 4 sqsq doctor "$q" --json --watch 2s
	matches "$out" '{"queue":"'"$q"'","condition":"no-consumers","meaning":"*","evidence":"*2.0s","next":"*"}'
}

test_leases_that_never_end() {
	sqsq create "$q" --visibility 1h
	seq 20 | sqsq send "$q" --lines
	sqsq receive "$q" --max 20
	alarms "$q" lease-leak
	matches "$out" "20 leases*none has ended or been extended ever"
	take_advice
}

test_leases_that_rise_after_a_good_start() {
	sqsq create "$q" --visibility 1h
	seq 20 | sqsq send "$q" --lines
	sqsq receive "$q" --delete
	in_background sqsq receive "$q" --follow
	sleep 1
	{ sleep 2.5; sqsq send "$q" x; } &
	alarms "$q" lease-leak
	matches "$out" "20 leases, of which 1 began"
}

test_the_in_flight_limit() {
	sqsq create "$q" --max-in-flight 2
	seq 3 | sqsq send "$q" --lines
	sqsq receive "$q" --max 3
	alarms "$q" in-flight-limit
	take_advice
	is_healthy "$q"
}

test_a_visibility_that_is_too_short() {
	sqsq create "$q" --visibility 60ms
	seq 400 | sqsq send "$q" --lines
	in_background steady-consumer "$q" blocking
	in_background steady-consumer "$q" blocking
	sleep 10
	alarms "$q" redeliveries
	matches "$out" "next: *sqsq set $q --visibility 1s"
	take_advice
	is_healthy "$q"
}

test_jobs_that_fail_are_not_blamed_on_the_visibility() {
	sqsq create "$q.fifo"
	events 4 2 | send_events "$q.fifo"
	in_background sqsq work "$q.fifo" -- false 2>/dev/null
	sleep 20
	alarms "$q.fifo" redeliveries stalled-group
	matches "$out" "next: *--stuck*2 groups stalled*received 5 times"
}

test_a_poison_message_under_the_defaults() {
	local remedy

	sqsq create "$q.fifo"
	sqsq send "$q.fifo" poison --group g --dedup-id 1
	sqsq send "$q.fifo" good --group g --dedup-id 2
	in_background sqsq work "$q.fifo" -- grep -q good 2>/dev/null
	# After its first failure, and when the retries have become rare.
	sleep 0.5
	for _ in early late; do
		exits 4 sqsq doctor "$q.fifo"
		matches "$out" "stalled-group*retried for ever and blocks its group"
		sleep 1000
	done
	remedy=$(echo "$out" | sed -n 's/.*discard it with: //p')
	same "$(sh -c "$remedy")" "dropped 1 message"
	eventually figure_is "$q.fifo" deleted 1
	is_healthy "$q.fifo"
}

test_a_held_group_and_advice_that_is_safe_to_paste() {
	local group="it's;\$(>injected)"

	sqsq create --dedup off -- "-$q.fifo"
	sqsq send --group "$group" -- "-$q.fifo" the-body
	sqsq reject -- "-$q.fifo" "$(handles -- "-$q.fifo")"
	exits 4 sqsq doctor -- "-$q.fifo"
	matches "$out" "held-group: *1 message held in 1 group*1 alarm in 1 queue"
	matches "$(take_advice)" "held*the-body"
	[ ! -e injected ]
	sqsq retry --all -- "-$q.fifo"
	exits 4 sqsq doctor -- "-$q.fifo"
	matches "$out" "next: *sqsq work -- -$q.fifo COMMAND"
	same "$(sqsq work --until-empty -- "-$q.fifo" cat)" the-body
}

test_a_group_whose_consumer_hangs() {
	sqsq create "$q.fifo"
	events 2 1 | send_events "$q.fifo"
	in_background sqsq work "$q.fifo" -- sleep 100
	sleep 40
	alarms "$q.fifo" stalled-group
	matches "$out" "1 group stalled; the oldest is 0, with 2 messages*leased by pid"
	take_advice
}

test_a_pause_with_messages_behind_it() {
	sqsq create "$q"
	sqsq pause "$q"
	sqsq pause "$q" --group g
	is_healthy "$q"
	sqsq send "$q" x --group g
	in_background steady-consumer "$q" epoll
	for _ in queue group; do
		alarms "$q" paused
		take_advice
	done
	is_healthy "$q"
}

test_more_consumers_than_groups() {
	sqsq create "$q.fifo"
	events 100 1 | send_events "$q.fifo"
	in_background sqsq work "$q.fifo" --concurrency 4 -- sleep 0.3
	alarms "$q.fifo" few-groups
	matches "$out" "3 consumers idle beside * waiting in 1 group"
}

test_dead_letters_and_a_dlq_that_is_gone() {
	sqsq create "$q-dead" --retention forever
	sqsq create "$q" --dlq "$q-dead"
	sqsq send "$q" the-body
	sqsq reject "$q" "$(handles "$q")"
	alarms "$q" dead-letters
	matches "$(take_advice)" the-body
	sqsq send "$q-dead" "no dead letter" --delay 1h
	alarms "$q" dead-letters
	sqsq receive "$q-dead" --delete
	is_healthy "$q"
	sqsq destroy "$q-dead"
	alarms "$q" dlq-gone
}

test_messages_about_to_expire() {
	sqsq create "$q" --retention 100s
	seq 2 | sqsq send "$q" --lines
	sqsq receive "$q" --visibility 1h
	sleep 70
	is_healthy "$q"
	sleep 10
	alarms "$q" expiring
	take_advice
	is_healthy "$q"
}

test_paused_messages_are_not_about_to_expire() {
	sqsq create "$q" --retention 100s
	sqsq send "$q" x --group g
	sqsq pause "$q"
	sleep 90
	alarms "$q" paused
	sqsq pause "$q" --group g
	sqsq resume "$q"
	alarms "$q" paused
}

test_an_entity_id_as_the_dedup_id() {
	sqsq create "$q.fifo" --dedup-window 1m
	events 30 10 | sqsq send "$q.fifo" --lines --group-field group --dedup-field group 2>/dev/null
	in_background steady-consumer "$q.fifo" blocking
	alarms "$q.fifo" duplicates
	matches "$out" "20 of 30 sends dropped"
	take_advice
	sleep 60
	is_healthy "$q.fifo"
}

test_dedup_ids_that_fill_the_queue() {
	sqsq create "$q.fifo" --max-bytes 64K
	in_background sqsq receive "$q.fifo" --follow --delete
	events 9999 1 | sqsq send "$q.fifo" --lines --group g --dedup-field id --wait 1s 2>&1 || true
	alarms "$q.fifo" dedup-memory
	take_advice
	is_healthy "$q.fifo"
}

test_a_full_queue() {
	sqsq create "$q" --max-bytes 8K --delay 1h
	seq 999 >lines
	in_background sh -c "exec sqsq send $q --lines <lines 2>/dev/null"
	eventually figure_is "$q" waiting_senders 1
	alarms "$q" full
}

test_queues_of_others_are_counted_and_not_judged() {
	destroy-queues
	sqsq create "$q"
	sqsq send "$q" x
	says 1 "1 queue not examined" su alice -c "sqsq doctor"
	says 0 "1 queue not examined" su alice -c "sqsq create mine && sqsq doctor"
	same "$out" "0 alarms in 1 queue"
}

run_tests

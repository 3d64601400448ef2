#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The programs of lib/examples do what their comments say.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# start PROGRAM QUEUE: runs it until the test ends, and waits for its queue.
start() {
	"$1" >printed 2>complaints &
	pid=$!
	# shellcheck disable=SC2064 # $2 is gone by then
	trap "kill $pid 2>/dev/null || true; sqsq destroy $2 2>/dev/null || true" EXIT
	eventually sqsq stat "$2" 2>/dev/null
}

no_reply_queue_is_left() {
	! sqsq list | grep -q '^reply-'
}

test_the_consumer_prints_and_deletes_what_the_producer_sent() {
	example-producer first "the second"
	start example-consumer jobs
	eventually figure_is jobs waiting_receivers 1
	example-producer third
	eventually figure_is jobs deleted 3
	same "$(cat printed)" first "the second" third
}

test_the_consumer_keeps_a_job_that_it_could_not_print() {
	example-producer precious
	says 1 "cannot print" sh -c 'example-consumer >/dev/full'
	same "$(sqsq peek jobs | grep -c precious)" 1
	sqsq destroy jobs
}

test_the_producer_puts_an_error_into_words() {
	sqsq create jobs --max-message 4
	says 1 "max-message" example-producer "too long"
	sqsq destroy jobs
}

test_an_order_passes_the_three_stages_of_the_pipeline() {
	for number in 0 1 2 3; do
		sqsq create "$q-$number.fifo" --dedup off
	done
	sqsq send "$q-0.fifo" two --group bad
	seq 2 | sqsq send "$q-0.fifo" --lines --group ann --attr currency=EUR
	number=0 pids=''
	for step in price tax ship; do
		example-pipeline $step "$q-$number.fifo" "$q-$((number + 1)).fifo" &
		number=$((number + 1)) pids="$pids $!"
	done
	# shellcheck disable=SC2064 # the list is complete
	trap "kill $pids" EXIT
	eventually figure_is "$q-3.fifo" visible 2
	same "$(sqsq peek "$q-3.fifo" --json | jq -r '[.group, .body, .attributes[]] | join(" ")')" \
		"ann 795 EUR" "ann 1095 EUR"
	same "$(figure "$q-0.fifo" deleted) $(figure "$q-0.fifo" held)" "2 1"
}

test_the_publisher_reaches_all_three_subscribers_or_none() {
	sqsq create audit --max-message 6
	says 1 "max-message" example-publisher first second "too long"
	for name in mail search audit; do
		example-consumer $name >printed &
		eventually figure_is $name deleted 2
		kill $!
		same "$(figure $name sent) $(xargs <printed)" "2 first second"
	done
}

test_each_client_gets_its_own_reply() {
	start example-server shout
	clients=''
	for number in 1 2 3 4 5; do
		example-client "hello $number" >reply$number &
		clients="$clients $!"
	done
	for client in $clients; do
		wait "$client"
	done
	same "$(cat reply?)" "HELLO 1" "HELLO 2" "HELLO 3" "HELLO 4" "HELLO 5"
	eventually figure_is shout deleted 5
	eventually no_reply_queue_is_left
}

test_the_server_outlives_requests_that_it_cannot_answer() {
	start example-server shout
	sqsq send shout "no address"
	sqsq send shout "client left" --attr reply-to=reply-gone
	eventually figure_is shout deleted 2
	same "$(grep -c 'dropped a request' complaints)" 2
	same "$(example-client "still there")" "STILL THERE"
}

test_another_user_gets_a_reply_but_cannot_aim_one_elsewhere() {
	start example-server shout
	sqsq create "$q"
	su alice -c "sqsq send shout forged --attr reply-to=$q"
	same "$(su alice -c "/work/example-client hello")" HELLO
	eventually figure_is shout deleted 2
	same "$(figure "$q" sent)" 0
}

test_a_request_that_has_timed_out_gets_no_reply() {
	sqsq create shout --mode 0622
	says 1 "did not answer" example-client unheard 1
	sqsq create "$q"
	sqsq send shout late --attr reply-to="$q" --attr timeout-ms=1
	sqsq send shout timely --attr reply-to="$q" --attr timeout-ms=3600000
	start example-server shout
	eventually figure_is shout deleted 3
	same "$(sqsq receive "$q" --max 9 --delete)" TIMELY
}

test_a_reply_that_is_refused_holds_up_no_other() {
	sqsq create shout --mode 0622
	sqsq create "$q"
	sqsq create "$q-small" --max-message 1
	sqsq send shout first --attr reply-to="$q"
	sqsq send shout refused --attr reply-to="$q-small"
	sqsq send shout second --attr reply-to="$q"
	start example-server shout
	eventually figure_is shout deleted 3
	same "$(sqsq receive "$q" --max 9 --delete)" FIRST SECOND
	same "$(grep -c 'dropped a request' complaints)" 1
}

test_the_server_ends_cleanly_on_a_signal() {
	start example-server shout
	kill -TERM "$pid"
	wait "$pid"
}

run_tests

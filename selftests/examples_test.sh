#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The programs of lib/examples do what their comments say.

# shellcheck source=selftests/tap.sh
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

test_the_server_ends_cleanly_on_a_signal() {
	start example-server shout
	kill -TERM "$pid"
	wait "$pid"
}

run_tests

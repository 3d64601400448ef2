#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The command and the examples outlive a restart, in which the module is replaced.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# The unload succeeds only once every program has let go of its descriptor.
stop_service() {
	sqsq dump --evacuate saved
	eventually rmmod sqsq 2>/dev/null
}

start_service() {
	insmod /rig/sqsq.ko
	chgrp sqsq /dev/sqsq
	sqsq restore saved
}

has_lines() {
	[ "$(wc -l <"$1")" = "$2" ]
}

test_a_receive_that_follows_goes_on() {
	destroy-queues
	sqsq create "$q"
	sqsq receive "$q" --follow --delete >got &
	sqsq send "$q" before
	eventually figure_is "$q" deleted 1
	stop_service
	start_service
	sqsq send "$q" after
	eventually figure_is "$q" deleted 2
	kill $!
	wait $!
	same "$(cat got)" before after
}

test_a_signal_ends_a_receive_whose_queue_is_away() {
	destroy-queues
	sqsq create "$q"
	sqsq receive "$q" --follow 2>log &
	eventually figure_is "$q" waiting_receivers 1
	stop_service
	kill $!
	wait $!
	start_service
	same "$(cat log)" ""
}

test_lines_are_sent_once_and_in_order() {
	destroy-queues
	sqsq create "$q.fifo" --dedup off --max-bytes 8K
	seq 200 | sqsq send "$q.fifo" --lines --group g >summary &
	eventually figure_is "$q.fifo" waiting_senders 1
	stop_service
	start_service
	same "$(sqsq receive "$q.fifo" --follow --max 200 --delete)" "$(seq 200)"
	wait $!
	same "$(cat summary)" "sent 200 messages"
	figure_is "$q.fifo" sent 200
}

test_the_example_server_answers_a_new_client_that_has_an_old_name() {
	example-server &
	eventually sqsq stat shout 2>/dev/null
	for text in 1 2; do
		sqsq create "$q"
		sqsq send shout $text --attr reply-to="$q"
		same "$(sqsq receive "$q" --delete --wait 1m)" $text
		sqsq destroy "$q"
	done
	kill $!
}

test_the_example_consumer_and_server_go_on() {
	destroy-queues
	example-consumer >got &
	consumer=$!
	example-server &
	server=$!
	eventually sqsq stat shout 2>/dev/null
	example-producer before
	eventually figure_is jobs deleted 1
	# The server keeps this queue open, and has to close it before the module can unload.
	sqsq create "$q"
	sqsq send shout before --attr reply-to="$q"
	eventually figure_is "$q" visible 1
	stop_service
	start_service
	example-producer after
	same "$(example-client again)" AGAIN
	same "$(example-client "and again")" "AND AGAIN"
	eventually has_lines got 2
	same "$(cat got)" before after
	kill "$consumer" "$server"
}

run_tests

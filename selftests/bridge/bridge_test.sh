#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The short form of the bridge's tests: it talks to a gateway in the same guest, whose queue
# $remote stands for one of SQS. 'make test-bridge' has the faults of the link, and moto.
# Needs: build/bin/sqsq-bridge build/bin/sqsq-gateway
# Kernels: one

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

export AWS_ACCESS_KEY_ID=TESTKEY AWS_SECRET_ACCESS_KEY=test-secret AWS_EC2_METADATA_DISABLED=true \
	AWS_SHARED_CREDENTIALS_FILE=credentials AWS_CONFIG_FILE=config

start_gateway() {
	sqsq-gateway --listen "$address" >listening &
	gateway=$!
	eventually test -s listening
}

# set_up SUFFIX [SETTING]...: the settings are for the local queue.
set_up() {
	near=$q$1 remote=$q-remote$1 address=127.0.0.1:$((9400 + ${q#q})) bridge='' gateway=''
	url=http://$address/000000000000/$remote
	shift
	trap 'kill -KILL $bridge $gateway 2>/dev/null || true' EXIT
	sqsq create "$near" "$@"
	sqsq create "$remote" --rules sqs
}

# start_bridge push|pull [OPTION]...
start_bridge() {
	sqsq-bridge "$@" "$near" "$url" 2>>log &
	bridge=$!
}

logged() {
	eventually grep -qs -- "$1" log
}

stop_bridge() {
	kill "$bridge"
	wait "$bridge"
}

is_empty() {
	figure_is "$1" visible 0 && figure_is "$1" in_flight 0
}

# fill QUEUE COUNT: numbered messages in seven groups.
fill() {
	seq "$2" | awk '{ printf "{\"group\":%d,\"n\":%d}\n", $1 % 7, $1 }' >sent
	sqsq send "$1" --lines --group-field group --dedup-field n <sent
}

# The sort is stable, so that the order within each group shows.
has_all_once_and_in_order() {
	same "$(sqsq peek "$1" --max 1000 --json | jq -r .body | sort -s -t , -k 1,1)" \
		"$(sort -s -t , -k 1,1 sent)"
}

has_taken() {
	[ "$(figure "$1" sent)" -ge "$2" ]
}

test_push_waits_out_an_outage_and_a_kill() {
	set_up .fifo --max-receives 2
	fill "$near" 300
	start_bridge push
	logged "connect.*backing off"
	start_gateway
	eventually has_taken "$remote" 1
	kill -KILL "$bridge"
	start_bridge push
	eventually is_empty "$near"
	has_all_once_and_in_order "$remote"
	figure_is "$near" held 0
}

test_pull_keeps_its_leases_while_the_local_queue_is_full() {
	set_up .fifo --max-bytes 16K
	start_gateway
	fill "$remote" 200
	start_bridge pull --visibility 8
	logged "the queue is full.*waiting"
	eventually eval "[ \$(figure $remote extended) -gt 0 ]"
	sqsq set "$near" --max-bytes 1M
	eventually is_empty "$remote"
	stop_bridge
	has_all_once_and_in_order "$near"
	figure_is "$remote" redelivered 0
	logged "forwarded 200 messages, and left 0"
}

test_a_message_goes_there_and_back_unchanged() {
	set_up ''
	start_gateway
	sqsq send "$near" 'é"\ 😀' --group tenant --attr AWS.TraceHeader=Root=1 --attr name=José \
		--attr-base64 bytes=AP8K
	before=$(sqsq peek "$near" --json | jq -cS '[.body, .group, .attributes, .attributes_base64]')
	for direction in push pull; do
		start_bridge $direction
		eventually figure_is "$([ $direction = push ] && echo "$near" || echo "$remote")" deleted 1
		stop_bridge
	done
	matches "$before" "José*AP8K"
	same "$(sqsq peek "$near" --json | jq -cS '[.body, .group, .attributes, .attributes_base64]')" "$before"
}

test_what_sqs_cannot_carry_is_rejected_with_its_reason() {
	sqsq create "$q-dead"
	set_up '' --dlq "$q-dead"
	start_gateway
	sqsq set "$remote" --max-message 2K
	printf 'a\377' | sqsq send "$near"
	sqsq send "$near" ''
	sqsq send "$near" text --attr 'a b=c'
	seq 1000 | sqsq send "$near"
	sqsq send "$near" good
	start_bridge push
	eventually is_empty "$near"
	logged "rejected .*-1: its body is not UTF-8 text that SQS allows, at byte 1"
	logged "rejected .*-2: its body is empty"
	logged "rejected .*-3: its attribute 'a b': a name is"
	logged "rejected .*-4: InvalidParameterValue"
	same "$(figure "$q-dead" visible) $(sqsq receive "$remote" --max 9 --delete)" "4 good"
}

test_refused_credentials_are_read_again() {
	set_up '' --max-receives 1
	start_gateway
	unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
	printf '[default]\naws_access_key_id = TESTKEY\naws_secret_access_key = old\n' >credentials
	sqsq send "$near" hello
	start_bridge push
	logged "Signature.*backing off"
	echo '{"Version": 1, "AccessKeyId": "TESTKEY", "SecretAccessKey": "test-secret"}' >keys
	printf '[default]\ncredential_process = cat keys\n' >config
	rm credentials
	same "$(sqsq receive "$remote" --wait 1m --delete)" hello
}

test_it_signs_for_the_region_of_the_url_and_ends_when_its_queue_is_destroyed() {
	set_up ''
	# libcurl takes every name under localhost for the loopback.
	url=http://sqs.eu-west-3.amazonaws.localhost/1/$remote
	start_bridge push
	logged "forwarding .* signed for eu-west-3"
	sqsq destroy "$near"
	wait "$bridge" || status=$?
	same "$status" 1
	logged "the queue has been destroyed"
}

test_a_mistake_is_named_at_the_start() {
	set_up ''
	says 2 "push or pull" sqsq-bridge shove "$near" "$url"
	says 2 "'$remote' is not a queue's URL" sqsq-bridge push "$near" "$remote"
	says 2 "is not a queue's URL" sqsq-bridge push "$near" "http://$address/"
	says 2 "whole seconds" sqsq-bridge pull "$near" "$url" --visibility 1.5
	says 1 "no such queue" sqsq-bridge push missing "$url"
	says 1 "both names must end in .fifo" sqsq-bridge push "$near" "$url.fifo"
	unset AWS_SECRET_ACCESS_KEY
	says 1 "the environment must give both" sqsq-bridge push "$near" "$url"
	unset AWS_ACCESS_KEY_ID
	says 1 "there are no credentials" sqsq-bridge push "$near" "$url"
	printf '[default]\nrole_arn = arn:aws:iam::1:role/r\n' >config
	says 1 "needs a role or SSO" sqsq-bridge push "$near" "$url"
}

run_tests

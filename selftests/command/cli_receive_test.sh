#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq receive, and the commands that take handles.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# fill QUEUE COUNT: a FIFO queue that holds the numbers up to COUNT.
fill() {
	sqsq create "$1" --dedup off --visibility 1h
	seq "$2" | sqsq send "$1" --lines --group g
}

test_one_message_comes_with_a_handle_that_deletes_it() {
	local handle body

	sqsq create "$q" --visibility 1h
	printf 'two words\nother\n' | sqsq send "$q" --lines
	sqsq receive "$q" >got
	read -r handle body <got
	same "$body, $(wc -l <got)" "two words, 1"
	sqsq delete "$q" "$handle"
	same "$(figure "$q" deleted) $(figure "$q" visible)" "1 1"
}

test_an_empty_queue_exits_3_in_silence() {
	sqsq create "$q"
	exits 3 sqsq receive "$q" --wait 1ms
	same "$out$err" ""
}

test_json_has_every_field() {
	local id

	sqsq create "$q.fifo" --visibility 1h
	id=$(sqsq send "$q.fifo" 'é"' --group 'g"' --dedup-id d --attr k=a=b --attr no=)
	sqsq release "$q.fifo" "$(handles "$q.fifo")"
	same "$(sqsq receive "$q.fifo" --json | jq -c '[.id, (.handle | length), .group, .dedup_id,
		.sequence, .receive_count, .flags, .attributes, .sender_uid, .body]')" \
		"[\"$id\",48,"'"g\"","d",'"${id#*-}"',2,["released"],{"k":"a=b","no":""},0,"é\""]'
}

test_json_carries_any_bytes() {
	sqsq create "$q"
	sqsq send "$q" ""
	printf 'a\0b' | sqsq send "$q"
	printf '\377\0' | sqsq send "$q" --attr-base64 raw=/wA= --attr-base64 nul=AA==
	sqsq send "$q" x --attr "$(printf '\377')=v"
	same "$(sqsq receive "$q" --max 9 --json | jq -c '[.body, .body_base64, .attributes,
		.attributes_base64, .attribute_types.raw, has("raw_attributes_base64")]')" \
		'["",null,{},null,null,false]' \
		'["a\u0000b",null,{},null,null,false]' \
		'[null,"/wA=",{"nul":"\u0000"},{"raw":"/wA="},"Binary",false]' \
		'["x",null,{},null,null,true]'
}

test_a_terminal_gets_text_alone() {
	sqsq create "$q"
	printf 'é\033[2J\n\0\302\233\377' | sqsq send "$q"
	printf '\033\302\233' | sqsq send "$q"
	same "$(on_terminal sqsq receive "$q" --delete)" 'é\x1b[2J\n\x00\xc2\x9b\xff'
	matches "$(on_terminal sqsq receive "$q" --json)" '"body":"\\u001B\\u009B"'
}

test_max_spans_batches_and_takes_no_more() {
	fill "$q.fifo" 1100
	same "$(sqsq receive "$q.fifo" --max 1090 --delete)" "$(seq 1090)"
	same "$(figure "$q.fifo" deleted) $(figure "$q.fifo" received)" "1090 1090"
}

test_delete_takes_more_handles_than_a_batch() {
	sqsq create "$q" --visibility 1h
	seq 1030 | sqsq send "$q" --lines
	# shellcheck disable=SC2046 # a word for each
	sqsq delete "$q" $(handles "$q" --max 2000)
	same "$(figure "$q" deleted)" 1030
}

test_max_does_not_take_one_message_twice() {
	fill "$q.fifo" 1
	same "$(sqsq receive "$q.fifo" --max 5 --visibility 0 | cut -f 2)" 1
}

test_follow_deletes_before_it_waits_and_ends_on_a_signal() {
	fill "$q.fifo" 2
	sqsq receive "$q.fifo" --follow --delete >got &
	eventually figure_is "$q.fifo" deleted 2
	sqsq send "$q.fifo" 3 --group g
	eventually figure_is "$q.fifo" deleted 3
	kill $!
	wait $!
	same "$(cat got)" 1 2 3
}

test_follow_ends_with_an_empty_wait() {
	fill "$q.fifo" 2
	exits 0 sqsq receive "$q.fifo" --follow --delete --wait 0
	same "$out" 1 2
}

test_follow_fails_when_the_queue_is_destroyed() {
	sqsq create "$q"
	{ eventually figure_is "$q" waiting_receivers 1 && sqsq destroy "$q"; } &
	says 1 "has been destroyed" sqsq receive "$q" --follow
}

test_messages_that_cannot_be_written_stay() {
	fill "$q.fifo" 3
	says 1 "3 messages*went back*No space" \
		sh -c "sqsq receive $q.fifo --max 3 --delete >/dev/full"
	mkfifo pipe
	# The pipe's only reader is closed before sqsq starts.
	says 1 "closed the pipe" sh -c "exec 3<>pipe >pipe 3<&-; sqsq receive $q.fifo"
	same "$(sqsq receive "$q.fifo" --max 3 --delete)" 1 2 3
}

test_what_cannot_be_written_uses_up_no_delivery() {
	local name options

	sqsq create "$q"
	sqsq create "$q.fifo" --dedup off
	for name in "$q" "$q.fifo"; do
		sqsq create "dead-$name"
		sqsq set "$name" --dlq "dead-$name" --max-receives 3
		seq 3 | sqsq send "$name" --lines --group g
		for options in '--delete >/dev/full' '>/dev/full' '--json >&-' '--delete >&-'; do
			says 1 "3 messages*went back" sh -c "sqsq receive $name --max 3 $options"
		done
		sqsq receive "$name" --max 3 --json >got
		same "$(jq -r '"\(.body) \(.receive_count)"' got)" "1 1" "2 1" "3 1"
	done
}

test_a_disk_that_fills_keeps_the_messages_that_did_not_fit() {
	fill "$q.fifo" 1000
	says 1 "went back*File too large" \
		sh -c "ulimit -f 1; exec sqsq receive $q.fifo --max 1000 --delete >got"
	same "$(sqsq receive "$q.fifo" --delete)" "$(($(wc -l <got) + 1))"
}

test_release_can_leave_a_delivery_uncounted() {
	sqsq create "$q" --max-receives 1 --visibility 1h
	sqsq send "$q" x
	sqsq release "$q" --uncounted "$(handles "$q")"
	sqsq receive "$q" --json >got
	same "$(jq -c '[.receive_count, (.flags | index("last-delivery") != null)]' got)" '[1,true]'
	sqsq release "$q" "$(jq -r .handle got)"
	exits 3 sqsq receive "$q"
	figure_is "$q" held 1
}

test_a_killed_receiver_gives_its_batch_back() {
	sqsq create "$q" --visibility 1h
	head -c 200000 /dev/zero | sqsq send "$q"
	mkfifo pipe
	exec 3<>pipe
	sqsq receive "$q" --delete >pipe &
	eventually figure_is "$q" in_flight 1
	kill -KILL $!
	sqsq receive "$q" --wait 2m --json >got
	matches "$(head -c 400 got)" '"holder-closed"'
}

test_a_stale_delete_is_reported() {
	fill "$q.fifo" 1
	says 1 "1 message written but not deleted: *stale" \
		sqsq receive "$q.fifo" --delete --visibility 0
	says 1 "1 message written but not deleted: *stale" \
		sqsq receive "$q.fifo" --delete --visibility 0 --follow
	same "$out" 1
}

test_the_in_flight_limit_is_named() {
	sqsq create "$q" --max-in-flight 1 --visibility 1h
	seq 2 | sqsq send "$q" --lines
	exits 0 sqsq receive "$q" --max 2
	says 1 "max-in-flight; --wait" sqsq receive "$q"
}

test_each_handle_gets_its_own_outcome() {
	local late running

	sqsq create "$q"
	seq 2 | sqsq send "$q" --lines
	running=$(handles "$q" --visibility 1h)
	late=$(handles "$q" --visibility 0)
	says 1 "$late: *stale" sqsq extend "$q" 1m "$late"
	says 1 "junk: *invalid*deleted late*gone already" \
		sqsq delete "$q" junk "$late" "$running" "$running" --json
	same "$(echo "$out" | jq -r .status)" invalid late "done" gone
	says 2 "T is a duration" sqsq extend "$q" "$running" 1m
}

# A piece has 25 bytes, so each kind of character comes to lie across every boundary in the writer.
test_json_carries_a_long_body_with_every_kind_of_escape() {
	sqsq create "$q"
	for _ in $(seq 300); do
		printf 'plainest "\\\n\1\177\302\233é日😀'
	done >body
	sqsq send "$q" <body
	sqsq receive "$q" --json >printed
	jq -j .body printed | cmp - body
	matches "$(head -c 500 printed)" '"body":"plainest \\"\\\\\\n\\u0001\\u007F\\u009Bé日😀plainest'
}

run_tests

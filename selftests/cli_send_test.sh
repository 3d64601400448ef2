#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq send, and input as people bring it.

# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/tap.sh"

send_orders() {
	sqsq send "$q.fifo" --lines --group-field customer,order --dedup-field event
}

labels() {
	sqsq peek "$1" --json | sed 's/.*"group":"\([^"]*\)".*/\1/'
}

test_a_fifo_queue_asks_for_its_options() {
	sqsq create "$q.fifo"
	says 1 "$q.fifo needs --group" sqsq send "$q.fifo" x --dedup-id 1
	says 1 "$q.fifo needs --dedup-id" sqsq send "$q.fifo" x --group g
	says 1 "'a b': a group is" sqsq send "$q.fifo" x --group "a b" --dedup-id 1
}

test_options_that_conflict_are_refused() {
	says 2 "takes no BODY" sqsq send "$q" x --lines
	says 2 "--group-field needs --lines" sqsq send "$q" --group-field f
	says 2 "not both" sqsq send "$q" --lines --dedup-id d --dedup-field f
	says 2 "--attr takes NAME=VALUE" sqsq send "$q" x --attr colour
	says 2 "takes base64" sqsq send "$q" x --attr-base64 'k=!'
	says 2 "attribute k is given twice" sqsq send "$q" x --attr k=1 --attr k=2
}

test_a_duplicate_is_reported_with_the_original() {
	local id

	sqsq create "$q.fifo"
	id=$(sqsq send "$q.fifo" x --group g --dedup-id 1)
	says 0 "duplicate of $id" sqsq send "$q.fifo" y --group g --dedup-id 1 --json
	same "$out" "{\"id\":\"$id\",\"sequence\":${id#*-},\"duplicate\":true}"
}

test_standard_input_is_sent_byte_for_byte() {
	sqsq create "$q" --max-message 300K
	{ printf '\357\273\277\0\r\n'; head -c 300000 /dev/urandom; echo; } >body
	sqsq send "$q" <body
	echo >>body
	sqsq receive "$q" --delete | cmp - body
}

test_endless_input_is_refused() {
	sqsq create "$q" --max-message 1K
	says 1 "larger than*--max-message" sqsq send "$q" </dev/zero
	says 1 "line 2: *larger than*sent 1 message, and nothing from line 2 on" \
		sh -c "{ echo short; cat /dev/zero; } | sqsq send $q --lines"
}

test_the_longest_line_may_have_a_mark_and_a_return() {
	sqsq create "$q" --max-message 4
	printf '\357\273\277full\r' | sqsq send "$q" --lines
	same "$(sqsq receive "$q" --delete)" full
}

test_fields_make_groups_and_dedup_ids() {
	sqsq create "$q.fifo"
	says 0 "dropped 1 duplicate, at line 4" send_orders <"$data/orders.jsonl"
	same "$out" "sent 5 messages"
	same "$(labels "$q.fifo")" ann#1001 raj#1002 ann#1001 raj#1002 ann#1001
}

test_every_way_to_save_a_file_gives_the_same_messages() {
	local file

	sqsq create "$q.fifo"
	sed 's/$/\r/' "$data/orders.jsonl" >crlf
	{ printf '\357\273\277'; cat crlf; } >marked
	sed 's/$/\n\n \t\r/' "$data/orders.jsonl" >spaced
	head -c -1 "$data/orders.jsonl" >unended
	for file in crlf marked spaced unended; do
		exits 0 send_orders <$file
		same "$(sqsq peek "$q.fifo" --json | jq -r .body)" "$(uniq "$data/orders.jsonl")"
		sqsq purge "$q.fifo"
	done
}

test_numbers_keep_their_spelling() {
	local numbers="9007199254740993 123456789012345678901234567890 1.10 -0 1e3 1E-999"

	sqsq create "$q"
	# shellcheck disable=SC2086 # a line for each
	printf '{"s":"\\"5\\\\","n": %s,"list":[1,2]}\n' $numbers |
		sqsq send "$q" --lines --group-field n
	same "$(labels "$q" | xargs)" "$numbers"
}

test_different_fields_never_join_to_one_id() {
	sqsq create "$q.fifo"
	cat >lines <<-'EOF'
		{"a":"x#y","b":"z"}
		{"a":"x","b":"y#z"}
		{"a":"x\\","b":"y#z"}
		{"a":"x#y\\","b":"z"}
	EOF
	same "$(sqsq send "$q.fifo" --lines --group g --dedup-field a,b <lines)" "sent 4 messages"
	same "$(sqsq peek "$q.fifo" --max 1 --json | jq -r .dedup_id)" 'x\#y#z'
}

# refuses LINE PATTERN
refuses() {
	printf '{"g":1}\n\n%s\n{"g":2}\n' "$1" >lines
	says 1 "line 3: *$2*sent 1 message, and nothing from line 3 on" \
		sqsq send "$q.fifo" --lines --group-field g <lines
}

test_a_bad_line_is_named_and_stops_the_rest() {
	sqsq create "$q.fifo" --dedup off
	refuses '{"g":1' "not a JSON object"
	refuses '{"g":01}' "not a JSON object"
	refuses '{"g":1,2:3}' "not a JSON object"
	refuses '[1]' "not a JSON object"
	refuses '{"g":1,"g":2}' "duplicate object key"
	refuses '{"h":1}' '"g" is missing'
	refuses '{"g":null}' "neither a string nor a number"
	refuses '{"g":"a\u0000b"}' "holds a NUL"
	refuses '{"g":"a b"}' "'a b': a group is"
	refuses "{\"g\":1$(printf %0300d 0)}" "a group is 1 to 128"
	same "$(figure "$q.fifo" sent)" 10
}

test_a_standard_queue_names_each_line_that_it_passed_over() {
	sqsq create "$q" --max-message 2
	printf '%s\n' a long b long long >lines
	says 1 "line 2: *line 4: *sent 2 messages, and nothing from line 4 on" \
		sqsq send "$q" --lines <lines
}

test_lines_are_sent_while_the_input_is_idle() {
	sqsq create "$q"
	mkfifo input
	sqsq send "$q" --lines <input &
	{
		printf 'first\nsec'
		same "$(sqsq receive "$q" --delete --wait 2m)" first
		echo ond
		same "$(sqsq receive "$q" --delete --wait 2m)" second
	} >input
	wait $!
}

test_send_waits_for_room_even_across_a_stop() {
	sqsq create "$q.fifo" --dedup off --max-bytes 16K
	seq 300 >lines
	sqsq send "$q.fifo" --lines --group g <lines &
	eventually figure_is "$q.fifo" waiting_senders 1
	says 1 "is full*--max-bytes" sqsq send "$q.fifo" --lines --group g --wait 0 <lines
	kill -STOP $!
	eventually figure_is "$q.fifo" waiting_senders 0
	kill -CONT $!
	sqsq receive "$q.fifo" --follow --delete --max 300 | cmp - lines
	wait $!
}

run_tests

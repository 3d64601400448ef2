#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq send, and input as people bring it.

# shellcheck source=selftests/common/tap.sh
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
	says 2 "every line but the first*--dedup-field" sqsq send "$q" --lines --dedup-id d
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
	refuses '{"g":1,"h":{"g":2},"\u0067":2}' '"g" is repeated with another value'
	refuses '{"h":1}' '"g" is missing'
	refuses '{"g":null}' "neither a string nor a number"
	refuses '{"g":NaN}' "neither a string nor a number"
	refuses '{"h":"\ud83d","g":1,}' "not a JSON object: invalid object key"
	refuses '{"g":1,"h":1,"h":2,"i"}' "not a JSON object"
	refuses '{"g":"\u12"}' "not a JSON object"
	refuses "{\"g\":\"\\" "not a JSON object"
	refuses "$(printf '{"g":"Jos\351"}')" "not a JSON object*in UTF-8"
	same "$(figure "$q.fifo" sent)" 13
}

test_oddities_of_other_fields_stop_nothing() {
	sqsq create "$q"
	cat >lines <<-'EOF'
		{"c":"a","level":"info","level":"warn"}
		{"c":"b","text":"cut \ud83d","more":"\ude00\ud83d\\ud83d"}
		{"c":"c","\u0000":1,"\ud83d":{"c":1,"c":2},"n":1e999}
		{"c":"d","c":"d"}
		{"c":"e","ratio":NaN,"range":[-Infinity,Infinity]}
	EOF
	sqsq send "$q" --lines --group-field c <lines
	same "$(labels "$q")" a b c d e
	sqsq receive "$q" --max 9 --delete | sort | cmp - lines
}

test_a_dot_leads_into_an_object_unless_a_key_has_it() {
	sqsq create "$q"
	cat >lines <<-'EOF'
		{"id":0,"a":{"b":{"c":1.50},"c":0}}
		{"a":{"b":{"c":0}},"a.b.c":"whole"}
		{"a":{"b":{"c":0}},"a.b":{"c":"longest"},"a.":0,"a.b.cd":0}
		{"a":{"b.c":"inner"}}
		{"a":{"b":{"c":7},"x":1},"a":{"b":{"c":"7"},"x":2}}
	EOF
	sqsq send "$q" --lines --group-field a.b.c <lines
	echo '{"user":{"id":4,"shop":"a"}}' | sqsq send "$q" --lines --group-field user.shop,user.id
	same "$(labels "$q")" 1.50 whole longest inner 7 "a#4"
}

test_a_nested_field_that_is_unusable_is_named() {
	local line

	sqsq create "$q"
	for line in 'is missing {"a":{}}' 'is missing {"a":[{"b":1}]}' 'is missing {"a":"b"}' \
		'is neither {"a":{"b":{}}}' 'is repeated {"a":{"b":1,"b":2}}' \
		'is repeated {"a":{"b":1},"a":{"b":2}}' 'is repeated {"a":{},"a":{"b":1}}'; do
		echo "${line##* }" >lines
		says 1 "\"a.b\" ${line% *}" sqsq send "$q" --lines --group-field a.b <lines
	done
	figure_is "$q" sent 0
}

test_what_follows_or_is_nested_too_deeply_is_refused() {
	sqsq create "$q.fifo" --dedup off
	refuses '{"g":1}{"g":2}' "more follows the object"
	refuses '{"g":1} "cut' "more follows the object"
	refuses '{"g":1} 2' "more follows the object"
	refuses "{\"g\":1,\"h\":$(printf %03000d 0 | tr 0 '[')" "nested too deeply"
	refuses "$(printf '{"g":"\300\200"}')" "byte 7 is not UTF-8"
}

# The queue refuses the first long line, and the second is too long even to be read whole.
test_bad_lines_are_set_aside_and_the_rest_are_sent_in_order() {
	local name

	sqsq create "$q" --max-message 64
	sqsq create "$q.fifo" --max-message 64 --dedup off
	sqsq create "$q-copy"
	printf '{"g":"a","n":%d}\n' 1 2 3 4 >good
	printf '{"g":\n{"h":"é"}\n{"g":"%060d"}\n{"g":"%0300000d"}\nnul\0\n' 0 0 >bad
	{
		sed -n 1p good; head -n 2 bad; sed -n 2p good; head -n 3 bad | tail -n 1
		sed -n 3p good; tail -n 2 bad; sed -n 4p good
	} >lines
	for name in "$q" "$q.fifo" "$q.fifo,$q-copy"; do
		echo earlier >aside
		says 0 "line 2: *line 3: *line 5: *--max-message*line 7: *line 8: *put 5 bad lines in aside" \
			sqsq send "$name" --lines --group-field g --bad-lines aside <lines
		same "$out" "sent 4 messages"
		{ echo earlier; cat bad; } | cmp - aside
		sqsq receive "${name%,*}" --max 9 --delete | cmp - good
	done
}

test_no_bad_line_is_lost_and_other_failures_still_stop() {
	sqsq create "$q" --max-message 64
	sqsq create "$q.fifo"
	printf '{"g":1}\nbad\n{"g":2}\n' >lines
	says 2 "--bad-lines needs --lines" sqsq send "$q" x --bad-lines aside
	says 1 "no/file: No such file" sqsq send "$q" --lines --bad-lines no/file <lines
	# shellcheck disable=SC2094 # that is the mistake
	says 1 "is also the input" sqsq send "$q" --lines --bad-lines lines <lines
	says 1 "needs --group*from line 1 on" sqsq send "$q.fifo" --lines --bad-lines aside <lines
	printf '\377\376a\0\n\0' >wide
	says 1 "UTF-16*from line 1 on" sqsq send "$q" --lines --bad-lines aside <wide
	same "$(stat -c '%a %s' aside)" "600 0"
	says 1 "every line was bad" sqsq send "$q" --lines --group-field typo --bad-lines aside <lines
	cmp lines aside
	figure_is "$q" sent 0

	says 1 "No space left*sent 1 message, and nothing from line 2 on" \
		sqsq send "$q" --lines --group-field g --bad-lines /dev/full <lines
	printf 'a\n%0300000d' 0 >long
	says 1 "No space left*sent 1 message, and nothing from line 2 on" \
		sqsq send "$q" --lines --bad-lines /dev/full <long
}

test_any_value_makes_a_group_of_its_own() {
	local long

	long=$(printf %0128d 0)
	sqsq create "$q"
	printf '{"g":"%s"}\n' José 'Jos\u00e9' 'Ann Lee' Ann%20Lee %:Ann%20Lee '' 'a\u0000b' \
		'\ud83d' '\ud83e' '\u0001D83D' '\ud83d\ude00' "$long" "${long}1" "${long}2" |
		sqsq send "$q" --lines --group-field g
	same "$(labels "$q")" %:Jos%C3%A9 %:Jos%C3%A9 %:Ann%20Lee Ann%20Lee %:%25:Ann%2520Lee %: \
		%:a%u0000b %:%uD83D %:%uD83E %:%u0001D83D %:%F0%9F%98%80 "$long" \
		"%:$(printf %060d 0)%:$(printf %s "${long}1" | sha256sum | cut -c -64)" \
		"%:$(printf %060d 0)%:$(printf %s "${long}2" | sha256sum | cut -c -64)"
}

test_joined_values_beyond_ascii_make_dedup_ids() {
	sqsq create "$q.fifo"
	printf '{"a":"%s","b":"%s"}\n' 'é#' x é '#x' é '#x' '' x |
		sqsq send "$q.fifo" --lines --group g --dedup-field a,b 2>/dev/null
	same "$(sqsq peek "$q.fifo" --json | jq -r .dedup_id)" '%:%C3%A9\##x' '%:%C3%A9#\#x' '#x'
}

test_input_that_is_not_lines_of_text_is_refused() {
	sqsq create "$q"
	printf '\377\376a\0\n\0' >little
	printf '\376\377\116\055\0\n' >big
	printf 'a\0\n\0' >unmarked
	printf 'a\rb\r' >returns
	says 1 "line 1: *UTF-16*iconv" sqsq send "$q" --lines <little
	says 1 "line 1: *UTF-16*iconv" sqsq send "$q" --lines --group-field g <big
	says 1 "line 1: *NUL*UTF-16" sqsq send "$q" --lines <unmarked
	says 1 "line 1: *CR alone" sqsq send "$q" --lines <returns
	figure_is "$q" sent 0
	printf 'a\rb\n\351\n' | tee lines | sqsq send "$q" --lines
	sqsq receive "$q" --max 2 --delete | cmp - lines
}

test_base64_is_decoded_exactly_or_refused() {
	local text

	sqsq create "$q"
	for text in 'QUI= ' " QU${newline}I=" QQ== QUJD ''; do
		sqsq send "$q" x --attr-base64 "k=$text"
	done
	same "$(sqsq peek "$q" --json | jq -c .attributes.k)" '"AB"' '"AB"' '"A"' '"ABC"' '""'
	for text in QUI QQ=A Q=== QQ==QQ== QUJD- ====; do
		says 2 "takes base64" sqsq send "$q" x --attr-base64 "k=$text"
	done
}

test_a_body_that_starts_with_a_dash_is_not_taken_for_help() {
	sqsq create "$q"
	says 2 "-hello is no option; put -- before" sqsq send "$q" -hello
	sqsq send "$q" -- -hello
	same "$(sqsq receive "$q" --delete)" -hello
	matches "$(sqsq send -h)" "Usage: sqsq send"
}

test_a_signal_during_a_read_names_the_line_to_resume_from() {
	local status=0

	sqsq create "$q"
	mkfifo input
	sqsq send "$q" --lines <input 2>said &
	exec 3>input
	printf 'a\n\nb\nhalf a li' >&3
	eventually figure_is "$q" sent 2
	kill $!
	exec 3>&-
	wait $! 2>/dev/null || status=$?
	matches "$status $(cat said)" "143 *interrupted*sent 2 messages, and nothing from line 4 on"
	figure_is "$q" sent 2
}

test_a_send_that_is_interrupted_in_a_full_queue_can_be_resumed() {
	local name line

	sqsq create "$q" --max-bytes 16K
	sqsq create "$q.fifo" --max-bytes 16K --dedup off
	seq 3000 >lines
	for name in "$q" "$q.fifo"; do
		sqsq send "$name" --lines --group g <lines 2>said &
		eventually figure_is "$name" waiting_senders 1
		kill -HUP $!
		wait $! 2>/dev/null || true
		line=$(sed -n 's/.*nothing from line \([0-9]*\) on$/\1/p' said)
		sqsq set "$name" --max-bytes 16M
		tail -n "+$line" lines | sqsq send "$name" --lines --group g
		sqsq receive "$name" --follow --delete --wait 0 | cmp - lines
	done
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

test_a_list_of_names_is_checked() {
	says 2 "has an empty name" sqsq send "$q," x
	says 2 "names $q twice" sqsq send "$q,other,$q" x
	says 2 "more than 8 queues" sqsq send a,b,c,d,e,f,g,h,i x
	sqsq create "$q"
	says 1 "missing: *sqsq create missing" sqsq send "$q,missing" x
	figure_is "$q" sent 0
}

test_a_message_reaches_all_queues_or_none() {
	sqsq create "$q"
	sqsq create "$q-small" --max-message 4
	sqsq create "$q.fifo"
	set -- "$q,$q-small,$q.fifo"
	says 1 "sqsq: $q.fifo: *$q.fifo needs --group" sqsq send "$1" x --dedup-id 1
	says 1 "sqsq: $q-small: *set $q-small --max-message" \
		sqsq send "$1" large --group g --dedup-id 1
	says 1 "start with --dedup" sqsq send "$q,$q-small" x --group g --dedup-id 1
	figure_is "$q" sent 0

	exits 0 sqsq send "$1" x --group g --dedup-id 1
	same "$out" "$(for name in "$q" "$q-small" "$q.fifo"; do
		sqsq peek "$name" --json
	done | jq -r .id)"
	says 0 "$q.fifo: dropped the message" sqsq send "$1" x --group g --dedup-id 1
	figure_is "$q" sent 2
}

test_lines_stop_for_all_queues_at_the_first_refusal() {
	sqsq create "$q"
	sqsq create "$q-small" --max-message 4
	{ seq 100; echo large; seq 5; } >lines
	says 1 "$q-small: line 101: *sent 100 messages, and nothing from line 101 on" \
		sqsq send "$q,$q-small" --lines <lines
	for name in "$q" "$q-small"; do
		same "$(sqsq receive "$name" --follow --delete --wait 0)" "$(seq 100)"
	done
}

test_lines_wait_for_the_fullest_queue() {
	sqsq create "$q"
	sqsq create "$q-small" --max-bytes 4K
	seq 200 >lines
	sqsq send "$q,$q-small" --lines <lines >summary 2>said &
	eventually grep -q "^sqsq: $q-small is full" said
	figure_is "$q" sent "$(figure "$q-small" sent)"
	sqsq receive "$q-small" --follow --delete --max 200 | cmp - lines
	wait $!
	sqsq receive "$q" --follow --delete --wait 0 | cmp - lines
	same "$(cat summary)" "sent 200 messages"
}

run_tests

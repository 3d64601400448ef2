#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq apply.
# Kernels: one

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# declare_queues MEMBERS: writes the file, with $q in place of each @ and " in place of each '.
declare_queues() {
	echo "{'queues': {$1}}" | sed "s/@/$q/g; s/'/\"/g" >file
}

test_queues_are_made_in_any_order_and_only_once() {
	declare_queues "'@': {'dlq': '@-b', 'visibility': 1.5, 'max-receives': 3.0, 'mode': '0660',
		'tags': {'équipe': 'a\\\\tb'}}, '@-b': {'dlq': '@'}"
	same "$(sqsq apply file)" "$q: created" "  visibility: 1500ms" "  dlq: $q-b" \
		"  max-receives: 3" "  mode: 0660" '  tag équipe: a\tb' "$q-b: created" "  dlq: $q"
	same "$(sqsq stat "$q" --json | jq -c '[.dlq, .visibility_ns, .max_receives, .mode]')" \
		"[\"$q-b\",1500000000,3,\"0660\"]"
	same "$(figure "$q-b" dlq) $(sqsq tag "$q")" "\"$q\" équipe=a\\tb"
	modified=$(figure "$q" modified_ns)
	same "$(sqsq apply - <file)" "$q: unchanged" "$q-b: unchanged"
	figure_is "$q" modified_ns "$modified"
}

test_every_setting_of_create_is_known() {
	members=$(sqsq create --help | sed -n "s/^  --\([a-z-]*\) [^ ].*/'\1': [],/p")
	declare_queues "'@': {$members 'tags': {}}"
	exits 1 sqsq apply file
	same "$(grep -cE 'it takes|in octal' stderr)" "$(echo "$members" | wc -l)"
	matches "$err" "visibility: it takes a duration*rules: it takes native|sqs"
}

test_an_update_keeps_messages_and_what_the_file_does_not_name() {
	sqsq create "$q" --wait 5 --max-receives 4
	sqsq tag "$q" kept=1 gone=2 changed=3
	sqsq send "$q" hello
	declare_queues "'@': {'delay': '1m', 'max-receives': null, 'tags': {'gone': null, 'changed': '4'}}"
	same "$(sqsq apply file --tag added=5)" "$q: updated" "  delay: 0 -> 1m" \
		"  max-receives: 4 -> none" "  tag gone: 2 -> removed" "  tag changed: 3 -> 4" "  tag added: 5"
	same "$(sqsq tag "$q")" added=5 changed=4 kept=1
	same "$(figure "$q" wait_ns) $(figure "$q" visible) $(figure "$q" max_receives)" "5000000000 1 null"
}

test_a_default_that_follows_the_dlq_shows_no_drift() {
	declare_queues "'@': {'dlq': '@-d', 'max-receives': 'none', 'on-poison': 'default'}, '@-d': {}"
	sqsq apply file
	matches "$(sqsq apply file)" "$q: unchanged"
	declare_queues "'@': {'dlq': null, 'max-receives': 10}"
	sqsq apply file
	same "$(figure "$q" dlq) $(figure "$q" max_receives)" "null 10"
}

test_a_dlq_that_was_destroyed_is_made_and_linked_again() {
	declare_queues "'@': {'dlq': '@-d'}, '@-d': {}"
	sqsq apply file
	sqsq destroy "$q-d"
	sqsq apply file
	sqsq send "$q" bad
	sqsq reject "$q" "$(handles "$q")"
	figure_is "$q-d" visible 1
}

test_a_dry_run_changes_nothing() {
	sqsq create "$q"
	before=$(sqsq list --json | jq .id)
	declare_queues "'@': {'wait': 2}, '@-new': {}"
	same "$(sqsq apply --dry-run file)" "$q: would be updated" "  wait: 0 -> 2s" "$q-new: would be created"
	same "$(sqsq apply --dry-run --json file | jq -c 'select(.outcome == "updated").settings')" \
		'{"wait":{"from":0,"to":2000000000}}'
	same "$(sqsq list --json | jq .id) $(figure "$q" wait_ns)" "$before 0"
}

test_every_mistake_has_its_place_and_nothing_changes() {
	sqsq create "$q" --retention 1m
	declare_queues "'@-good': {}, '@': {'delay': '2m', 'dedup': 'body', 'mode': 420, 'dlq': '@'},
		'@-zero.fifo': {'dedup-window': 0},
		'@.fifo': {'dlq': '@-good', 'tags': {'': 'x', 'n': 1}}, 'a b': {}, '/dev/null': {}, '@-x': 1"
	exits 1 sqsq apply file
	for place in "$q\", delay: a delay is" "$q\", dedup: only a FIFO" "$q\", mode: write it in octal" \
		"$q\", dlq: the target is the queue itself" "$q.fifo\", dlq: messages move only" \
		"$q.fifo\", tags: \"\": a tag has" "$q.fifo\", tags: \"n\" takes a string" \
		"$q-zero.fifo\", dedup-window: a dedup window is" \
		'a b": a queue name is' '/dev/null": a queue name is' "$q-x\": it takes an object"; do
		matches "$err" "file: queue \"$place"
	done
	matches "$err" "11 mistakes, so nothing was changed"
	exits 1 sqsq stat "$q-good"
}

test_no_message_is_dropped() {
	sqsq create "$q"
	sqsq send "$q" precious
	sleep 0.01
	declare_queues "'@': {'retention': '1ms'}"
	says 1 "retention: it would remove messages" sqsq apply file --dry-run
	says 1 "retention: it would remove messages" sqsq apply file
	figure_is "$q" visible 1
}

test_another_users_queue_is_refused() {
	sqsq create "$q" --mode 0666
	declare_queues "'@': {}"
	says 1 "belongs to another user" su alice -c "sqsq apply -" <file
}

test_a_file_that_is_not_the_expected_json_says_where() {
	printf '\357\273\277{"queues": {\r\n"%s": {}}}\r\n' "$q" >file
	same "$(sqsq apply file)" "$q: created"
	printf '{"queues": {\n"a": {},\n"a": {}}}' >file
	says 1 "file:3:3: duplicate object key" sqsq apply file
	printf '{"queues": {\n"\303\251": {"wait" 1}}}' >file
	says 1 "file:2:14: *colon" sqsq apply file
	printf '%s\n' '{"queues": {"a\u0000b": {}}}' >file
	says 1 "file:1:*U+0000" sqsq apply file
	printf '\377\376{\0}\0' >file
	says 1 "UTF-16" sqsq apply file
	echo '{"jobs": {}}' >file
	says 1 'it needs an object "queues"' sqsq apply file
	says 1 "larger than 16 MiB" sqsq apply /dev/zero
	says 1 "missing: No such file" sqsq apply missing
}

run_tests

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The command's grammar, and the commands that manage queues.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

test_every_command_has_help() {
	local commands command

	commands=$(sqsq --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
	matches "$commands" "create*receive*redrive"
	for command in $commands; do
		matches "$(sqsq "$command" --help)" "Usage: sqsq $command *Options:"
	done
}

test_it_tells_its_version() {
	matches "$(sqsq --version)" "sqsq [0-9]*.[0-9]*.[0-9]"
}

test_mistakes_in_grammar_exit_2() {
	says 2 "Usage: sqsq COMMAND" sqsq
	says 2 "'recieve' is not a command" sqsq recieve "$q"
	says 2 "stat needs NAME" sqsq stat
	says 2 "'b' is one operand too many" sqsq purge a b
	says 2 "create has no option --colour" sqsq create "$q" --colour red
	says 2 "--delay needs a value" sqsq create "$q" --delay
	says 2 "--delete takes no value" sqsq receive "$q" --delete=yes
	says 2 "--delay is given twice" sqsq create "$q" --delay 1 --delay 2
	says 2 "-5 is no option; put -- before" sqsq send "$q" -5
	says 2 "set needs a setting" sqsq set "$q"
}

test_bad_values_name_their_option() {
	local mistake

	for mistake in visibility=-1 visibility=5x visibility= visibility=1.s visibility=forever \
		retention=999999999d wait=18446744073709551616ns max-bytes=16777216T max-bytes=1.5 \
		max-receives=0 max-in-flight=1e3 mode=0680 dedup=yes gid=no-such-group dlq=; do
		says 2 "--${mistake%=*} takes *, not '${mistake#*=}'" sqsq create "$q" "--$mistake"
	done
	says 1 "no such queue; *sqsq create $q" sqsq stat "$q"
}

test_the_module_judges_ranges() {
	says 1 "0 to 12 hours; change --visibility" sqsq create "$q" --visibility 13h
	says 1 "only a FIFO queue*leave out" sqsq create "$q" --dedup body
	says 1 "--dlq nowhere: *does not exist; make it first" sqsq create "$q" --dlq nowhere
	says 1 "a queue name is 1 to 80" sqsq create "a b"
}

test_settings_come_back_from_stat() {
	sqsq create "$q-dlq.fifo"
	sqsq create --visibility 1.5m --wait forever --delay 250us "$q.fifo" --retention 3600 \
		--dedup body --dedup-window 1d --dedup-scope group --dlq "$q-dlq.fifo" \
		--max-receives 7 --on-poison hold --max-message 1.5K --max-in-flight 9 \
		--max-bytes 1GiB --mode 640 --gid root
	matches "$(sqsq stat "$q.fifo" --json)" "$(printf %s '"visibility_ns":90000000000,' \
		'"wait_ns":"forever","delay_ns":250000,"retention_ns":3600000000000,' \
		'"dedup":"body","dedup_window_ns":86400000000000,"dedup_scope":"group",' \
		"\"dlq\":\"$q-dlq.fifo\"," '"max_receives":7,"on_poison":"hold",' \
		'"max_message":1536,"max_in_flight":9,"max_bytes":1073741824,' \
		'"mode":"0640","gid":0,')"
	matches "$(sqsq stat "$q.fifo" | xargs)" \
		"visibility 90s wait forever delay 250us retention 1h*1GiB mode 0640 gid root"
}

test_set_changes_only_what_is_given() {
	sqsq create "$q-dlq" --retention forever
	sqsq create "$q" --dlq "$q-dlq" --max-receives 5 --delay 1m
	sqsq set "$q" --dlq none --max-receives none --visibility 0
	same "$(sqsq stat "$q" --json |
		jq -c '[.dlq, .max_receives, .visibility_ns, .delay_ns, .dedup]')" \
		'[null,null,0,60000000000,null]'
}

test_create_again_needs_the_same_settings() {
	sqsq create "$q" --delay 5
	exits 0 sqsq create "$q" --delay 5s
	says 1 "other settings; change them with 'sqsq set $q'" sqsq create "$q" --delay 6
}

test_a_short_lived_standard_dlq_under_sqs_rules_draws_a_warning() {
	sqsq create "$q-dlq" --retention 4d
	exits 0 sqsq create "$q" --dlq "$q-dlq"
	same "$err" ""
	sqsq set "$q-dlq" --rules sqs
	says 0 "warning: *sqsq set $q-dlq --retention 14d" sqsq set "$q" --retention 4d
	exits 0 sqsq set "$q" --retention 1d
	same "$err" ""
	sqsq create "$q-dlq.fifo"
	exits 0 sqsq create "$q.fifo" --dlq "$q-dlq.fifo"
	same "$err" ""
}

test_stat_counts_each_state() {
	sqsq create "$q"
	seq 6 | sqsq send "$q" --lines
	sqsq send "$q" later --delay 1h
	sqsq reject "$q" "$(handles "$q")"
	sqsq receive "$q" --max 2 --visibility 1h
	same "$(sqsq stat "$q" --json | jq -c '[.visible, .in_flight, .delayed, .held, .sent]')" \
		'[3,2,1,1,7]'
}

test_list_shows_depth_to_those_with_a_right() {
	sqsq create "$q-open" --mode 0604
	sqsq create "$q-shut"
	sqsq send "$q-open" x
	exits 0 su alice -c "sqsq list"
	matches "$(echo "$out" | xargs)" \
		"NAME VISIBLE *$q-open 1 0 0 0 * root 0604 - $q-shut - - - - - root 0600"
	same "$(sqsq list --json | jq -c "select(.name == \"$q-open\") | [.kind, .visible]")" \
		'["standard",1]'
	says 1 "forbid that; *--mode" su alice -c "sqsq send $q-open x"
}

test_purge_empties_and_destroy_removes() {
	sqsq create -- "-$q"
	sqsq send -- "-$q" -5
	sqsq purge -- "-$q"
	exits 3 sqsq receive -- "-$q"
	sqsq destroy -- "-$q"
	says 1 "no such queue" sqsq destroy -- "-$q"
}

test_a_published_queue_is_used_by_its_path() {
	sqsq create "$q"
	sqsq publish "$q"
	chmod 0602 "/dev/sqs/$q"
	exits 0 su carol -c "sqsq send /dev/sqs/$q hello"
	exits 1 su carol -c "sqsq receive /dev/sqs/$q"
	same "$(sqsq receive "/dev/sqs/$q" --delete)" hello
	sqsq unpublish "$q"
	says 1 "no such queue" sqsq send "/dev/sqs/$q" hello
}

test_errors_escape_what_they_quote() {
	exits 1 sqsq stat "$(printf 'a\033[2J\377')"
	same "${err%%: a queue*}" 'sqsq: a\x1b[2J\xff'
}

test_a_full_disk_fails_any_output() {
	says 1 "cannot write to standard output: No space" sh -c "sqsq --help >/dev/full"
}

test_a_set_that_would_remove_messages_needs_force() {
	sqsq create "$q"
	seq 3 | sqsq send "$q" --lines
	sqsq set "$q" --retention 1h
	sleep 0.01
	says 1 "a retention of 1ms would remove 3 messages*--force" sqsq set "$q" --retention 1ms
	figure_is "$q" visible 3
	sqsq set "$q" --retention 1ms --force
	figure_is "$q" expired 3
}

test_queues_from_a_file_of_version_1_keep_the_defaults_that_they_had() {
	cp "$data/version-1.dump" saved
	sqsq restore saved
	same "$(sqsq stat v1-dlq.fifo --json | jq -c '[.retention_ns, .max_receives, .rules]')" \
		'[345600000000000,null,"native"]'
	same "$(sqsq stat v1.fifo --json | jq -c '[.dlq, .max_receives]')" '["v1-dlq.fifo",3]'
}

run_tests

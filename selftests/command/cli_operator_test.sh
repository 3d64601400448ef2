#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The commands that look into a queue and mend it.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# accounts [SETTING]...: $fifo holds ann's grant and revoke and raj's hello, and
# the grant has been rejected.
accounts() {
	fifo=$q.fifo dlq=$q-dlq.fifo
	sqsq create "$dlq"
	sqsq create "$fifo" --dedup off --visibility 1h "$@"
	grant=$(sqsq send "$fifo" grant --group ann)
	sqsq send "$fifo" revoke --group ann
	sqsq send "$fifo" hello --group raj
	sqsq reject "$fifo" "$(handles "$fifo")"
}

drain() {
	sqsq receive "$1" --max 9 --delete --json | jq -r '[.body] + .flags | join(" ")' | sort
}

test_peek_shows_states_and_takes_nothing() {
	accounts
	matches "$(sqsq peek "$fifo" | xargs)" \
		"ID GROUP STATE RECEIVES * $grant ann held 1 * rejected grant *revoke *hello"
	same "$(sqsq peek "$fifo" --group ann --json | jq -c '[.body, .state, has("handle")]')" \
		'["grant","held",false]' '["revoke","ready",false]'
	same "$(figure "$fifo" received)" 1
}

test_peek_keeps_a_message_on_one_row() {
	sqsq create "$q"
	printf 'é\n\033\0b' | sqsq send "$q"
	same "$(sqsq peek "$q" | awk 'NR > 1 { print $NF }')" 'é\n\x1b\x00b'
}

test_listings_page_under_one_heading() {
	sqsq create "$q"
	seq 1030 | sed 's/.*/{"g":&}/' | sqsq send "$q" --lines --group-field g
	same "$(sqsq groups "$q" | cut -d ' ' -f 1)" GROUP "$(seq 1030)"
	same "$(sqsq peek "$q" | awk '{ print $2 }')" GROUP "$(seq 1030)"
}

test_groups_finds_the_stuck_one() {
	accounts
	same "$(sqsq groups "$fifo" --stuck --json |
		jq -c '[.group, .depth, .held, .state, .receive_count, .flags, .head_id]')" \
		'["ann",2,1,"held",1,["stuck"],"'"$grant"'"]'
}

test_pause_stops_a_group_or_the_queue() {
	accounts
	sqsq pause "$fifo" --group raj
	says 0 "group raj was paused already" sqsq pause "$fifo" --group raj
	exits 3 sqsq receive "$fifo"
	sqsq pause "$fifo"
	sqsq resume "$fifo" --group raj
	exits 3 sqsq receive "$fifo"
	sqsq resume "$fifo"
	same "$(drain "$fifo")" hello
}

test_retry_frees_a_held_group() {
	accounts
	says 1 "no held message in group raj" sqsq retry "$fifo" --group raj
	same "$(sqsq retry "$fifo" --id "$grant")" "retried 1 message"
	matches "$(drain "$fifo")" "grant*hello*revoke"
}

test_skip_needs_a_dlq_or_drop() {
	accounts
	says 1 "no dead-letter queue; *--drop" sqsq skip "$fifo" --all
	same "$(sqsq skip "$fifo" --group ann --drop --json)" '{"dropped":1}'
	same "$(drain "$fifo")" hello "revoke after-gap"
}

test_skip_moves_to_the_dlq() {
	accounts --dlq "$q-dlq.fifo" --on-poison hold
	same "$(sqsq skip "$fifo" --all)" "skipped 1 message"
	same "$(drain "$dlq")" "grant skipped dead-letter"
}

test_a_selection_is_never_widened() {
	says 2 "exactly one of" sqsq skip "$q" --drop
	says 2 "exactly one of" sqsq retry "$q" --all --group g
	says 2 "--group takes" sqsq skip "$q" --drop --group ""
	says 2 "--id takes" sqsq redrive "$q" --id 0000000000000000-0
	says 2 "--to takes" sqsq redrive "$q" --to ""
}

test_redrive_returns_a_dead_letter_ahead_of_its_group() {
	accounts --dlq "$q-dlq.fifo"
	matches "$(sqsq redrive "$dlq" --dry-run | xargs)" "$grant ann $fifo - would move 1 message"
	says 1 "no such message" sqsq redrive "$dlq" --group raj
	same "$(sqsq redrive "$dlq")" "moved 1 message"
	same "$(sqsq peek "$fifo" --group ann --json | jq -r .body)" grant revoke
}

test_an_overtaken_dead_letter_stays_unless_included() {
	accounts --dlq "$q-dlq.fifo"
	drain "$fifo"
	says 1 "1 message stayed (overtaken)*--include-overtaken" sqsq redrive "$dlq"
	matches "$out" "$grant *ann *$fifo *overtaken*moved 0 messages"
	same "$(sqsq redrive "$dlq" --include-overtaken --json)" \
		'{"id":"'"$grant"'","group":"ann","target":"'"$fifo"'","moved":true,"reason":null}'
	matches "$(drain "$fifo")" "grant *overtaken replayed"
}

test_redrive_to_a_queue_shows_progress_on_a_terminal() {
	sqsq create "$q-from"
	sqsq create "$q"
	seq 3 | sqsq send "$q-from" --lines
	says 1 "3 messages stayed (no-source)*--to" sqsq redrive "$q-from"
	says 1 "--to nowhere: *does not exist" sqsq redrive "$q-from" --to nowhere
	matches "$(on_terminal sqsq redrive "$q-from" --to "$q")" "3 of 3 moved*moved 3 messages"
	same "$(drain "$q")" "1 replayed" "2 replayed" "3 replayed"
}

run_tests

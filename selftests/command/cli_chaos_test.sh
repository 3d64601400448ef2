#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The setting chaos, as the command takes and shows it.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

test_it_shows_in_list_stat_and_doctor() {
	sqsq create "$q" --chaos seed=4294967295,empty=100%,duplicate=100%,redeliver=100%,reorder=100%
	shown=duplicate=100%,reorder=100%,redeliver=100%,empty=100%,seed=4294967295
	matches "$(sqsq list | grep "^$q ")" chaos
	matches "$(sqsq stat "$q")" "chaos *$shown"
	matches "$(sqsq stat "$q" --json)" "\"chaos\":\"$shown\""
	exits 4 sqsq doctor "$q"
	matches "$out" "chaos is $shown*sqsq set $q --chaos none"
	sqsq set "$q" --chaos none
	matches "$(sqsq stat "$q" --json)" '"chaos":null'
}

test_what_is_not_a_list_of_percentages_is_refused() {
	sqsq create "$q"
	for bad in '' duplicate duplicate=10 duplicate=0.5% duplicate=101% duplicate=-1% lose=1% \
		empty=1%,empty=2% seed=4294967296 seed=1% ','; do
		says 2 "as in duplicate=10%" sqsq set "$q" --chaos "$bad"
	done
	says 1 "never duplicates or reorders" sqsq create "$q.fifo" --chaos reorder=1%
}

run_tests

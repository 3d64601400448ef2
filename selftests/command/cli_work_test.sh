#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # a job expands its own variables
# sqsq work with jobs that really run side by side.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

test_fifo_order_survives_failures_and_killed_workers() {
	local group number worker

	sqsq create "$q.fifo" --dedup off
	for group in a b c d; do
		seq 12 | sqsq send "$q.fifo" --lines --group $group
		touch $group.pid
	done
	cat >job <<-'END'
	#!/bin/sh
	exec >>"$SQSQ_GROUP"
	read -r before <"$SQSQ_GROUP.pid" && [ -e "/proc/$before" ] && echo overlap
	echo $$ >"$SQSQ_GROUP.pid"
	read -r number
	[ "$number.$SQSQ_RECEIVE_COUNT" != 5.1 ] && echo "$number"
	END
	chmod +x job
	for number in 2 4 8; do
		sqsq work "$q.fifo" --concurrency 3 -- ./job 2>>log &
		worker=$!
		eventually grep -qsx $number a
		kill -KILL "$worker"
	done
	sqsq work "$q.fifo" --concurrency 8 --until-empty -- ./job 2>>log
	for group in a b c d; do
		same "$(uniq $group)" "$(seq 12)"
	done
}

run_tests

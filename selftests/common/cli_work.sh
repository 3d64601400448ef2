# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154 # tap.sh sets $q
# What the tests of sqsq work share.

# start_worker ARGUMENT...: sets $worker, and logs to ./log.
start_worker() {
	sqsq work "$@" 2>log &
	worker=$!
}

stop_worker() {
	kill "$worker"
	wait "$worker"
}

# A job with a child, an orphan in a session of its own, and an orphan that ignores SIGTERM.
write_sprawling_job() {
	cat >job <<-'END'
	#!/bin/sh
	sleep 9999 & echo $! >child
	(setsid sleep 9999 & echo $! >escaped)
	(trap '' TERM; sleep 9999 & echo $! >deaf)
	echo $$ >leader
	wait
	END
	chmod +x job
}

# have_ended PID-FILE...
have_ended() {
	local file

	for file; do
		[ ! -e "/proc/$(cat "$file")/exe" ] || return 1
	done
}

# gaps FILE: the whole seconds between its lines, which are from /proc/uptime.
gaps() {
	awk 'NR > 1 { printf "%s%d", (NR > 2 ? " " : ""), $1 - last + 0.01 } { last = $1 }' "$1"
}

# Makes the queue, and returns once a worker is running that job.
start_sprawling_job() {
	sqsq create "$q" --visibility 1h
	sqsq send "$q" x
	write_sprawling_job
	start_worker "$q" -- ./job
	eventually test -s leader
}

# consumer_of QUEUE: the pid that holds its first lease.
consumer_of() {
	sqsq groups "$1" | awk 'NR == 2 { print $8 }'
}

parent_of() {
	awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"
}

# receive_counts QUEUE: those of all its messages, on one line.
receive_counts() {
	sqsq peek "$1" | awk 'NR > 1 { print $4 }' | xargs
}

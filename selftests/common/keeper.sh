# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the tests of the keeper, which keeps its store in ./store and its messages in ./log.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# A fresh module, as after a boot, and as the service loads it.
reload_module() {
	destroy-queues
	rmmod sqsq
	insmod /rig/sqsq.ko "$@"
	chgrp sqsq /dev/sqsq
}

has_started() {
	[ -e "/proc/$keeper/exe" ] || fail "the keeper has ended:$newline$(cat log)"
	# Only its main loop sleeps here, unless there are dumps to take in.
	grep -qs sqsq_sync_await_demand "/proc/$keeper/wchan" "/proc/$keeper/stack" &&
		[ -z "$(find store -name '*.dump')" ] &&
		! grep -qsx "PPid:.$keeper" /proc/[0-9]*/status
}

start_keeper() {
	trap 'kill_keeper; reload_module' EXIT
	sqsq keep store 2>>log &
	keeper=$!
	eventually has_started
}

stop_keeper() {
	kill "$keeper"
	wait "$keeper" || fail "the keeper has failed:$newline$(cat log)"
}

kill_keeper() {
	kill -KILL "$keeper" 2>/dev/null || true
	wait "$keeper" 2>/dev/null || true
}

# Returns once all that has happened so far is on disk.
save() {
	sqsq create flush --durability sync
	sqsq send flush now
}

# Loses all that is only in the module.
crash() {
	kill_keeper
	reload_module await_keeper=1
}

# shown QUEUE FILTER: a line for each message, or for those of $group.
shown() {
	sqsq peek "$1" ${group:+--group "$group"} --json | jq -r "$2"
}

# with_flags QUEUE
with_flags() {
	shown "$1" '[.body] + .flags | join(" ")'
}

# fifo_send QUEUE GROUP BODY...: each body is its own dedup id.
fifo_send() {
	local queue="$1" group="$2" body

	shift 2
	for body; do
		sqsq send "$queue" "$body" --group "$group" --dedup-id "$body"
	done
}

# flip FILE TEXT: damages the first place that has the text.
flip() {
	local offset

	offset=$(strings -o "$1" | awk -v text="$2" '!found && (at = index($0, text)) {
		found = 1; line = $0; sub(/^ *[0-7]+ /, "", line)
		print "0" $1 " + " index(line, text) - 1 }')
	printf '?' | dd of="$1" bs=1 seek=$((offset)) conv=notrunc 2>/dev/null
}

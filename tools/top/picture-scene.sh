#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs in a guest. It keeps a shop's queues busy, with one order stuck, and prints what
# 'sqsq top' then shows, with the terminal's escape sequences.
set -eu

terminal() {
	tmux -S socket "$@"
}

# events QUEUE COUNT GROUPS: sends COUNT messages five times a second, spread over GROUPS groups.
events() {
	first=1
	while :; do
		seq $first $((first + $2 - 1)) |
			awk -v groups="$3" '{ printf "{\"key\":\"key-%d\",\"n\":%d}\n", $1 % groups, $1 }' |
			sqsq send "$1" --lines --group-field key
		first=$((first + $2))
		sleep 0.2
	done
}

set_up_queues() {
	sqsq create audit-log --durability memory
	sqsq create emails-dead
	sqsq create emails --dlq emails-dead
	sqsq create orders.fifo --dedup body
	sqsq create payments.fifo --dedup body --durability sync
	sqsq create reminders --delay 1h
	sqsq create reports
	sqsq create thumbnails
}

make_trouble() {
	seq 3 | sqsq send emails --lines
	sqsq receive emails --max 3 | cut -f 1 | xargs sqsq reject emails
	sleep 50
	printf '%s\n' paid packed shipped | sqsq send orders.fifo --lines --group order-17
	sqsq reject orders.fifo "$(sqsq receive orders.fifo | cut -f 1)"
	seq 240 | sqsq send reminders --lines
	sleep 30
	sqsq pause reports
	seq 12 | sqsq send reports --lines
	sleep 15
}

start_traffic() {
	events audit-log 900 1 &
	events emails 24 40 &
	events orders.fifo 130 500 &
	events payments.fifo 9 60 &
	events thumbnails 45 7 &
	for queue in audit-log emails emails orders.fifo orders.fifo orders.fifo payments.fifo; do
		sqsq receive $queue --follow --delete &
	done
	sqsq work thumbnails --concurrency 8 -- sleep 0.25 &
}

{
	sqsq keep store &
	until sqsq metrics | grep -qx 'sqsq_keeper_up 1'; do sleep 0.1; done
	set_up_queues
	make_trouble
	start_traffic
} >/dev/null

terminal new-session -d -x 128 -y 13 'sqsq top --interval 2s'
# This selects the last queue, which has a backlog. Rates appear when top takes its second sample.
terminal send-keys End
until terminal capture-pane -p | grep -qE '^audit-log( +[0-9][^ ]*){6}'; do sleep 0.5; done
terminal capture-pane -p -e -N

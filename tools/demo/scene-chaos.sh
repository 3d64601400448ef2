# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

EVENTS=200

# Each event has its version, its amount, and the balance after it.
send_events() {
	seq "$EVENTS" | awk '{ print $1, $1 % 7 + 1, balance += $1 % 7 + 1 }' >events
	quietly "sqsq send account --lines <events"
}

consume() {
	quietly "sqsq receive account --follow --wait 200ms --delete | awk '$1'"
}

title "9. Faults on demand: is a consumer ready for what SQS may do?"
show "sqsq create account --chaos duplicate=10%,reorder=30%,seed=1"

say "A naive consumer adds up the amounts of $EVENTS events."
send_events
right=$(tail -n 1 events | cut -d ' ' -f 3)
# shellcheck disable=SC2016 # for awk
consume '{ balance += $2 } END { print balance }'
check "it gets $output, and the balance is $right" [ "$output" -ne "$right" ]

say "A careful one takes the balance from each event, unless it has seen a later version."
send_events
# shellcheck disable=SC2016 # for awk
consume '$1 > version { version = $1; balance = $3 } END { print balance }'
check "it gets $output" [ "$output" -eq "$right" ]

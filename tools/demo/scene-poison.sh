# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

TRIES=3 VISIBILITY_MS=1000

lease_is_over() {
	[ "$(gauge readings.fifo in_flight)" -eq 0 ]
}

title "5. A poison message blocks its own group and no other, and can be found"
show "sqsq create bad.fifo"
show "sqsq create readings.fifo --dedup off --visibility ${VISIBILITY_MS}ms --dlq bad.fifo \
--max-receives $TRIES"
quietly "printf '%s\\n' garbled 21 | sqsq send readings.fifo --lines --group sensor-0"
quietly "sqsq-demo send-readings readings.fifo"

say "A consumer fails on the garbled reading. The totals look healthy, but one group is stuck."
receive readings.fifo
await lease_is_over
show "sqsq list"
show "sqsq groups readings.fifo --stuck"
check "the listing names that one among $(commas "$(gauge readings.fifo active_groups)") groups" \
	[ "$(echo "$output" | awk 'NR > 1 { print $1 }')" = sensor-0 ]

say "A consumer works through the queue, and fails on that reading every time."
quietly "sqsq-demo ingest-readings readings.fifo"
blocked_ms=$(field blocked_ms) others=$(field others_meanwhile)
check "it blocked its group for $(field deliveries) deliveries, $blocked_ms ms in all" \
	[ $(($(field deliveries) == TRIES && blocked_ms >= TRIES * VISIBILITY_MS)) -eq 1 ]
check "$(commas "$others") readings of other groups went by meanwhile" [ "$others" -gt 0 ]
check "then its group flowed, and the next reading was flagged after-gap" \
	[ "$(field after_gap)" = true ]
receive bad.fifo
check "the garbled reading is in the dead-letter queue" message_is garbled dead-letter

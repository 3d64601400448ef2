# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

# A stable sort by customer and order keeps each order's events as they came.
by_order() {
	sort -s -t, -k1,2
}

title "1. An order stream: a retry is dropped, and each order stays in sequence"
show "cat orders.jsonl"
show "sqsq create orders.fifo"
show "sqsq send orders.fifo --lines --group-field customer,order --dedup-field event <orders.jsonl"
show "sqsq receive orders.fifo --max 10 --delete"

sends=$(wc -l <orders.jsonl)
arrived=$(echo "$output" | wc -l)
retries=$(gauge orders.fifo duplicates)
check "$sends sends, $retries of them a retry; $arrived arrived" \
	[ "$arrived" -eq $((sends - retries)) ]
check "each event came once, and each order's in the sequence that they were sent" \
	[ "$(echo "$output" | by_order)" = "$(awk '!seen[$0]++' orders.jsonl | by_order)" ]

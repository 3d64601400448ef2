# SPDX-License-Identifier: GPL-2.0
# Judges the ledger of one disk: the whole lines that its guests printed, boot after boot.
# Prints what is wrong and fails, or else prints the sends that returned and the longest loss.

BEGIN {
	# About a second, and as much again for an emulator on a busy host.
	LAZY_LOSS_MAX = 2000
	# A longer silence is the host's doing, and held up the keeper too.
	STALL = 100
}

function fail(why) {
	print why
	failed = 1
}

# How long a round's producer went on after the last of its sends that came back. While
# keepers are being killed, one is known to have run only up to the last sync send that returned.
function time_lost(round, number, count,    i, step, lost) {
	for (i = batches[round]; i > 1 && last[round, i] > count; i--) {
		if (number in kills && at[round, i] > synced_at[number])
			continue
		step = at[round, i] - at[round, i - 1]
		lost += step < STALL ? step : STALL
	}
	return lost + 0
}

$1 == "fault" || /not restored|damaged|cannot save/ {
	fail($0)
}

# sent QUEUE ROUND LAST-NUMBER FIRST-SEQUENCE LAST-SEQUENCE MILLISECONDS
$1 == "sent" && NF == 7 {
	round = $2 ", round " $3
	if ($5 <= sequence[$2])
		fail(round ": the sequence number " $5 " was used before")
	sequence[$2] = $6
	last[round, ++batches[round]] = $4
	at[round, batches[round]] = $7
	if ($2 ~ /^sync/)
		synced_at[$3] = $7
}

# kills ROUND
$1 == "kills" {
	kills[$2] = 1
}

# has QUEUE ROUND COUNT
$1 == "has" && NF == 4 {
	round = $2 ", round " $3
	sent = last[round, batches[round]] + 0
	lost = time_lost(round, $3, $4)
	if (round in had && had[round] != $4)
		fail(round ": " had[round] " messages came back once, and now " $4)
	else if ($2 ~ /^sync/ && $4 < sent)
		fail(round ": " sent " sync sends returned, and " $4 " came back")
	else if (lost > LAZY_LOSS_MAX)
		fail(round ": the last " lost " ms were lost")
	if (!(round in had))
		audited += sent
	had[round] = $4
	if (lost > longest)
		longest = lost
}

END {
	if (!failed)
		print audited + 0, longest + 0
	exit failed
}

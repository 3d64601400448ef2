# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./access.sh

title "6. Safe replay: an old grant does not undo a newer revoke by accident"
show "sqsq create failed.fifo"
show "sqsq create access.fifo --dedup off --visibility 5m --dlq failed.fifo"

say "The grant fails and is dead-lettered, the revoke is applied, and an operator redrives."
fail_grant account-1
apply_next
show "sqsq redrive failed.fifo" 1
receive_nothing access.fifo
check "the grant stays a dead letter, and all that the account saw is: $applied" \
	[ "$(gauge failed.fifo visible) $applied" = "1 revoke" ]
show "sqsq redrive failed.fifo --include-overtaken"
apply_next
check "included on purpose, it arrives with a warning" message_is grant replayed overtaken

say "Again, but this time the revoke is still waiting."
applied=''
fail_grant account-2
show "sqsq redrive failed.fifo"
apply_next
apply_next
check "the grant came back ahead of it: $applied" [ "$applied" = "grant, revoke" ]

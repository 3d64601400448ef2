# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./access.sh

title "7. Hold: a failure stops its group until an operator decides"
show "sqsq create failed.fifo"
show "sqsq create access.fifo --dedup off --visibility 5m --dlq failed.fifo --on-poison hold"
fail_grant account-1

say "The revoke does not go first, nor does it expire, even beyond the retention period."
show "sqsq set access.fifo --retention 500ms"
receive_nothing "access.fifo --wait 2s"
show "sqsq set access.fifo --retention forever"
show "sqsq retry access.fifo --group account-1"
apply_next
apply_next
check "a retry freed the group, in order: $applied" [ "$applied" = "grant, revoke" ]

say "Again, but this time the operator gives the grant up."
fail_grant account-2
show "sqsq skip access.fifo --group account-2"
apply_next
check "a skip freed the group, and the revoke says that something is missing" \
	message_is revoke after-gap

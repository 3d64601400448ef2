# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The story that two scenes tell: access is granted and then revoked, and the grant fails.
. ./stage.sh

# fail_grant ACCOUNT
fail_grant() {
	quietly "printf '%s\\n' grant revoke | sqsq send access.fifo --lines --group $1"
	receive access.fifo
	show "sqsq reject access.fifo \$handle"
}

# Takes the next message, and adds it to $applied.
apply_next() {
	receive "access.fifo --delete"
	applied="${applied:+$applied, }$body"
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the guest's scripts share. admin may use sudo, alice joins the group sqsq,
# and carol does not. The route's file defines how sqsq comes and goes.

# shellcheck source=selftests/common/tap.sh
. /payload/tap.sh

# as USER COMMAND-LINE: in a login of its own, stopping at the first failure.
as() {
	runuser --login "$1" -c "set -e; $2"
}

# follow_the_manual FOLDER
follow_the_manual() {
	as admin "cd $1; . /payload/$ROUTE.steps" >&2
}

# drain QUEUE: as alice
drain() {
	as alice "sqsq receive $1 --follow --wait 0 --delete"
}

# shellcheck source=/dev/null
. "/payload/route-$ROUTE.sh"

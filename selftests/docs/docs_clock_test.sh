#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Needs: build/doc-examples
# Kernels: one
# The examples of the README and of docs/ work, and print what the pages say.
# extract-examples.awk has made a script of each page. On counted time, their
# waits take none and what they print does not depend on the load.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

examples=$(realpath "$(dirname "$0")/doc-examples")
PATH=$examples:$PATH

# printed PATTERN: of the last command's output, less blank lines and spare blanks.
# shellcheck disable=SC2317 # called by the pages
printed() {
	local actual

	actual=$(sed 's/[[:space:]]\+/ /g; s/^ //; s/ $//; /^$/d' "$printed" && echo .)
	eval "case \${actual%.} in $1) return ;; esac"
	fail "the page shows other output than this:$newline$(cat "$printed")"
}

run_page() {
	cd "$(mktemp -d)"
	at='' printed=$(mktemp)
	trap '[ $? = 0 ] || echo "# in the example at $at" >&2' EXIT
	# shellcheck source=/dev/null
	. "$1"
}

set -- "$examples"/*.sh
echo "TAP version 13"
echo "1..$#"
number=0
for page; do
	number=$((number + 1))
	# Not as the condition of an if, where set -e has no effect.
	(
		set -e
		run_page "$page" >/dev/null
	) </dev/null
	# shellcheck disable=SC2181
	[ $? = 0 ] || printf 'not '
	echo "ok $number $(basename "$page" .sh)"
	destroy-queues
done

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# TAP for shell tests. A script sources this file, defines functions named
# test_*, and ends with run_tests. Each runs under set -e in an empty folder, with
# $q a queue name of its own, and fails at the first command that does.

# shellcheck disable=SC2034 # for the tests
data=$(realpath "$(dirname "$0")/data") newline='
'

fail() {
	printf '%s\n' "$*" | sed 's/^/# /' >&2
	exit 1
}

# skip REASON: ends a test that this kernel cannot run.
skip() {
	printf ' # SKIP %s' "$*" >"$skip_note"
	exit 0
}

# same ACTUAL EXPECTED-LINE...
same() {
	local actual="$1" IFS="$newline"

	shift
	[ "$actual" = "$*" ] || fail "expected:$newline$*${newline}but got:$newline$actual"
}

# matches ACTUAL PATTERN, which may be anywhere in it
matches() {
	# shellcheck disable=SC2254 # it is a pattern
	case $1 in
	*$2*) ;;
	*) fail "expected to find:$newline$2${newline}in:$newline$1" ;;
	esac
}

# exits STATUS COMMAND...: leaves the command's output in $out and $err.
exits() {
	local expected="$1" status=0

	shift
	out=$("$@" 2>stderr) || status=$?
	err=$(cat stderr)
	[ "$status" = "$expected" ] || fail "$*: exit status $status, not $expected$newline$err"
}

# says STATUS PATTERN COMMAND...: the pattern is for standard error.
says() {
	local status="$1" pattern="$2"

	shift 2
	exits "$status" "$@"
	matches "$err" "$pattern"
}

# eventually COMMAND...: repeats it until it succeeds.
eventually() {
	local deadline=$(($(date +%s) + 120))

	until "$@"; do
		[ "$(date +%s)" -lt "$deadline" ] || fail "never true: $*"
		sleep 0.02
	done
}

# figure QUEUE NAME: a number from stat, without the cost of starting jq.
figure() {
	local json

	json=$(sqsq stat "$1" --json)
	json=${json#*\""$2"\":}
	echo "${json%%[,\}]*}"
}

# figure_is QUEUE NAME VALUE
figure_is() {
	[ "$(figure "$1" "$2")" = "$3" ]
}

# handles QUEUE [OPTION]...: receives, and prints the handles alone.
handles() {
	sqsq receive "$@" | cut -f 1
}

# Prints what a command writes to a terminal, up to a few kilobytes. The command
# gets the master side of a pseudo-terminal, which echoes it back.
on_terminal() {
	local line

	{
		stty raw echo -echoctl <&3
		"$@" >&3 2>&3
		printf '\n@end\n' >&3
		while IFS= read -r line <&3 && [ "$line" != @end ]; do
			printf '%s\n' "$line"
		done
	} 3<>/dev/ptmx
}

run_tests() {
	local names name number=0 failures=0 status skip_note

	names=$(sed -n 's/^test_\([a-z0-9_]*\)().*/\1/p' "$0")
	skip_note=$(mktemp)
	echo "TAP version 13"
	echo "1..$(echo "$names" | wc -l)"
	for name in $names; do
		number=$((number + 1))
		# shellcheck disable=SC2034 # for the tests
		q=q$number
		: >"$skip_note"
		# Not as the condition of an if, where set -e has no effect.
		(
			set -e
			cd "$(mktemp -d)"
			"test_$name" >/dev/null
		) </dev/null
		status=$?
		[ "$status" = 0 ] || { printf 'not '; failures=$((failures + 1)); }
		echo "ok $number $name$(cat "$skip_note")"
	done
	[ "$failures" = 0 ]
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What the scenes share: showing commands, reading their output, checking results.

title() {
	printf '\n== %s\n\n' "$*"
}

say() {
	printf '  # %s\n' "$*"
}

# check CLAIM COMMAND...: the scene ends unless COMMAND bears the claim out.
check() {
	local claim="$1"

	shift
	if "$@"; then
		printf '  ok: %s\n' "$claim"
	else
		printf '  FAILED to confirm that %s\n  The test was: %s\n' "$claim" "$*"
		exit 1
	fi
}

print_output() {
	[ -z "$output" ] || printf '%s\n' "$output" | fold -s -w 94 | sed 's/^/    /'
}

# quietly LINE [STATUS]: shows a command line and runs it, leaving what it prints in
# $output. The scene ends unless it exits with STATUS, or else with 0.
quietly() {
	local status=0

	printf '  $ %s\n' "$1"
	output=$(eval "$1" 2>&1) || status=$?
	if [ "$status" -ne "${2:-0}" ]; then
		print_output
		check "the command exits with status ${2:-0}" [ "$status" -eq "${2:-0}" ]
	fi
}

# show LINE [STATUS]: the same, and shows the output too.
show() {
	quietly "$@"
	print_output
}

# field NAME [JSON]: a number, string or list from a line of JSON, by default $output.
# It is not jq because that is slow to start under emulation.
field() {
	printf '%s\n' "${2-$output}" |
		sed -En 's/.*"'"$1"'":(\[([^]]*)\]|([^,}]*)).*/\2\3/p' | tr -d '"'
}

# gauge QUEUE NAME: one figure of "sqsq stat".
gauge() {
	field "$2" "$(sqsq stat "$1" --json)"
}

# Sets $body, $flags, $receive_count and $handle from the message in $output.
read_message() {
	body=$(field body) flags=$(field flags) receive_count=$(field receive_count)
	# shellcheck disable=SC2034 # the scenes' command lines use it
	handle=$(field handle)
	printf '    > "%s", receive count %s%s\n' "$body" "$receive_count" \
		"${flags:+, flags $flags}"
}

# receive ARGUMENTS: takes one message, as read_message describes.
receive() {
	quietly "sqsq receive $1 --json"
	read_message
}

# receive_nothing ARGUMENTS: the scene ends if a message comes.
receive_nothing() {
	show "sqsq receive $1" 3
	echo "    > nothing"
}

has_flag() {
	case ,$flags, in
	*,"$1",*) ;;
	*) return 1 ;;
	esac
}

# message_is BODY [FLAG]...: about the last message that was read.
message_is() {
	[ "$body" = "$1" ] || return 1
	shift
	for flag; do
		has_flag "$flag" || return 1
	done
}

await() {
	until "$@"; do
		sleep 0.1
	done
}

# Writes 200000 as 200,000.
commas() {
	echo "$1" | sed -E ':again; s/([0-9])([0-9]{3})(,|$)/\1,\2\3/; t again'
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for sqsq. It asks the command, and so knows no subcommand or option itself.

# _sqsq_offer PLACEHOLDER: sets COMPREPLY to what may stand for a word of the help.
_sqsq_offer() {
	local choice choices=() found=() before=

	# In a list of names, only the part after the last comma is completed.
	if [[ $1 == NAME\[,NAME\]... ]]; then
		[[ $cur != *,* ]] || before=${cur%,*},
		set -- NAME
	fi
	IFS='|' read -ra choices <<<"${1//[][.]/}"
	for choice in "${choices[@]}"; do
		case $choice in
		NAME | DLQ)
			mapfile -t -O "${#found[@]}" found < <("$sqsq" list --json 2>/dev/null |
				sed 's/.*"name":"\([^"]*\)".*/\1/')
			;;
		FILE) _filedir ;;
		DIR) _filedir -d ;;
		GROUP) mapfile -t COMPREPLY < <(compgen -g -- "$cur") ;;
		[a-z]*) found+=("$choice") ;;
		esac
	done
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$before" -W "${found[*]}" \
		-- "${cur#"$before"}")
}

# _sqsq_value OPTION: prints its placeholder, or fails if it takes no value.
_sqsq_value() {
	[[ $1 == --* && $help =~ $'\n  '"$1 "([^[:space:]]+) ]] && echo "${BASH_REMATCH[1]}"
}

# Prints the placeholder of the operand under the cursor.
_sqsq_operand() {
	local i position=0 operands

	read -ra operands <<<"${help#Usage: sqsq * }"
	for ((i = 2; i < cword; i++)); do
		if _sqsq_value "${words[i]}" >/dev/null; then
			((++i))
		elif [[ ${words[i]} != -* && ${operands[position]-} != !(*,*)... ]]; then
			((++position))
		fi
	done
	echo "${operands[position]-}"
}

_sqsq() {
	local cur prev words cword split sqsq=$1 help placeholder i

	_init_completion -s || return
	if [[ $cword == 1 || $cword == 2 && $prev == help ]]; then
		_sqsq_offer "$("$sqsq" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p' | paste -sd '|')"
		return
	fi
	help=$("$sqsq" help "${words[1]}" 2>/dev/null) || return

	for ((i = 2; i < cword; i++)); do
		if [[ ${words[i]} == -- && ${help%%$'\n'*} == *COMMAND* ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	if placeholder=$(_sqsq_value "$prev"); then
		_sqsq_offer "$placeholder"
	elif $split; then
		return
	elif [[ $cur == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W \
			"--help $(sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p' <<<"$help")" -- "$cur")
	else
		_sqsq_offer "$(_sqsq_operand)"
	fi
}

complete -F _sqsq sqsq

# SPDX-License-Identifier: GPL-2.0
# Usage: awk -f attribute.awk STEPS SYMBOLS SAMPLES
# Gives each sample to one step, and prints the table of steps. Variables:
#
#   total                the instructions that the samples share out
#   top_dir, module_dir  where the programs and the module were compiled
#   stacks               a file for the call stacks, in the form that flamegraph.pl reads

BEGIN {
	# The table starts with these, even at zero. The other steps follow, the largest first.
	rows = split("copy hash dedup group lease timer wake", row)
	LARGEST_SHOWN = 3
	UNATTRIBUTED_PERCENT_MAX = 2
}

function strip(text, prefix) {
	return index(text, prefix) == 1 ? substr(text, length(prefix) + 1) : text
}

# Returns the path within the project, or else whose header it is.
function source_of(location, in_kernel,    path) {
	sub(/:[^:]*$/, "", location)
	path = strip(strip(location, module_dir "/"), top_dir "/")
	sub(/^(\.\/)+/, "", path)
	sub(/.*\/uapi\/sqsq/, "uapi/sqsq", path)
	if (path ~ /^(kmod|lib|tools)\/|^uapi\/sqsq/)
		return path
	return in_kernel ? "kernel" : "header"
}

function push(source, name) {
	sub(/\.(isra|constprop|part|cold).*/, "", name)
	frame[++depth] = source ":" name
	function_of[depth] = name
}

function step_of(text,    i) {
	if (!(text in known)) {
		for (i = 1; i <= rules && text !~ pattern[i]; i++)
			;
		known[text] = i <= rules ? step[i] : "unattributed"
	}
	return known[text]
}

function end_sample(    i, found, stack) {
	if (!depth)
		return
	for (i = 1; i < depth && step_of(frame[i]) == "caller"; i++)
		;
	found = step_of(frame[i]) == "caller" ? "unattributed" : step_of(frame[i])
	samples++
	in_step[found]++
	in_function[found, function_of[i]]++
	# A program's callers are unknown, so its step stands in for them.
	if (!in_kernel_space && found != "system-call")
		push("", "[" found "]")
	for (stack = function_of[depth]; --depth;)
		stack = stack ";" function_of[depth]
	in_stack[stack]++
	in_user_space = in_kernel_space = 0
}

# Of the keys that start with the prefix, returns the one with the highest count, or "".
function largest_key(counts, prefix,    key, best) {
	best = ""
	for (key in counts)
		if (substr(key, 1, length(prefix)) == prefix && counts[key] > (best == "" ? 0 : counts[best]))
			best = key
	return best
}

# Returns the functions that brought a step most of its samples, and forgets them.
function largest_of(name,    shown, key, text) {
	while (shown < LARGEST_SHOWN && (key = largest_key(in_function, name SUBSEP)) != "") {
		text = text sprintf("%s%s %.0f", shown++ ? ", " : "  ", strip(key, name SUBSEP),
				    total * in_function[key] / samples)
		delete in_function[key]
	}
	return text
}

function print_row(name, count) {
	printf "%-12s %12.0f %5.1f%%%s\n", name, total * count / samples, 100 * count / samples,
	       largest_of(name)
}

function print_step(name) {
	print_row(name, in_step[name])
	delete in_step[name]
}

FNR == 1 {
	input++
}

input == 1 && NF && !/^#/ {
	step[++rules] = $1
	pattern[rules] = $2
}

input == 2 && $1 == "@" {
	address = $2 " " $3
	next
}

input == 2 {
	getline location
	inlined[address]++
	inlined_name[address, inlined[address]] = $0
	inlined_location[address, inlined[address]] = location
}

input == 3 && !NF {
	end_sample()
}

# Programs are built without frame pointers, so only their first frame can be trusted.
input == 3 && NF && !in_user_space {
	address = $1 " " (depth > 0)
	object = $NF
	gsub(/^\(|.*\/|\)$/, "", object)
	in_user_space = length($1) < 16 || $1 !~ /^ffff/
	in_kernel_space += !in_user_space
	if (address in inlined && (!in_user_space || object == "sqsq-bench"))
		for (i = 1; i <= inlined[address]; i++)
			push(source_of(inlined_location[address, i], !in_user_space),
			     inlined_name[address, i])
	else
		push(in_user_space ? object : "kernel", $2 == "[unknown]" ? object : $2)
}

END {
	end_sample()
	for (stack in in_stack)
		print stack, in_stack[stack] > stacks

	printf "%-12s %12s %6s  %s\n", "step", "instructions", "share", "most of them in"
	unattributed = in_step["unattributed"]
	for (i = 1; i <= rows; i++)
		print_step(row[i])
	while ((name = largest_key(in_step, "")) != "")
		print_step(name)
	print_row("total", samples)
	printf "\nFrom %d samples, a share is good to about %.1f points.\n", samples,
	       100 / sqrt(samples)
	if (100 * unattributed > UNATTRIBUTED_PERCENT_MAX * samples)
		print "Much is unattributed: tools/profile/steps needs rules for that row's functions."
}

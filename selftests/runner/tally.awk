# SPDX-License-Identifier: GPL-2.0
# Reads one guest's TAP, as framed by run-in-guest. Prints "PASSED FAILED SKIPPED"
# and, on stderr, each failure with the lines that led up to it.
# Variables: expected (the programs' names) and rig_status.

function fail(what) {
	failed++
	printf "FAIL %s\n%s", what, context > "/dev/stderr"
	context = ""
}

$1 == "@@" && $2 == "begin" {
	program = $3
	begun[program] = 1
	plan = -1
	results = 0
	failed_before = failed
	context = ""
	next
}

$1 == "@@" && $2 == "end" {
	if (plan < 0)
		fail(program ": no plan, exit status " $3)
	else if (plan != results)
		fail(program ": " results " of " plan " results, exit status " $3)
	else if ($3 != 0 && failed == failed_before && !(plan == 0 && $3 == 4))
		fail(program ": exit status " $3)
	else if (plan == 0)
		skipped++
	program = ""
	next
}

/^1\.\.[0-9]+/ {
	plan = substr($1, 4) + 0
	next
}

/^not ok( |$)/ {
	results++
	fail(program ": " $0)
	next
}

/^ok( |$)/ {
	results++
	if (toupper($0) ~ /# SKIP/)
		skipped++
	else
		passed++
	context = ""
	next
}

NF {
	context = context "    " $0 "\n"
}

END {
	if (program != "")
		fail(program ": the guest ended while it ran")
	else if (rig_status != 0)
		fail("the guest: exit status " rig_status)
	count = split(expected, names, " ")
	for (i = 1; i <= count; i++)
		if (!(names[i] in begun))
			fail(names[i] ": never ran")
	print passed + 0, failed + 0, skipped + 0
}

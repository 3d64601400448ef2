# SPDX-License-Identifier: GPL-2.0
# Turns each Markdown page that has examples into a script, PAGE.sh, and its C
# blocks into PAGE-LINE.c. docs/testing.md says which fence means what.
# Variables: folder, where they go.

function emit(text) {
	print text > (folder "/" page ".sh")
}

function quoted(text) {
	gsub(/'/, "'\\''", text)
	return "'" text "'"
}

# Adds a line of expected output to the shell pattern for the whole of it.
function expect(line) {
	gsub(/[ \t]+/, " ", line)
	gsub(/^ | $/, "", line)
	if (line == "")
		return
	line = quoted(line == "..." ? line : line "\n")
	gsub(/\.\.\./, "'*'", line)
	pattern = pattern line
}

function end_command() {
	if (command != "")
		emit("{ " command "\n} >\"$printed\" 2>&1 || true")
	if (command != "" || kind == "output")
		emit("printed " quoted(pattern "''"))
	command = pattern = ""
}

function mark() {
	emit("at=" FILENAME ":" FNR)
}

FNR == 1 {
	page = FILENAME
	gsub(/.*\/|\.md$/, "", page)
}

/^ *```/ && inside {
	end_command()
	inside = 0
	next
}

/^ *```/ {
	inside = 1
	indent = index($0, "`")
	kind = substr($0, indent + 3)
	program = page "-" FNR
	if (kind == "c") {
		mark()
		emit(program " >\"$printed\"")
		print "#line", FNR + 1, "\"" FILENAME "\"" > (folder "/" program ".c")
	} else if (kind == "sh" || kind == "output") {
		mark()
	}
	next
}

!inside && sub(/^ *<!-- (setup|check): /, "") && sub(/ -->$/, "") {
	mark()
	emit($0)
}

!inside {
	next
}

{
	$0 = substr($0, indent)
}

kind == "sh" {
	emit($0)
}

kind == "c" {
	print > (folder "/" program ".c")
}

kind == "console" && /^\$ / {
	end_command()
	mark()
	command = substr($0, 3)
	next
}

kind == "console" && pattern == "" && command ~ /[\\|]$/ {
	command = command "\n" $0
	next
}

kind == "console" || kind == "output" {
	expect($0)
}

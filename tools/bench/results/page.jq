# SPDX-License-Identifier: GPL-2.0
# The tables of docs/performance.md and docs/benchmarks.md, from an array of the rows that plan prints.

include "rows";
include "targets";

def line: "| \(join(" | ")) |";

# Takes an array of lines of cells. All but the first $labels columns are figures.
def table($labels; $headings):
	if length == 0 then error("the results lack a table's rows: run make bench-page") else . end |
	($headings | line),
	"|\([range($headings | length) | if . < $labels then "---" else "--:" end] | join("|"))|",
	(.[] | line);

def cell($case; $key; format): (figure($case; $key) | numbers | format) // "";
def cell($case; $key): cell($case; $key; whole);
def microseconds: . / 1000 | decimals(1);

# A line for each case.
def by_case(cells): [distinct(.case)[] as $case | [$case] + ([$case, .] | cells)];
def cells($keys; format): .[0] as $case | .[1] | [cell($case; $keys[]; format)];
def by_case($keys; format): by_case(cells($keys; format));

# A line for each case, and a column for each set of fields.
def across($key; $columns):
	by_case(.[0] as $case | .[1] | [rows($columns[]) | cell($case; $key)]);

def run($run): rows({$run});
def batches: [{batch: 1, depth: 0}, {batch: 10, depth: 0}, {batch: 64, depth: 0}, {depth: 100000}];
def batch_headings: ["", "Batch 1", "Batch 10", "Batch 64", "Batch 64, backlog of 100,000"];

def by_depth($keys):
	[distinct(.case)[] as $case | rows({$case}) | group_by(.depth)[] |
	 [$case, (.[0].depth | whole), cell($case; $keys[])]];

def round_trips:
	by_case(["median", "p99", "cpu_time"]; microseconds) |
	table(1; ["", "Median, µs", "p99, µs", "CPU time, µs"]);

def section($name):
	if $name == "machine" then
		run("round-trip")[0] |
		"The guests ran Debian's Linux \(.kernel) on x86-64, with \(.cpus) CPUs for wall time."
	elif $name == "targets" then
		[verdicts | [.what, (.measure | sub("^ns$"; "wall time")), .target, .measured,
			     if .met then "met" else "**missed**" end]] |
		table(3; ["Case", "Measure", "Target", "Measured", ""])
	elif $name == "cycle" then
		run("cycle") + run("backlog") | across("time"; batches) | table(1; batch_headings)
	elif $name == "gateway" then
		run("gateway") + run("moto") | by_case(["server_time", "time"]; whole) |
		table(1; ["", "The server, user and kernel", "With the client"])
	elif $name == "cgroup" then
		run("cgroup") | across("time"; batches) | table(1; batch_headings)
	elif $name == "large" then
		run("kilobyte") + run("large") | distinct(.size) as $sizes | across("time"; $sizes | map({size: .})) |
		table(1; [""] + ($sizes | map(size_name)))
	elif $name == "mixed" then
		run($name) | distinct({groups, depth}) as $inputs | across("time"; $inputs) |
		table(1; [""] + ($inputs | map("\(.groups | whole) groups, backlog of \(.depth)")))
	elif $name == "post" then
		run($name) | rows({depth: 1000}) | by_case(["time", "producer"]; whole) |
		table(1; ["", "A message, from producer to consumer", "The producer's share"])
	elif $name == "mix" or $name == "stage" or $name == "clients" then
		run($name) | by_case(["time"]; whole) | table(1; ["", "Instructions"])
	elif $name == "python" then
		run($name) | rows({depth: 640}) | across("time"; [{batch: (1, 10, 64)}]) |
		table(1; batch_headings[:4])
	elif $name == "dedup" then
		run("dedup") | by_case(["time", "duplicate"]; whole) |
		table(1; ["", "A new message's cycle", "Sending a duplicate"])
	elif $name == "round-trip" or $name == "crowded" then
		run($name) | round_trips
	elif $name == "throughput" then
		run("consumers") | across("per_second"; [{pairs: 1}, {pairs: 4}]) |
		table(1; ["Messages a second", "1 to 1", "4 to 4"])
	elif $name == "spin" then
		run($name) |
		[group_by(.rate)[] |
		 [(.[0].rate | whole), cell("sqsq", "sqsq, no spin"; "cpu_percent"),
		  cell("sqsq", "sqsq, no spin"; "median"; microseconds)]] |
		table(1; ["Messages a second", "% of a CPU", "With no spin", "Median latency, µs",
			  "With no spin"])
	elif $name == "cpu-max" then
		run($name) | by_case(["median", "p90", "p99"]; microseconds) |
		table(1; ["", "Median, µs", "p90, µs", "p99, µs"])
	elif $name == "scale" then
		run($name) | by_depth(["send", "receive", "slowest"]) |
		table(1; ["", "Number", "Send", "Receive and delete", "Slowest call"])
	elif $name == "leases" then
		run($name) | by_depth(lease_steps + ["slowest"]) |
		table(1; ["", "Leases", "Receive", "Extend", "Release", "Receive again", "Delete",
			  "Slowest call"])
	elif $name == "memory" then
		run($name) | map([.case, (.size | size_name),
				  (.message, .message_machine, .id, .id_machine | (numbers | whole) // "")]) |
		table(1; ["", "Body", "A message", "By slab", "A dedup id", "By slab"])
	elif $name == "command" then
		rows({suite: "command"}) | by_case(["lines", "send", "receive"]; whole) |
		table(1; ["", "Lines", "`send --lines`", "`receive --follow --delete`"])
	elif $name == "operator" then
		run($name) | by_case(["count", "time"]; whole) | map(.[0] |= "`\(.)`") |
		table(1; ["", "Messages", "Instructions for each"])
	elif $name == "saved" then
		run($name) | by_case(["time", "recovery"]; whole) |
		table(1; ["Instructions a message", "Send and save", "Recover"])
	elif $name == "sync" then
		run($name) | across("per_second"; [{pairs: 1}, {pairs: 16}]) |
		table(1; ["Messages a second", "One sender, singly", "16 senders, batch 10"])
	else
		error("there is no table named \($name)")
	end;

# Replaces what stands between each "<!-- table NAME -->" and the next "<!-- end -->".
def rewrite($page):
	. as $rows |
	foreach ($page | rtrimstr("\n") | split("\n")[]) as $line ({};
		($line | capture("^<!-- table (?<name>.*) -->$").name // null) as $name |
		if $name then {inside: true, out: [$line, ($rows | section($name))]}
		elif .inside and $line != "<!-- end -->" then .out = []
		else {out: [$line]} end;
		.out[]);

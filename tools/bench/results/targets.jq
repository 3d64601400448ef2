# SPDX-License-Identifier: GPL-2.0
# The speed and memory targets, judged from an array of the rows that plan prints.

include "rows";

def need($case; $key): figure($case; $key) // error("\($case) has no \($key)");

# The lowest figure among some peers, each with the depth that suits it best.
def best($peers; $key):
	[group_by(.depth)[] | figure($peers[]; $key) | numbers] | min // error("no peer has a \($key)");

def kernel_queues: ["POSIX mq", "SysV msg"];
def servers: ["beanstalkd", "Redis Streams"];
def blocking_peers: kernel_queues + ["Unix socket"];

def at_least($limit): . + {met: (.value >= $limit), target: "at least \($limit)\(.unit)"};
def at_most($limit): . + {met: (.value <= $limit), target: "at most \($limit | if . >= 1000 then whole else . end)\(.unit)"};

def ratio($what; $over; $under):
	{$what, value: ($over / $under), unit: "x", basis: "\($over | whole) / \($under | whole)"};
def amount($what; $value; $unit): {$what, $value, $unit, basis: ""};

# How many times less than the best of some peers a case takes.
def lead($what; $peers; $case; $key): ratio($what; best($peers; $key); need($case; $key));
def cycle($what; $case): lead($what; kernel_queues; $case; "time");

# The number of groups and the backlog that suit a kind of queue least.
def mixed($kind; $limit):
	[group_by([.groups, .depth])[] | cycle("Mixed input, batch 8, \($kind)"; "sqsq \($kind)")] |
	min_by(.value) | at_least($limit);

def against_sleeping($what; $key):
	ratio("\($what), default / no spin"; need("sqsq"; $key); need("sqsq, no spin"; $key)) |
	at_most(1.5);

# The step whose cost grows the most from the least depth to the greatest.
def growth($case; $things; $steps):
	group_by(.depth) as $depths |
	([$steps[] as $step |
	  ratio("1,000,000 / 1,000 \($things): \($step | sub("_"; " "))";
		$depths[-1] | need($case; $step); $depths[0] | need($case; $step))] |
	 max_by(.value) | at_most(1.3));

# Rehashing even half a million entries at once would take more than this limit. The page
# allocator takes over a third of it now and then, as the row of SysV msg shows.
def no_stall($what):
	amount("Slowest call with 1,000,000 \($what)";
	       map(select(.case != "SysV msg").slowest) | max; "") | at_most(2000000);

def lease_steps: ["receive", "extend", "release", "receive_again", "delete"];

def judge($run):
	if $run == "single" then
		cycle("Standard, one at a time"; "sqsq standard") | at_least(0.95)
	elif $run == "batch" then
		(rows({batch: 10}) | cycle("Standard, batch 10"; "sqsq standard") | at_least(3)),
		(rows({batch: 64}) | cycle("Standard, batch 64"; "sqsq standard") | at_least(4))
	elif $run == "backlog" then
		cycle("Standard, batch 64, backlog of 100,000"; "sqsq standard") | at_least(2)
	elif $run == "fifo" then
		(rows({batch: 1}) | cycle("FIFO, one at a time"; "sqsq FIFO") | at_least(0.8)),
		(rows({batch: 10}) | cycle("FIFO, batch 10"; "sqsq FIFO") | at_least(1.7)),
		(rows({batch: 64}) | cycle("FIFO, batch 64"; "sqsq FIFO") | at_least(2)),
		(rows({batch: 1}) | servers[] as $server |
		 lead("FIFO, one at a time, against \($server)"; [$server]; "sqsq FIFO"; "time") |
		 at_least(20))
	elif $run == "mixed" then
		mixed("FIFO"; 1.5), mixed("tenants"; 1.9), mixed("standard"; 2.3)
	elif $run == "large" then
		group_by(.size)[] |
		lead("\(.[0].size | size_name) bodies, against any peer"; blocking_peers + servers;
		     "sqsq standard"; "time") | at_least(1)
	elif $run == "gateway" then
		(lead("Gateway against beanstalkd on TCP, the servers"; ["beanstalkd, TCP"];
		      "SQS gateway"; "server_time") | at_least(1)),
		(lead("Gateway against beanstalkd on TCP, with clients"; ["beanstalkd, TCP"];
		      "SQS gateway"; "time") | at_least(1))
	elif $run == "one-cpu" then
		(lead("Round trip on one CPU"; kernel_queues; "sqsq"; "mean") | at_least(1)),
		(lead("Request and reply on one CPU, with the exchange"; kernel_queues;
		      "sqsq, exchange"; "mean") | at_least(1.05))
	elif $run == "post" then
		(cycle("Single posts, standard"; "sqsq standard") | at_least(2.5)),
		(cycle("Single posts, FIFO"; "sqsq FIFO") | at_least(1.5)),
		(lead("The producer's share of a post"; kernel_queues; "sqsq standard"; "producer") |
		 at_least(8))
	elif $run == "post-rate" then
		cycle("Single posts on two CPUs"; "sqsq standard") | at_least(3)
	elif $run == "stage" then
		(cycle("A pipeline's stage, standard"; "sqsq standard") | at_least(1.3)),
		(cycle("A pipeline's stage, FIFO"; "sqsq FIFO") | at_least(1))
	elif $run == "clients" then
		lead("The example server, against a Unix socket's"; ["Unix socket"]; "example server";
		     "time") | at_least(1)
	elif $run == "python" then
		([1, "singly", 3], [10, "batch 10", 10], [64, "batch 64", 10]) as [$batch, $how, $limit] |
		rows({$batch}) |
		ratio("Python, \($how), against multiprocessing.Queue";
		      best(["multiprocessing.Queue"]; "time"); rows({case: "sqsq"}) | map(.time) | max) |
		at_least($limit)
	elif $run == "round-trip" then
		("median", "p99") as $key |
		lead("Round trip on two CPUs, \($key)"; blocking_peers; "sqsq"; $key) | at_least(4)
	elif $run == "spin" then
		group_by(.rate)[] |
		against_sleeping("CPU time at \(.[0].rate | whole) a second"; "cpu_time")
	elif $run == "cpu-max" then
		against_sleeping("p90 latency under cpu.max"; "p90")
	elif $run == "throughput" then
		group_by(.pairs)[] |
		cycle("Throughput, \(.[0].pairs) to \(.[0].pairs), batch 10"; "sqsq standard") |
		at_least(3)
	elif $run == "two-queues" then
		ratio("Two queues / one, messages a second";
		      rows({queues: 2}) | need("sqsq standard"; "per_second");
		      rows({queues: 1}) | need("sqsq standard"; "per_second")) | at_least(1.8)
	elif $run == "scale" then
		(("messages", "tenants", "FIFO groups", "dedup ids") as $case |
		 growth($case; $case; ["send", "receive"])),
		no_stall("messages, groups or ids")
	elif $run == "leases" then
		growth("standard"; "leases"; lease_steps),
		growth("standard, mixed timeouts"; "mixed leases"; lease_steps),
		no_stall("leases")
	elif $run == "lateness" then
		group_by(.guest)[] | ("delay", "lease") as $timeout |
		ratio("Lateness of a \($timeout) / of a timerfd"; need("sqsq \($timeout)"; "median");
		      need("timerfd"; "median")) + {measure: .[0].unit} | at_most(2)
	elif $run == "memory" then
		((("standard", "FIFO") as $case | rows({$case}) |
		  amount("Memory of a \($case) message, beyond body and id";
			 map(.message // error(.skipped)) | max; " B") | at_most(144)),
		 (amount("Memory of a dedup id"; need("FIFO"; "id"); " B") | at_most(48)),
		 (amount("Memory left after a drain"; map(100 * .left / .full) | max; "%") |
		  at_most(1))) + {measure: "bytes"}
	elif $run == "idle" then
		(amount("CPU time of 64 idle consumers"; need("sqsq"; "cpu_time"); "") | at_most(0)),
		(amount("Of 64 waiters, those woken by one message"; need("sqsq"; "woken"); "") +
		 {measure: "wake-ups"} | at_most(1))
	elif $run == "command" then
		ratio("A line through the command / an unbatched cycle";
		      need("plain"; "send") + need("plain"; "receive");
		      need("sqsq standard"; "time")) | at_most(1)
	elif $run == "lazy" then
		(["standard", 1.05], ["FIFO", 1.15]) as [$kind, $limit] |
		ratio("Lazy / memory, \($kind), keeper included"; need("\($kind), lazy"; "time");
		      need("\($kind), memory"; "time")) | at_most($limit)
	elif $run == "saved" then
		(lead("A backlog of a million onto the disk"; servers; "sqsq lazy"; "time") | at_least(5)),
		(lead("Recovery of a million"; servers; "sqsq lazy"; "recovery") | at_least(2))
	elif $run == "sync" then
		(rows({pairs: 16}) | lead("Sync, 16 senders, batch 10"; servers; "sqsq sync"; "time") |
		 at_least(2)),
		(rows({pairs: 1}) | lead("Sync, one sender, singly"; servers; "sqsq sync"; "time") |
		 at_least(1))
	elif $run == "hold-up" then
		("save", "copying dump") as $case |
		amount("Longest hold-up by a \($case) of ten million"; need($case; "slowest"); "") |
		at_most(10000000)
	else
		empty
	end;

def verdicts:
	distinct(.run)[] as $run |
	rows({$run}) | {$run, measure: .[0].unit} + judge($run) |
	.measured = (if .unit == "x" then .value | decimals(2)
		     elif .unit == "" then .value | whole
		     else .value | decimals(1) end) + .unit |
	.verdict = (if .met then "met" else "MISSED" end);

def print_verdicts:
	def pad($width): . + " " * ([$width - length, 1] | max);

	[verdicts] |
	(.[] | (.verdict | pad(7)) + (.run | pad(11)) + (.what | pad(52)) + (.measured | pad(10)) +
	       (.target | pad(18)) + (if .basis == "" then "" else "\(.basis) \(.measure)" end)),
	(map(select(.met | not)) | length | select(. > 0) |
	 "Targets missed: \(.)\n" | halt_error(1));

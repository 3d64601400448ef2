# SPDX-License-Identifier: GPL-2.0
# Picking figures out of the rows that tools/bench/plan prints, and writing them.

def median: sort | .[length / 2 | floor];

# The rows that have all these fields.
def rows($fields): map(select(. as $row | all($fields | to_entries[]; $row[.key] == .value)));

# The median of a figure over the rounds, or null if it was not measured.
def figure($case; $key): rows({$case}) | map(.[$key] | numbers) | median;

# 1234567.8 is "1,234,568".
def whole: round + 0 | tostring | gsub("(?<digit>\\d)(?=(\\d{3})+$)"; "\(.digit),");

def decimals($places):
	pow(10; $places) as $scale | (fabs * $scale | round) as $units |
	(if . < 0 and $units > 0 then "-" else "" end) + ($units / $scale | floor | whole) + "." +
	($units % $scale + $scale | tostring[1:]);

def size_name:
	if . >= 1048576 then "\(. / 1048576) MiB"
	elif . >= 1024 then "\(. / 1024) KiB"
	else "\(.) B" end;

# The values of a field, in the order in which they first appear.
def distinct(field): reduce (.[] | field) as $value ([]; if index([$value]) then . else . + [$value] end);

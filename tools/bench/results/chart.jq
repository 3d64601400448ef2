# SPDX-License-Identifier: GPL-2.0
# docs/performance.svg: a bar for each kernel queue's cycle, at each size of batch.

include "rows";

def bars: ["POSIX mq", "SysV msg", "Unix socket", "sqsq standard", "sqsq FIFO"];

def text($x; $y; $style): @html "<text x=\"\($x)\" y=\"\($y)\" " + $style + @html ">\(.)</text>";

def chart:
	{left: 130, longest: 500, width: 700, top: 66, line: 20, panel: (20 * (bars | length) + 34)} as $at |
	rows({run: "cycle", depth: 0}) | map(select(.case | IN(bars[]))) |
	(map(.time) | max) as $most | group_by(.batch) |
	"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"\($at.width)\" height=\"\($at.top + length * $at.panel - 14)\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\">",
	"<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>",
	("Instructions to pass one 64-byte message (fewer is better)" |
	 text(12; 22; "font-size=\"15\" font-weight=\"bold\"")),
	("Counted under emulation, user and kernel together. sqsq's include the lease and the delete." |
	 text(12; 41; "fill=\"#555\"")),
	(to_entries[] | ($at.top + .key * $at.panel) as $top | .value |
	 (if .[0].batch == 1 then "One at a time" else "Batches of \(.[0].batch)" end |
	  text(12; $top + 4; "font-weight=\"bold\"")),
	 (to_entries[] | ($top + 12 + .key * $at.line) as $y | .value |
	  (.time / $most * $at.longest | round) as $length |
	  (.case | text($at.left - 8; $y + 12; "text-anchor=\"end\"")),
	  "<rect x=\"\($at.left)\" y=\"\($y)\" width=\"\($length)\" height=\"15\" fill=\"\(if .case | startswith("sqsq") then "#1f6fb2" else "#aab2ba" end)\"/>",
	  (.time | whole | text($at.left + $length + 6; $y + 12; "fill=\"#555\"")))),
	"</svg>";

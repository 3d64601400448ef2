# SPDX-License-Identifier: GPL-2.0
# Reads "FILE LINE COUNT" lines and then the sources. Prints the coverage of each
# and writes it, annotated as gcov would, under the variable report_dir.
# gcov's own figures count a header's line again for each object that has it.

function print_row(name, ran, all) {
	printf "%-32s %5d of %5d lines %6.1f%%\n", name, ran, all, 100 * ran / all
}

NR == FNR {
	count[$1, $2] += $3
	next
}

FNR == 1 {
	sources[++source_count] = FILENAME
}

{
	mark = "-"
	if ((FILENAME, FNR) in count) {
		lines[FILENAME]++
		mark = "#####"
		if (count[FILENAME, FNR] > 0) {
			covered[FILENAME]++
			mark = sprintf("%.0f", count[FILENAME, FNR])
		}
	}
	printf "%9s:%5d:%s\n", mark, FNR, $0 > (report_dir "/" FILENAME ".gcov")
}

END {
	for (i = 1; i <= source_count; i++) {
		source = sources[i]
		if (lines[source])
			print_row(source, covered[source], lines[source])
		all_covered += covered[source]
		all_lines += lines[source]
	}
	print_row("in all", all_covered, all_lines)
}

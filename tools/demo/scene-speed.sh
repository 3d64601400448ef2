# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

# speed_up BATCH: the ratio of a standard queue to the faster peer, from the table.
speed_up() {
	echo "$output" | awk -v batch="$1" '/^sqsq standard / && $3 == batch {
		print $5 + 0 < $6 + 0 ? $5 : $6; found = 1 } END { exit !found }'
}

title "10. Speed, beside the kernel's own queues"
# The benchmark fails if a payload is lost or damaged. No figure is a check.
show "sqsq-bench --batch 1,10 --messages 10000 --case 'POSIX|SysV|Unix|sqsq'"
single=$(speed_up 1)
batched=$(speed_up 10)
echo
say "By instruction count, a standard queue has $single the speed of the faster peer"
say "one message at a time, and $batched in batches of 10, lease and delete included."

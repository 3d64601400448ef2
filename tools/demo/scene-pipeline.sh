# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

title "8. A pipeline: each order is booked once, however its stages die"
show "for name in ordered priced taxed billed; do sqsq create \$name.fifo --dedup off; done"

say "Three stages add price, tax and shipping. No message has a dedup id: a stage sends"
say "its result and deletes its input in one step. SIGKILL hits the stages in turn."
quietly "sqsq-demo pipeline ordered.fifo,priced.fifo,taxed.fifo,billed.fifo"
check "$(field interrupted) of $(field kills) kills caught a stage with an order in hand" \
	[ "$(field interrupted)" -gt 0 ]
check "each of $(commas "$(field orders)") orders was booked exactly once" \
	[ "$(field booked_once)" -eq "$(field orders)" ]
check "every bill is right" [ "$(field wrong_bills)" -eq 0 ]

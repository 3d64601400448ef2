# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

title "3. A ledger: a group for each account, and no lock but the queue"
show "sqsq create ledger.fifo --visibility 10m"
quietly "sqsq-demo ledger ledger.fifo"
accounts=$(field accounts) applied=$(field applied) right=$(field right_accounts)
others=$(field others_before_hot)

say "A producer sends $(commas "$(field hot_extra)") transactions for one hot account," \
	"then one for each of $(commas "$accounts")."
say "Of $(field consumers) consumers, the one that gets the hot account stalls" \
	"for as long as the others have work."
check "$(field consumers_used) consumers applied $(commas "$applied") transactions" \
	[ "$applied" -eq "$(field transactions)" ]
check "$(commas "$right") balances and histories match a run with no queue" \
	[ "$right" -eq "$accounts" ]
check "$(commas "$others") other accounts were settled while the hot one stood still" \
	[ "$others" -eq $((accounts - 1)) ]

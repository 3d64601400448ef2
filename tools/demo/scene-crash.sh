# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

title "2. Leases: a killed consumer loses nothing, and a slow one is left alone"
show "sqsq create jobs --visibility 3s"
quietly "sqsq send jobs 'resize photo'"

say "A consumer takes the job, and is killed before it can delete it."
quietly "(sqsq receive jobs --json; exec sleep 1000) >/tmp/taken 2>&1 & echo \$!"
consumer=$output
await [ -s /tmp/taken ]
output=$(cat /tmp/taken)
read_message
show "kill -KILL $consumer"
receive "jobs --wait 1m --delete"
check "the job came back when the lease ran out" message_is "resize photo" lease-expired
check "its receive count is $receive_count" [ "$receive_count" -eq 2 ]

say "A slow consumer extends its lease, while another waits for longer than the visibility."
quietly "sqsq send jobs 'encode video'"
receive jobs
show "sqsq extend jobs 5m \$handle"
receive_nothing "jobs --wait 4s"
quietly "sqsq delete jobs \$handle --json"
check "the slow consumer still held its lease when it deleted" [ "$(field status)" = "done" ]

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Usage: guest.sh ROUND all|lazy|kills
# One boot of the crash test. It ends only with the power. The keeper's messages join the ledger.
set -e

# Past the rig's relay, so that the ledger has all but the last moment.
exec >/dev/ttyS1 2>&1
mkdir /disk
mount -t ext4 /dev/nvme0n1 /disk
rmmod sqsq
insmod /rig/sqsq.ko await_keeper=1

# The first round keeps its flushes, or not even the queues would last, which is too easy to catch.
[ "$1" != 1 ] || SQSQ_PRELOAD=''

start_keeper() {
	LD_PRELOAD=$SQSQ_PRELOAD sqsq-keep /disk/store &
	keeper=$!
}

[ "$2" != kills ] || echo "kills $1"
echo recovering
start_keeper
until sqsq stat absent 2>&1 | grep -q 'no such queue'; do
	[ -e "/proc/$keeper/exe" ] || { echo "fault the keeper has ended"; exit 1; }
done
traffic "$1" "$2" &
# The audit needs a keeper, so the kills wait until the workers have started.
until [ "$2" != kills ] || grep -q . "/proc/$!/task/$!/children"; do
	sleep 0.1
done
while [ "$2" = kills ] && sleep "0.$(($(od -An -N1 -tu1 /dev/urandom) % 9 + 1))"; do
	kill -KILL "$keeper"
	wait "$keeper" 2>/dev/null || true
	start_keeper
done
wait

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq dump and restore: the file, and what becomes of it.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

# with_message QUEUE BODY
with_message() {
	sqsq create "$1"
	sqsq send "$1" "$2"
}

bodies() {
	sqsq peek "$1" --json | jq -r .body
}

# overwrite FILE OFFSET TEXT
overwrite() {
	printf %s "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc 2>/dev/null
}

test_an_evacuation_moves_queues_to_a_file_and_a_restore_moves_them_back() {
	with_message "$q" one
	with_message "$q-other" two
	same "$(sqsq dump --evacuate saved "$q")" 'saved: evacuated 1 queue with 1 message'
	same "$(stat -c %a saved)" 600
	says 1 'once it is restored' sqsq stat "$q"
	figure_is "$q-other" visible 1
	same "$(sqsq restore saved --json)" '{"file":"saved","queues":1,"messages":1}'
	same "$(bodies "$q")" one
	[ ! -e saved ]
}

test_a_copy_leaves_the_queue_and_its_restore_leaves_the_file() {
	with_message "$q" one
	sqsq dump saved "$q" "$q"
	says 1 "saved: $q: a queue of that name exists and has messages" sqsq restore saved
	sqsq purge "$q"
	sqsq restore saved
	figure_is "$q" visible 1
	[ -e saved ]
}

test_a_dump_that_cannot_be_made_leaves_the_queues_and_no_file() {
	with_message "$q" "$(printf %020000d 1)"
	echo precious >taken
	says 1 'taken exists' sqsq dump --evacuate taken "$q"
	same "$(cat taken)" precious
	says 1 'absent: there is no such queue' sqsq dump --evacuate saved "$q" absent
	says 1 'only root' su alice -c 'sqsq dump saved'
	mkdir small
	mount -t tmpfs -o size=8k none small
	says 1 'No space left on device' sqsq dump --evacuate small/saved "$q"
	same "$(ls -A small)" ''
	umount small
	[ ! -e saved ]
	figure_is "$q" visible 1
}

test_a_damaged_file_is_refused_and_stays() {
	local size

	with_message "$q" intact
	sqsq dump --evacuate saved "$q"
	size=$(stat -c %s saved)
	for offset in 12 16 20 $((size - 42)) $((size - 1)); do
		cp saved damaged
		overwrite damaged "$offset" '?!'
		says 1 'damaged is damaged' sqsq restore damaged
	done
	head -c $((size - 16)) saved >damaged
	says 1 'ends too early' sqsq restore damaged
	cat saved saved >damaged
	says 1 'follows its end' sqsq restore damaged
	overwrite damaged 8 9
	says 1 'needs a newer sqsq' sqsq restore damaged
	says 1 'not a file from' sqsq restore "$data/orders.jsonl"
	says 1 'once it is restored' sqsq stat "$q"
	[ -e damaged ]
}

test_a_file_that_cannot_be_removed_is_restored_only_on_request() {
	with_message "$q" one
	mkdir disk
	mount -t tmpfs none disk
	sqsq dump --evacuate disk/saved "$q"
	mount -o remount,ro disk
	says 1 'nothing was restored' sqsq restore disk/saved
	says 1 'once it is restored' sqsq stat "$q"
	sqsq restore --keep disk/saved
	umount disk
	figure_is "$q" visible 1
}

test_a_folder_keeps_what_was_refused_and_restores_nothing_twice() {
	mkdir state
	sqsq restore state
	with_message "$q" old
	sqsq dump --evacuate state "$q"
	sqsq unreserve "$q"
	with_message "$q" new
	sqsq dump state "$q"
	sqsq dump --evacuate state "$q"
	says 1 'has messages' sqsq restore state
	same "$(sqsq receive "$q" --delete)" new
	says 0 'is a copy' sqsq restore state
	same "$(sqsq receive "$q" --delete)" old
	sqsq restore state
	figure_is "$q" visible 0
}

test_a_device_comes_back_with_its_permissions() {
	with_message "$q" one
	sqsq publish "$q"
	chown 1002:1001 "/dev/sqs/$q"
	chmod 0640 "/dev/sqs/$q"
	sqsq dump --evacuate saved "$q"
	[ ! -e "/dev/sqs/$q" ]
	sqsq restore saved
	same "$(stat -c '%u %g %a' "/dev/sqs/$q")" '1002 1001 640'
}

# Never make this file again: it stands for those that users have.
test_a_file_of_version_1_opens_whole() {
	cp "$data/version-1.dump" saved
	same "$(sqsq restore saved)" 'saved: restored 3 queues with 8 messages'
	same "$(sqsq tag v1.fifo)" team=billing
	same "$(stat -c '%u %g %a' /dev/sqs/v1)" '0 1000 660'
	same "$(sqsq stat v1 --json | jq -c '[.uid, .delayed, .visible]')" '[1000,1,2]'
	same "$(sqsq peek v1 --json | jq -c '[(.body | length), .attributes, .sender_uid]')" \
		'[5,{"colour":"green"},1000]' '[2000,{},0]' '[5,{},0]'
	same "$(sqsq peek v1.fifo --json | jq -c '[.body, .state, .receive_count]')" \
		'["held","held",1]' '["leased","ready",1]' '["waiting","ready",0]' \
		'["paused","ready",0]'
	same "$(sqsq peek v1.fifo --json | jq -r .id | head -1)" e264b46774ca0597-2
	matches "$(sqsq send v1.fifo again --group a --dedup-id waiting 2>&1)" duplicate
	sqsq redrive v1-dlq.fifo
	same "$(sqsq receive v1.fifo --max 10 --delete | sort)" dead leased waiting
}

run_tests

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq keep: what comes back after a stop, a crash and a kill.

# shellcheck source=selftests/common/keeper.sh
. "$(dirname "$0")/keeper.sh"

test_a_stop_keeps_everything_and_reserves_the_names() {
	start_keeper
	sqsq create dead.fifo
	sqsq create "$q.fifo" --dlq dead.fifo --visibility 7m
	sqsq create "$q" --durability memory
	sqsq tag "$q" team=blå
	sqsq publish "$q"
	chown alice "/dev/sqs/$q"
	sqsq send "$q" volatile
	sqsq send "$q" later --delay 1h
	fifo_send "$q.fifo" g one two three
	sqsq reject "$q.fifo" "$(handles "$q.fifo")"
	sqsq pause "$q.fifo" --group empty
	before=$(sqsq peek "$q.fifo" --json)
	stop_keeper
	same "$(stat -c %a store store/* | uniq)" 700 600
	exits 1 sqsq create "$q"
	reload_module await_keeper=1
	exits 1 sqsq create another
	start_keeper
	sqsq create another
	same "$(sqsq peek "$q.fifo" --json)" "$before"
	same "$(with_flags "$q.fifo")" 'two after-gap' three
	same "$(shown "$q" '.body + " " + .state')" 'volatile ready' 'later delayed'
	same "$(stat -c %U "/dev/sqs/$q")" alice
	matches "$(sqsq tag "$q")" blå
	figure_is "$q.fifo" paused_groups 1
	figure_is "$q.fifo" visibility_ns 420000000000
	sqsq redrive dead.fifo
	same "$(group=g with_flags "$q.fifo")" 'one replayed' two three
}

test_a_crash_keeps_what_each_durability_promises() {
	start_keeper
	for level in memory lazy sync; do
		sqsq create "$level.fifo" --durability "$level" --max-receives 7
		fifo_send "$level.fifo" g one two
	done
	sqsq receive lazy.fifo --delete
	sqsq receive lazy.fifo
	save
	kill_keeper
	fifo_send lazy.fifo g unsaved
	used=$(shown lazy.fifo .sequence | tail -n 1)
	crash
	start_keeper
	same "$(with_flags memory.fifo)" ''
	figure_is memory.fifo max_receives 7
	same "$(with_flags lazy.fifo)" 'two holder-closed recovered'
	same "$(with_flags sync.fifo)" 'one recovered' 'two recovered'
	fifo_send lazy.fifo g one new
	figure_is lazy.fifo duplicates 1
	[ "$(shown lazy.fifo .sequence | tail -n 1)" -gt "$used" ]
	stop_keeper
	start_keeper
	same "$(with_flags lazy.fifo)" 'two holder-closed recovered' new
}

test_a_lazy_queue_is_saved_within_a_second_and_downtime_expires_nothing() {
	start_keeper
	sqsq create "$q" --retention 5m
	sqsq send "$q" one
	sleep 1
	crash
	sleep 400
	start_keeper
	same "$(shown "$q" .body)" one
	sleep 200
	crash
	start_keeper
	[ "$(figure "$q" oldest_age_ns)" -gt 120000000000 ]
}

test_a_killed_keeper_disturbs_no_queue_and_the_next_goes_on() {
	start_keeper
	sqsq create "$q"
	sqsq create "$q-gone"
	seq 3 | sqsq send "$q" --lines
	handle=$(handles "$q")
	save
	kill_keeper
	sqsq delete "$q" "$handle"
	sqsq destroy "$q-gone"
	sqsq send "$q" 4
	exits 4 sqsq doctor --watch 1ms
	matches "$out" no-keeper
	start_keeper
	says 1 'a keeper is running already' sqsq keep elsewhere
	same "$(with_flags "$q")" 2 3 4
	crash
	start_keeper
	same "$(shown "$q" .body)" 2 3 4
	says 1 'no such queue' sqsq stat "$q-gone"
}

test_a_sync_send_says_whether_it_was_queued() {
	sqsq create "$q" --durability sync
	says 1 'was not queued' sqsq send "$q" refused
	start_keeper
	kill -STOP "$keeper"
	says 1 'it was queued' sqsq send "$q" unconfirmed
	says 1 'was not queued' sqsq send "$q" refused
	figure_is "$q" keeper '"lagging"'
	kill -CONT "$keeper"
	sqsq send "$q" confirmed
	same "$(shown "$q" .body)" unconfirmed confirmed
	matches "$(sqsq metrics "$q")" 'sqsq_keeper_up 1*durability="sync"*sqsq_save_age_seconds{*} 0.'
}

test_a_restore_waits_for_a_stopped_keeper_and_says_so() {
	start_keeper
	sqsq create "$q"
	sqsq dump --evacuate saved
	kill -STOP "$keeper"
	sleep 6
	sqsq restore saved 2>complaints &
	eventually grep -qs 'waiting for the keeper' complaints
	test -e saved
	kill -CONT "$keeper"
	wait $!
	test ! -e saved
}

test_a_full_disk_stops_the_saves_and_loses_nothing() {
	mkdir store
	mount -t tmpfs -o size=1m none store
	start_keeper
	sqsq create "$q"
	sqsq send "$q" first
	save
	seq 20000 | sqsq send "$q" --lines
	eventually figure_is "$q" keeper '"failing"'
	says 1 'was not queued' sqsq send flush refused
	exits 4 sqsq doctor --watch 1ms
	matches "$out" keeper-failing
	kill "$keeper"
	wait "$keeper" && fail "the stop has succeeded"
	figure_is "$q" visible 20001
	mount -o remount,size=16m store
	start_keeper
	crash
	start_keeper
	figure_is "$q" visible 20001
	matches "$(cat log)" 'disk is full*the queues go on'
}

test_a_dump_stays_on_disk_until_the_keeper_has_saved_its_queues() {
	mkdir store
	mount -t tmpfs -o size=1500k none store
	sqsq create "$q"
	sqsq create "$q-other"
	head -c 1000000 /dev/zero | sqsq send "$q"
	sqsq dump --evacuate store/all.dump
	reload_module await_keeper=1
	start_keeper
	same "$(ls store)" all.refused queues.db queues.db-wal
	exits 1 sqsq create "$q"
	exits 1 sqsq create "$q-other"
	says 1 'could not save*nothing was restored' sqsq restore store/all.refused
	mount -o remount,size=16m store
	save
	sqsq restore store/all.refused
	figure_is "$q" visible 1
}

test_a_queue_left_in_the_store_comes_back_once_saves_work() {
	mkdir store
	mount -t tmpfs -o size=16m none store
	start_keeper
	sqsq create "$q"
	head -c 1000000 /dev/zero | sqsq send "$q"
	stop_keeper
	says 1 'No space left' dd if=/dev/zero of=store/filler bs=64k
	sqsq unreserve "$q"
	sqsq create "$q"
	sqsq send "$q" in-the-way
	start_keeper
	matches "$(cat log)" 'stays in the store'
	kill_keeper
	sqsq destroy "$q"
	sqsq create "$q-large"
	for _ in 1 2 3; do
		head -c 1000000 /dev/zero | sqsq send "$q-large"
	done
	sqsq keep store 2>>log &
	keeper=$!
	eventually figure_is "$q-large" keeper '"failing"'
	rm store/filler
	eventually figure_is "$q" visible 1 2>/dev/null
}

test_a_queue_with_chaos_comes_back() {
	start_keeper
	sqsq create "$q.fifo" --chaos empty=1%
	fifo_send "$q.fifo" g one two
	save
	crash
	start_keeper
	same "$(with_flags "$q.fifo")" 'one recovered' 'two recovered'
	figure_is "$q.fifo" dedup_ids 2
	matches "$(sqsq stat "$q.fifo")" 'empty=1%'
}

is_small() {
	[ "$(du -k store/queues.db | cut -f 1)" -lt 1500 ]
}

test_the_store_gives_its_space_back_even_on_a_full_disk() {
	mkdir store
	mount -t tmpfs -o size=20m none store
	start_keeper
	sqsq create "$q"
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		head -c 1000000 /dev/zero | sqsq send "$q"
		save
	done
	is_small && fail "it has never grown"
	says 1 'No space left' dd if=/dev/zero of=store/filler bs=64k
	sqsq purge "$q"
	eventually is_small
}

test_damage_costs_one_queue_and_leaves_the_rest_of_that_to_restore() {
	start_keeper
	sqsq create "$q-sound"
	sqsq send "$q-sound" fine
	sqsq create "$q"
	sqsq send "$q" the-victim
	sqsq send "$q" "$(printf %040000d 1)"
	stop_keeper
	flip store/queues.db the-victim
	reload_module
	start_keeper
	same "$(shown "$q-sound" .body)" fine
	exits 1 sqsq create "$q"
	exits 4 sqsq doctor --watch 1ms
	matches "$out" "not-restored*reserved*$q"
	matches "$(cat log)" "$q was not restored: it is damaged*has 1 of its 2 messages"
	sqsq restore store/"$q"@*.refused
	figure_is "$q" visible 1
	eventually figure_is "$q" unrestored 0
}

test_damage_that_hides_a_row_is_reported() {
	# The last page has the groups. These are the number of its rows, and the key of a row.
	for offset in 57348 65470; do
		rm -rf store
		mkdir store
		gunzip <"$data/store-1.db.gz" >store/queues.db
		printf '\0' | dd of=store/queues.db bs=1 seek="$offset" conv=notrunc 2>/dev/null
		start_keeper
		eventually figure_is jobs unrestored 1
		figure_is orders.fifo visible 2
		crash
	done
}

test_a_store_that_is_no_database_is_set_aside() {
	mkdir store
	seq 2000 >store/queues.db
	sqsq create "$q"
	start_keeper
	same "$(cat store/queues.db.*.refused)" "$(seq 2000)"
	figure_is "$q" unrestored 1
	crash
	start_keeper
	sqsq stat "$q"
}

test_a_clash_costs_one_queue_which_no_later_start_brings_back() {
	start_keeper
	sqsq create "$q-other"
	sqsq create "$q.fifo"
	fifo_send "$q.fifo" g grant
	stop_keeper
	says 1 'only root' su alice -c "sqsq unreserve $q.fifo"
	sqsq unreserve "$q.fifo"
	sqsq create "$q.fifo" --visibility 9s
	fifo_send "$q.fifo" g revoke
	start_keeper
	sqsq stat "$q-other"
	sqsq receive "$q.fifo" --delete
	stop_keeper
	start_keeper
	figure_is "$q.fifo" visible 0
	says 1 'newer dedup ids' sqsq restore store/*.refused
	sleep 301
	sqsq restore store/*.refused
	same "$(with_flags "$q.fifo")" 'grant overtaken'
	figure_is "$q.fifo" visibility_ns 9000000000
}

test_dumps_in_the_folder_are_taken_in_queue_by_queue() {
	mkdir store
	sqsq create "$q"
	sqsq create "$q-clash"
	sqsq send "$q" old
	sqsq send "$q-clash" old
	sqsq dump --evacuate store
	sqsq unreserve "$q-clash"
	sqsq create "$q-clash"
	sqsq send "$q-clash" new
	start_keeper
	crash
	start_keeper
	same "$(shown "$q" .body)" old
	same "$(shown "$q-clash" .body)" new
	same "$(find store -name '*.refused' | cut -d @ -f 1)" "store/$q-clash"
}

test_a_store_of_format_1_opens_whole() {
	mkdir store
	gunzip <"$data/store-1.db.gz" >store/queues.db
	start_keeper
	same "$(with_flags orders.fifo)" 'two after-gap' three
	same "$(with_flags dead.fifo)" 'one rejected dead-letter'
	same "$(shown jobs '.state + " " + (.body | length | tostring)')" 'delayed 5' 'ready 2000'
	matches "$(sqsq tag jobs)" blå
	same "$(stat -c %U /dev/sqs/jobs)" alice
	figure_is orders.fifo durability '"sync"'
	figure_is orders.fifo dedup_ids 3
}

test_the_dump_that_release_0_1_0_left_is_taken_in() {
	mkdir store
	cp "$data/version-1.dump" store
	sqsq restore --keep "$data/version-1.dump"
	expected=$(sqsq list --json | jq -c '[.name, .visible, .held]')
	reload_module await_keeper=1
	start_keeper
	crash
	start_keeper
	same "$(sqsq list --json | jq -c '[.name, .visible, .held]')" "$expected"
	figure_is "$(sqsq list --json | jq -r .name | head -n 1)" unrestored 0
}

test_an_evacuation_by_hand_leaves_the_store_and_a_restore_enters_it() {
	start_keeper
	sqsq create "$q"
	sqsq send "$q" one
	save
	sqsq dump --evacuate saved "$q"
	crash
	start_keeper
	says 1 'no such queue' sqsq stat "$q"
	sqsq restore saved
	crash
	start_keeper
	same "$(shown "$q" .body)" one
}

test_an_evacuation_that_the_store_has_missed_is_not_delivered_twice() {
	start_keeper
	sqsq create "$q"
	sqsq create "$q-memory" --durability memory
	sqsq send "$q-memory" volatile
	sqsq send "$q" once
	save
	kill_keeper
	sqsq dump --evacuate saved "$q"
	sqsq dump --evacuate volatile "$q-memory"
	crash
	start_keeper
	same "$(sqsq receive "$q" --delete)" once
	says 1 'could be delivered twice*--keep' sqsq restore saved
	stop_keeper
	start_keeper
	says 1 'could be delivered twice' sqsq restore saved
	sqsq restore --keep saved
	same "$(shown "$q" .body)" once
	sqsq restore volatile
	same "$(shown "$q-memory" .body)" volatile
}

test_a_damaged_dump_in_the_folder_costs_only_the_queues_in_that_block() {
	mkdir store
	sqsq create "$q-a"
	sqsq create "$q-b"
	sqsq create "$q-c"
	sqsq send "$q-a" fine
	# The large messages give the victim a block that no other queue is in.
	for body in '' '' '' the-victim '' '' ''; do
		{ echo "$body"; head -c 1000000 /dev/zero; } | sqsq send "$q-b"
	done
	sqsq send "$q-c" behind
	sqsq dump --evacuate store/all.dump
	flip store/all.dump the-victim
	reload_module await_keeper=1
	start_keeper
	same "$(shown "$q-a" .body)" fine
	same "$(shown "$q-c" .body)" behind
	says 1 'no such queue' sqsq stat "$q-b"
	test -e store/all.refused
	figure_is "$q-a" unrestored 1
}

test_another_namespace_has_only_memory_queues_and_says_so() {
	sqsq create "$q"
	says 1 'durability memory*published device' unshare -n sqsq create "$q"
	says 1 'durability memory' unshare -n sqsq create "$q" --durability lazy
	says 1 'no such queue in this network namespace' unshare -n sqsq stat "$q"
	says 1 'own network namespace' unshare -n sqsq keep store
	unshare -n sqsq create "$q" --durability memory
	says 1 'only root' su alice -c 'sqsq keep /tmp/store'
}

run_tests

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The second boot, after a clean shutdown. It ends in a crash.

# shellcheck source=tools/packaging/test/guest/common.sh
. /payload/common.sh

test_the_member_receives_what_was_sent_or_leased_before_the_reboot() {
	same "$(drain jobs)" first second third
}

test_a_restart_reloads_the_module_and_keeps_the_messages() {
	as alice "./producer restarted"
	# A parameter that is set here lasts as long as the module does.
	echo 7 >/sys/module/sqsq/parameters/user_queues
	systemctl restart sqsq
	same "$(cat /sys/module/sqsq/parameters/user_queues)" 1024
	same "$(drain jobs)" restarted
}

times_that_the_module_stayed() {
	journalctl --sync
	journalctl --boot --identifier sh | grep -c "The loaded module stays"
}

test_a_restart_says_so_when_an_idle_descriptor_keeps_the_module() {
	as alice "sqsq send jobs pinned"
	same "$(times_that_the_module_stayed)" 0
	systemctl restart sqsq 3</dev/sqsq
	same "$(times_that_the_module_stayed)" 1
	same "$(drain jobs)" pinned
}

has_a_keeper() {
	sqsq stat jobs | grep -q 'keeper *running'
}

test_a_keeper_that_is_killed_comes_back_and_disturbs_no_queue() {
	as alice "sqsq send jobs undisturbed"
	killed=$(systemctl show --value -p MainPID sqsq)
	kill -KILL "$killed"
	eventually test ! -e "/proc/$killed"
	eventually has_a_keeper
	same "$(drain jobs)" undisturbed
}

# The sync send returns once all that came before it is on disk too.
test_messages_are_sent_before_the_crash() {
	as alice "sqsq send jobs lazy"
	as alice "sqsq create orders --durability sync && sqsq send orders paid"
}

touch /run/crash
run_tests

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

touch /run/crash
run_tests

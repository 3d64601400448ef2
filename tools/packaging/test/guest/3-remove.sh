# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The third boot, after a crash: sqsq is removed and comes back.

# shellcheck source=tools/packaging/test/guest/common.sh
. /payload/common.sh

test_messages_that_were_deleted_are_not_restored_again() {
	same "$(systemctl is-active sqsq)" active
	same "$(sqsq list --json)" ""
}

test_a_removal_leaves_only_the_saved_queues() {
	as alice "./producer kept"
	remove_sqsq
	same "$(find /usr /etc /var/lib/dkms -ipath '*sqsq*' ! -type d)" ""
	same "$(stat -c '%U %a' /var/lib/sqsq/*)" "root 600"
}

test_the_next_installation_brings_them_back() {
	install_sqsq
	same "$(drain jobs)" kept
}

run_tests

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The first boot: sqsq is installed, used and upgraded.

# shellcheck source=tools/packaging/test/guest/common.sh
. /payload/common.sh

# completions WORD...: what bash offers for the last.
completions() {
	bash -c '. /usr/share/bash-completion/bash_completion; __load_completion sqsq
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
		_sqsq sqsq 2>/dev/null; echo "${COMPREPLY[*]}"' - sqsq "$@"
}

test_the_steps_of_the_manual_start_the_service() {
	install_sqsq
	same "$(systemctl is-active sqsq)" active
	same "$(stat -c '%U:%G %a' /dev/sqsq)" "root:sqsq 660"
	as admin "sqsq list"
}

test_the_service_keeps_the_mount_that_has_its_program() {
	matches "$(systemctl show --value -p RequiresMountsFor sqsq)" "$(command -v sqsq)"
}

test_dkms_has_signed_the_module_with_the_key_that_the_manual_names() {
	matches "$(dkms status sqsq)" installed
	matches "$(modinfo -F signer sqsq)" DKMS
	test -s /var/lib/dkms/mok.pub
}

test_the_gateway_is_off() {
	same "$(systemctl is-enabled sqsq-gateway)" disabled
	same "$(systemctl is-active sqsq-gateway)" inactive
}

test_a_member_builds_an_example_with_pkg_config_and_sends() {
	usermod --append --groups sqsq alice
	# shellcheck disable=SC2016 # for alice's shell
	as alice 'cp /payload/producer.c .
		cc -o producer producer.c $(pkg-config --cflags --libs sqsq)
		./producer first second'
	matches "$(objdump -p ~alice/producer)" "NEEDED*libsqsq.so.1*SQSQ_1"
	same "sqsq $(pkg-config --modversion sqsq)" "$(sqsq --version)"
	same "$(figure jobs visible)" 2
}

test_others_are_kept_out() {
	says 1 "/dev/sqsq" as carol "sqsq list"
}

test_top_finds_its_second_program() {
	says 1 "needs a terminal" sqsq top
}

test_the_manual_pages_are_there() {
	matches "$(man sqsq-send)" --dedup-id
	matches "$(man sqsq_receive)" "int sqsq_receive("
	man --where 1 sqsq 4 sqsq 7 sqsq-reboot
}

test_bash_completes_commands_queues_options_and_values() {
	same "$(completions rec)" receive
	same "$(completions send --group g j)" jobs
	same "$(completions send jobs j)" ""
	same "$(completions send jobs --dedup-)" "--dedup-id --dedup-field"
	same "$(completions create --dedup-scope '')" "queue group"
}

test_an_upgrade_disturbs_neither_messages_nor_leases() {
	handle=$(as alice "sqsq send jobs third >/dev/null; sqsq receive jobs --visibility 1h" | cut -f 1)
	upgrade_sqsq
	same "$(systemctl is-active sqsq)" active
	matches "$(dkms status sqsq)" installed
	same "$(figure jobs visible) $(figure jobs in_flight)" "2 1"
	as alice "sqsq extend jobs 1h $handle"
}

run_tests

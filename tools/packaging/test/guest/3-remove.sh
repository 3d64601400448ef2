# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The third boot, after a crash: sqsq is removed and comes back.

# shellcheck source=tools/packaging/test/guest/common.sh
. /payload/common.sh

test_a_crash_keeps_the_messages_and_not_those_that_were_deleted() {
	same "$(systemctl is-active sqsq)" active
	matches "$(sqsq peek orders)" recovered
	same "$(drain orders)" paid
	same "$(drain jobs)" lazy
}

test_the_gateway_starts_the_keeper_and_serves_once_it_is_enabled() {
	systemctl stop sqsq
	systemctl enable --now sqsq-gateway
	same "$(systemctl is-active sqsq)" active
	eventually bash -c ': </dev/tcp/127.0.0.1/9324' 2>/dev/null
	key=$(sed -n 's/^aws_[a-z_]* *= *//p' /var/lib/sqsq-gateway/key | paste -sd :)
	curl --silent --show-error --fail-with-body --aws-sigv4 aws:amz:us-east-1:sqs --user "$key" \
		--header 'Content-Type: application/x-amz-json-1.0' \
		--header 'X-Amz-Target: AmazonSQS.CreateQueue' --data '{"QueueName":"from-sdk"}' \
		--write-out '\n' http://127.0.0.1:9324/ >&2
	matches "$(sqsq stat from-sdk)" "owner *sqsq-gateway"
}

test_an_instance_of_the_bridge_pushes_to_the_gateway() {
	sqsq create outbox --gid sqsq --mode 0660
	install -D -m 600 /dev/stdin /etc/sqsq-bridge/out.conf <<-END
		DIRECTION=push
		QUEUE=outbox
		URL=http://127.0.0.1:9324/000000000000/from-sdk
		AWS_EC2_METADATA_DISABLED=true
		$(sed -n 's/^\(aws_[a-z_]*\) *= */\U\1=/p' /var/lib/sqsq-gateway/key)
	END
	systemctl enable --now sqsq-bridge@out
	sqsq send outbox bridged
	same "$(sqsq receive from-sdk --wait 1m --delete)" bridged
	systemctl disable sqsq-bridge@out
	rm -r /etc/sqsq-bridge
}

test_a_removal_that_cannot_save_the_queues_is_refused() {
	as alice "./producer precious"
	chattr +i /var/lib/sqsq/*
	trap 'chattr -i /var/lib/sqsq/*' EXIT
	if remove_sqsq 2>complaints; then
		fail "sqsq was removed"
	fi
	matches "$(cat complaints)" "could not be saved"
	chattr -i /var/lib/sqsq/*
	systemctl restart sqsq
	same "$(drain jobs)" precious
}

test_a_removal_leaves_only_the_saved_queues() {
	as alice "sqsq send jobs kept"
	remove_sqsq
	same "$(systemctl is-active sqsq-gateway)" inactive
	same "$(pidof sqsq-bridge)" ""
	same "$(find /usr /etc /var/lib/dkms -ipath '*sqsq*' ! -type d)" ""
	same "$(stat -c '%U %a' /var/lib/sqsq/* | uniq)" "root 600"
}

test_the_next_installation_brings_them_back() {
	install_sqsq
	same "$(drain jobs)" kept
}

run_tests

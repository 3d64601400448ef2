# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

clone() {
	[ -e ~admin/sqsq ] || as admin "git config --global safe.directory /payload/sqsq.git
		git clone --quiet --depth 1 file:///payload/sqsq.git"
}

install_sqsq() {
	clone
	follow_the_manual sqsq
}

upgrade_sqsq() {
	install_sqsq
}

remove_sqsq() {
	as admin "sudo make -C sqsq uninstall" >&2
}

# "make enable" wants a running systemd and the running kernel.
rehearse() {
	clone
	apt-get install openssl
	as admin "cd sqsq; make dependencies; make -j$(nproc) user manual; sudo make install"
	dkms build --sourcetree /usr/local/share/sqsq -k "$(ls /lib/modules)" \
		"$(basename /usr/local/share/sqsq/* | tr - /)"
}

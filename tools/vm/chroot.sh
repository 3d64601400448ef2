# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scripts that run under as_root_apart, so that no mount outlives them.

# open_root FOLDER: prepares the folder for in_root, and keeps services from starting there.
open_root() {
	root=$1
	mount -t proc proc "$root/proc"
	mount --bind -o ro /dev "$root/dev"
	cp -L /etc/resolv.conf "$root/etc"
	# The chroot uses this machine's mirror, so it must accept package lists of the same age.
	apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date >"$root/etc/apt/apt.conf.d/host"
	printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
	chmod +x "$root/usr/sbin/policy-rc.d"
}

close_root() {
	rm "$root/usr/sbin/policy-rc.d" "$root"/etc/{resolv.conf,apt/apt.conf.d/host}
	umount "$root/proc" "$root/dev"
}

# in_root COMMAND...
in_root() {
	chroot "$root" env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin HOME=/root \
		LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive ${http_proxy:+"http_proxy=$http_proxy"} "$@"
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

install_sqsq() {
	follow_the_manual /payload
}

# dpkg runs the same scripts for this as for a new version.
upgrade_sqsq() {
	dpkg --install /payload/build/deb/*.deb >&2
}

remove_sqsq() {
	apt purge '?name(sqsq)' >&2
}

rehearse() {
	install_sqsq
}

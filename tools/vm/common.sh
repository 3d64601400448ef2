# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What every script on the host side of the rig shares.

set -euo pipefail
shopt -s inherit_errexit nullglob

vm_dir=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top_dir=$(realpath "$vm_dir/../..")

# As in the Makefile, a relative BUILD starts at the top of the tree.
BUILD=${BUILD:-build}
build_dir=$(cd "$top_dir" && realpath -m "$BUILD")

# The rig's own exit status, chosen as timeout(1) and env(1) choose theirs.
readonly RIG_FAILED=125

say() {
	printf 'sqsq: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit "$RIG_FAILED"
}

# quietly COMMAND...: show the command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1 </dev/null) && return
	printf '%s\n' "$output" >&2
	return "$RIG_FAILED"
}

# with_build_lock COMMAND...: runs from one checkout take turns to build.
with_build_lock() {
	mkdir -p "$build_dir"
	{
		flock 9
		"$@"
	} 9>"$build_dir/.lock"
}

# build TARGET...: runs make with its own -j, because a calling make's job server is not passed on.
build() {
	quietly env -u MAKEFLAGS -u MAKELEVEL \
		make -s -C "$top_dir" -j"$(nproc)" BUILD="$BUILD" "$@" ||
		die "the build failed"
}

# as_root COMMAND...
as_root() {
	if [ "$EUID" -eq 0 ]; then
		"$@"
	else
		command -v sudo >/dev/null || die "there is no sudo, so please run this as root: $*"
		sudo "$@"
	fi
}

# as_root_apart COMMAND...: runs it in new namespaces, so its mounts and processes end with it.
as_root_apart() {
	as_root unshare --mount --pid --fork --kill-child --mount-proc "$@"
}

# Nested machines may offer a /dev/kvm that cannot run a guest.
kvm_works() {
	[ -w /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# terminal_descriptions NAME...: prints those terminfo files that this machine has.
terminal_descriptions() {
	local name

	for name; do
		compgen -G "/etc/terminfo/?/$name" || compgen -G "/lib/terminfo/?/$name" ||
			compgen -G "/usr/share/terminfo/?/$name" || true
	done
}

# is_stock KERNEL: whether it is a distribution's own build, and not one of ours with KASAN.
is_stock() {
	[[ $1 != debug && $1 != newest ]]
}

# Prints a name only on Debian 12 and 13, where the rig knows what to install.
debian_codename() {
	sed -En 's/^VERSION_CODENAME=(bookworm|trixie)$/\1/p' /etc/os-release 2>/dev/null
}

is_debian() {
	[ -n "$(debian_codename)" ]
}

default_kernel() {
	is_debian && echo 6.12 || echo installed
}

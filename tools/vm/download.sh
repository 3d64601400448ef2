# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh and fetch set the folders
# How tools/vm/fetch takes files from Debian's packages without installing them.

# Other distributions take their guests' programs from this release.
readonly FALLBACK_SUITE=trixie

apt_dir=$cache_dir/apt apt_options=()

# We keep package lists of our own, because those can be updated without root.
private_apt() {
	mkdir -p "$apt_dir/lists/partial" "$apt_dir/archives/partial"
	flock "$apt_dir" "$1" -o Dir::State::Lists="$apt_dir/lists" \
		-o Dir::Cache="$apt_dir" "${apt_options[@]}" "${@:2}"
}

# start_download WHAT: call this before any other function of this file.
start_download() {
	[ "$(uname -m)" = x86_64 ] || die "the guests need an x86-64 host"
	"$vm_dir/install-packages" download
	is_debian || "$vm_dir/install-packages" debootstrap
	say "downloading $1 into $cache_dir"
	! is_debian || quietly private_apt apt-get update
}

# start_download_on_debian WHAT: the same, for an item that runs only on Debian or needs apt.
start_download_on_debian() {
	is_debian || die "only Debian 12 and 13 can fetch $1." \
		"The kernels for this system are 'installed' and 'debug'"
	start_download "$1"
}

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands the field
	private_apt apt-get indextargets --format '$(REPO_URI)' \
		'Label: Debian' "Codename: $(debian_codename)" | sed -n 1p | grep . ||
		die "apt's sources name no mirror of Debian"
}

# switch_to_suite SUITE: from here on apt sees only that suite, on this machine's mirror.
switch_to_suite() {
	local mirror

	mirror=$(debian_mirror)
	apt_dir=$PWD/unpacked/apt
	mkdir -p "$apt_dir/sources.list.d"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
		>"$apt_dir/sources.list"
	apt_options=(-o Dir::Etc::SourceList="$apt_dir/sources.list"
		-o Dir::Etc::SourceParts="$apt_dir/sources.list.d")
	quietly private_apt apt-get update --error-on=any
}

# switch_to_architecture NAME: from here on apt sees only that architecture. dpkg is unchanged.
switch_to_architecture() {
	apt_dir=$PWD/unpacked/apt
	apt_options=(-o APT::Architecture="$1" -o APT::Architectures="$1"
		-o Dir::State::Status=/dev/null)
	quietly private_apt apt-get update
}

# dependency PACKAGE PREFIX: prints the dependency whose name starts with PREFIX.
# We cannot name kernel packages, because they are renamed with every ABI change.
dependency() {
	private_apt apt-cache depends "$1" | grep -o "Depends: $2.*" |
		sed -n '1s/Depends: //p' | grep . || die "apt offers no $2 for $1"
}

# Debian 12 has some files in /bin and /lib that Debian 13 has under /usr.
extract() {
	local deb

	mkdir -p unpacked/usr/{bin,lib}
	ln -sfn usr/bin unpacked/bin
	ln -sfn usr/lib unpacked/lib
	for deb; do
		ar p "$deb" data.tar.xz | tar -xJ --keep-directory-symlink -C unpacked
		rm "$deb"
	done
}

# Most distributions have debootstrap, which finds a mirror and verifies what it gets.
# It always downloads a base system too, which we keep in the cache for the next time.
download_with_debootstrap() {
	local package IFS=,

	mkdir -p "$apt_dir/archives"
	PATH=$PATH:/usr/sbin:/sbin quietly flock "$apt_dir" debootstrap --download-only \
		--arch=amd64 --variant=minbase --no-resolve-deps --include="$*" \
		--cache-dir="$apt_dir/archives" "$FALLBACK_SUITE" "$PWD/unpacked/base"
	for package; do
		mv "unpacked/base/var/cache/apt/archives/$package"_*.deb .
		rm "$apt_dir/archives/$package"_*.deb
	done
}

# unpack PACKAGE...: into ./unpacked
unpack() {
	if is_debian; then
		quietly private_apt apt-get download "$@"
	else
		download_with_debootstrap "$@"
	fi
	extract ./*.deb
}

# unpack_with_dependencies PACKAGE...: call switch_to_architecture first.
unpack_with_dependencies() {
	quietly private_apt apt-get install --download-only --yes --no-install-recommends "$@"
	extract "$apt_dir"/archives/*.deb
}

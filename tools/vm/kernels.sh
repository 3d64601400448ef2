# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh sets the folders
# How tools/vm/fetch gets each kernel: it unpacks, copies or builds it.

readonly NEWEST_SUITE=trixie-backports

# keep_drivers FOLDER: copies the drivers to ./modules, and decompresses them for busybox's insmod.
keep_drivers() {
	local drivers='virtio(_ring|_pci.*|_console|_net)?|(net_)?failover|dimlib|sha256-ssse3'

	mkdir modules
	find "$1/" -regextype posix-extended -regex ".*/($drivers)\\.ko(\\.(xz|gz|zst))?" \
		-exec cp -t modules {} +
	find modules -name '*.xz' -exec xz --decompress {} +
	find modules -name '*.gz' -exec gzip --decompress {} +
	find modules -name '*.zst' -exec zstd --decompress --quiet --rm {} +
}

# unpack_kernel FLAVOUR: prints the packages of its headers and of Kbuild's programs.
unpack_kernel() {
	local headers common kbuild

	headers=$(dependency "linux-headers-$1" linux-headers-)
	common=$(dependency "$headers" linux-headers-)
	kbuild=$(dependency "$headers" linux-kbuild-)
	unpack "${headers/headers/image}" "$headers" "$common"
	echo "$headers $kbuild"
}

# fill_stock_kernel VERSION [ARCHITECTURE]
fill_stock_kernel() {
	local flavour=cloud-${2:-amd64} packages

	start_download_on_debian "Debian's Linux $1${2:+ for $2}"
	case $(debian_codename)-$1 in
	bookworm-6.12) flavour=6.12-$flavour ;;
	trixie-6.1) switch_to_suite bookworm ;;
	esac
	packages=$(
		[ $# -eq 1 ] || switch_to_architecture "$2"
		unpack_kernel "$flavour"
	)
	# Kbuild's programs run here, so they come from this architecture.
	unpack "${packages#* }"

	mkdir lib
	mv unpacked/usr/src .
	mv unpacked/usr/lib/linux-kbuild-* lib
	ln -s "src/${packages% *}" headers
	sed -i "s|/usr/src/|$PWD/src/|" headers/Makefile
	# With vmlinux there, Kbuild would want pahole to give the module BTF.
	rm -f headers/vmlinux
	mv unpacked/boot/vmlinuz-* vmlinuz
	keep_drivers unpacked
}

# installed_image RELEASE: prints the image's path, which differs between distributions.
installed_image() {
	local image

	for image in "/lib/modules/$1/vmlinuz" /boot/{vmlinuz,kernel}-"$1"; do
		[ ! -e "$image" ] || { echo "$image"; return; }
	done
	return 1
}

# Prints the running release if it has an image and headers, or else the newest one that does.
installed_release() {
	local release

	for release in $(uname -r; find /lib/modules/ -maxdepth 1 -printf '%P\n' 2>/dev/null | sort -rV); do
		if [ -e "/lib/modules/$release/build/Makefile" ] && installed_image "$release" >/dev/null; then
			echo "$release"
			return
		fi
	done
	die "please install your distribution's kernel and the headers for it:" \
		"no RELEASE has both /lib/modules/RELEASE/build and an image," \
		"/lib/modules/RELEASE/vmlinuz or /boot/vmlinuz-RELEASE"
}

# fill_installed_kernel RELEASE
fill_installed_kernel() {
	local image

	image=$(installed_image "$1")
	if [ -r "$image" ]; then
		cp "$image" vmlinuz
	else
		say "copying $image, which only root may read"
		as_root cat "$image" >vmlinuz
	fi
	ln -s "/lib/modules/$1/build" headers
	keep_drivers "/lib/modules/$1"
}

# wanted_options CONFIG...: as in Kconfig, the last line on an option counts.
wanted_options() {
	awk 'match($0, /CONFIG_[A-Za-z0-9_]+/) { line[substr($0, RSTART, RLENGTH)] = $0 }
		END { for (option in line) print line[option] }' "$@" | grep ^CONFIG_
}

# build_kernel TARBALL CONFIG...
build_kernel() {
	local tarball=$1 configs=("${@:2}") tree=unpacked/linux dropped
	local make=(env -u MAKEFLAGS make -s -C "$tree" -j"$(nproc)")

	"$vm_dir/install-packages" build guest kernel
	say "building the kernel ${PWD##*/}, once: five to ten minutes on two cores"
	mkdir -p "$tree" modules
	tar -xf "$tarball" -C "$tree" --strip-components 1

	quietly "${make[@]}" tinyconfig
	cat "${configs[@]}" >>"$tree/.config"
	# Modules are built in a folder for each release, so each configuration needs its own name.
	echo "CONFIG_LOCALVERSION=\"-${PWD##*/}\"" >>"$tree/.config"
	quietly "${make[@]}" olddefconfig
	if dropped=$(wanted_options "${configs[@]}" | grep -vxFf "$tree/.config"); then
		die "Kconfig dropped these options: $dropped"
	fi

	quietly "${make[@]}" bzImage modules
	quietly "${make[@]}" run-command \
		KBUILD_RUN_COMMAND="scripts/package/install-extmod-build $PWD/headers"
	cp "$tree/.config" headers
	mv "$tree/arch/x86/boot/bzImage" vmlinuz
}

# fill_debug_kernel CONFIG...
fill_debug_kernel() {
	local source_dir

	source_dir=$("$vm_dir/fetch" source)
	build_kernel "$source_dir/linux.tar.xz" "$@"
}

# fill_newest_kernel CONFIG...
fill_newest_kernel() {
	local package

	start_download_on_debian "the Linux source of $NEWEST_SUITE"
	switch_to_suite "$NEWEST_SUITE"
	package=$(dependency linux-source linux-source-)
	unpack "$package"
	build_kernel "unpacked/usr/src/$package.tar.xz" "$@"
}

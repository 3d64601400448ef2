# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sets up moto and boto3 for the bridge's tests and benchmark, and leaves their folder in $moto_dir.

# shellcheck source=tools/vm/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/common.sh"
cd "$top_dir" || exit

moto_dir=$build_dir/clients/moto
[ -e "$moto_dir/.complete" ] || command -v micromamba >/dev/null ||
	die "this takes moto and a current boto3 from conda-forge, so please install micromamba"
tools/vm/install-packages build guest
with_build_lock build "$BUILD/clients/moto/.complete"

# No client may find the user's own AWS account, or go through a proxy.
unset "${!AWS_@}" {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
export AWS_EC2_METADATA_DISABLED=true AWS_CONFIG_FILE=/dev/null BOTO_CONFIG=/dev/null \
	AWS_SHARED_CREDENTIALS_FILE=/dev/null PYTHONDONTWRITEBYTECODE=1

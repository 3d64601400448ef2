#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# sqsq tag and untag.

# shellcheck source=selftests/common/tap.sh
. "$(dirname "$0")/tap.sh"

test_tags_are_set_listed_and_removed() {
	sqsq create "$q"
	sqsq tag "$q" team=billing 'query=a=b' empty= "note=one${newline}two"
	same "$(sqsq tag "$q")" empty= 'note=one\ntwo' 'query=a=b' team=billing
	sqsq untag "$q" empty note team unknown
	same "$(sqsq tag "$q" --json)" '{"key":"query","value":"a=b"}'
}

test_a_bad_tag_sets_none() {
	sqsq create "$q"
	says 2 'KEY=VALUE' sqsq tag "$q" good=1 bad
	says 1 'a key of 1 to 512 bytes' sqsq tag "$q" good=1 =bad
	same "$(sqsq tag "$q")" ''
}

run_tests

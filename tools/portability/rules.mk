# SPDX-License-Identifier: GPL-2.0
# Checks of other compilers, kernels and distributions, each in a chroot.

.PHONY: test-compilers test-kernel-series test-distributions

test-compilers test-kernel-series:
	@tools/portability/run $(@:test-%=%)

test-distributions:
	@tools/portability/run $(or $(SYSTEMS),debian-13 other)

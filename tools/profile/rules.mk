# SPDX-License-Identifier: GPL-2.0

.PHONY: profile test-profile

profile:
	@tools/profile/run $(or $(CASE),fifo) $(OPTIONS)

test-profile:
	@tools/profile/test

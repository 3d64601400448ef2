# SPDX-License-Identifier: GPL-2.0
# Read by the Makefile for a guest that measures coverage: the module gets counters,
# and the guest gets gcov.ko to collect them.

GCOV_MODULE := $(MODULE_DIR)/gcov/gcov.ko

# Plain increments would be lost between CPUs, and gcov derives other counts from them.
$(MODULE): private KBUILD_OPTIONS = KCFLAGS='--coverage -fprofile-update=atomic' \
	KBUILD_EXTRA_SYMBOLS=$(abspath $(dir $(GCOV_MODULE))/Module.symvers)
$(MODULE): $(GCOV_MODULE)

$(GCOV_MODULE): tools/vm/gcov/Kbuild tools/vm/gcov/runtime.c
	@mkdir -p $(@D) && cp $^ $(@D)
	source_dir=$$(tools/vm/fetch gcov) && \
		$(MAKE) -C $(KDIR) M=$(abspath $(@D)) GCOV_SOURCE="$$source_dir" modules

.PHONY: stage-gcov
stage-guest: | stage-gcov
stage-gcov: $(GCOV_MODULE)
	cp $< $(DESTDIR)/rig

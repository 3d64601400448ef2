# SPDX-License-Identifier: GPL-2.0

.PHONY: test-bridge bench-bridge

TOOLS += $(BUILD)/bin/sqsq-bridge

$(BUILD)/bin/sqsq-bridge: LIBS = $(shell pkg-config --libs libcurl libevent_core yajl libcrypto)
$(BUILD)/bin/sqsq-bridge: $(call objects,tools/bridge/*.c) $(COMMON_LIB) $(STATIC_LIB)
	$(link)

$(BUILD)/clients/moto/.complete:
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
		--channel conda-forge 'moto>=5' boto3
	touch $@

test-bridge:
	@selftests/bridge/run $(TESTS)

bench-bridge:
	@tools/bridge/bench/run $(ONLY)

# SPDX-License-Identifier: GPL-2.0
# sqsq-keep, which 'sqsq keep' runs.

TOOLS += $(BUILD)/bin/sqsq-keep

$(BUILD)/bin/sqsq-keep: LIBS = $(shell pkg-config --libs libcrypto libxxhash sqlite3 libsystemd)
$(BUILD)/bin/sqsq-keep: $(call objects,tools/keep/*.c) $(COMMON_LIB) $(STATIC_LIB)
	$(link)

stage-guest: $(BUILD)/bin/sqsq-keep

# SPDX-License-Identifier: GPL-2.0
# sqsq-top, which 'sqsq top' runs.

TOOLS += $(BUILD)/bin/sqsq-top

$(BUILD)/bin/sqsq-top: LIBS = $(shell pkg-config --libs jansson smartcols libcrypto ncursesw)
$(BUILD)/bin/sqsq-top: $(call objects,tools/top/*.c) $(COMMON_LIB) $(STATIC_LIB)
	$(link)

stage-guest: $(BUILD)/bin/sqsq-top

# SPDX-License-Identifier: GPL-2.0
# sqsq-top, which 'sqsq top' runs. The archive lets it take only what it uses of the command.

TOOLS += $(BUILD)/bin/sqsq-top

$(BUILD)/obj/tools/sqsq/parts.a: $(filter-out %/main.o,$(call objects,tools/sqsq/*.c))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/sqsq-top: LIBS = $(shell pkg-config --libs jansson smartcols libcrypto ncursesw)
$(BUILD)/bin/sqsq-top: $(call objects,tools/top/*.c) $(BUILD)/obj/tools/sqsq/parts.a $(STATIC_LIB)
	$(link)

stage-guest: $(BUILD)/bin/sqsq-top

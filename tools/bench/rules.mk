# SPDX-License-Identifier: GPL-2.0

.PHONY: bench

TOOLS += $(BUILD)/bin/sqsq-bench

$(BUILD)/bin/sqsq-bench: LIBS = $(shell pkg-config --libs jansson smartcols hiredis) -lrt -pthread -lm
$(BUILD)/bin/sqsq-bench: $(call objects,tools/bench/*.c) $(STATIC_LIB)
	$(link)

bench:
	@tools/vm/run --count -- sqsq-bench </dev/null

# SPDX-License-Identifier: GPL-2.0

.PHONY: bench bench-targets bench-page

TOOLS += $(BUILD)/bin/sqsq-bench

$(BUILD)/bin/sqsq-bench: LIBS = $(shell pkg-config --libs jansson smartcols hiredis libcrypto) \
	-lrt -pthread -lm
$(BUILD)/bin/sqsq-bench: $(call objects,tools/bench/*.c tools/gateway/digest.c tools/gateway/text.c) \
		$(STATIC_LIB)
	$(link)

bench:
	@tools/bench/run tables $(ONLY)

bench-targets:
	@tools/bench/run targets $(ONLY)

bench-page:
	@tools/bench/run page

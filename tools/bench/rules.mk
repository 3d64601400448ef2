# SPDX-License-Identifier: GPL-2.0

.PHONY: bench bench-targets bench-page

TOOLS += $(BUILD)/bin/sqsq-bench

$(BUILD)/bin/sqsq-bench: LIBS = $(shell pkg-config --libs smartcols hiredis libcrypto) \
	-lrt -pthread -lm
$(BUILD)/bin/sqsq-bench: $(call objects,tools/bench/*.c tools/bench/*/*.c) \
		$(COMMON_LIB) $(STATIC_LIB)
	$(link)

# A guest has only those parts of the C library that its own programs use.
$(BUILD)/clients/moto.tar: $(BUILD)/clients/moto/.complete
	mkdir -p $(<D)/libc
	for part in dl.so.2 m.so.6 pthread.so.0 rt.so.1 util.so.1; do \
		cp $$($(CC) -print-file-name=lib$$part) $(<D)/libc || exit; \
	done
	tar -cf $@ -C $(<D) bin lib libc

bench:
	@tools/bench/run tables $(ONLY)

bench-targets:
	@tools/bench/run targets $(ONLY)

bench-page:
	@tools/bench/run page

# SPDX-License-Identifier: GPL-2.0

.PHONY: bench-native bench-native-page native-flags

NATIVE := $(BUILD)/native

# These are the kernel's own, from its source.
NATIVE_LIBRARY := $(addprefix lib/,list_debug.c rbtree.c siphash.c)
NATIVE_HEADERS := $(patsubst %,include/linux/%.h,build_bug compiler_attributes container_of err \
	hash hashtable kconfig list log2 minmax poison rbtree rbtree_augmented rbtree_types \
	siphash sizes)
# The C library's copies of these will do. Every other header is empty, as the shim comes first.
NATIVE_UAPI := const|errno|ioctl|kernel|limits|stddef|types

NATIVE_ENGINE := $(wildcard kmod/util/*.c kmod/core/*.c) $(addprefix kmod/dev/,copy.c receive.c send.c)
NATIVE_OBJECTS := $(patsubst %.c,$(NATIVE)/obj/%.o,$(NATIVE_ENGINE) $(NATIVE_LIBRARY) \
	$(wildcard tools/native/shim/*.c))

NATIVE_FLAGS := -std=gnu11 -Ikmod -isystem $(NATIVE)/linux/include -isystem $(NATIVE)/empty \
	-include tools/native/shim/kernel.h -funsigned-char $(WARNINGS) -Wno-pointer-sign \
	-Wno-sign-compare -Wno-unused-parameter -Wno-missing-field-initializers -Wno-type-limits
# Those of Debian's options for a module that shape its code, and that a program can have too.
NATIVE_CODE_FLAGS := -O2 -g -mgeneral-regs-only -fno-strict-aliasing -fno-strict-overflow \
	-fno-delete-null-pointer-checks -fno-jump-tables -fstack-protector-strong \
	-ftrivial-auto-var-init=zero -Wno-maybe-uninitialized

native-compile = mkdir -p $(@D) && \
	$(CC) $(NATIVE_FLAGS) $(NATIVE_CODE_FLAGS) -MMD -MP -c -o $@ $<

$(NATIVE)/linux/.complete: tools/native/rules.mk
	@rm -rf $(@D) && mkdir -p $(@D)
	source_dir=$$(tools/vm/fetch source) && tar -xf "$$source_dir/linux.tar.xz" -C $(@D) \
		--strip-components 1 $(addprefix linux-source-6.12/,$(NATIVE_LIBRARY) $(NATIVE_HEADERS))
	@touch $@

$(NATIVE)/empty/.complete: $(NATIVE)/linux/.complete $(wildcard kmod/*.h kmod/*/*.[ch])
	@sed -En 's,^#include <(.+/.+)>.*,$(@D)/\1,p' $(filter kmod/%,$^) \
		$(addprefix $(<D)/,$(NATIVE_LIBRARY) $(NATIVE_HEADERS)) | sort -u | \
		grep -vE '/($(NATIVE_UAPI))\.h$$' | xargs -n 1 install -D -m 644 /dev/null
	@touch $@

$(NATIVE)/obj/%.o: %.c $(NATIVE)/linux/.complete Makefile | $(NATIVE)/empty/.complete
	$(native-compile)

$(addprefix $(NATIVE)/linux/,$(NATIVE_LIBRARY)): $(NATIVE)/linux/.complete
	@touch $@

$(NATIVE)/obj/lib/%.o: $(NATIVE)/linux/lib/%.c Makefile | $(NATIVE)/empty/.complete
	$(native-compile)

-include $(wildcard $(NATIVE_OBJECTS:.o=.d))

$(BUILD)/bin/sqsq-native: LIBS = -lrt -lm
$(BUILD)/bin/sqsq-native: $(call objects,tools/native/*.c) $(NATIVE_OBJECTS)
	$(link)

# As source-flags, for the shim.
native-flags: $(NATIVE)/empty/.complete
	@echo $(NATIVE_FLAGS)

bench-native:
	@tools/native/run tables $(addprefix --sizes=,$(SIZES)) $(addprefix --seed=,$(SEED)) $(ONLY)

bench-native-page:
	@tools/native/run page

# SPDX-License-Identifier: GPL-2.0
#
#   make           the library, the tools, and the module for this kernel or KDIR
#   make user      the library and the tools alone
#   make demo      a tour of sqsq, in a throwaway QEMU guest
#   make shell     a shell in such a guest
#   make gateway   the SQS gateway in such a guest, on PORT of this machine
#   make bench     the benchmarks, beside other message queues
#   make profile   where the instructions of one of them go (CASE= chooses it)
#   make deb       Debian packages, in $(BUILD)/deb
#   make wheel     the Python package, in $(BUILD)/python
#   make install   the files, under DESTDIR and PREFIX; make enable starts them
#   make uninstall
#   make test      the selftests on each kernel (KERNELS= and TESTS= narrow it)
#   make test-all  that, and the slower checks of docs/testing.md
#   make coverage  the lines of kmod/ that the selftests reach
#   make lint      the static checks
#   make clean
#
# Sources are found by wildcard, and all that is built goes under $(BUILD).

VERSION := 0.1.0

export BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

CFLAGS ?= -O2 -g
# A newer compiler's new warning must not stop a user, so only the checks set WERROR.
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -Ilib -Itools -I$(BUILD)/include \
	-isystem $(BUILD)/kselftest -DSQSQ_VERSION='"$(VERSION)"'

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all user module no-headers demo shell test test-all test-newest \
	test-32-bit test-arm64 test-long-model test-long-stress test-exercises test-crash \
	coverage lint clean selftests stage-guest source-flags

all: user module

# User space

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
link = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ \
	$(filter %.o,$^) $(filter %.a %.so,$^) $(LIBS) $(LDLIBS)

UAPI_LINKS := $(patsubst uapi/%,$(BUILD)/include/linux/%,$(wildcard uapi/*.h))
STATIC_LIB := $(BUILD)/lib/libsqsq.a
COMMON_LIB := $(BUILD)/obj/tools/common.a
SONAME := libsqsq.so.1
SHARED_LIB := $(BUILD)/lib/libsqsq.so
TOOLS := $(addprefix $(BUILD)/bin/,sqsq sqsq-demo)

# A folder with a rules.mk adds its own programs to TOOLS, and its own targets.
include $(wildcard lib/*/rules.mk tools/*/rules.mk)

EXAMPLES := $(patsubst lib/examples/%.c,$(BUILD)/bin/example-%,$(wildcard lib/examples/*.c))
SELFTESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/*/*_test.c))
SELFTEST_HELPERS := $(call objects,selftests/common/*.c)

user: $(STATIC_LIB) $(SHARED_LIB) $(TOOLS) $(EXAMPLES)
selftests: $(SELFTESTS)

$(BUILD)/obj/%.o: %.c Makefile | $(UAPI_LINKS)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(PIC) -MMD -MP -c -o $@ $<

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)

$(UAPI_LINKS):
	@mkdir -p $(@D)
	ln -sfr uapi/$(@F) $@

$(call objects,lib/*.c): PIC := -fPIC -fno-semantic-interposition

$(STATIC_LIB): $(call objects,lib/*.c)
# From an archive, each tool takes only the parts of tools/common that it uses.
$(COMMON_LIB): $(call objects,tools/common/*.c tools/common/*/*.c)
$(STATIC_LIB) $(COMMON_LIB):
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lib/$(SONAME): private LIBS = -shared -Wl,-soname,$(@F) \
	-Wl,--version-script=lib/libsqsq.map,-z,defs
$(BUILD)/lib/$(SONAME): $(call objects,lib/*.c) lib/libsqsq.map
	$(link)

$(SHARED_LIB): $(BUILD)/lib/$(SONAME)
	ln -sf $(<F) $@

# The examples use the shared library, so that the tests cover it too.
$(BUILD)/bin/example-%: private LIBS = -Wl,-rpath,'$$ORIGIN/../lib'
$(BUILD)/bin/example-%: $(BUILD)/obj/lib/examples/%.o $(SHARED_LIB)
	$(link)

$(BUILD)/bin/sqsq: LIBS = $(shell pkg-config --libs yajl libcrypto libxxhash)
$(BUILD)/bin/sqsq: $(call objects,tools/sqsq/*.c tools/sqsq/*/*.c) \
		$(COMMON_LIB) $(STATIC_LIB)
	$(link)

$(BUILD)/bin/sqsq-demo: LIBS = $(shell pkg-config --libs libcrypto)
$(BUILD)/bin/sqsq-demo: $(call objects,tools/demo/*.c) $(COMMON_LIB) $(STATIC_LIB)
	$(link)

$(BUILD)/selftests/%: LIBS = -pthread
$(BUILD)/selftests/%: $(BUILD)/obj/selftests/%.o $(SELFTEST_HELPERS) $(STATIC_LIB)
	$(link)

$(BUILD)/selftests/model/model_clock_test: LIBS = $(shell pkg-config --libs libcrypto)
$(BUILD)/selftests/model/model_clock_test: $(call objects,selftests/model/*.c)

$(BUILD)/selftests/crash/no-flush.so: selftests/crash/no-flush.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -shared -fPIC -o $@ $<

$(BUILD)/selftests/crash/traffic: $(call objects,selftests/crash/[at]*.c) $(STATIC_LIB)
	$(link)

$(BUILD)/selftests/stress/stress_test: $(call objects,selftests/stress/*.c)

$(BUILD)/doc-examples: selftests/docs/extract-examples.awk $(wildcard README.md docs/*.md) \
		$(STATIC_LIB)
	@rm -rf $@ $@.new && mkdir $@.new
	awk -v folder=$@.new -f $< $(filter %.md,$^)
	for source in $@.new/*.c; do \
		$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -o $${source%.c} $$source $(STATIC_LIB) || exit; \
	done
	@mv $@.new $@

# Unlike gcc, clang reports what the macros of the kernel's harness do.
$(call objects,selftests/*/*_test.c): private WARNINGS += \
	$(if $(findstring clang,$(CC)),-Wno-sign-compare -Wno-unused-parameter \
		-Wno-unused-but-set-variable)
$(SELFTEST_HELPERS) $(call objects,selftests/*/*_test.c): | \
		$(BUILD)/kselftest/kselftest_harness.h

$(BUILD)/kselftest/kselftest_harness.h:
	@mkdir -p $(@D)
	source_dir=$$(tools/vm/fetch source) && cp "$$source_dir"/kselftest*.h $(@D)

# For checkers that must read the sources as the compiler does.
source-flags: | $(UAPI_LINKS) $(BUILD)/kselftest/kselftest_harness.h
	@echo $(SOURCE_FLAGS) $(WARNINGS)

# The module

RELEASE := $(shell cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null)
MODULE_DIR := $(BUILD)/kmod/$(RELEASE)$(if $(WITH_GCOV),-gcov)
MODULE := $(MODULE_DIR)/sqsq.ko
# A kernel that clang built needs its modules built so too.
KERNEL_COMPILER = $(if $(shell grep -s ^CONFIG_CC_IS_CLANG=y $(KDIR)/include/config/auto.conf),LLVM=1)
MODULE_FOLDERS := kmod $(patsubst %/,%,$(filter %/,$(wildcard kmod/*/))) uapi
MODULE_SOURCES := Kbuild $(wildcard $(MODULE_FOLDERS:=/*.[ch]))

module: $(if $(RELEASE),$(MODULE),no-headers)

# Before Linux 6.13 Kbuild writes beside the sources, so it gets links to them.
$(MODULE): $(MODULE_SOURCES) $(MODULE_FOLDERS)
	@mkdir -p $(@D) && find $(@D) -type l -delete
	@cp -Rs $(abspath Kbuild kmod uapi) $(@D)
	$(MAKE) -C $(KDIR) M=$(abspath $(@D)) $(KERNEL_COMPILER) $(KBUILD_OPTIONS) modules
	@touch $@

include $(if $(WITH_GCOV),tools/vm/gcov/rules.mk)

no-headers: user
	@echo "The library and tools are in $(BUILD)/, but the module needs kernel headers," >&2
	@echo "and $(KDIR) has none. Install them or set KDIR," >&2
	@echo "or run 'make demo', which needs neither: it tries sqsq in a QEMU guest." >&2
	@false

# Guests

GUEST_TOOLS ?= sqsq sqsq-bench
DEMO_FILES := $(BUILD)/bin/sqsq-demo $(BUILD)/bin/example-pipeline \
	$(filter-out %.c %.h,$(wildcard tools/demo/*))

# What tools/vm/run puts into every guest.
stage-guest: $(MODULE) $(filter $(addprefix $(BUILD)/bin/,$(GUEST_TOOLS)),$(TOOLS))
	cp $< $(DESTDIR)/rig
	$(foreach tool,$(filter-out $<,$^),cp $(tool) $(DESTDIR)/bin &&) true

demo:
	@tools/vm/run $(addprefix --put ,$(DEMO_FILES)) -- ./run </dev/null
	@tools/vm/run --count $(addprefix --put ,$(DEMO_FILES)) -- ./run speed </dev/null

shell:
	@tools/vm/run

# Checks

# $(call run-selftests,OPTIONS,KERNELS,TESTS): the last two are defaults.
run-selftests = selftests/run $(1) $(addprefix --kernel ,$(or $(KERNELS),$(2))) \
	$(addprefix --jobs ,$(JOBS)) $(or $(TESTS),$(3))

test:
	@$(call run-selftests)

test-all:
	@selftests/run-all

test-newest:
	@$(call run-selftests,,newest)

test-32-bit:
	@$(call run-selftests,--32-bit,6.12)

test-arm64:
	@$(call run-selftests,,arm64)

test-long-model:
	@SQSQ_LONG=1 $(call run-selftests,--jobs 1,6.12 debug,model_clock)

# One guest at a time, so that its CPUs do run at once.
test-long-stress:
	@SQSQ_LONG=1 $(call run-selftests,--jobs 1 --cpus 2 --cpus 4,6.12 debug,stress)

test-crash:
	@selftests/crash/run $(or $(CUTS),200)
	@selftests/crash/run --without-flush 10

test-exercises:
	@selftests/docs/exercises

coverage:
	@selftests/runner/coverage $(addprefix --jobs ,$(JOBS)) $(TESTS)

lint:
	@.ci/lint $(CHECKS)

clean:
	rm -rf $(BUILD)

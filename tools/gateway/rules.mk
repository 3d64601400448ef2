# SPDX-License-Identifier: GPL-2.0

.PHONY: gateway test-boto3 test-debian-clients test-opentofu test-old-openssl test-gateway-fuzz

TOOLS += $(BUILD)/bin/sqsq-gateway

GATEWAY_LIBS = $(shell pkg-config --libs libmicrohttpd libevent_core libevent_extra yajl \
	libxml-2.0 libcrypto)

# On a fresh machine this is read once before pkg-config and libxml2 are installed.
SOURCE_FLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libxml-2.0 2>/dev/null))

$(BUILD)/bin/sqsq-gateway: LIBS = $(GATEWAY_LIBS)
$(BUILD)/bin/sqsq-gateway: $(call objects,tools/gateway/*.c tools/gateway/*/*.c) \
		$(COMMON_LIB) $(STATIC_LIB)
	$(link)

gateway:
	@tools/gateway/in-guest $(or $(PORT),9324) $(OPTIONS)

# The clients that the tests use

$(BUILD)/clients/node/.complete: $(addprefix selftests/gateway/,package.json package-lock.json)
	mkdir -p $(@D) && cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier
	touch $@

CONDA_boto3 := boto3
CONDA_old-openssl := openssl=3.0.0
CONDA_opentofu := opentofu 'terraform-provider-aws>=6' python

$(BUILD)/clients/%/.complete:
	@command -v micromamba >/dev/null || \
		{ echo "Please install micromamba, which takes $* from conda-forge." >&2; false; }
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
		--channel conda-forge $(CONDA_$*)
	touch $@

test-boto3 test-debian-clients test-opentofu:
	@selftests/gateway/run $(@:test-%=%)

$(BUILD)/selftests/gateway/hmac_check: LIBS = $(shell pkg-config --libs libcrypto)
$(BUILD)/selftests/gateway/hmac_check: $(call objects,selftests/gateway/hmac_check.c) $(COMMON_LIB)
	$(link)

test-old-openssl: $(BUILD)/selftests/gateway/hmac_check $(BUILD)/clients/old-openssl/.complete
	LD_LIBRARY_PATH=$(BUILD)/clients/old-openssl/lib $< 3.0.0

# The fuzzer has a stand-in for the calls of libsqsq that reach the module.

FUZZED := $(filter-out %/main.c %/server.c %/key.c, \
		$(wildcard tools/gateway/*.c tools/gateway/*/*.c)) \
	$(wildcard tools/common/*/*.c selftests/gateway/fuzz/*.c) \
	lib/attribute.c lib/error.c lib/text.c

$(BUILD)/fuzz/gateway: $(FUZZED) $(wildcard tools/gateway/*/*.h tools/common/*/*.h \
		selftests/gateway/fuzz/*.h) | $(BUILD)/include/linux/sqsq.h
	@mkdir -p $(@D)
	clang $(SOURCE_FLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-o $@ $(FUZZED) $(GATEWAY_LIBS) $(shell pkg-config --libs jansson)

test-gateway-fuzz:
	@selftests/gateway/fuzz/run $(or $(FUZZ_SECONDS),120)

# SPDX-License-Identifier: GPL-2.0

.PHONY: gateway test-boto3 test-gateway-fuzz

TOOLS += $(BUILD)/bin/sqsq-gateway

GATEWAY_LIBS = $(shell pkg-config --libs libmicrohttpd libevent_core libcjson libcrypto)

$(BUILD)/bin/sqsq-gateway: LIBS = $(GATEWAY_LIBS)
$(BUILD)/bin/sqsq-gateway: $(call objects,tools/gateway/*.c) $(STATIC_LIB)
	$(link)

gateway:
	@tools/gateway/in-guest $(or $(PORT),9324) $(OPTIONS)

# The clients that the tests use

$(BUILD)/clients/node/.complete: $(addprefix selftests/gateway/,package.json package-lock.json)
	mkdir -p $(@D) && cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier
	touch $@

$(BUILD)/clients/boto3/.complete:
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
		--channel conda-forge boto3
	touch $@

test-boto3:
	@selftests/gateway/run boto3

# The fuzzer has a stand-in for the calls of libsqsq that reach the module.

FUZZED := $(filter-out %/main.c %/server.c %/key.c,$(wildcard tools/gateway/*.c)) \
	$(wildcard selftests/gateway/fuzz/*.c) lib/attribute.c lib/error.c lib/text.c

$(BUILD)/fuzz/gateway: $(FUZZED) $(wildcard tools/gateway/*.h selftests/gateway/fuzz/*.h) \
		| $(BUILD)/include/linux/sqsq.h
	@mkdir -p $(@D)
	clang $(SOURCE_FLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-o $@ $(FUZZED) $(GATEWAY_LIBS) $(shell pkg-config --libs jansson)

test-gateway-fuzz:
	@selftests/gateway/fuzz/run $(or $(FUZZ_SECONDS),120)

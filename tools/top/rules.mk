# SPDX-License-Identifier: GPL-2.0
# sqsq-top, which 'sqsq top' runs.

TOOLS += $(BUILD)/bin/sqsq-top

$(BUILD)/bin/sqsq-top: LIBS = $(shell pkg-config --libs libcrypto ncursesw)
$(BUILD)/bin/sqsq-top: $(call objects,tools/top/*.c) $(COMMON_LIB) $(STATIC_LIB)
	$(link)

stage-guest: $(BUILD)/bin/sqsq-top

# The README's picture, from a real screen. On counted time, the rates do not depend on the host.
.PHONY: top-picture
top-picture:
	@tools/vm/install-packages guest picture
	@mkdir -p $(BUILD)
	tools/vm/run --count --put "$$(command -v tmux)" --put tools/top/picture-scene.sh \
		-- ./picture-scene.sh </dev/null >$(BUILD)/top.txt
	/usr/bin/python3 tools/top/picture.py <$(BUILD)/top.txt >$(BUILD)/top.svg
	cp $(BUILD)/top.svg docs/top.svg

# SPDX-License-Identifier: MIT
# The Python binding. Only these targets need Python.

.PHONY: wheel python-wheel install-python python-source-flags

# The system's Python, and not whichever comes first on PATH.
PYTHON ?= /usr/bin/python3
python-path = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("$(1)"))')
PYTHONDIR ?= $(call python-path,platlib)
PYTHON_FLAGS = -isystem $(call python-path,include)

PYTHON_BUILD := $(BUILD)/python
PYTHON_OBJECTS := $(call objects,lib/python/src/*.c)
PYTHON_FILES := $(wildcard lib/python/sqsq/*.py lib/python/sqsq/*.pyi lib/python/sqsq/py.typed)
PYTHON_METADATA := $(PYTHON_BUILD)/METADATA
WHEEL_TAG := cp311-abi3-linux_$(shell uname -m)
WHEEL := $(PYTHON_BUILD)/sqsq-$(VERSION)-$(WHEEL_TAG).whl

-include $(wildcard $(PYTHON_OBJECTS:.o=.d))

$(PYTHON_OBJECTS): private PIC = -fPIC -fvisibility=hidden $(PYTHON_FLAGS)

# The wheel has its own copy of libsqsq, and the Debian package uses the system's.
$(PYTHON_BUILD)/%/_sqsq.abi3.so: private LIBS = -shared -Wl,--exclude-libs,ALL,--as-needed -lm
$(PYTHON_BUILD)/static/_sqsq.abi3.so: $(PYTHON_OBJECTS) $(STATIC_LIB)
	$(link)
$(PYTHON_BUILD)/shared/_sqsq.abi3.so: $(PYTHON_OBJECTS) $(SHARED_LIB)
	$(link)

$(PYTHON_METADATA): lib/python/METADATA Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(WHEEL): private INFO = $(PYTHON_BUILD)/wheel/sqsq-$(VERSION).dist-info
$(WHEEL): $(PYTHON_BUILD)/static/_sqsq.abi3.so $(PYTHON_FILES) $(PYTHON_METADATA) LICENSE
	rm -rf $(@D)/wheel
	install -D -t $(@D)/wheel/sqsq $<
	install -m 644 -t $(@D)/wheel/sqsq $(PYTHON_FILES)
	install -D -m 644 -t $(INFO) $(PYTHON_METADATA) LICENSE
	printf '%s\n' 'Wheel-Version: 1.0' 'Generator: make' 'Root-Is-Purelib: false' \
		'Tag: $(WHEEL_TAG)' >$(INFO)/WHEEL
	$(PYTHON) -m wheel pack --dest-dir $(@D) $(@D)/wheel

python-wheel: $(WHEEL)

# It prints only the wheel's path, which can be passed to pip.
wheel:
	@tools/vm/install-packages compiler python
	@$(MAKE) --silent python-wheel >/dev/null
	@echo $(WHEEL)

# This is for the Debian package, and needs "make install" beside it.
install-python: $(PYTHON_BUILD)/shared/_sqsq.abi3.so $(PYTHON_METADATA)
	$(call put,$< $(PYTHON_FILES),$(PYTHONDIR)/sqsq)
	$(call put,$(PYTHON_METADATA),$(PYTHONDIR)/sqsq-$(VERSION).dist-info)

python-source-flags: | $(UAPI_LINKS)
	@echo $(SOURCE_FLAGS) $(WARNINGS) $(PYTHON_FLAGS)

# For guests: a copy of Python in which the wheel is installed.
$(PYTHON_BUILD)/interpreter: tools/vm/copy-python.py
	$(PYTHON) $< $@

$(PYTHON_BUILD)/python-runtime: $(PYTHON_BUILD)/interpreter $(WHEEL)
	rm -rf $@ $@.new
	cp -R $< $@.new
	$(PYTHON) -m pip --isolated --quiet install --no-index --no-compile \
		--root-user-action=ignore --target "$$(echo $@.new/lib*/python3*)" $(WHEEL)
	mv $@.new $@

$(PYTHON_BUILD)/python-tests: $(wildcard selftests/python/*.py README.md docs/*.md)
	rm -rf $@
	install -D -m 644 -t $@ $^

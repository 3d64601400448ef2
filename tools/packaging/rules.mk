# SPDX-License-Identifier: GPL-2.0
# Installation and packages. docs/install.md is the guide.

.PHONY: dependencies manual install uninstall enable disable deb test-install

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
# Not $(PREFIX)/src, where a checkout of the same name may lie.
SRCDIR ?= $(DATADIR)/sqsq
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d

PACKAGING := tools/packaging
PROGRAMS := $(addprefix $(BUILD)/bin/,sqsq sqsq-bench sqsq-bridge sqsq-gateway)
# "sqsq top" and "sqsq keep" run the last two, which have those subcommands' manual pages.
BINARIES := $(PROGRAMS) $(BUILD)/bin/sqsq-top $(BUILD)/bin/sqsq-keep
UNITS := $(wildcard tools/*/*.service)
SYSUSERS := $(wildcard tools/*/*.sysusers)
MANUAL := $(BUILD)/man
DKMS_SOURCE := $(SRCDIR)/sqsq-$(VERSION)

# $(call put,FILES,FOLDER,MODE)
put = install -D -m $(or $(3),644) -t '$(DESTDIR)$(2)' $(1)
# $(call put-filled,TEMPLATE,PATH)
put-filled = sed -e 's|@VERSION@|$(VERSION)|; s|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|/usr/bin/sqsq|$(BINDIR)/sqsq|g' $(1) | \
	install -D -m 644 /dev/stdin '$(DESTDIR)$(2)'
# $(call remove,FOLDER,NAMES): the names may be patterns.
remove = rm -rf $(addprefix '$(DESTDIR)$(1)'/,$(2))

define newline


endef

dependencies:
	@tools/vm/install-packages build manual

manual: $(MANUAL)/man1/sqsq.1

$(MANUAL)/man1/sqsq.1: $(PACKAGING)/make-manual $(PROGRAMS) $(wildcard docs/*.md) lib/sqsq.h \
		lib/libsqsq.map
	$< $(MANUAL) $(VERSION) $(PROGRAMS)

install: $(BINARIES) $(STATIC_LIB) $(SHARED_LIB) manual
	$(call put,$(BINARIES),$(BINDIR),755)
	$(call put,$(STATIC_LIB) $(BUILD)/lib/$(SONAME),$(LIBDIR))
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libsqsq.so'
	$(call put,lib/sqsq.h,$(INCLUDEDIR))
	$(call put,uapi/*.h,$(INCLUDEDIR)/linux)
	$(call put-filled,$(PACKAGING)/sqsq.pc,$(LIBDIR)/pkgconfig/sqsq.pc)
	$(call put,$(PACKAGING)/60-sqsq.rules,$(UDEVDIR))
	$(foreach unit,$(UNITS),$(call put-filled,$(unit),$(UNITDIR)/$(notdir $(unit)))$(newline))
	$(foreach users,$(SYSUSERS),$(call put-filled,$(users),$(SYSUSERSDIR)/$(notdir \
		$(users:.sysusers=.conf)))$(newline))
	$(call put-filled,$(PACKAGING)/completion.bash,$(DATADIR)/bash-completion/completions/sqsq)
	$(foreach section,1 3 4 7,$(call put,$(MANUAL)/man$(section)/*,$(MANDIR)/man$(section))$(newline))
# Kbuild compiles every file that it finds, so none may stay from before.
	$(call remove,$(SRCDIR),sqsq-$(VERSION))
	$(call put,Kbuild,$(DKMS_SOURCE))
	$(foreach folder,$(MODULE_FOLDERS),$(call put,$(folder)/*.[ch],$(DKMS_SOURCE)/$(folder))$(newline))
	$(call put-filled,$(PACKAGING)/dkms.conf,$(DKMS_SOURCE)/dkms.conf)

# The queues must be saved while the command that saves them is still there.
uninstall: $(if $(DESTDIR),,disable)
	$(call remove,$(BINDIR),$(notdir $(BINARIES)))
	$(call remove,$(LIBDIR),libsqsq.a libsqsq.so* pkgconfig/sqsq.pc)
	$(call remove,$(INCLUDEDIR),sqsq.h linux/sqsq*.h)
	$(call remove,$(UDEVDIR),60-sqsq.rules)
	$(call remove,$(UNITDIR),$(notdir $(UNITS)))
	$(call remove,$(SYSUSERSDIR),$(notdir $(SYSUSERS:.sysusers=.conf)))
	$(call remove,$(DATADIR),bash-completion/completions/sqsq)
	$(call remove,$(MANDIR),man[147]/sqsq.? man[17]/sqsq-* man3/sqsq_* man3/libsqsq.3)
	$(call remove,$(SRCDIR),sqsq-[0-9]*)

enable: $(filter install,$(MAKECMDGOALS))
enable disable:
	@$(PACKAGING)/switch $@ '$(DKMS_SOURCE)' '$(UNITDIR)'

deb:
	@$(PACKAGING)/make-deb $(VERSION)

test-install:
	@$(PACKAGING)/test/run $(ROUTES)

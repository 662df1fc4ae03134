# SPDX-License-Identifier: GPL-2.0-or-later
# Installing, the Debian packages, and the check on a real Slurm. See docs/install.md.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^\#define ORDO_VERSION "\(.*\)"/\1/p' user/cli/command.h)
DOCS = $(PREFIX)/share/doc/ordo
DKMS_TREE = $(DESTDIR)/usr/src/ordo-$(VERSION)
# Each is SOURCE:PLACE, below PREFIX.
PROGRAMS = $(BUILD)/ordo:bin/ordo $(BUILD)/ordo-core:bin/ordo-core \
	scripts/slurm/ordo-slurm:bin/ordo-slurm scripts/quiet-host:bin/ordo-quiet-host
DATA = $(BUILD)/ordo.1:share/man/man1/ordo.1 \
	$(BUILD)/ordo.bash:share/bash-completion/completions/ordo \
	$(foreach page,$(wildcard README.md docs/*.* docs/*/*.* kernels/*.* kernels/*/*.*),$(page):share/doc/ordo/$(page))
install_each = for pair in $(2); do \
	install -D -m $(1) "$${pair%%:*}" "$(DESTDIR)$(PREFIX)/$${pair\#*:}" || exit; done

.PHONY: install uninstall install-dkms deb check-slurm

$(BUILD)/describe: $(call objects,scripts/packaging/describe.c \
		$(filter-out user/cli/main.c,$(CLI_SOURCES)) $(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

$(BUILD)/ordo.1 $(BUILD)/ordo.bash: $(BUILD)/%: scripts/packaging/%.in $(BUILD)/describe
	@echo "  GEN  $@"
	@$(BUILD)/describe <$< >$@~ && sed -i 's/%VERSION%/$(VERSION)/' $@~ && mv $@~ $@

install: $(BUILD)/ordo $(BUILD)/ordo.1 $(BUILD)/ordo.bash
	@echo "  INSTALL $(DESTDIR)$(PREFIX)"
	@$(call install_each,755,$(PROGRAMS))
	@$(call install_each,644,$(DATA))
	@sed -i 's|%DOCS%|$(DOCS)|' "$(DESTDIR)$(PREFIX)/share/man/man1/ordo.1"

uninstall:
	@echo "  REMOVE $(DESTDIR)$(PREFIX)"
	@for pair in $(PROGRAMS) $(DATA); do rm -f "$(DESTDIR)$(PREFIX)/$${pair#*:}"; done
	@test ! -d "$(DESTDIR)$(DOCS)" || find "$(DESTDIR)$(DOCS)" -type d -empty -delete

# DKMS looks in /usr/src, whatever PREFIX is.
install-dkms:
	@echo "  INSTALL $(DKMS_TREE)"
	@install -D -m 644 -t "$(DKMS_TREE)" $(MODULE_SOURCES) kmod/dkms.conf
	@sed -i 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(VERSION)"/' "$(DKMS_TREE)/dkms.conf"

deb:
	@scripts/install-packages scripts/packages/base.txt scripts/packages/deb.txt
	@$(SUBMAKE) all $(BUILD)/ordo.1 $(BUILD)/ordo.bash
	+@scripts/packaging/make-debs $(VERSION) "$$($(LLVM_CONFIG) --version | cut -d. -f1)" $(BUILD)

check-slurm:
	@scripts/install-packages scripts/packages/base.txt scripts/packages/check.txt \
		scripts/slurm/packages.txt
	@$(SUBMAKE) all
	@ORDO_BUILD=$(BUILD) ORDO_SLURM=1 $(PYTHON) -m pytest tests/scale/test_real_slurm.py

test-programs: $(BUILD)/ordo.1 $(BUILD)/ordo.bash
lint: $(BUILD)/scripts/packaging/describe.tidy

# SPDX-License-Identifier: GPL-2.0-or-later
# Debian has no Parquet reader, so the tests take one from npm. `make check` installs npm
# first; without it, those tests are skipped.
PARQUET_READER := $(BUILD)/parquet-reader/read_parquet.mjs

test-programs: $(if $(shell command -v npm),$(PARQUET_READER))

$(PARQUET_READER): tests/explain/read_parquet.mjs tests/explain/reader.mk
	@mkdir -p $(@D)
	@echo "  NPM  hyparquet fzstd"
	@npm install --prefix $(@D) --no-save --ignore-scripts --no-audit --no-fund --loglevel error \
		hyparquet@1.35.0 fzstd@0.1.1 >/dev/null
	@cp $< $@

# SPDX-License-Identifier: GPL-2.0-or-later
HOSTED_OBJECT := $(BUILD)/user/exec/main.hosted.o
HOSTED_SOURCES := user/exec/main.hosted.c user/exec/snapshot.c user/target/$(ISA)/permissions.c

# It is linked with users' code, so it takes none of the build's flags and exports one name.
$(HOSTED_OBJECT): $(HOSTED_SOURCES) user/exec/hosted.h user/exec/snapshot.h user/target/stub.h
	@mkdir -p $(@D)
	@echo "  CC   $<"
	@$(CC) $(ORDO_CPPFLAGS) $(WARNINGS) -O2 -fPIE -nostdlib -r -o $@ $(HOSTED_SOURCES)
	@objcopy --keep-global-symbol=__wrap_main $@

$(BUILD)/user/exec/hosted_build.o: $(HOSTED_OBJECT)
ORDO_CPPFLAGS += -DHOSTED_OBJECT='"$(HOSTED_OBJECT)"'

# SPDX-License-Identifier: GPL-2.0-or-later
ORDO_LIBS += -lbpf
BPF_OBJECT := $(BUILD)/user/trace/probes.bpf.o

# Its BTF is all that libbpf needs of the debug information. A later clang's default
# instruction set has atomics that Linux lacks before 5.12.
$(BPF_OBJECT): user/trace/probes.bpf.c user/trace/mark.h user/trace/trace.mk
	@mkdir -p $(@D)
	@echo "  BPF  $<"
	@$(LLVM_BINDIR)/clang -target bpf -mcpu=v1 -O2 -g -Iuser \
		$(filter-out -Wmissing-prototypes,$(WARNINGS)) \
		-idirafter /usr/include/x86_64-linux-gnu -c -o $@ $<

$(BUILD)/user/trace/tracer.o: $(BPF_OBJECT)
ORDO_CPPFLAGS += -DBPF_OBJECT='"$(BPF_OBJECT)"'

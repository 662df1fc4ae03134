# SPDX-License-Identifier: GPL-2.0-or-later
ORDO_LIBS += -lbpf
BPF_OBJECT := $(BUILD)/user/trace/probes.bpf.o

# Its BTF is all that libbpf needs of the debug information.
$(BPF_OBJECT): user/trace/probes.bpf.c user/trace/mark.h
	@mkdir -p $(@D)
	@echo "  BPF  $<"
	@$(LLVM_BINDIR)/clang -target bpf -O2 -g $(filter-out -Wmissing-prototypes,$(WARNINGS)) -Iuser \
		-idirafter /usr/include/x86_64-linux-gnu -c -o $@ $<

$(BUILD)/user/trace/tracer.o: $(BPF_OBJECT)
ORDO_CPPFLAGS += -DBPF_OBJECT='"$(BPF_OBJECT)"'

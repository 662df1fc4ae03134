/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwind information, held symbolically so that the code it describes can move. */
#ifndef ORDO_OBJECT_FRAME_H
#define ORDO_OBJECT_FRAME_H

#include "base/buffer.h"

enum cfi_kind {
	CFI_CFA,	  /* the frame address is `reg` + `value` */
	CFI_CFA_REGISTER, /* the same, keeping the offset */
	CFI_CFA_OFFSET,	  /* the same, keeping the register */
	CFI_SAVED,	  /* `reg` is saved at the frame address + `value` */
	CFI_RESTORED,
	CFI_REMEMBER,
	CFI_RECALL,
	CFI_RAW, /* `size` bytes at `value` in the frame's `raw` */
};

/* A change of the unwind rules. Registers have their DWARF numbers. */
struct cfi {
	u32 offset; /* from the start of the frame's code */
	enum cfi_kind kind;
	u32 reg, size;
	s64 value;
};

struct frame_pointer {
	u8 encoding; /* DW_EH_PE_* */
	u32 symbol;  /* 0 if there is no pointer */
	s64 addend;
};

struct frame {
	u32 section;
	u64 start, size;
	bool from_scratch; /* the rules do not start from those of a function's entry */
	bool is_signal;
	struct frame_pointer personality, exception_table;
	u64 raw_registers; /* a mask of the registers that raw rules may read */
	VEC(struct cfi) rules;
	struct buffer raw;
};

#endif

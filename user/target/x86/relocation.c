// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/relocation.h"

#include "target/x86/encode.h"

#define LOAD 0x8b
#define LOAD_ADDRESS 0x8d
#define INDIRECT 0xff
#define CALL_THROUGH_SLOT 0x15 /* the byte after INDIRECT */
#define JUMP_THROUGH_SLOT 0x25
#define ADDRESS_SIZE_PREFIX 0x67
#define NO_OP 0x90

#define TYPE(type, ...) [R_X86_64_##type] = { "R_X86_64_" #type, __VA_ARGS__ }

static const struct relocation_type types[] = {
	TYPE(NONE, 0),
	TYPE(64, 8, .suffix = ""),
	TYPE(32, 4, .is_unsigned = true, .suffix = ""),
	TYPE(32S, 4, .suffix = ""),
	TYPE(16, 2),
	TYPE(8, 1),
	TYPE(PC64, 8, true),
	TYPE(PC32, 4, true, .suffix = "", .is_distance = true),
	TYPE(PC16, 2, true),
	TYPE(PC8, 1, true, .is_distance = true),
	TYPE(PLT32, 4, true, .suffix = "@PLT"),
	TYPE(GOTPCREL, 4, true, false, BASE_GOT_ENTRY, "@GOTPCREL"),
	TYPE(GOTPCRELX, 4, true, false, BASE_GOT_ENTRY, "@GOTPCREL", true),
	TYPE(REX_GOTPCRELX, 4, true, false, BASE_GOT_ENTRY, "@GOTPCREL", true),
	TYPE(TPOFF32, 4, false, false, BASE_THREAD_OFFSET, "@TPOFF"),
	TYPE(TPOFF64, 8, false, false, BASE_THREAD_OFFSET),
	TYPE(DTPOFF32, 4, false, false, BASE_MODULE_OFFSET, "@DTPOFF"),
	TYPE(DTPOFF64, 8, false, false, BASE_MODULE_OFFSET),
	TYPE(GOTTPOFF, 4, true, false, BASE_THREAD_OFFSET_ENTRY, "@GOTTPOFF", true),
	TYPE(TLSGD, 4, true, false, BASE_SYMBOL_INDEX, "@TLSGD", true, true),
	TYPE(TLSLD, 4, true, false, BASE_MODULE_INDEX, "@TLSLD", true, true),
	TYPE(GOTPC32_TLSDESC, 4, true, false, BASE_UNSUPPORTED, NULL, true, true),
	TYPE(TLSDESC_CALL, 0, .base = BASE_UNSUPPORTED),
	TYPE(GOT32, 4, .base = BASE_UNSUPPORTED),
	TYPE(GOT64, 8, .base = BASE_UNSUPPORTED),
	TYPE(GOTOFF64, 8, .base = BASE_UNSUPPORTED),
	TYPE(GOTPC32, 4, true, .base = BASE_UNSUPPORTED),
	TYPE(GOTPC64, 8, true, .base = BASE_UNSUPPORTED),
	TYPE(GOTPCREL64, 8, true, .base = BASE_UNSUPPORTED),
	TYPE(GOTPLT64, 8, .base = BASE_UNSUPPORTED),
	TYPE(PLTOFF64, 8, .base = BASE_UNSUPPORTED),
	TYPE(SIZE32, 4, .base = BASE_UNSUPPORTED),
	TYPE(SIZE64, 8, .base = BASE_UNSUPPORTED),
};

const struct relocation_type *x86_relocation_type(u32 type)
{
	static const struct relocation_type unknown = { .base = BASE_UNSUPPORTED };

	return type < ARRAY_SIZE(types) && types[type].name ? &types[type] : &unknown;
}

bool x86_relocation_is_branch(const struct section *section, const struct relocation *relocation)
{
	u8 opcode = relocation->offset ? section->bytes.bytes[relocation->offset - 1] : 0;

	return (relocation->type == R_X86_64_PC32 || relocation->type == R_X86_64_PLT32) &&
	       (opcode == X86_CALL || opcode == X86_JUMP);
}

struct place x86_relocation_place(const struct object *object, const struct section *section,
				  const struct relocation *relocation)
{
	const struct relocation_type *type = x86_relocation_type(relocation->type);
	s64 bias = type->is_relative && section_is_code(section) ? type->size : 0;

	return object_place(object, relocation->symbol, relocation->addend + bias);
}

void x86_relax(struct relocation *relocation, u8 *bytes)
{
	u8 *opcode;

	if ((relocation->type != R_X86_64_GOTPCRELX &&
	     relocation->type != R_X86_64_REX_GOTPCRELX) ||
	    relocation->addend != -4 || relocation->offset < 2)
		return;
	opcode = bytes + relocation->offset - 2;
	if (opcode[0] == LOAD) {
		opcode[0] = LOAD_ADDRESS;
	} else if (opcode[0] == INDIRECT && opcode[1] == CALL_THROUGH_SLOT) {
		opcode[0] = ADDRESS_SIZE_PREFIX;
		opcode[1] = X86_CALL;
	} else if (opcode[0] == INDIRECT && opcode[1] == JUMP_THROUGH_SLOT) {
		opcode[0] = X86_JUMP;
		opcode[X86_JUMP_LENGTH] = NO_OP;
		relocation->offset--;
	} else {
		return;
	}
	relocation->type = R_X86_64_PC32;
}

bool x86_relocate(const struct relocation *relocation, u64 base, u8 *bytes, u64 address)
{
	return relocation_fill(x86_relocation_type(relocation->type), relocation, base, bytes,
			       address);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What decoding and encoding share. Nothing outside this folder sees Zydis. */
#ifndef ORDO_TARGET_X86_ZYDIS_H
#define ORDO_TARGET_X86_ZYDIS_H

#include <Zydis/Zydis.h>

#include "code/insn.h"

struct decoded {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool zydis_decode(const u8 *bytes, size_t size, struct decoded *decoded);
/* The tracked register that `reg` is a part of, or REG_NONE. */
u8 zydis_register(ZydisRegister reg);
/* Whether the operand is the k0 that stands for no mask at all. */
bool zydis_is_absent_mask(const struct decoded *decoded, const ZydisDecodedOperand *operand);
/* Whether the result is the same whatever the one register that it names as sources holds. */
bool zydis_ignores_sources(const struct decoded *decoded);
/* Sets `barrier`, `is_opaque` and `flow`. */
void zydis_classify(const struct decoded *decoded, struct insn *insn);
bool zydis_is_commutative(ZydisMnemonic mnemonic);

#define MNEMONIC(name) ZYDIS_MNEMONIC_##name
#define IS_AMONG(value, ...) \
	is_among(value, (const int[]){ __VA_ARGS__ }, sizeof((int[]){ __VA_ARGS__ }) / sizeof(int))

static inline bool is_among(unsigned int value, const int *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (list[i] == (int)value)
			return true;
	return false;
}

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/registers.h"

#include "target/x86/zydis.h"

static const u8 by_dwarf_number[] = { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP,
				      R8,  R9,	R10, R11, R12, R13, R14, R15 };

const char *x86_register_name(unsigned int reg)
{
	static const char *const flags[] = { "CF", "PF", "AF", "ZF", "SF", "OF" };

	if (reg >= REG_LIMIT)
		return flags[reg - REG_LIMIT];
	if (reg >= K0)
		return ZydisRegisterGetString(ZYDIS_REGISTER_K0 + reg - K0);
	if (reg >= XMM0)
		return ZydisRegisterGetString(ZYDIS_REGISTER_XMM0 + reg - XMM0);
	return ZydisRegisterGetString(ZYDIS_REGISTER_RAX + reg);
}

u8 x86_register_parse(const char *name)
{
	name += strspn(name, "%#");
	for (int reg = ZYDIS_REGISTER_NONE + 1; reg <= ZYDIS_REGISTER_MAX_VALUE; reg++)
		if (equals(name, ZydisRegisterGetString(reg)))
			return zydis_register(reg);
	return REG_NONE;
}

u8 x86_register_from_dwarf(u32 number)
{
	return number < ARRAY_SIZE(by_dwarf_number) ? by_dwarf_number[number] : REG_NONE;
}

u32 x86_register_to_dwarf(u8 reg)
{
	u32 number = 0;

	while (by_dwarf_number[number] != reg)
		number++;
	return number;
}

u8 zydis_register(ZydisRegister reg)
{
	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
		return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) -
		       ZYDIS_REGISTER_RAX;
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
		return XMM0 + ZydisRegisterGetId(reg);
	case ZYDIS_REGCLASS_MASK:
		return K0 + ZydisRegisterGetId(reg);
	default:
		return REG_NONE;
	}
}

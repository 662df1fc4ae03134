// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/latency.h"

#include "target/x86/zydis.h"

#define LOAD_CYCLES 5

/* The first part that a mnemonic contains decides. */
static const struct {
	const char *part;
	unsigned int cycles;
} by_name[] = {
	{ "div", 14 }, { "sqrt", 16 }, { "gather", 16 }, { "fm", 4 },	{ "fnm", 4 },
	{ "aes", 4 },  { "sha", 4 },   { "cvt", 4 },	 { "mul", 3 },	{ "madd", 3 },
	{ "perm", 3 }, { "addp", 3 },  { "adds", 3 },	 { "subp", 3 }, { "subs", 3 },
	{ "crc", 3 },  { "cmov", 1 },  { "mov", 0 },
};

unsigned int x86_latency(const struct insn *insn)
{
	unsigned int load = insn->loads ? LOAD_CYCLES : 0;

	for (size_t i = 0; i < ARRAY_SIZE(by_name); i++)
		if (strstr(ZydisMnemonicGetString(insn->opcode), by_name[i].part))
			return load + by_name[i].cycles;
	return load + 1;
}

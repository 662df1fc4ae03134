// SPDX-License-Identifier: GPL-2.0-or-later
/* The expected bytes are those that ld.bfd makes of each instruction in a PIE. */
#include "target/target.h"
#include "tests/unit/unit.h"

#define ADDRESS 0x1000
#define TARGET 0x1100

static bool becomes(const char *before, const char *after, size_t length, u32 type)
{
	struct relocation relocation = { length - 4, type, 0, -4 };
	u8 bytes[INSN_MAX_LENGTH];

	memcpy(bytes, before, length);
	isa.relax(&relocation, bytes);
	return isa.relocate(&relocation, TARGET, bytes, ADDRESS) && !memcmp(bytes, after, length);
}

TEST(accesses_through_the_got_become_direct)
{
	CHECK(becomes("\x48\x8b\x05\0\0\0", "\x48\x8d\x05\xf9\0\0", 7, R_X86_64_REX_GOTPCRELX));
	CHECK(becomes("\xff\x15\0\0\0", "\x67\xe8\xfa\0\0", 6, R_X86_64_GOTPCRELX));
	CHECK(becomes("\xff\x25\0\0\0", "\xe9\xfb\0\0\0\x90", 6, R_X86_64_GOTPCRELX));
}

TEST(other_accesses_keep_their_slot)
{
	CHECK(becomes("\x48\x03\x05\0\0\0", "\x48\x03\x05\xf9\0\0", 7, R_X86_64_REX_GOTPCRELX));
	CHECK(becomes("\xff\x15\0\0\0", "\xff\x15\xfa\0\0", 6, R_X86_64_GOTPCREL));
}

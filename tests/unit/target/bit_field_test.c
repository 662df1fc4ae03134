// SPDX-License-Identifier: GPL-2.0-or-later
/* x86 has only whole words, so the fields are AArch64's. The words are from llvm-mc. */
#include "base/buffer.h"
#include "target/relocation.h"
#include "tests/unit/unit.h"

#define ADDRESS 0x400000

static const struct relocation_type conditional = { "CONDBR19", 4, true,
						    .field = { { { 5, 19 } }, 2 } };
static const struct relocation_type nearby = { "ADR_PREL_LO21", 4, true,
					       .field = { { { 29, 2 }, { 5, 19 } } } };

/* The word with the distance in it, or 0 if that does not fit. */
static u32 filled(const struct relocation_type *type, u32 word, s64 distance)
{
	u8 bytes[sizeof(word)];

	store_integer(bytes, sizeof(word), word);
	if (!relocation_fill(type, &(struct relocation){ 0 }, ADDRESS + distance, bytes, ADDRESS))
		return 0;
	return load_unsigned(bytes, sizeof(word));
}

TEST(relocations_fill_fields_that_are_not_whole_bytes)
{
	CHECK(filled(&conditional, 0x54000001, 8) == 0x54000041); /* b.ne */
	CHECK(filled(&conditional, 0x54ffffe1, -0x100000) == 0x54800001);
	CHECK(!filled(&conditional, 0x54000001, 0x100000));
	CHECK(!filled(&conditional, 0x54000001, 6));
	CHECK(filled(&nearby, 0x10000003, 0x12345) == 0x30091a23); /* adr x3 */
	CHECK(filled(&nearby, 0x10000003, -2) == 0x50ffffe3);
}

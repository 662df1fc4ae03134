// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/relocation.h"

bool relocation_fill(const struct relocation_type *type, const struct relocation *relocation,
		     u64 base, u8 *bytes, u64 address)
{
	u64 value = base + relocation->addend;
	u8 *word = bytes + relocation->offset;

	if (!type->size)
		return true;
	if (type->is_relative)
		value -= address + relocation->offset;
	bit_field_store(type->field, word, type->size, value);
	return value == bit_field_load(type->field, word, type->size, !type->is_unsigned);
}

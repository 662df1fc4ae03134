// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/bit_field.h"

#include "base/buffer.h"

static u64 low_bits(unsigned int count)
{
	return count < 64 ? BIT(count) - 1 : UINT64_MAX;
}

static struct bit_field spelled_out(struct bit_field field, size_t size)
{
	field.parts[0].count = field.parts[0].count ?: 8 * size;
	return field;
}

void bit_field_store(struct bit_field field, u8 *word, size_t size, u64 value)
{
	u64 bits = load_unsigned(word, size);
	unsigned int done = field.shift;

	field = spelled_out(field, size);
	for (int i = 0; i < BIT_FIELD_MAX_PARTS && field.parts[i].count; i++) {
		u64 mask = low_bits(field.parts[i].count) << field.parts[i].first;

		bits = (bits & ~mask) | (value >> done << field.parts[i].first & mask);
		done += field.parts[i].count;
	}
	store_integer(word, size, bits);
}

u64 bit_field_load(struct bit_field field, const u8 *word, size_t size, bool is_signed)
{
	u64 bits = load_unsigned(word, size), value = 0;
	unsigned int done = field.shift;

	field = spelled_out(field, size);
	for (int i = 0; i < BIT_FIELD_MAX_PARTS && field.parts[i].count; i++) {
		value |= (bits >> field.parts[i].first & low_bits(field.parts[i].count)) << done;
		done += field.parts[i].count;
	}
	return is_signed && done && (value & BIT(done - 1)) ? value | ~low_bits(done) : value;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a little-endian word holds a constant that a fixup or a relocation fills in. */
#ifndef ORDO_CODE_BIT_FIELD_H
#define ORDO_CODE_BIT_FIELD_H

#include "base/base.h"

#define BIT_FIELD_MAX_PARTS 2

/* All zeros means the whole word. */
struct bit_field {
	/* Runs of the word's bits, which take the constant's from its lowest on. */
	struct {
		u8 first, count;
	} parts[BIT_FIELD_MAX_PARTS];
	u8 shift; /* the constant's low bits that are not stored, and must be zero */
};

/* `size` is the word's, in bytes. Storing leaves its other bits alone, and drops what is too much.
 */
void bit_field_store(struct bit_field field, u8 *word, size_t size, u64 value);
u64 bit_field_load(struct bit_field field, const u8 *word, size_t size, bool is_signed);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes a canonical Huffman code. A table gives the short codes, the long ones are found by their
 * length, and the bits are refilled whenever they run low.
 */
#include <stdint.h>
#include <stdlib.h>

#define SYMBOLS 512
#define TABLE_BITS 5
#define LONGEST 12

/* Half of each length's code space goes to codes of that length, which makes any bits valid. */
static const uint8_t counts[LONGEST + 1] = { 0, 0, 1, 2, 2, 4, 8, 8, 16, 16, 16, 8, 16 };

_Alignas(64) uint8_t stream[2 * SYMBOLS + 8], decoded[SYMBOLS];
uint16_t table[1 << TABLE_BITS];
uint32_t limits[LONGEST + 1];
int32_t offsets[LONGEST + 1];

void prepare(void)
{
	uint32_t code = 0, symbol = 0;

	for (int length = 1; length <= LONGEST; length++, code *= 2) {
		offsets[length] = (int32_t)(symbol - code);
		for (int n = 0; n < counts[length]; n++, code++, symbol++)
			for (int rest = 0;
			     length <= TABLE_BITS && rest < 1 << (TABLE_BITS - length); rest++)
				table[code << (TABLE_BITS - length) | rest] = symbol << 8 | length;
		limits[length] = length == LONGEST ? 1 << LONGEST : code;
	}
	for (unsigned int n = 0; n < sizeof(stream); n++)
		stream[n] = rand() >> 8;
}

long compute(void)
{
	const uint8_t *in = stream;
	uint64_t bits = 0;
	unsigned int held = 0;

	for (int n = 0; n < SYMBOLS; n++) {
		unsigned int entry, length;

		if (held < LONGEST) {
			bits |= (uint64_t)(in[0] << 8 | in[1]) << (48 - held);
			in += 2;
			held += 16;
		}
		entry = table[bits >> (64 - TABLE_BITS)];
		length = entry & 0xff;
		if (length) {
			decoded[n] = entry >> 8;
		} else {
			for (length = TABLE_BITS + 1; bits >> (64 - length) >= limits[length];)
				length++;
			decoded[n] = (bits >> (64 - length)) + offsets[length];
		}
		bits <<= length;
		held -= length;
	}
	return in - stream;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A lexer's inner loops: it hashes names, converts numbers and skips blanks. Both the kind and the
 * length of each token come from the data, and the time is spread over several small blocks.
 */
#include <stdint.h>
#include <stdlib.h>

#define TOKENS 160
#define LONGEST 8

_Alignas(64) char source[TOKENS * (LONGEST + 1) + 1];
/* A name's FNV-1a hash, a number's value, or an operator's character. */
_Alignas(64) uint32_t tokens[TOKENS];

void prepare(void)
{
	char *out = source;

	for (int n = 0; n < TOKENS; n++) {
		int drawn = rand() >> 8, kind = drawn & 3, length = 1 + (drawn >> 2) % LONGEST;

		if (kind == 0)
			*out++ = "+-*/=(),"[length - 1];
		for (int i = 0; kind && i < length; i++)
			*out++ = (char)(kind == 1 ? '0' + rand() % 10 : 'a' + rand() % 26);
		if (kind)
			*out++ = ' ';
	}
	*out = 0;
}

static inline int is_within(char character, char first, char last)
{
	return character >= first && character <= last;
}

unsigned long compute(void)
{
	const char *in = source;
	uint32_t *out = tokens;
	unsigned long sum = 0;

	while (*in) {
		uint32_t token;

		if (*in == ' ') {
			in++;
			continue;
		}
		if (is_within(*in, 'a', 'z')) {
			for (token = 2166136261; is_within(*in, 'a', 'z'); in++)
				token = (token ^ (uint8_t)*in) * 16777619;
		} else if (is_within(*in, '0', '9')) {
			for (token = 0; is_within(*in, '0', '9'); in++)
				token = 10 * token + (*in - '0');
		} else {
			token = (uint8_t)*in++;
		}
		*out++ = token;
		sum += token;
	}
	return sum;
}

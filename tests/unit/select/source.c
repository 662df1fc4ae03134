// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/select/source.h"

#include "base/random.h"

#define VARIABLES 8

/* $0 to $9 stand for variables, $k for a constant, $s for a shift, and $i for an index. */
static const char *const single[] = {
	"$0 = a[$i];",
	"$0 = b[$i];",
	"out[$i] = $0;",
	"$0 += table[$1 & 3] ^ counts[$i];",
	"counts[$i] = $0;",
	"$0 = $1 * $2 + $k;",
	"$0 = $1 * $k - $2;",
	"$0 ^= $1 & ~$2;",
	"$0 = ($1 & $k) | $2 >> $s;",
	"$0 = $1 << $s | $2 >> (64 - $s);",
	"$0 ^= $1 << $s | $1 >> (64 - $s);",
	"$0 = (long)$1 >> $s;",
	"$0 += $1 << ($2 & 63);",
	"$0 += (unsigned)$1 >> ($2 & 31);",
	"$0 = (unsigned)$1 * (unsigned)$2 + (unsigned)$3;",
	"$0 += (int)$1 >> $s / 2;",
	"$0 ^= (unsigned char)($1 + $2) + (short)$3;",
	"((unsigned char *)out)[$i] = $0, $1 += ((const unsigned short *)a)[$i];",
	"$0 = __builtin_bswap64($1) + __builtin_bswap32($2);",
	"$0 = $1 < $2 ? $3 : $0;",
	"$0 = (long)$1 <= (long)$2 ? $3 : $k;",
	"$0 += $1 == $2;",
	"$0 -= $1 >= $k;",
	"$0 += c * $k;",
	"m = -c; __asm__(\"\" : \"+r\"(m)); $0 = ($1 & m) | ($0 & ~m); $2 ^= ($2 ^ $3) & m;",
	"m = c - 1; $0 &= m; $1 += $k & m;",
	"w = (wide)$0 * $1 + (wide)$2 * $3 + $4; $0 = w >> $s; $1 = w & $k;",
	"w += (wide)$0 * $k; $1 = w; w >>= $s;",
	"w = ((wide)$0 << 64 | $1) - ((wide)$2 << $s); $0 = w >> 64; $1 = w;",
	"w = (__int128)(long)$0 * (long)$1; $2 = (__int128)w >> (64 + $s); $3 = w;",
	"p = (wide)$0 * $1; w += p; $2 += w < p; $3 = w; $4 = w >> 64;",
	"w = (wide)$0 * $k + $0; $1 = w; $2 += w >> 64;",
};

/* One limb of a chain or a row each, on $0 and $1. A row's factor is m, and its carry h. */
static const char *const limbs[] = {
	"w = (wide)$0 + $1 + c; $0 = w; c = w >> 64;",
	"w = (wide)$0 + $k + c; $0 = w; c = w >> 64;",
	"w = (wide)$0 - $1 - c; $0 = w; c = (w >> 64) & 1;",
	"w = (wide)$0 - $k - c; $0 = w; c = (unsigned char)-(signed char)(w >> 64);",
	"c = __builtin_ia32_addcarryx_u64(c, $0, $1, &$0);",
	"c = SUBTRACT(c, $0, $1, &$0);",
	"d = __builtin_add_overflow($0, $1, &$0); c = d | __builtin_add_overflow($0, c, &$0);",
	"d = __builtin_sub_overflow($0, $k, &$0); c = d + __builtin_sub_overflow($0, c, &$0);",
	"m = $0 + c; c = m < c; $0 = m + $1; c += $0 < m;",
	"d = $0 < $1; $0 -= $1; d |= $0 < c; $0 -= c; c = d;",
	"w = (wide)m * a[$i] + $0 + h; $0 = w; h = w >> 64;",
	"w = (wide)m * a[$i] + out[$i] + h; out[$i] = w; h = w >> 64;",
	"w = (wide)m * $k + h + $0; $0 = w; h = w >> 64;",
	("w = (wide)m * $1; d = w; w >>= 64; w += __builtin_add_overflow(d, $0, &d); "
	 "h = w + __builtin_add_overflow(d, h, &$0);"),
};

static u64 draw_constant(struct random *random)
{
	u64 power = BIT(random_below(random, 64));
	const u64 constants[] = { 0,	     1,	     19,	 power,	      power - 1,
				  power - 1, -power, UINT64_MAX, 1 - BIT(32), random_next(random) };

	return constants[random_below(random, ARRAY_SIZE(constants))];
}

static void expand(struct random *random, const char *pattern, size_t first, size_t step,
		   struct buffer *text)
{
	u64 shift = 1 + random_below(random, 63);

	for (const char *next = pattern; *next; next++) {
		if (*next != '$')
			buffer_append(text, next, 1);
		else if (*++next == 'k')
			buffer_printf(text, "%#" PRIx64 "ull", draw_constant(random));
		else if (*next == 's')
			buffer_printf(text, "%" PRIu64, shift);
		else if (*next == 'i')
			buffer_printf(text, "%" PRIu64, random_below(random, SOURCE_WORDS));
		else
			buffer_printf(text, "v%zu", (first + step * (*next - '0')) % VARIABLES);
	}
	buffer_printf(text, "\n");
}

static void draw_statements(struct random *random, size_t most, struct buffer *text)
{
	for (size_t left = 1 + random_below(random, most); left; left--) {
		size_t first = random_below(random, VARIABLES),
		       step = 1 + 2 * random_below(random, 4);
		const char *limb = limbs[random_below(random, ARRAY_SIZE(limbs))];

		if (random_below(random, 2)) {
			expand(random, single[random_below(random, ARRAY_SIZE(single))], first,
			       step, text);
			continue;
		}
		expand(random, random_below(random, 4) ? "c = h = 0; m = $0;" : "m = $1;", first,
		       step, text);
		for (size_t count = 2 + random_below(random, 4); count; count--)
			expand(random, limb, first++, 4, text);
		if (random_below(random, 3))
			expand(random, random_below(random, 2) ? "$0 += c + h;" : "$0 = c ^ h;",
			       first, step, text);
	}
}

void source_draw(u64 seed, struct buffer *text)
{
	static const char *const openings[] = {
		"{", "#pragma GCC unroll 1\nfor (word i = 0; i < rounds; i++) {",
		"if (v0 & v3 & 1) {"
	};
	struct random random = { scramble(seed) };

	buffer_printf(text,
		      "typedef unsigned long long word;\ntypedef unsigned __int128 wide;\n"
		      "#ifdef __clang__\n#define SUBTRACT __builtin_ia32_subborrow_u64\n"
		      "#else\n#define SUBTRACT __builtin_ia32_sbb_u64\n#endif\n"
		      "static const word table[] = { 3, 5, 7, 11 };\nword counts[%d];\n"
		      "word f(word *out, const word *a, const word *b, word rounds)\n{\n"
		      "word c = 0, d, h = 0, m = 0;\nwide p, w = 0;\n",
		      SOURCE_WORDS);
	for (int i = 0; i < VARIABLES; i++)
		buffer_printf(text, "word v%d = %c[%d];\n", i, "ab"[i % 2], i);
	draw_statements(&random, 6, text);
	for (size_t left = random_below(&random, 3); left; left--) {
		buffer_printf(text, "%s\n", openings[random_below(&random, ARRAY_SIZE(openings))]);
		draw_statements(&random, 4, text);
		buffer_printf(text, "}\n");
	}
	for (int i = 1; i < VARIABLES; i++)
		buffer_printf(text, "out[%d] = v%d;\n", i, i);
	buffer_printf(text, "return v0;\n}\n");
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* From an instruction as the manuals write it, such as "add r64, imm8", to one that assembles. */
#include <ctype.h>
#include <strings.h>

#include "target/chains.h"

/* A register's name takes a number, so that none comes twice. A constant needs its whole width. */
static const struct kind {
	const char *name, *text;
	const char *after_number; /* NULL if it takes none */
} kinds[] = {
	{ "r8", "r1", "b" },
	{ "r16", "r1", "w" },
	{ "r32", "r1", "d" },
	{ "r64", "r1", "" },
	{ "r/m8", "r1", "b" },
	{ "r/m16", "r1", "w" },
	{ "r/m32", "r1", "d" },
	{ "r/m64", "r1", "" },
	{ "xmm", "xmm", "" },
	{ "ymm", "ymm", "" },
	{ "zmm", "zmm", "" },
	{ "mm", "mm", "" },
	{ "k", "k", "" },
	{ "m", "[rsi]" },
	{ "m8", "byte ptr [rsi]" },
	{ "m16", "word ptr [rsi]" },
	{ "m32", "dword ptr [rsi]" },
	{ "m64", "qword ptr [rsi]" },
	{ "m128", "xmmword ptr [rsi]" },
	{ "m256", "ymmword ptr [rsi]" },
	{ "m512", "zmmword ptr [rsi]" },
	/* Of a register or memory, as in "ymm3/m256", the register is taken. */
	{ "/m8", "" },
	{ "/m16", "" },
	{ "/m32", "" },
	{ "/m64", "" },
	{ "/m128", "" },
	{ "/m256", "" },
	{ "/m512", "" },
	{ "imm", "3" },
	{ "imm8", "3" },
	{ "imm16", "0x1234" },
	{ "imm32", "0x12345" },
	{ "imm64", "0x123456789a" },
};

static const struct kind *find_kind(const char *word, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strlen(kinds[i].name) == length && !strncasecmp(kinds[i].name, word, length))
			return &kinds[i];
	return NULL;
}

static size_t word_length(const char *form)
{
	size_t length = strncasecmp(form, "r/m", 3) ? 1 : 3;

	while ((isalnum((u8)*form) || *form == '/') && isalnum((u8)form[length]))
		length++;
	return length;
}

void chains_spell_form(const char *form, struct buffer *text)
{
	bool is_att = strchr(form, '%');
	int number = 0;

	for (size_t length; *form; form += length) {
		const struct kind *kind;

		length = word_length(form);
		kind = is_att ? NULL : find_kind(form, length);
		if (!kind)
			buffer_append(text, form, length);
		else if (kind->after_number)
			buffer_printf(text, "%s%d%s", kind->text, ++number, kind->after_number);
		else
			buffer_printf(text, "%s", kind->text);
	}
}

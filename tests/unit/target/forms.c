// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/target/forms.h"

#include "base/table.h"
#include "target/semantics.h"
#include "target/x86/decode.h"
#include "target/x86/zydis.h"

#define PREFIXES 6

struct fields {
	u8 extension; /* R, X and B */
	u8 third, modrm, rest[INSN_MAX_LENGTH];
	bool has_rex, is_short_address;
};

static bool decode_form(const struct form *form, const struct fields *fields, struct insn *insn)
{
	static const char *const prefixes[PREFIXES] = { "",	"\x66",	    "\xf3",
							"\xf2", "\x66\xf3", "\x66\xf2" };
	static const char *const escapes[] = { "", "\x0f", "\x0f\x38", "\x0f\x3a" };
	u8 bytes[3 * INSN_MAX_LENGTH], *at = bytes,
				       first = (~fields->extension & 7) << 5 | form->map;
	u8 second = form->is_wide << 7 | (~fields->third & 15) << 3 | form->prefix;

	if (fields->is_short_address)
		*at++ = 0x67;
	if (form->kind == FORM_LEGACY) {
		at = (u8 *)stpcpy((char *)at, prefixes[form->prefix]);
		if (form->is_wide || fields->has_rex)
			*at++ = 0x40 | form->is_wide << 3 | fields->extension;
		at = (u8 *)stpcpy((char *)at, escapes[form->map]);
	} else if (form->kind == FORM_VEX) {
		at = mempcpy(at, (u8[]){ 0xc4, first, second | form->length << 2 }, 3);
	} else {
		at = mempcpy(at,
			     (u8[]){ 0x62, first | 0x10, second | 4,
				     form->length << 5 | form->is_broadcast << 4 | 8 },
			     4);
	}
	*at++ = form->opcode;
	*at++ = fields->modrm;
	memcpy(at, fields->rest, INSN_MAX_LENGTH);
	return x86_decode(bytes, INSN_MAX_LENGTH, insn);
}

static bool is_prefix(u8 byte)
{
	return byte / 16 == 4 || IS_AMONG(byte, 0x0f, 0x26, 0x2e, 0x36, 0x3e, 0x62, 0x64, 0x65,
					  0x66, 0x67, 0x8f, 0xc4, 0xc5, 0xf0, 0xf2, 0xf3);
}

static bool is_runnable(const struct insn *insn)
{
	return !insn->is_opaque && insn->flow == FLOW_NEXT &&
	       (!insn->barrier || semantics_are_known(insn));
}

static void try_form(struct forms *forms, struct table *seen, struct form form, bool are_known)
{
	struct fields fields = { .modrm = (form.is_memory ? 0x06 : 0xc6) | form.reg << 3 };
	struct insn insn;
	u64 key;

	if (!decode_form(&form, &fields, &insn) || !is_runnable(&insn))
		return;
	key = hash_with(insn.opcode, form.kind << 16 | form.map << 8 | form.opcode);
	for (int i = 0; i < insn.operand_count; i++)
		key = hash_with(key, insn.operands[i].kind << 16 | insn.operands[i].bits);
	key = hash_with(key, form.kind ? form.length << 1 | form.is_wide : 0);
	if (table_find(seen, &key) >= 0)
		return;
	table_add(seen, &key);
	form.mnemonic = insn.opcode;
	form.is_known = semantics_are_known(&insn);
	fields.third = 1;
	form.has_third = decode_form(&form, &fields, &insn);
	if (form.is_known == are_known)
		vec_push(&forms->all, form);
}

static unsigned int take(unsigned int *number, unsigned int limit)
{
	unsigned int digit = *number % limit;

	*number /= limit;
	return digit;
}

struct forms forms_list(bool are_known)
{
	struct table seen = { sizeof(u64) };
	struct forms forms = { 0 };

	for (int kind = FORM_LEGACY; kind <= FORM_EVEX; kind++)
		for (unsigned int i = 0;; i++) {
			struct form form = { kind };
			unsigned int rest = i;

			form.reg = take(&rest, 8);
			form.is_memory = take(&rest, 2);
			form.is_broadcast = take(&rest, kind == FORM_EVEX ? 2 : 1);
			form.is_wide = take(&rest, 2);
			form.length = take(&rest, kind + 1);
			form.prefix = take(&rest, kind ? 4 : PREFIXES);
			form.opcode = take(&rest, 256);
			form.map = rest + !!kind;
			if (form.map > 3)
				break;
			/* Few opcodes of the newer kinds extend into ModRM. */
			if (kind && form.reg != 1 && !IS_AMONG(form.opcode, 0x71, 0x72, 0x73, 0xf3))
				continue;
			if (form.map || form.opcode == 0x8f || !is_prefix(form.opcode))
				try_form(&forms, &seen, form, are_known);
		}
	table_free(&seen);
	return forms;
}

static u8 draw_byte(struct random *random)
{
	static const u8 edges[] = { 0,	0,  1,	1,  7,	8,   15,  16,  17,
				    31, 32, 33, 63, 64, 127, 128, 255, 255 };

	return random_below(random, 2) ? random_next(random)
				       : edges[random_below(random, ARRAY_SIZE(edges))];
}

bool form_draw(const struct form *form, u64 seed, bool is_crowded, struct insn *insn)
{
	struct random random = { seed };
	unsigned int registers = is_crowded ? 4 : 8;
	u8 reg = random_below(&random, registers), rm = random_below(&random, registers);
	u8 mod = is_crowded ? 1 : random_below(&random, 3),
	   third = random_below(&random, is_crowded ? 4 : 16);
	struct fields fields = { .third = form->has_third ? third : 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields.rest); i++)
		fields.rest[i] = draw_byte(&random);
	if (!is_crowded) {
		fields.extension = random_below(&random, 8);
		fields.has_rex = random_below(&random, 2);
		fields.is_short_address =
			form->mnemonic == MNEMONIC(LEA) && !random_below(&random, 4);
	} else if (form->is_memory && form->mnemonic != MNEMONIC(LEA)) {
		rm = RSI;
		fields.rest[0] =
			form->kind == FORM_EVEX ? 0 : fields.rest[0] & (seed % 4 ? 0x30 : 0x1f);
	}
	fields.modrm = (form->is_memory ? mod : 3) << 6 | reg << 3 | rm;
	if (!decode_form(form, &fields, insn) || insn->opcode != form->mnemonic) {
		fields.modrm = (fields.modrm & 0xc7) | form->reg << 3;
		if (!decode_form(form, &fields, insn) || insn->opcode != form->mnemonic)
			return false;
	}
	return is_runnable(insn) && semantics_are_known(insn) == form->is_known;
}

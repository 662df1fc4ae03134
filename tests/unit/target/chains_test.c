// SPDX-License-Identifier: GPL-2.0-or-later
/* Chains are judged by the decoder's account of what each instruction reads and writes. */
#include <stdio.h>

#include "target/chains.h"
#include "target/target.h"
#include "tests/unit/unit.h"
#include "toolchain/snippet_text.h"

#define ROUNDS 4

static const struct form {
	const char *text;
	const char *inputs; /* of its chains; a bound has a '<' */
} forms[] = {
	{ "add r64, r64", "operand 1,operand 2," },
	{ "xor r8, r8", "operand 1,operand 2," },
	{ "adc r32, imm8", "operand 1," },
	{ "imul r64, r64, imm32", "operand 2," },
	{ "mul r64", "operand 1,rax," },
	{ "div m32", "rax,address," },
	{ "mulx r64, r64, r64", "operand 3,rdx," },
	{ "shl r32, cl", "operand 1,rcx," },
	{ "cmovz r64, r64", "operand 1,operand 2," },
	{ "cmp r64, m64", "operand 1,address," },
	{ "lea r64, [r64+r64*4+8]", "base,index," },
	{ "movzx r32, byte ptr fs:[r64+r64*2+100]", "address," },
	{ "mov m64, r64", "" },
	{ "vpmulld ymm, ymm, ymm", "operand 2,operand 3," },
	{ "vpxor xmm, xmm, m128", "operand 2,address<," },
	{ "vfmadd231ps ymm, ymm, ymm", "operand 1,operand 2,operand 3," },
	{ "pblendvb xmm, xmm, xmm0", "operand 1,operand 2,xmm0," },
	{ "pmovmskb r32, xmm", "operand 2<," },
	{ "ucomisd xmm, xmm", "operand 1<,operand 2<," },
	{ "vaddps zmm{k}, zmm, zmm", "operand 1,mask<,operand 2,operand 3," },
	{ "vpmullq zmm, zmm, m512", "operand 2,address<," },
	{ "vpcmpeqd k, zmm, zmm", "operand 2<,operand 3<," },
	{ "kandw k, k, k", "operand 2,operand 3," },
};

/* The most copies on one path of dependencies, through registers and flags. */
static u32 longest_path(const struct snippet *snippet, u16 opcode)
{
	u32 depths[REG_LIMIT + FLAG_LIMIT] = { 0 }, longest = 0;
	struct insn insn;

	for (int round = 0; round < ROUNDS; round++) {
		for (size_t at = 0; at < snippet->body.size; at += insn.length) {
			u32 depth = 0;

			CHECK(isa.decode(snippet->body.bytes + at, snippet->body.size - at, &insn));
			regset_for_each(reg, insn.reads | (insn.merges & ANY_REGISTER))
				depth = MAX(depth, depths[reg]);
			depth += insn.opcode == opcode;
			regset_for_each(reg, insn.writes)
				depths[reg] = depth;
			longest = MAX(longest, depth);
		}
	}
	return longest;
}

static void check_form(const struct form *form, const struct insn *insn)
{
	struct buffer inputs = { 0 };
	struct chains chains;

	fprintf(stderr, "%s\n", form->text);
	CHECK(!chains_build(insn, &chains));
	vec_for_each(chain, &chains.dependent) {
		buffer_printf(&inputs, "%s%s,", chain->input, chain->is_bound ? "<" : "");
		CHECK(longest_path(&chain->snippet, insn->opcode) == ROUNDS * chain->snippet.units);
	}
	CHECK(equals(buffer_text(&inputs), form->inputs));
	CHECK(chains.independent.units >= 5);
	CHECK(longest_path(&chains.independent, insn->opcode) <= ROUNDS);
	chains_free(&chains);
	buffer_free(&inputs);
}

TEST(dependent_copies_form_one_path_and_independent_ones_none)
{
	struct buffer text = { 0 }, code = { 0 };
	size_t at = 0;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		chains_spell_form(forms[i].text, &text);
		buffer_printf(&text, "\n");
	}
	CHECK(!snippet_assemble("the forms", buffer_text(&text), &code));
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct insn insn;

		CHECK(isa.decode(code.bytes + at, code.size - at, &insn));
		check_form(&forms[i], &insn);
		at += insn.length;
	}
	buffer_free(&text);
	buffer_free(&code);
}

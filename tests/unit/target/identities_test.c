// SPDX-License-Identifier: GPL-2.0-or-later
/* Ways of writing one computation must give one term, since the checker compares numbers. */
#include <stdio.h>

#include "object/object.h"
#include "target/x86/decode.h"
#include "tests/unit/sched/blocks.h"
#include "tests/unit/target/model.h"
#include "tests/unit/unit.h"

#define A REG(RAX)
#define AD (REG(RAX) | REG(RDX))
#define V REG(XMM0)
#define ZS (REG(FLAG_ZERO) | REG(FLAG_SIGN))
#define MEMORY REG(REGISTER_END)
#define DIFFERS REG(REGISTER_END + 1)

/* In Intel's syntax. The names a to d stand for rax to rdx, and m for memory, at each width. */
static const struct identity {
	const char *one, *other;
	regset results;
} identities[] = {
#define SWAPPED(op)                                             \
	{                                                       \
		op " a,b", "xchg a,b;" op " a,b", A | ALL_FLAGS \
	}
#define LOADED(op)                                             \
	{                                                      \
		op " a,m", "mov c,m;" op " a,c", A | ALL_FLAGS \
	}
#define IN_PLACE(op, rest)                                                           \
	{                                                                            \
		op " m" rest, "mov c,m;" op " c" rest ";mov m,c", MEMORY | ALL_FLAGS \
	}
#define TESTED(op)                                \
	{                                         \
		op " a,b", op " a,b;test a,a", ZS \
	}
#define BINARY(op) LOADED(op), IN_PLACE(op, ",b"), TESTED(op)
#define VECTOR(op)                                                                   \
	{                                                                            \
		op " ymm0,ymm1,[rsi]", "vmovdqu ymm5,[rsi];" op " ymm0,ymm1,ymm5", V \
	}
#define COMMUTES(op)                                          \
	VECTOR(op),                                           \
	{                                                     \
		op " ymm0,ymm1,ymm2", op " ymm0,ymm2,ymm1", V \
	}
#define OPPOSITE(yes, no)                                                              \
	{ "cmp c,d;cmov" yes " a,b", "cmp c,d;cmov" no " b,a;mov a,b", A },            \
	{                                                                              \
		"set" yes " al;movzx eax,al", "set" no " cl;movzx eax,cl;xor eax,1", A \
	}
	SWAPPED("add"),
	SWAPPED("adc"),
	SWAPPED("adcx"),
	SWAPPED("adox"),
	SWAPPED("and"),
	SWAPPED("or"),
	SWAPPED("xor"),
	SWAPPED("imul"),
	BINARY("add"),
	BINARY("adc"),
	BINARY("sub"),
	BINARY("sbb"),
	BINARY("and"),
	BINARY("or"),
	BINARY("xor"),
	LOADED("imul"),
	LOADED("cmovl"),
	LOADED("popcnt"),
	LOADED("bsf"),
	LOADED("crc32"),
	IN_PLACE("neg", ""),
	IN_PLACE("shl", ",3"),
	IN_PLACE("rcl", ",1"),
	IN_PLACE("bts", ",37"),
	OPPOSITE("b", "ae"),
	OPPOSITE("e", "ne"),
	OPPOSITE("be", "a"),
	OPPOSITE("l", "ge"),
	OPPOSITE("le", "g"),
	OPPOSITE("s", "ns"),
	OPPOSITE("o", "no"),
	OPPOSITE("p", "np"),
	{ "test a,b", "test b,a", ALL_FLAGS },
	{ "mul b", "xchg a,b;mul b", AD | ALL_FLAGS },
	{ "imul b", "xchg a,b;imul b", AD | ALL_FLAGS },
	{ "mul b", "mov d,b;mulx d,a,a", AD },
	{ "mul b", "mov d,a;mulx d,d,b", REG(RDX) },
	{ "mul b", "imul a,b", A },
	{ "div m", "mov c,m;div c", AD | ALL_FLAGS },
	{ "pdep a,b,m", "mov c,m;mov d,b;pdep b,d,c;mov a,b", A },
	{ "add a,b", "lea a,[rax+rbx]", A },
	{ "inc a", "add a,1", A },
	{ "dec a", "lea a,[rax-1]", A },
	{ "sub a,100", "add a,-100", A },
	{ "shl a,3", "imul a,a,8", A },
	{ "shl a,3", "lea a,[rax*8]", A },
	{ "add a,a", "shl a,1", A },
	{ "imul a,b,9", "lea a,[rbx+rbx*8]", A },
	{ "imul a,b,19", "mov a,19;imul a,b", A },
	{ "rol a,8", "ror a,bits-8", A },
	{ "ror a,13", "rorx a,a,13", A },
	{ "rol a,13", "shld a,a,13", A },
	{ "ror a,cl", "shrd a,a,cl", A },
	{ "rol a,16", "mov b,a;shl a,16;shr b,bits-16;or a,b", A },
	{ "shl a,cl", "shlx a,a,c", A },
	{ "shr a,cl", "shrx a,a,c", A },
	{ "sar a,cl", "sarx a,a,c", A },
	{ "mov ecx,ebx;shl a,cl", "shlx a,a,b", A },
	{ "shld a,b,13", "shl a,13;shr b,bits-13;or a,b", A },
	{ "shrd a,b,8", "shr a,8;shl b,bits-8;or b,a;mov a,b", A },
	{ "andn a,b,c", "not b;and b,c;mov a,b", A | ZS },
	{ "add a,b;adc c,d", "clc;adcx a,b;adcx c,d", A | REG(RCX) | REG(FLAG_CARRY) },
	{ "add a,b;adc c,d;setc dl;movzx edx,dl", "test a,a;adox a,b;adox c,d;seto bl;movzx edx,bl",
	  AD },
	{ "add a,b;adc c,d", "add a,b;setc bl;add bl,255;adc c,d", REG(RCX) | REG(FLAG_CARRY) },
	{ "sbb a,a", "sbb b,b;mov a,b", A | ALL_FLAGS },
	{ "xor a,a", "mov a,0", A },
	{ "xor a,a", "xor b,b", ALL_FLAGS },
	{ "and a,0xff", "movzx eax,al", A },
	{ "and a,0xffff", "movzx eax,ax", A },
	{ "or al,bl;or al,cl;or al,dl;or al,sil;movzx eax,al",
	  "or bl,al;or bl,cl;or bl,dl;or bl,sil;movzx eax,bl", A },
	{ "add al,bl", "add al,bl;test al,al", ZS },
	{ "nop", "vmovq xmm3,rax;xor eax,eax;vmovq rax,xmm3", A },
	{ "nop", "push rax;xor eax,eax;pop rax", A | REG(RSP) },
	{ "nop", "movups [rsp-16],xmm0;pxor xmm0,xmm0;movups xmm0,[rsp-16]", V },
	{ "vaddps ymm0,ymm1,ymm2",
	  "vmovups [rsp-32],ymm1;vmovups ymm17,[rsp-32];vaddps ymm0,ymm17,ymm2", V },
	{ "addsd xmm0,[rsi]", "movsd xmm4,[rsi];addsd xmm0,xmm4", V },
	{ "vfmadd231ss xmm0,xmm1,[rsi]", "vmovss xmm4,[rsi];vfmadd231ss xmm0,xmm1,xmm4", V },
	{ "ucomisd xmm0,[rsi]", "movsd xmm4,[rsi];ucomisd xmm0,xmm4", ALL_FLAGS },
	{ "cvtsi2sd xmm1,b;movq rax,xmm1", "cvtsi2sd xmm2,b;movq rax,xmm2", A },
	{ "vpmovzxbd ymm0,[rsi]", "vmovq xmm4,[rsi];vpmovzxbd ymm0,xmm4", V },
	{ "vpmovsxbq zmm0,[rsi]", "vmovq xmm4,[rsi];vpmovsxbq zmm0,xmm4", V },
	{ "vpmovzxbd zmm0,[rsi]", "vmovups xmm4,[rsi];vpmovzxbd zmm0,xmm4", V },
	{ "vcvtps2pd zmm0,[rsi]", "vmovups ymm4,[rsi];vcvtps2pd zmm0,ymm4", V },
	{ "vmovddup zmm0,[rsi]", "vmovups zmm4,[rsi];vmovddup zmm0,zmm4", V },
	{ "pinsrb xmm0,[rsi],5", "mov cl,[rsi];pinsrb xmm0,ecx,5", V },
	COMMUTES("vpaddb"),
	COMMUTES("vpaddd"),
	COMMUTES("vpaddq"),
	COMMUTES("vpmullw"),
	COMMUTES("vpmulld"),
	COMMUTES("vpmuludq"),
	COMMUTES("vpcmpeqw"),
	COMMUTES("vpand"),
	COMMUTES("vpor"),
	COMMUTES("vxorps"),
	COMMUTES("vpminud"),
	COMMUTES("vpmaddwd"),
	COMMUTES("vpmuldq"),
	COMMUTES("vpavgb"),
	COMMUTES("vpaddusw"),
	VECTOR("vpshufb"),
	VECTOR("vmulpd"),
	VECTOR("vaesenc"),
	{ "vpternlogq ymm0,ymm1,ymm2,0x96", "vpxor ymm1,ymm1,ymm2;vpxor ymm0,ymm0,ymm1", V },
	{ "vpternlogd ymm0,ymm1,ymm2,0xd2", "vpandn ymm1,ymm1,ymm2;vpxor ymm0,ymm0,ymm1", V },
	{ "vprolq ymm0,ymm1,5", "vpsllq ymm2,ymm1,5;vpsrlq ymm1,ymm1,59;vpor ymm0,ymm1,ymm2", V },
	{ "vprord xmm0,xmm1,7;vpextrd eax,xmm0,1", "vpextrd eax,xmm1,1;ror eax,7", A },
	{ "vpaddd zmm0,zmm1,[rsi]{1to16}", "vpbroadcastd zmm3,[rsi];vpaddd zmm0,zmm1,zmm3", V },
	{ "vpermq zmm1,zmm1,27;vextracti64x4 ymm0,zmm1,1",
	  "vextracti64x4 ymm0,zmm1,1;vpermq ymm0,ymm0,27", V },
	{ "vpaddd zmm0{k1},zmm1,zmm2", "vmovups zmm4,zmm2;vpaddd zmm0{k1},zmm1,zmm4", V },

	{ "sub a,b", "xchg a,b;sub a,b", A | DIFFERS },
	{ "bt m,b", "mov c,m;bt c,b", REG(FLAG_CARRY) | DIFFERS },
	{ "movss xmm0,[rsi]", "movss xmm4,[rsi];movss xmm0,xmm4", V | DIFFERS },
	{ "insertps xmm0,[rsi],0x40", "movss xmm4,[rsi];insertps xmm0,xmm4,0x40", V | DIFFERS },
	{ "movlps xmm0,[rsi]", "movq xmm4,[rsi];movhlps xmm0,xmm4", V | DIFFERS },
	{ "vaddps ymm0,ymm1,ymm2", "vaddps ymm0,ymm2,ymm1", V | DIFFERS },
	{ "vpsubusb ymm0,ymm1,ymm2", "vpsubusb ymm0,ymm2,ymm1", V | DIFFERS },
	{ "vpaddd zmm0{k1},zmm1,zmm2", "vpaddd zmm0{k2},zmm1,zmm2", V | DIFFERS },
	{ "vpaddd zmm0{k1},zmm1,zmm2", "vpaddd zmm0{k1}{z},zmm1,zmm2", V | DIFFERS },
	{ "vpaddd zmm0{k1},zmm1,zmm2", "vpaddd zmm3{k1},zmm1,zmm2;vmovups zmm0,zmm3", V | DIFFERS },
	{ "vaddps zmm0,zmm1,zmm2", "vaddps zmm0,zmm1,zmm2,{rn-sae}", V | DIFFERS },
	{ "vaddps zmm0,zmm1,zmm2,{rz-sae}", "vaddps zmm0,zmm1,zmm2,{rn-sae}", V | DIFFERS },
	{ "vpgatherdd ymm0,[rsi+ymm1*4],ymm2", "vpgatherdd ymm0,[rsi+ymm1*8],ymm2", V | DIFFERS },
	{ "mov a,fs:[rsi]", "mov a,gs:[rsi]", A | DIFFERS },
};

static void print_at_width(struct buffer *unit, const char *text, unsigned int bits)
{
	for (size_t length; *text; text += length) {
		length = MAX(strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789"), 1);
		if (length == 1 && strchr("abcd", *text))
			buffer_printf(unit, "%c%cx", bits == 64 ? 'r' : 'e', *text);
		else if (length == 1 && *text == 'm')
			buffer_printf(unit, "%cword ptr [rsi+8]", bits == 64 ? 'q' : 'd');
		else if (starts_with(text, "bits"))
			buffer_printf(unit, "%u", bits);
		else
			buffer_printf(unit, "%.*s", (int)length, text);
	}
	buffer_printf(unit, "\nret\n");
}

static const u8 *run(struct model *model, const u8 *code)
{
	struct insn insn;

	for (;; code += insn.length) {
		CHECK(x86_decode(code, INSN_MAX_LENGTH, &insn));
		if (insn.flow == FLOW_RETURN)
			return code + insn.length;
		CHECK(semantics_execute(&model->cpu, &insn, ALL_FLAGS));
	}
}

static bool are_same(const struct model *a, const struct model *b, regset results)
{
	bool is_same = !(results & MEMORY) || !memcmp(a->stores, b->stores, sizeof(a->stores));

	regset_for_each(reg, results & ALL_REGISTERS)
		is_same &= !memcmp(a->cpu.registers[reg], b->cpu.registers[reg],
				   sizeof(a->cpu.registers[reg]));
	regset_for_each(flag, results & ALL_FLAGS)
		is_same &= a->cpu.flags[flag - REG_LIMIT] == b->cpu.flags[flag - REG_LIMIT];
	return is_same;
}

/* Operands that are themselves sums, logic or narrow values take other paths to the normal form. */
static const char *const openings[] = {
	"nop",
	"add rax,r8;lea rbx,[r9+r10*2+5];sub rcx,r8;add rdx,rax",
	"xor rax,r8;and rbx,r9;or rcx,r10;xor rdx,rax;xor rax,r11",
	"add eax,r8d;xor ebx,eax;movsx rcx,r9w;shr rdx,40",
};

static struct object *assemble(void)
{
	struct buffer unit = { 0 };

	buffer_printf(&unit, ".section .text.all,\"ax\"\n.intel_syntax noprefix\n");
	for (size_t i = 0; i < ARRAY_SIZE(openings); i++)
		print_at_width(&unit, openings[i], 64);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(identities); i++) {
		print_at_width(&unit, identities[i / 2].one, 32 << i % 2);
		print_at_width(&unit, identities[i / 2].other, 32 << i % 2);
	}
	buffer_printf(&unit, ".att_syntax\n.zero %d\n", INSN_MAX_LENGTH);
	return blocks_assemble(&unit);
}

TEST(equal_computations_get_one_term)
{
	struct object *object = assemble();
	const u8 *code = object_find_section(object, ".text.all")->bytes.bytes;
	static struct model starts[ARRAY_SIZE(openings)], one, other;
	struct terms terms = { 0 };
	int faults = 0;

	for (size_t i = 0; i < ARRAY_SIZE(openings); i++) {
		model_start(&starts[i], &terms);
		code = run(&starts[i], code);
	}
	for (size_t i = 0; i < 2 * ARRAY_SIZE(identities); i++) {
		const struct identity *identity = &identities[i / 2];
		const u8 *first = code;

		for (size_t start = 0; start < ARRAY_SIZE(openings); start++) {
			one = other = starts[start];
			code = run(&other, run(&one, first));
			if (are_same(&one, &other, identity->results) ==
			    !(identity->results & DIFFERS))
				continue;
			printf("%s | %s: wrong at %d bits after opening %zu\n", identity->one,
			       identity->other, 32 << i % 2, start);
			faults++;
		}
	}
	CHECK(!faults);
	terms_free(&terms);
	object_free(object);
}

static struct insn decoded(const char *bytes, size_t size)
{
	struct insn insn;

	CHECK(x86_decode((const u8 *)bytes, size, &insn));
	return insn;
}

#define INSN(bytes) decoded(bytes, sizeof(bytes) - 1)

static term rax_after(struct terms *terms, struct insn insn, u8 size, bool is_immediate)
{
	struct model model;

	insn.fixups[insn.fixup_count++] =
		(struct fixup){ insn.length - size, size, is_immediate, .target = 7 };
	model_start(&model, terms);
	CHECK(semantics_execute(&model.cpu, &insn, 0));
	return model.cpu.registers[RAX][0];
}

TEST(fixups_stand_for_their_symbols)
{
	struct terms terms = { 0 };
	term symbol = term_stable(&terms, MODEL_SYMBOLS + 7, 64),
	     extended = term_extend(&terms, symbol, 32);

	/* lea from rip, movabs, mov to eax and to rax, and lea from an absolute address. */
	CHECK(rax_after(&terms, INSN("\x48\x8d\x05\0\0\0\0"), 4, false) == symbol);
	CHECK(rax_after(&terms, INSN("\x48\xb8\0\0\0\0\0\0\0\0"), 8, true) == symbol);
	CHECK(rax_after(&terms, INSN("\xb8\0\0\0\0"), 4, true) ==
	      term_truncate(&terms, symbol, 32));
	CHECK(rax_after(&terms, INSN("\x48\xc7\xc0\0\0\0\0"), 4, true) == extended);
	CHECK(rax_after(&terms, INSN("\x48\x8d\x04\x25\0\0\0\0"), 4, false) == extended);
	/* Loads from an absolute address and from rip. */
	CHECK(rax_after(&terms, INSN("\x48\xa1\0\0\0\0\0\0\0\0"), 8, false) ==
	      rax_after(&terms, INSN("\x48\x8b\x05\0\0\0\0"), 4, false));
	terms_free(&terms);
}

TEST(branches_have_the_conditions_of_setcc)
{
	struct insn counting = INSN("\xe3\x00");
	struct terms terms = { 0 };
	struct model model;

	model_start(&model, &terms);
	for (int code = 0; code < 16; code++) {
		struct insn set = decoded((char[]){ 0x0f, 0x90 + code, 0xc0 }, 3);
		struct insn near = decoded((char[6]){ 0x0f, 0x80 + code }, 6);
		struct insn opposite = decoded((char[2]){ 0x70 + (code ^ 1) }, 2);
		term taken = semantics_condition(&model.cpu, &near);

		CHECK(semantics_execute(&model.cpu, &set, 0));
		CHECK(taken == term_truncate(&terms, model.cpu.registers[RAX][0], 8));
		CHECK(taken == term_is_zero(&terms, semantics_condition(&model.cpu, &opposite)));
	}
	CHECK(!semantics_condition(&model.cpu, &counting));
	terms_free(&terms);
}

TEST(semantics_refuse_what_terms_cannot_say)
{
	/* mfence, lock add, xchg with memory, cpuid, pushf, popf and rep movsb. */
	const struct insn refused[] = { INSN("\x0f\xae\xf0"), INSN("\xf0\x01\x06"),
					INSN("\x87\x06"),     INSN("\x0f\xa2"),
					INSN("\x9c"),	      INSN("\x9d"),
					INSN("\xf3\xa4") };
	struct terms terms = { 0 };
	struct model model, before;

	model_start(&model, &terms);
	before = model;
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		CHECK(!semantics_execute(&model.cpu, &refused[i], ALL_FLAGS) &&
		      !semantics_are_known(&refused[i]));
	CHECK(are_same(&model, &before, ALL_REGISTERS | ALL_FLAGS | MEMORY));
	terms_free(&terms);
}

/* Not every processor can run it, so its truth table is the authority. */
TEST(ternary_logic_follows_its_table)
{
	static struct native_state state = { .vectors = { { 0xf0 }, { 0xcc }, { 0xaa } } };

	for (int table = 0; table < 256; table++) {
		struct insn insn =
			decoded((char[]){ 0x62, 0xf3, 0xf5, 0x48, 0x25, 0xc2, table }, 7);
		struct terms terms = { 0 };
		struct evaluation evaluation = model_evaluation(&terms, &state);
		struct model model;

		model_start(&model, &terms);
		CHECK(semantics_execute(&model.cpu, &insn, 0) && semantics_words(&insn) == 8);
		CHECK((u8)evaluation_of(&evaluation, model.cpu.registers[XMM0][0]) == table);
		evaluation_free(&evaluation);
		terms_free(&terms);
	}
}

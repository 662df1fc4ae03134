// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Random blocks, from patterns. In those, (one|other) is a choice, and a capital is an operand:
 * Q, D, W and B are general registers of four widths, X, Y and Z vectors, K a mask; M is memory, I
 * a small number, and P a write mask or none. After a register, a digit names the same one each
 * time.
 */
#include <ctype.h>

#include "tests/unit/sched/blocks.h"

static const char *const integer[] = {
	"(add|sub|and|or|xor|adc|sbb|cmp|test|mov) (Q,Q|D,D|W,W|B,B|M,Q|Q,M|D,M|B,M|$I,Q|$1000,D)",
	"(add|xor|imul|and|adc) (Q,Q|D,D)", "add Q0,Q1; mov M,Q0; (add|xor|imul) Q1,Q0",
	"mov (Q|M|$I),Q0; (add|imul|xor) (Q|M),Q0; (add|sub) Q0,Q",
	"mov (Q,Q|D,D|M,Q|M,D|$I,D|M,W|M,B|Q,M|W,M)", "(xor|sub|sbb) (D0,D0|Q0,Q0|W0,W0|B0,B0)",
	"(inc|dec|neg|not)(q Q|l D|b B|q M|w M)",
	"(shl|shr|sar|rol|ror|rcl|rcr) ($I,Q|$0,Q|$32,D|$1,D|%cl,Q|%cl,D|$I,B|%cl,W)",
	"(shld|shrd) ($I|$0|%cl),(Q,Q|D,D|Q,M)", "cmov(b|z|s|o|p|le|a) (Q,Q|D,D|M,Q|W,W)",
	"set(b|z|s|o|p|g|be) (B|M)", "(bsf|bsr|popcnt|lzcnt|tzcnt) (Q,Q|D,D|W,W|M,Q)",
	"(mul|imul)(q Q|l D|b B|w W|q M)", "imul (Q,Q|M,Q|$I,Q,Q|$I,M,D)",
	"xor %edx,%edx; or $1,%rcx; div (%rcx|%ecx)",
	"(movzbl B,D|movswq W,Q|movslq D,Q|movzwl M,D|movsbq M,Q|movzbl %ah,%ecx|mov %dl,%ch)",
	"(cltq|cqto|cltd|cwtl|cbtw|cwtd|clc|stc|cmc|lahf|sahf|nop|nopl 8[%rax,%rax])",
	"(xchg|xadd|cmpxchg) (Q,Q|D,D|B,B|Q,M)",
	"(bswap (Q|D)|movbe (M,Q|D,M)|crc32q (Q|M),Q|prefetcht0 M)",
	"(bt|bts|btr|btc)q (Q,Q|$I,Q|$I,M)", "and $255,D0; (bt|bts|btc) Q0,[%rsi]",
	"lea (I[Q,Q,4],Q|[Q,Q],D|I[Q],Q|[,Q,8],Q|I[D,D],D)",
	"(andn|bextr|bzhi|pdep|pext|sarx|shlx|shrx|mulx) (Q,Q,Q|D,D,D)",
	"((blsi|blsr|blsmsk) (Q|M),Q|rorx $I,(Q|M),Q|mulx (M,Q,Q|Q,Q0,Q0))",
	/* Pointers that move, are copied, indexed and chosen between, and escape. */
	"((add|sub) $(4|8),|inc |dec )%(rsi|rdi)",
	"(lea (4|-8)[%rsi],%rdi|mov %rdi,%rsi|xchg %rsi,%rdi|cmovz %rsi,%rdi)",
	"(mov %rsi|lea 8[%rdi]|lea (a|b|hidden|apart)+8[%rip]|lea -64[%rsp]),Q0; (mov|add) (Q1,I[Q0]|I[Q0],Q1)",
	"(and $7|mov $2),D0; (mov|xor) (Q1,[%rsi,Q0,8]|[%rdi,Q0,4],Q1|Q1,-64[%rsp,Q0,4])",
	"and $15,D0; lea (a|b|apart)[%rip],Q1; add Q0,Q1; mov (Q2,[Q1]|[Q1],Q2)",
	"lea (a[%rip]|-64[%rsp]),Q0; (mov %rsi|lea b[%rip]),Q1; cmovs Q1,Q0; mov (Q2,8[Q0]|8[Q0],Q2)",
	"lea -(8|16|24)[%rsp],Q0; mov Q0,apart+120[%rip]; mov apart+120[%rip],Q1; mov (Q2,[Q1]|[Q1],Q2)",
	"lea a[%rip],Q0; mov %rsi,Q1; sub Q0,Q1; mov (Q2,[Q0,Q1]|[Q1,Q0],Q2)",
	/* Barriers. */
	"(lock (add|xadd) Q,[%rsi]|mfence|pause|push Q; pop Q|xchg Q,[%rdi])",
	"(movs|cmps|scas|stos|lods)b", "fildl M; fistpl M", NULL
};

static const char *const adx[] = { "(adcx|adox) (Q,Q|D,D|M,Q)", NULL };

static const char *const sse[] = {
	"(paddd|psubq|pxor|pand|por|pandn|pmulld|pmuludq|pshufb|punpcklbw|pcmpeqd|pminub|packuswb) X,X",
	"(addps|mulpd|subss|divsd|minps|xorps|andpd|unpckhps|sqrtps|cvtdq2ps|haddps|cmpltps) X,X",
	"(movss|movsd|sqrtsd|sqrtss|rcpss|cvtsd2ss|cvtss2sd|movhlps|movlhps|movq|movaps|pmovzxbw) X,X",
	"(movups|movdqu|movss|movsd|movlps|movhps|movq|movd) (M,X|X,M)",
	"paddd X0,X1; movdqu M,X0; (paddd|pxor) X1,X0",
	"(pxor|xorps|pcmpeqd|psubd) X0,X0",
	"(pshufd|shufps|palignr|pblendw|insertps|roundsd|pcmpistri|pcmpestrm) $I,X,X",
	"((pslld|psrlq|psrldq) $I,X|(pblendvb|blendvps) %xmm0,X,X|(ucomisd|comiss|ptest) X,X)",
	"(cvtsi2sd Q,X|cvttss2si X,D|movq (Q,X|X,Q)|pmovmskb X,D|pinsrw $I,D,X|pextrd $I,X,(D|M))",
	NULL
};

static const char *const avx2[] = {
	"v(paddd|psubb|pxor|pmuludq|pshufb|psllvd|pcmpeqd|addps|mulpd|xorps|fmadd231ps) (Y,Y,Y|X,X,X|M,Y,Y)",
	"v(movdqu|movups) (M,Y|Y,M|Y,Y|X,X|X,M)",
	"v(pxor|pcmpeqd|xorps) (Y0,Y0,Y|X0,X0,X0)",
	"v(movss|sqrtsd|cvtsd2ss|fmadd213sd|movlhps) X,X,X",
	"v(extracti128 $1,Y,(X|M)|inserti128 $1,(X|M),Y,Y|permq $I,Y,Y|pbroadcastd (X|M),Y)",
	"v(pblendvb Y,Y,Y,Y|ptest Y,Y|pmovmskb Y,D|movq (Q,X|X,Q)|pmaskmovd (M,Y,Y|Y,Y,M))",
	"vpsrld $29,Y,Y0; vpgatherdd Y1,[%rsi,Y0,4],Y2",
	"vzero(upper|upper|all)",
	NULL
};

static const char *const avx512[] = {
	"v(paddd|pxord|pmullq|pminuw|prolvd|addps|fmadd231pd|permt2d|pblendmd) (Z,Z,ZP|Y,Y,YP|M,Z,ZP)",
	"v(movdqu8|movdqu32|movups) (M,ZP|Z,M|Z,M{K}|Z,ZP|Y,YP|X,M{K})",
	"v(pxord|pxorq) Z0,Z0,ZP",
	"v(pternlogd|alignd|shufi32x4) $I,Z,Z,ZP",
	"v(pcmpeqd|ptestmb|pcmpltud|cmpltps) (Z|M),Z,(K|K{K}|%k0)",
	"v(paddd M{1to16},Z,ZP|addps {rz-sae},Z,Z,ZP|movss X,X,X{K}|pbroadcastd D,ZP)",
	"v(pcompressd Z,(ZP|M{K})|pexpandd (Z|M),ZP|pmovdb Z,(XP|M)|pmovm2d K,Z|pmovd2m Z,K)",
	"k((and|or|xor|xnor|add)(w|q) (K,K,K|K0,K0,K|%k0,K,K)|(not|ortest|test)w K,K)",
	"k(mov(w (D,K|K,D|K,M|M,K)|q (Q,K|K,Q))|shiftlw $I,K,K|unpckbw K,K,K)",
	"vpsrld $29,Z,Z0; vp(gatherdd [%rsi,Z0,4],Z1|scatterdd Z1,[%rdi,Z0,4]){K}",
	NULL
};

#define NAMED 3

/* Few registers make for many conflicts. */
struct palette {
	regset all;
	u8 named[NAMED];
};

struct drawing {
	struct random *random;
	struct buffer *text;
	struct palette general, low_vectors, vectors, masks;
	bool is_evex;
};

static regset some_of(struct random *random, regset registers, int count)
{
	regset chosen = 0;

	while (count--)
		chosen |= REG(regset_draw(random, registers & ~chosen));
	return chosen;
}

static void name_registers(struct random *random, struct palette *palette)
{
	regset left = palette->all;

	for (int i = 0; i < NAMED; i++) {
		palette->named[i] = regset_draw(random, left);
		left &= ~REG(palette->named[i]);
	}
}

static void put_general(struct buffer *text, char kind, u8 reg)
{
	static const char *const bytes[] = { "al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil" };
	const char *name = x86_register_name(reg);

	if (kind == 'Q')
		buffer_printf(text, "%%%s", name);
	else if (reg >= R8)
		buffer_printf(text, "%%%s%c", name, tolower(kind));
	else
		buffer_printf(text, "%%%s%s", kind == 'D' ? "e" : "",
			      kind == 'B' ? bytes[reg] : name + 1);
}

static void put_register(struct drawing *drawing, char kind, char digit)
{
	const struct palette *palette = strchr("QDWB", kind) ? &drawing->general
					: kind == 'K'	     ? &drawing->masks
					: drawing->is_evex   ? &drawing->vectors
							     : &drawing->low_vectors;
	u8 reg = isdigit(digit) ? palette->named[digit - '0']
				: regset_draw(drawing->random, palette->all);

	if (reg < XMM0)
		put_general(drawing->text, kind, reg);
	else
		buffer_printf(drawing->text, "%%%c%s", tolower(kind), x86_register_name(reg) + 1);
}

static const char *expand(struct drawing *drawing, const char *pattern);

static void put_operand(struct drawing *drawing, char kind, char digit)
{
	if (kind == 'I')
		buffer_printf(drawing->text, "%d", (int)random_below(drawing->random, 20));
	else if (kind == 'P')
		expand(drawing, "(|{K}|{K}{z})");
	else if (kind == 'M')
		expand(drawing, "((0|4|8|16|32|I)[%(rsi|rdi)]|(0|8|16)[%rsi]|"
				"(a|b|hidden|apart)+(0|8|I)[%rip]|(-64|-72|-128|8|16)[%rsp])");
	else
		put_register(drawing, kind, digit);
}

/* The | or ) that ends the alternative that starts here. */
static const char *skip_alternative(const char *pattern)
{
	for (int depth = 0; depth || !strchr("|)", *pattern); pattern++)
		depth += (*pattern == '(') - (*pattern == ')');
	return pattern;
}

/* From an opening parenthesis to the closing one. */
static const char *expand_choice(struct drawing *drawing, const char *pattern)
{
	const char *chosen = NULL;

	for (u64 count = 1; *pattern != ')'; pattern = skip_alternative(pattern + 1), count++)
		if (!random_below(drawing->random, count))
			chosen = pattern + 1;
	expand(drawing, chosen);
	return pattern;
}

static const char *expand(struct drawing *drawing, const char *pattern)
{
	for (; pattern && !strchr("|)", *pattern); pattern++) {
		if (*pattern == '(') {
			pattern = expand_choice(drawing, pattern);
		} else if (isupper(*pattern)) {
			put_operand(drawing, pattern[0], pattern[1]);
			pattern += !!isdigit(pattern[1]);
		} else {
			buffer_printf(drawing->text, "%c",
				      *pattern == '['	? '('
				      : *pattern == ']' ? ')'
							: *pattern);
		}
	}
	return pattern;
}

static const char *const *draw_class(struct random *random, u64 wanted)
{
	const char *const *classes[] = { integer, integer, integer, adx, sse, avx2, avx512 };
	const char *const *class = classes[random_bit(random, wanted % BIT(ARRAY_SIZE(classes)))];

	if ((class == adx && !native_has_adx()) || (class == avx512 && !native_has_avx512()))
		return integer;
	return class;
}

static size_t count_insns(const struct buffer *block)
{
	size_t count = block->size > 0;

	for (size_t i = 0; i < block->size; i++)
		count += block->bytes[i] == ';';
	return count;
}

void blocks_draw(struct random *random, size_t length, struct buffer *block)
{
	regset general = GENERAL_REGISTERS & ~(REG(RSP) | REG(RSI) | REG(RDI));
	int width = NAMED + (int)random_below(random, 3);
	u64 classes = 1 + random_below(random, 127);
	struct drawing drawing = { random, block };

	drawing.general.all = some_of(random, general, width) | REG(random_below(random, RBX));
	drawing.low_vectors.all = some_of(random, LOW_VECTORS, width) | REG(XMM0);
	drawing.vectors.all = drawing.low_vectors.all | some_of(random, HIGH_VECTORS, 2);
	drawing.masks.all = some_of(random, MASK_REGISTERS & ~REG(K0), NAMED);
	while (count_insns(block) < length) {
		const char *const *class = draw_class(random, classes);
		size_t count = 0;

		while (class[count])
			count++;
		name_registers(random, &drawing.general);
		name_registers(random, &drawing.low_vectors);
		name_registers(random, &drawing.vectors);
		name_registers(random, &drawing.masks);
		drawing.is_evex = class == avx512;
		buffer_printf(block, "%s", block->size ? "; " : "");
		expand(&drawing, class[random_below(random, count)]);
	}
}

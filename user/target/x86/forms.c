// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules: other instructions that do what an operation does. The tests prove each with Z3. */
#include "code/term.h"
#include "target/plain.h"
#include "target/x86/stencil.h"
#include "target/x86/zydis.h"

#define OUT FIELD_OUTPUT
#define NONE FIELD_EMPTY

#define ADD_TO_LEA "add-to-lea"
#define LEA_TO_ADD "lea-to-add"
#define SPLIT_LEA "split-lea"
#define SHIFT_TO_LEA "shift-to-lea"
#define MULTIPLY_TO_LEA "multiply-to-lea"
#define LEA_TO_MULTIPLY "lea-to-multiply"
#define SPLIT_AND_NOT "split-and-not"
#define MASK_TO_EXTENSION "mask-to-movzx"
#define TO_BMI2 "legacy-to-bmi2"
#define FROM_BMI2 "bmi2-to-legacy"
#define ROTATE_TO_DOUBLE_SHIFT "rotate-to-shld"
#define SPLIT_DOUBLE_SHIFT "split-shld"
#define INVERT_CONDITION "invert-cmov"
#define OWN_CARRY_FLAG "adc-to-adx"

const char *const rule_names[] = { ADD_TO_LEA,	       LEA_TO_ADD,
				   SPLIT_LEA,	       SHIFT_TO_LEA,
				   MULTIPLY_TO_LEA,    LEA_TO_MULTIPLY,
				   RULE_MERGE_ADDS,    RULE_DROP_TEST,
				   RULE_AND_NOT,       SPLIT_AND_NOT,
				   MASK_TO_EXTENSION,  TO_BMI2,
				   FROM_BMI2,	       ROTATE_TO_DOUBLE_SHIFT,
				   SPLIT_DOUBLE_SHIFT, INVERT_CONDITION,
				   OWN_CARRY_FLAG,     NULL };

/* The digits of two groups of opcodes. */
enum {
	ADD,
	OR,
	ADC,
	SBB,
	AND,
	SUB,
	XOR,
	CMP
};
enum {
	ROL,
	ROR,
	SHL = 4,
	SHR,
	SAR = 7
};

struct maker {
	const struct operation *operation;
	feature_set features;
	bool keeps_flags, uses_rules, is_wide;
	ZydisMnemonic mnemonic;
	struct forms *forms;
};

static unsigned int width_of(const struct maker *maker)
{
	return maker->is_wide ? 64 : 32;
}

static struct stencil with_immediate(struct stencil step, s64 value, u8 bytes)
{
	step.immediate = value;
	step.immediate_bytes = bytes;
	return step;
}

static struct stencil in_group(const struct maker *maker, u8 opcode, u8 digit, u8 rm)
{
	struct stencil step = legacy_stencil(opcode, maker->is_wide, NONE, rm);

	step.digit = digit;
	return step;
}

static struct stencil escaped(const struct maker *maker, u8 prefix, u8 map, u8 opcode, u8 reg,
			      u8 rm)
{
	struct stencil step = legacy_stencil(opcode, maker->is_wide, reg, rm);

	step.prefix = prefix;
	step.map = map;
	return step;
}

static struct stencil with_vex(struct stencil step, u8 vvvv)
{
	step.scheme = SCHEME_VEX;
	step.vvvv = vvvv;
	return step;
}

static struct stencil arithmetic(const struct maker *maker, u8 digit, u8 to, u8 from)
{
	return legacy_stencil(digit * 8 + 3, maker->is_wide, to, from);
}

static struct stencil arithmetic_with(const struct maker *maker, u8 digit, s64 value)
{
	bool is_short = value == (s8)value;

	return with_immediate(in_group(maker, is_short ? 0x83 : 0x81, digit, OUT), value,
			      is_short ? 1 : 4);
}

static struct stencil shift(const struct maker *maker, u8 digit, u8 field, unsigned int count)
{
	return with_immediate(in_group(maker, 0xc1, digit, field), count, 1);
}

/* Only the first step reads inputs that no output is tied to. Each further one costs as a copy. */
static struct form *add_form(const struct maker *maker, const char *rule, s8 tied,
			     bool clobbers_flags, struct stencil first)
{
	struct x86_form *made = x86_form_create(rule, maker->operation->output_count);

	made->step_count = 1;
	made->steps[0] = first;
	made->form.cost = rule && maker->operation->own;
	made->form.tied[0] = tied;
	made->form.clobbers_flags = clobbers_flags;
	made->form.foldable = (s8)(first.rm == OUT	    ? tied
				   : first.rm < MOST_INPUTS ? first.rm
							    : NO_OPERAND);
	/* A lea of 32 bits takes whole registers, and no load may become narrower. */
	if (made->form.foldable != NO_OPERAND && !maker->is_wide &&
	    maker->operation->inputs[made->form.foldable].bytes == sizeof(u64))
		made->form.foldable = NO_OPERAND;
	vec_push(maker->forms, &made->form);
	return &made->form;
}

static struct form *then(struct form *form, struct stencil next)
{
	struct x86_form *own = x86_form_of(form);

	own->steps[own->step_count++] = next;
	form->cost += 2;
	form->clobbers_flags = true;
	if (form->foldable == form->tied[0])
		form->foldable = NO_OPERAND;
	return form;
}

static struct form *add_lea(const struct maker *maker, const char *rule, u8 base, u8 index,
			    u8 scale, s64 offset)
{
	struct form *form = add_form(maker, rule, NO_OPERAND, false,
				     legacy_stencil(0x8d, maker->is_wide, OUT, FIELD_ADDRESS));

	form->has_address = true;
	form->address = (struct memory_operand){ base, index, scale, .offset = offset };
	return form;
}

static struct form *add_copy(const struct maker *maker, const struct form *model)
{
	struct form *form = xmemdup(model, sizeof(struct x86_form));

	vec_push(maker->forms, form);
	return form;
}

static u8 other_input(u8 field)
{
	return field < 2 ? !field : field;
}

/* Adds the forms from `first` on again, with the first two inputs in each other's places. */
static void add_mirrors(const struct maker *maker, size_t first)
{
	for (size_t end = maker->forms->count; first < end; first++) {
		struct form *form = add_copy(maker, maker->forms->at[first]);
		struct x86_form *own = x86_form_of(form);

		for (struct stencil *step = own->steps; step < own->steps + own->step_count;
		     step++) {
			step->reg = other_input(step->reg);
			step->rm = other_input(step->rm);
			step->vvvv = other_input(step->vvvv);
		}
		form->tied[0] = (s8)other_input(form->tied[0]);
		form->tied[1] = (s8)other_input(form->tied[1]);
		form->foldable = (s8)other_input(form->foldable);
		SWAP(form->fixed_inputs[0], form->fixed_inputs[1]);
	}
}

static bool is_commutative(ZydisMnemonic mnemonic)
{
	return (zydis_is_commutative(mnemonic) ||
		IS_AMONG(mnemonic, MNEMONIC(MUL), MNEMONIC(MULX), MNEMONIC(TEST), MNEMONIC(VPADDB),
			 MNEMONIC(VPADDW), MNEMONIC(VPADDD), MNEMONIC(VPADDQ), MNEMONIC(VPMULLW),
			 MNEMONIC(VPMULLD), MNEMONIC(VPMULUDQ), MNEMONIC(VPAND), MNEMONIC(VPOR),
			 MNEMONIC(VPXOR), MNEMONIC(VPANDD), MNEMONIC(VPANDQ), MNEMONIC(VPORD),
			 MNEMONIC(VPORQ), MNEMONIC(VPXORD), MNEMONIC(VPXORQ), MNEMONIC(VANDPS),
			 MNEMONIC(VORPS), MNEMONIC(VXORPS))) &&
	       /* The checker knows these only as functions of ordered operands. */
	       !IS_AMONG(mnemonic, MNEMONIC(PMULDQ), MNEMONIC(PMADDWD), MNEMONIC(PMINSD),
			 MNEMONIC(PMAXSD), MNEMONIC(PMINUD), MNEMONIC(PMAXUD), MNEMONIC(PMINUB),
			 MNEMONIC(PMAXUB), MNEMONIC(PMINSW), MNEMONIC(PMAXSW));
}

static bool is_whole_word(const struct operation *operation)
{
	return operation->input_count && !operation->inputs->class &&
	       operation->inputs->bytes >= 4 && !operation->loads && !operation->stores;
}

/* The source's instruction: either operand in memory, any register for the accumulator, commuted.
 */
static void add_own(const struct maker *maker)
{
	const struct operation *operation = maker->operation;
	const struct stencil *step = x86_form_of(operation->own)->steps;
	bool is_arithmetic = step->scheme == SCHEME_LEGACY && !step->map && step->opcode < 0x40 &&
			     is_whole_word(operation);
	bool is_merging_vector = operation->inputs->class &&
				 operation->own->tied[0] != NO_OPERAND &&
				 operation->outputs->bytes > operation->inputs->bytes;
	size_t first = maker->forms->count;
	struct form *form = add_copy(maker, operation->own);

	if (is_arithmetic && operation->input_count == 2) {
		struct stencil *turned = x86_form_of(form = add_copy(maker, form))->steps;

		turned->opcode ^= 2;
		SWAP(turned->reg, turned->rm);
		form->foldable = (s8)(turned->rm == OUT ? 0 : turned->rm);
	} else if (is_arithmetic) {
		struct stencil general = with_immediate(
			in_group(maker, 0x81, step->opcode / 8, operation->output_count ? OUT : 0),
			step->immediate, 4);

		x86_form_of(form)->steps[0] = general;
		form->fixed_inputs[0] = form->fixed_outputs[0] = REG_NONE;
	}
	if (operation->input_count == 2 && is_commutative(maker->mnemonic) &&
	    !operation->own->has_address && !is_merging_vector &&
	    (operation->inputs->class || is_whole_word(operation)))
		add_mirrors(maker, first);
}

/* The name for going from the source's instruction to a lea, or from a lea to something else. */
static const char *rule_from(const struct maker *maker, const char *if_lea, const char *otherwise)
{
	return maker->operation->fusion ?: maker->mnemonic == MNEMONIC(LEA) ? if_lea : otherwise;
}

static bool is_new(const struct maker *maker, ZydisMnemonic mnemonic)
{
	return maker->operation->fusion || maker->mnemonic != mnemonic;
}

static void add_sums_of_two(const struct maker *maker, s64 constant)
{
	const u64 *factors = maker->operation->factors;
	u8 index = factors[0] == 1, scale = factors[index];

	if (is_new(maker, MNEMONIC(LEA)))
		add_lea(maker, rule_from(maker, NULL, ADD_TO_LEA), !index, index, scale, constant);
	if (constant)
		then(add_lea(maker, rule_from(maker, SPLIT_LEA, NULL), !index, index, scale, 0),
		     arithmetic_with(maker, ADD, constant));
	for (s8 tied = 0; tied < 2 && scale == 1 && is_new(maker, MNEMONIC(ADD)); tied++) {
		struct form *form =
			add_form(maker, rule_from(maker, constant ? SPLIT_LEA : LEA_TO_ADD, NULL),
				 tied, true, arithmetic(maker, ADD, OUT, !tied));

		if (constant)
			then(form, arithmetic_with(maker, ADD, constant));
	}
}

static void add_multiples(const struct maker *maker, u64 factor, s64 constant)
{
	const char *rule =
		rule_from(maker, LEA_TO_MULTIPLY,
			  maker->mnemonic == MNEMONIC(IMUL) ? MULTIPLY_TO_LEA : SHIFT_TO_LEA);
	unsigned int places = __builtin_ctzll(factor);
	u64 odd = factor >> places;
	s64 signed_factor = maker->is_wide ? (s64)factor : (s32)factor;

	if (is_new(maker, MNEMONIC(LEA)) && plain_can_scale(factor - 1))
		add_lea(maker, rule, 0, 0, factor - 1, constant);
	else if (is_new(maker, MNEMONIC(LEA)) && plain_can_scale(factor))
		add_lea(maker, rule, REG_NONE, 0, factor, constant);
	if (constant)
		return;
	if (odd == 1 && is_new(maker, MNEMONIC(SHL)))
		add_form(maker, rule, 0, true, shift(maker, SHL, OUT, places));
	if (places && plain_can_scale(odd - 1))
		then(add_lea(maker, rule, 0, 0, odd - 1, 0), shift(maker, SHL, OUT, places));
	if (maker->mnemonic == MNEMONIC(LEA) && signed_factor == (s8)signed_factor)
		add_form(maker, rule, NO_OPERAND, true,
			 with_immediate(legacy_stencil(0x6b, maker->is_wide, OUT, 0), signed_factor,
					1))
			->cost = 3;
}

static void add_sums(const struct maker *maker)
{
	const struct operation *operation = maker->operation;
	s64 constant = maker->is_wide ? (s64)operation->constant : (s32)operation->constant;
	u64 factor = operation->factors[0] & low_mask(width_of(maker));

	if (constant != (s32)constant || !factor)
		return;
	if (operation->input_count == 2) {
		add_sums_of_two(maker, constant);
	} else if (factor != 1) {
		add_multiples(maker, factor, constant);
	} else {
		if (is_new(maker, MNEMONIC(LEA)))
			add_lea(maker, rule_from(maker, NULL, ADD_TO_LEA), 0, REG_NONE, 1,
				constant);
		if (operation->fusion || maker->mnemonic == MNEMONIC(LEA))
			add_form(maker, rule_from(maker, LEA_TO_ADD, NULL), 0, true,
				 arithmetic_with(maker, ADD, constant));
	}
}

static void add_constants(const struct maker *maker)
{
	u64 value = maker->operation->constant;
	struct stencil move = with_immediate(legacy_stencil(0xb8, value > UINT32_MAX, NONE, OUT),
					     (s64)value, value > UINT32_MAX ? 8 : 4);

	move.is_in_opcode = true;
	if (!value)
		add_form(maker, NULL, NO_OPERAND, true,
			 legacy_stencil(XOR * 8 + 1, false, OUT, OUT));
	if (value > UINT32_MAX && (s64)value == (s32)value)
		move = with_immediate(legacy_stencil(0xc7, true, NONE, OUT), (s64)value, 4);
	add_form(maker, NULL, NO_OPERAND, false, move)->cost = !value;
}

static void add_and_nots(const struct maker *maker)
{
	struct form *split;

	if (maker->operation->fusion)
		add_form(maker, RULE_AND_NOT, NO_OPERAND, true,
			 with_vex(escaped(maker, 0, MAP_0F38, 0xf2, OUT, 1), 0));
	/* The second input is read late, so it is tied to a scratch register. */
	split = then(add_form(maker, SPLIT_AND_NOT, 0, true, in_group(maker, 0xf7, 2, OUT)),
		     arithmetic(maker, AND, OUT, FIELD_SECOND_OUTPUT));
	split->output_count = 2;
	split->tied[1] = 1;
}

static s64 immediate_of(const struct maker *maker)
{
	return x86_form_of(maker->operation->own)->steps->immediate_bytes
		       ? x86_form_of(maker->operation->own)->steps->immediate
		       : 1;
}

static void add_rotations(const struct maker *maker)
{
	unsigned int width = width_of(maker);
	unsigned int right =
		(maker->mnemonic == MNEMONIC(ROL) ? -immediate_of(maker) : immediate_of(maker)) &
		(width - 1);

	if (maker->mnemonic == MNEMONIC(RORX))
		add_form(maker, FROM_BMI2, 0, true, shift(maker, ROR, OUT, right));
	else if (maker->features & FEATURE_BMI2)
		add_form(maker, TO_BMI2, NO_OPERAND, false,
			 with_immediate(
				 with_vex(escaped(maker, PREFIX_F2, MAP_0F3A, 0xf0, OUT, 0), NONE),
				 right, 1));
	if (!right)
		return;
	add_form(maker, ROTATE_TO_DOUBLE_SHIFT, 0, true,
		 with_immediate(escaped(maker, 0, MAP_0F, 0xac, OUT, OUT), right, 1))
		->cost = 5;
	(*vec_last(maker->forms))->foldable = NO_OPERAND;
}

static void add_variable_shifts(const struct maker *maker)
{
	static const struct {
		ZydisMnemonic legacy, newer;
		u8 digit, prefix;
	} shifts[] = { { MNEMONIC(SHL), MNEMONIC(SHLX), SHL, PREFIX_66 },
		       { MNEMONIC(SHR), MNEMONIC(SHRX), SHR, PREFIX_F2 },
		       { MNEMONIC(SAR), MNEMONIC(SARX), SAR, PREFIX_F3 } };

	for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
		if (maker->mnemonic == shifts[i].legacy && (maker->features & FEATURE_BMI2))
			add_form(maker, TO_BMI2, NO_OPERAND, false,
				 with_vex(escaped(maker, shifts[i].prefix, MAP_0F38, 0xf7, OUT, 0),
					  1));
		if (maker->mnemonic == shifts[i].newer)
			add_form(maker, FROM_BMI2, 0, true,
				 in_group(maker, 0xd3, shifts[i].digit, OUT))
				->fixed_inputs[1] = RCX;
	}
}

static void add_double_shifts(const struct maker *maker)
{
	unsigned int count = immediate_of(maker) & (width_of(maker) - 1);
	bool is_left = maker->mnemonic == MNEMONIC(SHLD);
	struct form *form;

	if (!count)
		return;
	form = add_form(maker, SPLIT_DOUBLE_SHIFT, 0, true,
			shift(maker, is_left ? SHL : SHR, OUT, count));
	then(form, shift(maker, is_left ? SHR : SHL, FIELD_SECOND_OUTPUT, width_of(maker) - count));
	then(form, arithmetic(maker, OR, OUT, FIELD_SECOND_OUTPUT));
	form->output_count = 2;
	form->tied[1] = 1;
}

/* mul lists its low half first, and mulx its high half. */
static void add_wide_products(const struct maker *maker)
{
	size_t first = maker->forms->count;
	struct form *form;

	if (maker->mnemonic == MNEMONIC(MULX)) {
		form = add_form(maker, FROM_BMI2, NO_OPERAND, true, in_group(maker, 0xf7, 4, 0));
		form->fixed_inputs[1] = form->fixed_outputs[1] = RAX;
		form->fixed_outputs[0] = RDX;
		form->tied[1] = 1;
		form->cost = 3;
	} else if (maker->features & FEATURE_BMI2) {
		form = add_form(
			maker, TO_BMI2, NO_OPERAND, false,
			with_vex(escaped(maker, PREFIX_F2, MAP_0F38, 0xf6, FIELD_SECOND_OUTPUT, 0),
				 OUT));
		form->fixed_inputs[1] = RDX;
	}
	add_mirrors(maker, first);
}

static void add_extension(const struct maker *maker)
{
	s64 mask = immediate_of(maker);
	struct stencil step = legacy_stencil(mask == UINT8_MAX ? 0xb6 : 0xb7, false, OUT, 0);

	step.map = MAP_0F;
	step.is_byte_rm = mask == UINT8_MAX;
	/* From memory, it would read less than the source does. */
	if (mask == UINT8_MAX || mask == UINT16_MAX)
		add_form(maker, MASK_TO_EXTENSION, NO_OPERAND, false, step)->foldable = NO_OPERAND;
}

static void add_own_carriers(const struct maker *maker)
{
	size_t first = maker->forms->count;

	for (int carrier = CARRIER_FIRST; carrier <= CARRIER_SECOND; carrier++)
		add_form(maker, OWN_CARRY_FLAG, 0, true,
			 escaped(maker, carrier == CARRIER_FIRST ? PREFIX_66 : PREFIX_F3, MAP_0F38,
				 0xf6, OUT, 1))
			->carrier = carrier;
	add_mirrors(maker, first);
}

static void add_inverted_move(const struct maker *maker)
{
	add_form(maker, INVERT_CONDITION, 1, false,
		 escaped(maker, 0, MAP_0F, x86_form_of(maker->operation->own)->steps->opcode ^ 1,
			 OUT, 0));
}

static bool is_conditional_move(const struct operation *operation)
{
	const struct stencil *step = operation->own ? x86_form_of(operation->own)->steps : NULL;

	return step && step->scheme == SCHEME_LEGACY && step->map == MAP_0F &&
	       (step->opcode & 0xf0) == 0x40;
}

static void add_other_instructions(const struct maker *maker)
{
	const struct operation *operation = maker->operation;
	ZydisMnemonic mnemonic = maker->mnemonic;
	bool has_two = operation->input_count == 2;

	if (operation->algebra == ALGEBRA_SUM)
		add_sums(maker);
	else if (operation->algebra == ALGEBRA_AND_NOT)
		add_and_nots(maker);
	else if (IS_AMONG(mnemonic, MNEMONIC(ROL), MNEMONIC(ROR), MNEMONIC(RORX)) && !has_two)
		add_rotations(maker);
	else if (IS_AMONG(mnemonic, MNEMONIC(SHLD), MNEMONIC(SHRD)) && has_two)
		add_double_shifts(maker);
	else if (IS_AMONG(mnemonic, MNEMONIC(MUL), MNEMONIC(MULX)))
		add_wide_products(maker);
	else if (mnemonic == MNEMONIC(AND) && !has_two)
		add_extension(maker);
	else if (has_two)
		add_variable_shifts(maker);
}

void operation_list_forms(const struct operation *operation, feature_set features, bool keeps_flags,
			  bool uses_rules, struct forms *forms)
{
	struct maker maker = {
		operation,
		features,
		keeps_flags,
		uses_rules,
		(operation->algebra == ALGEBRA_SUM ? operation->outputs : operation->inputs)
				->bytes == 8,
		operation->algebra == ALGEBRA_LOAD ? MNEMONIC(MOV) : operation->source->opcode,
		forms
	};

	if (operation->algebra == ALGEBRA_CONSTANT && !keeps_flags) {
		add_constants(&maker);
		return;
	}
	if (operation->own)
		add_own(&maker);
	if (!uses_rules || !is_whole_word(operation) ||
	    (operation->own && x86_form_of(operation->own)->relocation))
		return;
	if (is_conditional_move(operation))
		add_inverted_move(&maker);
	else if (!keeps_flags)
		add_other_instructions(&maker);
	else if (IS_AMONG(maker.mnemonic, MNEMONIC(ADD), MNEMONIC(ADC)) &&
		 operation->input_count == 2 && (features & FEATURE_ADX))
		add_own_carriers(&maker);
}

bool operation_can_fuse(enum algebra algebra, feature_set features)
{
	return algebra != ALGEBRA_AND_NOT || (features & FEATURE_BMI);
}

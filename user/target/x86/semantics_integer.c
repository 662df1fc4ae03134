// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves, the stack, and arithmetic and logic in general registers. */
#include "target/x86/semantics_step.h"

#define RESULT_FLAGS (REG(FLAG_ZERO) | REG(FLAG_SIGN) | REG(FLAG_PARITY))

/* Variants of arithmetic and logic. The latter's are added to a term_op. */
enum {
	SUBTRACTS = 0x100,
	TAKES_CARRY = 0x200,
	KEEPS_CARRY = 0x400,
	ONLY_TESTS = 0x800,
	IS_SIGNED = 0x1000,
};

static void do_nothing(struct step *step)
{
}

static void move(struct step *step)
{
	step_result(step, step_source(step, 1));
}

static void move_signed(struct step *step)
{
	term value = term_extend(step->terms, step_read(step, step->operands[1]),
				 operand_bits(step->operands[1]));

	step_result(step, term_truncate(step->terms, value, step->width));
}

static void load_address(struct step *step)
{
	step_result(step, step_offset(step, step->operands[1], step->width));
}

static void exchange(struct step *step)
{
	term first = step_source(step, 0), second = step_source(step, 1);

	step_write(step, step->operands[1], first);
	step_result(step, second);
}

static void widen_accumulator(struct step *step)
{
	unsigned int bits = step->meaning->bits;
	term value = term_extend(step->terms, step_get(step, RAX, bits / 2), bits / 2);

	step_set(step, RAX, bits, term_truncate(step->terms, value, bits));
}

/* All ones if it is negative, in 64 bits. */
static term spread_sign(struct step *step, term value, unsigned int width)
{
	return step_with(step, TERM_SHIFT_SIGNED, term_extend(step->terms, value, width),
			 width - 1);
}

static void spread_accumulator(struct step *step)
{
	unsigned int bits = step->meaning->bits;
	term sign = spread_sign(step, step_get(step, RAX, bits), bits);

	step_set(step, RDX, bits, term_truncate(step->terms, sign, bits));
}

static void push(struct step *step)
{
	unsigned int bytes = step->decoded.head.operand_width / 8;
	term value = term_truncate(step->terms, step_read(step, step->operands[0]), 8 * bytes);
	term top = term_offset(step->terms, step_get(step, RSP, 64), -(u64)bytes);

	step_set(step, RSP, 64, top);
	step->cpu->ops->store(step->cpu, top, bytes, value);
}

static term pop_from(struct step *step, unsigned int pointer)
{
	unsigned int bytes = step->decoded.head.operand_width / 8;
	term top = step_get(step, pointer, 64), value = step->cpu->ops->load(step->cpu, top, bytes);

	step_set(step, RSP, 64, term_offset(step->terms, top, bytes));
	return term_truncate(step->terms, value, 8 * bytes);
}

/* A destination in memory is addressed with the new stack pointer. */
static void pop(struct step *step)
{
	step_result(step, pop_from(step, RSP));
}

static void leave(struct step *step)
{
	step_set(step, RBP, step->decoded.head.operand_width, pop_from(step, RBP));
}

static void set_if(struct step *step)
{
	step_result(step, step_condition(step));
}

static void move_if(struct step *step)
{
	term old = step_source(step, 0), new = step_source(step, 1);

	step_result(step, term_select(step->terms, step_condition(step), new, old));
}

static void set_carry(struct step *step)
{
	step_set_flag(step, FLAG_CARRY, step_constant(step, step->meaning->variant));
}

static void flip_carry(struct step *step)
{
	step_set_flag(step, FLAG_CARRY,
		      term_is_zero(step->terms, symbolic_flag(step->cpu, FLAG_CARRY)));
}

static term sum_of(struct step *step, term a, term b, term in, u64 sign)
{
	return term_sum(step->terms, step->width, 0,
			(struct term_operand[]){ { 1, a }, { sign, b }, { sign, in } }, 3);
}

static term overflow_of(struct step *step, term a, term b, term result, bool subtracts)
{
	term changed = step_binary(step, TERM_XOR, a, result);

	return step_sign(step, step_binary(step, TERM_AND, changed,
					   step_binary(step, TERM_XOR, b, subtracts ? a : result)));
}

static void calculate(struct step *step, term a, term b)
{
	unsigned int variant = step->meaning->variant;
	bool subtracts = variant & SUBTRACTS;
	term in = variant & TAKES_CARRY ? symbolic_flag(step->cpu, FLAG_CARRY)
					: step_constant(step, 0);
	term result = sum_of(step, a, b, in, subtracts ? -1 : 1);

	if (!(variant & KEEPS_CARRY))
		step_set_flag(
			step, FLAG_CARRY,
			(subtracts ? term_borrow : term_carry)(step->terms, step->width, a, b, in));
	step_set_flag(step, FLAG_OVERFLOW, overflow_of(step, a, b, result, subtracts));
	step_set_flag(
		step, FLAG_ADJUST,
		term_field(step->terms,
			   step_binary(step, TERM_XOR, step_binary(step, TERM_XOR, a, b), result),
			   4, 1));
	step_set_result_flags(step, RESULT_FLAGS, result);
	if (!(variant & ONLY_TESTS))
		step_result(step, result);
}

static void add(struct step *step)
{
	term a = step_source(step, 0);

	calculate(step, a, step_source(step, 1));
}

static void count(struct step *step)
{
	term a = step_source(step, 0);

	calculate(step, a, step_constant(step, 1));
}

static void negate(struct step *step)
{
	term b = step_source(step, 0);

	calculate(step, step_constant(step, 0), b);
}

static void add_in_chain(struct step *step)
{
	unsigned int flag = step->meaning->variant;
	term a = step_source(step, 0), b = step_source(step, 1),
	     in = symbolic_flag(step->cpu, flag);

	step_set_flag(step, flag, term_carry(step->terms, step->width, a, b, in));
	step_result(step, sum_of(step, a, b, in, 1));
}

static void logic(struct step *step)
{
	enum term_op op = step->meaning->variant & ~ONLY_TESTS;
	term a = step_source(step, 0), b = step_source(step, 1);
	term result = step_binary(step, op, a, b);

	step_commute(step);
	if (op == TERM_XOR && a == b)
		step->input_count = 0;
	step_clear_flags(step, REG(FLAG_CARRY) | REG(FLAG_OVERFLOW));
	step_set_result_flags(step, RESULT_FLAGS, result);
	if (!(step->meaning->variant & ONLY_TESTS))
		step_result(step, result);
}

static void invert(struct step *step)
{
	step_result(step, step_not(step, step_source(step, 0), step->width));
}

static term low_product(struct step *step, term a, term b)
{
	return term_truncate(step->terms, step_binary(step, TERM_PRODUCT, a, b), step->width);
}

static term high_product(struct step *step, term a, term b)
{
	bool is_signed = step->meaning->variant & IS_SIGNED;
	unsigned int width = step->width;
	struct term_operand parts[3];

	if (width < 64) {
		a = is_signed ? term_extend(step->terms, a, width) : a;
		b = is_signed ? term_extend(step->terms, b, width) : b;
		return term_field(step->terms, step_binary(step, TERM_PRODUCT, a, b), width, width);
	}
	parts[0] = (struct term_operand){ 1, step_binary(step, TERM_PRODUCT_HIGH, a, b) };
	if (!is_signed)
		return parts[0].term;
	parts[1] = (struct term_operand){ -1, step_binary(step, TERM_AND, spread_sign(step, a, 64),
							  b) };
	parts[2] = (struct term_operand){ -1, step_binary(step, TERM_AND, spread_sign(step, b, 64),
							  a) };
	return term_sum(step->terms, 64, 0, parts, 3);
}

static term product_overflows(struct step *step, term a, term b, term low)
{
	term high = high_product(step, a, b);

	if (step->meaning->variant & IS_SIGNED)
		high = step_binary(step, TERM_XOR, high,
				   term_truncate(step->terms, spread_sign(step, low, step->width),
						 step->width));
	return step_is_set(step, high);
}

static void multiply(struct step *step)
{
	unsigned int last = step->immediate ? step->count : step->count - 1, width = step->width;
	term a = last ? step_source(step, last - 1) : step_input(step, step_get(step, RAX, width));
	term b = step_source(step, last), low = low_product(step, a, b);

	step_commute(step);
	step_set_flag(step, FLAG_CARRY, product_overflows(step, a, b, low));
	step_set_flag(step, FLAG_OVERFLOW, product_overflows(step, a, b, low));
	if (last) {
		step_result(step, low);
	} else if (width == 8) {
		step_set(step, RAX, 16,
			 term_insert(step->terms, low, 8, 8, high_product(step, a, b)));
	} else {
		step_set(step, RAX, width, low);
		step_set(step, RDX, width, high_product(step, a, b));
	}
}

static void multiply_without_flags(struct step *step)
{
	term a = step_get(step, RDX, step->width), b = step_source(step, 2);

	step_write(step, step->operands[1], low_product(step, a, b));
	step_result(step, high_product(step, a, b));
}

#define CONDITION(name) [MNEMONIC(SET##name)] = { set_if }, [MNEMONIC(CMOV##name)] = { move_if }
#define BOTH_WAYS(name) CONDITION(name), CONDITION(N##name)

const struct meaning x86_integer_meanings[MNEMONIC_LIMIT] = {
	[MNEMONIC(NOP)] = { do_nothing },
	[MNEMONIC(ENDBR64)] = { do_nothing },
	[MNEMONIC(PREFETCH)] = { do_nothing },
	[MNEMONIC(PREFETCHNTA)] = { do_nothing },
	[MNEMONIC(PREFETCHT0)] = { do_nothing },
	[MNEMONIC(PREFETCHT1)] = { do_nothing },
	[MNEMONIC(PREFETCHT2)] = { do_nothing },
	[MNEMONIC(PREFETCHW)] = { do_nothing },

	[MNEMONIC(MOV)] = { move },
	[MNEMONIC(MOVZX)] = { move },
	[MNEMONIC(MOVSX)] = { move_signed },
	[MNEMONIC(MOVSXD)] = { move_signed },
	[MNEMONIC(LEA)] = { load_address },
	[MNEMONIC(XCHG)] = { exchange },
	[MNEMONIC(CBW)] = { widen_accumulator, .bits = 16 },
	[MNEMONIC(CWDE)] = { widen_accumulator, .bits = 32 },
	[MNEMONIC(CDQE)] = { widen_accumulator, .bits = 64 },
	[MNEMONIC(CWD)] = { spread_accumulator, .bits = 16 },
	[MNEMONIC(CDQ)] = { spread_accumulator, .bits = 32 },
	[MNEMONIC(CQO)] = { spread_accumulator, .bits = 64 },
	[MNEMONIC(PUSH)] = { push },
	[MNEMONIC(POP)] = { pop },
	[MNEMONIC(LEAVE)] = { leave },

	BOTH_WAYS(O),
	BOTH_WAYS(B),
	BOTH_WAYS(Z),
	BOTH_WAYS(BE),
	BOTH_WAYS(S),
	BOTH_WAYS(P),
	BOTH_WAYS(L),
	BOTH_WAYS(LE),
	[MNEMONIC(CLC)] = { set_carry, 0 },
	[MNEMONIC(STC)] = { set_carry, 1 },
	[MNEMONIC(CMC)] = { flip_carry },

	[MNEMONIC(ADD)] = { add },
	[MNEMONIC(ADC)] = { add, TAKES_CARRY },
	[MNEMONIC(SUB)] = { add, SUBTRACTS },
	[MNEMONIC(SBB)] = { add, SUBTRACTS | TAKES_CARRY },
	[MNEMONIC(CMP)] = { add, SUBTRACTS | ONLY_TESTS },
	[MNEMONIC(INC)] = { count, KEEPS_CARRY },
	[MNEMONIC(DEC)] = { count, SUBTRACTS | KEEPS_CARRY },
	[MNEMONIC(NEG)] = { negate, SUBTRACTS },
	[MNEMONIC(ADCX)] = { add_in_chain, FLAG_CARRY },
	[MNEMONIC(ADOX)] = { add_in_chain, FLAG_OVERFLOW },
	[MNEMONIC(AND)] = { logic, TERM_AND },
	[MNEMONIC(OR)] = { logic, TERM_OR },
	[MNEMONIC(XOR)] = { logic, TERM_XOR },
	[MNEMONIC(TEST)] = { logic, TERM_AND | ONLY_TESTS },
	[MNEMONIC(NOT)] = { invert },
	[MNEMONIC(MUL)] = { multiply },
	[MNEMONIC(IMUL)] = { multiply, IS_SIGNED },
	[MNEMONIC(MULX)] = { multiply_without_flags },
};

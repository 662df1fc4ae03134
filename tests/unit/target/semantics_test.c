// SPDX-License-Identifier: GPL-2.0-or-later
/* The terms of instructions must have the values that the processor gives. */
#include <stdio.h>

#include "base/buffer.h"
#include "target/x86/decode.h"
#include "target/x86/text.h"
#include "target/x86/zydis.h"
#include "tests/unit/target/forms.h"
#include "tests/unit/target/model.h"
#include "tests/unit/unit.h"

#define ACCESSED 512 /* the offset in the memory that operands are made to name */
#define STACK 1024
#define LONGEST 30
#define MOST_COMPLAINTS 30

struct trial {
	struct insn insns[LONGEST];
	size_t count;
	struct native_state before, after;
	bool faults;

	struct terms terms;
	struct model model;
	struct evaluation evaluation;
	bool *is_unknown; /* by term: its value here comes from an unknown function */
};

static int complaints;

static void complain(const struct trial *trial, const char *fault, const char *what)
{
	for (const struct insn *insn = trial->insns; insn < trial->insns + trial->count; insn++) {
		char *text = x86_disassemble(insn, NULL), bytes[2 * INSN_MAX_LENGTH + 1];

		print_hex(bytes, insn->bytes, insn->length);
		printf("%s (%s)\n", text ?: "?", bytes);
		free(text);
	}
	printf("  %s %s\n", fault, what);
	CHECK(++complaints < MOST_COMPLAINTS);
}

static u8 *put_stack_pointer(u8 *code, u64 value)
{
	return mempcpy(mempcpy(code, "\x48\xbc", 2), &value, 8);
}

/* The stack pointer is a register like any other here. */
static void run_natively(struct trial *trial)
{
	u64 return_place = native_memory_address() + NATIVE_RETURN_ADDRESS;
	u8 *kept = native_code() + NATIVE_CODE - 8;
	u8 *code = put_stack_pointer(native_code(), trial->before.general[RSP]);
	struct native_state before = trial->before;

	for (size_t i = 0; i < trial->count; i++)
		code = mempcpy(code, trial->insns[i].bytes, trial->insns[i].length);
	code = mempcpy(mempcpy(code, "\x48\x89\x25", 3), &(s32){ kept - code - 7 }, 4);
	*put_stack_pointer(code, return_place) = 0xc3;
	before.general[RSP] = return_place + 8;
	trial->faults = !native_run(&before, &trial->after);
	memcpy(&trial->after.general[RSP], kept, 8);
}

static void run_symbolically(struct trial *trial)
{
	regset wanted[LONGEST] = { 0 }, live = ALL_FLAGS;

	for (size_t i = trial->count; i--; live = insn_live_before(&trial->insns[i], live))
		wanted[i] = live;
	trial->terms = (struct terms){ 0 };
	model_start(&trial->model, &trial->terms);
	for (size_t i = 0; i < trial->count; i++)
		CHECK(semantics_execute(&trial->model.cpu, &trial->insns[i], wanted[i]));
	trial->evaluation = (struct evaluation){ 0 };
	trial->is_unknown = xcalloc(trial->terms.nodes.count, sizeof(bool));
}

static void trial_free(struct trial *trial)
{
	evaluation_free(&trial->evaluation);
	terms_free(&trial->terms);
	free(trial->is_unknown);
}

static u64 value_of(struct trial *trial, term value)
{
	return evaluation_of(&trial->evaluation, value);
}

static void evaluate(struct trial *trial)
{
	evaluation_free(&trial->evaluation);
	trial->evaluation = model_evaluation(&trial->terms, &trial->before);
	for (term value = 1; value < trial->terms.nodes.count; value++) {
		const struct term_node *node = term_node(&trial->terms, value);
		const struct term_operand *operands = term_operands(&trial->terms, value);
		size_t unused = node->op != TERM_SELECT		    ? SIZE_MAX
				: value_of(trial, operands[0].term) ? 2
								    : 1;

		trial->is_unknown[value] = node->op == TERM_APPLY;
		for (size_t i = 0; i < node->count; i++)
			trial->is_unknown[value] |=
				i != unused && trial->is_unknown[operands[i].term];
		if ((value_of(trial, value) & ~low_mask(node->bits)) && node->op != TERM_STORE)
			complain(trial, "makes a term", "with more bits than it says");
	}
}

static unsigned int words_in(unsigned int reg)
{
	return reg < XMM0 || reg >= K0 ? 1 : native_has_avx512() ? 8 : 4;
}

static term term_in(const struct trial *trial, unsigned int reg, unsigned int word)
{
	const struct symbolic *cpu = &trial->model.cpu;

	return reg >= REG_LIMIT ? cpu->flags[reg - REG_LIMIT] : cpu->registers[reg][word];
}

static bool has_same_memory(struct trial *trial)
{
	u8 memory[NATIVE_MEMORY];

	memcpy(memory, trial->before.memory, NATIVE_MEMORY);
	for (size_t i = 0; i < trial->model.store_count; i++) {
		term store = trial->model.stores[i];
		const struct term_operand *operands = term_operands(&trial->terms, store);
		u64 offset = value_of(trial, operands[0].term) - native_memory_address();
		u64 value = value_of(trial, operands[1].term);

		if (offset > NATIVE_MEMORY - 8)
			return false;
		memcpy(memory + offset,
		       trial->is_unknown[operands[1].term] ? trial->after.memory + offset
							   : (u8 *)&value,
		       term_node(&trial->terms, store)->width / 8);
	}
	return trial->model.is_vague || !memcmp(memory, trial->after.memory, NATIVE_MEMORY);
}

/* Returns the registers and flags that it could not compare in full. */
static regset compare(struct trial *trial)
{
	regset unknown = 0;

	run_natively(trial);
	evaluate(trial);
	if (trial->faults != !!value_of(trial, trial->model.misalignment) && !trial->model.fault &&
	    !trial->model.is_vague)
		complain(trial, trial->faults ? "faults" : "does not fault", "unlike its terms");
	if (trial->faults)
		return 0;
	regset_for_each(reg, native_registers() | REG(RSP))
		for (unsigned int i = 0; i < words_in(reg); i++) {
			term value = term_in(trial, reg, i);
			u64 word = model_word_in(&trial->after, reg, i);

			unknown |= trial->is_unknown[value] ? REG(reg) : 0;
			if (trial->is_unknown[value]
				    ? word & ~low_mask(term_node(&trial->terms, value)->bits)
				    : word != value_of(trial, value)) {
				complain(trial, "differs in", x86_register_name(reg));
				return 0;
			}
		}
	if (!has_same_memory(trial))
		complain(trial, "differs in", "memory");
	return unknown;
}

static void randomize(struct native_state *state, struct random *random)
{
	native_randomize(state, random);
	for (int reg = RAX; reg <= R15; reg++)
		if (!random_below(random, 4))
			state->general[reg] =
				BIT(random_below(random, 64)) * (random_below(random, 2) ? 1 : -1) -
				random_below(random, 2);
	state->general[RSP] = native_memory_address() + STACK;
}

/* Points the memory operand that the text shows at ACCESSED, if its registers allow that. */
static bool aim(const struct insn *insn, struct native_state *state, struct random *random)
{
	u64 place = native_memory_address() + ACCESSED +
		    (random_below(random, 8) ? 0 : random_below(random, 64));
	struct decoded decoded;

	CHECK(zydis_decode(insn->bytes, insn->length, &decoded));
	if (insn->opcode == MNEMONIC(LEAVE))
		state->general[RBP] = place;
	for (int i = 0; i < decoded.head.operand_count; i++) {
		const ZydisDecodedOperandMem *memory = &decoded.operands[i].mem;
		u8 base = zydis_register(memory->base), index = zydis_register(memory->index);

		if (decoded.operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP)
			return false;
		if (!insn_accesses_memory(insn) ||
		    (base == RSP && i >= decoded.head.operand_count_visible))
			continue;
		if (base == REG_NONE || base == index || (base == RSP && (insn->writes & REG(RSP))))
			return false;
		if (index != REG_NONE && index >= XMM0)
			memset(state->vectors[index - XMM0], 0, sizeof(state->vectors[0]));
		state->general[base] = place - memory->disp.value -
				       (index < XMM0 ? state->general[index] * memory->scale : 0);
	}
	return true;
}

static bool draw_single(struct trial *trial, const struct form *form, u64 seed)
{
	struct random random = { ~seed };

	trial->count = 1;
	if (!form_draw(form, seed, false, trial->insns))
		return false;
	randomize(&trial->before, &random);
	return aim(trial->insns, &trial->before, &random);
}

/* Keeps the forms that this processor runs, and names the others. */
static struct forms runnable_forms(bool are_known)
{
	struct forms listed = forms_list(are_known), kept = { 0 };
	static struct trial trial;
	u16 named = 0;

	vec_for_each(form, &listed.all) {
		trial.faults = true;
		if (form->kind == FORM_EVEX && !native_has_avx512())
			continue;
		for (u64 seed = 0; seed < 40 && trial.faults; seed++)
			if (draw_single(&trial, form, seed))
				run_natively(&trial);
		if (!trial.faults)
			vec_push(&kept.all, *form);
		else if (named != form->mnemonic)
			printf("skipped: a form of %s\n",
			       ZydisMnemonicGetString(named = form->mnemonic));
	}
	printf("%zu forms%s\n", kept.all.count, native_has_avx512() ? "" : "; skipped: AVX-512");
	vec_free(&listed.all);
	return kept;
}

/* Shifting all bits out leaves the carry undefined, which the decoder does not say. */
static regset may_be_unknown(const struct insn *insn)
{
	bool is_narrow_shift =
		insn->operands[0].bits < 32 && IS_AMONG(insn->opcode, MNEMONIC(SHL), MNEMONIC(SHR),
							MNEMONIC(SHLD), MNEMONIC(SHRD));

	return (insn->merges & ALL_FLAGS) | (is_narrow_shift ? REG(FLAG_CARRY) : 0);
}

TEST(known_instructions_do_what_their_terms_say)
{
	struct forms forms = runnable_forms(true);
	struct random random = { 1 };
	static struct trial trial;

	vec_for_each(form, &forms.all)
		for (u64 i = 0; i < unit_cases(20); i++) {
			if (!draw_single(&trial, form, random_next(&random)))
				continue;
			run_symbolically(&trial);
			if (compare(&trial) & ~may_be_unknown(trial.insns))
				complain(&trial, "has an unknown", "result");
			trial_free(&trial);
		}
	CHECK(!complaints && forms.all.count > 1000);
	vec_free(&forms.all);
}

static bool is_in_theme(const struct form *form, const struct insn *insn, unsigned int theme)
{
	bool is_chain = IS_AMONG(form->mnemonic, MNEMONIC(ADD), MNEMONIC(ADC), MNEMONIC(SUB),
				 MNEMONIC(SBB), MNEMONIC(ADCX), MNEMONIC(ADOX), MNEMONIC(NEG),
				 MNEMONIC(LEA), MNEMONIC(SETB), MNEMONIC(MULX));
	bool is_vector = (insn->reads | insn->writes) & (LOW_VECTORS | HIGH_VECTORS);

	if ((insn->writes & (REG(RSI) | REG(RSP))) ||
	    (insn_accesses_memory(insn) && insn->address.base != RSI))
		return false;
	if (theme < 2)
		return is_chain && (theme || insn->operands[0].bits == 64);
	return theme == 2 ? is_vector : !is_vector && (theme == 3 || insn->operands[0].bits >= 32);
}

TEST(sequences_do_what_their_terms_say)
{
	struct forms forms = runnable_forms(true), themes[5] = { 0 };
	struct random random = { 2 };
	static struct trial trial;
	u64 compared = 0, cases = unit_cases(4000);

	for (unsigned int theme = 0; theme < ARRAY_SIZE(themes); theme++)
		vec_for_each(form, &forms.all)
			if (form_draw(form, 1, true, trial.insns) &&
			    is_in_theme(form, trial.insns, theme))
				vec_push(&themes[theme].all, *form);
	for (u64 i = 0; i < cases; i++) {
		unsigned int theme = i % ARRAY_SIZE(themes),
			     length = 5 + random_below(&random, LONGEST - 4);

		for (trial.count = 0; trial.count < length;) {
			const struct form *form =
				&themes[theme]
					 .all.at[random_below(&random, themes[theme].all.count)];
			struct insn *insn = &trial.insns[trial.count];

			trial.count += form_draw(form, random_next(&random), true, insn) &&
				       is_in_theme(form, insn, theme);
		}
		run_symbolically(&trial);
		for (int state = 0; state < 3; state++) {
			randomize(&trial.before, &random);
			trial.before.general[RSI] = native_memory_address() + ACCESSED;
			compared += !(compare(&trial) & ALL_REGISTERS) && !trial.faults;
		}
		trial_free(&trial);
	}
	printf("%" PRIu64 " of %" PRIu64 " runs compared in all registers\n", compared, 3 * cases);
	CHECK(!complaints && compared > 2 * cases);
	for (unsigned int theme = 0; theme < ARRAY_SIZE(themes); theme++)
		vec_free(&themes[theme].all);
	vec_free(&forms.all);
}

/* A hash of the instruction's key and of all that it is said to read. */
static u64 arguments_of(const struct trial *trial, const struct native_state *state)
{
	struct evaluation evaluation = model_evaluation(&trial->terms, state);
	term whole = 1;
	u64 hash;

	while (term_node(&trial->terms, whole)->op != TERM_APPLY)
		whole++;
	hash = evaluation_of(&evaluation, whole);
	evaluation_free(&evaluation);
	return hash;
}

static void change_unread(struct trial *trial, void *part, size_t size, size_t step,
			  struct random *random)
{
	u64 arguments = arguments_of(trial, &trial->before);

	for (u8 *at = part; at < (u8 *)part + size; at += step) {
		u8 change = 1 + random_below(random, 255), *byte = at + random_below(random, step);

		*byte ^= change;
		if (arguments_of(trial, &trial->before) != arguments)
			*byte ^= change;
	}
}

/* With equal arguments, results whose terms have one value must be equal. */
static void compare_results(struct trial *a, struct trial *b)
{
	regset_for_each(reg, a->insns->writes & b->insns->writes & native_registers())
		for (unsigned int i = 0; i < words_in(reg); i++) {
			u64 real =
				model_word_in(&a->after, reg, i) ^ model_word_in(&b->after, reg, i);
			u64 said =
				value_of(a, term_in(a, reg, i)) ^ value_of(b, term_in(b, reg, i));

			if (real != said) {
				complain(b, "depends on more than its terms, in",
					 x86_register_name(reg));
				return;
			}
		}
	if (a->insns->stores && b->insns->stores && !a->model.is_vague && a->model.store_count) {
		u64 offset = value_of(a, term_operands(&a->terms, a->model.stores[0])[0].term) -
			     native_memory_address();

		if (memcmp(a->after.memory + offset, b->after.memory + offset,
			   a->insns->access_size) != 0)
			complain(b, "depends on more than its terms, in", "memory");
	}
}

static bool agrees(struct trial *first, struct trial *second)
{
	if (arguments_of(first, &first->before) != arguments_of(second, &second->before))
		return false;
	compare(second);
	/* A bit string may lie beyond the memory that each run starts afresh. */
	if (!second->faults && !(second->model.is_vague && second->insns->stores))
		compare_results(first, second);
	return true;
}

static void vary_unread(struct trial *trial, struct trial *varied, struct random *random)
{
	const struct insn *insn = trial->insns;

	*varied = *trial;
	run_symbolically(varied);
	regset_for_each(reg, (insn->reads | insn->writes) & ALL_REGISTERS) {
		if (reg >= XMM0 && reg < K0)
			change_unread(varied, varied->before.vectors[reg - XMM0], 8 * words_in(reg),
				      4, random);
		else if (reg < XMM0 && reg != insn->address.base && reg != insn->address.index)
			change_unread(varied, &varied->before.general[reg], 8, 1, random);
	}
	CHECK(agrees(trial, varied));
	trial_free(varied);
}

/* Tries the memory's bytes in each register that only the register form reads. */
static bool try_register_form(struct trial *trial, struct trial *twin, struct form form, u64 seed)
{
	bool is_same = false;

	form.is_memory = false;
	twin->count = 1;
	if (!trial->insns->loads || !form_draw(&form, seed, false, twin->insns))
		return false;
	run_symbolically(twin);
	regset_for_each(reg, twin->insns->reads & ~trial->insns->writes & REG_RANGE(RAX, K0)) {
		twin->before = trial->before;
		memcpy(reg < XMM0 ? &twin->before.general[reg] : twin->before.vectors[reg - XMM0],
		       trial->before.memory + ACCESSED,
		       MIN(trial->insns->access_size, reg < XMM0 ? 8 : 64));
		is_same |= !(twin->insns->writes & REG(reg)) && agrees(trial, twin);
	}
	trial_free(twin);
	return is_same;
}

TEST(unknown_functions_take_all_that_the_processor_reads)
{
	struct forms forms = runnable_forms(false);
	struct random random = { 3 };
	static struct trial trial, other;
	u64 twins = 0;

	vec_for_each(form, &forms.all)
		for (u64 i = 0; i < unit_cases(5); i++) {
			u64 seed = random_next(&random);

			if (!draw_single(&trial, form, seed))
				continue;
			run_symbolically(&trial);
			compare(&trial);
			if (!trial.faults) {
				vary_unread(&trial, &other, &random);
				twins += form->is_memory &&
					 try_register_form(&trial, &other, *form, seed);
			}
			trial_free(&trial);
		}
	printf("%" PRIu64 " memory forms had the term of their register form\n", twins);
	CHECK(!complaints && twins > unit_cases(1000));
	vec_free(&forms.all);
}

static bool has_same_operands(const struct insn *a, const struct insn *b)
{
	bool is_same = a->operand_count == b->operand_count && a->access_size == b->access_size &&
		       a->address.offset == b->address.offset;

	for (int i = 0; i < a->operand_count; i++)
		is_same &= a->operands[i].reg == b->operands[i].reg;
	return is_same;
}

/* Renaming to xmm16 needs it. It also checks the semantics of EVEX on processors without it. */
TEST(evex_forms_have_the_terms_of_their_vex_twins)
{
	static struct trial trial;
	u64 twins = 0;

	trial.count = 2;
	for (int are_known = 0; are_known < 2; are_known++) {
		struct forms forms = forms_list(are_known);

		vec_for_each(form, &forms.all) {
			struct form older = *form;
			struct terms terms = { 0 };
			struct model a, b;
			u64 seed = 0;

			if (form->kind != FORM_EVEX)
				continue;
			while (!form_draw(form, ++seed, false, trial.insns))
				CHECK(seed < 100);
			model_start(&a, &terms);
			model_start(&b, &terms);
			CHECK(semantics_execute(&a.cpu, trial.insns, ALL_FLAGS));
			older.kind = FORM_VEX;
			if (form->length < 2 && !form->is_broadcast &&
			    form_draw(&older, seed, false, trial.insns + 1) &&
			    has_same_operands(trial.insns, trial.insns + 1)) {
				CHECK(semantics_execute(&b.cpu, trial.insns + 1, ALL_FLAGS));
				twins++;
				if (memcmp(a.cpu.registers, b.cpu.registers,
					   sizeof(a.cpu.registers)) != 0 ||
				    memcmp(a.cpu.flags, b.cpu.flags, sizeof(a.cpu.flags)) != 0 ||
				    memcmp(a.stores, b.stores, sizeof(a.stores)) != 0)
					complain(&trial, "have different", "terms");
			}
			terms_free(&terms);
		}
		vec_free(&forms.all);
	}
	printf("%" PRIu64 " twins\n", twins);
	CHECK(!complaints && twins > 500);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/derivation.h"

#include "target/semantics.h"

#define FROM_OUTSIDE UINT32_MAX
#define NEAR_STEPS 24
#define LAST_STEPS 4
#define MOST_ACCESSES (2 * REGISTER_WORDS)

struct replay {
	const struct derivations *derivations;
	const struct step_set *steps;
	struct step_set reached;
	struct terms *store;
	struct table seen;
	VEC(term) twins; /* by number in `seen` */
	u64 variables;
};

/* One instruction's surroundings. Addresses do not matter, as the loaded values are given. */
struct stand_in {
	struct symbolic cpu;
	term loaded[MOST_ACCESSES], stored[MOST_ACCESSES];
	size_t load_count, loads_done, store_count;
};

void derivations_free(struct derivations *derivations)
{
	vec_free(&derivations->steps);
	vec_free(&derivations->operands);
	vec_free(&derivations->origins);
}

static bool is_seen(const struct derivations *derivations, term value)
{
	return value < derivations->origins.count && derivations->origins.at[value];
}

/* 0 if there is none. */
static u32 step_of(const struct derivations *derivations, term value)
{
	if (!is_seen(derivations, value) || term_is_constant(derivations->terms, value))
		return 0;
	return derivations->origins.at[value] == FROM_OUTSIDE ? 0 : derivations->origins.at[value];
}

/* Such as half of a slot, which was read before any instruction was seen to compute it. */
static bool is_explained_late(const struct derivations *derivations,
			      const struct placed_term *operands, size_t inputs, term output)
{
	for (size_t i = 0; i < inputs; i++)
		if (operands[i].value == output)
			return false;
	return derivations->origins.at[output] == FROM_OUTSIDE &&
	       term_node(derivations->terms, output)->op > TERM_VARIABLE &&
	       term_node(derivations->terms, output)->op < TERM_APPLY;
}

void derivations_add(struct derivations *derivations, const struct insn *insn, regset wanted,
		     const struct placed_term *operands, size_t inputs, size_t outputs)
{
	/* Two results are the halves of a product or a division, which Z3 would not get through. */
	bool is_known = semantics_are_known(insn) && regset_count(insn->writes & ANY_REGISTER) < 2;

	*vec_add(&derivations->steps) =
		(struct derived_step){ insn, wanted, derivations->operands.count, inputs, outputs };
	for (size_t i = 0; i < inputs + outputs; i++) {
		vec_push(&derivations->operands, operands[i]);
		while (derivations->origins.count <= operands[i].value)
			vec_add(&derivations->origins);
		if (!is_seen(derivations, operands[i].value) ||
		    (i >= inputs &&
		     is_explained_late(derivations, operands, inputs, operands[i].value)))
			derivations->origins.at[operands[i].value] =
				i >= inputs && is_known ? derivations->steps.count : FROM_OUTSIDE;
	}
}

static bool has_step(const struct step_set *steps, u32 number)
{
	vec_for_each(member, steps)
		if (*member == number)
			return true;
	return false;
}

static void trace_value(const struct derivations *derivations, term value, size_t most,
			struct step_set *steps)
{
	u32 number = step_of(derivations, value);

	if (number && steps->count < most && !has_step(steps, number))
		vec_push(steps, number);
}

void derivations_trace(const struct derivations *derivations, const term values[2], size_t most,
		       struct step_set *steps)
{
	steps->count = 0;
	trace_value(derivations, values[0], most, steps);
	trace_value(derivations, values[1], most, steps);
	for (size_t next = 0; next < steps->count; next++) {
		const struct derived_step *step = &derivations->steps.at[steps->at[next] - 1];

		for (size_t i = 0; i < step->input_count; i++)
			trace_value(derivations, derivations->operands.at[step->first + i].value,
				    most, steps);
	}
}

static bool takes(const struct derivations *derivations, const struct step_set *steps, term value)
{
	vec_for_each(number, steps) {
		const struct derived_step *step = &derivations->steps.at[*number - 1];

		for (size_t i = 0; i < step->input_count; i++)
			if (derivations->operands.at[step->first + i].value == value)
				return true;
	}
	return false;
}

bool derivations_meet(const struct derivations *derivations, term early, term late)
{
	struct step_set near = { 0 }, last = { 0 };
	bool meet;

	derivations_trace(derivations, (term[]){ early, early }, NEAR_STEPS, &near);
	derivations_trace(derivations, (term[]){ late, late }, LAST_STEPS, &last);
	meet = takes(derivations, &last, early);
	vec_for_each(number, &last) {
		const struct derived_step *step = &derivations->steps.at[*number - 1];

		for (size_t i = 0; i < step->input_count && !meet; i++) {
			term input = derivations->operands.at[step->first + i].value;

			meet = !term_is_constant(derivations->terms, input) &&
			       takes(derivations, &near, input);
		}
	}
	vec_free(&near);
	vec_free(&last);
	return meet;
}

static term load(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct stand_in *own = (struct stand_in *)cpu;

	return own->loads_done < own->load_count ? own->loaded[own->loads_done++]
						 : term_fresh(cpu->terms, 8 * bytes);
}

static void store(struct symbolic *cpu, term address, unsigned int bytes, term value)
{
	struct stand_in *own = (struct stand_in *)cpu;

	if (own->store_count < MOST_ACCESSES)
		own->stored[own->store_count++] = term_truncate(cpu->terms, value, 8 * bytes);
}

static term access_vaguely(struct symbolic *cpu, term how, bool stores)
{
	return term_fresh(cpu->terms, 64);
}

static void require_alignment(struct symbolic *cpu, term address, unsigned int bytes)
{
}

static void may_fault(struct symbolic *cpu, term cause)
{
}

static term resolve(struct symbolic *cpu, const struct insn *insn, const struct fixup *fixup)
{
	return term_fresh(cpu->terms, 64);
}

static void set_twin(struct replay *replay, term value, term twin)
{
	if (table_add(&replay->seen, &value) == replay->twins.count)
		vec_push(&replay->twins, twin);
}

static term twin_of(struct replay *replay, term value);

static void put_input(struct replay *replay, struct stand_in *own, const struct placed_term *input)
{
	term twin = twin_of(replay, input->value);

	if (input->place == PLACE_MEMORY && own->load_count < MOST_ACCESSES)
		own->loaded[own->load_count++] = twin;
	else if (input->place < REG_LIMIT)
		own->cpu.registers[input->place][input->word] = twin;
	else if (input->place != PLACE_MEMORY)
		own->cpu.flags[input->place - REG_LIMIT] = twin;
}

static term take_output(struct stand_in *own, const struct placed_term *output)
{
	if (output->place == PLACE_MEMORY)
		return output->word < own->store_count ? own->stored[output->word]
						       : term_fresh(own->cpu.terms, 64);
	return output->place < REG_LIMIT ? symbolic_word(&own->cpu, output->place, output->word)
					 : symbolic_flag(&own->cpu, output->place);
}

static void run_step(struct replay *replay, u32 number)
{
	static const struct symbolic_ops ops = { load,		 store,
						 access_vaguely, require_alignment,
						 may_fault,	 resolve };
	const struct derived_step *step = &replay->derivations->steps.at[number - 1];
	const struct placed_term *operand = replay->derivations->operands.at + step->first;
	struct stand_in own = { { &ops, replay->store } };

	vec_push(&replay->reached, number);
	for (size_t i = 0; i < step->input_count; i++)
		put_input(replay, &own, operand++);
	if (!semantics_execute(&own.cpu, step->insn, step->wanted))
		abort();
	for (size_t i = 0; i < step->output_count; i++, operand++)
		if (step_of(replay->derivations, operand->value) == number)
			set_twin(replay, operand->value, take_output(&own, operand));
}

/* Variables are named as they come, so that a repeated difference gives the same two terms. */
static term twin_of(struct replay *replay, term value)
{
	const struct term_node *node = term_node(replay->derivations->terms, value);
	u32 number = step_of(replay->derivations, value);

	if (node->op == TERM_CONSTANT)
		return term_constant(replay->store, node->constant);
	if (table_find(&replay->seen, &value) < 0 && has_step(replay->steps, number) &&
	    !has_step(&replay->reached, number))
		run_step(replay, number);
	else if (table_find(&replay->seen, &value) < 0)
		set_twin(replay, value,
			 term_stable(replay->store, replay->variables++, node->bits));
	assert(replay->twins.count);
	return replay->twins.at[table_find(&replay->seen, &value)];
}

void derivations_replay(const struct derivations *derivations, const term values[2],
			struct step_set *steps, struct terms *store, term results[2])
{
	struct replay replay = { derivations, steps, .store = store, .seen = { sizeof(term) } };
	size_t kept = 0;

	results[0] = twin_of(&replay, values[0]);
	results[1] = twin_of(&replay, values[1]);
	for (size_t i = 0; i < steps->count; i++)
		if (has_step(&replay.reached, steps->at[i]))
			steps->at[kept++] = steps->at[i];
	steps->count = kept;
	vec_free(&replay.reached);
	vec_free(&replay.twins);
	table_free(&replay.seen);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/invariant.h"

#include "target/semantics.h"

static void list_observables(struct invariant *invariant, const struct machine *machine)
{
	regset_for_each(reg, machine_live(machine)) {
		if (reg >= REG_LIMIT)
			*vec_add(&invariant->observables) =
				(struct observable){ OBSERVED_FLAG, machine->side, .place = reg };
		for (u8 word = 0; reg < REG_LIMIT && word < register_words(reg); word++)
			*vec_add(&invariant->observables) =
				(struct observable){ OBSERVED_REGISTER, machine->side, .size = word,
						     reg };
	}
	vec_for_each(cell, &machine->cells) {
		struct observable whole = { OBSERVED_CELL, machine->side, .size = cell->bytes,
					    cell->position };

		whole.has_half = machine->side == OTHER && cell->bytes == sizeof(u64) &&
				 term_node(machine->cpu.terms, cell->value)->bits <= 32;
		vec_push(&invariant->observables, whole);
		if (whole.has_half)
			*vec_add(&invariant->observables) =
				(struct observable){ OBSERVED_CELL, OTHER, .size = sizeof(u32),
						     cell->position };
	}
}

static term observe_in(const struct observable *observable, struct machine *machine)
{
	switch (observable->kind) {
	case OBSERVED_REGISTER:
		return symbolic_word(&machine->cpu, observable->place, observable->size);
	case OBSERVED_FLAG:
		return symbolic_flag(&machine->cpu, observable->place);
	default:
		return machine_read_cell(machine, observable->place, observable->size);
	}
}

static term observe(const struct observable *observable, struct machine *machine,
		    const struct trace *ahead)
{
	return observable->kind == OBSERVED_AHEAD ? ahead->at[observable->place]
						  : observe_in(observable, machine);
}

/* Few widths, so that a counter does not take a round for each bit. */
static u8 rounded_bits(const struct term_node *node)
{
	return node->bits <= 1 ? 1 : node->bits <= 32 ? 32 : 64;
}

static term distance_gone(const struct observable *observable,
			  struct machine *const machines[SIDES])
{
	struct machine *machine = machines[observable->side];

	return term_add(machine->cpu.terms, 64, observe_in(observable, machine), observable->stable,
			-1);
}

/* 0 if it is no constant. */
static s64 constant_gone(const struct observable *observable, struct machine *const machines[SIDES])
{
	const struct terms *terms = machines[SOURCE]->cpu.terms;
	term distance = observable->stable && observable->kind != OBSERVED_AHEAD
				? distance_gone(observable, machines)
				: 0;

	return distance && term_is_constant(terms, distance)
		       ? (s32)term_node(terms, distance)->constant
		       : 0;
}

/* From the first lap: what has gone by a multiple of the stride may keep that pace. */
static bool guess_paces(struct invariant *invariant, struct machine *const machines[SIDES])
{
	struct table classes = { 2 * sizeof(s64) };

	vec_for_each(observable, &invariant->observables)
		if (observable->side == OTHER && !invariant->counter &&
		    constant_gone(observable, machines) == invariant->stride)
			invariant->counter = observable - invariant->observables.at + 1;
	if (!invariant->counter)
		return false;
	vec_for_each(observable, &invariant->observables) {
		s64 gone = constant_gone(observable, machines);

		observable->pace = gone % invariant->stride ? 0 : gone / invariant->stride;
		observable->class =
			table_add(&classes, (s64[]){ observable->class, observable->pace });
	}
	invariant->class_count = classes.count;
	table_free(&classes);
	return true;
}

static bool drop_wrong_paces(struct invariant *invariant, struct machine *const machines[SIDES])
{
	const struct observable *counter = &invariant->observables.at[invariant->counter - 1];
	struct terms *terms = machines[SOURCE]->cpu.terms;
	term gone = counter->stable ? distance_gone(counter, machines) : term_fresh(terms, 64);
	bool has_dropped = false;

	vec_for_each(observable, &invariant->observables) {
		if (!observable->pace ||
		    (observable->stable &&
		     distance_gone(observable, machines) ==
			     term_sum(terms, 64, 0,
				      &(struct term_operand){ observable->pace, gone }, 1)))
			continue;
		observable->pace = observable->stable = 0;
		has_dropped = true;
	}
	return has_dropped;
}

/* Returns whether it has lost its term. */
static bool meet_term(const struct invariant *invariant, struct observable *observable, term value,
		      bool is_stable, bool is_first)
{
	term before = observable->stable;

	if (is_first || (invariant->is_stale && before))
		observable->stable = is_stable || invariant->keeps_any_term ? value : 0;
	else if (before != value && !observable->pace)
		observable->stable = 0;
	return before && !observable->stable;
}

bool invariant_meet(struct invariant *invariant, struct machine *const machines[SIDES],
		    const struct trace *ahead)
{
	const struct terms *terms = machines[SOURCE]->cpu.terms;
	bool is_first = !invariant->observables.count, has_changed;
	struct table classes = { sizeof(u64) };

	/* A wrong guess makes values differ that do not, so nothing else is learnt from it. */
	if (invariant->stride && !invariant->is_stale &&
	    (invariant->counter ? drop_wrong_paces : guess_paces)(invariant, machines))
		return true;
	for (int side = 0; side < SIDES && is_first; side++)
		list_observables(invariant, machines[side]);
	for (size_t i = 0; i < ahead->count && is_first; i++)
		*vec_add(&invariant->observables) =
			(struct observable){ OBSERVED_AHEAD, .place = (s64)i };
	has_changed = is_first;
	vec_for_each(observable, &invariant->observables) {
		term value = observe(observable, machines[observable->side], ahead);
		const struct term_node *node = term_node(terms, value);

		has_changed |= rounded_bits(node) > observable->bits;
		has_changed |= meet_term(invariant, observable, value, node->is_stable, is_first);
		observable->bits = MAX(observable->bits, rounded_bits(node));
		observable->class =
			table_add(&classes, &(u64){ (u64)observable->class << 32 | value });
	}
	has_changed |= classes.count != invariant->class_count;
	invariant->class_count = classes.count;
	invariant->is_stale = false;
	table_free(&classes);
	return has_changed;
}

static term variable_of(struct observable *observable, struct terms *terms, unsigned int bits)
{
	if (!observable->variable || term_node(terms, observable->variable)->bits != bits)
		observable->variable = term_fresh(terms, bits);
	return observable->variable;
}

void invariant_choose_values(struct invariant *invariant, struct terms *terms, term *values)
{
	struct observable *counter =
		invariant->counter ? &invariant->observables.at[invariant->counter - 1] : NULL;
	term gone =
		counter && counter->stable
			? term_add(terms, 64, variable_of(counter, terms, 64), counter->stable, -1)
			: term_fresh(terms, 64);

	vec_for_each(observable, &invariant->observables) {
		term *value = &values[observable->class];

		if (observable->pace && observable->stable)
			*value = term_add(terms, 64, observable->stable, gone, observable->pace);
		else if (observable->side == SOURCE && observable->kind != OBSERVED_AHEAD &&
			 !observable->stable && !*value)
			*value = variable_of(observable, terms, observable->bits);
	}
}

void invariant_assume(const struct invariant *invariant, struct machine *machine,
		      const struct trace *ahead, bool prefers_ahead, term *values)
{
	vec_for_each(observable, &invariant->observables)
		if (observable->kind == OBSERVED_AHEAD && machine->side == OTHER &&
		    (prefers_ahead || !values[observable->class]))
			values[observable->class] = ahead->at[observable->place];
	vec_for_each(observable, &invariant->observables) {
		term *value = &values[observable->class];

		if (observable->side != machine->side || observable->kind == OBSERVED_AHEAD)
			continue;
		if (observable->has_half && !*value && !observable->stable &&
		    values[observable[1].class])
			continue;
		*value = *value ?: observable->stable ?: term_fresh(machine->cpu.terms, observable->bits);
		if (observable->kind == OBSERVED_REGISTER)
			machine->cpu.registers[observable->place][observable->size] = *value;
		else if (observable->kind == OBSERVED_FLAG)
			machine->cpu.flags[observable->place - REG_LIMIT] = *value;
		else
			*vec_add(&machine->cells) =
				(struct cell){ observable->place, observable->size, *value };
		observable += observable->has_half;
	}
}

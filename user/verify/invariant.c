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

static term observe(const struct observable *observable, struct machine *machine,
		    const struct trace *ahead)
{
	switch (observable->kind) {
	case OBSERVED_REGISTER:
		return symbolic_word(&machine->cpu, observable->place, observable->size);
	case OBSERVED_FLAG:
		return symbolic_flag(&machine->cpu, observable->place);
	case OBSERVED_CELL:
		return machine_read_cell(machine, observable->place, observable->size);
	default:
		return ahead->at[observable->place];
	}
}

/* Few widths, so that a counter does not take a round for each bit. */
static u8 rounded_bits(const struct term_node *node)
{
	return node->bits <= 1 ? 1 : node->bits <= 32 ? 32 : 64;
}

bool invariant_meet(struct invariant *invariant, struct machine *const machines[SIDES],
		    const struct trace *ahead)
{
	const struct terms *terms = machines[SOURCE]->cpu.terms;
	bool is_first = !invariant->observables.count, has_changed;
	struct table classes = { sizeof(u64) };

	for (int side = 0; side < SIDES && is_first; side++)
		list_observables(invariant, machines[side]);
	for (size_t i = 0; i < ahead->count && is_first; i++)
		*vec_add(&invariant->observables) =
			(struct observable){ OBSERVED_AHEAD, .place = (s64)i };
	has_changed = is_first;
	vec_for_each(observable, &invariant->observables) {
		term value = observe(observable, machines[observable->side], ahead);
		const struct term_node *node = term_node(terms, value);

		has_changed |= rounded_bits(node) > observable->bits ||
			       (observable->stable && observable->stable != value);
		observable->bits = MAX(observable->bits, rounded_bits(node));
		observable->stable =
			(is_first && node->is_stable) || observable->stable == value ? value : 0;
		observable->class =
			table_add(&classes, &(u64){ (u64)observable->class << 32 | value });
	}
	has_changed |= classes.count != invariant->class_count;
	invariant->class_count = classes.count;
	table_free(&classes);
	return has_changed;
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

// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/whole_proof.h"

#include "sched/flow.h"
#include "sched/origins.h"
#include "target/target.h"
#include "verify/proof.h"

static void analyse(struct function *function, const struct prototype *prototype)
{
	char *kinds = function->signature.parameters;

	for (size_t i = 0; i < strlen(kinds); i++)
		if (kinds[i] == PARAMETER_RESTRICT &&
		    (i >= prototype->parameter_count || !prototype->parameters[i].is_restrict))
			kinds[i] = PARAMETER_POINTER;
	flow_find_loops(function);
	flow_find_liveness(function);
	origins_annotate(function, false);
}

void whole_proof_prepare(struct function *function, enum value_type returns,
			 const struct prototype *prototype)
{
	function->signature.returns = returns ?: function->signature.returns;
	vec_for_each(block, &function->blocks)
		for (int i = 0; i < prototype->result_count; i++)
			if (block_last(block)->flow == FLOW_RETURN)
				block->leaves |= REG(prototype->results[i].reg);
	analyse(function, prototype);
}

/* The blocks of a frozen function need not be all that it runs. */
static bool is_proved(const struct function *a, const struct function *b,
		      const struct proof_options *options)
{
	struct buffer why = { 0 };
	bool is = !a->frozen && !b->frozen && proof_find(a, b, options, &why);

	buffer_free(&why);
	return is;
}

/* Assembly may take a result from any register, whatever the callee's binding. */
static void prepare_callee(struct function *callee)
{
	if (callee->is_hand_written)
		callee->signature.returns = TYPE_UNKNOWN;
	vec_for_each(block, &callee->blocks)
		if (callee->is_hand_written && block_last(block)->flow == FLOW_RETURN)
			block->leaves = isa.registers | isa.flags;
	analyse(callee, &(struct prototype){ 0 });
}

static bool are_callees_proved(const struct references references[2],
			       const struct proof_options *options)
{
	size_t proved = 0;

	vec_for_each(a, &references[0].functions) {
		vec_for_each(b, &references[1].functions) {
			if (equals((*a)->name, (*b)->name) && !(*a)->has_side_entries &&
			    !(*b)->has_side_entries && is_proved(*a, *b, options)) {
				proved++;
				break;
			}
		}
	}
	return proved == references[0].functions.count && proved == references[1].functions.count;
}

/* As two variants of one executable are. */
static bool differ_only_in(const struct function *a, const struct function *b)
{
	if (!a->object->is_linked || !b->object->is_linked || a->section != b->section ||
	    a->start != b->start || a->size != b->size ||
	    a->object->sections.count != b->object->sections.count)
		return false;
	for (u32 i = 0; i < a->object->sections.count; i++) {
		const struct section *own = &a->object->sections.at[i],
				     *other = &b->object->sections.at[i];

		if (!(own->flags & SHF_ALLOC) || own->type == SHT_NOTE)
			continue;
		if (own->address != other->address || own->bytes.size != other->bytes.size)
			return false;
		for (u64 at = 0; at < own->bytes.size; at++)
			if (own->bytes.bytes[at] != other->bytes.bytes[at] &&
			    (i != a->section || at - a->start >= a->size))
				return false;
	}
	return true;
}

bool whole_proof_is_possible(struct function *const functions[2],
			     const struct references references[2], struct buffer *why)
{
	const char *variable = NULL;
	size_t told = why->size;

	for (int side = 0; side < 2; side++) {
		vec_for_each(callee, &references[side].functions)
			prepare_callee(*callee);
		if (references[side].is_recursive)
			prepare_callee(functions[side]);
		if (references[side].problem && why->size == told)
			buffer_printf(why, "the %s %s", side ? "second" : "first",
				      references[side].problem);
	}
	if (why->size != told)
		return false;
	if (references[0].has_variables || references[1].has_variables)
		variable = references_changed_variable(functions[0]->object, functions[1]->object);
	if (variable)
		buffer_printf(why, "the variable '%s' starts with different values", variable);
	else if ((references[0].leaves_linked_code || references[1].leaves_linked_code) &&
		 !differ_only_in(functions[0], functions[1]))
		buffer_printf(
			why,
			"a linked file does not name the data or library functions that it uses");
	else if ((references[0].takes_addresses || references[1].takes_addresses) &&
		 !are_callees_proved(references, &(struct proof_options){ 0 }))
		buffer_printf(why, "the functions that they point to are not proved the same");
	return why->size == told;
}

bool whole_proof_find(const struct function *const functions[2],
		      const struct references references[2], bool uses_solver, double deadline)
{
	struct proof_options options = { .uses_solver = uses_solver,
					 .finds_cut_points = uses_solver,
					 deadline };

	return is_proved(functions[0], functions[1], &options) &&
	       are_callees_proved(references, &options);
}

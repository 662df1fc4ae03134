// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding registers for an order: colouring intervals, some of which have their colour already. */
#include "opt/constraints.h"
#include "target/target.h"

struct interval {
	u32 first, last; /* gaps */
};

struct allocation {
	const struct constraints *constraints;
	struct interval *intervals; /* by web */
	VEC(u32) movable;	    /* webs, by first gap */
	regset *fixed, *occupied;   /* by gap */
	u8 *registers;
};

static void find_intervals(struct allocation *allocation, const u16 *order)
{
	const struct constraints *constraints = allocation->constraints;

	for (size_t i = 0; i < constraints->webs.all.count; i++)
		allocation->intervals[i].last = constraints->held_until[i];
	for (u32 place = 0; place < constraints->size; place++) {
		const struct insn_constraints *own = &constraints->of_insn[order[place]];

		for (int i = 0; i < own->web_count; i++) {
			const struct web *web = &constraints->webs.all.at[own->webs[i]];
			struct interval *interval = &allocation->intervals[own->webs[i]];

			interval->last = MAX(interval->last, place + (own->written_webs >> i & 1));
			if (web->first_gap != order[place] + 1U)
				continue;
			interval->first = place + 1;
			if (!web_is_fixed(web))
				allocation->movable.at[allocation->movable.count++] = own->webs[i];
		}
	}
}

static void occupy(struct allocation *allocation, regset *gaps, u32 web, u8 reg)
{
	for (u32 gap = allocation->intervals[web].first; gap <= allocation->intervals[web].last;
	     gap++)
		gaps[gap] |= REG(reg);
	allocation->registers[web] = reg;
}

static regset free_for(const struct allocation *allocation, u32 web)
{
	regset taken = 0;

	for (u32 gap = allocation->intervals[web].first; gap <= allocation->intervals[web].last;
	     gap++)
		taken |= allocation->occupied[gap];
	return allocation->constraints->webs.all.at[web].allowed & ~taken;
}

/* The register that is needed again soonest, which leaves the long gaps for long webs. */
static u8 best_fit(const struct allocation *allocation, u32 web, regset choices)
{
	for (u32 gap = allocation->intervals[web].last + 1; gap <= allocation->constraints->size;
	     gap++)
		if (allocation->occupied[gap] & choices)
			return regset_first(allocation->occupied[gap] & choices);
	return regset_first(choices);
}

/* From the one that changes least to the one that succeeds most often. */
enum policy {
	WISHES_FIRST,
	WISHES_IN_TURN,
	NO_WISHES,
	POLICIES
};

static bool colour(struct allocation *allocation, const u8 *wishes, enum policy policy)
{
	memcpy(allocation->occupied, allocation->fixed,
	       (allocation->constraints->size + 1) * sizeof(regset));
	vec_for_each(web, &allocation->movable) {
		allocation->registers[*web] = REG_NONE;
		if (policy == WISHES_FIRST && (free_for(allocation, *web) & REG(wishes[*web])))
			occupy(allocation, allocation->occupied, *web, wishes[*web]);
	}
	vec_for_each(web, &allocation->movable) {
		regset choices;

		if (allocation->registers[*web] != REG_NONE)
			continue;
		choices = free_for(allocation, *web);
		if (!choices)
			return false;
		occupy(allocation, allocation->occupied, *web,
		       policy != NO_WISHES && (choices & REG(wishes[*web]))
			       ? wishes[*web]
			       : best_fit(allocation, *web, choices));
	}
	return true;
}

static bool allocate(const struct constraints *constraints, const u16 *order, const u8 *wishes,
		     u8 *registers)
{
	size_t webs = constraints->webs.all.count;
	struct allocation allocation = { constraints, xcalloc(webs, sizeof(struct interval)),
					 .fixed = xcalloc(2 * (constraints->size + 1),
							  sizeof(regset)),
					 .registers = registers };
	bool succeeded = false;

	allocation.occupied = allocation.fixed + constraints->size + 1;
	vec_reserve(&allocation.movable, webs);
	find_intervals(&allocation, order);
	for (u32 i = 0; i < webs; i++)
		if (web_is_fixed(&constraints->webs.all.at[i]))
			occupy(&allocation, allocation.fixed, i, constraints->webs.all.at[i].reg);
	for (enum policy policy = WISHES_FIRST; policy < POLICIES && !succeeded; policy++)
		succeeded = colour(&allocation, wishes, policy);
	free(allocation.intervals);
	free(allocation.fixed);
	vec_free(&allocation.movable);
	return succeeded;
}

static bool encode(const struct constraints *constraints, const struct arrangement *near,
		   struct arrangement *arrangement)
{
	u16 *was_at = xcalloc(constraints->size, sizeof(u16));
	bool succeeded = true;

	for (size_t place = 0; place < constraints->size; place++)
		was_at[near->order[place]] = place;
	for (size_t place = 0; place < constraints->size && succeeded; place++) {
		u16 index = arrangement->order[place];
		struct insn *insn = &arrangement->block.insns.at[place];
		u8 regs[INSN_MAX_USES] = { 0 };
		bool differs = false;

		if (was_at[index] != place)
			*insn = near->block.insns.at[was_at[index]];
		for (int use = 0; use < insn->use_count; use++) {
			regs[use] = arrangement->registers[constraints->webs.of_use[index][use]];
			differs |= regs[use] != insn->uses[use].reg;
		}
		/* From the constraints' own copy, so that equal arrangements have equal bytes. */
		if (differs) {
			*insn = constraints->block.insns.at[index];
			succeeded = isa.rename(insn, regs);
		}
	}
	free(was_at);
	return succeeded;
}

bool constraints_arrange(const struct constraints *constraints, const u16 *order, const u8 *wishes,
			 const struct arrangement *near, struct arrangement *arrangement)
{
	u8 *registers = xcalloc(constraints->webs.all.count, 1);

	if (!allocate(constraints, order, wishes, registers)) {
		free(registers);
		return false;
	}
	arrangement->registers = registers;
	arrangement->order = xmemdup(order, constraints->size * sizeof(u16));
	block_copy(&arrangement->block, &near->block);
	if (encode(constraints, near, arrangement))
		return true;
	arrangement_free(arrangement);
	return false;
}

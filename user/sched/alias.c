// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/alias.h"

#include "target/target.h"

/* A register holds a numbered value, or a symbol's address, or both or neither, plus an offset. */
struct content {
	u32 number, symbol;
	u64 offset;
};

static struct access resolve(const struct address *address, const struct content *contents)
{
	struct content base = { 0 }, index = { 0 };
	struct access access = { .segment = address->segment };

	if (address->base != REG_NONE)
		base = contents[address->base];
	if (address->index != REG_NONE)
		index = contents[address->index];
	access.base = base.number;
	access.index = index.number;
	access.scale = index.number ? address->scale : 0;
	access.symbol = address->symbol ?: base.symbol;
	access.offset = (s64)(address->offset + base.offset + index.offset * address->scale);
	access.is_exact = !address->is_vague && !address->is_in_got && !index.symbol &&
			  !(address->symbol && base.symbol);
	return access;
}

struct access *alias_find_accesses(const struct block *block)
{
	struct access *accesses = xcalloc(block->insns.count, sizeof(*accesses));
	struct content contents[REG_LIMIT];
	regset unknown = isa.registers;
	u32 numbers = 0;

	for (size_t i = 0; i < block->insns.count; i++) {
		const struct insn *insn = &block->insns.at[i];
		const struct access *access = &accesses[i];

		regset_for_each(reg, unknown)
			contents[reg] = (struct content){ ++numbers };
		if (insn->is_sum || insn_accesses_memory(insn))
			accesses[i] = resolve(&insn->address, contents);
		unknown = insn->is_opaque ? isa.registers : insn->writes & ANY_REGISTER;
		if (insn->is_sum && access->is_exact && !access->index) {
			contents[insn->uses[0].reg] =
				(struct content){ access->base, access->symbol, access->offset };
			unknown = 0;
		}
	}
	return accesses;
}

bool alias_may_overlap(const struct insn *a, const struct access *at_a, const struct insn *b,
		       const struct access *at_b)
{
	u64 distance = (u64)at_b->offset - (u64)at_a->offset;

	if (at_a->is_exact && at_b->is_exact && at_a->base == at_b->base &&
	    at_a->index == at_b->index && at_a->scale == at_b->scale &&
	    at_a->symbol == at_b->symbol && at_a->segment == at_b->segment)
		return distance < a->access_size || -distance < b->access_size;
	return a->reach & b->origins;
}

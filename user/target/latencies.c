// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/latencies.h"

#include "base/table.h"

/* Searches keep the sum of a load's and an operation's in a byte. */
#define MOST_CYCLES 120

/* They are facts about the machine, which hold for every function that the process works on. */
static struct table forms = { sizeof(struct latency_form) };
static VEC(u8) cycles_by_form;

struct latency_form latency_form_of(const struct insn *insn)
{
	const struct address *address = &insn->address;
	struct latency_form form = { insn->opcode };

	if (insn->is_sum)
		form.sum_parts = (address->base != REG_NONE) | (address->index != REG_NONE) << 1 |
				 (address->scale > 1) << 2 | (address->offset != 0) << 3;
	for (int i = 0; i < insn->operand_count; i++) {
		form.kinds[i] = insn->operands[i].kind;
		if (insn->operands[i].kind != OPERAND_IMMEDIATE)
			form.bits[i] = insn->operands[i].bits;
	}
	return form;
}

static struct latency_form form_or_load(const struct insn *insn)
{
	return insn ? latency_form_of(insn) : (struct latency_form){ .sum_parts = UINT16_MAX };
}

void latencies_set(const struct insn *insn, unsigned int cycles)
{
	struct latency_form form = form_or_load(insn);
	u32 number = table_add(&forms, &form);

	if (number == cycles_by_form.count)
		vec_add(&cycles_by_form);
	cycles_by_form.at[number] = MIN(cycles, MOST_CYCLES);
}

bool latencies_get(const struct insn *insn, unsigned int *cycles)
{
	struct latency_form form = form_or_load(insn);
	s64 number = table_find(&forms, &form);

	if (number >= 0)
		*cycles = cycles_by_form.at[number];
	return number >= 0;
}

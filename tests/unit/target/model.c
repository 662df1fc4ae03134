// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/target/model.h"

#include "tests/unit/unit.h"

#define MEMORY_NAME 1000

static term load(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct model *model = (struct model *)cpu;
	term operands[MODEL_MAX_STORES + 2] = { address, model->memory };
	u64 offset, other;
	term base = term_split(cpu->terms, address, &offset);
	size_t count = model->store_count;

	for (; count; count--) {
		term store = model->stores[count - 1];
		term place = term_operands(cpu->terms, store)[0].term;
		unsigned int size = term_node(cpu->terms, store)->width / 8;

		if (place == address && size == bytes)
			return term_operands(cpu->terms, store)[1].term;
		if (term_split(cpu->terms, place, &other) != base || other - offset < bytes ||
		    offset - other < size)
			break;
	}
	memcpy(operands + 2, model->stores, count * sizeof(term));
	return term_make(cpu->terms, TERM_LOAD, 8 * bytes, 0, operands, count + 2);
}

static void store(struct symbolic *cpu, term address, unsigned int bytes, term value)
{
	struct model *model = (struct model *)cpu;
	term operands[] = { address, value,
			    model->store_count ? model->stores[model->store_count - 1] : 0 };

	CHECK(model->store_count < MODEL_MAX_STORES &&
	      term_node(cpu->terms, value)->bits <= 8 * bytes);
	value = term_make(cpu->terms, TERM_STORE, 8 * bytes, 0, operands, operands[2] ? 3 : 2);
	model->stores[model->store_count++] = value;
}

static term access_vaguely(struct symbolic *cpu, term how, bool stores)
{
	((struct model *)cpu)->is_vague = true;
	return how;
}

static void require_alignment(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct model *model = (struct model *)cpu;

	model->misalignment = term_binary(cpu->terms, TERM_OR, model->misalignment,
					  term_truncate(cpu->terms, address, __builtin_ctz(bytes)));
}

static void may_fault(struct symbolic *cpu, term cause)
{
	((struct model *)cpu)->fault = cause;
}

static term resolve(struct symbolic *cpu, const struct insn *insn, const struct fixup *fixup)
{
	return term_stable(cpu->terms, MODEL_SYMBOLS + fixup->target, 64);
}

void model_start(struct model *model, struct terms *terms)
{
	static const struct symbolic_ops ops = { load,		 store,
						 access_vaguely, require_alignment,
						 may_fault,	 resolve };

	*model = (struct model){ { &ops, terms }, term_stable(terms, MEMORY_NAME, 64) };
	model->misalignment = term_constant(terms, 0);
	regset_for_each(reg, ALL_REGISTERS)
		for (int i = 0; i < (reg >= XMM0 && reg < K0 ? REGISTER_WORDS : 1); i++)
			model->cpu.registers[reg][i] =
				term_stable(terms, reg * REGISTER_WORDS + i, 64);
	regset_for_each(flag, ALL_FLAGS)
		model->cpu.flags[flag - REG_LIMIT] = term_stable(terms, flag * REGISTER_WORDS, 1);
}

u64 model_word_in(const struct native_state *state, unsigned int reg, unsigned int word)
{
	static const u8 flag_bits[] = { 0, 2, 4, 6, 7, 11 };

	if (reg >= REG_LIMIT)
		return state->flags >> flag_bits[reg - REG_LIMIT] & 1;
	return reg < XMM0 ? state->general[reg]
	       : reg < K0 ? state->vectors[reg - XMM0][word]
			  : state->masks[reg - K0];
}

/* The context of an evaluation cannot hold both. */
static const struct terms *evaluated;

static bool variable(void *state, term value, u64 *word)
{
	const struct term_node *node = term_node(evaluated, value);

	if (!node->is_stable || node->constant >= MEMORY_NAME)
		return false;
	*word = model_word_in(state, node->constant / REGISTER_WORDS,
			      node->constant % REGISTER_WORDS);
	return true;
}

static bool byte(void *state, term memory, u64 address, u8 *value)
{
	u64 offset = address - native_memory_address();

	*value = offset < NATIVE_MEMORY ? ((struct native_state *)state)->memory[offset] : 0;
	return true;
}

struct evaluation model_evaluation(const struct terms *terms, const struct native_state *state)
{
	evaluated = terms;
	return (struct evaluation){ terms, 1, variable, byte, (void *)state };
}

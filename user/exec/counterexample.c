// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/counterexample.h"

#include "code/term.h"
#include "target/target.h"
#include "verify/references.h"

#define SHOWN_WORDS 4

/* The first thing that two records disagree on. */
struct mismatch {
	char what[200], values[2][100];
};

int counterexample_prepare(struct trial_pair *pair, const struct function *const functions[2],
			   const struct interface *interface)
{
	const struct object *a = functions[0]->object, *b = functions[1]->object;
	int err = 0;

	*pair = (struct trial_pair){ interface };
	vec_for_each(symbol, &a->symbols) {
		const struct symbol *other = references_variable(b, symbol->name);

		/* Compilers drop or narrow a private one, and number those of a function. */
		if (other && references_variable(a, symbol->name) == symbol &&
		    !strchr(symbol->name, '.') &&
		    references_extent(a, symbol) == references_extent(b, other))
			words_add(&pair->names.variables, symbol->name);
	}
	for (int side = 0; side < 2 && !err; side++) {
		err = witness_prepare(&pair->witnesses[side], functions[side], &interface->own,
				      &pair->names);
		vec_for_each(block, &functions[side]->blocks)
			vec_for_each(insn, &block->insns)
				for (int i = 0; i < insn->operand_count && !insn->fixup_count; i++)
					if (insn->operands[i].kind == OPERAND_IMMEDIATE)
						vec_push(&pair->constants,
							 insn->operands[i].immediate);
	}
	return err;
}

void counterexample_free(struct trial_pair *pair)
{
	witness_free(&pair->witnesses[0]);
	witness_free(&pair->witnesses[1]);
	words_free(&pair->names.externals);
	words_free(&pair->names.variables);
	vec_free(&pair->constants);
	json_decref(pair->counterexample);
}

static const char *external_at(const struct trial_pair *pair, u64 address)
{
	u64 number = (address - WITNESS_EXTERNALS) / WITNESS_SPAN;

	return number < pair->names.externals.count ? pair->names.externals.at[number] : NULL;
}

static void name_address(const struct trial_pair *pair, u64 address, char text[100])
{
	const char *name = external_at(pair, address);
	u64 offset = address % WITNESS_SPAN, variable = (address - WITNESS_VARIABLES) >> 32;

	if (variable < pair->names.variables.count) {
		name = pair->names.variables.at[variable];
		offset = (u32)address;
	}
	if (!name)
		snprintf(text, 100, "%#" PRIx64, address);
	else if (offset)
		snprintf(text, 100, "%.70s+%#" PRIx64, name, offset);
	else
		snprintf(text, 100, "%s", name);
}

static bool values_differ(struct mismatch *mismatch, u64 a, u64 b)
{
	if (a == b || (witness_is_private(a) && witness_is_private(b)))
		return false;
	snprintf(mismatch->values[0], sizeof(mismatch->values[0]), "0x%" PRIx64, a);
	snprintf(mismatch->values[1], sizeof(mismatch->values[1]), "0x%" PRIx64, b);
	return true;
}

static bool slots_differ(struct mismatch *mismatch, const struct slot *slot, const u64 *a,
			 const u64 *b)
{
	u64 mask = low_mask(slot->bits);

	/* The address of a frame, cut short, no longer looks like one. */
	if (slot->is_doubtful || (witness_is_private(*a) && witness_is_private(*b)))
		return false;
	return values_differ(mismatch, *a & mask, *b & mask) ||
	       (slot->bits > 64 && values_differ(mismatch, a[1], b[1]));
}

#define TELL(mismatch, ...) \
	(snprintf((mismatch)->what, sizeof((mismatch)->what), __VA_ARGS__), true)

static bool calls_differ(const struct trial_pair *pair, struct mismatch *mismatch, size_t number,
			 const struct witness_record *const records[2])
{
	const struct witness_call *a = &records[0]->calls[number], *b = &records[1]->calls[number];
	const struct prototype *prototype =
		interface_find(pair->interface, external_at(pair, a->callee) ?: "");
	char name[100];

	for (int side = 0; side < 2; side++) {
		strcpy(mismatch->values[side], "none"); /* NOLINT(*.insecureAPI.strcpy) */
		if (number < records[side]->call_count)
			name_address(pair, records[side]->calls[number].callee,
				     mismatch->values[side]);
	}
	if (!equals(mismatch->values[0], mismatch->values[1]))
		return TELL(mismatch, "the callee of call %zu", number + 1);
	name_address(pair, a->callee, name);
	for (int i = 0; prototype && i < prototype->parameter_count; i++) {
		const struct slot *slot = &prototype->parameters[i];

		if (slot->reg == REG_NONE
			    ? slots_differ(mismatch, slot, a->stack + slot->position,
					   b->stack + slot->position)
			    : slots_differ(mismatch, slot, a->registers.words[slot->reg],
					   b->registers.words[slot->reg]))
			return TELL(mismatch, "the argument in %s of call %zu, to %s",
				    slot->reg == REG_NONE ? "memory" : isa.register_name(slot->reg),
				    number + 1, name);
	}
	/* Compilers know that these look at no memory of the program's. */
	return !strstr(name, "alloc") && values_differ(mismatch, a->memory, b->memory) &&
	       TELL(mismatch, "the hash of memory at call %zu, to %s", number + 1, name);
}

static bool memories_differ(const struct trial_pair *pair, struct mismatch *mismatch,
			    const struct witness_record *const records[2])
{
	const struct witness_word *a = records[0]->words, *b = records[1]->words;
	const struct witness_word *a_end = a + records[0]->word_count,
				  *b_end = b + records[1]->word_count;

	while (a < a_end || b < b_end) {
		u64 address = MIN(a < a_end ? a->address : UINT64_MAX,
				  b < b_end ? b->address : UINT64_MAX);
		bool in_a = a < a_end && a->address == address,
		     in_b = b < b_end && b->address == address;
		char name[100];

		if (values_differ(mismatch, in_a ? a->after : b->before,
				  in_b ? b->after : a->before)) {
			name_address(pair, address, name);
			return TELL(mismatch, "the word of memory at %s", name);
		}
		a += in_a;
		b += in_b;
	}
	return false;
}

static bool registers_differ(const struct trial_pair *pair, struct mismatch *mismatch,
			     const struct register_file *a, const struct register_file *b)
{
	const struct prototype *own = &pair->interface->own;

	for (const struct slot *slot = own->results; slot < own->results + own->result_count;
	     slot++)
		if (slots_differ(mismatch, slot, a->words[slot->reg], b->words[slot->reg]))
			return TELL(mismatch, "the result in %s", isa.register_name(slot->reg));
	regset_for_each(reg, isa.callee_saved)
		if (values_differ(mismatch, a->words[reg][0], b->words[reg][0]))
			return TELL(mismatch, "the callee-saved register %s",
				    isa.register_name(reg));
	return false;
}

/* A function that does not expect a callee to return runs on into what follows. */
static bool has_ended(const struct witness_record *record)
{
	return record->ending == ENDING_RETURN || (record->ending && !record->call_count);
}

static bool records_differ(const struct trial_pair *pair, bool is_drawn, struct mismatch *mismatch)
{
	const struct witness_record *const records[] = { pair->witnesses[0].record,
							 pair->witnesses[1].record };
	const struct witness_record *a = records[0], *b = records[1];
	size_t calls = MAX(a->call_count, b->call_count);

	/* What was drawn may be no pointer where the caller owes one. */
	if (!a->ending || !b->ending || a->ending == ENDING_BAD_ACCESS ||
	    (is_drawn && b->ending == ENDING_BAD_ACCESS))
		return false;
	if (!has_ended(a) || !has_ended(b))
		return a->call_count && b->call_count && calls_differ(pair, mismatch, 0, records);
	for (size_t i = 0; i < MIN(calls, WITNESS_CALLS); i++)
		if (calls_differ(pair, mismatch, i, records))
			return true;
	if (a->ending == ENDING_RETURN && b->ending == ENDING_RETURN)
		return registers_differ(pair, mismatch, &a->registers, &b->registers) ||
		       memories_differ(pair, mismatch, records);
	for (int side = 0; side < 2; side++)
		snprintf(mismatch->values[side], sizeof(mismatch->values[side]), "%.63s",
			 records[side]->ending == ENDING_RETURN ? "return" : records[side]->fault);
	return (a->ending == ENDING_RETURN || b->ending == ENDING_RETURN) &&
	       TELL(mismatch, "how it ends");
}

static json_t *json_word(u64 word)
{
	return json_sprintf("0x%" PRIx64, word);
}

static void show_word(json_t *memory, const struct example *example, u64 address)
{
	char name[32];

	address &= -sizeof(u64);
	snprintf(name, sizeof(name), "%#" PRIx64, address);
	if (address - (EXAMPLE_STACK_POINTER + 1) < EXAMPLE_MEMORY_BYTES)
		json_object_set_new(memory, name, json_word(witness_first_word(example, address)));
}

static json_t *describe(const struct trial_pair *pair, const struct example *example,
			const struct mismatch *mismatch)
{
	const struct prototype *own = &pair->interface->own;
	json_t *arguments = json_object(), *memory = json_object();

	for (const struct slot *slot = own->parameters;
	     slot < own->parameters + own->parameter_count; slot++) {
		const u64 *words = example->registers.words[slot->reg % REG_LIMIT];

		if (slot->reg == REG_NONE) {
			show_word(memory, example,
				  EXAMPLE_STACK_POINTER + sizeof(u64) * slot->position);
			continue;
		}
		json_object_set_new(arguments, isa.register_name(slot->reg),
				    slot->bits > 64 ? json_sprintf("0x%016" PRIx64 "%016" PRIx64,
								   words[1], *words)
						    : json_word(*words & low_mask(slot->bits)));
		for (int i = 0;
		     i < SHOWN_WORDS && example->seed && (slot->is_pointer || !own->is_whole); i++)
			show_word(memory, example, *words + i * sizeof(u64));
	}
	vec_for_each(byte, &example->bytes)
		show_word(memory, example, byte->address);
	return json_pack("{so so so so so}", "differs", json_text(mismatch->what), "first",
			 json_text(mismatch->values[0]), "second", json_text(mismatch->values[1]),
			 "arguments", arguments, "memory", memory);
}

static bool runs_differ(const struct trial_pair *pair, const struct example *example, u64 junk,
			struct mismatch *mismatch)
{
	witness_run(&pair->witnesses[0], example, junk);
	if (!pair->witnesses[0].record->ending)
		return false;
	witness_run(&pair->witnesses[1], example, junk);
	return records_differ(pair, example->seed, mismatch);
}

/* What depends on a clock, or on what a frame happened to hold, does not come out the same again.
 */
bool counterexample_confirm(struct trial_pair *pair, const struct example *example)
{
	struct mismatch first, again;

	if (!runs_differ(pair, example, 0, &first)) {
		pair->agreed += pair->witnesses[0].record->ending == ENDING_RETURN &&
				pair->witnesses[1].record->ending == ENDING_RETURN;
		return false;
	}
	for (u64 junk = 1; junk < 16; junk++)
		if (!runs_differ(pair, example, junk, &again) || !equals(first.what, again.what) ||
		    !equals(first.values[0], again.values[0]) ||
		    !equals(first.values[1], again.values[1]))
			return false;
	pair->counterexample = describe(pair, example, &first);
	return true;
}

static u64 draw_integer(const struct trial_pair *pair, struct random *random)
{
	u64 word = random_next(random), power = BIT(random_below(random, 64));
	u64 constant = pair->constants.count
			       ? pair->constants.at[random_below(random, pair->constants.count)]
			       : 0;
	const u64 choices[] = { word,	     word,
				word,	     word % 4,
				word % 20,   word % 20,
				word % 70,   word % 300,
				power,	     power - 1,
				-(word % 3), constant,
				constant,    constant + word % 3 - 1 };

	return choices[random_below(random, ARRAY_SIZE(choices))];
}

static u64 draw_real(struct random *random, unsigned int bits)
{
	static const double edges[] = { 0.0,  -0.0, 1.0, -1.0, __builtin_inf(), __builtin_nan(""),
					1e-40 };
	union {
		double whole;
		float halves[2];
		u64 word;
	} number = { (double)(s64)random_next(random) / 1e16 };
	double value = random_below(random, 4) ? number.whole
					       : edges[random_below(random, ARRAY_SIZE(edges))];

	number.whole = value;
	if (bits == 32 || (bits > 64 && random_below(random, 2)))
		number.halves[0] = number.halves[1] = (float)value;
	return random_below(random, 8) ? number.word : random_next(random);
}

static void draw_parameter(const struct trial_pair *pair, struct random *random,
			   const struct slot *slot, bool is_pointer, struct example *example)
{
	u64 *words = example->registers.words[slot->reg % REG_LIMIT], value;
	u64 own_place = 2 * EXAMPLE_DISTANCE * (1 + (slot - pair->interface->own.parameters));
	unsigned int spare = 64 - MIN(slot->bits, 64);

	if (slot->reg != REG_NONE && (isa.classes[1] & REG(slot->reg))) {
		words[0] = draw_real(random, slot->bits);
		words[1] = draw_real(random, slot->bits);
		return;
	}
	if (!is_pointer)
		value = draw_integer(pair, random);
	else if (slot->is_restrict || pair->drawn % 3)
		value = EXAMPLE_MEMORY + own_place;
	else
		value = EXAMPLE_MEMORY + (pair->drawn % 2 ? 0 : 16 * random_below(random, 3));
	if (slot->is_extended)
		value = slot->is_signed ? (u32)((s64)(value << spare) >> spare)
					: value & low_mask(slot->bits);
	if (slot->reg != REG_NONE)
		*words = value;
	for (size_t i = 0; i < sizeof(u64) && slot->reg == REG_NONE; i++)
		*vec_add(&example->bytes) = (struct example_byte){
			EXAMPLE_STACK_POINTER + sizeof(u64) * slot->position + i, value >> 8 * i
		};
}

bool counterexample_search(struct trial_pair *pair, u64 inputs, double deadline)
{
	const struct prototype *own = &pair->interface->own;

	for (; inputs && !pair->counterexample && seconds_now() < deadline; inputs--) {
		struct random random = { scramble(++pair->drawn) };
		struct example example = { .seed = random_next(&random) };
		/* Without types, the first few are taken for pointers, or else any. */
		u64 pointers =
			pair->drawn % 4 ? BIT(random_below(&random, 5)) - 1 : random_next(&random);

		regset_for_each(reg, isa.registers)
			example.registers.words[reg][0] = random_next(&random);
		for (int i = 0; i < own->parameter_count; i++)
			draw_parameter(pair, &random, &own->parameters[i],
				       own->parameters[i].is_doubtful
					       ? pointers >> i & 1
					       : own->parameters[i].is_pointer,
				       &example);
		counterexample_confirm(pair, &example);
		example_free(&example);
	}
	return pair->counterexample;
}

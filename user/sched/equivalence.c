// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A value's number is a 64-bit hash of how it was made. Sums are the exception: their numbers are
 * really added, apart from their constant part, so that two addresses with equal `symbolic` parts
 * lie a known distance apart.
 */
#include "sched/equivalence.h"

#include "base/random.h"
#include "target/target.h"

enum {
	SEED_REGISTER,
	SEED_SYMBOL,
	SEED_GOT,
	SEED_SEGMENT,
	SEED_COMMUTED
};

struct value {
	u64 symbolic, constant;
};

struct store {
	const struct insn *insn;
	struct value address;
	u64 number;
};

struct machine {
	struct value registers[REG_LIMIT + FLAG_LIMIT]; /* and flags */
	VEC(struct store) stores;			/* since the last barrier */
	u64 epoch;	/* everything up to that barrier, in one number */
	u64 operations; /* the sum of the numbers of those since */
	u64 last_access;
	bool ordered_memory;
};

static u64 number_of(struct value value)
{
	return hash_with(value.symbolic, value.constant);
}

static struct value evaluate(const struct machine *machine, const struct address *address)
{
	struct value sum = { 0, address->offset };

	if (address->symbol)
		sum.symbolic +=
			hash_with(address->is_in_got ? SEED_GOT : SEED_SYMBOL, address->symbol);
	if (address->segment)
		sum.symbolic += hash_with(SEED_SEGMENT, address->segment);
	if (address->base != REG_NONE) {
		sum.symbolic += machine->registers[address->base].symbolic;
		sum.constant += machine->registers[address->base].constant;
	}
	if (address->index != REG_NONE) {
		sum.symbolic += machine->registers[address->index].symbolic * address->scale;
		sum.constant += machine->registers[address->index].constant * address->scale;
	}
	return sum;
}

static bool is_apart(const struct store *store, const struct insn *insn, struct value address)
{
	u64 above = address.constant - store->address.constant;

	if (!(store->insn->reach & insn->origins))
		return true;
	return !insn->address.is_vague && !store->insn->address.is_vague &&
	       address.symbolic == store->address.symbolic && above >= store->insn->access_size &&
	       above <= -(u64)insn->access_size;
}

/* The memory that an access finds: the epoch's, changed by every store that may reach it. */
static u64 memory_seen(const struct machine *machine, const struct insn *insn, struct value address)
{
	u64 seen = machine->epoch + machine->last_access;

	vec_for_each(store, &machine->stores)
		if (!is_apart(store, insn, address))
			seen += store->number;
	return seen;
}

static u64 number_inputs(const struct machine *machine, const struct insn *insn)
{
	const struct value *registers = machine->registers;
	u64 number = hash_with(insn->operation, machine->epoch), commuted = 0;

	for (int i = 0; i < insn->use_count; i++) {
		u64 input = number_of(registers[insn->uses[i].reg]);

		if (insn->is_commutative)
			commuted += hash_with(SEED_COMMUTED, input);
		else if (insn->uses[i].role & USE_READ)
			number = hash_with(number, input);
	}
	regset_for_each(reg, insn->reads & (insn->is_opaque ? ANY_REGISTER | ANY_FLAG : ANY_FLAG))
		number = hash_with(number, number_of(registers[reg]));
	for (const struct fixup *fixup = insn->fixups; fixup < insn->fixups + insn->fixup_count;
	     fixup++)
		number = hash_with(hash_with(number, (u64)fixup->type << 32 | fixup->target),
				   fixup->addend);
	return hash_with(number, commuted);
}

static void write_results(struct machine *machine, const struct insn *insn, u64 number,
			  struct value sum)
{
	struct value *registers = machine->registers, results[INSN_MAX_USES];

	for (int i = 0; i < insn->use_count; i++) {
		u64 kept = insn->uses[i].role & USE_MERGE ? number_of(registers[insn->uses[i].reg])
							  : 0;

		results[i] = insn->is_sum ? sum : (struct value){ hash_with(number + i, kept) };
	}
	for (int i = insn->use_count; i--;)
		if (insn->uses[i].role & USE_WRITE)
			registers[insn->uses[i].reg] = results[i];
	regset_for_each(flag, insn->writes & ANY_FLAG)
		registers[flag] = (struct value){ hash_with(
			number + flag, insn->merges & REG(flag) ? number_of(registers[flag]) : 0) };
	if (insn->is_opaque)
		regset_for_each(reg, isa.registers)
			registers[reg] =
				(struct value){ hash_with(number, number_of(registers[reg])) };
}

static void execute(struct machine *machine, const struct insn *insn)
{
	struct value address = { 0 };
	u64 number = number_inputs(machine, insn);

	if (insn->is_sum || insn_accesses_memory(insn))
		address = evaluate(machine, &insn->address);
	if (insn_accesses_memory(insn)) {
		number = hash_with(number, memory_seen(machine, insn, address));
		if (machine->ordered_memory)
			machine->last_access = number;
	}
	if (insn->stores)
		*vec_add(&machine->stores) = (struct store){ insn, address, number };
	machine->operations += number;
	if (insn->barrier || insn_ends_block(insn)) {
		machine->epoch = hash_with(hash_with(machine->epoch, number), machine->operations);
		machine->operations = machine->stores.count = 0;
	}
	write_results(machine, insn, number, address);
}

static void run(const struct block *block, struct machine *machine)
{
	for (size_t reg = 0; reg < ARRAY_SIZE(machine->registers); reg++)
		machine->registers[reg].symbolic = hash_with(SEED_REGISTER, reg);
	vec_for_each(insn, &block->insns)
		execute(machine, insn);
	vec_free(&machine->stores);
}

const char *equivalence_compare(const struct block *original, const struct block *candidate,
				bool ordered_memory)
{
	struct machine before = { .ordered_memory = ordered_memory }, after = before;

	run(original, &before);
	run(candidate, &after);
	if (before.epoch != after.epoch || before.operations != after.operations)
		return "the operands of an instruction";
	regset_for_each(reg, original->live_out)
		if (number_of(before.registers[reg]) != number_of(after.registers[reg]))
			return isa.register_name(reg);
	return NULL;
}

int equivalence_check(const struct function *original, const struct function *candidate,
		      bool ordered_memory)
{
	for (size_t i = 0; i < original->blocks.count; i++) {
		const char *difference = equivalence_compare(
			&original->blocks.at[i], &candidate->blocks.at[i], ordered_memory);

		if (difference)
			return fail(
				EPROTO,
				"block %zu of '%s' fails the static check: the schedule changes "
				"%s. Nothing was written. This is a bug in ordo; please report it, "
				"and try --no-rename meanwhile",
				i, original->name, difference);
	}
	return 0;
}

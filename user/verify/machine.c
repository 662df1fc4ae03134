// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/machine.h"

#include <stdarg.h>
#include <stdio.h>

#include "target/semantics.h"
#include "target/stack.h"
#include "target/target.h"

#define NOT_ON_STACK INT64_MAX
#define NAME_OF_ARGUMENTS 1
#define MOST_TERMS 3000000

struct byte_key {
	u64 base, offset;
};

void world_fail(struct world *world, const char *format, ...)
{
	va_list arguments;
	char text[200];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (!world_has_failed(world))
		buffer_printf(&world->failure, "%s", text);
}

void world_check_limits(struct world *world)
{
	if (world->terms.nodes.count > MOST_TERMS)
		world_fail(world, "the proof takes over %d million terms", MOST_TERMS / 1000000);
	if (world->options->deadline && seconds_now() > world->options->deadline)
		world_fail(world, "the time ran out");
}

void world_forget_accesses(struct world *world)
{
	table_free(&world->bytes);
	table_free(&world->hazards);
	world->bytes = world->hazards = (struct table){ sizeof(struct byte_key) };
	world->facts.count = world->faults_owed = 0;
}

bool world_has_seen(const struct world *world, const struct store *access)
{
	for (size_t i = 0; i < access->bytes; i++) {
		s64 known = table_find(&world->bytes,
				       &(struct byte_key){ access->base, access->offset + i });

		if (known < 0 || !world->facts.at[known].count)
			return false;
	}
	return true;
}

s64 world_find_paired_block(const struct world *world, const struct inbound *inbound)
{
	const struct function *other = world->sides[OTHER].function;
	const struct section *table =
		&world->sides[SOURCE].function->object->sections.at[inbound->section];

	vec_for_each(entry, &other->inbound) {
		const struct section *section = &other->object->sections.at[entry->section];

		if (!entry->is_entry && entry->bias == inbound->bias &&
		    equals(section->name, table->name) &&
		    section->relocations.at[entry->relocation].offset ==
			    table->relocations.at[inbound->relocation].offset)
			return entry->block;
	}
	return -1;
}

void world_free(struct world *world)
{
	world_forget_accesses(world);
	vec_free(&world->facts);
	vec_free(&world->assumptions);
	vec_free(&world->memos);
	buffer_free(&world->failure);
	names_free(&world->names);
	terms_free(&world->terms);
}

static struct machine *machine_of(struct symbolic *cpu)
{
	return (struct machine *)cpu;
}

static struct side *side_of(const struct machine *machine)
{
	return &machine->world->sides[machine->side];
}

static void refuse(const struct machine *machine, const char *what)
{
	struct buffer *failure = machine->objection ?: &machine->world->failure;

	if (!failure->size)
		buffer_printf(failure, "the instruction at +%#x of the %s %s",
			      machine->insn->origin, machine->side == SOURCE ? "first" : "second",
			      what);
}

/* The one rounding-down of the stack pointer that a function may make. */
static bool is_realigned_base(struct machine *machine, term base)
{
	struct terms *terms = machine->cpu.terms;
	struct side *side = side_of(machine);
	u64 from, mask;

	if (side->realigned || !base || machine->world->frames != FRAMES_PRIVATE)
		return base && base == side->realigned;
	mask = term_node(terms, base)->constant;
	if (term_node(terms, base)->op != TERM_AND || term_node(terms, base)->count != 1 ||
	    (-mask & ~mask) ||
	    term_split(terms, term_operands(terms, base)->term, &from) != side->stack)
		return false;
	side->realigned = base;
	side->realigned_from = (s64)from;
	return true;
}

static s64 position_of(struct machine *machine, term address)
{
	const struct side *side = side_of(machine);
	u64 offset;
	term base = term_split(machine->cpu.terms, address, &offset);

	if (machine->world->frames == FRAMES_FLAT || (s64)offset != (s32)offset)
		return NOT_ON_STACK;
	if (base == side->stack)
		return (s64)offset - side->shift;
	return is_realigned_base(machine, base) ? REALIGNED + (s64)offset : NOT_ON_STACK;
}

static s64 top_of(struct machine *machine)
{
	return position_of(machine, symbolic_word(&machine->cpu, isa.stack_pointer, 0));
}

static bool is_below(s64 position, s64 top, s64 spared)
{
	return top != NOT_ON_STACK && position < top - spared;
}

void machine_clear_below_stack(struct machine *machine, s64 spared)
{
	s64 top = top_of(machine);
	size_t kept = 0;

	vec_for_each(cell, &machine->cells)
		if (!is_below(cell->position, top, spared))
			machine->cells.at[kept++] = *cell;
	machine->cells.count = kept;
}

/* Returns the position of a private access. Otherwise `address` becomes one that both sides share.
 */
static s64 locate(struct machine *machine, term *address, unsigned int bytes)
{
	struct side *side = side_of(machine);
	s64 position = position_of(machine, *address),
	    end = position + (position == NOT_ON_STACK ? 0 : bytes);
	s64 border = is_realigned(position) ? REALIGNED : 0;

	if (position == NOT_ON_STACK)
		return position;
	if (position >= 0) {
		*address = term_offset(machine->cpu.terms,
				       term_stable(machine->cpu.terms, NAME_OF_ARGUMENTS, 64),
				       position);
		return NOT_ON_STACK;
	}
	side->lowest_unaligned = MIN(side->lowest_unaligned, border ? 0 : position);
	if (end > border || (position < side->private_low && end > side->private_low) ||
	    (side->realigned && side->lowest_unaligned < side->realigned_from))
		refuse(machine, "reaches across parts of the stack");
	if (is_below(position, top_of(machine), RED_ZONE_BYTES))
		refuse(machine, "uses stack that a signal would overwrite");
	return position >= side->private_low ? position : NOT_ON_STACK;
}

term machine_read_cell(struct machine *machine, s64 position, unsigned int bytes)
{
	struct terms *terms = machine->cpu.terms;
	unsigned int missing = bytes;
	term value = 0;

	vec_for_each(cell, &machine->cells) {
		s64 first = MAX(cell->position, position),
		    count = MIN(cell->position + cell->bytes, position + bytes) - first;
		term part;

		if (count <= 0)
			continue;
		part = term_field(terms, cell->value, 8 * (first - cell->position), 8 * count);
		part = term_binary(terms, TERM_SHIFT_LEFT, part,
				   term_constant(terms, 8 * (first - position)));
		value = value ? term_binary(terms, TERM_OR, value, part) : part;
		missing -= count;
	}
	return missing ? term_fresh(terms, 8 * bytes) : value;
}

static void write_cell(struct machine *machine, struct cell written)
{
	struct terms *terms = machine->cpu.terms;
	s64 end = written.position + written.bytes;

	for (size_t i = machine->cells.count; i--;) {
		struct cell old = machine->cells.at[i];
		s64 below = written.position - old.position, above = old.position + old.bytes - end;

		if (below >= old.bytes || above >= old.bytes)
			continue;
		machine->cells.at[i] = machine->cells.at[--machine->cells.count];
		if (below > 0)
			*vec_add(&machine->cells) =
				(struct cell){ old.position, below,
					       term_truncate(terms, old.value, 8 * below) };
		if (above > 0)
			*vec_add(&machine->cells) =
				(struct cell){ end, above,
					       term_field(terms, old.value, 8 * (old.bytes - above),
							  8 * above) };
	}
	vec_push(&machine->cells, written);
}

static void add_fact(struct world *world, struct byte_facts *facts, const struct insn *insn)
{
	for (size_t i = 0; i < facts->count; i++)
		if (facts->at[i].origins == insn->origins && facts->at[i].reach == insn->reach)
			return;
	if (facts->count == MOST_FACTS)
		return;
	world->has_new_fact |= facts->count;
	facts->at[facts->count++] = (struct alias_fact){ insn->origins, insn->reach };
}

/* The source's accesses are noted, and the other's must be among them. */
static void note_access(struct machine *machine, struct store *access, bool stores)
{
	struct world *world = machine->world;
	bool may_borrow = world->lends && access->bytes && !stores;

	for (size_t i = MAX(access->bytes, 1); i--;) {
		struct byte_key key = { access->base, access->offset + i };
		s64 known = table_find(&world->bytes, &key);

		if (machine->side == OTHER && !may_borrow &&
		    (known < 0 || (stores && !world->facts.at[known].is_written)))
			refuse(machine, stores ? "writes where the first is not seen to"
					       : "reads where the first is not seen to");
		access->facts = table_add(&world->bytes, &key);
		if (known < 0)
			vec_add(&world->facts);
		if (machine->side == OTHER)
			continue;
		add_fact(world, &world->facts.at[access->facts], machine->insn);
		world->facts.at[access->facts].is_written |= stores;
	}
}

static bool are_frame_and_arguments(struct world *world, term a, term b)
{
	return a && a == world->sides[SOURCE].stack &&
	       b == term_stable(&world->terms, NAME_OF_ARGUMENTS, 64);
}

static bool rules_out(const struct byte_facts *facts, struct alias_fact other)
{
	for (size_t i = 0; i < facts->count; i++)
		if (!(facts->at[i].reach & other.origins) || !(other.reach & facts->at[i].origins))
			return true;
	return false;
}

static bool are_apart(struct world *world, const struct store *a, const struct store *b)
{
	const struct byte_facts *of_a = &world->facts.at[a->facts],
				*of_b = &world->facts.at[b->facts];

	if (world->options->ordered_memory)
		return false;
	if (a->bytes && b->bytes && a->base == b->base)
		return b->offset - a->offset >= a->bytes && a->offset - b->offset >= b->bytes;
	if (a->bytes && b->bytes &&
	    (are_frame_and_arguments(world, a->base, b->base) ||
	     are_frame_and_arguments(world, b->base, a->base)))
		return true;
	for (size_t i = 0; i < of_b->count; i++)
		if (rules_out(of_a, of_b->at[i]))
			return true;
	return false;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const term *)a, *(const term *)b);
}

/* A term of two operands and the stores that an access may overlap. Their order does not show in
 * it. */
static term with_stores(struct machine *machine, enum term_op op, const struct store *access,
			term first, term second)
{
	term *operands = xcalloc(2 + machine->stores.count, sizeof(term)), made;
	size_t count = 2;

	operands[0] = first;
	operands[1] = second;
	for (size_t i = machine->stores.count;
	     i-- && (count == 2 || !machine->world->options->ordered_memory);)
		if (!are_apart(machine->world, &machine->stores.at[i], access))
			operands[count++] = machine->stores.at[i].id;
	qsort(operands + 2, count - 2, sizeof(term), by_number);
	made = term_make(machine->cpu.terms, op, access->bytes ? 8 * access->bytes : 64, 0,
			 operands, count);
	free(operands);
	return made;
}

static term address_of(const struct machine *machine, const struct store *access)
{
	struct terms *terms = machine->cpu.terms;

	return access->base ? term_offset(terms, access->base, access->offset)
			    : term_constant(terms, access->offset);
}

term machine_read_back(struct machine *machine, const struct store *access)
{
	for (size_t i = machine->stores.count; i-- && !machine->world->options->ordered_memory;) {
		const struct store *store = &machine->stores.at[i];
		u64 into = access->offset - store->offset;

		if (are_apart(machine->world, store, access))
			continue;
		if (store->base == access->base && into < store->bytes &&
		    into + access->bytes <= store->bytes)
			return term_field(machine->cpu.terms, store->value, 8 * into,
					  8 * access->bytes);
		break;
	}
	return with_stores(machine, TERM_LOAD, access, address_of(machine, access),
			   machine->memory);
}

/* What the other has read there on an earlier leg, if no store can have changed it. Or none. */
static term recall(struct machine *machine, const struct store *access)
{
	struct world *world = machine->world;
	term value = 0;

	vec_for_each(memo, &world->memos)
		if (!memo->is_void && memo->load.base == access->base &&
		    memo->load.offset == access->offset && memo->load.bytes == access->bytes &&
		    (!(memo->since.origins | memo->since.reach) ||
		     rules_out(&world->facts.at[access->facts], memo->since)))
			value = memo->load.value;
	for (size_t i = 0; i < machine->stores.count && value; i++)
		if (!are_apart(world, &machine->stores.at[i], access))
			return 0;
	return value;
}

static term traced(const struct machine *machine, term value)
{
	if (machine->trace)
		vec_push(machine->trace, value);
	return value;
}

static term accessed(const struct machine *machine, struct trace *part, term value)
{
	if (part)
		vec_push(part, value);
	return traced(machine, value);
}

static term load(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct machine *machine = machine_of(cpu);
	s64 position = locate(machine, &address, bytes);
	struct store access = { .bytes = bytes };
	term value;

	if (position != NOT_ON_STACK)
		return accessed(machine, machine->loaded,
				machine_read_cell(machine, position, bytes));
	access.base = term_split(cpu->terms, address, &access.offset);
	value = names_read_constant(&machine->world->names, access.base, access.offset, bytes);
	if (value)
		return accessed(machine, machine->loaded, value);
	note_access(machine, &access, false);
	value = access.value = recall(machine, &access) ?: machine_read_back(machine, &access);
	if (machine->side == OTHER && machine->world->lends)
		vec_push(&machine->loads, access);
	/* Where order matters, a load leaves its mark as a store does. */
	if (machine->world->options->ordered_memory)
		*vec_add(&machine->stores) = (struct store){ value, .facts = access.facts };
	return accessed(machine, machine->loaded, value);
}

static void store(struct symbolic *cpu, term address, unsigned int bytes, term value)
{
	struct machine *machine = machine_of(cpu);
	s64 position = locate(machine, &address, bytes);
	struct store access = { .value = accessed(machine, machine->stored,
						  term_truncate(cpu->terms, value, 8 * bytes)),
				.bytes = bytes };

	if (position != NOT_ON_STACK) {
		write_cell(machine, (struct cell){ position, bytes, access.value });
		return;
	}
	access.base = term_split(cpu->terms, address, &access.offset);
	note_access(machine, &access, true);
	access.id = with_stores(machine, TERM_STORE, &access, address, access.value);
	vec_push(&machine->stores, access);
}

static term access_vaguely(struct symbolic *cpu, term how, bool stores)
{
	struct machine *machine = machine_of(cpu);
	struct store access = { .base = how };

	note_access(machine, &access, stores);
	access.id = with_stores(machine, TERM_APPLY, &access, how, machine->memory);
	if (stores || machine->world->options->ordered_memory)
		vec_push(&machine->stores, access);
	return access.id;
}

static bool is_sources_hazard(const struct machine *machine, struct byte_key hazard)
{
	if (machine->side == SOURCE)
		table_add(&machine->world->hazards, &hazard);
	return table_find(&machine->world->hazards, &hazard) >= 0;
}

static void require_alignment(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct machine *machine = machine_of(cpu);
	s64 position = position_of(machine, address);
	u64 known = is_realigned(position)
			    ? -term_node(cpu->terms, side_of(machine)->realigned)->constant
			    : STACK_ALIGNMENT;
	bool is_aligned = position != NOT_ON_STACK && bytes <= known &&
			  position_aligned_down(position, bytes) == position;

	if (!is_aligned && !is_sources_hazard(machine, (struct byte_key){ address, bytes }) &&
	    !names_is_aligned(&machine->world->names, address, bytes))
		refuse(machine, "needs an alignment that the first does not");
}

static void may_fault(struct symbolic *cpu, term cause)
{
	const struct machine *machine = machine_of(cpu);
	struct world *world = machine->world;
	size_t known = world->hazards.count;

	table_add(&world->hazards, &(struct byte_key){ cause, machine->side });
	if (!is_sources_hazard(machine, (struct byte_key){ cause, SOURCE }))
		refuse(machine, "may fault where the first does not");
	else if (world->hazards.count > known)
		world->faults_owed += machine->side == SOURCE ? 1 : -1;
}

static term resolve(struct symbolic *cpu, const struct insn *insn, const struct fixup *fixup)
{
	return names_resolve(&machine_of(cpu)->world->names, side_of(machine_of(cpu))->function,
			     insn, fixup);
}

static term decide(struct symbolic *cpu, term condition)
{
	const struct machine *machine = machine_of(cpu);
	term opposite = machine->world->assumptions.count ? term_is_zero(cpu->terms, condition) : 0;

	vec_for_each(known, &machine->world->assumptions)
		if (known->condition == condition || known->condition == opposite)
			return term_constant(cpu->terms,
					     known->holds == (known->condition == condition));
	return condition;
}

void machine_init(struct machine *machine, struct world *world, int side, struct position at,
		  term memory)
{
	static const struct symbolic_ops ops = {
		load, store, access_vaguely, require_alignment, may_fault, resolve, decide
	};

	*machine = (struct machine){ { &ops, &world->terms }, world, side, at, .memory = memory };
}

void machine_copy(struct machine *to, const struct machine *from)
{
	*to = *from;
	vec_copy(&to->stores, &from->stores);
	vec_copy(&to->loads, &from->loads);
	vec_copy(&to->cells, &from->cells);
}

void machine_free(struct machine *machine)
{
	vec_free(&machine->stores);
	vec_free(&machine->loads);
	vec_free(&machine->cells);
}

void machine_step(struct machine *machine)
{
	const struct insn *insn = machine->insn =
		&machine_block(machine)->insns.at[machine->at.index++];

	if (!semantics_execute(&machine->cpu, insn, machine_live(machine)))
		refuse(machine, "has no known effect");
	if (insn->writes & REG(isa.stack_pointer))
		machine_clear_below_stack(machine, RED_ZONE_BYTES);
	regset_for_each(reg, machine->trace ? insn->writes & ANY_REGISTER : 0)
		for (unsigned int word = 0; word < register_words(reg); word++)
			traced(machine, symbolic_word(&machine->cpu, reg, word));
}

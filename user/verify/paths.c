// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/paths.h"

#include "target/semantics.h"
#include "target/stack.h"
#include "target/target.h"

#define MOST_TERMS 1500000
#define MOST_BLOCKS_RUN 100000
#define SWEEP_SHARE 0.5
#define MOST_DEPTH 8
#define INNER_DECISIONS 64

enum {
	NAME_OF_PROBE = 1,
	NAME_OF_RETURN,
	NAME_OF_CALL,
	NAME_OF_STACK_ARGUMENT,
	NAME_OF_DIVISION,
	NAME_OF_RESULTS = 1000,
	NAME_OF_REGISTERS = 2000,
};

/* One function's run. */
struct walk {
	const struct function *function;
	term stack;		/* at its entry */
	u32 *ranks, *decisions; /* by block; the paths of the lowest rank go first */
	VEC(struct path) pending;
	struct path end;
	bool returns;
};

static bool run_function(struct path *path, const struct function *function);

static void give_up(const struct path *path, const struct insn *insn, const char *why)
{
	char *text = insn ? isa.describe(path->function, insn) : NULL;

	if (!path->summary->failure.size && text)
		buffer_printf(&path->summary->failure, "has '%s', which %s", text, why);
	else if (!path->summary->failure.size)
		buffer_printf(&path->summary->failure, "%s", why);
	free(text);
}

static struct address_space *space_of(const struct path *path)
{
	return &path->summary->world->space;
}

static term condition_from(const struct path *path, size_t first)
{
	term all = term_constant(path->cpu.terms, 1);

	for (size_t i = first; i < path->conditions.count; i++)
		all = term_binary(path->cpu.terms, TERM_AND, all, path->conditions.at[i]);
	return all;
}

/* Adds to `cases` that this path is taken with a value that is not 0. */
static void add_case(const struct path *path, term *cases, term value)
{
	struct terms *terms = path->cpu.terms;
	term holds = term_is_zero(terms, term_is_zero(terms, value));

	*cases = term_binary(terms, TERM_OR, *cases,
			     term_binary(terms, TERM_AND, condition_from(path, 0), holds));
}

static void free_path(struct path *path)
{
	vec_free(&path->conditions);
	vec_free(&path->memory.stores);
}

static struct location note_access(struct path *path, term address, unsigned int bytes, bool stores)
{
	struct location at = address_locate(space_of(path), address, bytes);

	if (at.area != AREA_STACK || (at.base == at.root && (s64)at.offset > 0))
		*vec_add(&path->summary->accesses) =
			(struct path_access){ at, condition_from(path, 0), stores };
	return at;
}

static term load(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct path *path = (struct path *)cpu;
	struct location at = note_access(path, address, bytes, false);

	return store_list_read(space_of(path), &path->memory, &at);
}

static void store(struct symbolic *cpu, term address, unsigned int bytes, term value)
{
	struct path *path = (struct path *)cpu;
	struct location at = note_access(path, address, bytes, true);
	u64 top;

	if (term_split(cpu->terms, symbolic_word(cpu, isa.stack_pointer, 0), &top) == at.base &&
	    (s64)(top - at.offset) > RED_ZONE_BYTES)
		give_up(path, NULL, "uses stack that a signal would overwrite");
	if (address_root(space_of(path), at.root) == ROOT_CONSTANTS)
		give_up(path, NULL, "writes to a constant");
	store_list_write(space_of(path), &path->memory, &at, value);
}

static term access_vaguely(struct symbolic *cpu, term how, bool stores)
{
	give_up((struct path *)cpu, NULL,
		stores ? "has a masked or scattered store" : "has a masked or gathered load");
	return how;
}

static void require_alignment(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct path *path = (struct path *)cpu;
	struct address_space *space = space_of(path);
	struct location at = address_locate(space, address, 1);
	enum root root = address_root(space, at.root);

	if (root == ROOT_STACK && bytes <= STACK_ALIGNMENT && at.base == at.root)
		address = term_constant(cpu->terms, at.offset + STACK_WORD);
	else if (root && names_is_aligned(&space->names, at.root, bytes))
		address = term_add(cpu->terms, 64, address, at.root, -1);
	add_case(path, &path->summary->is_misaligned,
		 term_truncate(cpu->terms, address, __builtin_ctz(bytes)));
}

static void may_fault(struct symbolic *cpu, term cause)
{
	struct path *path = (struct path *)cpu;

	add_case(path, &path->summary->division_faults,
		 term_make(cpu->terms, TERM_APPLY, 1, NAME_OF_DIVISION, &cause, 1));
}

static void note_symbol(struct address_space *space, term address)
{
	u64 offset;
	term base = term_split(space->terms, address, &offset);

	if (base && term_node(space->terms, base)->op == TERM_VARIABLE)
		address_set_root(space, base,
				 names_read_constant(&space->names, base, 0, 1) ? ROOT_CONSTANTS
										: ROOT_SYMBOL);
}

static term resolve(struct symbolic *cpu, const struct insn *insn, const struct fixup *fixup)
{
	struct path *path = (struct path *)cpu;
	term value = names_resolve(&space_of(path)->names, path->function, insn, fixup);
	unsigned int base = isa.relocation_type(fixup->type)->base;

	if (base == BASE_SYMBOL || base == BASE_GOT_ENTRY)
		note_symbol(space_of(path), value);
	if (base == BASE_GOT_ENTRY)
		note_symbol(space_of(path),
			    names_read_constant(&space_of(path)->names, value, 0, sizeof(u64))
				    ?: value);
	return value;
}

static void sweep_registers(struct path *path, regset registers)
{
	regset_for_each(reg, registers & ANY_REGISTER)
		for (unsigned int word = 0; word < REGISTER_WORDS; word++)
			path->cpu.registers[reg][word] =
				address_sweep(space_of(path), symbolic_word(&path->cpu, reg, word));
}

/* Frees `other`. */
static void merge(struct path *path, struct path *other)
{
	struct terms *terms = path->cpu.terms;
	size_t shared = 0;
	term own, others;

	while (shared < MIN(path->conditions.count, other->conditions.count) &&
	       path->conditions.at[shared] == other->conditions.at[shared])
		shared++;
	own = condition_from(path, shared);
	others = condition_from(other, shared);
	path->conditions.count = shared;
	if (others != term_is_zero(terms, own))
		vec_push(&path->conditions, term_binary(terms, TERM_OR, own, others));
	regset_for_each(reg, isa.registers)
		for (unsigned int word = 0; word < REGISTER_WORDS; word++)
			path->cpu.registers[reg][word] =
				term_select(terms, own, symbolic_word(&path->cpu, reg, word),
					    symbolic_word(&other->cpu, reg, word));
	regset_for_each(flag, isa.flags)
		path->cpu.flags[flag - REG_LIMIT] =
			term_select(terms, own, symbolic_flag(&path->cpu, flag),
				    symbolic_flag(&other->cpu, flag));
	sweep_registers(path, isa.registers);
	path->calls = term_select(terms, own, path->calls, other->calls);
	store_list_merge(space_of(path), &path->memory, own, &other->memory);
	free_path(other);
}

static term *stack_pointer(struct path *path)
{
	return path->cpu.registers[isa.stack_pointer];
}

/* Takes the path over, as the next three do. */
static void go_to(struct walk *walk, struct path *path, u32 block)
{
	path->block = block;
	if (block >= walk->function->blocks.count) {
		give_up(path, NULL, "runs on into the code after it");
		free_path(path);
		return;
	}
	vec_for_each(other, &walk->pending) {
		if (other->block == block && *stack_pointer(other) == *stack_pointer(path)) {
			merge(other, path);
			return;
		}
	}
	vec_push(&walk->pending, *path);
}

static void finish(struct walk *walk, struct path *path)
{
	if (*stack_pointer(path) != term_offset(path->cpu.terms, walk->stack, STACK_WORD))
		give_up(path, NULL, "is not seen to restore the stack pointer");
	if (walk->returns)
		merge(&walk->end, path);
	else
		walk->end = *path;
	walk->returns = true;
}

static void stop(struct path *path)
{
	struct summary *summary = path->summary;

	summary->calls_at_stop = term_select(path->cpu.terms, condition_from(path, 0), path->calls,
					     summary->calls_at_stop);
	add_case(path, &summary->stops, term_constant(path->cpu.terms, 1));
	free_path(path);
}

static void cut(struct path *path)
{
	add_case(path, &path->summary->is_cut, term_constant(path->cpu.terms, 1));
	path->summary->has_cut_loop = true;
	free_path(path);
}

static term return_address(const struct path *path)
{
	return term_stable(path->cpu.terms, NAME_OF_RETURN, 64);
}

static void pop_return_address(struct path *path)
{
	struct terms *terms = path->cpu.terms;
	term found = load(&path->cpu, *stack_pointer(path), STACK_WORD);

	add_case(path, &path->summary->is_cut,
		 term_add(terms, 64, found, return_address(path), -1));
	*stack_pointer(path) = term_offset(terms, *stack_pointer(path), STACK_WORD);
}

static void push_return_address(struct path *path)
{
	*stack_pointer(path) = term_offset(path->cpu.terms, *stack_pointer(path), -STACK_WORD);
	store(&path->cpu, *stack_pointer(path), STACK_WORD, return_address(path));
}

static void pass(struct path *path, u64 name, term value)
{
	if (address_is_of_stack(space_of(path), value))
		give_up(path, NULL, "may hand a callee an address in its frame");
	path->calls = term_make(path->cpu.terms, TERM_APPLY, 64, name,
				(term[]){ path->calls, address_sweep(space_of(path), value) }, 2);
}

static void pass_slot(struct path *path, const struct slot *slot)
{
	struct terms *terms = path->cpu.terms;
	unsigned int bits = slot->is_extended && slot->reg != REG_NONE ? 32 : slot->bits;

	for (unsigned int word = 0; 64 * word < bits; word++) {
		term value = slot->reg != REG_NONE ? symbolic_word(&path->cpu, slot->reg, word)
						   : load(&path->cpu,
							  term_offset(terms, *stack_pointer(path),
								      STACK_WORD * slot->position),
							  STACK_WORD);

		pass(path, NAME_OF_CALL, term_truncate(terms, value, MIN(bits, 64)));
	}
}

static bool is_saved_register(const struct path *path, term value)
{
	bool is = value == return_address(path);

	regset_for_each(reg, isa.callee_saved)
		is |= value == path->summary->world->entry.registers[reg][0];
	return is;
}

/* Without a prototype, whatever it has put on the stack may be an argument too. */
static void pass_everything(struct path *path)
{
	struct terms *terms = path->cpu.terms;
	u64 top;
	term base = term_split(terms, *stack_pointer(path), &top);

	for (unsigned int i = 0; i < isa.argument_register_count; i++)
		pass_slot(path, &(struct slot){ isa.argument_registers[i], .bits = 64 });
	for (unsigned int i = 0; i < VECTOR_ARGUMENT_REGISTERS; i++)
		pass_slot(path, &(struct slot){ context_vector_argument(i), .bits = 512 });
	pass_slot(path, &(struct slot){ context_vector_count_register(), .bits = 8 });
	vec_for_each(store, &path->memory.stores) {
		if (store->at.area != AREA_STACK || is_saved_register(path, store->value) ||
		    (store->at.base == base && (s64)(store->at.offset - top) < 0))
			continue;
		pass(path, NAME_OF_STACK_ARGUMENT, term_constant(terms, store->at.offset - top));
		pass(path, NAME_OF_STACK_ARGUMENT + (store->at.bytes << 16), store->value);
	}
}

static void call_outside(struct path *path, term callee, const struct prototype *prototype)
{
	struct terms *terms = path->cpu.terms;
	struct location probe = address_locate(space_of(path), path->summary->world->probe, 1);
	u64 top;

	vec_for_each(store, &path->memory.stores)
		if (store->at.area == AREA_EITHER)
			give_up(path, NULL,
				"stores through a pointer that may lead into its frame");
	if (term_split(terms, *stack_pointer(path), &top) == space_of(path)->stack)
		pass(path, NAME_OF_CALL, term_constant(terms, top % STACK_ALIGNMENT));
	else
		pass(path, NAME_OF_CALL,
		     term_constant(terms, (top + STACK_WORD) % STACK_ALIGNMENT));
	pass(path, NAME_OF_CALL, callee);
	for (unsigned int i = 0; prototype && i < prototype->parameter_count; i++)
		pass_slot(path, &prototype->parameters[i]);
	if (!prototype || !prototype->is_whole)
		pass_everything(path);
	pass(path, NAME_OF_CALL, store_list_read(space_of(path), &path->memory, &probe));
	store_list_renew(&path->memory, path->calls);
	pop_return_address(path);
	for (size_t i = path->memory.stores.count; i--;) {
		struct location at = path->memory.stores.at[i].at;

		if (at.base == term_split(terms, *stack_pointer(path), &top) &&
		    (s64)(at.offset - top) < 0)
			store_list_write(space_of(path), &path->memory, &at, term_fresh(terms, 64));
	}
	memset(path->cpu.flags, 0, sizeof(path->cpu.flags));
	regset_for_each(reg, isa.registers & ~isa.callee_saved & ~REG(isa.stack_pointer))
		for (unsigned int word = 0; word < REGISTER_WORDS; word++)
			path->cpu.registers[reg][word] = term_make(
				terms, TERM_APPLY, 64,
				NAME_OF_RESULTS + reg * REGISTER_WORDS + word, &path->calls, 1);
	*vec_add(&path->summary->calls) =
		(struct path_call){ condition_from(path, 0),
				    path->cpu.registers[isa.result_registers[0]][0] };
}

/* Goes where a call or a tail call leads, and returns. If it never does, the path is freed. */
static bool enter(struct path *path, const struct insn *insn, term in_register)
{
	const struct function *caller = path->function;
	const struct symbol *callee = references_callee(caller, insn);
	term address = in_register;

	vec_for_each(function, &path->summary->references->functions) {
		if (callee == &caller->object->symbols.at[(*function)->symbol]) {
			bool returns = run_function(path, *function);

			path->function = caller;
			return returns;
		}
	}
	if (callee && !symbol_in_section(callee))
		address = resolve(&path->cpu, insn, insn->fixups);
	if (callee && address && !insn->fixups->is_immediate)
		address = load(&path->cpu, address, sizeof(u64));
	if (!address) {
		give_up(path, insn, callee ? "is recursive" : "cannot be followed");
		free_path(path);
		return false;
	}
	call_outside(path, address,
		     callee ? interface_find(path->summary->world->interface, callee->name) : NULL);
	return true;
}

/* Of an indirect call or jump, or no term. */
static term destination_in(struct path *path, const struct insn *insn)
{
	const struct address *address = &insn->address;

	if (insn->operands[0].kind == OPERAND_REGISTER && insn->operands[0].reg != REG_NONE)
		return symbolic_word(&path->cpu, insn->operands[0].reg, 0);
	return insn->operands[0].kind != OPERAND_MEMORY || insn->fixup_count || address->is_vague ||
			       address->segment || address->base == REG_NONE ||
			       address->index != REG_NONE
		       ? 0
		       : load(&path->cpu,
			      term_offset(path->cpu.terms,
					  symbolic_word(&path->cpu, address->base, 0),
					  address->offset),
			      sizeof(u64));
}

static void jump(struct walk *walk, struct path *path, const struct insn *insn)
{
	if (insn_target_block(insn) >= 0)
		go_to(walk, path, insn_target_block(insn));
	else if (enter(path, insn, destination_in(path, insn)))
		finish(walk, path);
}

/* A branch that stays in its loop does not decide how long that runs. */
static unsigned int most_decisions(const struct walk *walk, const struct path *path)
{
	const struct block *blocks = walk->function->blocks.at, *block = &blocks[path->block];
	bool may_leave = block->successors.count < 2;

	vec_for_each(next, &block->successors)
		may_leave |= blocks[*next].loop_depth < block->loop_depth ||
			     walk->ranks[*next] <= walk->ranks[path->block];
	return path->summary->world->rounds * (may_leave ? 1 : INNER_DECISIONS);
}

static void branch(struct walk *walk, struct path *path, const struct insn *insn, term taken)
{
	struct terms *terms = path->cpu.terms;
	term passed = term_is_zero(terms, taken);
	int known = term_is_constant(terms, taken) ? (int)term_node(terms, taken)->constant : -1;
	struct path other = *path;

	vec_for_each(condition, &path->conditions)
		known = *condition == taken ? 1 : *condition == passed ? 0 : known;
	if (known > 0) {
		jump(walk, path, insn);
	} else if (!known) {
		go_to(walk, path, path->block + 1);
	} else if (walk->decisions[path->block]++ >= most_decisions(walk, path)) {
		cut(path);
	} else {
		vec_copy(&other.conditions, &path->conditions);
		vec_copy(&other.memory.stores, &path->memory.stores);
		vec_push(&path->conditions, taken);
		vec_push(&other.conditions, passed);
		go_to(walk, &other, other.block + 1);
		jump(walk, path, insn);
	}
}

static void end_block(struct walk *walk, struct path *path, const struct block *block)
{
	const struct insn *last = block_last(block);
	term taken = last->flow == FLOW_BRANCH ? semantics_condition(&path->cpu, last) : 0;

	if (taken) {
		branch(walk, path, last, taken);
	} else if (last->flow == FLOW_JUMP ||
		   (last->flow == FLOW_INDIRECT && !block->successors.count)) {
		jump(walk, path, last);
	} else if (last->flow == FLOW_RETURN && !last->operand_count) {
		pop_return_address(path);
		finish(walk, path);
	} else if (last->flow == FLOW_TRAP) {
		pass(path, NAME_OF_CALL, term_constant(path->cpu.terms, last->operation));
		stop(path);
	} else if (last->flow == FLOW_CALL && !block->successors.count) {
		stop(path);
	} else if (!insn_ends_block(last)) {
		go_to(walk, path, path->block + 1);
	} else {
		give_up(path, last, "cannot be followed");
		free_path(path);
	}
}

static void run_block(struct walk *walk, struct path *path)
{
	const struct block *block = &walk->function->blocks.at[path->block];

	for (size_t i = 0; i < block_body_length(block) && !path->summary->failure.size; i++) {
		const struct insn *insn = &block->insns.at[i];

		if (insn->flow == FLOW_CALL) {
			term destination = destination_in(path, insn);

			push_return_address(path);
			if (!enter(path, insn, destination))
				return;
		} else if (!semantics_execute(&path->cpu, insn, isa.flags)) {
			give_up(path, insn, "has no known effect");
		}
		sweep_registers(path, insn->writes);
	}
	end_block(walk, path, block);
}

/* Ranks fall from `next` in postorder. Exits are visited first, so that loops come before them. */
static void rank_from(struct walk *walk, u32 index, u32 *next)
{
	const struct block *block = &walk->function->blocks.at[index];

	walk->ranks[index] = UINT32_MAX;
	for (int is_exit = 1; is_exit >= 0; is_exit--)
		vec_for_each(successor, &block->successors)
			if (!walk->ranks[*successor] &&
			    (!is_exit ||
			     walk->function->blocks.at[*successor].loop_depth < block->loop_depth))
				rank_from(walk, *successor, next);
	walk->ranks[index] = (*next)--;
}

static struct path take_next(struct walk *walk)
{
	struct path *first = walk->pending.at, taken;

	vec_for_each(path, &walk->pending)
		if (walk->ranks[path->block] < walk->ranks[first->block])
			first = path;
	taken = *first;
	*first = walk->pending.at[--walk->pending.count];
	return taken;
}

/* Takes the path over, and gives another in its place if the function can return. */
static bool run_function(struct path *path, const struct function *function)
{
	struct summary *summary = path->summary;
	u32 count = function->blocks.count;
	struct walk walk = { function, *stack_pointer(path), xcalloc(count, sizeof(u32)),
			     xcalloc(count, sizeof(u32)) };

	path->function = function;
	if (summary->depth++ == MOST_DEPTH)
		give_up(path, NULL, "has calls that nest too deeply");
	if (count)
		rank_from(&walk, 0, &count);
	go_to(&walk, path, 0);
	for (u32 run = 0; walk.pending.count; run++) {
		struct path next = take_next(&walk);

		if (run > MOST_BLOCKS_RUN || next.cpu.terms->nodes.count > MOST_TERMS ||
		    seconds_now() > summary->world->deadline)
			give_up(&next, NULL, "runs too long to be followed");
		if (summary->failure.size)
			free_path(&next);
		else
			run_block(&walk, &next);
	}
	summary->depth--;
	vec_free(&walk.pending);
	free(walk.ranks);
	free(walk.decisions);
	*path = walk.end;
	return walk.returns;
}

static void assume_parameter(struct path_world *world, const struct slot *slot)
{
	struct terms *terms = &world->terms;
	term *value = world->entry.registers[slot->reg], narrow;

	if (slot->is_pointer)
		address_set_root(&world->space, *value,
				 slot->is_restrict ? ROOT_RESTRICT : ROOT_POINTER);
	if (!slot->is_extended)
		return;
	narrow = term_truncate(terms, *value, slot->bits);
	if (slot->is_signed)
		narrow = term_truncate(terms, term_extend(terms, narrow, slot->bits), 32);
	*value = term_insert(terms, *value, 0, 32, narrow);
}

void paths_prepare(struct path_world *world, const struct interface *interface, unsigned int rounds,
		   double deadline)
{
	static const struct symbolic_ops ops = { load,		 store,
						 access_vaguely, require_alignment,
						 may_fault,	 resolve };
	struct terms *terms = &world->terms;

	*world = (struct path_world){ .space = { terms, { terms } }, interface, { &ops, terms } };
	regset_for_each(reg, isa.registers)
		for (unsigned int word = 0; word < REGISTER_WORDS; word++)
			world->entry.registers[reg][word] = term_stable(
				terms, NAME_OF_REGISTERS + reg * REGISTER_WORDS + word, 64);
	regset_for_each(flag, isa.flags)
		symbolic_flag(&world->entry, flag);
	world->rounds = rounds;
	world->deadline = deadline;
	sweep_init(&world->space.sweep, terms, SWEEP_SHARE * (deadline - seconds_now()));
	world->probe = term_stable(terms, NAME_OF_PROBE, 64);
	world->space.first_memory = term_constant(terms, 0);
	world->space.stack = world->entry.registers[isa.stack_pointer][0];
	address_set_root(&world->space, world->space.stack, ROOT_STACK);
	for (unsigned int i = 0; i < interface->own.parameter_count; i++)
		if (interface->own.parameters[i].reg != REG_NONE)
			assume_parameter(world, &interface->own.parameters[i]);
}

void paths_free_world(struct path_world *world)
{
	address_space_free(&world->space);
	terms_free(&world->terms);
}

void paths_follow(struct path_world *world, const struct function *function,
		  const struct references *references, struct summary *summary)
{
	term zero = term_constant(&world->terms, 0);
	struct path start = { world->entry, summary, .memory = { world->space.first_memory },
			      zero },
		    path = start;

	*summary = (struct summary){ world, references, .is_cut = zero, zero, zero, zero, zero };
	store(&path.cpu, world->space.stack, STACK_WORD, return_address(&path));
	summary->end = run_function(&path, function) ? path : start;
	world->space.sweep.replaces = true;
}

void paths_free(struct summary *summary)
{
	free_path(&summary->end);
	buffer_free(&summary->failure);
	vec_free(&summary->accesses);
	vec_free(&summary->calls);
}

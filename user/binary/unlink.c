// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the linked file shows of a function's surroundings must hold for the object too. It is said
 * in the terms that any object has: a caller, a compiler's comment, a local symbol, a signature.
 */
#include "binary/unlink.h"

#include "emit/reach.h"
#include "object/abi.h"
#include "object/annotation.h"
#include "object/exceptions.h"
#include "target/target.h"

#define ENTRY_JUMP_ROOM 9 /* a patch's jump, after a landing mark */

struct unlinker {
	const struct function *function;
	struct object *object;
	struct bindings *bindings;
	u32 code, symbol;
	bool jumps_out; /* to what may be its cold part, which shares its frame */
};

/* A static function's symbol follows that of its source file. */
static bool is_compiled(const struct function *function)
{
	static const char *const suffixes[] = { ".c", ".cc", ".cpp", ".cxx", ".C" };
	const struct symbol *all = function->object->symbols.at, *file = all + function->symbol;

	if (file->binding != STB_LOCAL || starts_with(function->name, "sub_"))
		return false;
	while (file > all && file->type != STT_FILE)
		file--;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (ends_with(file->name, suffixes[i]))
			return true;
	return false;
}

/* Whether the code there reads a flag before it has set it, or has jumped. */
static bool takes_flags(const struct object *object, struct place place)
{
	const struct buffer *code = &object->sections.at[place.section].bytes;
	regset given = isa.flags;
	struct insn insn;

	for (u64 at = place.offset;
	     given && at < code->size && isa.decode(code->bytes + at, code->size - at, &insn) &&
	     (insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH);
	     at += insn.length) {
		if (insn.reads & given)
			return true;
		given &= ~(insn.writes & ~insn.merges);
	}
	return false;
}

/* An object cannot say so of a callee that it only names. */
static bool passes_flags(const struct function *function, const struct insn *call)
{
	const struct fixup *fixup = call->fixups;
	u64 end = function->start + call->origin + call->length;

	return call->fixup_count && fixup->is_immediate && !fixup->to_block &&
	       (takes_flags(function->object, (struct place){ function->section, (s64)end }) ||
		takes_flags(function->object,
			    object_place(function->object, fixup->target,
					 fixup->addend + call->length - fixup->offset)));
}

static bool lies_under_jump(const struct block *block)
{
	return block->origin && block->origin < ENTRY_JUMP_ROOM;
}

static const char *find_obstacle_in(const struct function *function, const struct insn *insn)
{
	if (insn->fixup_count && !insn->fixups[0].to_block && insn->fixups[0].size < sizeof(u32))
		return "it has a short jump to a neighbour";
	/* A cold part returns to the old code, which must still work from there on. */
	if (function->has_side_entries && insn_target_block(insn) >= 0 &&
	    lies_under_jump(&function->blocks.at[insn_target_block(insn)]))
		return "other code leads to just after its entry";
	if (insn->flow == FLOW_CALL && !is_compiled(function) && passes_flags(function, insn))
		return "it passes flags through a call";
	return NULL;
}

static const char *find_obstacle(const struct function *function)
{
	const struct section *section = &function->object->sections.at[function->section];
	const struct frame *frame = function->frame;

	if (function->frozen)
		return function->frozen;
	if (function->has_unknown_entries)
		return "control reaches its blocks in ways that are not known";
	if (frame_has_exception_table(frame))
		return "it has an exception table";
	if (frame && (frame->start != function->start || frame->size > function->size))
		return "it shares its unwind information with other code";
	if (section_first_relocation(section, function->start) !=
	    section_first_relocation(section, function->start + function->size))
		return "the loader patches it";
	vec_for_each(block, &function->blocks) {
		if (block->is_taken && block->origin)
			return "it has a jump table";
		if (block->is_entry && lies_under_jump(block))
			return "other code leads to just after its entry";
		vec_for_each(insn, &block->insns)
			if (find_obstacle_in(function, insn))
				return find_obstacle_in(function, insn);
	}
	if (block_last(vec_last(&function->blocks))->flow == FLOW_NEXT ||
	    block_last(vec_last(&function->blocks))->flow == FLOW_BRANCH)
		return "it runs on into the code after it";
	return NULL;
}

/*
 * Different symbols would be taken not to overlap, and an address may lie just outside the section
 * that is meant. So all data has one name, at the first section.
 */
static u64 data_home(const struct object *object)
{
	vec_for_each(section, &object->sections)
		if ((section->flags & SHF_ALLOC) && section->address)
			return section->address;
	return 0;
}

static struct relocation relocation_for(struct unlinker *unlinker, const struct insn *insn,
					const struct fixup *fixup)
{
	const struct function *function = unlinker->function;
	s64 bias = insn->length - fixup->offset;
	struct place place = object_place(function->object, fixup->target, fixup->addend + bias);
	const struct section *section = &function->object->sections.at[place.section];
	u64 address = section->address + place.offset;
	u64 home = fixup->is_immediate || !place.section ? address : data_home(function->object);
	struct relocation relocation = { 0, abi.distance32, unlinker->symbol, -bias };
	char *name = xasprintf("at.%" PRIx64, home);

	relocation.offset =
		unlinker->object->symbols.at[unlinker->symbol].value + insn->origin + fixup->offset;
	if (place.section != function->section || (u64)place.offset != function->start) {
		if (!reach_symbol(unlinker->object, name))
			*vec_add(&unlinker->object->symbols) =
				(struct symbol){ xstrdup(name), .binding = STB_GLOBAL };
		relocation.symbol =
			reach_symbol(unlinker->object, name) - unlinker->object->symbols.at;
		relocation.addend += (s64)(address - home);
		bindings_add(unlinker->bindings, name)->home = home;
	}
	unlinker->jumps_out |= fixup->is_immediate && insn->flow != FLOW_CALL;
	free(name);
	return relocation;
}

static void add_relocations(struct unlinker *unlinker, const struct insn *insn)
{
	for (const struct fixup *fixup = insn->fixups; fixup < insn->fixups + insn->fixup_count;
	     fixup++) {
		struct section *section = &unlinker->object->sections.at[unlinker->code];
		struct relocation relocation;

		if (fixup->to_block)
			continue;
		relocation = relocation_for(unlinker, insn, fixup);
		memset(section->bytes.bytes + relocation.offset, 0, fixup->size);
		vec_push(&section->relocations, relocation);
	}
}

static u32 add_function(struct object *object, const char *name, const u8 *bytes, u64 size,
			u64 lead)
{
	char *section_name = xasprintf(".text.%s", name);
	u32 index =
		object_add_section(object, section_name, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);
	struct section *section = &object->sections.at[index];

	isa.fill_traps(buffer_extend(&section->bytes, lead), lead);
	buffer_append(&section->bytes, bytes, size);
	section->size = section->bytes.size;
	section->alignment = CACHE_LINE;
	*vec_add(&object->symbols) =
		(struct symbol){ xstrdup(name), lead, size, index, STT_FUNC, STB_GLOBAL };
	free(section_name);
	return index;
}

static void copy_function(struct unlinker *unlinker)
{
	const struct function *function = unlinker->function;
	const struct section *from = &function->object->sections.at[function->section];
	u64 address = from->address + function->start;
	struct object *object = unlinker->object;

	unlinker->code = add_function(object, function->name, from->bytes.bytes + function->start,
				      function->size, address % CACHE_LINE);
	unlinker->symbol = object->symbols.count - 1;
	bindings_add(unlinker->bindings, function->name)->home = address;
	vec_for_each(block, &function->blocks)
		vec_for_each(insn, &block->insns)
			add_relocations(unlinker, insn);
	if (!function->frame)
		return;
	frame_copy(vec_add(&object->frames), function->frame);
	object->frames.at->section = unlinker->code;
	object->frames.at->start = address % CACHE_LINE;
	object->frames.at->personality = (struct frame_pointer){ 0 };
	object->has_eh_frame = true;
}

/* Callers in its unit may count on the registers that it leaves alone. */
static void add_caller(struct unlinker *unlinker)
{
	u8 jump[INSN_MAX_LENGTH];
	size_t length = isa.write_jump(jump, 0, 0);
	struct relocation relocation = isa.branch_relocation;
	u32 section;

	relocation.offset = length - isa.relocation_type(relocation.type)->size;
	relocation.symbol = unlinker->symbol;
	memset(jump + relocation.offset, 0, length - relocation.offset);
	section = add_function(unlinker->object, "ordo.caller", jump, length, 0);
	vec_push(&unlinker->object->sections.at[section].relocations, relocation);
}

static void add_text(struct object *object, const char *name, u64 flags, const char *text)
{
	u32 index = object_add_section(object, name, SHT_PROGBITS, flags);
	struct section *section = &object->sections.at[index];

	buffer_append(&section->bytes, text, strlen(text) + 1);
	section->size = section->bytes.size;
}

/* Stubs have no names, so any call may be the one that returns twice. */
static bool may_return_twice(const struct function *function)
{
	bool calls = false, is_imported = false;

	vec_for_each(block, &function->blocks)
		vec_for_each(insn, &block->insns)
			calls |= insn->flow == FLOW_CALL;
	vec_for_each(symbol, &function->object->symbols)
		is_imported |= symbol_returns_twice(symbol);
	return calls && is_imported;
}

static void describe_surroundings(struct unlinker *unlinker, bool has_threads)
{
	const struct function *function = unlinker->function;
	/* Code for a fixed address has bare numbers that are pointers. */
	struct signature cautions = {
		.ordered_memory = has_threads || function->object->is_fixed,
		.custom_convention = unlinker->jumps_out || function->has_side_entries ||
				     function->object->is_fixed || may_return_twice(function) ||
				     (function->has_own_convention && !is_compiled(function)),
	};
	struct buffer line = { 0 };

	if (function->has_callers)
		add_caller(unlinker);
	add_text(unlinker->object, UNLINKED_SECTION, 0, "");
	if (is_compiled(function))
		add_text(unlinker->object, ".comment", 0, "a compiler");
	signature_print(&cautions, SIGNATURE_OF_ALL, &line);
	if (cautions.ordered_memory || cautions.custom_convention)
		add_text(unlinker->object, SIGNATURE_SECTION, SHF_EXCLUDE, buffer_text(&line));
	buffer_free(&line);
}

static struct object *make_object(const struct function *function, bool has_threads,
				  struct bindings *bindings)
{
	struct unlinker unlinker = { function, xcalloc(1, sizeof(struct object)), bindings };
	struct object *object = NULL;

	unlinker.object->name = xstrdup(function->object->name);
	*vec_add(&unlinker.object->sections) = (struct section){ xstrdup(""), .alignment = 1 };
	vec_add(&unlinker.object->symbols)->name = xstrdup("");
	copy_function(&unlinker);
	describe_surroundings(&unlinker, has_threads);
	annotation_reread(unlinker.object, unlinker.object, &object);
	object_free(unlinker.object);
	return object;
}

struct object *unlink_function(const struct object *linked, u32 symbol, bool has_threads,
			       struct bindings *bindings, struct buffer *why_not)
{
	struct function *function = NULL;
	struct object *object = NULL;
	const char *obstacle = isa.lift(linked, symbol, TYPE_UNKNOWN, &function)
				       ? "it is too large"
				       : find_obstacle(function);

	if (!obstacle)
		object = make_object(function, has_threads, bindings);
	if (!object)
		buffer_printf(why_not, "it cannot be moved without its source: %s",
			      obstacle ?: "its object cannot be written");
	function_free(function);
	return object;
}

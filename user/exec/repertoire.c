// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/repertoire.h"

#include "base/bitset.h"
#include "target/influence.h"
#include "target/target.h"

struct repertoire {
	const char *macros;
	u64 *seen; /* symbols */
	VEC(u32) pending;
	VEC(const char *) excluded;
	bool has_variable_time;
};

static bool excludes(const struct repertoire *repertoire, const char *extension)
{
	vec_for_each(known, &repertoire->excluded)
		if (equals(*known, extension))
			return true;
	return false;
}

/* Functions whose address is taken count too. */
static void follow(struct repertoire *repertoire, const struct object *object,
		   const struct insn *insn, const struct fixup *fixup)
{
	bool is_relative = isa.relocation_type(fixup->type)->is_relative;
	struct place place =
		object_place(object, fixup->target,
			     fixup->addend + (is_relative ? insn->length - fixup->offset : 0));

	if (!place.section || !section_is_code(&object->sections.at[place.section]))
		return;
	for (u32 i = 1; i < object->symbols.count; i++) {
		const struct symbol *symbol = &object->symbols.at[i];

		if (symbol->type == STT_FUNC && symbol->section == place.section &&
		    place.offset - symbol->value < MAX(symbol->size, 1) &&
		    !bitset_has(repertoire->seen, i)) {
			bitset_add(repertoire->seen, i);
			vec_push(&repertoire->pending, i);
		}
	}
}

static void add_insn(struct repertoire *repertoire, const struct object *object,
		     const struct insn *insn)
{
	const char *extension = isa.excluded_extension(
		insn->bytes, insn->is_undecoded ? 0 : insn->length, repertoire->macros);
	struct influence influence;

	if (extension && !excludes(repertoire, extension))
		vec_push(&repertoire->excluded, extension);
	if (influence_decode(insn->bytes, insn->length, 0, &influence))
		repertoire->has_variable_time |= influence.has_variable_time;
	for (size_t i = 0; i < insn->fixup_count; i++)
		if (!insn->fixups[i].to_block)
			follow(repertoire, object, insn, &insn->fixups[i]);
}

static void add_function(struct repertoire *repertoire, const struct function *function)
{
	vec_for_each(block, &function->blocks)
		vec_for_each(insn, &block->insns)
			add_insn(repertoire, function->object, insn);
}

/* The caller frees `excluded`. */
static struct repertoire survey(const struct function *function, const char *macros)
{
	struct repertoire repertoire = { macros, bitset_new(function->object->symbols.count) };

	bitset_add(repertoire.seen, function->symbol);
	add_function(&repertoire, function);
	while (repertoire.pending.count) {
		u32 symbol = repertoire.pending.at[--repertoire.pending.count];
		struct function *callee = NULL;

		if (isa.lift(function->object, symbol, TYPE_UNKNOWN, &callee))
			vec_push(&repertoire.excluded, "code that cannot be read");
		else
			add_function(&repertoire, callee);
		function_free(callee);
	}
	free(repertoire.seen);
	vec_free(&repertoire.pending);
	return repertoire;
}

bool repertoire_is_allowed(const struct function *function, const struct function *baseline,
			   const char *macros, struct buffer *why)
{
	struct repertoire own = survey(function, macros), given = survey(baseline, macros);
	const char *added = NULL;

	vec_for_each(extension, &own.excluded)
		if (!added && !excludes(&given, *extension))
			added = *extension;
	if (added)
		buffer_printf(why, "it uses %s, which --march and --cflags do not allow", added);
	vec_free(&own.excluded);
	vec_free(&given.excluded);
	return !added;
}

bool repertoire_has_variable_time(const struct function *function)
{
	struct repertoire repertoire = survey(function, "");

	vec_free(&repertoire.excluded);
	return repertoire.has_variable_time;
}

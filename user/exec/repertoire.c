// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/repertoire.h"

#include "emit/reach.h"
#include "target/influence.h"
#include "target/target.h"

struct repertoire {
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

static void add_function(struct repertoire *repertoire, const struct function *function,
			 const char *macros)
{
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			size_t size = insn->is_undecoded ? 0 : insn->length;
			const char *extension = isa.excluded_extension(insn->bytes, size, macros);
			struct influence influence;

			if (extension && !excludes(repertoire, extension))
				vec_push(&repertoire->excluded, extension);
			if (influence_decode(insn->bytes, size, 0, &influence))
				repertoire->has_variable_time |= influence.has_variable_time;
		}
	}
}

/* The caller frees `excluded`. */
static struct repertoire survey(const struct function *function, const char *macros)
{
	struct repertoire repertoire = { 0 };
	struct reach reach;

	reach_find(function->object, &function->object->symbols.at[function->symbol], &reach);
	vec_for_each(part, &reach.parts)
		if (part->function)
			add_function(&repertoire, part->function, macros);
	if (reach.problem)
		vec_push(&repertoire.excluded, "code that ordo cannot read");
	reach_free(&reach);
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

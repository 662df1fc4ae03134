// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/check.h"

#include "object/elf.h"
#include "target/target.h"

/* Several private functions may have one name, so it must be in the source's section too. */
static s64 find_symbol(const struct function *source, const struct object *object)
{
	const struct symbol *own = &source->object->symbols.at[source->symbol];
	s64 found = -1;

	vec_for_each(symbol, &object->symbols)
		if (symbol_in_section(symbol) && symbol->type == own->type &&
		    equals(symbol->name, own->name) &&
		    equals(object->sections.at[symbol->section].name,
			   source->object->sections.at[own->section].name) &&
		    (found < 0 || symbol->value == own->value))
			found = symbol - object->symbols.at;
	return found;
}

int reread_file(const struct function *source, const struct buffer *file, struct reread *reread)
{
	struct buffer copy = buffer_clone(file);
	s64 symbol;
	int err;

	*reread = (struct reread){ 0 };
	err = elf_read(source->object->name, &copy, &reread->object);
	if (err)
		return err;
	symbol = find_symbol(source, reread->object);
	if (symbol < 0)
		return fail(EPROTO, "'%s' is missing from its new object; please report this bug",
			    source->name);
	return isa.lift(reread->object, symbol, source->signature.returns, &reread->function);
}

int reread_object(const struct function *source, const struct object *object, struct reread *reread)
{
	struct buffer file = { 0 };
	int err = elf_write(object, &file);

	*reread = (struct reread){ 0 };
	err = err ?: reread_file(source, &file, reread);
	buffer_free(&file);
	return err;
}

void reread_free(struct reread *reread)
{
	function_free(reread->function);
	object_free(reread->object);
}

/* Frees what was read. */
static bool is_proved(const struct function *source, int err, struct reread *reread,
		      bool ordered_memory, struct lemmas *lemmas, double deadline,
		      struct buffer *why)
{
	struct proof_options options = { ordered_memory, true, .finds_cut_points = true,
					 .lemmas = lemmas, .deadline = deadline };
	bool passes = !err && proof_find(source, reread->function, &options, why);

	if (err)
		buffer_printf(why, "it cannot be read back");
	reread_free(reread);
	return passes;
}

bool check_passes_with(const struct function *source, const struct object *object,
		       bool ordered_memory, struct lemmas *lemmas, double deadline,
		       struct buffer *why)
{
	struct reread reread;

	return is_proved(source, reread_object(source, object, &reread), &reread, ordered_memory,
			 lemmas, deadline, why);
}

bool check_passes(const struct function *source, const struct object *object, bool ordered_memory,
		  struct buffer *why)
{
	return check_passes_with(source, object, ordered_memory, NULL, 0, why);
}

static int refuse_unless(bool passes, const struct function *source, struct buffer *why)
{
	int err =
		passes ? 0
		       : fail(EPROTO,
			      "the new code of '%s' cannot be proved equal to its input: %s. Nothing was written. "
			      "This is ordo's fault; please report it, and try --no-rename meanwhile",
			      source->name, buffer_text(why));

	buffer_free(why);
	return err;
}

int check_object(const struct function *source, const struct object *object, bool ordered_memory)
{
	struct buffer why = { 0 };

	return refuse_unless(check_passes(source, object, ordered_memory, &why), source, &why);
}

int check_file(const struct function *source, const struct buffer *file, bool ordered_memory)
{
	struct buffer why = { 0 };
	struct reread reread;

	return refuse_unless(is_proved(source, reread_file(source, file, &reread), &reread,
				       ordered_memory, NULL, 0, &why),
			     source, &why);
}

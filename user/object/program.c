// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the function that a user names. */
#include "base/words.h"
#include "object/demangle.h"
#include "object/object.h"

#define NAMES_LISTED 8

struct match {
	const struct object *object;
	u32 symbol;
	int quality, ties;
	bool has_namesake; /* a tie in the same file, which no fuller name tells apart */
};

static bool is_function(const struct object *object, const struct symbol *symbol)
{
	return symbol_in_section(symbol) && *symbol->name &&
	       section_is_code(&object->sections.at[symbol->section]) &&
	       (symbol->type == STT_FUNC || symbol->type == STT_NOTYPE ||
		symbol->type == STT_GNU_IFUNC);
}

static int match_quality(const struct symbol *symbol, const char *name)
{
	if (!equals(symbol->name, name))
		return demangle_matches(symbol->name, name);
	return symbol->binding == STB_LOCAL ? 2 : symbol->binding == STB_WEAK ? 3 : 4;
}

/* Neither another name of the same code nor another copy of a weak function is a rival. */
static bool is_rival(const struct match *best, const struct object *object,
		     const struct symbol *symbol)
{
	const struct symbol *first = &best->object->symbols.at[best->symbol];

	if (object == best->object && symbol->section == first->section &&
	    symbol->value == first->value)
		return false;
	return symbol->binding != STB_WEAK || !equals(symbol->name, first->name);
}

static struct match best_match(const struct program *program, const char *name)
{
	struct match best = { 0 };

	vec_for_each(object, &program->objects) {
		vec_for_each(symbol, &(*object)->symbols) {
			int quality =
				is_function(*object, symbol) ? match_quality(symbol, name) : 0;

			if (quality > best.quality) {
				best = (struct match){ *object, symbol - (*object)->symbols.at,
						       quality };
			} else if (quality && quality == best.quality &&
				   is_rival(&best, *object, symbol)) {
				best.ties++;
				best.has_namesake |=
					*object == best.object &&
					equals(symbol->name,
					       (*object)->symbols.at[best.symbol].name);
			}
		}
	}
	return best;
}

bool program_has_function(const struct program *program, const char *name)
{
	return best_match(program, name).object;
}

static void list_function(const struct symbol *symbol, const struct object *owner,
			  struct buffer *list)
{
	char *readable = demangle_symbol(symbol->name);

	buffer_printf(list, "%s%s", list->size ? ", " : "", symbol->name);
	if (readable)
		buffer_printf(list, " = '%s'", readable);
	if (owner)
		buffer_printf(list, " in %s", owner->name);
	free(readable);
}

/* Lists the functions that `name` could mean, or else any. Returns how many there are. */
static size_t list_functions(const struct program *program, bool matching,
			     struct suggestion *suggestion, struct buffer *list)
{
	size_t count = 0;

	vec_for_each(object, &program->objects) {
		vec_for_each(symbol, &(*object)->symbols) {
			if (!is_function(*object, symbol) ||
			    (matching && !match_quality(symbol, suggestion->typed)))
				continue;
			suggestion_offer(suggestion, symbol->name);
			if (count++ < NAMES_LISTED)
				list_function(symbol,
					      matching && program->objects.count > 1 ? *object
										     : NULL,
					      list);
		}
	}
	if (count > NAMES_LISTED)
		buffer_printf(list, " and %zu more", count - NAMES_LISTED);
	return count;
}

/* Whether it is a part or a specialised copy of the function, such as "name.isra.0". */
static bool is_derived(const struct symbol *symbol, const char *name)
{
	char *stem = xasprintf("%.*s", (int)strcspn(symbol->name, "."), symbol->name);
	bool derives = *stem && (equals(stem, name) || demangle_matches(stem, name));

	free(stem);
	return derives;
}

/* Says why there is no such function, if this symbol shows it. */
static bool explain_by(const struct object *object, const struct symbol *symbol, const char *name)
{
	if (equals(symbol->name, "__gnu_lto_slim"))
		notice("%s has no function '%s', since -flto left no machine code in it; compile it "
		       "with -fno-lto or -ffat-lto-objects",
		       object->name, name);
	else if (is_function(object, symbol) && is_derived(symbol, name))
		notice("%s has no function '%s', only the compiler's variant '%s'; choose that with "
		       "--function, or mark the function __attribute__((noinline, used))",
		       object->name, name, symbol->name);
	else if (!*name || symbol->type == STT_FILE || !match_quality(symbol, name))
		return false;
	else if (symbol->section == SHN_UNDEF)
		notice("%s has no function '%s', and only refers to it; give the file that defines it",
		       object->name, name);
	else
		notice("%s has no function '%s': that name is data, outside any section of code",
		       object->name, name);
	return true;
}

static bool explain_absence(const struct program *program, const char *name)
{
	vec_for_each(object, &program->objects)
		vec_for_each(symbol, &(*object)->symbols)
			if (explain_by(*object, symbol, name))
				return true;
	return false;
}

/* How functions commonly go missing from this kind of file. */
static const char *likely_cause(const struct object *object)
{
	vec_for_each(symbol, &object->symbols)
		if (symbol->type == STT_FILE && strstr(symbol->name, "-cgu."))
			return "Rust keeps a small or unused function only with #[inline(never)] and pub, "
			       "and a generic one only where it is used";
	if (object->is_linked)
		return "if it is stripped, use the unstripped file; an inlined function needs "
		       "__attribute__((noinline, used))";
	return "a static or inlined function that the compiler removed needs __attribute__((noinline, used))";
}

int program_find_function(const struct program *program, const char *name,
			  const struct object **object, u32 *symbol)
{
	const char *where = program->objects.count > 1 ? "the input" : program->objects.at[0]->name;
	struct match match = best_match(program, name);
	struct suggestion suggestion = { name };
	struct buffer list = { 0 };

	*object = match.object;
	*symbol = match.symbol;
	if (match.object && !match.ties)
		return 0;
	if (!match.object && explain_absence(program, name))
		return -ENOENT;
	if (!list_functions(program, match.ties, &suggestion, &list))
		notice("%s has no function '%s' and names no other; %s", where, name,
		       likely_cause(program->objects.at[0]));
	else if (match.has_namesake)
		notice("'%s' is defined more than once in %s, as static functions or versions of a "
		       "symbol are; give the object or the source that has the one you mean",
		       name, match.object->name);
	else if (match.ties)
		notice("'%s' is defined more than once in %s (%s); give the full name, or "
		       "leave out a file",
		       name, where, buffer_text(&list));
	else
		notice("%s has no function '%s'%s; it has %s. Choose one with --function; %s",
		       where, name, suggestion_text(&suggestion, ""), buffer_text(&list),
		       likely_cause(program->objects.at[0]));
	buffer_free(&list);
	return -ENOENT;
}

void program_copy_with(struct program *to, const struct program *from,
		       const struct object *replaced, struct object *other)
{
	vec_for_each(object, &from->objects)
		vec_push(&to->objects,
			 *object == replaced ? other : object_clone_with_file(*object));
	vec_for_each(file, &from->files)
		*vec_add(&to->files) =
			(struct data_file){ xstrdup(file->name), buffer_clone(&file->contents) };
}

void program_free(struct program *program)
{
	vec_for_each(object, &program->objects)
		object_free(*object);
	vec_for_each(file, &program->files) {
		free(file->name);
		buffer_free(&file->contents);
	}
	vec_free(&program->objects);
	vec_free(&program->files);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the function that a user names. */
#include "base/words.h"
#include "object/object.h"

#define NAMES_LISTED 8

struct match {
	const struct object *object;
	u32 symbol;
	int quality, ties;
};

static bool is_function(const struct object *object, const struct symbol *symbol)
{
	return symbol_in_section(symbol) && *symbol->name &&
	       section_is_code(&object->sections.at[symbol->section]) &&
	       (symbol->type == STT_FUNC || symbol->type == STT_NOTYPE ||
		symbol->type == STT_GNU_IFUNC);
}

/* The C++ runtime's own, which has no header for C. */
char *demangle(const char *name, char *room, size_t *size, int *status) __asm__("__cxa_demangle");

/* Such as "blas::dot(long, long)". NULL unless it is a C++ function's main part. */
static char *cxx_name(const char *symbol)
{
	return starts_with(symbol, "_Z") && !strchr(symbol, '.')
		       ? demangle(symbol, NULL, NULL, NULL)
		       : NULL;
}

/* Where `name` ends if `text` starts with it, whatever the spaces; otherwise NULL. */
static const char *skip_name(const char *text, const char *name)
{
	for (; *name; name++) {
		if (*name == ' ')
			continue;
		text += strspn(text, " ");
		if (*text++ != *name)
			return NULL;
	}
	return text;
}

/* Whether nothing but a template's arguments, a tag and the parameters follow a name. */
static bool ends_name(const char *rest)
{
	for (int depth = 0; *rest && (depth || *rest == '<' || *rest == '['); rest++)
		depth += (*rest == '<' || *rest == '[') - (*rest == '>' || *rest == ']');
	return !*rest || *rest == '(' || equals(rest, " const");
}

/* Whether `symbol` is the C++ function `name`, such as "dot", "blas::dot" or "dot(long, long)". */
static bool is_mangled_form(const char *symbol, const char *name)
{
	char *text = *name ? cxx_name(symbol) : NULL;
	bool matches = false;
	int depth = 0;

	for (const char *at = text; at && *at && !matches; at++) {
		const char *rest = !depth && (at == text || strchr(": *&", at[-1]))
					   ? skip_name(at, name)
					   : NULL;

		matches = rest && ends_name(rest);
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
	}
	free(text);
	return matches;
}

static int match_quality(const struct symbol *symbol, const char *name)
{
	if (!equals(symbol->name, name))
		return is_mangled_form(symbol->name, name);
	return symbol->binding == STB_LOCAL ? 2 : symbol->binding == STB_WEAK ? 3 : 4;
}

static struct match best_match(const struct program *program, const char *name)
{
	struct match best = { 0 };

	vec_for_each(object, &program->objects) {
		vec_for_each(symbol, &(*object)->symbols) {
			int quality =
				is_function(*object, symbol) ? match_quality(symbol, name) : 0;

			if (quality > best.quality)
				best = (struct match){ *object, symbol - (*object)->symbols.at,
						       quality };
			else if (quality && quality == best.quality && symbol->binding != STB_WEAK)
				best.ties++;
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
	char *readable = cxx_name(symbol->name);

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
	if (!list_functions(program, match.ties, &suggestion, &list))
		notice("%s has no function '%s' and names no other; if it is stripped, use the "
		       "unstripped file, and if the function is static or inline, remove that word",
		       where, name);
	else if (match.ties)
		notice("'%s' is defined more than once in %s (%s); give the full name, or "
		       "leave out a file",
		       name, where, buffer_text(&list));
	else
		notice("%s has no function '%s'%s; it has %s. Choose one with --function. A static "
		       "or inlined function needs __attribute__((noinline, used))",
		       where, name, suggestion_text(&suggestion, ""), buffer_text(&list));
	buffer_free(&list);
	return -ENOENT;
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

// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/demangle.h"

/* The header would bring in libiberty.h, whose allocators have the same names as ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#define AS_WRITTEN (DMGL_PARAMS | DMGL_ANSI)
#define WITH_HASH (AS_WRITTEN | DMGL_VERBOSE)

/* Rust comes first, since its older mangling is also valid as C++. */
static char *demangle_as(const char *symbol, int style)
{
	return rust_demangle(symbol, style) ?: cplus_demangle_v3(symbol, style);
}

char *demangle_symbol(const char *symbol)
{
	return demangle_as(symbol, AS_WRITTEN);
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
	if (starts_with(rest, "::<"))
		rest += strlen("::");
	for (int depth = 0; *rest && (depth || *rest == '<' || *rest == '['); rest++)
		depth += (*rest == '<' || *rest == '[') - (*rest == '>' || *rest == ']');
	return !*rest || *rest == '(' || equals(rest, " const");
}

/* Whether `name` is all of the path in `text`, or its last parts. */
static bool path_ends_in(const char *text, const char *name)
{
	int depth = 0;

	for (const char *at = text; *at; at++) {
		const char *rest = !depth && (at == text || strchr(": *&", at[-1]))
					   ? skip_name(at, name)
					   : NULL;

		if (rest && ends_name(rest))
			return true;
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
	}
	return false;
}

/* Rust's "<Type>::method" and "<Type as Trait>::method" are called as "Type::method". */
static bool is_method(const char *text, const char *name)
{
	const char *end = *text == '<' ? strstr(text, ">::") : NULL;
	char *path;
	bool matches;

	if (!end)
		return false;
	path = xasprintf("%.*s%s", (int)strcspn(text + 1, "<> "), text + 1, end + 1);
	matches = path_ends_in(path, name);
	free(path);
	return matches;
}

static bool matches_as(const char *symbol, int style, const char *name)
{
	char *text = demangle_as(symbol, style);
	bool matches = text && !strstr(text, " [clone ") &&
		       (path_ends_in(text, name) || is_method(text, name));

	free(text);
	return matches;
}

bool demangle_matches(const char *symbol, const char *name)
{
	return *name &&
	       (matches_as(symbol, AS_WRITTEN, name) || matches_as(symbol, WITH_HASH, name));
}

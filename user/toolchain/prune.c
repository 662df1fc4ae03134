// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/prune.h"

#include "base/table.h"
#include "toolchain/definitions.h"

struct pruner {
	struct definitions definitions;
	bool *is_needed;	/* by definition */
	struct table mentioned; /* hashes of words; a collision only keeps more */
};

static void need(struct pruner *pruner, size_t index)
{
	const struct definition *definition = &pruner->definitions.at[index];
	struct scanner scanner = { definition->start };

	pruner->is_needed[index] = true;
	while (scanner_advance(&scanner) && scanner.token < definition->end)
		table_add(&pruner->mentioned, &(u64){ token_hash(&scanner) });
}

static void need_all_mentioned(struct pruner *pruner)
{
	for (size_t known = 0; known < pruner->mentioned.count;) {
		known = pruner->mentioned.count;
		/* Callees mostly come first. */
		for (size_t i = pruner->definitions.count; i--;)
			if (!pruner->is_needed[i] &&
			    table_find(&pruner->mentioned, &pruner->definitions.at[i].name) >= 0)
				need(pruner, i);
	}
}

/* A compiler that sees fewer writers of a static variable may take it for a constant. */
static bool needs_function_without_state(const struct pruner *pruner, u64 name)
{
	bool is_found = false;

	vec_for_each(definition, &pruner->definitions) {
		if (!pruner->is_needed[definition - pruner->definitions.at])
			continue;
		if (definition->body ? definition_has_state(definition)
				     : definition->is_private_state)
			return false;
		is_found |= definition->body && definition->name == name;
	}
	return is_found;
}

/*
 * A pragma, assembly, or a declaration's attribute may go on to apply after the body. One that
 * stays for that reason cannot do without the functions that are always inlined.
 */
static bool must_stay(const struct definition *function)
{
	struct scanner scanner = { function->start };

	while (scanner_advance(&scanner) && scanner.token < function->body)
		if (TOKEN_AMONG(&scanner, "always_inline"))
			return true;
	while (scanner_advance(&scanner) && scanner.token < function->end)
		if (TOKEN_AMONG(&scanner, "attribute", "asm", "extern") ||
		    starts_with(scanner.token, "[["))
			return true;
	return memmem(function->body, function->end - function->body, "#pragma", strlen("#pragma"));
}

/* Later lines keep their numbers and their files. */
static void append_line_breaks(struct buffer *text, const char *at, const char *end)
{
	while ((at = memchr(at, '\n', end - at))) {
		size_t length = at[1] == '#' ? 1 + strcspn(at + 1, "\n") : 1;

		buffer_append(text, at, length);
		at += length;
	}
}

static void drop_unneeded(const struct pruner *pruner, struct buffer *text)
{
	const char *rest = buffer_text(text);
	struct buffer pruned = { 0 };

	vec_for_each(definition, &pruner->definitions) {
		if (!definition->body || pruner->is_needed[definition - pruner->definitions.at] ||
		    must_stay(definition))
			continue;
		buffer_append(&pruned, rest, definition->body - rest);
		append_line_breaks(&pruned, definition->body, definition->end);
		buffer_printf(&pruned, ";");
		rest = definition->end + 1;
	}
	buffer_printf(&pruned, "%s", rest);
	SWAP(*text, pruned);
	buffer_free(&pruned);
}

/* These name a function in a string. */
static bool has_aliases(const char *text)
{
	struct scanner scanner = { text };

	while (scanner_advance(&scanner))
		if (!scanner.braces && TOKEN_AMONG(&scanner, "alias", "ifunc", "weakref"))
			return true;
	return strstr(text, "#pragma weak");
}

void prune_source(struct buffer *text, const char *function)
{
	struct pruner pruner = { .mentioned = { sizeof(u64) } };
	u64 name = token_hash(&(struct scanner){ function, strlen(function) });

	if (has_aliases(buffer_text(text)) ||
	    !definitions_list(buffer_text(text), &pruner.definitions))
		pruner.definitions.count = 0;
	pruner.is_needed = xcalloc(pruner.definitions.count, sizeof(bool));
	table_add(&pruner.mentioned, &name);
	need_all_mentioned(&pruner);
	if (needs_function_without_state(&pruner, name))
		drop_unneeded(&pruner, text);
	vec_free(&pruner.definitions);
	free(pruner.is_needed);
	table_free(&pruner.mentioned);
}

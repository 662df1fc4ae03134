// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/prune.h"

#include <xxhash.h>

#include "base/table.h"
#include "toolchain/scanner.h"

/* Of a function, or of a variable with a value. */
struct definition {
	const char *start, *end; /* the second is at its last token */
	const char *body;	 /* a function's opening brace, or NULL */
	u64 name;		 /* a hash: a collision only keeps more */
	bool is_needed;
};

struct definitions {
	struct definition *at;
	size_t count, room;
};

static u64 hash_of(const struct scanner *scanner)
{
	return XXH3_64bits(scanner->token, scanner->length);
}

static void skip_parentheses(struct scanner *scanner)
{
	int depth = 0;

	while (scanner_advance(scanner) &&
	       (depth += token_is(scanner, "(") - token_is(scanner, ")")) > 0)
		continue;
}

/* A function's name is the word before the first parenthesis, unless that opens a declarator. */
static bool is_at_name(struct scanner scanner)
{
	return is_word_letter(*scanner.token) && scanner_advance(&scanner) &&
	       token_is(&scanner, "(") && scanner_advance(&scanner) &&
	       !strchr("*(", *scanner.token);
}

static bool may_name_variable(struct scanner scanner)
{
	return is_word_letter(*scanner.token) && scanner_advance(&scanner) &&
	       (strchr("[=)", *scanner.token) || TOKEN_AMONG(&scanner, "attribute", "asm"));
}

/* One declaration at the top level. A variable gets a definition for each word that may be its
 * name. */
static bool read_declaration(struct scanner *scanner, struct definitions *definitions)
{
	struct definition own = { scanner->token + scanner->length };
	bool is_after_parenthesis = false, has_value = false;
	size_t first = definitions->count;

	while (!own.body && scanner_advance(scanner) && !token_is(scanner, ";")) {
		if (token_is(scanner, "{") && is_after_parenthesis && own.name && !has_value)
			own.body = scanner->token;
		while (scanner->braces && scanner_advance(scanner))
			continue;
		if (TOKEN_AMONG(scanner, "attribute", "typeof", "_Alignas"))
			skip_parentheses(scanner);
		else if (!own.name && is_at_name(*scanner))
			own.name = hash_of(scanner);
		else if (may_name_variable(*scanner))
			*vec_add(definitions) =
				(struct definition){ own.start, .name = hash_of(scanner) };
		has_value |= token_is(scanner, "=");
		is_after_parenthesis = token_is(scanner, ")");
	}
	definitions->count = has_value ? definitions->count : first;
	if (own.body && scanner->length)
		vec_push(definitions, own);
	for (size_t i = first; i < definitions->count; i++)
		definitions->at[i].end = scanner->token;
	return scanner->length;
}

static void mark_needed(const struct definitions *definitions, const char *function)
{
	struct table mentioned = { sizeof(u64) };
	size_t known = 0;

	table_add(&mentioned, &(u64){ XXH3_64bits(function, strlen(function)) });
	while (known < mentioned.count) {
		known = mentioned.count;
		/* Callees mostly come first. */
		for (size_t i = definitions->count; i--;) {
			struct definition *definition = &definitions->at[i];
			struct scanner scanner = { definition->start };

			if (definition->is_needed || table_find(&mentioned, &definition->name) < 0)
				continue;
			definition->is_needed = true;
			while (scanner_advance(&scanner) && scanner.token < definition->end)
				table_add(&mentioned, &(u64){ hash_of(&scanner) });
		}
	}
	table_free(&mentioned);
}

/* A pragma may go on to apply after the body. */
static bool can_go(const struct definition *definition)
{
	return !definition->is_needed && definition->body &&
	       !memmem(definition->body, definition->end - definition->body, "#pragma",
		       strlen("#pragma"));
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
	const char *rest = buffer_text(text);
	struct definitions definitions = { 0 };
	struct buffer pruned = { 0 };
	struct scanner scanner = { rest };
	bool is_found = false;

	if (has_aliases(rest))
		return;
	while (read_declaration(&scanner, &definitions))
		continue;
	mark_needed(&definitions, function);
	vec_for_each(definition, &definitions)
		is_found |= definition->is_needed && definition->body;
	vec_for_each(definition, &definitions) {
		if (!is_found || !can_go(definition))
			continue;
		buffer_append(&pruned, rest, definition->body - rest);
		append_line_breaks(&pruned, definition->body, definition->end);
		buffer_printf(&pruned, ";");
		rest = definition->end + 1;
	}
	buffer_printf(&pruned, "%s", rest);
	SWAP(*text, pruned);
	buffer_free(&pruned);
	vec_free(&definitions);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/definitions.h"

/* What has been read of a declaration. */
struct declaration {
	struct definition function;
	bool is_static, is_constant, has_value, is_after_parenthesis;
	bool has_literal; /* a compound one, which is a variable without a name */
	int tag_words;	  /* that may still come between `struct` and its braces, plus one */
};

static void skip_parentheses(struct scanner *scanner)
{
	int depth = 0;

	while (scanner_advance(scanner) &&
	       (depth += token_is(scanner, "(") - token_is(scanner, ")")) > 0)
		continue;
}

static bool is_before(struct scanner scanner, const char *letters)
{
	return scanner_advance(&scanner) && strchr(letters, *scanner.token);
}

/* Those that often come before an attribute, or alone in parentheses. */
static bool is_keyword(const struct scanner *scanner)
{
	return token_is(scanner, "static") || token_is(scanner, "void") ||
	       token_is(scanner, "int") || TOKEN_AMONG(scanner, "inline");
}

static bool may_name_variable(struct scanner scanner)
{
	return is_word_letter(*scanner.token) && !strchr("0123456789", *scanner.token) &&
	       !is_keyword(&scanner) && scanner_advance(&scanner) &&
	       (strchr("[=),;", *scanner.token) || TOKEN_AMONG(&scanner, "attribute", "asm"));
}

/* In `int (x)` or `int (*x)`, the parenthesis opens a declarator. That may be so of `f(type)` too.
 */
static bool is_before_parameters(struct scanner scanner)
{
	if (!scanner_advance(&scanner) || !token_is(&scanner, "(") || !scanner_advance(&scanner))
		return false;
	if (strchr("*(", *scanner.token) || TOKEN_AMONG(&scanner, "attribute"))
		return false;
	if (is_before(scanner, "("))
		return scanner_advance(&scanner) && is_before(scanner, "*");
	return !may_name_variable(scanner) || is_before(scanner, ",");
}

/* A name is constant if the last of `const`, `*` and `,` before it is the first. */
static bool stays_constant(const struct scanner *scanner, bool was)
{
	return TOKEN_AMONG(scanner, "const") || (was && !strchr("*,", *scanner->token));
}

static void read_token(struct scanner *scanner, struct declaration *own,
		       struct definitions *definitions)
{
	bool is_word = is_word_letter(*scanner->token);

	own->is_static |= token_is(scanner, "static");
	own->is_constant = stays_constant(scanner, own->is_constant);
	own->has_value |= token_is(scanner, "=");
	if (TOKEN_AMONG(scanner, "struct", "union", "enum"))
		own->tag_words = 2;
	else if (!TOKEN_AMONG(scanner, "attribute"))
		own->tag_words = is_word ? MAX(own->tag_words - 1, 0) : 0;
	if (TOKEN_AMONG(scanner, "attribute", "typeof", "typeof_unqual", "_Alignas", "asm")) {
		skip_parentheses(scanner);
	} else if ((is_word || token_is(scanner, ")")) && is_before_parameters(*scanner)) {
		own->function.name = own->function.name ?: is_word ? token_hash(scanner) : 0;
		skip_parentheses(scanner);
	} else if (may_name_variable(*scanner)) {
		*vec_add(definitions) =
			(struct definition){ own->function.start, .name = token_hash(scanner),
					     !own->is_constant };
	}
	own->is_after_parenthesis = token_is(scanner, ")");
}

static void skip_braces(struct scanner *scanner, struct declaration *own)
{
	bool is_after_parenthesis = own->is_after_parenthesis;

	for (; scanner->braces && scanner->length; scanner_advance(scanner)) {
		own->has_literal |=
			own->has_value && is_after_parenthesis && token_is(scanner, "{");
		is_after_parenthesis = token_is(scanner, ")");
	}
}

static bool read_declaration(struct scanner *scanner, struct definitions *definitions)
{
	struct declaration own = { { scanner->token + scanner->length } };
	size_t first = definitions->count;
	bool has_body = false;

	while (!has_body && scanner_advance(scanner) && !token_is(scanner, ";")) {
		own.function.body = scanner->token;
		has_body = token_is(scanner, "{") && !own.has_value && !own.tag_words;
		if (has_body && !(own.is_after_parenthesis && own.function.name))
			return false;
		skip_braces(scanner, &own);
		read_token(scanner, &own, definitions);
	}
	definitions->count = has_body ? first : definitions->count;
	for (size_t i = first; i < definitions->count; i++) {
		struct definition *variable = &definitions->at[i];

		variable->end = scanner->token;
		variable->is_private_state =
			own.has_literal || (variable->is_private_state && own.is_static);
	}
	own.function.end = scanner->token;
	if (has_body)
		vec_push(definitions, own.function);
	return !has_body || scanner->length;
}

bool definitions_list(const char *text, struct definitions *definitions)
{
	struct scanner scanner = { text };

	while (read_declaration(&scanner, definitions))
		if (!scanner.length)
			return true;
	return false;
}

/* The scanner is at `static`. Only one declarator is understood. */
static bool declares_constant(struct scanner scanner)
{
	bool is_constant = false;
	int braces = scanner.braces;

	while (scanner_advance(&scanner) && !strchr("=;({", *scanner.token))
		is_constant = stays_constant(&scanner, is_constant);
	is_constant &= token_is(&scanner, "=");
	while (scanner_advance(&scanner) && !token_is(&scanner, ";"))
		is_constant &= scanner.braces > braces || !token_is(&scanner, ",");
	return is_constant;
}

bool definition_has_state(const struct definition *function)
{
	struct scanner scanner = { function->body };

	while (scanner_advance(&scanner) && scanner.token < function->end)
		if (token_is(&scanner, "static") && !declares_constant(scanner))
			return true;
	return false;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/source.h"

#include "object/signature.h"
#include "toolchain/scanner.h"

/* The scanner is at "asm". The name may be pasted together from several strings. */
static void print_register(struct scanner scanner, struct buffer *lines)
{
	struct buffer name = { 0 };

	scanner_advance(&scanner);
	while (scanner_advance(&scanner) && *scanner.token == '"')
		for (size_t i = 0; i < scanner.length; i++)
			buffer_append(&name, scanner.token + i, is_word_letter(scanner.token[i]));
	signature_print_reserved(buffer_text(&name), lines);
	buffer_free(&name);
}

void source_print_reserved(const char *text, struct buffer *lines)
{
	struct scanner scanner = { text };
	bool is_register = false;
	int parentheses = 0;

	signature_print_reserved("", lines);
	while (scanner_advance(&scanner)) {
		if (scanner.braces)
			continue;
		parentheses += token_is(&scanner, "(") - token_is(&scanner, ")");
		if (token_is(&scanner, ";"))
			is_register = false;
		else if (token_is(&scanner, "register") && !parentheses)
			is_register = true;
		else if (is_register && TOKEN_AMONG(&scanner, "asm"))
			print_register(scanner, lines);
	}
}

size_t source_count_ordering(const char *text)
{
	struct scanner scanner = { text };
	size_t count = 0;

	while (scanner_advance(&scanner))
		count += !scanner.in_system_header &&
			 (TOKEN_AMONG(&scanner, "volatile", "_Atomic", "asm", "\"memory\"") ||
			  starts_with(scanner.token, "__sync_") ||
			  memmem(scanner.token, scanner.length, "atomic", strlen("atomic")));
	return count + scanner.omp_pragmas;
}

/* Names such as the intrinsics' are macros for one compiler and functions for another. */
static bool is_users_word(const struct scanner *scanner)
{
	const char *token = scanner->token;

	if (scanner->is_system_text || !is_word_letter(*token) || (*token >= '0' && *token <= '9'))
		return false;
	return *token != '_' ||
	       (scanner->length > 2 && starts_with(token + scanner->length - 2, "__"));
}

static bool skip_to_same_token(struct scanner *scanner, const struct scanner *wanted)
{
	while (scanner_advance(scanner))
		if (!scanner->in_system_header && scanner->length == wanted->length &&
		    !memcmp(scanner->token, wanted->token, wanted->length))
			return true;
	return false;
}

bool source_is_covered(const char *text, const char *other)
{
	struct scanner scanner = { text }, cover = { other };

	while (scanner_advance(&scanner))
		if (is_users_word(&scanner) && !skip_to_same_token(&cover, &scanner))
			return false;
	return true;
}

bool source_names_new_convention(const char *text)
{
	struct scanner scanner = { text };
	bool in_attribute = false;

	while (scanner_advance(&scanner)) {
		if (TOKEN_AMONG(&scanner, "attribute", "gnu", "clang") ||
		    strchr(";{", *scanner.token))
			in_attribute = scanner.length > 1;
		if (in_attribute && !scanner.in_system_header &&
		    TOKEN_AMONG(&scanner, "preserve_none", "no_callee_saved_registers",
				"zero_call_used_regs"))
			return true;
	}
	return false;
}

static bool starts_parameters(struct scanner scanner, struct private_function *found)
{
	if (!scanner_advance(&scanner) || !token_is(&scanner, "(") || !scanner_advance(&scanner))
		return false;
	if (token_is(&scanner, "void"))
		scanner_advance(&scanner);
	found->has_parameters = !token_is(&scanner, ")");
	return true;
}

bool source_find_private(const char *text, const char *name, struct private_function *found)
{
	struct scanner scanner = { text };
	bool is_private = false;

	*found = (struct private_function){ 0 };
	while (scanner_advance(&scanner)) {
		if (scanner.braces || strchr(";={", *scanner.token)) {
			is_private = found->is_always_inline = false;
		} else if (TOKEN_AMONG(&scanner, "static", "inline")) {
			is_private = true;
			found->offset = scanner.token - text;
		} else if (TOKEN_AMONG(&scanner, "always_inline")) {
			found->is_always_inline = true;
		} else if (is_private && token_is(&scanner, name) &&
			   starts_parameters(scanner, found)) {
			return true;
		}
	}
	return false;
}

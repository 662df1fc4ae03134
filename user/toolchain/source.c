// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/source.h"

#include "object/signature.h"

struct scanner {
	const char *token; /* the current one; a literal includes its quotes */
	size_t length;
	int braces;	  /* that are open, apart from those of namespaces and extern "C" */
	bool opens_scope; /* the next brace is one of those */
	bool in_system_header;
	bool is_system_text; /* also where gcc expands a system header's macro */
	size_t omp_pragmas;  /* so far, outside system headers */
};

static bool is_word_letter(char letter)
{
	return (u8)letter >= 0x80 || letter == '_' || letter == '$' ||
	       (letter >= '0' && letter <= '9') ||
	       ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

static bool token_is(const struct scanner *scanner, const char *word)
{
	return scanner->length == strlen(word) && starts_with(scanner->token, word);
}

/* `words` ends with NULL. Each also stands for its forms with underscores, such as __asm__. */
static bool token_among(const struct scanner *scanner, const char *const *words)
{
	struct scanner bare = *scanner;

	if (bare.length > 2 && starts_with(bare.token, "__")) {
		bare.token += 2;
		bare.length -= 2;
		if (bare.length > 2 && starts_with(bare.token + bare.length - 2, "__"))
			bare.length -= 2;
	}
	while (*words && !token_is(&bare, *words))
		words++;
	return *words;
}

#define TOKEN_AMONG(scanner, ...) token_among(scanner, (const char *const[]){ __VA_ARGS__, NULL })

/* A line marker ends in flags: 1 enters a file, 2 returns to one, 3 says it is a system header. */
static const char *skip_directive(struct scanner *scanner, const char *line)
{
	const char *end = strchrnul(line, '\n'), *quote = memrchr(line, '"', end - line);

	if (quote && line[1] == ' ' && (starts_with(quote, "\" 1") || starts_with(quote, "\" 2")))
		scanner->in_system_header = starts_with(quote + 3, " 3");
	if (quote && line[1] == ' ')
		scanner->is_system_text = memchr(quote, '3', end - quote);
	scanner->omp_pragmas += !scanner->in_system_header && starts_with(line, "#pragma omp");
	return end;
}

static const char *skip_literal(const char *start)
{
	const char *at = start + 1;

	while (*at && *at != *start && *at != '\n')
		at += 1 + (*at == '\\' && at[1]);
	return at + (*at == *start);
}

/* From the quote of R"tag(...)tag". */
static const char *skip_raw_string(const char *quote)
{
	char *closing = xasprintf(")%.*s\"", (int)strcspn(quote + 1, "(\n"), quote + 1);
	const char *found = strstr(quote, closing);
	const char *end = found ? found + strlen(closing) : skip_literal(quote);

	free(closing);
	return end;
}

static const char *skip_token(const char *start)
{
	bool is_number = *start >= '0' && *start <= '9';
	const char *at = start;

	if (*start == '"' || *start == '\'')
		return skip_literal(start);
	while (is_word_letter(*at) || (is_number && *at == '\''))
		at++;
	if (at == start)
		return at + (*at != '\0');
	return at[-1] == 'R' && *at == '"' ? skip_raw_string(at) : at;
}

static const char *skip_blanks(struct scanner *scanner, const char *at)
{
	for (;;) {
		at += strspn(at, " \t\n\v\f\r");
		if (*at == '#')
			at = skip_directive(scanner, at);
		else if (starts_with(at, "//"))
			at = strchrnul(at, '\n');
		else if (starts_with(at, "/*"))
			at = (strstr(at + 2, "*/") ?: at) + 2;
		else
			return at;
	}
}

static bool advance(struct scanner *scanner)
{
	bool follows_string = *scanner->token == '"';

	scanner->token = skip_blanks(scanner, scanner->token + scanner->length);
	scanner->length = skip_token(scanner->token) - scanner->token;
	if (token_is(scanner, "{") &&
	    (scanner->braces || !(scanner->opens_scope || follows_string)))
		scanner->braces++;
	if (token_is(scanner, "}") && scanner->braces)
		scanner->braces--;
	if (strchr("{;", *scanner->token) || token_is(scanner, "namespace"))
		scanner->opens_scope = *scanner->token == 'n';
	return scanner->length;
}

/* The scanner is at "asm". The name may be pasted together from several strings. */
static void print_register(struct scanner scanner, struct buffer *lines)
{
	struct buffer name = { 0 };

	advance(&scanner);
	while (advance(&scanner) && *scanner.token == '"')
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
	while (advance(&scanner)) {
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

	while (advance(&scanner))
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
	while (advance(scanner))
		if (!scanner->in_system_header && scanner->length == wanted->length &&
		    !memcmp(scanner->token, wanted->token, wanted->length))
			return true;
	return false;
}

bool source_is_covered(const char *text, const char *other)
{
	struct scanner scanner = { text }, cover = { other };

	while (advance(&scanner))
		if (is_users_word(&scanner) && !skip_to_same_token(&cover, &scanner))
			return false;
	return true;
}

bool source_names_new_convention(const char *text)
{
	struct scanner scanner = { text };
	bool in_attribute = false;

	while (advance(&scanner)) {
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
	if (!advance(&scanner) || !token_is(&scanner, "(") || !advance(&scanner))
		return false;
	if (token_is(&scanner, "void"))
		advance(&scanner);
	found->has_parameters = !token_is(&scanner, ")");
	return true;
}

bool source_find_private(const char *text, const char *name, struct private_function *found)
{
	struct scanner scanner = { text };
	bool is_private = false;

	*found = (struct private_function){ 0 };
	while (advance(&scanner)) {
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

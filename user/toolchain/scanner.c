// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/scanner.h"

#include <xxhash.h>

bool is_word_letter(char letter)
{
	return (u8)letter >= 0x80 || letter == '_' || letter == '$' ||
	       (letter >= '0' && letter <= '9') ||
	       ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

u64 token_hash(const struct scanner *scanner)
{
	return XXH3_64bits(scanner->token, scanner->length);
}

bool token_is(const struct scanner *scanner, const char *word)
{
	return scanner->length == strlen(word) && starts_with(scanner->token, word);
}

bool token_among(const struct scanner *scanner, const char *const *words)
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

bool scanner_advance(struct scanner *scanner)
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

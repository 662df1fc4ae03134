// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/words.h"

#include <ctype.h>
#include <stdio.h>

#include "base/buffer.h"

#define LONGEST_COMPARED 64

static void add_owned(struct words *words, char *word)
{
	vec_reserve(words, words->count + 2);
	words->at[words->count++] = word;
	words->at[words->count] = NULL;
}

void words_add(struct words *words, const char *word)
{
	add_owned(words, xstrdup(word));
}

void words_add_all(struct words *words, const struct words *more)
{
	vec_for_each(word, more)
		words_add(words, *word);
}

void words_split(struct words *words, const char *text, char separator)
{
	for (;;) {
		const char *end = strchrnul(text, separator);

		add_owned(words, xasprintf("%.*s", (int)(end - text), text));
		if (!*end)
			return;
		text = end + 1;
	}
}

static const char *read_word(const char *text, struct buffer *word)
{
	for (char quote = 0; *text && (quote || !isspace((u8)*text)); text++) {
		if (*text == quote)
			quote = 0;
		else if (!quote && (*text == '"' || *text == '\''))
			quote = *text;
		else if (*text == '\\' && quote != '\'' && text[1])
			buffer_append(word, ++text, 1);
		else
			buffer_append(word, text, 1);
	}
	return text;
}

void words_split_quoted(struct words *words, const char *text)
{
	while (*(text += strspn(text, " \t\n\v\f\r"))) {
		struct buffer word = { 0 };

		text = read_word(text, &word);
		words_add(words, buffer_text(&word));
		buffer_free(&word);
	}
}

bool words_have(const struct words *words, const char *word)
{
	vec_for_each(listed, words)
		if (equals(*listed, word))
			return true;
	return false;
}

void words_free(struct words *words)
{
	vec_for_each(word, words)
		free(*word);
	vec_free(words);
}

static bool same_letter(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b);
}

/* Swapping two neighbours counts as one edit, since that is the commonest slip. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b), rows[3][LONGEST_COMPARED + 1] = { 0 }, i;

	if (length > LONGEST_COMPARED)
		return SIZE_MAX;
	for (size_t j = 0; j <= length; j++)
		rows[0][j] = j;
	for (i = 1; a[i - 1]; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			row[j] = MIN(above[j - 1] + !same_letter(a[i - 1], b[j - 1]),
				     MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], before[j - 2] + 1);
		}
	}
	return rows[(i - 1) % 3][length];
}

void suggestion_offer(struct suggestion *suggestion, const char *known)
{
	size_t distance = edit_distance(suggestion->typed, known);

	if (distance > (strlen(suggestion->typed) + 2) / 3 ||
	    (suggestion->nearest && distance >= suggestion->distance))
		return;
	suggestion->nearest = known;
	suggestion->distance = distance;
}

const char *suggestion_text(struct suggestion *suggestion, const char *prefix)
{
	if (!suggestion->nearest)
		return "";
	snprintf(suggestion->text, sizeof(suggestion->text), " (did you mean %s%s?)", prefix,
		 suggestion->nearest);
	return suggestion->text;
}

bool parse_unsigned(const char *text, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
	return isdigit((u8)*text) && !*end && !errno;
}

bool parse_share(const char *text, u64 *number, u64 *total)
{
	struct words halves = { 0 };
	bool is_valid;

	words_split(&halves, text, '/');
	is_valid = halves.count == 2 && parse_unsigned(halves.at[0], number) &&
		   parse_unsigned(halves.at[1], total) && *number >= 1 && *number <= *total &&
		   *total <= MOST_SHARES;
	words_free(&halves);
	return is_valid;
}

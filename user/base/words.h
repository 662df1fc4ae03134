/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of owned strings: command lines, and the items of an option's value. */
#ifndef ORDO_BASE_WORDS_H
#define ORDO_BASE_WORDS_H

#include "base/base.h"

/* All zeros is an empty list. Otherwise a NULL follows the last word, as exec wants. */
struct words {
	char **at;
	size_t count, room;
};

void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, const struct words *more);
/* Adds the items between separators, empty ones included. */
void words_split(struct words *words, const char *text, char separator);
/* Adds the words of `text` as a shell finds them, honouring quotes but expanding nothing. */
void words_split_quoted(struct words *words, const char *text);
bool words_have(const struct words *words, const char *word);
void words_free(struct words *words);

/* Looks for the known word nearest to a mistyped one. Set `typed` and leave the rest zero. */
struct suggestion {
	const char *typed;
	const char *nearest; /* NULL while nothing is near enough */
	size_t distance;
	char text[160];
};

void suggestion_offer(struct suggestion *suggestion, const char *known);
/* " (did you mean PREFIXword?)", or an empty string. */
const char *suggestion_text(struct suggestion *suggestion, const char *prefix);

/* Reads a whole string as a decimal or 0x number. */
bool parse_unsigned(const char *text, u64 *value);

#define MOST_SHARES 100000
/* Reads "K/N", with K from 1 to N. */
bool parse_share(const char *text, u64 *number, u64 *total);

#endif

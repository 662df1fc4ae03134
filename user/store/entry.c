// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/entry.h"

#include <ctype.h>

#include "store/key.h"
#include "store/store.h"

#define FORMAT 1
#define OPENING "# ordo store entry, format "
#define CHECKSUM "\n# checksum: "
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ENTRY_MAX_BYTES ((size_t)64 << 20)
#define LONGEST_NAME 160

static const char *const field_names[ENTRY_FIELDS] = {
	[ENTRY_FUNCTION] = "function", [ENTRY_SOURCE] = "source", [ENTRY_COMPILER] = "compiler",
	[ENTRY_CPU] = "cpu",	       [ENTRY_MODEL] = "model",	  [ENTRY_GAIN] = "gain",
	[ENTRY_PROOF] = "proof",       [ENTRY_KEY] = "key",	  [ENTRY_PROMISES] = "promises",
	[ENTRY_NEEDS] = "needs",
};

void entry_print(const struct entry *entry, struct buffer *text)
{
	struct buffer body = { 0 };
	char *checksum;

	for (int i = 0; i < ENTRY_FIELDS; i++) {
		buffer_printf(&body, "# %s:%s", field_names[i], *entry->fields[i] ? " " : "");
		for (const char *at = entry->fields[i]; *at; at++)
			buffer_append(&body, iscntrl((u8)*at) ? " " : at, 1);
		buffer_printf(&body, "\n");
	}
	buffer_printf(&body, "%s", buffer_text(&entry->assembly));
	checksum = key_of_bytes(body.bytes, body.size);
	buffer_printf(text, OPENING "%d" CHECKSUM "%s\n%s", FORMAT, checksum, buffer_text(&body));
	free(checksum);
	buffer_free(&body);
}

/* These move past what they expect, and give NULL if it is not there or `at` is NULL already. */

static const char *skip(const char *at, const char *expected)
{
	return at && starts_with(at, expected) ? at + strlen(expected) : NULL;
}

static const char *skip_checksum(const char *at)
{
	const char *end = at ? strchr(at, '\n') : NULL;
	char *checksum = end ? key_of_bytes(end + 1, strlen(end + 1)) : NULL;

	at = checksum ? skip(skip(at, checksum), "\n") : NULL;
	free(checksum);
	return at;
}

static const char *take_field(const char *at, const char *name, char **value)
{
	at = skip(skip(skip(at, "# "), name), ":");
	if (!at)
		return NULL;
	at += *at == ' ';
	*value = xasprintf("%.*s", (int)strcspn(at, "\n"), at);
	return strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL;
}

static int parse(const char *name, const char *text, struct entry *entry)
{
	const char *at = skip(skip(text, BYTE_ORDER_MARK) ?: text, OPENING);
	char *end = NULL;
	long format = at ? strtol(at, &end, 10) : 0;

	if (format > FORMAT)
		return fail(ENOTSUP,
			    "%s has format %ld, and this ordo reads format %d, so it is not used; "
			    "install a newer ordo",
			    name, format, FORMAT);
	at = format == FORMAT ? skip_checksum(skip(end, CHECKSUM)) : NULL;
	for (int i = 0; i < ENTRY_FIELDS; i++)
		at = take_field(at, field_names[i], &entry->fields[i]);
	if (!at)
		return fail(
			EBADMSG,
			"%s is damaged or was edited, so it is not used; restore it, or run 'ordo "
			"keep' again",
			name);
	buffer_printf(&entry->assembly, "%s", at);
	return 0;
}

/* A checkout may have changed the ends of its lines. */
int entry_parse(const char *name, const struct buffer *text, struct entry *entry)
{
	struct buffer plain = { 0 };
	int err;

	*entry = (struct entry){ 0 };
	for (size_t i = 0; i < text->size; i++)
		buffer_append(&plain, &text->bytes[i], text->bytes[i] != '\r');
	err = parse(name, buffer_text(&plain), entry);
	buffer_free(&plain);
	return err;
}

int entry_read(const char *path, struct entry *entry)
{
	struct buffer text = { 0 };
	int err = buffer_read_file(&text, path, ENTRY_MAX_BYTES);

	*entry = (struct entry){ 0 };
	err = err ?: entry_parse(path, &text, entry);
	buffer_free(&text);
	return err;
}

char *entry_file_name(const struct entry *entry)
{
	const char *function = entry->fields[ENTRY_FUNCTION];
	bool is_usable =
		strlen(function) <= LONGEST_NAME && *function != '.' && !strchr(function, '/');
	char *stem = is_usable ? xstrdup(function) : key_of_bytes(function, strlen(function));
	char *name = xasprintf("%s.%s" STORE_SUFFIX, stem, entry->fields[ENTRY_MODEL]);

	free(stem);
	return name;
}

void entry_free(struct entry *entry)
{
	for (int i = 0; i < ENTRY_FIELDS; i++)
		free(entry->fields[i]);
	buffer_free(&entry->assembly);
}

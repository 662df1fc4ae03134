/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One tuned function in the store: a cutting as assembly, after comments that say what it is for.
 */
#ifndef ORDO_STORE_ENTRY_H
#define ORDO_STORE_ENTRY_H

#include "base/buffer.h"

/* docs/store.md says what they mean. */
enum entry_field {
	ENTRY_FUNCTION,
	ENTRY_SOURCE,
	ENTRY_COMPILER,
	ENTRY_CPU,
	ENTRY_MODEL,
	ENTRY_GAIN,
	ENTRY_PROOF,
	ENTRY_KEY,
	ENTRY_PROMISES,
	ENTRY_NEEDS,
	ENTRY_FIELDS,
};

struct entry {
	char *fields[ENTRY_FIELDS]; /* each of one line, and empty if it does not apply */
	struct buffer assembly;
};

void entry_print(const struct entry *entry, struct buffer *text);
/* `name` is for messages. Call entry_free even if they fail. */
int entry_parse(const char *name, const struct buffer *text, struct entry *entry);
int entry_read(const char *path, struct entry *entry);
/* Its file's name in its unit's folder. The caller frees it. */
char *entry_file_name(const struct entry *entry);
void entry_free(struct entry *entry);

#endif

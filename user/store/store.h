/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The store's folder. It has a folder for each source file's name, and a file there for each entry.
 */
#ifndef ORDO_STORE_STORE_H
#define ORDO_STORE_STORE_H

#include "store/compilation.h"

#define STORE_NAME "ordo-tuned"
#define STORE_SUFFIX ".s"

/* That of ORDO_STORE, or the nearest from the working directory upwards, or NULL. Free it. */
char *store_find(void);
/* The folder for a source file's entries. The caller frees it. */
char *store_folder_for(const char *store, const char *source);
/* Adds the paths of those entries, in an order that is the same everywhere. */
void store_list(const char *store, const char *source, struct words *paths);
bool store_has(const char *store, const char *source);
/* Whether the command makes code from a source that it has entries for. `store` may be NULL. */
bool store_serves(const char *store, const struct compilation *compilation);

#endif

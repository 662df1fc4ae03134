/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ordo knows of compilers' options. */
#ifndef ORDO_TOOLCHAIN_FLAGS_H
#define ORDO_TOOLCHAIN_FLAGS_H

#include "base/buffer.h"
#include "base/words.h"

/* Adds the user's flags, less those that only say which files a build writes. */
void flags_parse(const char *text, struct words *flags);
/* Adds the flags for clang, less another compiler's that cannot change what the source means. */
void flags_append_portable(struct words *to, const struct words *flags);
/* Adds those that ask for stack protectors and the like. */
void flags_append_protections(struct words *to, const struct words *flags);
/* Appends a space and the flag, so that words_split_quoted gives it back. */
void flags_print_quoted(struct buffer *text, const char *flag);
/* The last flag that begins with `prefix`, or NULL. */
const char *flags_find(const struct words *flags, const char *prefix);

bool flags_choose_addressing(const struct words *flags);
bool flags_change_convention(const struct words *flags);
bool flags_constrain_code(const struct words *flags);
bool flags_forbid_red_zone(const struct words *flags);
/* Whether the compiler may make up threads or transactions that clang knows nothing of. */
bool flags_add_concurrency(const struct words *flags);
/* Whether floating-point operations may be regrouped or approximated. */
bool flags_loosen_arithmetic(const struct words *flags);
bool flags_use_profile(const struct words *flags);
/* Appends the signature section's lines for the registers that the flags take away. */
void flags_print_reserved(const struct words *flags, struct buffer *lines);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a compiler shows that its flags allow an extension. */
#ifndef ORDO_TARGET_X86_EXTENSIONS_H
#define ORDO_TARGET_X86_EXTENSIONS_H

#include "base/words.h"

bool x86_extension_is_universal(const char *extension);
void x86_extension_macros(const char *extension, struct words *macros);
const char *x86_excluded_extension(const u8 *bytes, size_t size, const char *macros);

#endif

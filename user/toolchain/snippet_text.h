/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a few instructions on a command line to their bytes. */
#ifndef ORDO_TOOLCHAIN_SNIPPET_TEXT_H
#define ORDO_TOOLCHAIN_SNIPPET_TEXT_H

#include "base/buffer.h"

/* Takes any of the target's syntaxes, and appends to `code`. `name` is for messages. */
int snippet_assemble(const char *name, const char *text, struct buffer *code);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as lines of assembly that must give the same bytes again. */
#ifndef ORDO_TARGET_X86_LINE_H
#define ORDO_TARGET_X86_LINE_H

#include "target/target.h"

bool x86_read_line(const struct object *object, u32 index, u64 at, struct assembly_line *line);
bool x86_is_portable(const struct assembly_line *line, const char *text);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rules that replace a few instructions with others that compute the same. */
#ifndef ORDO_TARGET_X86_PEEPHOLE_H
#define ORDO_TARGET_X86_PEEPHOLE_H

#include "code/function.h"

size_t peephole_count(void);
const char *peephole_name(size_t rule);

bool peephole_apply(size_t rule, struct block *block, u32 index, bool ordered_memory);

void peephole_pad(struct block *block, u32 index, size_t bytes);

#endif

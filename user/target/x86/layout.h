/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a symbolic function to bytes. */
#ifndef ORDO_TARGET_X86_LAYOUT_H
#define ORDO_TARGET_X86_LAYOUT_H

#include "target/target.h"

void x86_layout(const struct function *function, struct code *code);

void x86_reorder(const struct function *function, u32 index, const u16 *order, struct code *code);

u32 x86_lead(const struct function *function, const struct code *code, u32 block, u32 placement);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a symbolic function to bytes. */
#ifndef ORDO_TARGET_X86_LAYOUT_H
#define ORDO_TARGET_X86_LAYOUT_H

#include "target/target.h"

/*
 * Replaces `code`, which may be all zeros. Branches grow as needed and never shrink, so an
 * unchanged function gets its own bytes back.
 */
void x86_layout(const struct function *function, struct code *code);

/* Rewrites one block of the function's code in another order. No length changes, nor do `origins`.
 */
void x86_reorder(const struct function *function, u32 index, const u16 *order, struct code *code);

/*
 * The offsets in a cache line at which `block` may start, as a mask: those that leave the entry
 * with its alignment. A pinned function has one.
 */
u64 x86_placements(const struct function *function, const struct code *code, u32 block);
/*
 * The entry's offset in a cache line that gives `block` this placement, or else the next that is
 * allowed. Code is both measured and emitted with this lead.
 */
u32 x86_lead(const struct function *function, const struct code *code, u32 block, u32 placement);

#endif

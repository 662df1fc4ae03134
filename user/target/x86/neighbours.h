/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How other code reaches a function without a relocation. */
#ifndef ORDO_TARGET_X86_NEIGHBOURS_H
#define ORDO_TARGET_X86_NEIGHBOURS_H

#include "code/function.h"
#include "target/x86/decode.h"

/* A field in a function's section, whose distance the assembler has already worked out. */
struct distance {
	u64 offset;
	u8 size;
	bool is_branch;
};

struct distances {
	struct distance *at;
	size_t count, room;
};

/* Calls `visit` with each instruction of a section that is no part of the function. */
void x86_sweep_neighbours(const struct function *function, u32 index,
			  void (*visit)(void *context, u32 index, u64 at,
					const struct shape *shape),
			  void *context);
/* The neighbours' distances to the function's entry. The caller frees them. */
struct distances x86_distances_to_entry(const struct function *function);
void x86_retarget_neighbours(const struct function *function, u8 *section, u64 new_start);
void x86_forward_entry(const struct function *function, u8 *section, u64 new_start);

#endif

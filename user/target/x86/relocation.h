/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The relocation types of x86-64. */
#ifndef ORDO_TARGET_X86_RELOCATION_H
#define ORDO_TARGET_X86_RELOCATION_H

#include "target/relocation.h"

const struct relocation_type *x86_relocation_type(u32 type);

bool x86_relocation_is_branch(const struct section *section, const struct relocation *relocation);

struct place x86_relocation_place(const struct object *object, const struct section *section,
				  const struct relocation *relocation);

void x86_relax(struct relocation *relocation, u8 *bytes);

bool x86_relocate(const struct relocation *relocation, u64 base, u8 *bytes, u64 address);

#endif

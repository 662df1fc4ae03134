/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where indirect jumps lead. Two kinds of value are understood. A whole pointer, which was passed,
 * loaded or returned, leads to another function or to a place whose address the object holds. A
 * relative table's address plus one of its entries leads where that table does.
 */
#ifndef ORDO_TARGET_X86_JUMPS_H
#define ORDO_TARGET_X86_JUMPS_H

#include "target/x86/survey.h"

/* Follows the values in surveyed instructions, and adds the relative tables that they use. */
bool jumps_establish(const struct survey *survey, struct jump_tables *tables);
/* The same for the instructions of another function. */
bool jumps_establish_in(const struct survey *survey, const struct symbol *other,
			struct jump_tables *tables);
/* The table that starts at a place, or NULL. */
const struct jump_table *jumps_table_at(const struct jump_tables *tables, struct place place);
/* Where an entry of a relative table leads. Section 0 if that is not to code. */
struct place jumps_read_entry(const struct object *object, struct jump_table table, u64 index);
/* Whether another function does arithmetic that may lead into the surveyed one. */
bool jumps_may_stray_from(const struct survey *survey, const struct symbol *other);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kinds of instruction in a function and in what it calls in its unit, whether they run or not.
 */
#ifndef ORDO_EXEC_REPERTOIRE_H
#define ORDO_EXEC_REPERTOIRE_H

#include "code/function.h"

/*
 * Whether it needs no extension but those that the baseline uses, or that `macros` allow, which are
 * from compile_list_macros. If not, this appends a phrase such as "it uses AVX2, ...".
 */
bool repertoire_is_allowed(const struct function *function, const struct function *baseline,
			   const char *macros, struct buffer *why);
/* Whether it has a division, or another instruction whose time depends on its operands. */
bool repertoire_has_variable_time(const struct function *function);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Random integer C, with carries written in all the ways that people write them. */
#ifndef ORDO_TESTS_UNIT_SELECT_SOURCE_H
#define ORDO_TESTS_UNIT_SELECT_SOURCE_H

#include "base/buffer.h"

#define SOURCE_WORDS 16

/* The arrays have SOURCE_WORDS words and may overlap. The function is called f. */
typedef u64 source_function(u64 *out, const u64 *a, const u64 *b, u64 rounds);

void source_draw(u64 seed, struct buffer *text);

#endif

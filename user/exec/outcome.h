/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What calls leave behind, and how two such things differ. */
#ifndef ORDO_EXEC_OUTCOME_H
#define ORDO_EXEC_OUTCOME_H

#include "target/stub.h"

struct outcome {
	struct stub_result result; /* zero where the return type does not cover it */
	u64 digest;		   /* of memory */
};

struct stub_result outcome_mask_result(struct stub_result result, enum value_type type);
/* Appends a result as its type would be printed. */
void outcome_print_result(const struct stub_result *result, enum value_type type,
			  struct buffer *text);
/* If they differ, appends a phrase such as "returns 4 instead of 5". */
bool outcome_differs(const struct outcome *outcome, const struct outcome *expected,
		     enum value_type type, bool compares_memory, struct buffer *text);

#endif

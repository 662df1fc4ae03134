/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker. It runs two functions side by side on symbolic values, and shares nothing with the
 * graph or the allocator. What it trusts is the decoder, the semantics, the calling convention, and
 * the source's alias analysis.
 */
#ifndef ORDO_VERIFY_PROOF_H
#define ORDO_VERIFY_PROOF_H

#include "base/buffer.h"
#include "code/function.h"
#include "verify/proof_options.h"

/*
 * Whether, for every input, `other` makes the same calls, leaves the same result, memory and
 * preserved registers, and touches no memory that `source` does not. Otherwise it appends where the
 * proof stopped, which shows no difference by itself. The source must have its liveness and
 * origins.
 */
bool proof_find(const struct function *source, const struct function *other,
		const struct proof_options *options, struct buffer *why);

#endif

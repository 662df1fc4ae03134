/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The moves of opt/reshape.h, on a draft. Each returns false if it does not apply. */
#ifndef ORDO_OPT_SHAPE_MOVES_H
#define ORDO_OPT_SHAPE_MOVES_H

#include "opt/draft.h"

bool draft_unroll(struct draft *draft, u32 region, u32 copies);
bool draft_run_ahead(struct draft *draft, u32 header, u32 laps);
bool draft_merge_inductions(struct draft *draft, u32 region, u32 unused);
bool draft_regroup(struct draft *draft, u32 region, u32 unused);
bool draft_hoist_invariants(struct draft *draft, u32 region, u32 kind);
bool draft_hoist(struct draft *draft, u32 region, u32 side);
bool draft_sink(struct draft *draft, u32 region, u32 side);
bool draft_make_select(struct draft *draft, u32 region, u32 unused);
bool draft_make_branch(struct draft *draft, u32 region, u32 which);
bool draft_replicate(struct draft *draft, u32 header, u32 copies);
bool draft_duplicate(struct draft *draft, u32 region, u32 side);
bool draft_follow(struct draft *draft, u32 region, u32 side);
bool draft_align(struct draft *draft, u32 region, u32 anchor);

/* What draft_hoist_invariants takes. */
enum invariant_kind {
	INVARIANT_ARITHMETIC,
	INVARIANT_CONSTANTS, /* as well */
	INVARIANT_LOADS,     /* as well, but no constants */
};

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a candidate to bytes, in one pass over each region that has changed. */
#ifndef ORDO_OPT_LOWERING_H
#define ORDO_OPT_LOWERING_H

#include "opt/candidate.h"

/* Room to work in, for any candidate. */
struct lowering;

struct lowering *lowering_create(void);
void lowering_free(struct lowering *lowering);

/* Makes each plan's order valid, and lowers it. False only if regrouping has made a circle. */
bool lowering_run(struct lowering *lowering, struct candidate *candidate);
/* Of its prologue and one epilogue, as a plan's. */
u32 lowering_frame_work(const struct candidate *candidate);
/*
 * Joins a lowered candidate's regions, with the prologue and the epilogues, and replaces `code`.
 * With `pads`, a block that has become shorter is filled up to its length in the source.
 */
void lowering_assemble(const struct candidate *candidate, bool pads, struct code *code);

#endif

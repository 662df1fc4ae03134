/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where versions of the function run. All of them use the one slot, and everything that led to
 * the function is patched to lead there, as it will in an emitted object.
 *
 * A branch predictor is slow to forget other branches at the same addresses: on Zen 1, a loop may
 * then mispredict in every iteration. So the slot has lanes. Versions of another shape share one
 * only if their blocks coincide, and so do all versions if `separates_all`.
 */
#ifndef ORDO_EXEC_SLOT_H
#define ORDO_EXEC_SLOT_H

#include "exec/backend.h"
#include "exec/link.h"
#include "exec/version.h"

#define MOST_LANES 64

/* A relocated field outside the function that leads into it. */
struct site {
	struct relocation relocation; /* its addend is the bias from the target */
	u64 section_address;
	u32 block;
	bool is_entry;
};

struct slot {
	struct linked *linked;
	const struct linked_object *owner;
	const struct function *function;
	u64 home; /* the function's own address */
	VEC(struct site) sites;
	bool separates_all;
	u64 installs;
	struct slot_lane {
		u64 outline, last_install;
	} lanes[MOST_LANES];
	struct buffer rendered;
	struct batch *undo; /* if set, gets what each patch overwrites */
};

/* The room that any version of the function fits. */
u64 slot_size_for(const struct function *function);
u64 slot_size_with_lanes(const struct function *function);
void slot_init(struct slot *slot, struct linked *linked, const struct function *function);
void slot_free(struct slot *slot);
bool slot_holds(const struct slot *slot, u64 address);

/* Adds the patches that install a version, and makes the same changes to the image. */
void slot_install(struct slot *slot, const struct version *version, struct batch *batch);
/* Adds one patch to the batch, for the job that is added next. */
void batch_add_patch(struct batch *batch, u64 address, const void *bytes, size_t size);
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);

#endif

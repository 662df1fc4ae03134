/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What calls leave behind, in a form that does not depend on the compiler. Digests will not do:
 * each compiler lays variables out in its own order, and removes static ones as it sees fit.
 */
#ifndef ORDO_CONTEST_STATE_H
#define ORDO_CONTEST_STATE_H

#include "exec/runner.h"

/* A function, variable, argument buffer or live heap block. */
struct region {
	char *key;  /* the same in every build of the program */
	char *name; /* for users: the symbol's, "arg1" and on, or "heap" */
	u64 address, size;
	bool is_writable;
	bool is_private;   /* static, so that a compiler may remove or reshape it */
	bool is_ambiguous; /* another has the same key */
};

struct state {
	struct runner runner; /* its image is as `prepare` left it */
	struct image after;   /* the writable segments only */
	struct stub_result result;
	enum value_type returns;
	VEC(struct region) regions; /* by key */
};

struct exercise {
	struct stimulus stimulus;
	u64 calls;
};

/*
 * Links, prepares and calls the entry, all in children. The state borrows the workload's objects.
 * -EFAULT (a crash) and -ETIMEDOUT are described in `why` and not reported. Call state_free even
 * if it fails.
 */
int state_observe(const struct workload *workload, struct exercise exercise, double timeout,
		  struct state *state, struct buffer *why);
void state_free(struct state *state);

/* The one region with that key, or NULL. */
const struct region *state_find(const struct state *state, const char *key);
/* What is at an address after the calls, or NULL unless all `size` bytes exist. */
const u8 *state_bytes(const struct state *state, u64 address, u64 size);
/* Whether the calls changed a region. */
bool state_has_changed(const struct state *state, const struct region *region);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a winner is confirmed: afresh, beside the baseline, in one layout after another. */
#ifndef ORDO_EXEC_TESTBED_H
#define ORDO_EXEC_TESTBED_H

#include "exec/instrument.h"

#define TESTBED_MAX_VERSIONS 8

struct testbed;

struct testbed_ops {
	/* As verify_version. */
	int (*verify)(struct testbed *testbed, const struct version *version, u32 most, u32 *inputs,
		      struct failure *failure);
	/*
	 * Replaces the versions, which it borrows. All but the first are the baseline. Making more
	 * layouts than it must may take about `seconds`. A failure is as from an instrument.
	 */
	int (*load)(struct testbed *testbed, const struct version *const *versions, size_t count,
		    double seconds, struct failure *failure);
	/* Gives each version an instrument, until the next call. */
	int (*arrange)(struct testbed *testbed, u32 layout, struct instrument **instruments);
	void (*free)(struct testbed *testbed);
};

/* The first member of each kind's own state. */
struct testbed {
	const struct testbed_ops *ops;
	const char *name;     /* of what the versions were last loaded into, in the plural */
	struct buffer caveat; /* why that is not what it should have been; or empty */
};

struct harness;

/* Ordinary programs from the system's linker; or, failing that, further images of the harness. */
struct testbed *testbed_create(struct harness *harness);
/*
 * Lets that testbed take, as its first version, one of another build of the function's object. It
 * borrows the harness of that build.
 */
void testbed_admit(struct testbed *testbed, struct harness *guest);

static inline void testbed_free(struct testbed *testbed)
{
	if (testbed)
		testbed->ops->free(testbed);
}

#endif

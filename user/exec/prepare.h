/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running constructors and `prepare`, whose memory becomes the image's snapshot. */
#ifndef ORDO_EXEC_PREPARE_H
#define ORDO_EXEC_PREPARE_H

#include "exec/backend.h"
#include "exec/link.h"

struct prepare_options {
	u64 function; /* its address, or 0 */
	double timeout;
	bool shows_output;
	u32 random_seed; /* for rand() and its kin; 0 leaves them as a program finds them */
};

/* -EFAULT is described in `fault` and not reported. */
int prepare_image(struct linked *linked, const struct prepare_options *options,
		  struct fault *fault);

#endif

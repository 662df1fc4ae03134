/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Shows each instruction of one call to an observer, in a sandbox's child. A trap is slow, so the
 * code stops only where it branches, or where an address is made of registers that have changed.
 */
#ifndef ORDO_EXEC_STEPPER_H
#define ORDO_EXEC_STEPPER_H

#include "exec/image.h"
#include "target/influence.h"

enum stepper_ending {
	STEPPER_RETURNED,
	STEPPER_GAVE_UP,
	STEPPER_MET_UNKNOWN, /* an instruction that cannot be decoded */
};

struct stepper_observer {
	/*
	 * Before an instruction runs. Of the registers, only those that it needs are sure to be
	 * right. Returns false to give up.
	 */
	bool (*see)(void *context, u64 address, const struct influence *influence,
		    const struct register_file *registers);
	/* Must end the process. */
	void (*finish)(void *context, enum stepper_ending ending, u64 stops);
	void *context;
	/* If set, it is asked after each return whether to follow the next call too. */
	bool (*goes_on)(void *context, u64 stops);
};

/* Follows the next call of the function, for at most so many stops. It takes over SIGTRAP. */
void stepper_arm(const struct image *image, u64 function, u64 most_stops,
		 struct stepper_observer observer);

#endif

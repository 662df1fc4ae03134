/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes behind the arguments: the input that --args describes, and others like it. */
#ifndef ORDO_EXEC_INPUT_DATA_H
#define ORDO_EXEC_INPUT_DATA_H

#include "exec/arguments.h"
#include "exec/scene.h"

/* Of a larger buffer, only this much differs from one input to the next. */
#define INPUT_HEAD_BYTES ((u64)256 << 10)

enum flavour {
	FLAVOUR_PLAIN,
	FLAVOUR_LOWEST, /* zeros */
	FLAVOUR_HIGHEST,
	FLAVOUR_EDGES,	   /* a mixture of such values */
	FLAVOUR_PERTURBED, /* plain, but the low bits of the program's own data change */
};

/* Which data a process starts with. All zeros is the input that the user described. */
struct stimulus {
	u32 seed; /* of the buffers, and of rand() in `prepare` */
	enum flavour flavour;
};

/* Fresh input for each call. All zeros is one input that is never refilled. */
struct rotation {
	u32 windows; /* in the pool, each with the inputs of one sample; the first is the user's */
	u32 copies;  /* of each buffer in a window, one for each call; or 1 for all calls */
	bool prepares;	/* `prepare` runs again before each window */
	u32 first_call; /* of a scene: the one in the second window */
};

struct input_data {
	const struct arguments *arguments;
	const struct program *program;
	u64 seed;
	struct rotation rotation;
	const struct scene *scene; /* takes the place of the arguments if it is set */
};

/* Of a scene: the calls of the rotation; or else the one that the stimulus's seed numbers. */
struct cast input_data_cast(const struct input_data *data, struct stimulus stimulus);

/* Writes the large buffers' memory files, which all processes of a run then share. */
int input_data_write_large(struct arguments *arguments, const struct program *program, u64 seed);

/* The distance between the copies of an argument, or 0; and its part of a window. */
u64 input_data_stride(const struct input_data *data, const struct argument *argument);
u64 input_data_refill_bytes(const struct input_data *data, const struct argument *argument);

/*
 * An object with the stub's symbols for the arguments and the pool. A large buffer starts a page,
 * and has only its head here: the rest is for an overlay.
 */
struct object *input_data_make_object(const struct input_data *data, struct stimulus stimulus);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a user's files, or a stored run, to a program, its function and its schedules. */
#ifndef ORDO_DRIVER_INPUT_H
#define ORDO_DRIVER_INPUT_H

#include "object/provenance.h"
#include "run/run.h"
#include "sched/space.h"
#include "toolchain/compile.h"

struct input_options {
	const struct words *files;
	struct run *run; /* stands for the files if it is set; input_open takes it over */
	const struct object *object; /* or else this one does, if it is set; it is copied */
	struct compile_options compile;
	const char *function, *entry;
	enum value_type returns; /* of the entry, where its object does not say */
	struct model_options model;
};

struct input {
	struct program program;
	struct run *run; /* if that is what the operand was; its objects have moved to `program` */
	const char *function, *entry;
	struct space *space;
	struct provenance provenance; /* of the function's object */
};

/* Call input_free even if it fails. */
int input_open(const struct input_options *options, struct input *input);
/* The same for a program that is already built, which it takes over. */
int input_adopt(const struct input_options *options, struct program *program, struct input *input);
/* Starts over with copies of the objects of `source`. Not for an input that is a run. */
int input_replace_objects(const struct input_options *options, struct input *input,
			  const struct program *source);
/* Lifts the function again, and builds its space with another choice of blocks. */
int input_select_blocks(const struct input_options *options, const struct input *input,
			const char *blocks, struct space **space);
void input_free(struct input *input);

/* Says, where it is so, that nothing told ordo of atomic or volatile accesses. */
void input_warn_of_threads(const struct space *space);

#endif

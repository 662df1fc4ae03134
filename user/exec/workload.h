/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is timed: an entry, its arguments and the program around it. */
#ifndef ORDO_EXEC_WORKLOAD_H
#define ORDO_EXEC_WORKLOAD_H

#include "code/function.h"
#include "exec/input_data.h"
#include "exec/link.h"
#include "target/stub.h"

struct workload_options {
	const char *entry;
	const char *prepare;	 /* NULL means "prepare", if that is defined */
	const char *arguments;	 /* as for --args, or NULL */
	enum value_type returns; /* where the object does not say */
	bool latency;
	u64 seed;	     /* of the arguments' contents */
	const char *inputs;  /* as for --inputs, or NULL */
	struct scene *scene; /* captured calls of the entry, instead of `prepare` and arguments */
};

struct workload {
	const struct program *program;
	const struct function *function; /* the one whose versions are run */
	struct callable entry, prepare;
	struct arguments arguments;
	enum value_type returns;
	bool latency;
	u64 seed;
	struct rotation rotation;
	double *window_weights; /* their costs over the usual one; NULL if they are all alike */
	struct object *stub;
	struct scene *scene; /* or NULL */
};

/* Finds the program's function of that name, and lifts it. */
int workload_lift(const struct program *program, const char *name, enum value_type returns,
		  struct function **function);

/* Borrows the program and the function. Call workload_free even if it fails. */
int workload_init(struct workload *workload, struct program *program,
		  const struct function *function, const struct workload_options *options);
/* No runner of the workload may be open. */
int workload_rotate(struct workload *workload, struct rotation rotation);
/* Takes the rotation of another build of the same kernel. */
int workload_follow(struct workload *workload, const struct workload *other);
void workload_free(struct workload *workload);

/* The pieces of --inputs, or the captured calls. A stimulus's seed chooses among them. */
size_t workload_given_inputs(const struct workload *workload);
/* Whether `prepare` can be made to give other data, by seeding rand() and its kin. */
bool workload_draws_data(const struct workload *workload);
/* Whether inputs rotate, and the function has branches for them to decide. */
bool workload_branches_on_varied_data(const struct workload *workload);
struct input_data workload_data(const struct workload *workload);
struct stub_options workload_stub_options(const struct workload *workload);
int workload_assemble_stub(const struct stub_options *options, struct object **stub);

/* For a scene: which parts of the function's unit join the program. As transplant_plan. */
bool workload_plan_transplant(const struct workload *workload, struct transplant *transplant,
			      struct buffer *why_not);

/* Fills in the windows of the `turn`th sample, so that no input comes twice in a long while. */
void workload_choose_windows(const struct workload *workload, u64 turn, struct stub_input *input);
double workload_window_weight(const struct workload *workload, u64 window);

static inline const char *callable_name(struct callable callable)
{
	return callable.object->symbols.at[callable.symbol].name;
}

#endif

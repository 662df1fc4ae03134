/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is timed: an entry, its arguments and the program around it. */
#ifndef ORDO_EXEC_WORKLOAD_H
#define ORDO_EXEC_WORKLOAD_H

#include "exec/stub.h"
#include "code/function.h"

struct workload_options {
	const char *entry;
	const char *prepare;	 /* NULL means "prepare", if that is defined */
	const char *arguments;	 /* as for --args, or NULL */
	enum value_type returns; /* where the object does not say */
	bool latency;
	u64 seed; /* of the arguments' contents */
};

struct callable {
	const struct object *object; /* NULL if there is none */
	u32 symbol;
};

struct workload {
	const struct program *program;
	const struct function *function; /* the one whose variants are run */
	struct callable entry, prepare;
	struct arguments arguments;
	enum value_type returns;
	u64 seed;
	struct object *stub;
};

/* Borrows the program and the function. Call workload_free even if it fails. */
int workload_init(struct workload *workload, struct program *program,
		  const struct function *function, const struct workload_options *options);
void workload_free(struct workload *workload);

static inline const char *callable_name(struct callable callable)
{
	return callable.object->symbols.at[callable.symbol].name;
}

#endif

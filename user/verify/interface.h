/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a function is called and calls others, and one input for it. */
#ifndef ORDO_VERIFY_INTERFACE_H
#define ORDO_VERIFY_INTERFACE_H

#include "code/function.h"
#include "target/context.h"

#define MOST_SLOTS 32

/* A parameter, or a part of a result. */
struct slot {
	u8 reg;	     /* or REG_NONE */
	u8 position; /* in that case, in words above the stack pointer at the entry */
	u16 bits;
	bool is_extended, is_signed; /* by the caller, to 32 bits */
	bool is_pointer, is_restrict;
	bool is_doubtful; /* it may be none, so it must be the same but shows no difference */
};

struct prototype {
	char *name;
	bool is_whole; /* it has no other parameters */
	u8 parameter_count, result_count, stack_words;
	struct slot parameters[MOST_SLOTS], results[4];
};

struct interface {
	struct prototype own;
	VEC(struct prototype) callees;
};

/* NULL if nothing is known of it. */
const struct prototype *interface_find(const struct interface *interface, const char *name);
void interface_free(struct interface *interface);
/* TYPE_UNKNOWN gives every register that a result may be in. */
void prototype_set_result(struct prototype *prototype, enum value_type type);

/* Memory that exists wherever an example points. */
#define EXAMPLE_MEMORY (BIT(45))
#define EXAMPLE_MEMORY_BYTES (BIT(45))
#define EXAMPLE_STACK_POINTER (EXAMPLE_MEMORY - BIT(32) - 2056)
/* What a restrict pointer keeps from the others. */
#define EXAMPLE_DISTANCE BIT(32)

struct example_byte {
	u64 address;
	u8 value;
};

struct example {
	struct register_file registers;
	u64 seed; /* of all that it does not give; 0 in one of the solver's */
	VEC(struct example_byte) bytes;
	VEC(u64) results; /* of the calls, in their order */
};

void example_free(struct example *example);

#endif

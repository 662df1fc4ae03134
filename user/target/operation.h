/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an instruction computes, apart from where its operands are, and the forms that can do so. */
#ifndef ORDO_TARGET_OPERATION_H
#define ORDO_TARGET_OPERATION_H

#include "target/stack.h"

#define MOST_INPUTS 5
#define MOST_OUTPUTS 2
#define MOST_FORM_BYTES (3 * INSN_MAX_LENGTH)
#define NO_OPERAND (-1)
/* In place of a register: the instruction's memory operand. */
#define IN_MEMORY 0xfe

/* What a target's code may use beyond its first processor's instructions; the other bits are its
 * own. */
typedef u32 feature_set;
#define FEATURE_RED_ZONE ((feature_set)1 << 31)

/* base + index * scale + offset, and perhaps a symbol that a relocation adds. */
struct memory_operand {
	u8 base, index; /* registers or REG_NONE; in a form, the numbers of inputs */
	u8 scale, segment;
	bool is_on_stack; /* only in a form: it has no base, and `offset` is a position */
	u32 relocation, symbol;
	s64 offset;
};

enum carrier {
	CARRIER_USUAL,
	CARRIER_FIRST, /* it takes and leaves a carry in one flag, and touches no other */
	CARRIER_SECOND,
};

/* One way to do an operation. The target's encoding of it follows in the same allocation. */
struct form {
	const char
		*rule; /* that made it; NULL for the source's instruction, with any operand order */
	u8 cost;       /* beyond the source's; a copy is 2 */
	u8 carrier;
	bool clobbers_flags;
	u8 output_count;       /* those beyond the operation's are scratch */
	s8 tied[MOST_OUTPUTS]; /* the input whose register each overwrites, or NO_OPERAND */
	u8 fixed_inputs[MOST_INPUTS], fixed_outputs[MOST_OUTPUTS]; /* or REG_NONE */
	u64 allowed;						   /* registers for the others */
	s8 foldable; /* the input that may be in memory, and stays there if it is tied */
	bool has_address;
	struct memory_operand address;
};

/* What the graph may reason with. Integer operations wrap at the output's width. */
enum algebra {
	ALGEBRA_NONE,
	ALGEBRA_COPY,	  /* of the output's width, with zeros above */
	ALGEBRA_CONSTANT, /* an integer */
	ALGEBRA_LOAD,	  /* of the output's width */
	ALGEBRA_SUM,	  /* each input times its factor, plus the constant */
	ALGEBRA_SUM_WITH_CARRY,
	ALGEBRA_XOR,
	ALGEBRA_AND,
	ALGEBRA_NOT,
	ALGEBRA_AND_NOT, /* the first input's complement, and the second */
	ALGEBRA_TEST,	 /* of one input against zero */
};

struct operand_shape {
	u8 reg; /* where the source instruction has it; may be IN_MEMORY */
	u8 class, bytes;
};

struct operation {
	enum algebra algebra;
	u64 factors[2], constant;
	u8 input_count, output_count;
	struct operand_shape inputs[MOST_INPUTS], outputs[MOST_OUTPUTS];
	/* Masks, as from regset_flags. Those that it `describes` say whether its result is 0 or
	 * negative. */
	u8 flags_read, flags_written, flags_merged, flags_described;
	bool loads, stores, may_fault;
	/* It is neither fused nor regrouped, so that the checker meets the source's values again.
	 */
	bool is_synthesised;
	const struct insn *source;
	const char *fusion; /* the rule that made it of two instructions, or NULL */
	struct form
		*own; /* the source instruction itself; NULL after a fusion. Its user frees it */
};

struct forms {
	struct form **at;
	size_t count, room;
};

/* How a function moves its values about. */
struct dialect {
	feature_set features;
	u8 vector_bytes;
	regset registers; /* that values may be given */
};

/* The extensions that a compiler's predefined macros allow, and this processor has. */
feature_set features_from_macros(const char *macros);
/* The macros of those, and of all that they imply. The caller frees them. */
char *features_to_macros(feature_set features);
feature_set features_of_block(const struct block *block);
struct dialect dialect_of(const struct function *function, feature_set declared);
/* Whether it may hand on a vector that is wider than its instructions show, which a move would cut.
 */
bool dialect_may_cut_vectors(const struct dialect *dialect, const struct function *function);
/* Whether integers may wait in vector registers. */
bool dialect_can_park(const struct dialect *dialect);

/*
 * Each returns false if the instruction must stay exactly as it is. The first keeps its memory
 * operand, whose registers are then the last inputs. The second makes that operand one like any
 * register, and is also false if no such instruction exists.
 */
bool operation_describe(const struct insn *insn, const struct stack_note *note,
			const struct dialect *dialect, struct operation *operation);
bool operation_describe_apart(const struct insn *insn, const struct stack_note *note,
			      const struct dialect *dialect, struct operation *operation);
/* The load that gives such an operand its value. False if the two should not be parted. */
bool operation_describe_load(const struct operation *user, const struct stack_note *note,
			     const struct dialect *dialect, struct operation *load);

/*
 * Appends forms, which the caller frees; the source's own comes first if there is one. If
 * `keeps_flags`, all leave the flags as it does, but for those with another carrier. Without
 * `uses_rules`, none has other instructions.
 */
void operation_list_forms(const struct operation *operation, feature_set features, bool keeps_flags,
			  bool uses_rules, struct forms *forms);
bool operation_can_fuse(enum algebra algebra, feature_set features);

/* Every name that a form's `rule` or a `fusion` may have; NULL after the last. */
extern const char *const rule_names[];
#define RULE_MERGE_ADDS "merge-adds"
#define RULE_AND_NOT "and-not"
#define RULE_DROP_TEST "drop-test"

#endif

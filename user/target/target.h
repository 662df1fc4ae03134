/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that the rest of ordo asks of an instruction set. ordo measures on the machine that it runs
 * on, so a build has one: the folder that the Makefile's ISA names, which defines `isa`.
 */
#ifndef ORDO_TARGET_TARGET_H
#define ORDO_TARGET_TARGET_H

#include "base/words.h"
#include "code/function.h"
#include "target/relocation.h"

#define CACHE_LINE 64
#define FUNCTION_MAX_BYTES ((u64)4 << 20)
#define REGISTER_CLASSES 3
#define MAX_ARGUMENT_REGISTERS 8
#define THUNK_BYTES 16

struct text_traits {
	bool jumps, accesses_memory;
};

/* An instruction of an object, ready to be written as assembly. */
struct assembly_line {
	struct insn insn; /* only its bytes and its fixups */
	u64 at;
	const char *prefix; /* to write before its text */
	/* For each fixup, what follows the symbol in its operand. */
	const char *suffixes[INSN_MAX_FIXUPS];
	s64 addends[INSN_MAX_FIXUPS];
	bool is_branch;	     /* to a distance that it holds */
	bool is_expressible; /* operands can ask for its relocations, and for this form of a branch
			      */
};

/* What compilers call a processor. */
struct cpu_name {
	const char *name;    /* for -march; NULL for a processor that is not in the table */
	const char *as_good; /* an older name for the same cores, or NULL */
	int first_clang;     /* the first version that recognises it */
};

struct target {
	/* Tools. */

	const char *triple;
	const char *generic_cpu; /* the -march that every processor runs */
	const char *const
		*syntaxes; /* assembler directives that choose one; the usual first, then NULL */
	const char *dependent_addition; /* in assembly; repeated, it takes one cycle each */
	/* Compilers' flags that are worth trying, the likeliest first. Each list ends with NULL. */
	const char *const *older_cpu_flags, *const *tuning_flags, *const *vector_width_flags;
	/* Registers the code generator, the assembler and the disassembler. */
	void (*init_llvm)(void);
	struct cpu_name (*host_cpu)(void);
	/* Whether a compiler for which -march=native came to `resolved` has not recognised `cpu`.
	 */
	bool (*is_cpu_mistaken)(struct cpu_name cpu, const char *resolved);

	/* Registers, and their roles in the platform's calling convention. */

	regset registers, flags;
	regset classes[REGISTER_CLASSES]; /* a value never leaves its class */
	regset callee_saved;
	u8 stack_pointer;
	u8 result_registers[2]; /* for an integer, and for a floating-point number */
	u8 argument_registers[MAX_ARGUMENT_REGISTERS]; /* for integers and pointers */
	u8 argument_register_count;
	/* Of a whole register or of a flag. */
	const char *(*register_name)(unsigned int reg);

	/* Instructions. A change that fails changes nothing. */

	/* Returns false if the bytes are no instruction. */
	bool (*decode)(const u8 *bytes, size_t size, struct insn *insn);
	/* The name of the extension that an instruction needs, or NULL. */
	const char *(*extension)(const u8 *bytes, size_t size);
	/* Adds the macros that a compiler predefines if its flags allow that extension. */
	void (*extension_macros)(const char *extension, struct words *macros);
	/* The extension that an instruction needs and those macros do not allow, or NULL. */
	const char *(*excluded_extension)(const u8 *bytes, size_t size, const char *macros);
	/*
	 * Cycles from the last input to the result, a load included. They are this processor's once
	 * timing/host_latencies.h has measured them, and otherwise rough and the same everywhere.
	 */
	unsigned int (*latency)(const struct insn *insn);
	/* The registers that could take the place of one use. */
	regset (*alternatives)(const struct insn *insn, unsigned int use);
	/* Gives use i the register `regs[i]`. */
	bool (*rename)(struct insn *insn, const u8 *regs);

	/* Functions. */

	/*
	 * The function borrows the object. `returns` stands in for a type that the object does not
	 * give. What is not understood makes the function pinned or frozen; only absurd sizes fail.
	 */
	int (*lift)(const struct object *object, u32 symbol, enum value_type returns,
		    struct function **result);
	/*
	 * Replaces `code`, which may be all zeros. Branches grow as needed and never shrink, so an
	 * unchanged function gets its own bytes back.
	 */
	void (*layout)(const struct function *function, struct code *code);
	/* Rewrites one block of that code in another order. No length changes, nor do `origins`. */
	void (*reorder)(const struct function *function, u32 block, const u16 *order,
			struct code *code);
	/*
	 * The entry's offset in a cache line that starts `block` at `placement` in its own, or else
	 * at the next that its alignment allows. Code is both measured and emitted with this lead.
	 */
	u32 (*lead)(const struct function *function, const struct code *code, u32 block,
		    u32 placement);
	/* The callee-saved registers that the function does not touch and can be made to save. */
	regset (*savable)(const struct function *function);
	/* Sets `saved` to some of those, and makes room for them. Liveness is then stale. */
	void (*save)(struct function *function, regset registers);

	/* Text, which the caller frees. */

	/* For an assembler, or NULL. `expressions[i]` stands for the field of fixup i. */
	char *(*disassemble)(const struct insn *insn, char *const *expressions);
	/* For people: fixups appear as names, and the result is never NULL. */
	char *(*describe)(const struct function *function, const struct insn *insn);
	/* Reads such a text back, for stored runs. */
	struct text_traits (*traits_of)(const char *text);
	/* Returns false for filler and for what is no instruction. */
	bool (*read_line)(const struct object *object, u32 section, u64 at,
			  struct assembly_line *line);
	/* Whether gcc's assembler is sure to encode the line's text as LLVM's does. */
	bool (*is_portable)(const struct assembly_line *line, const char *text);

	/* Linking. */

	/* Never NULL; an unknown type has no name. */
	const struct relocation_type *(*relocation_type)(u32 type);
	/* relocation_fill, for the relocation's own type. */
	bool (*relocate)(const struct relocation *relocation, u64 base, u8 *bytes, u64 address);
	/*
	 * Does what linkers do to an instruction that uses the GOT entry of a symbol that the
	 * program defines. It keeps its length in `bytes`, and it and the relocation become direct.
	 */
	void (*relax)(struct relocation *relocation, u8 *bytes);
	/* Whether a relocation in code is the target of a direct call or jump. */
	bool (*is_branch_relocation)(const struct section *section,
				     const struct relocation *relocation);
	/* Where a relocation in a section leads, if a relative field in code ends its instruction.
	 */
	struct place (*relocation_place)(const struct object *object, const struct section *section,
					 const struct relocation *relocation);
	/* In a copy of the function's section: what reaches its entry without a relocation follows
	 * it. */
	void (*retarget_neighbours)(const struct function *function, u8 *section, u64 new_start);
	/* In such a copy too: the old entry jumps to the new one. The function must not be pinned.
	 */
	void (*forward_entry)(const struct function *function, u8 *section, u64 new_start);
	/* That of such a target, if the symbol is the target itself. */
	struct relocation branch_relocation;
	/* Writes a direct jump that will lie at `address`, and returns its length. */
	size_t (*write_jump)(u8 *bytes, u64 address, u64 target);
	/* Of the instruction that lets indirect calls land at a function's entry; 0 if it has none.
	 */
	size_t (*landing_mark_length)(const u8 *bytes, size_t size);
	/* Fills bytes that must never run. */
	void (*fill_traps)(u8 *bytes, size_t size);
	/* Writes THUNK_BYTES that jump to any address, wherever they lie. */
	void (*write_thunk)(u8 *bytes, u64 address);
};

extern const struct target isa;

#endif

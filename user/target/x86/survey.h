/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stages of lifting share: a function's instructions, and marks on its bytes. */
#ifndef ORDO_TARGET_X86_SURVEY_H
#define ORDO_TARGET_X86_SURVEY_H

#include "target/target.h"
#include "target/x86/decode.h"

#define DISTANCE_BYTES 4 /* in a relative address */

enum mark {
	MARK_INSN = 1,	    /* an instruction starts here */
	MARK_LEADER = 2,    /* something names this place, so a block starts here */
	MARK_ENTRY = 4,	    /* control comes here from outside */
	MARK_TAKEN = 8,	    /* a table leads here */
	MARK_RECORDED = 16, /* data names this place for another reason than a jump */
};

/* Entries that count from the table's start. */
struct jump_table {
	struct place start;
	u8 entry_size;
};

struct jump_tables {
	VEC(struct jump_table) all;
};

struct survey {
	struct function *function;
	const struct section *section;
	VEC(struct insn) insns; /* until the blocks exist, their fixups hold offsets for blocks */
	u8 *marks;
	struct jump_tables tables;
	size_t own_tables;		 /* how many of the first of those its own jumps use */
	VEC(u64) named_addresses;	 /* that the other code of an executable takes */
	const struct symbol *last_taker; /* of an address in it, among the other functions */
	bool may_jump_inside; /* it has an indirect jump, or another part that may have one */
	bool has_undecoded;
	bool has_table;	       /* of places in the function */
	bool takes_own_label;  /* it computes the address of a place in itself */
	bool is_end_taken;     /* other code computes the address of its end */
	bool may_catch_faults; /* a landing pad covers more than calls that could throw */
};

/* The offset of a place in the function, or -1. */
static inline s64 survey_offset(const struct survey *survey, struct place place)
{
	const struct function *function = survey->function;
	u64 offset = place.offset - function->start;

	return place.section == function->section && offset < function->size ? (s64)offset : -1;
}

static inline bool survey_is_end(const struct survey *survey, struct place place)
{
	const struct function *function = survey->function;

	return place.section == function->section &&
	       (u64)place.offset == function->start + function->size;
}

static inline void survey_pin(struct survey *survey, const char *reason)
{
	survey->function->pinned = survey->function->pinned ?: reason;
}

static inline void survey_freeze(struct survey *survey, const char *reason)
{
	if (!survey->function->frozen)
		survey->function->frozen = survey->function->pinned = reason;
}

static inline void survey_mark_side_entry(struct survey *survey, u64 offset)
{
	survey->marks[offset] |= MARK_LEADER | MARK_ENTRY;
	survey->function->has_side_entries = true;
}

/* Without a size of its own, a function reaches to the next one. */
u64 survey_size_of(const struct object *object, const struct symbol *symbol);
/* The function that a place lies in, or NULL. */
const struct symbol *survey_function_at(const struct object *object, struct place place);
/* How much of a name is left without the suffix of a split-off part, such as ".cold". */
size_t survey_stem_length(const char *name);
/* The instruction that starts at an offset, or NULL. */
struct insn *survey_insn_at(const struct survey *survey, s64 offset);
/* The place that the constant part of an instruction's address or sum stands for. */
struct place survey_named_place(const struct survey *survey, const struct insn *insn);
/* Where the pointer that data holds at a place leads. Section 0 if there is none. */
struct place survey_pointer_at(const struct object *object, struct place place);
/*
 * Whether a distance added to a place may lead into the function. In hand-written code, it may
 * count from any function of the section.
 */
bool survey_is_within_reach(const struct survey *survey, struct place place);
bool survey_is_or_points_inside(const struct survey *survey, struct place place);
/* The offset of the instruction whose address another holds as a bare number, or -1. */
s64 survey_fixed_label(const struct survey *survey, const u8 *bytes, const struct shape *shape);
/* Of the function that a call or jump goes to, directly or through the GOT; or "". */
const char *survey_destination_name(const struct survey *survey, const struct insn *insn);
/* The register that a jump to a retpoline goes through, or REG_NONE. */
u8 survey_thunk_register(const struct survey *survey, const struct insn *insn);
/* Both count jumps to retpolines. */
bool survey_jumps_indirectly(const struct survey *survey, const struct insn *insn);
bool survey_has_indirect_jump(const struct survey *survey);

static inline bool survey_is_part(const char *name)
{
	return name[survey_stem_length(name)];
}

/* Fills `insns` and marks what they branch to. */
void survey_instructions(struct survey *survey);
/* Establishes where the indirect jumps of all the function's parts lead, or freezes it. */
void survey_relatives(struct survey *survey);
/* Marks what the rest of the object leads to, and fills `inbound` with offsets for blocks. */
void survey_references(struct survey *survey);
/* For that: adds a relocation if it leads into the function, and returns the offset, or -1. */
s64 survey_add_inbound(struct survey *survey, struct inbound inbound);
/* For that too: the relocations of one data section, and what an executable has none for. */
void survey_data_relocations(struct survey *survey, u32 index);
void survey_linked_data(struct survey *survey);
/* Whether a jump table of an object leads both into the function and out of it. */
bool survey_has_outward_table(const struct survey *survey);
/* And what its exception table names. */
void survey_exceptions(struct survey *survey);
/* Makes barriers of entry hooks, probes and the instructions that other sections record. */
void survey_hooks(struct survey *survey);
/* Says what calls read, and what is live wherever control leaves the finished blocks. */
void survey_conventions(struct survey *survey);
/* Finds what belongs to the function besides its instructions: its prefix and its alignment. */
void survey_surroundings(struct survey *survey);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One side of a proof: registers, a private frame and the rest of memory, all symbolic. */
#ifndef ORDO_VERIFY_MACHINE_H
#define ORDO_VERIFY_MACHINE_H

#include "code/symbolic.h"
#include "target/target.h"
#include "verify/names.h"
#include "verify/proof_options.h"

enum frame_model {
	FRAMES_FLAT,	/* the stack is memory like any other, at one place */
	FRAMES_PRIVATE, /* each side has its own, which nothing else reaches */
	FRAMES_SHARED,	/* below the source's saved registers, both have the same */
};

enum {
	SOURCE,
	OTHER,
	SIDES
};

#define MOST_FACTS 4

struct alias_fact {
	u64 origins, reach;
};

/* What the source's alias analysis says of a byte that it accesses. */
struct byte_facts {
	u8 count;
	bool is_written;
	struct alias_fact at[MOST_FACTS];
};

struct store {
	term id, base, value; /* `value` is none for a vague one */
	u64 offset;
	u8 bytes;
	u32 facts;
};

/* See verify/heritage.h. */
struct memo {
	struct store load;
	struct alias_fact since; /* of all later stores together */
	bool is_owed;
	bool is_void; /* not all ways here have read that value */
};

struct memos {
	struct memo *at;
	size_t count, room;
};

struct side {
	const struct function *function;
	regset **live; /* by block and instruction */
	term stack;    /* positions count from this variable plus `shift` */
	s64 shift, private_low;
	u8 frame_pointer; /* or REG_NONE */
	term realigned;	  /* or none yet */
	s64 realigned_from, lowest_unaligned;
};

struct assumption {
	term condition;
	bool holds;
	bool is_premise; /* it is worth asking a solver what follows from it */
};

/* What the two machines of one attempt share. */
struct world {
	struct terms terms;
	struct names names;
	const struct proof_options *options;
	enum frame_model frames;
	struct side sides[SIDES];
	struct buffer failure; /* the first; empty while all is well */

	/* Of the source, since the machines were last compared. */
	struct table bytes, hazards;
	VEC(struct byte_facts) facts;
	u32 faults_owed;   /* that the other has not been seen to risk */
	bool has_new_fact; /* on a byte that had others, so earlier terms may be too cautious */

	VEC(struct assumption) assumptions; /* of the path that both are on */
	bool lends;			    /* the other may load what the source has yet to */
	struct memos memos;
};

struct cell {
	s64 position;
	u8 bytes;
	term value;
};

struct position {
	u32 block, index;
};

struct trace {
	term *at;
	size_t count, room;
};

struct machine {
	struct symbolic cpu;
	struct world *world;
	int side;
	struct position at;
	const struct insn *insn;  /* that is running */
	struct buffer *objection; /* if set, gets its first fault, which then fails nothing */
	term memory;
	VEC(struct store) stores;      /* since then */
	VEC(struct store) loads;       /* likewise, but only the other's, and if the world lends */
	VEC(struct cell) cells;	       /* disjoint */
	struct trace *trace;	       /* if set, gets all that is loaded, stored or computed */
	struct trace *loaded, *stored; /* likewise, each for its own part */
};

void world_fail(struct world *world, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fails if the proof has grown too large, or its time has run out. */
void world_check_limits(struct world *world);
void world_forget_accesses(struct world *world);
/* Whether the source has accessed all its bytes since then. */
bool world_has_seen(const struct world *world, const struct store *access);
/* The other's block that the same entry of the same table leads to, or -1. */
s64 world_find_paired_block(const struct world *world, const struct inbound *inbound);
void world_free(struct world *world);

static inline bool world_has_failed(const struct world *world)
{
	return world->failure.size;
}

static inline unsigned int register_words(unsigned int reg)
{
	return isa.classes[1] & REG(reg) ? REGISTER_WORDS : 1;
}

/* With nothing known. */
void machine_init(struct machine *machine, struct world *world, int side, struct position at,
		  term memory);
void machine_copy(struct machine *to, const struct machine *from);
void machine_free(struct machine *machine);

/* Runs the instruction that it is at, which must have semantics, and steps past it. */
void machine_step(struct machine *machine);
/* Forgets what lies more than `spared` bytes below the stack pointer. */
void machine_clear_below_stack(struct machine *machine, s64 spared);
term machine_read_cell(struct machine *machine, s64 position, unsigned int bytes);
/* What a store's bytes hold now. */
term machine_read_back(struct machine *machine, const struct store *access);

static inline const struct block *machine_block(const struct machine *machine)
{
	return &machine->world->sides[machine->side].function->blocks.at[machine->at.block];
}

static inline regset machine_live(const struct machine *machine)
{
	return machine->world->sides[machine->side].live[machine->at.block][machine->at.index];
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The log's records as plain structs; docs/run-format.md says what they mean. To free, copy or
 * compare one, give its schema to base/schema.h. "Optional" members are left out of the log while
 * they are NULL, empty, NaN or an integer 0.
 */
#ifndef ORDO_RUN_RECORDS_H
#define ORDO_RUN_RECORDS_H

#include "base/words.h"
#include "run/host_record.h"
#include "timing/trace_notes.h"

enum record_type {
	RECORD_HEADER,
	RECORD_RESUME, /* a header_record too */
	RECORD_SPACE,
	RECORD_CALIBRATION,
	RECORD_BASELINE,
	RECORD_PLAN,
	RECORD_SCALES,
	RECORD_SECOND_BASELINE,
	RECORD_SEARCH,
	RECORD_CHECKPOINT,
	RECORD_CONTEST,
	RECORD_STARTS,
	RECORD_VERDICT,
	RECORD_ORIGINS,
	RECORD_EXPLANATION,
	RECORD_MERGE,
	RECORD_END,
	RECORD_TYPES,
};

/* Since the run began, without the pauses between sittings. */
struct clocks {
	double seconds, seconds_in_kernel;
};

/* All optional. */
struct compiler_record {
	const char *name, *version, *cpu, *flags;
};

struct header_record {
	s64 format; /* set when it is appended */
	const char *version, *command;
	s64 started;
	const char *function, *entry;
	struct text_map settings;
	struct host host;
	struct compiler_record compiler;
};

struct insn_record {
	u32 index;
	char *text, *bytes;
	s64 offset;
	const char *barrier; /* why it is one; optional */
};

struct edge_record {
	u32 from, to;
	const char *kind;
};

struct block_record {
	u32 index;
	char *label;
	bool selected;
	u32 loop_depth;
	VEC(u32) successors;
	char *schedules; /* a decimal count */
	bool exact;
	VEC(struct insn_record) instructions;
	VEC(struct edge_record) edges;
	struct words input; /* before renaming, if it is selected */
};

struct space_record {
	char *function, *schedules;
	bool exact;
	char *pinned; /* why, or NULL */
	struct words saved;
	bool ordered_memory;
	VEC(struct block_record) blocks;
};

struct calibration_record {
	const char *backend, *unit;
	u64 calls, warmup;
	double ticks_per_second, ticks_per_cycle, overhead, canary_floor, sample_seconds;
	double cycle_overhead, metronome;
	/* Optional. */
	struct words events;
	u32 passes;
	bool neighbour;
	u32 windows, copies;
	bool prepares, changes_input, other_inputs_tried;
};

struct placement_cost {
	u32 placement;
	double cost;
};

struct baseline_record {
	char *result, *hash;
	u32 placement;
	VEC(struct placement_cost) placements;
};

struct plan_record {
	u64 schedules;
	u32 samples;
};

/* Of an object, a file or a winner: all but its bytes. */
struct file_record {
	const char *name;
};

/* All but the hashes and the orders. */
struct schedules_record {
	u64 first;
	VEC(const char *) ranks;
};

/* All but the columns. */
struct samples_record {
	const char *phase;
	u32 part;
	struct clocks clocks;
	struct trace_notes trace;
};

struct scales_record {
	VEC(double) baselines, factors;
};

struct second_baseline_record {
	char *hash;
	bool same_code;
	u32 placement;
	double cost, deviation, baseline_cost;
	VEC(struct words) instructions; /* by selected block */
};

struct search_point {
	double seconds;
	u64 measured;
	double gain;
};

struct search_record {
	const char *strategy;
	u64 measured;
	VEC(struct search_point) progress;
	struct clocks clocks;
};

/* For each selected block and each place in it: an instruction's origin, then its registers. */
struct arrangement_record {
	VEC(VEC(VEC(s64))) blocks;
};

struct checkpoint_record {
	VEC(struct arrangement_record) steps; /* only from the first release */
	struct arrangement_record arrangement;
	u32 placement;
	char *recipe; /* of a candidate of the value graph, in hexadecimal; optional */
};

struct contender_record {
	char *name;
	bool correct;
	const char *status;
	double cost, cost_low, cost_high, gain, gain_low, gain_high;
	struct words unchecked;
	bool has_entry_offset;
	u32 entry_offset;
	/* Optional. */
	char *reason, *same_as;
	double beats;
};

struct passes_record {
	char *pipeline;
	const char *strategy;
	u64 pipelines; /* different ones that were tried */
	u64 lost;      /* of those, the ones on which LLVM failed, crashed or hung */
	u64 objects;   /* different ones that the rest gave */
	u64 rejected;  /* of those, the ones that were wrong, crashed or hung */
	u64 measured;  /* times that an object was measured in the search */
	double seconds;
};

struct contest_record {
	const char *function, *entry, *backend, *unit;
	char *reference, *winner;
	bool winner_is_faster;
	double tolerance;
	VEC(struct contender_record) contenders;
	bool has_passes;
	struct passes_record passes;
	/* Optional. */
	char *data;
	struct words caveats;
};

struct start_record {
	char *name;
	double gain; /* of itself, unsearched; NaN if it is left out */
	/* Optional. */
	double searched_gain, seconds;
	char *reason; /* why it is left out */
};

/* The fastest start that a compiler's command line gives. */
struct flags_record {
	char *command;
	double gain;
};

struct function_record {
	char *name;
	double share, gain;
	char *start;
};

struct starts_record {
	char *reference, *start; /* the names of the baseline, and of the start that was chosen */
	char *against; /* what a winner is proved against; NULL if the start is the baseline */
	double start_gain;
	u64 builds; /* those that gave the code of an earlier one included */
	VEC(struct start_record) starts;
	bool has_flags;
	struct flags_record flags;
	VEC(struct function_record) functions;
};

struct block_share {
	u32 index;
	double share;
};

struct rule_record {
	const char *name;
	u64 matched, applied;
	double gain;
	VEC(u32) origins; /* where it applied, as offsets in the start's function; optional */
};

struct contributions {
	double order, pipeline, peephole, synthesis, shape;
};

/* A rule that was found by synthesis, as two bodies of one function. */
struct synthesised_rule {
	struct words before, after;
	struct words inputs; /* registers, with what is known of each */
	char *result;
	struct words extensions; /* that `after` has instructions of */
	u32 instructions_before,
		instructions_after;	   /* those that it removes and adds, copies aside */
	u32 latency_before, latency_after; /* estimated cycles after the last input */
	bool critical;
	VEC(u32) offsets; /* in the input function, of each instruction whose result it computes */
	double gain;
};

struct synthesis_record {
	u64 cones, searched, proved, cached;
	double seconds;
	VEC(struct synthesised_rule) rules; /* in the winner */
};

struct state_gain {
	const char *state; /* "quiet" or "shared" */
	double gain, gain_low, gain_high, cost, baseline_cost;
	u64 samples;
};

struct proof_record {
	const char *verdict, *against;
	double seconds;
};

struct verdict_record {
	char *rank;
	double gain, gain_low, gain_high, control;
	bool improved, too_noisy;
	u32 placement;
	VEC(struct words) instructions; /* by selected block */

	bool is_tuned; /* or else the next two are left out */
	bool enumerable;
	VEC(struct block_share) blocks;

	bool has_rules; /* likewise */
	VEC(struct rule_record) rules;
	struct contributions contributions;
	bool has_synthesis; /* likewise */
	struct synthesis_record synthesis;

	/* Optional. */
	double explored_cost, placement_gain, cost, baseline_cost;
	VEC(struct state_gain) states;
	const char *state, *confirmed_by;
	u32 layouts, inputs;
	struct proof_record proof;
	char *data;
	struct words caveats;
};

/* Offsets in the winner's function, and the one in its start's that each came from. */
struct origins_record {
	VEC(u32) offsets, origins;
};

/* An instruction that an experiment points to. */
struct citation {
	char *text, *place;
	double times;  /* that it runs in a call */
	double figure; /* its cycles in a chain; the share of its times that a branch is taken */
	/* Optional. */
	char *file;
	u32 line;
};

/* What one experiment found. */
struct bound_record {
	const char *name;
	double cycles; /* per call; NaN if it cannot tell */
	char *text;    /* the evidence, or else why not */
	VEC(struct citation) instructions;
};

struct limits_record {
	double cost, instructions; /* per call */
	VEC(struct bound_record) bounds;
	char *reason; /* why there are none; optional */
};

struct line_record {
	char *file;
	u32 line;
	char *text;		 /* optional */
	double baseline, winner; /* instructions per call */
	struct words removed, added, rules;
};

struct explanation_record {
	char *cpu;
	const char *state;
	struct limits_record baseline;
	bool has_winner;
	struct limits_record winner;
	VEC(struct line_record) lines;
	char *lines_note; /* what is missing from them; optional */
};

struct shard_record {
	u64 shard;
	char *folder;
	struct host host;
	double baseline;
	bool complete;
};

struct merge_record {
	u64 total, lead;
	VEC(struct shard_record) shards;
};

struct end_record {
	struct clocks clocks;
	bool complete;
};

const struct schema *clocks_schema(void);
const struct schema *compiler_record_schema(void);
const struct schema *header_record_schema(void);
const struct schema *block_record_schema(void);
const struct schema *space_record_schema(void);
const struct schema *calibration_record_schema(void);
const struct schema *baseline_record_schema(void);
const struct schema *plan_record_schema(void);
const struct schema *file_record_schema(void);
const struct schema *schedules_record_schema(void);
const struct schema *trace_notes_schema(void);
const struct schema *samples_record_schema(void);
const struct schema *scales_record_schema(void);
const struct schema *second_baseline_record_schema(void);
const struct schema *search_record_schema(void);
const struct schema *arrangement_record_schema(void);
const struct schema *checkpoint_record_schema(void);
const struct schema *contender_record_schema(void);
const struct schema *contest_record_schema(void);
const struct schema *start_record_schema(void);
const struct schema *flags_record_schema(void);
const struct schema *function_record_schema(void);
const struct schema *starts_record_schema(void);
const struct schema *proof_record_schema(void);
const struct schema *verdict_record_schema(void);
const struct schema *origins_record_schema(void);
const struct schema *citation_schema(void);
const struct schema *limits_record_schema(void);
const struct schema *line_record_schema(void);
const struct schema *explanation_record_schema(void);
const struct schema *merge_record_schema(void);
const struct schema *end_record_schema(void);

/* The type's name in the log. */
const char *record_type_name(enum record_type type);
/* RECORD_TYPES if the name is not one of them. */
enum record_type record_type_find(const char *name);
const struct schema *record_type_schema(enum record_type type);

#endif

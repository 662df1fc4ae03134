// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/records.h"

#include "base/schema_table.h"

SCHEMA(clocks, FIELD(seconds), FIELD(seconds_in_kernel));

SCHEMA(compiler_record, FIELD(name, OPTIONAL), FIELD(version, OPTIONAL), FIELD(cpu, OPTIONAL),
       FIELD(flags, OPTIONAL));
SCHEMA(header_record, FIELD(version), FIELD(command), FIELD(started), FIELD(function), FIELD(entry),
       FIELD(settings), STRUCT(host, host), STRUCT(compiler, compiler_record, OPTIONAL),
       FIELD(format, OPTIONAL));

static SCHEMA(insn_record, FIELD(index), FIELD(text), FIELD(bytes), FIELD(offset),
	      FIELD(barrier, OPTIONAL));
static SCHEMA(edge_record, FIELD(from), FIELD(to), FIELD(kind));
SCHEMA(block_record, FIELD(index), FIELD(label), FIELD(selected), FIELD(loop_depth),
       LIST(successors), FIELD(schedules), FIELD(exact), STRUCTS(instructions, insn_record),
       STRUCTS(edges, edge_record), LIST(input, WHEN(selected)));
SCHEMA(space_record, FIELD(function), FIELD(schedules), FIELD(exact), FIELD(pinned, NULLABLE),
       LIST(saved), FIELD(ordered_memory), STRUCTS(blocks, block_record));

SCHEMA(calibration_record, FIELD(backend), FIELD(unit), FIELD(calls), FIELD(warmup),
       FIELD(ticks_per_second), FIELD(ticks_per_cycle), FIELD(overhead), FIELD(canary_floor),
       FIELD(sample_seconds), FIELD(cycle_overhead), FIELD(metronome), LIST(events, OPTIONAL),
       FIELD(passes, OPTIONAL), FIELD(neighbour, OPTIONAL), FIELD(windows, OPTIONAL),
       FIELD(copies, OPTIONAL), FIELD(prepares, OPTIONAL), FIELD(changes_input, OPTIONAL),
       FIELD(other_inputs_tried, OPTIONAL));

static SCHEMA(placement_cost, FIELD(placement), FIELD(cost));
SCHEMA(baseline_record, FIELD(result), FIELD(hash), FIELD(placement),
       STRUCTS(placements, placement_cost));

SCHEMA(plan_record, FIELD(schedules), FIELD(samples));

SCHEMA(file_record, FIELD(name));
SCHEMA(schedules_record, FIELD(first), LIST(ranks));

static SCHEMA(trace_hit, FIELD(row), FIELD(source), FIELD(after_ns), FIELD(ns));
SCHEMA(trace_notes, STRUCTS(hits, trace_hit, WHEN(is_traced)), FIELD(lost_events, WHEN(is_traced)));
SCHEMA(samples_record, STRUCT(clocks, clocks, INLINE), FIELD(phase), FIELD(part, OPTIONAL),
       STRUCT(trace, trace_notes, INLINE));

SCHEMA(scales_record, LIST(baselines), LIST(factors));

SCHEMA(second_baseline_record, FIELD(hash), FIELD(same_code), FIELD(placement), FIELD(cost),
       FIELD(deviation), FIELD(baseline_cost), LIST2(instructions));

static SCHEMA(search_point, FIELD(seconds), FIELD(measured), FIELD(gain));
SCHEMA(search_record, FIELD(strategy), FIELD(measured), STRUCTS(progress, search_point),
       STRUCT(clocks, clocks, INLINE));

SCHEMA(arrangement_record, LIST3(blocks));
SCHEMA(checkpoint_record, STRUCTS(steps, arrangement_record),
       STRUCT(arrangement, arrangement_record, INLINE), FIELD(placement), FIELD(recipe, OPTIONAL));

SCHEMA(contender_record, FIELD(name), FIELD(correct), FIELD(status), FIELD(cost), FIELD(cost_low),
       FIELD(cost_high), FIELD(gain), FIELD(gain_low), FIELD(gain_high), LIST(unchecked),
       FIELD(entry_offset, WHEN(has_entry_offset)), FIELD(reason, OPTIONAL),
       FIELD(same_as, OPTIONAL), FIELD(beats, OPTIONAL));
static SCHEMA(passes_record, FIELD(pipeline), FIELD(strategy), FIELD(pipelines), FIELD(lost),
	      FIELD(objects), FIELD(rejected), FIELD(measured), FIELD(seconds));
SCHEMA(contest_record, FIELD(function), FIELD(entry), FIELD(backend), FIELD(unit), FIELD(reference),
       FIELD(winner), FIELD(winner_is_faster), FIELD(tolerance),
       STRUCTS(contenders, contender_record), STRUCT(passes, passes_record, WHEN(has_passes)),
       FIELD(data, OPTIONAL), LIST(caveats, OPTIONAL));

SCHEMA(start_record, FIELD(name), FIELD(gain), FIELD(searched_gain, OPTIONAL),
       FIELD(seconds, OPTIONAL), FIELD(reason, OPTIONAL));
SCHEMA(flags_record, FIELD(command), FIELD(gain));
SCHEMA(function_record, FIELD(name), FIELD(share), FIELD(gain), FIELD(start));
SCHEMA(starts_record, FIELD(reference), FIELD(start), FIELD(against, OPTIONAL), FIELD(start_gain),
       FIELD(builds), STRUCTS(starts, start_record), STRUCT(flags, flags_record, WHEN(has_flags)),
       STRUCTS(functions, function_record));

static SCHEMA(block_share, FIELD(index), FIELD(share));
static SCHEMA(rule_record, FIELD(name), FIELD(matched), FIELD(applied), FIELD(gain),
	      LIST(origins, OPTIONAL));
static SCHEMA(contributions, FIELD(order), FIELD(pipeline), FIELD(peephole),
	      FIELD(synthesis, OPTIONAL), FIELD(shape, OPTIONAL));
static SCHEMA(synthesised_rule, LIST(before), LIST(after), LIST(inputs), FIELD(result),
	      LIST(extensions), FIELD(instructions_before), FIELD(instructions_after),
	      FIELD(latency_before), FIELD(latency_after), FIELD(critical), LIST(offsets),
	      FIELD(gain));
static SCHEMA(synthesis_record, FIELD(cones), FIELD(searched), FIELD(proved), FIELD(cached),
	      FIELD(seconds), STRUCTS(rules, synthesised_rule));
static SCHEMA(state_gain, FIELD(state), FIELD(gain), FIELD(gain_low), FIELD(gain_high), FIELD(cost),
	      FIELD(baseline_cost), FIELD(samples));
SCHEMA(proof_record, FIELD(verdict, OPTIONAL), FIELD(against, OPTIONAL), FIELD(seconds, OPTIONAL));
SCHEMA(verdict_record, STRUCT(proof, proof_record, OPTIONAL), FIELD(rank), FIELD(gain),
       FIELD(gain_low), FIELD(gain_high), FIELD(control), FIELD(improved), FIELD(too_noisy),
       FIELD(placement), LIST2(instructions), FIELD(enumerable, WHEN(is_tuned)),
       STRUCTS(blocks, block_share, WHEN(is_tuned)), STRUCTS(rules, rule_record, WHEN(has_rules)),
       STRUCT(contributions, contributions, WHEN(has_rules)),
       STRUCT(synthesis, synthesis_record, WHEN(has_synthesis)), FIELD(explored_cost, OPTIONAL),
       FIELD(placement_gain, OPTIONAL), FIELD(cost, OPTIONAL), FIELD(baseline_cost, OPTIONAL),
       STRUCTS(states, state_gain, OPTIONAL), FIELD(state, OPTIONAL), FIELD(confirmed_by, OPTIONAL),
       FIELD(layouts, OPTIONAL), FIELD(inputs, OPTIONAL), FIELD(data, OPTIONAL),
       LIST(caveats, OPTIONAL));

SCHEMA(origins_record, LIST(offsets), LIST(origins));

SCHEMA(citation, FIELD(text), FIELD(place), FIELD(times), FIELD(figure), FIELD(file, OPTIONAL),
       FIELD(line, OPTIONAL));
static SCHEMA(bound_record, FIELD(name), FIELD(cycles), FIELD(text),
	      STRUCTS(instructions, citation));
SCHEMA(limits_record, FIELD(cost), FIELD(instructions), STRUCTS(bounds, bound_record),
       FIELD(reason, OPTIONAL));
SCHEMA(line_record, FIELD(file), FIELD(line), FIELD(text, OPTIONAL), FIELD(baseline), FIELD(winner),
       LIST(removed), LIST(added), LIST(rules));
SCHEMA(explanation_record, FIELD(cpu), FIELD(state), STRUCT(baseline, limits_record),
       STRUCT(winner, limits_record, WHEN(has_winner)), STRUCTS(lines, line_record),
       FIELD(lines_note, OPTIONAL));

static SCHEMA(shard_record, FIELD(shard), FIELD(folder), STRUCT(host, host), FIELD(baseline),
	      FIELD(complete));
SCHEMA(merge_record, FIELD(total), FIELD(lead), STRUCTS(shards, shard_record));

SCHEMA(end_record, STRUCT(clocks, clocks, INLINE), FIELD(complete));

static const struct {
	const char *name;
	const struct schema *(*schema)(void);
} types[RECORD_TYPES] = {
	[RECORD_HEADER] = { "header", header_record_schema },
	[RECORD_RESUME] = { "resume", header_record_schema },
	[RECORD_SPACE] = { "space", space_record_schema },
	[RECORD_CALIBRATION] = { "calibration", calibration_record_schema },
	[RECORD_BASELINE] = { "baseline", baseline_record_schema },
	[RECORD_PLAN] = { "plan", plan_record_schema },
	[RECORD_SCALES] = { "scales", scales_record_schema },
	[RECORD_SECOND_BASELINE] = { "second_baseline", second_baseline_record_schema },
	[RECORD_SEARCH] = { "search", search_record_schema },
	[RECORD_CHECKPOINT] = { "checkpoint", checkpoint_record_schema },
	[RECORD_CONTEST] = { "contest", contest_record_schema },
	[RECORD_STARTS] = { "starts", starts_record_schema },
	[RECORD_VERDICT] = { "verdict", verdict_record_schema },
	[RECORD_ORIGINS] = { "origins", origins_record_schema },
	[RECORD_EXPLANATION] = { "explanation", explanation_record_schema },
	[RECORD_MERGE] = { "merge", merge_record_schema },
	[RECORD_END] = { "end", end_record_schema },
};

const char *record_type_name(enum record_type type)
{
	return types[type].name;
}

enum record_type record_type_find(const char *name)
{
	enum record_type type = 0;

	while (type < RECORD_TYPES && !equals(types[type].name, name))
		type++;
	return type;
}

const struct schema *record_type_schema(enum record_type type)
{
	return types[type].schema();
}

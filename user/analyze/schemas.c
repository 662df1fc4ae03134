// SPDX-License-Identifier: GPL-2.0-or-later
/* The JSON of a summary, an analysis and a comparison. Outside scripts rely on these keys. */
#include "analyze/analysis.h"
#include "analyze/comparison.h"
#include "base/schema_table.h"

static SCHEMA(baseline_summary, STRUCT(record, baseline_record, INLINE), FIELD(cost));
static SCHEMA(second_baseline_summary, FIELD(cost), FIELD(same_code));
static SCHEMA(schedule_summary, FIELD(rank, NULLABLE), FIELD(cost), FIELD(gain));
static SCHEMA(best_summary, STRUCT(verdict, verdict_record, INLINE),
	      STRUCT(schedule, schedule_summary, INLINE), FIELD(gain_low), FIELD(gain_high),
	      FIELD(confirmed), FIELD(confirmed_cost, OPTIONAL));
static SCHEMA(starts_summary, STRUCT(record, starts_record, INLINE), FIELD(start),
	      FIELD(start_gain), STRUCT(proof, proof_record));
SCHEMA(summary, FIELD(function), FIELD(entry), FIELD(backend), FIELD(unit), FIELD(cpu),
       STRUCT(compiler, compiler_record, OPTIONAL), FIELD(calls), FIELD(warmup), FIELD(schedules),
       FIELD(exact), FIELD(measured), FIELD(verified), FIELD(enumerated), FIELD(coverage),
       FIELD(samples), FIELD(disturbed), FIELD(complete), STRUCT(clocks, clocks, INLINE),
       STRUCT(baseline, baseline_summary), STRUCT(best, best_summary),
       STRUCT(worst, schedule_summary), FIELD(improved),
       STRUCT(second_baseline, second_baseline_summary, WHEN(has_second_baseline)),
       STRUCT(search, search_record, OPTIONAL),
       STRUCT(starts, starts_summary, INLINE, WHEN(has_starts)));

static SCHEMA(reference_cost, FIELD(name), FIELD(cost), FIELD(faster_schedules), FIELD(fastest),
	      FIELD(median), FIELD(slowest), FIELD(same_code, WHEN(is_second_baseline)),
	      STRUCT(contender, contender_record, INLINE));
static SCHEMA(f_test, FIELD(f), FIELD(df1), FIELD(df2), FIELD(log10_p));
static SCHEMA(schedule_test, STRUCT(test, f_test, INLINE), FIELD(schedules), FIELD(left_out),
	      FIELD(eta_squared, WHEN(has_eta_squared)));
static SCHEMA(counter_statistics, FIELD(name), FIELD(min), FIELD(max), FIELD(eta_squared),
	      FIELD(kendall_tau));
static SCHEMA(unstable_schedule, FIELD(rank), FIELD(cost), FIELD(deviation), FIELD(modes));
static SCHEMA(unstable_schedules, FIELD(count), STRUCTS(fastest, unstable_schedule));
static SCHEMA(stability, FIELD(median_deviation), STRUCT(unstable, unstable_schedules),
	      STRUCT(multi_modal, unstable_schedules));

static SCHEMA(pattern, LIST(types), FIELD(per_schedule), FIELD(overall));
static SCHEMA(cluster, FIELD(schedules), FIELD(cost), FIELD(low), FIELD(high),
	      STRUCTS(patterns, pattern));

static SCHEMA(named_instruction, FIELD(block), FIELD(index), FIELD(text));
static SCHEMA(correlated_mechanism, FIELD(name), FIELD(r));
static SCHEMA(correlated_counter, FIELD(name), FIELD(change), FIELD(r));
static SCHEMA(finding, STRUCT(first, named_instruction), STRUCT(second, named_instruction),
	      FIELD(effect), FIELD(relative_effect), FIELD(r_squared), FIELD(held_out_r_squared),
	      FIELD(log10_p), FIELD(in_best), STRUCTS(mechanisms, correlated_mechanism),
	      STRUCTS(counters, correlated_counter), FIELD(text));
static SCHEMA(mechanism_effect, FIELD(name), FIELD(share), FIELD(effect), FIELD(r_squared),
	      FIELD(log10_p), FIELD(explains), FIELD(text));
static SCHEMA(model_fit, FIELD(fitted_on), FIELD(held_out), FIELD(r_squared),
	      FIELD(held_out_r_squared));
static SCHEMA(findings, STRUCTS(decisions, finding, KEY("findings")),
	      STRUCTS(mechanisms, mechanism_effect), STRUCT(model, model_fit));

static SCHEMA(time_span, FIELD(seconds), FIELD(samples), FIELD(disturbed), FIELD(slowdown),
	      FIELD(interrupt), FIELD(canary), FIELD(device), FIELD(timer), FIELD(ipi),
	      FIELD(softirq), FIELD(nmi), FIELD(task_switch, KEY("switch")), FIELD(page_fault));
static SCHEMA(influence, FIELD(r), FIELD(slope), FIELD(log10_p), FIELD(matters));
static SCHEMA(visiting_order, STRUCT(drift, influence), STRUCT(carry_over, influence));
static SCHEMA(run_timeline, STRUCTS(interference, time_span),
	      STRUCT(visiting_order, visiting_order));

SCHEMA(analysis, STRUCT(summary, summary, INLINE), FIELD(analyzed),
       STRUCTS(baselines, reference_cost), STRUCTS(contenders, reference_cost),
       STRUCT(welch, schedule_test), STRUCT(brown_forsythe, schedule_test),
       STRUCTS(counters, counter_statistics), STRUCT(stability, stability),
       STRUCTS(clusters, cluster), STRUCT(findings, findings, INLINE),
       STRUCT(timeline, run_timeline, INLINE));

static SCHEMA(outcome, FIELD(rank, NULLABLE), FIELD(cost), FIELD(gain), FIELD(regret));
static SCHEMA(compared_version, FIELD(hash, NULLABLE), FIELD(worst_regret),
	      FIELD(winner_of, WHEN(is_winner)), FIELD(measured_in_all), STRUCTS(runs, outcome));
static SCHEMA(compared_run, FIELD(folder), FIELD(cpu), FIELD(backend), FIELD(unit), FIELD(measured),
	      FIELD(baseline_cost), STRUCT(best, compared_version, WHEN(has_best)));
static SCHEMA(run_agreement, FIELD(first), FIELD(second), FIELD(kendall_tau), FIELD(pearson_r));
SCHEMA(comparison, FIELD(matched), FIELD(winners), STRUCTS(runs, compared_run),
       STRUCTS(pairs, run_agreement), STRUCTS(pareto, compared_version), FIELD(pareto_complete));

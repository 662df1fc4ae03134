// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/verdict.h"

#include <math.h>

#include "verify/check.h"

#define WIDEST_USEFUL_INTERVAL 0.10
/* A state that fewer layouts were seen in has no figure. */

static const char *const state_names[CORE_STATES] = { "quiet", "shared", "mixed" };

static void add_caveat(struct verdict *verdict, char *text)
{
	words_add(&verdict->record.caveats, text);
	free(text);
}

static double baseline_cost(const struct replication *replication, size_t placement,
			    enum core_state state)
{
	return replication_cost(replication, VERDICT_FIRST_BASELINE + placement, state).mean;
}

/* Taking the fastest of these errs against the winner. */
static size_t find_rival(const struct replication *replication, enum core_state state,
			 double *spread)
{
	double worst = baseline_cost(replication, 0, state);
	size_t rival = 0;

	for (size_t i = 1; VERDICT_FIRST_BASELINE + i < replication->experiment.count; i++) {
		worst = fmax(worst, baseline_cost(replication, i, state));
		if (baseline_cost(replication, i, state) < baseline_cost(replication, rival, state))
			rival = i;
	}
	*spread = 1 - baseline_cost(replication, rival, state) / worst;
	return rival;
}

static double control_ratio(const struct replication *replication, enum core_state state)
{
	return replication_ratio(replication, VERDICT_CONTROL, VERDICT_FIRST_BASELINE, state).mean;
}

/* The interval is widened by what the control seems to gain or lose. */
static struct state_gain gain_in(const struct replication *replication, enum core_state state)
{
	double spread, control = exp(fabs(log(control_ratio(replication, state))));
	size_t rival = find_rival(replication, state, &spread);
	struct interval ratio = replication_ratio(replication, VERDICT_WINNER,
						  VERDICT_FIRST_BASELINE + rival, state);
	struct interval gain = gain_from_ratio(
		(struct interval){ ratio.mean, ratio.low / control, ratio.high * control });

	return (struct state_gain){ state_names[state],
				    gain.mean,
				    gain.low,
				    gain.high,
				    replication_cost(replication, VERDICT_WINNER, state).mean,
				    baseline_cost(replication, rival, state),
				    replication_samples(replication, VERDICT_WINNER, state) };
}

/* A shared core can double a gain. What is known of a quiet one then bounds the headline. */
static void bound_headline(struct verdict *verdict, double quiet_gain)
{
	struct verdict_record *record = &verdict->record;
	double excess = record->gain - quiet_gain;

	if (!(excess > 0)) {
		add_caveat(verdict,
			   xstrdup("the core was seldom quiet, and the gain may be another "
				   "when it is; run again to see"));
		return;
	}
	add_caveat(verdict,
		   xasprintf("the core was seldom quiet, so the %.1f%% that was measured is "
			     "lowered to what was seen while it was",
			     100 * record->gain));
	record->gain -= excess;
	record->gain_low -= excess;
	record->gain_high -= excess;
}

static void weigh_states(const struct replication *replication, double quiet_gain,
			 struct verdict *verdict)
{
	struct verdict_record *record = &verdict->record;
	bool loses = false;

	for (enum core_state state = CORE_QUIET; state < CORE_ANY; state++) {
		if (state != verdict->state &&
		    replication_count(replication, state) < LAYOUTS_FOR_INTERVAL)
			continue;
		vec_push(&record->states, gain_in(replication, state));
		if (state == CORE_QUIET)
			quiet_gain = vec_last(&record->states)->gain;
		if (record->gain_low > SMALLEST_GAIN && vec_last(&record->states)->gain_high < 0) {
			add_caveat(verdict,
				   xasprintf("it is slower on a %s core, so it is not shipped",
					     state_names[state]));
			loses = true;
		}
	}
	if (verdict->state != CORE_QUIET)
		bound_headline(verdict, quiet_gain);
	record->improved = record->gain_low > SMALLEST_GAIN && !loses;
}

static void take_figures(const struct replication *replication, struct verdict *verdict)
{
	struct verdict_record *record = &verdict->record;
	struct state_gain headline = gain_in(replication, verdict->state);

	verdict->rival = find_rival(replication, verdict->state, &record->placement_gain);
	record->gain = headline.gain;
	record->gain_low = headline.gain_low;
	record->gain_high = headline.gain_high;
	record->cost = headline.cost;
	record->baseline_cost = headline.baseline_cost;
	record->control = 1 - control_ratio(replication, verdict->state);
	record->state = headline.state;
	record->layouts = replication_count(replication, verdict->state);
}

static bool is_baseline(const struct study *study, const struct version *version)
{
	const struct version *baseline = study_baseline(study);

	return versions_have_same_code(version, baseline) &&
	       version->function->object == baseline->function->object;
}

void verdict_reach(const struct study *study, const struct replication *replication,
		   const struct version *winner, double quiet_gain, struct verdict *verdict)
{
	struct verdict_record *record = &verdict->record;

	*verdict = (struct verdict){ .state = replication_best_state(replication) };
	take_figures(replication, verdict);
	record->explored_cost = NAN;
	record->placement = winner->placement;
	record->confirmed_by = record->layouts ? study->testbed->name : NULL;
	record->data = xstrdup(study->data);
	if (record->layouts < LAYOUTS_FOR_INTERVAL)
		add_caveat(verdict,
			   xstrdup("it was stopped before its winner was confirmed; --resume "
				   "goes on"));
	else
		weigh_states(replication, quiet_gain, verdict);
	record->improved &= !is_baseline(study, winner);
	record->too_noisy = !record->improved && record->gain_high > SMALLEST_GAIN &&
			    record->gain_high - record->gain_low > WIDEST_USEFUL_INTERVAL;
	vec_for_each(caveat, study->caveats)
		words_add(&record->caveats, *caveat);
	if (study->testbed->caveat.size)
		words_add(&record->caveats, buffer_text(&study->testbed->caveat));
}

static bool is_for_quiet_core(const struct verdict_record *record)
{
	return !record->state || equals(record->state, state_names[CORE_QUIET]);
}

/*
 * Nearly as good is enough, since keeping the higher of two figures would overstate the gain. But
 * it must be as sure, or a lucky figure from a noisy sitting would oust a solid one.
 */
bool verdict_supersedes(const struct verdict_record *later, const struct verdict_record *earlier)
{
	if (!earlier->improved || !later->improved)
		return !earlier->improved;
	if (is_for_quiet_core(earlier) != is_for_quiet_core(later))
		return is_for_quiet_core(later);
	return later->gain > earlier->gain - SMALLEST_GAIN &&
	       later->gain_low > earlier->gain_low - SMALLEST_GAIN;
}

static int prove(const struct study *study, const struct study *origin, const struct object *object,
		 struct verdict *verdict)
{
	bool is_from_start = verdict->record.improved && verdict->against;
	const struct space *space = (is_from_start ? origin : study)->space;
	double started = seconds_now();
	int err = check_object(space->input, object, space->rules.strict_memory);

	verdict->record.proof = (struct proof_record){ "equal",
						       is_from_start ? verdict->against
								     : "the input's machine code",
						       seconds_now() - started };
	return err;
}

static int log_origins(const struct study *study, const struct version *winner)
{
	struct origins_record record = { 0 };
	int err;

	vec_for_each(insn, &winner->code.origins) {
		vec_push(&record.offsets, insn->offset);
		vec_push(&record.origins, insn->origin);
	}
	err = recording_append(study->recorder->log, &record);
	schema_free(origins_record_schema(), &record);
	return err;
}

int verdict_log(const struct study *study, const struct version *winner, struct verdict *verdict)
{
	const struct study *origin = verdict->origin ?: study;
	struct object *object;
	int err;

	if (study->previous && !verdict_supersedes(&verdict->record, &study->previous->verdict)) {
		notice("nothing better was confirmed this time, so the run keeps its winner");
		return 0;
	}
	object = version_to_object(verdict->record.improved ? winner
							    : &study->baseline.at[verdict->rival]);
	for (size_t i = 0; i < origin->space->selected.count; i++)
		vec_push(&verdict->record.instructions, study_list_block(origin, winner, i));
	err = prove(study, origin, object, verdict);
	err = err ?: recording_add_winner(study->recorder->log, object);
	object_free(object);
	err = err ?: recording_append(study->recorder->log, &verdict->record);
	return err || !verdict->record.improved ? err : log_origins(study, winner);
}

void verdict_free(struct verdict *verdict)
{
	schema_free(verdict_record_schema(), &verdict->record);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/explanation.h"

#include <math.h>

#include "base/schema_table.h"

#define GAIN_TOLERANCE 0.04

static SCHEMA(change, FIELD(kind), FIELD(text), FIELD(gain), FIELD(rule, OPTIONAL));
SCHEMA(explanation, FIELD(function), FIELD(improved), FIELD(gain), FIELD(measured),
       FIELD(cpu, WHEN(measured)), FIELD(state, WHEN(measured)),
       STRUCT(baseline, judgement, WHEN(measured)), STRUCT(winner, judgement, WHEN(has_winner)),
       STRUCTS(changes, change), STRUCTS(lines, line_record), FIELD(lines_note, OPTIONAL),
       LIST(caveats), STRUCT(next, advice));

static void add_change(struct explanation *explanation, const char *kind, char *text, double gain)
{
	*vec_add(&explanation->changes) = (struct change){ kind, text, gain };
}

static void list_rules(const struct verdict_record *verdict, struct explanation *explanation)
{
	vec_for_each(rule, &verdict->rules) {
		if (rule->applied && equals(rule->name, "pipeline"))
			add_change(explanation, "pipeline", xstrdup("pipelining the loop"),
				   rule->gain);
		else if (rule->applied)
			add_change(explanation, "rule",
				   xasprintf("the rule `%s`, in %" PRIu64 " place%s", rule->name,
					     rule->applied, rule->applied == 1 ? "" : "s"),
				   rule->gain);
		if (rule->applied)
			vec_last(&explanation->changes)->rule = rule->name;
	}
}

static void list_changes(const struct run *run, struct explanation *explanation)
{
	const struct verdict_record *verdict = &run->verdict;
	double start_gain = run_has_other_start(run) ? run->starts.start_gain : 0;

	if (run->starts.functions.count > 1) {
		for (size_t i = 0; i < run->starts.functions.count; i++)
			add_change(
				explanation, "function",
				xasprintf("`%s`, with %.0f%% of the time; its run is function-%zu",
					  run->starts.functions.at[i].name,
					  100 * run->starts.functions.at[i].share, i + 1),
				run->starts.functions.at[i].gain);
		return;
	}
	if (run_has_other_start(run))
		add_change(explanation, "start",
			   xasprintf("another build, `%s`", run->starts.start), start_gain);
	add_change(explanation, "order", xstrdup("another order, with other registers"),
		   verdict->has_rules ? verdict->contributions.order
				      : 1 - (1 - verdict->gain) / (1 - start_gain));
	list_rules(verdict, explanation);
}

static void list_caveats(const struct run *run, struct explanation *explanation)
{
	const struct explanation_record *record = &run->explanation;
	double gain = 1 - record->winner.cost / record->baseline.cost;
	char *other = xasprintf("the experiments ran on %s, and the run on %s", record->cpu,
				run->header.host.cpu);

	if (!equals(record->cpu, run->header.host.cpu))
		words_add(&explanation->caveats, other);
	if (equals(record->state, "shared"))
		words_add(
			&explanation->caveats,
			"the core was shared with another thread, which takes ports and front end; "
			"on a quiet one a chain counts for more");
	free(other);
	if (record->has_winner && fabs(gain - run->verdict.gain) > GAIN_TOLERANCE) {
		other = xasprintf(
			"in ordo's own image, where the experiments ran, the winner gained "
			"%.1f%% and not the confirmed %.1f%%",
			100 * gain, 100 * run->verdict.gain);
		words_add(&explanation->caveats, other);
		free(other);
	}
}

struct explanation explanation_of(const struct run *run, const char *folder)
{
	const struct explanation_record *record = &run->explanation;
	struct explanation explanation = { run->header.function,
					   run->verdict.improved,
					   run->verdict.improved ? run->verdict.gain : 0,
					   run_has(run, RECORD_EXPLANATION),
					   record->cpu,
					   record->state,
					   .has_winner = record->has_winner,
					   .lines_note = record->lines_note };

	if (explanation.measured) {
		explanation.baseline = judgement_of(&record->baseline);
		list_caveats(run, &explanation);
	}
	if (explanation.has_winner)
		explanation.winner = judgement_of(&record->winner);
	vec_for_each(line, &record->lines)
		vec_push(&explanation.lines, line);
	if (explanation.improved)
		list_changes(run, &explanation);
	explanation.next = advice_for(run, folder,
				      explanation.has_winner ? &explanation.winner
				      : explanation.measured ? &explanation.baseline
							     : NULL);
	return explanation;
}

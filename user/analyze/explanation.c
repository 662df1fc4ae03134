// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/explanation.h"

#include <math.h>

#include "base/schema_table.h"
#include "opt/reshape.h"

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

static const char *const shape_words[RESHAPE_KIND_COUNT] = {
	[RESHAPE_SELECT] = "computing both sides of a branch and selecting one",
	[RESHAPE_INVARIANTS] = "computing before a loop what does not change in it",
	[RESHAPE_REBASE] = "merging a loop's pointers and counters into one index",
	[RESHAPE_UNROLL] = "unrolling a loop",
	[RESHAPE_REGROUP] = "regrouping a reduction, so that the next iteration waits less",
	[RESHAPE_BRANCH] = "turning a conditional move into a branch",
	[RESHAPE_LAYOUT] = "placing a block right after the one that leads to it",
	[RESHAPE_DUPLICATE] = "giving a block its own copy of the next",
	[RESHAPE_SINK] = "moving work into the side of a branch that needs it",
	[RESHAPE_HOIST] = "starting one side of a branch before the branch",
	[RESHAPE_AHEAD] = "beginning a loop's later iterations early",
	[RESHAPE_REPLICATE] = "repeating a loop's body, each copy with its exits",
	[RESHAPE_ALIGN] = "aligning a loop or the target of a jump",
};

/* NULL if it is no move on loops or branches. */
static const char *shape_in_words(const char *name)
{
	for (enum reshape_kind kind = 0; kind < RESHAPE_KIND_COUNT; kind++)
		if (equals(reshape_name(kind), name))
			return shape_words[kind];
	return NULL;
}

static void add_rule(struct explanation *explanation, const struct rule_record *rule)
{
	const char *shape = shape_in_words(rule->name);

	if (equals(rule->name, "pipeline"))
		add_change(explanation, "pipeline", xstrdup("pipelining the loop"), rule->gain);
	else if (shape && rule->applied == 1)
		add_change(explanation, "shape", xstrdup(shape), rule->gain);
	else if (shape)
		add_change(explanation, "shape",
			   xasprintf("%s (%" PRIu64 " times)", shape, rule->applied), rule->gain);
	else
		add_change(explanation, "rule",
			   xasprintf("the rule `%s`, in %" PRIu64 " place%s", rule->name,
				     rule->applied, rule->applied == 1 ? "" : "s"),
			   rule->gain);
	vec_last(&explanation->changes)->rule = xstrdup(rule->name);
}

char *explanation_rewrite_name(size_t index)
{
	return xasprintf("rewrite %zu", index + 1);
}

static void print_sequence(const struct words *instructions, struct buffer *text)
{
	buffer_printf(text, "`");
	vec_for_each(instruction, instructions)
		buffer_printf(text, "%s%s", instruction == instructions->at ? "" : "; ",
			      *instruction);
	buffer_printf(text, "`");
}

static void add_rewrite(struct explanation *explanation, const struct synthesised_rule *rule,
			size_t index)
{
	char *name = explanation_rewrite_name(index);
	struct buffer text = { 0 };

	buffer_printf(&text, "synthesised %s, in %zu place%s: ", name, rule->offsets.count,
		      rule->offsets.count == 1 ? "" : "s");
	if (rule->after.count)
		print_sequence(&rule->after, &text);
	else
		buffer_printf(&text, "nothing");
	buffer_printf(&text, " instead of ");
	print_sequence(&rule->before, &text);
	add_change(explanation, "synthesis", (char *)text.bytes, rule->gain);
	vec_last(&explanation->changes)->rule = name;
}

static void list_rules(const struct verdict_record *verdict, struct explanation *explanation)
{
	vec_for_each(rule, &verdict->rules)
		if (rule->applied)
			add_rule(explanation, rule);
	for (size_t i = 0; i < verdict->synthesis.rules.count; i++)
		add_rewrite(explanation, &verdict->synthesis.rules.at[i], i);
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

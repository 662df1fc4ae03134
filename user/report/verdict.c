// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/verdict.h"

#include <math.h>
#include <stdio.h>

#define LABEL "  %-14s"

static void print_claim(const struct verdict_record *verdict, const char *noun)
{
	if (!isfinite(verdict->gain_low)) {
		printf("The best has not been measured again, so no gain is claimed.\n");
		return;
	}
	if (verdict->improved)
		printf("The best %s is faster than the baseline", noun);
	else if (verdict->too_noisy)
		printf("This machine is too noisy to tell whether any %s beats the baseline", noun);
	else
		printf("No %s is clearly faster than the baseline", noun);
	printf(": a gain of %.1f%% (99%% interval %.1f%% to %.1f%%)", 100 * verdict->gain,
	       100 * verdict->gain_low, 100 * verdict->gain_high);
	if (verdict->state)
		printf(" on a %s core", verdict->state);
	printf(".\n");
}

static void print_state(const struct state_gain *state, const char *unit)
{
	char *label = xasprintf("%s core", state->state);

	printf(LABEL "%.1f%% (%.1f%% to %.1f%%)", label, 100 * state->gain, 100 * state->gain_low,
	       100 * state->gain_high);
	if (!isnan(state->cost))
		printf(": %.2f against %.2f %s", state->cost, state->baseline_cost, unit);
	printf(", from %" PRIu64 " samples\n", state->samples);
	free(label);
}

static void print_confirmation(const struct verdict_record *verdict)
{
	if (verdict->confirmed_by) {
		printf(LABEL "%s", "confirmed by", verdict->confirmed_by);
		if (verdict->layouts)
			printf(", over %u layout%s", verdict->layouts,
			       verdict->layouts == 1 ? "" : "s");
		printf("\n");
	}
	if (verdict->data)
		printf(LABEL "%s\n", "data", verdict->data);
	if (verdict->proof.verdict)
		printf(LABEL "%s to %s, in %.2f s\n", "proved", verdict->proof.verdict,
		       verdict->proof.against, verdict->proof.seconds);
	if (verdict->inputs)
		printf(LABEL "%u input%s\n", "verified on", verdict->inputs,
		       verdict->inputs == 1 ? "" : "s");
}

static void print_compiler(const struct compiler_record *compiler)
{
	if (!compiler->name)
		return;
	printf(LABEL "%s", "compiler", compiler->version ?: compiler->name);
	if (compiler->cpu)
		printf(" for %s", compiler->cpu);
	if (compiler->flags)
		printf(", with %s", compiler->flags);
	printf("\n");
}

void verdict_print(const struct summary *summary)
{
	const struct verdict_record *verdict = summary->best.verdict;

	if (!verdict) {
		printf("The best has not been measured again, so no gain is claimed.\n");
		return;
	}
	print_claim(verdict, summary->has_starts ? "version" : "order");
	vec_for_each(caveat, &verdict->caveats)
		printf(LABEL "%s\n", "caveat", *caveat);
	vec_for_each(state, &verdict->states)
		print_state(state, summary->unit);
	print_confirmation(verdict);
	print_compiler(summary->compiler);
	printf(LABEL "%s\n", "CPU", summary->cpu);
}

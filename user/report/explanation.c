// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/explanation.h"

#include <math.h>
#include <stdio.h>

#include "analyze/inquiry.h"
#include "base/path.h"

#define SOURCE_WIDTH 56
#define LEAST_LISTED_SHARE 0.01

/* A source file's bytes must not steer the terminal. */
static void print_source(const char *text, int width)
{
	int printed = 0;

	for (; *text; text++) {
		bool starts_character = ((u8)*text & 0xc0) != 0x80;

		if (starts_character && printed++ == width)
			break;
		putchar((u8)*text < ' ' || *text == 0x7f ? ' ' : *text);
	}
	if (*text)
		printf("...");
}

static void print_bound(const struct bound_record *bound, double cost)
{
	printf("  %-15s", equals(bound->name, LIMIT_FRONT_END) ? "front end" : bound->name);
	if (isnan(bound->cycles))
		printf("%16s  %s\n", "cannot tell", bound->text);
	else
		printf("%10.1f%5.0f%%  %s\n", bound->cycles, 100 * bound->cycles / cost,
		       bound->text);
}

static void print_citations(const struct bound_record *bound)
{
	bool is_chain = equals(bound->name, LIMIT_CHAIN);
	bool are_branches = equals(bound->name, LIMIT_MISPREDICTIONS);

	printf("\n  %10s%10s  %-44s%s\n",
	       is_chain	      ? "cycles"
	       : are_branches ? "taken"
			      : "",
	       "times", is_chain ? "the chain" : "instruction", "where");
	vec_for_each(citation, &bound->instructions) {
		if (are_branches)
			printf("  %9.0f%%", 100 * citation->figure);
		else if (is_chain)
			printf("  %10.1f", citation->figure);
		else
			printf("%12s", "");
		printf("%10.0f  %-43s ", citation->times, citation->text);
		if (citation->file)
			printf("%s:%u\n", name_of(citation->file), citation->line);
		else
			printf("%s\n", citation->place);
	}
}

static void print_judgement(const char *title, const struct judgement *judgement)
{
	const struct limits_record *limits = judgement->limits;

	printf("%s takes %.1f estimated cycles a call", title, limits->cost);
	if (isfinite(limits->instructions))
		printf(", for %.0f instructions", limits->instructions);
	printf(".\n%s\n", judgement->text);
	if (limits->bounds.count)
		printf("\n  %-15s%10s%6s  %s\n", "limit", "cycles", "share", "found from");
	vec_for_each(bound, &limits->bounds)
		print_bound(bound, limits->cost);
	vec_for_each(bound, &limits->bounds)
		if (bound->instructions.count && (judgement_is(judgement, bound->name) ||
						  equals(judgement->also ?: "", bound->name)))
			print_citations(bound);
	printf("\n");
}

static void print_changes(const struct explanation *explanation)
{
	if (!explanation->improved) {
		printf("Nothing was changed, since the run has confirmed no gain.\n\n");
		return;
	}
	printf("The winner's confirmed gain is %.1f%%. Roughly, it comes from:\n\n",
	       100 * explanation->gain);
	vec_for_each(change, &explanation->changes)
		if (isfinite(change->gain))
			printf("  %6.1f%%  %s\n", 100 * change->gain, change->text);
		else
			printf("  untimed  %s\n", change->text);
	printf("\n");
}

static void print_words(const char *label, const struct words *words, bool *is_first)
{
	for (size_t i = 0; i < words->count; i++) {
		if (*is_first)
			printf("%24s", "");
		printf("%s%s%s", *is_first ? "" : i ? ", " : "; ", i ? "" : label, words->at[i]);
		*is_first = false;
	}
}

static void print_cause(const struct change *change)
{
	printf("%24sby %s", "", equals(change->kind, "shape") ? change->text : change->rule);
	if (isfinite(change->gain))
		printf(", which gave %.1f%% in all", 100 * change->gain);
	printf("\n");
}

static void print_line(const struct explanation *explanation, const struct line_record *line)
{
	bool is_first = true;

	printf("  %9.0f", line->baseline);
	if (isfinite(line->winner))
		printf("%9.0f", line->winner);
	printf("  %s:%u  ", name_of(line->file), line->line);
	print_source(line->text ?: "", SOURCE_WIDTH);
	printf("\n");
	print_words("fewer: ", &line->removed, &is_first);
	print_words("more: ", &line->added, &is_first);
	if (!is_first)
		printf("\n");
	vec_for_each(change, &explanation->changes)
		if (change->rule && words_have(&line->rules, change->rule))
			print_cause(change);
}

static void print_lines(const struct explanation *explanation)
{
	if (explanation->lines.count)
		printf("Instructions that run in a call, by source line:\n\n  %9s%s\n", "baseline",
		       isfinite(explanation->lines.at[0]->winner) ? "   winner" : "");
	vec_for_each(line, &explanation->lines)
		print_line(explanation, *line);
	if (explanation->lines.count)
		printf("\n");
	if (explanation->lines_note)
		printf("%s\n\n", explanation->lines_note);
}

static void print_advice(const struct advice *advice)
{
	if (advice->command)
		printf("Next: %s\n", advice->command);
	printf("%s\n", advice->text);
}

void explanation_print(const struct explanation *explanation)
{
	print_judgement("The baseline", &explanation->baseline);
	if (explanation->has_winner)
		print_judgement("The winner", &explanation->winner);
	vec_for_each(caveat, &explanation->caveats)
		printf("Caveat: %s.\n\n", *caveat);
	print_changes(explanation);
	print_lines(explanation);
	print_advice(&explanation->next);
}

static void print_function(const struct function_explanation *function)
{
	const struct function_result *result = function->result;
	const struct explanation *own = &function->explanation;

	printf("%5.1f%%", 100 * result->share);
	if (result->kept)
		printf("%7.1f%%", 100 * result->gain);
	printf("%*s%s", result->kept ? 2 : 10, "", result->demangled ?: result->name);
	if (function->has_run)
		printf(" (%s)", function->run->folder);
	printf("\n");
	if (result->reason)
		printf("%18s%s\n", "", result->reason);
	if (own->measured)
		printf("%18sbaseline: %s\n", "", own->baseline.text);
	if (own->has_winner)
		printf("%18swinner: %s\n", "", own->winner.text);
}

void explanation_print_program(const struct program_explanation *program)
{
	const struct program_gain *whole = &program->result.program;
	size_t unlisted = 0;

	printf(" share    gain  function\n");
	vec_for_each(function, &program->functions)
		if (function->has_run || function->result->share >= LEAST_LISTED_SHARE)
			print_function(function);
		else
			unlisted++;
	if (unlisted)
		printf("%16s... and %zu more\n", "", unlisted);
	if (whole->runs)
		printf("\nThe whole program's gain is %.1f%% (%.1f%% to %.1f%%).\n\n",
		       100 * whole->gain, 100 * whole->gain_low, 100 * whole->gain_high);
	else
		printf("\nThe program stays as it is.\n\n");
	print_advice(&program->next);
}

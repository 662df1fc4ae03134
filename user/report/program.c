// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/program.h"

#include <math.h>
#include <stdio.h>

#include "timing/replication.h"

#define LEAST_LISTED_SHARE 0.01

static void print_function(const struct function_result *function)
{
	printf("%5.1f%%", 100 * function->share);
	if (function->gain)
		printf("%7.1f%%%7.1f%%", 100 * function->gain, 100 * fmax(function->flags_gain, 0));
	printf("%*s%s", function->gain ? 2 : 18, "", function->demangled ?: function->name);
	if (function->gain && function->start)
		printf(", from %s", function->start);
	if (function->reason)
		printf(": %s", function->reason);
	if (function->reason && !function->gain && function->replay_gain_low > SMALLEST_GAIN)
		printf("; %s has a gain of %.1f%% on captured calls", function->run,
		       100 * function->replay_gain);
	printf("\n");
}

static void print_verdict(const struct program_gain *program)
{
	if (!program->runs) {
		printf("Nothing was found that the program confirms, so it stays as it is.\n");
		return;
	}
	printf("The program %s: a gain of %.1f%% (%.1f%% to %.1f%%) over %" PRIu64
	       " runs of each.\n",
	       program->gain_low > 0 ? "is faster" : "is not clearly faster", 100 * program->gain,
	       100 * program->gain_low, 100 * program->gain_high, program->runs);
	printf(program->output_varies
		       ? "Its output varies from run to run, so only its exit status was compared.\n"
		       : "Its output is the same.\n");
}

void program_result_print(const struct program_result *result, const char *folder)
{
	size_t unlisted = 0;

	printf("\n share    gain   flags  function\n");
	vec_for_each(function, &result->functions)
		if (function->run || function->share >= LEAST_LISTED_SHARE)
			print_function(function);
		else
			unlisted++;
	if (unlisted)
		printf("%24s... and %zu more in %s/" PROGRAM_RESULT_FILE "\n", "", unlisted,
		       folder);
	printf("\n");
	print_verdict(&result->program);
	if (result->store)
		printf("%s has the new code. Commit it, and build again with 'ordo cc'.\n",
		       result->store);
	if (result->patched)
		printf("%s has %s.\n", result->patched,
		       result->program.runs ? "the new code" : "the old code, unchanged");
}

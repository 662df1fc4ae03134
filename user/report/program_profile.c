// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/program_profile.h"

#include "base/path.h"

#define FEW_SAMPLES 50

static void print_function(const struct hot_function *function, FILE *out)
{
	fprintf(out, "%5.1f%%  %5" PRIu64 "  %s", 100 * function->share, function->calls,
		function->demangled ?: function->name);
	if (function->size)
		fprintf(out, " in %s", name_of(function->file));
	if (function->blocks.count)
		fprintf(out, "; block +%#x has %.1f%%", function->blocks.at->offset,
			100 * function->blocks.at->share);
	if (function->reason)
		fprintf(out, "\n%15s%s: %s", "",
			function->captured ? "some calls left out" : "not captured",
			function->reason);
	fprintf(out, "\n");
}

void program_profile_print(const struct program_profile *profile, FILE *out)
{
	fprintf(out,
		"%s ran for %.2f s: %" PRIu64 " samples, and %" PRIu64 " more in system calls.\n",
		profile->program, profile->seconds, profile->samples, profile->kernel_samples);
	if (!profile->functions.count)
		return;
	fprintf(out, "\n share  calls  function\n");
	vec_for_each(function, &profile->functions)
		print_function(function, out);
	fprintf(out,
		"\nFunctions with %.1f%% of the samples are captured, and their calls replay.\n",
		100 * profile->captured_share);
}

void program_profile_warn(const struct program_profile *profile)
{
	const char *name = profile->program;

	if (profile->was_ended)
		notice("%s had not finished, so it was ended; --limit sets how long it may run",
		       name);
	else if (profile->signal)
		notice("%s died of signal %u (%s); the recording has what came before", name,
		       profile->signal, strsignal((int)profile->signal));
	if (profile->has_children)
		notice("%s started other processes, which were not recorded; if one of them does the "
		       "work, record that one",
		       name);
	if (profile->samples < FEW_SAMPLES)
		notice("%s computed too briefly for a profile; give it work for a second or more",
		       name);
}

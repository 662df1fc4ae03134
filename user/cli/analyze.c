// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/input.h"
#include "report/analysis.h"
#include "report/terminal.h"

#define MOST_CLUSTERS 100

static int analyze(struct invocation *invocation)
{
	u32 clusters = option_number(invocation, "clusters", DEFAULT_CLUSTERS);
	struct analysis analysis = { 0 };
	struct profile profile;
	int err = profile_open(invocation->operands.at[0], &profile);

	err = err ?: analysis_of(&profile, clusters, &analysis);
	if (!err && option_given(invocation, "json")) {
		schema_print(analysis_schema(), &analysis);
	} else if (!err) {
		terminal_print_summary(profile.run, &profile.ranking);
		analysis_print(&analysis);
	}
	analysis_free(&analysis);
	profile_close(&profile);
	return err;
}

static const struct option_group analyze_group = {
	"Output", (const struct option_spec[]){ { "clusters", OPTION_NUMBER, "K",
						  "for k-means (default 15)", 1, MOST_CLUSTERS },
						JSON_OPTION,
						{ 0 } }
};

static const struct command command_analyze = {
	"analyze",
	"RUN",
	"Give a run's statistics, and say why its fast orders are fast",
	"  ordo analyze run\n"
	"  ordo analyze run --json | jq .findings\n",
	1,
	1,
	{ &analyze_group },
	analyze,
};
REGISTER_COMMAND(command_analyze);

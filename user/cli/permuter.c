// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/permuter.h"

#include "cli/commands.h"
#include "driver/permuter.h"
#include "report/permuter_files.h"

#define MOST_SAMPLES 10000000
#define MOST_CALLS 1000000000

static const struct option_spec permuter_options[] = {
	{ "IR-file", OPTION_TEXT, "FILE", "the LLVM IR to measure" },
	{ "output-dir", OPTION_TEXT, "DIR", "the folder for the results" },
	{ "target-function-symbol", OPTION_TEXT, "NAME", "the function to reorder and time" },
	{ "prep-function-symbol", OPTION_TEXT, "NAME", "the function that sets up the data" },
	{ "target-basic-block", OPTION_TEXT, "LIST", "the blocks, as -view-mbb numbers them" },
	{ "papi-event-list", OPTION_TEXT, "LIST", "the events to count" },
	{ "num-exp", OPTION_NUMBER, "N", "samples of each schedule (default 10)", 1, MOST_SAMPLES },
	{ "exp-iters", OPTION_NUMBER, "N", "calls in each sample (default 2000)", 1, MOST_CALLS },
	{ "prep-iters", OPTION_NUMBER, "N", "calls before each sample (default 100)", 0,
	  MOST_CALLS },
	{ "randomDF", OPTION_FLAG, NULL,
	  "visit the schedules in random order, as ordo always does" },
	{ "view-mbb", OPTION_FLAG, NULL, "first print the function's blocks" },
	{ "v", OPTION_FLAG, NULL, "print the ordo commands that do the work" },
	{ "help", OPTION_FLAG, NULL, "print this" },
	{ 0 }
};

static const struct translation {
	const char *theirs, *ours, *otherwise;
	bool is_for_show;
} translations[] = {
	{ "target-function-symbol", "--function", .is_for_show = true },
	{ "target-basic-block", "--block", .is_for_show = true },
	{ "prep-function-symbol", "--prepare" },
	{ "papi-event-list", "--events" },
	{ "num-exp", "--samples", "10" },
	{ "exp-iters", "--calls", "2000" },
	{ "prep-iters", "--warmup", "100" },
	{ "backend", "--backend" },
	{ "core", "--core" },
};

bool permuter_knows(const char *word)
{
	const char *name = word + strspn(word, "-");
	size_t length = strcspn(name, "=");

	for (const struct option_spec *spec = permuter_options; spec->name && name > word; spec++)
		if (strlen(spec->name) == length && starts_with(name, spec->name))
			return true;
	return false;
}

static int run_command(char **words)
{
	return commands_run(commands_find(words[0]), words + 1);
}

static void translate(const struct invocation *invocation, struct permuter_job *job)
{
	for (const struct translation *each = translations;
	     each < translations + ARRAY_SIZE(translations); each++) {
		struct words *words =
			each->is_for_show ? &job->function_options : &job->measuring_options;
		const char *value = option_text(invocation, each->theirs);

		if (!value || !*value)
			continue;
		words_add(words, each->ours);
		words_add(words, value);
	}
}

static int measure_and_convert(const struct invocation *invocation)
{
	struct permuter_job job = { option_text(invocation, "IR-file"),
				    option_text(invocation, "output-dir"),
				    .shows_blocks = option_given(invocation, "view-mbb"),
				    .prints_commands = option_given(invocation, "v"),
				    .run_command = run_command };
	u32 rows = option_number(invocation, "num-exp", 0);
	struct profile profile;
	int err;

	translate(invocation, &job);
	err = permuter_measure(&job, &profile);
	err = err ?: permuter_files_write(&profile, rows, job.folder);
	profile_close(&profile);
	words_free(&job.function_options);
	words_free(&job.measuring_options);
	return err;
}

static int permute(struct invocation *invocation)
{
	int err;

	if (option_given(invocation, "help")) {
		command_print_help(invocation->command);
		return 0;
	}
	err = option_require(invocation, "IR-file");
	err = err ?: option_require(invocation, "output-dir");
	err = err ?: option_require(invocation, "target-function-symbol");
	for (size_t i = 0; i < ARRAY_SIZE(translations) && !err; i++)
		if (translations[i].otherwise)
			err = invocation_default(invocation, translations[i].theirs,
						 translations[i].otherwise);
	return err ?: measure_and_convert(invocation);
}

static const struct option_group permuter_group = { "SchedulePermuter's, with one dash or two",
						    permuter_options };

static const struct option_group own_group = {
	"As for 'ordo explore'",
	(const struct option_spec[]){ { "backend", OPTION_TEXT, "NAME", "how to measure" },
				      { "core", OPTION_TEXT, "N", "the CPU to measure on" },
				      { 0 } }
};

const struct command command_permuter = {
	"permuter",
	"-IR-file FILE -output-dir DIR -target-function-symbol NAME",
	"Take SchedulePermuter's options and write its files",
	"  ordo -IR-file kernel.ll -output-dir out -target-function-symbol compute -num-exp 20\n"
	"  ordo permuter --IR-file kernel.ll --output-dir out --target-function-symbol compute\n",
	0,
	0,
	{ &permuter_group, &own_group },
	permute,
};
REGISTER_COMMAND(command_permuter);

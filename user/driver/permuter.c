// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/permuter.h"

#include <stdio.h>

#define RUN_FOLDER "ordo-run"

/* Runs `ordo explore` into `run`, or `ordo show` if that is NULL. */
static int delegate(const struct permuter_job *job, const char *run)
{
	struct words words = { 0 };
	int err;

	words_add(&words, run ? "explore" : "show");
	vec_for_each(word, &job->function_options)
		words_add(&words, *word);
	if (run) {
		vec_for_each(word, &job->measuring_options)
			words_add(&words, *word);
		words_split(&words, "--force --output", ' ');
		words_add(&words, run);
	}
	words_add(&words, "--");
	words_add(&words, job->ir_file);
	for (size_t i = 0; i < words.count && job->prints_commands; i++)
		fprintf(stderr, "%s %s%s", i ? "" : "ordo", words.at[i],
			words.at[i + 1] ? "" : "\n");
	err = job->run_command(words.at);
	words_free(&words);
	return err;
}

int permuter_measure(const struct permuter_job *job, struct profile *profile)
{
	char *run = xasprintf("%s/" RUN_FOLDER, job->folder);
	int err = job->shows_blocks ? delegate(job, NULL) : 0;

	*profile = (struct profile){ 0 };
	err = err ?: delegate(job, run);
	err = err ?: profile_open(run, profile);
	free(run);
	return err;
}

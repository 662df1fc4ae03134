// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/ab.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/progress.h"
#include "base/random.h"
#include "base/words.h"
#include "timing/replication.h"

/* Stretches of the run stand for layouts, so that a gain that comes and goes widens the interval.
 */
#define STRETCHES 10
#define SHELL_LETTERS "|&;<>()$`*?[]{}~#!\n"
#define SHOWN_ERROR_BYTES 400

struct side {
	const char *command;
	struct words argv;
	double timeout;
};

/* What the runs of one side came to. */
struct series {
	u64 first_output; /* hashed */
	bool output_varies;
	VEC(double) seconds;
};

static bool needs_shell(const char *command)
{
	command += strspn(command, " \t");
	return strpbrk(command, SHELL_LETTERS) || memchr(command, '=', strcspn(command, " \t"));
}

/* A shell's start takes time, so either both get one or neither does. */
static int side_init(struct side *side, const struct ab_options *options, int number)
{
	*side = (struct side){ options->commands[number], .timeout = options->timeout };
	if (!side->command[strspn(side->command, " \t\n")])
		return fail(EDOM, "the %s command is empty", number ? "new" : "old");
	if (needs_shell(options->commands[0]) || needs_shell(options->commands[1])) {
		words_split(&side->argv, "/bin/sh -c", ' ');
		words_add(&side->argv, side->command);
	} else {
		words_split_quoted(&side->argv, side->command);
	}
	return 0;
}

/* The alarm is for a program that closes its output and goes on. */
static int start(const void *argument)
{
	const struct side *side = argument;

	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	alarm((unsigned int)fmin(side->timeout + 2, INT32_MAX));
	return process_exec(side->argv.at);
}

static int report_failure(const struct side *side, struct process_result *run, double seconds)
{
	struct buffer *errors = &run->errors;

	while (errors->size && errors->bytes[errors->size - 1] == '\n')
		buffer_truncate(errors, errors->size - 1);
	if (run->timed_out || seconds > side->timeout)
		return fail(ETIMEDOUT, "'%s' does not end within %g s; raise --timeout",
			    side->command, side->timeout);
	if (errors->size)
		notice("%s",
		       buffer_text(errors) + errors->size - MIN(errors->size, SHOWN_ERROR_BYTES));
	if (WIFSIGNALED(run->status))
		return fail(ECHILD, "'%s' is killed: %s", side->command,
			    strsignal(WTERMSIG(run->status)));
	if (WEXITSTATUS(run->status) == PROCESS_MISSING)
		return fail(ENOENT, "'%s' is not found; a program in this folder needs ./",
			    side->command);
	return fail(ECHILD, "'%s' exits with status %d; if that is as it should be, add '|| true'",
		    side->command, WEXITSTATUS(run->status));
}

static int run_command(void *context, int number, struct process_result *run)
{
	const struct side *side = (const struct side *)context + number;
	double started = seconds_now();
	bool succeeded = process_call(start, side, side->timeout, run);

	return (succeeded && !run->timed_out) || stop_requested()
		       ? 0
		       : report_failure(side, run, seconds_now() - started);
}

/* Ctrl-C reaches the command too, and is no fault of its. */
static int run_once(const struct ab_turns *turns, struct series *both, int side)
{
	struct process_result run = { 0 };
	double started = seconds_now();
	int err = turns->run(turns->context, side, &run);
	double seconds = seconds_now() - started;
	u64 output = XXH3_64bits(run.output.bytes, run.output.size);
	struct series *series = &both[side];

	process_result_free(&run);
	if (err || stop_requested())
		return stop_requested() ? -EINTR : err;
	if (!series->seconds.count)
		series->first_output = output;
	series->output_varies |= output != series->first_output;
	vec_push(&series->seconds, seconds);
	return 0;
}

static double share_done(const struct ab_turns *turns, u64 runs, double started)
{
	if (turns->runs)
		return (double)runs / (double)turns->runs;
	return fmin(fmax((seconds_now() - started) / turns->budget, (double)runs / AB_MOST_RUNS),
		    (double)runs / AB_LEAST_RUNS);
}

/* The first pair only warms the caches. Each two pairs take both orders, in a random turn. */
static int run_pairs(const struct ab_turns *turns, struct series *both, u64 *runs)
{
	struct progress progress = progress_start("pairs of runs");
	struct random random = { getpid() };
	double started = seconds_now(), done = 0;
	int err = run_once(turns, both, 0) ?: run_once(turns, both, 1);

	for (bool first = false; !err && done < 1;) {
		first = *runs % 2 ? !first : random_below(&random, 2);
		err = run_once(turns, both, first) ?: run_once(turns, both, !first);
		*runs += !err;
		done = share_done(turns, *runs, started);
		progress_update(&progress, fmin(done, 1), *runs, NULL);
	}
	progress_finish(&progress);
	if (err != -EINTR)
		return err;
	return *runs < AB_LEAST_RUNS ? fail(EINTR, "stopped before there were enough runs") : 0;
}

static struct interval gain_of(const double *old, const double *new, size_t runs)
{
	double *logs = xcalloc(runs, sizeof(*logs)), figures[STRETCHES], errors[STRETCHES];
	size_t stretches = MIN(runs, STRETCHES);
	struct interval ratio;

	for (size_t i = 0; i < runs; i++)
		logs[i] = log(new[i] / old[i]);
	for (size_t i = 0; i < stretches; i++) {
		size_t first = i * runs / stretches, end = (i + 1) * runs / stretches;
		struct estimate estimate = estimate_of(logs + first, end - first);

		figures[i] = estimate.cost;
		errors[i] = estimate.error;
	}
	free(logs);
	ratio = interval_over_layouts(figures, errors, stretches);
	return gain_from_ratio(
		(struct interval){ exp(ratio.mean), exp(ratio.low), exp(ratio.high) });
}

static void sum_up(struct series *sides, struct ab_result *result)
{
	result->gain = gain_of(sides[0].seconds.at + 1, sides[1].seconds.at + 1, result->runs);
	for (int i = 0; i < 2; i++)
		result->seconds[i] = estimate_of(sides[i].seconds.at + 1, result->runs).cost;
	result->output_varies = sides[0].output_varies;
	result->has_same_output = !sides[0].output_varies && !sides[1].output_varies &&
				  sides[0].first_output == sides[1].first_output;
}

int ab_take_turns(const struct ab_turns *turns, struct ab_result *result)
{
	struct series both[2] = { 0 };
	int err;

	*result = (struct ab_result){ 0 };
	stop_catch_signals();
	err = run_pairs(turns, both, &result->runs);
	if (!err)
		sum_up(both, result);
	for (int i = 0; i < 2; i++)
		vec_free(&both[i].seconds);
	return err;
}

int ab_compare(const struct ab_options *options, struct ab_result *result)
{
	struct side sides[2] = { 0 };
	int err = side_init(&sides[0], options, 0) ?: side_init(&sides[1], options, 1);

	err = err
		      ?: ab_take_turns(&(struct ab_turns){ run_command, sides, options->budget,
							   options->runs },
				       result);
	for (int i = 0; i < 2; i++)
		words_free(&sides[i].argv);
	return err;
}

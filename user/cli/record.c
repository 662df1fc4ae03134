// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/record.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/input.h"
#include "report/program_profile.h"

#define DEFAULT_LIMIT_SECONDS 600

static void print_profile(const struct invocation *invocation, const struct recording *recording,
			  FILE *out)
{
	if (option_given(invocation, "json"))
		schema_print(program_profile_schema(), &recording->profile);
	else
		program_profile_print(&recording->profile, out);
	program_profile_warn(&recording->profile);
}

static int record(struct invocation *invocation)
{
	const char *path = option_text(invocation, "output");
	struct tracee_options options = {
		invocation->operands.at, option_seconds(invocation, "limit", DEFAULT_LIMIT_SECONDS),
		option_given(invocation, "json") ? STDERR_FILENO : STDOUT_FILENO
	};
	struct recording recording = { 0 };
	int status, err = option_require(invocation, "output");

	err = err ?: record_job(&options, path, &recording);
	if (!err) {
		print_profile(invocation, &recording, stderr);
		notice("%s holds the program's memory, which may be secret, so only you can read it",
		       path);
	}
	status = err || recording.profile.was_ended ? 0 : (int)recording.profile.exit_status;
	recording_free(&recording);
	/* A command's own errors have only two statuses, and the program's may be any. */
	if (status)
		exit(status);
	return err;
}

static const struct option_group record_group = {
	"Options",
	(const struct option_spec[]){
		{ "output", OPTION_TEXT, "RECORDING", "the file to write", .letter = 'o' },
		{ "limit", OPTION_DURATION, "TIME",
		  "end the program after this long (default 10m)" },
		{ "json", OPTION_FLAG, NULL,
		  "print JSON, and send the program's output to standard error" },
		{ 0 } }
};

static const struct command command_record = {
	"record",
	"-o RECORDING -- COMMAND...",
	"Find a program's hot functions, and capture real calls of them",
	"  ordo record -o app.rec -- ./app input.dat\n"
	"  ordo record -o server.rec --limit 30s --json -- ./server\n",
	1,
	ANY_NUMBER,
	{ &record_group },
	record
};
REGISTER_COMMAND(command_record);

static int replay(struct invocation *invocation)
{
	struct recording recording;
	int err = replay_job(invocation->operands.at[0], &recording);

	if (!err)
		print_profile(invocation, &recording, stdout);
	recording_free(&recording);
	return err;
}

static const struct option_group replay_group = { "Output", (const struct option_spec[]){
								    JSON_OPTION, { 0 } } };

static const struct command command_replay = {
	"replay",
	"RECORDING",
	"Check that a recording's calls give their results, and list its functions",
	"  ordo replay app.rec\n",
	1,
	1,
	{ &replay_group },
	replay
};
REGISTER_COMMAND(command_replay);

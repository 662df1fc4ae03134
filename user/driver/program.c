// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/program.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input_guard.h"
#include "base/path.h"
#include "driver/keep.h"
#include "driver/program_job.h"
#include "driver/record.h"
#include "store/store.h"

/* A program that takes longer than this part of the budget is ended. */
#define RECORDING_SHARE 0.25
#define LEAST_RECORDING_SECONDS 2.0
/* However long the program takes to confirm in, this much of the budget is for searching. */
#define LEAST_SEARCH_SHARE 0.4

static int prepare_folder(struct program_job *job)
{
	char *result = path_from(job->folder, PROGRAM_RESULT_FILE);
	int err = 0;

	if (log_exists(job->folder))
		err = fail(EEXIST, "%s has the run of a kernel; choose another folder",
			   job->session.folder);
	else if (!access(result, F_OK) && !job->session.replaces)
		err = fail(
			EEXIST,
			"%s has a run already; choose another folder, or replace it with --force",
			job->session.folder);
	err = err ?: make_folders(job->folder);
	if (!err)
		remove_if_regular(result);
	free(result);
	return err;
}

/* Before the budget is spent. */
static int check_patch_path(const char *path)
{
	char *folder = folder_of(path);
	struct stat status;
	bool exists = !stat(path, &status);
	int err = 0;

	if (exists && S_ISDIR(status.st_mode))
		err = fail(EISDIR, "%s is a folder; give --patch the name of a file", path);
	else if ((!exists || S_ISREG(status.st_mode)) && access(folder, W_OK | X_OK))
		err = fail_errno("cannot create %s in the folder %s", path, folder);
	free(folder);
	return err;
}

/* The file that is patched need not be the one that the command names. */
static void guard_files(const struct recording *recording)
{
	vec_for_each(function, &recording->profile.functions)
		input_guard_add(function->file ?: "");
	vec_for_each(word, &recording->command) {
		char *path = path_from(recording->directory, *word);

		input_guard_add(path);
		free(path);
	}
}

static int record(struct program_job *job, const char *path)
{
	double limit = RECORDING_SHARE * (job->tune.deadline - job->session.started);
	struct tracee_options options = { job->options->command,
					  fmax(limit, LEAST_RECORDING_SECONDS),
					  open("/dev/null", O_WRONLY | O_CLOEXEC) };
	struct recording recording;
	int err = record_job(&options, path, &recording);

	program_input_stop_copying(&job->input);
	close(options.output);
	recording_free(&recording);
	if (!err)
		notice("%s/" PROGRAM_RECORDING_FILE
		       " holds the program's memory, which may be secret, "
		       "so only you can read it",
		       job->session.folder);
	return err;
}

static int check_recording(const struct program_job *job)
{
	const struct recording *recording = &job->program.recording;
	const struct program_profile *profile = &recording->profile;

	if (stop_requested())
		return fail(EINTR, "stopped while %s was recorded", profile->program);
	if (!recording->command.count)
		return fail(EBADMSG, "%s lacks its command; record the program again",
			    job->program.path);
	if (profile->signal && !profile->was_ended)
		return fail(ECHILD, "%s dies of signal %u (%s); give it a run that ends normally",
			    profile->program, profile->signal, strsignal((int)profile->signal));
	if (profile->was_ended)
		notice("%s did not end by itself, so nothing can be confirmed in it or kept; give it "
		       "a fixed amount of work, or a larger --budget",
		       profile->program);
	if (profile->has_children)
		notice("%s started other processes, which were not recorded; if one of them does the "
		       "work, give that one",
		       profile->program);
	guard_files(recording);
	return job->options->patch ? input_guard_check(job->options->patch) : 0;
}

static int open_program(struct program_job *job)
{
	const struct program_options *options = job->options;
	char *own = path_from(job->folder, PROGRAM_RECORDING_FILE);
	int err = program_input_open(&job->input, options->command, job->folder);

	if (!err && options->command)
		err = record(job, own);
	err = err
		      ?: recorded_program_open(&job->program, options->recording ?: own,
					       options->database);
	free(own);
	return err ?: check_recording(job);
}

static void warn_if_unseen(const char *store, const struct recorded_unit *unit)
{
	char *found = store_find();

	if (!found || !same_file(found, store))
		notice("a compilation in %s does not find %s; set ORDO_STORE to it for the build",
		       unit->command->directory, store);
	free(found);
}

static int keep_for_unit(struct program_job *job, struct program_function *function,
			 const char *store, const struct recorded_unit *unit)
{
	int before = directory_enter(unit->command->directory), err = MIN(before, 0);
	char *path = NULL;

	err = err
		      ?: keep_run_for(function->folder, store,
				      unit->command->compilation.sources.at[0], &path);
	if (!err && !job->result->store) {
		job->result->store = xstrdup(store);
		warn_if_unseen(store, unit);
	}
	if (!err && !words_have(&function->result->entries, path))
		words_add(&function->result->entries, path);
	directory_return(before);
	free(path);
	return err;
}

static int keep_all(struct program_job *job)
{
	char *found = store_find(), *store = path_from(NULL, found ?: STORE_NAME);
	int err = 0;

	for_each_remaining(function, job)
	{
		int own = 0;

		vec_for_each(unit, &function->recorded.units)
			own = own ?: keep_for_unit(job, function, store, *unit);
		function->result->kept = function->result->entries.count;
		err = err ?: own;
	}
	free(store);
	free(found);
	return err;
}

static int write_patch(struct program_job *job)
{
	VEC(struct candidate_function) candidates = { 0 };
	struct buffer file = { 0 }, why_not = { 0 };
	struct stat status = { .st_mode = 0777 };
	int err = 0;

	for_each_remaining(function, job) * vec_add(&candidates) =
		(struct candidate_function){ &function->recorded, function->folder };
	if (!candidates.count)
		file = buffer_clone(&job->patched->object->file);
	else if (!program_trial_patch(job->patched, candidates.at, candidates.count, &file,
				      &why_not))
		err = fail(ENOTSUP, "cannot patch %s: %s", job->patched->path,
			   buffer_text(&why_not));
	stat(job->patched->path, &status);
	err = err ?: buffer_write_file(&file, job->options->patch, status.st_mode & 0777);
	for_each_remaining(function, job) function->result->kept |= !err;
	job->result->patched = err ? NULL : xstrdup(job->options->patch);
	buffer_free(&file);
	buffer_free(&why_not);
	vec_free(&candidates);
	return err;
}

static int write_result(struct program_job *job)
{
	char *path = path_from(job->folder, PROGRAM_RESULT_FILE), *text;
	json_t *json;
	int err;

	vec_for_each(function, &job->result->functions) {
		function->gain = function->reason ? 0 : function->gain;
		if (!function->reason && !function->kept)
			function->reason =
				xstrdup(function->source
						? "it could not be stored"
						: "it has no source to store it for; give --patch");
	}
	json = schema_encode(program_result_schema(), job->result);
	text = json_dumps(json, JSON_LAYOUT);
	err = buffer_write_file(&(struct buffer){ (u8 *)text, strlen(text) }, path, 0666);
	json_decref(json);
	free(text);
	free(path);
	return err;
}

static int carry_out(struct program_job *job)
{
	double budget = job->tune.deadline - job->session.started;
	double deadline = fmax(job->tune.deadline - program_confirm_seconds(job),
			       seconds_now() + LEAST_SEARCH_SHARE * budget);
	int err = program_plan(job, deadline), stored;

	if (err)
		return err;
	job->result->command = xstrdup(job->program.recording.profile.program);
	job->result->program =
		(struct program_gain){ .seconds = job->program.recording.profile.seconds,
				       .same_output = true };
	program_search(job, deadline);
	program_confirm(job);
	stored = keep_all(job);
	if (job->options->patch)
		err = job->patched
			      ? write_patch(job)
			      : fail(ENOENT, "no hot function is captured, so there is no file "
					     "to patch; 'ordo replay' gives the reasons");
	return write_result(job) ?: stored ?: err;
}

int program_job(const struct program_options *options,
		const struct session_options *session_options, struct tune_options tune,
		struct program_result *result)
{
	struct program_job job = { options, *session_options,
				   tune,    path_from(NULL, session_options->folder),
				   { -1 },  .result = result };
	int err;

	*result = (struct program_result){ 0 };
	err = prepare_folder(&job);
	if (!err && options->patch)
		err = check_patch_path(options->patch);
	err = err ?: open_program(&job);
	err = err ?: carry_out(&job);
	vec_for_each(function, &job.functions) {
		recorded_function_close(&function->recorded);
		free(function->folder);
	}
	vec_free(&job.functions);
	recorded_program_close(&job.program);
	program_input_close(&job.input);
	free(job.backend);
	free(job.folder);
	return err;
}

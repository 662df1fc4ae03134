// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The build's command always runs first, for its messages, its status and its other files. If it
 * has several sources or links, it is then taken apart. No list of a compiler's options is whole,
 * so the parts are trusted only if they give the command's own output, byte for byte.
 */
#include "driver/cc.h"

#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

#include "base/path.h"
#include "base/process.h"
#include "driver/cc_unit.h"
#include "store/store.h"

#define OUTPUT_MAX_BYTES ((size_t)4 << 30)

struct cc_job {
	struct compilation whole;
	char *store, *scratch;
	VEC(struct compilation) parts; /* the sources with entries, compiled into `scratch` */
	struct words relink;	       /* the command with their objects in their places */
};

static int run_compiler(char *const *argv, int *status)
{
	pid_t child;

	errno = posix_spawnp(&child, argv[0], NULL, NULL, argv, environ);
	if (errno)
		return fail_errno("cannot run %s", argv[0]);
	*status = process_wait(child);
	return 0;
}

static bool writes_to(const struct words *command, const char *path)
{
	struct process_result result;
	struct words argv = { 0 };
	bool has_succeeded;

	words_add_all(&argv, command);
	words_add(&argv, "-w");
	if (!words_have(command, path)) {
		words_add(&argv, "-o");
		words_add(&argv, path);
	}
	has_succeeded = process_run(argv.at, COMPILER_SECONDS, &result);
	process_result_free(&result);
	words_free(&argv);
	return has_succeeded;
}

static bool is_output_of(const struct compilation *whole, const char *source, const char *path)
{
	char *output = compilation_output(whole, source);
	struct buffer own = { 0 }, other = { 0 };
	bool is_same = !access(output, R_OK) && !access(path, R_OK) &&
		       !buffer_read_file(&own, output, OUTPUT_MAX_BYTES) &&
		       !buffer_read_file(&other, path, OUTPUT_MAX_BYTES) &&
		       own.size == other.size &&
		       !memcmp(buffer_text(&own), buffer_text(&other), own.size);

	buffer_free(&own);
	buffer_free(&other);
	free(output);
	return is_same;
}

static void replace_input(struct words *words, const char *old, const char *new)
{
	vec_for_each(word, words) {
		if (word == words->at || !equals(*word, old) || equals(word[-1], "-include"))
			continue;
		free(*word);
		*word = xstrdup(new);
	}
}

static bool add_part(struct cc_job *job, const char *source)
{
	char *object = xasprintf("%s/part-%zu.o", job->scratch, job->parts.count);
	struct compilation *part = vec_add(&job->parts);
	bool is_right;

	compilation_isolate(&job->whole, source, object, part);
	replace_input(&job->relink, source, object);
	is_right = writes_to(&part->words, object) && (job->whole.product == PRODUCT_PROGRAM ||
						       is_output_of(&job->whole, source, object));
	free(object);
	return is_right;
}

/* A library may have its own name in it. */
static bool links_alike(const struct cc_job *job)
{
	const char *source = job->whole.sources.at[0];
	char *output = compilation_output(&job->whole, source);
	char *trial = path_from(job->scratch, name_of(output));
	bool is_alike = writes_to(&job->relink, trial) && is_output_of(&job->whole, source, trial);

	free(trial);
	free(output);
	return is_alike;
}

/* Returns why no entry can be used, or NULL. */
static const char *take_apart(struct cc_job *job)
{
	bool is_right = true;

	job->scratch = xasprintf("%s/ordo-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(job->scratch))
		return "no folder can be made in TMPDIR";
	compilation_add_words_without_lists(&job->whole, &job->relink);
	vec_for_each(source, &job->whole.sources)
		is_right = is_right && (!store_has(job->store, *source) || add_part(job, *source));
	if (is_right && (job->whole.product == PRODUCT_OBJECT || links_alike(job)))
		return NULL;
	return "this command gives another result in parts; compile its source alone, with -c";
}

/* In the objects that the command left, or nowhere if there is an obstacle. */
static int serve_in_place(const struct cc_job *job, const char *obstacle)
{
	int err = 0;

	vec_for_each(source, &job->whole.sources) {
		char *object = compilation_output(&job->whole, *source);
		struct compilation alone;
		bool has_graft;

		compilation_isolate(&job->whole, *source, object, &alone);
		err = err ?: cc_unit_use_store(&alone, job->store, obstacle, &has_graft);
		compilation_free(&alone);
		free(object);
	}
	return err;
}

static int serve_and_link(const struct cc_job *job)
{
	bool has_any = false, has_graft = false;
	int err = 0;

	vec_for_each(part, &job->parts) {
		err = err ?: cc_unit_use_store(part, job->store, NULL, &has_graft);
		has_any |= has_graft;
	}
	return err || !has_any ? err : cc_run_again(&job->relink, "-w");
}

static int serve(struct cc_job *job)
{
	const struct compilation *whole = &job->whole;
	const char *obstacle =
		whole->is_for_lto ? "with -flto the linker makes the code; add -fno-lto" : NULL;
	bool has_graft;

	if (whole->product == PRODUCT_OBJECT && whole->sources.count == 1)
		return cc_unit_use_store(whole, job->store, obstacle, &has_graft);
	obstacle = obstacle ?: take_apart(job);
	return obstacle || whole->product == PRODUCT_OBJECT ? serve_in_place(job, obstacle)
							    : serve_and_link(job);
}

static void remove_outputs(const struct compilation *compilation)
{
	vec_for_each(source, &compilation->sources) {
		char *path = compilation_output(compilation, *source);

		remove_if_regular(path);
		free(path);
	}
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

static void job_free(struct cc_job *job)
{
	/* Some flags make a compiler write other files beside an object. */
	if (job->scratch)
		nftw(job->scratch, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	free(job->scratch);
	words_free(&job->relink);
	vec_for_each(part, &job->parts)
		compilation_free(part);
	vec_free(&job->parts);
	compilation_free(&job->whole);
	free(job->store);
}

int cc_compile(char *const *argv, int *status)
{
	struct cc_job job = { .store = store_find() };
	int err = run_compiler(argv, status);

	compilation_parse(argv, &job.whole);
	if (!err && !*status && store_serves(job.store, &job.whole)) {
		err = serve(&job);
		if (err)
			remove_outputs(&job.whole);
	}
	job_free(&job);
	return err;
}

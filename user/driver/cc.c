// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The build's command always runs first, for its messages, its status and its other files. If it
 * links, it leaves no objects: then the sources with entries are compiled alone, and it runs again
 * with their objects in their places.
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

struct cc_job {
	struct compilation compilation;
	char *store;
	struct buffer obstacle;
	/* Of one that links. */
	char *scratch;
	size_t objects;
	struct words relink;
	bool has_graft;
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

static bool makes_one_object(const struct compilation *compilation)
{
	return compilation->product == PRODUCT_OBJECT && compilation->sources.count == 1;
}

static void find_obstacle(const struct compilation *compilation, struct buffer *obstacle)
{
	const char *flag = compilation_find_entangling(compilation);

	if (compilation->is_for_lto)
		buffer_printf(obstacle, "with -flto the linker makes the code; add -fno-lto");
	else if (flag && !makes_one_object(compilation))
		buffer_printf(obstacle, "with %s its source must be compiled alone, with -c", flag);
}

static int serve_unit(struct cc_job *job, const struct compilation *unit, bool *has_graft)
{
	return cc_unit_use_store(unit, job->store, (const char *)job->obstacle.bytes, has_graft);
}

static int serve_compiled(struct cc_job *job, const char *source)
{
	const struct compilation *whole = &job->compilation;
	char *object = compilation_output(whole, source);
	struct compilation alone;
	bool has_graft;
	int err;

	compilation_isolate(whole, source, object, &alone);
	err = serve_unit(job, makes_one_object(whole) ? whole : &alone, &has_graft);
	compilation_free(&alone);
	free(object);
	return err;
}

static int make_scratch(struct cc_job *job)
{
	job->scratch = xasprintf("%s/ordo-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	compilation_add_words_without_lists(&job->compilation, &job->relink);
	if (!mkdtemp(job->scratch))
		return fail_errno("cannot create %s; set TMPDIR to a folder", job->scratch);
	return 0;
}

static void replace_word(struct words *words, const char *old, const char *new)
{
	vec_for_each(word, words) {
		if (word == words->at || !equals(*word, old) || equals(word[-1], "-include"))
			continue;
		free(*word);
		*word = xstrdup(new);
	}
}

static int serve_linked(struct cc_job *job, const char *source)
{
	int err = job->scratch ? 0 : make_scratch(job);
	char *object = xasprintf("%s/%zu.o", job->scratch, job->objects++);
	struct compilation alone;
	bool has_graft = false;

	compilation_isolate(&job->compilation, source, object, &alone);
	err = err ?: cc_run_again(&alone.words, "-w") ?: serve_unit(job, &alone, &has_graft);
	if (has_graft)
		replace_word(&job->relink, source, object);
	job->has_graft |= has_graft;
	compilation_free(&alone);
	free(object);
	return err;
}

static int serve_sources(struct cc_job *job)
{
	const struct compilation *compilation = &job->compilation;
	int err = 0;

	find_obstacle(compilation, &job->obstacle);
	vec_for_each(source, &compilation->sources) {
		if (err || !store_has(job->store, *source))
			continue;
		err = compilation->product == PRODUCT_PROGRAM && !job->obstacle.size
			      ? serve_linked(job, *source)
			      : serve_compiled(job, *source);
	}
	return err || !job->has_graft ? err : cc_run_again(&job->relink, "-w");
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
	buffer_free(&job->obstacle);
	compilation_free(&job->compilation);
	free(job->store);
}

int cc_compile(char *const *argv, int *status)
{
	struct cc_job job = { .store = store_find() };
	int err = run_compiler(argv, status);

	compilation_parse(argv, &job.compilation);
	if (!err && !*status && job.store && job.compilation.product != PRODUCT_OTHER) {
		err = serve_sources(&job);
		if (err)
			remove_outputs(&job.compilation);
	}
	job_free(&job);
	return err;
}

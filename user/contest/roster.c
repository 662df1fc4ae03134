// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/roster.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/progress.h"
#include "toolchain/flags.h"

#define SELECTIVE "-fschedule-insns -fselective-scheduling -fselective-scheduling2"
#define UNFUSED "-ffp-contract=off"
/* Of the compilers that go by names such as gcc-13. */
#define OLDEST_VERSION 7
#define NEWEST_VERSION 30

static const struct toolchain {
	const char *cc, *flags;
	bool takes_ir; /* it differs in code generation, which is all that IR gets */
} toolchains[] = {
	{ "clang", "-O1", true },
	{ "clang", "-O2", true },
	{ "clang", "-O3", true },
	{ "clang", "-O3 -mllvm -enable-misched=false", true },
	{ "clang", "-O3 -mllvm -misched=ilpmax", true },
	{ "clang", "-O3 -mllvm -misched=ilpmin", true },
	{ "clang", "-O3 -mllvm -pre-RA-sched=list-ilp", true },
	{ "clang", "-O3 -mllvm -post-RA-scheduler", true },
	{ "clang", "-O3 -mllvm -polly" },
	{ "gcc", "-O2" },
	{ "gcc", "-O3" },
	{ "gcc", "-O3 " SELECTIVE },
	{ "gcc", "-O3 " SELECTIVE " -fsel-sched-pipelining" },
	{ "icx", "-O3 -fp-model=precise" },
};

static const char *keep(struct roster *roster, const char *text)
{
	words_add(&roster->strings, text);
	return *vec_last(&roster->strings);
}

static bool is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool names_input(const char *word)
{
	static const char *const suffixes[] = { ".c",  ".i", ".cc", ".cpp", ".cxx", ".ll",
						".bc", ".s", ".S",  ".asm", ".o" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (*word != '-' && ends_with(word, suffixes[i]))
			return true;
	return false;
}

/* The real path of a program on the PATH, or NULL. The caller frees it. */
static char *locate(const char *program)
{
	struct words folders = { 0 };
	char *found = NULL;

	if (strchr(program, '/'))
		return access(program, X_OK) == 0 ? realpath(program, NULL) : NULL;
	words_split(&folders, getenv("PATH") ?: "", ':');
	for (size_t i = 0; i < folders.count && !found; i++) {
		char *path = xasprintf("%s/%s", *folders.at[i] ? folders.at[i] : ".", program);

		found = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
		free(path);
	}
	words_free(&folders);
	return found;
}

static char *locate_compiler(const char *cc)
{
	return locate(equals(cc, "clang") ? compile_clang() : cc);
}

static bool is_installed(const char *cc)
{
	char *path = locate_compiler(cc);
	bool found = path;

	free(path);
	return found;
}

int roster_add_own(struct roster *roster, const char *text)
{
	struct recipe recipe = { keep(roster, text), .shows_errors = true };
	struct buffer flags = { 0 };
	struct words words = { 0 };
	size_t files = 0;

	if (names_input(text) && is_file(text))
		words_add(&words, text);
	else
		words_split_quoted(&words, text);
	for (size_t i = 0; i < words.count; i++) {
		if (names_input(words.at[i]) && !(i && equals(words.at[i - 1], "-include"))) {
			recipe.file = keep(roster, words.at[i]);
			files++;
		} else if (i == 0 && *words.at[i] != '-') {
			recipe.cc = keep(roster, words.at[i]);
		} else {
			flags_print_quoted(&flags, words.at[i]);
		}
	}
	recipe.flags = keep(roster, buffer_text(&flags));
	vec_push(&roster->recipes, recipe);
	buffer_free(&flags);
	words_free(&words);
	if (files > 1 || !(recipe.cc || recipe.file || *recipe.flags))
		return fail(EDOM,
			    "--with takes a compiler, flags and at most one file, as in "
			    "'gcc -O3 fast.c', not '%s'",
			    text);
	if (recipe.file && !is_file(recipe.file))
		return fail(ENOENT, "--with: there is no file %s", recipe.file);
	if (recipe.cc && !is_installed(recipe.cc))
		return fail(ENOENT,
			    "--with: '%s' is no installed compiler; flags begin with a dash, and a "
			    "file's name ends in .c, .ll, .s or .o",
			    recipe.cc);
	return 0;
}

static void add_toolchain(struct roster *roster, const char *cc, const char *flags)
{
	char *name = xasprintf("%s %s", cc, flags);

	*vec_add(&roster->recipes) = (struct recipe){ keep(roster, name), keep(roster, cc), flags };
	free(name);
}

/* `known` has the real paths of those that are listed. */
static void list_if_new(struct words *compilers, const char *cc, struct words *known)
{
	char *path = locate_compiler(cc);

	if (path && !words_have(known, path)) {
		words_add(known, path);
		words_add(compilers, cc);
	}
	free(path);
}

void roster_list_compilers(struct words *compilers, const char *except)
{
	static const char *const families[] = { "gcc", "clang" };
	struct words known = { 0 }, excepted = { 0 };

	if (except)
		list_if_new(&excepted, except, &known);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		list_if_new(compilers, families[i], &known);
	for (int version = NEWEST_VERSION; version >= OLDEST_VERSION; version--) {
		for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
			char *cc = xasprintf("%s-%d", families[i], version);

			list_if_new(compilers, cc, &known);
			free(cc);
		}
	}
	words_free(&known);
	words_free(&excepted);
}

static void add_other_versions(struct roster *roster)
{
	struct words compilers = { 0 };

	roster_list_compilers(&compilers, NULL);
	vec_for_each(cc, &compilers)
		if (strchr(*cc, '-'))
			add_toolchain(roster, *cc, "-O3");
	words_free(&compilers);
}

static int keep_only(struct roster *roster, size_t first, const char *only)
{
	struct words items = { 0 };
	size_t kept = first;
	int err = 0;

	if (!equals(only, "none"))
		words_split(&items, only, ',');
	vec_for_each(item, &items) {
		size_t i = first;

		while (i < roster->recipes.count && !strcasestr(roster->recipes.at[i].name, *item))
			i++;
		if (!err && (i == roster->recipes.count || !**item))
			err = fail(EDOM,
				   "--only: no installed contender for this file has '%s' in its "
				   "name; give words such as gcc, polly or misched, or none",
				   *item);
	}
	for (size_t i = first; i < roster->recipes.count; i++) {
		bool is_wanted = false;

		vec_for_each(item, &items)
			is_wanted |= strcasestr(roster->recipes.at[i].name, *item) != NULL;
		if (is_wanted)
			roster->recipes.at[kept++] = roster->recipes.at[i];
	}
	roster->recipes.count = kept;
	words_free(&items);
	return err;
}

int roster_add_installed(struct roster *roster, const struct contest *contest, const char *only)
{
	size_t first = roster->recipes.count;
	bool has_source = contest_has_source(contest);

	for (const struct toolchain *one = toolchains; one < toolchains + ARRAY_SIZE(toolchains);
	     one++)
		if (has_source ? is_installed(one->cc) : one->takes_ir && contest_has_ir(contest))
			add_toolchain(roster, one->cc, one->flags);
	if (has_source)
		add_other_versions(roster);
	return only ? keep_only(roster, first, only) : 0;
}

/* gcc fuses a multiplication with any later addition, and clang only within one expression. */
static void enter_unfused(struct contest *contest, struct recipe recipe)
{
	char *name = xasprintf("%s " UNFUSED, recipe.name);
	char *flags = xasprintf("%s " UNFUSED, recipe.flags);

	recipe.name = name;
	recipe.flags = flags;
	if (!contender_is_verified(contest_enter(contest, &recipe)))
		contender_free(contest->contenders.at[--contest->contenders.count]);
	free(name);
	free(flags);
}

static bool has_entered(const struct contest *contest, const char *name)
{
	vec_for_each(contender, &contest->contenders)
		if (equals((*contender)->name, name))
			return true;
	return false;
}

void roster_enter(const struct roster *roster, struct contest *contest)
{
	struct progress progress = progress_start("builds");

	for (size_t i = 0; i < roster->recipes.count; i++) {
		const struct recipe *recipe = &roster->recipes.at[i];

		progress_update(&progress, (double)i / (double)roster->recipes.count, i, NULL);
		if (!has_entered(contest, recipe->name) &&
		    contest_enter(contest, recipe)->standing == STANDING_WRONG &&
		    !recipe->shows_errors && starts_with(recipe->cc, "gcc"))
			enter_unfused(contest, *recipe);
	}
	progress_finish(&progress);
}

void roster_free(struct roster *roster)
{
	vec_free(&roster->recipes);
	words_free(&roster->strings);
}

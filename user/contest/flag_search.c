// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/flag_search.h"

#include <math.h>

#include "base/process.h"
#include "contest/flag_catalogue.h"
#include "contest/roster.h"
#include "toolchain/flags.h"

/* A change is kept if it gains this much, which rough timing can tell. */
#define WORTHWHILE 0.99
/* Each change that a compiler has tried counts as this much of a loss, so that others get turns. */
#define FATIGUE 0.015
/* A compiler may overrun the time for building by this share of it. */
#define PATIENCE 0.15
/* The first flags gain more than a search would in their time, so they get this share on top. */
#define FEW_BUILDS 20
#define OVERTIME 0.75

/* One compiler's best flags so far. */
struct walker {
	const char *cc; /* as users call it */
	bool is_users;
	enum compiler_family family;
	const char *flags[FLAG_TOPICS];
	double ratio;
	size_t next;	/* in the catalogue */
	size_t untried; /* changes that are left since it last gained */
	u32 tries;
};

struct proposal {
	struct walker *walker, changed;
};

struct flag_search {
	struct starts *starts;
	struct words compilers;
	VEC(struct walker) walkers; /* the user's compiler first */
	struct words users_flags;   /* those that came with its command included */
	struct buffer carried;	    /* what other compilers need beside --cflags */
	struct words tried, strings;

	struct proposal proposals[MOST_BATCHED];
	struct recipe recipes[MOST_BATCHED];
	size_t proposed;
};

static void append_flags(struct buffer *text, const char *flags)
{
	if (flags && *flags)
		buffer_printf(text, "%s%s", text->size ? " " : "", flags + strspn(flags, " "));
}

static bool is_own_family(const struct flag_search *search, const struct walker *walker)
{
	return walker->family == search->walkers.at->family;
}

/* One that a user could type. A later flag overrides an earlier one. */
static void print_command(const struct flag_search *search, const struct walker *walker,
			  const char *flags, struct buffer *command)
{
	const struct contest *contest = &search->starts->contest;
	const char *march = contest->compile.march ?: "native";

	append_flags(command, walker->cc);
	if (!strstr(flags, "-march=") && !strstr(walker->cc, "-march=") &&
	    !strstr(contest->compile.cflags ?: "", "-march=") &&
	    (contest->compile.march || contest_has_source(contest)))
		buffer_printf(command, " -march=%s", march);
	append_flags(command, contest->compile.cflags);
	append_flags(command, flags);
}

static const char *keep(struct flag_search *search, struct buffer *text)
{
	words_add(&search->strings, buffer_text(text));
	buffer_free(text);
	return *vec_last(&search->strings);
}

static struct recipe write_recipe(struct flag_search *search, const struct walker *walker)
{
	bool is_own = is_own_family(search, walker);
	struct buffer name = { 0 }, flags = { 0 }, command = { 0 };

	append_flags(&name, walker->cc);
	append_flags(&flags, walker->is_users ? NULL : buffer_text(&search->carried));
	append_flags(&flags, admission_contraction(&search->starts->admission, is_own));
	for (int topic = 0; topic < FLAG_TOPICS; topic++) {
		append_flags(&name, walker->flags[topic]);
		append_flags(&flags, walker->flags[topic]);
	}
	print_command(search, walker, buffer_text(&flags), &command);
	return (struct recipe){ keep(search, &name), walker->is_users ? NULL : walker->cc,
				keep(search, &flags),
				.kind = is_own ? START_OWN_FAMILY : START_OTHER_FAMILY,
				.command = keep(search, &command) };
}

static void try_proposals(struct flag_search *search, double deadline)
{
	double ratios[MOST_BATCHED];

	starts_enter_batch(search->starts, search->recipes, search->proposed, deadline, ratios);
	for (size_t i = 0; i < search->proposed; i++) {
		const struct proposal *proposal = &search->proposals[i];
		struct walker *walker = proposal->walker;

		if (!(ratios[i] < WORTHWHILE * walker->ratio))
			continue;
		memcpy(walker->flags, proposal->changed.flags, sizeof(walker->flags));
		walker->ratio = ratios[i];
		walker->untried = flag_catalogue_size();
	}
	search->proposed = 0;
}

/* It is tried once there is one for each CPU. */
static void propose(struct flag_search *search, struct walker *walker, enum flag_topic topic,
		    const char *flags, double deadline)
{
	struct proposal *proposal = &search->proposals[search->proposed];
	struct recipe *recipe = &search->recipes[search->proposed];

	*proposal = (struct proposal){ walker, *walker };
	proposal->changed.flags[topic] = flags;
	*recipe = write_recipe(search, &proposal->changed);
	if (words_have(&search->tried, recipe->name))
		return;
	words_add(&search->tried, recipe->name);
	if (++search->proposed >= batch_width())
		try_proposals(search, deadline);
}

void flag_search_enter_plain(struct flag_search *search, double deadline)
{
	static const char *const levels[] = { "-O2", "-O3" };

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		vec_for_each(walker, &search->walkers)
			propose(search, walker, FLAG_LEVEL, levels[i], deadline);
	try_proposals(search, deadline);
}

/* Vectors are passed in other registers without the extension that has them. */
static bool may_lower_cpu(const struct flag_search *search, const char *flags)
{
	const struct signature *signature =
		&search->starts->contest.contenders.at[0]->function->signature;

	return signature->known && signature->returns != TYPE_VECTOR &&
	       !strchr(signature->parameters, PARAMETER_VECTOR) &&
	       admission_allows_flags(&search->starts->admission, flags);
}

static bool applies(const struct flag_search *search, const struct walker *walker,
		    const struct flag_choice *choice)
{
	if (!(choice->families & BIT(walker->family)) ||
	    walker->flags[choice->topic] == choice->flags)
		return false;
	if (!contest_has_source(&search->starts->contest) && !choice->takes_ir)
		return false;
	if (choice->yields_to && flags_find(&search->users_flags, choice->yields_to))
		return false;
	return choice->topic != FLAG_CPU || may_lower_cpu(search, choice->flags);
}

static double score(const struct walker *walker)
{
	return walker->untried ? walker->ratio * (1 + FATIGUE * walker->tries) : INFINITY;
}

static bool has_time(const struct starts *starts)
{
	double overtime = starts->builds < FEW_BUILDS ? OVERTIME : 0;

	return starts_can_go_on(starts) &&
	       seconds_now() < starts->deadline + overtime * (starts->deadline - starts->started);
}

void flag_search_run(struct flag_search *search)
{
	const struct starts *starts = search->starts;
	double deadline =
		starts->deadline + (OVERTIME + PATIENCE) * (starts->deadline - starts->started);

	while (has_time(starts)) {
		struct walker *walker = search->walkers.at;
		struct flag_choice choice;

		vec_for_each(other, &search->walkers)
			walker = score(other) < score(walker) ? other : walker;
		if (!isfinite(score(walker)))
			break;
		choice = flag_catalogue_at(walker->next++ % flag_catalogue_size());
		walker->untried--;
		if (!applies(search, walker, &choice))
			continue;
		walker->tries++;
		propose(search, walker, choice.topic, choice.flags, deadline);
	}
	if (has_time(starts))
		try_proposals(search, deadline);
}

/* Flags that came with the user's command, and protections that the compiler adds unasked. */
static void carry_flags(struct flag_search *search, const struct compiler *compiler)
{
	const struct compile_options *options = &search->starts->contest.compile;
	struct words carried = { 0 };

	for (size_t i = 1; i < compiler->command.count; i++)
		if (carried.count || *compiler->command.at[i] == '-')
			words_add(&carried, compiler->command.at[i]);
	words_add_all(&search->users_flags, &carried);
	flags_parse(options->cflags ?: "", &search->users_flags);
	if (carried.count && options->march)
		buffer_printf(&search->carried, "-march=%s", options->march);
	if (compiler->family == COMPILER_GCC)
		flags_append_protections(&carried, &compiler->effective);
	vec_for_each(flag, &carried)
		if (!starts_with(*flag, "-march=") ||
		    !(options->march || strstr(options->cflags ?: "", "-march=")))
			flags_print_quoted(&search->carried, *flag);
	words_free(&carried);
}

/* Its walk begins at the baseline, whose level is the last that it was given. */
static void add_users_compiler(struct flag_search *search, struct compiler *compiler)
{
	const struct contest *contest = &search->starts->contest;
	const char *level;

	compiler_init(compiler, contest->compile.cc);
	compiler_identify(compiler, &(struct words){ 0 });
	carry_flags(search, compiler);
	words_add(&search->tried, contest->contenders.at[0]->name);
	level = flags_find(&search->users_flags, "-O");
	*vec_add(&search->walkers) = (struct walker){
		compiler->name,
		true,
		compiler->family,
		{ [FLAG_LEVEL] = level ?: flag_catalogue_level(contest->compile.level ?: "2") },
		1,
		.untried = flag_catalogue_size()
	};
}

static void add_other_compiler(struct flag_search *search, const char *cc)
{
	struct walker walker = { cc, false, starts_with(cc, "gcc") ? COMPILER_GCC : COMPILER_CLANG,
				 .ratio = INFINITY };
	const char *refusal = admission_refuses_other_families(&search->starts->admission);

	if (refusal && !is_own_family(search, &walker))
		starts_leave_out(search->starts, &(struct recipe){ cc }, refusal);
	else
		vec_push(&search->walkers, walker);
}

struct flag_search *flag_search_create(struct starts *starts)
{
	struct flag_search *search = xcalloc(1, sizeof(*search));
	struct compiler users;

	search->starts = starts;
	add_users_compiler(search, &users);
	if (contest_has_source(&starts->contest))
		roster_list_compilers(&search->compilers, users.command.at[0]);
	vec_for_each(cc, &search->compilers)
		add_other_compiler(search, *cc);
	compiler_free(&users);
	return search;
}

const char *flag_search_carried(const struct flag_search *search)
{
	return buffer_text(&search->carried);
}

void flag_search_free(struct flag_search *search)
{
	words_free(&search->compilers);
	vec_free(&search->walkers);
	words_free(&search->users_flags);
	buffer_free(&search->carried);
	words_free(&search->tried);
	words_free(&search->strings);
	free(search);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The build's own object is the host if its code has the entries' keys and can take their code.
 * Otherwise the unit is compiled again with the flags that ordo adds when it tunes a source.
 */
#include "driver/cc_unit.h"

#include <stdio.h>

#include "base/path.h"
#include "base/process.h"
#include "emit/dispatch.h"
#include "emit/graft.h"
#include "emit/reach.h"
#include "object/annotation.h"
#include "object/elf.h"
#include "object/provenance.h"
#include "store/entry.h"
#include "store/key.h"
#include "store/store.h"
#include "target/target.h"
#include "toolchain/compile.h"

static const struct {
	const char *gcc, *clang; /* NULL if there is no such attempt */
} added_flags[] = {
	{ "", "" },
	{ "-ffunction-sections -fdata-sections -fno-ipa-ra",
	  "-ffunction-sections -fdata-sections" },
	{ "-ffunction-sections -fdata-sections -fno-ipa-ra -fno-ipa-stack-alignment" },
};

struct offer {
	const char *path;
	struct entry entry;
	struct object *cutting; /* NULL if the build rules it out */
	bool is_meant;		/* for this very unit, and not for another of its name */
	bool is_dispatched;	/* for its own CPU model alone */
	bool has_key, is_used;	/* in the last attempt */
	struct tuned_version version;
	size_t refused_in; /* the attempt that `why_not` is from; later ones know more */
	struct buffer why_not;
};

struct build {
	const struct compilation *compilation;
	const char *store;
	char *output;
	struct words paths;
	VEC(struct offer) offers;
	bool has_loss; /* an entry is not used, and that was reported */
	bool has_graft;
	/* For asking the compiler about the unit. The last two are filled when first needed. */
	struct compile_options options;
	struct object *described;
	struct buffer macros;
};

/* One compilation, with all that could be grafted into it. */
struct attempt {
	size_t number;
	struct object *object;
	size_t used;
};

static const char *field(const struct offer *offer, enum entry_field which)
{
	return offer->entry.fields[which];
}

static void read_offers(struct build *build)
{
	const char *model = getenv("ORDO_CPU");

	vec_for_each(path, &build->paths) {
		struct offer offer = { *path };
		int err = entry_read(*path, &offer.entry);

		build->has_loss |= err != 0;
		if (err || (model && *model && !equals(model, field(&offer, ENTRY_MODEL))))
			entry_free(&offer.entry);
		else
			vec_push(&build->offers, offer);
	}
}

static bool names_source(const struct build *build, const struct offer *offer)
{
	char *path = xasprintf("%s/../%s", build->store, field(offer, ENTRY_SOURCE));
	bool is_named = same_file(path, build->compilation->sources.at[0]);

	free(path);
	return is_named;
}

static bool allows_extensions(struct build *build, struct offer *offer)
{
	struct words needs = { 0 };

	words_split_quoted(&needs, field(offer, ENTRY_NEEDS));
	if (needs.count && !build->macros.size)
		compile_list_macros(&build->options, &build->macros);
	vec_for_each(macro, &needs)
		if (!offer->why_not.size && !strstr(buffer_text(&build->macros), *macro))
			buffer_printf(
				&offer->why_not,
				"it needs %s, which these flags do not allow without ORDO_DISPATCH=1",
				*macro);
	words_free(&needs);
	return !offer->why_not.size;
}

/* An edit can take back a restrict, say, and leave the compiler's code as it was. */
static bool keeps_promises(struct build *build, struct offer *offer)
{
	char *promises;

	if (!*field(offer, ENTRY_PROMISES))
		return true;
	if (!build->described &&
	    compile_file(build->compilation->sources.at[0], &build->options, &build->described))
		return refuse(&offer->why_not, "its source cannot be read for its types");
	promises = key_promises(build->described, field(offer, ENTRY_FUNCTION));
	if (!equals(promises, field(offer, ENTRY_PROMISES)))
		buffer_printf(&offer->why_not, "it was %s, and is now %s",
			      field(offer, ENTRY_PROMISES), promises);
	free(promises);
	return !offer->why_not.size;
}

static bool is_of_same_function(const struct offer *a, const struct offer *b)
{
	return equals(field(a, ENTRY_FUNCTION), field(b, ENTRY_FUNCTION));
}

static bool is_switched_on(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value && !equals(value, "0");
}

/* An entry that is out of date counts too, so that its CPU never gets another's code. */
static bool has_several_models(const struct build *build, const struct offer *offer)
{
	vec_for_each(other, &build->offers)
		if (is_of_same_function(other, offer) &&
		    !equals(field(other, ENTRY_MODEL), field(offer, ENTRY_MODEL)))
			return true;
	return false;
}

static bool suits_processors(struct build *build, struct offer *offer)
{
	struct tuned_version *version = &offer->version;

	offer->is_dispatched = is_switched_on("ORDO_DISPATCH") || has_several_models(build, offer);
	if (!offer->is_dispatched)
		return allows_extensions(build, offer);
	version->brand = field(offer, ENTRY_CPU);
	/* NOLINTNEXTLINE(cert-err34-c): a wrong number is merely a model that does not exist. */
	return sscanf(field(offer, ENTRY_MODEL), MODEL_FORMAT, &version->family, &version->model) ==
		       2 ||
	       refuse(&offer->why_not, "its CPU model is not understood");
}

static void prepare_offer(struct build *build, struct offer *offer, const struct object *object)
{
	bool is_there = reach_function(object, field(offer, ENTRY_FUNCTION));

	offer->is_meant = *field(offer, ENTRY_SOURCE) ? names_source(build, offer) : is_there;
	if (!is_there)
		buffer_printf(&offer->why_not, "it is gone or inlined");
	else if (suits_processors(build, offer) && keeps_promises(build, offer) &&
		 compile_assembly(offer->path, buffer_text(&offer->entry.assembly),
				  &offer->cutting))
		buffer_printf(&offer->why_not, "its text cannot be assembled");
	offer->version.cutting = offer->cutting;
}

/* Whether a copy of the entry, under another file name, is used. */
static bool has_used_twin(const struct build *build, const struct offer *offer)
{
	vec_for_each(other, &build->offers)
		if (other != offer && other->is_used && is_of_same_function(other, offer) &&
		    equals(field(other, ENTRY_MODEL), field(offer, ENTRY_MODEL)))
			return true;
	return false;
}

static void turn_down(struct offer *offer, const struct attempt *attempt,
		      const struct buffer *why_not)
{
	offer->is_used = false;
	if (attempt->number < offer->refused_in)
		return;
	buffer_truncate(&offer->why_not, 0);
	buffer_printf(&offer->why_not, "%s", buffer_text(why_not));
	offer->refused_in = attempt->number;
}

/* Only the compiler's code, before any function has changed, shows what callers count on. */
static void judge_offer(struct offer *offer, const struct object *host,
			const struct attempt *attempt)
{
	const char *function = field(offer, ENTRY_FUNCTION);
	struct buffer why_not = { 0 };
	char *key = key_of(host, function, &why_not);

	offer->has_key = key && equals(key, field(offer, ENTRY_KEY));
	if (offer->has_key)
		offer->is_used = (offer->is_dispatched ? dispatch_accepts : graft_is_possible)(
			host, offer->cutting, function, &why_not);
	else if (key)
		buffer_printf(&why_not, "its source, its compiler or its flags have changed");
	if (!offer->is_used)
		turn_down(offer, attempt, &why_not);
	buffer_free(&why_not);
	free(key);
}

/* Whether no earlier entry of its function is meant for the unit and has come to the same. */
static bool is_first_of_kind(const struct build *build, const struct offer *offer)
{
	for (const struct offer *other = build->offers.at; other < offer; other++)
		if (is_of_same_function(other, offer) && other->is_used == offer->is_used &&
		    (other->is_used || other->is_meant))
			return false;
	return true;
}

/* Puts in all entries of the first one's function. */
static void graft_function_of(struct build *build, const struct offer *first,
			      const struct object *host, struct attempt *attempt)
{
	const char *function = field(first, ENTRY_FUNCTION);
	struct tuned_versions versions = { 0 };
	struct buffer why_not = { 0 };
	struct object *grafted;

	vec_for_each(offer, &build->offers)
		if (offer->is_used && is_of_same_function(offer, first))
			vec_push(&versions, offer->version);
	grafted = first->is_dispatched
			  ? dispatch_graft(attempt->object, host, function, &versions, &why_not)
			  : graft_cutting(attempt->object, first->cutting, function, &why_not);
	vec_for_each(offer, &build->offers)
		if (!grafted && offer->is_used && is_of_same_function(offer, first))
			turn_down(offer, attempt, &why_not);
	if (grafted) {
		attempt->used += versions.count;
		SWAP(attempt->object, grafted);
	}
	object_free(grafted);
	buffer_free(&why_not);
	vec_free(&versions);
}

static struct attempt try_offers(struct build *build, const struct object *host, size_t number)
{
	struct attempt attempt = { number, object_clone(host) };

	vec_for_each(offer, &build->offers)
		offer->is_used = false;
	vec_for_each(offer, &build->offers)
		if (offer->cutting && !has_used_twin(build, offer))
			judge_offer(offer, host, &attempt);
	vec_for_each(offer, &build->offers)
		if (offer->is_used && is_first_of_kind(build, offer))
			graft_function_of(build, offer, host, &attempt);
	return attempt;
}

/* Only the first flags that are added bring the code closer to what was tuned. */
static bool may_gain_by(const struct build *build, size_t number)
{
	vec_for_each(offer, &build->offers)
		if (offer->cutting && !offer->is_used && !has_used_twin(build, offer) &&
		    (number == 1 || offer->has_key))
			return true;
	return false;
}

/* The flags that were added tell the grafter what the unit's callers assume. */
static int read_output(const struct build *build, const char *added, struct object **object)
{
	struct buffer file = { 0 }, provenance = { 0 };
	int err = buffer_read_file(&file, build->output, INPUT_MAX_BYTES);

	provenance_print(&(struct provenance){ "", "", "", added }, &provenance);
	annotation_add(&file, PROVENANCE_SECTION, &provenance);
	err = err ?: elf_read(build->output, &file, object);
	buffer_free(&provenance);
	buffer_free(&file);
	return err;
}

int cc_run_again(const struct words *command, const char *added)
{
	struct process_result result;
	struct words argv = { 0 };
	int err = 0;

	words_add_all(&argv, command);
	words_split_quoted(&argv, added);
	if (!process_run(argv.at, COMPILER_SECONDS, &result))
		err = fail(EIO, "%s fails when it is run again with '%s': %s", argv.at[0], added,
			   buffer_text(&result.errors));
	process_result_free(&result);
	words_free(&argv);
	return err;
}

static const char *flags_of_attempt(const struct object *object, size_t number)
{
	if (number >= ARRAY_SIZE(added_flags))
		return NULL;
	return provenance_is_gcc(object) ? added_flags[number].gcc : added_flags[number].clang;
}

static int repeat_attempt(struct build *build, const struct object *plain, struct attempt *attempt,
			  size_t number)
{
	struct object *host = NULL;
	const char *added = flags_of_attempt(plain, number);
	int err =
		cc_run_again(&build->compilation->words, added) ?: read_output(build, added, &host);

	object_free(attempt->object);
	*attempt = err ? (struct attempt){ number } : try_offers(build, host, number);
	object_free(host);
	return err;
}

/* Ends with the first of the best attempts, so that the compiler's other files are that one's. */
static int find_best(struct build *build, const struct object *plain, struct attempt *attempt)
{
	size_t best = 0, most;

	*attempt = try_offers(build, plain, 0);
	most = attempt->used;
	for (size_t i = 1; may_gain_by(build, i) && flags_of_attempt(plain, i); i++) {
		if (repeat_attempt(build, plain, attempt, i))
			break;
		best = attempt->used > most ? i : best;
		most = MAX(most, attempt->used);
	}
	return attempt->object && attempt->number == best
		       ? 0
		       : repeat_attempt(build, plain, attempt, best);
}

static void report_unused(struct build *build)
{
	vec_for_each(offer, &build->offers) {
		if (offer->is_used || !offer->is_meant || has_used_twin(build, offer) ||
		    !is_first_of_kind(build, offer))
			continue;
		notice("'%s' keeps the compiler's code%s%s: %s. Tune it again, or remove %s",
		       field(offer, ENTRY_FUNCTION), offer->is_dispatched ? " on " : "",
		       offer->is_dispatched ? field(offer, ENTRY_MODEL) : "",
		       buffer_text(&offer->why_not), offer->path);
		build->has_loss = true;
	}
}

static int graft_offers(struct build *build)
{
	struct attempt attempt = { 0 };
	struct object *plain = NULL;
	struct buffer file = { 0 };
	int err = 0;

	if (read_output(build, "", &plain)) {
		build->has_loss = true;
		return 0;
	}
	vec_for_each(offer, &build->offers)
		prepare_offer(build, offer, plain);
	err = find_best(build, plain, &attempt);
	if (!err && attempt.used)
		err = elf_write(attempt.object, &file)
			      ?: buffer_write_file(&file, build->output, 0666);
	build->has_graft = attempt.used;
	buffer_free(&file);
	object_free(attempt.object);
	object_free(plain);
	return err;
}

static int use_store(struct build *build, const char *why_not)
{
	int err = 0;

	read_offers(build);
	vec_for_each(offer, &build->offers) {
		offer->is_meant = !*field(offer, ENTRY_SOURCE) || names_source(build, offer);
		buffer_printf(&offer->why_not, "%s", why_not ?: "");
	}
	if (!why_not && build->offers.count)
		err = graft_offers(build);
	if (!err)
		report_unused(build);
	if (!err && build->has_loss && is_switched_on("ORDO_STRICT"))
		err = fail(ESTALE, "an entry is not used, which ORDO_STRICT makes an error");
	return err;
}

static void build_free(struct build *build)
{
	vec_for_each(offer, &build->offers) {
		entry_free(&offer->entry);
		object_free(offer->cutting);
		buffer_free(&offer->why_not);
	}
	vec_free(&build->offers);
	words_free(&build->paths);
	buffer_free(&build->macros);
	object_free(build->described);
	free(build->output);
}

int cc_unit_use_store(const struct compilation *unit, const char *store, const char *obstacle,
		      bool *has_graft)
{
	char *compiler = compilation_quote_compiler(unit), *flags = compilation_quote_flags(unit);
	struct build build = { unit, store, compilation_output(unit, unit->sources.at[0]),
			       .options = { "0", isa.generic_cpu, flags, compiler,
					    .quiet = true } };
	int err;

	store_list(store, unit->sources.at[0], &build.paths);
	err = use_store(&build, obstacle);
	*has_graft = build.has_graft;
	build_free(&build);
	free(compiler);
	free(flags);
	return err;
}

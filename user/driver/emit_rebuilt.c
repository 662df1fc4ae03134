// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/emit_rebuilt.h"

#include "emit/emit.h"
#include "emit/splice.h"
#include "sched/flow.h"
#include "sched/origins.h"
#include "synth/synthesis.h"
#include "target/target.h"
#include "verify/check.h"

struct rebuilder {
	const struct input_options *options;
	struct random random;
	feature_set features;
	struct object *object; /* with all changes so far */
	bool assumes_one_thread;
};

static bool is_wanted(const struct rebuilder *rebuilder, u32 index)
{
	const struct symbol *symbols = rebuilder->object->symbols.at, *own = &symbols[index];

	if (!symbol_in_section(own))
		return false;
	if (rebuilder->options->function)
		return equals(own->name, rebuilder->options->function);
	for (const struct symbol *alias = symbols; alias < own && own->type == STT_FUNC; alias++)
		if (alias->type == STT_FUNC && alias->section == own->section &&
		    alias->value == own->value)
			return false;
	return own->type == STT_FUNC;
}

/* Every other function gets what synthesis finds at a few random places. */
static void wander_with_rewrites(const struct graph *graph, struct random *random,
				 struct code *code, struct rebuilt_function *entry)
{
	struct synthesis *synthesis = synthesis_create(graph, NULL, NULL);
	/* Where nothing is found, a seed gives the same candidate as without synthesis. */
	struct random own = { scramble(random->state) };
	struct rewrites rewrites = { 0 };
	struct graph *rewritten;

	if (random_below(&own, 2))
		synthesis_sample(synthesis, &own);
	synthesis_select(synthesis, &(struct rule_set){ 0 }, &rewrites);
	rewritten = rewrites.count ? graph_rewrite(graph, &rewrites) : NULL;
	entry->rewrites = rewrites.count;
	entry->wandering = wander_through(rewritten ?: graph, random, code);
	graph_free(rewritten);
	vec_free(&rewrites);
	synthesis_free(synthesis);
}

/* NULL, with the reason in the entry, if there is no proved candidate. */
static struct object *draw_candidate(struct rebuilder *rebuilder, const struct function *function,
				     struct rebuilt_function *entry)
{
	bool ordered =
		rebuilder->options->model.strict_memory || function->signature.ordered_memory;
	const char *refusal;
	struct graph *graph = graph_lift(
		function, (struct graph_options){ rebuilder->features, true, ordered }, &refusal);
	struct buffer why = { 0 };
	struct code code = { 0 };
	struct object *object;

	if (!graph) {
		entry->outcome = REBUILD_REFUSED;
		entry->reason = xstrdup(refusal);
		return NULL;
	}
	wander_with_rewrites(graph, &rebuilder->random, &code, entry);
	object = splice_function(function, &code, isa.lead(function, &code, 0, 0));
	if (!check_passes(function, object, ordered, &why)) {
		entry->outcome = REBUILD_UNPROVED;
		entry->reason = xstrdup(buffer_text(&why));
		object_free(object);
		object = NULL;
	}
	buffer_free(&why);
	code_free(&code);
	graph_free(graph);
	return object;
}

/* Takes over the function. */
static int draw_order(struct rebuilder *rebuilder, struct function *input, struct object **object)
{
	struct model_options model = rebuilder->options->model;
	struct function *function = NULL;
	struct space *space;
	u16 *schedule;
	mpz_t rank;
	int err;

	model.blocks = "all";
	err = space_create(input, &model, &space);
	if (err)
		return err;
	schedule = xcalloc(space->length, sizeof(u16));
	mpz_init(rank);
	space_draw(space, &rebuilder->random, rank);
	space_unrank(space, rank, schedule);
	err = space_realize(space, schedule, &function);
	if (!err)
		*object = emit_place(function, space->hot_block, 0);
	err = err ?: check_object(space->input, *object, space->rules.strict_memory);
	function_free(function);
	space_free(space);
	mpz_clear(rank);
	free(schedule);
	return err;
}

static int rebuild(struct rebuilder *rebuilder, u32 symbol, struct rebuilt_function *entry)
{
	const struct input_options *options = rebuilder->options;
	struct function *function;
	struct object *changed;
	int err = isa.lift(rebuilder->object, symbol,
			   options->function ? options->returns : TYPE_UNKNOWN, &function);

	entry->name = xstrdup(rebuilder->object->symbols.at[symbol].name);
	if (err)
		return err;
	rebuilder->assumes_one_thread |=
		!function->signature.known && !options->model.strict_memory;
	flow_find_loops(function);
	flow_find_liveness(function);
	origins_annotate(function, options->model.no_alias);
	changed = draw_candidate(rebuilder, function, entry);
	if (changed)
		function_free(function);
	else
		err = draw_order(rebuilder, function, &changed);
	if (!err)
		SWAP(rebuilder->object, changed);
	object_free(changed);
	return err;
}

int emit_rebuilt(const struct input_options *options, u64 seed, const char *path,
		 struct rebuilt_unit *unit)
{
	struct rebuilder rebuilder = { options,
				       { scramble(seed) },
				       compile_features(options->files->at[0], &options->compile) };
	const char *file = options->files->at[0];
	int err = compile_file(file, &options->compile, &rebuilder.object);

	if (err)
		return err;
	if (rebuilder.object->is_linked)
		err = fail(ENOEXEC, "%s is already linked; give a source file or an object", file);
	for (u32 i = 0; !err && i < rebuilder.object->symbols.count; i++)
		if (is_wanted(&rebuilder, i))
			err = rebuild(&rebuilder, i, vec_add(&unit->functions));
	if (!err && options->function && !unit->functions.count)
		err = fail(ENOENT, "%s has no function '%s'; leave out --function to take all",
			   file, options->function);
	err = err ?: emit_write(rebuilder.object, "Written by ordo: random candidates", path);
	if (!err)
		emit_mention_ir(rebuilder.object);
	if (!err && rebuilder.assumes_one_thread)
		notice("without IR, %s is taken to be single-threaded; if "
		       "it has atomic or volatile accesses, use --memory strict",
		       file);
	object_free(rebuilder.object);
	return err;
}

void rebuilt_unit_free(struct rebuilt_unit *unit)
{
	vec_for_each(function, &unit->functions) {
		free(function->name);
		free(function->reason);
	}
	vec_free(&unit->functions);
}

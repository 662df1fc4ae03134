// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/selector.h"

#include "emit/splice.h"
#include "object/elf.h"
#include "opt/polish.h"
#include "sched/flow.h"
#include "sched/origins.h"
#include "select/carries.h"
#include "select/flags.h"
#include "select/slots.h"
#include "select/split.h"
#include "target/target.h"
#include "toolchain/compile.h"
#include "toolchain/llvm.h"
#include "verify/check.h"

static void quote_errors(const struct process_result *result, struct buffer *why)
{
	const char *errors = buffer_text(&result->errors);

	if (strstr(errors, LLVM_TOO_OLD))
		errors = strstr(errors, LLVM_TOO_OLD);
	buffer_printf(why, "%.*s", (int)strcspn(errors, "\n"), *errors ? errors : "LLVM fails");
}

bool selector_open(struct selector *selector, const char *path, const char *function,
		   const struct compile_options *options, feature_set features, struct buffer *why)
{
	struct process_result result;
	bool is_read;

	*selector = (struct selector){ path, function, features };
	if (!compile_to_scalar_ir(path, options, &selector->ir)) {
		buffer_printf(why, "%s cannot compile it", compile_clang());
		return false;
	}
	is_read = llvm_read_routine(&(struct llvm_job){ path, &selector->ir, 3, options->march,
							.passes = "function(loop(loop-reduce),dce)",
							function },
				    &result, &selector->routine);
	if (is_read)
		selector->meaning = meaning_of(&selector->routine);
	else
		quote_errors(&result, why);
	process_result_free(&result);
	return is_read;
}

void selector_free(struct selector *selector)
{
	if (selector->meaning.integers)
		meaning_free(&selector->meaning);
	routine_free(&selector->routine);
	buffer_free(&selector->ir);
	vec_for_each(listing, &selector->listings)
		buffer_free(&listing->text);
	vec_free(&selector->listings);
}

void selector_describe(unsigned int style, struct buffer *text)
{
	static const char *const names[] = { "two carry chains", "constants in memory",
					     "single shifts" };

	mask_for_each(bit, style)
		buffer_printf(text, ", %s", names[bit]);
}

static bool write_listing(const struct selector *selector, unsigned int style,
			  struct listing *listing)
{
	struct steps steps = { .features = selector->features,
			       selector->routine.has_red_zone,
			       style & STYLE_LOADED_CONSTANTS };
	bool pairs = (style & STYLE_TWO_CHAINS) && steps_have_two_carriers(steps.features);
	struct schedule schedule;
	bool is_scheduled;
	struct net net;

	split_routine(&selector->meaning, style & STYLE_SPLIT_FUNNELS, &net);
	carries_join(&net);
	carries_absorb_products(&net);
	carries_join(&net);
	flags_legalise(&net);
	is_scheduled = schedule_make(&net, steps.features, pairs, &schedule);
	if (is_scheduled) {
		slots_assign(&net, &schedule, &steps, &listing->hints);
		steps_print(&steps, &listing->text);
	}
	vec_free(&steps.all);
	schedule_free(&schedule);
	net_free(&net);
	return is_scheduled;
}

static bool is_new_listing(const struct selector *selector)
{
	const struct listing *last = vec_last(&selector->listings);

	for (const struct listing *earlier = selector->listings.at; earlier < last; earlier++)
		if (equals(buffer_text(&earlier->text), buffer_text(&last->text)))
			return false;
	return true;
}

/* Call reread_free even if it fails. */
static bool assemble(const struct selector *selector, const struct buffer *listing,
		     struct reread *plain, struct buffer *why)
{
	struct llvm_job job = { selector->path, &selector->ir, 1, .function = selector->function,
				buffer_text(listing) };
	struct process_result result;
	s64 symbol = -1;

	*plain = (struct reread){ 0 };
	if (!llvm_compile(&job, &result))
		quote_errors(&result, why);
	else if (!elf_read(selector->path, &result.output, &plain->object))
		vec_for_each(own, &plain->object->symbols)
			if (own->type == STT_FUNC && equals(own->name, selector->function))
				symbol = own - plain->object->symbols.at;
	process_result_free(&result);
	return symbol >= 0 && !isa.lift(plain->object, symbol, TYPE_UNKNOWN, &plain->function);
}

static struct object *allocate(const struct selector *selector, struct function *plain,
			       struct buffer *why)
{
	struct object *object = NULL;
	struct code code = { 0 };
	const char *refusal;
	struct graph *graph;

	flow_find_loops(plain);
	flow_find_liveness(plain);
	origins_annotate(plain, false);
	graph = graph_lift(plain, (struct graph_options){ selector->features, true }, &refusal);
	if (!graph) {
		buffer_printf(why, "%s", refusal);
		return NULL;
	}
	graph->first_temporary = FIRST_SLOT;
	polish_graph(graph, &code);
	object = splice_function(plain, &code, isa.lead(plain, &code, 0, 0));
	if (!check_passes(plain, object, false, why)) {
		object_free(object);
		object = NULL;
	}
	code_free(&code);
	graph_free(graph);
	return object;
}

struct object *selector_finish(const struct selector *selector, const struct listing *listing,
			       struct buffer *why)
{
	struct object *object = NULL;
	struct reread plain;

	if (assemble(selector, &listing->text, &plain, why) &&
	    routine_proof_find(&selector->routine, plain.function, listing->hints, why))
		object = allocate(selector, plain.function, why);
	reread_free(&plain);
	return object;
}

struct object *selector_build(struct selector *selector, unsigned int style, struct buffer *why)
{
	struct listing *listing = vec_add(&selector->listings);
	struct buffer reason = { 0 };
	struct object *object = NULL;

	if (!write_listing(selector, style, listing))
		buffer_printf(why, "its carry chains cannot be put in order");
	else if (is_new_listing(selector) &&
		 !(object = selector_finish(selector, listing, &reason)))
		buffer_printf(why, "its code is not proved: %s", buffer_text(&reason));
	buffer_free(&reason);
	return object;
}

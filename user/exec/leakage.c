// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/leakage.h"

#include "exec/repertoire.h"

/* Another build may take this many times the steps that the baseline is given. */
#define VERSION_PATIENCE 4
/* More public words than this are data, and no longer lengths and pointers. */
#define MOST_LENGTHS 64

static const char *const channel_names[] = { "a branch", "an address", "a division" };

/* Builds may rotate their inputs differently, and each must see the same one. */
static int measure(const struct workload *workload, const struct exposure_options *options,
		   struct exposure *exposure, struct buffer *why)
{
	struct workload fixed = *workload;
	int err;

	fixed.stub = NULL;
	err = workload_rotate(&fixed, (struct rotation){ 0 });
	err = err ?: exposure_measure(&fixed, options, exposure, why);
	object_free(fixed.stub);
	return err;
}

static bool steers(const struct exposure *exposure)
{
	return exposure->counts[CHANNEL_BRANCH] || exposure->counts[CHANNEL_ADDRESS];
}

static int add_example(struct leakage *leakage, const struct workload *baseline,
		       struct stimulus stimulus, struct buffer *why)
{
	struct leakage_example example = { stimulus, { sizeof(struct input_word) } };
	struct exposure_options options = { stimulus, leakage->timeout, 1, &example.public, true };
	int err = measure(baseline, &options, &example.exposure, why);

	/* What was counted may have become public later in the call. */
	options.learns = false;
	if (!err && example.public.count &&
	    (steers(&example.exposure) || example.exposure.counts[CHANNEL_DIVISION]))
		err = measure(baseline, &options, &example.exposure, why);
	if (err)
		table_free(&example.public);
	else
		vec_push(&leakage->examples, example);
	return err;
}

/* Otherwise every input takes the same path, and one call shows all that there is to see. */
static bool input_matters(const struct leakage_example *example)
{
	return example->public.count || steers(&example->exposure);
}

/* Those that the baseline does not take are left out. */
static void add_further_examples(struct leakage *leakage, const struct workload *baseline)
{
	static const struct stimulus stimuli[] = { { 1, FLAVOUR_EDGES },
						   { 0, FLAVOUR_LOWEST },
						   { 0, FLAVOUR_HIGHEST },
						   { 2, FLAVOUR_PLAIN } };
	bool has_pieces = workload_given_inputs(baseline) > 1;
	bool makes_up = arguments_include(&baseline->arguments, ARGUMENT_RANDOM);
	double effort = leakage->examples.at[0].exposure.effort;
	struct buffer why = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(stimuli) && effort < 0.5; i++) {
		struct stimulus stimulus = has_pieces ? (struct stimulus){ i + 1 } : stimuli[i];

		if (!has_pieces && !makes_up && !(stimulus.seed && workload_draws_data(baseline)))
			continue;
		if (add_example(leakage, baseline, stimulus, &why))
			continue;
		effort += vec_last(&leakage->examples)->exposure.effort;
		if (vec_last(&leakage->examples)->exposure.is_cut_short)
			table_free(&leakage->examples.at[--leakage->examples.count].public);
	}
	buffer_free(&why);
}

void leakage_study(struct leakage *leakage, const struct workload *baseline, double timeout)
{
	const struct leakage_example *first;

	*leakage = (struct leakage){ timeout, repertoire_has_variable_time(baseline->function) };
	if (add_example(leakage, baseline, (struct stimulus){ 0 }, &leakage->failure))
		return;
	first = leakage->examples.at;
	leakage->is_open = first->exposure.is_cut_short && first->public.count > MOST_LENGTHS;
	if (input_matters(first))
		add_further_examples(leakage, baseline);
}

void leakage_free(struct leakage *leakage)
{
	vec_for_each(example, &leakage->examples)
		table_free(&example->public);
	vec_free(&leakage->examples);
	buffer_free(&leakage->failure);
}

static bool exposes_no_more(const struct exposure *own, const struct exposure *given,
			    struct buffer *why)
{
	for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
		/* Beyond a few, the number is a matter of vector widths and unrolling. */
		if (own->counts[channel] <= given->counts[channel] ||
		    given->counts[channel] > MOST_VERDICTS)
			continue;
		if (given->counts[channel])
			buffer_printf(why,
				      "%s depends on secret data %" PRIu64 " times, first at %s, "
				      "and in the baseline only %" PRIu64,
				      channel_names[channel], own->counts[channel],
				      own->places[channel], given->counts[channel]);
		else
			buffer_printf(why,
				      "%s at %s depends on data that the baseline keeps secret",
				      channel_names[channel], own->places[channel]);
		return false;
	}
	if (own->is_cut_short && !given->is_cut_short)
		buffer_printf(why, "it runs too long to be checked for constant time");
	else if (own->has_lost_track && !given->has_lost_track)
		buffer_printf(why, "it scatters data, and so cannot be checked for constant time");
	else
		return true;
	return false;
}

static bool passes(const struct leakage *leakage, struct leakage_example *example,
		   const struct workload *version, struct buffer *why)
{
	struct exposure_options options = { example->stimulus, leakage->timeout,
					    example->exposure.is_cut_short ? 1 : VERSION_PATIENCE,
					    &example->public };
	struct buffer failure = { 0 };
	struct exposure exposure;
	int err = measure(version, &options, &exposure, &failure);

	if (err)
		buffer_printf(why, "it cannot be checked for constant time: %s",
			      buffer_text(&failure));
	buffer_free(&failure);
	return !err && exposes_no_more(&exposure, &example->exposure, why);
}

bool leakage_allows(const struct leakage *leakage, const struct workload *version,
		    struct buffer *why)
{
	if (!leakage->examples.count) {
		leakage_describe(leakage, why);
		return false;
	}
	if (leakage->is_open)
		return true;
	if (!leakage->has_variable_time && repertoire_has_variable_time(version->function)) {
		buffer_printf(why, "it adds a division, or another instruction of variable time");
		return false;
	}
	vec_for_each(example, &leakage->examples)
		if (!passes(leakage, example, version, why))
			return false;
	return true;
}

bool leakage_is_constant_time(const struct leakage *leakage)
{
	const struct leakage_example *first = leakage->examples.at;

	return first && !input_matters(first) && !first->exposure.is_cut_short &&
	       !first->exposure.has_lost_track;
}

void leakage_describe(const struct leakage *leakage, struct buffer *text)
{
	const struct leakage_example *first = leakage->examples.at;

	if (!first) {
		buffer_printf(text, "the baseline cannot be checked for constant time: %s",
			      buffer_text(&leakage->failure));
		return;
	}
	if (leakage->is_open) {
		buffer_printf(text, "the baseline's branches or addresses depend on its data");
		return;
	}
	buffer_printf(text, "no branch or address depends on the input");
	if (first->public.count)
		buffer_printf(text, ", but for the %zu bytes that steer the baseline",
			      first->public.count * TAINT_WORD_BYTES);
	if (steers(&first->exposure))
		buffer_printf(text, ", %s for as many verdicts as the baseline reaches",
			      first->public.count ? "and" : "but");
	if (first->exposure.is_cut_short)
		buffer_printf(text, "; only the start of the call was followed");
	if (first->exposure.has_lost_track)
		buffer_printf(text, "; scattered data was not followed");
}

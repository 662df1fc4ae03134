// SPDX-License-Identifier: GPL-2.0-or-later
#include "timing/host_latencies.h"

#include <math.h>

#include "base/table.h"
#include "target/chains.h"
#include "target/latencies.h"
#include "target/target.h"
#include "timing/snippet_costs.h"

/* Latencies are rounded to whole cycles, which a few short samples tell apart. */
#define SAMPLE_CYCLES 3000
#define SAMPLES 7
#define MOST_SECONDS 0.1
#define TIMEOUT 5.0
/* A function may hold code for extensions that this processor lacks, each of which costs a start.
 */
#define MOST_STARTS 4

struct subject {
	const struct insn *insn; /* NULL for a load */
	struct snippet snippet;
	u32 helper_cycles;
};

struct subjects {
	VEC(struct subject) list;
};

/* Takes the chain through the last input that has an exact one. */
static void add_subject(struct subjects *subjects, const struct insn *insn)
{
	struct chain *chosen = NULL;
	struct chains chains;

	chains_build(insn, &chains);
	vec_for_each(chain, &chains.dependent)
		if (!chain->is_bound && !chain->is_through_memory)
			chosen = chain;
	if (chosen) {
		*vec_add(&subjects->list) =
			(struct subject){ insn, chosen->snippet, chosen->helper_cycles };
		chosen->snippet = (struct snippet){ 0 };
	}
	chains_free(&chains);
}

static void list_subjects(const struct function *function, struct subjects *subjects)
{
	struct table seen = { sizeof(struct latency_form) };
	bool loads = false;
	unsigned int known;

	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			struct latency_form form = latency_form_of(insn);
			size_t before = seen.count;

			loads |= insn->loads;
			if (!insn->barrier && !insn->is_padding && !latencies_get(insn, &known) &&
			    table_add(&seen, &form) == before)
				add_subject(subjects, insn);
		}
	}
	if (loads && !latencies_get(NULL, &known))
		chains_make_load(&vec_add(&subjects->list)->snippet);
	table_free(&seen);
}

static const char *extension_of(const struct subject *subject)
{
	const struct insn *insn = subject->insn;

	return (insn ? isa.extension(insn->bytes, insn->length) : NULL) ?: "";
}

/* Where an extension is missing, all that need the same one go too. */
static void drop_failed(struct subjects *subjects, const struct rig_failure *failure)
{
	const char *extension = extension_of(&subjects->list.at[failure->snippet]);
	size_t kept = 0;

	for (size_t i = 0; i < subjects->list.count; i++) {
		struct subject *subject = &subjects->list.at[i];

		if (i == failure->snippet ||
		    (failure->extension && equals(extension_of(subject), extension)))
			snippet_free(&subject->snippet);
		else
			subjects->list.at[kept++] = *subject;
	}
	subjects->list.count = kept;
}

static int measure(struct subjects *subjects, const struct harness_options *options)
{
	VEC(const struct snippet *) snippets = { 0 };
	struct snippet_costs costs;
	int err;

	vec_for_each(subject, &subjects->list)
		vec_push(&snippets, &subject->snippet);
	err = snippet_costs_measure(
		snippets.at, snippets.count, options,
		(struct snippet_effort){ SAMPLE_CYCLES, 1, SAMPLES, MOST_SECONDS }, &costs);
	for (size_t i = 0; i < subjects->list.count && !err; i++) {
		const struct subject *subject = &subjects->list.at[i];
		double cycles = round(costs.of[i].cycles.mean - subject->helper_cycles);

		/* A figure below zero, or a load of no time, can only be noise. */
		if (isfinite(cycles) && cycles >= !subject->insn)
			latencies_set(subject->insn, (unsigned int)fmin(cycles, UINT16_MAX));
	}
	if (err == -EFAULT)
		drop_failed(subjects, &costs.failure);
	snippet_costs_free(&costs);
	vec_free(&snippets);
	return err;
}

int host_latencies_measure(const struct function *function, int core,
			   const struct calibration *calibration)
{
	struct harness_options options = { backend_tsc.name, { core, .timeout = TIMEOUT } };
	struct subjects subjects = { 0 };
	struct calibration in_ticks;
	int err = -EFAULT;

	if (calibration) {
		in_ticks = *calibration;
		in_ticks.counts_cycles = false;
		options.calibration = &in_ticks;
	}
	list_subjects(function, &subjects);
	for (int start = 0; start < MOST_STARTS && subjects.list.count && err == -EFAULT; start++)
		err = measure(&subjects, &options);
	vec_for_each(subject, &subjects.list)
		snippet_free(&subject->snippet);
	vec_free(&subjects.list);
	return err == -EFAULT ? 0 : err;
}

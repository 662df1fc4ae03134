// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/bench.h"

#include <math.h>

#include "base/host.h"
#include "base/schema_table.h"
#include "target/chains.h"
#include "target/target.h"
#include "timing/snippet_costs.h"
#include "toolchain/snippet_text.h"

#define SAMPLE_CYCLES 24000
#define LAYOUTS 8
#define SAMPLES 64
#define SAMPLING_SECONDS 0.15
/* From the start of the command, so that the whole of it stays under a second. */
#define PATIENCE_SECONDS 0.7
#define PORT_EVENTS "ports"

static SCHEMA(bench_event, FIELD(name), FIELD(count), FIELD(low), FIELD(high));
static SCHEMA(bench_cost, FIELD(input, OPTIONAL), FIELD(cycles), FIELD(cycles_low),
	      FIELD(cycles_high), FIELD(is_bound, OPTIONAL), STRUCTS(events, bench_event),
	      LIST(code));
SCHEMA(bench_report, FIELD(backend), FIELD(unit), FIELD(core), FIELD(samples), FIELD(quiet),
       STRUCT(snippet, bench_cost, INLINE, WHEN(is_snippet)), FIELD(latency, WHEN(is_instruction)),
       FIELD(latency_low, WHEN(is_instruction)), FIELD(latency_high, WHEN(is_instruction)),
       FIELD(latency_is_bound, WHEN(is_instruction)), FIELD(throughput, WHEN(is_instruction)),
       FIELD(throughput_low, WHEN(is_instruction)), FIELD(throughput_high, WHEN(is_instruction)),
       STRUCTS(chains, bench_cost, WHEN(is_instruction)),
       STRUCT(independent, bench_cost, WHEN(is_instruction)));

/* Whether ports are worth trying unasked. */
static bool may_count_ports(const struct harness_options *options)
{
	struct pmu pmu = pmu_of_core(options->backend_options.core);
	struct event_list list = { 0 };
	struct buffer why = { 0 };
	bool may = !options->events && !equals(options->backend ?: "", backend_tsc.name) &&
		   host_has_pmu() && !events_parse(PORT_EVENTS, &pmu, &list, &why);

	events_free(&list);
	buffer_free(&why);
	return may;
}

static int measure_with_ports(const struct snippet *const *snippets, size_t count,
			      struct harness_options harness, struct snippet_effort effort,
			      struct snippet_costs *costs)
{
	struct buffer why = { 0 };
	int err;

	harness.events = PORT_EVENTS;
	harness.why = &why;
	err = snippet_costs_measure(snippets, count, &harness, effort, costs);
	if (err == -ENODEV) {
		notice("going on without ports: %s", buffer_text(&why));
		snippet_costs_free(costs);
	}
	buffer_free(&why);
	return err;
}

static int measure(const struct bench_options *options, const struct snippet *const *snippets,
		   size_t count, struct snippet_costs *costs, struct bench_report *report)
{
	struct snippet_effort effort = { SAMPLE_CYCLES, LAYOUTS, SAMPLES, SAMPLING_SECONDS,
					 options->started + PATIENCE_SECONDS };
	int err = -ENODEV;

	if (options->instruction && may_count_ports(&options->harness))
		err = measure_with_ports(snippets, count, options->harness, effort, costs);
	if (err == -ENODEV)
		err = snippet_costs_measure(snippets, count, &options->harness, effort, costs);
	if (err == -EFAULT)
		return fail(ECANCELED, "%s %s",
			    options->instruction ? "the instruction"
			    : options->init	 ? "the snippet or its --init"
						 : "the snippet",
			    buffer_text(&costs->failure.text));
	*report = (struct bench_report){ costs->backend, costs->unit,
					 options->harness.backend_options.core, costs->samples,
					 costs->state == CORE_QUIET };
	return err;
}

/* What cannot be read as an instruction is shown byte by byte. */
static void list_code(const struct buffer *code, struct bench_cost *cost)
{
	for (size_t at = 0; at < code->size;) {
		struct insn insn;
		char *text = isa.decode(code->bytes + at, code->size - at, &insn)
				     ? isa.disassemble(&insn, NULL)
				     : NULL;

		vec_push(&cost->code, text ?: xasprintf(".byte %#x", code->bytes[at]));
		at += text ? insn.length : 1;
	}
}

static struct bench_cost describe(const struct snippet_costs *costs, size_t index,
				  const struct snippet *snippet, u32 helper_cycles)
{
	const struct snippet_cost *own = &costs->of[index];
	struct bench_cost cost = { own->cycles.mean - helper_cycles,
				   own->cycles.low - helper_cycles,
				   own->cycles.high - helper_cycles };

	for (size_t i = 0; i < costs->events.count; i++)
		*vec_add(&cost.events) =
			(struct bench_event){ xstrdup(costs->events.at[i]), own->events[i].mean,
					      own->events[i].low, own->events[i].high };
	list_code(&snippet->body, &cost);
	return cost;
}

static int bench_snippet(const struct bench_options *options, struct bench_report *report)
{
	struct snippet snippet = { .units = 1 };
	struct snippet_costs costs = { 0 };
	int err = snippet_assemble("the snippet", options->snippet, &snippet.body);

	if (!err && !snippet.body.size)
		err = fail(EINVAL, "the snippet has no instruction; give one or more, in quotes");
	if (!err && options->init)
		err = snippet_assemble("--init", options->init, &snippet.setup);
	err = err ?: measure(options, &(const struct snippet *){ &snippet }, 1, &costs, report);
	if (!err) {
		report->is_snippet = true;
		report->snippet = describe(&costs, 0, &snippet, 0);
	}
	snippet_costs_free(&costs);
	snippet_free(&snippet);
	return err;
}

static int build_chains(const char *form, struct chains *chains)
{
	struct buffer text = { 0 }, code = { 0 };
	const char *refusal = "it is not exactly one instruction";
	struct insn insn;
	int err;

	chains_spell_form(form, &text);
	err = snippet_assemble("--instruction", buffer_text(&text), &code);
	if (!err && code.size && isa.decode(code.bytes, code.size, &insn) &&
	    insn.length == code.size)
		refusal = chains_build(&insn, chains);
	if (!err && refusal)
		err = fail(EINVAL, "cannot build chains of '%s', as %s; time it as a snippet", form,
			   refusal);
	buffer_free(&text);
	buffer_free(&code);
	return err;
}

/* The longest that is exact, or else the longest bound. */
static void choose_latency(struct bench_report *report)
{
	const struct bench_cost *chosen = NULL;

	vec_for_each(chain, &report->chains)
		if (!chosen || (chain->is_bound == chosen->is_bound ? chain->cycles > chosen->cycles
								    : chosen->is_bound))
			chosen = chain;
	report->latency = chosen ? chosen->cycles : NAN;
	report->latency_low = chosen ? chosen->cycles_low : NAN;
	report->latency_high = chosen ? chosen->cycles_high : NAN;
	report->latency_is_bound = chosen && chosen->is_bound;
}

static void describe_chains(const struct chains *chains, const struct snippet_costs *costs,
			    struct bench_report *report)
{
	report->is_instruction = true;
	vec_for_each(chain, &chains->dependent) {
		vec_push(&report->chains, describe(costs, chain - chains->dependent.at,
						   &chain->snippet, chain->helper_cycles));
		vec_last(&report->chains)->input = xstrdup(chain->input);
		vec_last(&report->chains)->is_bound = chain->is_bound;
	}
	choose_latency(report);
	report->independent = describe(costs, chains->dependent.count, &chains->independent, 0);
	report->independent.is_bound = chains->has_breakers;
	report->throughput = report->independent.cycles;
	report->throughput_low = report->independent.cycles_low;
	report->throughput_high = report->independent.cycles_high;
}

static int bench_instruction(const struct bench_options *options, struct bench_report *report)
{
	VEC(const struct snippet *) snippets = { 0 };
	struct snippet_costs costs = { 0 };
	struct chains chains = { 0 };
	int err = build_chains(options->instruction, &chains);

	vec_for_each(chain, &chains.dependent)
		vec_push(&snippets, &chain->snippet);
	vec_push(&snippets, &chains.independent);
	err = err ?: measure(options, snippets.at, snippets.count, &costs, report);
	if (!err)
		describe_chains(&chains, &costs, report);
	snippet_costs_free(&costs);
	vec_free(&snippets);
	chains_free(&chains);
	return err;
}

int bench_job(const struct bench_options *options, struct bench_report *report)
{
	return options->instruction ? bench_instruction(options, report)
				    : bench_snippet(options, report);
}

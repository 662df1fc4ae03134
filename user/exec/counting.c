// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/counting.h"

#include "base/numbers.h"

#define OVERHEAD_PROBES 33
#define TRIAL_ROUNDS 16

int counting_init(struct counting *counting, const char *events, int core)
{
	struct buffer why = { 0 };
	int err;

	*counting = (struct counting){ pmu_of_core(core) };
	err = events ? events_parse(events, &counting->pmu, &counting->list, &why) : 0;
	if (err)
		notice("%s", buffer_text(&why));
	buffer_free(&why);
	return err;
}

void counting_free(struct counting *counting)
{
	events_free(&counting->list);
	vec_free(&counting->passes);
}

void counting_select(const struct pass *pass, struct batch *batch)
{
	batch->events = pass->events;
	batch->event_count = pass->count;
}

/* Runs none of the user's code. Returns the errno that the pass was refused with, or 0. */
static int run_stub_alone(struct runner *runner, const struct pass *pass, u64 rounds, size_t jobs)
{
	struct fault fault;
	int err;

	runner_clear(runner);
	counting_select(pass, &runner->batch);
	while (jobs--)
		runner_add(runner, (struct stub_input){ .chain_rounds = rounds }, false);
	err = runner_run(runner, &fault);
	runner->batch.event_count = 0;
	if (err == -EFAULT) /* on reading a counter, which some hypervisors forbid */
		return ENODATA;
	return err == -ENODATA ? runner->batch.refusal : -err;
}

/* Adds the event unless it is refused, or leaves another without a counter. */
static int try_adding(struct runner *runner, struct pass *pass, const struct event *event)
{
	int refusal;

	if (pass->count == STUB_COUNTERS)
		return ENOSPC;
	pass->events[pass->count++] = *event;
	refusal = run_stub_alone(runner, pass, TRIAL_ROUNDS, 1);
	if (!refusal && event->must_count && !*vec_last(&runner->batch.counts))
		refusal = ENODATA;
	pass->count -= refusal != 0;
	return refusal;
}

static int place_event(struct counting *counting, struct runner *runner, const struct event *event)
{
	struct event *cycles = &counting->passes.at[0].events[0];
	struct pass alone = { 0 };
	int refusal;

	if (!counting->cycles_refusal && cycles->column == NO_COLUMN &&
	    event->type == cycles->type && event->config == cycles->config) {
		cycles->column = event->column;
		return 0;
	}
	/* Counters that cannot even count cycles would give zeros for the rest. */
	if (counting->cycles_refusal == ENODATA && !event_is_software(event))
		return ENODATA;
	refusal = try_adding(runner, &alone, event);
	if (refusal)
		return refusal;
	vec_for_each(pass, &counting->passes)
		if (!try_adding(runner, pass, event))
			return 0;
	vec_push(&counting->passes, alone);
	return 0;
}

static int measure_overheads(struct runner *runner, struct pass *pass)
{
	int refusal = pass->count ? run_stub_alone(runner, pass, 0, OVERHEAD_PROBES) : 0;

	for (size_t event = 0; event < pass->count && !refusal; event++) {
		double counts[OVERHEAD_PROBES];

		for (size_t job = 0; job < OVERHEAD_PROBES; job++)
			counts[job] = (double)runner->batch.counts.at[job * pass->count + event];
		numbers_sort(counts, OVERHEAD_PROBES);
		pass->overheads[event] = (u64)numbers_quantile(counts, OVERHEAD_PROBES, 0.25);
	}
	return refusal;
}

static int place_events(struct counting *counting, struct runner *runner, struct buffer *why)
{
	const struct backend_ops *ops = runner->backend->ops;
	const struct event_list *list = &counting->list;

	vec_for_each(event, &list->events) {
		bool is_beyond =
			ops == &backend_tsc || (ops == &backend_kmod && event_is_software(event));
		int refusal = is_beyond ? EOPNOTSUPP : place_event(counting, runner, event);

		if (!refusal)
			continue;
		buffer_printf(why, "cannot count %s: ", list->columns.at[event->column]);
		if (is_beyond)
			buffer_printf(why, "this backend reads no %s; use --backend perf",
				      ops == &backend_tsc ? "counters" : "software events");
		else
			event_explain(event, refusal, why);
		return -ENODEV;
	}
	return 0;
}

int counting_plan(struct counting *counting, struct runner *runner, bool wants_cycles,
		  struct buffer *why)
{
	struct event cycles = event_cycles(&counting->pmu);
	int err;

	cycles.column = NO_COLUMN;
	counting->passes.count = 0;
	vec_add(&counting->passes);
	counting->cycles_refusal =
		wants_cycles ? try_adding(runner, counting->passes.at, &cycles) : EOPNOTSUPP;
	err = place_events(counting, runner, why);
	vec_for_each(pass, &counting->passes) {
		int refusal = err ? 0 : measure_overheads(runner, pass);

		if (refusal) {
			event_explain(pass->events, refusal, why);
			err = -ENODEV;
		}
	}
	runner_clear(runner);
	runner->slot.undo = counting->passes.count > 1 ? &runner->undo : NULL;
	counting_select(counting->passes.at, &runner->batch);
	return err;
}

void counting_collect(struct counting *counting, const struct pass *pass, const struct batch *batch,
		      size_t job, struct readings *readings)
{
	for (size_t i = 0; i < pass->count; i++) {
		u64 count = batch->counts.at[job * pass->count + i];
		size_t column = pass->events[i].column;

		if (column == NO_COLUMN || count <= pass->overheads[i])
			continue;
		readings->counts.at[job * readings->event_count + column] +=
			count - pass->overheads[i];
		counting->seen |= BIT(column);
	}
	counting->samples++;
}

void counting_describe(const struct counting *counting)
{
	if (counting->list.note)
		notice("%s has no counters for ports, so 'ports' counts the nearest there is: %s",
		       counting->pmu.microarchitecture->name, counting->list.note);
	if (counting->passes.count > 1)
		notice("the events need more counters than are free, so each sample is taken in %zu passes",
		       counting->passes.count);
}

void counting_warn_of_zeros(const struct counting *counting)
{
	for (size_t i = 0; i < counting->list.columns.count && counting->samples; i++)
		if (!(counting->seen & BIT(i)))
			notice("%s was 0 in every sample: the kernel never causes it, or this processor does not count it; try it on code that must cause it",
			       counting->list.columns.at[i]);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/inquiry.h"

#include <math.h>

#include "target/replica.h"

static const struct limit_ops *const experiments[LIMITS] = {
	&limit_chain, &limit_ports, &limit_front_end, &limit_mispredictions, &limit_memory,
};

void inquiry_plan(struct inquiry *inquiry)
{
	for (size_t i = 0; i < LIMITS; i++)
		inquiry->plans[i] = experiments[i]->plan(inquiry);
}

static void give_up(struct bound_record *bound, char *reason)
{
	free(bound->text);
	vec_for_each(citation, &bound->instructions)
		schema_free(citation_schema(), citation);
	bound->instructions.count = 0;
	bound->text = reason;
	bound->cycles = NAN;
}

void inquiry_conclude(struct inquiry *inquiry, struct limits_record *limits)
{
	inquiry->cost = limits->cost;
	for (size_t i = 0; i < LIMITS; i++) {
		struct bound_record *bound = vec_add(&limits->bounds);

		bound->name = experiments[i]->name;
		experiments[i]->conclude(inquiry, inquiry->plans[i], bound);
		if (bound->cycles * experiments[i]->tolerance > limits->cost)
			give_up(bound,
				xasprintf(
					"it comes to %.0f cycles, more than the code itself takes, "
					"so it is no likeness of it",
					bound->cycles));
	}
}

void inquiry_free(struct inquiry *inquiry)
{
	for (size_t i = 0; i < LIMITS; i++)
		free(inquiry->plans[i]);
}

char *replicas_assembly(const struct replicas *replicas)
{
	struct buffer text = { 0 };

	replica_print_opening(replicas->memory_bytes, &text);
	buffer_append(&text, replicas->assembly.bytes, replicas->assembly.size);
	return (char *)text.bytes;
}

void replicas_free(struct replicas *replicas)
{
	vec_for_each(replica, &replicas->all)
		free(replica->name);
	vec_free(&replicas->all);
	buffer_free(&replicas->assembly);
}

u32 inquiry_add_replica(const struct inquiry *inquiry)
{
	struct replicas *replicas = inquiry->replicas;
	u32 number = replicas->all.count;

	*vec_add(&replicas->all) = (struct replica){ xasprintf("replica%u", number) };
	replica_print_name(vec_last(&replicas->all)->name, &replicas->assembly);
	return number;
}

void inquiry_cite(const struct inquiry *inquiry, u32 stop, double figure,
		  struct bound_record *bound)
{
	struct citation *citation = vec_add(&bound->instructions);

	schema_copy(citation_schema(), citation, &inquiry->citations[stop]);
	citation->figure = figure;
}

bool itinerary_jumps(const struct itinerary *itinerary, size_t visit)
{
	const struct stop *stop = itinerary_stop(itinerary, visit);

	return stop->insn.flow != FLOW_NEXT &&
	       (visit + 1 == itinerary->visits.count ||
		itinerary_stop(itinerary, visit + 1)->address != stop->address + stop->insn.length);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The instructions that ran, in the same proportions but free of each other, take as long as the
 * ports need for them. The likeliest kinds are also timed alone, to name the busiest.
 */
#include <math.h>

#include "analyze/inquiry.h"
#include "target/replica.h"
#include "target/target.h"

/* Instructions in a replica's loop. The most still fit every cache of decoded instructions. */
#define USUAL_LENGTH 400
#define MOST_LENGTH 1000
#define WORK 40000
#define KINDS_TRIED 6
#define MOST_CITED 6
/* Of the instructions that ran, beyond which the rest are no likeness. */
#define MOST_LEFT_OUT 0.25
/* Of the mixture's time, for one kind to be blamed. */
#define DOMINANT 0.7
#define ANY_KIND UINT32_MAX

struct mixture {
	u32 kind, replica;
	u64 visits;
	double scale; /* from its replica's cycles to those of a call */
	double weight;
};

struct plan {
	u64 left_out; /* visits */
	struct mixture whole, kinds[KINDS_TRIED];
	size_t kind_count;
};

static u32 kind_of(const struct insn *insn)
{
	return (u32)insn->opcode << 2 | insn->loads << 1 | insn->stores;
}

static bool is_in(const struct stop *stop, u32 kind)
{
	return (kind == ANY_KIND || kind_of(&stop->insn) == kind) && replica_can_free(&stop->insn);
}

/* The passes that give the hottest instruction a whole number of places, if that fits. */
static double count_passes(u64 visits, u64 hottest)
{
	double length = (double)visits / (double)hottest;

	return length > MOST_LENGTH ? USUAL_LENGTH / length : fmax(floor(USUAL_LENGTH / length), 1);
}

/* An instruction that is due a fraction of a place gets one by chance. */
static void write_mixture(const struct inquiry *inquiry, struct mixture *mixture)
{
	const struct itinerary *itinerary = inquiry->itinerary;
	VEC(const struct stop *) members = { 0 };
	VEC(const struct insn *) insns = { 0 };
	u64 hottest = 0;
	double passes;
	u32 rounds;

	vec_for_each(stop, &itinerary->stops) {
		if (is_in(stop, mixture->kind)) {
			vec_push(&members, stop);
			hottest = MAX(hottest, stop->visits);
		}
	}
	passes = count_passes(mixture->visits, hottest);
	for (u32 pass = 0; pass < ceil(passes); pass++) {
		for (size_t i = 0; i < members.count; i++) {
			double due =
				fmin(passes, 1) * (double)members.at[i]->visits / (double)hottest;
			double phase = random_fraction(&(struct random){ i });

			if (floor(phase + due * (pass + 1)) > floor(phase + due * pass))
				vec_push(&insns, &members.at[i]->insn);
		}
	}
	rounds = WORK / MAX(insns.count, 1);
	mixture->replica = inquiry_add_replica(inquiry);
	mixture->scale =
		(double)mixture->visits / itinerary->calls / (double)(rounds * insns.count);
	replica_print_independent(insns.at, insns.count, rounds, &inquiry->replicas->assembly);
	vec_free(&members);
	vec_free(&insns);
}

static int by_weight(const void *a, const void *b)
{
	return COMPARE(((const struct mixture *)b)->weight, ((const struct mixture *)a)->weight);
}

static void count_kinds(const struct itinerary *itinerary, struct plan *plan)
{
	struct table numbers = { sizeof(u32) };
	VEC(struct mixture) kinds = { 0 };

	vec_for_each(stop, &itinerary->stops) {
		u32 kind = kind_of(&stop->insn), number;

		if (!is_in(stop, ANY_KIND)) {
			plan->left_out += stop->insn.flow == FLOW_NEXT ? stop->visits : 0;
			continue;
		}
		number = table_add(&numbers, &kind);
		if (number >= kinds.count)
			vec_add(&kinds)->kind = kind;
		kinds.at[number].visits += stop->visits;
		/* Slow instructions tend to have few ports. */
		kinds.at[number].weight += (double)stop->visits * (1 + isa.latency(&stop->insn));
		plan->whole.visits += stop->visits;
	}
	vec_sort(&kinds, by_weight);
	for (; plan->kind_count < MIN(kinds.count, KINDS_TRIED); plan->kind_count++)
		plan->kinds[plan->kind_count] = kinds.at[plan->kind_count];
	table_free(&numbers);
	vec_free(&kinds);
}

static void *plan(const struct inquiry *inquiry)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));

	plan->whole.kind = ANY_KIND;
	count_kinds(inquiry->itinerary, plan);
	if (plan->kind_count)
		write_mixture(inquiry, &plan->whole);
	for (size_t i = 0; i < plan->kind_count; i++)
		write_mixture(inquiry, &plan->kinds[i]);
	return plan;
}

static double cycles_of(const struct inquiry *inquiry, const struct mixture *mixture)
{
	return inquiry_replica(inquiry, mixture->replica)->fastest * mixture->scale;
}

static const struct stop *hottest_of(const struct itinerary *itinerary, u32 kind)
{
	const struct stop *hottest = NULL;

	vec_for_each(stop, &itinerary->stops)
		if (kind_of(&stop->insn) == kind && (!hottest || stop->visits > hottest->visits))
			hottest = stop;
	return hottest;
}

static void blame(const struct inquiry *inquiry, const struct mixture *busiest,
		  struct bound_record *bound)
{
	const struct itinerary *itinerary = inquiry->itinerary;
	const struct stop *hottest = hottest_of(itinerary, busiest->kind);
	const char *text = inquiry->citations[hottest - itinerary->stops.at].text;
	bool dominates = cycles_of(inquiry, busiest) > DOMINANT * bound->cycles;

	bound->text = xasprintf(
		"the same instructions without their dependencies; %s`%.*s`%s alone take%s %.1f",
		dominates ? "its " : "they share ports, and ", (int)strcspn(text, " "), text,
		hottest->insn.stores  ? " to memory"
		: hottest->insn.loads ? " from memory"
				      : "",
		dominates ? "s" : "s only", cycles_of(inquiry, busiest));
	for (u32 i = 0; i < itinerary->stops.count && dominates; i++)
		if (bound->instructions.count < MOST_CITED &&
		    kind_of(&itinerary->stops.at[i].insn) == busiest->kind &&
		    2 * itinerary->stops.at[i].visits > hottest->visits)
			inquiry_cite(inquiry, i, NAN, bound);
}

static void conclude(const struct inquiry *inquiry, const void *context, struct bound_record *bound)
{
	const struct plan *plan = context;
	const struct mixture *busiest = plan->kinds;
	double left_out = (double)plan->left_out / (double)inquiry->itinerary->visits.count;

	if (left_out > MOST_LEFT_OUT) {
		bound->cycles = NAN;
		bound->text = xasprintf("%.0f%% of its instructions cannot be given other operands",
					100 * left_out);
		return;
	}
	if (!plan->kind_count) {
		bound->text = xstrdup("it only jumps");
		return;
	}
	for (size_t i = 1; i < plan->kind_count; i++)
		if (cycles_of(inquiry, &plan->kinds[i]) > cycles_of(inquiry, busiest))
			busiest = &plan->kinds[i];
	bound->cycles = cycles_of(inquiry, &plan->whole);
	blame(inquiry, busiest, bound);
}

const struct limit_ops limit_ports = { LIMIT_PORTS, 0.8, plan, conclude };

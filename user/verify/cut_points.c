// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/cut_points.h"

#include "verify/derivation.h"
#include "verify/evaluation.h"
#include "verify/lemmas.h"

#define SIGNING_SIMULATIONS 16
#define LOCAL_SIMULATIONS 96
#define FEWEST_CHANGES 8
#define FEW_STEPS 10
/* A signature with fewer different values is mostly shared by chance. */
#define TELLING_VALUES 4
#define MOST_LOOKALIKES 512
#define MOST_RIVALS 12
#define QUESTION_SECONDS 10.0
#define SOLVER_SECONDS 30.0

struct lookalikes {
	term *at;
	size_t count, room;
};

struct outcome {
	term value; /* or none yet */
	/* If the other had it first and nothing matched: 1 more than its lookalikes were then. */
	u32 unmatched;
};

struct cut_points {
	struct world *world;
	unsigned int vector_words;
	struct derivations derivations;
	struct evaluation simulations[SIGNING_SIMULATIONS];
	struct table signatures;
	VEC(struct lookalikes) lookalikes; /* the source's values, by signature */
	VEC(struct outcome) outcomes;	   /* by term */

	struct lemmas *lemmas;
	double seconds; /* that the solver may still take */

	VEC(struct placed_term) operands; /* of the instruction that is running */
	struct trace loaded, stored;
};

struct cut_points *cut_points_create(struct world *world, unsigned int vector_words)
{
	struct cut_points *points = xcalloc(1, sizeof(*points));

	*points = (struct cut_points){ world,
				       vector_words,
				       { &world->terms },
				       .signatures = { sizeof(u64) },
				       .lemmas = world->options->lemmas,
				       .seconds = SOLVER_SECONDS };
	for (size_t i = 0; i < SIGNING_SIMULATIONS; i++)
		points->simulations[i] = (struct evaluation){ &world->terms, i + 1 };
	return points;
}

void cut_points_free(struct cut_points *points)
{
	if (!points)
		return;
	for (size_t i = 0; i < SIGNING_SIMULATIONS; i++)
		evaluation_free(&points->simulations[i]);
	vec_for_each(group, &points->lookalikes)
		vec_free(group);
	derivations_free(&points->derivations);
	table_free(&points->signatures);
	vec_free(&points->lookalikes);
	vec_free(&points->outcomes);
	vec_free(&points->operands);
	vec_free(&points->loaded);
	vec_free(&points->stored);
	free(points);
}

enum likeness {
	UNLIKE,
	/* They hardly ever change, so they may agree by chance, and Z3 is slow to find where not.
	 */
	ALIKE_AT_REST,
	ALIKE,
};

static enum likeness simulate(const struct cut_points *points, const term values[2],
			      struct step_set *steps)
{
	struct terms store = { 0 };
	unsigned int changes = 0;
	bool agree = true;
	u64 before = 0;
	term twins[2];

	derivations_replay(&points->derivations, values, steps, &store, twins);
	for (u64 seed = 0; seed < LOCAL_SIMULATIONS && agree && twins[0] != twins[1]; seed++) {
		struct evaluation evaluation = { &store, seed };
		u64 word = evaluation_of(&evaluation, twins[0]);

		agree = word == evaluation_of(&evaluation, twins[1]);
		changes += seed && word != before;
		before = word;
		evaluation_free(&evaluation);
	}
	terms_free(&store);
	if (!agree)
		return UNLIKE;
	return twins[0] == twins[1] || changes >= FEWEST_CHANGES ? ALIKE : ALIKE_AT_REST;
}

/* Drops each step that the agreement can do without, and so all that only that step needed. */
static void shrink(const struct cut_points *points, const term values[2], struct step_set *steps)
{
	for (size_t kept = 0; kept < steps->count;) {
		struct step_set fewer = { 0 };

		for (size_t i = 0; i < steps->count; i++)
			if (i != kept)
				vec_push(&fewer, steps->at[i]);
		if (simulate(points, values, &fewer) == ALIKE)
			SWAP(fewer, *steps);
		else
			kept++;
		vec_free(&fewer);
	}
}

static bool is_proved(struct cut_points *points, const term values[2], struct step_set *steps)
{
	double started = seconds_now(), deadline = points->world->options->deadline;
	double seconds = MIN(points->seconds, QUESTION_SECONDS);
	term twins[2];
	bool holds;

	derivations_replay(&points->derivations, values, steps, lemmas_terms(points->lemmas),
			   twins);
	holds = lemmas_prove(points->lemmas, twins[0], twins[1],
			     deadline ? MIN(seconds, (deadline - started) / 2) : seconds);
	points->seconds -= seconds_now() - started;
	return holds;
}

/* The nearest steps come first, since what lies further back may leave a value no room to change.
 */
static bool are_equal(struct cut_points *points, term a, term b)
{
	static const size_t reaches[] = { 4, FEW_STEPS, 24, 200 };
	const term values[] = { a, b };
	struct step_set steps = { 0 };
	bool is_equal = false, has_more = true;

	for (size_t i = 0; i < ARRAY_SIZE(reaches) && !is_equal && has_more; i++) {
		derivations_trace(&points->derivations, values, reaches[i], &steps);
		has_more = steps.count == reaches[i];
		if (simulate(points, values, &steps) <
		    (steps.count > FEW_STEPS ? ALIKE : ALIKE_AT_REST))
			continue;
		shrink(points, values, &steps);
		is_equal = simulate(points, values, &steps) == ALIKE &&
			   is_proved(points, values, &steps);
	}
	vec_free(&steps);
	return is_equal;
}

static struct lookalikes *lookalikes_of(struct cut_points *points, term value, int *variety)
{
	u64 signature = 0, kinds = 0;
	u32 number;

	for (size_t i = 0; i < SIGNING_SIMULATIONS; i++) {
		u64 word = evaluation_of(&points->simulations[i], value);

		signature = hash_with(signature, word);
		kinds |= BIT(hash_with(0, word) % 64);
	}
	*variety = __builtin_popcountll(kinds);
	number = table_add(&points->signatures, &signature);
	return number == points->lookalikes.count ? vec_add(&points->lookalikes)
						  : &points->lookalikes.at[number];
}

/* The source's values are joined too: the other may use one of them in place of another. */
static term find_outcome(struct cut_points *points, int side, term value)
{
	int variety;
	struct lookalikes *group = lookalikes_of(points, value, &variety);
	bool is_telling = variety >= TELLING_VALUES;
	size_t rivals = side == OTHER || variety > 1 ? MOST_RIVALS : 0;

	for (size_t i = group->count; i-- && rivals && group->count - i <= MOST_LOOKALIKES;) {
		if (!is_telling && !derivations_meet(&points->derivations, group->at[i], value))
			continue;
		if (are_equal(points, group->at[i], value))
			return group->at[i];
		rivals--;
	}
	if (side == SOURCE)
		vec_push(group, value);
	return value;
}

/* Where the other runs ahead of the source, its match may be still to come. */
static term outcome_of(struct cut_points *points, int side, term value)
{
	struct outcome outcome;
	u32 lookalikes;
	int variety;

	if (term_is_constant(&points->world->terms, value))
		return value;
	while (points->outcomes.count <= value)
		vec_add(&points->outcomes);
	outcome = points->outcomes.at[value];
	if (outcome.value && !outcome.unmatched)
		return outcome.value;
	lookalikes = lookalikes_of(points, value, &variety)->count;
	if (side == SOURCE || outcome.unmatched != lookalikes + 1)
		outcome.value = find_outcome(points, side, value);
	outcome.unmatched = side == OTHER && outcome.value == value ? lookalikes + 1 : 0;
	points->outcomes.at[value] = outcome;
	return outcome.value;
}

static term *term_at(struct machine *machine, const struct placed_term *operand)
{
	return operand->place < REG_LIMIT ? &machine->cpu.registers[operand->place][operand->word]
					  : &machine->cpu.flags[operand->place - REG_LIMIT];
}

static void list_registers(struct cut_points *points, struct machine *machine, regset registers)
{
	regset_for_each(reg, registers & (isa.registers | isa.flags)) {
		unsigned int words =
			reg < REG_LIMIT ? MIN(register_words(reg), points->vector_words) : 1;

		for (struct placed_term operand = { reg }; operand.word < words; operand.word++)
			if ((operand.value = *term_at(machine, &operand)))
				vec_push(&points->operands, operand);
	}
}

static void list_accesses(struct cut_points *points, const struct trace *trace)
{
	for (size_t i = 0; i < trace->count; i++)
		*vec_add(&points->operands) = (struct placed_term){ PLACE_MEMORY, i, trace->at[i] };
}

static void settle(struct cut_points *points, struct machine *machine,
		   const struct placed_term *output)
{
	term outcome = outcome_of(points, machine->side, output->value);

	if (output->place != PLACE_MEMORY)
		*term_at(machine, output) = outcome;
	if (output->place != PLACE_MEMORY || outcome == output->value)
		return;
	vec_for_each(cell, &machine->cells)
		if (cell->value == output->value &&
		    term_node(machine->cpu.terms, outcome)->bits <= 8 * cell->bytes)
			cell->value = outcome;
}

void cut_points_step(struct cut_points *points, struct machine *machine)
{
	const struct insn *insn = &machine_block(machine)->insns.at[machine->at.index];
	size_t inputs;

	points->operands.count = points->loaded.count = points->stored.count = 0;
	list_registers(points, machine, insn->reads | insn->merges);
	machine->loaded = &points->loaded;
	machine->stored = &points->stored;
	machine_step(machine);
	machine->loaded = machine->stored = NULL;
	if (world_has_failed(machine->world) || (insn->writes & REG(isa.stack_pointer)))
		return;
	list_accesses(points, &points->loaded);
	inputs = points->operands.count;
	list_registers(points, machine, insn->writes & (ANY_REGISTER | machine_live(machine)));
	list_accesses(points, &points->stored);
	derivations_add(&points->derivations, insn, machine_live(machine), points->operands.at,
			inputs, points->operands.count - inputs);
	for (size_t i = 0; i < points->operands.count; i++) {
		const struct placed_term *operand = &points->operands.at[i];

		if (operand->place >= REG_LIMIT && operand->place != PLACE_MEMORY)
			continue;
		if (i < inputs)
			outcome_of(points, machine->side, operand->value);
		else
			settle(points, machine, operand);
	}
	/* A pipelined loop's invariant is made of what the machine has noted. */
	vec_for_each(noted, machine->trace ?: &(struct trace){ 0 })
		if (*noted < points->outcomes.count && points->outcomes.at[*noted].value)
			*noted = points->outcomes.at[*noted].value;
}

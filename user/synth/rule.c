// SPDX-License-Identifier: GPL-2.0-or-later
/* Guess from tests, prove, and add each counterexample to the tests. */
#include "synth/rule.h"

#include <xxhash.h>

#include "verify/evaluation.h"
#include "verify/solver.h"

/* The checker must prove each use of a rule again, so a hard one is of no use. */
#define PROOF_SECONDS 2.0
#define MOST_GUESSES 6
#define MOST_VALUE_HINTS 6

struct inquiry {
	struct rule *rule;
	struct terms terms;
	struct solver *solver;
	term goal[REGISTER_WORDS];
	unsigned int words; /* in a test */
	size_t examples;
	struct enumeration task;
};

void rule_init(struct rule *rule, const struct graph *graph, const struct cone *cone,
	       const struct vocabulary *vocabulary)
{
	*rule = (struct rule){ .vocabulary = vocabulary,
			       cone->model,
			       __builtin_popcount(cone->dying) };
	snippet_of_cone(&rule->before, graph, cone);
	rule->key = XXH3_64bits(rule->before.bytes.bytes, rule->before.bytes.size);
	rule->key =
		hash_with(rule->key, XXH3_64bits(&rule->before.frame, sizeof(rule->before.frame)));
	rule->key = hash_with(rule->key, XXH3_64bits(&rule->model, sizeof(rule->model)));
	rule->key = hash_with(rule->key, XXH3_64bits(vocabulary->at,
						     vocabulary->count * sizeof(*vocabulary->at)));
	rule->key = hash_with(hash_with(rule->key, rule->size), rule->before.delay);
}

void rule_free(struct rule *rule)
{
	snippet_free(&rule->before);
}

/* Off the critical path, only fewer instructions count as cheaper. */
static unsigned int first_bound(const struct rule *rule)
{
	if (rule->model.is_critical)
		return cost_from(&rule->model, rule->size, rule->before.delay);
	return cost_from(&rule->model, rule->size - 1, rule->before.delay + 2);
}

static unsigned int most_size(const struct rule *rule)
{
	return MIN(SEQUENCE_LENGTH, rule->model.is_critical ? rule->size + 1 : rule->size - 1);
}

static unsigned int cost_of(const struct rule *rule, const struct sequence *sequence)
{
	return cost_from(&rule->model, sequence_size(sequence),
			 sequence_delay(sequence, rule->model.arrivals));
}

static unsigned int bound_of(const struct rule *rule)
{
	if (rule->has_guess)
		return cost_of(rule, &rule->guess);
	return rule->is_proved ? cost_of(rule, &rule->after) : first_bound(rule);
}

unsigned int rule_saving(const struct rule *rule, bool guess_counts)
{
	const struct sequence *best = guess_counts && rule->has_guess ? &rule->guess : &rule->after;

	if (best == &rule->after && !rule->is_proved)
		return 0;
	return rule->model.is_critical ? first_bound(rule) - cost_of(rule, best)
				       : 2 * (rule->size - sequence_size(best));
}

bool rule_suggest(struct rule *rule, const struct sequence *sequence)
{
	if (sequence_size(sequence) > most_size(rule) || cost_of(rule, sequence) >= bound_of(rule))
		return false;
	rule->guess = *sequence;
	return rule->has_guess = true;
}

static bool begin(struct inquiry *inquiry, struct rule *rule)
{
	*inquiry = (struct inquiry){ rule, .words = rule->vocabulary->bytes / sizeof(u64) };
	inquiry->solver = solver_create(&inquiry->terms);
	return snippet_run(&rule->before, &inquiry->terms, inquiry->goal);
}

static void end(struct inquiry *inquiry)
{
	solver_free(inquiry->solver);
	terms_free(&inquiry->terms);
}

static term input_of(struct inquiry *inquiry, unsigned int input, unsigned int word)
{
	return snippet_input(&inquiry->rule->before.frame, &inquiry->terms, input, word);
}

static enum answer prove(struct inquiry *inquiry, const struct sequence *sequence, double deadline)
{
	const struct snippet_frame *frame = &inquiry->rule->before.frame;
	double until = MIN(deadline, seconds_now() + PROOF_SECONDS);
	term results[REGISTER_WORDS];
	enum answer answer = ANSWER_UNKNOWN;
	struct snippet after;

	snippet_of_sequence(&after, frame, inquiry->rule->vocabulary, sequence);
	if (snippet_run(&after, &inquiry->terms, results))
		answer = ANSWER_ALWAYS;
	for (size_t word = 0; word < frame->words && answer == ANSWER_ALWAYS; word++)
		answer = solver_are_equal(inquiry->solver, inquiry->goal[word], results[word], 0,
					  until - seconds_now());
	snippet_free(&after);
	if (answer == ANSWER_ALWAYS) {
		inquiry->rule->is_proved = true;
		inquiry->rule->after = *sequence;
	}
	return answer;
}

static bool draw_plainly(void *random, term variable, u64 *value)
{
	*value = random_next(random);
	return true;
}

/* The later tests are full of edge values. */
static void draw_tests(struct inquiry *inquiry)
{
	struct enumeration *task = &inquiry->task;
	struct random random = { 1 };

	for (size_t first = 0; first < TEST_WORDS; first += inquiry->words) {
		struct evaluation evaluation = { &inquiry->terms, first,
						 first < TEST_WORDS / 4 ? draw_plainly : NULL,
						 .context = &random };

		for (size_t word = 0; word < inquiry->words; word++) {
			task->goal[first + word] = evaluation_of(&evaluation, inquiry->goal[word]);
			mask_for_each(input, task->usable)
				task->inputs[input][first + word] =
					evaluation_of(&evaluation, input_of(inquiry, input, word));
		}
		evaluation_free(&evaluation);
	}
}

/* Tests say little of a value that hardly ever changes, and the checker would not find it again. */
static bool goal_varies(const struct inquiry *inquiry)
{
	const u64 *goal = inquiry->task.goal;
	size_t changes = 0;

	for (size_t word = inquiry->words; word < TEST_WORDS; word++)
		changes += goal[word] != goal[word - inquiry->words];
	return changes >= TEST_WORDS / 4;
}

static void add_counterexample(struct inquiry *inquiry)
{
	struct enumeration *task = &inquiry->task;
	size_t first = TEST_WORDS - ++inquiry->examples * inquiry->words;

	for (size_t word = 0; word < inquiry->words; word++) {
		task->goal[first + word] = solver_example(inquiry->solver, inquiry->goal[word]);
		mask_for_each(input, task->usable)
			task->inputs[input][first + word] =
				solver_example(inquiry->solver, input_of(inquiry, input, word));
	}
}

static void add_hint(struct hints *hints, size_t most, u64 constant)
{
	for (size_t i = 0; i < hints->count; i++)
		if (hints->at[i] == constant)
			return;
	if (constant && hints->count < most)
		hints->at[hints->count++] = constant;
}

static void take_hint(struct enumeration *task, u64 constant)
{
	add_hint(&task->values, MOST_VALUE_HINTS, constant);
	if (constant < 64)
		add_hint(&task->counts, MOST_HINTS, constant);
}

static void take_immediates(struct enumeration *task, const struct snippet *snippet)
{
	struct insn insn;

	for (size_t at = 0; snippet_next(snippet, &at, &insn);)
		for (size_t i = 0; i < insn.operand_count; i++)
			if (insn.operands[i].kind == OPERAND_IMMEDIATE)
				take_hint(task, insn.operands[i].immediate);
}

/* The normal form has folded the cone's constants, and dropped the inputs that do not matter. */
static void study_goal(struct inquiry *inquiry)
{
	struct enumeration *task = &inquiry->task;
	const struct terms *terms = &inquiry->terms;
	bool *is_reached = xcalloc(terms->nodes.count, sizeof(bool));

	for (size_t word = 0; word < inquiry->words; word++)
		is_reached[inquiry->goal[word]] = true;
	for (term value = terms->nodes.count; --value;) {
		const struct term_node *node = term_node(terms, value);

		if (!is_reached[value])
			continue;
		if (node->op == TERM_VARIABLE && node->is_stable)
			task->usable |= BIT(node->constant / REGISTER_WORDS);
		else if (node->op != TERM_VARIABLE && !task->vocabulary->class &&
			 node->constant != UINT64_MAX)
			take_hint(task, node->constant);
		for (size_t i = 0; i < node->count; i++) {
			u64 factor = term_operands(terms, value)[i].factor;

			is_reached[term_operands(terms, value)[i].term] = true;
			if (factor > 1 && factor < low_mask(node->width) &&
			    !task->vocabulary->class)
				take_hint(task, factor & (factor - 1)
							? factor
							: (u64)__builtin_ctzll(factor));
		}
	}
	free(is_reached);
}

/* Whether there is anything to look for. */
static bool set_task(struct inquiry *inquiry, unsigned int steps, double deadline)
{
	const struct rule *rule = inquiry->rule;
	struct enumeration *task = &inquiry->task;
	unsigned int widest = 0;

	task->vocabulary = rule->vocabulary;
	task->model = rule->model;
	task->most_size = most_size(rule);
	task->most_steps = MIN(steps, task->most_size);
	task->bound = bound_of(rule);
	task->deadline = deadline;
	take_immediates(task, &rule->before);
	study_goal(inquiry);
	for (size_t i = 0; i < rule->vocabulary->count; i++)
		widest = MAX(widest, rule->vocabulary->at[i].bits);
	add_hint(&task->counts, MOST_HINTS, 1);
	add_hint(&task->counts, MOST_HINTS, widest - 1);
	add_hint(&task->values, MOST_HINTS, 1);
	add_hint(&task->values, MOST_HINTS, UINT64_MAX);
	/* Each step joins two values at most. */
	return task->usable && __builtin_popcount(task->usable) <= (int)task->most_steps + 1;
}

void rule_guess(struct rule *rule, unsigned int steps, double deadline)
{
	enum finding finding = FINDING_NONE;
	struct sequence guess;
	struct inquiry inquiry;

	if (begin(&inquiry, rule) && set_task(&inquiry, steps, deadline)) {
		draw_tests(&inquiry);
		finding = goal_varies(&inquiry) ? enumerate(&inquiry.task, &guess) : FINDING_NONE;
	}
	end(&inquiry);
	if (finding == FINDING_BEST)
		rule_suggest(rule, &guess);
	if (finding != FINDING_LATE)
		rule->searched = steps >= most_size(rule) ? SEQUENCE_LENGTH : steps;
}

bool rule_settle(struct rule *rule, double deadline)
{
	struct inquiry inquiry;
	bool is_open = begin(&inquiry, rule);

	rule->has_guess = false;
	if (is_open) {
		set_task(&inquiry, rule->searched, deadline);
		draw_tests(&inquiry);
	}
	while (is_open) {
		enum answer answer = prove(&inquiry, &rule->guess, deadline);
		enum finding finding;

		rule->has_guess = answer == ANSWER_UNKNOWN && seconds_now() >= deadline;
		rule->is_hard |= answer == ANSWER_UNKNOWN && !rule->has_guess;
		if (answer != ANSWER_NOT_ALWAYS || inquiry.examples == MOST_GUESSES)
			break;
		add_counterexample(&inquiry);
		finding = enumerate(&inquiry.task, &rule->guess);
		rule->searched = finding == FINDING_LATE ? 0 : rule->searched;
		is_open = finding == FINDING_BEST;
	}
	end(&inquiry);
	return !inquiry.examples;
}

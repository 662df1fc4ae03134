// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each rule's bytes against the instructions that they replace, proved by Z3. The terms are
 * literal, so nothing rests on the normal form that the checker uses.
 */
#include <stdio.h>

#include "emit/splice.h"
#include "target/semantics.h"
#include "target/target.h"
#include "tests/unit/opt/specimen.h"
#include "tests/unit/unit.h"
#include "verify/check.h"
#include "verify/solver.h"

#define PATIENCE 20.0
#define MOST_RULES 64
#define MOST_WALKS 2000

/* A, C, D, S and T are registers of the width under test. N is the number, and K the condition. */
static const char letters[] = "ACDST";
static const char *const registers[2][5] = { { "%eax", "%ecx", "%edx", "%esi", "%edi" },
					     { "%rax", "%rcx", "%rdx", "%rsi", "%rdi" } };
static const char *const conditions[] = { "o", "no", "b", "ae", "e", "ne", "be", "a",
					  "s", "ns", "p", "np", "l", "ge", "le", "g" };
static const s64 edges[] = { 0, 1, -1, 127, 128, -128, -129, 255, 65535, INT32_MAX, INT32_MIN };

struct prover {
	struct lowering *lowering;
	const struct specimen *specimen;
	u64 proofs[MOST_RULES][2]; /* by rule and width */
	bool is_wide;
};

static size_t number_of(const char *rule)
{
	size_t number = 0;

	while (rule_names[number] && !equals(rule_names[number], rule))
		number++;
	CHECK(rule_names[number] && number < MOST_RULES);
	return number;
}

static void execute(struct symbolic *cpu, const struct function *function)
{
	CHECK(function->blocks.count == 1);
	for (size_t i = 0; i < block_body_length(function->blocks.at); i++) {
		const struct insn *insn = &function->blocks.at->insns.at[i];

		CHECK(!insn_accesses_memory(insn) && semantics_are_known(insn));
		CHECK(semantics_execute(cpu, insn, ANY_FLAG));
	}
}

static enum answer compare_results(const struct function *a, const struct function *b)
{
	static const struct symbolic_ops no_memory;
	struct terms terms = { .is_literal = true };
	struct symbolic first = { &no_memory, &terms }, second;
	struct solver *solver = solver_create(&terms);
	enum answer answer;

	regset_for_each(reg, isa.classes[0])
		symbolic_word(&first, reg, 0);
	regset_for_each(flag, isa.flags)
		symbolic_flag(&first, flag);
	second = first;
	execute(&first, a);
	execute(&second, b);
	answer = solver_are_equal(solver, symbolic_word(&first, isa.result_registers[0], 0),
				  symbolic_word(&second, isa.result_registers[0], 0), 0, PATIENCE);
	solver_free(solver);
	terms_free(&terms);
	return answer;
}

static void prove(struct prover *prover, const struct candidate *candidate, const char *rule)
{
	const struct function *source = prover->specimen->function;
	struct code code = { 0 };
	struct object *object;
	struct reread reread;
	enum answer answer;

	lowering_assemble(candidate, false, &code);
	object = splice_function(source, &code, 0);
	CHECK(!reread_object(source, object, &reread));
	answer = compare_results(source, reread.function);
	if (answer != ANSWER_ALWAYS)
		printf("%s is %s for\n%s", rule, answer == ANSWER_UNKNOWN ? "not proved" : "wrong",
		       buffer_text(&prover->specimen->text));
	CHECK(answer == ANSWER_ALWAYS);
	prover->proofs[number_of(rule)][prover->is_wide]++;
	reread_free(&reread);
	object_free(object);
	code_free(&code);
}

/* The second carry flag is for a chain that overlaps another, which takes a search for an order. */
static void prove_form(struct prover *prover, u32 index, u16 node, u8 choice)
{
	const struct region *region = &prover->specimen->graph->regions.at[index];
	const struct form *form = region->nodes.at[node].forms.at[choice];
	struct random random = { 1 };
	bool is_written = false;

	if (form->carrier && !region->ranges.at[region->nodes.at[node].range].can_choose_carrier)
		return;
	for (int walk = 0; walk < MOST_WALKS && !is_written; walk++) {
		struct candidate *candidate = candidate_create(prover->specimen->graph);
		struct plan *plan = candidate_edit(candidate, index);

		plan->nodes[node].form = choice + 1;
		vec_for_each(range, &region->ranges)
			if (form->carrier && range->members.count)
				plan->nodes[range->members.at[0]].wishes |= WISH_OWN_CARRIER;
		for (size_t i = 1; i < region->nodes.count && walk; i++) {
			size_t other = random_below(&random, i + 1);

			SWAP(plan->order[i], plan->order[other]);
		}
		CHECK(lowering_run(prover->lowering, candidate));
		is_written = candidate->plans[index]->forms[node] == choice;
		if (is_written)
			prove(prover, candidate, form->rule);
		candidate_free(candidate);
	}
	if (!is_written)
		printf("form %d of node %d is never written for\n%s", choice, node,
		       buffer_text(&prover->specimen->text));
	CHECK(is_written);
}

static void prove_graph(struct prover *prover, const struct graph *graph)
{
	vec_for_each(region, &graph->regions)
		vec_for_each(node, &region->nodes)
			for (size_t i = 0; i < node->forms.count; i++)
				if (node->forms.at[i]->rule)
					prove_form(prover, region - graph->regions.at,
						   node - region->nodes.at, i);
	if (graph->tests_dropped) {
		struct candidate *candidate = candidate_create(graph);

		CHECK(lowering_run(prover->lowering, candidate));
		prove(prover, candidate, RULE_DROP_TEST);
		candidate_free(candidate);
	}
}

static void prove_case(struct prover *prover, const char *pattern, s64 number)
{
	struct specimen specimen = { 0 };

	buffer_printf(&specimen.text, ".globl f\n.type f,@function\nf: ");
	for (const char *at = pattern; *at; at++) {
		if (strchr(letters, *at))
			buffer_printf(&specimen.text, "%s",
				      registers[prover->is_wide][strchr(letters, *at) - letters]);
		else if (*at == 'N')
			buffer_printf(&specimen.text, "%" PRId64, number);
		else if (*at == 'K')
			buffer_printf(&specimen.text, "%s", conditions[number]);
		else
			buffer_printf(&specimen.text, "%c", *at);
	}
	buffer_printf(&specimen.text, "\nret\n.size f,.-f\n");
	specimen_assemble(&specimen);
	prover->specimen = &specimen;
	prove_graph(prover, specimen.graph);
	prover->specimen = NULL;
	specimen_free(&specimen);
}

enum sweep {
	ONCE,
	EDGES,
	COUNTS,
	CONDITIONS,
};

/* Only %rax is compared, so a case with two results has a line for each. */
static const struct {
	const char *pattern;
	enum sweep sweep;
} cases[] = {
	{ "add S,A" },
	{ "add A,A" },
	{ "inc A" },
	{ "dec A" },
	{ "add $N,A", EDGES },
	{ "sub $N,A", EDGES },
	{ "lea N(%rsi),A", EDGES },
	{ "lea N(%rsi,%rdi),A", EDGES },
	{ "lea N(%rsi,%rdi,2),A", EDGES },
	{ "lea N(%rsi,%rdi,4),A", EDGES },
	{ "lea N(%rsi,%rdi,8),A", EDGES },
	{ "lea (%rsi,%rsi),A" },
	{ "lea (%rsi,%rsi,2),A" },
	{ "lea (%rsi,%rsi,4),A" },
	{ "lea (%rsi,%rsi,8),A" },
	{ "lea (,%rsi,2),A" },
	{ "lea (,%rsi,4),A" },
	{ "lea (,%rsi,8),A" },
	{ "shl $N,A", COUNTS },
	{ "imul $N,S,A", COUNTS },
	{ "imul $N,S,A", EDGES },
	{ "imul $72,S,A" },
	{ "imul $0x50000000,S,A" },
	{ "add $N,A; add $100,A", EDGES },
	{ "add $N,A; add S,A", EDGES },
	{ "add S,A; add $N,A", EDGES },
	{ "lea (%rsi,%rdi,4),A; sub $N,A", EDGES },
	{ "not S; and S,A" },
	{ "not A; and S,A" },
	{ "andn S,T,A" },
	{ "and $N,A", EDGES },
	{ "rol $N,A", COUNTS },
	{ "ror $N,A", COUNTS },
	{ "rorx $N,S,A", COUNTS },
	{ "shld $N,S,A", COUNTS },
	{ "shrd $N,S,A", COUNTS },
	{ "shl %cl,A" },
	{ "shr %cl,A" },
	{ "sar %cl,A" },
	{ "shlx T,S,A" },
	{ "shrx T,S,A" },
	{ "sarx T,S,A" },
	{ "mul S" },
	{ "mul S; mov D,A" },
	{ "mulx S,A,C" },
	{ "mulx S,C,A" },
	{ "cmp C,D; cmovK S,A", CONDITIONS },
	{ "add C,D; test D,D; cmovK S,A", CONDITIONS },
	{ "sub C,D; test D,D; cmovK S,A", CONDITIONS },
	{ "and C,D; test D,D; cmovK S,A", CONDITIONS },
	{ "or C,D; test D,D; cmovK S,A", CONDITIONS },
	{ "xor C,D; test D,D; cmovK S,A", CONDITIONS },
	{ "inc D; test D,D; cmovK S,A", CONDITIONS },
	{ "dec D; test D,D; cmovK S,A", CONDITIONS },
	{ "neg D; test D,D; cmovK S,A", CONDITIONS },
	{ "add S,C; adc S,A; add T,D; adc D,T; xor C,A; xor T,A" },
};

TEST(z3_proves_every_rule_at_both_widths)
{
	struct prover prover = { lowering_create() };

	if (!features_from_macros(" __ADX__ ") || !features_from_macros(" __BMI2__ "))
		unit_skip("the rules need a processor with BMI2 and ADX");
	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		enum sweep sweep = cases[i / 2].sweep;
		const size_t counts[] = { 1, ARRAY_SIZE(edges), 32 << i % 2,
					  ARRAY_SIZE(conditions) };

		prover.is_wide = i % 2;
		for (size_t n = 0; n < counts[sweep]; n++)
			prove_case(&prover, cases[i / 2].pattern,
				   sweep == EDGES ? edges[n] : (s64)n);
	}
	for (size_t i = 0; rule_names[i]; i++) {
		printf("%s: %" PRIu64 " and %" PRIu64 " proofs\n", rule_names[i],
		       prover.proofs[i][0], prover.proofs[i][1]);
		CHECK(prover.proofs[i][0] && prover.proofs[i][1]);
	}
	lowering_free(prover.lowering);
}

TEST(z3_refutes_a_wrong_rule)
{
	struct specimen narrow = { 0 }, wide = { 0 };

	buffer_printf(&narrow.text, "f: add %%esi,%%eax; ret\n.size f,.-f\n");
	buffer_printf(&wide.text, "f: lea (%%rax,%%rsi),%%rax; ret\n.size f,.-f\n");
	specimen_assemble(&narrow);
	specimen_assemble(&wide);
	CHECK(compare_results(narrow.function, wide.function) == ANSWER_NOT_ALWAYS);
	specimen_free(&narrow);
	specimen_free(&wide);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Random candidates of random functions, against the functions themselves on the CPU. */
#include <stdio.h>

#include "target/target.h"
#include "tests/unit/opt/specimen.h"
#include "tests/unit/unit.h"

#define INPUTS 4
#define CANDIDATES_EACH 100
#define PROVED_EACH 4

static void check_candidates(const struct specimen *specimen, const struct graph *graph,
			     struct lowering *lowering, u64 seed)
{
	struct candidate *candidate = candidate_create(graph);
	struct random random = { seed };
	struct code code = { 0 };
	u64 expected[INPUTS];

	isa.layout(specimen->function, &code);
	for (u64 input = 0; input < INPUTS; input++)
		expected[input] = specimen_run(&code.bytes, seed * INPUTS + input);
	CHECK(lowering_run(lowering, candidate));
	for (int i = 0; i < CANDIDATES_EACH; i++) {
		bool is_right = true;

		lowering_assemble(candidate, i % 8 == 1, &code);
		for (u64 input = 0; input < INPUTS; input++)
			is_right &=
				specimen_run(&code.bytes, seed * INPUTS + input) == expected[input];
		if (!is_right || (i % (CANDIDATES_EACH / PROVED_EACH) == 0 &&
				  !specimen_is_proved(specimen, &code, true))) {
			printf("seed %" PRIu64 ", candidate %d is %s\n", seed, i,
			       is_right ? "not proved" : "wrong");
			specimen_is_proved(specimen, &code, !is_right);
			specimen_keep_evidence(specimen, &code);
			CHECK(false);
		}
		specimen_wander(lowering, &random, &candidate, 1 + random_below(&random, 6));
	}
	candidate_free(candidate);
	code_free(&code);
}

TEST(random_candidates_behave_as_their_source_and_are_proved)
{
	struct lowering *lowering = lowering_create();

	printf("%" PRIu64 " are run, and one in %d is proved\n", unit_cases(100) * CANDIDATES_EACH,
	       CANDIDATES_EACH / PROVED_EACH);
	for (u64 seed = 0; seed < unit_cases(100); seed++) {
		struct specimen specimen;

		specimen_draw(&specimen, seed);
		check_candidates(&specimen, specimen.graph, lowering, seed);
		specimen_free(&specimen);
	}
	lowering_free(lowering);
}

static void check_body(const char *body)
{
	struct lowering *lowering = lowering_create();
	struct specimen specimen = { 0 };

	buffer_printf(&specimen.text, "f: %s; ret\n.size f,.-f\n", body);
	specimen_assemble(&specimen);
	for (u64 seed = 0; seed < 20; seed++)
		check_candidates(&specimen, specimen.graph, lowering, seed);
	specimen_free(&specimen);
	lowering_free(lowering);
}

TEST(two_results_of_one_value_get_two_registers)
{
	check_body("mov (%rdi),%rcx; inc %ecx; mov %rcx,%rax; xchg %rax,%rcx; "
		   "add 8(%rdi),%rax; xor %rcx,(%rsi)");
}

TEST(no_load_becomes_narrower)
{
	check_body("mov (%rdi),%rax; and $0xff,%rax");
	check_body("mov (%rdi),%rcx; mov 8(%rdi),%rdx; lea (%rcx,%rdx),%eax");
}

TEST(pipelined_loops_behave_as_their_source_and_are_proved)
{
	struct lowering *lowering = lowering_create();
	u64 pipelined = 0;

	for (u64 seed = 0; pipelined < unit_cases(40); seed++) {
		struct specimen specimen;

		specimen_draw(&specimen, seed);
		for (u32 i = 0; i < specimen.graph->regions.count; i++) {
			struct graph *graph = graph_pipeline(
				specimen.graph, i,
				scramble(seed) % (specimen.graph->regions.at[i].nodes.count + 1));

			if (graph)
				check_candidates(&specimen, graph, lowering, seed);
			pipelined += graph != NULL;
			graph_free(graph);
		}
		specimen_free(&specimen);
	}
	lowering_free(lowering);
}

TEST(a_stored_candidate_comes_back_and_a_damaged_one_is_harmless)
{
	struct lowering *lowering = lowering_create();
	struct random random = { 1 };

	for (u64 seed = 0; seed < unit_cases(30); seed++) {
		struct candidate *candidate, *again;
		struct buffer bytes = { 0 };
		struct specimen specimen;

		specimen_draw(&specimen, seed);
		candidate = candidate_create(specimen.graph);
		specimen_wander(lowering, &random, &candidate, 100);
		candidate_encode(candidate, &bytes);
		again = candidate_decode(specimen.graph, &bytes);
		CHECK(again && lowering_run(lowering, again) &&
		      candidates_have_same_code(candidate, again));
		for (int i = 0; i < 30; i++) {
			u8 *byte = bytes.bytes + random_below(&random, bytes.size), old = *byte;

			candidate_free(again);
			*byte = random_below(&random, 2) ? random_next(&random) : old ^ 1;
			again = candidate_decode(specimen.graph, &bytes);
			if (again)
				lowering_run(lowering, again);
			*byte = old;
		}
		candidate_free(again);
		candidate_free(candidate);
		buffer_free(&bytes);
		specimen_free(&specimen);
	}
	lowering_free(lowering);
}

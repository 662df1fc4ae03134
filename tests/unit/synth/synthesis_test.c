// SPDX-License-Identifier: GPL-2.0-or-later
/* What synthesis finds, against the CPU and the checker. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "opt/wander.h"
#include "synth/synthesis.h"
#include "target/target.h"
#include "tests/unit/opt/specimen.h"
#include "tests/unit/unit.h"
#include "verify/evaluation.h"

#define INPUTS 8
#define MOST_REGIONS 64

/* The body gets %rax from the pass before, and %rcx and %rdx, or %xmm0 and %xmm1, from memory. */
static void assemble_loop(struct specimen *specimen, const char *body)
{
	*specimen = (struct specimen){ 0 };
	buffer_printf(&specimen->text,
		      "f: mov %%rdx,%%r11; mov (%%rdi),%%rax\n"
		      "1: mov 8(%%rdi,%%r11,8),%%rcx; mov 96(%%rdi,%%r11,8),%%rdx\n%s\n%s\n"
		      "mov %%rax,(%%rsi,%%r11,8); dec %%r11; jnz 1b; ret\n.size f,.-f\n",
		      strstr(body, "xmm") ? "movdqu (%rdi,%r11,8),%xmm0; movdqu 128(%rdi),%xmm1"
					  : "",
		      body);
	specimen_assemble(specimen);
}

static struct synthesis *run_synthesis(const struct specimen *specimen, const char *cache,
				       struct rewrites *rewrites)
{
	static double shares[MOST_REGIONS];
	struct synthesis *synthesis = synthesis_create(specimen->graph, shares, cache);

	for (size_t i = 0; i < MOST_REGIONS; i++)
		shares[i] = 1;
	synthesis_run(synthesis, INFINITY, INFINITY);
	synthesis_select(synthesis, &(struct rule_set){ 0 }, rewrites);
	return synthesis;
}

static void check_rewritten(const struct specimen *specimen, const struct rewrites *rewrites,
			    u64 seed, int candidates)
{
	struct graph *graph = graph_rewrite(specimen->graph, rewrites);
	struct code source = { 0 }, code = { 0 };
	struct random random = { seed };

	isa.layout(specimen->function, &source);
	while (candidates--) {
		bool is_right = true;

		wander_through(graph, &random, &code);
		for (u64 input = seed * INPUTS; input < (seed + 1) * INPUTS; input++)
			is_right &= specimen_run(&code.bytes, input) ==
				    specimen_run(&source.bytes, input);
		if (!is_right || (!candidates && !specimen_is_proved(specimen, &code, true))) {
			struct buffer text = { 0 };

			rewrites_print(rewrites, &text);
			printf("%s%sseed %" PRIu64 " is %s\n", buffer_text(&specimen->text),
			       buffer_text(&text), seed, is_right ? "not proved" : "wrong");
			CHECK(false);
		}
	}
	code_free(&source);
	code_free(&code);
	graph_free(graph);
}

static void check_primitive(const struct vocabulary *vocabulary, const struct primitive *primitive,
			    const char *macros, struct random *random)
{
	u8 first = regset_first(isa.classes[vocabulary->class]) + 6, words = vocabulary->bytes / 8;
	struct snippet_frame frame = { vocabulary->class,
				       2,
				       words,
				       { first, first + 1 },
				       isa.result_registers[vocabulary->class],
				       { vocabulary->bytes, vocabulary->bytes } };
	struct sequence sequence = { 1,
				     SEQUENCE_INPUTS,
				     { { primitive, 0, primitive->operand_count - 1 } } };
	u64 *constant = &sequence.steps->constant, inputs[2][REGISTER_WORDS];
	term results[REGISTER_WORDS];
	struct terms terms = { 0 };
	struct snippet snippet;
	struct insn insn;

	do
		*constant = ((s64)random_next(random) >> random_below(random, 64)) &
			    low_mask(primitive->bits);
	while (!primitive_size(primitive, *constant));
	snippet_of_sequence(&snippet, &frame, vocabulary, &sequence);
	for (size_t at = 0; snippet_next(&snippet, &at, &insn);)
		CHECK(!isa.excluded_extension(insn.bytes, insn.length, macros));
	CHECK(snippet_run(&snippet, &terms, results));
	for (u64 seed = 0; seed < 16; seed++) {
		struct evaluation evaluation = { &terms, seed };

		for (unsigned int i = 0; i < 2U * words; i++)
			inputs[i % 2][i / 2] = evaluation_of(
				&evaluation, snippet_input(&frame, &terms, i % 2, i / 2));
		for (size_t word = 0; word < words; word++)
			CHECK(evaluation_of(&evaluation, results[word]) ==
			      primitive_word(primitive, vocabulary->class, inputs[0], inputs[1],
					     *constant, word));
		evaluation_free(&evaluation);
	}
	snippet_free(&snippet);
	terms_free(&terms);
}

TEST(primitives_compute_what_they_claim_with_allowed_extensions)
{
	static const char *const macros[] = {
		" ", " __SSE__ __SSE2__ ", " __SSE__ __SSE2__ __AVX__ __BMI__ ",
		" __SSE__ __SSE2__ __AVX__ __AVX2__ __BMI__ __BMI2__ __POPCNT__ __LZCNT__ "
	};
	static const u8 widths[] = { 4 | 8, 16, 32 };
	struct random random = { 1 };
	u64 checked = 0;

	for (size_t i = 0; i < ARRAY_SIZE(macros) * ARRAY_SIZE(widths); i++) {
		const char *allowed = macros[i / ARRAY_SIZE(widths)];
		u8 width = widths[i % ARRAY_SIZE(widths)];
		struct dialect dialect = { features_from_macros(allowed), MAX(width, 16),
					   isa.registers };
		struct vocabulary vocabulary;

		vocabulary_init(&vocabulary, &dialect, width >= 16, width);
		for (size_t j = 0; j < unit_cases(6) * vocabulary.count; j++, checked++)
			check_primitive(&vocabulary, &vocabulary.at[j % vocabulary.count], allowed,
					&random);
	}
	CHECK(checked > 1000);
}

TEST(known_identities_are_found_run_right_and_are_proved)
{
	static const struct {
		unsigned int size;
		const char *body;
	} cases[] = {
		{ 0, "or %rax,%rcx; and %rcx,%rax; crc32 %rdx,%rax" },
		{ 1, "mov %eax,%r8d; or %ecx,%eax; and %ecx,%r8d; sub %r8d,%eax" },
		{ 1, "mov %rax,%r8; shl $13,%rax; shr $51,%r8; add %r8,%rax" },
		{ 1, "mov %rax,%r8; and $0xf0f0,%rax; and $0x30003,%r8; or %r8,%rax" },
		{ 1, "imul $1234,%rax,%r8; imul $4321,%rax,%rax; add %r8,%rax" },
		{ 2, "xor $0x1234,%rax; or $0xff00,%rax; xor $0x4321,%rax" },
		{ 2, "cmp %ecx,%eax; sbb %r8d,%r8d; xor %ecx,%eax; and %r8d,%eax; xor %ecx,%eax" },
		{ 3, "shr $3,%rax; shr $3,%rcx; shr $3,%rdx; and %rcx,%rax; xor %rdx,%rax" },
		{ 1,
		  "movdqa %xmm0,%xmm2; psllq $32,%xmm0; psrlq $32,%xmm2; por %xmm2,%xmm0; movdqu %xmm0,256(%rsi)" },
		{ 1,
		  "movdqa %xmm0,%xmm2; por %xmm1,%xmm0; pand %xmm1,%xmm2; pxor %xmm2,%xmm0; movdqu %xmm0,256(%rsi)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct rewrites rewrites = { 0 };
		struct synthesis *synthesis;
		struct specimen specimen;

		printf("%s\n", cases[i].body);
		assemble_loop(&specimen, cases[i].body);
		synthesis = run_synthesis(&specimen, NULL, &rewrites);
		CHECK(rewrites.count == 1 &&
		      sequence_size(&rewrites.at[0]->sequence) <= cases[i].size);
		check_rewritten(&specimen, &rewrites, i, 4);
		vec_free(&rewrites);
		synthesis_free(synthesis);
		specimen_free(&specimen);
	}
}

/* It is %rax itself, but for one value that no test would draw. */
#define NEARLY_NOTHING "cmp $0x12345677,%rax; sete %r8b; movzbl %r8b,%r8d; add %r8,%rax"

TEST(what_only_passes_the_tests_is_no_rule_and_has_no_proof)
{
	struct specimen specimen, guess;
	struct rewrites rewrites = { 0 };
	struct synthesis *synthesis;
	struct code code = { 0 };

	assemble_loop(&specimen, NEARLY_NOTHING);
	synthesis = run_synthesis(&specimen, NULL, &rewrites);
	vec_for_each(rewrite, &rewrites)
		CHECK(sequence_size(&(*rewrite)->sequence) > 1);
	assemble_loop(&guess, "nop");
	isa.layout(guess.function, &code);
	CHECK(!specimen_is_proved(&specimen, &code, false));
	code_free(&code);
	vec_free(&rewrites);
	synthesis_free(synthesis);
	specimen_free(&specimen);
	specimen_free(&guess);
}

/* So few registers and constants that much of it cancels. */
static void draw_redundant(struct specimen *specimen, u64 seed)
{
	static const char *const names[2][4] = { { "rax", "rcx", "rdx", "r8" },
						 { "eax", "ecx", "edx", "r8d" } };
	static const char *const patterns[] = {
		"mov %%%s,%%%s",      "mov %%%s,%%%s",
		"and %%%s,%%%s",      "or %%%s,%%%s",
		"xor %%%s,%%%s",      "add %%%s,%%%s",
		"sub %%%s,%%%s",      "not %%%s",
		"neg %%%s",	      "shl $8,%%%s",
		"shr $8,%%%s",	      "ror $8,%%%s",
		"and $0xff0,%%%s",    "xor $0x3c,%%%s",
		"dec %%%s",	      "cmp %%%1$s,%%%2$s; cmovb %%%1$s,%%%2$s",
		"mov %%%s,-8(%%rsp)", "xor %%%s,-8(%%rsp)",
	};
	struct random random = { scramble(seed) };
	struct buffer body = { 0 };

	buffer_printf(&body, "mov %%rax,%%r8; mov %%rcx,-8(%%rsp)\n");
	for (u64 length = 4 + random_below(&random, 10); length--;) {
		const char *const *own = names[random_below(&random, 8) ? seed % 2 : !(seed % 2)];
		const char *from = own[random_below(&random, 4)],
			   *to = own[random_below(&random, 4)];

		buffer_printf(&body, patterns[random_below(&random, ARRAY_SIZE(patterns))], from,
			      to);
		buffer_printf(&body, "\n");
	}
	buffer_printf(&body,
		      "add %%rcx,128(%%rsi); xor %%rdx,%%rax; or %%r8,%%rax; sub -8(%%rsp),%%rax");
	assemble_loop(specimen, buffer_text(&body));
	buffer_free(&body);
}

TEST(random_rewrites_behave_as_their_source_and_are_proved)
{
	u64 made = 0;

	for (u64 seed = 0; seed < unit_cases(16); seed++) {
		struct rewrites rewrites = { 0 }, again = { 0 };
		struct synthesis *synthesis;
		struct buffer text = { 0 };
		struct specimen specimen;

		(seed % 4 == 3 ? specimen_draw : draw_redundant)(&specimen, seed);
		synthesis = synthesis_create(specimen.graph, NULL, NULL);
		synthesis_sample(synthesis, &(struct random){ seed });
		synthesis_select(synthesis, &(struct rule_set){ 0 }, &rewrites);
		check_rewritten(&specimen, &rewrites, seed, 10);
		made += rewrites.count;
		rewrites_print(&rewrites, &text);
		CHECK(synthesis_parse(synthesis, buffer_text(&text), &again) &&
		      rewrites_are_same(&rewrites, &again));
		/* A damaged checkpoint may give wrong code, which the checker refuses, but no
		 * crash. */
		for (size_t i = 0; i < text.size; i++) {
			text.bytes[i] ^= 1;
			again.count = 0;
			if (synthesis_parse(synthesis, buffer_text(&text), &again))
				graph_free(graph_rewrite(specimen.graph, &again));
			text.bytes[i] ^= 1;
		}
		buffer_free(&text);
		vec_free(&rewrites);
		vec_free(&again);
		synthesis_free(synthesis);
		specimen_free(&specimen);
	}
	printf("%" PRIu64 " rewrites\n", made);
	CHECK(made >= unit_cases(5));
}

/* Returns how many rules came from the cache. Whatever that holds, the right rule is found. */
static u64 run_with_cache(const struct specimen *specimen, const char *path, const char *text)
{
	struct rewrites rewrites = { 0 };
	struct synthesis *synthesis;
	u64 cached;

	if (text)
		CHECK(!buffer_write_file(&(struct buffer){ (u8 *)text, strlen(text) }, path, 0600));
	synthesis = run_synthesis(specimen, path, &rewrites);
	cached = synthesis_counts(synthesis).cached;
	CHECK(rewrites.count == 1 && rewrites.at[0]->sequence.count == 1 &&
	      rewrites.at[0]->sequence.steps->primitive->op == PRIMITIVE_ADD &&
	      rewrites.at[0]->sequence.steps->constant == 1);
	vec_free(&rewrites);
	synthesis_free(synthesis);
	return cached;
}

TEST(a_cached_rule_is_proved_before_it_is_used)
{
	static const char *const edits[] = {
		"addi.64 0 0 2 = 4\n", "div.64 0 0 0 = 4\n", "= 0\n",
		"addi.64 0 5 1 = 4\n", "addi.64 0 0",	     "\xff\n\n0 0\n"
	};
	static const char *const foreign[] = { "ordo rules 2\nanything\n", "a user's own file\n" };
	char folder[] = "ordo-rules-XXXXXX", *path = xasprintf("%s/rules", mkdtemp(folder));
	struct buffer file = { 0 };
	struct specimen specimen;
	const char *answer;

	assemble_loop(&specimen, "not %rax; neg %rax");
	CHECK(run_with_cache(&specimen, path, NULL) == 0);
	CHECK(run_with_cache(&specimen, path, NULL) == 1);
	CHECK(!buffer_read_file(&file, path, SIZE_MAX) &&
	      (answer = strstr(buffer_text(&file), "addi.64")));
	for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
		char *text = xasprintf("%.*s%s", (int)(answer - buffer_text(&file)),
				       buffer_text(&file), edits[i]);

		CHECK(run_with_cache(&specimen, path, text) == 0 &&
		      run_with_cache(&specimen, path, NULL) == 1);
		free(text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		buffer_truncate(&file, 0);
		CHECK(run_with_cache(&specimen, path, foreign[i]) == 0);
		CHECK(!buffer_read_file(&file, path, SIZE_MAX) &&
		      equals(buffer_text(&file), foreign[i]));
	}
	CHECK(!unlink(path) && !rmdir(folder));
	free(path);
	buffer_free(&file);
	specimen_free(&specimen);
}

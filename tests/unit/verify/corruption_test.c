// SPDX-License-Identifier: GPL-2.0-or-later
/* The checker against the CPU: whatever damage changes what a candidate does must not be proved. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emit/splice.h"
#include "target/target.h"
#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/zydis.h"
#include "tests/unit/opt/specimen.h"
#include "tests/unit/unit.h"
#include "verify/check.h"
#include "verify/lemmas.h"

#define INPUTS 64
#define ATTEMPTS 40
#define PATIENCE_MICROSECONDS 200000

static bool wrong_register(struct random *random, struct block *block, struct insn *insn)
{
	u8 regs[INSN_MAX_USES] = { 0 };
	size_t use = random_below(random, insn->use_count);

	for (int i = 0; i < insn->use_count; i++)
		regs[i] = insn->uses[i].reg;
	if (!insn->use_count)
		return false;
	regs[use] = regset_draw(random, isa.alternatives(insn, use));
	return regs[use] != insn->uses[use].reg && isa.rename(insn, regs);
}

/* adc becomes add, and sbb sub, with a register or a constant. */
static bool lost_carry(struct random *random, struct block *block, struct insn *insn)
{
	u8 *opcode = insn->bytes + ((insn->bytes[0] & 0xf0) == 0x40);

	if (!IS_AMONG(insn->opcode, MNEMONIC(ADC), MNEMONIC(SBB)))
		return false;
	opcode[*opcode >= 0x80] ^= insn->opcode == MNEMONIC(ADC) ? 0x10 : 0x30;
	return true;
}

static bool slot_used_twice(struct random *random, struct block *block, struct insn *insn)
{
	const struct insn *other = &block->insns.at[random_below(random, block->insns.count)];

	return insn->stores && !insn->barrier && insn->address.base == RSP &&
	       other->address.base == RSP && insn_accesses_memory(other) && !other->barrier &&
	       other->address.offset != insn->address.offset &&
	       x86_displace(insn, (s32)(other->address.offset - insn->address.offset));
}

/* With all that lies between, if that depends on neither, so that only memory tells. */
static bool store_past_load(struct random *random, struct block *block, struct insn *insn)
{
	struct insn store = *insn, *next = insn + 1,
		    *end = block->insns.at + block_body_length(block);

	while (next < end && !next->loads && !(next->writes & store.reads) && !next->barrier)
		next++;
	if (!store.stores || store.barrier || store.writes || next >= end || !next->loads ||
	    next->barrier || (next->writes & store.reads))
		return false;
	memmove(insn, insn + 1, (next - insn) * sizeof(*insn));
	*next = store;
	return true;
}

/* It pops into %rsi instead. */
static bool not_restored(struct random *random, struct block *block, struct insn *insn)
{
	if (!x86_is_pop(insn))
		return false;
	insn->bytes[0] = 0x5e;
	insn->length = 1;
	return true;
}

static const struct {
	const char *name;
	bool (*apply)(struct random *random, struct block *block, struct insn *insn);
} corruptions[] = { { "a wrong register", wrong_register },
		    { "a lost carry", lost_carry },
		    { "a slot used twice", slot_used_twice },
		    { "a store past a load", store_past_load },
		    { "a register not restored", not_restored } };

/* In a child, since it may crash, loop or write anywhere. */
static bool behaves_as(const struct buffer *code, const u64 *expected)
{
	pid_t child = fork();
	int status;

	if (!child) {
		for (int number = SIGILL; number <= SIGSEGV; number++)
			signal(number, SIG_DFL);
		ualarm(PATIENCE_MICROSECONDS, 0);
		for (u64 input = 0; input < INPUTS; input++)
			if (specimen_run(code, input) != expected[input])
				_exit(EXIT_FAILURE);
		_exit(EXIT_SUCCESS);
	}
	CHECK(waitpid(child, &status, 0) == child &&
	      !(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
	return !status;
}

static bool corrupt(struct random *random, const struct function *whole, size_t kind,
		    struct code *code)
{
	struct function *function = function_clone(whole);
	bool is_corrupted = false;

	for (int attempt = 0; attempt < ATTEMPTS && !is_corrupted; attempt++) {
		struct block *block =
			&function->blocks.at[random_below(random, function->blocks.count)];

		is_corrupted = corruptions[kind].apply(
			random, block, &block->insns.at[random_below(random, block->insns.count)]);
	}
	isa.layout(function, code);
	function_free(function);
	return is_corrupted;
}

struct score {
	u64 harmful[ARRAY_SIZE(corruptions)], harmless;
};

static void try_corruptions(const struct specimen *specimen, struct code *code,
			    struct random *random, struct score *score)
{
	struct object *object = splice_function(specimen->function, code, 0);
	struct lemmas *lemmas = lemmas_create();
	struct reread candidate;
	u64 expected[INPUTS];

	CHECK(!reread_object(specimen->function, object, &candidate) &&
	      specimen_is_proved(specimen, code, true));
	for (u64 input = 0; input < INPUTS; input++)
		expected[input] = specimen_run(&code->bytes, input);
	for (size_t i = 0; i < 4 * ARRAY_SIZE(corruptions); i++) {
		size_t kind = i % ARRAY_SIZE(corruptions);
		struct object *damaged;
		struct buffer why = { 0 };
		bool is_proved;

		if (!corrupt(random, candidate.function, kind, code))
			continue;
		damaged = splice_function(candidate.function, code, 0);
		is_proved = check_passes_with(specimen->function, damaged, false, lemmas, 0, &why);
		if (behaves_as(&code->bytes, expected))
			score->harmless++;
		else
			CHECK(!is_proved && ++score->harmful[kind]);
		buffer_free(&why);
		object_free(damaged);
	}
	lemmas_free(lemmas);
	reread_free(&candidate);
	object_free(object);
}

TEST(no_corruption_that_changes_behaviour_is_proved)
{
	struct lowering *lowering = lowering_create();
	struct random random = { 1 };
	struct score score = { 0 };
	struct code code = { 0 };

	for (u64 seed = 0, total = 0; total < unit_cases(250); seed++) {
		struct graph *pipelined = NULL;
		struct candidate *candidate;
		struct specimen specimen;

		specimen_draw(&specimen, seed);
		for (u32 i = 0; i < specimen.graph->regions.count && seed % 2 && !pipelined; i++)
			pipelined = graph_pipeline(specimen.graph, i, random_below(&random, 30));
		candidate = candidate_create(pipelined ?: specimen.graph);
		specimen_wander(lowering, &random, &candidate, 40);
		lowering_assemble(candidate, false, &code);
		try_corruptions(&specimen, &code, &random, &score);
		candidate_free(candidate);
		graph_free(pipelined);
		specimen_free(&specimen);
		total = 0;
		for (size_t kind = 0; kind < ARRAY_SIZE(corruptions); kind++)
			total += score.harmful[kind];
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(corruptions); kind++) {
		printf("%s: %" PRIu64 " rejected\n", corruptions[kind].name, score.harmful[kind]);
		CHECK(score.harmful[kind] > 0);
	}
	printf("%" PRIu64 " others changed nothing that was seen\n", score.harmless);
	code_free(&code);
	lowering_free(lowering);
}

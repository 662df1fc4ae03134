// SPDX-License-Identifier: GPL-2.0-or-later
/* The experiments on made-up itineraries, with made-up times for their replicas. */
#include "analyze/inquiry.h"

#include <math.h>

#include "target/target.h"
#include "target/x86/independent.h"
#include "tests/unit/unit.h"
#include "toolchain/compile.h"

#define ROUNDS 1000
#define LINKS 4096 /* in the replicas for the chain */
#define MOST_STOPS 16
#define DATA 0x100000

struct trial {
	struct itinerary itinerary;
	struct citation citations[MOST_STOPS];
	struct replicas replicas;
	struct inquiry inquiry;
	struct limits_record limits;
};

/* One call of a loop, whose memory operand moves by `stride` in each round. */
static void follow_loop(const char *body, u64 stride, struct trial *trial)
{
	struct itinerary *itinerary = &trial->itinerary;
	const struct buffer *code;
	struct object *object;

	*trial = (struct trial){ .itinerary.calls = 1 };
	CHECK(!compile_assembly("test", body, &object));
	code = &object_find_section(object, ".text")->bytes;
	for (u64 at = 0; at < code->size; at += vec_last(&itinerary->stops)->insn.length) {
		trial->citations[itinerary->stops.count] =
			(struct citation){ "text", "place", .line = itinerary->stops.count };
		*vec_add(&itinerary->stops) = (struct stop){ at, .visits = ROUNDS };
		CHECK(isa.decode(code->bytes + at, code->size - at,
				 &vec_last(&itinerary->stops)->insn));
	}
	object_free(object);
	for (u32 i = 0; i < ROUNDS * itinerary->stops.count; i++) {
		u32 stop = i % itinerary->stops.count;
		bool accesses = insn_accesses_memory(&itinerary->stops.at[stop].insn);

		*vec_add(&itinerary->visits) =
			(struct visit){ stop, !i,
					accesses ? DATA + i / itinerary->stops.count * stride : 0 };
	}
	trial->inquiry = (struct inquiry){ itinerary, trial->citations, false, &trial->replicas };
	inquiry_plan(&trial->inquiry);
}

/* A load takes 4 cycles and forwarding 6. Replicas that start cold take 100 times the others'. */
static const struct bound_record *conclude(struct trial *trial, double cost, const char *name)
{
	vec_for_each(replica, &trial->replicas.all)
		replica->cycles = replica->fastest = replica->is_cold ? 100 * LINKS : LINKS;
	trial->replicas.all.at[0].cycles = 4 * LINKS;
	trial->replicas.all.at[1].cycles = 6 * LINKS;
	trial->limits.cost = cost;
	inquiry_conclude(&trial->inquiry, &trial->limits);
	vec_for_each(bound, &trial->limits.bounds)
		if (equals(bound->name, name))
			return bound;
	unit_fail(__FILE__, __LINE__, name);
}

static void trial_free(struct trial *trial)
{
	schema_free(limits_record_schema(), &trial->limits);
	inquiry_free(&trial->inquiry);
	replicas_free(&trial->replicas);
	itinerary_free(&trial->itinerary);
}

/* `members` has a bit for each instruction on the chain. */
static bool has_chain(const char *body, u64 stride, double cycles, u32 members)
{
	const struct bound_record *chain;
	struct trial trial;
	bool matches;

	follow_loop(body, stride, &trial);
	chain = conclude(&trial, INFINITY, LIMIT_CHAIN);
	vec_for_each(citation, &chain->instructions)
		members ^= 1U << citation->line;
	matches = !members && fabs(chain->cycles / ROUNDS - cycles) < 0.02;
	trial_free(&trial);
	return matches;
}

TEST(the_chain_goes_through_registers_flags_and_memory)
{
	CHECK(has_chain("1: imul %rdx,%rax; add $1,%rcx; xor %rsi,%rax; jnz 1b", 0, 4, 0x5));
	CHECK(has_chain("1: mov (%rax),%rax; add $1,%rcx; jnz 1b", 0, 4, 0x1));
	CHECK(has_chain("1: imul (%rdi),%rax; add $8,%rdi; jnz 1b", 8, 3, 0x1));
	CHECK(has_chain("1: addq $1,(%rdi); add $1,%rcx; jnz 1b", 0, 7, 0x1));
	CHECK(has_chain("1: adc %rdx,%rax; adc %rdx,%rbx; jmp 1b", 0, 2, 0x3));
}

TEST(a_replica_that_is_slower_than_the_code_tells_nothing)
{
	const struct bound_record *chain;
	struct trial trial;

	follow_loop("1: imul %rdx,%rax; jmp 1b", 0, &trial);
	chain = conclude(&trial, 2 * ROUNDS, LIMIT_CHAIN);
	CHECK(isnan(chain->cycles) && !chain->instructions.count);
	trial_free(&trial);
}

/* The first branch is taken once, and then no more. */
static double weigh_branches(double late, double spread)
{
	struct replica *replicas;
	struct trial trial;
	double cycles;

	follow_loop("1: jnz 2f; nop; 2: jmp 1b", 0, &trial);
	inquiry_free(&trial.inquiry);
	trial.itinerary.visits.at[1].stop = 2;
	inquiry_plan(&trial.inquiry);
	vec_for_each(replica, &trial.replicas.all)
		replica->cycles = replica->fastest = 9000;
	/* The route early and late, then the coin: sorted, early and late. */
	replicas = vec_last(&trial.replicas.all) - 4;
	replicas[1] = (struct replica){ replicas[1].name, .fastest = late, .spread = spread };
	replicas[3].fastest = 9000 + 2 * 4500;
	replicas[4].fastest = replicas[3].fastest + 4500;
	trial.limits.cost = 1000;
	inquiry_conclude(&trial.inquiry, &trial.limits);
	cycles = trial.limits.bounds.at[3].cycles;
	trial_free(&trial);
	return cycles;
}

/* The route has five calls, and the coin loses twice its delay. */
TEST(noise_is_not_taken_for_good_prediction)
{
	CHECK(fabs(weigh_branches(9000 + 1800, 10) - 2 * 1800.0 / 5) < 1);
	CHECK(weigh_branches(9010, 10) == 0);
	CHECK(isnan(weigh_branches(9000 + 1800, 2000)));
}

/* Returns how many replicas wait for each load. */
static size_t count_chases(const char *body, u64 stride, const char *words)
{
	struct trial trial;
	size_t count = 0;

	follow_loop(body, stride, &trial);
	CHECK(strstr(conclude(&trial, INFINITY, LIMIT_MEMORY)->text, words));
	for (const char *at = buffer_text(&trial.replicas.assembly); (at = strstr(at, "lea -1("));
	     at++)
		count++;
	trial_free(&trial);
	return count;
}

TEST(loads_are_replayed_one_by_one_only_if_they_wait_for_each_other)
{
	CHECK(count_chases("1: mov (%rax),%rax; jmp 1b", 8, "8 KiB that it touches fit") == 0);
	CHECK(count_chases("1: add (%rdi),%rax; add $64,%rdi; jmp 1b", 64, "63 KiB") == 0);
	CHECK(count_chases("1: mov (%rax),%rbx; lea 8(%rbx),%rax; jmp 1b", 64, "63 KiB") == 2);
}

TEST(freed_instructions_do_the_same_work_and_wait_for_no_neighbour)
{
	struct independence state = { 0 };
	struct trial trial;
	regset written = 0;

	follow_loop("imul %rax,%rax; add 8(%rax,%rbx),%rax; shl %cl,%rax; mov %al,%fs:(%rax);"
		    "vpxor %ymm1,%ymm2,%ymm2; vfmadd231ps (%rax),%ymm2,%ymm2; mulx %rax,%rax,%rbx;"
		    "xor $0x12345678,%eax; lea 4(%rax,%rax,2),%eax; jmp .",
		    0, &trial);
	vec_for_each(stop, &trial.itinerary.stops) {
		struct buffer bytes = { 0 };
		struct insn freed;

		CHECK(x86_append_independent(&state, &stop->insn, &bytes) ==
		      (stop->insn.flow == FLOW_NEXT));
		if (!bytes.size)
			continue;
		CHECK(isa.decode(bytes.bytes, bytes.size, &freed) && freed.length == bytes.size);
		CHECK(freed.opcode == stop->insn.opcode && freed.loads == stop->insn.loads &&
		      freed.stores == stop->insn.stores &&
		      freed.use_count >= stop->insn.use_count - 1);
		CHECK(!((freed.reads | freed.merges) & written) && !freed.address.segment);
		written |= freed.writes & isa.registers;
		buffer_free(&bytes);
	}
	trial_free(&trial);
}

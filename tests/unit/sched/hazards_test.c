// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Small blocks, not renamed, after which all registers and memory are live and the flags are dead.
 * Every order is executed. The model must allow as many as listed, and none that differs.
 */
#include <stdio.h>

#include "tests/unit/sched/blocks.h"
#include "tests/unit/unit.h"

#define STATES 200

struct hazard {
	u64 allowed;
	const char *block;
};

static const struct hazard general[] = {
	/* Registers, hidden and partial ones included. */
	{ 6, "add %rcx,%rax; add %rdx,%r8; add %r9,%r10" },
	{ 1, "mov %rcx,%rax; mov %dl,%al; mov %rax,%r8" },
	{ 1, "mov %rcx,%rax; mov %dx,%ax; mov %cl,%ah" },
	{ 4, "mov %r8,%rax; mul %rcx; mov %rdx,%r9; mov %r10,%r11" },
	{ 1, "mov %r8,%rdx; mulx %rcx,%r9,%r10; mov %r11,%rdx" },
	{ 1, "mov %r8,%rax; cqto; mov %rdx,%r9" },
	{ 1, "mov %r8,%rcx; shl %cl,%rax; mov %r9,%rcx" },
	{ 2, "mov %rcx,%rax; cmp %r8,%r9; cmovb %rdx,%rax" },
	{ 1, "mov %rcx,%rax; bsf %rdx,%rax" },
	{ 1, "mov %r8,%rax; cmpxchg %rcx,%rdx; mov %rax,%r9" },
	{ 1, "mov %rax,%r8; xchg %eax,%eax; mov %rax,%r9" },
	{ 6, "mov %rcx,%rax; nopl 8(%rax); mov %rdx,(%rsi)" },
	/* Flags, each by itself. */
	{ 3, "add %rcx,%rax; inc %r8; adc %rdx,%r9" },
	{ 1, "add %rcx,%rax; adc %rdx,%r8; add %r9,%r10" },
	{ 1, "add %r9,%r10; add %rcx,%rax; adc %rdx,%r8" },
	{ 1, "add %rcx,%rax; cmc; adc %rdx,%r8" },
	{ 1, "cmp %r8,%r9; shl %cl,%rax; setz %dl" },
	{ 1, "cmp %r8,%r9; shl $0,%rax; setz %dl" },
	{ 1, "cmp %r8,%r9; rol $64,%rax; setc %dl" },
	{ 3, "cmp %r8,%r9; rol $1,%rax; setz %dl" },
	{ 3, "cmp %r8,%r9; shlx %rcx,%rax,%rax; setz %dl" },
	{ 1, "cmp %r8,%r9; sbb %eax,%eax; xor %ecx,%ecx" },
	{ 1, "cmp %r8,%r9; lahf; test %ecx,%edx" },
	{ 1, "cmp %r8,%r9; sets %al; vptest %ymm0,%ymm1" },
	/* Memory. */
	{ 6, "mov %rax,(%rsi); mov 8(%rsi),%rcx; mov %rdx,16(%rsi)" },
	{ 1, "mov %rax,(%rsi); mov 4(%rsi),%ecx" },
	{ 1, "mov %al,7(%rsi); mov (%rsi),%rcx" },
	{ 1, "mov %rax,(%rsi); mov 8(%rdi),%rcx" },
	{ 1, "mov %rax,8(%rsi); add $8,%rsi; mov (%rsi),%rcx" },
	{ 3, "mov %rax,(%rsi); lea 8(%rsi),%rdx; mov (%rdx),%rcx" },
	{ 6, "mov (%rsi),%rax; mov (%rdi),%rcx; mov (%rsi),%rdx" },
	{ 3, "mov %rax,-8(%rsp); mov -8(%rsp),%rcx; mov %rdx,-16(%rsp)" },
	{ 2, "mov %rax,-8(%rsp); mov (%rsi),%rcx" },
	{ 2, "lea -8(%rsp),%rdx; mov %rax,-8(%rsp); mov (%rdx),%rcx" },
	{ 6, "mov %rax,a(%rip); mov b(%rip),%rcx; mov %rdx,apart(%rip)" },
	{ 1, "mov %rax,a(%rip); mov (%rsi),%rcx" },
	{ 1, "movl $1,a+4(%rip); mov a(%rip),%rcx" },
	{ 1, "mov $64,%ecx; btcq %rcx,(%rsi); mov 8(%rsi),%rax" },
	{ 1, "vmovdqu %ymm0,(%rsi); mov 31(%rsi),%al" },
	/* Vectors. */
	{ 1, "movaps %xmm1,%xmm0; movss %xmm2,%xmm0" },
	{ 1, "movaps %xmm1,%xmm0; movlps (%rsi),%xmm0; movhps (%rdi),%xmm0" },
	{ 1, "movaps %xmm1,%xmm0; sqrtsd %xmm2,%xmm0; cvtsd2ss %xmm3,%xmm0" },
	{ 1, "movaps %xmm3,%xmm0; pblendvb %xmm0,%xmm1,%xmm2" },
	{ 1, "vpaddd %ymm1,%ymm2,%ymm0; vextracti128 $1,%ymm0,%xmm3; vzeroupper" },
	{ 1, "vmovq %xmm15,%rax; vzeroall; vmovq %xmm14,%rcx" },
	/* Barriers and twins. */
	{ 1, "mov %rcx,%rax; mfence; mov %rdx,%r8" },
	{ 1, "mov %rcx,%rax; lock incq (%rsi); mov %rdx,%r8" },
	{ 1, "mov %rcx,%rax; xchg %r9,(%rsi); mov %rdx,%r8" },
	{ 1, "push %rcx; mov %rdx,%r8; pop %rax" },
	{ 1, "mov %al,(%rdi); cmpsb; mov %rsi,%r8" },
	{ 1, "mov %rcx,%r8; scasb; mov %rdi,%r9" },
	{ 1, "fildl (%rsi); mov %rcx,%r8; fistpl (%rdi)" },
	{ 1, "mov %rcx,%r8; stmxcsr (%rsi); ldmxcsr (%rsi); movl $0,(%rsi)" },
	{ 3, "cmp %rax,%rcx; mov %rdx,%r8; cmp %rax,%rcx" },
	{ 0 }
};

static const struct hazard adx[] = {
	{ 6, "adcx %rcx,%rax; adcx %rdx,%r8; adox %r9,%r10; adox %rdx,%r11" },
	{ 2, "xor %eax,%eax; adcx %rcx,%r8; adox %rdx,%r9" },
	{ 0 }
};

static const struct hazard avx512[] = {
	{ 2, "kmovw %eax,%k0; vpaddd %zmm0,%zmm1,%zmm2" },
	{ 1, "kmovw %eax,%k1; vpaddd %zmm0,%zmm1,%zmm2{%k1}{z}; kmovw %ecx,%k1" },
	{ 1, "vmovdqa32 %zmm3,%zmm2; vpxord %zmm0,%zmm0,%zmm2{%k1}" },
	{ 1, "vpgatherdd (%rsi,%zmm0,1),%zmm1{%k1}; kmovw %k1,%eax" },
	{ 1, "vmovdqu8 %zmm0,(%rsi){%k1}; mov 63(%rsi),%al" },
	{ 2, "vpaddd %zmm16,%zmm17,%zmm18; vzeroupper" },
	{ 0 }
};

static bool leaves_same_states(const struct space *space, const u16 *order, bool has_indices)
{
	struct function *variant = space_arrange(space, order);
	struct random random = { 1 };
	bool is_same = true;

	for (int i = 0; i < STATES && is_same; i++) {
		struct native_state before, expected, found;

		blocks_draw_state(&random, &before);
		if (has_indices)
			memset(before.vectors[0], 0, sizeof(before.vectors[0]));
		blocks_load(space->input);
		CHECK(native_run(&before, &expected));
		blocks_load(variant);
		is_same = native_run(&before, &found) &&
			  !blocks_difference(&expected, &found, variant);
	}
	function_free(variant);
	return is_same;
}

static bool holds(const struct hazard *hazard, struct space *space)
{
	u16 order[] = { 0, 1, 2, 3 };
	u64 allowed = 0, wrong = 0;

	CHECK(space->length <= ARRAY_SIZE(order));
	do {
		if (!space_allows(space, order))
			continue;
		allowed++;
		wrong += !leaves_same_states(space, order, strstr(hazard->block, "gather"));
	} while (blocks_next_order(order, space->length));
	CHECK(mpz_cmp_ui(space->count, allowed) == 0);
	if (wrong || allowed != hazard->allowed)
		printf("%s: %" PRIu64 " orders, %" PRIu64 " wrong\n", hazard->block, allowed,
		       wrong);
	return !wrong && allowed == hazard->allowed;
}

static void check(const struct hazard *hazards)
{
	struct buffer unit = { 0 };
	struct object *object;
	bool all_hold = true;

	for (size_t i = 0; hazards[i].block; i++)
		blocks_wrap(&unit, i, hazards[i].block, ALL_FLAGS);
	object = blocks_assemble(&unit);
	for (size_t i = 0; hazards[i].block; i++) {
		struct space *space =
			blocks_space(object, i, (struct model_options){ .no_rename = true });

		all_hold &= holds(&hazards[i], space);
		space_free(space);
	}
	object_free(object);
	CHECK(all_hold);
}

TEST(hazards_of_registers_flags_and_memory)
{
	check(general);
}

TEST(hazards_of_carry_chains)
{
	if (!native_has_adx())
		unit_skip("this processor lacks ADX");
	check(adx);
}

TEST(hazards_of_masks)
{
	if (!native_has_avx512())
		unit_skip("this processor lacks AVX-512");
	check(avx512);
}

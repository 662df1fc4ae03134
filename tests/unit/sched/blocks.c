// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/sched/blocks.h"

#include <stdio.h>

#include "toolchain/compile.h"
#include "tests/unit/unit.h"
#include "target/x86/layout.h"
#include "target/x86/lift.h"
#include "target/x86/relocation.h"
#include "target/x86/text.h"

/* Offsets in the memory. */
#define VARIABLES 384
#define APART 768
#define RETURN 0xc3

void blocks_wrap(struct buffer *unit, size_t number, const char *block, regset dead)
{
	/* Without AVX instructions, a function's SSE writes count as whole. */
	bool has_avx = starts_with(block, "v") || strstr(block, "; v");

	buffer_printf(unit, ".section .text.f%zu,\"ax\"\n.globl f%zu\nf%zu: %s\nrest%zu:\n", number,
		      number, number, block, number);
	regset_for_each(reg, dead & ALL_REGISTERS) {
		const char *name = x86_register_name(reg);

		if (reg < XMM0)
			buffer_printf(unit, "mov $0,%%%s\n", name);
		else if (reg >= K0)
			buffer_printf(unit, "kxorq %%%s,%%%s,%%%s\n", name, name, name);
		else if (reg >= XMM16 || has_avx)
			buffer_printf(unit, "vxorps %%%s,%%%s,%%%s\n", name, name, name);
		else
			buffer_printf(unit, "xorps %%%s,%%%s\n", name, name);
	}
	buffer_printf(unit, "%s\njmp done\n", dead & ALL_FLAGS ? "cmp %eax,%eax" : "");
}

struct object *blocks_assemble(struct buffer *unit)
{
	struct object *object;

	buffer_printf(unit, ".text\ndone: ret\n"
			    ".bss\n.globl a, b\n.size a, 128\n.size b, 128\n"
			    "a: .zero 128\nb: .zero 128\nhidden: .zero 128\n"
			    ".data\napart: .zero 128\n");
	CHECK(!compile_assembly("blocks", buffer_text(unit), &object));
	buffer_free(unit);
	return object;
}

struct space *blocks_space(const struct object *object, size_t number, struct model_options options)
{
	char *name = xasprintf("f%zu", number);
	struct function *function;
	struct space *space;
	u32 symbol = 0;

	while (!equals(object->symbols.at[symbol].name, name))
		symbol++;
	options.blocks = "0";
	CHECK(!x86_lift(object, symbol, TYPE_UNKNOWN, &function));
	CHECK(!space_create(function, &options, &space));
	free(name);
	return space;
}

void blocks_draw_state(struct random *random, struct native_state *state)
{
	u64 near = native_memory_address() + VARIABLES + 128 * random_below(random, 4);

	native_randomize(state, random);
	state->general[RSI] = near + 4 * random_below(random, 8);
	state->general[RDI] = near + 4 * random_below(random, 8);
	/* Saving registers moves the red zone by a multiple of 16, and must not change what it
	 * holds. */
	for (size_t i = NATIVE_HEAP_END; i < NATIVE_RETURN_ADDRESS; i++)
		state->memory[i] = state->memory[i - 16];
}

static u64 address_of(const struct object *object, u32 symbol)
{
	struct place place = object_place(object, symbol, 0);
	const struct section *section = &object->sections.at[place.section];

	if (section_is_code(section))
		return (u64)native_code() + NATIVE_CODE - 1;
	return native_memory_address() + (equals(section->name, ".bss") ? VARIABLES : APART) +
	       place.offset;
}

void blocks_load(const struct function *function)
{
	struct code code = { 0 };
	u8 *bytes = native_code();

	x86_layout(function, &code);
	CHECK(code.bytes.size < NATIVE_CODE);
	vec_for_each(relocation, &code.relocations)
		CHECK(x86_relocate(relocation, address_of(function->object, relocation->symbol),
				   code.bytes.bytes, (u64)bytes));
	memcpy(bytes, code.bytes.bytes, code.bytes.size);
	bytes[NATIVE_CODE - 1] = RETURN;
	code_free(&code);
}

const char *blocks_difference(const struct native_state *a, const struct native_state *b,
			      const struct function *variant)
{
	size_t stack = variant->saved ? NATIVE_RETURN_ADDRESS : NATIVE_HEAP_END;

	regset_for_each(reg, native_registers() | REG(RSP))
		if (!native_same_register(a, reg, b, reg, 64))
			return x86_register_name(reg);
	if (memcmp(a->memory, b->memory, NATIVE_HEAP_END) != 0)
		return "memory";
	return memcmp(a->memory + stack, b->memory + stack, NATIVE_MEMORY - stack) ? "the stack"
										   : NULL;
}

void blocks_print(const char *title, const struct function *function)
{
	printf("%s:\n", title);
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			char *text = x86_describe(function, insn);

			printf("\t%s\n", text);
			free(text);
		}
		printf("\n");
	}
}

bool blocks_next_order(u16 *order, size_t length)
{
	size_t head = length - 1, larger = length - 1;

	while (head && order[head - 1] > order[head])
		head--;
	if (!head)
		return false;
	while (order[larger] < order[head - 1])
		larger--;
	SWAP(order[head - 1], order[larger]);
	for (size_t tail = length - 1; head < tail; head++, tail--)
		SWAP(order[head], order[tail]);
	return true;
}

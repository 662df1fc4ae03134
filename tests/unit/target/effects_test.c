// SPDX-License-Identifier: GPL-2.0-or-later
/* Random encodings, which reach every opcode, must do on the processor what decoding says. */
#include <stdio.h>

#include "tests/unit/unit.h"
#include "tests/unit/target/native.h"
#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/text.h"

#define RETURN 0xc3
#define ACCESSED 512 /* the offset in the memory that operands are made to name */

struct trial {
	struct insn insn;
	struct native_state before, after;
	size_t vector_bytes; /* that it can write */
};

static size_t put_legacy_start(struct random *random, u8 *bytes)
{
	static const u8 prefixes[] = { 0x66, 0x66, 0xf2, 0xf3 }, escapes[] = { 0x38, 0x3a };
	size_t size = 0;

	if (random_below(random, 3))
		bytes[size++] = prefixes[random_below(random, ARRAY_SIZE(prefixes))];
	if (random_below(random, 2))
		bytes[size++] = 0x40 + random_below(random, 16);
	if (random_below(random, 3)) {
		bytes[size++] = 0x0f;
		if (random_below(random, 2))
			bytes[size++] = escapes[random_below(random, ARRAY_SIZE(escapes))];
	}
	return size + 1;
}

static void draw_bytes(struct random *random, u8 *bytes)
{
	/* Instructions with two operands need the field for a third to be all ones. */
	u8 unused = random_below(random, 2) ? 0x78 : 0, map = 1 + random_below(random, 3);
	size_t modrm = 0;

	for (size_t i = 0; i < INSN_MAX_LENGTH; i++)
		bytes[i] = random_below(random, 16) ? random_next(random) : 0;
	switch (random_below(random, native_has_avx512() ? 5 : 3)) {
	case 0:
	case 1:
		modrm = put_legacy_start(random, bytes);
		break;
	case 2:
		memcpy(bytes, (u8[]){ 0xc4, (bytes[1] & 0xe0) | map, bytes[2] | unused }, 3);
		modrm = 4;
		break;
	default:
		memcpy(bytes,
		       (u8[]){ 0x62, (bytes[1] & 0xf0) | map, bytes[2] | unused | 4,
			       (bytes[3] & (u8)(random_next(random) | 0x67)) | (unused & 8) },
		       4);
		modrm = 5;
	}
	if (random_below(random, 3) == 0)
		bytes[modrm] |= 0xc0;
}

/* Points the memory operand at ACCESSED, if its registers allow that. */
static bool aim(const struct insn *insn, struct native_state *state)
{
	const struct address *address = &insn->address;

	if (address->base == REG_NONE || address->base == address->index || address->segment)
		return false;
	if (address->index != REG_NONE && address->index >= XMM0)
		memset(state->vectors[address->index - XMM0], 0, sizeof(state->vectors[0]));
	else if (address->is_vague)
		return false;
	state->general[address->base] = native_memory_address() + ACCESSED - address->offset;
	if (address->index < XMM0)
		state->general[address->base] -= state->general[address->index] * address->scale;
	return true;
}

static bool execute(const struct insn *insn, const struct native_state *before,
		    struct native_state *after)
{
	*(u8 *)mempcpy(native_code(), insn->bytes, insn->length) = RETURN;
	return native_run(before, after);
}

static void draw_trial(struct random *random, struct trial *trial)
{
	struct insn *insn = &trial->insn;
	struct shape shape;
	u8 bytes[INSN_MAX_LENGTH];

	for (;;) {
		draw_bytes(random, bytes);
		if (!x86_decode(bytes, sizeof(bytes), insn) || insn->barrier ||
		    insn->flow != FLOW_NEXT || (insn->reads & REG(RSP)))
			continue;
		x86_measure(bytes, sizeof(bytes), &shape);
		if (shape.displacement.is_relative)
			continue;
		native_randomize(&trial->before, random);
		trial->vector_bytes = shape.is_avx ? 64 : 16;
		if ((!insn_accesses_memory(insn) || aim(insn, &trial->before)) &&
		    execute(insn, &trial->before, &trial->after))
			return;
	}
}

static int complain(const struct insn *insn, const char *fault, const char *what)
{
	char *text = x86_disassemble(insn, NULL), bytes[2 * INSN_MAX_LENGTH + 1];

	print_hex(bytes, insn->bytes, insn->length);
	printf("%s (%s) %s %s\n", text ?: "?", bytes, fault, what);
	free(text);
	return 1;
}

static bool is_accessed(const struct insn *insn, size_t offset)
{
	return insn_accesses_memory(insn) && offset - ACCESSED < insn->access_size;
}

static int check_writes(const struct trial *trial)
{
	const struct insn *insn = &trial->insn;

	regset_for_each(reg, native_registers() & ~insn->writes)
		if (!native_same_register(&trial->before, reg, &trial->after, reg, 64))
			return complain(insn, "also writes", x86_register_name(reg));
	for (size_t i = 0; i < NATIVE_MEMORY; i++)
		if (trial->before.memory[i] != trial->after.memory[i] &&
		    !(insn->stores && is_accessed(insn, i)))
			return complain(insn, "also writes", "memory");
	return 0;
}

/* Changes all that the instruction is said not to read. */
static int check_reads(const struct trial *trial, struct random *random)
{
	const struct insn *insn = &trial->insn;
	struct native_state before = trial->before, after;

	regset_for_each(reg, native_registers() & ~insn->reads & ~insn->merges)
		native_randomize_register(&before, reg, random);
	for (size_t i = ACCESSED - 128; i < ACCESSED + 128; i++)
		if (!is_accessed(insn, i))
			before.memory[i] = random_next(random);
	if (!execute(insn, &before, &after))
		return complain(insn, "reads more:", "it faults");
	regset_for_each(reg, insn->writes)
		if (!native_same_register(&after, reg, &trial->after, reg, trial->vector_bytes))
			return complain(insn, "reads more, for", x86_register_name(reg));
	if (memcmp(after.memory + ACCESSED, trial->after.memory + ACCESSED, insn->access_size) != 0)
		return complain(insn, "reads more, for", "memory");
	return 0;
}

/* Trades one of its registers for another, in the instruction and in the state. */
static int check_renaming(const struct trial *trial, struct random *random, u64 *renamed)
{
	struct native_state before = trial->before, after;
	struct insn insn = trial->insn;
	u8 regs[INSN_MAX_USES], from, to;
	unsigned int use = random_below(random, insn.use_count);

	from = insn.uses[use].reg;
	to = regset_draw(random, x86_alternatives(&insn, use));
	for (int i = 0; i < insn.use_count; i++)
		regs[i] = insn.uses[i].reg == from ? to
			  : insn.uses[i].reg == to ? from
						   : insn.uses[i].reg;
	if (from == to || !x86_rename(&insn, regs))
		return 0;
	++*renamed;
	native_copy_register(&before, to, &trial->before, from);
	native_copy_register(&before, from, &trial->before, to);
	if (!execute(&insn, &before, &after))
		return complain(&trial->insn, "faults with", x86_register_name(to));
	regset_for_each(reg, native_registers()) {
		unsigned int other = reg == from ? to : reg == to ? from : reg;

		if (!native_same_register(&trial->after, reg, &after, other, 64))
			return complain(&trial->insn, "differs with", x86_register_name(to));
	}
	if (memcmp(after.memory, trial->after.memory, NATIVE_MEMORY) != 0)
		return complain(&trial->insn, "stores otherwise with", x86_register_name(to));
	return 0;
}

TEST(instructions_do_what_decoding_says)
{
	struct random random = { 1 };
	u64 cases = unit_cases(30000), renamed = 0;
	int faults = 0;

	for (u64 i = 0; i < cases && faults < 100; i++) {
		struct trial trial;

		draw_trial(&random, &trial);
		faults += check_writes(&trial) ?: check_reads(&trial, &random);
		if (trial.insn.use_count)
			faults += check_renaming(&trial, &random, &renamed);
	}
	printf("%" PRIu64 " instructions, %" PRIu64 " renamed\n", cases, renamed);
	CHECK(!faults);
	CHECK(renamed > cases / 2);
}

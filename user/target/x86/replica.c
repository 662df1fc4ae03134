// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/replica.h"

#include "target/x86/encode.h"
#include "target/x86/independent.h"

#define MEMORY "ordo_memory"
/* Longer no-ops need prefixes, which some decoders are slow at. */
#define LONGEST_NOP 9
#define LINKS_PER_ROUND 16
/* Denormals count as zero, since made-up operands would run into assists. */
#define FLUSHING_MXCSR 0x9fc0

static void print_bytes(const u8 *bytes, size_t size, struct buffer *text)
{
	for (size_t i = 0; i < size; i++)
		buffer_printf(text, "%s%u", i % 64 ? "," : "\n.byte ", bytes[i]);
	buffer_printf(text, "\n");
}

void replica_print_name(const char *name, struct buffer *text)
{
	buffer_printf(text, ".text; .p2align 6; .globl %1$s; .type %1$s, @function\n%1$s:\n", name);
}

void replica_print_opening(u64 memory_bytes, struct buffer *text)
{
	buffer_printf(text, ".bss; .p2align 12\n" MEMORY ": .zero %" PRIu64 "\n", memory_bytes + 1);
	buffer_printf(text, ".section .rodata; .p2align 3; .globl %1$s\n%1$s: .quad %2$s\n",
		      REPLICA_SELECTOR, REPLICA_IDLE);
	replica_print_name(REPLICA_IDLE, text);
	buffer_printf(text, "ret\n.size " REPLICA_IDLE ", 1\n");
	replica_print_name(REPLICA_ENTRY, text);
	buffer_printf(text, "jmp *" REPLICA_SELECTOR "(%%rip)\n");
	replica_print_name(REPLICA_PREPARE, text);
	buffer_printf(text,
		      "lea " MEMORY "(%%rip), %%rdi; mov $%" PRIu64 ", %%rcx; mov $1, %%al\n"
		      "rep stosb; ret\n",
		      memory_bytes);
}

bool replica_can_free(const struct insn *insn)
{
	struct independence state = { 0 };
	struct buffer bytes = { 0 };
	bool can = x86_append_independent(&state, insn, &bytes);

	buffer_free(&bytes);
	return can;
}

/* Memory and vectors hold what is an ordinary number in every type, for dividers' sake. */
static void print_independent_opening(const struct independence *state, struct buffer *text)
{
	buffer_printf(text,
		      "push %%rbx; push %%rbp; push %%r12; push %%r13; push %%r14; push %%r15\n"
		      "sub $1024, %%rsp; lea 512(%%rsp), %%rdi; and $-64, %%rdi\n"
		      "stmxcsr (%%rsp); movl $%d, 4(%%rsp); ldmxcsr 4(%%rsp)\n"
		      "movabs $0x3f3f3f3f3f3f3f3f, %%rax\n",
		      FLUSHING_MXCSR);
	for (int offset = -SCRATCH_REACH; offset < SCRATCH_REACH; offset += 8)
		buffer_printf(text, "mov %%rax, %d(%%rdi)\n", offset);
	for (int i = 0; i < 16; i++)
		buffer_printf(text, "%smm%d\n",
			      state->has_wide_vectors ? "vmovups (%rdi), %y" : "movups (%rdi), %x",
			      i);
	buffer_printf(text, "mov $3, %%esi; mov $3, %%ecx; mov $3, %%edx\n");
}

void replica_print_independent(const struct insn *const *insns, size_t count, u32 rounds,
			       struct buffer *text)
{
	struct independence state = { 0 };
	struct buffer bytes = { 0 };

	for (size_t i = 0; i < count; i++)
		x86_append_independent(&state, insns[i], &bytes);
	print_independent_opening(&state, text);
	buffer_printf(text, "mov $%u, %%r15d\n.p2align 6\n1:", rounds);
	print_bytes(bytes.bytes, bytes.size, text);
	buffer_printf(text,
		      "sub $1, %%r15d; jnz 1b\n%sldmxcsr (%%rsp); add $1024, %%rsp\n"
		      "pop %%r15; pop %%r14; pop %%r13; pop %%r12; pop %%rbp; pop %%rbx; ret\n",
		      state.has_wide_vectors ? "vzeroupper\n" : "");
	buffer_free(&bytes);
}

/* All but the jump that ends it. */
static void print_stretch(const struct stretch *stretch, struct buffer *text)
{
	struct buffer nops = { 0 };

	for (size_t i = 0; i + 1 < stretch->lengths.size; i++) {
		size_t length = MIN(stretch->lengths.bytes[i], LONGEST_NOP);

		x86_fill_nops(buffer_extend(&nops, length), length);
	}
	print_bytes(nops.bytes, nops.size, text);
	buffer_free(&nops);
}

void replica_print_stretches(const struct stretch *stretches, size_t count, struct buffer *text)
{
	for (size_t i = 0; i < count; i++) {
		bool opens = !i || stretches[i - 1].rounds != stretches[i].rounds;

		if (opens)
			buffer_printf(text, "mov $%u, %%ecx\n", stretches[i].rounds);
		buffer_printf(text, "jmp 2f\n.p2align 6\n.fill %u, 1, %d\n2:%s",
			      stretches[i].placement, X86_TRAP, opens ? "\n1:" : "");
		print_stretch(&stretches[i], text);
		if (i + 1 == count || stretches[i + 1].rounds != stretches[i].rounds)
			buffer_printf(text, "sub $1, %%ecx; jnz 1b\n");
	}
	buffer_printf(text, "ret\n");
}

void replica_print_route(const struct route *route, bool late, struct buffer *text)
{
	size_t unique = text->size;

	buffer_printf(text, "lea 2f(%%rip), %%rsi; mov $1, %%edx\n");
	for (size_t i = 0; i < route->junctions.count; i++) {
		const struct junction *junction = &route->junctions.at[i];

		buffer_printf(text,
			      ".p2align 5\n.L%zu_%zu: movzbl (%%rsi), %%eax; add $1, %%rsi\n"
			      "mov %%eax, %%ecx\n.rept 3\nimul %%edx, %%ecx\n.endr\n",
			      unique, i);
		for (size_t way = 1; way < junction->successors.count; way++)
			buffer_printf(text, "cmp $%zu, %%%s; je .L%zu_%u\n", way,
				      late ? "ecx" : "eax", unique, junction->successors.at[way]);
		buffer_printf(text, "jmp .L%zu_%u\n", unique, junction->successors.at[0]);
	}
	buffer_printf(text, ".L%zu_%zu: ret\n.section .rodata\n2:", unique, route->junctions.count);
	print_bytes(route->ways.bytes, route->ways.size, text);
}

void replica_print_accesses(const u32 *offsets, size_t count, bool chained, struct buffer *text)
{
	buffer_printf(text,
		      "lea " MEMORY "(%%rip), %%rdi; lea 2f(%%rip), %%rsi; mov $%zu, %%rcx\n"
		      ".p2align 6\n"
		      "1: mov (%%rsi), %%eax; movzbl (%%rdi,%%rax), %%edx\n%s"
		      "add $4, %%rsi; sub $1, %%rcx; jnz 1b; ret\n.section .rodata; .p2align 6\n2:",
		      count, chained ? "lea -1(%rdi,%rdx), %rdi\n" : "");
	for (size_t i = 0; i < count; i++)
		buffer_printf(text, "%s%u", i % 64 ? "," : "\n.long ", offsets[i]);
	buffer_printf(text, "\n");
}

void replica_print_load_chain(u32 links, bool forwards, struct buffer *text)
{
	buffer_printf(text,
		      "lea -8(%%rsp), %%rax; mov %%rax, (%%rax); mov $%u, %%ecx\n"
		      "1:\n.rept %d\n%s\n.endr\nsub $1, %%ecx; jnz 1b; ret\n",
		      links / LINKS_PER_ROUND, LINKS_PER_ROUND,
		      forwards ? "mov %rax, -8(%rsp); mov -8(%rsp), %rax" : "mov (%rax), %rax");
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/snippet.h"

#include "target/stub.h"
#include "target/x86/registers.h"

/* Places differ in their offset in a page too, or loads would wait for unrelated stores. */
#define PLACE_STRIDE (65536 + 256)
/* Where the choice's two constants lie in its code. */
#define LOOP_OFFSET 1
#define ROUNDS_OFFSET 6

static const char choice[] = ".section .text.choice, \"ax\", @progbits\n"
			     ".globl " SNIPPET_CHOICE "\n"
			     ".type " SNIPPET_CHOICE ", @function\n" SNIPPET_CHOICE ":\n"
			     "	mov $0, %eax; mov $1, %edx; ret\n"
			     ".size " SNIPPET_CHOICE ", . - " SNIPPET_CHOICE "\n";

void snippet_choose(u8 *code, u32 loop, u32 rounds)
{
	store_integer(code + LOOP_OFFSET, sizeof(u32), loop);
	store_integer(code + ROUNDS_OFFSET, sizeof(u32), rounds);
}

/* The frame keeps its own state in memory, so that a snippet may use every register. */
static void print_entry(struct buffer *text)
{
	buffer_printf(text,
		      ".text\n"
		      ".globl " SNIPPET_ENTRY "\n"
		      ".type " SNIPPET_ENTRY ", @function\n" SNIPPET_ENTRY ":\n"
		      "	push %%rbx; push %%rbp; push %%r12; push %%r13; push %%r14; push %%r15\n"
		      "	call " SNIPPET_CHOICE "@PLT\n"
		      "	mov %%edx, .Lrounds(%%rip); mov %%rsp, .Lstack(%%rip)\n"
		      "	lea .Lloops(%%rip), %%rcx; mov (%%rcx,%%rax,8), %%rax\n"
		      "	mov %%rax, .Lchosen(%%rip)\n");
	for (int i = 0; i < XMM16 - XMM0; i++)
		buffer_printf(text, "xorps %%xmm%1$d, %%xmm%1$d\n", i);
	for (int reg = RAX; reg < XMM0; reg++)
		buffer_printf(text, "lea .Lplaces+%1$d(%%rip), %%%2$s; mov %%%2$s, (%%%2$s)\n",
			      reg * PLACE_STRIDE, x86_register_name(reg));
	buffer_printf(text,
		      "	jmp *.Lchosen(%%rip)\n"
		      ".Lleave:\n"
		      "	lfence; mov .Lstack(%%rip), %%rsp; cld; emms; %s\n"
		      "	pop %%r15; pop %%r14; pop %%r13; pop %%r12; pop %%rbp; pop %%rbx; ret\n"
		      ".size " SNIPPET_ENTRY ", . - " SNIPPET_ENTRY "\n",
		      __builtin_cpu_supports("avx") ? "vzeroupper" : "");
}

static void print_bytes(const struct buffer *bytes, u32 copies, struct buffer *text)
{
	buffer_printf(text, ".rept %u\n.ascii \"", copies);
	for (size_t i = 0; i < bytes->size; i++)
		buffer_printf(text, "\\%03o", bytes->bytes[i]);
	buffer_printf(text, "\"\n.endr\n");
}

/* The fence keeps the set-up from overlapping the copies, and `dec` spares the carry flag. */
static void print_loop(const struct snippet_loop *loop, size_t number, struct buffer *text)
{
	buffer_printf(text, ".balign 64\n.Lloop%zu:\n", number);
	print_bytes(&loop->snippet->setup, 1, text);
	buffer_printf(text, "lfence\n.balign 64\n1:\n");
	print_bytes(&loop->snippet->body, loop->copies, text);
	buffer_printf(text, "decl .Lrounds(%%rip); jnz 1b; jmp .Lleave\n");
}

void snippet_print_frame(const struct snippet_loop *loops, size_t count, struct buffer *text)
{
	buffer_printf(text, "%s", choice);
	print_entry(text);
	for (size_t i = 0; i < count; i++)
		print_loop(&loops[i], i, text);
	buffer_printf(text, ".section .data.rel.ro, \"aw\"\n.balign 8\n.Lloops:\n");
	for (size_t i = 0; i < count; i++)
		buffer_printf(text, ".quad .Lloop%zu\n", i);
	buffer_printf(text,
		      ".section " STUB_SCRATCH_SECTION ", \"aw\", @nobits\n"
		      ".balign 4096; .zero 4096 - 64\n"
		      ".Lrounds: .zero 8\n"
		      ".Lstack: .zero 8\n"
		      ".Lchosen: .zero 48\n"
		      ".zero %1$" PRIu64 "\n"
		      ".Lplaces: .zero %2$d + %1$" PRIu64 "\n"
		      ".section .note.GNU-stack, \"\", @progbits\n",
		      SNIPPET_REACH, XMM0 * PLACE_STRIDE);
}

void snippet_make_rulers(struct snippet *unit, struct snippet *steady)
{
	*unit = *steady = (struct snippet){ .units = 1 };
	buffer_append(&unit->body, "\x48\x01\xd8", 3);	 /* add %rbx, %rax */
	buffer_append(&steady->body, "\x0f\xaf\xc3", 3); /* imul %ebx, %eax */
}

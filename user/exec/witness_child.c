// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/witness_child.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "target/machine.h"
#include "target/target.h"

#define MOST_PAGES 256
#define STACK_BYTES BIT(23)
#define IMAGE_START BIT(28)
#define RETURN_ADDRESS (EXAMPLE_MEMORY - BIT(31))
#define RUN_MICROSECONDS 50000
#define PAGE_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE)
#define HANDLER_STACK_BYTES (256 << 10)

/* For the signal handlers. */
static struct {
	const struct witness *witness;
	const struct example *example;
	u64 junk;
	u64 pages[MOST_PAGES]; /* in order */
	size_t page_count;
} child;

/* Before a call that is known not to return, AddressSanitizer makes a forbidden system call. */
static void leave(int status)
{
	syscall(SYS_exit_group, status);
}

static bool is_in_frame(u64 address, u64 owned)
{
	return address - (EXAMPLE_STACK_POINTER - STACK_BYTES) < STACK_BYTES + owned;
}

bool witness_is_private(u64 value)
{
	return (value >= IMAGE_START && value < IMAGE_START + BIT(24)) || is_in_frame(value, 1);
}

static bool exists(u64 address)
{
	return address - EXAMPLE_MEMORY < EXAMPLE_MEMORY_BYTES || is_in_frame(address, BIT(16)) ||
	       address - WITNESS_EXTERNALS < BIT(30) - BIT(24);
}

static u64 draw_word(u64 seed, u64 address)
{
	u64 word = hash_with(seed, address), other = scramble(word);
	union {
		float halves[2];
		double whole;
		u64 bits;
	} number = { { (float)(s32)word / 1e6F, (float)(s32)other / 1e6F } };

	switch (seed % 8) {
	case 1:
		return other % 4 ? -(other >> 8 & 1) : word;
	case 2:
		return other % 4 ? EXAMPLE_MEMORY + word % BIT(12) * 64 : 0;
	case 3:
		return word & 0x0303030303030303;
	case 4:
		return number.bits;
	case 5:
		number.whole = (double)(s64)word / 1e15;
		return number.bits;
	case 6:
		return word % 40;
	default:
		return word;
	}
}

u64 witness_first_word(const struct example *example, u64 address)
{
	u64 word = draw_word(example->seed, address);

	vec_for_each(byte, &example->bytes)
		if (byte->address - address < sizeof(word))
			((u8 *)&word)[byte->address - address] = byte->value;
	return word;
}

static void add_page(u64 page)
{
	u64 *words = image_pointer(page);
	size_t place = child.page_count++;

	if (place == MOST_PAGES || syscall(SYS_mmap, page, IMAGE_PAGE, PROT_READ | PROT_WRITE,
					   PAGE_FLAGS, -1, 0) != (long)page)
		leave(EXIT_FAILURE);
	for (; place && child.pages[place - 1] > page; place--)
		child.pages[place] = child.pages[place - 1];
	child.pages[place] = page;
	for (u64 at = page; at < page + IMAGE_PAGE; at += sizeof(u64))
		*words++ = is_in_frame(at, 0) ? hash_with(child.junk, at)
					      : witness_first_word(child.example, at);
}

static bool has_page(u64 address)
{
	for (size_t i = 0; i < child.page_count; i++)
		if (address - child.pages[i] < IMAGE_PAGE)
			return true;
	return false;
}

static void note_word(struct witness_word word)
{
	struct witness_record *record = child.witness->record;

	if (word.before == word.after)
		return;
	if (record->word_count == WITNESS_WORDS)
		leave(EXIT_FAILURE);
	record->words[record->word_count++] = word;
}

static struct witness_word variable_word(const struct witness_variable *variable, u64 offset)
{
	const struct witness *witness = child.witness;
	u64 size = MIN(variable->size - offset, sizeof(u64)), at = variable->address + offset;
	u64 address = WITNESS_VARIABLES +
		      WITNESS_VARIABLE_SPAN * (variable - witness->variables.at) + offset;
	bool is_drawn = variable->is_input && child.example->seed / 8 % 2;
	u64 drawn = draw_word(child.example->seed, address);

	return (struct witness_word){
		address,
		load_unsigned(is_drawn ? (u8 *)&drawn : image_bytes(&witness->linked.image, at),
			      size),
		load_unsigned(image_pointer(at), size)
	};
}

/* Returns a hash of the changes outside the image, which any callee could see. */
static u64 note_changes(void)
{
	struct witness_record *record = child.witness->record;
	u64 hash = 0;

	record->word_count = 0;
	for (size_t i = 0; i < child.page_count; i++)
		for (u64 at = child.pages[i]; at < child.pages[i] + IMAGE_PAGE; at += sizeof(u64))
			if (!is_in_frame(at, child.witness->owned_stack))
				note_word((struct witness_word){
					at, witness_first_word(child.example, at),
					*(u64 *)image_pointer(at) });
	for (const struct witness_word *word = record->words;
	     word < record->words + record->word_count; word++)
		hash += hash_with(word->address, witness_is_private(word->after) ? 0 : word->after);
	vec_for_each(variable, &child.witness->variables)
		for (u64 offset = 0; offset < variable->size; offset += sizeof(u64))
			note_word(variable_word(variable, offset));
	return hash;
}

static void answer_call(void *context, u64 callee)
{
	struct witness_record *record = child.witness->record;
	size_t number = record->call_count++;
	struct witness_call *call = &record->calls[number];
	struct register_file registers = { 0 };
	u64 seed = hash_with(child.example->seed, number), top;

	if (number >= WITNESS_CALLS)
		leave(EXIT_FAILURE);
	context_read(context, &registers);
	*call = (struct witness_call){ callee, registers, .memory = note_changes() };
	top = registers.words[isa.stack_pointer][0];
	for (size_t i = 0; i < ARRAY_SIZE(call->stack); i++)
		if (has_page(top + i * sizeof(u64)))
			call->stack[i] = *(u64 *)image_pointer(top + i * sizeof(u64));
	regset_for_each(reg, isa.registers & ~isa.callee_saved & ~REG(isa.stack_pointer))
		registers.words[reg][0] = registers.words[reg][1] = draw_word(seed, reg);
	if (number < child.example->results.count)
		registers.words[isa.result_registers[0]][0] = child.example->results.at[number];
	context_write(context, &registers);
	context_return(context);
}

/* An instruction that this processor lacks says nothing about the function. */
static bool is_meant_to_trap(u64 address)
{
	const u8 *bytes = image_bytes(&child.witness->linked.image, address);
	struct insn insn;

	return bytes && isa.decode(bytes, INSN_MAX_LENGTH, &insn) && insn.flow == FLOW_TRAP;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	struct witness_record *record = child.witness->record;
	struct machine_trap trap = machine_read_trap(info, context);
	u64 address = (uintptr_t)info->si_addr;

	if (trap.is_page_fault && exists(address) && address == trap.instruction) {
		answer_call(context, address);
		return;
	}
	if (trap.is_page_fault && exists(address) && !has_page(address)) {
		add_page(address & -(u64)IMAGE_PAGE);
		return;
	}
	if (number == SIGILL && !is_meant_to_trap(trap.instruction))
		leave(EXIT_FAILURE);
	context_read(context, &record->registers);
	note_changes();
	record->ending = trap.instruction == RETURN_ADDRESS	 ? ENDING_RETURN
			 : number == SIGSEGV || number == SIGBUS ? ENDING_BAD_ACCESS
								 : ENDING_TRAP;
	strncpy(record->fault, trap.kind, sizeof(record->fault) - 1);
	leave(EXIT_SUCCESS);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP(value, if_so, if_not) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, if_so, if_not)

/* The handlers need to return, to end the process, and to map new pages that hold no file. */
static int forbid_system_calls(void)
{
	struct sock_filter rules[] = {
		LOAD(arch),
		SKIP(context_architecture(), 0, 7),
		LOAD(nr),
		SKIP(SYS_rt_sigreturn, 4, 0),
		SKIP(SYS_exit_group, 3, 0),
		SKIP(SYS_mmap, 0, 3),
		LOAD(args[3]),
		SKIP(PAGE_FLAGS, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ ARRAY_SIZE(rules), rules });
}

static void on_start(int number, siginfo_t *info, void *context)
{
	struct register_file registers = child.example->registers;

	(void)number;
	(void)info;
	registers.words[isa.stack_pointer][0] = EXAMPLE_STACK_POINTER;
	context_write(context, &registers);
	context_enter(context, child.witness->entry, RETURN_ADDRESS);
	if (forbid_system_calls())
		leave(EXIT_FAILURE);
}

void witness_child_run(const struct witness *witness, const struct example *example, u64 junk)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP };
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	bool has_thread_data = witness->linked.image.thread_data_size;

	child.witness = witness;
	child.example = example;
	child.junk = junk;
	if (image_map(&witness->linked.image) || has_thread_data)
		leave(EXIT_FAILURE);
	vec_for_each(variable, &witness->variables)
		for (u64 offset = 0; offset < variable->size; offset += sizeof(u64))
			store_integer(image_pointer(variable->address + offset),
				      MIN(variable->size - offset, sizeof(u64)),
				      variable_word(variable, offset).before);
	add_page(EXAMPLE_STACK_POINTER & -(u64)IMAGE_PAGE);
	sigaltstack(&(stack_t){ .ss_sp = xcalloc(HANDLER_STACK_BYTES, 1),
				.ss_size = HANDLER_STACK_BYTES },
		    NULL);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigaction(faults[i], &action, NULL);
	action.sa_sigaction = on_start;
	sigaction(SIGUSR1, &action, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = RUN_MICROSECONDS }, NULL);
	kill(getpid(), SIGUSR1);
	leave(EXIT_FAILURE);
}

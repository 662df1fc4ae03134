// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/machine.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <x86intrin.h>

#define HYPERVISOR_BIT BIT(31)
#define PAGE_FAULT_VECTOR 14
#define WRITE_ACCESS 2
#define FETCH_ACCESS 16

struct processor machine_processor(void)
{
	unsigned int signature = 0, features = 0, vendor = 0, unused;

	__get_cpuid(0, &unused, &vendor, &unused, &unused);
	__get_cpuid(1, &signature, &unused, &features, &unused);
	return (struct processor){ vendor == signature_AMD_ebx, features & HYPERVISOR_BIT,
				   (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
				   (signature >> 4 & 0xf) | (signature >> 12 & 0xf0) };
}

char *machine_brand(void)
{
	unsigned int brand[13] = { 0 };
	char *name = (char *)brand;

	for (size_t i = 0; i < 3; i++)
		__get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2],
			    &brand[4 * i + 3]);
	for (size_t end = strlen(name); end && name[end - 1] == ' ';)
		name[--end] = 0;
	return xstrdup(name + strspn(name, " "));
}

u64 machine_ticks(void)
{
	_mm_lfence();
	return __rdtsc();
}

static const char *describe_page_fault(greg_t access)
{
	return access & FETCH_ACCESS   ? "page fault on instruction fetch"
	       : access & WRITE_ACCESS ? "page fault on write"
				       : "page fault on read";
}

static const char *describe_signal(const siginfo_t *info)
{
	switch (info->si_signo) {
	case SIGSEGV:
		return "general protection fault";
	case SIGILL:
		return "invalid opcode";
	case SIGFPE:
		return info->si_code == FPE_INTDIV ? "divide error" : "floating-point exception";
	case SIGTRAP:
		return "breakpoint";
	case SIGABRT:
		return "abort";
	default:
		return "bus error";
	}
}

struct machine_trap machine_read_trap(const siginfo_t *info, const void *context)
{
	const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
	bool is_page_fault =
		info->si_signo == SIGSEGV && registers[REG_TRAPNO] == PAGE_FAULT_VECTOR;

	return (struct machine_trap){ is_page_fault ? describe_page_fault(registers[REG_ERR])
						    : describe_signal(info),
				      registers[REG_RIP], is_page_fault };
}

__asm__(".pushsection .text\n"
	".globl machine_call_on_stack\n"
	"machine_call_on_stack:\n"
	"	push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
	"	movl $0x1f80, 512(%rsi); ldmxcsr 512(%rsi)\n"
	"	mov %rsp, 512(%rsi)\n"
	"	mov %rsi, %rsp\n"
	"	call *%rdi\n"
	"	mov 512(%rsp), %rsp\n"
	"	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
	"	ret\n"
	".popsection");

/* Code that may find another thread's variables in place of its own. */
#define WITHOUT_THREAD_DATA __attribute__((no_stack_protector, no_sanitize_address))

/* Only in a child that runs users' code. */
static struct {
	u64 own, borrowed; /* thread pointers; 0 while there is no such call */
	void (*handlers[NSIG])(int, siginfo_t *, void *);
} guest;

WITHOUT_THREAD_DATA static void set_thread_pointer(u64 pointer)
{
	long number = SYS_arch_prctl;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(ARCH_SET_FS), "S"(pointer)
			 : "rcx", "r11", "memory");
}

WITHOUT_THREAD_DATA void machine_call_as_thread(u64 function, u64 stack_top, u64 thread_pointer)
{
	guest.own = (uintptr_t)__builtin_thread_pointer();
	guest.borrowed = thread_pointer;
	set_thread_pointer(thread_pointer);
	machine_call_on_stack(function, stack_top);
	guest.borrowed = 0;
	set_thread_pointer(guest.own);
}

u64 machine_thread_pointer(void)
{
	return guest.borrowed ?: (uintptr_t)__builtin_thread_pointer();
}

WITHOUT_THREAD_DATA static void on_signal(int number, siginfo_t *info, void *context)
{
	if (guest.own)
		set_thread_pointer(guest.own);
	guest.handlers[number](number, info, context);
	if (guest.borrowed)
		set_thread_pointer(guest.borrowed);
}

void machine_catch(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART };

	/* A handler within another would hand the borrowed pointer back too soon. */
	sigaddset(&action.sa_mask, SIGPROF);
	guest.handlers[signal] = handler;
	sigaction(signal, &action, NULL);
}

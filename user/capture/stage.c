// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/stage.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

/* The one page that is ordo's. Neither Linux nor the usual allocators put anything near it. */
#define GATE_ADDRESS UINT64_C(0x3d0d00000000)

/*
 * A mere fork would keep addresses that Linux writes to, such as that of its restartable sequences.
 * A new program has none yet, and this one stops before its first instruction. The timer survives.
 */
static void become_blank(double seconds)
{
	long microseconds = (long)(seconds * 1e6);
	struct itimerval timer = { .it_value = { microseconds / 1000000, microseconds % 1000000 } };
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	if (!setitimer(ITIMER_VIRTUAL, &timer, NULL) && !ptrace(PTRACE_TRACEME, 0, 0L, 0L))
		execve("/proc/self/exe", (char *[]){ "ordo-replay", NULL }, (char *[]){ NULL });
	_exit(EXIT_FAILURE);
}

/* Returns the signal that stopped it, or 0 if it is gone. */
static int await_stop(struct stage *stage)
{
	int status = stage->child > 0 ? process_wait(stage->child) : 0;

	if (WIFSTOPPED(status))
		return WSTOPSIG(status);
	stage->child = -1;
	return 0;
}

static int resume(struct stage *stage, enum __ptrace_request how)
{
	return ptrace(how, stage->child, 0L, 0L) ? 0 : await_stop(stage);
}

static bool call_system(struct stage *stage, u64 gate, long number,
			const u64 arguments[SYSTEM_CALL_ARGUMENTS])
{
	struct thread_registers registers = stage->idle;

	thread_enter_gate(&registers, gate, number, arguments);
	return thread_write(stage->child, &registers) && resume(stage, PTRACE_CONT) == SIGTRAP &&
	       thread_read(stage->child, &registers) && thread_gate_result(&registers) >= 0;
}

static bool map_page(struct stage *stage, u64 gate, u64 address, u64 protection)
{
	return call_system(stage, gate, SYS_mmap,
			   (u64[]){ address, CALL_PAGE_BYTES, protection,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0 });
}

static bool write_gate(const struct stage *stage, u64 address)
{
	return memory_write(&stage->memory, address, thread_gate.bytes, sizeof(thread_gate.bytes));
}

/* Linux may refuse to take away pages of its own, which are then merely in the way. */
static void unmap_all(struct stage *stage)
{
	vec_for_each(mapping, &stage->memory.mappings)
		call_system(stage, GATE_ADDRESS, SYS_munmap,
			    (u64[SYSTEM_CALL_ARGUMENTS]){ mapping->start,
							  mapping->end - mapping->start });
}

bool stage_open(struct stage *stage, double seconds)
{
	u64 first_gate;

	*stage = (struct stage){ .child = process_fork() };
	if (stage->child == 0)
		become_blank(seconds);
	if (await_stop(stage) != SIGTRAP ||
	    ptrace(PTRACE_SETOPTIONS, stage->child, 0L,
		   (long)(PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD)) ||
	    !thread_read(stage->child, &stage->idle) || !memory_open(&stage->memory, stage->child))
		return false;
	memory_survey(&stage->memory, stage->child);
	first_gate = thread_instruction(&stage->idle);
	if (!write_gate(stage, first_gate) ||
	    !map_page(stage, first_gate, GATE_ADDRESS, PROT_READ | PROT_EXEC) ||
	    !write_gate(stage, GATE_ADDRESS))
		return false;
	unmap_all(stage);
	return true;
}

void stage_close(struct stage *stage)
{
	if (stage->child > 0)
		kill(stage->child, SIGKILL);
	while (await_stop(stage))
		continue;
	memory_close(&stage->memory);
}

bool stage_add_page(struct stage *stage, const struct call_page *page)
{
	struct thread_registers interrupted;

	return thread_read(stage->child, &interrupted) &&
	       map_page(stage, GATE_ADDRESS, page->address, page->protection) &&
	       memory_write(&stage->memory, page->address, page->bytes, sizeof(page->bytes)) &&
	       thread_write(stage->child, &interrupted);
}

bool stage_enter(struct stage *stage, const struct captured_call *call)
{
	u64 trap = GATE_ADDRESS + thread_gate.trap_offset;

	return memory_write(&stage->memory, thread_return_slot(&call->entry), &trap,
			    sizeof(trap)) &&
	       thread_write(stage->child, &call->entry) &&
	       thread_write_vectors(stage->child, &call->vectors);
}

enum stage_stop stage_run(struct stage *stage, u64 *detail)
{
	int signal = resume(stage, PTRACE_SYSEMU);
	struct thread_registers registers;
	siginfo_t cause;

	if (!signal || !thread_read(stage->child, &registers))
		return STAGE_CRASHED;
	if (signal == SIGVTALRM)
		return STAGE_OVERTIME;
	if (signal == SIGTRAP && thread_instruction(&registers) - GATE_ADDRESS < CALL_PAGE_BYTES)
		return STAGE_RETURNED;
	if (signal == SYSTEM_CALL_STOP) {
		*detail = thread_system_call(&registers);
		return STAGE_SYSTEM_CALL;
	}
	if (signal != SIGSEGV || ptrace(PTRACE_GETSIGINFO, stage->child, 0L, &cause) ||
	    cause.si_code != SEGV_MAPERR)
		return STAGE_CRASHED;
	*detail = (uintptr_t)cause.si_addr;
	return STAGE_LACKS_PAGE;
}

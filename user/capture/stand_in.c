// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/stand_in.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/process.h"
#include "capture/memory.h"
#include "target/thread.h"

#define TRACE_OPTIONS (PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL)
#define NO_ARGUMENT UINT_MAX
#define PROC_PATH_BYTES 48
/* Some programs begin by running themselves again, as Google Benchmark does to fix its addresses.
 */
#define CALLS_WATCHED_ANYWAY 500

struct watcher {
	const struct stand_in *stand_ins;
	size_t count;
	pid_t process;
	struct memory memory;
	u64 taken, being_executed; /* masks of the stand-ins */
	bool is_in_call;
	unsigned int calls; /* of this program */
	/* The argument of the system call in progress that was replaced, and what it was. */
	unsigned int argument;
	u64 own_path;
};

int stand_in_create(struct stand_in *stand_in, const char *path, const struct buffer *contents,
		    const char *folder)
{
	char *beside = folder_of(path), name[32];
	int file = open(beside, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0700);

	free(beside);
	*stand_in = (struct stand_in){ path, -1 };
	if (file < 0)
		file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0700);
	/* A file that is open for writing cannot be run. */
	snprintf(name, sizeof(name), "/proc/self/fd/%d", file);
	if (file >= 0 && !write_fully(file, contents->bytes, contents->size))
		stand_in->file = open(name, O_RDONLY | O_CLOEXEC);
	if (stand_in->file < 0)
		notice_errno("cannot make a copy of %s beside it or in %s", path, folder);
	if (file >= 0)
		close(file);
	return stand_in->file < 0 ? -EIO : 0;
}

static unsigned int path_argument(struct thread_registers *registers)
{
	s64 call = thread_system_call(registers);

	if (call == SYS_execve)
		return 0;
	return call == SYS_openat && (int)*thread_system_argument(registers, 0) == AT_FDCWD &&
			       (*thread_system_argument(registers, 2) & O_ACCMODE) == O_RDONLY
		       ? 1
		       : NO_ARGUMENT;
}

static void print_path(const struct stand_in *stand_in, char path[PROC_PATH_BYTES])
{
	snprintf(path, PROC_PATH_BYTES, "/proc/%d/fd/%d", getpid(), stand_in->file);
}

static bool is_meant_by(const struct stand_in *stand_in, const char *path)
{
	char copy[PROC_PATH_BYTES];

	print_path(stand_in, copy);
	return same_file(path, stand_in->path) || same_file(path, copy);
}

/* As ordo can open it. A copy that asks for its own name is given one that leads nowhere. */
static char *translate_path(pid_t process, const char *path)
{
	char *own = xasprintf("/proc/%d/exe", process), name[PATH_MAX] = { 0 }, *here, *whole;

	if (equals(path, "/proc/self/exe") ||
	    (readlink(own, name, sizeof(name) - 1) > 0 && equals(path, name)))
		return own;
	here = xasprintf("/proc/%d/cwd", process);
	whole = path_from(here, path);
	free(here);
	free(own);
	return whole;
}

/* The index of the stand-in for the path at that address of the process, or their count. */
static size_t find_stand_in(const struct watcher *watcher, u64 address)
{
	char path[PATH_MAX] = { 0 }, *whole;
	size_t index = 0;

	/* It may end before its page does, and the next one need not be there. */
	memory_read(&watcher->memory, address, path, sizeof(path) - 1);
	whole = translate_path(watcher->process, path);
	while (index < watcher->count && !is_meant_by(&watcher->stand_ins[index], whole))
		index++;
	free(whole);
	return index;
}

static void enter_call(struct watcher *watcher, struct thread_registers *registers)
{
	unsigned int argument = path_argument(registers);
	u64 *path = argument == NO_ARGUMENT ? NULL : thread_system_argument(registers, argument);
	size_t index = path ? find_stand_in(watcher, *path) : watcher->count;
	char other[PROC_PATH_BYTES] = { 0 };

	watcher->being_executed = 0;
	if (index == watcher->count)
		return;
	print_path(&watcher->stand_ins[index], other);
	watcher->own_path = *path;
	*path = thread_free_stack(registers) - sizeof(other);
	if (!memory_write(&watcher->memory, *path, other, sizeof(other)) ||
	    !thread_write(watcher->process, registers))
		return;
	watcher->argument = argument;
	*(argument ? &watcher->taken : &watcher->being_executed) |= BIT(index);
}

static void meet_call(struct watcher *watcher)
{
	struct thread_registers registers;

	watcher->is_in_call = !watcher->is_in_call;
	if (!thread_read(watcher->process, &registers))
		return;
	if (watcher->is_in_call) {
		watcher->calls++;
		enter_call(watcher, &registers);
	} else if (watcher->argument != NO_ARGUMENT) {
		*thread_system_argument(&registers, watcher->argument) = watcher->own_path;
		thread_write(watcher->process, &registers);
		watcher->argument = NO_ARGUMENT;
	}
}

/* A new program opens its libraries afresh. */
static void meet_program(struct watcher *watcher)
{
	watcher->taken = watcher->being_executed;
	watcher->being_executed = 0;
	watcher->argument = NO_ARGUMENT;
	watcher->is_in_call = true;
	watcher->calls = 0;
	memory_open(&watcher->memory, watcher->process);
}

static bool has_taken_all(const struct watcher *watcher)
{
	return (size_t)__builtin_popcountll(watcher->taken) == watcher->count;
}

static int watch(struct watcher *watcher)
{
	for (long signal = 0;;) {
		bool steps = watcher->is_in_call || !has_taken_all(watcher) ||
			     watcher->calls < CALLS_WATCHED_ANYWAY;
		int status;

		ptrace(steps ? PTRACE_SYSCALL : PTRACE_CONT, watcher->process, 0L, signal);
		status = process_wait(watcher->process);
		if (!WIFSTOPPED(status))
			return status;
		signal = 0;
		if (WSTOPSIG(status) == SYSTEM_CALL_STOP)
			meet_call(watcher);
		else if (status >> 16 == PTRACE_EVENT_EXEC)
			meet_program(watcher);
		else
			signal = WSTOPSIG(status);
	}
}

int stand_in_run(char *const *argv, const struct stand_in *stand_ins, size_t count, bool *took_all)
{
	struct watcher watcher = { stand_ins, count, fork(), .argument = NO_ARGUMENT };
	int status;

	if (watcher.process == 0) {
		signal(SIGINT, SIG_DFL);
		signal(SIGTERM, SIG_DFL);
		signal(SIGXFSZ, SIG_DFL);
		_exit(ptrace(PTRACE_TRACEME, 0, 0L, 0L) || raise(SIGSTOP) ? PROCESS_MISSING
									  : process_exec(argv));
	}
	if (watcher.process < 0 || !WIFSTOPPED(process_wait(watcher.process)))
		return PROCESS_MISSING;
	ptrace(PTRACE_SETOPTIONS, watcher.process, 0L, (long)TRACE_OPTIONS);
	memory_open(&watcher.memory, watcher.process);
	status = watch(&watcher);
	memory_close(&watcher.memory);
	*took_all = has_taken_all(&watcher);
	return process_shell_status(status);
}

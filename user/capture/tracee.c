// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/tracee.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/host.h"
#include "base/process.h"
#include "base/random.h"

#define TICK_SECONDS 1e-3
/* Each thread has to be looked at, so more than these make the clock slower. */
#define THREADS_PER_TICK 8
#define KILL_AFTER_SECONDS 1.0
#define TRACE_OPTIONS \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL)

/* A stop cuts a write to a full pipe short. Not every program expects that, so it is finished. */
enum rest_of_write {
	REST_NONE,
	REST_DUE,
	REST_BEGUN,
};

struct traced_thread {
	pid_t id;
	bool owes_sample;
	enum rest_of_write rest;
	struct thread_registers last; /* at its last stop */
};

struct tracee {
	const struct tracee_options *options;
	const struct tracee_observer *observer;
	struct tracee_outcome *outcome;
	pid_t process;
	int channel; /* it lets the child go on, and brings back why that could not start */
	bool has_started, has_ended;
	VEC(struct traced_thread) threads;
	struct random random;
	double started, next_tick, told_to_end;
};

static void become_program(const struct tracee_options *options, int channel)
{
	char go;

	signal(SIGXFSZ, SIG_DFL);
	dup2(options->output, STDOUT_FILENO);
	if (read(channel, &go, 1) == 1) {
		execvp(options->argv[0], options->argv);
		write_fully(channel, &(int){ errno }, sizeof(int));
	}
	_exit(PROCESS_MISSING);
}

static int start(struct tracee *tracee)
{
	const char *name = tracee->options->argv[0];
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno("cannot start %s", name);
	fflush(NULL);
	tracee->process = fork();
	close(ends[tracee->process != 0]);
	tracee->channel = ends[tracee->process == 0];
	if (tracee->process == 0)
		become_program(tracee->options, tracee->channel);
	if (tracee->process < 0)
		return fail_errno("cannot start %s", name);
	if (ptrace(PTRACE_SEIZE, tracee->process, 0L, (long)TRACE_OPTIONS) == 0) {
		send(tracee->channel, "", 1, MSG_NOSIGNAL);
		return 0;
	}
	err = fail(
		EPERM,
		"this system forbids tracing %s (%s), so it was not run; kernel.yama.ptrace_scope "
		"must be 0 or 1, a container must allow ptrace, and no debugger may follow ordo",
		name, strerror(errno));
	kill(tracee->process, SIGKILL);
	process_wait(tracee->process);
	return err;
}

static struct traced_thread *find_thread(struct tracee *tracee, pid_t id)
{
	vec_for_each(thread, &tracee->threads)
		if (thread->id == id)
			return thread;
	return NULL;
}

/* Linux's letter for its state, or 0 if it is not a thread of the program. */
static char state_of(const struct tracee *tracee, pid_t id)
{
	char path[64], *line, *name_end, state = 0;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", tracee->process, id);
	line = host_read_line(path);
	name_end = line ? strrchr(line, ')') : NULL;
	if (name_end && name_end[1])
		state = name_end[2];
	free(line);
	return state;
}

static void note_program(struct tracee *tracee)
{
	tracee->has_started = true;
	tracee->threads.count = 0;
	vec_add(&tracee->threads)->id = tracee->process;
	tracee->observer->on_program(tracee->observer->context, tracee->process);
}

static void note_end(struct tracee *tracee, pid_t id, int status)
{
	struct traced_thread *thread = find_thread(tracee, id);

	if (thread)
		*thread = tracee->threads.at[--tracee->threads.count];
	tracee->observer->on_thread_end(tracee->observer->context, id);
	if (id == tracee->process) {
		tracee->has_ended = true;
		tracee->outcome->status = status;
	}
}

/* Linux also hands over some clones that are processes, which are let go. */
static void admit_clone(struct tracee *tracee, pid_t id)
{
	bool is_thread = state_of(tracee, id);

	if (is_thread)
		vec_add(&tracee->threads)->id = id;
	tracee->outcome->threads += is_thread;
	tracee->outcome->has_children |= !is_thread;
	ptrace(is_thread ? PTRACE_CONT : PTRACE_DETACH, id, 0L, 0L);
}

static bool is_breakpoint(pid_t id, int signal)
{
	siginfo_t cause;

	return signal == SIGTRAP && !ptrace(PTRACE_GETSIGINFO, id, 0L, &cause) &&
	       cause.si_code == TRAP_HWBKPT;
}

/* On a busy machine it may not have run since, and would be counted where ordo left it. */
static bool has_moved(struct traced_thread *thread, const struct thread_registers *registers)
{
	bool is_same = !thread || memcmp(&thread->last, registers, sizeof(*registers)) == 0;

	if (thread)
		thread->last = *registers;
	return !is_same;
}

/* For a stop by the clock, which has no signal, or by a signal. Returns the one to deliver. */
static int examine(struct tracee *tracee, pid_t id, int signal, bool owes_sample)
{
	const struct tracee_observer *observer = tracee->observer;
	double begun = seconds_now(), held;
	struct thread_registers registers;

	if (!thread_read(id, &registers))
		return signal;
	thread_hide_interruption(id, &registers);
	owes_sample &= has_moved(find_thread(tracee, id), &registers);
	tracee->outcome->has_children |= signal == SIGCHLD;
	if (is_breakpoint(id, signal)) {
		observer->on_breakpoint(observer->context, id, &registers);
		signal = 0;
	} else if (owes_sample) {
		observer->on_sample(observer->context, id, &registers);
	}
	held = seconds_now() - begun;
	tracee->outcome->held_seconds += held;
	tracee->next_tick += held;
	return signal;
}

/* Returns whether the stop was only a step of that. A signal ends the write, as it would anyway. */
static bool follow_write(struct traced_thread *thread, int signal)
{
	bool is_step = signal == SYSTEM_CALL_STOP;

	if (is_step && thread->rest == REST_DUE) {
		thread->rest = REST_BEGUN;
	} else {
		thread_join_writes(thread->id, &thread->last, thread->rest == REST_BEGUN);
		thread->rest = REST_NONE;
	}
	if (is_step)
		ptrace(thread->rest ? PTRACE_SYSCALL : PTRACE_CONT, thread->id, 0L, 0L);
	return is_step;
}

static void handle_stop(struct tracee *tracee, pid_t id, int status)
{
	struct traced_thread *thread = find_thread(tracee, id);
	int event = status >> 16, signal = WSTOPSIG(status);
	bool owes_sample = thread && thread->owes_sample;

	if (thread)
		thread->owes_sample = false;
	if (thread && thread->rest && event != PTRACE_EVENT_EXEC && follow_write(thread, signal))
		return;
	if (event == PTRACE_EVENT_STOP && !thread && id != tracee->process) {
		admit_clone(tracee, id);
	} else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		/* As by Ctrl-Z: it stays stopped until it is continued. */
		ptrace(PTRACE_LISTEN, id, 0L, 0L);
	} else if (event == PTRACE_EVENT_STOP) {
		examine(tracee, id, 0, owes_sample);
		if (owes_sample && thread_resume_write(id, &thread->last))
			thread->rest = REST_DUE;
		ptrace(thread && thread->rest ? PTRACE_SYSCALL : PTRACE_CONT, id, 0L, 0L);
	} else {
		if (event == PTRACE_EVENT_EXEC)
			note_program(tracee);
		ptrace(PTRACE_CONT, id, 0L, event ? 0L : examine(tracee, id, signal, false));
	}
}

static void enforce_limit(struct tracee *tracee, double now)
{
	struct tracee_outcome *outcome = tracee->outcome;

	if (outcome->was_ended && now - tracee->told_to_end > KILL_AFTER_SECONDS)
		kill(tracee->process, SIGKILL);
	/* Ctrl-C reaches the program too, which first gets time to end in its own way. */
	if (outcome->was_ended ||
	    (outcome->seconds < tracee->options->limit && !stop_overdue(STOP_GRACE_SECONDS)))
		return;
	outcome->was_ended = true;
	tracee->told_to_end = now;
	kill(tracee->process, SIGTERM);
}

/* Ticks are irregular, so that they cannot keep step with the program. Sleepers are left alone. */
static void tick(struct tracee *tracee)
{
	double period = TICK_SECONDS * MAX(1, (double)tracee->threads.count / THREADS_PER_TICK);

	vec_for_each(thread, &tracee->threads)
		if (!thread->owes_sample && !thread->rest && state_of(tracee, thread->id) == 'R')
			thread->owes_sample = !ptrace(PTRACE_INTERRUPT, thread->id, 0L, 0L);
	tracee->next_tick = seconds_now() + period * (0.5 + random_fraction(&tracee->random));
}

static int follow(struct tracee *tracee, const sigset_t *child_signal)
{
	while (!tracee->has_ended) {
		int status;
		pid_t id = waitpid(-1, &status, __WALL | WNOHANG);
		double now = seconds_now(), pause = MIN(tracee->next_tick - now, TICK_SECONDS);

		tracee->outcome->seconds = now - tracee->started - tracee->outcome->held_seconds;
		if (id < 0)
			return fail_errno("lost track of %s", tracee->options->argv[0]);
		enforce_limit(tracee, now);
		if (id && WIFSTOPPED(status))
			handle_stop(tracee, id, status);
		else if (id)
			note_end(tracee, id, status);
		else if (pause > 0)
			sigtimedwait(child_signal, NULL,
				     &(struct timespec){ 0, (long)(pause * 1e9) });
		else
			tick(tracee);
	}
	return 0;
}

static int explain_no_start(const struct tracee *tracee)
{
	int cause = EINTR;

	recv(tracee->channel, &cause, sizeof(cause), MSG_DONTWAIT);
	return fail(ENOEXEC, "cannot run %s: %s", tracee->options->argv[0], strerror(cause));
}

int tracee_run(const struct tracee_options *options, const struct tracee_observer *observer,
	       struct tracee_outcome *outcome)
{
	struct tracee tracee = { options, observer, outcome, .channel = -1,
				 .started = seconds_now() };
	sigset_t child_signal, old_mask;
	int err = start(&tracee);

	*outcome = (struct tracee_outcome){ .threads = 1 };
	/* Only now, so that the program inherits the signals that ordo was started with. */
	stop_catch_signals();
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, &old_mask);
	err = err ?: follow(&tracee, &child_signal);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	if (!err && !tracee.has_started)
		err = explain_no_start(&tracee);
	if (tracee.channel >= 0)
		close(tracee.channel);
	vec_free(&tracee.threads);
	return err;
}

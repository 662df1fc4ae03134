// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL_SIGNAL_BASE 128
#define OUTPUT_LIMIT ((size_t)2 << 30)
#define ERRORS_LIMIT ((size_t)1 << 20)
/* `timeout` and batch systems signal the process and then its group. That is one request. */
#define REPEAT_SECONDS 1.0

static volatile sig_atomic_t stopping;
static volatile double stopped_at;

pid_t process_fork(void)
{
	pid_t parent = getpid(), child;

	fflush(NULL);
	child = fork();
	if (child == 0) {
		signal(SIGINT, SIG_IGN);
		signal(SIGTERM, SIG_IGN);
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != parent)
			_exit(EXIT_FAILURE);
	}
	return child;
}

int process_wait(pid_t child)
{
	int status = 0;

	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return status;
}

int process_shell_status(int status)
{
	return WIFSIGNALED(status) ? SHELL_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Takes what a pipe holds, dropping what exceeds the limit, and closes the pipe at its end. */
static void drain(struct pollfd *pipe_end, struct buffer *into, size_t limit)
{
	u8 chunk[65536];
	ssize_t got;

	if (!pipe_end->revents)
		return;
	got = read(pipe_end->fd, chunk, sizeof(chunk));
	if (got > 0 && into->size < limit)
		buffer_append(into, chunk, got);
	if (got == 0 || (got < 0 && errno != EINTR)) {
		close(pipe_end->fd);
		pipe_end->fd = -1;
	}
}

static void collect(pid_t child, int output, int errors, double seconds,
		    struct process_result *result)
{
	struct pollfd pipes[] = { { output, POLLIN }, { errors, POLLIN } };
	double deadline = seconds_now() + seconds;

	while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
		if (seconds_now() > deadline) {
			result->timed_out = true;
			kill(child, SIGKILL);
			break;
		}
		if (poll(pipes, ARRAY_SIZE(pipes), 100) <= 0)
			continue;
		drain(&pipes[0], &result->output, OUTPUT_LIMIT);
		drain(&pipes[1], &result->errors, ERRORS_LIMIT);
	}
	for (size_t i = 0; i < ARRAY_SIZE(pipes); i++)
		if (pipes[i].fd >= 0)
			close(pipes[i].fd);
	result->status = process_wait(child);
}

bool process_call(int (*body)(const void *), const void *argument, double seconds,
		  struct process_result *result)
{
	int output[2] = { -1, -1 }, errors[2] = { -1, -1 };
	pid_t child = -1;

	*result = (struct process_result){ .status = W_EXITCODE(EXIT_FAILURE, 0) };
	if (pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0)
		child = process_fork();
	if (child == 0) {
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		dup2(errors[1], STDERR_FILENO);
		_exit(body(argument));
	}
	if (child < 0) {
		buffer_printf(&result->errors, "cannot start a process: %s\n", strerror(errno));
		close(output[0]);
		close(errors[0]);
	}
	close(output[1]);
	close(errors[1]);
	if (child > 0)
		collect(child, output[0], errors[0], seconds, result);
	return result->status == 0;
}

int process_exec(const void *argument)
{
	char *const *argv = argument;

	execvp(argv[0], argv);
	if (errno != ENOENT)
		notice_errno("cannot start %s", argv[0]);
	return PROCESS_MISSING;
}

bool process_run(char *const argv[], double seconds, struct process_result *result)
{
	return process_call(process_exec, (const void *)argv, seconds, result);
}

void process_result_free(struct process_result *result)
{
	buffer_free(&result->output);
	buffer_free(&result->errors);
}

static void on_stop(int number)
{
	if (!stopping) {
		stopped_at = seconds_now();
		stopping = true;
	} else if (seconds_now() - stopped_at > REPEAT_SECONDS) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

void stop_catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_stop, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

bool stop_overdue(double grace)
{
	return stopping && seconds_now() - stopped_at >= grace;
}

bool stop_requested(void)
{
	return stopping;
}

bool time_remains(double deadline)
{
	return seconds_now() < deadline && !stop_requested();
}

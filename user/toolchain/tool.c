// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/tool.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_MAX_BYTES ((size_t)2 << 30)

struct call {
	const struct words *argv;
	const struct buffer *input;
};

static bool give_input(const struct buffer *input)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	return fd >= 0 && !write_fully(fd, input->bytes, input->size) && !lseek(fd, 0, SEEK_SET) &&
	       dup2(fd, STDIN_FILENO) >= 0;
}

static int execute(const void *argument)
{
	const struct call *call = argument;

	if (call->input && !give_input(call->input)) {
		perror("cannot hand over the input");
		return EXIT_FAILURE;
	}
	setenv("LC_ALL", "C", true);
	return process_exec(call->argv->at);
}

bool tool_run(const struct words *argv, const struct buffer *input, struct process_result *result)
{
	return process_call(execute, &(struct call){ argv, input }, COMPILE_SECONDS, result);
}

bool tool_run_to_file(struct words *argv, const struct buffer *input, struct process_result *result)
{
	int fd = memfd_create("output", MFD_CLOEXEC);
	/* By way of this process, since a launcher may close the descriptors that it inherits. */
	char *path = xasprintf("/proc/%d/fd/%d", getpid(), fd);

	words_add(argv, "-o");
	words_add(argv, path);
	if (tool_run(argv, input, result)) {
		buffer_truncate(&result->output, 0);
		if (buffer_read_fd(&result->output, fd, OUTPUT_MAX_BYTES))
			result->status = W_EXITCODE(EXIT_FAILURE, 0);
	}
	close(fd);
	free(path);
	return result->status == 0;
}

bool tool_is_missing(const struct process_result *result)
{
	return WIFEXITED(result->status) && WEXITSTATUS(result->status) == PROCESS_MISSING;
}

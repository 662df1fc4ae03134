// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/program_input.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"

static void relay(int copy, int program)
{
	u8 bytes[65536];
	ssize_t got;

	while ((got = read(STDIN_FILENO, bytes, sizeof(bytes))) > 0)
		if (write_fully(copy, bytes, got) || write_fully(program, bytes, got))
			break;
	_exit(EXIT_SUCCESS);
}

static int start_relay(struct program_input *input, const char *folder)
{
	int ends[2];

	input->file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (input->file < 0 || pipe2(ends, O_CLOEXEC))
		return fail_errno("cannot keep a copy of standard input in %s", folder);
	input->relay = process_fork();
	if (input->relay == 0) {
		close(ends[0]);
		relay(input->file, ends[1]);
	}
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
	return input->relay < 0 ? fail_errno("cannot start a process") : 0;
}

int program_input_open(struct program_input *input, bool copies_pipe, const char *folder)
{
	struct stat status;

	*input = (struct program_input){ -1 };
	if (fstat(STDIN_FILENO, &status))
		return 0;
	if (copies_pipe && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return start_relay(input, folder);
	if (S_ISREG(status.st_mode))
		*input = (struct program_input){ fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
						 lseek(STDIN_FILENO, 0, SEEK_CUR) };
	return 0;
}

void program_input_stop_copying(struct program_input *input)
{
	if (input->relay <= 0)
		return;
	kill(input->relay, SIGKILL);
	process_wait(input->relay);
	input->relay = 0;
}

void program_input_attach(const struct program_input *input)
{
	if (input->file >= 0 && lseek(input->file, input->start, SEEK_SET) >= 0)
		dup2(input->file, STDIN_FILENO);
}

void program_input_close(struct program_input *input)
{
	program_input_stop_copying(input);
	program_input_attach(input);
	if (input->file >= 0)
		close(input->file);
	input->file = -1;
}

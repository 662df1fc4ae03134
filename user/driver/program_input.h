/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Standard input for a program that is run many times, and must read the same each time. */
#ifndef ORDO_DRIVER_PROGRAM_INPUT_H
#define ORDO_DRIVER_PROGRAM_INPUT_H

#include <stdbool.h>
#include <sys/types.h>

struct program_input {
	int file; /* that later runs read, or -1 for nothing */
	off_t start;
	pid_t relay; /* that copies a pipe while the first run reads it, or 0 */
};

/* With `copies_pipe`, the next run must read ordo's own standard input. The copy is in `folder`. */
int program_input_open(struct program_input *input, bool copies_pipe, const char *folder);
/* After that run. */
void program_input_stop_copying(struct program_input *input);
/* In the child that becomes a later run. */
void program_input_attach(const struct program_input *input);
/* Leaves it as standard input, in case the command starts again. */
void program_input_close(struct program_input *input);

#endif

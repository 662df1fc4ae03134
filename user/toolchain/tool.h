/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running a compiler or an assembler. No file is made, so an interruption leaves none behind. */
#ifndef ORDO_TOOLCHAIN_TOOL_H
#define ORDO_TOOLCHAIN_TOOL_H

#include "base/process.h"
#include "base/words.h"

#define COMPILE_SECONDS 300

/* As process_run, with `input`, unless NULL, on standard input. The tool speaks English. */
bool tool_run(const struct words *argv, const struct buffer *input, struct process_result *result);
/* The same for one that cannot write to a pipe. It is given "-o FILE", and that is the output. */
bool tool_run_to_file(struct words *argv, const struct buffer *input,
		      struct process_result *result);
bool tool_is_missing(const struct process_result *result);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --inputs: a folder of the user's own data. */
#ifndef ORDO_EXEC_INPUT_FILES_H
#define ORDO_EXEC_INPUT_FILES_H

#include "exec/arguments.h"

#define INPUT_FILES_MAX 10000
#define INPUT_FILES_MAX_BYTES ((u64)256 << 20)

/*
 * Cuts the folder's files into pieces that fit the arguments. They are taken from the program, or
 * else read and added to it.
 */
int input_files_attach(const char *folder, struct program *program, struct arguments *arguments);
/* Takes such files out of a program, so that the folder is read. */
void input_files_forget(struct program *program);

#endif

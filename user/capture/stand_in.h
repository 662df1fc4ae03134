/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running a command with other files in the place of its executable or libraries, while everything
 * on disk stays as it is. The command is traced only until it has opened them.
 */
#ifndef ORDO_CAPTURE_STAND_IN_H
#define ORDO_CAPTURE_STAND_IN_H

#include "base/buffer.h"

struct stand_in {
	const char *path; /* of the file that it stands in for */
	int file;
};

/*
 * The copy has no name. It lies beside the original if it can, and else in `folder`, so that a
 * program that looks for things near itself finds them.
 */
int stand_in_create(struct stand_in *stand_in, const char *path, const struct buffer *contents,
		    const char *folder);

/* For a child of ordo's. Returns the command's status as a shell gives it. */
int stand_in_run(char *const *argv, const struct stand_in *stand_ins, size_t count, bool *took_all);

#endif

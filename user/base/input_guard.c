// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/input_guard.h"

#include <sys/stat.h>

#include "base/base.h"

struct guarded {
	char *path;
	dev_t device;
	ino_t inode;
};

static VEC(struct guarded) inputs;

void input_guard_add(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		*vec_add(&inputs) = (struct guarded){ xstrdup(path), status.st_dev, status.st_ino };
}

int input_guard_check(const char *output)
{
	struct stat status;

	if (stat(output, &status))
		return 0;
	vec_for_each(input, &inputs)
		if (input->device == status.st_dev && input->inode == status.st_ino)
			return fail(
				EEXIST,
				"the output %s is the input %s, and would replace it; choose another name for the output",
				output, input->path);
	return 0;
}

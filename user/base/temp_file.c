// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/temp_file.h"

#include <sys/stat.h>
#include <unistd.h>

int temp_file_open(struct temp_file *output, const char *path)
{
	struct stat status;

	*output = (struct temp_file){ .path = xstrdup(path) };
	if (lstat(path, &status) || S_ISREG(status.st_mode))
		output->temporary = xasprintf("%s.%d~", path, getpid());
	output->file = fopen(output->temporary ?: path, "we");
	return output->file ? 0 : fail_errno("cannot create %s", path);
}

int temp_file_close(struct temp_file *output, int err)
{
	if (output->file && (ferror(output->file) | fclose(output->file)) && !err)
		err = fail_errno("cannot write %s", output->path);
	if (output->temporary && !err && rename(output->temporary, output->path))
		err = fail_errno("cannot replace %s", output->path);
	if (output->temporary && err)
		unlink(output->temporary);
	free(output->temporary);
	free(output->path);
	return err;
}

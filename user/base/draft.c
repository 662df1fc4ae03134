// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/draft.h"

#include <sys/stat.h>
#include <unistd.h>

int draft_open(struct draft *draft, const char *path)
{
	struct stat status;

	*draft = (struct draft){ .path = xstrdup(path) };
	if (lstat(path, &status) || S_ISREG(status.st_mode))
		draft->temporary = xasprintf("%s.%d~", path, getpid());
	draft->file = fopen(draft->temporary ?: path, "we");
	return draft->file ? 0 : fail_errno("cannot create %s", path);
}

int draft_close(struct draft *draft, int err)
{
	if (draft->file && (ferror(draft->file) | fclose(draft->file)) && !err)
		err = fail_errno("cannot write %s", draft->path);
	if (draft->temporary && !err && rename(draft->temporary, draft->path))
		err = fail_errno("cannot replace %s", draft->path);
	if (draft->temporary && err)
		unlink(draft->temporary);
	free(draft->temporary);
	free(draft->path);
	return err;
}

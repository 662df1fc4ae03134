// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/path.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

char *folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? xasprintf("%.*s", (int)MAX(slash - path, 1), path) : xstrdup(".");
}

const char *name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

int directory_enter(const char *path)
{
	int before = open(".", O_PATH | O_CLOEXEC), err;

	if (before >= 0 && chdir(path) == 0)
		return before;
	err = fail_errno("cannot go to %s", path);
	directory_return(before);
	return err;
}

void directory_return(int before)
{
	if (before < 0)
		return;
	if (fchdir(before))
		notice_errno("cannot go back to the working directory");
	close(before);
}

void remove_if_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		unlink(path);
}

char *path_from(const char *folder, const char *path)
{
	char *here = folder ? NULL : getcwd(NULL, 0);
	char *whole = *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder ?: here ?: ".", path);

	free(here);
	return whole;
}

bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static int make_folder(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		return fail(ENOTDIR, "cannot create the folder %s: a file has that name", path);
	if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST)
		return fail_errno("cannot create the folder %s", path);
	return 0;
}

int make_folders(const char *path)
{
	char *prefix = xstrdup(path);
	int err = 0;

	for (char *end = prefix; *end && !err;) {
		char held;

		end = strchrnul(end + 1, '/');
		held = *end;
		*end = 0;
		err = make_folder(prefix);
		*end = held;
	}
	free(prefix);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/temp_file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input_guard.h"
#include "base/path.h"

#define COPY_BYTES (1 << 30)

/* NULL where a new file would destroy a device, or miss whoever reads the standard output. */
static char *find_target(const char *path)
{
	struct stat status;

	if (lstat(path, &status))
		return xstrdup(path);
	if (stat(path, &status) || !S_ISREG(status.st_mode) || same_file(path, "/dev/stdout"))
		return NULL;
	return realpath(path, NULL);
}

static int open_nameless(struct temp_file *output)
{
	char *folder = folder_of(output->target);
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, output->mode), err = 0;

	/* NFS has no nameless files. There the contents wait elsewhere, and are copied. */
	if (fd >= 0)
		output->file = fdopen(fd, "w");
	else if (errno == EOPNOTSUPP)
		output->file = tmpfile();
	if (!output->file)
		err = fail_errno("cannot create %s in the folder %s", output->path, folder);
	free(folder);
	return err;
}

int temp_file_open_as(struct temp_file *output, const char *path, unsigned int mode)
{
	int err = input_guard_check(path), fd;

	*output = (struct temp_file){ NULL, xstrdup(path), find_target(path), mode };
	if (err || output->target)
		return err ?: open_nameless(output);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	output->file = fd < 0 ? NULL : fdopen(fd, "w");
	return output->file ? 0 : fail_errno("cannot write %s", path);
}

int temp_file_open(struct temp_file *output, const char *path)
{
	return temp_file_open_as(output, path, 0666);
}

/* Like a system call, these two leave the cause of a failure in errno. */
static int link_to(const struct temp_file *output, const char *name)
{
	char source[32];

	snprintf(source, sizeof(source), "/proc/self/fd/%d", fileno(output->file));
	return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

static int copy_to(const struct temp_file *output, const char *name)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, output->mode);
	off_t done = 0;
	ssize_t sent;

	if (fd < 0)
		return -1;
	do
		sent = sendfile(fd, fileno(output->file), &done, COPY_BYTES);
	while (sent > 0);
	return close(fd) || sent ? -1 : 0;
}

/* Only rename replaces a file, and it needs a name to start from. Signals wait while there is one.
 */
static int replace_target(const struct temp_file *output)
{
	char *folder = folder_of(output->target),
	     *staged = xasprintf("%s/.ordo-%d-%.0f~", folder, getpid(), seconds_now() * 1e6);
	sigset_t all, before;
	int err = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	if ((link_to(output, staged) && copy_to(output, staged)) ||
	    rename(staged, output->target)) {
		err = fail_errno("cannot write %s", output->path);
		unlink(staged);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(staged);
	free(folder);
	return err;
}

int temp_file_close(struct temp_file *output, int err)
{
	if (output->file && !err && (fflush(output->file) || ferror(output->file)))
		err = fail_errno("cannot write %s", output->path);
	if (output->file && !err && output->target && link_to(output, output->target))
		err = replace_target(output);
	if (output->file && fclose(output->file) && !err)
		err = fail_errno("cannot write %s", output->path);
	free(output->target);
	free(output->path);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/batch.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "object/elf.h"

#define POLL_MICROSECONDS 2000

struct worker {
	pid_t process; /* it leads a group, which has the compiler's own children */
	int output;
};

size_t batch_width(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed)
		       ? 1
		       : CLAMP(CPU_COUNT(&allowed), 1, MOST_BATCHED);
}

static struct worker start_worker(const char *path, const struct compile_options *options)
{
	int output = memfd_create("object", MFD_CLOEXEC);
	pid_t process = output < 0 ? -1 : process_fork();
	struct object *object;

	if (process >= 0)
		setpgid(process, process);
	if (!process)
		_exit(compile_file(path, options, &object) ||
		      write_fully(output, object->file.bytes, object->file.size));
	return (struct worker){ process, output };
}

static bool succeeds_in_time(pid_t process, double deadline, bool *is_late)
{
	int status;

	while (waitpid(process, &status, WNOHANG) != process) {
		*is_late = seconds_now() > deadline || stop_requested();
		if (*is_late) {
			kill(-process, SIGKILL);
			process_wait(process);
			return false;
		}
		usleep(POLL_MICROSECONDS);
	}
	return status == 0;
}

static void finish_worker(struct worker worker, const char *path, double deadline,
			  struct compilation *compilation)
{
	struct buffer file = { 0 };

	if (worker.process > 0 &&
	    succeeds_in_time(worker.process, deadline, &compilation->is_late) &&
	    !lseek(worker.output, 0, SEEK_SET) &&
	    !buffer_read_fd(&file, worker.output, INPUT_MAX_BYTES))
		elf_read(path, &file, &compilation->object);
	buffer_free(&file);
	if (worker.output >= 0)
		close(worker.output);
}

void batch_compile(const char *path, struct compilation *compilations, size_t count,
		   double deadline)
{
	struct worker workers[MOST_BATCHED];

	assert(count <= MOST_BATCHED);
	for (size_t i = 0; i < count; i++)
		workers[i] = start_worker(path, &compilations[i].options);
	for (size_t i = 0; i < count; i++)
		finish_worker(workers[i], path, deadline, &compilations[i]);
}

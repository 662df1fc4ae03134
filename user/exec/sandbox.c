// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "target/machine.h"

#define SIGNAL_STACK_BYTES (256 << 10)
#define POLL_MILLISECONDS 100

/* libc needs the real thread pointer, so the image's thread-local data lives here during a call. */
static __thread u8 thread_data[THREAD_DATA_MAX_BYTES] __attribute__((aligned(64)));

/* Set in the child only, for its signal handler. */
static struct sandbox_status *own_status;
static struct sandbox_options own_options;

s64 sandbox_thread_data_offset(void)
{
	return thread_data - (u8 *)__builtin_thread_pointer();
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct machine_trap trap = machine_read_trap(info, context);
	struct fault *fault = &own_status->fault;

	fault->address = (uintptr_t)info->si_addr;
	fault->has_address = trap.is_page_fault;
	if (fault->has_address && own_options.snapshot &&
	    snapshot_note_fault(own_options.snapshot, fault->address))
		return;
	fault->class = number == SIGALRM ? FAULT_TIMEOUT : FAULT_EXCEPTION;
	fault->instruction = trap.instruction;
	snprintf(fault->kind, sizeof(fault->kind), "%s", trap.kind);
	own_status->has_fault = true;
	_exit(EXIT_FAILURE);
}

static void catch_faults(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGALRM };

	sigaltstack(&(stack_t){ .ss_sp = xcalloc(SIGNAL_STACK_BYTES, 1),
				.ss_size = SIGNAL_STACK_BYTES },
		    NULL);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		machine_catch(signals[i], on_signal);
}

static int protect_data(struct snapshot *snapshot, const struct image *image)
{
	*snapshot = (struct snapshot){ 0 };
	vec_for_each(segment, &image->segments)
		if (segment->access == ACCESS_DATA)
			snapshot_add(snapshot, segment->address, segment->size);
	return snapshot_protect(snapshot);
}

static int settle_in(const struct sandbox_options *options)
{
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	cpu_set_t cores;

	dup2(nowhere, STDIN_FILENO);
	if (!options->shows_output)
		dup2(nowhere, STDERR_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	if (options->core < 0)
		return 0;
	CPU_ZERO(&cores);
	CPU_SET(options->core, &cores);
	return sched_setaffinity(0, sizeof(cores), &cores) ? -errno : 0;
}

static void run_child(struct sandbox *sandbox, const struct sandbox_options *options)
{
	int err = settle_in(options);

	own_status = sandbox->status;
	own_options = *options;
	if (!err && sandbox->image)
		err = image_map(sandbox->image);
	if (!err && sandbox->image && options->snapshot)
		err = protect_data(options->snapshot, sandbox->image);
	catch_faults();
	sandbox_write(sandbox, &err, sizeof(err));
	if (!err)
		options->serve(sandbox, options->context);
	_exit(EXIT_SUCCESS);
}

int sandbox_start(struct sandbox *sandbox, const struct image *image,
		  const struct sandbox_options *options)
{
	void *shared = mmap(NULL, sizeof(*sandbox->status), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct fault fault;
	int ends[2], err;

	*sandbox = (struct sandbox){ -1, -1, options->timeout, .image = image };
	if (shared == MAP_FAILED)
		return -errno;
	sandbox->status = shared;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	sandbox->child = process_fork();
	err = sandbox->child < 0 ? -errno : 0;
	sandbox->channel = ends[sandbox->child == 0];
	close(ends[sandbox->child != 0]);
	if (sandbox->child == 0)
		run_child(sandbox, options);
	if (!err && sandbox_receive(sandbox, &err, sizeof(err), &fault))
		return -ENOMEM;
	return err;
}

void sandbox_stop(struct sandbox *sandbox)
{
	if (sandbox->child > 0) {
		kill(sandbox->child, SIGKILL);
		process_wait(sandbox->child);
	}
	if (sandbox->channel >= 0)
		close(sandbox->channel);
	if (sandbox->status)
		munmap(sandbox->status, sizeof(*sandbox->status));
	*sandbox = (struct sandbox){ -1, -1 };
}

void sandbox_send(struct sandbox *sandbox, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent =
			send(sandbox->channel, (const u8 *)bytes + done, size - done, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR)
			return;
		done += MAX(sent, 0);
	}
}

static int explain_death(struct sandbox *sandbox, bool timed_out, struct fault *fault)
{
	int status = sandbox->child > 0 ? process_wait(sandbox->child) : 0;

	sandbox->child = -1;
	*fault = (struct fault){ .class = FAULT_EXIT, .address = WEXITSTATUS(status) };
	if (sandbox->status->has_fault) {
		*fault = sandbox->status->fault;
	} else if (WIFSIGNALED(status)) {
		fault->class = timed_out ? FAULT_TIMEOUT : FAULT_EXCEPTION;
		snprintf(fault->kind, sizeof(fault->kind), "signal %d", WTERMSIG(status));
	}
	fault->limit = sandbox->timeout;
	return -EFAULT;
}

int sandbox_receive(struct sandbox *sandbox, void *bytes, size_t size, struct fault *fault)
{
	struct pollfd channel = { sandbox->channel, POLLIN };
	u64 calls = sandbox->status->calls, idle_polls = 0;
	bool timed_out = false;

	for (size_t done = 0; done < size;) {
		int ready = poll(&channel, 1, POLL_MILLISECONDS);
		ssize_t got = ready > 0 ? read(channel.fd, (u8 *)bytes + done, size - done) : 0;

		if (ready > 0 && got <= 0)
			return explain_death(sandbox, timed_out, fault);
		done += got;
		/* Counting polls, not seconds, so that a suspended run does not time out. */
		idle_polls =
			got || calls != sandbox->status->calls || !calls ? 0 : idle_polls + !ready;
		calls = sandbox->status->calls;
		if (!ready && (double)idle_polls * POLL_MILLISECONDS > 1000 * sandbox->timeout) {
			/* The first signal asks where it is. */
			kill(sandbox->child, timed_out ? SIGKILL : SIGALRM);
			timed_out = true;
		}
	}
	return 0;
}

void sandbox_read(struct sandbox *sandbox, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = read(sandbox->channel, (u8 *)bytes + done, size - done);

		if (got == 0 || (got < 0 && errno != EINTR))
			_exit(EXIT_SUCCESS);
		done += MAX(got, 0);
	}
}

void sandbox_write(struct sandbox *sandbox, const void *bytes, size_t size)
{
	if (write_fully(sandbox->channel, bytes, size))
		_exit(EXIT_SUCCESS);
}

void sandbox_call(struct sandbox *sandbox, u64 function)
{
	const struct image *image = sandbox->image;
	u8 *stored = image_pointer(image->thread_data);

	sandbox->status->calls++;
	if (image->has_captured_thread) {
		machine_call_as_thread(function, image->stack_top, image->thread_pointer);
		return;
	}
	memcpy(thread_data, stored, image->thread_data_size);
	machine_call_on_stack(function, image->stack_top);
	if (memcmp(stored, thread_data, image->thread_data_size) != 0)
		memcpy(stored, thread_data, image->thread_data_size);
}

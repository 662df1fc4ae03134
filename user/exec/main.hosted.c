// SPDX-License-Identifier: GPL-2.0-or-later
/* The main function of a linked program. It is built on its own, and carried inside ordo. */
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "exec/hosted.h"
#include "exec/image.h"
#include "exec/snapshot.h"
#include "target/permissions.h"

extern void stub(void) __asm__(STUB_ENTRY);
extern void prepare(void) __asm__(STUB_PREPARE) __attribute__((weak));
extern struct stub_input stub_input __asm__(STUB_INPUT);
extern struct stub_output stub_output __asm__(STUB_OUTPUT);
extern const struct hosted_buffer large_buffers[] __asm__(HOSTED_LARGE_BUFFERS);
/* The linker sends the start-up code here, so that the user's unit may have a main. */
int hosted_main(int argc, char **argv) __asm__("__wrap_main");

static struct snapshot *own_snapshot;

static void on_fault(int number, siginfo_t *info, void *context)
{
	if (!snapshot_note_fault(own_snapshot, (uintptr_t)info->si_addr))
		signal(number, SIG_DFL);
}

/* All that the process can write to but its stack, so that libc's heap goes back with the rest. */
static bool guard_memory(struct snapshot *snapshot)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool fits = maps;
	char line[4096];

	while (fits && fgets(line, sizeof(line), maps)) {
		char *next;
		u64 start = strtoull(line, &next, 16), end = strtoull(next + 1, &next, 16);

		if (starts_with(next, " rw-p") && (uintptr_t)line - start >= end - start)
			fits = snapshot_add(snapshot, start, end - start);
	}
	if (maps)
		fclose(maps);
	own_snapshot = snapshot;
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
		  NULL);
	return fits && !snapshot_protect(snapshot);
}

static __attribute__((noinline)) void take_sample(const struct hosted_request *request)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	volatile u8 *gap = alloca((here - request->stack_offset) % IMAGE_PAGE + 1);

	*gap = 0;
	snapshot_restore(own_snapshot);
	stub_input = request->input;
	stub();
	*gap = 0;
}

static bool receive(int channel, void *bytes, size_t size)
{
	return recv(channel, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

int hosted_main(int argc, char **argv)
{
	struct hosted_request requests[HOSTED_MAX_REQUESTS];
	struct stub_output outputs[HOSTED_MAX_REQUESTS];
	int channel = (int)strtol(argv[1], NULL, 10);
	struct snapshot snapshot = { 0 };
	u64 count;

	for (const struct hosted_buffer *buffer = large_buffers; buffer->size; buffer++)
		if (mmap(buffer->address, buffer->size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_FIXED, (int)buffer->file, 0) == MAP_FAILED)
			_Exit(EXIT_FAILURE);
	permissions_request();
	if (prepare)
		prepare();
	if (!guard_memory(&snapshot))
		_Exit(EXIT_FAILURE);
	send(channel, "", 1, 0);
	while (receive(channel, &count, sizeof(count)) &&
	       receive(channel, requests, count * sizeof(*requests))) {
		for (u64 i = 0; i < count; i++) {
			take_sample(&requests[i]);
			outputs[i] = stub_output;
		}
		send(channel, outputs, count * sizeof(*outputs), 0);
	}
	_Exit(EXIT_SUCCESS);
}

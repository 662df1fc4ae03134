/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A child process that has an image at its addresses. All of users' code runs in one of these. */
#ifndef ORDO_EXEC_SANDBOX_H
#define ORDO_EXEC_SANDBOX_H

#include <sys/types.h>

#include "exec/backend.h"
#include "exec/snapshot.h"

#define THREAD_DATA_MAX_BYTES (64 << 10)

/* Shared with the child. */
struct sandbox_status {
	volatile u64 calls;  /* that have begun */
	volatile size_t job; /* that a backend has in hand */
	volatile bool has_fault;
	struct fault fault;
};

struct sandbox {
	pid_t child;
	int channel;
	double timeout; /* seconds that one call may take */
	struct sandbox_status *status;
	const struct image *image;
};

struct sandbox_options {
	int core; /* or -1 */
	double timeout;
	bool shows_output; /* what the code prints goes to standard error, instead of nowhere */
	/* Runs in the child, once the image is there. */
	void (*serve)(struct sandbox *sandbox, void *context);
	void *context;
	struct snapshot *snapshot; /* if set, the child's copy of it guards the image's data */
};

/* `image` may be NULL. Returns a negative errno unreported; call sandbox_stop even then. */
int sandbox_start(struct sandbox *sandbox, const struct image *image,
		  const struct sandbox_options *options);
void sandbox_stop(struct sandbox *sandbox);

/* For the parent. A child that has died shows when receiving: -EFAULT, with `fault` filled. */
void sandbox_send(struct sandbox *sandbox, const void *bytes, size_t size);
int sandbox_receive(struct sandbox *sandbox, void *bytes, size_t size, struct fault *fault);

/* For the child, which exits when its parent has gone. */
void sandbox_read(struct sandbox *sandbox, void *bytes, size_t size);
void sandbox_write(struct sandbox *sandbox, const void *bytes, size_t size);
/* Calls a function on the image's stack, with the image's thread-local data. */
void sandbox_call(struct sandbox *sandbox, u64 function);

/* Where thread-local data lies, from the thread pointer. It is negative. */
s64 sandbox_thread_data_offset(void);

#endif

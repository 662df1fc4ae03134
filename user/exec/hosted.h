/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ordo and the main function of a linked program agree on. */
#ifndef ORDO_EXEC_HOSTED_H
#define ORDO_EXEC_HOSTED_H

#include "target/stub.h"

#define HOSTED_LARGE_BUFFERS "ordo.large"
#define HOSTED_MAX_REQUESTS 64

/* The list ends with an empty one. */
struct hosted_buffer {
	void *address;
	u64 size;
	s64 file;
};

/*
 * The program's argument is a socket. It writes a byte once it is prepared. Then it reads a count
 * and that many requests, and writes a stub_output for each, over and over.
 */
struct hosted_request {
	struct stub_input input;
	u64 stack_offset; /* in a page */
};

#endif

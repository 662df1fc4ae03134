/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a recording to what a job needs of one of its functions: its code, and calls to time it on.
 */
#ifndef ORDO_DRIVER_RECORDED_H
#define ORDO_DRIVER_RECORDED_H

#include "capture/binary.h"
#include "capture/recording_file.h"
#include "driver/session.h"
#include "store/build_commands.h"

/* A source file as the build compiles it. */
struct recorded_unit {
	const struct build_command *command;
	char *compiler, *flags;
	struct object *built;	 /* by the build itself */
	struct object *baseline; /* by ordo, with its additional flags; NULL until it is needed */
	bool is_dated;
	char *newer; /* a file that it reads and that has changed since, once it is dated */
};

struct recorded_program {
	char *path;
	struct recording recording;
	VEC(struct binary *) binaries;
	struct build_commands commands;
	VEC(struct recorded_unit *) units; /* that may have a hot function */
};

struct recorded_function {
	const struct hot_function *hot;
	const struct binary *binary;
	/* That have this very code, as several may of an inline function. None without its source.
	 */
	VEC(struct recorded_unit *) units;
	struct object *unlinked; /* in that case */
	struct bindings bindings;
	struct scene scene;
	int directory; /* to return to, while it is entered */
};

/* Set for a second start of the same command. */
#define RESTART_VARIABLE "ORDO_RESTARTED"

/*
 * `database` is a compile_commands.json, or NULL. -EADDRINUSE is not reported: the calls lie where
 * this process does, and the command should start again. Call recorded_program_close in any case.
 */
int recorded_program_open(struct recorded_program *program, const char *path, const char *database);
void recorded_program_close(struct recorded_program *program);

/*
 * Finds its file, its source and its calls. Returns false after appending a reason of the form
 * "it ...". Call recorded_function_close in any case.
 */
bool recorded_function_open(struct recorded_program *program, size_t index,
			    struct recorded_function *function, struct buffer *why_not);
/* For one without source. Likewise. */
bool recorded_function_unlink(const struct recorded_program *program,
			      struct recorded_function *function, struct buffer *why_not);
/*
 * Moves to the directory that the build compiled it in, and makes the options speak of it. They
 * borrow from it. Call recorded_function_leave even if it fails.
 */
int recorded_function_enter(struct recorded_function *function, struct session_options *options);
void recorded_function_leave(struct recorded_function *function);
void recorded_function_close(struct recorded_function *function);

#endif

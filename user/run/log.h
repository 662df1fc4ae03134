/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RUN/run.msgpack: checksummed records that are only ever appended. See docs/run-format.md. */
#ifndef ORDO_RUN_LOG_H
#define ORDO_RUN_LOG_H

#include "run/record_codec.h"

#define LOG_FILE "run.msgpack"

struct log;

/* Whether a path is a run's folder. */
bool log_exists(const char *folder);
/* In bytes; 0 if there is no log. */
u64 log_size(const char *folder);
/* Reports why log_create would refuse, so that it shows before any work is done. */
int log_check_new(const char *folder, bool replace);
/* Makes the folder if need be, and holds the log against other writers. */
int log_create(const char *folder, bool replace, struct log **log);
/* The same, but keeps what the log holds. Cut off a torn tail before appending. */
int log_reopen(const char *folder, struct log **log);
int log_cut(struct log *log, u64 size);
/* Takes over the record's members. The record has reached the kernel when this returns. */
int log_append(struct log *log, const struct record *record);
/* The same for a record that was read, whose members stay its reader's. */
int log_copy(struct log *log, const struct record *record);
/* Flushes to the disk. Accepts NULL. */
int log_close(struct log *log);

/*
 * Visits every whole record. Damage is stepped over, and reported unless `quiet`. A visitor returns
 * -EBADMSG, unreported, for a record that makes no sense, which counts as damage.
 */
int log_read(const char *folder, bool quiet, int (*visit)(const struct record *, void *),
	     void *context);

/* A log whose records go into a pipe, which it takes over. */
struct log *log_over_pipe(int fd);
/* Visits the next record from such a pipe. -EPIPE, unreported, once there is none. */
int log_receive(int fd, int (*visit)(const struct record *, void *), void *context);

struct log_health {
	u64 whole_size; /* up to the end of the last whole record */
	u64 gaps;	/* damaged stretches before that, or a start that is not a record's */
};

/* log_read that reports damage and also measures it, as it goes. */
int log_inspect(const char *folder, int (*visit)(const struct record *, void *), void *context,
		struct log_health *health);

#endif

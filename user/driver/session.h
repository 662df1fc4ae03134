/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the jobs that run a kernel share, in three steps: load the input, start measuring it, and
 * begin the log. Call session_close whichever of them fails.
 */
#ifndef ORDO_DRIVER_SESSION_H
#define ORDO_DRIVER_SESSION_H

#include "driver/input.h"
#include "driver/neighbour.h"
#include "search/data_choice.h"
#include "search/study.h"
#include "trace/blame.h"

#define BEST_OBJECT "best.o"
#define BEST_ASSEMBLY "best.s"

struct session_options {
	struct input_options input;
	struct workload_options workload;
	struct harness_options harness;
	enum data_mode data;
	bool has_other_starts;
	struct neighbour_options neighbour;
	bool traces;

	const char *folder; /* NULL if there is to be no log */
	bool replaces, resumes;
	double started; /* on the clock of seconds_now */
	/* For the header. */
	const char *version, *command;
	const struct text_map *settings;
};

struct session {
	struct session_options options;
	struct header_record header;
	struct input input;
	struct space *first_space; /* if other blocks have been selected since */
	struct workload workload;
	struct neighbour *neighbour; /* or NULL */
	struct recorder recorder;
	struct run *previous; /* that is being resumed, or NULL */
	/* A run whose samples' size, data and placement are taken over, as shards do. Can be NULL.
	 */
	const struct run *pattern;

	struct harness *harness;
	struct data_choice data;
	struct tracing *tracing;
	struct buffer result;
	struct words caveats;
	struct study study;
};

/* Takes over `program` if it is given, and otherwise builds the input. */
int session_load(struct session *session, const struct session_options *options,
		 struct program *program);
/* As if --block had been given. Call it before the log begins. */
int session_select_blocks(struct session *session, const char *blocks);
/* Opens the harness on data that fits the kernel, or as the resumed run had it. */
int session_start(struct session *session);
/*
 * In place of session_load and session_start, for another build of the leader's program, which it
 * takes over. It has the leader's data, calibration and log, but its samples are not logged.
 */
int session_follow(struct session *session, struct session *leader, struct program *program);
/* Lets a further sampler see the session's neighbour, and count towards its clocks. */
void session_share(struct session *session, struct sampler *sampler);
/* Writes the opening records and places the baseline. From here on, Ctrl-C only asks to stop. */
int session_begin(struct session *session);
/*
 * In a further process of the run: a harness, a sampler and tracing of its own on another core,
 * with its samples going to `log`. The session's own stay its parent's.
 */
int session_move(struct session *session, int core, struct log *log);
/* Writes the last record, unless `err` says that the job failed. Returns the first error. */
int session_close(struct session *session, int err, bool complete);

#endif

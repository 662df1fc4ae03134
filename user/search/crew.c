// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/crew.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

#define POLL_MILLISECONDS 100

struct job_process {
	const struct crew *crew;
	size_t number;
	pid_t pid; /* 0 unless it is running */
	double seconds_in_kernel;
};

static int work(const struct crew *crew, size_t number, int pipe_end)
{
	struct study *study = crew->study;
	struct harness_options options = study->options;
	int err;

	options.backend = study->harness->backend->ops->name;
	options.calibration = &study->harness->calibration;
	options.backend_options.core = crew->cores->at[number];
	study->log = log_over_pipe(pipe_end);
	study->seconds_in_kernel = 0;
	study->random.state = hash_with(study->random.state, number);
	/* The harness that this replaces is the parent's to close. */
	err = harness_open(study->workload, &options, &study->harness);
	err = err ?: crew->work(crew->context, number);
	harness_close(study->harness);
	return err;
}

static int start(struct job_process *job, struct pollfd *from_job)
{
	int ends[2], err = 0;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno("cannot start job %zu", job->number + 1);
	pid = process_fork();
	if (pid == 0)
		_exit(work(job->crew, job->number, ends[1]) ? EXIT_FAILURE : EXIT_SUCCESS);
	if (pid < 0) {
		err = fail_errno("cannot start job %zu", job->number + 1);
		close(ends[0]);
	} else {
		job->pid = pid;
		*from_job = (struct pollfd){ ends[0], POLLIN };
	}
	close(ends[1]);
	return err;
}

static int relay(const struct record *record, void *context)
{
	struct job_process *job = context;
	struct study *study = job->crew->study;
	double in_kernel = json_get_figure(record->members, "seconds_in_kernel");
	struct samples samples = { 0 };
	int err;

	if (!equals(record->type, "samples"))
		return log_copy(study->log, record);
	study->seconds_in_kernel += in_kernel - job->seconds_in_kernel;
	job->seconds_in_kernel = in_kernel;
	json_object_update_new(record->members,
			       json_pack("{sIsf}", "part", (json_int_t)job->number,
					 "seconds_in_kernel", study->seconds_in_kernel));
	err = log_copy(study->log, record);
	if (!err && !recording_read_samples(record, recording_count_events(record), &samples))
		job->crew->tally(job->crew->context, &samples);
	samples_free(&samples);
	return err;
}

static int reap(struct job_process *job, struct pollfd *from_job)
{
	int status = process_wait(job->pid);

	close(from_job->fd);
	from_job->fd = -1;
	job->pid = 0;
	return status;
}

/* A job that fails has said why, unless it was killed. */
static int finish(struct job_process *job, struct pollfd *from_job)
{
	int status = reap(job, from_job);

	if (WIFSIGNALED(status))
		return fail(ECANCELED, "job %zu was ended by a signal (%s); go on with --resume",
			    job->number + 1, strsignal(WTERMSIG(status)));
	return status ? -ECANCELED : 0;
}

static int attend(struct job_process *jobs, struct pollfd *pipes, size_t count)
{
	int err = 0;

	for (size_t running = count; running && !err && !stop_requested();) {
		if (poll(pipes, count, POLL_MILLISECONDS) <= 0)
			continue;
		for (size_t i = 0; i < count && !err; i++) {
			err = pipes[i].revents ? log_receive(pipes[i].fd, relay, &jobs[i]) : 0;
			if (err == -EPIPE) {
				err = finish(&jobs[i], &pipes[i]);
				running--;
			}
		}
	}
	return err;
}

int crew_run(const struct crew *crew)
{
	size_t count = crew->cores->count;
	struct job_process *jobs = xcalloc(count, sizeof(*jobs));
	struct pollfd *pipes = xcalloc(count, sizeof(*pipes));
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		jobs[i] = (struct job_process){ crew, i };
		err = start(&jobs[i], &pipes[i]);
	}
	err = err ?: attend(jobs, pipes, count);
	for (size_t i = 0; i < count; i++) {
		if (!jobs[i].pid)
			continue;
		kill(jobs[i].pid, SIGKILL);
		reap(&jobs[i], &pipes[i]);
	}
	free(jobs);
	free(pipes);
	return err;
}

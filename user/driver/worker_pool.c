// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/worker_pool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

#define POLL_MILLISECONDS 100

struct job_process {
	struct session *session;
	struct exploration *exploration;
	const struct cores *cores;
	size_t number;
	pid_t pid; /* 0 unless it is running */
	double seconds_in_kernel;
};

static int work(const struct job_process *job, int pipe_end)
{
	int err = session_move(job->session, job->cores->at[job->number], log_over_pipe(pipe_end));

	err = err ?: exploration_measure(job->exploration, job->number, job->cores->count);
	harness_close(job->session->harness);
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
		_exit(work(job, ends[1]) ? EXIT_FAILURE : EXIT_SUCCESS);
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

/* Jobs send nothing but samples. */
static int relay(const struct record *record, void *context)
{
	struct samples_record about = recording_describe_samples(record);
	struct job_process *job = context;
	struct recorder *recorder = &job->session->recorder;
	struct samples samples = { 0 };
	int err = recording_read_samples(record, recording_count_events(record), &samples);

	recorder->seconds_in_kernel += about.clocks.seconds_in_kernel - job->seconds_in_kernel;
	job->seconds_in_kernel = about.clocks.seconds_in_kernel;
	about.part = job->number;
	about.clocks = recorder_clocks(recorder);
	err = err ?: recording_append_samples(recorder->log, &about, &samples);
	exploration_note(job->exploration, &samples);
	schema_free(samples_record_schema(), &about);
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

int worker_pool_run(struct session *session, struct exploration *exploration,
		    const struct cores *cores)
{
	size_t count = cores->count;
	struct job_process *jobs = xcalloc(count, sizeof(*jobs));
	struct pollfd *pipes = xcalloc(count, sizeof(*pipes));
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		jobs[i] = (struct job_process){ session, exploration, cores, i };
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

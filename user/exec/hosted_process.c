// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/hosted_process.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/random.h"
#include "exec/calibrate.h"
#include "exec/hosted.h"
#include "exec/readings.h"
#include "exec/sandbox.h"

/* The limit is for starting too, and for a whole turn. */
#define TIMEOUTS 4
#define STACK_ALIGNMENT 16

struct hosted_process {
	struct instrument instrument;
	const struct workload *workload;
	const struct calibration *calibration;
	struct hosted_program program;
	struct sandbox sandbox;
	double started;
	bool is_ready, has_failed;
	struct fault fault;

	u64 turn, stack_offset;
	VEC(struct hosted_request) requests;
};

static void become_program(struct sandbox *sandbox, void *context)
{
	const struct hosted_process *process = context;
	char *argv[] = { "ordo-program", xasprintf("%d", sandbox->channel), NULL };

	/* Both keep anyone but the program from writing to memory that it has protected. */
	setenv("LD_BIND_NOW", "1", true);
	setenv("GLIBC_TUNABLES", "glibc.pthread.rseq=0", true);
	fcntl(sandbox->channel, F_SETFD, 0);
	if (process->program.library >= 0)
		setenv("LD_PRELOAD", hosted_path_of(dup(process->program.library)), true);
	sandbox->status->calls++;
	fexecve(process->program.executable, argv, environ);
	_exit(EXIT_FAILURE);
}

double hosted_process_await(struct hosted_process *process)
{
	if (!process->is_ready && !process->has_failed)
		process->has_failed =
			sandbox_receive(&process->sandbox, &(u8){ 0 }, 1, &process->fault);
	process->is_ready = true;
	return process->has_failed ? INFINITY : seconds_now() - process->started;
}

static int exchange(struct hosted_process *process, const struct hosted_request *requests,
		    u64 count, struct stub_output *outputs, struct buffer *why)
{
	const struct fault *fault = &process->fault;

	hosted_process_await(process);
	if (!process->has_failed) {
		sandbox_send(&process->sandbox, &count, sizeof(count));
		sandbox_send(&process->sandbox, requests, count * sizeof(*requests));
		process->has_failed = sandbox_receive(&process->sandbox, outputs,
						      count * sizeof(*outputs), &process->fault);
	}
	if (!process->has_failed)
		return 0;
	if (fault->class == FAULT_EXCEPTION)
		buffer_printf(why, "crashes with %s", fault->kind);
	else
		buffer_printf(why, fault->class == FAULT_EXIT ? "exits early" : "does not return");
	return -EFAULT;
}

static struct hosted_request request_for(const struct hosted_process *process, u64 turn, u32 caller)
{
	struct hosted_request request = { { process->calibration->warmup,
					    process->calibration->calls,
					    .caller = caller % STUB_CALLERS },
					  process->stack_offset };

	workload_choose_windows(process->workload, turn, &request.input);
	return request;
}

int hosted_process_try(struct hosted_process *process, struct outcome *outcome, struct buffer *why)
{
	struct hosted_request request = request_for(process, 0, 0);
	struct stub_output output = { 0 };
	int err = exchange(process, &request, 1, &output, why);

	*outcome =
		(struct outcome){ outcome_mask_result(output.result, process->workload->returns) };
	return err;
}

static void queue(struct instrument *instrument, struct request request)
{
	struct hosted_process *process = (struct hosted_process *)instrument;

	vec_push(&process->requests, request_for(process, process->turn++, request.caller));
}

/* Another process has had the core, so where it is cheap a turn begins with a sample to spare. */
static int take_turn(struct hosted_process *process, const struct hosted_request *queued,
		     size_t count, struct readings *readings, struct buffer *why)
{
	const struct calibration *calibration = process->calibration;
	size_t spare = calibration->sample_seconds < LONG_CALL_SECONDS;
	struct hosted_request requests[HOSTED_MAX_REQUESTS];
	struct stub_output outputs[HOSTED_MAX_REQUESTS];
	int err;

	requests[0] = request_for(process, process->turn++, queued->input.caller);
	memcpy(requests + spare, queued, count * sizeof(*queued));
	err = exchange(process, requests, spare + count, outputs, why);
	for (size_t i = spare; i < spare + count && !err; i++) {
		readings_add(readings, calibration, &outputs[i])->cost /=
			workload_window_weight(process->workload, requests[i].input.window);
		readings_note_pass(readings, readings->rows.count - 1, calibration, &outputs[i]);
	}
	return err;
}

static int run(struct instrument *instrument, struct readings *readings, struct failure *failure)
{
	struct hosted_process *process = (struct hosted_process *)instrument;
	int err = 0;

	for (size_t at = 0; at < process->requests.count && !err; at += HOSTED_MAX_REQUESTS - 1) {
		failure->index = at;
		err = take_turn(process, process->requests.at + at,
				MIN(process->requests.count - at, HOSTED_MAX_REQUESTS - 1),
				readings, &failure->text);
	}
	process->requests.count = 0;
	return err;
}

struct hosted_process *hosted_process_start(struct hosted_program program,
					    const struct workload *workload,
					    const struct calibration *calibration,
					    const struct backend_options *options)
{
	static const struct instrument_ops ops = { queue, run };
	struct hosted_process *process = xcalloc(1, sizeof(*process));

	*process = (struct hosted_process){ { &ops },
					    workload,
					    calibration,
					    program,
					    .started = seconds_now(),
					    .fault.class = FAULT_EXIT };
	process->has_failed =
		sandbox_start(&process->sandbox, NULL,
			      &(struct sandbox_options){ options->core, TIMEOUTS * options->timeout,
							 false, become_program, process });
	/* Or one version would find the predictor trained on its inputs by the one before. */
	process->turn = scramble(process->sandbox.child) >> 32;
	return process;
}

void hosted_process_stop(struct hosted_process *process)
{
	if (!process)
		return;
	sandbox_stop(&process->sandbox);
	vec_free(&process->requests);
	free(process);
}

struct instrument *hosted_process_instrument(struct hosted_process *process, u64 layout_seed)
{
	/* None may still be preparing while another is timed. */
	hosted_process_await(process);
	process->stack_offset = layout_seed % IMAGE_PAGE / STACK_ALIGNMENT * STACK_ALIGNMENT;
	return &process->instrument;
}

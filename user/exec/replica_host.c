// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/replica_host.h"

#include "exec/fault.h"
#include "exec/readings.h"
#include "target/replica.h"
#include "toolchain/compile.h"

struct guest {
	struct instrument instrument;
	struct replica_host *host;
	u64 address, warmup;
	size_t queued;
};

struct replica_host {
	struct program program;
	struct function *idle;
	struct workload workload;
	struct runner runner;
	struct calibration calibration;
	VEC(struct guest *) guests;
	struct buffer failure;
};

static u64 address_of(const struct replica_host *host, const char *name)
{
	const struct object *object = host->program.objects.at[0];
	u32 symbol = 1;

	while (!equals(object->symbols.at[symbol].name, name))
		symbol++;
	return link_address_of(&host->runner.linked, (struct callable){ object, symbol });
}

static void queue(struct instrument *instrument, struct request request)
{
	((struct guest *)instrument)->queued++;
}

static int run(struct instrument *instrument, struct readings *readings, struct failure *failure)
{
	struct guest *guest = (struct guest *)instrument;
	struct replica_host *host = guest->host;
	struct runner *runner = &host->runner;
	struct fault fault;
	int err;

	failure->index = 0;
	if (host->failure.size)
		return -EFAULT;
	batch_add_patch(&runner->batch, address_of(host, REPLICA_SELECTOR), &guest->address,
			sizeof(guest->address));
	for (; guest->queued; guest->queued--)
		runner_add(runner, (struct stub_input){ guest->warmup, .calls = 1 }, false);
	err = runner_run(runner, &fault);
	if (err == -EFAULT)
		fault_describe(runner, &fault, &host->failure);
	for (size_t job = 0; job < runner->batch.jobs.count && !err; job++) {
		struct stub_output output = runner_output(runner, job);

		readings_add(readings, &host->calibration, &output);
		readings_note_pass(readings, job, &host->calibration, &output);
	}
	runner_clear(runner);
	return err;
}

static int start(struct replica_host *host, const struct backend_options *options)
{
	struct buffer why = { 0 };
	struct fault fault;
	int err = runner_load(&host->runner, &host->workload,
			      &(struct runner_options){ .timeout = options->timeout }, &fault);

	if (err == -EFAULT)
		return fault_report(&host->runner, runner_name_set_up(&host->runner), &fault);
	if (!err &&
	    backend_tsc.open(&host->runner.linked.image, options, &host->runner.backend, &why))
		err = fail(ENODEV, "cannot run the experiments: %s", buffer_text(&why));
	buffer_free(&why);
	return err;
}

int replica_host_open(const char *assembly, const struct harness *harness,
		      struct replica_host **result)
{
	struct backend_options options = harness_further_options(harness).backend_options;
	struct replica_host *host = xcalloc(1, sizeof(*host));
	struct object *object;
	int err = compile_assembly("the experiments", assembly, &object);

	host->calibration = *harness_calibration(harness);
	host->calibration.calls = 1;
	if (!err)
		vec_push(&host->program.objects, object);
	err = err ?: workload_lift(&host->program, REPLICA_IDLE, TYPE_VOID, &host->idle);
	err = err
		      ?: workload_init(&host->workload, &host->program, host->idle,
				       &(struct workload_options){ REPLICA_ENTRY, REPLICA_PREPARE,
								   .returns = TYPE_VOID });
	err = err ?: start(host, &options);
	if (err)
		replica_host_close(host);
	*result = err ? NULL : host;
	return err;
}

struct instrument *replica_host_instrument(struct replica_host *host, const char *name,
					   bool is_cold)
{
	static const struct instrument_ops ops = { queue, run };
	struct guest *guest = xcalloc(1, sizeof(*guest));

	*guest = (struct guest){
		{ &ops }, host, address_of(host, name), !is_cold || host->calibration.warmup
	};
	vec_push(&host->guests, guest);
	return &guest->instrument;
}

const char *replica_host_failure(const struct replica_host *host)
{
	return host->failure.size ? buffer_text(&host->failure) : NULL;
}

void replica_host_close(struct replica_host *host)
{
	if (!host)
		return;
	vec_for_each(guest, &host->guests)
		free(*guest);
	vec_free(&host->guests);
	runner_free(&host->runner);
	workload_free(&host->workload);
	function_free(host->idle);
	program_free(&host->program);
	buffer_free(&host->failure);
	free(host);
}

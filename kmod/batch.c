// SPDX-License-Identifier: GPL-2.0
/*
 * A batch runs in turns, on a worker of its core. A worker brings none of the client's state with
 * it (I/O permissions, breakpoints, selectors) and leaves the client's affinity alone. Between
 * turns, signals, CPU hotplug and other clients get their chance.
 */
#include <linux/cpu.h>
#include <linux/sched/signal.h>

#include "batch.h"
#include "compat.h"
#include "watchdog.h"

/* No window starts later than this into a turn. */
#define TURN_MS 10
/* A host that takes the CPU away can make any job late once. */
#define MAX_TIMEOUTS 2

/* One turn at a time in the machine, or two masked CPUs could be each other's guard. */
static DEFINE_MUTEX(turn_lock);
static struct workqueue_struct *workers;

static bool is_interruptible(const struct ordo_batch *batch)
{
	return batch->guard == batch->run.core;
}

static void apply_patches(struct ordo_batch *batch)
{
	struct ordo_span patches = batch->job.patches;
	const struct ordo_layout *layout = &batch->space->layout;
	struct ordo_patch patch;

	while (ordo_next_patch(&patches, &patch)) {
		/* A spoiled attempt can have changed only what is writable. */
		if (!batch->attempted ||
		    ordo_find_segment(layout, patch.address, patch.size)->access == ORDO_SCRATCH)
			ordo_space_write(batch->space, patch.address, patch.bytes, patch.size);
	}
}

static void put_result(struct ordo_batch *batch)
{
	const struct ordo_layout *layout = &batch->space->layout;
	struct ordo_writer *reply = batch->reply;
	u8 *output;

	ordo_put_map(reply, 2 + batch->job.wants_digest + !!batch->run.event_count);
	ordo_put_string(reply, "output");
	output = ordo_put_bin(reply, layout->output_size);
	if (output)
		ordo_space_read(batch->space, layout->output, output, layout->output_size);
	ordo_put_pair(reply, "retakes", batch->retakes);
	if (batch->job.wants_digest)
		ordo_put_pair(reply, "digest", ordo_space_digest(batch->space));
	if (batch->run.event_count) {
		ordo_put_string(reply, "counts");
		ordo_counters_put(&batch->counters, batch->space, reply);
	}
}

static void put_fault(struct ordo_batch *batch, const char *kind)
{
	const struct ordo_outcome *outcome = &batch->outcome;
	struct ordo_writer *reply = batch->reply;

	ordo_put_map(reply, 4 + outcome->has_address);
	ordo_put_pair(reply, "job", batch->finished);
	ordo_put_string(reply, "kind");
	ordo_put_string(reply, kind);
	ordo_put_pair(reply, "instruction", outcome->instruction);
	ordo_put_pair(reply, "longest_us", ktime_to_us(batch->longest));
	if (outcome->has_address)
		ordo_put_pair(reply, "address", outcome->address);
}

static void finish(struct ordo_batch *batch, const char *fault)
{
	struct ordo_writer *reply = batch->reply;

	ordo_end_array(reply, batch->results_mark, batch->finished);
	ordo_put_string(reply, "interrupts");
	ordo_put_string(reply,
			ordo_interrupt_names[batch->ever_interruptible ? ORDO_ABORT : ORDO_MASKED]);
	ordo_put_string(reply, "fault");
	if (fault)
		put_fault(batch, fault);
	else
		ordo_put_nil(reply);
	batch->done = true;
}

static void attempt_job(struct ordo_batch *batch)
{
	ktime_t elapsed;

	apply_patches(batch);
	ordo_space_restore(batch->space);
	ordo_watchdog_arm();
	ordo_window_run(batch->space, &batch->counters, is_interruptible(batch), &batch->outcome);
	elapsed = ordo_watchdog_disarm();
	batch->longest = max(batch->longest, elapsed);
	batch->attempted = true;

	switch (batch->outcome.end) {
	case ORDO_RETURNED:
		put_result(batch);
		batch->finished++;
		batch->attempted = false;
		batch->retakes = 0;
		batch->timeouts = 0;
		batch->losses = 0;
		batch->longest = 0;
		break;
	case ORDO_INTERRUPTED:
		if (ktime_to_us(elapsed) >= batch->run.timeout_us &&
		    ++batch->timeouts == MAX_TIMEOUTS)
			finish(batch, "timeout");
		else if (++batch->retakes > ORDO_MAX_RETAKES)
			finish(batch, "interrupted");
		break;
	case ORDO_FAULTED:
		finish(batch, batch->outcome.kind);
		break;
	case ORDO_LOST_COUNTER:
		batch->losses++;
		break;
	}
}

static bool has_lost_counter(const struct ordo_batch *batch)
{
	return batch->outcome.end == ORDO_LOST_COUNTER;
}

static void take_turn(struct work_struct *work)
{
	struct ordo_batch *batch = container_of(work, struct ordo_batch, work);
	ktime_t end = ktime_add_ms(ktime_get(), TURN_MS);

	batch->ever_interruptible |= is_interruptible(batch);
	ordo_watchdog_start(batch->guard, (ktime_t)batch->run.timeout_us * NSEC_PER_USEC);
	do {
		if (batch->attempted || ordo_next_job(&batch->run.jobs, &batch->job))
			attempt_job(batch);
		else
			finish(batch, NULL);
		cond_resched();
	} while (!batch->done && !has_lost_counter(batch) && ktime_before(ktime_get(), end));
	ordo_watchdog_stop();
}

/* A core that must guard itself runs with interrupts on. */
static int choose_guard(struct ordo_batch *batch, struct ordo_why *why)
{
	unsigned int core = batch->run.core, other;

	if (core >= nr_cpu_ids || !cpu_online(core))
		return ordo_refuse(why, ENODEV, "core %u is not online", core);
	other = cpumask_any_but(cpu_online_mask, core);
	if (other >= nr_cpu_ids && batch->run.interrupts == ORDO_MASKED)
		return ordo_refuse(why, ENODEV,
				   "masked interrupts need a second online core for the watchdog");
	batch->guard = other >= nr_cpu_ids || batch->run.interrupts == ORDO_ABORT ? core : other;
	return 0;
}

static int await_turn(struct ordo_batch *batch, struct ordo_why *why)
{
	int err;

	if (mutex_lock_interruptible(&turn_lock))
		return -ERESTARTSYS;
	cpus_read_lock();
	err = choose_guard(batch, why);
	if (!err) {
		queue_work_on(batch->run.core, workers, &batch->work);
		flush_work(&batch->work);
	}
	cpus_read_unlock();
	mutex_unlock(&turn_lock);
	return err;
}

/* Perf never gives a pinned event its counter back, so after a loss all are reserved anew. */
static int renew_counters(struct ordo_batch *batch, struct ordo_why *why)
{
	if (batch->losses == ORDO_MAX_LOSSES) {
		why->perf_errno = ENOSPC;
		return ordo_refuse(why, ENODATA, "core %u has too few free counters for %u events",
				   batch->run.core, batch->run.event_count);
	}
	if (has_lost_counter(batch))
		ordo_counters_release(&batch->counters);
	/* Perf does not check a core's number. */
	return choose_guard(batch, why)
		       ?: ordo_counters_reserve(&batch->counters, &batch->run, why);
}

int ordo_batch_continue(struct ordo_batch *batch, struct ordo_why *why)
{
	int err;

	do {
		err = renew_counters(batch, why) ?: await_turn(batch, why);
		if (!err && !batch->done && signal_pending(current))
			err = -ERESTARTSYS;
	} while (!err && !batch->done);
	ordo_counters_release(&batch->counters);
	return err;
}

void ordo_batch_begin(struct ordo_batch *batch, const struct ordo_run *run,
		      struct ordo_space *space, struct ordo_writer *reply)
{
	*batch = (struct ordo_batch){ .run = *run, .space = space, .reply = reply };
	INIT_WORK(&batch->work, take_turn);
	ordo_put_map(reply, 3);
	ordo_put_string(reply, "results");
	batch->results_mark = ordo_begin_array(reply);
}

int __init ordo_batch_init(void)
{
	workers = alloc_workqueue(KBUILD_MODNAME, WQ_PERCPU | WQ_CPU_INTENSIVE, 1);
	return workers ? 0 : -ENOMEM;
}

void ordo_batch_exit(void)
{
	destroy_workqueue(workers);
}

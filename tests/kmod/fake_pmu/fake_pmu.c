// SPDX-License-Identifier: GPL-2.0
/*
 * A core PMU for a guest that has none. Its few counters are always about to wrap, and an intruder
 * keeps making perf reschedule them, which moves every event and can cost one its counter.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "fake_pmu.h"

#define CORE 1
#define LARGEST_CONFIG 0xff
#define INTRUDER_CONFIG 0xff
#define STEP_SHIFT 24
#define MOST_STEPS_TO_WRAP 61

struct fake_counter fake_counters[FAKE_COUNTERS];
EXPORT_SYMBOL_GPL(fake_counters);
unsigned int fake_wraps;
EXPORT_SYMBOL_GPL(fake_wraps);

/* These change only on CORE, with interrupts off. */
static struct perf_event *owners[FAKE_COUNTERS];
static unsigned int placements, moves, losses, held;

static unsigned int lose_every;
static bool frozen, always_lost;
static struct task_struct *intruder;

module_param_named(wraps, fake_wraps, uint, 0444);
module_param(moves, uint, 0444);
module_param(losses, uint, 0444);
module_param(held, uint, 0444);
module_param(lose_every, uint, 0644);
module_param(frozen, bool, 0644);
module_param(always_lost, bool, 0644);

static u64 step_of(const struct perf_event *event)
{
	return frozen ? 0 : (event->attr.config + 1) << STEP_SHIFT;
}

static int fake_event_init(struct perf_event *event)
{
	if (event->attr.type != PERF_TYPE_HARDWARE && event->attr.type != PERF_TYPE_RAW)
		return -ENOENT;
	event->hw.idx = -1;
	return event->attr.config > LARGEST_CONFIG ? -EINVAL : 0;
}

static int find_free_counter(void)
{
	for (int i = 0; i < FAKE_COUNTERS; i++)
		if (!owners[(placements + i) % FAKE_COUNTERS])
			return (placements + i) % FAKE_COUNTERS;
	return -1;
}

static int fake_add(struct perf_event *event, int flags)
{
	bool was_placed = event->hw.idx >= 0;
	int index = find_free_counter();
	u64 step = step_of(event);

	if (event->attr.config == INTRUDER_CONFIG) {
		placements++;
		return 0;
	}
	if (index < 0 || always_lost || smp_processor_id() != CORE)
		return -EAGAIN;
	placements++;
	if (was_placed && lose_every && placements % lose_every == 0) {
		losses++;
		return -EAGAIN;
	}
	moves += was_placed && index != event->hw.idx;
	held++;
	owners[index] = event;
	event->hw.idx = event->hw.event_base_rdpmc = index;
	fake_counters[index] = (struct fake_counter){
		BIT_ULL(FAKE_WIDTH) - 1 - step * (placements % MOST_STEPS_TO_WRAP), step
	};
	return 0;
}

static void fake_del(struct perf_event *event, int flags)
{
	if (event->attr.config == INTRUDER_CONFIG)
		return;
	owners[event->hw.idx] = NULL;
	fake_counters[event->hw.idx].step = 0;
	held--;
}

static void fake_start_or_stop(struct perf_event *event, int flags)
{
}

static void fake_read(struct perf_event *event)
{
	local64_add(step_of(event), &event->count);
}

static struct pmu fake_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
	.event_init = fake_event_init,
	.add = fake_add,
	.del = fake_del,
	.start = fake_start_or_stop,
	.stop = fake_start_or_stop,
	.read = fake_read,
};

static int intrude(void *unused)
{
	struct perf_event_attr attributes = { .size = sizeof(attributes),
					      .type = PERF_TYPE_RAW,
					      .config = INTRUDER_CONFIG,
					      .pinned = 1 };

	while (!kthread_should_stop()) {
		struct perf_event *event =
			perf_event_create_kernel_counter(&attributes, CORE, NULL, NULL, NULL);

		if (!IS_ERR(event))
			perf_event_release_kernel(event);
		usleep_range(1000, 2000);
	}
	return 0;
}

/* It has no exit, so it stays until the guest ends. */
static int __init fake_pmu_init(void)
{
	int err = perf_pmu_register(&fake_pmu, "cpu", PERF_TYPE_RAW);

	if (err)
		return err;
	intruder = kthread_run_on_cpu(intrude, NULL, !CORE, "intruder/%u");
	if (IS_ERR(intruder))
		perf_pmu_unregister(&fake_pmu);
	return PTR_ERR_OR_ZERO(intruder);
}
module_init(fake_pmu_init);

MODULE_DESCRIPTION("A made-up PMU for ordo's tests");
MODULE_LICENSE("GPL");

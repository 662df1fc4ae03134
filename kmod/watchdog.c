// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/smp.h>
#include <asm/nmi.h>

#include "compat.h"
#include "watchdog.h"

#define NO_CPU (-1)
#define DISARMED KTIME_MAX

/* An NMI that comes just before the window opens misses it, so the timer insists. */
#define REPEAT_NS NSEC_PER_MSEC
#define NMI_PATIENCE_MS 1000

static struct {
	struct hrtimer timer;
	int cpu;
	ktime_t timeout;
	ktime_t deadline;
	/* The CPU that an NMI is on its way to. Two could merge, so there is never a second. */
	atomic_t nmi_target;
} watchdog = { .deadline = DISARMED, .nmi_target = ATOMIC_INIT(NO_CPU) };

static int claim_nmi(unsigned int type, struct pt_regs *regs)
{
	int cpu = smp_processor_id();

	return atomic_cmpxchg(&watchdog.nmi_target, cpu, NO_CPU) == cpu ? NMI_HANDLED : NMI_DONE;
}

static enum hrtimer_restart check_deadline(struct hrtimer *timer)
{
	ktime_t now = ktime_get(), deadline = READ_ONCE(watchdog.deadline);

	if (ktime_before(now, deadline)) {
		hrtimer_set_expires(timer, min(deadline, ktime_add(now, watchdog.timeout)));
		return HRTIMER_RESTART;
	}
	/* On the guarded CPU itself, this very interrupt has ended the window. */
	if (watchdog.cpu != smp_processor_id() &&
	    atomic_cmpxchg(&watchdog.nmi_target, NO_CPU, watchdog.cpu) == NO_CPU)
		__apic_send_IPI_mask(cpumask_of(watchdog.cpu), NMI_VECTOR);
	hrtimer_set_expires(timer, ktime_add_ns(now, REPEAT_NS));
	return HRTIMER_RESTART;
}

static void start_timer(void *unused)
{
	hrtimer_start(&watchdog.timer, watchdog.timeout, HRTIMER_MODE_REL_PINNED_HARD);
}

void ordo_watchdog_start(unsigned int guard, ktime_t timeout)
{
	watchdog.cpu = smp_processor_id();
	watchdog.timeout = timeout;
	smp_call_function_single(guard, start_timer, NULL, true);
}

void ordo_watchdog_stop(void)
{
	hrtimer_cancel(&watchdog.timer);
	/* An NMI that arrived after the module had gone would be logged as a hardware fault. */
	for (int i = 0; i < NMI_PATIENCE_MS && atomic_read(&watchdog.nmi_target) != NO_CPU; i++)
		fsleep(USEC_PER_MSEC);
	atomic_set(&watchdog.nmi_target, NO_CPU);
}

void ordo_watchdog_arm(void)
{
	WRITE_ONCE(watchdog.deadline, ktime_add(ktime_get(), watchdog.timeout));
}

ktime_t ordo_watchdog_disarm(void)
{
	ktime_t armed = ktime_sub(watchdog.deadline, watchdog.timeout);

	WRITE_ONCE(watchdog.deadline, DISARMED);
	return ktime_sub(ktime_get(), armed);
}

int __init ordo_watchdog_init(void)
{
	hrtimer_setup(&watchdog.timer, check_deadline, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	return register_nmi_handler(NMI_LOCAL, claim_nmi, 0, KBUILD_MODNAME);
}

void ordo_watchdog_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Ends a window that outlasts its time. There is one watchdog, as there is one window. */
#ifndef ORDO_WATCHDOG_H
#define ORDO_WATCHDOG_H

#include <linux/ktime.h>

int ordo_watchdog_init(void);
void ordo_watchdog_exit(void);

/*
 * Guards the calling thread's CPU from the CPU @guard; both must stay online up to the stop.
 * A CPU can guard itself only if its windows are interruptible.
 */
void ordo_watchdog_start(unsigned int guard, ktime_t timeout);
void ordo_watchdog_stop(void);

/* Around each window. They touch no timer. Disarming returns the time since arming. */
void ordo_watchdog_arm(void);
ktime_t ordo_watchdog_disarm(void);

#endif

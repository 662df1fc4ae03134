/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the BPF program and its loader agree on. */
#ifndef ORDO_TRACE_MARK_H
#define ORDO_TRACE_MARK_H

#include <linux/types.h>

#define MARK_NAME_BYTES 16

enum source {
	SOURCE_DEVICE,
	SOURCE_TIMER,
	SOURCE_RESCHEDULE,
	SOURCE_CALL,
	SOURCE_IRQ_WORK,
	SOURCE_APIC,
	SOURCE_SOFTIRQ,
	SOURCE_NMI,
	SOURCE_THREAD,
	SOURCE_PAGE_FAULT,
	SOURCE_COUNT
};

enum mark_kind {
	MARK_ENTRY,
	MARK_EXIT,
	MARK_WHOLE, /* ends now, and began `detail` nanoseconds ago */
	MARK_SWITCH /* the thread `number` takes over from the thread `detail` */
};

struct mark {
	__u64 time;   /* nanoseconds on the monotonic clock */
	__u32 number; /* of the IRQ, vector, softirq or thread */
	__u32 detail;
	__u8 kind, source;
	char name[MARK_NAME_BYTES]; /* of the device or thread */
};

/* Shared through the program's .bss. */
struct probe_state {
	__u64 lost;
	__u32 core;
	__u32 is_on;
};

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the names that users give to events, to what perf_event_open takes. */
#ifndef ORDO_PMU_EVENTS_H
#define ORDO_PMU_EVENTS_H

#include "base/buffer.h"
#include "base/words.h"
#include "pmu/pmu.h"

#define EVENTS_MAX 64

struct event {
	u64 config, config1;
	u32 type;
	u16 column;	 /* that its count is added to */
	bool must_count; /* any code makes it count, so a zero proves it broken */
};

struct event_list {
	struct words columns;
	VEC(struct event) events;
	const char *note; /* for the user, where a name stands for less than it promises */
};

/*
 * Appends a comma list, without the columns that are already there. Nothing is reported: the cause
 * and the remedy go to `why`.
 */
int events_parse(const char *text, const struct pmu *pmu, struct event_list *list,
		 struct buffer *why);
void events_free(struct event_list *list);

struct event event_cycles(const struct pmu *pmu);
bool event_is_software(const struct event *event);
/* Whether only the kernel makes it happen, so that counting in user mode would miss it. */
bool event_is_kernels(const struct event *event);
/* Appends the cause and the remedy, given the errno that an event was refused with. */
void event_explain(const struct event *event, int cause, struct buffer *why);

#endif

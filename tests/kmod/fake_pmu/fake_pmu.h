/* SPDX-License-Identifier: GPL-2.0 */
/* What the fake unit shares with the emulator of rdpmc. */
#ifndef FAKE_PMU_H
#define FAKE_PMU_H

#define FAKE_COUNTERS 4
#define FAKE_WIDTH 48

#ifndef __ASSEMBLER__
#include <linux/types.h>

/* Every rdpmc adds each counter's step to its value. */
struct fake_counter {
	u64 value, step;
};

extern struct fake_counter fake_counters[FAKE_COUNTERS];
extern unsigned int fake_wraps;
#endif

#endif

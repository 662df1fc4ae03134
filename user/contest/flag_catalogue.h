/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flags that change how fast code is, and never what it means or how it is called. */
#ifndef ORDO_CONTEST_FLAG_CATALOGUE_H
#define ORDO_CONTEST_FLAG_CATALOGUE_H

#include "toolchain/compiler.h"

/* A build has at most one choice on each. */
enum flag_topic {
	FLAG_LEVEL,
	FLAG_CPU,
	FLAG_TUNING,
	FLAG_VECTORISER,
	FLAG_WIDTH,
	FLAG_UNROLLING,
	FLAG_SCHEDULER,
	FLAG_EXPRESSIONS,
	FLAG_REGISTERS,
	FLAG_TOPICS,
};

struct flag_choice {
	enum flag_topic topic;
	const char *flags;
	u64 families;	       /* that take it, as a mask */
	bool takes_ir;	       /* it changes code generation, which is all that IR gets */
	const char *yields_to; /* how a user's flag begins that settles the topic, or NULL */
};

/* Those that matter most often come first. */
size_t flag_catalogue_size(void);
struct flag_choice flag_catalogue_at(size_t index);
/* The flag for what follows -O. */
const char *flag_catalogue_level(const char *level);

#endif

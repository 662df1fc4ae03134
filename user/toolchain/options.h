/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a user may say about how files are compiled. */
#ifndef ORDO_TOOLCHAIN_OPTIONS_H
#define ORDO_TOOLCHAIN_OPTIONS_H

#include "base/base.h"

#define INPUT_MAX_BYTES ((size_t)256 << 20)

struct compile_options {
	const char *level;  /* what follows -O; NULL means 2 */
	const char *march;  /* NULL means native for C, and its own CPU for IR */
	const char *cflags; /* more for the compiler, which win over ordo's own */
	const char *cc;	    /* the compiler's command; NULL means LLVM's own clang */
	const char *passes; /* an LLVM pipeline to run before code generation */
	bool quiet;	    /* report no failure of a compiler, and give no advice */
	/* What the job names exists even if it is static. NULL means the command line's default. */
	const char *function, *entry, *prepare;
	bool keeps_nothing; /* whatever is named, so that the code is that of the user's build */
	bool is_static;	    /* the function is known to be, which saves a compilation */
	/* Optional, with that: others to keep too, so that one compilation serves them all. */
	const struct words *also_kept;
	bool may_prune; /* only the function is wanted: see toolchain/prune.h */
};

/* The clang that belongs to the LLVM in use. */
const char *compile_clang(void);

#endif

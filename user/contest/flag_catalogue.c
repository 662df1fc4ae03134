// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/flag_catalogue.h"

#include "target/target.h"

#define GCC BIT(COMPILER_GCC)
#define CLANG BIT(COMPILER_CLANG)
#define BOTH (GCC | CLANG)
#define ANY (BOTH | BIT(COMPILER_OTHER))

/* Where `flags` is NULL, the target has them: this is its next choice on that topic. */
static const struct flag_choice catalogue[] = {
	{ FLAG_UNROLLING, "-mllvm -unroll-threshold=4000", CLANG },
	{ FLAG_UNROLLING,
	  "-fpeel-loops --param=max-completely-peeled-insns=4000 "
	  "--param=max-completely-peel-times=32",
	  GCC },
	{ FLAG_VECTORISER, "-fno-vectorize -fno-slp-vectorize", CLANG },
	{ FLAG_VECTORISER, "-fno-tree-vectorize", GCC },
	{ FLAG_CPU, NULL, BOTH },
	{ FLAG_WIDTH, NULL, BOTH, .yields_to = "-mprefer-" },
	{ FLAG_UNROLLING, "-funroll-loops", GCC },
	{ FLAG_TUNING, NULL, BOTH, .yields_to = "-mtune=" },
	{ FLAG_SCHEDULER, "-mllvm -enable-misched=false", CLANG, true },
	{ FLAG_SCHEDULER, "-fschedule-insns -fsched-pressure", GCC },
	{ FLAG_WIDTH, NULL, BOTH, .yields_to = "-mprefer-" },
	{ FLAG_CPU, NULL, BOTH },
	{ FLAG_UNROLLING, "-fno-unroll-loops", CLANG },
	{ FLAG_LEVEL, "-O2", ANY, true },
	{ FLAG_LEVEL, "-O3", ANY, true },
	{ FLAG_LEVEL, "-Os", ANY },
	{ FLAG_VECTORISER, "-fno-slp-vectorize", CLANG },
	{ FLAG_VECTORISER, "-fno-tree-slp-vectorize", GCC },
	{ FLAG_EXPRESSIONS, "-fno-tree-reassoc", GCC },
	{ FLAG_SCHEDULER, "-mllvm -misched=ilpmax", CLANG, true },
	{ FLAG_SCHEDULER, "-fno-schedule-insns2", GCC },
	{ FLAG_TUNING, NULL, BOTH, .yields_to = "-mtune=" },
	{ FLAG_LEVEL, "-O1", ANY, true },
	{ FLAG_WIDTH, NULL, BOTH, .yields_to = "-mprefer-" },
	{ FLAG_SCHEDULER, "-mllvm -misched=ilpmin", CLANG, true },
	{ FLAG_SCHEDULER, "-mllvm -pre-RA-sched=list-ilp", CLANG, true },
	{ FLAG_EXPRESSIONS, "-fno-tree-ter", GCC },
	{ FLAG_UNROLLING, "-mllvm -unroll-count=2", CLANG },
	{ FLAG_UNROLLING, "-mllvm -force-vector-interleave=2", CLANG },
	{ FLAG_VECTORISER, "-fno-vectorize", CLANG },
	{ FLAG_VECTORISER, "-ftree-vectorize -fvect-cost-model=unlimited", GCC },
	{ FLAG_CPU, NULL, BOTH },
	{ FLAG_TUNING, NULL, BOTH, .yields_to = "-mtune=" },
	{ FLAG_REGISTERS, "-frename-registers", GCC },
	{ FLAG_SCHEDULER, "-mllvm -post-RA-scheduler", CLANG, true },
	{ FLAG_SCHEDULER, "-fschedule-insns -fselective-scheduling -fselective-scheduling2", GCC },
};

size_t flag_catalogue_size(void)
{
	return ARRAY_SIZE(catalogue);
}

struct flag_choice flag_catalogue_at(size_t index)
{
	struct flag_choice choice = catalogue[index];
	const char *const *targets = choice.topic == FLAG_CPU	   ? isa.older_cpu_flags
				     : choice.topic == FLAG_TUNING ? isa.tuning_flags
								   : isa.vector_width_flags;

	if (choice.flags)
		return choice;
	for (size_t i = 0; i < index && *targets; i++)
		targets += catalogue[i].topic == choice.topic;
	choice.flags = *targets;
	choice.families = *targets ? choice.families : 0;
	return choice;
}

const char *flag_catalogue_level(const char *level)
{
	static const char *const all[] = { "-O0", "-O1", "-O3", "-Os", "-Oz", "-Og", "-Ofast" };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (equals(all[i] + strlen("-O"), level))
			return all[i];
	return "-O2";
}

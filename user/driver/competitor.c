// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/competitor.h"

#include "base/host.h"
#include "target/target.h"

#define ENTRY "compute"

static int choose_core(s64 wanted, int measured, int *core)
{
	int sibling = host_sibling(measured);

	*core = wanted < 0 ? sibling : (int)wanted;
	if (*core < 0)
		return fail(
			ENODEV,
			"core %d has no SMT sibling online; turn SMT on, or name another CPU with --neighbour-core",
			measured);
	if (*core == measured)
		return fail(
			EDOM,
			"the neighbour cannot run on core %d, which is the measured one; give --core and --neighbour-core different CPUs",
			measured);
	if (*core != sibling)
		notice("Linux does not know CPU %d as a sibling of core %d, so the neighbour may share only outer caches and memory",
		       *core, measured);
	return 0;
}

static int load(struct competitor *competitor, const char *path, struct compile_options compile,
		u64 seed)
{
	const struct object *owner;
	struct object *object;
	u32 symbol;
	int err;

	compile.function = compile.entry = compile.prepare = NULL;
	err = compile_file(path, &compile, &object);
	if (err)
		return err;
	vec_push(&competitor->program.objects, object);
	if (!program_has_function(&competitor->program, ENTRY))
		return fail(
			ENOENT,
			"the neighbour %s must define 'compute', without arguments, and may define 'prepare'",
			object->name);
	err = program_find_function(&competitor->program, ENTRY, &owner, &symbol);
	err = err ?: isa.lift(owner, symbol, TYPE_UNKNOWN, &competitor->function);
	return err
		       ?: workload_init(&competitor->workload, &competitor->program,
					competitor->function,
					&(struct workload_options){ ENTRY, .seed = seed });
}

int competitor_start(struct competitor *competitor, const struct competitor_options *options,
		     struct compile_options compile, struct backend_options measured, u64 seed)
{
	int err;

	*competitor = (struct competitor){ 0 };
	if (!options->path)
		return 0;
	err = choose_core(options->core, measured.core, &measured.core);
	err = err ?: load(competitor, options->path, compile, seed);
	return err ?: neighbour_start(&competitor->workload, &measured, &competitor->neighbour);
}

static int review(void *competitor, struct sample_batch *batch)
{
	const struct neighbour *neighbour = ((struct competitor *)competitor)->neighbour;

	return neighbour ? neighbour_check(neighbour) : 0;
}

struct observer competitor_observer(struct competitor *competitor)
{
	return (struct observer){ review, competitor };
}

void competitor_stop(struct competitor *competitor)
{
	neighbour_stop(competitor->neighbour);
	workload_free(&competitor->workload);
	function_free(competitor->function);
	program_free(&competitor->program);
}

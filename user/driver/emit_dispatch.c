// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/emit_dispatch.h"

#include "driver/winner.h"
#include "emit/dispatch.h"
#include "emit/emit.h"
#include "object/provenance.h"
#include "target/target.h"

static int check_same_baseline(const struct winner *first, const struct winner *other)
{
	struct provenance ours = provenance_find(first->baseline);
	struct provenance theirs = provenance_find(other->baseline);
	const char *a = first->run->folder, *b = other->run->folder;

	if (!equals(first->function, other->function))
		return fail(EINVAL,
			    "%s is a run of '%s', and %s of '%s'; give runs of one function", a,
			    first->function, b, other->function);
	if (*ours.cpu && *theirs.cpu && !equals(ours.cpu, theirs.cpu))
		return fail(
			EINVAL,
			"%s was compiled for %s, and %s for %s, so no unit suits both. The default "
			"is each machine's own CPU: tune on both with the --march of your build, "
			"such as --march %s",
			a, ours.cpu, b, theirs.cpu, isa.generic_cpu);
	if (!equals(first->key, other->key) || !equals(first->promises, other->promises))
		return fail(
			EINVAL,
			"%s and %s start from different code for '%s'; tune the same source with "
			"the same compiler and flags, or copy one object to each machine and "
			"tune that",
			a, b, first->function);
	return 0;
}

static int check_other_models(const struct winner *winners, const struct winner *last)
{
	const struct host *host = &last->run->header.host;

	for (const struct winner *other = winners; other < last; other++)
		if (other->run->header.host.family == host->family &&
		    other->run->header.host.model == host->model)
			return fail(EINVAL,
				    "%s and %s are both for " MODEL_FORMAT
				    "; give one run for each CPU model",
				    other->run->folder, last->run->folder, host->family,
				    host->model);
	return 0;
}

static int add_version(const struct winner *first, const struct winner *winner,
		       struct tuned_versions *versions)
{
	const struct host *host = &winner->run->header.host;
	struct buffer why_not = { 0 };
	int err = 0;

	if (!winner->cutting)
		notice("%s has no confirmed gain, so its CPU gets the compiler's code",
		       winner->run->folder);
	else if (dispatch_accepts(first->baseline, winner->cutting, first->function, &why_not))
		*vec_add(versions) = (struct tuned_version){ winner->cutting, host->cpu,
							     host->family, host->model };
	else
		err = winner_refuse(winner, &why_not);
	buffer_free(&why_not);
	return err;
}

static int write_unit(const struct winner *first, const struct tuned_versions *versions,
		      const char *path)
{
	const struct object *host = first->baseline;
	const char *cpu = provenance_find(host).cpu;
	struct buffer why_not = { 0 };
	struct object *unit = dispatch_graft(host, host, first->function, versions, &why_not);
	int err = unit ? emit_write(unit, "Written by ordo: a version for each CPU model", path)
		       : winner_refuse(first, &why_not);

	if (!err)
		emit_mention_ir(host);
	if (!err && *cpu && !starts_with(cpu, isa.generic_cpu))
		notice("the unit was compiled for %s, so any CPU needs all that this has; for older "
		       "ones, tune with --march %s",
		       cpu, isa.generic_cpu);
	object_free(unit);
	buffer_free(&why_not);
	return err;
}

int emit_dispatch(const struct words *folders, const char *path)
{
	struct winner *winners = xcalloc(folders->count, sizeof(*winners));
	struct tuned_versions versions = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < folders->count; i++) {
		err = winner_open(folders->at[i], &winners[i]);
		err = err ?: check_same_baseline(winners, &winners[i]);
		err = err ?: check_other_models(winners, &winners[i]);
		err = err ?: add_version(winners, &winners[i], &versions);
	}
	if (!err && !versions.count)
		err = fail(ENOENT, "there is nothing to choose; give a finished run with a gain");
	err = err ?: write_unit(winners, &versions, path);
	for (size_t i = 0; i < folders->count; i++)
		winner_close(&winners[i]);
	vec_free(&versions);
	free(winners);
	return err;
}

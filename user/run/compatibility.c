// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/compatibility.h"

#include "run/same_code.h"

struct deciding_option {
	const char *name;
	const char *otherwise; /* the value that equals leaving it out, if there is one */
};

/* The options that decide what is measured. Those of the compiler show in the objects. */
static const struct deciding_option deciding_options[] = {
	{ "prepare", "prepare" },
	{ "args" },
	{ "inputs" },
	{ "data", "auto" },
	{ "returns" },
	{ "mode", "throughput" },
	{ "block" },
	{ "no-rename" },
	{ "commute" },
	{ "flags", "live" },
	{ "memory", "alias" },
	{ "no-alias" },
	{ "sample" },
	{ "limit" },
	{ "seed", "1" },
	{ "calls" },
	{ "warmup" },
	{ "events" },
	{ "neighbour" },
};

struct run_compatibility run_compatibility_of(const struct run *run)
{
	return (struct run_compatibility){ &run->header, &run->space, &run->program,
					   run->calibration.backend };
}

static bool check_text(const char *what, const char *stored, const char *other, struct buffer *why)
{
	if (equals(stored, other))
		return true;
	buffer_printf(why, "its %s is '%s', not '%s'", what, stored, other);
	return false;
}

static char *describe_cpu(const struct host *host)
{
	return xasprintf("%s (family %u, model %u)", host->cpu, host->family, host->model);
}

bool run_compatibility_check_cpu(const struct host *stored, const struct host *other,
				 struct buffer *why)
{
	char *ours = describe_cpu(stored), *theirs = describe_cpu(other);
	bool agree = check_text("CPU model", ours, theirs, why);

	free(ours);
	free(theirs);
	return agree;
}

static bool check_option(const struct header_record *stored, const struct header_record *other,
			 const struct deciding_option *option, struct buffer *why)
{
	const char *ours = text_map_get(&stored->settings, option->name) ?: option->otherwise;
	const char *theirs = text_map_get(&other->settings, option->name) ?: option->otherwise;

	if (ours && theirs ? equals(ours, theirs) : ours == theirs)
		return true;
	buffer_printf(why, "it was taken %s --%s", ours ? "with" : "without", option->name);
	if (ours && *ours)
		buffer_printf(why, " %s", ours);
	if (ours && theirs)
		buffer_printf(why, ", not %s", theirs);
	return false;
}

bool run_compatibility_check_shard(const struct header_record *stored,
				   const struct header_record *other, struct buffer *why)
{
	return check_option(stored, other, &(struct deciding_option){ "shard", "1/1" }, why);
}

static bool same_bytes(const struct buffer *a, const struct buffer *b)
{
	return a->size == b->size && memcmp(buffer_text(a), buffer_text(b), a->size) == 0;
}

/* The first release, which named no compiler, wrote other files for the same code. */
bool run_has_older_build_of(const struct run_compatibility *stored, const struct program *program)
{
	return !stored->header->compiler.name && same_code_in(stored->program, program);
}

static bool check_program(const struct run_compatibility *run, const struct program *other,
			  struct buffer *why)
{
	const struct program *stored = run->program;
	bool same_code = stored->objects.count == other->objects.count;
	bool same_data = stored->files.count == other->files.count;

	for (size_t i = 0; i < stored->objects.count && same_code; i++)
		same_code = same_bytes(&stored->objects.at[i]->file, &other->objects.at[i]->file);
	for (size_t i = 0; i < stored->files.count && same_data; i++)
		same_data = same_bytes(&stored->files.at[i].contents, &other->files.at[i].contents);
	same_code = same_code || run_has_older_build_of(run, other);
	if (!same_code)
		buffer_printf(
			why,
			"it holds another kernel (the source, the compiler or its options differ)");
	else if (!same_data)
		buffer_printf(why, "the files that --args or --inputs names had other contents");
	return same_code && same_data;
}

bool run_same_ranks(const struct space_record *a, const struct space_record *b)
{
	bool same = a->blocks.count == b->blocks.count;

	for (size_t i = 0; i < a->blocks.count && same; i++)
		same = schema_equal(block_record_schema(), &a->blocks.at[i], &b->blocks.at[i]);
	return same;
}

static bool check_space(const struct space_record *stored, const struct space_record *other,
			struct buffer *why)
{
	if (run_same_ranks(stored, other))
		return true;
	buffer_printf(why, "its schedules come from another dependency model");
	return false;
}

static bool check_header(const struct header_record *stored, const struct header_record *other,
			 struct buffer *why)
{
	bool agree = check_text("command", stored->command, other->command, why) &&
		     run_compatibility_check_cpu(&stored->host, &other->host, why) &&
		     check_text("function", stored->function, other->function, why) &&
		     check_text("entry", stored->entry, other->entry, why);

	for (size_t i = 0; i < ARRAY_SIZE(deciding_options) && agree; i++)
		agree = check_option(stored, other, &deciding_options[i], why);
	return agree;
}

bool run_compatibility_check(const struct run_compatibility *stored,
			     const struct run_compatibility *other, struct buffer *why)
{
	return check_header(stored->header, other->header, why) &&
	       check_program(stored, other->program, why) &&
	       check_space(stored->space, other->space, why) &&
	       (!other->backend || check_text("backend", stored->backend, other->backend, why));
}

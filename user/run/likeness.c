// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/likeness.h"

struct deciding_option {
	const char *name;
	const char *otherwise; /* the value that equals leaving it out, if there is one */
};

/* The options that decide what is measured. Those of the compiler show in the objects. */
static const struct deciding_option deciding_options[] = {
	{ "prepare", "prepare" },
	{ "args" },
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

struct likeness likeness_of(const struct run *run)
{
	return (struct likeness){ run_record(run, "header"), run_record(run, "space"),
				  &run->program,
				  json_get_text(run_record(run, "calibration"), "backend") };
}

static bool check_text(const char *what, const char *stored, const char *other, struct buffer *why)
{
	if (equals(stored, other))
		return true;
	buffer_printf(why, "its %s is '%s', not '%s'", what, stored, other);
	return false;
}

static bool check_header(const struct likeness *stored, const struct likeness *other,
			 const char *key, struct buffer *why)
{
	return check_text(key, json_get_text(stored->header, key),
			  json_get_text(other->header, key), why);
}

static char *describe_cpu(const struct likeness *likeness)
{
	const json_t *host = json_object_get(likeness->header, "host");

	return xasprintf("%s (family %" PRId64 ", model %" PRId64 ")", json_get_text(host, "cpu"),
			 json_get_integer(host, "family"), json_get_integer(host, "model"));
}

bool likeness_check_cpu(const struct likeness *stored, const struct likeness *other,
			struct buffer *why)
{
	char *ours = describe_cpu(stored), *theirs = describe_cpu(other);
	bool agree = check_text("CPU model", ours, theirs, why);

	free(ours);
	free(theirs);
	return agree;
}

static const char *value_of(const struct likeness *likeness, const struct deciding_option *option)
{
	const json_t *settings = json_object_get(likeness->header, "settings");

	return json_string_value(json_object_get(settings, option->name)) ?: option->otherwise;
}

static bool check_option(const struct likeness *stored, const struct likeness *other,
			 const struct deciding_option *option, struct buffer *why)
{
	const char *ours = value_of(stored, option), *theirs = value_of(other, option);

	if (ours && theirs ? equals(ours, theirs) : ours == theirs)
		return true;
	buffer_printf(why, "it was taken %s --%s", ours ? "with" : "without", option->name);
	if (ours && *ours)
		buffer_printf(why, " %s", ours);
	if (ours && theirs)
		buffer_printf(why, ", not %s", theirs);
	return false;
}

bool likeness_check_shard(const struct likeness *stored, const struct likeness *other,
			  struct buffer *why)
{
	return check_option(stored, other, &(struct deciding_option){ "shard", "1/1" }, why);
}

static bool same_bytes(const struct buffer *a, const struct buffer *b)
{
	return a->size == b->size && memcmp(buffer_text(a), buffer_text(b), a->size) == 0;
}

static bool check_program(const struct program *stored, const struct program *other,
			  struct buffer *why)
{
	bool same_code = stored->objects.count == other->objects.count;
	bool same_data = stored->files.count == other->files.count;

	for (size_t i = 0; i < stored->objects.count && same_code; i++)
		same_code = same_bytes(&stored->objects.at[i]->file, &other->objects.at[i]->file);
	for (size_t i = 0; i < stored->files.count && same_data; i++)
		same_data = same_bytes(&stored->files.at[i].contents, &other->files.at[i].contents);
	if (!same_code)
		buffer_printf(
			why,
			"it holds another kernel (the source, the compiler or its options differ)");
	else if (!same_data)
		buffer_printf(why, "the files that --args names had other contents");
	return same_code && same_data;
}

/* Another version of ordo may count differently, and then equal ranks are not equal orders. */
static bool check_space(const json_t *stored, const json_t *other, struct buffer *why)
{
	if (json_equal(json_object_get(stored, "blocks"), json_object_get(other, "blocks")))
		return true;
	buffer_printf(why, "its schedules come from another dependency model");
	return false;
}

bool likeness_check(const struct likeness *stored, const struct likeness *other, struct buffer *why)
{
	bool agree = check_header(stored, other, "command", why) &&
		     likeness_check_cpu(stored, other, why) &&
		     check_header(stored, other, "function", why) &&
		     check_header(stored, other, "entry", why);

	for (size_t i = 0; i < ARRAY_SIZE(deciding_options) && agree; i++)
		agree = check_option(stored, other, &deciding_options[i], why);
	return agree && check_program(stored->program, other->program, why) &&
	       check_space(stored->space, other->space, why) &&
	       (!other->backend || check_text("backend", stored->backend, other->backend, why));
}

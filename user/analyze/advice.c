// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/advice.h"

#include <math.h>

#include "analyze/inquiry.h"
#include "base/schema_table.h"
#include "toolchain/compile.h"

/* A search whose gain rose by less in its second half has settled. */
#define SETTLED_GAIN 0.005
#define LONGER 4
#define LEAST_BUDGET 60

SCHEMA(advice, FIELD(command, NULLABLE), FIELD(text));

static void add_word(struct buffer *command, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=.,:/@%";

	if (*word && !word[strspn(word, plain)]) {
		buffer_printf(command, " %s", word);
		return;
	}
	for (buffer_printf(command, " '"); *word; word++)
		buffer_printf(command, *word == '\'' ? "'\\%c'" : "%c", *word);
	buffer_printf(command, "'");
}

char *advice_command(const char *name, const char *folder, const char *rest)
{
	struct buffer command = { 0 };

	buffer_printf(&command, "ordo %s", name);
	add_word(&command, folder);
	buffer_printf(&command, "%s", rest);
	return (char *)command.bytes;
}

static char *resume_command(const struct run *run, const char *folder)
{
	struct buffer rest = { 0 };
	char *command;

	buffer_printf(&rest, " -o");
	add_word(&rest, folder);
	buffer_printf(&rest, " --resume");
	if (!equals(run->header.command, "explore"))
		buffer_printf(&rest, " --budget %.0fs",
			      fmax(LONGER * LEAST_BUDGET * floor(run->seconds / LEAST_BUDGET + 0.5),
				   LEAST_BUDGET));
	command = advice_command(equals(run->header.command, "explore")	   ? "explore"
				 : equals(run->header.command, "optimize") ? "optimize"
									   : "tune",
				 folder, buffer_text(&rest));
	buffer_free(&rest);
	return command;
}

static void add_sources(const struct run *run, struct buffer *command)
{
	static const char *const kept[] = { "function", "entry",   "prepare", "args",	 "inputs",
					    "data",	"returns", "mode",    "memory",	 "no-alias",
					    "cc",	"cflags",  "march",   "optimize" };

	vec_for_each(object, &run->program.objects)
		add_word(command, (*object)->name);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		const char *value = text_map_get(&run->header.settings, kept[i]);

		if (value)
			buffer_printf(command, " --%s", kept[i]);
		if (value && *value)
			add_word(command, value);
	}
}

/* Other compilers and the store need the source, which a run does not hold. */
static bool is_of_sources(const struct run *run)
{
	bool is = !text_map_get(&run->header.settings, "recording");

	vec_for_each(object, &run->program.objects)
		is &= compile_is_source((*object)->name);
	return is;
}

static char *optimize_command(const struct run *run, const char *folder)
{
	size_t length = strlen(folder);
	struct buffer command = { 0 };
	char *output;

	while (length > 1 && folder[length - 1] == '/')
		length--;
	output = xasprintf("%.*s-optimized", (int)length, folder);
	buffer_printf(&command, "ordo optimize");
	if (is_of_sources(run))
		add_sources(run, &command);
	else
		add_word(&command, folder);
	buffer_printf(&command, " -o");
	add_word(&command, output);
	free(output);
	return (char *)command.bytes;
}

static bool has_settled(const struct search_record *search)
{
	double halfway = 0;

	if (!search->progress.count)
		return false;
	vec_for_each(point, &search->progress)
		if (point->seconds <= search->clocks.seconds / 2)
			halfway = point->gain;
	return vec_last(&search->progress)->gain - halfway < SETTLED_GAIN;
}

/* What only the source can change. */
static struct advice finish(const struct run *run, const char *folder, const char *reason)
{
	if (!run_has_winner(run) || !is_of_sources(run) || run->starts.functions.count > 1)
		return (struct advice){ NULL, xstrdup(reason) };
	return (struct advice){ advice_command("keep", folder, ""),
				xasprintf("%s Meanwhile, keep the winner for your builds.",
					  reason) };
}

static struct advice after_optimize(const struct run *run, const char *folder,
				    const struct judgement *best)
{
	if (judgement_is(best, LIMIT_MISPREDICTIONS))
		return finish(run, folder,
			      "More budget will not help: make these branches predictable, or "
			      "write the source without them.");
	if (best->headroom < SMALL_HEADROOM)
		return finish(
			run, folder,
			judgement_is(best, LIMIT_CHAIN)
				? "More budget can hardly help: shorten the chain in the source, "
				  "or run several side by side."
				: "More budget can hardly help: only fewer or cheaper "
				  "instructions can.");
	if (isnan(best->headroom))
		return (struct advice){
			resume_command(run, folder),
			xstrdup("Whether more budget helps is not known; this tries.")
		};
	return (struct advice){
		resume_command(run, folder),
		xstrdup(has_settled(&run->search)
				? "There is room, but the search gained little in its "
				  "second half, so expect little."
				: "There is room, so more budget can help.")
	};
}

struct advice advice_for(const struct run *run, const char *folder, const struct judgement *best)
{
	bool is_search = !equals(run->header.command, "contest") && !run_has(run, RECORD_MERGE);

	if (!best)
		return (struct advice){
			advice_command("explain", folder, ""),
			xstrdup("It finds the limits by experiment, and adds them to the "
				"run. Use the machine that measured it.")
		};
	if (equals(run->explanation.state, "mixed"))
		return (struct advice){ advice_command("explain", folder, " --again"),
					xstrdup("Try when the machine is quieter.") };
	if (is_search && (!run_is_complete(run) || run->verdict.too_noisy))
		return (struct advice){
			resume_command(run, folder),
			xstrdup(run_is_complete(run)
					? "The machine was too noisy to confirm a gain."
					: "The run was cut short.")
		};
	if (judgement_is(best, LIMIT_MEMORY) && best->headroom < 2 * SMALL_HEADROOM)
		return finish(run, folder,
			      "More budget will not help: touch less memory, or in an order that "
			      "the caches can follow.");
	if (equals(run->header.command, "optimize"))
		return after_optimize(run, folder, best);
	return (struct advice){
		optimize_command(run, folder),
		xstrdup(best->headroom < SMALL_HEADROOM || judgement_is(best, LIMIT_MISPREDICTIONS)
				? "More budget for orders can hardly help, but other "
				  "instructions may move the limit."
				: "It searches further, and from other builds too.")
	};
}

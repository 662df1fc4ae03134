// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/explain_source.h"

#include <sys/stat.h>

#include "target/target.h"

static const struct symbol *symbol_named(const struct object *object, const char *name)
{
	vec_for_each(symbol, &object->symbols)
		if (symbol_in_section(symbol) && equals(symbol->name, name) &&
		    symbol->value + symbol->size <= object->sections.at[symbol->section].bytes.size)
			return symbol;
	return NULL;
}

static struct source_map map_of(const struct object *object, const char *name)
{
	const struct symbol *symbol = symbol_named(object, name);

	return symbol ? debug_map_source(object, symbol - object->symbols.at)
		      : (struct source_map){ 0 };
}

static bool have_same_code(const struct object *a, const struct object *b, const char *name)
{
	const struct symbol *left = symbol_named(a, name), *right = symbol_named(b, name);

	return left && right && left->size && left->size == right->size &&
	       !memcmp(a->sections.at[left->section].bytes.bytes + left->value,
		       b->sections.at[right->section].bytes.bytes + right->value, left->size);
}

/* Elsewhere the run's names of files and compilers mean nothing, or something else. */
static bool can_compile(const struct session *session, const char *path)
{
	struct stat status;

	return equals(session->input.run->header.host.name, session->header.host.name) &&
	       compile_is_source(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* `build` names a start, as a compiler and its flags; NULL is the baseline's. */
static struct source_map map_build(const struct session *session, const struct object *object,
				   const char *build)
{
	const struct function *function = session->input.space->input;
	struct compile_options options = session->options.input.compile;
	struct source_map map = map_of(object, function->name);
	size_t length = build ? strcspn(build, " ") : 0;
	struct object *again = NULL;
	char *compiler, *flags;

	if (map.rows.count || !can_compile(session, function->object->name))
		return map;
	compiler = build ? xasprintf("%.*s", (int)length, build) : NULL;
	flags = xasprintf("%s %s -g -w", options.cflags ?: "", build ? build + length : "");
	options.cc = compiler ?: options.cc;
	options.cflags = flags;
	options.quiet = true;
	/* A program's baseline is what its build makes. */
	options.keeps_nothing = session->workload.scene && !build;
	options.is_static &= !options.keeps_nothing;
	if (!compile_file(function->object->name, &options, &again) &&
	    have_same_code(object, again, function->name))
		map = map_of(again, function->name);
	object_free(again);
	free(compiler);
	free(flags);
	return map;
}

static struct source_map follow_origins(const struct source_map *start,
					const struct origins_record *record)
{
	struct source_map map = { 0 };

	vec_for_each(file, &start->files)
		words_add(&map.files, *file);
	for (size_t i = 0;
	     start->rows.count && i < MIN(record->offsets.count, record->origins.count); i++) {
		const struct source_row *row = source_map_find(start, record->origins.at[i]);

		*vec_add(&map.rows) =
			(struct source_row){ record->offsets.at[i], row ? row->file : 0,
					     row ? row->line : 0 };
	}
	return map;
}

static struct source_map copy_map(const struct source_map *map)
{
	struct source_map copy = { 0 };

	vec_for_each(file, &map->files)
		words_add(&copy.files, *file);
	vec_for_each(row, &map->rows)
		vec_push(&copy.rows, *row);
	return copy;
}

/* Some starts are no compiler's, and their names are no commands. */
static bool names_a_compiler(const char *start)
{
	return starts_with(start, "gcc") || starts_with(start, "clang") ||
	       starts_with(start, "g++");
}

static struct source_map map_start(const struct session *session, const struct source_map *baseline)
{
	const struct run *run = session->input.run;
	struct source_map map = { 0 };
	struct object *start = NULL;

	if (!run_has_other_start(run))
		return copy_map(baseline);
	if (run->start.size && !run_read_start(run, run->folder, &start))
		map = names_a_compiler(run->starts.start)
			      ? map_build(session, start, run->starts.start)
			      : map_of(start, session->input.space->input->name);
	object_free(start);
	return map;
}

void sources_find(const struct session *baseline, const struct session *winner,
		  struct sources *sources)
{
	const struct function *function = winner ? winner->input.space->input : NULL;

	*sources =
		(struct sources){ map_build(baseline, baseline->input.space->input->object, NULL) };
	sources->is_fresh = !debug_is_present(baseline->input.space->input->object);
	if (!winner)
		return;
	sources->start = map_start(baseline, &sources->baseline);
	sources->winner = follow_origins(&sources->start, &baseline->input.run->origins);
	if (sources->winner.rows.count || run_has_other_start(baseline->input.run))
		return;
	source_map_free(&sources->winner);
	sources->winner = map_of(function->object, function->name);
}

void sources_free(struct sources *sources)
{
	source_map_free(&sources->baseline);
	source_map_free(&sources->start);
	source_map_free(&sources->winner);
}

static const struct insn *insn_at(const struct function *function, u64 offset)
{
	size_t block = function->blocks.count;

	while (block && function->blocks.at[block - 1].origin > offset)
		block--;
	if (block && offset < function->size)
		vec_for_each(insn, &function->blocks.at[block - 1].insns)
			if (insn->origin == offset)
				return insn;
	return NULL;
}

/* Beyond the function, a recording's code is its memory, so only the kind of instruction is told.
 */
static void cite_outside(const struct runner *runner, const struct stop *stop,
			 struct citation *citation)
{
	struct buffer place = { 0 };

	citation->text = isa.disassemble(&stop->insn, NULL) ?: xstrdup("?");
	if (runner->workload->scene)
		citation->text[strcspn(citation->text, " ")] = 0;
	if (runner->workload->scene || !image_bytes(&runner->linked.image, stop->address))
		buffer_printf(&place, "a callee");
	else
		link_describe_address(&runner->linked, stop->address, &place);
	citation->place = (char *)place.bytes;
}

struct citations citations_of(const struct session *session, const struct itinerary *itinerary,
			      const struct source_map *map)
{
	const struct runner *runner = harness_runner(session->harness);
	const struct function *function = session->input.space->input;
	struct citations citations = { 0 };

	vec_for_each(stop, &itinerary->stops) {
		u64 offset = stop->address - runner->slot.home;
		const struct insn *insn = insn_at(function, offset);
		const struct source_row *row = insn ? source_map_find(map, offset) : NULL;
		struct citation *citation = vec_add(&citations);

		citation->times = (double)stop->visits / itinerary->calls;
		citation->file = row ? xstrdup(map->files.at[row->file]) : NULL;
		citation->line = row ? row->line : 0;
		if (!insn) {
			cite_outside(runner, stop, citation);
			continue;
		}
		citation->text = isa.describe(function, insn);
		citation->place = xasprintf("%s+%#" PRIx64, session->input.function, offset);
	}
	return citations;
}

void citations_free(struct citations *citations)
{
	vec_for_each(citation, citations)
		schema_free(citation_schema(), citation);
	vec_free(citations);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/keep.h"

#include "base/path.h"
#include "emit/assembly.h"
#include "emit/cutting.h"
#include "emit/graft.h"
#include "emit/reach.h"
#include "object/elf.h"
#include "object/provenance.h"
#include "run/run.h"
#include "store/entry.h"
#include "store/key.h"
#include "store/store.h"
#include "target/target.h"
#include "toolchain/compile.h"

struct keeping {
	struct run *run;
	const struct object *baseline;
	const char *function; /* its symbol */
	struct object *winner, *cutting;
	char *store;
	struct entry entry;
	struct buffer text, why_not;
};

static int open_winner(struct keeping *keeping)
{
	const struct run *run = keeping->run;
	struct buffer file;
	u32 symbol;
	int err;

	if (run->starts.functions.count > 1)
		return fail(
			EINVAL,
			"%1$s has several functions; keep each that gained, from %1$s/function-1 on",
			run->folder);
	if (!run_has_winner(run))
		return fail(
			ENOENT,
			"%s has no confirmed gain, so there is nothing to keep; give a finished run "
			"that found one",
			run->folder);
	if (!run->verdict.proof.verdict || !equals(run->verdict.proof.verdict, "equal"))
		return fail(EINVAL, "the winner of %s is not proved; tune it again with this ordo",
			    run->folder);
	err = program_find_function(&run->program, run->header.function, &keeping->baseline,
				    &symbol);
	if (err)
		return err;
	keeping->function = keeping->baseline->symbols.at[symbol].name;
	file = buffer_clone(&run->winner);
	return elf_read(run->folder, &file, &keeping->winner);
}

/* An object that the user brought names its source in a symbol. */
static const char *source_of(const struct object *object)
{
	vec_for_each(symbol, &object->symbols)
		if (symbol->type == STT_FILE && !*provenance_find(object).compiler)
			return symbol->name;
	return object->name;
}

/* From the store's parent, or empty if the source is not below it. */
static char *source_in_project(const struct keeping *keeping)
{
	char *parent = folder_of(keeping->store), *project = realpath(parent, NULL);
	char *source = realpath(source_of(keeping->baseline), NULL);
	bool is_below =
		source && project && starts_with(source, project) && source[strlen(project)] == '/';
	char *path = xstrdup(is_below ? source + strlen(project) + 1 : "");

	free(source);
	free(project);
	free(parent);
	return path;
}

static void list_macros(const struct function *function, struct words *macros)
{
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			struct words own = { 0 };

			isa.extension_macros(isa.extension(insn->bytes, insn->length) ?: "", &own);
			vec_for_each(macro, &own)
				if (!words_have(macros, *macro))
					words_add(macros, *macro);
			words_free(&own);
		}
	}
}

/*
 * A compiler may make the same code with and without an extension that the winner uses, so the key
 * does not show that a build allows it.
 */
static char *list_needs(const struct keeping *keeping)
{
	struct words macros = { 0 };
	struct buffer list = { 0 };
	struct reach old, new;
	size_t given;

	reach_find(keeping->baseline, reach_function(keeping->baseline, keeping->function), &old);
	reach_find(keeping->cutting, reach_function(keeping->cutting, keeping->function), &new);
	list_macros(old.parts.at[0].function, &macros);
	given = macros.count;
	vec_for_each(part, &new.parts)
		if (part->function)
			list_macros(part->function, &macros);
	for (size_t i = given; i < macros.count; i++)
		buffer_printf(&list, "%s%s", list.size ? " " : "", macros.at[i]);
	reach_free(&old);
	reach_free(&new);
	words_free(&macros);
	return list.bytes ? (char *)list.bytes : xstrdup("");
}

static void describe(struct keeping *keeping)
{
	const struct verdict_record *verdict = &keeping->run->verdict;
	const struct host *host = &keeping->run->header.host;
	const struct object *baseline = keeping->baseline;
	struct provenance made = provenance_find(baseline);
	char **fields = keeping->entry.fields;

	fields[ENTRY_FUNCTION] = xstrdup(keeping->function);
	fields[ENTRY_SOURCE] = source_in_project(keeping);
	fields[ENTRY_COMPILER] = *made.version ? xasprintf("%s: %s", made.version, made.flags)
					       : xstrdup(provenance_comment(baseline));
	fields[ENTRY_CPU] = xstrdup(host->cpu);
	fields[ENTRY_MODEL] = xasprintf("family%u-model%u", host->family, host->model);
	fields[ENTRY_GAIN] = xasprintf("%.1f%% (%.1f%% to %.1f%%)", 100 * verdict->gain,
				       100 * verdict->gain_low, 100 * verdict->gain_high);
	fields[ENTRY_PROOF] = xasprintf("%s to %s", verdict->proof.verdict, verdict->proof.against);
	fields[ENTRY_PROMISES] = object_find_section(baseline, SIGNATURE_SECTION)
					 ? key_promises(baseline, keeping->function)
					 : xstrdup("");
	fields[ENTRY_NEEDS] = list_needs(keeping);
}

/* Does what a build will do with the text, which must give the very code that was proved. */
static bool comes_back(struct keeping *keeping)
{
	struct object *cutting = NULL, *grafted = NULL;
	char *proved = NULL, *rebuilt = NULL;
	struct entry entry;
	bool is_same;

	if (!entry_parse("the new entry", &keeping->text, &entry) &&
	    !compile_assembly("the new entry", buffer_text(&entry.assembly), &cutting))
		grafted = graft_cutting(keeping->baseline, cutting, keeping->function,
					&keeping->why_not);
	if (grafted) {
		proved = key_of(keeping->winner, keeping->function, &keeping->why_not);
		rebuilt = proved ? key_of(grafted, keeping->function, &keeping->why_not) : NULL;
	}
	is_same = rebuilt && equals(proved, rebuilt);
	if (!is_same && !keeping->why_not.size)
		buffer_printf(&keeping->why_not, "its text does not give the proved code back");
	free(proved);
	free(rebuilt);
	object_free(grafted);
	object_free(cutting);
	entry_free(&entry);
	return is_same;
}

static int cannot_keep(const struct keeping *keeping)
{
	return fail(ENOTSUP, "cannot keep '%s' of %s: %s", keeping->function, keeping->run->folder,
		    buffer_text(&keeping->why_not));
}

static int make_entry(struct keeping *keeping)
{
	struct entry *entry = &keeping->entry;
	int err;

	entry->fields[ENTRY_KEY] = key_of(keeping->baseline, keeping->function, &keeping->why_not);
	if (entry->fields[ENTRY_KEY])
		keeping->cutting =
			cutting_take(keeping->baseline, keeping->winner, keeping->function,
				     KIN_DESCENDANT, &keeping->why_not);
	if (!keeping->cutting)
		return cannot_keep(keeping);
	describe(keeping);
	err = assembly_print(keeping->cutting, &entry->assembly);
	if (err)
		return err;
	entry_print(entry, &keeping->text);
	return comes_back(keeping) ? 0 : cannot_keep(keeping);
}

static int write_entry(const struct keeping *keeping, char **path)
{
	char *folder = store_folder_for(keeping->store, source_of(keeping->baseline));
	char *name = entry_file_name(&keeping->entry);
	int err;

	*path = xasprintf("%s/%s", folder, name);
	err = make_folders(folder) ?: buffer_write_file(&keeping->text, *path, 0666);
	free(name);
	free(folder);
	return err;
}

int keep_run(const char *folder, char **path)
{
	struct keeping keeping = { .store = store_find() ?: xstrdup(STORE_NAME) };
	int err = run_open(folder, &keeping.run);

	*path = NULL;
	err = err ?: open_winner(&keeping);
	err = err ?: make_entry(&keeping);
	err = err ?: write_entry(&keeping, path);
	entry_free(&keeping.entry);
	buffer_free(&keeping.text);
	buffer_free(&keeping.why_not);
	object_free(keeping.cutting);
	object_free(keeping.winner);
	run_free(keeping.run);
	free(keeping.store);
	return err;
}

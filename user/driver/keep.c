// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/keep.h"

#include "base/path.h"
#include "binary/unlink.h"
#include "driver/winner.h"
#include "emit/assembly.h"
#include "emit/dispatch.h"
#include "emit/graft.h"
#include "emit/reach.h"
#include "object/provenance.h"
#include "store/entry.h"
#include "store/key.h"
#include "store/store.h"
#include "target/target.h"
#include "toolchain/compile.h"

struct keeping {
	struct winner winner;
	const char *store, *source;
	struct entry entry;
	struct buffer text, why_not;
};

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
	char *source = realpath(keeping->source, NULL);
	bool is_below =
		source && project && starts_with(source, project) && source[strlen(project)] == '/';
	char *path = xstrdup(is_below ? source + strlen(project) + 1 : "");

	free(source);
	free(project);
	free(parent);
	return path;
}

/* Told apart as where no flag allows any, so that one instruction does not vouch for its kin. */
static void list_extensions(const struct part *part, struct words *extensions)
{
	if (!part->function)
		return;
	vec_for_each(block, &part->function->blocks) {
		vec_for_each(insn, &block->insns) {
			const char *extension =
				isa.excluded_extension(insn->bytes, insn->length, "");

			if (extension && !words_have(extensions, extension))
				words_add(extensions, extension);
		}
	}
}

/*
 * A compiler may make the same code with and without an extension that the winner uses, so the key
 * does not show that a build allows it.
 */
static char *list_needs(const struct winner *winner)
{
	struct words extensions = { 0 }, macros = { 0 };
	struct buffer list = { 0 };
	struct reach old, new;
	size_t given;

	reach_find(winner->baseline, reach_function(winner->baseline, winner->function), &old);
	reach_find(winner->cutting, reach_function(winner->cutting, winner->function), &new);
	list_extensions(old.parts.at, &extensions);
	given = extensions.count;
	vec_for_each(part, &new.parts)
		list_extensions(part, &extensions);
	for (size_t i = given; i < extensions.count; i++)
		isa.extension_macros(extensions.at[i], &macros);
	vec_for_each(macro, &macros)
		buffer_printf(&list, "%s%s", list.size ? " " : "", *macro);
	words_free(&extensions);
	reach_free(&old);
	reach_free(&new);
	words_free(&macros);
	return list.bytes ? (char *)list.bytes : xstrdup("");
}

static void describe(struct keeping *keeping)
{
	const struct verdict_record *verdict = &keeping->winner.run->verdict;
	const struct host *host = &keeping->winner.run->header.host;
	const struct object *baseline = keeping->winner.baseline;
	struct provenance made = provenance_find(baseline);
	char **fields = keeping->entry.fields;

	fields[ENTRY_FUNCTION] = xstrdup(keeping->winner.function);
	fields[ENTRY_SOURCE] = source_in_project(keeping);
	fields[ENTRY_COMPILER] = *made.version ? xasprintf("%s: %s", made.version, made.flags)
					       : xstrdup(provenance_comment(baseline));
	fields[ENTRY_CPU] = xstrdup(host->cpu);
	fields[ENTRY_MODEL] = xasprintf(MODEL_FORMAT, host->family, host->model);
	fields[ENTRY_GAIN] = xasprintf("%.1f%% (%.1f%% to %.1f%%)", 100 * verdict->gain,
				       100 * verdict->gain_low, 100 * verdict->gain_high);
	fields[ENTRY_PROOF] = xasprintf("%s to %s", verdict->proof.verdict, verdict->proof.against);
	fields[ENTRY_KEY] = xstrdup(keeping->winner.key);
	fields[ENTRY_PROMISES] = xstrdup(keeping->winner.promises);
	fields[ENTRY_NEEDS] = list_needs(&keeping->winner);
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
		grafted = graft_cutting(keeping->winner.baseline, cutting, keeping->winner.function,
					&keeping->why_not);
	if (grafted) {
		proved = key_of(keeping->winner.unit, keeping->winner.function, &keeping->why_not);
		rebuilt = proved ? key_of(grafted, keeping->winner.function, &keeping->why_not)
				 : NULL;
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

static int make_entry(struct keeping *keeping)
{
	struct entry *entry = &keeping->entry;
	int err;

	if (object_find_section(keeping->winner.baseline, UNLINKED_SECTION))
		return fail(EINVAL,
			    "%s has machine code without its source, which no build could use; "
			    "build with 'ordo cc', or give --patch to 'ordo optimize'",
			    keeping->winner.run->folder);
	if (!keeping->winner.cutting)
		return fail(
			ENOENT,
			"%s has no confirmed gain, so there is nothing to keep; give a finished run "
			"that found one",
			keeping->winner.run->folder);
	describe(keeping);
	err = assembly_print(keeping->winner.cutting, &entry->assembly);
	if (err)
		return err;
	entry_print(entry, &keeping->text);
	return comes_back(keeping) ? 0 : winner_refuse(&keeping->winner, &keeping->why_not);
}

static int write_entry(const struct keeping *keeping, char **path)
{
	char *folder = store_folder_for(keeping->store, keeping->source);
	char *name = entry_file_name(&keeping->entry);
	int err;

	*path = xasprintf("%s/%s", folder, name);
	err = make_folders(folder) ?: buffer_write_file(&keeping->text, *path, 0666);
	free(name);
	free(folder);
	return err;
}

int keep_run_for(const char *folder, const char *store, const char *source, char **path)
{
	struct keeping keeping = { .store = store };
	int err = winner_open(folder, &keeping.winner);

	*path = NULL;
	if (!err)
		keeping.source = source ?: source_of(keeping.winner.baseline);
	err = err ?: make_entry(&keeping);
	err = err ?: write_entry(&keeping, path);
	entry_free(&keeping.entry);
	buffer_free(&keeping.text);
	buffer_free(&keeping.why_not);
	winner_close(&keeping.winner);
	return err;
}

int keep_run(const char *folder, char **path)
{
	char *store = store_find() ?: xstrdup(STORE_NAME);
	int err = keep_run_for(folder, store, NULL, path);

	free(store);
	return err;
}

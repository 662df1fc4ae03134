// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The function becomes a jump through a local ifunc. Were it the ifunc itself, linkers would give
 * it one address in code and another in data, and its callers in the unit would have to change.
 */
#include "emit/dispatch.h"

#include "emit/cutting.h"
#include "emit/graft.h"
#include "emit/reach.h"
#include "object/provenance.h"
#include "target/dispatch.h"
#include "toolchain/compile.h"

/* What names the function goes on meaning the function, and all else means the version. */
static bool is_ambiguous(const struct reach *reach, const struct part *part,
			 const struct reference *reference)
{
	const struct symbol *used = &reach->object->symbols.at[reference->relocation.symbol];
	bool is_entry = reach_offset(reach, reference) + reference->bias == 0;

	if (reference->part)
		return false;
	if (used == reach->parts.at[0].symbol)
		return !is_entry;
	return is_entry && part->function && reference->use != REFERENCE_CALL;
}

static bool can_stand_apart(const struct object *cutting, const char *name, struct buffer *why_not)
{
	struct reach reach;
	bool is_clear = true;

	reach_find(cutting, reach_function(cutting, name), &reach);
	vec_for_each(part, &reach.parts)
		vec_for_each(reference, &part->references)
			is_clear &= !is_ambiguous(&reach, part, reference);
	reach_free(&reach);
	return is_clear || refuse(why_not, "it takes its own address without a relocation, so its "
					   "versions would differ in it; make it global");
}

static void list_extensions(const struct object *cutting, const char *name,
			    struct words *extensions)
{
	struct reach reach;

	reach_find(cutting, reach_function(cutting, name), &reach);
	vec_for_each(part, &reach.parts)
		part_list_extensions(part, extensions);
	reach_free(&reach);
}

/* The resolver need not test for what the compiler's code counts on as well. */
static bool is_detectable(const struct object *host, const struct object *cutting, const char *name,
			  struct buffer *why_not)
{
	struct words given = { 0 }, used = { 0 };
	bool is = true;

	list_extensions(host, name, &given);
	list_extensions(cutting, name, &used);
	vec_for_each(extension, &used)
		if (is && !dispatch_can_detect(*extension) && !words_have(&given, *extension))
			is = refuse(why_not, "it needs %s, for which ordo has no test", *extension);
	words_free(&given);
	words_free(&used);
	return is;
}

bool dispatch_accepts(const struct object *host, const struct object *cutting, const char *name,
		      struct buffer *why_not)
{
	return graft_is_possible(host, cutting, name, why_not) &&
	       can_stand_apart(cutting, name, why_not) &&
	       is_detectable(host, cutting, name, why_not);
}

/* What follows the function's name and a dot. The one after the last is the compiler's code. */
static char *suffix_of(const struct tuned_versions *versions, size_t index)
{
	if (index == versions->count)
		return xstrdup("default");
	return xasprintf("family%u_model%u", versions->at[index].family, versions->at[index].model);
}

static void rename_symbols(struct object *chooser, const char *name,
			   const struct tuned_versions *versions)
{
	vec_for_each(symbol, &chooser->symbols) {
		char *old = symbol->name, *suffix = NULL;
		u64 index;

		if (symbol->type == STT_SECTION || symbol->type == STT_FILE || !*old)
			continue;
		if (starts_with(old, DISPATCH_VERSION) &&
		    parse_unsigned(old + strlen(DISPATCH_VERSION), &index))
			suffix = suffix_of(versions, index);
		symbol->name = equals(old, DISPATCH_ENTRY)
				       ? xstrdup(name)
				       : xasprintf("%s.%s", name, suffix ?: old);
		free(suffix);
		free(old);
	}
}

/* A cutting of the jump, with the resolver. */
static struct object *make_chooser(const struct object *host, const char *name,
				   const struct tuned_versions *versions)
{
	VEC(struct dispatch_condition) conditions = { 0 };
	struct object *chooser = NULL;
	struct buffer text = { 0 };

	vec_for_each(version, versions) {
		*vec_add(&conditions) =
			(struct dispatch_condition){ version->brand, version->family,
						     version->model };
		list_extensions(version->cutting, name, &vec_last(&conditions)->extensions);
	}
	dispatch_print(conditions.at, conditions.count, provenance_protections(host), &text);
	if (!compile_assembly("the resolver", buffer_text(&text), &chooser))
		rename_symbols(chooser, name, versions);
	vec_for_each(condition, &conditions)
		words_free(&condition->extensions);
	vec_free(&conditions);
	buffer_free(&text);
	return chooser;
}

static struct object *add_versions(const struct object *unit, const char *name,
				   const struct tuned_versions *versions,
				   const struct object *fallback, struct buffer *why_not)
{
	struct object *object = object_clone(unit);

	for (size_t i = 0; object && i <= versions->count; i++) {
		char *suffix = suffix_of(versions, i);
		struct object *grown = graft_beside(
			object, i < versions->count ? versions->at[i].cutting : fallback, name,
			suffix, why_not);

		object_free(object);
		object = grown;
		free(suffix);
	}
	return object;
}

struct object *dispatch_graft(const struct object *unit, const struct object *host,
			      const char *name, const struct tuned_versions *versions,
			      struct buffer *why_not)
{
	struct object *fallback = cutting_take(host, host, name, KIN_DESCENDANT, why_not);
	struct object *chooser = make_chooser(host, name, versions), *grown = NULL, *done = NULL;

	if (!chooser)
		buffer_printf(why_not, "its resolver cannot be assembled");
	else if (fallback && can_stand_apart(fallback, name, why_not))
		grown = add_versions(unit, name, versions, fallback, why_not);
	if (grown)
		done = graft_forwarder(grown, chooser, name, why_not);
	if (done)
		done->os_abi = ELFOSABI_GNU;
	object_free(grown);
	object_free(chooser);
	object_free(fallback);
	return done;
}

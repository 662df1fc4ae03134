// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Both builds come from one source. So if the host's function does not lead to some constant or
 * function, its address does not escape from there, and nobody can tell a copy from the original.
 */
#include "emit/counterpart.h"

#include <ctype.h>
#include <fnmatch.h>

#include "emit/convention.h"
#include "object/provenance.h"
#include "target/target.h"

/* What a compiler may call of its own accord, and every program can link to. */
static bool is_always_linked(const char *name)
{
	static const char *const patterns[] = {
		"memcpy",	  "memmove",	    "memset",	     "memcmp",
		"bcmp",		  "memchr",	    "strlen",	     "__stack_chk_fail",
		"__tls_get_addr", "_Unwind_Resume", "__popcount?i2", "__*divti3",
		"__*modti3",	  "__*divmodti4",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static bool is_for_fixed_address(const struct object *object)
{
	return provenance_has_flag(object, "-fno-pie") || provenance_has_flag(object, "-fno-PIE") ||
	       provenance_has_flag(object, "-fno-pic") || provenance_has_flag(object, "-fno-PIC");
}

static bool is_for_executable(const struct object *object)
{
	return (provenance_has_flag(object, "-fPIE") || provenance_has_flag(object, "-fpie") ||
		is_for_fixed_address(object)) &&
	       !provenance_has_flag(object, "-fPIC") && !provenance_has_flag(object, "-fpic");
}

static bool is_interposable(const struct symbol *symbol)
{
	return symbol->binding != STB_LOCAL && symbol->visibility == STV_DEFAULT;
}

static bool is_short_address(const struct relocation_type *type)
{
	return type->base == BASE_SYMBOL && !type->is_relative && type->size < sizeof(u64);
}

/* Whether the host's code has a relocation of this sort, to `symbol` if that is given. */
static bool has_alike(const struct object *host, const struct relocation_type *wanted,
		      const struct symbol *symbol)
{
	vec_for_each(section, &host->sections) {
		vec_for_each(relocation, &section->relocations) {
			const struct relocation_type *type = isa.relocation_type(relocation->type);

			if (section_is_code(section) && type->base == wanted->base &&
			    is_short_address(type) == is_short_address(wanted) &&
			    (!symbol || (symbol == &host->symbols.at[relocation->symbol] &&
					 !isa.is_branch_relocation(section, relocation))))
				return true;
		}
	}
	return false;
}

/* Whether a program or library that can hold the host can also hold this reference. */
static bool is_linkable(const struct builds *builds, const struct reference *reference,
			const char *name)
{
	const struct relocation_type *type = isa.relocation_type(reference->relocation.type);
	const struct object *host = builds->host.object;
	const struct symbol *symbol = name ? reach_symbol(host, name) : NULL;
	bool is_thread_local =
		type->base == BASE_THREAD_OFFSET || type->base == BASE_THREAD_OFFSET_ENTRY;

	if (type->base == BASE_UNSUPPORTED)
		return refuse(builds->why_not, "it has a relocation of type %s",
			      type->name ?: "unknown");
	if (!type->size || builds->is_descendant)
		return true;
	if (is_short_address(type))
		return has_alike(host, type, NULL) ||
		       (is_for_fixed_address(host) && is_for_executable(host)) ||
		       refuse(builds->why_not,
			      "it is not position-independent, as the unit may be");
	if (is_for_executable(host))
		return true;
	if (is_thread_local && !has_alike(host, type, NULL))
		return refuse(builds->why_not,
			      "it finds thread-local data in a way that a library may not");
	if (type->base == BASE_SYMBOL && type->is_relative && reference->use != REFERENCE_CALL &&
	    symbol && is_interposable(symbol) && !has_alike(host, type, symbol))
		return refuse(builds->why_not,
			      "it refers to '%s' directly, which a shared library may not", name);
	return true;
}

/*
 * A static's name in the source, after a dot if it is a function's own: gcc calls that "n.0", and
 * clang "f.n". NULL for the pieces that clang splits a variable into. The caller frees it.
 */
static char *source_name(const struct object *object, const struct symbol *symbol)
{
	const char *name = symbol->name, *dot = strchr(name, '.');

	if (!dot)
		return xstrdup(name);
	if (strchr(dot + 1, '.') || !isdigit((u8)dot[1]) != !provenance_is_gcc(object))
		return NULL;
	return provenance_is_gcc(object) ? xasprintf(".%.*s", (int)(dot - name), name)
					 : xstrdup(dot);
}

static bool is_static_data(const struct part *part)
{
	return part->kind >= PART_CONSTANT && part->symbol && part->symbol->binding == STB_LOCAL;
}

/* The only static data in a reach with that name in the source, or NULL. */
static const struct part *only_namesake(const struct reach *reach, const char *name)
{
	const struct part *found = NULL;
	int count = 0;

	vec_for_each(part, &reach->parts) {
		char *own = is_static_data(part) ? source_name(reach->object, part->symbol) : NULL;

		if (own && name && equals(own, name)) {
			found = part;
			count++;
		}
		free(own);
	}
	return count == 1 ? found : NULL;
}

static const struct part *namesake(const struct reach *from, const struct part *part,
				   const struct reach *in)
{
	char *name = source_name(from->object, part->symbol);
	const struct part *found = only_namesake(from, name) ? only_namesake(in, name) : NULL;

	free(name);
	return found;
}

static u8 byte_of(const struct section *section, u64 offset)
{
	return offset < section->bytes.size ? section->bytes.bytes[offset] : 0;
}

/* The same size and first value, with pointers in the same places. */
static bool look_alike(const struct builds *builds, const struct part *ours,
		       const struct part *theirs)
{
	const struct section *a = &builds->host.object->sections.at[ours->section];
	const struct section *b = &builds->donor.object->sections.at[theirs->section];

	if (ours->size != theirs->size || ((a->flags ^ b->flags) & SHF_TLS))
		return false;
	for (u64 i = 0; i < ours->size && (a->bytes.size || b->bytes.size); i++)
		if (byte_of(a, ours->start + i) != byte_of(b, theirs->start + i) ||
		    !section_relocation_at(a, ours->start + i) !=
			    !section_relocation_at(b, theirs->start + i))
			return false;
	return true;
}

static bool find_variable(const struct builds *builds, const struct part *part, const char **name)
{
	const struct part *own;

	if (!part->symbol)
		return refuse(builds->why_not, "it uses writable data without a name");
	own = namesake(&builds->donor, part, &builds->host);
	if (!own || !look_alike(builds, own, part))
		return refuse(builds->why_not,
			      "the two builds do not keep the static variable '%s' alike",
			      part->symbol->name);
	if (part->size == 1 &&
	    !(provenance_is_gcc(builds->host.object) && provenance_is_gcc(builds->donor.object)))
		return refuse(builds->why_not,
			      "clang may have shrunk the static variable '%s' to a flag",
			      part->symbol->name);
	*name = own->symbol->name;
	return true;
}

static bool find_constant(const struct builds *builds, const struct part *part, const char **name)
{
	const struct part *own =
		part->symbol ? namesake(&builds->donor, part, &builds->host) : NULL;

	if (own && look_alike(builds, own, part)) {
		*name = own->symbol->name;
		return true;
	}
	/* One that only loads lead to has no address to compare. */
	vec_for_each(other, &builds->host.parts)
		if (part->symbol && (part->uses & REFERENCE_ADDRESS) && is_static_data(other) &&
		    (other == own || (look_alike(builds, other, part) &&
				      !namesake(&builds->host, other, &builds->donor))))
			return refuse(builds->why_not,
				      "the constant '%s' may or may not be the unit's '%s'",
				      part->symbol->name, other->symbol->name);
	return true;
}

/* Calls go to a copy, which keeps whatever convention the donor made up. */
static void find_static_function(const struct builds *builds, const struct reference *reference,
				 const char **name)
{
	const char *its_name = builds->donor.parts.at[reference->part].function->name;
	const struct part *own =
		reach_part(&builds->host, reach_function(builds->host.object, its_name));

	if (reference->use != REFERENCE_CALL && own && (own->uses & REFERENCE_ADDRESS))
		*name = its_name;
}

/* Whether the donor's calls of a global function would do for the host's version of it. */
static bool can_call(const struct builds *builds, const char *name)
{
	const struct symbol *ours = reach_function(builds->host.object, name);
	const struct symbol *theirs = reach_function(builds->donor.object, name);
	struct reach host, donor;
	bool can;

	if (!ours || !theirs)
		return true;
	reach_find(builds->host.object, ours, &host);
	reach_find(builds->donor.object, theirs, &donor);
	/* Of two functions with the same code, gcc makes either a jump to the other. */
	if (host.problem || donor.problem)
		can = refuse(builds->why_not, "'%s' %s", name, host.problem ?: donor.problem);
	else if (reach_part(&host, builds->host.parts.at[0].symbol) &&
		 !reach_part(&donor, builds->donor.parts.at[0].symbol))
		can = refuse(builds->why_not, "it calls '%s', which the unit has merged with it",
			     name);
	else
		can = convention_suits_callers(&donor, &host, builds->why_not);
	reach_free(&host);
	reach_free(&donor);
	return can;
}

static bool find_global(const struct builds *builds, const struct reference *reference,
			const struct symbol *symbol, const char **name)
{
	const struct part *part = &builds->donor.parts.at[reference->part];
	const struct symbol *own = reach_symbol(builds->host.object, symbol->name);

	if (own ? own->binding != STB_LOCAL : is_always_linked(symbol->name)) {
		*name = symbol->name;
		return !own || reference->use != REFERENCE_CALL || builds->is_descendant ||
		       can_call(builds, symbol->name);
	}
	/* Such as an inline function, of which the host needed no copy. */
	if (!own && (part->kind == PART_FUNCTION || part->kind == PART_CONSTANT))
		return true;
	return refuse(builds->why_not, "it needs '%s', which the unit does not", symbol->name);
}

static bool is_piece_of_function(const struct part *part)
{
	return part->function && strstr(part->function->name, ".cold");
}

static bool find_name(const struct builds *builds, const struct reference *reference,
		      const char **name)
{
	const struct part *part = &builds->donor.parts.at[reference->part];
	const struct symbol *used = &builds->donor.object->symbols.at[reference->relocation.symbol];
	const struct symbol *symbol = used->binding != STB_LOCAL ? used : part->symbol;
	bool is_global = symbol && symbol->binding != STB_LOCAL;

	if (reference->is_vague)
		return refuse(
			builds->why_not,
			"it refers to a place in %s, which holds several things; compile with "
			"-ffunction-sections -fdata-sections",
			builds->donor.object->sections.at[part->section].name);
	if (!reference->part && used->binding != STB_LOCAL)
		*name = builds->host.parts.at[0].symbol->name;
	if (!reference->part || is_piece_of_function(part))
		return true;
	/* A call by a local alias is one that no other library may take over. */
	if (is_global && symbol != used && reference->use == REFERENCE_CALL)
		return true;
	if (is_global)
		return find_global(builds, reference, symbol, name);
	if (builds->is_descendant && symbol && reach_symbol(builds->host.object, symbol->name))
		*name = symbol->name;
	else if (part->function)
		find_static_function(builds, reference, name);
	else if (part->kind == PART_OUTSIDE)
		return refuse(builds->why_not, "it uses '%s', which is neither code nor data",
			      used->name);
	else
		return (part->kind == PART_VARIABLE ? find_variable : find_constant)(builds, part,
										     name);
	return true;
}

bool counterpart_find(const struct builds *builds, const struct reference *reference,
		      const char **name)
{
	*name = NULL;
	return find_name(builds, reference, name) && is_linkable(builds, reference, *name);
}

/* A compiler that finds no reader of a variable drops the stores, though the other has one. */
static bool covers_variable(const struct builds *builds, const struct part *part)
{
	const struct part *theirs;

	if (part->kind != PART_VARIABLE || !is_static_data(part) || part->uses == REFERENCE_LOAD)
		return true;
	theirs = namesake(&builds->host, part, &builds->donor);
	return (theirs && look_alike(builds, part, theirs)) ||
	       refuse(builds->why_not, "the two builds do not keep the static variable '%s' alike",
		      part->symbol->name);
}

static bool covers_call(const struct builds *builds, const struct part *part)
{
	if (part->kind != PART_FUNCTION || !part->symbol || part->symbol->binding != STB_GLOBAL ||
	    !is_interposable(part->symbol) || is_for_executable(builds->host.object) ||
	    reach_part(&builds->donor, reach_symbol(builds->donor.object, part->symbol->name)))
		return true;
	return refuse(builds->why_not, "it inlines '%s', which another library may replace",
		      part->symbol->name);
}

static bool covers_alias(const struct builds *builds, const struct symbol *symbol)
{
	const struct part *ours = builds->host.parts.at, *theirs = builds->donor.parts.at;

	if (symbol->type != STT_FUNC || symbol->section != ours->section ||
	    symbol->value != ours->start || ends_with(symbol->name, ".localalias") ||
	    starts_with(symbol->name, ".L") ||
	    reach_part(&builds->donor, reach_symbol(builds->donor.object, symbol->name)) == theirs)
		return true;
	return refuse(builds->why_not, "the unit has merged it with '%s'", symbol->name);
}

bool counterpart_covers_host(const struct builds *builds)
{
	vec_for_each(part, &builds->host.parts)
		if (!covers_variable(builds, part) || !covers_call(builds, part))
			return false;
	vec_for_each(symbol, &builds->host.object->symbols)
		if (!covers_alias(builds, symbol))
			return false;
	return true;
}

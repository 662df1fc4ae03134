// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/signature.h"

#include <stdio.h>

#include "base/words.h"
#include "object/object.h"

static const char *const type_names[TYPE_COUNT][6] = {
	[TYPE_UNKNOWN] = { "unknown" },
	[TYPE_VOID] = { "void" },
	[TYPE_I8] = { "i8", "u8", "char", "bool" },
	[TYPE_I16] = { "i16", "u16", "short" },
	[TYPE_I32] = { "i32", "u32", "int", "unsigned" },
	[TYPE_I64] = { "i64", "u64", "long", "ptr", "pointer", "size_t" },
	[TYPE_I128] = { "i128", "u128" },
	[TYPE_F32] = { "f32", "float" },
	[TYPE_F64] = { "f64", "double" },
	[TYPE_F80] = { "f80", "long double" },
	[TYPE_VECTOR] = { "vector" },
};

const char *value_type_name(enum value_type type)
{
	return type_names[type][0];
}

enum value_type value_type_parse(const char *name)
{
	for (int type = 0; type < TYPE_COUNT; type++)
		for (size_t i = 0; i < ARRAY_SIZE(type_names[0]) && type_names[type][i]; i++)
			if (equals(name, type_names[type][i]))
				return type;
	return TYPE_UNKNOWN;
}

enum letter {
	ORDERED_MEMORY = 'o',
	CUSTOM_CONVENTION = 'c',
	PLAIN_CALLEES = 'p',
	IN_BOUNDS = 'b',
	MARKED_USED = 'u',
	NARROW_PARAMETER = 'n',
	AVOIDS_VECTORS = 'g',
	STATES_PROMISES = 's', /* ordo 1.0 wrote only the first two */
};

void signature_print(const struct signature *signature, const char *name, struct buffer *lines)
{
	buffer_printf(lines, "%s\t%s\t%c", value_type_name(signature->returns),
		      signature->parameters, STATES_PROMISES);
	buffer_append(lines, &(char){ ORDERED_MEMORY }, signature->ordered_memory);
	buffer_append(lines, &(char){ CUSTOM_CONVENTION }, signature->custom_convention);
	buffer_append(lines, &(char){ PLAIN_CALLEES }, signature->plain_callees);
	buffer_append(lines, &(char){ IN_BOUNDS }, signature->in_bounds);
	buffer_append(lines, &(char){ MARKED_USED }, signature->is_marked_used);
	buffer_append(lines, &(char){ NARROW_PARAMETER }, signature->has_narrow_parameter);
	buffer_append(lines, &(char){ AVOIDS_VECTORS }, signature->avoids_vectors);
	buffer_printf(lines, "\t%s\n", name);
}

void signature_print_reserved(const char *registers, struct buffer *lines)
{
	buffer_printf(lines, "reserved\t%s\n", registers);
}

struct reading {
	struct signature own, all;
	struct buffer reserved;
	bool has_reserved, states_promises;
};

static void read_fields(char *const *fields, struct signature *signature)
{
	signature->known = true;
	signature->returns = value_type_parse(fields[0]);
	snprintf(signature->parameters, sizeof(signature->parameters), "%s", fields[1]);
	signature->ordered_memory |= strchr(fields[2], ORDERED_MEMORY) != NULL;
	signature->custom_convention |= strchr(fields[2], CUSTOM_CONVENTION) != NULL;
	signature->avoids_vectors |= strchr(fields[2], AVOIDS_VECTORS) != NULL;
	signature->plain_callees = strchr(fields[2], PLAIN_CALLEES);
	signature->in_bounds = strchr(fields[2], IN_BOUNDS);
	signature->is_marked_used = strchr(fields[2], MARKED_USED);
	signature->has_narrow_parameter = strchr(fields[2], NARROW_PARAMETER);
}

static void read_line(const char *line, const char *name, struct reading *reading)
{
	struct words fields = { 0 };

	words_split(&fields, line, '\t');
	if (fields.count == 2 && equals(fields.at[0], "reserved")) {
		reading->has_reserved = true;
		buffer_printf(&reading->reserved, "%s%s",
			      reading->reserved.size && *fields.at[1] ? "," : "", fields.at[1]);
	} else if (fields.count == 4) {
		reading->states_promises |= strchr(fields.at[2], STATES_PROMISES) != NULL;
		if (equals(fields.at[3], SIGNATURE_OF_ALL))
			read_fields(fields.at, &reading->all);
		else if (equals(fields.at[3], name))
			read_fields(fields.at, &reading->own);
	}
	words_free(&fields);
}

static struct signature conclude(const struct reading *reading)
{
	struct signature signature = reading->own;

	if (!signature.known) {
		signature.plain_callees = reading->all.plain_callees;
		signature.in_bounds = reading->all.in_bounds;
	}
	signature.ordered_memory |= reading->all.ordered_memory;
	signature.custom_convention |= reading->all.custom_convention;
	signature.avoids_vectors |= reading->all.avoids_vectors;
	signature.plain_callees &= !reading->all.custom_convention;
	signature.knows_reserved =
		reading->has_reserved && reading->reserved.size < sizeof(signature.reserved);
	if (signature.knows_reserved)
		memcpy(signature.reserved, buffer_text(&reading->reserved), reading->reserved.size);
	/* The ranks in a run of ordo 1.0 mean something only under what that version assumed. */
	if (!reading->states_promises)
		signature.plain_callees = signature.in_bounds = signature.knows_reserved = true;
	return signature;
}

struct signature signature_parse(const char *text, const char *name)
{
	struct reading reading = { 0 };
	struct signature signature;
	struct words lines = { 0 };

	words_split(&lines, text, '\n');
	vec_for_each(line, &lines)
		read_line(*line, name, &reading);
	signature = conclude(&reading);
	buffer_free(&reading.reserved);
	words_free(&lines);
	return signature;
}

struct signature signature_find(const struct object *object, const char *name)
{
	const struct section *section = object_find_section(object, SIGNATURE_SECTION);

	return section ? signature_parse(buffer_text(&section->bytes), name)
		       : (struct signature){ 0 };
}

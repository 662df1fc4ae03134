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

static void read_line(const char *line, const char *name, struct signature *signature)
{
	struct words fields = { 0 };

	words_split(&fields, line, '\t');
	if (fields.count == 4 && equals(fields.at[3], name)) {
		signature->known = true;
		signature->returns = value_type_parse(fields.at[0]);
		snprintf(signature->parameters, sizeof(signature->parameters), "%s", fields.at[1]);
		signature->custom_convention = strchr(fields.at[2], 'c');
	}
	if (fields.count == 4 && (equals(fields.at[3], name) || equals(fields.at[3], "*")))
		signature->ordered_memory |= strchr(fields.at[2], 'o') != NULL;
	words_free(&fields);
}

struct signature signature_find(const struct object *object, const char *name)
{
	const struct section *section = object_find_section(object, SIGNATURE_SECTION);
	struct signature signature = { 0 };
	struct words lines = { 0 };

	if (section)
		words_split(&lines, buffer_text(&section->bytes), '\n');
	vec_for_each(line, &lines)
		read_line(*line, name, &signature);
	words_free(&lines);
	return signature;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "emit/emit.h"

#include <ctype.h>

#include "object/elf.h"
#include "emit/assembly.h"
#include "emit/splice.h"
#include "target/target.h"

void emit_mention_ir(const struct object *object)
{
	vec_for_each(section, &object->sections) {
		if (!section_is_ir(section))
			continue;
		notice("%s also holds IR for link-time optimisation (LTO), which is left out, since "
		       "the linker would compile the old code from it",
		       object->name);
		return;
	}
}

struct object *emit_place(const struct function *function, u32 block, u32 placement)
{
	struct code code = { 0 };
	struct object *object;

	isa.layout(function, &code);
	object = splice_function(function, &code, isa.lead(function, &code, block, placement));
	code_free(&code);
	return object;
}

bool emit_knows_suffix(const char *path)
{
	return ends_with(path, ".s") || ends_with(path, ".o");
}

int emit_write(const struct object *object, const char *note, const char *path)
{
	struct buffer contents = { 0 };
	int err = 0;

	if (ends_with(path, ".o")) {
		err = elf_write(object, &contents);
	} else {
		buffer_printf(&contents, "# ");
		for (; *note; note++)
			buffer_printf(&contents, "%c", iscntrl((u8)*note) ? ' ' : *note);
		buffer_printf(&contents, "\n");
		err = assembly_print(object, &contents);
	}
	err = err ?: buffer_write_file(&contents, path, 0666);
	buffer_free(&contents);
	return err;
}

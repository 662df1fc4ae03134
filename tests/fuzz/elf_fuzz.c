// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes are refused or load, and what has loaded can be changed, written and read again. */
#include "emit/emit.h"
#include "object/elf.h"
#include "target/target.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static void move_function(struct object *object)
{
	struct program program = { .objects = { &object, 1 } };
	struct function *function;
	const struct object *owner;
	u32 symbol;

	if (program_find_function(&program, "compute", &owner, &symbol) ||
	    isa.lift(object, symbol, TYPE_UNKNOWN, &function))
		return;
	if (!object->is_linked)
		object_free(emit_place(function, 0, CACHE_LINE / 2));
	function_free(function);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct object *object, *again = NULL;
	struct buffer file = { 0 };

	buffer_append(&file, bytes, size);
	if (elf_read("input", &file, &object))
		return 0;
	move_function(object);
	if (!object->is_linked && !elf_write(object, &file))
		elf_read("output", &file, &again);
	buffer_free(&file);
	object_free(again);
	object_free(object);
	return 0;
}

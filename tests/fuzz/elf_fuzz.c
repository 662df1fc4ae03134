// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes are refused or load, and what has loaded can be lifted, and written and read again. */
#include "object/elf.h"
#include "target/x86/lift.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static void lift(struct object *object)
{
	struct program program = { .objects = { &object, 1 } };
	struct function *function;
	const struct object *owner;
	u32 symbol;

	if (!program_find_function(&program, "compute", &owner, &symbol) &&
	    !x86_lift(object, symbol, TYPE_UNKNOWN, &function))
		function_free(function);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct object *object, *again = NULL;
	struct buffer file = { 0 };

	buffer_append(&file, bytes, size);
	if (elf_read("input", &file, &object))
		return 0;
	lift(object);
	if (!object->is_linked && !elf_write(object, &file))
		elf_read("output", &file, &again);
	buffer_free(&file);
	object_free(again);
	object_free(object);
	return 0;
}

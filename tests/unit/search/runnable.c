// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/search/runnable.h"

#include <sys/mman.h>

#include "tests/unit/unit.h"
#include "target/x86/layout.h"
#include "target/x86/lift.h"

#define SLOT_BYTES 65536

struct space *runnable_space(const struct object *object, const char *name)
{
	struct function *function;
	struct space *space;
	u32 symbol = 0;

	while (!equals(object->symbols.at[symbol].name, name))
		symbol++;
	CHECK(x86_lift(object, symbol, TYPE_I64, &function) == 0);
	CHECK(space_create(function, &(struct model_options){ "all", true }, &space) == 0);
	return space;
}

runnable runnable_load(const struct function *function, int slot)
{
	static void *slots[2];
	struct code code = { 0 };

	if (!slots[slot])
		slots[slot] = mmap(NULL, SLOT_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	x86_layout(function, &code);
	CHECK(slots[slot] != MAP_FAILED && !code.relocations.count &&
	      code.bytes.size <= SLOT_BYTES);
	memcpy(slots[slot], code.bytes.bytes, code.bytes.size);
	code_free(&code);
	return (runnable)slots[slot];
}

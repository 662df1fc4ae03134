// SPDX-License-Identifier: GPL-2.0-or-later
/* Replaces objects with ones in which every function has a random schedule of all its blocks. */
#include <stdio.h>

#include "toolchain/compile.h"
#include "emit/emit.h"
#include "sched/space.h"
#include "target/target.h"

static int shuffle_function(struct object **object, u32 symbol, struct random *random)
{
	struct model_options options = { .blocks = "all", .commute = true };
	struct function *function;
	struct space *space;
	u16 *schedule;
	mpz_t rank;
	int err = isa.lift(*object, symbol, TYPE_UNKNOWN, &function);

	err = err ?: space_create(function, &options, &space);
	if (err)
		return err;
	schedule = xcalloc(space->length, sizeof(u16));
	mpz_init(rank);
	space_draw(space, random, rank);
	space_unrank(space, rank, schedule);
	err = space_realize(space, schedule, &function);
	if (!err) {
		struct object *changed = emit_place(function, space->hot_block, 0);

		object_free(*object);
		*object = changed;
	}
	function_free(function);
	space_free(space);
	mpz_clear(rank);
	free(schedule);
	return err;
}

static int shuffle_file(const char *path, struct random *random)
{
	struct object *object;
	int err = compile_file(path, &(struct compile_options){ 0 }, &object);

	for (u32 i = 0; !err && i < object->symbols.count; i++)
		if (object->symbols.at[i].type == STT_FUNC &&
		    symbol_in_section(&object->symbols.at[i]))
			err = shuffle_function(&object, i, random);
	err = err ?: emit_write(object, "", path);
	object_free(object);
	return err;
}

int main(int argc, char **argv)
{
	struct random random = { 1 };
	int err = 0;

	for (int i = 1; i < argc && !err; i++)
		err = shuffle_file(argv[i], &random);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

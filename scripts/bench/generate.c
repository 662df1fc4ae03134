// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints how many schedules of a kernel's hot block are generated and encoded in a second. */
#include <stdio.h>

#include "toolchain/compile.h"
#include "sched/space.h"
#include "target/target.h"

#define PASSES 50

/* The fastest pass, since noise only adds time. */
static double measure_rate(struct space *space)
{
	u16 *schedule = xcalloc(space->length, sizeof(u16));
	u64 count = mpz_get_ui(space->count);
	struct code code = { 0 };
	double rate = 0;

	isa.layout(space->function, &code);
	for (int pass = 0; pass < PASSES; pass++) {
		double started = seconds_now(), seconds;

		for (u64 rank = 0; rank < count; rank++) {
			space_unrank_small(space, rank, schedule);
			space_encode(space, schedule, &code);
		}
		seconds = seconds_now() - started;
		rate = MAX(rate, (double)count / seconds);
	}
	code_free(&code);
	free(schedule);
	return rate;
}

int main(int argc, char **argv)
{
	struct program program = { 0 };
	const struct object *owner;
	struct function *function;
	struct space *space;
	u32 symbol;

	if (argc != 2 ||
	    compile_file(argv[1], &(struct compile_options){ 0 }, vec_add(&program.objects)) ||
	    program_find_function(&program, "compute", &owner, &symbol) ||
	    isa.lift(owner, symbol, TYPE_UNKNOWN, &function) ||
	    space_create(function, &(struct model_options){ 0 }, &space))
		return EXIT_FAILURE;
	printf("%.0f\n", measure_rate(space));
	space_free(space);
	program_free(&program);
	return EXIT_SUCCESS;
}

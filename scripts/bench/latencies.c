// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the seconds that measuring a kernel's latencies takes, and then each form's. */
#include <stdio.h>

#include "base/host.h"
#include "base/table.h"
#include "exec/workload.h"
#include "target/latencies.h"
#include "target/target.h"
#include "timing/host_latencies.h"
#include "toolchain/compile.h"

static void print_measured(const struct function *function)
{
	struct table seen = { sizeof(struct latency_form) };

	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			struct latency_form form = latency_form_of(insn);
			size_t before = seen.count;
			unsigned int cycles;
			char *text;

			if (table_add(&seen, &form) != before || !latencies_get(insn, &cycles))
				continue;
			text = isa.describe(function, insn);
			printf("%u %s\n", isa.latency(insn), text);
			free(text);
		}
	}
	table_free(&seen);
}

int main(int argc, char **argv)
{
	struct program program = { 0 };
	struct function *function;
	double started;
	int core;

	if (argc != 2 || host_choose_core(-1, &core) ||
	    compile_file(argv[1], &(struct compile_options){ 0 }, vec_add(&program.objects)) ||
	    workload_lift(&program, "compute", TYPE_UNKNOWN, &function))
		return EXIT_FAILURE;
	started = seconds_now();
	if (host_latencies_measure(function, core, NULL))
		return EXIT_FAILURE;
	printf("%f\n", seconds_now() - started);
	print_measured(function);
	function_free(function);
	program_free(&program);
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_kernel.h"

#include "toolchain/compile.h"

int test_kernel_make(struct test_kernel *kernel, const char *assembly, int core)
{
	char *text = xasprintf(
		".globl test\n.type test, @function\ntest:\n%s.size test, . - test\n", assembly);
	struct function *function;
	struct object *object;
	int err = compile_assembly("the self-test", text, &object);

	*kernel = (struct test_kernel){ .core = core };
	free(text);
	if (err)
		return err;
	vec_push(&kernel->program.objects, object);
	err = workload_lift(&kernel->program, "test", TYPE_I64, &function);
	if (err)
		return err;
	kernel->version = version_make(function, 0, 0);
	return workload_init(&kernel->workload, &kernel->program, function,
			     &(struct workload_options){ "test", .returns = TYPE_I64 });
}

void test_kernel_free(struct test_kernel *kernel)
{
	workload_free(&kernel->workload);
	version_free(&kernel->version);
	program_free(&kernel->program);
}

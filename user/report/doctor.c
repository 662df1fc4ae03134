// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/doctor.h"

#include <stdio.h>

static void print_checks(const char *title, const struct checks *checks)
{
	printf("\n%s\n", title);
	vec_for_each(check, checks) {
		printf("  %-8s %-20s %s\n", check->status, check->name, check->finding);
		if (check->remedy)
			printf("  %29s -> %s\n", "", check->remedy);
	}
}

void diagnosis_print(const struct diagnosis *diagnosis)
{
	printf("%s, Linux %s, core %u\n", diagnosis->host.cpu, diagnosis->host.kernel,
	       diagnosis->host.core);
	print_checks("Backends", &diagnosis->backends);
	print_checks("The machine", &diagnosis->checks);
	print_checks("Self-test of the counters", &diagnosis->self_test);
	if (diagnosis->is_thorough)
		print_checks("Tests of the hardware", &diagnosis->hardware);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor.h"

#include "base/schema_table.h"
#include "driver/doctor_backends.h"
#include "driver/doctor_host.h"
#include "pmu/pmu.h"
#include "trace/tracer.h"

SCHEMA(diagnosis, STRUCT(host, host), STRUCTS(backends, check), STRUCTS(checks, check),
       STRUCTS(self_test, check));

static void check_tracing(int core, struct checks *checks)
{
	struct tracer *tracer = NULL;
	struct buffer why = { 0 };

	if (tracer_open(core, &tracer, &why))
		checks_add(checks, "tracing", HEALTH_WARNING, NULL, "%s", buffer_text(&why));
	else
		checks_add(checks, "tracing", HEALTH_OK, NULL, "the BPF program loads");
	tracer_close(tracer);
	buffer_free(&why);
}

static void check_events(int core, struct checks *checks)
{
	const struct microarchitecture *known = pmu_of_core(core).microarchitecture;

	if (!host_has_pmu())
		checks_add(
			checks, "events", HEALTH_WARNING,
			"use a physical machine, or turn on the hypervisor's virtual PMU",
			"there is no PMU, so cycles are estimated and only software events count");
	else if (!known->pfm_name)
		checks_add(checks, "events", HEALTH_WARNING,
			   "give --events raw codes from the processor's manual",
			   "only Linux's generic events are known for %s", known->name);
	else
		checks_add(checks, "events", HEALTH_OK, NULL, "the portable names are those of %s",
			   known->name);
}

int doctor_examine(const char *root, int core, struct diagnosis *diagnosis)
{
	int err;

	*diagnosis = (struct diagnosis){ host_read(core) };
	err = doctor_check_backends(core, &diagnosis->backends, &diagnosis->self_test);
	check_events(core, &diagnosis->checks);
	check_tracing(core, &diagnosis->checks);
	doctor_check_host(root, core, &diagnosis->checks);
	return err;
}

int doctor_judge(const struct diagnosis *diagnosis)
{
	vec_for_each(check, &diagnosis->self_test)
		if (check->health == HEALTH_FAILED)
			return fail(
				EPROTO,
				"the self-test failed, so do not trust these counters; measure with "
				"--backend tsc, and please report the output of 'ordo doctor --json'");
	return 0;
}

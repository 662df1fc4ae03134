// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor.h"

#include <sched.h>

#include "base/schema_table.h"
#include "driver/doctor_backends.h"
#include "driver/doctor_exercises.h"
#include "driver/doctor_facts.h"
#include "driver/doctor_host.h"
#include "driver/doctor_tracing.h"
#include "pmu/pmu.h"
#include "target/detector.h"

SCHEMA(diagnosis, STRUCT(host, host), STRUCTS(backends, check), STRUCTS(checks, check),
       STRUCTS(self_test, check), STRUCTS(hardware, check, WHEN(is_thorough)),
       FIELD(facts, WHEN(is_thorough)));

static void check_detector(struct checks *checks)
{
	char *remedy = xasprintf("use --trace, or %s", detector_remedy);

	if (detector_is_blind())
		checks_add(checks, "interrupts", HEALTH_WARNING, remedy,
			   "a process cannot notice them, so no sample counts as undisturbed");
	else
		checks_add(checks, "interrupts", HEALTH_OK, NULL, "a process notices them");
	free(remedy);
}

static void check_events(int core, struct checks *checks)
{
	const struct microarchitecture *known = pmu_of_core(core).microarchitecture;

	if (!host_has_pmu())
		checks_add(
			checks, "events", HEALTH_WARNING,
			"use a physical machine, or turn on the hypervisor's virtual PMU",
			"there is no PMU, so cycles are estimated and only software events count");
	else if (!pmu_is_known(known))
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
	check_detector(&diagnosis->checks);
	doctor_check_tracing(core, &diagnosis->checks);
	doctor_check_host(root, core, &diagnosis->checks);
	return err;
}

static int test_counters_of(int core, struct checks *checks)
{
	struct checks backends = { 0 }, found = { 0 };
	int err =
		doctor_check_backends(core, &backends, &found) ?: doctor_count_events(core, &found);

	vec_for_each(check, &found) {
		char *name = xasprintf("core %d %s", core, check->name);

		checks_add(checks, name, check->health, check->remedy, "%s", check->finding);
		free(name);
	}
	checks_free(&backends);
	checks_free(&found);
	return err;
}

/* Each kind of core in a hybrid has a PMU of its own. */
static int test_other_cores(int core, struct checks *checks)
{
	struct pmu own = pmu_of_core(core);
	VEC(u32) tested = { 0 };
	cpu_set_t allowed;
	int err = 0;

	if (!own.is_hybrid || sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	vec_push(&tested, own.type);
	for (int other = 0; other < CPU_SETSIZE && !err; other++) {
		u32 type = CPU_ISSET(other, &allowed) ? pmu_of_core(other).type : own.type;
		bool is_new = true;

		vec_for_each(known, &tested)
			is_new &= *known != type;
		if (!is_new)
			continue;
		vec_push(&tested, type);
		err = test_counters_of(other, checks);
	}
	vec_free(&tested);
	return err;
}

int doctor_test_hardware(struct diagnosis *diagnosis)
{
	int core = (int)diagnosis->host.core;

	diagnosis->is_thorough = true;
	doctor_read_facts(&diagnosis->facts);
	doctor_exercise(&diagnosis->backends, core, text_map_get(&diagnosis->facts, "flags") ?: "",
			&diagnosis->hardware);
	doctor_test_tracing(core, &diagnosis->hardware);
	return doctor_count_events(core, &diagnosis->hardware)
		       ?: test_other_cores(core, &diagnosis->hardware);
}

int doctor_judge(const struct diagnosis *diagnosis)
{
	if (checks_have_failure(&diagnosis->self_test))
		return fail(
			EPROTO,
			"the self-test failed, so do not trust these counters; measure with "
			"--backend tsc, and please send in what 'ordo doctor --report FILE' writes");
	if (checks_have_failure(&diagnosis->hardware))
		return fail(EPROTO, "a test of the hardware failed; please send in the report");
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/host.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "pmu/pmu.h"
#include "trace/tracer.h"

static const char *const health_names[] = { "ok", "warning", "skipped", "failed" };

void doctor_add(json_t *findings, const char *name, enum health health, const char *remedy,
		const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(findings, json_pack("{ssssso?ss?}", "name", name, "status",
						  health_names[health], "finding",
						  json_vsprintf(format, arguments), "remedy",
						  health == HEALTH_OK ? NULL : remedy));
	va_end(arguments);
}

static void check_tracing(int core, json_t *findings)
{
	struct tracer *tracer = NULL;
	struct buffer why = { 0 };

	if (tracer_open(core, &tracer, &why))
		doctor_add(findings, "tracing", HEALTH_WARNING, NULL, "%s", buffer_text(&why));
	else
		doctor_add(findings, "tracing", HEALTH_OK, NULL, "the BPF program loads");
	tracer_close(tracer);
	buffer_free(&why);
}

static void check_events(int core, json_t *findings)
{
	const struct microarchitecture *known = pmu_of_core(core).microarchitecture;

	if (!host_has_pmu())
		doctor_add(
			findings, "events", HEALTH_WARNING,
			"use a physical machine, or turn on the hypervisor's virtual PMU",
			"there is no PMU, so cycles are estimated and only software events count");
	else if (!known->pfm_name)
		doctor_add(findings, "events", HEALTH_WARNING,
			   "give --events raw codes from the processor's manual",
			   "only Linux's generic events are known for %s", known->name);
	else
		doctor_add(findings, "events", HEALTH_OK, NULL,
			   "the portable names are those of %s", known->name);
}

static void print_findings(const char *title, const json_t *findings)
{
	const json_t *finding;
	size_t i;

	printf("\n%s\n", title);
	json_array_foreach(findings, i, finding) {
		printf("  %-8s %-20s %s\n", json_get_text(finding, "status"),
		       json_get_text(finding, "name"), json_get_text(finding, "finding"));
		if (*json_get_text(finding, "remedy"))
			printf("  %29s -> %s\n", "", json_get_text(finding, "remedy"));
	}
}

static void print_report(const json_t *report)
{
	const json_t *host = json_object_get(report, "host");

	printf("%s, Linux %s, core %" PRId64 "\n", json_get_text(host, "cpu"),
	       json_get_text(host, "linux"), json_get_integer(host, "core"));
	print_findings("Backends", json_object_get(report, "backends"));
	print_findings("The machine", json_object_get(report, "checks"));
	print_findings("Self-test of the counters", json_object_get(report, "self_test"));
}

static int judge(const json_t *self_test)
{
	const json_t *finding;
	size_t i;

	json_array_foreach(self_test, i, finding)
		if (equals(json_get_text(finding, "status"), health_names[HEALTH_FAILED]))
			return fail(
				EPROTO,
				"the self-test failed, so do not trust these counters; measure with --backend tsc, and please report the output of 'ordo doctor --json'");
	return 0;
}

static int run(struct invocation *invocation)
{
	json_t *backends, *checks, *self_test, *report;
	int core, err = host_choose_core((s64)option_number(invocation, "core", -1), &core);

	if (err)
		return err;
	report = json_pack("{sosososo}", "host", host_describe(core), "backends",
			   backends = json_array(), "checks", checks = json_array(), "self_test",
			   self_test = json_array());
	err = doctor_check_backends(core, backends, self_test);
	check_events(core, checks);
	check_tracing(core, checks);
	doctor_check_host(option_text(invocation, "root") ?: "", core, checks);
	if (option_given(invocation, "json"))
		json_print(report);
	else
		print_report(report);
	err = err ?: judge(self_test);
	json_decref(report);
	return err;
}

static const struct option_group doctor_group = {
	"Options",
	(const struct option_spec[]){
		{ "core", OPTION_NUMBER, "N", "the CPU to examine (default: a free one)", 0, 8191 },
		{ "root", OPTION_TEXT, "DIR",
		  "read the machine's settings from a copy of /sys and /proc" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_doctor = {
	"doctor",
	"[--core N]",
	"Say what works on this machine, what makes it noisy, and what would help",
	"  ordo doctor\n"
	"  sudo ordo doctor --core 3\n",
	0,
	0,
	{ &doctor_group },
	run
};
REGISTER_COMMAND(command_doctor);

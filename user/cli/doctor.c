// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/doctor.h"

#include "base/temp_file.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "report/doctor_file.h"

/* A test that cannot run is worth hearing of too, so the file is kept whatever they say. */
static int test_and_report(const char *path, struct diagnosis *diagnosis)
{
	struct temp_file output;
	int tested = 0, err = temp_file_open(&output, path);

	if (!err) {
		tested = doctor_test_hardware(diagnosis);
		diagnosis_write_anonymously(diagnosis, ORDO_VERSION, output.file);
	}
	err = temp_file_close(&output, err);
	if (!err)
		notice("wrote %s, which names neither this host nor its users", path);
	return err ?: tested;
}

static int run(struct invocation *invocation)
{
	struct diagnosis diagnosis;
	int core, err = host_choose_core((s64)option_number(invocation, "core", -1), &core);

	if (err)
		return err;
	err = doctor_examine(option_text(invocation, "root") ?: "", core, &diagnosis);
	if (!err && option_given(invocation, "report"))
		err = test_and_report(option_text(invocation, "report"), &diagnosis);
	if (option_given(invocation, "json"))
		schema_print(diagnosis_schema(), &diagnosis);
	else
		diagnosis_print(&diagnosis);
	err = err ?: doctor_judge(&diagnosis);
	schema_free(diagnosis_schema(), &diagnosis);
	return err;
}

static const struct option_group doctor_group = {
	"Options",
	(const struct option_spec[]){
		{ "core", OPTION_NUMBER, "N", "the CPU to examine (default: a free one)", 0, 8191 },
		{ "root", OPTION_TEXT, "DIR",
		  "read the machine's settings from a copy of /sys and /proc" },
		{ "report", OPTION_TEXT, "FILE",
		  "run every test of the hardware, and write a report to send in, without host or user names" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_doctor = {
	"doctor",
	"[--core N] [--report FILE]",
	"Say what works on this machine, what makes it noisy, and what would help",
	"  ordo doctor\n"
	"  sudo ordo doctor --core 3\n"
	"  sudo ordo doctor --report report.json\n",
	0,
	0,
	{ &doctor_group },
	run
};
REGISTER_COMMAND(command_doctor);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/doctor.h"

#include "cli/commands.h"
#include "cli/input.h"

static int run(struct invocation *invocation)
{
	struct diagnosis diagnosis;
	int core, err = host_choose_core((s64)option_number(invocation, "core", -1), &core);

	if (err)
		return err;
	err = doctor_examine(option_text(invocation, "root") ?: "", core, &diagnosis);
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

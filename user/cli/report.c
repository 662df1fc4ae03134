// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/matching.h"
#include "base/path.h"
#include "cli/commands.h"
#include "report/page.h"

static int report_program(const char *folder, const char *path)
{
	struct program_explanation program;
	struct profiles profiles = { 0 };
	int err = program_explanation_open(folder, &program);

	err = err ?: profiles_open(&program.folders, &profiles);
	err = err ?: page_write(&profiles, &program, path);
	profiles_close(&profiles);
	program_explanation_close(&program);
	return err;
}

static int report(struct invocation *invocation)
{
	const char *path = option_text(invocation, "output");
	struct profiles profiles = { 0 };
	int err = option_require(invocation, "output");

	if (!err && ends_with(path, LOG_FILE))
		err = fail(EUSAGE, "-o names the page, and would replace the log %s", path);
	if (!err && equals(name_of(path), PROGRAM_RESULT_FILE))
		err = fail(EUSAGE, "-o names the page, and %s is the name of a program's result",
			   path);
	vec_for_each(folder, &invocation->operands) {
		if (err || !program_run_exists(*folder))
			continue;
		if (invocation->operands.count == 1)
			return report_program(*folder, path);
		err = fail(EUSAGE,
			   "%1$s is a whole program's run, which gets a page of its own; give it "
			   "alone, or one of its functions, such as %1$s/function-1",
			   *folder);
	}
	err = err ?: profiles_open(&invocation->operands, &profiles);
	err = err ?: page_write(&profiles, NULL, path);
	profiles_close(&profiles);
	return err;
}

static const struct option_group report_group = {
	"Output",
	(const struct option_spec[]){
		{ "output", OPTION_TEXT, "FILE", "the page to write", .letter = 'o' }, { 0 } }
};

static const struct command command_report = {
	"report",
	"RUN... -o page.html",
	"Write one HTML page with the verdict, the findings and every figure",
	"  ordo report run -o page.html\n"
	"  ordo report zen3 skylake -o both.html\n",
	1,
	MOST_RUNS,
	{ &report_group },
	report,
};
REGISTER_COMMAND(command_report);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/matching.h"
#include "cli/commands.h"
#include "report/page.h"

static int report(struct invocation *invocation)
{
	const char *path = option_text(invocation, "output");
	struct profiles profiles = { 0 };
	int err = option_require(invocation, "output");

	if (!err && ends_with(path, LOG_FILE))
		err = fail(EUSAGE, "-o names the page, and would replace the log %s", path);
	err = err ?: profiles_open(&invocation->operands, &profiles);
	err = err ?: page_write(&profiles, path);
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

// SPDX-License-Identifier: GPL-2.0-or-later
/* Each place that an exception table names starts a block, so no instruction leaves its range. */
#include "object/exceptions.h"
#include "target/x86/registers.h"
#include "target/x86/survey.h"

#define QUOTIENT (REG(RAX) | REG(RDX))

static bool may_fault(const struct insn *insn)
{
	return (insn_accesses_memory(insn) && insn->address.base != RSP) ||
	       (insn->writes & QUOTIENT) == QUOTIENT || insn->is_opaque ||
	       insn->flow == FLOW_TRAP || (insn->reads & ALL_REGISTERS & ~GENERAL_REGISTERS);
}

/* A table does not say whether it was made with -fnon-call-exceptions. */
static bool may_throw_without_call(const struct survey *survey, u64 start, u64 end)
{
	for (const struct insn *insn = survey_insn_at(survey, (s64)start);
	     insn && insn <= vec_last(&survey->insns) && insn->origin < end; insn++)
		if (insn->flow != FLOW_CALL && may_fault(insn))
			return true;
	return false;
}

static void mark_site(struct survey *survey, const struct call_site *site)
{
	const struct function *function = survey->function;
	u64 base = function->frame->start - function->start;
	u64 start = base + site->start, end = base + site->end, pad = base + site->landing_pad;

	if (end > function->size || pad >= function->size)
		survey_pin(survey, "its exception table names a place outside it");
	if (start < function->size)
		survey->marks[start] |= MARK_LEADER;
	if (end < function->size)
		survey->marks[end] |= MARK_LEADER;
	if (!site->landing_pad)
		return;
	if (pad < function->size)
		survey_mark_side_entry(survey, pad);
	survey->may_catch_faults |= may_throw_without_call(survey, start, end);
}

void survey_exceptions(struct survey *survey)
{
	const struct function *function = survey->function;
	struct call_sites sites = { 0 };
	const char *obstacle;

	if (!frame_has_exception_table(function->frame))
		return;
	if (!exceptions_read(function->object, function->frame, &sites))
		survey_freeze(survey, "its exception table cannot be read");
	else if ((obstacle = exceptions_obstacle(function->object, function->frame)))
		survey_pin(survey, obstacle);
	vec_for_each(site, &sites.all)
		mark_site(survey, site);
	vec_free(&sites.all);
}

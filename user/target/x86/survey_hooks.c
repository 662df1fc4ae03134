// SPDX-License-Identifier: GPL-2.0-or-later
/* Instructions that tracers, patchers and linkers count on finding where the compiler put them. */
#include "target/x86/decode.h"
#include "target/x86/survey.h"

#define ENTRY_HOOK "entry hook"
#define PAGE_BYTES 4096

static const u8 hot_patch_prologue[] = { 0x48, 0x8d, 0xa4, 0x24, 0, 0, 0, 0 }; /* lea (%rsp),%rsp */
static const u8 disabled_call[] = { 0x0f, 0x1f, 0x44, 0, 0 };		       /* of -mnop-mcount */

/* These look at their caller's stack, and keep conventions of their own. */
static const char *const hook_functions[] = {
	"__fentry__",
	"__return__",
	"mcount",
	"_mcount",
	"__mcount",
	"__chkstk",
	"__morestack",
	"__rust_probestack",
	"__probestack",
	"___chkstk_ms",
	"__morestack_large_model",
};

#define HAS_BYTES(insn, array) \
	((insn)->length == sizeof(array) && !memcmp((insn)->bytes, array, sizeof(array)))

/* Whatever takes its place may look at anything, so nothing is saved above it either. */
static void hold(struct insn *insn, const char *reason)
{
	insn->barrier = insn->barrier ?: reason;
	insn->is_padding = false;
	insn->is_opaque = true;
	x86_sum_up_uses(insn);
	insn->reads |= ALL_FLAGS;
	insn->is_hook = true;
}

/* The first instruction from `insn` on that is no part of its run of no-ops. */
static struct insn *skip_no_ops(const struct survey *survey, struct insn *insn)
{
	const struct insn *first = insn;

	while (insn <= vec_last(&survey->insns) && insn->is_padding &&
	       (insn == first || !(survey->marks[insn->origin] & MARK_LEADER)))
		insn++;
	return insn;
}

static void hold_site(const struct survey *survey, struct insn *insn, const char *reason)
{
	for (const struct insn *end = MAX(skip_no_ops(survey, insn), insn + 1); insn < end; insn++)
		hold(insn, reason);
}

/* No-ops after endbr64 may only be there to align a loop. */
static bool is_entry_hook(const struct survey *survey, struct insn *insn)
{
	const struct insn *after = skip_no_ops(survey, insn);

	if (survey_is_part(survey->function->name))
		return false;
	if (!insn->is_padding)
		return insn->flow == FLOW_CALL || HAS_BYTES(insn, hot_patch_prologue);
	return !insn->origin || insn->length == 1 || HAS_BYTES(insn, disabled_call) ||
	       (survey->marks[insn->origin] & MARK_RECORDED) || after > vec_last(&survey->insns) ||
	       !(survey->marks[after->origin] & MARK_LEADER);
}

/* It may be patched, or be where a patch leads. A jump may become a no-op. */
static void hold_recorded(struct survey *survey, struct insn *insn)
{
	if (!insn->is_padding)
		survey_pin(survey, "another section records a place in it");
	if (insn->flow == FLOW_JUMP && insn < vec_last(&survey->insns))
		survey_mark_side_entry(survey, insn[1].origin);
	survey_mark_side_entry(survey, insn->origin);
	hold_site(survey, insn, "another section records its place");
}

static bool names_hook(const struct survey *survey, const struct insn *insn)
{
	const char *name = survey_destination_name(survey, insn);

	for (size_t i = 0; i < ARRAY_SIZE(hook_functions); i++)
		if (equals(name, hook_functions[i]))
			return true;
	return false;
}

/* The linker knows this prologue by its bytes. */
static void hold_split_stack(struct survey *survey, const struct insn *last)
{
	survey_pin(survey, "it has a split-stack prologue");
	for (struct insn *insn = survey->insns.at; insn < last && !insn_ends_block(insn); insn++)
		hold(insn, ENTRY_HOOK);
}

/* The large code model computes a hook's address in registers, and calls through one. */
static void hold_hook_calls(struct survey *survey)
{
	regset holders = 0;

	vec_for_each(insn, &survey->insns) {
		bool is_hook = names_hook(survey, insn);
		regset written = 0;

		for (int i = 0; i < insn->use_count; i++) {
			struct use use = insn->uses[i];

			is_hook |= (use.role & USE_READ) && (holders & REG(use.reg));
			written |= (use.role & USE_WRITE) && use.reg != RSP ? REG(use.reg) : 0;
		}
		holders = is_hook ? holders | written : holders & ~written;
		if (insn->flow == FLOW_CALL)
			holders &= CALLEE_SAVED;
		if (is_hook)
			hold(insn, ENTRY_HOOK);
		if (is_hook && starts_with(survey_destination_name(survey, insn), "__morestack"))
			hold_split_stack(survey, insn);
	}
}

/* Of -minstrument-return. A no-op that aligns the exit is followed by a label. */
static bool is_exit_hook(const struct survey *survey, const struct insn *insn)
{
	return HAS_BYTES(insn, disabled_call) && insn < vec_last(&survey->insns) &&
	       insn[1].flow > FLOW_BRANCH && !(survey->marks[insn[1].origin] & MARK_LEADER);
}

/* The store that touches each new page of a large frame. */
static bool is_stack_probe(const struct insn *insn, const struct insn *before)
{
	return before->is_sum && before->uses[0].reg == RSP &&
	       before->address.offset <= -PAGE_BYTES && insn->stores && insn->address.base == RSP &&
	       !(insn->reads & ALL_REGISTERS & ~REG(RSP));
}

void survey_hooks(struct survey *survey)
{
	struct insn *first = survey->insns.at, *entry = first + x86_is_branch_target(first);
	bool is_prologue = !survey->function->is_hand_written;

	if (entry <= vec_last(&survey->insns) && is_entry_hook(survey, entry))
		hold_site(survey, entry, ENTRY_HOOK);
	hold_hook_calls(survey);
	vec_for_each(insn, &survey->insns) {
		if ((survey->marks[insn->origin] & MARK_RECORDED) &&
		    !(insn == entry && insn->is_hook))
			hold_recorded(survey, insn);
		if (insn == first)
			continue;
		if (is_exit_hook(survey, insn))
			hold(insn, "exit hook");
		if (is_stack_probe(insn, insn - 1))
			insn->barrier = insn->barrier ?: "stack probe";
		/* Without -mfentry, the hook comes after the frame is set up. */
		is_prologue &=
			!insn_ends_block(insn) && !(survey->marks[insn->origin] & MARK_LEADER);
		if (is_prologue && HAS_BYTES(insn, disabled_call) &&
		    insn < vec_last(&survey->insns) &&
		    !(survey->marks[insn[1].origin] & MARK_LEADER))
			hold(insn, ENTRY_HOOK);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/admission.h"

#include <ctype.h>

#include "exec/leakage.h"
#include "exec/repertoire.h"
#include "toolchain/flags.h"

void admission_init(struct admission *admission, const struct contest *contest)
{
	*admission = (struct admission){ contest, .inventory = inventory_take(
							  contest->contenders.at[0]->function) };
	compile_list_macros(&contest->compile, &admission->macros);
}

void admission_free(struct admission *admission)
{
	buffer_free(&admission->macros);
	if (admission->leakage)
		leakage_free(admission->leakage);
	free(admission->leakage);
}

const char *admission_refuses_all(const struct admission *admission)
{
	const char *macros = buffer_text(&admission->macros);
	struct words flags = { 0 };
	bool is_loose;

	flags_parse(admission->contest->compile.cflags ?: "", &flags);
	is_loose = flags_loosen_arithmetic(&flags) || strstr(macros, " __FAST_MATH__ ") ||
		   strstr(macros, " __ASSOCIATIVE_MATH__ ");
	words_free(&flags);
	return is_loose && inventory_has_floating_point(&admission->inventory)
		       ? "the flags let each build round in its own way"
		       : NULL;
}

/* Compilers differ even in which product of a * b + c * d they fuse. */
const char *admission_refuses_other_families(const struct admission *admission)
{
	const u64 *roundings = admission->inventory.roundings;

	return roundings[ROUNDING_FUSED] && roundings[ROUNDING_PRODUCT]
		       ? "it may fuse other floating-point products than the baseline"
		       : NULL;
}

const char *admission_contraction(const struct admission *admission, bool is_own_family)
{
	const u64 *roundings = admission->inventory.roundings;

	if (!roundings[ROUNDING_FUSED])
		return roundings[ROUNDING_PRODUCT] && roundings[ROUNDING_SUM] ? "-ffp-contract=off"
									      : NULL;
	return is_own_family ? NULL : "-ffp-contract=fast";
}

/* Extensions have macros in capitals, and processors in small letters. */
static bool names_extension(const char *line)
{
	const char *name = line + strcspn(line, " ");

	return starts_with(name, " __") && isupper((u8)name[3]) && ends_with(line, "__ 1") &&
	       !strstr(name, "_TUNE_");
}

bool admission_allows_flags(const struct admission *admission, const char *flags)
{
	struct compile_options options = admission->contest->compile;
	char *all = xasprintf("%s %s", options.cflags ?: "", flags);
	struct buffer macros = { 0 };
	struct words lines = { 0 };
	bool is_within;

	options.cflags = all;
	compile_list_macros(&options, &macros);
	words_split(&lines, buffer_text(&macros), '\n');
	is_within = macros.size;
	vec_for_each(line, &lines)
		is_within &=
			!names_extension(*line) || strstr(buffer_text(&admission->macros), *line);
	words_free(&lines);
	buffer_free(&macros);
	free(all);
	return is_within;
}

/* Unrolling and vectorising multiply all counts alike. */
static bool are_in_proportion(const u64 *ours, const u64 *theirs)
{
	return ours[ROUNDING_PRODUCT] * theirs[ROUNDING_FUSED] ==
		       theirs[ROUNDING_PRODUCT] * ours[ROUNDING_FUSED] &&
	       ours[ROUNDING_SUM] * theirs[ROUNDING_FUSED] ==
		       theirs[ROUNDING_SUM] * ours[ROUNDING_FUSED];
}

/* Where no product is fused, or all are, the source decides each rounding. */
static const char *compare_roundings(const u64 *ours, const u64 *theirs)
{
	if (!ours[ROUNDING_ESTIMATE] != !theirs[ROUNDING_ESTIMATE])
		return "it estimates other quotients than the baseline";
	if (!ours[ROUNDING_FUSED] && !theirs[ROUNDING_FUSED])
		return NULL;
	if (!ours[ROUNDING_FUSED] || !theirs[ROUNDING_FUSED] ||
	    (ours[ROUNDING_PRODUCT] ? !are_in_proportion(ours, theirs) : theirs[ROUNDING_PRODUCT]))
		return "it fuses other floating-point products than the baseline";
	return NULL;
}

void admission_judge(const struct admission *admission, struct contender *contender,
		     const struct inventory *inventory)
{
	const struct contest *contest = admission->contest;
	const char *rounding =
		compare_roundings(admission->inventory.roundings, inventory->roundings);

	if (rounding)
		buffer_printf(&contender->why, "%s", rounding);
	else if (contest_has_source(contest) || contest->compile.march)
		repertoire_is_allowed(contender->function, contest->contenders.at[0]->function,
				      buffer_text(&admission->macros), &contender->why);
	if (contender->why.size)
		contender->standing = STANDING_WRONG;
	contender_verify(contest, contender);
}

void admission_judge_leakage(struct admission *admission, struct contender *contender)
{
	const struct contest *contest = admission->contest;

	if (!admission->leakage) {
		admission->leakage = xcalloc(1, sizeof(*admission->leakage));
		leakage_study(admission->leakage, &contest->fixed,
			      contest->options.backend_options.timeout);
	}
	if (!leakage_allows(admission->leakage, &contender->workload, &contender->why))
		contender->standing = STANDING_WRONG;
}

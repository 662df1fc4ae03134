// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/flags.h"

#include <fnmatch.h>

#include "object/signature.h"

/* Each table is of shell patterns, with spaces between. */

static const char take_an_argument[] = "-o -M[FTQJ] --param -mllvm";

/* With -flto an object holds no machine code. */
static const char about_files[] =
	"-[cSo] -MD -MMD -MP -M[FTQJ]* -Wp,-M* -save-temps* -gsplit-dwarf* -flto -flto=* "
	"-fstack-usage -fcallgraph-info* -fdump-* -ftime-trace* -fsave-optimization-record*";

/* These come without the "no-" that they may have. */
static const char about_code_quality[] =
	"--param* -mllvm -mtune=* -g* -W[!p]* -Wp[!,]* -fsched* -fsel*-sched* -fmodulo-sched* "
	"-ftree-* -fipa-* -floop-* -fgraphite* -fira-* -fgcse* -falign-* -fpeel-loops -funroll-* "
	"-fsplit-* -fvect-cost-model* -fivopts -freorder-* -frename-registers -fweb "
	"-fif-conversion* -fpeephole* -fcrossjumping -ftoplevel-reorder -fprofile-* -fopt-info* "
	"-fdiagnostics-* -ffixed-* -fcall-* -fzero-call-used-regs=* -mindirect-branch* "
	"-mfunction-return=* -mharden-sls=* -m*-mcount";

static const char about_addressing[] = "-f[pP][iI][cCeE] -fno-[pP][iI][cCeE]";

static const char about_registers[] = "-ffixed-* +reserve-* -fcall-saved-* -fcall-used-*";

static const char about_conventions[] =
	"-mabi=ms -fcall-saved-* -fcall-used-* -fzero-call-used-regs=[!s]* *-enable-ipra* "
	"-fdefault-calling-conv=*";

static const char about_constraints[] =
	"-ffixed-* +reserve-* -fcall-* -fzero-call-used-regs=[!s]* -mfunction-return=[!k]* "
	"-mharden-sls=[!n]* -mlvi-* -mseses -fsanitize* -p -pg -fprofile-arcs -fprofile-*generate*";

static const char about_concurrency[] =
	"-fopenacc -fgnu-tm -ftree-parallelize-loops=* -floop-parallelize-all";

static const char about_profiles[] =
	"-fprofile-use* -fprofile-*-use* -fbranch-probabilities -fauto-profile*";

static const char about_protection[] =
	"-fstack-protector* -fstack-clash-protection -fcf-protection*";

static const char about_loose_arithmetic[] =
	"-Ofast -ffast-math -funsafe-math-optimizations -fassociative-math -freciprocal-math "
	"-fapprox-func -ffp-model=fast -ffp-model=aggressive -ffinite-math-only -fno-signed-zeros";

static bool matches(const char *flag, const char *table)
{
	struct words patterns = { 0 };
	bool found = false;

	words_split(&patterns, table, ' ');
	vec_for_each(pattern, &patterns)
		found |= !fnmatch(*pattern, flag, 0);
	words_free(&patterns);
	return found;
}

static bool any_matches(const struct words *flags, const char *table)
{
	vec_for_each(flag, flags)
		if (matches(*flag, table))
			return true;
	return false;
}

static void append_except(struct words *to, const struct words *flags, const char *table)
{
	for (size_t i = 0; i < flags->count; i++) {
		const char *flag = flags->at[i];
		bool is_negated = strlen(flag) > 2 && starts_with(flag + 2, "no-");
		char *positive =
			xasprintf("%.2s%s", flag, flag + (is_negated ? 5 : strnlen(flag, 2)));
		bool has_argument = matches(flag, take_an_argument) && i + 1 < flags->count;

		if (!matches(positive, table)) {
			words_add(to, flag);
			if (has_argument)
				words_add(to, flags->at[i + 1]);
		}
		i += has_argument;
		free(positive);
	}
}

void flags_parse(const char *text, struct words *flags)
{
	struct words all = { 0 };

	words_split_quoted(&all, text);
	append_except(flags, &all, about_files);
	words_free(&all);
}

void flags_append_portable(struct words *to, const struct words *flags)
{
	append_except(to, flags, about_code_quality);
}

void flags_append_protections(struct words *to, const struct words *flags)
{
	vec_for_each(flag, flags)
		if (matches(*flag, about_protection))
			words_add(to, *flag);
}

void flags_print_quoted(struct buffer *text, const char *flag)
{
	for (buffer_printf(text, " "); *flag; flag++)
		buffer_printf(text, "%s%c", strchr(" \t\n\v\f\r'\"\\", *flag) ? "\\" : "", *flag);
}

const char *flags_find(const struct words *flags, const char *prefix)
{
	const char *found = NULL;

	vec_for_each(flag, flags)
		if (starts_with(*flag, prefix))
			found = *flag;
	return found;
}

bool flags_choose_addressing(const struct words *flags)
{
	return any_matches(flags, about_addressing);
}

bool flags_change_convention(const struct words *flags)
{
	return any_matches(flags, about_conventions);
}

bool flags_constrain_code(const struct words *flags)
{
	return any_matches(flags, about_constraints);
}

bool flags_forbid_red_zone(const struct words *flags)
{
	return any_matches(flags, "-mno-red-zone -disable-red-zone -mcmodel=kernel -mabi=ms");
}

bool flags_add_concurrency(const struct words *flags)
{
	return any_matches(flags, about_concurrency);
}

bool flags_loosen_arithmetic(const struct words *flags)
{
	return any_matches(flags, about_loose_arithmetic);
}

bool flags_use_profile(const struct words *flags)
{
	return any_matches(flags, about_profiles);
}

void flags_print_reserved(const struct words *flags, struct buffer *lines)
{
	vec_for_each(flag, flags) {
		const char *name = strrchr(*flag, '-');

		if (matches(*flag, about_registers) && !equals(*flag, "-ffixed-point"))
			signature_print_reserved(name + 1 + (name[1] == '%'), lines);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/events.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

/* Microarchitecture, role, libpfm4's name, perf's config and PAPI's preset, under a heading. */
extern const char event_table[];
__asm__(".pushsection .rodata\n"
	"event_table: .incbin \"tests/unit/pmu/pmu-events.tsv\"\n"
	".byte 0\n"
	".popsection");

/*
 * From tools/perf/pmu-events of Linux 7.2: a family and model, the portable name, and Linux's name,
 * event, unit mask and threshold for it.
 */
extern const char linux_table[];
__asm__(".pushsection .rodata\n"
	"linux_table: .incbin \"tests/unit/pmu/linux-events.tsv\"\n"
	".byte 0\n"
	".popsection");

enum {
	UNIT,
	ROLE,
	NAME,
	CONFIG,
	PRESET
};

static const struct {
	bool is_amd;
	u32 family, model;
	const char *name;
} processors[] = {
	{ false, 6, 0x3a, "Ivy Bridge" },   { false, 6, 0x3c, "Haswell" },
	{ false, 6, 0x4f, "Broadwell" },    { false, 6, 0x9e, "Skylake" },
	{ false, 6, 0x8c, "Ice Lake" },	    { false, 6, 0x97, "Golden Cove" },
	{ true, 0x17, 0x71, "Zen 2" },	    { true, 0x19, 0x01, "Zen 3" },
	{ true, 0x19, 0x61, "Zen 4" },	    { true, 0x1a, 0x44, "Zen 5" },
	{ false, 6, 0xaa, "Redwood Cove" }, { false, 6, 0xc6, "Lion Cove" },
};

static struct pmu pmu_named(const char *name)
{
	size_t i = 0;
	struct pmu pmu = { .type = PERF_TYPE_RAW };

	while (!equals(processors[i].name, name))
		i++;
	pmu.microarchitecture =
		pmu_identify(processors[i].is_amd, processors[i].family, processors[i].model);
	CHECK(equals(pmu.microarchitecture->name, name));
	return pmu;
}

static struct event_list parse(struct pmu pmu, const char *text)
{
	struct event_list list = { 0 };
	struct buffer why = { 0 };

	if (events_parse(text, &pmu, &list, &why))
		unit_fail(text, 0, buffer_text(&why));
	return list;
}

static bool includes(struct pmu pmu, const char *text, u32 type, u64 config)
{
	struct event_list list = parse(pmu, text);
	bool found = false;

	vec_for_each(event, &list.events)
		found |= event->type == type && event->config == config;
	events_free(&list);
	return found;
}

static bool is_refused(struct pmu pmu, const char *text, const char *phrase)
{
	struct event_list list = { 0 };
	struct buffer why = { 0 };
	bool refused = events_parse(text, &pmu, &list, &why) && strstr(buffer_text(&why), phrase);

	events_free(&list);
	buffer_free(&why);
	return refused;
}

static void check_row(char **cells)
{
	struct pmu pmu = pmu_named(cells[UNIT]);
	u64 config = strtoull(cells[CONFIG], NULL, 16);
	const char *preset = cells[PRESET];

	if (!includes(pmu, cells[NAME], PERF_TYPE_RAW, config))
		unit_fail(cells[UNIT], 0, cells[NAME]);
	if (equals(cells[ROLE], "port"))
		CHECK(includes(pmu, "ports", PERF_TYPE_RAW, config));
	if (equals(cells[ROLE], "l1d_miss"))
		CHECK(includes(pmu, "l1d-misses", PERF_TYPE_RAW, config));
	cells[PRESET][strcspn(preset, "(")] = 0;
	/* Linux picks the code for these, and may use a fixed counter. */
	if (!equals(preset, "-") && !starts_with(preset, "PAPI_TOT_") &&
	    !equals(preset, "PAPI_REF_CYC"))
		CHECK(includes(pmu, preset, PERF_TYPE_RAW, config));
}

TEST(events_match_the_table)
{
	struct words lines = { 0 };

	words_split(&lines, event_table, '\n');
	CHECK(lines.count > 150);
	for (size_t i = 1; i + 1 < lines.count; i++) {
		struct words cells = { 0 };

		words_split(&cells, lines.at[i], '\t');
		check_row(cells.at);
		words_free(&cells);
	}
	words_free(&lines);
}

TEST(events_of_new_processors_match_linuxs)
{
	struct words lines = { 0 };

	words_split(&lines, linux_table, '\n');
	CHECK(lines.count > 60);
	for (size_t i = 1; i + 1 < lines.count; i++) {
		struct words cells = { 0 }, models = { 0 };
		u32 family;
		char *fields;

		words_split(&cells, lines.at[i], '\t');
		words_split(&models, cells.at[1], ',');
		family = strtoul(cells.at[0], NULL, 16);
		fields = xasprintf("cpu/event=%s,umask=%s,cmask=%s/", cells.at[4], cells.at[5],
				   cells.at[6]);
		vec_for_each(model, &models) {
			struct pmu pmu = { pmu_identify(family != 6, family,
							strtoul(*model, NULL, 16)),
					   PERF_TYPE_RAW };
			struct event_list list = parse(pmu, fields);

			if (!includes(pmu, cells.at[2], PERF_TYPE_RAW, list.events.at->config))
				unit_fail(*model, 0, cells.at[3]);
			events_free(&list);
		}
		free(fields);
		words_free(&models);
		words_free(&cells);
	}
	words_free(&lines);
	CHECK(!pmu_is_known(pmu_identify(true, 0x1a, 0x50)));
}

TEST(events_count_a_threads_cycles_by_the_architectural_code)
{
	struct pmu pmu = pmu_named("Golden Cove");

	CHECK(includes(pmu, "CPU_CLK_UNHALTED:THREAD", PERF_TYPE_RAW, 0x3c));
	CHECK(includes(pmu, "cpu_clk_unhalted.thread", PERF_TYPE_RAW, 0x3c));
	CHECK(includes(pmu, "CPU_CLK_UNHALTED:REF_TSC", PERF_TYPE_RAW, 0x300));
	CHECK(includes(pmu, "r200", PERF_TYPE_RAW, 0x200));
}

TEST(events_have_every_portable_name_on_every_processor)
{
	for (size_t i = 0; i < ARRAY_SIZE(processors); i++) {
		struct pmu pmu = pmu_named(processors[i].name);
		struct event_list list = parse(
			pmu,
			"cycles,instructions,ports,frontend-stalls,backend-stalls,l1d-misses,l1i-misses");

		CHECK(list.columns.count >= 9 && list.columns.count == list.events.count);
		CHECK((list.note != NULL) ==
		      (processors[i].is_amd || equals(processors[i].name, "Lion Cove")));
		for (size_t j = 2; j < list.events.count; j++)
			CHECK(list.events.at[j].type == PERF_TYPE_RAW);
		events_free(&list);
		for (const struct portable_event *const *table = pmu.microarchitecture->tables;
		     *table; table++)
			for (const struct portable_event *row = *table; row->name; row++) {
				list = parse(pmu, row->name);
				events_free(&list);
			}
	}
}

TEST(events_correct_every_top_down_code)
{
	struct pmu pmu = pmu_named("Golden Cove");

	CHECK(includes(pmu, "TOPDOWN:BAD_SPEC_SLOTS", PERF_TYPE_RAW, 0x4a4));
	CHECK(includes(pmu, "topdown.br_mispredict_slots", PERF_TYPE_RAW, 0x8a4));
	CHECK(includes(pmu, "spr::TOPDOWN:MEMORY_BOUND_SLOTS", PERF_TYPE_RAW, 0x10a4));
	CHECK(includes(pmu, "TOPDOWN:SLOTS", PERF_TYPE_RAW, 0x400));
}

TEST(events_take_raw_codes_and_generic_names)
{
	struct pmu zen = pmu_named("Zen 3"), intel = pmu_named("Skylake");

	CHECK(includes(zen, "r10000188e", PERF_TYPE_RAW, 0x10000188e));
	CHECK(includes(zen, "cycles,cpu/event=0x18e,umask=0x18/,ports", PERF_TYPE_RAW,
		       0x10000188e));
	CHECK(includes(intel, "cpu/event=0xa3,umask=4,cmask=4,inv,edge/", PERF_TYPE_RAW,
		       0x48404a3));
	CHECK(includes(intel, "PERF_COUNT_HW_BRANCH_MISSES", PERF_TYPE_HARDWARE,
		       PERF_COUNT_HW_BRANCH_MISSES));
	CHECK(includes(intel, "PERF_COUNT_SW_PAGE_FAULTS", PERF_TYPE_SOFTWARE,
		       PERF_COUNT_SW_PAGE_FAULTS));
	CHECK(includes(zen, "PAPI_TOT_INS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS));
}

TEST(events_sum_a_preset_and_drop_repeats)
{
	struct event_list list =
		parse(pmu_named("Zen 2"), "PAPI_TLB_IM, cycles,PAPI_TLB_IM,cycles");

	CHECK(list.columns.count == 2 && list.events.count == 3);
	CHECK(list.events.at[1].column == 0 && list.events.at[2].column == 1);
	events_free(&list);
}

TEST(events_go_to_a_hybrids_own_unit)
{
	struct pmu big = pmu_named("Golden Cove"),
		   little = { pmu_identify(false, 6, 0xbe), 10, true };

	big.is_hybrid = true;
	CHECK(includes(big, "instructions", PERF_TYPE_HARDWARE, 0x400000001));
	CHECK(includes(little, "instructions", PERF_TYPE_HARDWARE, 0xa00000001));
	CHECK(includes(little, "rc4", 10, 0xc4));
	CHECK(includes(little, "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS));
	CHECK(is_refused(little, "ports", "raw codes"));
}

TEST(events_tell_three_kinds_of_core_apart)
{
	static const char *const files[][2] = {
		{ "cpu_atom" },	    { "cpu_atom/type", "10" },	   { "cpu_atom/cpus", "6-13" },
		{ "cpu_lowpower" }, { "cpu_lowpower/type", "11" }, { "cpu_lowpower/cpus", "14-15" },
	};
	const struct microarchitecture *big = pmu_named("Lion Cove").microarchitecture;
	char folder[] = "/tmp/ordo-units-XXXXXX";
	struct pmu pmu;

	CHECK(mkdtemp(folder) && !chdir(folder));
	CHECK(pmu_find(".", big, 14).is_whole_machines);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		FILE *file = files[i][1] ? fopen(files[i][0], "w") : NULL;

		CHECK(file ? fputs(files[i][1], file) >= 0 && !fclose(file)
			   : !mkdir(files[i][0], 0700));
	}
	CHECK(includes(pmu_find(".", big, 5), "ports", PERF_TYPE_RAW, 0x2b2));
	CHECK(includes(pmu_find(".", big, 5), "instructions", PERF_TYPE_HARDWARE, 0x400000001));
	CHECK(includes(pmu_find(".", big, 13), "instructions", PERF_TYPE_HARDWARE, 0xa00000001));
	pmu = pmu_find(".", big, 14);
	CHECK(includes(pmu, "instructions", PERF_TYPE_HARDWARE, 0xb00000001));
	CHECK(is_refused(pmu, "ports", "low-power core"));
	for (size_t i = ARRAY_SIZE(files); i--;)
		CHECK(!remove(files[i][0]));
	CHECK(!rmdir(folder));
}

TEST(events_that_are_wrong_are_refused)
{
	struct pmu intel = pmu_named("Skylake");

	CHECK(is_refused(intel, "cycels", "did you mean cycles"));
	CHECK(is_refused(intel, "RETIRED_OPS", "Skylake"));
	CHECK(is_refused(intel, "icl::UOPS_ISSUED:ANY", "Skylake"));
	CHECK(is_refused(intel, "UOPS_ISSUED:NONSENSE", "unit masks"));
	CHECK(is_refused(intel, "UOPS_ISSUED:ANY:k", "user mode"));
	CHECK(is_refused(intel, "r10000188e", "select no event"));
	CHECK(is_refused(intel, "r4301a1", "select no event"));
	CHECK(is_refused(intel, "cpu/umask=0x100/", "too large"));
	CHECK(is_refused(intel, "cpu/event=1", "no event"));
	CHECK(is_refused(intel, "cpu/", "no event"));
	CHECK(is_refused(intel, "cycles,", "empty"));
	CHECK(is_refused(intel, "", "empty"));
}

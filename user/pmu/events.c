// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/events.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/host.h"
#include "target/machine.h"

#define EXTENDED_TYPE_SHIFT 32
#define AMD_HIGH_EVENT_SHIFT 32
#define INTEL_TOPDOWN 0xa4
#define INTEL_CYCLES 0x3c
#define INTEL_FIXED_CYCLES 0x200
#define EVENT_AND_MASK 0xffff
/* What a raw code may hold: event, unit mask, edge, any thread, invert and threshold. */
#define RAW_FIELDS UINT64_C(0xffa4ffff)
#define AMD_RAW_FIELDS UINT64_C(0xfff84ffff)

#define refuse(why, ...) (buffer_printf(why, __VA_ARGS__), -EINVAL)

/* The fields of perf's "cpu/event=0xa1,umask=2/". */
static const struct {
	const char *name;
	unsigned int shift, bits;
} fields[] = { { "event", 0, 12 },
	       { "umask", 8, 8 },
	       { "edge", 18, 1 },
	       { "inv", 23, 1 },
	       { "cmask", 24, 8 } };

static bool is_generic(const struct event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

static void bind_to(const struct pmu *pmu, struct event *event)
{
	if (event->type == PERF_TYPE_RAW)
		event->type = pmu->type;
	else if (pmu->is_hybrid && is_generic(event))
		event->config |= (u64)pmu->type << EXTENDED_TYPE_SHIFT;
}

struct event event_cycles(const struct pmu *pmu)
{
	struct event event = { PERF_COUNT_HW_CPU_CYCLES, .type = PERF_TYPE_HARDWARE,
			       .must_count = true };

	bind_to(pmu, &event);
	return event;
}

bool event_is_software(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE;
}

bool event_is_kernels(const struct event *event)
{
	return event_is_software(event) && (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
					    event->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
					    event->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool parse_field(const char *term, u64 *config)
{
	size_t length = strcspn(term, "=");
	u64 value = 1;

	if (term[length] && !parse_unsigned(term + length + 1, &value))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (strlen(fields[i].name) != length || !starts_with(term, fields[i].name))
			continue;
		*config |= (value & 0xff) << fields[i].shift | (value >> 8) << AMD_HIGH_EVENT_SHIFT;
		return value < BIT(fields[i].bits);
	}
	return false;
}

static int parse_fields(const char *name, u64 *config, struct buffer *why)
{
	char *inside = xasprintf("%.*s", (int)strlen(name) - 5, name + 4);
	struct words terms = { 0 };
	int err = 0;

	words_split(&terms, inside, ',');
	vec_for_each(term, &terms)
		if (!err && !parse_field(*term, config))
			err = refuse(
				why,
				"'%s' in '%s' is not one of event=N, umask=N, cmask=N, edge and inv, or is too large",
				*term, name);
	words_free(&terms);
	free(inside);
	return err;
}

static bool is_raw_code(const char *name)
{
	return name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")];
}

static bool has_fields(const char *name)
{
	return starts_with(name, "cpu/") && ends_with(name + 4, "/");
}

static int encode_raw(const char *name, const struct pmu *pmu, struct event *event,
		      struct buffer *why)
{
	int err = 0;

	event->type = PERF_TYPE_RAW;
	if (is_raw_code(name))
		event->config = strtoull(name + 1, NULL, 16);
	else
		err = parse_fields(name, &event->config, why);
	if (!err && event->config & ~(pmu->microarchitecture->is_amd ? AMD_RAW_FIELDS : RAW_FIELDS))
		return refuse(
			why,
			"'%s' sets bits that select no event on %s; give only the event, unit mask, edge, invert and threshold",
			name, pmu->microarchitecture->name);
	return err;
}

/* libpfm4's own choice knows server models apart, but takes a hybrid's cores to be all alike. */
static const char *detected_unit(const struct pmu *pmu)
{
	for (pfm_pmu_t unit = PFM_PMU_NONE; unit < PFM_PMU_MAX && pmu->is_whole_machines; unit++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info(unit, &info) == PFM_SUCCESS && info.is_present &&
		    info.is_dfl && info.type == PFM_PMU_TYPE_CORE)
			return info.name;
	}
	return NULL;
}

/* Where libpfm4 4.13 names a fixed counter instead of the event. */
static u64 corrected(const char *full_name, u64 config)
{
	/* Every kind of top-down slot gets the counter for all slots. */
	if (strstr(full_name, "::TOPDOWN:") && !strstr(full_name, ":SLOTS:"))
		return config | INTEL_TOPDOWN;
	/* Linux 6.12 would put this alias on a general counter, as an event that does not exist. */
	if (strstr(full_name, "::CPU_CLK_UNHALTED:") &&
	    (config & EVENT_AND_MASK) == INTEL_FIXED_CYCLES)
		return config - INTEL_FIXED_CYCLES + INTEL_CYCLES;
	return config;
}

/* Returns libpfm4's status. A name may begin with its unit, as in "skl::". */
static int ask_libpfm(const char *unit, const char *name, struct event *event)
{
	struct perf_event_attr attributes = { 0 };
	char *text, *full_name = NULL;
	pfm_perf_encode_arg_t answer = { &attributes, &full_name, sizeof(answer) };
	int status;

	if (!unit || (strstr(name, "::") && strncasecmp(name, unit, strlen(unit)) != 0))
		return PFM_ERR_NOTFOUND;
	text = strstr(name, "::") ? xstrdup(name) : xasprintf("%s::%s", unit, name);
	status = pfm_get_os_event_encoding(text, PFM_PLM3, PFM_OS_PERF_EVENT, &answer);
	event->type = attributes.type;
	event->config = corrected(full_name ?: "", attributes.config);
	event->config1 = attributes.config1;
	if (status == PFM_SUCCESS &&
	    (!attributes.exclude_kernel ||
	     !(is_generic(event) || event_is_software(event) || event->type == PERF_TYPE_RAW)))
		status = PFM_ERR_NOTSUPP;
	free(full_name);
	free(text);
	return status;
}

static int refuse_unknown(const char *name, const struct pmu *pmu, struct buffer *why)
{
	const struct microarchitecture *core = pmu->microarchitecture;
	struct suggestion suggestion = { name };

	if (!strcasecmp(name, "ports"))
		return refuse(
			why,
			"'ports' is defined for Ivy Bridge to Lion Cove and Zen 2 to Zen 5, not for %s; give raw codes from its manual, such as r1a1",
			core->name);
	for (const struct portable_event *const *table = core->tables; *table; table++)
		for (const struct portable_event *row = *table; row->name; row++)
			suggestion_offer(&suggestion, row->name);
	return refuse(
		why,
		"no event '%s' is known for %s%s; give a portable name such as cycles, one of libpfm4's, or a raw code from the processor's manual such as r1a1",
		name, core->name, suggestion_text(&suggestion, ""));
}

static int encode(const char *name, const struct pmu *pmu, struct event *event, struct buffer *why)
{
	const char *units[] = { detected_unit(pmu), pmu->microarchitecture->pfm_name, "perf" };
	int status = PFM_ERR_NOTFOUND;

	if (is_raw_code(name) || has_fields(name))
		return encode_raw(name, pmu, event, why);
	for (size_t i = 0; i < ARRAY_SIZE(units) && status == PFM_ERR_NOTFOUND; i++)
		status = ask_libpfm(units[i], name, event);
	if (status == PFM_ERR_NOTFOUND)
		return refuse_unknown(name, pmu, why);
	if (status == PFM_ERR_NOTSUPP)
		return refuse(
			why,
			"'%s' is not an event of the core in user mode; leave out modifiers such as :k",
			name);
	if (status != PFM_SUCCESS)
		return refuse(
			why,
			"libpfm4 cannot encode '%s' for %s: %s; check its unit masks and modifiers",
			name, pmu->microarchitecture->name, pfm_strerror(status));
	return 0;
}

/* Columns before `known` came from earlier names, and are complete. */
static int add_event(const struct portable_event *row, size_t known, const struct pmu *pmu,
		     struct event_list *list, struct buffer *why)
{
	const char *column = row->column ?: row->name;
	struct event event = { .must_count = row->must_count };
	int err = encode(row->native, pmu, &event, why);

	while (event.column < list->columns.count &&
	       !equals(list->columns.at[event.column], column))
		event.column++;
	if (err || event.column < known)
		return err;
	if (list->events.count == EVENTS_MAX)
		return refuse(why, "one run counts at most %d events; give fewer", EVENTS_MAX);
	if (event.column == list->columns.count)
		words_add(&list->columns, column);
	bind_to(pmu, &event);
	vec_push(&list->events, event);
	return 0;
}

static int add_name(const char *name, const struct pmu *pmu, struct event_list *list,
		    struct buffer *why)
{
	size_t known = list->columns.count;
	bool found = false;
	int err = 0;

	for (const struct portable_event *const *table = pmu->microarchitecture->tables;
	     *table && !found; table++)
		for (const struct portable_event *row = *table; row->name && !err; row++)
			if (!strcasecmp(row->name, name)) {
				err = add_event(row, known, pmu, list, why);
				found = true;
			}
	if (found && !strcasecmp(name, "ports"))
		list->note = pmu->microarchitecture->ports_note;
	return found ? err
		     : add_event(&(struct portable_event){ name, name }, known, pmu, list, why);
}

/* Commas between slashes belong to one event. */
static size_t name_length(const char *text)
{
	bool is_inside = false;
	size_t length = 0;

	for (; text[length] && (is_inside || text[length] != ','); length++)
		is_inside ^= text[length] == '/';
	return length;
}

int events_parse(const char *text, const struct pmu *pmu, struct event_list *list,
		 struct buffer *why)
{
	int err;

	/* Or it would know nothing of a model that is newer than itself. */
	setenv("LIBPFM_ENCODE_INACTIVE", "1", true);
	if (pfm_initialize() != PFM_SUCCESS)
		return refuse(why, "libpfm4 does not start; unset its LIBPFM_ variables");
	do {
		char *name;

		while (isspace((u8)*text))
			text++;
		name = xasprintf("%.*s", (int)name_length(text), text);
		err = *name ? add_name(name, pmu, list, why)
			    : refuse(why,
				     "the list of events has an empty name; write it as in cycles,ports");
		text += strlen(name);
		free(name);
	} while (!err && *text++);
	return err;
}

void events_free(struct event_list *list)
{
	words_free(&list->columns);
	vec_free(&list->events);
}

void event_explain(const struct event *event, int cause, struct buffer *why)
{
	char *paranoid = host_read_line("/proc/sys/kernel/perf_event_paranoid");
	/* Debian's and Ubuntu's levels above 2 do not honour CAP_PERFMON. */
	const char *capability =
		strtol(paranoid ?: "0", NULL, 10) > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON";

	if (cause == EACCES || cause == EPERM)
		buffer_printf(
			why,
			"perf_event_open is not allowed (perf_event_paranoid is %s); run 'sudo sysctl kernel.perf_event_paranoid=%d', or give the process or its container %s",
			paranoid ?: "unknown", event_is_kernels(event) ? 1 : 2, capability);
	else if (cause == ENOSYS)
		buffer_printf(why,
			      "this kernel has no perf events; boot one with CONFIG_PERF_EVENTS");
	else if (cause == ENOSPC || cause == EBUSY)
		buffer_printf(
			why,
			"no counter is free; stop other profilers, or run 'sudo sysctl kernel.nmi_watchdog=0'");
	else if (cause == ENODATA)
		buffer_printf(
			why,
			"its counter stands still, as under a hypervisor that only pretends to have one; turn on the virtual PMU, or use a physical machine");
	else if (!event_is_software(event) && !host_has_pmu())
		buffer_printf(
			why,
			"this machine has no PMU; %s, or count software events such as task-clock and page-faults",
			machine_processor().has_hypervisor ? "turn on the hypervisor's virtual one"
							   : "look for the cause in dmesg");
	else
		buffer_printf(
			why,
			"Linux does not support it on this core (%s); 'perf list' shows what it does",
			strerror(cause));
	free(paranoid);
}

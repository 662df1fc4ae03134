// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_host.h"

#include "base/host.h"
#include "base/words.h"
#include "target/machine.h"

struct examination {
	const char *root;
	int core;
	struct checks *checks;
	char *quiet_host; /* the command that changes most of these */
	struct words read;
};

/* The file's first line, which lasts as long as the examination, or NULL. */
static const char *setting(struct examination *examination, const char *folder, const char *file)
{
	char *path = folder ? xasprintf("%s%s/%s", examination->root, folder, file)
			    : xasprintf("%s" CPU_FOLDER "/cpu%d/%s", examination->root,
					examination->core, file);
	char *line = host_read_line(path);

	free(path);
	if (!line)
		return NULL;
	words_add(&examination->read, line);
	free(line);
	return *vec_last(&examination->read);
}

static const char *core_setting(struct examination *examination, const char *file)
{
	return setting(examination, NULL, file);
}

static enum health ok_if(bool condition)
{
	return condition ? HEALTH_OK : HEALTH_WARNING;
}

static void check_governor(struct examination *examination)
{
	const char *governor = core_setting(examination, "cpufreq/scaling_governor");

	if (governor)
		checks_add(examination->checks, "governor", ok_if(equals(governor, "performance")),
			   examination->quiet_host, "%s", governor);
	else
		checks_add(examination->checks, "governor", HEALTH_SKIPPED, NULL,
			   "Linux does not control the frequency");
}

static void check_turbo(struct examination *examination)
{
	const char *no_turbo = setting(examination, CPU_FOLDER, "intel_pstate/no_turbo");
	const char *boost = setting(examination, CPU_FOLDER, "cpufreq/boost");
	bool is_on = no_turbo ? equals(no_turbo, "0") : boost && !equals(boost, "0");

	if (no_turbo || boost)
		checks_add(examination->checks, "turbo", ok_if(!is_on), examination->quiet_host,
			   is_on ? "on, so the frequency follows load and heat" : "off");
	else
		checks_add(examination->checks, "turbo", HEALTH_SKIPPED, NULL,
			   "Linux has no switch for it");
}

static void check_smt(struct examination *examination)
{
	const char *threads = core_setting(examination, "topology/thread_siblings_list");

	if (threads && strpbrk(threads, ",-"))
		checks_add(examination->checks, "smt", HEALTH_WARNING, examination->quiet_host,
			   "CPUs %s share one core", threads);
	else
		checks_add(examination->checks, "smt", HEALTH_OK, NULL,
			   "Linux knows no other thread of this core");
}

static void check_isolation(struct examination *examination)
{
	bool is_isolated =
		host_list_has(setting(examination, CPU_FOLDER, "isolated"), examination->core);
	bool is_tickless =
		host_list_has(setting(examination, CPU_FOLDER, "nohz_full"), examination->core);
	char *remedy = xasprintf("use the kmod backend, or boot with isolcpus=%1$d nohz_full=%1$d",
				 examination->core);

	checks_add(examination->checks, "isolation", ok_if(is_isolated && is_tickless), remedy,
		   "other processes %s, and the timer %s",
		   is_isolated ? "are kept off the core" : "may run on the core",
		   is_tickless ? "stops while one runs" : "ticks there");
	free(remedy);
}

static void check_hypervisor(struct examination *examination)
{
	bool is_guest = machine_processor().has_hypervisor;

	checks_add(examination->checks, "hypervisor", ok_if(!is_guest),
		   "use a physical machine, or give this one whole cores of its own",
		   is_guest ? "the host can take or share the core unseen" : "none");
}

static void check_paranoia(struct examination *examination)
{
	const char *level = setting(examination, "/proc/sys/kernel", "perf_event_paranoid");
	bool is_open = level && strtol(level, NULL, 10) <= 2;

	if (level)
		checks_add(examination->checks, "perf_event_paranoid", ok_if(is_open),
			   "sudo sysctl kernel.perf_event_paranoid=2", "%s, so %s count events",
			   level, is_open ? "any user may" : "only root may");
	else
		checks_add(examination->checks, "perf_event_paranoid", HEALTH_SKIPPED, NULL,
			   "this kernel has no perf events");
}

static void check_watchdog(struct examination *examination)
{
	bool is_on = equals(setting(examination, "/proc/sys/kernel", "nmi_watchdog") ?: "0", "1");

	checks_add(examination->checks, "nmi_watchdog", ok_if(!is_on),
		   "sudo sysctl kernel.nmi_watchdog=0",
		   is_on ? "on, and it holds a counter" : "off");
}

void doctor_check_host(const char *root, int core, struct checks *checks)
{
	struct examination examination = {
		root, core, checks, xasprintf("sudo scripts/quiet-host apply --core %d", core)
	};

	check_governor(&examination);
	check_turbo(&examination);
	check_smt(&examination);
	check_isolation(&examination);
	check_hypervisor(&examination);
	check_paranoia(&examination);
	check_watchdog(&examination);
	free(examination.quiet_host);
	words_free(&examination.read);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/host_record.h"

#include <sys/utsname.h>

#include "base/host.h"
#include "base/schema_table.h"
#include "target/machine.h"

SCHEMA(host, FIELD(name), FIELD(kernel, KEY("linux")), FIELD(cpu), FIELD(family), FIELD(model),
       FIELD(hypervisor), FIELD(core), FIELD(siblings, NULLABLE), FIELD(governor, NULLABLE),
       FIELD(boost, NULLABLE), FIELD(no_turbo, NULLABLE), FIELD(isolated, NULLABLE),
       FIELD(load, NULLABLE));

struct host host_read(int core)
{
	struct processor processor = machine_processor();
	struct utsname system = { 0 };

	uname(&system);
	return (struct host){
		.name = xstrdup(system.nodename),
		.kernel = xstrdup(system.release),
		.cpu = machine_brand(),
		.family = processor.family,
		.model = processor.model,
		.hypervisor = processor.has_hypervisor,
		.core = core,
		.siblings = host_read_core_setting(core, "topology/thread_siblings_list"),
		.governor = host_read_core_setting(core, "cpufreq/scaling_governor"),
		.boost = host_read_line(CPU_FOLDER "/cpufreq/boost"),
		.no_turbo = host_read_line(CPU_FOLDER "/intel_pstate/no_turbo"),
		.isolated = host_read_line(CPU_FOLDER "/isolated"),
		.load = host_read_line("/proc/loadavg"),
	};
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/pmu.h"

#include <linux/perf_event.h>

#include "base/host.h"
#include "target/machine.h"

#define PIPES_AND_TOKENS "operations per floating-point pipe, and stalls for scheduler tokens"

/* Linux maps these to whatever a processor has, or refuses them. */
static const struct portable_event generic[] = {
	{ "cycles", "perf::cycles", NULL, true },
	{ "instructions", "perf::instructions", NULL, true },
	{ "frontend-stalls", "perf::stalled-cycles-frontend" },
	{ "backend-stalls", "perf::stalled-cycles-backend" },
	{ "l1d-misses", "perf::L1-dcache-load-misses" },
	{ "l1i-misses", "perf::L1-icache-load-misses" },
	{ "PAPI_TOT_CYC", "perf::cycles", NULL, true },
	{ "PAPI_TOT_INS", "perf::instructions", NULL, true },
	{ "PAPI_REF_CYC", "perf::ref-cycles", NULL, true },
	{ "PAPI_BR_INS", "perf::branches", NULL, true },
	{ "PAPI_BR_MSP", "perf::branch-misses" },
	{ "PAPI_L1_DCM", "perf::L1-dcache-load-misses" },
	{ "PAPI_L1_ICM", "perf::L1-icache-load-misses" },
	{ "PAPI_TLB_IM", "perf::iTLB-load-misses" },
	{ 0 }
};

static const struct portable_event intel[] = {
	{ "frontend-stalls", "IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE" },
	{ "backend-stalls", "CYCLE_ACTIVITY:STALLS_TOTAL" },
	{ "l1d-misses", "L1D:REPLACEMENT" },
	{ "l1i-misses", "L2_RQSTS:ALL_CODE_RD" },
	{ "PAPI_L1_DCM", "L1D:REPLACEMENT" },
	{ "PAPI_L1_ICM", "L2_RQSTS:ALL_CODE_RD" },
	{ 0 }
};

static const struct portable_event ivy_bridge[] = {
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_0", "port0", true },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_1", "port1" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_2", "port2" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_3", "port3" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_4", "port4" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_5", "port5" },
	{ "backend-stalls", "CYCLE_ACTIVITY:CYCLES_NO_EXECUTE" },
	{ "l1i-misses", "ICACHE:MISSES" },
	{ "PAPI_L1_ICM", "ICACHE:MISSES" },
	{ "PAPI_TLB_IM", "ITLB_MISSES:CAUSES_A_WALK" },
	{ "PAPI_RES_STL", "RESOURCE_STALLS:ANY" },
	{ 0 }
};

static const struct portable_event haswell[] = {
	{ "ports", "UOPS_EXECUTED_PORT:PORT_0", "port0", true },
	{ "ports", "UOPS_EXECUTED_PORT:PORT_1", "port1" },
	{ "ports", "UOPS_EXECUTED_PORT:PORT_2", "port2" },
	{ "ports", "UOPS_EXECUTED_PORT:PORT_3", "port3" },
	{ "ports", "UOPS_EXECUTED_PORT:PORT_4", "port4" },
	{ "ports", "UOPS_EXECUTED_PORT:PORT_5", "port5" },
	{ "ports", "UOPS_EXECUTED_PORT:PORT_6", "port6" },
	{ "ports", "UOPS_EXECUTED_PORT:PORT_7", "port7" },
	{ "backend-stalls", "CYCLE_ACTIVITY:CYCLES_NO_EXECUTE" },
	{ "PAPI_TLB_IM", "ITLB_MISSES:MISS_CAUSES_A_WALK" },
	{ "PAPI_RES_STL", "RESOURCE_STALLS:ANY" },
	{ 0 }
};

static const struct portable_event skylake[] = {
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_0", "port0", true },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_1", "port1" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_2", "port2" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_3", "port3" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_4", "port4" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_5", "port5" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_6", "port6" },
	{ "ports", "UOPS_DISPATCHED_PORT:PORT_7", "port7" },
	{ "PAPI_TLB_IM", "ITLB_MISSES:MISS_CAUSES_A_WALK" },
	{ "PAPI_RES_STL", "RESOURCE_STALLS:ANY" },
	{ 0 }
};

static const struct portable_event ice_lake[] = {
	{ "ports", "UOPS_DISPATCHED:PORT_0", "port0", true },
	{ "ports", "UOPS_DISPATCHED:PORT_1", "port1" },
	{ "ports", "UOPS_DISPATCHED:PORT_2_3", "port2_3" },
	{ "ports", "UOPS_DISPATCHED:PORT_4_9", "port4_9" },
	{ "ports", "UOPS_DISPATCHED:PORT_5", "port5" },
	{ "ports", "UOPS_DISPATCHED:PORT_6", "port6" },
	{ "ports", "UOPS_DISPATCHED:PORT_7_8", "port7_8" },
	{ 0 }
};

static const struct portable_event golden_cove[] = {
	{ "ports", "UOPS_DISPATCHED:PORT_0", "port0", true },
	{ "ports", "UOPS_DISPATCHED:PORT_1", "port1" },
	{ "ports", "UOPS_DISPATCHED:PORT_2_3_10", "port2_3_10" },
	{ "ports", "UOPS_DISPATCHED:PORT_4_9", "port4_9" },
	{ "ports", "UOPS_DISPATCHED:PORT_5_11", "port5_11" },
	{ "ports", "UOPS_DISPATCHED:PORT_6", "port6" },
	{ "ports", "UOPS_DISPATCHED:PORT_7_8", "port7_8" },
	{ 0 }
};

/* libpfm4 4.13 knows neither these two nor Zen 5, so the codes are from Linux's pmu-events. */
static const struct portable_event redwood_cove[] = {
	{ "ports", "r1b2", "port0", true }, { "ports", "r2b2", "port1" },
	{ "ports", "r4b2", "port2_3_10" },  { "ports", "r10b2", "port4_9" },
	{ "ports", "r20b2", "port5_11" },   { "ports", "r40b2", "port6" },
	{ "ports", "r80b2", "port7_8" },    { "frontend-stalls", "r600019c" },
	{ "backend-stalls", "r40004a3" },   { "l1d-misses", "r151" },
	{ "l1i-misses", "re424" },	    { "PAPI_L1_DCM", "r151" },
	{ "PAPI_L1_ICM", "re424" },	    { 0 }
};

/* Its first data cache, the 48 KiB that were L1D before, is called L0. */
static const struct portable_event lion_cove[] = { { "ports", "r2b2", "alu-ports", true },
						   { "ports", "r8b2", "slow-ports" },
						   { "ports", "r20b2", "shift-ports" },
						   { "ports", "r40b2", "jump-ports" },
						   { "ports", "r4b2", "load-ports" },
						   { "ports", "r80b2", "store-address-ports" },
						   { "ports", "r10b2", "store-data-ports" },
						   { "ports", "r1b3", "fp-pipe0" },
						   { "ports", "r2b3", "fp-pipe1" },
						   { "ports", "r4b3", "fp-pipe2" },
						   { "ports", "r8b3", "fp-pipe3" },
						   { "frontend-stalls", "r800019c" },
						   { "backend-stalls", "r40004a3" },
						   { "l1d-misses", "r151" },
						   { "l1i-misses", "re424" },
						   { "PAPI_L1_DCM", "r151" },
						   { "PAPI_L1_ICM", "re424" },
						   { 0 } };

/* Event 0xa9, an empty op queue, changes its name from one generation to the next. */
static const struct portable_event zen[] = {
	{ "frontend-stalls", "ra9" },
	{ "l1d-misses", "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CHANGE_TO_X" },
	{ "l1i-misses", "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ" },
	{ "PAPI_L1_DCM", "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CHANGE_TO_X" },
	{ "PAPI_L1_ICM", "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ" },
	{ "PAPI_TLB_IM", "L1_ITLB_MISS_L2_ITLB_HIT" },
	{ "PAPI_TLB_IM", "L1_ITLB_MISS_L2_ITLB_MISS:COALESCED4K:IF1G:IF2M:IF4K" },
	{ 0 }
};

/* libpfm4 lacks event 0x00, FP pipe assignment. Linux's own tables have it for Zen 2 and 3. */
static const struct portable_event zen2[] = {
	{ "ports", "r100", "fp-pipe0" },
	{ "ports", "r200", "fp-pipe1" },
	{ "ports", "r400", "fp-pipe2" },
	{ "ports", "r800", "fp-pipe3" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_0:ALU_TOKEN_STALL", "alu-token-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:INT_PHY_REG_FILE_RSRC_STALL",
	  "int-registers-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:LOAD_QUEUE_RSRC_STALL",
	  "load-queue-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:STORE_QUEUE_RSRC_STALL",
	  "store-queue-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:FP_REG_FILE_RSRC_STALL",
	  "fp-registers-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:FP_SCHEDULER_FILE_RSRC_STALL",
	  "fp-scheduler-stalls" },
	{ "PAPI_TLB_IM", "L1_ITLB_MISS_L2_ITLB_HIT" },
	{ "PAPI_TLB_IM", "L1_ITLB_MISS_L2_ITLB_MISS:IF1G:IF2M:IF4K" },
	{ 0 }
};

static const struct portable_event zen3[] = {
	{ "ports", "r100", "fp-pipe0" },
	{ "ports", "r200", "fp-pipe1" },
	{ "ports", "r400", "fp-pipe2" },
	{ "ports", "r800", "fp-pipe3" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_0_TOKEN_STALL",
	  "int-scheduler0-stalls" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_1_TOKEN_STALL",
	  "int-scheduler1-stalls" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_2_TOKEN_STALL",
	  "int-scheduler2-stalls" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_3_TOKEN_STALL",
	  "int-scheduler3-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:INT_PHY_REG_FILE_RSRC_STALL",
	  "int-registers-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:LOAD_QUEUE_RSRC_STALL",
	  "load-queue-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:STORE_QUEUE_RSRC_STALL",
	  "store-queue-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:FP_REG_FILE_RSRC_STALL",
	  "fp-registers-stalls" },
	{ "backend-stalls", "DISPATCH_RESOURCE_STALL_CYCLES_1:FP_SCHEDULER_RSRC_STALL",
	  "fp-scheduler-stalls" },
	{ 0 }
};

static const struct portable_event zen4[] = {
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_0_TOKEN_STALL",
	  "int-scheduler0-stalls" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_1_TOKEN_STALL",
	  "int-scheduler1-stalls" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_2_TOKEN_STALL",
	  "int-scheduler2-stalls" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_2:INT_SCHEDULER_3_TOKEN_STALL",
	  "int-scheduler3-stalls" },
	{ "ports", "DISPATCH_RESOURCE_STALL_CYCLES_1:FP_SCHEDULER_RSRC_STALL",
	  "fp-scheduler-stalls" },
	{ "backend-stalls", "DISPATCH_STALLS_1:BE_STALLS" },
	{ 0 }
};

static const struct portable_event zen5[] = { { "ports", "r1af", "alu-token-stalls" },
					      { "ports", "r2af", "address-token-stalls" },
					      { "ports", "r40ae", "fp-scheduler-stalls" },
					      { "frontend-stalls", "ra9" },
					      { "backend-stalls", "r100001ea0" },
					      { "l1d-misses", "re060" },
					      { "l1i-misses", "r1060" },
					      { "PAPI_L1_DCM", "re060" },
					      { "PAPI_L1_ICM", "r1060" },
					      { "PAPI_TLB_IM", "r84" },
					      { "PAPI_TLB_IM", "rf85" },
					      { 0 } };

static const struct {
	struct microarchitecture is;
	u8 family;
	u8 models[12]; /* Intel's one by one, up to a 0. AMD's in pairs of first and last. */
} known[] = {
	{ { "Ivy Bridge", "ivb", false, { ivy_bridge, intel, generic } }, 6, { 0x3a, 0x3e } },
	{ { "Haswell", "hsw", false, { haswell, intel, generic } }, 6, { 0x3c, 0x3f, 0x45, 0x46 } },
	{ { "Broadwell", "bdw", false, { haswell, intel, generic } },
	  6,
	  { 0x3d, 0x47, 0x4f, 0x56 } },
	{ { "Skylake", "skl", false, { skylake, intel, generic } },
	  6,
	  { 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6 } },
	{ { "Ice Lake", "icl", false, { ice_lake, intel, generic } },
	  6,
	  { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 } },
	{ { "Golden Cove", "spr", false, { golden_cove, intel, generic } },
	  6,
	  { 0x8f, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xcf } },
	{ { "Redwood Cove", NULL, false, { redwood_cove, generic } },
	  6,
	  { 0xaa, 0xac, 0xad, 0xae, 0xb5 } },
	{ { "Lion Cove",
	    NULL,
	    false,
	    { lion_cove, generic },
	    "operations for each kind of port, and per floating-point pipe" },
	  6,
	  { 0xbd, 0xc5, 0xc6 } },
	{ { "Zen 2", "amd64_fam17h_zen2", true, { zen2, zen, generic }, PIPES_AND_TOKENS },
	  0x17,
	  { 0x30, 0x4f, 0x60, 0xaf } },
	{ { "Zen 3", "amd64_fam19h_zen3", true, { zen3, zen, generic }, PIPES_AND_TOKENS },
	  0x19,
	  { 0x00, 0x0f, 0x20, 0x5f } },
	{ { "Zen 4",
	    "amd64_fam19h_zen4",
	    true,
	    { zen4, zen, generic },
	    "stalls for scheduler tokens" },
	  0x19,
	  { 0x10, 0x1f, 0x60, 0xaf } },
	{ { "Zen 5", NULL, true, { zen5, generic }, "stalls for scheduler tokens" },
	  0x1a,
	  { 0x00, 0x2f, 0x40, 0x4f, 0x60, 0x7f, 0xd0, 0xd7 } },
};

static const struct microarchitecture unknown[2] = {
	{ "this processor", NULL, false, { generic } },
	{ "this processor", NULL, true, { generic } },
};

static const struct {
	const char *unit;
	struct microarchitecture is;
} small_cores[] = {
	{ "cpu_atom", { "an efficiency core", NULL, false, { generic } } },
	{ "cpu_lowpower", { "a low-power core", NULL, false, { generic } } },
};

static bool lists_model(const u8 *models, bool in_pairs, u32 model)
{
	for (; models[in_pairs]; models += 1 + in_pairs)
		if (model >= models[0] && model <= models[in_pairs])
			return true;
	return false;
}

const struct microarchitecture *pmu_identify(bool is_amd, u32 family, u32 model)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].is.is_amd == is_amd && known[i].family == family &&
		    lists_model(known[i].models, is_amd, model))
			return &known[i].is;
	return &unknown[is_amd];
}

bool pmu_is_known(const struct microarchitecture *microarchitecture)
{
	return microarchitecture->tables[0] != generic;
}

static char *read_unit(const char *folder, const char *unit, const char *file)
{
	char *path = xasprintf("%s/%s/%s", folder, unit, file), *line = host_read_line(path);

	free(path);
	return line;
}

struct pmu pmu_find(const char *folder, const struct microarchitecture *performance, int core)
{
	/* The performance cores' unit keeps the usual type. */
	struct pmu pmu = { performance, PERF_TYPE_RAW };

	for (size_t i = 0; i < ARRAY_SIZE(small_cores); i++) {
		char *cores = read_unit(folder, small_cores[i].unit, "cpus");
		char *type = read_unit(folder, small_cores[i].unit, "type");

		pmu.is_hybrid |= type != NULL;
		if (type && host_list_has(cores, core)) {
			pmu.microarchitecture = &small_cores[i].is;
			pmu.type = strtoul(type, NULL, 10);
		}
		free(cores);
		free(type);
	}
	pmu.is_whole_machines = !pmu.is_hybrid;
	return pmu;
}

struct pmu pmu_of_core(int core)
{
	struct processor processor = machine_processor();

	return pmu_find(PMU_FOLDER,
			pmu_identify(processor.is_amd, processor.family, processor.model), core);
}

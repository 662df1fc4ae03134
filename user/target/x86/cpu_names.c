// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/cpu_names.h"

#include <cpuid.h>

static const struct {
	bool is_amd;
	u8 family, first_model, last_model;
	struct cpu_name cpu;
} recent[] = {
	{ true, 0x19, 0x10, 0x1f, { "znver4", NULL, 16 } },
	{ true, 0x19, 0x60, 0x7f, { "znver4", NULL, 16 } },
	{ true, 0x19, 0xa0, 0xaf, { "znver4", NULL, 16 } },
	{ true, 0x1a, 0x00, 0x4f, { "znver5", NULL, 19 } },
	{ true, 0x1a, 0x60, 0x77, { "znver5", NULL, 19 } },
	{ false, 6, 0xaa, 0xac, { "meteorlake", "alderlake", 16 } },
	{ false, 6, 0xad, 0xae, { "graniterapids", "sapphirerapids", 16 } },
	{ false, 6, 0xaf, 0xaf, { "sierraforest", NULL, 16 } },
	{ false, 6, 0xb7, 0xb7, { "raptorlake", "alderlake", 16 } },
	{ false, 6, 0xba, 0xba, { "raptorlake", "alderlake", 17 } },
	{ false, 6, 0xbd, 0xbd, { "lunarlake", "arrowlake", 18 } },
	{ false, 6, 0xc5, 0xc6, { "arrowlake", NULL, 18 } },
	{ false, 6, 0xcf, 0xcf, { "emeraldrapids", "sapphirerapids", 16 } },
};

struct cpu_name x86_cpu_name(bool is_amd, u32 signature)
{
	u32 family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	u32 model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);

	for (size_t i = 0; i < ARRAY_SIZE(recent); i++)
		if (recent[i].is_amd == is_amd && recent[i].family == family &&
		    recent[i].first_model <= model && model <= recent[i].last_model)
			return recent[i].cpu;
	return (struct cpu_name){ 0 };
}

struct cpu_name x86_host_cpu_name(void)
{
	unsigned int vendor = 0, signature = 0, unused;

	__get_cpuid(0, &unused, &vendor, &unused, &unused);
	__get_cpuid(1, &signature, &unused, &unused, &unused);
	return x86_cpu_name(vendor == signature_AMD_ebx, signature);
}

/* Half of a wide core must not pass for all of a narrow one. */
unsigned int x86_host_least_width(void)
{
	unsigned int features = 0, unused;

	if (!__builtin_cpu_supports("avx2"))
		return 0;
	/* VAES came with Zen 3, and SERIALIZE with Alder Lake. */
	if (__builtin_cpu_is("amd"))
		return __get_cpuid_count(7, 0, &unused, &unused, &features, &unused) &&
				       (features & bit_VAES)
			       ? 6
			       : 4;
	return __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) &&
			       (features & bit_SERIALIZE)
		       ? 5
		       : 4;
}

bool x86_cpu_is_mistaken(struct cpu_name cpu, const char *resolved)
{
	if (starts_with(resolved, "x86-64") || equals(resolved, "generic"))
		return true;
	return cpu.name && !starts_with(resolved, cpu.name) &&
	       !(cpu.as_good && starts_with(resolved, cpu.as_good));
}

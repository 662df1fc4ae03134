/* SPDX-License-Identifier: GPL-2.0 */
/* Comes before window.c, and gives it the legacy IBRS and the XFD that QEMU lacks. */
#ifndef FAKE_MSRS_H
#define FAKE_MSRS_H

#include <linux/kvm_para.h>
#include <linux/mm.h>
#include <asm/debugreg.h>
#include <asm/desc.h>
#include <asm/fpu/api.h>

#include "compat.h"

extern unsigned long long fake_spec_ctrl, fake_xfd;

static inline u64 *fake_msr(u32 number)
{
	return number == MSR_IA32_SPEC_CTRL ? &fake_spec_ctrl
	       : number == MSR_IA32_XFD	    ? &fake_xfd
					    : NULL;
}

static inline bool fake_cpu_has(unsigned int feature)
{
	return feature == X86_FEATURE_KERNEL_IBRS || feature == X86_FEATURE_XFD ||
	       boot_cpu_has(feature);
}

static inline u64 fake_read(u32 number)
{
	u64 value;

	if (fake_msr(number))
		return *fake_msr(number);
	rdmsrq(number, value);
	return value;
}

static inline void fake_write(u32 number, u64 value)
{
	if (fake_msr(number))
		*fake_msr(number) = value;
	else
		wrmsrq(number, value);
}

#undef boot_cpu_has
#undef rdmsrq
#undef wrmsrq
#define boot_cpu_has fake_cpu_has
#define rdmsrq(number, value) ((value) = fake_read(number))
#define wrmsrq fake_write
#define spec_ctrl_current() (SPEC_CTRL_IBRS | SPEC_CTRL_SSBD)

#endif

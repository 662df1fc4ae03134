/* SPDX-License-Identifier: GPL-2.0 */
/* Gives older kernels the names that the newest ones use. */
#ifndef ORDO_COMPAT_H
#define ORDO_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>
#include <linux/workqueue.h>
#include <asm/apic.h>
#include <asm/msr.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 16, 0)
#include <asm/cpuid/api.h>
#endif

#ifndef X86_CR4_FRED
#define X86_CR4_FRED BIT_ULL(32)
#endif

/* Before 5.16, Linux leaves AMX switched off. */
#ifdef X86_FEATURE_XFD
#define ordo_has_xfd() boot_cpu_has(X86_FEATURE_XFD)
#else
#define ordo_has_xfd() false
#define MSR_IA32_XFD 0x1c4
#endif

/* Both came with 5.18. */
#ifndef X86_CR4_CET
#define X86_CR4_CET BIT_ULL(23)
#endif
#ifndef MSR_IA32_U_CET
#define MSR_IA32_U_CET 0x6a0
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define __apic_send_IPI_mask(mask, vector) apic->send_IPI_mask(mask, vector)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, callback, clock, mode) \
	do {                                        \
		hrtimer_init(timer, clock, mode);   \
		(timer)->function = callback;       \
	} while (0)
#endif

/* Renamed in 6.16. */
#ifndef rdmsrq
#define rdmsrq rdmsrl
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq wrmsrl
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
#define WQ_PERCPU 0
#endif

#endif

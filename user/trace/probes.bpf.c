// SPDX-License-Identifier: GPL-2.0-or-later
/* Marks each way into and out of the kernel that can disturb one CPU. User space pairs them up. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "trace/mark.h"

#define RING_BYTES (4 << 20)

/* The loader finds where these fields lie in the running kernel. */
struct irqaction {
	const char *name;
} __attribute__((preserve_access_index));

struct task_struct {
	int pid;
	char comm[MARK_NAME_BYTES];
} __attribute__((preserve_access_index));

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_BYTES);
} marks SEC(".maps");

struct probe_state state;

static __always_inline int put(__u8 kind, __u8 source, __u32 number, __u32 detail, const char *name)
{
	struct mark *mark;

	if (!state.is_on || bpf_get_smp_processor_id() != state.core)
		return 0;
	mark = bpf_ringbuf_reserve(&marks, sizeof(*mark), 0);
	if (!mark) {
		__sync_fetch_and_add(&state.lost, 1);
		return 0;
	}
	*mark = (struct mark){ bpf_ktime_get_ns(), number, detail, kind, source };
	if (name)
		bpf_probe_read_kernel_str(mark->name, sizeof(mark->name), name);
	/* Waking the reader would take an interrupt on the very CPU that is being watched. */
	bpf_ringbuf_submit(mark, BPF_RB_NO_WAKEUP);
	return 0;
}

#define PROBE(tracepoint)          \
	SEC("raw_tp/" #tracepoint) \
	int tracepoint(struct bpf_raw_tracepoint_args *context)

#define PROBE_PAIR(name, source)                                        \
	PROBE(name##_entry)                                             \
	{                                                               \
		return put(MARK_ENTRY, source, context->args[0], 0, 0); \
	}                                                               \
	PROBE(name##_exit)                                              \
	{                                                               \
		return put(MARK_EXIT, source, context->args[0], 0, 0);  \
	}

PROBE_PAIR(local_timer, SOURCE_TIMER)
PROBE_PAIR(reschedule, SOURCE_RESCHEDULE)
PROBE_PAIR(call_function, SOURCE_CALL)
PROBE_PAIR(call_function_single, SOURCE_CALL)
PROBE_PAIR(irq_work, SOURCE_IRQ_WORK)
PROBE_PAIR(x86_platform_ipi, SOURCE_APIC)
PROBE_PAIR(thermal_apic, SOURCE_APIC)
PROBE_PAIR(threshold_apic, SOURCE_APIC)
PROBE_PAIR(deferred_error_apic, SOURCE_APIC)
PROBE_PAIR(error_apic, SOURCE_APIC)
PROBE_PAIR(spurious_apic, SOURCE_APIC)
PROBE_PAIR(softirq, SOURCE_SOFTIRQ)

PROBE(irq_handler_entry)
{
	struct irqaction *action = (void *)context->args[1];

	return put(MARK_ENTRY, SOURCE_DEVICE, context->args[0], 0, BPF_CORE_READ(action, name));
}

PROBE(irq_handler_exit)
{
	return put(MARK_EXIT, SOURCE_DEVICE, context->args[0], 0, 0);
}

/* Every handler is offered each NMI, and reports afterwards how long it took and if it was its own.
 */
PROBE(nmi_handler)
{
	return (int)context->args[2] ? put(MARK_WHOLE, SOURCE_NMI, 0, context->args[1], 0) : 0;
}

PROBE(sched_switch)
{
	struct task_struct *previous = (void *)context->args[1], *next = (void *)context->args[2];

	return put(MARK_SWITCH, SOURCE_THREAD, BPF_CORE_READ(next, pid),
		   BPF_CORE_READ(previous, pid), next->comm);
}

/* Linux has no tracepoint for a page fault's end. */
PROBE(page_fault_user)
{
	return put(MARK_WHOLE, SOURCE_PAGE_FAULT, 0, 0, 0);
}

char licence[] SEC("license") = "GPL";

// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/tracer.h"

#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/host.h"
#include "target/machine.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define LOCKDOWN "/sys/kernel/security/lockdown"
#define CLOCK_ATTEMPTS 8

extern const u8 probes_start[], probes_end[];
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"probes_start: .incbin \"" BPF_OBJECT "\"\n"
	"probes_end:\n"
	".popsection");

/* One moment on both clocks. */
struct moment {
	u64 ticks, nanoseconds;
};

struct tracer {
	struct bpf_object *object;
	VEC(struct bpf_link *) links;
	struct ring_buffer *ring;
	volatile struct probe_state *state;
	struct timeline timeline;
	struct moment earlier, later; /* of the last two collections */
	u64 lost;
};

/* Of several attempts, the quickest is the least likely to have been interrupted. */
static struct moment read_clocks(void)
{
	struct moment best = { 0 };
	u64 shortest = UINT64_MAX;

	for (int i = 0; i < CLOCK_ATTEMPTS; i++) {
		struct timespec now;
		u64 before = machine_ticks(), took;

		clock_gettime(CLOCK_MONOTONIC, &now);
		took = machine_ticks() - before;
		if (took < shortest)
			best = (struct moment){ before + took / 2,
						now.tv_sec * UINT64_C(1000000000) + now.tv_nsec };
		shortest = MIN(shortest, took);
	}
	return best;
}

static int take_mark(void *timeline, void *mark, size_t size)
{
	timeline_add(timeline, mark);
	return 0;
}

static int load(struct tracer *tracer)
{
	struct bpf_map *variables;
	void *state;

	tracer->object = bpf_object__open_mem(
		probes_start, (uintptr_t)probes_end - (uintptr_t)probes_start, NULL);
	if (!tracer->object || bpf_object__load(tracer->object))
		return -errno;
	variables = bpf_object__find_map_by_name(tracer->object, ".bss");
	state = mmap(NULL, sizeof(*tracer->state), PROT_READ | PROT_WRITE, MAP_SHARED,
		     bpf_map__fd(variables), 0);
	if (state == MAP_FAILED)
		return -errno;
	tracer->state = state;
	tracer->ring = ring_buffer__new(bpf_object__find_map_fd_by_name(tracer->object, "marks"),
					take_mark, &tracer->timeline, NULL);
	return tracer->ring ? 0 : -errno;
}

/* A kernel that lacks a vector's tracepoint was built without that vector. */
static int attach(struct tracer *tracer)
{
	struct bpf_program *program = NULL;

	while ((program = bpf_object__next_program(tracer->object, program))) {
		struct bpf_link *link = bpf_program__attach(program);

		if (link)
			vec_push(&tracer->links, link);
		else if (errno != ENOENT)
			return -errno;
	}
	return tracer->links.count ? 0 : -ENOENT;
}

/* The verifier then knows no helper that reads the kernel's memory, and answers EINVAL. */
static bool is_locked_down(void)
{
	char *modes = host_read_line(LOCKDOWN);
	bool is_confidential = modes && strstr(modes, "[confidentiality]");

	free(modes);
	return is_confidential;
}

static void explain(int cause, struct buffer *why)
{
	if (is_locked_down())
		buffer_printf(
			why,
			"lockdown=confidentiality keeps BPF from reading the kernel's memory; boot with lockdown=integrity");
	else if ((cause == EPERM || cause == EACCES) && geteuid())
		buffer_printf(
			why,
			"BPF tracing needs privileges; run ordo with sudo, or give it CAP_BPF and CAP_PERFMON");
	else if (cause == EPERM || cause == EACCES)
		buffer_printf(
			why,
			"even root may not load BPF programs here; give the container CAP_BPF and CAP_PERFMON");
	else if (access(KERNEL_BTF, R_OK))
		buffer_printf(why, "this kernel does not describe its types in " KERNEL_BTF
				   "; boot one with CONFIG_DEBUG_INFO_BTF");
	else
		buffer_printf(
			why,
			"Linux refuses the BPF program (%s); it takes 5.8 or later, with CONFIG_BPF_EVENTS and without lockdown=confidentiality",
			strerror(cause));
}

int tracer_open(int core, struct tracer **result, struct buffer *why)
{
	struct tracer *tracer = xcalloc(1, sizeof(*tracer));
	int err;

	libbpf_set_print(NULL);
	err = load(tracer) ?: attach(tracer);
	if (err) {
		explain(-err, why);
		tracer_close(tracer);
		return err;
	}
	tracer->later = read_clocks();
	tracer->state->core = core;
	tracer->state->is_on = true;
	*result = tracer;
	return 0;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	/* A child that was forked since keeps the programs attached. */
	if (tracer->state) {
		tracer->state->is_on = false;
		munmap((void *)tracer->state, sizeof(*tracer->state));
	}
	vec_for_each(link, &tracer->links)
		bpf_link__destroy(*link);
	vec_free(&tracer->links);
	ring_buffer__free(tracer->ring);
	bpf_object__close(tracer->object);
	timeline_free(&tracer->timeline);
	free(tracer);
}

const struct timeline *tracer_collect(struct tracer *tracer)
{
	tracer->earlier = tracer->later;
	tracer->later = read_clocks();
	tracer->timeline.spans.count = 0;
	ring_buffer__consume(tracer->ring);
	if (tracer->lost != tracer->state->lost)
		timeline_forget_open(&tracer->timeline);
	tracer->lost = tracer->state->lost;
	return &tracer->timeline;
}

u64 tracer_lost(const struct tracer *tracer)
{
	return tracer->lost;
}

/* NTP bends the monotonic clock, so the rate is taken afresh between each two collections. */
u64 tracer_time_of(const struct tracer *tracer, u64 ticks)
{
	double rate = (double)(tracer->later.nanoseconds - tracer->earlier.nanoseconds) /
		      (double)(tracer->later.ticks - tracer->earlier.ticks);

	return tracer->later.nanoseconds + (s64)(rate * (double)(s64)(ticks - tracer->later.ticks));
}

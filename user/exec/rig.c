// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/rig.h"

#include <math.h>

#include "target/target.h"
#include "toolchain/compile.h"

/* The shorter loop hides its own counter, and the longer fits the cache of decoded instructions. */
#define LOOP_BYTES 768
#define MOST_LOOP_COPIES 128
/* So that a snippet may move on by a cache line in each copy, and stay in the scratch memory. */
#define MOST_COPIES (SNIPPET_REACH / CACHE_LINE)
/* A snippet that takes this long needs no unrolling, and would make samples long. */
#define SLOW_CYCLES 500
#define TRIAL_ROUNDS 3
#define TRIALS 3
/* Roughly what the stub takes by itself, where that is not calibrated. */
#define EMPTY_SAMPLE_SECONDS 10e-6

/* The frame has these for each snippet, after an empty loop that the harness calibrates on. */
enum loop_kind {
	LOOP_ONCE,
	LOOP_TWICE,
	LOOP_SHORT,
	LOOP_LONG,
	LOOP_KINDS
};

struct trial {
	enum loop_kind kind;
	u32 rounds;
	double cycles;
};

static u32 copies_in(const struct snippet *snippet, enum loop_kind kind)
{
	u32 unrolled = CLAMP(LOOP_BYTES / snippet->body.size, 1, MOST_LOOP_COPIES);

	return (kind < LOOP_SHORT ? 1 : unrolled) * (1 + kind % 2);
}

static int build_frame(struct rig *rig, const struct snippet *const *snippets, size_t count)
{
	VEC(struct snippet_loop) loops = { 0 };
	const struct snippet empty = { 0 };
	struct buffer text = { 0 };
	struct object *object;
	int err;

	vec_add(&loops)->snippet = &empty;
	for (size_t i = 0; i < count; i++)
		for (enum loop_kind kind = 0; kind < LOOP_KINDS; kind++)
			*vec_add(&loops) =
				(struct snippet_loop){ snippets[i], copies_in(snippets[i], kind) };
	snippet_print_frame(loops.at, loops.count, &text);
	err = compile_assembly("the frame of the snippets", buffer_text(&text), &object);
	buffer_free(&text);
	vec_free(&loops);
	if (err)
		return err;
	vec_push(&rig->program.objects, object);
	return workload_lift(&rig->program, SNIPPET_CHOICE, TYPE_UNKNOWN, &rig->choice)
		       ?: workload_init(&rig->workload, &rig->program, rig->choice,
					&(struct workload_options){ SNIPPET_ENTRY,
								    .returns = TYPE_VOID });
}

static void describe_place(const struct runner *runner, const struct fault *fault,
			   struct rig_failure *failure)
{
	const struct image *image = &runner->linked.image;
	const u8 *bytes = image_bytes(image, fault->instruction);
	size_t room = image_bytes(image, fault->instruction + INSN_MAX_LENGTH)
			      ? INSN_MAX_LENGTH
			      : IMAGE_PAGE - fault->instruction % IMAGE_PAGE;
	struct insn insn;
	char *text;

	if (!bytes || !isa.decode(bytes, room, &insn))
		return;
	text = isa.disassemble(&insn, NULL);
	if (text)
		buffer_printf(&failure->text, " at '%s'", text);
	free(text);
	if (strstr(fault->kind, "invalid opcode") && insn.flow != FLOW_TRAP)
		failure->extension = isa.extension(bytes, room);
}

static void describe_fault(const struct runner *runner, const struct fault *fault,
			   struct rig_failure *failure)
{
	struct buffer *text = &failure->text;

	if (fault->class == FAULT_EXIT) {
		buffer_printf(text, "ended its process; it must go on to the next instruction");
		return;
	}
	if (fault->class == FAULT_TIMEOUT)
		buffer_printf(text, "did not end within %g s, and timed out", fault->limit);
	else
		buffer_printf(text, "crashed: %s", fault->kind);
	if (fault->has_address)
		buffer_printf(text, " of address %#" PRIx64, fault->address);
	describe_place(runner, fault, failure);
	if (fault->class == FAULT_TIMEOUT)
		buffer_printf(text, "; if that is no endless loop, %s",
			      runner->backend->ops == &backend_kmod ? "use --backend perf or tsc"
								    : "raise --timeout");
	else if (failure->extension)
		buffer_printf(text, "; this CPU seems to lack %s, so measure on one that has it",
			      failure->extension);
	else if (fault->has_address && fault->address == fault->instruction)
		buffer_printf(text, "; it must not return or jump away, but go on at its end");
	else if (fault->has_address)
		buffer_printf(text,
			      "; each register starts with %" PRIu64 " MiB of memory on either "
			      "side, and thousands of copies must stay within that",
			      SNIPPET_REACH >> 20);
	else
		buffer_printf(text, "; it runs in user mode, thousands of times over, with an "
				    "address in each register unless --init gives another value");
}

static void choose(struct rig_loop *loop, size_t snippet, const struct trial *trial)
{
	snippet_choose(loop->version.code.bytes.bytes, 1 + snippet * LOOP_KINDS + trial->kind,
		       trial->rounds);
}

/* Makes each loop what its trial says, and takes the least of a few times. */
static int run_trials(struct rig *rig, struct trial *trials, struct rig_failure *failure)
{
	const struct calibration *calibration = &rig->calibration;
	struct runner *runner = harness_runner(rig->harness);
	size_t count = rig->loops.count;
	struct fault fault;
	int err;

	for (size_t i = 0; i < count; i++) {
		choose(&rig->loops.at[i], i / 2, &trials[i]);
		runner_install(runner, &rig->loops.at[i].version);
		for (int take = 0; take < TRIALS; take++)
			runner_add(runner, (struct stub_input){ .calls = 1 }, false);
		trials[i].cycles = INFINITY;
	}
	err = runner_run(runner, &fault);
	if (err == -EFAULT) {
		failure->snippet = MIN(fault.job / TRIALS, count - 1) / 2;
		describe_fault(runner, &fault, failure);
	}
	for (size_t job = 0; job < count * TRIALS && !err; job++) {
		struct stub_output output = runner_output(runner, job);
		struct trial *trial = &trials[job / TRIALS];

		trial->cycles = fmin(trial->cycles, (double)(output.end - output.start) /
							    calibration->ticks_per_cycle);
	}
	runner_clear(runner);
	return err == -ENODATA ? fail(EBUSY, "the counters have stopped; try again") : err;
}

static void plan_rounds(struct trial *pair, enum loop_kind kind)
{
	pair[0] = (struct trial){ kind, 1 };
	pair[1] = (struct trial){ kind, 1 + TRIAL_ROUNDS };
}

static double cycles_per_round(const struct trial *pair)
{
	return fmax((pair[1].cycles - pair[0].cycles) / TRIAL_ROUNDS, 1);
}

static void plan_samples(struct trial *pair, const struct snippet *snippet, double cycles)
{
	enum loop_kind longer = pair->kind;
	u32 most = MOST_COPIES / copies_in(snippet, longer);
	u32 rounds = (u32)CLAMP(cycles / cycles_per_round(pair), 1, most);

	pair[0] = (struct trial){ longer - 1, rounds };
	pair[1] = (struct trial){ longer, rounds };
}

static int size_loops(struct rig *rig, const struct snippet *const *snippets, double cycles,
		      struct rig_failure *failure)
{
	size_t count = rig->loops.count;
	struct trial *trials = xcalloc(count, sizeof(*trials));
	double total = 0;
	int err;

	for (size_t i = 0; i < count; i += 2)
		plan_rounds(&trials[i], LOOP_TWICE);
	err = run_trials(rig, trials, failure);
	for (size_t i = 0; i < count && !err; i += 2)
		plan_rounds(&trials[i], cycles_per_round(&trials[i]) > 2 * SLOW_CYCLES ? LOOP_TWICE
										       : LOOP_LONG);
	err = err ?: run_trials(rig, trials, failure);
	for (size_t i = 0; i < count && !err; i += 2)
		plan_samples(&trials[i], snippets[i / 2], cycles);
	err = err ?: run_trials(rig, trials, failure);
	for (size_t i = 0; i < count && !err; i++) {
		rig->loops.at[i].copies =
			(u64)trials[i].rounds * copies_in(snippets[i / 2], trials[i].kind);
		rig->loops.at[i].scale = fmax(trials[i].cycles, 1);
		total += trials[i].cycles;
	}
	/* Each sample has a call for warming up. */
	rig->calibration.sample_seconds += 2 * total / (double)count *
					   rig->calibration.ticks_per_cycle /
					   rig->calibration.ticks_per_second *
					   (double)harness_counting(rig->harness)->passes.count;
	free(trials);
	return err;
}

static void queue(struct instrument *instrument, struct request request)
{
	struct rig *rig = (struct rig *)instrument;
	struct instrument *inner = harness_instrument(rig->harness);

	vec_push(&rig->queued_scales, ((const struct rig_loop *)request.version)->scale);
	request.checks_memory = false;
	inner->ops->queue(inner, request);
}

static int run(struct instrument *instrument, struct readings *readings, struct failure *failure)
{
	struct rig *rig = (struct rig *)instrument;
	struct instrument *inner = harness_instrument(rig->harness);
	size_t first = readings->rows.count;
	int err = inner->ops->run(inner, readings, failure);

	for (size_t i = 0; i < rig->queued_scales.count && !err; i++)
		readings->rows.at[first + i].cost /= rig->queued_scales.at[i];
	rig->queued_scales.count = 0;
	return err;
}

int rig_open(struct rig *rig, const struct snippet *const *snippets, size_t count,
	     struct harness_options options, double cycles, struct rig_failure *failure)
{
	static const struct instrument_ops ops = { queue, run };
	struct calibration given;
	int err;

	*rig = (struct rig){ { &ops } };
	options.size = (struct sample_size){ .calls = 1, .warmup = 1 };
	if (options.calibration) {
		given = *options.calibration;
		given.calls = given.warmup = 1;
		given.sample_seconds = EMPTY_SAMPLE_SECONDS;
		options.calibration = &given;
	}
	err = build_frame(rig, snippets, count)
		      ?: harness_open(&rig->workload, &options, &rig->harness);
	if (err)
		return err;
	rig->calibration = *harness_calibration(rig->harness);
	for (size_t i = 0; i < 2 * count; i++)
		vec_add(&rig->loops)->version = version_make(function_clone(rig->choice), 0, 0);
	return size_loops(rig, snippets, cycles, failure);
}

void rig_close(struct rig *rig)
{
	harness_close(rig->harness);
	vec_for_each(loop, &rig->loops)
		version_free(&loop->version);
	vec_free(&rig->loops);
	vec_free(&rig->queued_scales);
	workload_free(&rig->workload);
	function_free(rig->choice);
	program_free(&rig->program);
	*rig = (struct rig){ 0 };
}

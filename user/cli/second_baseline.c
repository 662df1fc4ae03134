// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/second_baseline.h"

#include "base/process.h"
#include "search/race.h"
#include "target/target.h"

/* The first compilation has shown the warnings. */
#define MORE_FLAGS "-w -mllvm -disable-post-ra"
#define PLACEMENT_SECONDS 0.02
#define MEASURING_SECONDS 0.05
#define SAMPLES_PER_TURN 8
#define ATTEMPTS 3

struct rival {
	struct object *object;
	struct program program; /* borrows all its objects and files */
	struct function *function;
	struct code code;
	struct workload workload;
	struct harness *harness;
	u32 placement;
};

struct side {
	struct harness *harness;
	struct variant variant;
	u32 subject, undisturbed;
	VEC(struct sample) samples;
};

static bool is_for_llvm(const struct invocation *invocation, const char *path)
{
	static const char *const sources[] = { ".c", ".i", ".cc", ".cpp", ".cxx" };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (ends_with(path, sources[i]))
			return !option_given(invocation, "cc");
	return ends_with(path, ".ll") || ends_with(path, ".bc");
}

static int compile_rival(const struct invocation *invocation, const struct input *input,
			 size_t operand, struct rival *rival)
{
	struct compile_options options = input_compile_options(invocation);
	char *flags = xasprintf("%s " MORE_FLAGS, options.cflags ?: "");
	const struct object *object;
	u32 symbol;
	int err;

	options.cflags = flags;
	err = compile_file(invocation->operands.at[operand], &options, &rival->object);
	free(flags);
	if (err)
		return err;
	vec_copy(&rival->program.objects, &input->program.objects);
	vec_copy(&rival->program.files, &input->program.files);
	rival->program.objects.at[operand] = rival->object;
	err = program_find_function(&rival->program, input->function, &object, &symbol);
	err = err ?: isa.lift(object, symbol, TYPE_UNKNOWN, &rival->function);
	if (!err)
		isa.layout(rival->function, &rival->code);
	return err;
}

static int load_rival(const struct invocation *invocation, const struct measuring *measuring,
		      struct rival *rival)
{
	const struct study *study = &measuring->study;
	struct workload_options workload =
		measuring_workload_options(invocation, measuring->input.entry);
	struct harness_options options = study->options;
	int err = workload_init(&rival->workload, &rival->program, rival->function, &workload);

	options.backend = study->harness->backend->ops->name;
	options.calibration = &study->harness->calibration;
	return err ?: harness_open(&rival->workload, &options, &rival->harness);
}

static bool is_same_code(const struct code *a, const struct code *b)
{
	return a->bytes.size == b->bytes.size &&
	       !memcmp(a->bytes.bytes, b->bytes.bytes, a->bytes.size);
}

/* Like the first baseline, it gets its best placement. */
static int place_rival(struct study *study, struct rival *rival)
{
	struct race race = { study, rival->harness };
	int err;

	rival->placement = study->placements[0];
	if (is_same_code(&rival->code, &study->baseline))
		return 0;
	for (size_t i = 0; i < study->placement_count; i++)
		race_enter(&race, NULL, &rival->code, study->placements[i]);
	err = race_sample(&race, race_affordable(&race, PLACEMENT_SECONDS));
	race_keep_best(&race, 1);
	rival->placement = race.runners.at[0].placement;
	race_free(&race);
	return err;
}

static int take_turn(struct study *study, struct side *side, u32 count)
{
	int err;

	for (u32 i = 0; i < count; i++)
		harness_queue(side->harness, side->variant, side->subject, !side->samples.count);
	err = study_run(study, side->harness, PHASE_SECOND_BASELINE);
	if (err == -EFAULT || err == -EILSEQ)
		return study_report_failure(study, side->harness, "a baseline", NULL);
	vec_for_each(sample, &side->harness->samples.rows) {
		vec_push(&side->samples, *sample);
		side->undisturbed += !sample->disturbed;
	}
	return err;
}

static json_t *describe(const struct study *study, const struct rival *rival,
			const struct side sides[2])
{
	struct estimate first = estimate_from(sides[0].samples.at, sides[0].samples.count);
	struct estimate second = estimate_from(sides[1].samples.at, sides[1].samples.count);
	char hex[2 * HASH_BYTES + 1];
	u8 hash[HASH_BYTES];

	space_hash_function(study->space, rival->function, hash);
	print_hex(hex, hash, sizeof(hash));
	return json_pack("{sssbsisosososo}", "hash", hex, "same_code",
			 is_same_code(&rival->code, &study->baseline), "placement",
			 rival->placement, "cost", json_figure(second.cost), "deviation",
			 json_figure(second.deviation), "baseline_cost", json_figure(first.cost),
			 "instructions", study_list_blocks(study, rival->function));
}

static int measure_in_turns(struct study *study, const struct rival *rival, u32 samples)
{
	struct side sides[] = {
		{ study->harness, study_place(study, &study->baseline, study->placements[0]),
		  SUBJECT_BASELINE },
		{ rival->harness, study_place(study, &rival->code, rival->placement),
		  SUBJECT_SECOND_BASELINE },
	};
	u32 affordable = (u32)(MEASURING_SECONDS / study->harness->calibration.sample_seconds / 2);
	u32 wanted = MAX(samples ?: SAMPLES_PER_TURN, affordable);
	u32 turn = MIN(wanted, SAMPLES_PER_TURN);
	int err = 0;

	do {
		err = take_turn(study, &sides[0], turn) ?: take_turn(study, &sides[1], turn);
	} while (!err && !stop_requested() && sides[0].samples.count < ATTEMPTS * (u64)wanted &&
		 MIN(sides[0].undisturbed, sides[1].undisturbed) < wanted);
	err = err
		      ?: recording_add(study->log, PHASE_SECOND_BASELINE,
				       describe(study, rival, sides));
	vec_free(&sides[0].samples);
	vec_free(&sides[1].samples);
	return err;
}

static void rival_free(struct rival *rival)
{
	harness_close(rival->harness);
	workload_free(&rival->workload);
	code_free(&rival->code);
	function_free(rival->function);
	vec_free(&rival->program.objects);
	vec_free(&rival->program.files);
	object_free(rival->object);
}

int second_baseline_measure(const struct invocation *invocation, struct measuring *measuring,
			    u32 samples)
{
	const struct input *input = &measuring->input;
	const struct function *function = input->space->input;
	struct rival rival = { 0 };
	size_t operand = 0;
	int err;

	while (input->program.objects.at[operand] != function->object)
		operand++;
	if (input->run || stop_requested() ||
	    !is_for_llvm(invocation, invocation->operands.at[operand]))
		return 0;
	err = compile_rival(invocation, input, operand, &rival);
	if (!err && rival.function->blocks.count == function->blocks.count) {
		err = load_rival(invocation, measuring, &rival);
		err = err ?: place_rival(&measuring->study, &rival);
		err = err ?: measure_in_turns(&measuring->study, &rival, samples);
	} else {
		/* The run is worth keeping without it. */
		notice("without post-RA scheduling, '%s' %s, so there is no second baseline",
		       function->name, err ? "does not compile" : "has other blocks");
		err = 0;
	}
	rival_free(&rival);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Building and verifying contenders. */
#include "contest/contest.h"

#include <math.h>

#include "emit/graft.h"
#include "object/provenance.h"
#include "toolchain/llvm.h"

/* Optimising clang's front end, with an empty pipeline behind it. */
#define FRONT_END_ONLY "-O3 -Xclang -disable-llvm-passes"
/* Rounding errors may grow from call to call, so a tolerance is not held to a whole sample. */
#define FEW_CALLS 3
/* What the baseline leaves behind is kept for each exercise. */
#define FURTHER_STATES_BYTES ((u64)256 << 20)
/* Odd data may send the baseline into an endless loop. It is given this many samples. */
#define PATIENCE 100
#define LEAST_TIMEOUT 0.2

bool contest_has_source(const struct contest *contest)
{
	return compile_is_source(contest->files->at[contest->kernel]);
}

bool contest_has_ir(const struct contest *contest)
{
	return compile_is_ir(contest->files->at[contest->kernel]);
}

bool contest_make_ir(const struct contest *contest, struct buffer *ir)
{
	const char *path = contest->files->at[contest->kernel];
	struct process_result result;
	struct words argv = { 0 };
	char *march, *operand;
	bool succeeded;

	if (!contest_has_source(contest))
		return contest_has_ir(contest) && !buffer_read_file(ir, path, INPUT_MAX_BYTES);
	march = xasprintf("-march=%s", contest->compile.march ?: "native");
	operand = xasprintf("%s%s", strchr("-@", *path) ? "./" : "", path);
	words_add(&argv, compile_clang());
	words_add(&argv, march);
	words_add(&argv, "-fPIE");
	words_split_quoted(&argv, contest->compile.cflags ?: "");
	words_split_quoted(&argv, FRONT_END_ONLY " -S -emit-llvm -g0 -o -");
	words_add(&argv, operand);
	succeeded = process_run(argv.at, COMPILE_SECONDS, &result);
	SWAP(*ir, result.output);
	process_result_free(&result);
	words_free(&argv);
	free(march);
	free(operand);
	return succeeded;
}

struct compile_options contest_options_for(const struct contest *contest,
					   const struct recipe *recipe)
{
	struct compile_options options = contest->compile;
	const char *cc = recipe->passes ? NULL : recipe->cc ?: options.cc;

	options.cc = cc && !equals(cc, "clang") ? xstrdup(cc) : NULL;
	options.cflags = xasprintf("%s %s", options.cflags ?: "",
				   recipe->passes ? FRONT_END_ONLY : recipe->flags ?: "");
	options.passes = recipe->passes ? xstrdup(recipe->passes) : NULL;
	options.quiet = !recipe->shows_errors;
	return options;
}

void contest_options_free(struct compile_options *options)
{
	free((char *)options->cc);
	free((char *)options->cflags);
	free((char *)options->passes);
}

static int graft_program(const struct contest *contest, struct object *donor,
			 struct contender *contender)
{
	const struct contender *baseline = contest->contenders.at[0];
	const struct function *own = baseline->function;
	int err = donor ? 0 : compile_file(own->object->name, &contender->built_with, &donor);
	struct object *grafted =
		err ? NULL : graft_function(own->object, donor, own->name, &contender->why);

	if (grafted)
		program_copy_with(&contender->program, &baseline->program, own->object, grafted);
	object_free(donor);
	return grafted ? 0 : -EINVAL;
}

static int compile_program(const struct contest *contest, const struct recipe *recipe,
			   struct object *kernel, struct contender *contender)
{
	int err = 0;

	for (size_t i = 0; i < contest->files->count && !err; i++) {
		bool is_kernel = i == contest->kernel;
		const char *path = is_kernel && recipe->file ? recipe->file : contest->files->at[i];
		struct object *object = NULL;

		if (is_kernel && kernel)
			SWAP(object, kernel);
		else if (!is_kernel && (recipe->passes || !compile_is_source(path)) &&
			 contest->contenders.count)
			object = object_clone_with_file(
				contest->contenders.at[0]->program.objects.at[i]);
		else
			err = compile_file(path, &contender->built_with, &object);
		if (!err)
			vec_push(&contender->program.objects, object);
	}
	object_free(kernel);
	return err;
}

static int load_program(const struct contest *contest, struct contender *contender)
{
	struct program *program = &contender->program;
	/* Another compiler may have inlined the function. */
	bool is_gone =
		contest->contenders.count && !program_has_function(program, contest->function);
	const char *name = is_gone ? contest->workload.entry : contest->function;

	return workload_lift(program, name, TYPE_UNKNOWN, &contender->function)
		       ?: workload_init(&contender->workload, program, contender->function,
					&contest->workload);
}

static const char *missing_function(const struct contest *contest, const struct program *program)
{
	struct callable prepare = contest->contenders.at[0]->workload.prepare;

	if (!program_has_function(program, contest->workload.entry))
		return contest->workload.entry;
	if (prepare.object &&
	    !program_has_function(program, contest->workload.prepare ?: "prepare"))
		return callable_name(prepare);
	return NULL;
}

static struct contender *contender_create(const struct contest *contest,
					  const struct recipe *recipe)
{
	struct contender *contender = xcalloc(1, sizeof(*contender));

	contender->name = xstrdup(recipe->name);
	contender->built_with = contest_options_for(contest, recipe);
	contender->cost = contender->gain = (struct interval){ NAN, NAN, NAN };
	return contender;
}

struct contender *contender_unbuilt(const struct contest *contest, const struct recipe *recipe,
				    const char *why)
{
	struct contender *contender = contender_create(contest, recipe);

	contender->standing = STANDING_UNBUILT;
	buffer_printf(&contender->why, "%s", why);
	return contender;
}

static void check_transplant(struct contender *contender)
{
	struct transplant transplant;

	workload_plan_transplant(&contender->workload, &transplant, &contender->why);
	transplant_free(&transplant);
}

struct contender *contender_build(const struct contest *contest, const struct recipe *recipe,
				  struct object *kernel)
{
	struct contender *contender = contender_create(contest, recipe);
	const char *missing;

	if (contest->grafts ? graft_program(contest, kernel, contender)
			    : compile_program(contest, recipe, kernel, contender))
		buffer_printf(&contender->why, "%s",
			      contender->why.size ? "" : "the compiler fails");
	else if ((missing = missing_function(contest, &contender->program)))
		buffer_printf(&contender->why, "it does not define '%s', as %s does", missing,
			      contest->files->at[contest->kernel]);
	else if (load_program(contest, contender))
		buffer_printf(&contender->why, "it cannot be called as the baseline is");
	else if (contender->workload.scene)
		check_transplant(contender);
	if (contender->why.size)
		contender->standing = STANDING_UNBUILT;
	return contender;
}

static enum standing try_exercise(const struct contest *contest, struct contender *contender,
				  size_t index)
{
	struct exercise exercise = contest->exercises[index];
	enum standing standing = STANDING_VERIFIED;
	struct buffer *why = &contender->why;
	struct state state;
	int err;

	if (exercise.stimulus.flavour && exercise.stimulus.flavour != FLAVOUR_PERTURBED)
		buffer_printf(why, "on edge values, ");
	else if (exercise.stimulus.seed)
		buffer_printf(why, "on another input, ");
	if (exercise.calls > 1)
		buffer_printf(why, "after %" PRIu64 " calls, ", exercise.calls);
	err = state_observe(&contender->workload, exercise,
			    contest->options.backend_options.timeout, &state, why);
	if (err == -EFAULT || err == -ETIMEDOUT) {
		standing = err == -EFAULT ? STANDING_CRASHED : STANDING_HUNG;
	} else if (err) {
		standing = STANDING_UNBUILT;
		buffer_printf(why, "it cannot be linked and started");
	} else if (states_agree(&contest->expected[index], &state, &contest->tolerance, why,
				&contender->unchecked)) {
		buffer_truncate(why, 0);
	} else {
		standing = STANDING_WRONG;
	}
	state_free(&state);
	return standing;
}

void contender_verify(const struct contest *contest, struct contender *contender)
{
	for (size_t i = 0; i < contest->exercise_count && contender_is_verified(contender); i++)
		contender->standing = try_exercise(contest, contender, i);
}

void contender_free(struct contender *contender)
{
	if (!contender)
		return;
	contender_stop(contender);
	workload_free(&contender->workload);
	placements_free(&contender->placements);
	function_free(contender->function);
	program_free(&contender->program);
	contest_options_free(&contender->built_with);
	words_free(&contender->unchecked);
	buffer_free(&contender->why);
	free(contender->name);
	free(contender);
}

static bool are_twins(const struct contest *contest, const struct contender *a,
		      const struct contender *b)
{
	bool are_same = a->standing != STANDING_UNBUILT && b->standing != STANDING_UNBUILT;

	for (size_t i = 0; i < contest->files->count && are_same; i++)
		are_same = provenance_is_only_difference(a->program.objects.at[i],
							 b->program.objects.at[i]);
	return are_same;
}

struct contender *contest_enter(struct contest *contest, const struct recipe *recipe)
{
	struct contender *contender = contender_build(contest, recipe, NULL);

	vec_for_each(other, &contest->contenders)
		if (!contender->twin && are_twins(contest, contender, *other))
			contender->twin = *other;
	if (contender->twin)
		contender->standing = contender->twin->standing;
	else
		contender_verify(contest, contender);
	vec_push(&contest->contenders, contender);
	return contender;
}

char *contest_name_build(const char *path, const struct compile_options *options)
{
	const char *cflags = options && options->cflags ? options->cflags : "";

	if (!options || (!compile_is_source(path) && !compile_is_ir(path)))
		return xstrdup(path);
	/* All get these flags, but the others override a level among them. */
	if (starts_with(cflags, "-O") || strstr(cflags, " -O"))
		return xasprintf("%s %s", options->cc ?: "clang", cflags);
	return xasprintf("%s -O%s", options->cc ?: "clang", options->level ?: "2");
}

/* Copies `built` if it is given. */
static int load_baseline(struct contest *contest, const struct program *built)
{
	struct recipe recipe = { "", .shows_errors = true };
	struct contender *baseline = contender_create(contest, &recipe);
	int err = built ? 0 : compile_program(contest, &recipe, NULL, baseline);

	if (built)
		program_copy_with(&baseline->program, built, NULL, NULL);
	err = err ?: load_program(contest, baseline);
	vec_push(&contest->contenders, baseline);
	if (err)
		return err;
	while (baseline->program.objects.at[contest->kernel] != baseline->function->object)
		contest->kernel++;
	free(baseline->name);
	baseline->name = contest_name_build(contest->files->at[contest->kernel], &contest->compile);
	contest->workload.returns = baseline->workload.returns;
	if (!contest->workload.returns)
		return fail(
			EINVAL,
			"nothing says what '%s' returns, so results cannot be compared; give its "
			"type with --returns",
			contest->workload.entry);
	return 0;
}

static void adopt_calibration(struct contest *contest, const struct harness *harness)
{
	contest->calibration = *harness_calibration(harness);
	contest->options = harness_further_options(harness);
	contest->options.calibration = &contest->calibration;
	contest->options.events = NULL;
	contest->sampler =
		sampler_create(&contest->calibration, NULL, random_next(&contest->random));
}

/* Verifying calls the entry any number of times, so it keeps to one input; only timing rotates. */
static int calibrate_on_baseline(struct contest *contest)
{
	struct harness *harness;
	int err = data_choose(&contest->contenders.at[0]->workload, &contest->options,
			      &contest->data, &harness);

	if (err)
		return err;
	adopt_calibration(contest, harness);
	harness_close(harness);
	return 0;
}

static void find_floats(struct contest *contest)
{
	const struct arguments *arguments = &contest->contenders.at[0]->workload.arguments;
	struct tolerance *tolerance = &contest->tolerance;
	struct buffer ir = { 0 };

	for (size_t i = 0; i < arguments->list.count; i++) {
		char *name = xasprintf("arg%zu", i + 1);

		if (arguments->list.at[i].kind == ARGUMENT_FLOATS)
			words_add(&tolerance->floats, name);
		if (arguments->list.at[i].kind == ARGUMENT_DOUBLES)
			words_add(&tolerance->doubles, name);
		free(name);
	}
	if (contest_make_ir(contest, &ir))
		tolerance_learn(tolerance, buffer_text(&ir));
	buffer_free(&ir);
}

static int add_exercise(struct contest *contest, struct exercise exercise, double timeout,
			struct buffer *why)
{
	struct state *state = &contest->expected[contest->exercise_count];
	int err = state_observe(&contest->fixed, exercise, timeout, state, why);

	if (err) {
		state_free(state);
		*state = (struct state){ 0 };
	} else {
		contest->exercises[contest->exercise_count++] = exercise;
	}
	return err;
}

static bool has_room(const struct contest *contest)
{
	u64 bytes = 0;

	vec_for_each(segment, &contest->expected[0].after.segments)
		bytes += segment->size;
	return contest->exercise_count < CONTEST_EXERCISES &&
	       contest->exercise_count * bytes < FURTHER_STATES_BYTES;
}

/* Pieces 0, 2 and 3 have had their turn. */
static int add_users_inputs(struct contest *contest, struct buffer *why)
{
	int err = 0;

	for (u32 piece = 1;
	     piece < workload_given_inputs(&contest->fixed) && has_room(contest) && !err;
	     piece += piece == 1 ? 3 : 1)
		err = add_exercise(contest, (struct exercise){ { piece }, 1 },
				   contest->options.backend_options.timeout, why);
	return err;
}

/* Floating-point results that are right within a tolerance part ways at the extremes. */
static bool takes_edge_values(const struct contest *contest)
{
	const struct arguments *arguments = &contest->fixed.arguments;
	bool has_bytes = false;

	vec_for_each(argument, &arguments->list) {
		if (argument->kind == ARGUMENT_FLOATS || argument->kind == ARGUMENT_DOUBLES)
			return false;
		has_bytes |= argument->kind == ARGUMENT_RANDOM;
	}
	return has_bytes && !arguments->pieces.count && !contest->tolerance.relative;
}

/* Those that the baseline itself does not take are left out. */
static void add_odd_data(struct contest *contest, const struct stimulus *stimuli, size_t count)
{
	double timeout = fmin(fmax(PATIENCE * contest->calibration.sample_seconds, LEAST_TIMEOUT),
			      contest->options.backend_options.timeout);
	struct buffer why = { 0 };

	for (size_t i = 0; i < count && has_room(contest); i++)
		add_exercise(contest, (struct exercise){ stimuli[i], 1 }, timeout, &why);
	buffer_free(&why);
}

static void add_edge_values(struct contest *contest)
{
	static const struct stimulus edges[] = { { 1, FLAVOUR_EDGES },
						 { 0, FLAVOUR_HIGHEST },
						 { 0, FLAVOUR_LOWEST },
						 { 4, FLAVOUR_EDGES } };

	add_odd_data(contest, edges, ARRAY_SIZE(edges));
}

void contest_vary_low_bits(struct contest *contest)
{
	static const struct stimulus varied[] = { { 1, FLAVOUR_PERTURBED },
						  { 2, FLAVOUR_PERTURBED },
						  { 4, FLAVOUR_PERTURBED } };

	add_odd_data(contest, varied, ARRAY_SIZE(varied));
}

static int observe_baseline(struct contest *contest)
{
	struct contender *baseline = contest->contenders.at[0];
	u64 sample = MAX(contest->calibration.warmup + contest->calibration.calls, FEW_CALLS);
	const struct exercise usual[] = { { { 0 }, 1 },
					  { { 2 }, 1 },
					  { { 3 }, 2 },
					  { { 0 },
					    contest->tolerance.relative ? FEW_CALLS : sample } };
	struct buffer why = { 0 };
	int err = workload_init(&contest->fixed, &baseline->program, baseline->function,
				&contest->workload);

	/* A captured call need not bear repeating. */
	for (size_t i = 0; i < ARRAY_SIZE(usual) && !err; i++)
		err = add_exercise(contest,
				   contest->fixed.scene ? (struct exercise){ usual[i].stimulus, 1 }
							: usual[i],
				   contest->options.backend_options.timeout, &why);
	err = err ?: add_users_inputs(contest, &why);
	if (!err && takes_edge_values(contest))
		add_edge_values(contest);
	if (why.size)
		notice("the baseline fails on another input, or when called again: %s; check the "
		       "kernel, its prepare function and --args",
		       buffer_text(&why));
	buffer_free(&why);
	return err;
}

static int check_names(const struct state *state, const struct words *names)
{
	vec_for_each(name, names) {
		struct suggestion suggestion = { *name };
		bool is_known = false;

		vec_for_each(region, &state->regions) {
			is_known |= equals(region->name, *name);
			suggestion_offer(&suggestion, region->name);
		}
		if (!is_known)
			return fail(ENOENT,
				    "--floats: the baseline has no variable or buffer '%s'%s",
				    *name, suggestion_text(&suggestion, ""));
	}
	return 0;
}

int contest_open(struct contest *contest)
{
	int err = load_baseline(contest, NULL);

	err = err ?: calibrate_on_baseline(contest);
	err = err ?: observe_baseline(contest);
	err = err ?: check_names(&contest->expected[0], &contest->tolerance.floats);
	err = err ?: check_names(&contest->expected[0], &contest->tolerance.doubles);
	if (!err)
		find_floats(contest);
	return err;
}

int contest_open_for_grafts(struct contest *contest, struct harness *harness)
{
	const struct workload *workload = harness_runner(harness)->workload;
	int err = load_baseline(contest, workload->program);

	contest->grafts = true;
	adopt_calibration(contest, harness);
	err = err ?: workload_follow(&contest->contenders.at[0]->workload, workload);
	return err ?: observe_baseline(contest);
}

void contest_free(struct contest *contest)
{
	for (size_t i = 0; i < contest->exercise_count; i++)
		state_free(&contest->expected[i]);
	workload_free(&contest->fixed);
	sampler_free(contest->sampler);
	vec_for_each(contender, &contest->contenders)
		contender_free(*contender);
	vec_free(&contest->contenders);
	tolerance_free(&contest->tolerance);
}

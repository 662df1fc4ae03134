// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/tune.h"

#include "cli/commands.h"
#include "cli/resuming.h"
#include "cli/tuning.h"
#include "object/elf.h"
#include "emit/emit.h"
#include "report/tuning.h"
#include "sched/flow.h"
#include "target/target.h"

#define DEFAULT_BUDGET 10.0
/* Compiling again for starting points may take this share of the budget. */
#define MODELS_SHARE 0.05
/* For writing and printing the result. */
#define CLOSING_SECONDS 0.05

struct models {
	struct program compiled;
	VEC(struct function *) functions;
};

static void add_model(const struct input *input, const struct compile_options *options,
		      struct models *models)
{
	struct program one = { 0 };
	const struct object *owner;
	struct function *function;
	struct object *object;
	u32 symbol;

	if (compile_file(input->space->input->object->name, options, &object))
		return;
	vec_push(&models->compiled.objects, object);
	one.objects.at = &object;
	one.objects.count = 1;
	if (program_has_function(&one, input->space->input->name) &&
	    !program_find_function(&one, input->space->input->name, &owner, &symbol) &&
	    !isa.lift(owner, symbol, TYPE_UNKNOWN, &function)) {
		flow_find_loops(function);
		vec_push(&models->functions, function);
	}
}

/* These only lend their order: the instructions stay those of the input. */
static void compile_models(const struct input *input, struct compile_options options,
			   double deadline, struct models *models)
{
	static const char *const schedulers[] = { "-misched=ilpmax", "-post-RA-scheduler",
						  "-enable-misched=false", "-misched=ilpmin",
						  "-pre-RA-sched=list-ilp" };
	const char *path = input->space->input->object->name, *cflags = options.cflags ?: "";

	if (options.cc ||
	    !(ends_with(path, ".c") || ends_with(path, ".ll") || ends_with(path, ".bc")))
		return;
	options.quiet = true;
	for (size_t i = 0; i < ARRAY_SIZE(schedulers) && seconds_now() < deadline; i++) {
		char *flags = xasprintf("%s -mllvm %s", cflags, schedulers[i]);

		options.cflags = flags;
		add_model(input, &options, models);
		free(flags);
	}
}

static int write_best(const char *folder, const struct space *space)
{
	char *object_path = xasprintf("%s/best.o", folder),
	     *assembly_path = xasprintf("%s/best.s", folder);
	struct object *winner = NULL;
	struct buffer note = { 0 };
	struct run *run;
	int err = run_open(folder, &run);

	err = err ?: elf_read(folder, &run->winner, &winner);
	if (!err)
		buffer_printf(&note, "Written by ordo: %s of %s in %s", space->input->name,
			      space->input->object->name,
			      json_is_true(json_object_get(run_record(run, "verdict"), "improved"))
				      ? "the fastest schedule found"
				      : "the input's own order");
	err = err ?: emit_write(winner, buffer_text(&note), object_path);
	err = err ?: emit_write(winner, buffer_text(&note), assembly_path);
	if (!err)
		input_warn_of_threads(space);
	object_free(winner);
	run_free(run);
	buffer_free(&note);
	free(object_path);
	free(assembly_path);
	return err;
}

static int read_moves(const struct invocation *invocation, struct tune_options *options)
{
	struct words moves = { 0 };
	int err = 0;

	words_split(&moves, option_text(invocation, "moves") ?: "order", ',');
	vec_for_each(move, &moves) {
		if (equals(*move, "order"))
			options->orders = true;
		else if (equals(*move, "pipeline"))
			options->pipelines = true;
		else if (equals(*move, "peephole"))
			options->peepholes = true;
		else if (!err)
			err = fail(EUSAGE,
				   "--moves takes a list of order, pipeline and peephole, not '%s'",
				   *move);
	}
	options->pads = option_given(invocation, "pad");
	words_free(&moves);
	return err;
}

void tuning_set_defaults(struct invocation *invocation)
{
	if (!option_given(invocation, "no-commute"))
		invocation_default(invocation, "commute", "");
}

double tuning_deadline(const struct invocation *invocation)
{
	return invocation->started + option_seconds(invocation, "budget", DEFAULT_BUDGET);
}

int tuning_run(const struct invocation *invocation, struct measuring *measuring,
	       const struct compile_options *compiled_with, double deadline)
{
	const char *strategy = option_text(invocation, "strategy");
	struct tune_options options = { deadline - CLOSING_SECONDS,
					strategy ? strategy_find(strategy) : NULL,
					!option_given(invocation, "no-rename") };
	struct models models = { 0 };
	struct run *previous = NULL;
	int err =
		read_moves(invocation, &options) ?: resuming_open(invocation, measuring, &previous);

	if (!err && compiled_with && !previous)
		compile_models(&measuring->input, *compiled_with,
			       seconds_now() + MODELS_SHARE * (deadline - seconds_now()), &models);
	options.previous = previous;
	options.models = models.functions.at;
	options.model_count = models.functions.count;
	err = err ?: tune(&measuring->study, &options);
	err = study_close(&measuring->study, err, true);
	vec_for_each(function, &models.functions)
		function_free(*function);
	vec_free(&models.functions);
	program_free(&models.compiled);
	run_free(previous);
	return err ?: write_best(measuring->study.folder, measuring->input.space);
}

int tuning_print_run(const struct invocation *invocation, const char *folder)
{
	int err = measuring_print_run(invocation, folder);
	struct run *run = NULL;

	if (err || option_given(invocation, "json"))
		return err;
	err = run_open(folder, &run);
	if (!err)
		tuning_print_details(run);
	run_free(run);
	return err;
}

static int run(struct invocation *invocation)
{
	struct compile_options compiled_with = input_compile_options(invocation);
	struct measuring measuring;
	int err = option_require(invocation, "output");

	if (err)
		return err;
	tuning_set_defaults(invocation);
	err = measuring_load(invocation, &measuring);
	err = err
		      ?: tuning_run(invocation, &measuring,
				    measuring.input.run ? NULL : &compiled_with,
				    tuning_deadline(invocation));
	measuring_free(&measuring);
	return err ?: tuning_print_run(invocation, option_text(invocation, "output"));
}

const struct option_group tune_group = {
	"The search",
	(const struct option_spec[]){
		RUN_OPTION,
		FORCE_OPTION,
		RESUME_OPTION,
		{ "budget", OPTION_DURATION, "TIME", "for the whole command (default 10s)" },
		{ "strategy", OPTION_CHOICE, STRATEGY_NAMES,
		  "default: race a small space, and anneal a large one" },
		{ "moves", OPTION_TEXT, "LIST",
		  "order (default), pipeline, peephole; the last two change instructions" },
		{ "pad", OPTION_FLAG, NULL,
		  "hold the layout still with no-ops when a peephole rule applies" },
		{ "no-commute", OPTION_FLAG, NULL, "keep the order of commutative operands" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_tune = {
	"tune",
	"FILE... -o RUN [--budget 10s] [--strategy NAME]",
	"Find the fastest schedule, and write RUN/best.s and RUN/best.o",
	"  ordo tune kernel.c -o run\n"
	"  ordo tune mul.c --function fe_mul --args 'zero:40,buf:40,buf:40' --mode latency --budget 1m -o run\n",
	1,
	ANY_NUMBER,
	{ &tune_group, &measure_group, &function_group, &model_group, &compile_group },
	run
};
REGISTER_COMMAND(command_tune);

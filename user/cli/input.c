// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/input.h"

#include "base/path.h"

const struct option_group compile_group = {
	"Compiling",
	(const struct option_spec[]){
		{ "optimize", OPTION_CHOICE, "0|1|2|3|s|z|g|fast",
		  "the level, as in -O1 (default 2)", .letter = 'O' },
		{ "march", OPTION_TEXT, "CPU", "default: native for C, and its own for IR" },
		{ "cflags", OPTION_TEXT, "FLAGS", "more options for the compiler" },
		{ "cc", OPTION_TEXT, "COMPILER",
		  "as in --cc gcc or --cc clang-22 (default: clang)" },
		{ 0 } }
};

const struct option_group function_group = {
	"The function",
	(const struct option_spec[]){
		{ "function", OPTION_TEXT, "NAME", "what is reordered (default: the entry)" },
		{ "entry", OPTION_TEXT, "NAME",
		  "what is timed (default: the function, or compute)" },
		{ "prepare", OPTION_TEXT, "NAME",
		  "what sets up the data (default: prepare, if defined)" },
		{ "args", OPTION_TEXT, "LIST",
		  "the entry's arguments: 'buf:40,f32:256@64,zero:40,file:PATH,size,7,0.5'" },
		{ "inputs", OPTION_TEXT, "DIR",
		  "fill the buffers of --args from these files, in turn" },
		{ "recording", OPTION_TEXT, "FILE",
		  "where a stored run's recording is now, if it has moved" },
		{ "data", OPTION_CHOICE, "auto|fixed|fresh",
		  "auto gives each call fresh input where that changes the cost" },
		{ "returns", OPTION_TEXT, "TYPE",
		  "where no IR gives it: void, i8 to i128, ptr, f32, f64, f80" },
		{ "mode", OPTION_CHOICE, "throughput|latency",
		  "whether successive calls may overlap (default), or not" },
		{ 0 } },
	true
};

const struct option_group model_group = {
	"What counts as a schedule",
	(const struct option_spec[]){
		{ "block", OPTION_TEXT, "LIST",
		  "indices, labels or 'all' (default: the deepest loop's largest)" },
		{ "no-rename", OPTION_FLAG, NULL, "keep the input's registers" },
		{ "commute", OPTION_FLAG, NULL,
		  "swap operands where that removes a false dependency" },
		{ "flags", OPTION_CHOICE, "live|strict",
		  "strict keeps all writers of flags in order" },
		{ "memory", OPTION_CHOICE, "alias|strict",
		  "strict keeps all memory accesses in order" },
		{ "no-alias", OPTION_FLAG, NULL, "promise that pointer arguments do not overlap" },
		{ 0 } },
	true
};

static struct compile_options read_compile_options(const struct invocation *invocation)
{
	return (struct compile_options){ option_text(invocation, "optimize"),
					 option_text(invocation, "march"),
					 option_text(invocation, "cflags"),
					 option_text(invocation, "cc"),
					 .function = option_text(invocation, "function"),
					 .entry = option_text(invocation, "entry"),
					 .prepare = option_text(invocation, "prepare") };
}

struct selection_options input_selection_options(const struct invocation *invocation)
{
	struct selection_options options = { option_number(invocation, "limit", 0),
					     option_number(invocation, "sample", 0),
					     option_number(invocation, "seed", 1) };

	if (parse_share(option_text(invocation, "shard") ?: "", &options.shard, &options.shards))
		options.shard--;
	return options;
}

/* `ordo explore RUN -o RUN --resume` needs no other option. */
static int inherit_to_resume(struct invocation *invocation, const struct text_map *settings)
{
	static const char *const of_one_sitting[] = { "force", "json", "core", "jobs", "samples" };
	int err = 0;

	vec_for_each(setting, settings) {
		bool lasts = true;

		for (size_t i = 0; i < ARRAY_SIZE(of_one_sitting); i++)
			lasts &= !equals(setting->name, of_one_sitting[i]);
		if (!err && lasts)
			err = invocation_default(invocation, setting->name, setting->value);
	}
	return err;
}

static int open_run(struct invocation *invocation, struct run **run)
{
	const char *folder = invocation->operands.at[0];
	int err = run_open(folder, run);
	const struct text_map *settings;

	if (err)
		return err;
	settings = &(*run)->header.settings;
	if (option_given(invocation, "resume") &&
	    same_file(folder, option_text(invocation, "output") ?: ""))
		return inherit_to_resume(invocation, settings);
	return invocation_inherit(invocation, settings);
}

static struct input_options given_options(const struct invocation *invocation)
{
	const char *entry = option_text(invocation, "entry");
	const char *function = option_text(invocation, "function") ?: entry ?: "compute";

	return (struct input_options){
		.files = &invocation->operands,
		.compile = read_compile_options(invocation),
		.function = function,
		.entry = entry ?: function,
		.returns = value_type_parse(option_text(invocation, "returns") ?: ""),
		.model = { option_text(invocation, "block"), option_given(invocation, "no-rename"),
			   option_given(invocation, "commute"),
			   option_is(invocation, "flags", "strict"),
			   option_is(invocation, "memory", "strict"),
			   option_given(invocation, "no-alias") },
	};
}

int input_read_options(struct invocation *invocation, struct input_options *options)
{
	const char *returns = option_text(invocation, "returns");
	struct run *run = NULL;
	int err = 0;

	if (returns && !value_type_parse(returns))
		return fail(
			EUSAGE,
			"--returns takes void, i8, i16, i32, i64, i128, ptr, f32, f64 or f80, not '%s'",
			returns);
	if (invocation->operands.count == 1 && log_exists(invocation->operands.at[0]))
		err = open_run(invocation, &run);
	if (err) {
		run_free(run);
		return err;
	}
	*options = given_options(invocation);
	options->run = run;
	return 0;
}

int input_make_space(const struct invocation *invocation, const struct input *input,
		     const char *blocks, struct space **space)
{
	struct input_options options = given_options(invocation);

	return input_select_blocks(&options, input, blocks, space);
}

int input_load(struct invocation *invocation, struct input *input)
{
	struct input_options options;

	*input = (struct input){ 0 };
	return input_read_options(invocation, &options) ?: input_open(&options, input);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/verify.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "report/verification.h"

#define DEFAULT_SECONDS 20.0

static int verify(struct invocation *invocation)
{
	struct input_options options;
	json_t *result;
	bool is_equal;
	int err = input_read_options(invocation, &options)
			  ?: verify_files(&options,
					  option_seconds(invocation, "timeout",
							 option_seconds(invocation, "budget",
									DEFAULT_SECONDS)),
					  &result);

	if (err)
		return err;
	if (option_given(invocation, "json"))
		json_print(result);
	else
		verification_print(result, invocation->operands.at[0], invocation->operands.at[1]);
	is_equal = equals(json_string_value(json_object_get(result, "verdict")), "equal");
	json_decref(result);
	return is_equal ? 0 : -EBADE;
}

static const struct option_group verify_group = {
	"Comparing",
	(const struct option_spec[]){
		{ "function", OPTION_TEXT, "NAME", "what is compared (default: compute)" },
		{ "returns", OPTION_TEXT, "TYPE",
		  "the result: void, i8 to i128, ptr, f32, f64, f80" },
		{ "timeout", OPTION_DURATION, "TIME",
		  "after which the verdict is unknown (default 20s)" },
		{ "budget", OPTION_DURATION, "TIME", "another name for --timeout" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_verify = {
	"verify",
	"A B [--function NAME] [--returns TYPE]",
	"Prove two versions of a function equal, or show an input where they differ",
	"  ordo verify mul.c mul_adx.s --function mul\n"
	"  ordo verify old.o new.o --function crc32 --returns i32 --json\n",
	2,
	2,
	{ &verify_group, &compile_group },
	verify
};
REGISTER_COMMAND(command_verify);
